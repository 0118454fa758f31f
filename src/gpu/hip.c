/* Fills the driver table from the HIP runtime, and opens its devices. */
#include "gpu/driver.h"

static driver hip = {.name = "hip", .title = "HIP"};

#if TARRY_WITH_HIP

#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/library.h"
#include "jit/compile/compiler.h"

_Static_assert(DRIVER_OK == (int)hipSuccess && DRIVER_OUT_OF_MEMORY == (int)hipErrorOutOfMemory &&
                   DRIVER_NOT_READY == (int)hipErrorNotReady &&
                   DRIVER_STREAM_NON_BLOCKING == hipStreamNonBlocking &&
                   DRIVER_MANAGED_GLOBAL == hipMemAttachGlobal &&
                   DRIVER_EVENT_UNTIMED == hipEventDisableTiming &&
                   DRIVER_HOST_PORTABLE_MAPPED == (hipHostMallocPortable | hipHostMallocMapped),
               "the driver table's constants are HIP's");
_Static_assert(DRIVER_INVALID_VALUE == (int)hipErrorInvalidValue &&
                   DRIVER_INVALID_IMAGE == (int)hipErrorInvalidImage &&
                   DRIVER_INVALID_SOURCE == (int)hipErrorInvalidSource &&
                   DRIVER_NOT_FOUND == (int)hipErrorNotFound &&
                   DRIVER_OUT_OF_RESOURCES == (int)hipErrorLaunchOutOfResources &&
                   DRIVER_NOT_SUPPORTED == (int)hipErrorNotSupported,
               "so are those for modules");
_Static_assert(DRIVER_CAPTURING == (int)hipErrorStreamCaptureUnsupported &&
                   DRIVER_CAPTURED_EVENT == (int)hipErrorCapturedEvent &&
                   DRIVER_CAPTURE_RELAXED == (int)hipStreamCaptureModeRelaxed,
               "and those for graph capture");

#if HIP_VERSION_MAJOR < 6
#define MEMORY_TYPE memoryType
#else
#define MEMORY_TYPE type
#endif

/* Each row of DRIVER_CALLS is in one of these lists. The first has those that HIP takes as they are. */
#define DIRECT_CALLS(X)                                          \
    X(context_synchronize, hipDeviceSynchronize)                 \
    X(capture_mode_exchange, hipThreadExchangeStreamCaptureMode) \
    X(memory_info, hipMemGetInfo)                                \
    X(device_allocate, hipMalloc)                                \
    X(managed_allocate, hipMallocManaged)                        \
    X(device_free, hipFree)                                      \
    X(pool_allocate, hipMallocFromPoolAsync)                     \
    X(pool_free, hipFreeAsync)                                   \
    X(pool_trim, hipMemPoolTrimTo)                               \
    X(host_allocate, hipHostMalloc)                              \
    X(host_free, hipHostFree)                                    \
    X(host_address, hipHostGetDevicePointer)                     \
    X(fill, hipMemsetD8Async)                                    \
    X(stream_create, hipStreamCreateWithFlags)                   \
    X(stream_destroy, hipStreamDestroy)                          \
    X(stream_query, hipStreamQuery)                              \
    X(stream_synchronize, hipStreamSynchronize)                  \
    X(stream_wait, hipStreamWaitEvent)                           \
    X(event_create, hipEventCreateWithFlags)                     \
    X(event_destroy, hipEventDestroy)                            \
    X(event_record, hipEventRecord)                              \
    X(event_query, hipEventQuery)                                \
    X(event_synchronize, hipEventSynchronize)                    \
    X(event_elapsed, hipEventElapsedTime)                        \
    X(module_variable, hipModuleGetGlobal)                       \
    X(module_unload, hipModuleUnload)                            \
    X(module_function, hipModuleGetFunction)                     \
    X(launch, hipModuleLaunchKernel)
// clang-format off
#define ADAPTED_CALLS(X)                                                                      \
    X(error_text) X(context_current) X(context_push) X(context_pop) X(copy) X(stream_context) \
    X(stream_capturing) X(module_load) X(function_set)
// clang-format on

#define COUNT(...) +1
_Static_assert(DRIVER_CALLS(COUNT) == DIRECT_CALLS(COUNT) ADAPTED_CALLS(COUNT),
               "every driver call has a HIP row");

/* The calls that only this file makes. */
// clang-format off
#define OWN_CALLS(X)                                                                                     \
    X(hipRuntimeGetVersion) X(hipGetErrorString) X(hipGetLastError) X(hipGetDeviceCount) X(hipGetDevice) \
    X(hipSetDevice) X(hipGetDeviceProperties) X(hipDeviceCanAccessPeer) X(hipGetStreamDeviceId)          \
    X(hipMemPoolCreate) X(hipMemPoolDestroy) X(hipMemPoolGetAttribute) X(hipMemPoolSetAttribute)         \
    X(hipMemPoolSetAccess) X(hipMemcpyAsync) X(hipMemcpyPeerAsync) X(hipPointerGetAttributes)            \
    X(hipMemGetAddressRange) X(hipStreamIsCapturing) X(hipModuleLoadData)
