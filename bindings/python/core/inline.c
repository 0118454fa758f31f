/* Scalars of the CPU whose value lies in their object, which makes a loop over elements about three times as
 * fast. Such a scalar borrows a handle that only describes it, and gets its own when a call first needs one.
 *
 * Nothing here waits, evaluates or runs a finalizer before it has its answer, so it keeps the GIL and takes
 * no turn. Any case whose result might differ from the usual call's is declined, and goes to that call. */
#include "core.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an element is the low bytes of its bits");

/* For each dtype; `model` is NULL unless its scalars can be inline. */
enum { MOST_DTYPES = 32 };
static struct form {
    tarry_array *model;
    tarry_kind kind;
    int spare_bits; /* of 64 */
} forms[MOST_DTYPES];

int inline_prepare(void) {
    bool made = !tarry_set_device(tarry_device_get("cpu"));
    for (tarry_dtype dtype = 0; made && dtype < tarry_dtype_count() && dtype < MOST_DTYPES; dtype++) {
        tarry_kind kind = tarry_dtype_kind(dtype);
        if (kind == TARRY_KIND_COMPLEX ||
            (kind == TARRY_KIND_FLOAT && tarry_dtype_size(dtype) < sizeof(float)))
            continue;
        forms[dtype] =
            (struct form){tarry_zeros(0, NULL, dtype), kind, 64 - 8 * (int)tarry_dtype_size(dtype)};
        made = forms[dtype].model;
    }
    tarry_reset_device();
    if (!made)
        raise_last_error();
    return made ? 0 : -1;
}

static bool can_be_inline(tarry_dtype dtype) {
    return dtype >= 0 && dtype < MOST_DTYPES && forms[dtype].model;
}

/* A value reaches its handle as a double, which might change the bits of a narrower NaN or subnormal. */
static bool survives_widening(tarry_dtype dtype, uint64_t bits) {
    enum { EXPONENT = 0x7F800000, FRACTION = 0x007FFFFF };
    return dtype != TARRY_FLOAT32 || !(bits & FRACTION) || (bits & EXPONENT && ~bits & EXPONENT);
}

static PyObject *make(tarry_dtype dtype, uint64_t bits) {
    PyObject *x = PyType_GenericAlloc(package.array_type, 0);
    if (x) {
        as_array(x)->handle = forms[dtype].model;
        as_array(x)->is_scalar = as_array(x)->is_inline = true;
        as_array(x)->dtype = dtype;
        as_array(x)->bits = bits;
    }
    return x;
}

static int64_t signed_value(const struct form *f, uint64_t bits) {
    return (int64_t)(bits << f->spare_bits) >> f->spare_bits;
}

PyObject *inline_number(const array_object *x) {
    const struct form *f = &forms[x->dtype];
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {x->bits};
    switch (f->kind) {
    case TARRY_KIND_BOOL: return PyBool_FromLong((long)x->bits);
    case TARRY_KIND_SIGNED: return PyLong_FromLongLong(signed_value(f, x->bits));
    case TARRY_KIND_UNSIGNED: return PyLong_FromUnsignedLongLong(x->bits);
    default: return PyFloat_FromDouble(f->spare_bits ? value.narrow : value.wide);
    }
}

bool inline_give_handle(array_object *x) {
    PyObject *number = inline_number(x);
    call_operand weak = {0};
    bool is_number = number && number_borrow(number, &weak);
    Py_XDECREF(number);
    if (!is_number)
        return false;
    tarry_array *own = tarry_full_like(forms[x->dtype].model, weak.kept ? weak.kept->handle : weak.own);
    if (weak.kept)
        weak.kept->borrowers--;
    tarry_release(weak.own);
    if (!own)
        return raise_last_error();
    /* Those calls may have run a finalizer, and with it another thread. */
    if (x->is_inline)
        x->handle = own;
    else
        tarry_release(own);
    x->is_inline = false;
    return true;
}

static bool float_bits(const struct form *f, double value, uint64_t *bits) {
    float narrow = (float)value;
    *bits = 0;
    if (f->spare_bits)
        memcpy(bits, &narrow, sizeof narrow);
    else
        memcpy(bits, &value, sizeof value);
    return f->kind == TARRY_KIND_FLOAT && (!f->spare_bits || narrow == value);
}

