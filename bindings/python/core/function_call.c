/* Calling a recorded function. The package chooses the recording, and builds the containers. */
#include "function.h"

/* The recording assumed that the inputs are owners, and that no two are the same. That matters only if one is
 * written, or if a view of one is returned. */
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

PyMethodDef function_call_functions[] = {FUNCTION_ROW(function_call), {0}};
