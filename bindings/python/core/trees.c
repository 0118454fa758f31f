/* Flattening nested tuples, lists and dicts, which a recorded function does at every call. */
#include "core.h"

typedef struct flattening {
    PyObject *arrays, *others; /* lists */
    int64_t *words;            /* the structure, and all that a recording depends on of each array */
    size_t count, capacity;
} flattening;

enum { TAG_OTHER, TAG_ARRAY, TAG_TUPLE, TAG_NAMED_TUPLE, TAG_LIST, TAG_DICT, TAG_BITS = 3 };
enum { MOST_WORDS = 2 + 2 * TARRY_MAX_RANK }; /* for one object */

static bool make_room(flattening *f) {
    if (f->count + MOST_WORDS <= f->capacity)
        return true;
    size_t capacity = 2 * f->capacity + 2 * (size_t)MOST_WORDS;
    int64_t *words = PyMem_Realloc(f->words, capacity * sizeof *words);
    if (!words) {
        PyErr_NoMemory();
        return false;
    }
    f->words = words;
    f->capacity = capacity;
    return true;
}

static bool add_array(flattening *f, PyObject *x) {
    int64_t strides[TARRY_MAX_RANK], rank = array_rank(x);
    bool is_strided = view_find_strides(x, strides);
    int64_t flags = is_strided << 2 | array_is_read_only(x) << 1 | as_array(x)->is_scalar;
    f->words[f->count++] = (rank << 16 | array_dtype(x) << 8 | flags) << TAG_BITS | TAG_ARRAY;
    f->words[f->count++] = (intptr_t)tarry_device_of(owner_of(as_array(x))->handle);
    const int64_t *shape = array_shape(x);
    for (int axis = 0; axis < rank; axis++) {
        f->words[f->count++] = shape[axis];
        if (is_strided)
            f->words[f->count++] = strides[axis];
    }
    return !PyList_Append(f->arrays, x);
}

static bool flatten(flattening *f, PyObject *tree);

/* Takes over a tuple of the items. */
static bool add_items(flattening *f, int tag, PyObject *items) {
    if (!items || Py_EnterRecursiveCall(" in the arguments of a recorded function")) {
        Py_XDECREF(items);
        return false;
    }
    Py_ssize_t count = PyTuple_Size(items);
    f->words[f->count++] = count << TAG_BITS | tag;
    bool is_done = true;
    for (Py_ssize_t i = 0; is_done && i < count; i++)
        is_done = flatten(f, PyTuple_GetItem(items, i));
    Py_LeaveRecursiveCall();
    Py_DECREF(items);
    return is_done;
}

static bool add_dict(flattening *f, PyObject *dict) {
    PyObject *values = PyTuple_New(PyDict_Size(dict)), *key, *value;
    for (Py_ssize_t place = 0, i = 0; values && PyDict_Next(dict, &place, &key, &value); i++)
        if (PyList_Append(f->others, key) || PyTuple_SetItem(values, i, Py_NewRef(value)))
            Py_CLEAR(values);
    return add_items(f, TAG_DICT, values);
}

/* Not a subclass, which a copy of its items would not rebuild. Fails with -1. */
static int is_ordered_dict(PyObject *dict) {
    PyObject *collections = PyImport_ImportModule("collections");
    PyObject *type = collections ? PyObject_GetAttrString(collections, "OrderedDict") : NULL;
    int is = type ? type == (PyObject *)Py_TYPE(dict) : -1;
    Py_XDECREF(collections);
    Py_XDECREF(type);
    return is;
}

/* It keeps an order of its own, which a dict that is made from it has too. */
static bool add_ordered_dict(flattening *f, PyObject *ordered) {
    PyObject *dict = PyObject_CallFunctionObjArgs((PyObject *)&PyDict_Type, ordered, NULL);
    bool is_done = dict && !PyList_Append(f->others, (PyObject *)Py_TYPE(ordered)) && add_dict(f, dict);
    Py_XDECREF(dict);
    return is_done;
}

static bool flatten(flattening *f, PyObject *tree) {
    if (!make_room(f))
        return false;
    if (Py_IS_TYPE(tree, package.array_type))
        return add_array(f, tree);
    if (PyTuple_CheckExact(tree) || PyList_CheckExact(tree))
        return add_items(f, PyTuple_CheckExact(tree) ? TAG_TUPLE : TAG_LIST, PySequence_Tuple(tree));
    if (PyDict_CheckExact(tree))
        return add_dict(f, tree);
    int is_ordered = PyDict_Check(tree) ? is_ordered_dict(tree) : 0;
    if (is_ordered)
        return is_ordered > 0 && add_ordered_dict(f, tree);
    if (PyTuple_Check(tree) && PyObject_HasAttrString(tree, "_make"))
        return !PyList_Append(f->others, (PyObject *)Py_TYPE(tree)) &&
               add_items(f, TAG_NAMED_TUPLE, PySequence_Tuple(tree));
    f->words[f->count++] = TAG_OTHER;
    return !PyList_Append(f->others, tree);
}

/* Gives the structure as bytes, which cover the current device too; a list of the arrays; and a list of all
 * else: the other leaves, the keys, and the types of named tuples and ordered dicts. */
static PyObject *core_flatten(PyObject *Py_UNUSED(module), PyObject *tree) {
    flattening f = {.arrays = PyList_New(0), .others = PyList_New(0)};
    PyObject *structure = NULL, *flattened = NULL;
    if (f.arrays && f.others && flatten(&f, tree) && make_room(&f)) {
        f.words[f.count++] = (intptr_t)device_chosen();
        structure = PyBytes_FromStringAndSize((const char *)f.words, (Py_ssize_t)(f.count * sizeof(int64_t)));
    }
    if (structure)
        flattened = PyTuple_Pack(3, structure, f.arrays, f.others);
    Py_XDECREF(structure);
    Py_XDECREF(f.arrays);
    Py_XDECREF(f.others);
    PyMem_Free(f.words);
    return flattened;
}

PyMethodDef tree_functions[] = {{"flatten", core_flatten, METH_O, NULL}, {0}};
