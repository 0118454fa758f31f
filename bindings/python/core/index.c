/* Basic indexing: integers, slices, None and Ellipsis. The package handles every other key. */
#include "core.h"

#include <string.h>

/* A basic key: how many entries of each kind it has, and those as the library's subscripts. */
typedef struct region {
    Py_ssize_t integers, slices, new_axes, ellipses;
    bool is_element;
    int count;
    int64_t subscripts[3 * (2 * TARRY_MAX_RANK + 1)];
} region;

/* The limited API asks a type for its flags by a call. */
static bool is_tuple(PyObject *key) {
    return PyTuple_CheckExact(key) || (!PyLong_CheckExact(key) && PyTuple_Check(key));
}

static Py_ssize_t entry_count(PyObject *key) { return is_tuple(key) ? Py_SIZE(key) : 1; }

static PyObject *entry_at(PyObject *key, Py_ssize_t i) {
    return is_tuple(key) ? PyTuple_GetItem(key, i) : key;
}

/* An int, or an integer scalar of Tarry's or NumPy's. One that is being recorded may have no value. */
static bool is_integer(PyObject *entry) {
    if (PyLong_CheckExact(entry))
        return true;
    if (is_array(entry))
        return as_array(entry)->is_scalar && array_holds_integers(entry) && !functions_being_recorded;
    tarry_dtype dtype = number_dtype_of_scalar(entry);
    return dtype >= 0 &&
           (tarry_dtype_kind(dtype) == TARRY_KIND_SIGNED || tarry_dtype_kind(dtype) == TARRY_KIND_UNSIGNED);
}

/* Returns whether the key is basic. */
static bool count_entries(region *r, PyObject *key) {
    r->integers = r->slices = r->new_axes = r->ellipses = 0;
    for (Py_ssize_t i = 0, count = entry_count(key); i < count; i++) {
        PyObject *entry = entry_at(key, i);
        if (PySlice_Check(entry))
            r->slices++;
        else if (entry == Py_None)
            r->new_axes++;
        else if (entry == Py_Ellipsis)
            r->ellipses++;
        else if (is_integer(entry))
            r->integers++;
        else
            return false;
    }
    return true;
}

static void add_subscript(region *r, const int64_t *subscript) {
    memcpy(r->subscripts + r->count, subscript, 3 * sizeof *subscript);
    r->count += 3;
}

static bool add_slice(region *r, PyObject *slice) {
    Py_ssize_t start, stop, step;
    if (PySlice_Unpack(slice, &start, &stop, &step))
        return false;
    add_subscript(r, (int64_t[]){start, stop, step});
    return true;
}

static bool add_integer(region *r, PyObject *integer, int axis, long long extent) {
    int overflow;
    long long index = PyLong_AsLongLongAndOverflow(integer, &overflow);
    if (index == -1 && PyErr_Occurred())
        return false;
    if (overflow || index < -extent || index >= extent) {
        PyErr_Format(PyExc_IndexError, "index %S is out of range for axis %d of extent %lld", integer, axis,
                     extent);
        return false;
    }
    add_subscript(r, (int64_t[]){TARRY_AT(index)});
    return true;
}

static bool check_counts(const region *r, int rank) {
    if (r->integers + r->slices > rank)
        PyErr_Format(PyExc_IndexError, "%zd indices are too many for an array of %d axes",
                     r->integers + r->slices, rank);
    else if (r->ellipses > 1)
        PyErr_SetString(PyExc_IndexError, "an index can have only one ellipsis");
    else if (rank - r->integers + r->new_axes > TARRY_MAX_RANK)
        PyErr_Format(PyExc_IndexError, "an array has at most %d axes", TARRY_MAX_RANK);
    else
        return true;
    return false;
}

/* An entry's __index__ may run code that changes x's shape, which the library then checks again. */
static bool select_region(region *r, PyObject *x, PyObject *key) {
    int rank = array_rank(x), axis = 0;
    int64_t shape[TARRY_MAX_RANK];
    memcpy(shape, array_shape(x), (size_t)rank * sizeof *shape);
    r->count = 0;
    r->is_element = r->integers == rank && !r->new_axes && !r->ellipses;
    bool added = check_counts(r, rank);
    for (Py_ssize_t i = 0, count = entry_count(key); added && i < count; i++) {
        PyObject *entry = entry_at(key, i);
        if (entry == Py_None) {
            add_subscript(r, (int64_t[]){TARRY_NEW_AXIS});
        } else if (entry == Py_Ellipsis) {
            add_subscript(r, (int64_t[]){TARRY_ELLIPSIS});
            axis += rank - (int)(r->integers + r->slices);
        } else {
            added = PySlice_Check(entry) ? add_slice(r, entry) : add_integer(r, entry, axis, shape[axis]);
            axis++;
        }
    }
    return added;
}

