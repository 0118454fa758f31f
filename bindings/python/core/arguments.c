/* Between Python objects and the library's plain arguments. */
#include "core.h"

static int append_integer(integer_list *list, PyObject *object) {
    if (list->count == sizeof list->values / sizeof *list->values) {
        PyErr_Format(PyExc_ValueError, "an array has at most %d axes", TARRY_MAX_RANK);
        return 0;
    }
    list->values[list->count++] = PyLong_AsLongLong(object);
    return !PyErr_Occurred();
}

bool is_small_integer(PyObject *object, int64_t *value) {
    int overflows = 1;
    if (PyLong_CheckExact(object))
        *value = PyLong_AsLongLongAndOverflow(object, &overflows);
    return !overflows;
}

int parse_integers(PyObject *object, void *list) {
    ((integer_list *)list)->count = 0;
    if (PyLong_Check(object))
        return append_integer(list, object);
    PyObject *items = PySequence_Tuple(object);
    if (!items) {
        if (!PyErr_ExceptionMatches(PyExc_TypeError))
            return 0;
        PyErr_Clear();
        return append_integer(list, object);
    }
    int parsed = 1;
    for (Py_ssize_t i = 0; parsed && i < PyTuple_Size(items); i++)
        parsed = append_integer(list, PyTuple_GetItem(items, i));
    Py_DECREF(items);
    return parsed;
}

int parse_axes(PyObject *object, void *list) {
    ((integer_list *)list)->count = -1;
    return object == Py_None || parse_integers(object, list);
}

int parse_array(PyObject *object, void *array) {
    *(PyObject **)array = object;
    if (!is_array(object))
        PyErr_Format(PyExc_TypeError, "expected a tarry array, not %R", Py_TYPE(object));
    return is_array(object);
}

static bool find_dtype(PyObject *object, tarry_dtype *dtype) {
    for (*dtype = (tarry_dtype)PyTuple_Size(package.dtypes) - 1; *dtype >= 0; --*dtype)
        if (PyTuple_GetItem(package.dtypes, *dtype) == object)
            return true;
    return false;
}

int parse_dtype(PyObject *object, void *dtype) {
    if (find_dtype(object, dtype))
        return 1;
    PyObject *resolved = PyObject_CallFunctionObjArgs(package.as_dtype, object, NULL);
    if (!resolved)
        return 0;
    find_dtype(resolved, dtype);
    Py_DECREF(resolved);
    return 1;
}

int parse_device(PyObject *name, void *device) {
    const char *text;
    call c;
    /* Opening a GPU takes a while. */
    if (!PyArg_Parse(name, "s", &text) || !call_begin(&c, "device", 0, NULL, NULL))
        return 0;
    return call_end(&c, (*(tarry_device **)device = tarry_device_get(text)));
}

int parse_stream(PyObject *capsule, void *stream) {
    return (*(tarry_stream **)stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE)) != NULL;
}

PyObject *integer_tuple(int count, const int64_t *values) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *item = PyLong_FromLongLong(values[i]);
        if (!item || PyTuple_SetItem(tuple, i, item))
            Py_CLEAR(tuple);
    }
    return tuple;
}
