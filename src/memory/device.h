/* Devices. */
#pragma once

#include "base/stats.h"
#include "memory/quarantine.h"
#include "memory/spare.h"
#include "memory/stream.h"

enum { DEVICE_MAX_GPUS = 64 };

struct tarry_device {
    char name[16];
    gpu *gpu; /* NULL for the CPU */
    int slot; /* 0 for the CPU, and N + 1 for GPU N */
    tarry_stream default_stream;
    tarry_stream janitor;  /* waits for the users of dead memory, so that no stream of the caller's has to */
    tarry_stream *streams; /* all the others; under LOCK_ORDER */
    spare spares[SPARE_CLASSES];
    quarantine quarantine;
    int64_t total_bytes; /* of a GPU */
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

/* A GPU below DEVICE_MAX_GPUS, or NULL if it has not been opened. */
tarry_device *device_if_open(long number);

/* The driver, if this process has loaded one that has devices. Otherwise all memory is the host's. */
const driver *device_driver(void);

/* Set as the process exits, after which no freed block is kept for later. */
extern atomic_bool device_is_exiting;
