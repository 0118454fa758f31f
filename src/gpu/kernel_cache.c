/* Loaded kernels, found by their keys, which are compared in full. */
#include "gpu/kernel_cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "base/error.h"
#include "base/lock.h"
#include "base/setting.h"
#include "base/stats.h"
#include "gpu/load.h"
#include "gpu/wait.h"
#include "jit/compile/queue.h"

enum { DEFAULT_MOST_KERNELS = 2048 };

typedef struct cached_kernel {
    kernel kernel;
    bool built;
    uint64_t borrows; /* as many as its returns, unless some thread has it */
    uint64_t last_use;
    native_module module;
    UT_hash_handle hh;
    char key[];
} cached_kernel;

kernel_key kernel_cache_key(const char *bytes, size_t size) {
    return (kernel_key){bytes, (unsigned)size, (unsigned)XXH3_64bits(bytes, size)};
}

digest kernel_cache_job(const gpu *g, const kernel_key *key) {
    return queue_name(g->device.architecture, key->bytes, key->size);
}

static _Thread_local bool keeps_borrowed;

void kernel_cache_keep_borrowed(bool keeps) { keeps_borrowed = keeps; }

bool kernel_cache_keeps_borrowed(void) { return keeps_borrowed; }

/* The functions from here to `get_binary` need LOCK_KERNELS. */

static cached_kernel *find(const gpu *g, const kernel_key *key) {
    cached_kernel *k;
    HASH_FIND_BYHASHVALUE(hh, g->kernels, key->bytes, key->size, key->hash, k);
    return k;
}

static kernel *borrow(gpu *g, cached_kernel *k) {
    k->last_use = ++g->kernel_uses;
    k->borrows += 1 + keeps_borrowed;
    return &k->kernel;
}

/* A new entry, borrowed by the thread that will build it. */
static cached_kernel *reserve(gpu *g, const kernel_key *key) {
    cached_kernel *k = calloc(1, sizeof *k + key->size);
    if (k) {
        borrow(g, k);
        memcpy(k->key, key->bytes, key->size);
        HASH_ADD_BYHASHVALUE(hh, g->kernels, key, key->size, key->hash, k);
        if (k->hh.tbl)
            return k;
    }
    free(k);
    return fail_null(TARRY_ERROR_MEMORY, "out of host memory for the kernel cache");
}

static int64_t most_kernels(void) {
    return setting_number(getenv("TARRY_CACHE_KERNELS"), 1, DEFAULT_MOST_KERNELS);
}

/* The least recently used that nobody has borrowed, or NULL. The search costs far less than the load that led
 * to it, and spares each hit the upkeep of a list. */
static cached_kernel *oldest_idle(const gpu *g) {
    cached_kernel *oldest = NULL;
    for (cached_kernel *k = g->kernels; k; k = k->hh.next)
        if (k->borrows == k->kernel.returns && (!oldest || k->last_use < oldest->last_use))
            oldest = k;
    return oldest;
}

/* Drops the lock meanwhile. Launches may be queued on any stream, and no driver promises to wait for them. */
static void evict_if_full(gpu *g) {
    cached_kernel *k = HASH_COUNT(g->kernels) > most_kernels() ? oldest_idle(g) : NULL;
    if (!k)
        return;
    HASH_DEL(g->kernels, k);
    lock_drop(LOCK_KERNELS);
    gpu_drain(g);
    gpu_try(g, module_unload, k->module);
    free(k);
    lock_take(LOCK_KERNELS);
}

static tarry_status get_binary(const gpu *g, const kernel_key *key, kernel_writer *write, const void *context,
                               binary *code) {
    if (queue_take(kernel_cache_job(g, key), code))
        return TARRY_OK;
    char *source = write(context);
    tarry_status status = source ? compiler_build(source, g->device.architecture, code) : error_status();
    free(source);
    return status;
}

static tarry_status build(gpu *g, const kernel_key *key, kernel_writer *write, const void *context,
                          cached_kernel *k) {
    binary code = {0};
    tarry_status status = get_binary(g, key, write, context, &code);
    if (!status)
        status = driver_check(g->driver, gpu_load_module(g, &k->module, code.data, NULL, 0), "module_load");
    if (!status && (status = gpu_call(g, module_function, &k->kernel.function, k->module, "tarry_kernel")))
        gpu_try(g, module_unload, k->module);
    free(code.data);
    return status;
}

/* Needs LOCK_KERNELS, and drops it meanwhile. Fails with NULL. */
static kernel *add(gpu *g, const kernel_key *key, kernel_writer *write, const void *context) {
    cached_kernel *k = reserve(g, key);
    if (!k)
        return NULL;
    lock_drop(LOCK_KERNELS);
    tarry_status status = build(g, key, write, context, k);
    lock_take(LOCK_KERNELS);
    lock_wake(LOCK_KERNELS);
    if (status) {
        HASH_DEL(g->kernels, k);
        free(k);
        return NULL;
    }
    k->built = true;
    evict_if_full(g);
    return &k->kernel;
}

kernel *kernel_cache_borrow(gpu *g, const kernel_key *key, kernel_writer *write, const void *context) {
    /* A forked child would wait for ever for a kernel that a thread of its parent was building. */
    if (gpu_check_process(g))
        return NULL;
    cached_kernel *k;
    lock_take(LOCK_KERNELS);
    while ((k = find(g, key)) && !k->built)
        lock_wait(LOCK_KERNELS);
    if (k)
        stats_count(TARRY_STAT_CACHE_HITS);
    kernel *borrowed = k ? borrow(g, k) : add(g, key, write, context);
    lock_drop(LOCK_KERNELS);
    return borrowed;
}

kernel *kernel_cache_borrow_loaded(gpu *g, const kernel_key *key) {
    lock_take(LOCK_KERNELS);
    cached_kernel *k = find(g, key);
    kernel *borrowed = k && k->built ? borrow(g, k) : NULL;
    lock_drop(LOCK_KERNELS);
    if (borrowed)
        stats_count(TARRY_STAT_CACHE_HITS);
    return borrowed;
}

bool kernel_cache_has(gpu *g, const kernel_key *key) {
    lock_take(LOCK_KERNELS);
    bool found = find(g, key);
    lock_drop(LOCK_KERNELS);
    return found;
}
