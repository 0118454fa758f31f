/* How each function of CUDA, NVRTC and NVIDIA's libraries fails. The linker sends the library's dlsym here,
 * and it gets relays. */
#include <dlfcn.h>
#include <string.h>

#include "fault.h"
#include "relay.h"

enum {
    OUT_OF_MEMORY = 2,
    CUBLAS_OUT_OF_MEMORY = 3,
    COMPILATION_FAILED = 6,
    LAUNCH_FAILED = 719,
    UNKNOWN_FAILURE = 999
};

atomic_bool fault_device_is_dead;
void (*fault_before_compiling)(void);

typedef struct behaviour {
    const char *prefix;
    fault_kind fails_by; /* every call but those of FAULT_NONE and FAULT_COMPILE also fails by FAULT_FATAL */
    int change;          /* to the count of `resource` */
    resource resource;
} behaviour;

/* The first that fits a name. */
static const behaviour behaviours[] = {
    {"cuMemAlloc", FAULT_DEVICE_MEMORY, 1, RESOURCE_DRIVER_BLOCKS},
    {"cuMemHostAlloc", FAULT_DEVICE_MEMORY, 1, RESOURCE_DRIVER_BLOCKS},
    {"cuMemFree", FAULT_FATAL, -1, RESOURCE_DRIVER_BLOCKS},
    {"cuEventCreate", FAULT_DEVICE_MEMORY, 1, RESOURCE_EVENTS},
    {"cuEventDestroy", FAULT_FATAL, -1, RESOURCE_EVENTS},
    {"cuStreamCreate", FAULT_DEVICE_MEMORY, 1, RESOURCE_STREAMS},
    {"cuStreamDestroy", FAULT_FATAL, -1, RESOURCE_STREAMS},
    {"cuModuleLoad", FAULT_DEVICE_MEMORY, 1, RESOURCE_MODULES},
    {"cuModuleUnload", FAULT_FATAL, -1, RESOURCE_MODULES},
    {"cuMemPoolCreate", FAULT_DEVICE_MEMORY, 1, RESOURCE_POOLS},
    {"cuMemPoolDestroy", FAULT_FATAL, -1, RESOURCE_POOLS},
    {"cuDevicePrimaryCtxRetain", FAULT_DEVICE_MEMORY, 1, RESOURCE_CONTEXTS},
    {"cuDevicePrimaryCtxRelease", FAULT_FATAL, -1, RESOURCE_CONTEXTS},
    {"cuGraphCreate", FAULT_DEVICE_MEMORY, 1, RESOURCE_PLANS},
    {"cuGraphDestroy", FAULT_FATAL, -1, RESOURCE_PLANS},
    {"cufftCreate", FAULT_DEVICE_MEMORY, 1, RESOURCE_PLANS},
    {"cufftDestroy", FAULT_FATAL, -1, RESOURCE_PLANS},
    {"nvrtcCreateProgram", FAULT_COMPILE, 1, RESOURCE_PROGRAMS},
    {"nvrtcDestroyProgram", FAULT_NONE, -1, RESOURCE_PROGRAMS},
    {"cuModuleGet", .fails_by = FAULT_DEVICE_MEMORY},
    {"nvrtcCompileProgram", .fails_by = FAULT_COMPILE},
    {"nvrtcGetCUBIN", .fails_by = FAULT_COMPILE},
    {"nvrtc", .fails_by = FAULT_NONE},
    {"cufftMakePlan", .fails_by = FAULT_DEVICE_MEMORY},
    {"cufftExec", .fails_by = FAULT_QUEUE},
    {"cublasCreate", .fails_by = FAULT_DEVICE_MEMORY},
    {"cublasGemm", .fails_by = FAULT_QUEUE},
    {"cusolverDnCreate", .fails_by = FAULT_DEVICE_MEMORY},
    {"cusolverDnX", .fails_by = FAULT_QUEUE},
    {"cuLaunch", .fails_by = FAULT_QUEUE},
    {"cuGraphLaunch", .fails_by = FAULT_QUEUE},
    {"cuGraphAdd", .fails_by = FAULT_DEVICE_MEMORY},
    {"cuGraphInstantiate", .fails_by = FAULT_DEVICE_MEMORY},
    {"cuMemcpy", .fails_by = FAULT_QUEUE},
    {"cuMemset", .fails_by = FAULT_QUEUE},
    {"cuEventRecord", .fails_by = FAULT_QUEUE},
    {"cuStreamWaitEvent", .fails_by = FAULT_QUEUE},
    {"cuCtxSynchronize", .fails_by = FAULT_FATAL},
    {"cuCtx", .fails_by = FAULT_NONE},
    {"cuThreadExchange", .fails_by = FAULT_NONE},
    {"cuGetError", .fails_by = FAULT_NONE},
    {"cuDriver", .fails_by = FAULT_NONE},
    {"cu", .fails_by = FAULT_FATAL},
};

