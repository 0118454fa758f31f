/* The calls that make views, or copies where NumPy makes those. */
#include "core.h"

PyObject *view_copy(PyObject *x, tarry_chain *chain, bool may_be_scalar) {
    if (!chain)
        return raise_last_error();
    PyObject *owner = (PyObject *)owner_of(as_array(x)), *result = NULL;
    call c;
    if (call_begin(&c, "index", 1, &owner, NULL))
        result = (may_be_scalar ? call_scalar : call_result)(&c, tarry_chain_read(c.handles[0], chain));
    tarry_chain_release(chain);
    return result;
}

PyObject *view_new(PyObject *x, tarry_chain *chain) {
    return as_array(x)->is_scalar ? view_copy(x, chain, true) : view_make(x, chain);
}

static PyObject *as_read_only(PyObject *x) {
    if (x)
        as_array(x)->read_only = true;
    return x;
}

static PyObject *permuted(PyObject *x, const int64_t *axes) {
    return view_new(x, tarry_chain_permute_dims(view_chain(x), array_rank(x), axes));
}

PyObject *view_transpose(PyObject *x) {
    int64_t axes[TARRY_MAX_RANK];
    for (int axis = 0, rank = array_rank(x); axis < rank; axis++)
        axes[axis] = rank - 1 - axis;
    return permuted(x, axes);
}

PyObject *view_part(PyObject *x, bool imaginary) {
    if (tarry_dtype_kind(array_dtype(x)) == TARRY_KIND_COMPLEX)
        return view_new(x, (imaginary ? tarry_chain_imag : tarry_chain_real)(view_chain(x)));
    if (!imaginary)
        return as_array(x)->is_scalar ? view_new(x, tarry_chain_slice(view_chain(x), 0, NULL)) : Py_NewRef(x);
    call c;
    if (!call_begin(&c, "imag", 1, &x, NULL))
        return NULL;
    return as_read_only(call_like(&c, tarry_imag(c.handles[0])));
}

PyObject *view_share(PyObject *x) {
    call c;
    if (!call_begin_exclusive(&c, "export", x))
        return NULL;
    array_object *owner = owner_of(c.target);
    tarry_array *handle = tarry_chain_share(owner->handle, c.target->chain);
    /* Calls that wait for their turn look at this under the GIL. */
    PyEval_RestoreThread(c.thread);
    if (owner->memory == MEMORY_PRIVATE && tarry_sharing_of(owner->handle) != TARRY_SHARING_NONE)
        owner->memory = MEMORY_EXPORTED;
    c.thread = PyEval_SaveThread();
    PyObject *alias = call_result(&c, handle);
    if (alias) {
        as_array(alias)->memory = MEMORY_SHARED;
        as_array(alias)->read_only = as_array(x)->read_only;
    }
    return alias;
}

/* ---- Changing shape in place ---- */

static int refuse_shape(const char *reason) {
    PyErr_Format(PyExc_AttributeError, "the shape cannot be set, since %s; use reshape", reason);
    return -1;
}

/* The chains of an owner's views, and the consumers of its memory, count on its shape. */
static int reshape_owner(array_object *x, const tarry_chain *chain, const view_layout *l) {
    if (x->view_count || x->memory != MEMORY_PRIVATE)
        return refuse_shape("the array has views or shares its memory");
    tarry_array *reshaped = tarry_chain_read(x->handle, chain), *former = x->handle;
    if (!reshaped) {
        raise_last_error();
        return -1;
    }
    x->handle = reshaped;
    tarry_chain_release(x->chain);
    PyMem_Free(x->strides);
    x->chain = NULL;
    x->strides = NULL;
    bool has_strides = view_set_strides(x, l->strides);
    tarry_release(former);
    if (!has_strides)
        PyErr_NoMemory();
    return has_strides ? 0 : -1;
}

