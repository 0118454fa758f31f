/* Recording and calling functions. The package chooses the recording, and builds the containers. */
#include "core.h"

#include <string.h>

#define FUNCTION_CAPSULE "tarry_function"

/* What an owner is besides its value. */
typedef struct traits {
    bool is_scalar, read_only;
    int64_t *strides;
} traits;

/* One array that a call returns: an input or an output, or a view of one. */
typedef struct result {
    int source;         /* counts the inputs, and then the outputs */
    tarry_chain *chain; /* NULL if it is the source itself */
    bool read_only;
} result;

typedef struct function {
    tarry_function *recorded;
    int input_count, output_count, result_count;
    bool writes_any;
    bool *writes; /* by input */
    traits *outputs;
    result *results;
} function;

/* ---- Recording ---- */

typedef struct recording {
    uint64_t number;
    PyObject *placeholders; /* a list, by input */
    PyObject *outside;      /* a list of the owners from before the recording, whose placeholders come last */
    PyObject *made;         /* a list that keeps alive what a call borrows */
    PyObject *born;         /* a list of weak references to all the arrays that were made in it */
} recording;

int functions_being_recorded;
static _Thread_local recording current;

uint64_t function_recording_number(void) { return current.number; }

bool function_note_array(PyObject *x) {
    if (!(as_array(x)->recording = current.number))
        return true;
    PyObject *reference = PyWeakref_NewRef(x, NULL);
    bool is_noted = reference && !PyList_Append(current.born, reference);
    Py_XDECREF(reference);
    return is_noted;
}

/* A new owner that behaves as x does. It is never given another handle, so that writes reach the library's.
 */
static PyObject *add_placeholder(PyObject *x) {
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
    if (PyErr_Occurred() || PyList_Append(current.placeholders, placeholder))
        Py_CLEAR(placeholder);
    return placeholder;
}

/* Borrowed. */
static PyObject *placeholder_for_outside(PyObject *owner) {
    Py_ssize_t count = PyList_Size(current.outside), first = PyList_Size(current.placeholders) - count;
    for (Py_ssize_t i = 0; i < count; i++)
        if (PyList_GetItem(current.outside, i) == owner)
            return PyList_GetItem(current.placeholders, first + i);
    PyObject *placeholder = add_placeholder(owner);
    Py_XDECREF(placeholder);
    return placeholder && !PyList_Append(current.outside, owner) ? placeholder : NULL;
}

PyObject *function_stand_in(PyObject *x) {
    array_object *owner = owner_of(as_array(x));
    if (!current.number || owner->recording == current.number)
        return x;
    PyObject *placeholder = ensure_handle(owner) ? placeholder_for_outside((PyObject *)owner) : NULL;
    if (!placeholder || !as_array(x)->base)
        return placeholder;
    PyObject *view = view_new(placeholder, tarry_chain_slice(as_array(x)->chain, 0, NULL));
    if (!view)
        return NULL;
    as_array(view)->read_only = as_array(x)->read_only;
    int failed = PyList_Append(current.made, view);
    Py_DECREF(view);
    return failed ? NULL : view;
}

static void close_recording(void) {
    recording closed = current;
    current = (recording){0};
    functions_being_recorded--;
    Py_XDECREF(closed.placeholders);
    Py_XDECREF(closed.outside);
    Py_XDECREF(closed.made);
    Py_XDECREF(closed.born);
}

FUNCTION(function_cancel) {
    (void)arguments;
    if (current.number) {
        tarry_function_release(tarry_function_end(0, NULL));
        close_recording();
    }
    return Py_NewRef(Py_None);
}

