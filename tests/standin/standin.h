/* A stand-in for the CUDA driver, which runs generated kernels on the host so that tests need no GPU.
 *
 * It takes the least helpful course that CUDA allows: work is held back until something waits for it, fresh
 * memory holds junk, and the host cannot touch device memory. What the real driver refuses gets the same
 * error code. What it leaves undefined, and device memory still allocated at exit, ends the process with a
 * message. setting.h lists what a test can change. */
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

#include "kernel.h"

enum { MAX_DEVICES = 4, MAX_BLOCK_THREADS = 1024, JUNK = 0xa5 };

/* WARP_WIDTH is set by the build. */

/* device.c */

/* A device and its primary context are one thing here. */
struct CUctx_st {
    int ordinal, retains;
};

typedef struct machine_settings {
    int devices, architecture;
    size_t memory;
    bool peer_access, real_cubins;
} machine_settings;
extern machine_settings machine;

CUresult call_enter(void);
void call_leave(const CUresult *entered);

/* Opens a driver call. One lock is held until it returns, so nothing else here needs any. */
#define DRIVER_CALL                                                             \
    __attribute__((cleanup(call_leave))) const CUresult entered = call_enter(); \
    if (entered != CUDA_SUCCESS)                                                \
    return entered

/* The same for a call that CUDA counts as unsafe during a graph capture. */
#define UNSAFE_DRIVER_CALL      \
    DRIVER_CALL;                \
    if (capture_check_unsafe()) \
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED

/* The calling thread's context, or NULL. */
CUcontext context_current(void);

bool device_exists(int ordinal);

__attribute__((noreturn, format(printf, 1, 2))) void fault(const char *format, ...);

/* Zeroed host memory, for the stand-in's own records. */
void *record_new(size_t bytes);

/* The first member of a handle's record is its kind, which is cleared when it is destroyed. */
typedef enum handle_kind { HANDLE_POOL = 0x7a110001, HANDLE_STREAM, HANDLE_EVENT, HANDLE_MODULE } handle_kind;
void handle_check(const void *handle, handle_kind kind);
void handle_destroy(void *handle, handle_kind kind);

/* stream.c */

/* Turns the default stream's handle into the current context's stream, and gives the stream's context. The
 * second is for a call that uses the stream, and so fails during its capture. */
CUresult stream_find(CUstream *stream, CUcontext *context);
CUresult stream_resolve(CUstream *stream, CUcontext *context);

/* The same, for work that a graph can hold. */
CUresult stream_resolve_for_work(CUstream *stream, CUcontext *context);

/* Whether the first is the legacy default stream that the second takes turns with. */
bool stream_is_legacy_of(CUstream legacy, CUstream other);

/* Queues perform(details) on a resolved stream. The details come from record_new, and are freed afterwards.
 */
void stream_submit(CUstream stream, void (*perform)(void *details), void *details);

/* Runs what is queued on a resolved stream, on a device's streams, or on all. */
void stream_finish(CUstream stream);
void device_finish(int ordinal);
void streams_finish(void);

/* capture.c */

/* Each fails, and invalidates the captures in its way: for using a resolved stream, for waiting for a
 * context, and for a call that the thread's capture mode forbids. */
CUresult capture_check_stream(CUstream stream);
bool capture_builds_graph(CUstream stream);
void capture_add(CUstream stream, void (*perform)(void *details), void *details);
CUresult capture_check_context(CUcontext context);
CUresult capture_check_unsafe(void);

/* graph.c */

/* An empty graph may be NULL. */
CUgraphNode graph_add(CUgraph *graph, void (*perform)(void *details), void *details);

/* launch.c */

CUresult launch_submit(CUfunction f, const CUlaunchConfig *c, void **kernelParams, void **extra);

/* memory.c */

typedef enum memory_kind { MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_MANAGED, MEMORY_DEVICE } memory_kind;

/* Where a range lies. Fails if it is partly in an allocation, or in device memory that is not allocated. */
CUresult memory_classify(CUdeviceptr start, size_t bytes, memory_kind *kind);

/* Faults if the range is device memory whose allocation has not run yet, or whose release has. */
void memory_check_live(CUdeviceptr start, size_t bytes);

/* Opens the device memory that a context's kernels can reach, or with NULL all of it, until it is hidden. */
void memory_expose(CUcontext context);
void memory_hide(void);

/* Make host memory pinned or managed, and pageable again once all queued work has run. */
void memory_pin(void *start, size_t bytes, bool managed);
void memory_unpin(void *start, bool managed);

void memory_check_leaks(void);

/* The driver API gives addresses as integers. */
static inline char *memory_at(CUdeviceptr address) {
    return (char *)address; // NOLINT(performance-no-int-to-ptr)
}

/* registered.c */

/* Closes the host's addresses of registered memory while a kernel runs, and opens them again. */
void registered_hide(bool hidden);

/* module.c */

/* The context and the extent of the module's variable at an address. NULL if there is none. */
CUcontext module_variable_at(CUdeviceptr address, CUdeviceptr *start, size_t *bytes);

/* block.c */

/* Runs block `link->block` to its end. */
void block_run(kernel_link *link, const void *arguments);
