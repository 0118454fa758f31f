/* Modules and their kernels. */
#pragma once

#include "array/handle.h"

/* A variable that has been looked up. Its storage is the module's own, and stands for kernels' writes. */
typedef struct symbol {
    storage *storage;
    struct symbol *next;
} symbol;

struct tarry_module {
    atomic_int references; /* its maker's, and one for each kernel and each symbol's memory */
    tarry_device *device;
    native_module native;
    symbol *symbols; /* under LOCK_GRAPH; only ever added to, at the front */
};

typedef struct parameter {
    tarry_role role;
    tarry_dtype dtype; /* DTYPE_NONE for `void` and `bytes` */
    size_t bytes;
} parameter;

struct tarry_kernel {
    tarry_module *module;
    native_function function;
    int count;
    parameter parameters[TARRY_MAX_PARAMETERS];
    char name[];
};

static inline tarry_module *module_retain(const tarry_module *m) {
    tarry_module *counted = (tarry_module *)m;
    counted->references++;
    return counted;
}

/* Checks the arguments of a look-up by name. */
tarry_status module_check_name(const tarry_module *m, const char *name);

/* A copy of an image, to be freed, that a driver can read without being told its size. Fails with NULL. */
char *image_copy(const void *image, size_t bytes);
