/* Waiting for whole devices. */
#pragma once

#include "memory/device.h"

/* Waits for all work on a device. It may be interrupted, and like the driver's call it invalidates a graph
 * capture. */
tarry_status device_synchronize(tarry_device *device);

/* gpu_drain on one GPU, or on all the others that are open. */
tarry_status device_drain(tarry_device *device);
tarry_status device_drain_others(const tarry_device *device);