// clang-format on

static struct {
#define HIP_MEMBER(symbol) __typeof__ (&symbol)(symbol);
    OWN_CALLS(HIP_MEMBER)
} calls;

static int error_text(int result, const char **text) {
    *text = calls.hipGetErrorString((hipError_t)result);
    return hipSuccess;
}

/* A thread has a current device in place of a context, so a context here is a device's number. */
static native_context context_of(int ordinal) {
    return (native_context)(intptr_t)(ordinal + 1); // NOLINT(performance-no-int-to-ptr)
}

static int context_current(native_context *context) {
    int ordinal = 0;
    hipError_t result = calls.hipGetDevice(&ordinal);
    *context = context_of(ordinal);
    return result;
}

/* Pushes do not nest. */
static _Thread_local int callers_device;

static int context_push(native_context context) {
    int result = calls.hipGetDevice(&callers_device);
    return result ? result : (int)calls.hipSetDevice((int)(intptr_t)context - 1);
}

static int context_pop(native_context *context) {
    (void)context;
    return calls.hipSetDevice(callers_device);
}

/* HIP 5 would read through the handle of the per-thread stream. */
static int stream_context(native_stream stream, native_context *context) {
    if ((uintptr_t)stream == DRIVER_STREAM_PER_THREAD)
        return context_current(context);
    *context = context_of(calls.hipGetStreamDeviceId((hipStream_t)stream));
    return hipSuccess;
}

/* The same goes for this call. */
static int stream_capturing(native_stream stream, int *capturing) {
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    bool per_thread = (uintptr_t)stream == DRIVER_STREAM_PER_THREAD;
    hipError_t result = per_thread ? hipSuccess : calls.hipStreamIsCapturing((hipStream_t)stream, &status);
    *capturing = (int)status;
    return result;
}

static int copy(void *to, const void *from, size_t bytes, native_stream stream) {
    return calls.hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, (hipStream_t)stream);
}

static int copy_peer(void *to, const driver_device *to_device, const void *from,
                     const driver_device *from_device, size_t bytes, native_stream stream) {
    return calls.hipMemcpyPeerAsync(to, to_device->ordinal, from, from_device->ordinal, bytes,
                                    (hipStream_t)stream);
}

/* Loading compiles nothing, so it has no log. */
static int module_load(native_module *module, const void *image, unsigned count, int *options,
                       void **values) {
    (void)count, (void)options, (void)values;
    return calls.hipModuleLoadData((hipModule_t *)module, image);
}

/* A kernel may use all the shared memory without asking, so there is no more to be had. */
static int function_set(native_function function, int attribute, int value) {
    (void)function, (void)attribute, (void)value;
    return hipErrorNotSupported;
}

/* HIP 5 takes plain host memory for an error, which the caller's next check would find unless it is read. */
static int locate(const void *pointer, driver_place *place) {
    *place = (driver_place){.memory = TARRY_MEMORY_HOST};
    hipPointerAttribute_t about = {0};
    hipError_t result = calls.hipPointerGetAttributes(&about, pointer);
    if (result == hipErrorInvalidValue) {
        calls.hipGetLastError();
        return hipSuccess;
    }
    bool on_device = about.MEMORY_TYPE == hipMemoryTypeDevice;
    if (result || !(about.isManaged || on_device || about.MEMORY_TYPE == hipMemoryTypeHost))
        return result;
    place->memory = about.isManaged ? TARRY_MEMORY_MANAGED
                    : on_device     ? TARRY_MEMORY_DEVICE
                                    : TARRY_MEMORY_PINNED;
    place->ordinal = about.device;
    hipDeviceptr_t start = NULL;
    size_t bytes = 0;
    if (calls.hipMemGetAddressRange(&start, &bytes, (hipDeviceptr_t)pointer))
        calls.hipGetLastError();
    place->start = (uintptr_t)start;
    place->bytes = (uintptr_t)pointer - place->start < bytes ? bytes : 0;
    return hipSuccess;
}

static int pool_cached(native_pool pool, int64_t *bytes) {
    uint64_t held = 0, used = 0;
    hipError_t result =
        calls.hipMemPoolGetAttribute((hipMemPool_t)pool, hipMemPoolAttrReservedMemCurrent, &held);
    if (!result)
        result = calls.hipMemPoolGetAttribute((hipMemPool_t)pool, hipMemPoolAttrUsedMemCurrent, &used);
    *bytes = held > used ? (int64_t)(held - used) : 0;
    return result;
}

