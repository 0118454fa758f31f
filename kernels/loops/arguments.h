/* The one parameter of a loop shape's kernel: all that may change between its launches. patch.cuh declares it
 * from these definitions, and jit/plan/arguments.c fills it in by them. */
#pragma once

/* When a launch of a split reduction or scan merges the partial results. */
enum { MERGE_LATER, MERGE_ONLY, MERGE_LAST };

/* What each launch sets. A pack's parameter starts with it too. */
#define ARGUMENT_HEAD \
    void *partials;   \
    unsigned merging, first_block

/* n / value is (high_half(n * magic) + n) >> shift. */
typedef struct Divisor {
    unsigned long long value, magic, shift;
} Divisor;

/* The members of one access. */
#define ARGUMENT_ACCESS(rank) long long origin, limit, strides[rank]

/* The fields after the head, each of whole 8-byte words: ONE(when, type, name) and MANY(when, type, name,
 * count). A field is there if `when` is 1. jit/plan/plan.h says what they hold. */
#define ARGUMENT_FIELDS(ONE, MANY, has_sides, boxed, overlaps, regroups, rank, access_type, access_count, \
                        scalar_words)                                                                     \
    ONE(1, long long, size)                                                                               \
    MANY(has_sides, long long, sides, 2)                                                                  \
    MANY(has_sides, Divisor, tiles, 2)                                                                    \
    ONE(boxed, box_geometry, box)                                                                         \
    MANY(boxed, Divisor, boxes, rank)                                                                     \
    MANY(boxed, Divisor, periods, rank)                                                                   \
    ONE(overlaps, long long, overlap)                                                                     \
    ONE(regroups, long long, regrouped)                                                                   \
    ONE(regroups, Divisor, repeats)                                                                       \
    ONE(regroups, Divisor, period)                                                                        \
    MANY(1, Divisor, extents, rank)                                                                       \
    MANY(1, access_type, accesses, access_count)                                                          \
    MANY(1, unsigned long long, scalars, (scalar_words) + 1) /* C++ has no empty arrays */
