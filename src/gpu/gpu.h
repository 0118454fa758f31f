/* The GPU back end: an opened device, and calls to its driver. */
#pragma once

#include "base/dtype.h"
#include "base/shape.h"
#include "gpu/driver.h"

typedef struct gpu {
    const driver *driver;
    driver_device device;
    unsigned fork_count; /* when it was opened */

    /* Under LOCK_KERNELS. */
    struct cached_kernel *kernels;
    uint64_t kernel_uses;
} gpu;

/* Fails in the child of a process that had loaded the device's driver. */
tarry_status gpu_check_process(const gpu *g);

/* Make the device's context current for one driver call, and put the caller's back. */
int gpu_enter(const gpu *g);
int gpu_leave(const gpu *g, int result);

/* Call a member of the driver table. gpu_try yields the driver's result; gpu_call records a failure and
 * yields a status. In a forked child both fail without reaching the driver. */
#define gpu_try(g, member, ...) gpu_leave(g, gpu_enter(g) ? DRIVER_OK : (g)->driver->member(__VA_ARGS__))
#define gpu_call(g, member, ...) driver_check((g)->driver, gpu_try(g, member, __VA_ARGS__), #member)
