/* Writing to a region of an array. */
#pragma once

#include "array/handle.h"

/* src as the value for a region of dst that has this dtype and shape. As in NumPy, it may have extra leading
 * axes of extent 1. It stays on its own device if it can cross straight into the region. Fails with NULL. */
node *write_source(const tarry_array *dst, tarry_dtype dtype, int rank, const int64_t *shape,
                   const tarry_array *src);

/* The same in dst's dtype, and always on its device. */
node *write_operand(const tarry_array *dst, int rank, const int64_t *shape, const tarry_array *src);

/* All of dst, as write_placed counts: in its storage if it shares memory, and otherwise in row-major order.
 */
void write_whole_placement(const tarry_array *dst, placement *p);

/* Writes a value of dst's dtype and the placement's shape, and takes over the hold on it. dst is writable,
 * and the placement repeats no element. */
tarry_status write_placed(tarry_array *dst, const placement *p, node *value);

/* ---- write_run.c ---- */

/* Notes that one element has been written in place, as the launch that it is on a GPU. */
void write_run_count_element(tarry_array *dst);

/* Notes any other write. If it `is_eager`, dst has been stored, and so has the value unless it is a constant.
 */
tarry_status write_run_continue(tarry_array *dst, const placement *p, node *value, bool *is_eager);
