/* Multiplying a node by a number without changing its dtype. */
#include "graph/scale.h"

#include "base/error.h"
#include "graph/build.h"

static node *scale_real(node *x, double factor) {
    if (!x)
        return NULL;
    tarry_dtype dtype = x->dtype;
    tarry_dtype wide = dtype_is_integer(dtype) || dtype == TARRY_FLOAT64 ? TARRY_FLOAT64 : TARRY_FLOAT32;
    node *constant = node_scalar(x->device, wide, TARRY_FLOAT64, &factor);
    return node_cast(APPLY(MULTIPLY, node_cast(x, wide), constant), dtype);
}

node *node_scale(node *x, double factor) {
    if (!x || (dtype_is_integer(x->dtype) && factor == 1))
        return x;
    if (x->dtype == TARRY_BOOL) {
        error_record(TARRY_ERROR_DTYPE, "bool cannot be scaled; cast it first");
        node_drop(x);
        return NULL;
    }
    if (!dtype_is_complex(x->dtype))
        return scale_real(x, factor);
    node *real = scale_real(APPLY(REAL, node_hold(x)), factor);
    return APPLY(MAKE_COMPLEX, real, scale_real(APPLY(IMAG, x), factor));
}
