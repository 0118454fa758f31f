/* The kernels loaded on a device. Past a limit, which TARRY_CACHE_KERNELS sets, each load unloads the least
 * recently used, unless all are borrowed. */
#pragma once

#include <stdatomic.h>

#include "gpu/gpu.h"
#include "jit/compile/disk_cache.h"

typedef struct kernel {
    native_function function;
    _Atomic uint64_t returns;
} kernel;

/* The bytes that identify a kernel, hashed once for all its launches. */
typedef struct kernel_key {
    const char *bytes;
    unsigned size, hash;
} kernel_key;
kernel_key kernel_cache_key(const char *bytes, size_t size);

/* Its name in the queue of compiles, where its binary is looked for first. */
digest kernel_cache_job(const gpu *g, const kernel_key *key);

/* Gives a kernel's source, to be freed. Fails with NULL. */
typedef char *kernel_writer(const void *context);

/* A kernel, which stays loaded until it has been returned and its launches have run. A hit writes no source.
 * Of several threads that want one new kernel, one builds it and the others wait. Fails with NULL. */
kernel *kernel_cache_borrow(gpu *g, const kernel_key *key, kernel_writer *write, const void *context);

/* The same if it is loaded, and otherwise NULL, which is no failure. */
kernel *kernel_cache_borrow_loaded(gpu *g, const kernel_key *key);

/* Takes no lock, since a kernel that is borrowed cannot go meanwhile. */
static inline kernel *kernel_cache_borrow_again(kernel *k) {
    k->returns--;
    return k;
}

static inline void kernel_cache_return(kernel *k) { k->returns++; }

/* While this is set, the kernels that the thread borrows stay loaded for good, as a CUDA graph needs. */
void kernel_cache_keep_borrowed(bool keeps);
bool kernel_cache_keeps_borrowed(void);

/* Whether that kernel is loaded, or being built. */
bool kernel_cache_has(gpu *g, const kernel_key *key);
