/* Devices, and their streams. */
#pragma once

#include <tarry/device.h>

#include "gpu/gpu.h"

/* A queue of work on a GPU. */
typedef struct tarry_stream {
    tarry_device *device;
    native_stream native;
} tarry_stream;

struct tarry_device {
    char name[16];
    gpu *gpu; /* NULL for the CPU */
    tarry_stream default_stream;
};

extern tarry_device device_cpu;

/* The thread's current device. Fails with NULL. */
tarry_device *device_current(void);

/* The stream on which this thread queues work for a device; NULL for the CPU. */
tarry_stream *stream_current(tarry_device *device);

tarry_status stream_synchronize(tarry_stream *stream);
