/* Devices. */
#pragma once

#include "base/stats.h"
#include "memory/spare.h"
#include "memory/stream.h"

enum { DEVICE_MAX_GPUS = 64 };

struct tarry_device {
    char name[16];
    gpu *gpu; /* NULL for the CPU */
    int slot; /* 0 for the CPU, and N + 1 for GPU N */
    tarry_stream default_stream;
    tarry_stream janitor; /* waits for the users of dead memory, so that no stream of the caller's has to */
    spare spares[SPARE_CLASSES];
    gauge bytes;
    _Atomic int64_t limit;
    _Atomic uint64_t peers; /* a bit for each GPU that has been offered its memory */
};

extern tarry_device device_cpu;

/* The thread's current device. Fails with NULL. */
tarry_device *device_current(void);

/* Loads the driver and counts its devices. Fails with -1. */
int device_count_gpus(void);

/* Open a GPU of the process's vendor or of a given one, if it is not open yet. Fails with NULL. */
tarry_device *device_gpu(long number);
tarry_device *device_gpu_of(driver_loader vendor, long number);

/* The driver, if this process has loaded one that has devices. Otherwise all memory is the host's. */
const driver *device_driver(void);

/* Wait for all work on one device, or on all that are open. */
tarry_status device_synchronize(tarry_device *device);
tarry_status device_synchronize_all(void);

/* spare_flush on every open GPU. */
void device_flush_spares(void);
