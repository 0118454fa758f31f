/* The frame around a call into the library: operands, the GIL, shared memory and results. */
#include "core.h"

static bool add_plain_operand(call *c, PyObject *object) {
    call_operand *operand = &c->operands[c->count];
    *operand = (call_operand){0};
    if (Py_IS_TYPE(object, package.array_type))
        operand->array = as_array(Py_NewRef(object));
    else if (!number_borrow(object, operand))
        return false;
    c->count++;
    return true;
}

static PyObject *as_python_number(PyObject *scalar, tarry_dtype dtype) {
    switch (tarry_dtype_kind(dtype)) {
    case TARRY_KIND_BOOL: return PyBool_FromLong(PyObject_IsTrue(scalar));
    case TARRY_KIND_FLOAT: return PyNumber_Float(scalar);
    case TARRY_KIND_COMPLEX: return PyObject_CallFunctionObjArgs((PyObject *)&PyComplex_Type, scalar, NULL);
    default: return PyNumber_Long(scalar);
    }
}

/* A constant with the value and dtype of one of NumPy's scalars, on the device of the array `beside`. */
static PyObject *constant_from_scalar(PyObject *scalar, tarry_dtype dtype, PyObject *beside) {
    PyObject *number = as_python_number(scalar, dtype), *result = NULL;
    device_enter(owner_of(as_array(beside))->handle);
    call c;
    if (number && call_begin(&c, "full", 1, &number, NULL))
        result = call_result(&c, tarry_full(0, NULL, c.handles[0], dtype));
    device_leave();
    Py_XDECREF(number);
    return result;
}

/* The package converts lists, NumPy's objects and huge integers, to suit an array beside them. */
static bool add_other_operand(call *c, const char *name, Py_ssize_t count, PyObject *const *operands) {
    PyObject *object = operands[c->count], *beside = c->target ? (PyObject *)c->target : Py_None;
    for (Py_ssize_t i = 0; i < count; i++)
        if (is_array(operands[i]))
            beside = operands[i];
    /* A scalar that is stored in another dtype must fit there. */
    tarry_dtype own = beside == Py_None ? -1 : number_dtype_of_scalar(object);
    bool keeps_dtype = own >= 0 && (!c->target || c->is_operator || own == array_dtype(beside));
    PyObject *converted =
        keeps_dtype ? constant_from_scalar(object, own, beside)
                    : PyObject_CallFunction(package.operand, "OOsi", object, beside, name, c->is_operator);
    if (!converted)
        return false;
    c->declined = !add_plain_operand(c, converted);
    Py_DECREF(converted);
    if (c->declined)
        PyErr_Format(PyExc_TypeError, "%s: expected an array or a number, not %R", name, Py_TYPE(object));
    return !c->declined;
}

/* Needs no GIL. */
void call_release_own_handles(call *c) {
    for (call_operand *operand = c->operands; operand < c->operands + c->count; operand++) {
        tarry_release(operand->own);
        operand->own = NULL;
    }
}

static void drop_operands(call *c) {
    call_release_own_handles(c);
    for (int i = 0; i < c->count; i++) {
        if (c->operands[i].kept)
            c->operands[i].kept->borrowers--;
        Py_XDECREF((PyObject *)c->operands[i].array);
    }
    if (c->operands != c->inline_operands)
        PyMem_Free(c->operands);
}

static bool make_room(call *c, Py_ssize_t count) {
    c->handles = c->inline_handles;
    c->operands = c->inline_operands;
    if (count <= CALL_INLINE_OPERANDS)
        return true;
    c->operands =
        count <= INT_MAX ? PyMem_Calloc((size_t)count, sizeof(call_operand) + sizeof(void *)) : NULL;
    if (c->operands)
        c->handles = (const tarry_array **)(c->operands + count);
    else
        PyErr_NoMemory();
    return c->operands;
}

/* Views of what is written drop the values that they keep. Those would be stale afterwards, and would make
 * the write copy the memory that they read. */
static void prepare_writes(const call *c) {
    if (c->target) {
        view_drop_values(owner_of(c->target));
        view_chain((PyObject *)c->target);
    }
    for (int i = 0; c->writes && i < c->count; i++)
        if (c->writes[i])
            view_drop_values(owner_of(c->operands[i].array));
}

