/* Opening a vendor's library at run time. */
#include "base/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

void *library_open(const char *variable, const char *folder, const char *name) {
    const char *chosen = variable ? secure_getenv(variable) : NULL;
    if (chosen && *chosen)
        return dlopen(chosen, RTLD_NOW);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    void *library = dlopen(name, RTLD_NOW);
    return library ? library : dlopen(path, RTLD_NOW);
}
