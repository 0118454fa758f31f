/* Finding and opening devices, and each thread's current one. */
#include "memory/device.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/lock.h"
#include "base/stack.h"

tarry_device device_cpu = {
    .name = "cpu", .default_stream = {.device = &device_cpu, .origin = STREAM_BUILT_IN}, .limit = INT64_MAX};

atomic_bool device_is_exiting;

static struct {
    tarry_device device;
    gpu gpu;
    atomic_bool open;
} gpus[DEVICE_MAX_GPUS];

static const struct {
    const char *name;
    driver_loader load;
} vendors[] = {{"cuda", cuda_load}, {"hip", hip_load}};
enum { VENDOR_COUNT = sizeof vendors / sizeof *vendors, ANY_VENDOR = -1 };

/* Vendors share neither events nor pinned memory, so a process keeps to the first that it finds GPUs of. */
static const driver *_Atomic chosen;
static driver_loader chosen_loader;
static unsigned chosen_fork_count;
static tarry_device *_Atomic default_device;
static _Thread_local tarry_device *current;

/* The vendor of "cuda:N" or "hip:N", and the N. Fails with ANY_VENDOR. */
static int parse_name(const char *name, long *ordinal) {
    size_t length = strcspn(name, ":");
    char *end = NULL;
    *ordinal = 0;
    if (name[length] && isdigit((unsigned char)name[length + 1]))
        *ordinal = strtol(name + length + 1, &end, 10);
    for (int vendor = 0; vendor < VENDOR_COUNT; vendor++)
        if (strlen(vendors[vendor].name) == length && strncmp(name, vendors[vendor].name, length) == 0 &&
            (!name[length] || (end && !*end)))
            return vendor;
    return ANY_VENDOR;
}

typedef struct loading {
    driver_loader load;
    const driver *driver;
} loading;

static tarry_status load_driver(void *context) {
    loading *l = context;
    return (l->driver = l->load()) ? TARRY_OK : error_status();
}

/* Needs LOCK_DEVICES. Fails with NULL. */
static const driver *load_vendor(driver_loader load) {
    if (load == chosen_loader)
        return chosen;
    loading l = {.load = load};
    const driver *d = stack_run(load_driver, &l) ? NULL : l.driver;
    if (d && d->device_count && !chosen) {
        chosen_fork_count = lock_fork_count();
        chosen_loader = load;
        chosen = d;
    }
    return d;
}

/* The same for the vendor in use, else the one that TARRY_DEVICE names, else the first that has GPUs. */
static const driver *load_any(void) {
    if (chosen)
        return chosen;
    const char *name = getenv("TARRY_DEVICE");
    long ordinal;
    int vendor = name ? parse_name(name, &ordinal) : ANY_VENDOR;
    if (vendor != ANY_VENDOR)
        return load_vendor(vendors[vendor].load);
    for (vendor = 0; vendor < VENDOR_COUNT && !chosen; vendor++)
        if (!load_vendor(vendors[vendor].load))
            return NULL;
    return chosen ? chosen : cuda_load();
}

static int count_gpus(const driver *d) { return d ? (int)min64(d->device_count, DEVICE_MAX_GPUS) : -1; }

typedef struct opening {
    gpu *gpu;
    int ordinal;
} opening;

/* Making a pool would otherwise invalidate a graph capture; see gpu_enter. */
static tarry_status open_in_driver(void *context) {
    const opening *o = context;
    const driver *d = o->gpu->driver;
    int mode = DRIVER_CAPTURE_RELAXED;
    d->capture_mode_exchange(&mode);
    tarry_status status = d->open(o->ordinal, &o->gpu->device);
    d->capture_mode_exchange(&mode);
    return status;
}

/* Needs LOCK_DEVICES. */
static tarry_device *open_gpu(const driver *d, long ordinal) {
    int count = count_gpus(d);
    if (!d)
        return NULL;
    if (ordinal < 0 || ordinal >= count)
        return fail_null(TARRY_ERROR_DEVICE, "there is no %s:%ld; this machine has %d %s device%s", d->name,
                         ordinal, count, d->title, count == 1 ? "" : "s");
    if (d != chosen)
        return fail_null(TARRY_ERROR_DEVICE,
                         "%s:%ld cannot be used in a process that uses %s; start it with TARRY_DEVICE=%s:%ld",
                         d->name, ordinal, chosen->title, d->name, ordinal);
    tarry_device *device = &gpus[ordinal].device;
    gpu *g = &gpus[ordinal].gpu;
    if (gpus[ordinal].open)
        return device;
    g->driver = d;
    g->fork_count = chosen_fork_count;
    native_stream janitor = NULL;
    /* An earlier try may have got as far as the pool. */
    if (gpu_check_process(g) || (!g->device.pool && stack_run(open_in_driver, &(opening){g, (int)ordinal})) ||
        gpu_call(g, stream_create, &janitor, DRIVER_STREAM_NON_BLOCKING))
        return NULL;
    *device = (tarry_device){.gpu = g,
                             .slot = (int)ordinal + 1,
                             .default_stream = {.device = device, .origin = STREAM_BUILT_IN},
                             .janitor = {.device = device, .native = janitor, .origin = STREAM_BUILT_IN},
                             .limit = INT64_MAX};
    snprintf(device->name, sizeof device->name, "%s:%d", d->name, (int)ordinal);
    size_t free_bytes = 0, total_bytes = 0;
    gpu_try(g, memory_info, &free_bytes, &total_bytes);
    device->total_bytes = (int64_t)total_bytes;
    gpus[ordinal].open = true;
    return device;
}

int device_count_gpus(void) {
    lock_take(LOCK_DEVICES);
    int count = count_gpus(load_any());
    lock_drop(LOCK_DEVICES);
    return count;
}

tarry_device *device_if_open(long number) { return gpus[number].open ? &gpus[number].device : NULL; }

tarry_device *device_gpu(long number) {
    if (number >= 0 && number < DEVICE_MAX_GPUS && gpus[number].open)
        return &gpus[number].device;
    lock_take(LOCK_DEVICES);
    tarry_device *device = open_gpu(load_any(), number);
    lock_drop(LOCK_DEVICES);
    return device;
}

tarry_device *device_gpu_of(driver_loader load, long number) {
    lock_take(LOCK_DEVICES);
    tarry_device *device = open_gpu(load_vendor(load), number);
    lock_drop(LOCK_DEVICES);
    return device;
}

const driver *device_driver(void) {
    const driver *d = chosen;
    return d && chosen_fork_count == lock_fork_count() ? d : NULL;
}

static tarry_device *find(const char *name, const char *origin) {
    if (strcmp(name, "cpu") == 0)
        return &device_cpu;
    long ordinal;
    int vendor = parse_name(name, &ordinal);
    if (vendor == ANY_VENDOR)
        return fail_null(TARRY_ERROR_ARGUMENT,
                         "%s\"%s\" is not a device; use \"cpu\", \"cuda:N\" or \"hip:N\"", origin, name);
    return device_gpu_of(vendors[vendor].load, ordinal);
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

void tarry_reset_peak(void) {
    gauge_reset_peak(&stats_bytes);
    gauge_reset_peak(&device_cpu.bytes);
    for (int i = 0; i < DEVICE_MAX_GPUS; i++)
        if (gpus[i].open)
            gauge_reset_peak(&gpus[i].device.bytes);
}