static int pool_share(const driver_device *owner, const driver_device *peer) {
    hipMemAccessDesc access = {{hipMemLocationTypeDevice, peer->ordinal}, hipMemAccessFlagsProtReadWrite};
    int possible = 0;
    int result = calls.hipDeviceCanAccessPeer(&possible, peer->ordinal, owner->ordinal);
    return result || !possible ? result
                               : (int)calls.hipMemPoolSetAccess((hipMemPool_t)owner->pool, &access, 1);
}

static hipError_t create_pool(driver_device *device) {
    hipMemPoolProps wanted = {.allocType = hipMemAllocationTypePinned,
                              .location = {hipMemLocationTypeDevice, device->ordinal}};
    hipMemPool_t pool = NULL;
    hipError_t result = calls.hipMemPoolCreate(&pool, &wanted);
    if (!result && (result = calls.hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold,
                                                          &(uint64_t){UINT64_MAX})))
        calls.hipMemPoolDestroy(pool);
    device->pool = (native_pool)pool;
    return result;
}

static tarry_status open_device(int ordinal, driver_device *device) {
    hipDeviceProp_t about;
    if (driver_check(&hip, calls.hipGetDeviceProperties(&about, ordinal), "query the device"))
        return error_status();
    /* HIP counts a grid in threads, of which there must be fewer than 2^32. */
    *device = (driver_device){.context = context_of(ordinal),
                              .ordinal = ordinal,
                              .multiprocessors = about.multiProcessorCount,
                              .warp_width = about.warpSize,
                              .most_grid_threads = (uint32_t)about.maxGridSize[0]};
    snprintf(device->model, sizeof device->model, "%.*s", (int)sizeof device->model - 1, about.name);
    /* Code built without the features in "gfx90a:sramecc+:xnack-" runs whatever they are set to. */
    snprintf(device->architecture, sizeof device->architecture, "%.*s", (int)strcspn(about.gcnArchName, ":"),
             about.gcnArchName);
    return hiprtc_check(device->architecture)
               ? error_status()
               : driver_check(&hip, create_pool(device), "create a memory pool");
}

/* HIP 6 renames some calls by macro, so a symbol is expanded before it is quoted. */
#define QUOTE(symbol) #symbol
#define FIND(pointer, symbol) found = found && (*(void **)&(pointer) = dlsym(library, QUOTE(symbol)));
#define FIND_OWN(symbol) FIND(calls.symbol, symbol)
#define FIND_DIRECT(member, symbol) FIND(hip.member, symbol)
#define ADAPT(member) hip.member = member;

static tarry_status fill_table(void *library) {
    bool found = true;
    OWN_CALLS(FIND_OWN)
    DIRECT_CALLS(FIND_DIRECT)
    if (!found)
        return fail(TARRY_ERROR_DEVICE, "%s; install the HIP runtime of ROCm %d.%d", dlerror(),
                    HIP_VERSION_MAJOR, HIP_VERSION_MINOR);
    ADAPTED_CALLS(ADAPT)
    hip.locate = locate;
    hip.pool_cached = pool_cached;
    hip.pool_share = pool_share;
    hip.copy_peer = copy_peer;
    hip.open = open_device;
    return TARRY_OK;
}

static tarry_status count_devices(int *count) {
    hipError_t result = calls.hipGetDeviceCount(count);
    if (result == hipErrorNoDevice) {
        *count = 0;
        return TARRY_OK;
    }
    int version = 0;
    if (result || (result = calls.hipRuntimeGetVersion(&version)))
        return fail(
            TARRY_ERROR_DEVICE,
            "the HIP runtime did not start: %s (error %d); install ROCm again, or set TARRY_DEVICE=cpu",
            calls.hipGetErrorString(result), (int)result);
    int major = version / 10000000, minor = version / 100000 % 100;
    hip.version = major * 1000 + minor * 10;
    /* Its structs change with the major version. */
    return major == HIP_VERSION_MAJOR
               ? TARRY_OK
               : fail(TARRY_ERROR_DEVICE,
                      "the runtime is HIP %d.%d, but Tarry was built for HIP %d; build it again", major,
                      minor, HIP_VERSION_MAJOR);
}

const driver *hip_load(void) {
    static bool loaded;
    if (loaded)
        return &hip;
    char name[32];
    snprintf(name, sizeof name, "libamdhip64.so.%d", HIP_VERSION_MAJOR);
    void *library = library_open("TARRY_HIP_RUNTIME", TARRY_HIP_LIBRARY_DIR, name);
    int count = 0;
    if (library && (fill_table(library) || count_devices(&count)))
        return NULL;
    hip.device_count = count;
    loaded = true;
    return &hip;
}

#else

const driver *hip_load(void) { return &hip; }

#endif
