/* Loaded kernels, found by their keys, which are compared in full. */
#include "gpu/kernel_cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>
#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)XXH3_64bits(key, size))
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "base/error.h"
#include "base/lock.h"
#include "base/stats.h"
#include "jit/compiler.h"

typedef struct kernel {
    UT_hash_handle hh;
    native_function function; /* NULL while some thread builds it */
    char key[];
} kernel;

static tarry_status build(gpu *g, const plan *planned, const program *p, native_function *function) {
    char *source = plan_source(planned, p);
    binary code = {0};
    native_module module = NULL;
    tarry_status status = source ? compiler_build(source, g->device.architecture, &code) : error_status();
    if (!status)
        status = gpu_call(g, module_load, &module, code.data);
    if (!status && (status = gpu_call(g, module_function, function, module, "tarry_kernel")))
        gpu_try(g, module_unload, module);
    free(code.data);
    free(source);
    return status;
}

static kernel *reserve(gpu *g, const kernel_key *key) {
    kernel *k = calloc(1, sizeof *k + key->size);
    if (k) {
        memcpy(k->key, key->bytes, key->size);
        HASH_ADD(hh, g->kernels, key, key->size, k);
        if (k->hh.tbl)
            return k;
    }
    free(k);
    return fail_null(TARRY_ERROR_MEMORY, "out of host memory for the kernel cache");
}

tarry_status kernel_cache_find(gpu *g, const plan *planned, const program *p, native_function *function) {
    kernel_key key;
    plan_key(planned, p, &key);
    kernel *k;
    lock_take(LOCK_KERNELS);
    for (;;) {
        HASH_FIND(hh, g->kernels, key.bytes, key.size, k);
        if (!k || k->function)
            break;
        lock_wait(LOCK_KERNELS);
    }
    if (k) {
        *function = k->function;
        lock_drop(LOCK_KERNELS);
        stats_count(TARRY_STAT_CACHE_HITS);
        return TARRY_OK;
    }
    k = reserve(g, &key);
    lock_drop(LOCK_KERNELS);
    if (!k)
        return TARRY_ERROR_MEMORY;

    tarry_status status = build(g, planned, p, function);
    lock_take(LOCK_KERNELS);
    if (status) {
        HASH_DEL(g->kernels, k);
        free(k);
    } else {
        k->function = *function;
    }
    lock_wake(LOCK_KERNELS);
    lock_drop(LOCK_KERNELS);
    return status;
}

bool kernel_cache_has(gpu *g, const plan *planned, const program *p) {
    kernel_key key;
    plan_key(planned, p, &key);
    kernel *k;
    lock_take(LOCK_KERNELS);
    HASH_FIND(hh, g->kernels, key.bytes, key.size, k);
    lock_drop(LOCK_KERNELS);
    return k;
}