/* Gives a list of placeholders for the arrays, and the recording's lists `outside` and `born`. */
FUNCTION(function_begin) {
    static uint64_t begun;
    PyObject *arrays;
    if (!PyArg_ParseTuple(arguments, "O!", &PyList_Type, &arrays))
        return NULL;
    if (tarry_function_begin())
        return raise_last_error();
    functions_being_recorded++;
    current = (recording){++begun, PyList_New(0), PyList_New(0), PyList_New(0), PyList_New(0)};
    bool is_ready = current.placeholders && current.outside && current.made && current.born;
    for (Py_ssize_t i = 0; is_ready && i < PyList_Size(arrays); i++) {
        PyObject *placeholder = add_placeholder(PyList_GetItem(arrays, i));
        is_ready = placeholder;
        Py_XDECREF(placeholder);
    }
    return is_ready
               ? Py_BuildValue("NOO", PySequence_List(current.placeholders), current.outside, current.born)
               : NULL;
}

FUNCTION(is_recording) {
    (void)arguments;
    return PyBool_FromLong(current.number != 0);
}

static void free_function(function *f) {
    tarry_function_release(f->recorded);
    for (int i = 0; i < f->output_count; i++)
        PyMem_Free(f->outputs[i].strides);
    for (int i = 0; i < f->result_count; i++)
        tarry_chain_release(f->results[i].chain);
    PyMem_Free(f->writes);
    PyMem_Free(f->outputs);
    PyMem_Free(f->results);
    PyMem_Free(f);
}

static void destroy_capsule(PyObject *capsule) {
    free_function(PyCapsule_GetPointer(capsule, FUNCTION_CAPSULE));
}

static Py_ssize_t index_of(PyObject *list, const void *item) {
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++)
        if (PyList_GetItem(list, i) == item)
            return i;
    return -1;
}

/* `sources` lists the placeholders, and then the owners that are outputs. */
static bool add_result(function *f, PyObject *sources, PyObject *x) {
    array_object *owner = owner_of(as_array(x));
    Py_ssize_t source = index_of(sources, owner);
    if (source < 0) {
        traits *own = &f->outputs[f->output_count++];
        *own = (traits){owner->is_scalar, owner->read_only, NULL};
        size_t bytes = (size_t)tarry_rank(owner->handle) * sizeof(int64_t);
        if (owner->strides && !(own->strides = PyMem_Malloc(bytes)))
            return PyErr_NoMemory();
        if (owner->strides)
            memcpy(own->strides, owner->strides, bytes);
        source = PyList_Size(sources);
        if (PyList_Append(sources, (PyObject *)owner))
            return false;
    }
    result *added = &f->results[f->result_count++];
    *added = (result){(int)source, NULL, as_array(x)->read_only};
    return !as_array(x)->base || (added->chain = tarry_chain_slice(as_array(x)->chain, 0, NULL)) ||
           raise_last_error();
}

static bool end_recording(function *f, PyObject *sources) {
    const tarry_array **handles = PyMem_Calloc((size_t)f->output_count, sizeof(tarry_array *));
    if (!handles)
        return PyErr_NoMemory();
    for (int i = 0; i < f->output_count; i++)
        handles[i] = as_array(PyList_GetItem(sources, f->input_count + i))->handle;
    f->recorded = tarry_function_end(f->output_count, handles);
    PyMem_Free((void *)handles);
    if (!f->recorded)
        raise_last_error();
    close_recording();
    for (int i = 0; f->recorded && i < f->input_count; i++)
        f->writes_any |= f->writes[i] = tarry_function_writes(f->recorded, i);
    return f->recorded;
}

/* A view that is the last to see its base becomes an output itself. */
static bool describe_results(function *f, PyObject *arrays) {
    Py_ssize_t count = PyList_Size(arrays);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *x = function_stand_in(PyList_GetItem(arrays, i));
        if (!x || PyList_SetItem(arrays, i, Py_NewRef(x)))
            return false;
        view_settle(as_array(x));
    }
    f->input_count = (int)PyList_Size(current.placeholders);
    f->writes = PyMem_Calloc((size_t)f->input_count, sizeof(bool));
    f->outputs = PyMem_Calloc((size_t)count, sizeof(traits));
    f->results = PyMem_Calloc((size_t)count, sizeof(result));
    if (!f->writes || !f->outputs || !f->results)
        return PyErr_NoMemory();
    PyObject *sources = PySequence_List(current.placeholders);
    bool is_done = sources;
    for (Py_ssize_t i = 0; is_done && i < count; i++)
        is_done = add_result(f, sources, PyList_GetItem(arrays, i));
    is_done = is_done && end_recording(f, sources);
    Py_XDECREF(sources);
    return is_done;
}

