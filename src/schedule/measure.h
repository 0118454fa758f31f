/* What can be told of each entry from those beneath it, before anything is decided. The costs are estimates:
 * they stop at entries that are likely to be read from memory, and split a shared operand among its users. */
#pragma once

#include "schedule/snapshot.h"

enum { MEASURE_NONE = -1 };

typedef struct measure {
    double work;         /* per element, in simple operations */
    double instructions; /* that it adds to a kernel */
    uint64_t inputs;     /* a bit for each array of about its size that it reads; some share a bit */
    int input_bytes;     /* of the widest element among those */
    bool likely_stored;
    bool overlaps;  /* it is sliding windows, or an element-wise function of them */
    bool unrolls;   /* a reduction that is unrolled wherever it fits, and so counts as element-wise work */
    bool flat;      /* all that it reads is dense and of its own shape, so any reshape of it is affine */
    int reduction;  /* one that it is an element-wise function of, in the same shape */
    int overwriter; /* the first later write that goes over it, or over something that it reads */

    /* A bit for each axis that is contiguous in a large array of its own shape that it reads. Of a reduction:
     * those of its operand. */
    uint32_t contiguous_axes;

    /* For a stencil: its loads, its work apart from loads and borders, and a bit for the rule of each pad or
     * roll in it. That of BORDER_NONE stands for all that a stencil cannot see through. */
    double taps, arithmetic;
    unsigned rules;

    /* Of pieces: how many pads, concats or small writes lie directly on one another, up to this one. Of a
     * write: the entry beneath that run, and whether a value in the run reads what it goes over. */
    int layers, ground;
    bool reads_ground;
} measure;

/* `reasons` tells, for each entry, whether it is already known to be stored. */
measure *measure_entries(const snapshot *s, const store_reason *reasons);

/* The bytes of memory that computing one element reads. */
static inline int measure_traffic(const measure *m) {
    return __builtin_popcountll(m->inputs) * m->input_bytes;
}
