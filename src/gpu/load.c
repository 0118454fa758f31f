/* Carrying a call, and the device's context, to a deputy. */
#include "gpu/load.h"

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

int gpu_delegate(const gpu *g, duty which, int (*function)(void *context), void *context) {
    loading l = {g, function, context, DRIVER_OUT_OF_MEMORY}; /* if there is none for a stack */
    deputy_run(which, load_in_context, &l);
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

int gpu_load_module(const gpu *g, native_module *module, const void *image, char *log, size_t log_bytes) {
    return gpu_delegate(g, DUTY_LOAD, load_module,
                        &(module_request){g->driver, module, image, log, log_bytes});
}
