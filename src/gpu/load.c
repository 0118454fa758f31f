/* Loading code onto a device, which base/deputy.h keeps off most threads. */
#include "base/deputy.h"
#include "gpu/gpu.h"

typedef struct loading {
    const gpu *gpu;
    int (*function)(void *context);
    void *context;
    int result;
} loading;

static tarry_status load_in_context(void *context) {
    loading *l = context;
    l->result = gpu_leave(l->gpu, gpu_enter(l->gpu) ? DRIVER_OK : l->function(l->context));
    return TARRY_OK;
}

int gpu_try_loading(const gpu *g, int (*function)(void *context), void *context) {
    loading l = {g, function, context, DRIVER_OUT_OF_MEMORY}; /* if there is none for a stack */
    deputy_run(load_in_context, &l);
    return l.result;
}

typedef struct module_request {
    const driver *driver;
    native_module *module;
    const void *image;
    char *log;
    size_t log_bytes;
} module_request;

static int load_module(void *context) {
    const module_request *r = context;
    int options[] = {DRIVER_LOAD_ERROR_LOG, DRIVER_LOAD_ERROR_LOG_BYTES};
    void *values[] = {r->log,
                      (void *)r->log_bytes}; // NOLINT(performance-no-int-to-ptr): as the driver takes it
    return r->driver->module_load(r->module, r->image, r->log ? 2 : 0, options, values);
}

int gpu_try_load(const gpu *g, native_module *module, const void *image, char *log, size_t log_bytes) {
    return gpu_try_loading(g, load_module, &(module_request){g->driver, module, image, log, log_bytes});
}
