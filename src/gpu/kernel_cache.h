/* The kernels loaded on a device. */
#pragma once

#include "gpu/gpu.h"
#include "jit/plan.h"

/* The kernel for a planned program. A hit generates no source. Of several threads that want one new kernel,
 * one builds it and the others wait. */
tarry_status kernel_cache_find(gpu *g, const plan *planned, const program *p, native_function *function);

/* Whether that kernel is loaded, or being built. */
bool kernel_cache_has(gpu *g, const plan *planned, const program *p);