static tarry_chain *add_region(const tarry_chain *chain, const region *r) {
    return tarry_chain_slice(chain, r->count, r->subscripts);
}

/* The commonest key that is not basic is one array of integers on x's device. */
static bool is_for_take(PyObject *x, PyObject *key) {
    return is_array(key) && array_rank(key) && array_holds_integers(key) && array_rank(x) &&
           array_device(x) == array_device(key);
}

static PyObject *take_rows(PyObject *x, PyObject *indices) {
    call c;
    if (!call_begin(&c, "take", 2, (PyObject *[]){x, indices}, NULL))
        return NULL;
    return call_result(&c, tarry_take(c.handles[0], c.handles[1], 0, TARRY_INDEX_CHECKED));
}

/* An owner's element needs no chain. */
static PyObject *read_element(PyObject *owner, const region *r) {
    call c;
    if (!call_begin(&c, "index", 1, &owner, NULL))
        return NULL;
    return call_scalar(&c, tarry_slice(c.handles[0], r->count, r->subscripts));
}

PyObject *array_get_item(PyObject *self, PyObject *key) {
    PyObject *element;
    if (inline_get_item(self, key, &element))
        return element;
    region r;
    if (!count_entries(&r, key))
        return is_for_take(self, key) ? take_rows(self, key)
                                      : PyObject_CallFunctionObjArgs(package.get_item, self, key, NULL);
    if (!select_region(&r, self, key))
        return NULL;
    if (r.is_element && !as_array(self)->base)
        return read_element(self, &r);
    tarry_chain *chain = add_region(view_chain(self), &r);
    return r.is_element || as_array(self)->is_scalar ? view_copy(self, chain, r.is_element)
                                                     : view_new(self, chain);
}

/* Python ends `a[1:] += 1` by assigning the view, which it has just written through, to its own place. */
static bool is_in_place(PyObject *value, PyObject *self, const region *r) {
    array_object *owner = owner_of(as_array(self));
    if (!Py_IS_TYPE(value, package.array_type) || owner_of(as_array(value)) != owner ||
        array_is_read_only(self))
        return false;
    tarry_chain *chain = add_region(view_chain(self), r);
    bool is_same = view_is_at(as_array(value), owner, chain);
    tarry_chain_release(chain);
    return is_same;
}

static tarry_status assign(const array_object *x, const region *r, const tarry_array *value) {
    if (r->is_element && !x->base)
        return tarry_assign(x->handle, r->count, r->subscripts, value);
    tarry_chain *chain = add_region(x->chain, r);
    tarry_status status = tarry_chain_assign((x->base ? x->base : x)->handle, chain, value);
    tarry_chain_release(chain);
    return status;
}

static PyObject *set_item(PyObject *self, PyObject *key, PyObject *value) {
    if (!value)
        return PyErr_Format(PyExc_TypeError, "an array's elements cannot be deleted");
    region r;
    if (!count_entries(&r, key))
        return PyObject_CallFunctionObjArgs(package.set_item, self, key, value, NULL);
    if (!select_region(&r, self, key))
        return NULL;
    if (is_in_place(value, self, &r))
        return Py_NewRef(Py_None);
    /* As in NumPy, a float that does not fit is an error, where a cast would saturate it. */
    value = PyFloat_CheckExact(value) && array_holds_integers(self) ? PyNumber_Long(value) : Py_NewRef(value);
    call c;
    PyObject *done = NULL;
    if (value && call_begin(&c, "assign", 1, &value, self))
        done = call_status(&c, assign(c.target, &r, c.handles[0]));
    Py_XDECREF(value);
    return done;
}

int array_set_item(PyObject *self, PyObject *key, PyObject *value) {
    if (value && inline_set_item(self, key, value))
        return 0;
    PyObject *done = set_item(self, key, value);
    Py_XDECREF(done);
    return done ? 0 : -1;
}
