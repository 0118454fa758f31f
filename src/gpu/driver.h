/* The driver table: all that Tarry asks of a GPU vendor's library, in the shape of CUDA's driver API. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <tarry/memory.h>

typedef struct native_context *native_context;
typedef struct native_stream *native_stream;
typedef struct native_event *native_event;
typedef struct native_pool *native_pool;
typedef struct native_module *native_module;
typedef struct native_function *native_function;
typedef struct native_graph *native_graph;
typedef struct native_node *native_node;
typedef struct native_executable *native_executable;

/* Results and flags on which vendors agree. */
enum {
    DRIVER_OK = 0,
    DRIVER_INVALID_VALUE = 1,
    DRIVER_OUT_OF_MEMORY = 2,
    DRIVER_INVALID_IMAGE = 200, /* the first and the last of the results that blame an image */
    DRIVER_INVALID_SOURCE = 300,
    DRIVER_NOT_FOUND = 500,
    DRIVER_NOT_READY = 600,
    DRIVER_OUT_OF_RESOURCES = 701,
    DRIVER_NOT_SUPPORTED = 801,
    DRIVER_CAPTURING = 900, /* the first and the last of the results that a graph capture causes */
    DRIVER_CAPTURED_EVENT = 907,
    DRIVER_CAPTURE_RELAXED = 2,
    DRIVER_LOAD_ERROR_LOG = 5,
    DRIVER_LOAD_ERROR_LOG_BYTES = 6,
    DRIVER_MOST_DYNAMIC_SHARED = 8,
    DRIVER_STREAM_NON_BLOCKING = 1,
    DRIVER_STREAM_LEGACY = 1,
    DRIVER_STREAM_PER_THREAD = 2,
    DRIVER_MANAGED_GLOBAL = 1,
    DRIVER_EVENT_UNTIMED = 2,
    DRIVER_HOST_PORTABLE_MAPPED = 3
};

/* Results of Tarry's own, which stand in a driver's place. */
enum {
    DRIVER_FORKED = -1,
    DRIVER_INTERRUPTED = -2,
    DRIVER_UNCONVERTED = -3 /* the host had no memory for it */
};

/* What Tarry keeps of an opened device. */
typedef struct driver_device {
    native_context context;
    native_pool pool;
    int ordinal;
    char model[128];
    char architecture[32];
    int multiprocessors;
    int warp_width;
    int64_t most_grid_threads; /* of one launch */
    bool launches_early;
} driver_device;

/* Where an address lives, and the allocation around it; `bytes` is 0 if that is unknown. */
typedef struct driver_place {
    tarry_memory_kind memory;
    int ordinal;
    uintptr_t start;
    size_t bytes;
} driver_place;

/* A kernel of one parameter, on a grid of one axis. */
typedef struct driver_launch {
    native_function function;
    unsigned blocks, threads;
    void *argument;
} driver_launch;

/* X(member, CUDA's symbol, parameters). Each returns a driver result. hip.c names HIP's symbols. */
#define DRIVER_CALLS(X)                                                                                    \
    X(error_text, cuGetErrorString, (int result, const char **text))                                       \
    X(context_current, cuCtxGetCurrent, (native_context * context))                                        \
    X(context_push, cuCtxPushCurrent_v2, (native_context context))                                         \
    X(context_pop, cuCtxPopCurrent_v2, (native_context * context))                                         \
    X(context_synchronize, cuCtxSynchronize, (void))                                                       \
    X(capture_mode_exchange, cuThreadExchangeStreamCaptureMode, (int *mode))                               \
    X(memory_info, cuMemGetInfo_v2, (size_t * free_bytes, size_t * total_bytes))                           \
    X(device_allocate, cuMemAlloc_v2, (void **memory, size_t bytes))                                       \
    X(managed_allocate, cuMemAllocManaged, (void **memory, size_t bytes, unsigned flags))                  \
    X(device_free, cuMemFree_v2, (void *memory))                                                           \
    X(pool_allocate, cuMemAllocFromPoolAsync, (void **memory, size_t bytes, native_pool, native_stream))   \
    X(pool_free, cuMemFreeAsync, (void *memory, native_stream))                                            \
    X(pool_trim, cuMemPoolTrimTo, (native_pool, size_t keep))                                              \
    X(host_allocate, cuMemHostAlloc, (void **memory, size_t bytes, unsigned flags))                        \
    X(host_free, cuMemFreeHost, (void *memory))                                                            \
    X(host_address, cuMemHostGetDevicePointer_v2, (void **for_kernels, void *memory, unsigned flags))      \
    X(copy, cuMemcpyAsync, (void *to, const void *from, size_t bytes, native_stream))                      \
    X(fill, cuMemsetD8Async, (void *to, unsigned char byte, size_t bytes, native_stream))                  \
    X(stream_create, cuStreamCreate, (native_stream * stream, unsigned flags))                             \
    X(stream_destroy, cuStreamDestroy_v2, (native_stream))                                                 \
    X(stream_context, cuStreamGetCtx, (native_stream, native_context * context))                           \
    X(stream_capturing, cuStreamIsCapturing, (native_stream, int *capturing))                              \
    X(stream_query, cuStreamQuery, (native_stream))                                                        \
    X(stream_synchronize, cuStreamSynchronize, (native_stream))                                            \
    X(stream_wait, cuStreamWaitEvent, (native_stream, native_event, unsigned flags))                       \
    X(event_create, cuEventCreate, (native_event * event, unsigned flags))                                 \
    X(event_destroy, cuEventDestroy_v2, (native_event))                                                    \
    X(event_record, cuEventRecord, (native_event, native_stream))                                          \
    X(event_query, cuEventQuery, (native_event))                                                           \
    X(event_synchronize, cuEventSynchronize, (native_event))                                               \
    X(event_elapsed, cuEventElapsedTime, (float *milliseconds, native_event start, native_event end))      \
    X(module_load, cuModuleLoadDataEx,                                                                     \
      (native_module * module, const void *image, unsigned count, int *options, void **values))            \
    X(module_variable, cuModuleGetGlobal_v2,                                                               \
      (void **address, size_t *bytes, native_module, const char *name))                                    \
    X(function_set, cuFuncSetAttribute, (native_function, int attribute, int value))                       \
    X(module_unload, cuModuleUnload, (native_module))                                                      \
    X(module_function, cuModuleGetFunction, (native_function * function, native_module, const char *name)) \
    X(launch, cuLaunchKernel,                                                                              \
      (native_function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,               \
       unsigned block_y, unsigned block_z, unsigned shared_bytes, native_stream, void **arguments,         \
       void **extra))

