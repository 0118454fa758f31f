/* Basic indexing: integers, slices, None and Ellipsis. The package handles every other key. */
#include "core.h"

#include <string.h>

/* A slice of every axis, and the shape that it takes once integers have dropped axes and None added some. */
typedef struct region {
    int rank, result_rank;
    bool reshapes;
    int64_t whole[TARRY_MAX_RANK], ranges[3 * TARRY_MAX_RANK];
    int64_t shape[TARRY_MAX_RANK], result_shape[TARRY_MAX_RANK];
} region;

static Py_ssize_t entry_count(PyObject *key) { return PyTuple_Check(key) ? PyTuple_Size(key) : 1; }

static PyObject *entry_at(PyObject *key, Py_ssize_t i) {
    return PyTuple_Check(key) ? PyTuple_GetItem(key, i) : key;
}

/* How many axes a basic key names, or -1 if it is not basic. */
static Py_ssize_t named_axes(PyObject *key) {
    Py_ssize_t named = 0;
    for (Py_ssize_t i = 0, count = entry_count(key); i < count; i++) {
        PyObject *entry = entry_at(key, i);
        if (PyLong_CheckExact(entry) || PySlice_Check(entry))
            named++;
        else if (entry != Py_None && entry != Py_Ellipsis)
            return -1;
    }
    return named;
}

static bool add_result_axis(region *r, int64_t extent) {
    if (r->result_rank == TARRY_MAX_RANK) {
        PyErr_Format(PyExc_IndexError, "an array has at most %d axes", TARRY_MAX_RANK);
        return false;
    }
    r->result_shape[r->result_rank++] = extent;
    return true;
}

static void add_range(region *r, int64_t start, int64_t stop, int64_t step, int64_t extent) {
    int64_t *range = r->ranges + 3 * r->rank;
    range[0] = start;
    range[1] = stop;
    range[2] = step;
    r->shape[r->rank++] = extent;
}

static bool add_whole_axes(region *r, Py_ssize_t count) {
    bool added = true;
    for (; added && count > 0; count--) {
        int64_t extent = r->whole[r->rank];
        add_range(r, 0, extent, 1, extent);
        added = add_result_axis(r, extent);
    }
    return added;
}

static bool add_slice(region *r, PyObject *slice) {
    Py_ssize_t start, stop, step;
    if (PySlice_Unpack(slice, &start, &stop, &step))
        return false;
    Py_ssize_t first = start, end = stop;
    Py_ssize_t extent = PySlice_AdjustIndices(r->whole[r->rank], &first, &end, step);
    add_range(r, start, stop, step, extent);
    return add_result_axis(r, extent);
}

static bool add_integer(region *r, PyObject *integer) {
    int overflow;
    long long extent = r->whole[r->rank], index = PyLong_AsLongLongAndOverflow(integer, &overflow);
    if (overflow || index < -extent || index >= extent) {
        PyErr_Format(PyExc_IndexError, "index %S is out of range for axis %d of extent %lld", integer,
                     r->rank, extent);
        return false;
    }
    index += index < 0 ? extent : 0;
    add_range(r, index, index + 1, 1, 1);
    return true;
}

static bool select_region(region *r, const tarry_array *x, PyObject *key, Py_ssize_t named) {
    int rank = tarry_rank(x);
    if (named > rank) {
        PyErr_Format(PyExc_IndexError, "%zd indices are too many for an array of %d axes", named, rank);
        return false;
    }
    memcpy(r->whole, tarry_shape(x), (size_t)rank * sizeof *r->whole);
    r->rank = r->result_rank = 0;
    r->reshapes = false;
    bool added = true, seen_ellipsis = false;
    for (Py_ssize_t i = 0, count = entry_count(key); added && i < count; i++) {
        PyObject *entry = entry_at(key, i);
        if (PySlice_Check(entry)) {
            added = add_slice(r, entry);
        } else if (entry != Py_Ellipsis) {
            added = entry == Py_None ? add_result_axis(r, 1) : add_integer(r, entry);
            r->reshapes = true;
        } else if (seen_ellipsis) {
            PyErr_SetString(PyExc_IndexError, "an index can have only one ellipsis");
            added = false;
        } else {
            added = add_whole_axes(r, rank - named);
            seen_ellipsis = true;
        }
    }
    return added && add_whole_axes(r, rank - r->rank);
}

/* Releases x. */
static tarry_array *reshaped(tarry_array *x, int rank, const int64_t *shape) {
    tarry_array *result = tarry_reshape(x, rank, shape);
    tarry_release(x);
    return result;
}

PyObject *array_get_item(PyObject *self, PyObject *key) {
    Py_ssize_t named = named_axes(key);
    if (named < 0)
        return PyObject_CallFunctionObjArgs(package.get_item, self, key, NULL);
    region r;
    call c;
    if (!select_region(&r, as_array(self)->handle, key, named) || !call_begin(&c, "index", 1, &self, NULL))
        return NULL;
    tarry_array *part = tarry_slice(c.handles[0], 3 * r.rank, r.ranges);
    return call_view(&c, r.reshapes ? reshaped(part, r.result_rank, r.result_shape) : part);
}

/* A value broadcasts to the shape that the key selects, after losing any extra leading axes of extent 1. */
static tarry_status assign(tarry_array *x, const region *r, const tarry_array *value) {
    int rank = tarry_rank(value);
    if (!r->reshapes || rank <= 0)
        return tarry_assign(x, 3 * r->rank, r->ranges, value);
    const int64_t *shape = tarry_shape(value);
    for (; rank > r->result_rank && *shape == 1; rank--)
        shape++;
    tarry_array *trimmed = tarry_reshape(value, rank, shape);
    tarry_array *fitted =
        reshaped(tarry_broadcast_to(trimmed, r->result_rank, r->result_shape), r->rank, r->shape);
    tarry_release(trimmed);
    tarry_status status = tarry_assign(x, 3 * r->rank, r->ranges, fitted);
    tarry_release(fitted);
    return status;
}

static PyObject *set_item(PyObject *self, PyObject *key, PyObject *value) {
    if (!value)
        return PyErr_Format(PyExc_TypeError, "an array's elements cannot be deleted");
    Py_ssize_t named = named_axes(key);
    if (named < 0)
        return PyObject_CallFunctionObjArgs(package.set_item, self, key, value, NULL);
    region r;
    call c;
    if (!select_region(&r, as_array(self)->handle, key, named) || !call_begin(&c, "assign", 1, &value, self))
        return NULL;
    return call_status(&c, assign(c.target->handle, &r, c.handles[0]));
}

int array_set_item(PyObject *self, PyObject *key, PyObject *value) {
    PyObject *done = set_item(self, key, value);
    Py_XDECREF(done);
    return done ? 0 : -1;
}
