/* The sweep's cases: random views of an array, copied, cast or summed. */
#pragma once

#include <stdio.h>

#include "bench.h"

enum { LAYOUT_MAX_RANK = 6, LAYOUT_NO_AXIS = -1 };

typedef struct layout {
    tarry_dtype from, to;
    int rank;
    int summed; /* an axis of the permuted array, or LAYOUT_NO_AXIS */

    /* The stored array, and the slice taken along each of its axes. An axis of extent 1 is broadcast. */
    int64_t stored[LAYOUT_MAX_RANK], starts[LAYOUT_MAX_RANK], steps[LAYOUT_MAX_RANK],
        extents[LAYOUT_MAX_RANK];

    int64_t axes[LAYOUT_MAX_RANK]; /* the permutation that follows */
} layout;

/* The case with this number. It moves 256 MiB to 1 GiB. */
layout layout_random(uint64_t seed, int number);

/* The bytes of the 32-byte sectors that it must read and write. */
int64_t layout_bytes(const layout *c);

tarry_array *layout_input(const layout *c);
tarry_array *layout_record(const layout *c, const tarry_array *input);

/* The result's element at `index`, worked out on the host. */
double layout_expected(const layout *c, const int64_t *index);

void layout_print(FILE *out, const layout *c);