static void release_gil_and_take_handles(call *c) {
    for (int i = 0; i < c->count; i++) {
        const call_operand *x = &c->operands[i];
        c->handles[i] = x->array ? x->array->handle : x->kept ? x->kept->handle : x->own;
    }
    c->thread = PyEval_SaveThread();
    for (int i = 0; i < c->count; i++) {
        const array_object *x = c->operands[i].array;
        if (x && !c->handles[i])
            c->handles[i] = c->operands[i].own = tarry_chain_read(x->base->handle, x->chain);
    }
}

static bool take_stand_ins(call *c) {
    for (call_operand *operand = c->operands; operand < c->operands + c->count; operand++) {
        PyObject *given = (PyObject *)operand->array, *stand_in = given ? placeholder_stand_in(given) : NULL;
        if (given && !stand_in)
            return false;
        operand->array = as_array(Py_XNewRef(stand_in));
        Py_XDECREF(given);
    }
    return !c->target || (c->target = as_array(placeholder_stand_in((PyObject *)c->target)));
}

static bool begin(call *c, const char *name, Py_ssize_t count, PyObject *const *operands, PyObject *target,
                  const bool *writes) {
    c->writes = writes;
    c->count = 0;
    c->target = as_array(target);
    bool ready = make_room(c, count) && (!(target || writes) || check_outside_signal_handler());
    while (ready && c->count < count)
        ready = add_plain_operand(c, operands[c->count]) || add_other_operand(c, name, count, operands);
    for (int i = 0; ready && i < c->count; i++)
        ready = ensure_handle(c->operands[i].array);
    ready = ready && ensure_handle(c->target) && (!functions_being_recorded || take_stand_ins(c));
    for (int i = 0; ready && i < c->count; i++)
        if (c->operands[i].array)
            view_settle(c->operands[i].array);
    if (ready && target)
        view_settle(c->target);
    if (!ready || !turns_claim(c)) {
        drop_operands(c);
        return false;
    }
    prepare_writes(c);
    release_gil_and_take_handles(c);
    return true;
}

static bool check_writable(const char *name, PyObject *x) {
    if (as_array(x)->read_only)
        PyErr_Format(
            PyExc_ValueError, "%s: the array is read-only; write to x.copy(). Tarry cannot write to %s", name,
            as_array(x)->is_scalar
                ? "a scalar that has been hashed, or a real one's imaginary part"
                : "the result of frombuffer, a broadcast, a sliding window, a diagonal, a real array's "
                  "imaginary part, or another library's array in a recorded function");
    return !as_array(x)->read_only;
}

bool call_begin(call *c, const char *name, Py_ssize_t count, PyObject *const *operands, PyObject *target) {
    c->declined = c->is_operator = false;
    return (!target || check_writable(name, target)) && begin(c, name, count, operands, target, NULL);
}

bool call_begin_operator(call *c, const char *name, Py_ssize_t count, PyObject *const *operands,
                         PyObject *target) {
    c->declined = false;
    c->is_operator = true;
    return (!target || check_writable(name, target)) && begin(c, name, count, operands, target, NULL);
}

bool call_begin_writing(call *c, const char *name, Py_ssize_t count, PyObject *const *operands,
                        const bool *writes) {
    for (Py_ssize_t i = 0; i < count; i++)
        if (writes[i] && !check_writable(name, operands[i]))
            return false;
    c->is_operator = false;
    return begin(c, name, count, operands, NULL, writes);
}

bool call_begin_exclusive(call *c, const char *name, PyObject *target) {
    return begin(c, name, 0, NULL, target, NULL);
}

/* The owner of an operand, if another library may write to it once the call is over. A write to shared memory
 * has been queued by then, so the target's owner does not count. */
static array_object *changeable_owner(const call *c, int i) {
    array_object *owner = c->operands[i].array ? owner_of(c->operands[i].array) : NULL;
    return owner && array_may_change(owner) && !(c->target && owner == owner_of(c->target)) ? owner : NULL;
}

static double bytes_of(const tarry_array *x) {
    return (double)tarry_size(x) * (double)tarry_dtype_size(tarry_dtype_of(x));
}

static bool may_repeat_elements(array_object *x) {
    const array_object *owner = owner_of(x);
    for (int axis = 0; owner->strides && axis < tarry_rank(owner->handle); axis++)
        if (!owner->strides[axis] && tarry_shape(owner->handle)[axis] > 1)
            return true;
    return x->read_only;
}

