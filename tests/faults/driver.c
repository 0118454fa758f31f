/* The linker sends the library's dlsym here, and for each function of CUDA or NVRTC it gets a relay. All take
 * at most 11 integers or pointers, so one signature serves. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "fault.h"

enum { OUT_OF_MEMORY = 2, COMPILATION_FAILED = 6, LAUNCH_FAILED = 719, UNKNOWN_FAILURE = 999 };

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
    {"nvrtcCreateProgram", FAULT_COMPILE, 1, RESOURCE_PROGRAMS},
    {"nvrtcDestroyProgram", FAULT_NONE, -1, RESOURCE_PROGRAMS},
    {"cuModuleGet", .fails_by = FAULT_DEVICE_MEMORY},
    {"nvrtcCompileProgram", .fails_by = FAULT_COMPILE},
    {"nvrtcGetCUBIN", .fails_by = FAULT_COMPILE},
    {"nvrtc", .fails_by = FAULT_NONE},
    {"cuLaunch", .fails_by = FAULT_QUEUE},
    {"cuMemcpy", .fails_by = FAULT_QUEUE},
    {"cuMemset", .fails_by = FAULT_QUEUE},
    {"cuEventRecord", .fails_by = FAULT_QUEUE},
    {"cuStreamWaitEvent", .fails_by = FAULT_QUEUE},
    {"cuCtxSynchronize", .fails_by = FAULT_FATAL},
    {"cuCtx", .fails_by = FAULT_NONE},
    {"cuGetError", .fails_by = FAULT_NONE},
    {"cuDriver", .fails_by = FAULT_NONE},
    {"cu", .fails_by = FAULT_FATAL},
};

typedef uintptr_t word;
#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k
typedef word function(PARAMETERS);

typedef struct target {
    function *real;
    const behaviour *behaviour;
} target;

static function *synchronize;

/* A dead device runs nothing more. This one finishes what it has, which comes to the same. */
static bool finds_device_dead(fault_kind fails_by) {
    if (fails_by == FAULT_NONE || fails_by == FAULT_COMPILE)
        return false;
    if (fault_strikes(FAULT_FATAL))
        fault_device_is_dead = true;
    if (fault_device_is_dead && synchronize) {
        fault.in_driver = true;
        ((int (*)(void))(void (*)(void))synchronize)();
        fault.in_driver = false;
    }
    return fault_device_is_dead;
}

/* A dead device still takes things back, so that the census shows whether the library offered them. */
static word relay(const target *t, PARAMETERS) {
    const behaviour *how = t->behaviour;
    bool dead = finds_device_dead(how->fails_by);
    if (dead && how->change >= 0)
        return LAUNCH_FAILED;
    if (how->fails_by != FAULT_NONE && how->fails_by != FAULT_FATAL && fault_strikes(how->fails_by))
        return how->fails_by == FAULT_DEVICE_MEMORY ? OUT_OF_MEMORY
               : how->fails_by == FAULT_COMPILE     ? COMPILATION_FAILED
                                                    : UNKNOWN_FAILURE;
    if (how->resource == RESOURCE_PROGRAMS && how->change > 0 && fault_before_compiling)
        fault_before_compiling();
    fault.in_driver = true;
    word result = t->real(ARGUMENTS);
    fault.in_driver = false;
    if ((int)result == 0)
        fault_census[how->resource] += how->change;
    return dead ? LAUNCH_FAILED : result;
}

/* Numbered in octal. */
#define EIGHT(X, high) X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
// clang-format off
#define SLOTS(X)                                                                        \
    EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05)       \
    EIGHT(X, 06) EIGHT(X, 07) EIGHT(X, 010) EIGHT(X, 011) EIGHT(X, 012) EIGHT(X, 013)
// clang-format on
enum { SLOT_COUNT = 0140 };
static target targets[SLOT_COUNT];

#define DEFINE_RELAY(slot) \
    static word relay_##slot(PARAMETERS) { return relay(&targets[slot], ARGUMENTS); }
SLOTS(DEFINE_RELAY)
#define LIST_RELAY(slot) relay_##slot,
static function *const relays[] = {SLOTS(LIST_RELAY)};

static void *relay_to(function *real, const behaviour *how) {
    int slot = 0;
    while (targets[slot].real && targets[slot].real != real)
        if (++slot == SLOT_COUNT)
            abort();
    targets[slot] = (target){real, how};
    return (void *)relays[slot];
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
        synchronize = (function *)real;
    for (size_t i = 0;
         real && strcmp(name, "nvrtcVersion") != 0 && i < sizeof behaviours / sizeof *behaviours; i++)
        if (strncmp(name, behaviours[i].prefix, strlen(behaviours[i].prefix)) == 0)
            return relay_to((function *)real, &behaviours[i]);
    return real;
}
// NOLINTEND(bugprone-reserved-identifier)