FUNCTION(function_end) {
    PyObject *arrays;
    if (!PyArg_ParseTuple(arguments, "O!", &PyList_Type, &arrays))
        return NULL;
    function *f = PyMem_Calloc(1, sizeof *f);
    if (!f)
        return PyErr_NoMemory();
    PyObject *capsule =
        describe_results(f, arrays) ? PyCapsule_New(f, FUNCTION_CAPSULE, destroy_capsule) : NULL;
    if (!capsule)
        free_function(f);
    return capsule;
}

FUNCTION(fresh_seed) {
    (void)arguments;
    uint64_t seed;
    return tarry_fresh_seed(&seed) ? raise_last_error() : PyLong_FromUnsignedLongLong(seed);
}

/* ---- Calling ---- */

/* The recording took the inputs to be apart, and to be owners. That shows only if one is written, or if a
 * view of one is returned. */
static bool fits_recording(const function *f, PyObject *const *inputs) {
    bool fits = true;
    for (const result *r = f->results; r < f->results + f->result_count; r++)
        fits &= !r->chain || r->source >= f->input_count || !as_array(inputs[r->source])->base;
    if (!f->writes_any)
        return fits;
    for (int i = 0; i < f->input_count; i++)
        owner_of(as_array(inputs[i]))->mentions++;
    for (int i = 0; i < f->input_count; i++)
        fits &= !f->writes[i] || owner_of(as_array(inputs[i]))->mentions == 1;
    for (int i = 0; i < f->input_count; i++)
        owner_of(as_array(inputs[i]))->mentions = 0;
    return fits;
}

/* A graph keeps the addresses of its arrays. */
static bool share_for_good(PyObject *x) {
    call c;
    if (!call_begin_exclusive(&c, "function", x) || !call_end(&c, true))
        return false;
    array_object *owner = owner_of(as_array(x));
    owner->memory = owner->memory == MEMORY_CONSTANT ? MEMORY_CONSTANT : MEMORY_SHARED;
    return true;
}

static void share_views(call *c) {
    for (int i = 0; i < c->count; i++) {
        const array_object *x = c->operands[i].array;
        if (x->base) {
            tarry_release(c->operands[i].own);
            c->handles[i] = c->operands[i].own = tarry_chain_share(x->base->handle, x->chain);
        }
    }
}

/* The library has written to a view's value, which then goes to its base. */
static tarry_status write_views(const function *f, const call *c) {
    tarry_status status = TARRY_OK;
    for (int i = 0; !status && i < c->count; i++) {
        const array_object *x = c->operands[i].array;
        if (f->writes[i] && x->base)
            status = tarry_chain_assign(x->base->handle, x->chain, c->handles[i]);
    }
    return status;
}

/* What stands on memory that another library may write is computed now. */
static tarry_status read_shared_inputs(const function *f, const call *c, tarry_array *const *outputs) {
    bool any = false;
    for (int i = 0; i < c->count; i++)
        any |= array_may_change(c->operands[i].array);
    if (!any)
        return TARRY_OK;
    tarry_status status = tarry_eval_many(f->output_count, (const tarry_array *const *)outputs);
    for (int i = 0; !status && i < c->count; i++)
        if (array_may_change(c->operands[i].array))
            status = tarry_detach(owner_of(c->operands[i].array)->handle);
    return status;
}