/* Finds the bits of an inline scalar of a dtype, or of a Python number that the dtype holds exactly. */
static bool bits_in(tarry_dtype dtype, PyObject *object, uint64_t *bits) {
    const struct form *f = &forms[dtype];
    if (Py_IS_TYPE(object, package.array_type)) {
        *bits = as_array(object)->bits;
        return as_array(object)->is_inline && as_array(object)->dtype == dtype &&
               !as_array(object)->turns.writing;
    }
    /* NumPy's float64 is one of Python's floats, but is not weak. */
    if (PyFloat_CheckExact(object) ||
        (dtype == TARRY_FLOAT64 && !PyLong_CheckExact(object) && number_dtype_of_scalar(object) == dtype))
        return float_bits(f, PyFloat_AsDouble(object), bits);
    int overflow = 1;
    long long integer = PyLong_CheckExact(object) ? PyLong_AsLongLongAndOverflow(object, &overflow) : 0;
    if (overflow || f->kind == TARRY_KIND_BOOL)
        return false;
    if (f->kind == TARRY_KIND_FLOAT)
        return integer == (int32_t)integer && float_bits(f, (double)integer, bits);
    *bits = (uint64_t)integer << f->spare_bits >> f->spare_bits;
    return f->kind == TARRY_KIND_SIGNED ? signed_value(f, *bits) == integer
                                        : integer >= 0 && *bits == (uint64_t)integer;
}

static bool is_inline(PyObject *object) {
    return Py_IS_TYPE(object, package.array_type) && as_array(object)->is_inline;
}

bool inline_apply(tarry_op op, Py_ssize_t count, PyObject *const *operands, PyObject **result) {
    PyObject *known = is_inline(operands[0]) ? operands[0] : operands[count - 1];
    /* The library squares where the exponent is a weak 2. */
    if (!is_inline(known) || count > 2 || op == TARRY_OP_POW || functions_being_recorded)
        return false;
    tarry_dtype dtype = as_array(known)->dtype;
    uint64_t a, b, bits[2] = {0}; /* the result may be complex */
    if (!bits_in(dtype, operands[0], &a) || (count == 2 && !bits_in(dtype, operands[1], &b)))
        return false;
    dtype = tarry_try_apply(op, dtype, &a, count == 2 ? &b : NULL, bits);
    if (!can_be_inline(dtype) || !survives_widening(dtype, bits[0]))
        return false;
    *result = make(dtype, bits[0]);
    return true;
}

/* Finds the index of the element that a key of ints names. */
static bool read_index(PyObject *key, int rank, const int64_t *shape, int64_t *index) {
    bool is_tuple = PyTuple_CheckExact(key), is_inside = rank && rank == (is_tuple ? Py_SIZE(key) : 1);
    for (int axis = 0; is_inside && axis < rank; axis++) {
        PyObject *entry = is_tuple ? PyTuple_GetItem(key, axis) : key;
        int overflow = 1;
        index[axis] = PyLong_CheckExact(entry) ? PyLong_AsLongLongAndOverflow(entry, &overflow) : 0;
        index[axis] += index[axis] < 0 ? shape[axis] : 0;
        is_inside = !overflow && index[axis] >= 0 && index[axis] < shape[axis];
    }
    return is_inside;
}

/* Finds that element's row-major position in x's owner. */
static bool locate(PyObject *x, PyObject *key, tarry_dtype *dtype, int64_t *position) {
    const array_object *own = as_array(x), *owner = owner_of(as_array(x));
    if (PySlice_Check(key) || owner->memory != MEMORY_PRIVATE || owner->turns.writing || owner->turns.torn ||
        functions_being_recorded)
        return false;
    int rank = array_rank(x);
    const int64_t *shape = array_shape(x);
    int64_t index[TARRY_MAX_RANK], strides[TARRY_MAX_RANK];
    if (!read_index(key, rank, shape, index) || !can_be_inline(*dtype = tarry_dtype_of(owner->handle)))
        return false;
    *position = 0;
    if (own == owner) {
        for (int axis = 0; axis < rank; axis++)
            *position = *position * shape[axis] + index[axis];
        return true;
    }
    if (array_dtype(x) != *dtype || tarry_chain_layout(own->chain, NULL, position, strides) <= 0)
        return false;
    for (int axis = 0; axis < rank; axis++)
        *position += index[axis] * strides[axis];
    return true;
}

bool inline_get_item(PyObject *x, PyObject *key, PyObject **result) {
    tarry_dtype dtype;
    int64_t position;
    uint64_t bits = 0;
    if (!locate(x, key, &dtype, &position) ||
        !tarry_try_get(owner_of(as_array(x))->handle, position, &bits) || !survives_widening(dtype, bits))
        return false;
    *result = make(dtype, bits);
    return true;
}

bool inline_set_item(PyObject *x, PyObject *key, PyObject *value) {
    const array_object *owner = owner_of(as_array(x));
    tarry_dtype dtype;
    int64_t position;
    uint64_t bits;
    return !as_array(x)->read_only && !owner->turns.readers && !owner->valued_views &&
           !is_in_signal_handler() && locate(x, key, &dtype, &position) && bits_in(dtype, value, &bits) &&
           tarry_try_set(owner->handle, position, &bits);
}