/* Tarry cannot see another library's writes, so what a call has recorded reads shared memory at once. A
 * result is computed if it is no larger than a copy of the shared operands; otherwise those are copied. */
static bool read_shared_memory(call *c, const tarry_array *result) {
    bool any = false;
    double bytes = 0;
    for (int i = 0; i < c->count; i++) {
        if (changeable_owner(c, i)) {
            any = true;
            bytes +=
                c->handles[i] && !may_repeat_elements(c->operands[i].array) ? bytes_of(c->handles[i]) : 0;
        }
    }
    if (!any)
        return true;
    if (result && bytes_of(result) <= bytes && tarry_eval(result))
        return false;
    call_release_own_handles(c);
    for (int i = 0; i < c->count; i++)
        if (changeable_owner(c, i) && tarry_detach(changeable_owner(c, i)->handle))
            return false;
    return true;
}

/* A view keeps the value that the call made for it, so that what an evaluation stored is there for the next
 * call. */
static void keep_values_of_views(call *c) {
    for (call_operand *operand = c->operands; operand < c->operands + c->count; operand++) {
        array_object *x = operand->array;
        if (x && operand->own && !x->handle && x->base->memory == MEMORY_PRIVATE && !x->base->turns.writing) {
            view_keep_value(x, operand->own);
            operand->own = NULL;
        }
    }
}

/* `replacement`, if given, becomes the target's handle before any other thread can see the target. */
static bool finish(call *c, bool succeeded, tarry_array *replacement) {
    PyEval_RestoreThread(c->thread);
    keep_values_of_views(c);
    tarry_array *replaced = NULL;
    if (replacement) {
        replaced = c->target->handle;
        c->target->handle = replacement;
    }
    turns_release(c);
    tarry_release(replaced);
    drop_operands(c);
    if (!succeeded)
        raise_last_error();
    return succeeded;
}

bool call_end(call *c, bool succeeded) { return finish(c, succeeded, NULL); }

PyObject *call_status(call *c, tarry_status status) {
    bool succeeded = !status && (!c->target || read_shared_memory(c, NULL));
    return call_end(c, succeeded) ? Py_NewRef(Py_None) : NULL;
}

/* The result, fit to outlive the call; or NULL, once it is released. */
static tarry_array *secured(call *c, tarry_array *result) {
    if (!result || read_shared_memory(c, result))
        return result;
    tarry_release(result);
    return NULL;
}

PyObject *call_overwrite(call *c, tarry_array *value) {
    array_object *x = c->target;
    value = secured(c, value);
    /* A private owner just takes the pending value, so that a loop of updates fuses. */
    if (!x->base && x->memory == MEMORY_PRIVATE)
        return finish(c, value, value) ? Py_NewRef(Py_None) : NULL;
    call_release_own_handles(c);
    tarry_status status = tarry_chain_assign(owner_of(x)->handle, x->chain, value);
    tarry_release(value);
    return call_end(c, !status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *end_with_array(call *c, tarry_array *result, bool may_be_scalar) {
    result = secured(c, result);
    PyObject *array = call_end(c, result) ? array_adopt(result) : NULL;
    if (array && may_be_scalar)
        as_array(array)->is_scalar = !tarry_rank(result);
    return array;
}

PyObject *call_results(call *c, tarry_status status, int count, tarry_array *const *results) {
    PyObject *arrays = call_end(c, !status && read_shared_memory(c, NULL)) ? PyList_New(0) : NULL;
    for (int i = 0; i < count; i++) {
        PyObject *x = arrays && results[i] ? array_adopt(results[i]) : NULL;
        if (!arrays)
            tarry_release(results[i]);
        else if (results[i] && (!x || PyList_Append(arrays, x)))
            Py_CLEAR(arrays);
        Py_XDECREF(x);
    }
    return arrays;
}

PyObject *call_result(call *c, tarry_array *result) { return end_with_array(c, result, false); }

PyObject *call_scalar(call *c, tarry_array *result) { return end_with_array(c, result, true); }

PyObject *call_like(call *c, tarry_array *result) {
    return end_with_array(c, result, c->operands[0].array->is_scalar);
}