/* The same for calls that only CUDA's table has. */
#define DRIVER_GRAPH_CALLS(X)                                                   \
    X(graph_create, cuGraphCreate, (native_graph * graph, unsigned flags))      \
    X(graph_instantiate, cuGraphInstantiateWithFlags,                           \
      (native_executable * executable, native_graph, unsigned long long flags)) \
    X(graph_launch, cuGraphLaunch, (native_executable, native_stream))          \
    X(graph_destroy, cuGraphDestroy, (native_graph))                            \
    X(executable_destroy, cuGraphExecDestroy, (native_executable))

typedef struct driver {
    const char *name;  /* the prefix of its devices' names */
    const char *title; /* for messages */
    int device_count;
    int version; /* 12040 for 12.4 */
    tarry_status (*open)(int ordinal, driver_device *device);

    /* Calls on which vendors differ. Each returns a driver result, and `locate` needs no context. Sharing a
     * pool does nothing where there is no peer access. */
    int (*locate)(const void *pointer, driver_place *place);
    int (*pool_cached)(native_pool pool, int64_t *bytes);
    int (*pool_share)(const driver_device *owner, const driver_device *peer);
    int (*copy_peer)(void *to, const driver_device *to_device, const void *from,
                     const driver_device *from_device, size_t bytes, native_stream stream);

    /* For a device that `launches_early`: the kernel may start before the one ahead of it in the stream has
     * been wound up, and must itself wait for that one's results. */
    int (*launch_early)(native_function function, unsigned blocks, unsigned threads, native_stream stream,
                        void **arguments);

    /* Gives DRIVER_INVALID_VALUE past a kernel's last parameter. NULL if the driver cannot tell. */
    int (*function_parameter)(native_function function, size_t index, size_t *offset, size_t *bytes);

    /* Where there are graphs. A node runs after one other, if that is given. */
    int (*graph_append)(native_node *node, native_graph graph, native_node after,
                        const driver_launch *launch);
    int (*graph_update)(native_executable executable, native_node node, const driver_launch *launch);

#define DRIVER_MEMBER(member, symbol, parameters) int(*member) parameters;
    DRIVER_CALLS(DRIVER_MEMBER)
    DRIVER_GRAPH_CALLS(DRIVER_MEMBER)
} driver;

typedef const driver *(*driver_loader)(void);

/* Loads CUDA's driver: the library that TARRY_CUDA_DRIVER names, else the system's. On a machine with no GPU
 * it succeeds with no devices. It fails, with NULL, if there is a GPU that cannot be used. Needs
 * LOCK_DEVICES. */
const driver *cuda_load(void);

/* The same for AMD's HIP runtime, which TARRY_HIP_RUNTIME may name. */
const driver *hip_load(void);

static inline bool driver_blames_capture(int result) {
    return result >= DRIVER_CAPTURING && result <= DRIVER_CAPTURED_EVENT;
}

/* Records a driver result as a failure to do `what`. */
tarry_status driver_fail(const driver *d, int result, const char *what);

static inline tarry_status driver_check(const driver *d, int result, const char *what) {
    return result == DRIVER_OK ? TARRY_OK : driver_fail(d, result, what);
}
