/* Python's operators, astype and eval: with the element-wise functions, the calls whose latency matters. */
#include "core.h"

#include <string.h>

static PyObject *declined_or_failed(const call *c) {
    if (!c->declined)
        return NULL;
    PyErr_Clear();
    return Py_NewRef(Py_NotImplemented);
}

PyObject *apply_operation(tarry_op op, Py_ssize_t count, PyObject *const *operands, bool may_decline) {
    PyObject *result;
    if (inline_apply(op, count, operands, &result))
        return result;
    call c;
    if (!(may_decline ? call_begin_operator : call_begin)(&c, tarry_op_name(op), count, operands, NULL))
        return may_decline ? declined_or_failed(&c) : NULL;
    /* NumPy's `where` is no ufunc, and gives an array even with no axes. */
    return (op == TARRY_OP_WHERE ? call_result : call_scalar)(&c, tarry_apply(op, c.count, c.handles));
}

/* NumPy's "same kind" rule: a result may narrow, but not go from complex to real, float to integer, signed to
 * unsigned or number to bool. */
static bool keeps_kind(tarry_dtype from, tarry_dtype to) {
    static const int generality[] = {[TARRY_KIND_BOOL] = 0,
                                     [TARRY_KIND_UNSIGNED] = 1,
                                     [TARRY_KIND_SIGNED] = 2,
                                     [TARRY_KIND_FLOAT] = 3,
                                     [TARRY_KIND_COMPLEX] = 4};
    return generality[tarry_dtype_kind(from)] <= generality[tarry_dtype_kind(to)];
}

static bool have_one_shape(const tarry_array *a, const tarry_array *b) {
    return tarry_rank(a) == tarry_rank(b) &&
           !memcmp(tarry_shape(a), tarry_shape(b), tarry_rank(a) * sizeof(int64_t));
}

/* Takes over the result. Broadcasting fails if the other operand has made it larger than x. */
static tarry_array *fitted_to(const tarry_array *x, tarry_array *result) {
    if (tarry_dtype_of(result) == tarry_dtype_of(x) && have_one_shape(result, x))
        return result;
    tarry_array *fitted = tarry_broadcast_to(result, tarry_rank(x), tarry_shape(x));
    tarry_array *value = tarry_cast(fitted, tarry_dtype_of(x));
    tarry_release(fitted);
    tarry_release(result);
    return value;
}

/* Ends the call of an in-place operator on `self`, and releases its result. */
static PyObject *store_in_place(call *c, const char *name, PyObject *self, tarry_array *result) {
    if (!result)
        return call_result(c, NULL);
    const tarry_array *x = c->handles[0];
    tarry_dtype from = tarry_dtype_of(result), to = tarry_dtype_of(x);
    if (!keeps_kind(from, to)) {
        tarry_release(result);
        call_end(c, false);
        return PyErr_Format(PyExc_TypeError, "%s: a result of %s cannot be stored in place in %s", name,
                            tarry_dtype_name(from), tarry_dtype_name(to));
    }
    PyObject *done = call_overwrite(c, fitted_to(x, result));
    Py_XDECREF(done);
    return done ? Py_NewRef(self) : NULL;
}

static PyObject *apply_in_place(tarry_op op, PyObject *self, PyObject *other) {
    bool is_scalar = as_array(self)->is_scalar;
    PyObject *scalar;
    if (is_scalar && inline_apply(op, 2, (PyObject *[]){self, other}, &scalar))
        return scalar;
    call c;
    if (!call_begin_operator(&c, tarry_op_name(op), 2, (PyObject *[]){self, other},
                             is_scalar ? NULL : self)) {
        if (!c.declined || op != TARRY_OP_ADD)
            return declined_or_failed(&c);
        /* In a subclass, CPython also tries __iadd__ as a concatenation, and takes NotImplemented as its
         * result. */
        PyErr_Clear();
        return PyNumber_Add(self, other);
    }
    tarry_array *result = tarry_apply(op, 2, c.handles);
    return is_scalar ? call_scalar(&c, result) : store_in_place(&c, tarry_op_name(op), self, result);
}

/* As with NumPy's scalars, `[0] * x.max()` repeats the list. Python does so if the product is declined. */
static bool repeats(tarry_op op, PyObject *count, PyObject *sequence) {
    return op == TARRY_OP_MULTIPLY && (PyList_Check(sequence) || PyTuple_Check(sequence)) &&
           is_array(count) && as_array(count)->is_scalar && array_holds_integers(count);
}

