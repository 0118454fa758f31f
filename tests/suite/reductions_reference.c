/* The reference for reductions. */
#include <stdlib.h>

#include "suite/model.h"
#include "suite/reductions.h"

static bool is_inexact(tarry_dtype dtype) { return tarry_dtype_kind(dtype) >= TARRY_KIND_FLOAT; }

static int64_t row_length(reducible x) {
    int64_t length = 1;
    for (int axis = 0; axis < tarry_rank(x.array); axis++)
        length *= x.axes >> axis & 1 ? tarry_shape(x.array)[axis] : 1;
    return length;
}

bool can_reduce(int reduction, reducible x) {
    tarry_dtype dtype = tarry_dtype_of(x.array);
    switch (reduction) {
    case TARRY_REDUCE_MIN:
    case TARRY_REDUCE_MAX:
    case TARRY_REDUCE_ARGMIN:
    case TARRY_REDUCE_ARGMAX: return tarry_dtype_kind(dtype) != TARRY_KIND_COMPLEX;
    case TARRY_REDUCE_PROD: return !is_inexact(dtype) || row_length(x) <= 100;
    default: return true;
    }
}

tarry_array *record_reduction(int reduction, reducible x) {
    int64_t axes[TARRY_MAX_RANK];
    int count = 0, rank = tarry_rank(x.array);
    for (int axis = rank - 1; axis >= 0; axis--)
        if (x.axes >> axis & 1)
            axes[count++] = axis % 2 ? axis - rank : axis;
    if (reduction < REDUCE_VAR)
        return tarry_reduce(reduction, x.array, count, axes, x.keepdims);
    return (reduction == REDUCE_VAR ? tarry_var : tarry_std)(x.array, count, axes, 0, x.keepdims);
}

row_place place_in_rows(const tarry_array *x, uint32_t axes, int64_t position) {
    const int64_t *shape = tarry_shape(x);
    int64_t places[2] = {0, 0}, units[2] = {1, 1};
    for (int axis = tarry_rank(x) - 1; axis >= 0; position /= shape[axis--]) {
        places[axes >> axis & 1] += position % shape[axis] * units[axes >> axis & 1];
        units[axes >> axis & 1] *= shape[axis];
    }
    return (row_place){places[0], places[1]};
}

static tarry_dtype result_dtype(int reduction, tarry_dtype dtype) {
    switch (reduction) {
    case TARRY_REDUCE_SUM:
    case TARRY_REDUCE_PROD:
        return is_inexact(dtype)                                ? dtype
               : tarry_dtype_kind(dtype) == TARRY_KIND_UNSIGNED ? TARRY_UINT64
                                                                : TARRY_INT64;
    case TARRY_REDUCE_MIN:
    case TARRY_REDUCE_MAX: return dtype;
    case TARRY_REDUCE_MEAN: return is_inexact(dtype) ? dtype : TARRY_FLOAT64;
    case TARRY_REDUCE_ANY:
    case TARRY_REDUCE_ALL: return TARRY_BOOL;
    case REDUCE_VAR:
    case REDUCE_STD:
        return dtype == TARRY_COMPLEX64                          ? TARRY_FLOAT32
               : !is_inexact(dtype) || dtype == TARRY_COMPLEX128 ? TARRY_FLOAT64
                                                                 : dtype;
    default: return TARRY_INT64;
    }
}

/* One row's result before it is rounded, and how far off it may be, in steps of the type that accumulates. */
typedef struct answer {
    number value;
    long double slack;
} answer;

static answer combined(const number *row, int64_t length, bool multiplies, tarry_dtype dtype) {
    number total = multiplies;
    uint64_t wrapped = multiplies;
    long double magnitude = 0;
    for (int64_t i = 0; i < length; i++) {
        uint64_t bits = (uint64_t)(__int128)creall(row[i]);
        wrapped = multiplies ? wrapped * bits : wrapped + bits;
        total = multiplies ? total * row[i] : total + row[i];
        magnitude += cabsl(row[i]);
    }
    if (!is_inexact(dtype))
        return (answer){reference_from_integer(wrapped, dtype), 0};
    return (answer){total, multiplies ? 2 * length * cabsl(total) : (log2l(length) + 2) * magnitude};
}

static answer mean_of(const number *row, int64_t length) {
    answer sum = combined(row, length, false, TARRY_FLOAT64);
    return (answer){sum.value / length, sum.slack / length};
}

