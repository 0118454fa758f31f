/* The interpreter's editions on a device: which are at hand, building them, and launching one. */
#pragma once

#include "gpu/kernel_cache.h"
#include "jit/plan/interpreter.h"

/* One of a set of editions that can be used without compiling, or PROGRAM_NONE. */
int gpu_interpreter_find(gpu *g, unsigned editions);

/* Notes that a kernel was waited for that this edition could have stood in for. Once such waits have cost
 * about as much as the edition would, in this process and others, it is built in the background. */
void gpu_interpreter_miss(gpu *g, int edition);

/* Builds the complete edition into the disk cache. */
tarry_status gpu_interpreter_prepare(const char *architecture);

/* An edition, to be returned, however long that takes. Fails with NULL. */
kernel *gpu_interpreter_borrow(gpu *g, int edition);

tarry_status gpu_interpreter_queue(gpu *g, const kernel *k, native_stream stream, interpreter_launch *l);
