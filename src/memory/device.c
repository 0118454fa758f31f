/* Finding and opening devices, and each thread's current one. */
#include "memory/device.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/lock.h"
#include "jit/compiler.h"
#include "memory/callback.h"

tarry_device device_cpu = {
    .name = "cpu", .default_stream = {.device = &device_cpu, .origin = STREAM_BUILT_IN}, .limit = INT64_MAX};

static struct {
    tarry_device device;
    gpu gpu;
    atomic_bool open;
} gpus[DEVICE_MAX_GPUS];

static const driver *_Atomic cuda;
static unsigned cuda_fork_count;
static tarry_device *_Atomic default_device;
static _Thread_local tarry_device *current;

/* Needs LOCK_DEVICES. Fails with -1. */
static int count_gpus(void) {
    if (!cuda) {
        cuda_fork_count = lock_fork_count();
        cuda = cuda_load();
    }
    return cuda ? (int)min64(cuda->device_count, DEVICE_MAX_GPUS) : -1;
}

/* Needs LOCK_DEVICES. */
static tarry_device *open_gpu(long ordinal) {
    int count = count_gpus();
    if (count < 0)
        return NULL;
    if (ordinal < 0 || ordinal >= count)
        return fail_null(TARRY_ERROR_DEVICE, "there is no cuda:%ld; this machine has %d CUDA device%s",
                         ordinal, count, count == 1 ? "" : "s");
    tarry_device *device = &gpus[ordinal].device;
    gpu *g = &gpus[ordinal].gpu;
    if (gpus[ordinal].open)
        return device;
    *g = (gpu){.driver = cuda, .fork_count = cuda_fork_count};
    native_stream janitor = NULL;
    if (gpu_check_process(g) || compiler_load() || cuda->open((int)ordinal, &g->device) ||
        gpu_call(g, stream_create, &janitor, DRIVER_STREAM_NON_BLOCKING))
        return NULL;
    *device = (tarry_device){.gpu = g,
                             .slot = (int)ordinal + 1,
                             .default_stream = {.device = device, .origin = STREAM_BUILT_IN},
                             .janitor = {.device = device, .native = janitor, .origin = STREAM_BUILT_IN},
                             .limit = INT64_MAX};
    snprintf(device->name, sizeof device->name, "%s:%d", cuda->name, (int)ordinal);
    gpus[ordinal].open = true;
    return device;
}

int device_count_gpus(void) {
    lock_take(LOCK_DEVICES);
    int count = count_gpus();
    lock_drop(LOCK_DEVICES);
    return count;
}

tarry_device *device_gpu(long number) {
    if (number >= 0 && number < DEVICE_MAX_GPUS && gpus[number].open)
        return &gpus[number].device;
    lock_take(LOCK_DEVICES);
    tarry_device *device = open_gpu(number);
    lock_drop(LOCK_DEVICES);
    return device;
}

const driver *device_driver(void) {
    const driver *d = cuda;
    return d && d->device_count && cuda_fork_count == lock_fork_count() ? d : NULL;
}

/* The N of "cuda:N", or -1. */
static long parse_ordinal(const char *name) {
    if (strcmp(name, "cuda") == 0)
        return 0;
    if (strncmp(name, "cuda:", 5) != 0 || !isdigit((unsigned char)name[5]))
        return -1;
    char *end;
    long ordinal = strtol(name + 5, &end, 10);
    return *end ? -1 : ordinal;
}

static tarry_device *find(const char *name, const char *origin) {
    if (strcmp(name, "cpu") == 0)
        return &device_cpu;
    long ordinal = parse_ordinal(name);
    if (ordinal < 0)
        return fail_null(TARRY_ERROR_ARGUMENT, "%s\"%s\" is not a device; use \"cpu\" or \"cuda:N\"", origin,
                         name);
    return device_gpu(ordinal);
}

static tarry_device *find_default(void) {
    const char *name = getenv("TARRY_DEVICE");
    if (name && *name)
        return find(name, "TARRY_DEVICE=");
    int count = device_count_gpus();
    return count < 0 ? NULL : count ? device_gpu(0) : &device_cpu;
}

tarry_device *device_current(void) {
    if (current)
        return current;
    tarry_device *device = default_device;
    if (!device && (device = find_default()))
        default_device = device;
    return current = device;
}

tarry_status device_synchronize(tarry_device *device) {
    return device->gpu ? gpu_call(device->gpu, context_synchronize, ) : TARRY_OK;
}

tarry_status device_synchronize_all(void) {
    tarry_status status = TARRY_OK;
    /* A forked child has queued nothing on its parent's devices. */
    for (int i = 0; !status && device_driver() && i < DEVICE_MAX_GPUS; i++)
        if (gpus[i].open)
            status = device_synchronize(&gpus[i].device);
    return status;
}

void device_flush_spares(void) {
    for (int i = 0; i < DEVICE_MAX_GPUS; i++)
        if (gpus[i].open)
            spare_flush(&gpus[i].device);
}

int tarry_gpu_count(void) {
    error_enter(__func__);
    return device_count_gpus();
}

tarry_device *tarry_gpu(int number) {
    error_enter(__func__);
    return device_gpu(number);
}

tarry_device *tarry_device_get(const char *name) {
    error_enter(__func__);
    return name ? find(name, "") : fail_null(TARRY_ERROR_ARGUMENT, "the name is NULL");
}

const char *tarry_device_name(const tarry_device *device) {
    error_enter(__func__);
    if (device)
        return device->name;
    error_null_handle("the device");
    return NULL;
}

tarry_device *tarry_current_device(void) {
    error_enter(__func__);
    return device_current();
}

tarry_status tarry_set_device(tarry_device *device) {
    error_enter(__func__);
    if (!device)
        return error_null_handle("the device");
    current = device;
    return TARRY_OK;
}

void tarry_reset_device(void) { current = NULL; }

tarry_status tarry_synchronize(void) {
    error_enter(__func__);
    tarry_status status = device_synchronize_all();
    callback_run_deleters(true);
    return status;
}

void tarry_reset_peak(void) {
    gauge_reset_peak(&stats_bytes);
    gauge_reset_peak(&device_cpu.bytes);
    for (int i = 0; i < DEVICE_MAX_GPUS; i++)
        if (gpus[i].open)
            gauge_reset_peak(&gpus[i].device.bytes);
}
