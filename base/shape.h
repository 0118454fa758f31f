/* Shapes, strides and axes. Strides count elements. */
#pragma once

#include <tarry/array.h>

/* Checks a shape from the caller: its rank, its extents, and that its bytes can be counted in an int64_t. */
tarry_status shape_check(int rank, const int64_t *shape, tarry_dtype dtype);

/* Checks the rank that a result would have. */
tarry_status shape_check_rank(int rank);

/* Checks a list from the caller before it is read: `what` has `count` entries, at most `most`. */
tarry_status shape_check_list(const char *what, int count, const void *list, int most);

/* Turns an axis that may count from the end into one in [0, rank). Fails with -1. */
int shape_axis(int64_t axis, int rank);

/* The listed axes as a bit set. Fails if one is out of range or repeated. */
tarry_status shape_axis_set(int count, const int64_t *axes, int rank, uint32_t *set);

/* Widens `shape` so that `other` broadcasts to it. */
tarry_status shape_broadcast(int *rank, int64_t *shape, int other_rank, const int64_t *other);

int64_t shape_size(int rank, const int64_t *shape);
bool shape_equal(int rank, const int64_t *shape, int other_rank, const int64_t *other);
void shape_dense_strides(int rank, const int64_t *shape, int64_t *strides);
bool shape_is_dense(int rank, const int64_t *shape, const int64_t *strides);

/* False only if no two elements can share an address. */
bool shape_may_overlap(int rank, const int64_t *shape, const int64_t *strides);

/* The lowest and highest of sum(index * stride) over a shape that is not empty. */
typedef struct span {
    int64_t low, high;
} span;
span shape_span(int rank, const int64_t *shape, const int64_t *strides);

/* A shape as Python prints a tuple. Use as shape_text(rank, shape).text within one expression. */
typedef struct shape_string {
    char text[TARRY_MAX_RANK * 22 + 4];
} shape_string;
shape_string shape_text(int rank, const int64_t *shape);

static inline int64_t min64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max64(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t abs64(int64_t a) { return a < 0 ? -a : a; }

/* For a >= 0 and b > 0. */
static inline int64_t divide_up(int64_t a, int64_t b) { return a / b + (a % b != 0); }
