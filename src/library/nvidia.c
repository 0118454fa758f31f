/* Loading NVIDIA's math libraries, and keeping their handles. */
#include "library/nvidia.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "base/library.h"
#include "base/lock.h"
#include "gpu/wait.h"

enum { OLDEST_CUDA = 12 };

nvidia_library nvidia_cublas = {.title = "cuBLAS",
                                .variable = "TARRY_CUBLAS",
                                .file = "libcublas",
                                .create = "cublasCreate_v2",
                                .set_stream = "cublasSetStream_v2",
                                .out_of_memory = 3};

bool nvidia_drives(const gpu *g) { return g && !strcmp(g->driver->name, "cuda"); }

/* Threads that race here are given the same library by the loader. */
static tarry_status load(nvidia_library *library, int newest_cuda) {
    char name[64], cause[512] = "";
    for (int cuda = newest_cuda; cuda >= OLDEST_CUDA; cuda--) {
        snprintf(name, sizeof name, "%s.so.%d", library->file, cuda - library->lag);
        void *opened = library_open(library->variable, TARRY_CUDA_LIBRARY_DIR, name);
        if (opened) {
            library->opened = opened;
            return TARRY_OK;
        }
        if (!*cause)
            snprintf(cause, sizeof cause, "%s", dlerror());
    }
    return fail(TARRY_ERROR_DEVICE,
                "%s could not be loaded (%s); install the CUDA Toolkit or Tarry's Python extra `cuda`, or "
                "set %s to the path of %s.so",
                library->title, cause, library->variable, library->file);
}

void *nvidia_symbol(nvidia_library *library, const gpu *g, const char *name) {
    if (!library->opened && load(library, g->driver->version / 1000))
        return NULL;
    void *symbol = dlsym(library->opened, name);
    return symbol ? symbol
                  : fail_null(TARRY_ERROR_DEVICE, "%s; install a newer %s", dlerror(), library->title);
}

tarry_status nvidia_enter(nvidia_handle *h, const char *name) {
    if (!(h->function = nvidia_symbol(h->library, h->gpu, name)))
        return error_status();
    return gpu_enter(h->gpu) ? driver_fail(h->gpu->driver, gpu_leave(h->gpu, DRIVER_OK), name) : TARRY_OK;
}

tarry_status nvidia_leave(const nvidia_handle *h, const char *name, int result) {
    gpu_leave(h->gpu, DRIVER_OK);
    if (result == h->library->out_of_memory)
        return error_fail_for_now("%s ran out of memory in %s", h->library->title, name);
    return result ? fail(TARRY_ERROR_DEVICE, "%s failed in %s (status %d)", h->library->title, name, result)
                  : TARRY_OK;
}

static tarry_status create(nvidia_handle *h) {
    const char *name = h->library->create;
    return nvidia_enter(h, name) ? error_status()
                                 : nvidia_leave(h, name, ((int (*)(void **))h->function)(&h->native));
}

static nvidia_handle *new_handle(nvidia_library *library, const gpu *g) {
    nvidia_handle *h = error_malloc(sizeof *h);
    if (!h)
        return NULL;
    *h = (nvidia_handle){.library = library, .gpu = g};
    if (create(h)) {
        free(h);
        return NULL;
    }
    gpu_drain(g); /* for any work that sets the handle up, since it had no stream yet */
    return h;
}

nvidia_handle *nvidia_borrow(nvidia_library *library, const gpu *g, native_stream stream) {
    nvidia_handle *h;
    lock_take(LOCK_KERNELS);
    LL_SEARCH_SCALAR(library->idle, h, gpu, g);
    if (h)
        LL_DELETE(library->idle, h);
    lock_drop(LOCK_KERNELS);
    h = h ? h : new_handle(library, g);
    if (h && !nvidia_call_named(h, library->set_stream, int (*)(void *, native_stream), stream))
        return h;
    nvidia_return(h);
    return NULL;
}

void nvidia_return(nvidia_handle *h) {
    if (!h)
        return;
    lock_take(LOCK_KERNELS);
    LL_PREPEND(h->library->idle, h);
    lock_drop(LOCK_KERNELS);
}
