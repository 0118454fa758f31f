/* Integer arrays as indices, for gathers and scatters. Whatever the mode, ordinary operations bring each
 * index within its axis before it is used, so not even indices that outside code changes after a check can
 * reach outside the array. */
#pragma once

#include "array/handle.h"

/* Fails unless they are integers, and the mode is one. */
tarry_status indices_check(const tarry_array *indices, tarry_index_mode mode);

/* The indices, of 64 bits and within an axis of x, which has an element unless they have none. */
node *indices_inside(const tarry_array *indices, const tarry_array *x, int axis, tarry_index_mode mode);

/* The shape of what tarry_take_along_axis takes, and the axes of x that it walks. Fails if there is none. */
tarry_status indices_along_axis(const tarry_array *indices, const tarry_array *x, int axis, int64_t *shape,
                                int64_t *sources);

/* x's shape with `inner` in place of `count` axes from `axis` on. Returns its rank, or fails with -1. */
int indices_result_shape(const tarry_array *x, int axis, int count, int inner_rank, const int64_t *inner,
                         int64_t *shape);
