/* The frame around a call into the library: operands, exclusion between threads, the GIL and errors. */
#include "core.h"

#include <time.h>

/* A deleter or the collector may run finalizers inside a call. They must not wait for that call's arrays. */
static _Thread_local int open_calls;

PyObject *raise_last_error(void) {
    PyObject *type = PyExc_RuntimeError;
    switch (tarry_last_status()) {
    case TARRY_ERROR_CALLBACK: return raise_host_error();
    case TARRY_ERROR_ARGUMENT:
    case TARRY_ERROR_SHAPE:
    case TARRY_ERROR_FORMAT: type = PyExc_ValueError; break;
    case TARRY_ERROR_DTYPE: type = PyExc_TypeError; break;
    case TARRY_ERROR_INDEX: type = PyExc_IndexError; break;
    case TARRY_ERROR_OVERFLOW: type = PyExc_OverflowError; break;
    case TARRY_ERROR_MEMORY: type = PyExc_MemoryError; break;
    case TARRY_ERROR_IO: type = PyExc_OSError; break;
    }
    /* A message may quote a path, which need not be UTF-8. */
    PyErr_Format(type, "%s", tarry_last_error());
    tarry_clear_error();
    return NULL;
}

void collect_garbage(tarry_device *Py_UNUSED(device), int64_t Py_UNUSED(bytes), void *Py_UNUSED(context)) {
    if (!Py_IsInitialized())
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    int was_enabled = PyGC_Enable();
    PyGC_Collect();
    if (!was_enabled)
        PyGC_Disable();
    PyGILState_Release(state);
}

/* Returns false for anything but a Python number that a weak scalar can hold. */
static bool weak_scalar(PyObject *object, const tarry_array **handle) {
    if (PyFloat_CheckExact(object)) {
        *handle = tarry_float(PyFloat_AsDouble(object));
    } else if (PyBool_Check(object)) {
        *handle = tarry_bool(object == Py_True);
    } else if (PyComplex_CheckExact(object)) {
        *handle = tarry_complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
    } else if (PyLong_CheckExact(object)) {
        int overflow;
        int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
        uint64_t large = overflow ? PyLong_AsUnsignedLongLong(object) : 0;
        if (overflow && PyErr_Occurred()) {
            PyErr_Clear();
            return false;
        }
        *handle = overflow ? tarry_uint(large) : tarry_int(value);
    } else {
        return false;
    }
    return true;
}

static bool add_plain_operand(call *c, PyObject *object) {
    if (Py_IS_TYPE(object, package.array_type))
        c->arrays[c->count++] = as_array(Py_NewRef(object));
    else if (weak_scalar(object, &c->handles[c->count]))
        c->arrays[c->count++] = NULL;
    else
        return false;
    return true;
}

/* The package converts lists, NumPy's objects and huge integers, to suit an array beside them. */
static bool add_other_operand(call *c, const char *name, Py_ssize_t count, PyObject *const *operands) {
    PyObject *object = operands[c->count], *beside = c->target ? (PyObject *)c->target : Py_None;
    for (Py_ssize_t i = 0; i < count; i++)
        if (is_array(operands[i]))
            beside = operands[i];
    PyObject *converted = PyObject_CallFunction(package.operand, "OOs", object, beside, name);
    if (!converted)
        return false;
    c->declined = !add_plain_operand(c, converted);
    Py_DECREF(converted);
    if (c->declined)
        PyErr_Format(PyExc_TypeError, "%s: expected an array or a number, not %R", name, Py_TYPE(object));
    return !c->declined;
}

static void drop_operands(call *c) {
    for (int i = 0; i < c->count; i++) {
        if (c->arrays[i])
            Py_DECREF(c->arrays[i]);
        else
            tarry_release((tarry_array *)c->handles[i]);
    }
    if (c->handles != c->inline_handles)
        PyMem_Free(c->handles);
}

/* Calls that only read let a waiting write go first, or a stream of them could starve it. */
static bool must_wait(const call *c) {
    for (int i = 0; c->writes && i < c->count; i++)
        if (c->arrays[i] && c->writes[i] && c->arrays[i]->readers)
            return true;
    for (int i = 0; i < c->count; i++)
        if (c->arrays[i] && (c->arrays[i]->writing || (c->arrays[i]->waiting_writers && !c->target)))
            return true;
    return c->target && (c->target->readers || c->target->writing);
}

