/* Where an address lives. */
#pragma once

#include <tarry/memory.h>

#include "memory/device.h"

/* The addresses from `low` up to but without `high`. */
typedef struct range {
    uintptr_t low, high;
} range;

static inline bool ranges_overlap(range a, range b) { return a.low < b.high && b.low < a.high; }

static inline void range_widen(range *r, range other) {
    r->low = other.low < r->low ? other.low : r->low;
    r->high = other.high > r->high ? other.high : r->high;
}

/* The addresses of the elements data[sum(index * stride)], for a shape that is not empty. */
range range_of(const void *data, tarry_dtype dtype, int rank, const int64_t *shape, const int64_t *strides);

typedef struct place {
    tarry_memory_kind memory;
    tarry_device *device; /* the CPU for host and pinned memory */
} place;

/* Finds the caller's elements, which are called `what` in messages, for work on `user`. The shape is checked
 * and not empty. Fails if `data` is NULL, if the strides reach past any address, or if the elements leave an
 * allocation that the driver knows. */
tarry_status pointer_find(const char *what, const tarry_device *user, const void *data, tarry_dtype dtype,
                          int rank, const int64_t *shape, const int64_t *strides, place *found);

tarry_status pointer_check_alignment(const char *what, const void *data, tarry_dtype dtype);

/* As in "device memory". */
const char *pointer_memory_name(tarry_memory_kind memory);
