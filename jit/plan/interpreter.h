/* Programs for the GPU's interpreter, which kernels/loops/interpreter.cuh describes. */
#pragma once

#include "jit/plan/plan.h"
#include "loops/interpreter.h"

/* The interpreter with all functions takes a hundred times as long to compile as a kernel does. So it also
 * comes in smaller editions, with the common functions of some dtypes. They are numbered from the smallest.
 */
typedef struct interpreter_edition {
    const char *name;
    unsigned dtypes; /* a bit for each */
    bool is_complete;
    int worth; /* it is built once this many kernels have been waited for that it could have stood in for */
} interpreter_edition;

enum { INTERPRETER_EDITIONS = 4, INTERPRETER_COMPLETE = INTERPRETER_EDITIONS - 1 };
extern const interpreter_edition interpreter_editions[INTERPRETER_EDITIONS];

/* A bit for each edition that has all of a program's functions. */
unsigned interpreter_editions_for(const program *p);

/* To be freed. Fails with NULL. */
char *interpreter_source(int edition);

/* The number of a cast's or an operation's function, and of a reduction's. */
static inline int interpreter_function(const instruction *i) {
    if (i->code == CODE_REDUCE)
        return i->from * REDUCER_COUNT + i->slot;
    return STEP_FIRST_COMPUTED + i->from * INTERPRETER_ROWS +
           (i->code == CODE_CAST ? OP_COUNT + i->dtype : i->slot);
}

typedef struct interpreter_launch {
    int threads;
    int64_t merging_blocks; /* of a second launch, or 0 */
    interpreter_table table;
} interpreter_launch;

/* Encodes a program whose accesses have their buffers' addresses as `base`. One that reduces keeps the order
 * of `form`, with its rows split over `splits` blocks. False if it scans, scatters, has a custom operation or
 * is too large. */
bool interpreter_encode(interpreter_launch *out, const program *p, const kernel_form *form, int64_t splits);

/* Roughly how many seconds an H100 takes to interpret a program. */
double interpreter_seconds(const program *p);
