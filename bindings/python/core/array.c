/* ArrayBase, the part of tarry.Array that is in C: its lifetime, its attributes and its single elements. */
#include "core.h"

#include <string.h>

static void array_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    array_object *x = as_array(self);
    if (x->base) {
        view_drop_value(x);
        x->base->view_count--;
    }
    if (!x->is_inline)
        tarry_release(x->handle);
    tarry_chain_release(x->chain);
    PyMem_Free(x->strides);
    Py_XDECREF((PyObject *)x->base);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static int64_t array_size(PyObject *x) {
    const int64_t *shape = array_shape(x);
    int64_t size = 1;
    for (int axis = array_rank(x) - 1; axis >= 0; axis--)
        size *= shape[axis];
    return size;
}

static PyObject *get_shape(PyObject *self, void *Py_UNUSED(closure)) {
    /* Allocating may run the collector, and with it code that gives the array another handle. */
    int64_t shape[TARRY_MAX_RANK];
    int rank = array_rank(self);
    memcpy(shape, array_shape(self), (size_t)rank * sizeof *shape);
    return integer_tuple(rank, shape);
}

static PyObject *get_ndim(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(array_rank(self));
}

static PyObject *get_size(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLongLong(array_size(self));
}

static PyObject *get_dtype(PyObject *self, void *Py_UNUSED(closure)) {
    return Py_XNewRef(PyTuple_GetItem(package.dtypes, array_dtype(self)));
}

static PyObject *get_transpose(PyObject *self, void *Py_UNUSED(closure)) { return view_transpose(self); }

/* A view leaves a base that nothing else can reach at its next use, so such a base never counts. */
static PyObject *get_base(PyObject *self, void *Py_UNUSED(closure)) {
    const array_object *x = as_array(self);
    return Py_NewRef(x->base && !view_is_only_user(x) ? (PyObject *)x->base : Py_None);
}

static PyObject *get_device_name(PyObject *self, void *Py_UNUSED(closure)) {
    return PyUnicode_FromString(tarry_device_name(array_device(self)));
}

static PyObject *get_is_scalar(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(as_array(self)->is_scalar);
}

static PyObject *get_is_inline(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(as_array(self)->is_inline);
}

static PyObject *get_read_only(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(array_is_read_only(self));
}

static PyObject *get_is_shared(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(owner_of(as_array(self))->memory != MEMORY_PRIVATE);
}

static Py_ssize_t array_length(PyObject *self) {
    if (array_rank(self))
        return array_shape(self)[0];
    PyErr_SetString(PyExc_TypeError, "an array with no axes has no len()");
    return -1;
}

/* Without this, pandas takes every array for a scalar, since it converts to a number and is no sequence. */
static PyObject *array_row(PyObject *self, Py_ssize_t place) {
    PyObject *key = PyLong_FromSsize_t(place), *row = key ? array_get_item(self, key) : NULL;
    Py_XDECREF(key);
    return row;
}

static tarry_kind kind_of(PyObject *self) { return tarry_dtype_kind(array_dtype(self)); }

/* The only element, as a Python number of that kind. */
static PyObject *read_element(PyObject *self, tarry_kind kind) {
    static const tarry_dtype widest[] = {
        [TARRY_KIND_BOOL] = TARRY_BOOL,          [TARRY_KIND_SIGNED] = TARRY_INT64,
        [TARRY_KIND_UNSIGNED] = TARRY_UINT64,    [TARRY_KIND_FLOAT] = TARRY_FLOAT64,
        [TARRY_KIND_COMPLEX] = TARRY_COMPLEX128,
    };
    if (as_array(self)->is_inline && kind == kind_of(self))
        return inline_number(as_array(self));
    long long size = array_size(self);
    if (size != 1)
        return PyErr_Format(PyExc_ValueError,
                            "an array of %lld elements is not one value; index it, or use any() or all()",
                            size);
    union {
        bool truth;
        int64_t integer;
        uint64_t natural;
        double parts[2];
    } value;
    call c;
    if (!call_begin(&c, "item", 1, &self, NULL) ||
        !call_end(&c, tarry_get_scalar(c.handles[0], widest[kind], &value) == TARRY_OK))
        return NULL;
    switch (kind) {
    case TARRY_KIND_BOOL: return PyBool_FromLong(value.truth);
    case TARRY_KIND_SIGNED: return PyLong_FromLongLong(value.integer);
    case TARRY_KIND_UNSIGNED: return PyLong_FromUnsignedLongLong(value.natural);
    case TARRY_KIND_FLOAT: return PyFloat_FromDouble(value.parts[0]);
    default: return PyComplex_FromDoubles(value.parts[0], value.parts[1]);
    }
}

/* As in NumPy, one integer counts through the flattened array. */
static PyObject *array_item(PyObject *self, PyObject *index) {
    if (!PyTuple_Size(index))
        return read_element(self, kind_of(self));
    PyObject *key = PyTuple_Size(index) == 1 ? PyTuple_GetItem(index, 0) : index;
    PyObject *source = PyTuple_Check(key) ? Py_NewRef(self) : PyObject_CallMethod(self, "ravel", NULL);
    PyObject *element = source ? array_get_item(source, key) : NULL;
    PyObject *number = element ? read_element(element, kind_of(self)) : NULL;
    Py_XDECREF(source);
    Py_XDECREF(element);
    return number;
}

