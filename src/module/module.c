/* Compiling, loading and unloading modules, and wrapping their variables. */
#include "module/module.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/lock.h"
#include "gpu/load.h"
#include "gpu/wait.h"
#include "jit/compile/compiler.h"
#include "memory/allocate.h"

static tarry_status check_device(const tarry_device *device) {
    if (!device)
        return error_null_handle("the device");
    return device->gpu ? gpu_check_process(device->gpu)
                       : fail(TARRY_ERROR_ARGUMENT, "a module needs a GPU, and the device is the CPU");
}

static tarry_status load_native(const gpu *g, const void *image, native_module *native) {
    char log[1536] = "";
    int result = gpu_load_module(g, native, image, log, sizeof log);
    if (result == DRIVER_OK || result == DRIVER_OUT_OF_MEMORY)
        return driver_check(g->driver, result, "loading a module");
    const char *text = NULL;
    g->driver->error_text(result, &text);
    bool unsuitable = result >= DRIVER_INVALID_IMAGE && result <= DRIVER_INVALID_SOURCE;
    return fail(unsuitable ? TARRY_ERROR_COMPILE : TARRY_ERROR_DEVICE,
                "the image did not load on %s: %s (error %d)%s%s", g->device.architecture,
                text ? text : "unknown error", result, *log ? "\n" : "", log);
}

static tarry_status load_making_room(tarry_device *device, const void *image, native_module *native) {
    for (bool exhausted = false;;) {
        tarry_status status = memory_review(device, load_native(device->gpu, image, native), exhausted);
        if (status != MEMORY_SHORT || (status = memory_relieve(&exhausted)))
            return status;
    }
}

/* Frees the image, which is NULL after a failure. */
static tarry_module *load(tarry_device *device, void *image) {
    tarry_module *m = image ? error_malloc(sizeof *m) : NULL;
    if (m) {
        *m = (tarry_module){.references = 1, .device = device};
        if (load_making_room(device, image, &m->native)) {
            free(m);
            m = NULL;
        }
    }
    free(image);
    return m;
}

static tarry_status check_source(const char *source, int option_count, const char *const *options) {
    if (!source)
        return fail(TARRY_ERROR_ARGUMENT, "the source is NULL");
    if (option_count < 0 || option_count > COMPILER_MAX_OPTIONS)
        return fail(TARRY_ERROR_ARGUMENT, "there may be 0 to %d options, not %d", COMPILER_MAX_OPTIONS,
                    option_count);
    for (int i = 0; i < option_count; i++)
        if (!options || !options[i])
            return fail(TARRY_ERROR_ARGUMENT, "option %d is NULL", i);
    return TARRY_OK;
}

tarry_module *tarry_module_compile(tarry_device *device, const char *source, int option_count,
                                   const char *const *options) {
    error_enter(__func__);
    binary code = {0};
    if (check_device(device) || check_source(source, option_count, options) ||
        compiler_build_module(source, device->gpu->device.architecture, option_count, options, &code))
        return NULL;
    if (code.size)
        return load(device, code.data);
    free(code.data);
    return fail_null(TARRY_ERROR_COMPILE, "with these options the compiler makes no machine code");
}

tarry_module *tarry_module_load(tarry_device *device, const void *image, size_t bytes) {
    error_enter(__func__);
    return check_device(device) ? NULL : load(device, image_copy(image, bytes));
}

void tarry_module_release(tarry_module *module) {
    if (!module || --module->references)
        return;
    error_state saved;
    error_suspend(&saved);
    lock_take(LOCK_GRAPH);
    for (symbol *s; (s = module->symbols); free(s)) {
        module->symbols = s->next;
        storage_release(s->storage);
    }
    lock_drop(LOCK_GRAPH);
    /* These fail only once the device has. */
    gpu_drain(module->device->gpu);
    gpu_try(module->device->gpu, module_unload, module->native);
    error_resume(&saved);
    free(module);
}

tarry_status module_check_name(const tarry_module *m, const char *name) {
    return !m     ? error_null_handle("the module")
           : name ? TARRY_OK
                  : fail(TARRY_ERROR_ARGUMENT, "the name is NULL");
}

static tarry_status find_variable(const tarry_module *m, const char *name, void **address, size_t *bytes) {
    if (module_check_name(m, name))
        return error_status();
    const gpu *g = m->device->gpu;
    int result = gpu_try(g, module_variable, address, bytes, m->native, name);
    /* CUDA answers the second for a kernel's name. */
    if (result == DRIVER_NOT_FOUND || result == DRIVER_INVALID_VALUE || !*name)
        return fail(TARRY_ERROR_ARGUMENT, "the module has no variable called \"%.200s\"", name);
    return driver_check(g->driver, result, "finding a variable");
}

int64_t tarry_module_symbol_bytes(const tarry_module *module, const char *name) {
    error_enter(__func__);
    void *address = NULL;
    size_t bytes = 0;
    return find_variable(module, name, &address, &bytes) ? -1 : (int64_t)bytes;
}

/* Needs LOCK_GRAPH. */
static tarry_status list_symbol(tarry_module *m, void *address, size_t bytes) {
    for (const symbol *s = m->symbols; s; s = s->next)
        if (s->storage->data == address)
            return TARRY_OK;
    storage *memory = storage_new(m->device);
    symbol *s = memory ? error_malloc(sizeof *s) : NULL;
    if (s) {
        memory->data = address;
        memory->bytes = (int64_t)bytes;
    }
    if (s && !region_join(memory)) {
        *s = (symbol){memory, m->symbols};
        m->symbols = s;
        return TARRY_OK;
    }
    free(s);
    storage_release(memory);
    return TARRY_ERROR_MEMORY;
}

static void release_module(void *module) { tarry_module_release(module); }

static tarry_array *wrap_symbol(const tarry_module *module, const char *name, tarry_dtype dtype, int rank,
                                const int64_t *shape) {
    void *address = NULL;
    size_t bytes = 0;
    if (find_variable(module, name, &address, &bytes) || dtype_check(dtype) ||
        shape_check(rank, shape, dtype))
        return NULL;
    int64_t wanted = shape_size(rank, shape) * dtypes[dtype].size;
    if (wanted != (int64_t)bytes)
        return fail_null(TARRY_ERROR_SHAPE, "%.200s has %zu bytes, but %s of shape %s has %" PRId64, name,
                         bytes, dtypes[dtype].name, shape_text(rank, shape).text, wanted);
    tarry_module *m = module_retain(module);
    lock_take(LOCK_GRAPH);
    tarry_status status = list_symbol(m, address, bytes);
    lock_drop(LOCK_GRAPH);
    tarry_array *x =
        status ? NULL : tarry_wrap(address, m->device, dtype, rank, shape, NULL, false, release_module, m);
    if (!x)
        tarry_module_release(m);
    return x;
}

tarry_array *tarry_module_symbol(const tarry_module *module, const char *name, tarry_dtype dtype, int rank,
                                 const int64_t *shape) {
    error_hold(__func__);
    tarry_array *x = wrap_symbol(module, name, dtype, rank, shape);
    error_unhold();
    return x;
}