int view_set_shape(PyObject *self, PyObject *shape, void *Py_UNUSED(closure)) {
    array_object *x = as_array(self);
    integer_list extents;
    if (!shape || x->is_scalar || recording_current.number)
        return refuse_shape(!shape         ? "an array must have one"
                            : x->is_scalar ? "this is a scalar"
                                           : "a function is being recorded");
    if (!parse_integers(shape, &extents))
        return -1;
    array_object *owner = owner_of(x);
    if (!turns_try_claim(owner))
        return refuse_shape("another thread is using the array");
    tarry_chain *chain = tarry_chain_reshape(view_chain(self), extents.count, extents.values);
    view_layout l;
    int failed = -1;
    if (!chain) {
        raise_last_error();
    } else if (!view_find_layout(&l, chain, owner->strides)) {
        refuse_shape("no strides describe the new one");
    } else if (!x->base) {
        failed = reshape_owner(x, chain, &l);
    } else {
        tarry_chain *former = x->chain;
        x->chain = chain;
        chain = former;
        view_drop_value(x);
        failed = 0;
    }
    turns_release_one(owner);
    tarry_chain_release(chain);
    return failed;
}

/* ---- The module's functions ---- */

static tarry_chain *add_step(PyObject *arguments, PyObject **x,
                             tarry_chain *(*step)(const tarry_chain *, int, const int64_t *)) {
    integer_list list;
    if (!PyArg_ParseTuple(arguments, "O&O&", parse_array, x, parse_integers, &list))
        return NULL;
    tarry_chain *chain = step(view_chain(*x), list.count, list.values);
    if (!chain)
        raise_last_error();
    return chain;
}

