/* Loading code onto a device, on a large stack since the driver may compile it. These yield its result. */
#pragma once

#include "base/deputy.h"
#include "gpu/gpu.h"

/* Runs a function by deputy_run, in the device's context. */
int gpu_delegate(const gpu *g, duty which, int (*function)(void *context), void *context);

/* `log`, which may be NULL, gets the errors of compiling an image that is PTX. */
int gpu_load_module(const gpu *g, native_module *module, const void *image, char *log, size_t log_bytes);