/* An error in the mean shifts every distance, which a method with one pass cannot cancel. */
static answer spread_of(const number *row, int64_t length, bool root) {
    answer mean = mean_of(row, length);
    long double variance = 0;
    for (int64_t i = 0; i < length; i++)
        variance += creall((row[i] - mean.value) * conjl(row[i] - mean.value)) / length;
    long double deviation = sqrtl(variance), slack = (log2l(length) + 4) * deviation + mean.slack;
    return root ? (answer){deviation, slack} : (answer){variance, 2 * deviation * slack};
}

static int64_t first_extreme(const number *row, int64_t length, int sign) {
    int64_t best = 0;
    for (int64_t i = 1; i < length; i++)
        best = sign * creall(row[i]) > sign * creall(row[best]) ? i : best;
    return best;
}

static answer answer_for(int reduction, const number *row, int64_t length, tarry_dtype dtype) {
    int64_t nonzero = 0;
    for (int64_t i = 0; i < length; i++)
        nonzero += row[i] != 0;
    switch (reduction) {
    case TARRY_REDUCE_SUM: return combined(row, length, false, dtype);
    case TARRY_REDUCE_PROD: return combined(row, length, true, dtype);
    case TARRY_REDUCE_MIN: return (answer){row[first_extreme(row, length, -1)], 0};
    case TARRY_REDUCE_MAX: return (answer){row[first_extreme(row, length, 1)], 0};
    case TARRY_REDUCE_MEAN: return mean_of(row, length);
    case TARRY_REDUCE_ANY: return (answer){nonzero > 0, 0};
    case TARRY_REDUCE_ALL: return (answer){nonzero == length, 0};
    case TARRY_REDUCE_COUNT_NONZERO: return (answer){nonzero, 0};
    case TARRY_REDUCE_ARGMIN: return (answer){first_extreme(row, length, -1), 0};
    case TARRY_REDUCE_ARGMAX: return (answer){first_extreme(row, length, 1), 0};
    default: return spread_of(row, length, reduction == REDUCE_STD);
    }
}

static bool agrees(number actual, answer expected, tarry_dtype dtype) {
    bool wide = dtype == TARRY_FLOAT64 || dtype == TARRY_COMPLEX128;
    long double slack = expected.slack * (wide ? 0x1p-52L : 0x1p-23L);
    number low = reference_from_float(expected.value - NUMBER_OF(slack, slack), dtype);
    number high = reference_from_float(expected.value + NUMBER_OF(slack, slack), dtype);
    return creall(low) <= creall(actual) && creall(actual) <= creall(high) && cimagl(low) <= cimagl(actual) &&
           cimagl(actual) <= cimagl(high);
}

void check_reduction(const tarry_array *result, int reduction, reducible x) {
    int64_t shape[TARRY_MAX_RANK], size = tarry_size(x.array), length = row_length(x);
    int rank = 0;
    for (int axis = 0; axis < tarry_rank(x.array); axis++)
        if (x.keepdims || !(x.axes >> axis & 1))
            shape[rank++] = x.axes >> axis & 1 ? 1 : tarry_shape(x.array)[axis];
    tarry_dtype dtype = result_dtype(reduction, tarry_dtype_of(x.array));
    check_shape(result, dtype, rank, shape);

    number *rows = calloc(size, sizeof *rows), *actual = numbers_of(result);
    for (int64_t i = 0; i < size; i++) {
        row_place place = place_in_rows(x.array, x.axes, i);
        rows[place.row * length + place.index] = x.values[i];
    }
    for (int64_t row = 0; row < size / length; row++) {
        answer expected = answer_for(reduction, rows + row * length, length, dtype);
        if (!agrees(actual[row], expected, dtype))
            cr_assert_fail(
                "reduction %d over axes %#x: row %d gives %.20Lg%+Lgj, not %.20Lg%+Lgj, for\n%.600s",
                reduction, x.axes, (int)row, creall(actual[row]), cimagl(actual[row]), creall(expected.value),
                cimagl(expected.value), tarry_explain(x.array, TARRY_EXPLAIN_PLAN));
    }
    free(rows);
    free(actual);
}

static long double near_one(void) {
    return (random_below(3) ? 1 : -1) * exp2l((random_below(2001) - 1000) / 2000.0L);
}

number *varied_numbers(tarry_dtype dtype, int64_t count) {
    number *values = calloc(count, sizeof *values);
    for (int64_t i = 0; i < count; i++) {
        if (random_below(200) == 0)
            continue;
        /* Odd integers, since a product of even ones soon wraps to 0. */
        values[i] =
            dtype == TARRY_BOOL ? random_below(2)
            : is_inexact(dtype)
                ? reference_from_float(NUMBER_OF(near_one(), near_one() / 4), dtype)
                : reference_from_integer((__int128)random_below(5000) * 0x9E3779B97F4A7C15 | 1, dtype);
    }
    return values;
}
