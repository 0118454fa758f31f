/* Fills the driver table from CUDA's driver library, and opens its devices. */
#include "gpu/driver.h"

static driver cuda = {.name = "cuda", .title = "CUDA"};

#if TARRY_WITH_CUDA

#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "jit/compile/compiler.h"

_Static_assert(DRIVER_OK == (int)CUDA_SUCCESS && DRIVER_OUT_OF_MEMORY == (int)CUDA_ERROR_OUT_OF_MEMORY &&
                   DRIVER_NOT_READY == (int)CUDA_ERROR_NOT_READY &&
                   DRIVER_STREAM_NON_BLOCKING == (int)CU_STREAM_NON_BLOCKING &&
                   DRIVER_MANAGED_GLOBAL == (int)CU_MEM_ATTACH_GLOBAL &&
                   DRIVER_EVENT_UNTIMED == (int)CU_EVENT_DISABLE_TIMING &&
                   DRIVER_HOST_PORTABLE_MAPPED == (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP),
               "the driver table's constants are CUDA's");
_Static_assert(DRIVER_INVALID_VALUE == (int)CUDA_ERROR_INVALID_VALUE &&
                   DRIVER_INVALID_IMAGE == (int)CUDA_ERROR_INVALID_IMAGE &&
                   DRIVER_INVALID_SOURCE == (int)CUDA_ERROR_INVALID_SOURCE &&
                   DRIVER_NOT_FOUND == (int)CUDA_ERROR_NOT_FOUND &&
                   DRIVER_OUT_OF_RESOURCES == (int)CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES &&
                   DRIVER_NOT_SUPPORTED == (int)CUDA_ERROR_NOT_SUPPORTED &&
                   DRIVER_LOAD_ERROR_LOG == (int)CU_JIT_ERROR_LOG_BUFFER &&
                   DRIVER_LOAD_ERROR_LOG_BYTES == (int)CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES &&
                   DRIVER_MOST_DYNAMIC_SHARED == (int)CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
               "so are those for modules");
_Static_assert(DRIVER_CAPTURING == (int)CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
                   DRIVER_CAPTURED_EVENT == (int)CUDA_ERROR_CAPTURED_EVENT &&
                   DRIVER_CAPTURE_RELAXED == (int)CU_STREAM_CAPTURE_MODE_RELAXED,
               "and those for graph capture");

enum { OLDEST_MAJOR = 12 };

/* The calls that only this file makes. Drivers too old for the rest still have those that count devices. */
#define COUNTING_CALLS(X) X(cuInit) X(cuDriverGetVersion) X(cuDeviceGetCount) X(cuGetErrorString)
// clang-format off
#define OPENING_CALLS(X)                                                                             \
    X(cuDeviceGet) X(cuDeviceGetAttribute) X(cuDeviceGetName) X(cuDeviceCanAccessPeer)               \
    X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease_v2)                                      \
    X(cuMemPoolCreate) X(cuMemPoolDestroy) X(cuMemPoolGetAttribute) X(cuMemPoolSetAttribute)         \
    X(cuMemPoolSetAccess) X(cuMemcpyPeerAsync) X(cuPointerGetAttributes) X(cuLaunchKernelEx)        \
    X(cuGraphAddKernelNode_v2) X(cuGraphExecKernelNodeSetParams_v2)
// clang-format on

static struct {
#define CUDA_MEMBER(symbol) __typeof__ (&symbol)(symbol);
    COUNTING_CALLS(CUDA_MEMBER)
    OPENING_CALLS(CUDA_MEMBER)
} calls;

