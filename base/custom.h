/* A custom operation, as every stage sees it. Only its count of references ever changes. */
#pragma once

#include <stdatomic.h>
#include <tarry/custom.h>

#include "base/dtype.h"

enum { CUSTOM_IDENTITY_BYTES = 16 };

struct tarry_custom {
    atomic_int references; /* its maker's, and one for each node and running schedule */
    int arity, cost;
    tarry_dtype operands[TARRY_CUSTOM_MAX_OPERANDS], result; /* as declared */

    /* The name, without what could end a string or a line in source text or in Graphviz. */
    char label[64];

    /* Its device function from the parameters on, and a digest of that. */
    char *source;
    char identity[CUSTOM_IDENTITY_BYTES];

    tarry_host_function host;
    bool threaded;
    struct deletion *deletion; /* of the context, or NULL */
    void *context;
};

/* The dtype in which a body or a host function sees a declared one. */
static inline tarry_dtype custom_dtype(tarry_dtype declared) { return dtype_widened(declared); }

static inline tarry_custom *custom_retain(const tarry_custom *c) {
    tarry_custom *counted = (tarry_custom *)c;
    counted->references++;
    return counted;
}
