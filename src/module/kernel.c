/* Finding a kernel, and reading and checking its signature. */
#include <stdlib.h>
#include <string.h>

#include "module/module.h"

#define SPACES " \t\r\n"

enum { MOST_VALUE_BYTES = 32764 };

/* Steps over the next word or mark, if it is this one. */
static bool accept(const char **at, const char *token) {
    const char *next = *at + strspn(*at, SPACES);
    size_t word = strspn(next, "abcdefghijklmnopqrstuvwxyz0123456789_"), length = word ? word : 1;
    bool found = length == strlen(token) && strncmp(next, token, length) == 0;
    if (found)
        *at = next + length;
    return found;
}

static bool parse_bytes(const char **at, parameter *p) {
    char *end;
    if (!accept(at, "["))
        return false;
    long bytes = strtol(*at, &end, 10);
    *at = end;
    *p = (parameter){TARRY_ROLE_VALUE, DTYPE_NONE, (size_t)bytes};
    return bytes > 0 && accept(at, "]");
}

static bool parse_parameter(const char **at, parameter *p) {
    bool constant = accept(at, "const");
    if (accept(at, "bytes"))
        return parse_bytes(at, p);
    tarry_dtype dtype = DTYPE_COUNT - 1;
    while (dtype != DTYPE_NONE && !accept(at, dtypes[dtype].name))
        dtype--;
    if (dtype == DTYPE_NONE && !accept(at, "void"))
        return false;
    if (accept(at, "*"))
        *p = (parameter){constant ? TARRY_ROLE_READ : TARRY_ROLE_WRITE, dtype, sizeof(void *)};
    else if (dtype != DTYPE_NONE)
        *p = (parameter){TARRY_ROLE_VALUE, dtype, (size_t)dtypes[dtype].size};
    else
        return false;
    return true;
}

static bool at_end(const char *at) { return !at[strspn(at, SPACES)]; }

static tarry_status parse_signature(tarry_kernel *k, const char *at) {
    for (bool more = !at_end(at); more; k->count++) {
        const char *start = at + strspn(at, SPACES);
        if (k->count == TARRY_MAX_PARAMETERS)
            return fail(TARRY_ERROR_ARGUMENT, "a signature has at most %d parameters", TARRY_MAX_PARAMETERS);
        if (!parse_parameter(&at, &k->parameters[k->count]) || !((more = accept(&at, ",")) || at_end(at)))
            return fail(
                TARRY_ERROR_ARGUMENT,
                "parameter %d of the signature, \"%.*s\", is not like const float32*, int64 or bytes[24]",
                k->count, (int)min64((int64_t)strcspn(start, ","), 64), start);
        if (k->parameters[k->count].bytes > MOST_VALUE_BYTES)
            return fail(TARRY_ERROR_ARGUMENT, "parameter %d of the signature has more than %d bytes",
                        k->count, MOST_VALUE_BYTES);
    }
    return TARRY_OK;
}

static tarry_status check_signature(const tarry_kernel *k) {
    const gpu *g = k->module->device->gpu;
    int count = 0, result = DRIVER_NOT_SUPPORTED;
    for (size_t offset = 0, bytes = 0; g->driver->function_parameter; count++) {
        if ((result = gpu_try(g, function_parameter, k->function, (size_t)count, &offset, &bytes)))
            break;
        if (count < k->count && bytes != k->parameters[count].bytes)
            return fail(TARRY_ERROR_ARGUMENT,
                        "parameter %d of %.200s has %zu bytes, but the signature gives it %zu", count,
                        k->name, bytes, k->parameters[count].bytes);
    }
    if (result == DRIVER_INVALID_VALUE && count != k->count)
        return fail(TARRY_ERROR_ARGUMENT, "%.200s has %d parameters, but the signature lists %d", k->name,
                    count, k->count);
    return TARRY_OK;
}

static tarry_status find_function(tarry_kernel *k) {
    const gpu *g = k->module->device->gpu;
    int result = gpu_try(g, module_function, &k->function, k->module->native, k->name);
    if (result == DRIVER_NOT_FOUND || !*k->name)
        return fail(TARRY_ERROR_ARGUMENT, "the module has no kernel called \"%.200s\"; is it extern \"C\"?",
                    k->name);
    return driver_check(g->driver, result, "finding a kernel");
}

tarry_kernel *tarry_module_kernel(const tarry_module *module, const char *name, const char *signature) {
    error_enter(__func__);
    if (module_check_name(module, name))
        return NULL;
    if (!signature)
        return fail_null(TARRY_ERROR_ARGUMENT, "the signature is NULL");
    size_t name_bytes = strlen(name) + 1;
    tarry_kernel *k = error_malloc(sizeof *k + name_bytes);
    if (!k)
        return NULL;
    k->module = module_retain(module);
    k->count = 0;
    memcpy(k->name, name, name_bytes);
    if (!parse_signature(k, signature) && !find_function(k) && !check_signature(k))
        return k;
    tarry_kernel_release(k);
    return NULL;
}

void tarry_kernel_release(tarry_kernel *kernel) {
    if (kernel)
        tarry_module_release(kernel->module);
    free(kernel);
}

int tarry_kernel_parameter_count(const tarry_kernel *kernel) {
    return error_enter_with(__func__, kernel, "the kernel") ? kernel->count : -1;
}

tarry_status tarry_kernel_parameter(const tarry_kernel *kernel, int index, tarry_role *role,
                                    tarry_dtype *dtype, size_t *bytes) {
    if (!error_enter_with(__func__, kernel, "the kernel"))
        return error_status();
    if (!role || !dtype || !bytes)
        return fail(TARRY_ERROR_ARGUMENT, "a place for the answer is NULL");
    if (index < 0 || index >= kernel->count)
        return fail(TARRY_ERROR_INDEX, "%.200s has %d parameters, so none is number %d", kernel->name,
                    kernel->count, index);
    *role = kernel->parameters[index].role;
    *dtype = kernel->parameters[index].dtype;
    *bytes = kernel->parameters[index].bytes;
    return TARRY_OK;
}
