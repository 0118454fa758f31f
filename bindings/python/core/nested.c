/* Arrays from nested lists and tuples of numbers and arrays, as in `array([s[1], -s[0], 1.0])` at each step
 * of a loop. Anything else is declined, and the package converts it or says what is wrong. */
#include "core.h"

/* Rows may be one list many times over. The package checks that a larger nest fits in memory. */
enum { MOST_LEAVES = 1 << 20, FEW_LEAVES = 32 };

/* An object, borrowed until Python code next runs; or later its value, in the widest dtype of a kind. */
typedef union leaf {
    PyObject *object;
    uint64_t integer;
    double real;
} leaf;

typedef struct nest {
    int rank;
    int64_t shape[TARRY_MAX_RANK];
    leaf *leaves;
    Py_ssize_t count;
    tarry_dtype dtype;  /* that the leaves promote to */
    PyObject *an_array; /* among them, or NULL; all are on its device */
    bool is_known;      /* every leaf is a number or an inline scalar */
} nest;

static bool is_sequence(PyObject *object) { return PyList_CheckExact(object) || PyTuple_CheckExact(object); }

static PyObject *item_at(PyObject *sequence, Py_ssize_t i) {
    return (PyList_CheckExact(sequence) ? PyList_GetItem : PyTuple_GetItem)(sequence, i);
}

/* Finds the shape from the first items. Returns the number of leaves, or 0 to decline. */
static int64_t measure(nest *n, PyObject *object) {
    int64_t size = 1;
    for (; is_sequence(object); object = item_at(object, 0)) {
        Py_ssize_t length = Py_SIZE(object);
        if (!length || n->rank == TARRY_MAX_RANK || (n->rank && length > MOST_LEAVES / size))
            return 0;
        size *= n->shape[n->rank++] = length;
    }
    return n->rank ? size : 0;
}

/* In a list, Python's numbers are not weak. Gives -1 for any other leaf than those and arrays. */
static tarry_dtype dtype_of_leaf(PyObject *object) {
    if (PyFloat_CheckExact(object))
        return TARRY_FLOAT64;
    if (Py_IS_TYPE(object, package.array_type))
        return array_dtype(object);
    return is_small_integer(object, &(int64_t){0}) ? TARRY_INT64 : PyBool_Check(object) ? TARRY_BOOL : -1;
}

static bool add_leaf(nest *n, PyObject *object) {
    tarry_dtype dtype = dtype_of_leaf(object);
    if (dtype < 0)
        return false;
    n->dtype = !n->count || dtype == n->dtype ? dtype : tarry_result_type(n->dtype, dtype);
    n->leaves[n->count++].object = object;
    if (Py_IS_TYPE(object, package.array_type)) {
        if (n->an_array && array_device(object) != array_device(n->an_array))
            return false;
        n->an_array = object;
        n->is_known &= as_array(object)->is_inline && !as_array(object)->turns.writing;
    }
    return n->dtype >= 0;
}

static bool gather(nest *n, PyObject *object, int axis) {
    if (axis == n->rank)
        return add_leaf(n, object);
    bool fits = is_sequence(object) && Py_SIZE(object) == n->shape[axis];
    for (Py_ssize_t i = 0; fits && i < n->shape[axis]; i++)
        fits = gather(n, item_at(object, i), axis + 1);
    return fits;
}

static bool is_inexact(tarry_dtype dtype) {
    return tarry_dtype_kind(dtype) == TARRY_KIND_FLOAT || tarry_dtype_kind(dtype) == TARRY_KIND_COMPLEX;
}

