/* Driving the stand-in directly, as a CUDA program would. A call that fails ends the process. */
#pragma once

#include <cuda.h>

#include "support/child.h"

/* The body of a test that the stand-in must end, saying `words`. With no words, any signal or report will do.
 */
#define FaultTest(suite, name, words)                                 \
    static void suite##_##name##_body(void);                          \
    Test(suite, name) { check_faults(suite##_##name##_body, words); } \
    static void suite##_##name##_body(void)

void check_faults(void (*body)(void), const char *words);

void require(CUresult result);

/* Makes a device's context current, and returns a pool on it. */
CUmemoryPool open_device(int ordinal);

/* Memory for `count` ints from the pool opened last, on the default stream. */
CUdeviceptr allocate_ints(size_t count);
void release(CUdeviceptr memory);

/* One pinned int. */
int *allocate_pinned(int value);

int download_int(CUdeviceptr memory, size_t index);

/* A kernel with this body, which sees `int *out` and its thread's number `t`. */
CUresult try_load(const char *body, CUfunction *kernel);
CUresult try_launch(CUfunction kernel, unsigned blocks, unsigned threads, CUdeviceptr out);

/* Runs such a kernel on the default stream, and waits for it. */
void run_kernel(const char *body, unsigned blocks, unsigned threads, CUdeviceptr out);