/* Gives handles for the outputs. */
static bool run(const function *f, PyObject *const *inputs, tarry_array **outputs, bool is_captured) {
    for (int i = 0; is_captured && i < f->input_count; i++)
        if (!share_for_good(inputs[i]))
            return false;
    call c;
    if (!call_begin_writing(&c, "function", f->input_count, inputs, f->writes))
        return false;
    if (is_captured)
        share_views(&c);
    tarry_status status =
        tarry_function_call(f->recorded, c.count, (tarry_array *const *)c.handles, f->output_count, outputs);
    if (!status && !is_captured && !(status = write_views(f, &c))) {
        call_release_own_handles(&c);
        status = read_shared_inputs(f, &c, outputs);
    }
    return call_end(&c, !status);
}

/* Puts an owner for each output after the inputs. It takes over the handles. */
static bool adopt_outputs(const function *f, tarry_array **outputs, PyObject **sources, bool is_captured) {
    for (int i = 0; i < f->output_count; i++) {
        array_object *x = as_array(sources[f->input_count + i] = array_adopt(outputs[i]));
        outputs[i] = NULL;
        if (!x)
            return false;
        x->is_scalar = f->outputs[i].is_scalar;
        x->read_only = f->outputs[i].read_only;
        x->memory = is_captured ? MEMORY_SHARED : MEMORY_PRIVATE;
        if (!view_set_strides(x, f->outputs[i].strides))
            return PyErr_NoMemory();
    }
    return true;
}

static PyObject *list_results(const function *f, PyObject *const *sources) {
    PyObject *results = PyTuple_New(f->result_count);
    for (int i = 0; results && i < f->result_count; i++) {
        const result *r = &f->results[i];
        PyObject *x = r->chain ? view_new(sources[r->source], tarry_chain_slice(r->chain, 0, NULL))
                               : Py_NewRef(sources[r->source]);
        if (x && r->chain)
            as_array(x)->read_only = r->read_only;
        if (!x || PyTuple_SetItem(results, i, x))
            Py_CLEAR(results);
    }
    return results;
}

static PyObject *call_with(const function *f, PyObject **sources, tarry_array **outputs, PyObject *graphs,
                           PyObject *capsule) {
    if (!fits_recording(f, sources))
        return Py_NewRef(Py_None);
    bool is_captured = tarry_function_is_capturing(f->recorded) > 0;
    if ((is_captured && PySet_Add(graphs, capsule)) || !run(f, sources, outputs, is_captured) ||
        !adopt_outputs(f, outputs, sources, is_captured))
        return NULL;
    return list_results(f, sources);
}

/* Gives a tuple of the results, or None if the plain code must run instead. If the call is captured into a
 * graph, the function is added to a set. */
FUNCTION(function_call) {
    PyObject *capsule, *inputs, *graphs;
    if (!PyArg_ParseTuple(arguments, "OO!O", &capsule, &PyList_Type, &inputs, &graphs))
        return NULL;
    const function *f = PyCapsule_GetPointer(capsule, FUNCTION_CAPSULE);
    if (!f)
        return NULL;
    /* Another thread may have assigned to a name since it was checked. */
    for (int i = 0; i < f->input_count; i++)
        if (!is_array(PyList_GetItem(inputs, i)))
            return Py_NewRef(Py_None);
    PyObject **sources = PyMem_Calloc((size_t)f->input_count + 2 * (size_t)f->output_count, sizeof(void *));
    if (!sources)
        return PyErr_NoMemory();
    tarry_array **outputs = (tarry_array **)(sources + f->input_count + f->output_count);
    for (int i = 0; i < f->input_count; i++)
        sources[i] = PyList_GetItem(inputs, i);
    PyObject *results = call_with(f, sources, outputs, graphs, capsule);
    for (int i = 0; i < f->output_count; i++) {
        tarry_release(outputs[i]);
        Py_XDECREF(sources[f->input_count + i]);
    }
    PyMem_Free((void *)sources);
    return results;
}

PyMethodDef function_functions[] = {
    FUNCTION_ROW(function_begin),
    FUNCTION_ROW(function_cancel),
    FUNCTION_ROW(function_end),
    FUNCTION_ROW(function_call),
    FUNCTION_ROW(is_recording),
    FUNCTION_ROW(fresh_seed),
    {0},
};
