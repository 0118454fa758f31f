/* The library's version, and the names of its statuses. */
#include <tarry/version.h>

#include "base/error.h"

#define QUOTED(text) #text
#define DOTTED(major, minor, patch) QUOTED(major) "." QUOTED(minor) "." QUOTED(patch)

const char *tarry_version(void) {
    return DOTTED(TARRY_VERSION_MAJOR, TARRY_VERSION_MINOR, TARRY_VERSION_PATCH);
}

#define NAME(status) [status] = #status
static const char *const status_names[] = {NAME(TARRY_OK),
                                           NAME(TARRY_ERROR_ARGUMENT),
                                           NAME(TARRY_ERROR_SHAPE),
                                           NAME(TARRY_ERROR_DTYPE),
                                           NAME(TARRY_ERROR_INDEX),
                                           NAME(TARRY_ERROR_OVERFLOW),
                                           NAME(TARRY_ERROR_MEMORY),
                                           NAME(TARRY_ERROR_DEVICE),
                                           NAME(TARRY_ERROR_COMPILE),
                                           NAME(TARRY_ERROR_IO),
                                           NAME(TARRY_ERROR_FORMAT),
                                           NAME(TARRY_ERROR_CALLBACK),
                                           NAME(TARRY_ERROR_INTERRUPTED),
                                           NAME(TARRY_ERROR_LINALG)};

const char *tarry_status_name(tarry_status status) {
    if (status >= 0 && (size_t)status < sizeof status_names / sizeof *status_names)
        return status_names[status];
    error_enter(__func__);
    return fail_null(TARRY_ERROR_ARGUMENT, "%d is not a status", status);
}