static tarry_status describe(CUdevice handle, int ordinal, driver_device *device) {
    int major = 0, minor = 0, has_pools = 0;
    const struct {
        CUdevice_attribute attribute;
        int *value;
    } queries[] = {{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
                   {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
                   {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, &has_pools},
                   {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &device->multiprocessors},
                   {CU_DEVICE_ATTRIBUTE_WARP_SIZE, &device->warp_width}};
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        CUresult result = calls.cuDeviceGetAttribute(queries[i].value, queries[i].attribute, handle);
        if (result != CUDA_SUCCESS)
            return driver_fail(&cuda, result, "query the device");
    }
    if (!has_pools)
        return fail(TARRY_ERROR_DEVICE,
                    "cuda:%d has no stream-ordered memory pools, which Tarry needs; set TARRY_DEVICE=cpu",
                    ordinal);
    if (driver_check(&cuda, calls.cuDeviceGetName(device->model, sizeof device->model, handle),
                     "query the device"))
        return error_status();
    device->ordinal = ordinal;
    device->most_grid_threads = INT64_MAX;
    device->launches_early = major >= 9; /* as await_earlier_kernels in kernels/loops/await.cuh expects */
    snprintf(device->architecture, sizeof device->architecture, "sm_%d%d", major, minor);
    return nvrtc_check(cuda.version, major * 10 + minor);
}

/* A pool of our own, so that keeping freed memory does not change the default pool, which others share. */
static CUresult create_pool(int ordinal, native_pool *out) {
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal}};
    CUmemoryPool pool;
    CUresult result = calls.cuMemPoolCreate(&pool, &properties);
    if (result != CUDA_SUCCESS)
        return result;
    cuuint64_t unlimited = UINT64_MAX;
    result = calls.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &unlimited);
    if (result == CUDA_SUCCESS)
        *out = (native_pool)pool;
    else
        calls.cuMemPoolDestroy(pool);
    return result;
}

static tarry_status open_device(int ordinal, driver_device *device) {
    CUdevice handle;
    CUcontext context;
    if (driver_check(&cuda, calls.cuDeviceGet(&handle, ordinal), "find the device") ||
        describe(handle, ordinal, device) ||
        driver_check(&cuda, calls.cuDevicePrimaryCtxRetain(&context, handle), "open the device"))
        return error_status();
    device->context = (native_context)context;
    int result = cuda.context_push(device->context);
    if (result == DRIVER_OK) {
        result = create_pool(ordinal, &device->pool);
        native_context popped;
        cuda.context_pop(&popped);
    }
    if (result != DRIVER_OK)
        calls.cuDevicePrimaryCtxRelease_v2(handle);
    return driver_check(&cuda, result, "create a memory pool");
}

static int locate(const void *pointer, driver_place *place) {
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    unsigned type = 0, managed = 0;
    int ordinal = 0;
    CUdeviceptr start = 0;
    size_t bytes = 0;
    void *answers[] = {&type, &managed, &ordinal, &start, &bytes};
    CUresult result =
        calls.cuPointerGetAttributes(sizeof asked / sizeof *asked, asked, answers, (CUdeviceptr)pointer);
    tarry_memory_kind memory = managed                        ? TARRY_MEMORY_MANAGED
                               : type == CU_MEMORYTYPE_DEVICE ? TARRY_MEMORY_DEVICE
                               : type == CU_MEMORYTYPE_HOST   ? TARRY_MEMORY_PINNED
                                                              : TARRY_MEMORY_HOST;
    /* Registered host memory may have its range given in the device's addresses. */
    bool has_range = memory != TARRY_MEMORY_HOST && (CUdeviceptr)pointer - start < bytes;
    *place = (driver_place){memory, ordinal < 0 ? 0 : ordinal, start, has_range ? bytes : 0};
    return result;
}

static int pool_cached(native_pool pool, int64_t *bytes) {
    cuuint64_t reserved = 0, used = 0;
    CUresult result =
        calls.cuMemPoolGetAttribute((CUmemoryPool)pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved);
    if (result == CUDA_SUCCESS)
        result = calls.cuMemPoolGetAttribute((CUmemoryPool)pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used);
    *bytes = reserved > used ? (int64_t)(reserved - used) : 0;
    return result;
}

static int pool_share(const driver_device *owner, const driver_device *peer) {
    int possible = 0;
    CUresult result = calls.cuDeviceCanAccessPeer(&possible, peer->ordinal, owner->ordinal);
    if (result != CUDA_SUCCESS || !possible)
        return result;
    CUmemAccessDesc access = {.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = peer->ordinal},
                              .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return calls.cuMemPoolSetAccess((CUmemoryPool)owner->pool, &access, 1);
}

static int copy_peer(void *to, const driver_device *to_device, const void *from,
                     const driver_device *from_device, size_t bytes, native_stream stream) {
    return calls.cuMemcpyPeerAsync((CUdeviceptr)to, (CUcontext)to_device->context, (CUdeviceptr)from,
                                   (CUcontext)from_device->context, bytes, (CUstream)stream);
}