/* A call claims all of its arrays at once, under the GIL, so two calls cannot wait for each other. */
static bool wait_for_turn(call *c) {
    if (open_calls) {
        PyErr_SetString(PyExc_RuntimeError, "a finalizer cannot wait for an array that is in use");
        return false;
    }
    bool interrupted = false;
    while (!interrupted && must_wait(c)) {
        if (c->target)
            c->target->waiting_writers++;
        PyThreadState *thread = PyEval_SaveThread();
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
        PyEval_RestoreThread(thread);
        if (c->target)
            c->target->waiting_writers--;
        interrupted = PyErr_CheckSignals();
    }
    return !interrupted;
}

static bool make_room(call *c, Py_ssize_t count) {
    c->handles = c->inline_handles;
    c->arrays = c->inline_arrays;
    if (count <= CALL_INLINE_OPERANDS)
        return true;
    c->handles = count <= INT_MAX ? PyMem_Calloc((size_t)count, 2 * sizeof(void *)) : NULL;
    if (c->handles)
        c->arrays = (array_object **)(c->handles + count);
    else
        PyErr_NoMemory();
    return c->handles;
}

static bool begin(call *c, const char *name, Py_ssize_t count, PyObject *const *operands, PyObject *target,
                  const bool *writes) {
    c->writes = writes;
    c->count = 0;
    c->target = as_array(target);
    c->declined = false;
    bool ready = make_room(c, count);
    while (ready && c->count < count)
        ready = add_plain_operand(c, operands[c->count]) || add_other_operand(c, name, count, operands);
    if (!ready || (must_wait(c) && !wait_for_turn(c))) {
        drop_operands(c);
        return false;
    }
    for (int i = 0; i < c->count; i++) {
        if (c->arrays[i]) {
            c->handles[i] = c->arrays[i]->handle;
            c->arrays[i]->readers++;
            c->arrays[i]->writing |= writes && writes[i];
            c->arrays[i]->unread_write = false;
        }
    }
    if (c->target)
        c->target->writing = true;
    open_calls++;
    c->thread = PyEval_SaveThread();
    return true;
}

bool call_begin(call *c, const char *name, Py_ssize_t count, PyObject *const *operands, PyObject *target) {
    return begin(c, name, count, operands, target, NULL);
}

bool call_begin_writing(call *c, const char *name, Py_ssize_t count, PyObject *const *operands,
                        const bool *writes) {
    return begin(c, name, count, operands, NULL, writes);
}

static void end_write(array_object *array, bool succeeded) {
    array->writing = false;
    if (succeeded && array->is_view)
        array->unread_write = tarry_sharing_of(array->handle) == TARRY_SHARING_NONE;
}

/* `replacement`, if given, becomes the target's handle before any other thread can see the target. */
static bool finish(call *c, bool succeeded, tarry_array *replacement) {
    PyEval_RestoreThread(c->thread);
    open_calls--;
    for (int i = 0; i < c->count; i++)
        if (c->arrays[i])
            c->arrays[i]->readers--;
    tarry_array *replaced = NULL;
    if (replacement) {
        replaced = c->target->handle;
        c->target->handle = replacement;
    }
    if (c->target)
        end_write(c->target, succeeded);
    for (int i = 0; c->writes && i < c->count; i++)
        if (c->arrays[i] && c->writes[i])
            end_write(c->arrays[i], succeeded);
    tarry_release(replaced);
    drop_operands(c);
    if (!succeeded)
        raise_last_error();
    return succeeded;
}

bool call_end(call *c, bool succeeded) { return finish(c, succeeded, NULL); }

PyObject *call_status(call *c, tarry_status status) {
    return call_end(c, status == TARRY_OK) ? Py_NewRef(Py_None) : NULL;
}

PyObject *call_replace(call *c, tarry_array *result) {
    return finish(c, result, tarry_keep(result)) ? Py_NewRef(Py_None) : NULL;
}

PyObject *call_result(call *c, tarry_array *result) {
    return call_end(c, tarry_keep(result)) ? array_adopt(result) : NULL;
}

PyObject *call_view(call *c, tarry_array *result) {
    PyObject *view = call_result(c, result);
    if (view)
        as_array(view)->is_view = true;
    return view;
}
