/* Gathering by integer indices. A gather is lazy, and is fused as a load from the array, which is stored
 * first if it is pending. It never reads outside the array. */
#ifndef TARRY_TAKE_H
#define TARRY_TAKE_H

#include <tarry/array.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What becomes of an index outside [0, extent). */
typedef int32_t tarry_index_mode;
enum {
    TARRY_INDEX_CHECKED = 0, /* one from -extent counts from the end, and any other is an error. The call
                                computes the indices' range and waits for it. */
    TARRY_INDEX_CLIP = 1,    /* it becomes the nearer of 0 and extent - 1 */
    TARRY_INDEX_WRAP = 2     /* it is taken modulo the extent */
};

/* The slices of x at `indices` along an axis. In the result's shape, that of `indices`, which may have any
 * rank and integer dtype, replaces the axis. Taking any element from an axis of extent 0 is an error. */
tarry_array *tarry_take(const tarry_array *x, const tarry_array *indices, int axis, tarry_index_mode mode);

/* For each index, the element of x at the same place but for `axis`, where the index says. `indices` has x's
 * rank, and the other axes broadcast. */
tarry_array *tarry_take_along_axis(const tarry_array *x, const tarry_array *indices, int axis,
                                   tarry_index_mode mode);

#ifdef __cplusplus
}
#endif
#endif