static int launch_early(native_function function, unsigned blocks, unsigned threads, native_stream stream,
                        void **arguments) {
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = true};
    const CUlaunchConfig launch = {
        blocks, 1, 1, threads, 1, 1, .hStream = (CUstream)stream, .attrs = &early, .numAttrs = 1};
    return calls.cuLaunchKernelEx(&launch, (CUfunction)function, arguments, NULL);
}

static CUDA_KERNEL_NODE_PARAMS describe_node(const driver_launch *l) {
    return (CUDA_KERNEL_NODE_PARAMS){
        (CUfunction)l->function, l->blocks, 1, 1, l->threads, 1, 1, .kernelParams = (void **)&l->argument};
}

static int graph_append(native_node *node, native_graph graph, native_node after,
                        const driver_launch *launch) {
    const CUDA_KERNEL_NODE_PARAMS kernel = describe_node(launch);
    CUgraphNode earlier = (CUgraphNode)after;
    return calls.cuGraphAddKernelNode_v2((CUgraphNode *)node, (CUgraph)graph, after ? &earlier : NULL,
                                         after != NULL, &kernel);
}

static int graph_update(native_executable executable, native_node node, const driver_launch *launch) {
    const CUDA_KERNEL_NODE_PARAMS kernel = describe_node(launch);
    return calls.cuGraphExecKernelNodeSetParams_v2((CUgraphExec)executable, (CUgraphNode)node, &kernel);
}

#define FIND(pointer, symbol) found = found && (*(void **)&(pointer) = dlsym(library, symbol));
#define FIND_CALL(symbol) FIND(calls.symbol, #symbol)
#define FIND_MEMBER(member, symbol, parameters) FIND(cuda.member, #symbol)

static tarry_status check_found(bool found) {
    return found ? TARRY_OK
                 : fail(TARRY_ERROR_DEVICE, "%s; install an NVIDIA driver for CUDA %d or later", dlerror(),
                        OLDEST_MAJOR);
}

static tarry_status count_devices(void *library, int *count) {
    bool found = true;
    COUNTING_CALLS(FIND_CALL)
    if (check_found(found))
        return error_status();
    CUresult result = calls.cuInit(0);
    if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY)
        return TARRY_OK;
    if (result == CUDA_SUCCESS)
        result = calls.cuDeviceGetCount(count);
    if (result == CUDA_SUCCESS)
        return TARRY_OK;
    const char *text = NULL;
    calls.cuGetErrorString(result, &text);
    return fail(TARRY_ERROR_DEVICE, "the NVIDIA driver did not start: %s (error %d); %s",
                text ? text : "unknown error", (int)result,
                result == CUDA_ERROR_NOT_INITIALIZED
                    ? "a process cannot use CUDA if it was forked from one that had"
                    : "install it again or restart the machine, or set TARRY_DEVICE=cpu");
}

static tarry_status fill_table(void *library) {
    calls.cuDriverGetVersion(&cuda.version);
    if (cuda.version < OLDEST_MAJOR * 1000)
        return fail(TARRY_ERROR_DEVICE,
                    "the NVIDIA driver is too old: it supports CUDA %d.%d; install one for CUDA %d or later",
                    cuda.version / 1000, cuda.version % 1000 / 10, OLDEST_MAJOR);
    bool found = true;
    OPENING_CALLS(FIND_CALL)
    DRIVER_CALLS(FIND_MEMBER)
    DRIVER_GRAPH_CALLS(FIND_MEMBER)
    if (found)
        *(void **)&cuda.function_parameter = dlsym(library, "cuFuncGetParamInfo"); /* since 12.4 */
    cuda.open = open_device;
    cuda.locate = locate;
    cuda.pool_cached = pool_cached;
    cuda.pool_share = pool_share;
    cuda.copy_peer = copy_peer;
    cuda.launch_early = launch_early;
    cuda.graph_append = graph_append;
    cuda.graph_update = graph_update;
    return check_found(found);
}

const driver *cuda_load(void) {
    static bool loaded;
    if (loaded)
        return &cuda;
    const char *chosen = secure_getenv("TARRY_CUDA_DRIVER");
    void *library = dlopen(chosen && *chosen ? chosen : "libcuda.so.1", RTLD_NOW);
    int count = 0;
    if (library && (count_devices(library, &count) || (count > 0 && fill_table(library))))
        return NULL;
    cuda.device_count = count;
    loaded = true;
    return &cuda;
}

#else

const driver *cuda_load(void) { return &cuda; }

#endif