static PyObject *apply_binary(tarry_op op, PyObject *a, PyObject *b) {
    return repeats(op, a, b) || repeats(op, b, a) ? Py_NewRef(Py_NotImplemented)
                                                  : apply_operation(op, 2, (PyObject *[]){a, b}, true);
}

#define UNARY_OPERATORS(X) \
    X(negative, NEGATIVE) X(positive, POSITIVE) X(absolute, ABS) X(invert, BITWISE_INVERT)

#define BINARY_OPERATORS(X)       \
    X(add, ADD)                   \
    X(subtract, SUBTRACT)         \
    X(multiply, MULTIPLY)         \
    X(true_divide, DIVIDE)        \
    X(floor_divide, FLOOR_DIVIDE) \
    X(remainder, REMAINDER)       \
    X(and, BITWISE_AND)           \
    X(or, BITWISE_OR)             \
    X(xor, BITWISE_XOR)           \
    X(lshift, BITWISE_LEFT_SHIFT) \
    X(rshift, BITWISE_RIGHT_SHIFT)

#define DEFINE_UNARY(slot, op) \
    static PyObject *operator_##slot(PyObject *x) { return apply_operation(TARRY_OP_##op, 1, &x, false); }
UNARY_OPERATORS(DEFINE_UNARY)

#define DEFINE_BINARY(slot, op)                                                                              \
    static PyObject *operator_##slot(PyObject *a, PyObject *b) { return apply_binary(TARRY_OP_##op, a, b); } \
    static PyObject *operator_inplace_##slot(PyObject *a, PyObject *b) {                                     \
        return apply_in_place(TARRY_OP_##op, a, b);                                                          \
    }
BINARY_OPERATORS(DEFINE_BINARY)

static PyObject *operator_power(PyObject *a, PyObject *b, PyObject *modulus) {
    if (modulus != Py_None)
        return Py_NewRef(Py_NotImplemented);
    return apply_binary(TARRY_OP_POW, a, b);
}

static PyObject *operator_inplace_power(PyObject *a, PyObject *b, PyObject *Py_UNUSED(modulus)) {
    return apply_in_place(TARRY_OP_POW, a, b);
}

static PyObject *operator_matrix_multiply(PyObject *a, PyObject *b) {
    call c;
    if (!call_begin_operator(&c, "matmul", 2, (PyObject *[]){a, b}, NULL))
        return declined_or_failed(&c);
    return call_scalar(&c, tarry_matmul(c.handles[0], c.handles[1]));
}

static PyObject *operator_inplace_matrix_multiply(PyObject *self, PyObject *other) {
    call c;
    if (!call_begin_operator(&c, "matmul", 2, (PyObject *[]){self, other}, self))
        return declined_or_failed(&c);
    tarry_array *result = tarry_matmul(c.handles[0], c.handles[1]);
    if (!result || have_one_shape(result, c.handles[0]))
        return store_in_place(&c, "matmul", self, result);
    tarry_release(result);
    call_end(&c, false);
    return PyErr_Format(PyExc_ValueError, "matmul: `a @= b` cannot change the shape of a; write `a = a @ b`");
}

static bool may_hold_numbers(PyObject *object) {
    return PyNumber_Check(object) ||
           (PySequence_Check(object) && !PyUnicode_Check(object) && !PyBytes_Check(object));
}

static PyObject *filled_with(PyObject *x, bool truth) {
    call c;
    if (!call_begin(&c, "equal", 2, (PyObject *[]){x, truth ? Py_True : Py_False}, NULL))
        return NULL;
    device_enter(c.handles[0]);
    tarry_array *result =
        tarry_full(tarry_rank(c.handles[0]), tarry_shape(c.handles[0]), c.handles[1], TARRY_BOOL);
    device_leave();
    return call_scalar(&c, result);
}

/* If both sides decline == or !=, Python compares their identities, and gives one bool. As in NumPy, None or
 * text differs from each element. Foreign numbers might not, so they are an error. */
static PyObject *compare_by_other(PyObject *self, PyObject *other, int comparison) {
    richcmpfunc compare = PyType_GetSlot(Py_TYPE(other), Py_tp_richcompare);
    PyObject *result = compare ? compare(other, self, comparison) : Py_NewRef(Py_NotImplemented);
    if (result != Py_NotImplemented)
        return result;
    Py_DECREF(result);
    if (!may_hold_numbers(other))
        return filled_with(self, comparison == Py_NE);
    return PyErr_Format(PyExc_TypeError, "an array cannot be compared with %R; convert that first",
                        Py_TYPE(other));
}

