/* Random arrays, as expressions of the Philox bits at each position. The mapping is part of the contract with
 * users, and docs/reductions.md spells it out. */
#include <math.h>

#include "array/handle.h"
#include "graph/scale.h"

/* What the nodes of one random array share. */
typedef struct draw {
    tarry_device *device;
    uint64_t seed;
    node *position; /* held */
} draw;

static tarry_status draw_begin(draw *d, uint64_t seed, int rank, const int64_t *shape, tarry_dtype dtype,
                               bool integers) {
    if (shape_check(rank, shape, dtype))
        return error_status();
    if (integers ? !dtype_is_integer(dtype) : dtypes[dtype].kind != TARRY_KIND_FLOAT)
        return fail(TARRY_ERROR_DTYPE, "the dtype must be %s, not %s",
                    integers ? "an integer" : "a real float", dtypes[dtype].name);
    *d = (draw){.device = shape_check(rank, shape, TARRY_UINT64) ? NULL : device_current(), .seed = seed};
    d->position = d->device ? node_cast(node_index(d->device, rank, shape, 0, NULL), TARRY_UINT64) : NULL;
    return d->position ? TARRY_OK : error_status();
}

static node *draw_end(const draw *d, node *values, tarry_dtype dtype) {
    node_drop(d->position);
    return node_cast(values, dtype);
}

static node *word(const draw *d, uint64_t value) {
    return node_scalar(d->device, TARRY_UINT64, TARRY_UINT64, &value);
}

/* The first `count` bits of one half of the 128. */
static node *leading_bits(const draw *d, tarry_op half, int count) {
    node *bits = node_apply(half, (node *[]){recording_seed(d->device, d->seed), node_hold(d->position)});
    return APPLY(BITWISE_RIGHT_SHIFT, bits, word(d, 64 - count));
}

/* An integer of `count` bits, times unit / 2^count. The narrowest signed type converts fastest. */
static node *fraction(node *bits, int count, double unit, tarry_dtype dtype) {
    node *whole = node_cast(bits, count < 32 ? TARRY_INT32 : TARRY_INT64);
    return node_scale(node_cast(whole, dtype), ldexp(unit, -count));
}

/* No more bits than the dtype holds, so that nothing rounds, least of all up to 1. */
static node *uniform(const draw *d, tarry_dtype dtype) {
    int count = dtype_precision(dtype);
    return fraction(leading_bits(d, TARRY_OP_PHILOX_HIGH, count), count, 1, dtype_widened(dtype));
}

/* Box and Muller's transform. The radius comes from an odd number of 63 bits, so that the logarithm is finite
 * and the tails reach 9.3 deviations in every dtype. */
static node *normal(const draw *d, tarry_dtype dtype) {
    tarry_dtype working = dtype_widened(dtype);
    int count = dtype_precision(working);
    node *odd = APPLY(BITWISE_OR, leading_bits(d, TARRY_OP_PHILOX_HIGH, 63), word(d, 1));
    node *radius = APPLY(SQRT, node_scale(APPLY(LOG, fraction(odd, 63, 1, working)), -2));
    node *angle = fraction(leading_bits(d, TARRY_OP_PHILOX_LOW, count), count, 2 * M_PI, working);
    return APPLY(MULTIPLY, radius, APPLY(COS, angle));
}

static tarry_array *floats(const char *function, node *(*distribution)(const draw *, tarry_dtype),
                           uint64_t seed, int rank, const int64_t *shape, tarry_dtype dtype) {
    call_begin(function, 0, NULL);
    draw d;
    return call_result(draw_begin(&d, seed, rank, shape, dtype, false)
                           ? NULL
                           : draw_end(&d, distribution(&d, dtype), dtype));
}

tarry_array *tarry_random_uniform(uint64_t seed, int rank, const int64_t *shape, tarry_dtype dtype) {
    return floats(__func__, uniform, seed, rank, shape, dtype);
}

tarry_array *tarry_random_normal(uint64_t seed, int rank, const int64_t *shape, tarry_dtype dtype) {
    return floats(__func__, normal, seed, rank, shape, dtype);
}

static node *refuse_bounds(tarry_status status, __int128_t low, __int128_t high, bool endpoint,
                           const char *fault, const char *name) {
    return fail_null(status, "the range [%s%llu, %s%llu%c %s%s", low < 0 ? "-" : "",
                     (unsigned long long)(low < 0 ? -low : low), high < 0 ? "-" : "",
                     (unsigned long long)(high < 0 ? -high : high), endpoint ? ']' : ')', fault, name);
}

static node *integers(const draw *d, const tarry_array *from, const tarry_array *to, tarry_dtype dtype,
                      bool endpoint) {
    if (from->device || to->device || !dtype_is_integer(from->dtype) || !dtype_is_integer(to->dtype))
        return fail_null(TARRY_ERROR_ARGUMENT, "low and high must be weak integers");
    __int128_t low = handle_exact_value(from), high = handle_exact_value(to), end = high + endpoint;
    if (end <= low)
        return refuse_bounds(TARRY_ERROR_ARGUMENT, low, high, endpoint, "is empty", "");
    int magnitude_bits = 8 * dtypes[dtype].size - (dtypes[dtype].kind == TARRY_KIND_SIGNED);
    if (handle_excess(from, dtype) || end > (__int128_t)1 << magnitude_bits)
        return refuse_bounds(TARRY_ERROR_OVERFLOW, low, high, endpoint, "does not fit in ",
                             dtypes[dtype].name);
    node *seed = recording_seed(d->device, d->seed), *position = node_hold(d->position);
    node *above = end - low > UINT64_MAX
                      ? APPLY(PHILOX_HIGH, seed, position)
                      : APPLY(PHILOX_BELOW, seed, position, word(d, (uint64_t)(end - low)));
    return APPLY(ADD, above, word(d, (uint64_t)low));
}

tarry_array *tarry_random_integers(uint64_t seed, const tarry_array *low, const tarry_array *high, int rank,
                                   const int64_t *shape, tarry_dtype dtype, bool endpoint) {
    if (!CALL_BEGIN(low, high))
        return NULL;
    draw d;
    if (draw_begin(&d, seed, rank, shape, dtype, true))
        return call_result(NULL);
    return call_result(draw_end(&d, integers(&d, low, high, dtype, endpoint), dtype));
}
