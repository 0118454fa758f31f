/* Pads. Their widths are spread over the axes here, since a stencil records one at each step. */
#include "core.h"

/* Reads one width or two into a pair. Returns false, with no exception, if there are more or fewer. */
static bool parse_pair(PyObject *object, int64_t *pair) {
    integer_list given;
    if (PyDict_Check(object) || PyAnySet_Check(object))
        return PyErr_Format(PyExc_TypeError, "pad: widths are integers or sequences, not %R",
                            Py_TYPE(object));
    if (!parse_integers(object, &given) || given.count < 1 || given.count > 2)
        return false;
    pair[0] = given.values[0];
    pair[1] = given.values[given.count - 1];
    return true;
}

/* An array with no axes has no length, though its type has. */
static bool has_items(PyObject *object) {
    if (!PySequence_Check(object))
        return false;
    Py_ssize_t length = PySequence_Size(object);
    PyErr_Clear();
    return length > 0;
}

/* A width before and after each axis, from anything that broadcasts to (rank, 2). */
static bool spread_widths(PyObject *object, int rank, integer_list *widths) {
    widths->count = 2 * rank;
    if (PyLong_CheckExact(object)) {
        int64_t width = PyLong_AsLongLong(object);
        for (int i = 0; i < widths->count; i++)
            widths->values[i] = width;
        return !PyErr_Occurred();
    }
    PyObject *items = has_items(object) ? PySequence_Tuple(object) : PyTuple_Pack(1, object);
    if (!items)
        return false;
    Py_ssize_t rows = has_items(PyTuple_GetItem(items, 0)) ? PyTuple_Size(items) : 0;
    bool fits = rows <= 1 || rows == rank;
    for (Py_ssize_t axis = 0; fits && axis < (rank ? rank : 1); axis++)
        fits = parse_pair(rows ? PyTuple_GetItem(items, axis % rows) : object, widths->values + 2 * axis);
    Py_DECREF(items);
    if (!fits && !PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "pad: widths %S do not fit %d axes", object, rank);
    return fits;
}

static bool parse_pad(PyObject *const *arguments, Py_ssize_t count, integer_list *widths) {
    PyObject *x;
    if (count != 3)
        PyErr_SetString(PyExc_TypeError, "pad() takes an array, widths, and a fill or a border");
    return count == 3 && parse_array(arguments[0], (void *)&x) &&
           spread_widths(arguments[1], array_rank(x), widths);
}

static PyObject *core_pad(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    integer_list widths;
    call c;
    if (!parse_pad(arguments, count, &widths) ||
        !call_begin(&c, "pad", 2, (PyObject *[]){arguments[0], arguments[2]}, NULL))
        return NULL;
    return call_result(&c, tarry_pad(c.handles[0], widths.count, widths.values, c.handles[1]));
}

static PyObject *core_pad_border(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    tarry_border border;
    integer_list widths;
    call c;
    if (!parse_pad(arguments, count, &widths) || !PyArg_Parse(arguments[2], "i", &border) ||
        !call_begin(&c, "pad", 1, arguments, NULL))
        return NULL;
    return call_result(&c, tarry_pad_border(c.handles[0], widths.count, widths.values, border));
}

PyMethodDef pad_functions[] = {{"pad", AS_METHOD(core_pad), METH_FASTCALL, NULL},
                               {"pad_border", AS_METHOD(core_pad_border), METH_FASTCALL, NULL},
                               {0}};
