/* The folds: the few ways of accumulating that all reductions are built on. kernels/scalar/fold.h has each.
 */
#pragma once

#include "base/dtype.h"

/* X(constant, name, the dtypes that it accumulates, whether its result is an index)
 *     WIDE     uint64, float32, float64, complex64, complex128
 *     REAL     the integers, float32, float64
 *     FLOAT    float32, float64 */
#define FOLDS(X)                                       \
    X(FOLD_SUM, sum, WIDE, false)                      \
    X(FOLD_PRODUCT, product, WIDE, false)              \
    X(FOLD_LEAST, least, REAL, false)                  \
    X(FOLD_GREATEST, greatest, REAL, false)            \
    X(FOLD_WHERE_LEAST, where_least, REAL, true)       \
    X(FOLD_WHERE_GREATEST, where_greatest, REAL, true) \
    X(FOLD_SPREAD, spread, FLOAT, false) /* the sum of squared distances from the mean */

#define FOLD_CONSTANT(constant, ...) constant,
typedef enum fold_kind { FOLDS(FOLD_CONSTANT) FOLD_COUNT } fold_kind;

typedef struct fold_traits {
    const char *name;
    bool gives_index;
} fold_traits;

extern const fold_traits folds[FOLD_COUNT];

static inline tarry_dtype fold_result_dtype(fold_kind kind, tarry_dtype operand) {
    return folds[kind].gives_index ? TARRY_INT64 : operand;
}

/* The size of the fold's state. */
int fold_state_bytes(fold_kind kind, tarry_dtype operand);
