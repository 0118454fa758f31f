/* The dtype table, and NumPy 2's promotion rules. */
#include "base/dtype.h"

#include <float.h>
#include <string.h>

#include "base/error.h"

#define TRAITS(constant, name, kernel_name, size, kind, largest) \
    [constant] = {name, #kernel_name, size, TARRY_KIND_##kind, (double)(largest)},
const dtype_traits dtypes[DTYPE_COUNT] = {DTYPES(TRAITS)};

tarry_dtype dtype_part(tarry_dtype t) {
    return t == TARRY_COMPLEX64 ? TARRY_FLOAT32 : t == TARRY_COMPLEX128 ? TARRY_FLOAT64 : t;
}

tarry_dtype dtype_complex(tarry_dtype t) {
    return dtype_part(t) == TARRY_FLOAT64 ? TARRY_COMPLEX128 : TARRY_COMPLEX64;
}

tarry_dtype dtype_inexact(tarry_dtype t) {
    if (dtype_is_inexact(t))
        return t;
    return dtypes[t].size == 1 ? TARRY_FLOAT16 : dtypes[t].size == 2 ? TARRY_FLOAT32 : TARRY_FLOAT64;
}

int dtype_precision(tarry_dtype t) {
    static const int bits[DTYPE_COUNT] = {
        [TARRY_FLOAT64] = 53, [TARRY_FLOAT32] = 24,      [TARRY_FLOAT16] = 11,
        [TARRY_BFLOAT16] = 8, [TARRY_FLOAT8_E4M3FN] = 4, [TARRY_FLOAT8_E5M2] = 3};
    return bits[dtype_part(t)];
}

static bool is_dtype(tarry_dtype t) { return t >= 0 && t < DTYPE_COUNT; }

tarry_status dtype_check(tarry_dtype t) {
    return is_dtype(t) ? TARRY_OK
                       : fail_or_keep(t == DTYPE_NONE, TARRY_ERROR_ARGUMENT, "%d is not a dtype", t);
}

tarry_status dtype_check_cast(tarry_dtype from, tarry_dtype to) {
    if (!is_dtype(from) || !is_dtype(to))
        return dtype_check(is_dtype(from) ? to : from);
    if (dtype_is_complex(from) && !dtype_is_complex(to) && to != TARRY_BOOL)
        return fail(TARRY_ERROR_DTYPE,
                    "casting %s to %s would drop the imaginary part; use real or abs first",
                    dtypes[from].name, dtypes[to].name);
    return TARRY_OK;
}

tarry_status dtype_check_bitcast(tarry_dtype from, tarry_dtype to) {
    if (dtype_check(to))
        return error_status();
    if (dtypes[to].size != dtypes[from].size)
        return fail(TARRY_ERROR_DTYPE, "%s has %d bytes and %s has %d", dtypes[from].name, dtypes[from].size,
                    dtypes[to].name, dtypes[to].size);
    return TARRY_OK;
}

tarry_status dtype_check_ordered(tarry_dtype t) {
    return dtype_is_complex(t)
               ? fail(TARRY_ERROR_DTYPE, "%s has no order; use real or abs first", dtypes[t].name)
               : TARRY_OK;
}

static bool is_float8(tarry_dtype t) { return dtype_is_inexact(t) && dtypes[t].size == 1; }

static tarry_dtype larger(tarry_dtype a, tarry_dtype b) { return dtypes[a].size >= dtypes[b].size ? a : b; }

static tarry_dtype promote_integers(tarry_dtype a, tarry_dtype b) {
    if (dtypes[a].kind == dtypes[b].kind)
        return larger(a, b);
    tarry_dtype with_sign = dtypes[a].kind == TARRY_KIND_SIGNED ? a : b;
    tarry_dtype without = with_sign == a ? b : a;
    if (without == TARRY_UINT64)
        return TARRY_FLOAT64;
    return larger(with_sign, TARRY_INT16 + (without - TARRY_UINT8));
}

/* `a` is inexact. */
static tarry_dtype promote_inexact(tarry_dtype a, tarry_dtype b) {
    tarry_dtype part_a = dtype_part(a), part_b = dtype_part(dtype_inexact(b));
    bool two_halves = dtypes[a].size == 2 && dtypes[b].size == 2 && dtype_is_inexact(b);
    tarry_dtype part = two_halves ? TARRY_FLOAT32 : larger(part_a, part_b);
    return dtype_is_complex(a) || dtype_is_complex(b) ? dtype_complex(part) : part;
}

tarry_dtype dtype_promote(tarry_dtype a, tarry_dtype b) {
    if (a == b)
        return a;
    if (is_float8(a) || is_float8(b)) {
        error_record(TARRY_ERROR_DTYPE, "%s and %s do not promote; cast one of them", dtypes[a].name,
                     dtypes[b].name);
        return DTYPE_NONE;
    }
    if (a == TARRY_BOOL || b == TARRY_BOOL)
        return a == TARRY_BOOL ? b : a;
    if (dtype_is_inexact(a))
        return promote_inexact(a, b);
    return dtype_is_inexact(b) ? promote_inexact(b, a) : promote_integers(a, b);
}

static int category(tarry_dtype t) { return dtype_is_integer(t) ? TARRY_KIND_SIGNED : dtypes[t].kind; }

tarry_dtype dtype_promote_weak(tarry_dtype strong, tarry_dtype weak) {
    if (category(weak) <= category(strong))
        return strong;
    return dtype_is_inexact(strong) ? dtype_complex(strong) : dtype_is_integer(weak) ? TARRY_INT64 : weak;
}

int tarry_dtype_count(void) { return DTYPE_COUNT; }

const char *tarry_dtype_name(tarry_dtype dtype) {
    error_enter(__func__);
    return dtype_check(dtype) ? NULL : dtypes[dtype].name;
}

size_t tarry_dtype_size(tarry_dtype dtype) {
    error_enter(__func__);
    return dtype_check(dtype) ? 0 : (size_t)dtypes[dtype].size;
}

tarry_kind tarry_dtype_kind(tarry_dtype dtype) {
    error_enter(__func__);
    return dtype_check(dtype) ? -1 : dtypes[dtype].kind;
}

tarry_dtype tarry_result_type(tarry_dtype a, tarry_dtype b) {
    error_enter(__func__);
    tarry_dtype result = dtype_check(a) || dtype_check(b) ? DTYPE_NONE : dtype_promote(a, b);
    if (result == DTYPE_NONE)
        error_give_sentinel();
    return result;
}

tarry_dtype tarry_dtype_from_name(const char *name) {
    if (!error_enter_with(__func__, name, "the name"))
        return DTYPE_NONE;
    for (tarry_dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (strcmp(name, dtypes[dtype].name) == 0)
            return dtype;
    error_record(TARRY_ERROR_ARGUMENT, "no dtype is called \"%.64s\"", name);
    error_give_sentinel();
    return DTYPE_NONE;
}
