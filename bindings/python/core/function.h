/* A recorded function, which function_record.c makes and function_call.c calls. */
#pragma once

#include "core.h"

#define FUNCTION_CAPSULE "tarry_function"

/* Whether the thread's recording has used an array whose dtype is not the default one of its kind. Beside
 * such an array, one of Python's numbers gives another dtype than a scalar does. */
extern _Thread_local bool function_uses_other_dtypes;

/* What an owner is besides its value. */
typedef struct traits {
    bool is_scalar, read_only;
    int64_t *strides;
} traits;

/* One array that a call returns: an input or an output, or a view of one. */
typedef struct result {
    int source;         /* counts the inputs, and then the outputs */
    tarry_chain *chain; /* NULL if it is the source itself */
    bool read_only;
} result;

typedef struct function {
    tarry_function *recorded;
    int input_count, output_count, result_count;
    bool writes_any;
    bool *writes; /* by input */
    traits *outputs;
    result *results;
} function;
