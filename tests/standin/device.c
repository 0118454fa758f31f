/* The stand-in driver's start, devices and contexts. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "setting.h"
#include "standin.h"

enum { MAX_CONTEXT_DEPTH = 16 };

machine_settings machine;
static struct CUctx_st contexts[MAX_DEVICES];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool started, forked;

static _Thread_local CUcontext stack[MAX_CONTEXT_DEPTH];
static _Thread_local int depth;

void fault(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("stand-in driver: ", stderr);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it errs on the second build of this file. */
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

void *record_new(size_t bytes) {
    void *record = calloc(1, bytes);
    if (!record)
        fault("out of host memory");
    return record;
}

void handle_check(const void *handle, handle_kind kind) {
    if (!handle || *(const handle_kind *)handle != kind)
        fault("handle %p was destroyed, or is of another kind", handle);
}

void handle_destroy(void *handle, handle_kind kind) {
    handle_check(handle, kind);
    *(volatile handle_kind *)handle = 0;
    free(handle);
}

CUresult call_enter(void) {
    if (!started || forked)
        return CUDA_ERROR_NOT_INITIALIZED;
    pthread_mutex_lock(&lock);
    return CUDA_SUCCESS;
}

void call_leave(const CUresult *entered) {
    if (*entered == CUDA_SUCCESS)
        pthread_mutex_unlock(&lock);
}

static void enter_child(void) { forked = true; }

static void start(void) {
    machine = (machine_settings){.devices = (int)setting("TARRY_STANDIN_DEVICES", 2),
                                 .architecture = (int)setting("TARRY_STANDIN_ARCHITECTURE", 90),
                                 .memory = (size_t)setting("TARRY_STANDIN_MEMORY", 4LL << 30),
                                 .peer_access = setting("TARRY_STANDIN_PEER_ACCESS", 1),
                                 .real_cubins = setting("TARRY_STANDIN_REAL_CUBINS", 0)};
    if (machine.devices > MAX_DEVICES)
        fault("at most %d devices", MAX_DEVICES);
    for (int i = 0; i < machine.devices; i++)
        contexts[i].ordinal = i;
    pthread_atfork(NULL, NULL, enter_child);
    started = true;
}

/* Work that nothing waited for still runs, so that its faults show. */
__attribute__((destructor)) static void stop(void) {
    CUresult entered = call_enter();
    if (entered != CUDA_SUCCESS)
        return;
    streams_finish();
    if (!setting("TARRY_STANDIN_ALLOW_LEAKS", 0))
        memory_check_leaks();
    call_leave(&entered);
}

CUresult cuInit(unsigned Flags) {
    CUresult result = Flags ? CUDA_ERROR_INVALID_VALUE : (CUresult)setting("TARRY_STANDIN_INIT_RESULT", 0);
    if (result != CUDA_SUCCESS)
        return result;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    DRIVER_CALL;
    return machine.devices > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = (int)setting("TARRY_STANDIN_DRIVER_VERSION", CUDA_VERSION);
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
    switch (error) {
    case CUDA_SUCCESS: *pStr = "no error"; break;
    case CUDA_ERROR_INVALID_VALUE: *pStr = "invalid argument"; break;
    case CUDA_ERROR_OUT_OF_MEMORY: *pStr = "out of memory"; break;
    case CUDA_ERROR_NOT_INITIALIZED: *pStr = "not initialised"; break;
    case CUDA_ERROR_INVALID_DEVICE: *pStr = "no such device"; break;
    case CUDA_ERROR_INVALID_IMAGE: *pStr = "invalid kernel image"; break;
    case CUDA_ERROR_INVALID_CONTEXT: *pStr = "no current context"; break;
    case CUDA_ERROR_NO_BINARY_FOR_GPU: *pStr = "kernel image for another architecture"; break;
    case CUDA_ERROR_INVALID_HANDLE: *pStr = "handle of another context"; break;
    case CUDA_ERROR_NOT_FOUND: *pStr = "no such symbol"; break;
    case CUDA_ERROR_NOT_READY: *pStr = "not ready"; break;
    default: *pStr = NULL; return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

bool device_exists(int ordinal) { return ordinal >= 0 && ordinal < machine.devices; }

CUresult cuDeviceGetCount(int *count) {
    DRIVER_CALL;
    *count = machine.devices;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    DRIVER_CALL;
    *device = ordinal;
    return device_exists(ordinal) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    DRIVER_CALL;
    if (!device_exists(dev))
        return CUDA_ERROR_INVALID_DEVICE;
    switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *pi = machine.architecture / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *pi = machine.architecture % 10; break;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: *pi = (int)setting("TARRY_STANDIN_POOLS", 1); break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *pi = 4; break;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: *pi = WARP_WIDTH; break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    DRIVER_CALL;
    snprintf(name, (size_t)len, "Stand-in GPU");
    return device_exists(dev) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceCanAccessPeer(int *canAccessPeer, CUdevice dev, CUdevice peerDev) {
    DRIVER_CALL;
    *canAccessPeer = machine.peer_access && dev != peerDev;
    return device_exists(dev) && device_exists(peerDev) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    DRIVER_CALL;
    if (!device_exists(dev))
        return CUDA_ERROR_INVALID_DEVICE;
    *pctx = &contexts[dev];
    contexts[dev].retains++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
    DRIVER_CALL;
    if (!device_exists(dev) || contexts[dev].retains == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    contexts[dev].retains--;
    return CUDA_SUCCESS;
}

CUcontext context_current(void) { return depth ? stack[depth - 1] : NULL; }

CUresult cuCtxGetCurrent(CUcontext *pctx) {
    DRIVER_CALL;
    *pctx = context_current();
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
    DRIVER_CALL;
    if (ctx < contexts || ctx >= contexts + machine.devices || ctx->retains == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (depth == MAX_CONTEXT_DEPTH)
        fault("contexts are pushed and not popped");
    stack[depth++] = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx) {
    DRIVER_CALL;
    if (pctx)
        *pctx = context_current();
    if (depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    depth--;
    return CUDA_SUCCESS;
}