static int (*synchronize)(void);

/* A dead device runs nothing more. This one finishes what it has, which comes to the same. */
static bool finds_device_dead(fault_kind fails_by) {
    if (fails_by == FAULT_NONE || fails_by == FAULT_COMPILE)
        return false;
    if (fault_strikes(FAULT_FATAL))
        fault_device_is_dead = true;
    if (fault_device_is_dead && synchronize) {
        fault.in_driver = true;
        synchronize();
        fault.in_driver = false;
    }
    return fault_device_is_dead;
}

static int shortage_of(const behaviour *how) {
    return strncmp(how->prefix, "cublas", 6) == 0 ? CUBLAS_OUT_OF_MEMORY : OUT_OF_MEMORY;
}

/* A dead device still takes things back, so that the census shows whether the library offered them. */
static word intercept(void *real, const void *context, const word *arguments) {
    const behaviour *how = context;
    bool dead = finds_device_dead(how->fails_by);
    if (dead && how->change >= 0)
        return LAUNCH_FAILED;
    if (how->fails_by != FAULT_NONE && how->fails_by != FAULT_FATAL && fault_strikes(how->fails_by))
        return how->fails_by == FAULT_DEVICE_MEMORY ? shortage_of(how)
               : how->fails_by == FAULT_COMPILE     ? COMPILATION_FAILED
                                                    : UNKNOWN_FAILURE;
    if (how->resource == RESOURCE_PROGRAMS && how->change > 0 && fault_before_compiling)
        fault_before_compiling();
    fault.in_driver = true;
    word result = relay_call(real, arguments);
    fault.in_driver = false;
    if ((int)result == 0)
        fault_census[how->resource] += how->change;
    return dead ? LAUNCH_FAILED : result;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void *__real_dlopen(const char *path, int flags);
void *__real_dlsym(void *library, const char *name);

void *__wrap_dlopen(const char *path, int flags) {
    fault.in_driver = true;
    void *library = __real_dlopen(path, flags);
    fault.in_driver = false;
    return library;
}

/* The library finds NVRTC's file by the address of nvrtcVersion, so that one has no relay. */
void *__wrap_dlsym(void *library, const char *name) {
    void *real = __real_dlsym(library, name);
    if (strcmp(name, "cuCtxSynchronize") == 0)
        synchronize = (int (*)(void))real;
    int words = strstr(name, "Gemm") || strstr(name, "DnX") ? RELAY_MOST_WORDS : 12;
    for (size_t i = 0;
         real && strcmp(name, "nvrtcVersion") != 0 && i < sizeof behaviours / sizeof *behaviours; i++)
        if (strncmp(name, behaviours[i].prefix, strlen(behaviours[i].prefix)) == 0)
            return relay_new(real, words, intercept, &behaviours[i]);
    return real;
}
// NOLINTEND(bugprone-reserved-identifier)
