/* Echoes. A kernel that stores a scalar may also write it to a word of pinned host memory, so that reading it
 * later needs no copy, and no wait for the kernels after that one. The words are few, and are used in turn.
 */
#pragma once

#include "gpu/gpu.h"

/* The number of one use of a word; 0 is none. */
typedef uint64_t echo;

/* Whether a scalar comes in one store, and is unlikely to look like a word that has not been written. */
static inline bool echo_suits(tarry_dtype dtype) {
    return dtype == TARRY_BOOL || (dtypes[dtype].size >= 4 && !dtype_is_complex(dtype));
}

/* A word that some kernel must now be given to write, in one store. It gives 0, which is no failure, if there
 * is none to spare. Needs LOCK_GRAPH. */
echo echo_begin(const gpu *g, char **address);

/* Waits a little for the word. False if it has not come, or has gone to another use. Needs no lock. */
bool echo_hear(echo e, uint64_t *word);
