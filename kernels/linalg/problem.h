/* What the host and the kernels for decompositions agree on.
 *
 * Each matrix of a batch is loaded into a workspace, worked on there, and stored. So an operand may have any
 * strides, and is never changed. */
#pragma once

#include "scalar/types.h"

/* The workspace holds up to three matrices and a vector. `a` has m rows and n columns, and `b` has m and k.
 *
 *                 loads   stores                  values
 *     SOLVE       a, b    b, the solution
 *     INVERSE     a       b
 *     PIVOTS      a                               LU's diagonal, negated where rows were swapped
 *     CHOLESKY    a       a
 *     QR          a       b, a: Q and R
 *     EIGH        a       the vectors             ascending
 *     EIG         a       b, the vectors          of a real matrix, the real parts and then the imaginary
 *     SVD         a       b, c: U and V^H         descending
 *
 * In the last four, k is 0 if Q or the vectors are not wanted. */
typedef enum linalg_operation {
    LINALG_SOLVE,
    LINALG_INVERSE,
    LINALG_PIVOTS,
    LINALG_CHOLESKY,
    LINALG_QR,
    LINALG_EIGH,
    LINALG_EIG,
    LINALG_SVD
} linalg_operation;

/* A matrix's outcome. To fail is to be singular or indefinite, or not to converge. */
enum { LINALG_DONE, LINALG_FAILED, LINALG_NOT_FINITE };

typedef enum linalg_part { LINALG_WHOLE, LINALG_LOWER, LINALG_UPPER } linalg_part;

/* A copy between an array's matrices and the workspace, with zeros outside `part`. Steps count elements. A
 * load from null gives the identity. One with no rows is not used. */
typedef struct linalg_move {
    void *data;
    i64 step, row_step, column_step;
    i64 place, down, across; /* in the workspace */
    i32 rows, columns;
    linalg_part part;
} linalg_move;

typedef struct linalg_problem {
    u64 first_block;
    linalg_operation operation;
    i32 m, n, k;
    i64 count;
    linalg_move loads[2], stores[2];
    void *values; /* or null */
    i32 value_parts;
    i8 *outcomes; /* or null */

    /* In elements. The workspace begins with `a`. `spare` is for pivots or Householder's factors. */
    i32 pitch, c_pitch;
    i64 b, c, own_values, spare, size;

    void *workspaces; /* for a kernel whose own do not fit in shared memory */
} linalg_problem;

/* ---- Around a call of cuSOLVER, on one matrix ---- */

enum { LINALG_TILE = 32, LINALG_THREADS = 256 };

/* All zero at first. */
typedef struct linalg_reports {
    i32 info, later_info, not_finite;
} linalg_reports;

typedef struct linalg_side {
    void *data;
    i64 row_step, column_step;
} linalg_side;

typedef struct linalg_copy {
    u64 first_block;
    linalg_side from, to;
    i32 rows, columns;
    linalg_part part;
    bool keeps_infinities;     /* so that only NaNs count as not finite */
    i32 *not_finite;           /* if not null, such elements set it and become 0 */
    const i32 *was_not_finite; /* if not null and set, all of `part` becomes NaN */
} linalg_copy;

typedef struct linalg_ending {
    u64 first_block;
    const linalg_reports *reports;
    i8 *outcome, outcome_if_not_finite;
    const void *from;
    void *values;
    i32 value_parts;
    const i64 *pivots; /* if not null, `from` is a matrix, and the values are its diagonal */
    i64 diagonal_step;
} linalg_ending;
