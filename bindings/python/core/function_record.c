/* Beginning and ending the recording of a function. The package flattens its arguments and results. */
#include "function.h"

#include <string.h>

FUNCTION(function_cancel) {
    (void)arguments;
    if (recording_current.number) {
        tarry_function_release(tarry_function_end(0, NULL));
        recording_close();
    }
    return Py_NewRef(Py_None);
}

/* Gives a list of placeholders for the arrays, and the recording's lists `outside` and `born`. */
FUNCTION(function_begin) {

    PyObject *arrays;
    if (!PyArg_ParseTuple(arguments, "O!", &PyList_Type, &arrays))
        return NULL;
    if (tarry_function_begin())
        return raise_last_error();
    function_uses_other_dtypes = false;
    bool is_ready = recording_open();
    for (Py_ssize_t i = 0; is_ready && i < PyList_Size(arrays); i++) {
        PyObject *placeholder = placeholder_add(PyList_GetItem(arrays, i));
        is_ready = placeholder;
        Py_XDECREF(placeholder);
    }
    return is_ready ? Py_BuildValue("NOO", PySequence_List(recording_current.placeholders),
                                    recording_current.outside, recording_current.born)
                    : NULL;
}

FUNCTION(is_recording) {
    (void)arguments;
    return PyBool_FromLong(recording_current.number != 0);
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
    recording_close();
    for (int i = 0; f->recorded && i < f->input_count; i++)
        f->writes_any |= f->writes[i] = tarry_function_writes(f->recorded, i);
    return f->recorded;
}

/* A view that is the last to see its base becomes an output itself. */
static bool describe_results(function *f, PyObject *arrays) {
    Py_ssize_t count = PyList_Size(arrays);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *x = placeholder_stand_in(PyList_GetItem(arrays, i));
        if (!x || PyList_SetItem(arrays, i, Py_NewRef(x)))
            return false;
        view_settle(as_array(x));
    }
    f->input_count = (int)PyList_Size(recording_current.placeholders);
    f->writes = PyMem_Calloc((size_t)f->input_count, sizeof(bool));
    f->outputs = PyMem_Calloc((size_t)count, sizeof(traits));
    f->results = PyMem_Calloc((size_t)count, sizeof(result));
    if (!f->writes || !f->outputs || !f->results)
        return PyErr_NoMemory();
    PyObject *sources = PySequence_List(recording_current.placeholders);
    bool is_done = sources;
    for (Py_ssize_t i = 0; is_done && i < count; i++)
        is_done = add_result(f, sources, PyList_GetItem(arrays, i));
    is_done = is_done && end_recording(f, sources);
    Py_XDECREF(sources);
    return is_done;
}

/* Gives the function, and `function_uses_other_dtypes`. */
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
    return capsule ? Py_BuildValue("NN", capsule, PyBool_FromLong(function_uses_other_dtypes)) : NULL;
}

FUNCTION(fresh_seed) {
    (void)arguments;
    uint64_t seed;
    return tarry_fresh_seed(&seed) ? raise_last_error() : PyLong_FromUnsignedLongLong(seed);
}

PyMethodDef function_record_functions[] = {
    FUNCTION_ROW(function_begin), FUNCTION_ROW(function_cancel), FUNCTION_ROW(function_end),

    FUNCTION_ROW(is_recording),   FUNCTION_ROW(fresh_seed),      {0},
};