static PyObject *array_complex(PyObject *self, PyObject *Py_UNUSED(none)) {
    return read_element(self, TARRY_KIND_COMPLEX);
}

/* The library refuses to drop an imaginary part, and the package knows the few cases in which it may. */
static PyObject *astype_method(PyObject *self, PyObject *const *arguments, Py_ssize_t count,
                               PyObject *keywords) {
    if (count == 1 && !keywords && kind_of(self) == TARRY_KIND_COMPLEX)
        return PyObject_CallFunctionObjArgs(package.astype, self, arguments[0], NULL);
    return array_astype(self, arguments, count, keywords);
}

static PyObject *array_float(PyObject *self) { return read_element(self, TARRY_KIND_FLOAT); }

static int array_bool(PyObject *self) {
    PyObject *element =
        as_array(self)->is_inline ? inline_number(as_array(self)) : read_element(self, TARRY_KIND_BOOL);
    int truth = element ? PyObject_IsTrue(element) : -1;
    Py_XDECREF(element);
    return truth;
}

static PyObject *array_int(PyObject *self) {
    PyObject *element = read_element(self, kind_of(self));
    PyObject *integer = element ? PyNumber_Long(element) : NULL;
    Py_XDECREF(element);
    return integer;
}

static PyObject *array_index(PyObject *self) {
    if (array_rank(self) == 0 && array_holds_integers(self))
        return read_element(self, kind_of(self));
    PyErr_SetString(PyExc_TypeError, "only an integer array with no axes can stand for an integer");
    return NULL;
}

/* A scalar is a key as its number is, and from then on keeps its value. A NaN is found only as itself. */
static Py_hash_t array_hash(PyObject *self) {
    if (!as_array(self)->is_scalar)
        return PyObject_HashNotImplemented(self);
    PyObject *number = read_element(self, kind_of(self));
    PyObject *equals_itself = number ? PyObject_RichCompare(number, number, Py_EQ) : NULL;
    Py_hash_t hash = !equals_itself             ? -1
                     : equals_itself == Py_True ? PyObject_Hash(number)
                                                : (Py_hash_t)((uintptr_t)self / sizeof(void *));
    as_array(self)->read_only |= hash != -1;
    Py_XDECREF(equals_itself);
    Py_XDECREF(number);
    return hash;
}

/* Without this, bytearray(x) would iterate, and make a byte of each element. No buffer is given, since NumPy
 * would take it in place of __array__, and could then not say whether it wants a copy. */
static int refuse_buffer(PyObject *Py_UNUSED(self), Py_buffer *view, int Py_UNUSED(flags)) {
    view->obj = NULL;
    PyErr_SetString(PyExc_TypeError,
                    "a tarry array is not a buffer; use tobytes(), or share it by from_dlpack");
    return -1;
}

static PyGetSetDef attributes[] = {
    {"shape", get_shape, view_set_shape, "The extent of each axis.", NULL},
    {"ndim", get_ndim, NULL, "The number of axes.", NULL},
    {"size", get_size, NULL, "The number of elements.", NULL},
    {"dtype", get_dtype, NULL, "The type of the elements.", NULL},
    {"T", get_transpose, NULL, "The array with its axes reversed.", NULL},
    {"base", get_base, NULL, "The array that this is a view of, if anything else can reach that; or None.",
     NULL},
    {"_device_name", get_device_name, NULL, NULL, NULL},
    {"_is_scalar", get_is_scalar, NULL, NULL, NULL},
    {"_is_inline", get_is_inline, NULL, NULL, NULL},
    {"_is_shared", get_is_shared, NULL, NULL, NULL},
    {"_read_only", get_read_only, NULL, NULL, NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"astype", AS_METHOD(astype_method), METH_FASTCALL | METH_KEYWORDS,
     "astype($self, /, dtype, order='K', casting='unsafe', subok=True, copy=True, *, device=None)\n--\n\nThe "
     "array cast to a dtype; see "
     "tarry.astype."},
    {"item", array_item, METH_VARARGS,
     "item($self, /, *index)\n--\n\nThe only element, or the one at an index, as a Python number. Waits for "
     "it to be computed."},
    {"__complex__", array_complex, METH_NOARGS, "__complex__($self, /)\n--\n\ncomplex(self)"},
    {0},
};

PyObject *array_type_create(void) {
    enum { OWN_SLOTS = 14, MOST_SLOTS = 64 };
    PyType_Slot slots[MOST_SLOTS] = {
        {Py_tp_dealloc, array_dealloc},    {Py_tp_getset, attributes},
        {Py_tp_methods, methods},          {Py_mp_length, array_length},
        {Py_mp_subscript, array_get_item}, {Py_mp_ass_subscript, array_set_item},
        {Py_nb_bool, array_bool},          {Py_nb_int, array_int},
        {Py_nb_float, array_float},        {Py_nb_index, array_index},
        {Py_bf_getbuffer, refuse_buffer},  {Py_tp_hash, array_hash},
        {Py_sq_length, array_length},      {Py_sq_item, array_row},
    };
    operator_slots(slots + OWN_SLOTS);
    return PyType_FromSpec(&(PyType_Spec){
        .name = "tarry._core.ArrayBase",
        .basicsize = sizeof(array_object),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
        .slots = slots,
    });
}