/* Leaves whose values are known take one upload. */
static PyObject *upload_leaves(nest *n, tarry_dtype as) {
    tarry_dtype wide = is_inexact(n->dtype)       ? TARRY_FLOAT64
                       : n->dtype == TARRY_UINT64 ? TARRY_UINT64
                                                  : TARRY_INT64;
    for (leaf *l = n->leaves; l < n->leaves + n->count; l++) {
        PyObject *number = Py_IS_TYPE(l->object, package.array_type) ? inline_number(as_array(l->object))
                                                                     : Py_NewRef(l->object);
        if (!number)
            return NULL;
        if (wide == TARRY_FLOAT64)
            l->real = PyFloat_AsDouble(number);
        else
            l->integer = PyLong_AsUnsignedLongLongMask(number);
        Py_DECREF(number);
    }
    call c;
    if (!call_begin(&c, "asarray", 0, NULL, NULL))
        return NULL;
    return call_result(&c, tarry_from_host_strided(n->leaves, wide, n->rank, n->shape, NULL, as));
}

/* The call's operands as `as`, stacked in the nest's shape. It needs no GIL. */
static tarry_array *stack_operands(const call *c, const nest *n, tarry_dtype as, tarry_array **parts) {
    for (int i = 0; i < c->count; i++)
        parts[i] =
            c->operands[i].array ? tarry_cast(c->handles[i], as) : tarry_full(0, NULL, c->handles[i], as);
    tarry_array *stacked = tarry_stack(c->count, parts, 0);
    for (int i = 0; i < c->count; i++)
        tarry_release(parts[i]);
    if (!stacked || n->rank == 1)
        return stacked;
    int64_t shape[2 * TARRY_MAX_RANK];
    int rank = n->rank + tarry_rank(stacked) - 1;
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = axis < n->rank ? n->shape[axis] : tarry_shape(stacked)[axis - n->rank + 1];
    tarry_array *result = tarry_reshape(stacked, rank, shape);
    tarry_release(stacked);
    return result;
}

/* Other leaves stay pending. They are held, since beginning the call may run code that changes the lists. */
static PyObject *stack_leaves(const nest *n, tarry_dtype as) {
    tarry_array **parts = (tarry_array **)PyMem_Malloc((size_t)n->count * sizeof(tarry_array *));
    if (!parts)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < n->count; i++)
        Py_INCREF(n->leaves[i].object);
    call c;
    PyObject *result = call_begin(&c, "asarray", n->count, &n->leaves->object, NULL)
                           ? call_result(&c, stack_operands(&c, n, as, parts))
                           : NULL;
    for (Py_ssize_t i = 0; i < n->count; i++)
        Py_DECREF(n->leaves[i].object);
    PyMem_Free((void *)parts);
    return result;
}

/* Only the package checks that numbers fit in an integer dtype. */
static PyObject *convert(nest *n, tarry_dtype as) {
    as = as < 0 ? n->dtype : as;
    if (as != n->dtype && !is_inexact(as))
        return Py_NewRef(Py_None);
    if (!n->an_array)
        return upload_leaves(n, as);
    device_enter(owner_of(as_array(n->an_array))->handle);
    PyObject *result = n->is_known && !functions_being_recorded ? upload_leaves(n, as) : stack_leaves(n, as);
    device_leave();
    return result;
}

/* from_nested(object, a dtype or None). The result is on the device of the arrays in it, or else on the
 * current one. Gives None to decline. */
static PyObject *core_from_nested(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    tarry_dtype as = -1;
    if (count != 2)
        return PyErr_Format(PyExc_TypeError, "from_nested() takes an object and a dtype");
    if (arguments[1] != Py_None && !parse_dtype(arguments[1], &as))
        return NULL;
    leaf few[FEW_LEAVES];
    nest n = {.leaves = few, .is_known = true};
    int64_t size = measure(&n, arguments[0]);
    if (size > FEW_LEAVES && !(n.leaves = PyMem_Malloc((size_t)size * sizeof(leaf))))
        return PyErr_NoMemory();
    PyObject *result = size && gather(&n, arguments[0], 0) ? convert(&n, as) : Py_NewRef(Py_None);
    if (n.leaves != few)
        PyMem_Free(n.leaves);
    return result;
}

PyMethodDef nested_functions[] = {
    {"from_nested", AS_METHOD(core_from_nested), METH_FASTCALL, NULL},
    {0},
};
