/* One operation at a time on arrays that fit in cache, with no program. It gives the elements that a program
 * would, but for the order of a reduction. */
#pragma once

#include "base/arena.h"
#include "base/op.h"
#include "base/reducer.h"

enum { TINY_MAX_RANK = 8, TINY_MAX_SIZE = 8192 };

/* Host memory. Only an array that is broadcast or gathered from may exceed TINY_MAX_SIZE. */
typedef struct tiny {
    const char *data;
    const char *end; /* of the memory that may be read */
    tarry_dtype dtype;
    int rank;
    const int64_t *shape, *strides;
} tiny;

/* Copies to memory that x does not overlap. */
void tiny_copy(void *to, const int64_t *to_strides, const tiny *x);

/* These give a row-major array in the arena, or one that shares x's memory. Operands broadcast to `shape`. */
tiny tiny_reshape(arena *a, const tiny *x, int rank, const int64_t *shape);
tiny tiny_cast(arena *a, const tiny *x, tarry_dtype to);
tiny tiny_apply(arena *a, tarry_op op, const tiny *operands, int rank, const int64_t *shape);

/* Over a set of axes, by a reducer that gives no index. */
tiny tiny_reduce(arena *a, reducer kind, const tiny *x, uint32_t axes, int rank, const int64_t *shape);

/* The element of x that lies each 64-bit index times `step` beyond the place that `strides` lead to. */
tiny tiny_gather(arena *a, const tiny *x, const tiny *indices, int64_t step, int rank, const int64_t *shape,
                 const int64_t *strides);
