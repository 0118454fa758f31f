/* The placeholders that stand for arrays while a function is recorded. */
#include "function.h"

_Thread_local bool function_uses_other_dtypes;

/* It is never given another handle, so that writes reach the library's placeholder. */
PyObject *placeholder_add(PyObject *x) {
    device_enter(owner_of(as_array(x))->handle);
    tarry_array *like = tarry_zeros(array_rank(x), array_shape(x), array_dtype(x));
    device_leave();
    tarry_array *handle = tarry_placeholder(like);
    tarry_release(like);
    PyObject *placeholder = handle ? array_adopt(handle) : raise_last_error();
    if (!placeholder)
        return NULL;
    array_object *own = as_array(placeholder);
    own->memory = MEMORY_PLACEHOLDER;
    own->is_scalar = as_array(x)->is_scalar;
    own->read_only = array_is_read_only(x);
    int64_t strides[TARRY_MAX_RANK];
    if (view_find_strides(x, strides) && !view_set_strides(own, strides))
        PyErr_NoMemory();
    if (PyErr_Occurred() || PyList_Append(recording_current.placeholders, placeholder))
        Py_CLEAR(placeholder);
    return placeholder;
}

/* The reference is borrowed. */
static PyObject *placeholder_for_outside(PyObject *owner) {
    Py_ssize_t count = PyList_Size(recording_current.outside),
               first = PyList_Size(recording_current.placeholders) - count;
    for (Py_ssize_t i = 0; i < count; i++)
        if (PyList_GetItem(recording_current.outside, i) == owner)
            return PyList_GetItem(recording_current.placeholders, first + i);
    PyObject *placeholder = placeholder_add(owner);
    Py_XDECREF(placeholder);
    return placeholder && !PyList_Append(recording_current.outside, owner) ? placeholder : NULL;
}

PyObject *placeholder_stand_in(PyObject *x) {
    tarry_dtype dtype = array_dtype(x);
    function_uses_other_dtypes |=
        dtype != TARRY_BOOL && dtype != TARRY_INT64 && dtype != TARRY_FLOAT64 && dtype != TARRY_COMPLEX128;
    array_object *owner = owner_of(as_array(x));
    if (!recording_current.number || owner->recording == recording_current.number)
        return x;
    PyObject *placeholder = ensure_handle(owner) ? placeholder_for_outside((PyObject *)owner) : NULL;
    if (!placeholder || !as_array(x)->base)
        return placeholder;
    PyObject *view = view_make(placeholder, tarry_chain_slice(as_array(x)->chain, 0, NULL));
    if (!view)
        return NULL;
    as_array(view)->read_only = as_array(x)->read_only;
    int failed = PyList_Append(recording_current.made, view);
    Py_DECREF(view);
    return failed ? NULL : view;
}
