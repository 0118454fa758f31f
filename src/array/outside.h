/* Handles that share memory with outside code. */
#pragma once

#include "array/handle.h"

/* The steps of tarry_wrap, tarry_data and tarry_data_mutable, which need LOCK_GRAPH and may drop it. The
 * memory is ready, or is made ready, in the order of `stream`. A wrapping handle joins the thread's scope. */
typedef struct wrapping {
    void *data;
    tarry_device *device;
    tarry_dtype dtype;
    int rank;
    const int64_t *shape, *strides;
    bool read_only;
    tarry_deleter deleter;
    void *context;
} wrapping;
tarry_array *outside_wrap(const wrapping *w, tarry_stream *stream);
tarry_status outside_expose(tarry_array *x, tarry_stream *stream);
tarry_status outside_share(tarry_array *x, tarry_stream *stream);

/* Makes x write through, unless it shares memory already; if `dense`, to row-major memory. */
tarry_status outside_anchor(tarry_array *x, bool dense);

/* Another handle that shares x's memory as x does: the elements of `dtype` at a placement that counts from
 * x's first. It joins the thread's scope. Fails with NULL. */
tarry_array *outside_alias(const tarry_array *x, tarry_dtype dtype, const placement *p);

/* The address of a ready handle's first element, and its strides. */
void *outside_layout(const tarry_array *x, int64_t *strides);

/* Fails if x is a weak scalar, or if it shares memory that cannot be written. */
tarry_status outside_check_writable(const tarry_array *x);

/* Frees x's wrapped memory of all that reads it, for an owner that gave no deleter. */
void outside_give_back(const tarry_array *x);