static PyObject *operator_compare(PyObject *a, PyObject *b, int comparison) {
    static const tarry_op ops[] = {
        [Py_LT] = TARRY_OP_LESS,      [Py_LE] = TARRY_OP_LESS_EQUAL, [Py_EQ] = TARRY_OP_EQUAL,
        [Py_NE] = TARRY_OP_NOT_EQUAL, [Py_GT] = TARRY_OP_GREATER,    [Py_GE] = TARRY_OP_GREATER_EQUAL,
    };
    PyObject *result = apply_binary(ops[comparison], a, b);
    if (result != Py_NotImplemented || (comparison != Py_EQ && comparison != Py_NE))
        return result;
    Py_DECREF(result);
    return compare_by_other(a, b, comparison);
}

void operator_slots(PyType_Slot *slots) {
#define SLOT(slot, op) *slots++ = (PyType_Slot){Py_nb_##slot, operator_##slot};
#define BOTH_SLOTS(slot, op) SLOT(slot, op) SLOT(inplace_##slot, op)
    UNARY_OPERATORS(SLOT)
    BINARY_OPERATORS(BOTH_SLOTS)
    BOTH_SLOTS(power, POW)
    BOTH_SLOTS(matrix_multiply, MATMUL)
    *slots = (PyType_Slot){Py_tp_richcompare, operator_compare};
}

static PyObject *cast(PyObject *x, tarry_dtype dtype) {
    call c;
    return call_begin(&c, "astype", 1, &x, NULL) ? call_like(&c, tarry_cast(c.handles[0], dtype)) : NULL;
}

static PyObject *astype_in_python(PyObject *x, PyObject *const *arguments, Py_ssize_t count,
                                  PyObject *names) {
    PyObject *positional = PyTuple_New(1 + count), *keywords = PyDict_New(), *result = NULL;
    bool packed = positional && keywords;
    for (Py_ssize_t i = 0; packed && i <= count; i++)
        packed = !PyTuple_SetItem(positional, i, Py_NewRef(i ? arguments[i - 1] : x));
    for (Py_ssize_t i = 0; packed && names && i < PyTuple_Size(names); i++)
        packed = !PyDict_SetItem(keywords, PyTuple_GetItem(names, i), arguments[count + i]);
    if (packed)
        result = PyObject_Call(package.astype, positional, keywords);
    Py_XDECREF(positional);
    Py_XDECREF(keywords);
    return result;
}

PyObject *array_astype(PyObject *self, PyObject *const *arguments, Py_ssize_t count, PyObject *keywords) {
    if (count == 1 && !keywords && is_array(self)) {
        tarry_dtype dtype;
        if (!parse_dtype(arguments[0], &dtype))
            return NULL;
        if (dtype != array_dtype(self))
            return cast(self, dtype);
    }
    return astype_in_python(self, arguments, count, keywords);
}

static PyObject *core_astype(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count,
                             PyObject *keywords) {
    if (count < 1)
        return PyErr_Format(PyExc_TypeError, "astype() takes an array and a dtype");
    return array_astype(arguments[0], arguments + 1, count - 1, keywords);
}

static PyObject *core_eval(PyObject *Py_UNUSED(module), PyObject *const *arrays, Py_ssize_t count) {
    PyObject *checked;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!parse_array(arrays[i], &checked))
            return NULL;
    call c;
    if (!call_begin(&c, "eval", count, arrays, NULL))
        return NULL;
    return call_status(&c, count == 1 ? tarry_eval(c.handles[0]) : tarry_eval_many(c.count, c.handles));
}

PyMethodDef operator_functions[] = {
    {"astype", AS_METHOD(core_astype), METH_FASTCALL | METH_KEYWORDS,
     "astype(x, dtype, /, *, copy=True, device=None)\n--\n\n"
     "Cast x to a dtype, and move it to `device` if that is given.\n\n"
     "Integers wrap. Floats truncate and saturate to integers, and NaN becomes 0. With copy=False, an array\n"
     "that needs no change is returned itself."},
    {"eval", AS_METHOD(core_eval), METH_FASTCALL,
     "eval(*arrays)\n--\n\n"
     "Queue the work that stores the arrays, without waiting for it. Those of one shape share a kernel."},
    {0},
};