#define VIEW_FUNCTION(name)                                               \
    FUNCTION(name) {                                                      \
        PyObject *x;                                                      \
        tarry_chain *chain = add_step(arguments, &x, tarry_chain_##name); \
        return chain ? view_new(x, chain) : NULL;                         \
    }
VIEW_FUNCTION(permute_dims)
VIEW_FUNCTION(flip)
VIEW_FUNCTION(squeeze)

FUNCTION(transpose) {
    PyObject *x;
    return PyArg_ParseTuple(arguments, "O&", parse_array, &x) ? view_transpose(x) : NULL;
}

static bool normalize_axis(int *axis, int rank) {
    if (*axis < -rank || *axis >= rank) {
        PyErr_Format(PyExc_IndexError, "axis %d is out of range for %d axes", *axis, rank);
        return false;
    }
    *axis += *axis < 0 ? rank : 0;
    return true;
}

static bool parse_two_axes(PyObject *arguments, PyObject **x, int *first, int *second) {
    return PyArg_ParseTuple(arguments, "O&ii", parse_array, x, first, second) &&
           normalize_axis(first, array_rank(*x)) && normalize_axis(second, array_rank(*x));
}

FUNCTION(swap_axes) {
    PyObject *x;
    int first, second;
    if (!parse_two_axes(arguments, &x, &first, &second))
        return NULL;
    int64_t axes[TARRY_MAX_RANK];
    for (int axis = 0, rank = array_rank(x); axis < rank; axis++)
        axes[axis] = axis == first ? second : axis == second ? first : axis;
    return permuted(x, axes);
}

FUNCTION(move_axis) {
    PyObject *x;
    int from, to;
    if (!parse_two_axes(arguments, &x, &from, &to))
        return NULL;
    int64_t axes[TARRY_MAX_RANK];
    for (int axis = 0, rank = array_rank(x); axis < rank; axis++) {
        int other = axis - (axis > to);
        axes[axis] = axis == to ? from : other + (other >= from);
    }
    return permuted(x, axes);
}

FUNCTION(add_axis) {
    PyObject *x;
    int place;
    if (!PyArg_ParseTuple(arguments, "O&i", parse_array, &x, &place) ||
        !normalize_axis(&place, array_rank(x) + 1))
        return NULL;
    int rank = array_rank(x) + 1;
    int64_t shape[TARRY_MAX_RANK + 1];
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = axis == place ? 1 : array_shape(x)[axis - (axis > place)];
    return view_new(x, tarry_chain_reshape(view_chain(x), rank, shape));
}

/* A view that may repeat elements. It takes over the chain. */
static PyObject *read_only_view(PyObject *x, tarry_chain *chain) {
    if (!as_array(x)->is_scalar)
        return as_read_only(view_new(x, chain));
    /* A view of the scalar's copy has a broadcast's strides, which decide whether `ravel` copies. */
    PyObject *copy = view_copy(x, tarry_chain_slice(view_chain(x), 0, NULL), false);
    if (!copy) {
        tarry_chain_release(chain);
        return NULL;
    }
    PyObject *view = view_new(copy, chain);
    Py_DECREF(copy);
    return as_read_only(view);
}

FUNCTION(broadcast_to) {
    PyObject *x;
    tarry_chain *chain = add_step(arguments, &x, tarry_chain_broadcast_to);
    return chain ? read_only_view(x, chain) : NULL;
}

FUNCTION(windows) {
    PyObject *x;
    tarry_chain *chain = add_step(arguments, &x, tarry_chain_windows);
    return chain ? read_only_view(x, chain) : NULL;
}

FUNCTION(reshape) {
    PyObject *x;
    view_layout l;
    tarry_chain *chain = add_step(arguments, &x, tarry_chain_reshape);
    if (!chain)
        return NULL;
    return view_find_layout(&l, chain, owner_of(as_array(x))->strides) ? view_new(x, chain)
                                                                       : view_copy(x, chain, false);
}

/* A view even where no strides describe it. */
FUNCTION(reshape_view) {
    PyObject *x;
    tarry_chain *chain = add_step(arguments, &x, tarry_chain_reshape);
    return chain ? view_new(x, chain) : NULL;
}

FUNCTION(ravel) {
    PyObject *x;
    view_layout l;
    if (!PyArg_ParseTuple(arguments, "O&", parse_array, &x))
        return NULL;
    tarry_chain *chain = tarry_chain_reshape(view_chain(x), TARRY_DIMS(-1));
    bool is_view = view_find_layout(&l, chain, owner_of(as_array(x))->strides) &&
                   view_is_row_major(1, l.shape, l.strides);
    return is_view ? view_new(x, chain) : view_copy(x, chain, false);
}

FUNCTION(bitcast) {
    PyObject *x;
    tarry_dtype dtype;
    if (!PyArg_ParseTuple(arguments, "O&O&", parse_array, &x, parse_dtype, &dtype))
        return NULL;
    return view_new(x, tarry_chain_bitcast(view_chain(x), dtype));
}

/* A plain array with x's value: writable, no view and no scalar. Nothing is copied. */
FUNCTION(as_new) {
    BEGIN("as_new", 1, "O&", parse_array, operands);
    return call_result(&c, tarry_retain(c.handles[0]));
}

/* Those that NumPy's would have, in elements; 0 along an axis of extent 1. None if no strides describe it. */
FUNCTION(strides_of) {
    PyObject *x;
    view_layout l;
    if (!PyArg_ParseTuple(arguments, "O&", parse_array, &x))
        return NULL;
    const tarry_chain *chain = view_chain(x);
    if (!chain)
        return raise_last_error();
    return view_find_layout(&l, chain, owner_of(as_array(x))->strides) ? integer_tuple(l.rank, l.strides)
                                                                       : Py_NewRef(Py_None);
}

FUNCTION(have_one_base) {
    PyObject *x, *y;
    if (!PyArg_ParseTuple(arguments, "O&O&", parse_array, &x, parse_array, &y))
        return NULL;
    return PyBool_FromLong(owner_of(as_array(x)) == owner_of(as_array(y)));
}

PyMethodDef view_functions[] = {
    FUNCTION_ROW(permute_dims),
    FUNCTION_ROW(transpose),
    FUNCTION_ROW(swap_axes),
    FUNCTION_ROW(move_axis),
    FUNCTION_ROW(add_axis),
    FUNCTION_ROW(flip),
    FUNCTION_ROW(squeeze),
    FUNCTION_ROW(broadcast_to),
    FUNCTION_ROW(windows),
    FUNCTION_ROW(reshape),
    FUNCTION_ROW(ravel),
    FUNCTION_ROW(bitcast),
    FUNCTION_ROW(as_new),
    FUNCTION_ROW(strides_of),
    FUNCTION_ROW(have_one_base),
    FUNCTION_ROW(reshape_view),
    {0},
};
