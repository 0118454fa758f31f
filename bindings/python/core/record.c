/* The library's other calls on arrays, one for one. The package gives them their public signatures. */
#include "core.h"

#include <string.h>

#define INTEGERS(list) (list).count, (list).values

FUNCTION(full) {
    integer_list shape;
    tarry_dtype dtype;
    BEGIN("full", 1, "OO&O&", operands, parse_integers, &shape, parse_dtype, &dtype);
    return call_result(&c, tarry_full(INTEGERS(shape), c.handles[0], dtype));
}

/* With x's shape and device, and its dtype too unless one is given. */
FUNCTION(full_like) {
    PyObject *x;
    tarry_dtype dtype = -1;
    int64_t shape[TARRY_MAX_RANK];
    PyObject *fill;
    if (!PyArg_ParseTuple(arguments, "O&O|O&", parse_array, &x, &fill, parse_dtype, &dtype))
        return NULL;
    dtype = dtype < 0 ? array_dtype(x) : dtype;
    int rank = array_rank(x);
    memcpy(shape, array_shape(x), (size_t)rank * sizeof *shape);
    device_enter(owner_of(as_array(x))->handle);
    call c;
    PyObject *result = call_begin(&c, "full", 1, &fill, NULL)
                           ? call_result(&c, tarry_full(rank, shape, c.handles[0], dtype))
                           : NULL;
    device_leave();
    return result;
}

FUNCTION(arange) {
    tarry_dtype dtype;
    BEGIN("arange", 3, "OOOO&", operands, operands + 1, operands + 2, parse_dtype, &dtype);
    return call_result(&c, tarry_arange(c.handles[0], c.handles[1], c.handles[2], dtype));
}

FUNCTION(linspace) {
    long long count;
    tarry_dtype dtype;
    int endpoint;
    BEGIN("linspace", 2, "OOLO&p", operands, operands + 1, &count, parse_dtype, &dtype, &endpoint);
    return call_result(&c, tarry_linspace(c.handles[0], c.handles[1], count, dtype, endpoint));
}

FUNCTION(eye) {
    long long rows, columns, diagonal;
    tarry_dtype dtype;
    BEGIN("eye", 0, "LLLO&", &rows, &columns, &diagonal, parse_dtype, &dtype);
    return call_result(&c, tarry_eye(rows, columns, diagonal, dtype));
}

FUNCTION(random_floats) {
    int normal;
    unsigned long long seed;
    integer_list shape;
    tarry_dtype dtype;
    BEGIN("random", 0, "pKO&O&", &normal, &seed, parse_integers, &shape, parse_dtype, &dtype);
    return call_result(&c,
                       (normal ? tarry_random_normal : tarry_random_uniform)(seed, INTEGERS(shape), dtype));
}

FUNCTION(random_integers) {
    unsigned long long seed;
    integer_list shape;
    tarry_dtype dtype;
    int endpoint;
    BEGIN("integers", 2, "OOKO&O&p", operands, operands + 1, &seed, parse_integers, &shape, parse_dtype,
          &dtype, &endpoint);
    return call_result(
        &c, tarry_random_integers(seed, c.handles[0], c.handles[1], INTEGERS(shape), dtype, endpoint));
}

FUNCTION(copy) {
    BEGIN("copy", 1, "O&", parse_array, operands);
    return call_like(&c, tarry_copy(c.handles[0]));
}

FUNCTION(scale) {
    double factor;
    BEGIN("scale", 1, "O&d", parse_array, operands, &factor);
    return call_scalar(&c, tarry_scale(c.handles[0], factor));
}

FUNCTION(to_device) {
    tarry_device *device;
    BEGIN("to_device", 1, "O&O&", parse_array, operands, parse_device, &device);
    return call_like(&c, tarry_to_device(c.handles[0], device));
}

FUNCTION(tile) {
    integer_list repetitions;
    BEGIN("tile", 1, "O&O&", parse_array, operands, parse_integers, &repetitions);
    return call_result(&c, tarry_tile(c.handles[0], INTEGERS(repetitions)));
}

/* Reads one of Python's integers, or a tuple of some. Sets no exception. */
static bool are_small_integers(PyObject *object, integer_list *list) {
    bool is_tuple = PyTuple_CheckExact(object);
    Py_ssize_t count = is_tuple ? PyTuple_Size(object) : 1;
    bool are = count > 0 && count <= TARRY_MAX_RANK;
    for (list->count = 0; are && list->count < count; list->count++)
        are = is_small_integer(is_tuple ? PyTuple_GetItem(object, list->count) : object,
                               &list->values[list->count]);
    return are;
}

/* roll(x, shifts, axes). Gives None, for the package to handle, unless x is an array and the others are as
 * many plain integers. */
static PyObject *core_roll(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    integer_list shifts, axes;
    bool is_plain = count == 3 && is_array(arguments[0]) && are_small_integers(arguments[1], &shifts) &&
                    are_small_integers(arguments[2], &axes) && shifts.count == axes.count;
    for (int i = 0; is_plain && i < axes.count; i++)
        is_plain = axes.values[i] == (int)axes.values[i];
    if (!is_plain)
        return Py_NewRef(Py_None);
    call c;
    if (!call_begin(&c, "roll", 1, arguments, NULL))
        return NULL;
    tarry_array *rolled = tarry_roll(c.handles[0], shifts.values[0], (int)axes.values[0]);
    for (int i = 1; rolled && i < shifts.count; i++) {
        tarry_array *earlier = rolled;
        rolled = tarry_roll(earlier, shifts.values[i], (int)axes.values[i]);
        tarry_release(earlier);
    }
    return call_result(&c, rolled);
}

FUNCTION(take) {
    int axis, mode, along;
    BEGIN("take", 2, "O&Oiip", parse_array, operands, operands + 1, &axis, &mode, &along);
    return call_scalar(&c,
                       (along ? tarry_take_along_axis : tarry_take)(c.handles[0], c.handles[1], axis, mode));
}

FUNCTION(reduce) {
    tarry_reduction reduction;
    integer_list axes;
    int keepdims;
    BEGIN("reduce", 1, "O&iO&p", parse_array, operands, &reduction, parse_axes, &axes, &keepdims);
    return call_scalar(&c, tarry_reduce(reduction, c.handles[0], INTEGERS(axes), keepdims));
}

FUNCTION(spread) {
    integer_list axes;
    double correction;
    int keepdims, root;
    BEGIN("var", 1, "O&O&dpp", parse_array, operands, parse_axes, &axes, &correction, &keepdims, &root);
    return call_scalar(&c,
                       (root ? tarry_std : tarry_var)(c.handles[0], INTEGERS(axes), correction, keepdims));
}

/* Whether all are floats, or integers that fit in int64, which the library takes as they are. */
static PyObject *core_are_numbers(PyObject *Py_UNUSED(module), PyObject *const *values, Py_ssize_t count) {
    bool are = true;
    for (Py_ssize_t i = 0; are && i < count; i++)
        are = PyFloat_CheckExact(values[i]) || is_small_integer(values[i], &(int64_t){0});
    return PyBool_FromLong(are);
}

static PyObject *join_operands(Py_ssize_t count, PyObject *const *operands, int axis, bool stacks) {
    call c;
    if (!call_begin(&c, stacks ? "stack" : "concat", count, operands, NULL))
        return NULL;
    return call_result(&c, (stacks ? tarry_stack : tarry_concat)(c.count, c.handles, axis));
}

/* join(axis, whether it is a new one, arrays). Gives None unless those are a list or a tuple of arrays. A
 * call takes hold of such operands before any Python code can change the list. */
static PyObject *core_join(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    int axis;
    if (count != 3)
        return PyErr_Format(PyExc_TypeError, "join() takes an axis, a flag and the arrays");
    if (!PyArg_Parse(arguments[0], "i", &axis))
        return NULL;
    PyObject *arrays = arguments[2];
    bool is_list = PyList_CheckExact(arrays);
    if (!is_list && !PyTuple_CheckExact(arrays))
        return Py_NewRef(Py_None);
    count = Py_SIZE(arrays);
    PyObject **operands = (PyObject **)PyMem_Malloc((size_t)count * sizeof(PyObject *));
    if (!operands)
        return PyErr_NoMemory();
    Py_ssize_t found = 0;
    while (found < count &&
           Py_IS_TYPE(operands[found] = (is_list ? PyList_GetItem : PyTuple_GetItem)(arrays, found),
                      package.array_type))
        found++;
    PyObject *joined =
        found < count ? Py_NewRef(Py_None) : join_operands(count, operands, axis, arguments[1] == Py_True);
    PyMem_Free((void *)operands);
    return joined;
}

FUNCTION(load) {
    const char *path;
    BEGIN("load", 0, "y", &path);
    return call_result(&c, tarry_load(path));
}

FUNCTION(save) {
    const char *path;
    BEGIN("save", 1, "O&y", parse_array, operands, &path);
    return call_status(&c, tarry_save(path, c.handles[0]));
}

static PyObject *call_text(call *c, char *text) {
    PyObject *string = call_end(c, text) ? PyUnicode_FromString(text) : NULL;
    tarry_free_text(text);
    return string;
}

FUNCTION(to_string) {
    BEGIN("str", 1, "O&", parse_array, operands);
    return call_text(&c, tarry_to_string(c.handles[0]));
}

FUNCTION(to_literal) {
    int indent;
    BEGIN("repr", 1, "O&i", parse_array, operands, &indent);
    return call_text(&c, tarry_to_literal(c.handles[0], indent));
}

FUNCTION(explain) {
    tarry_explanation what;
    BEGIN("explain", 1, "O&i", parse_array, operands, &what);
    return call_text(&c, tarry_explain(c.handles[0], what));
}

PyMethodDef record_functions[] = {
    FUNCTION_ROW(full),
    FUNCTION_ROW(full_like),
    FUNCTION_ROW(arange),
    FUNCTION_ROW(linspace),
    FUNCTION_ROW(eye),
    FUNCTION_ROW(random_floats),
    FUNCTION_ROW(random_integers),
    FUNCTION_ROW(copy),
    FUNCTION_ROW(scale),
    FUNCTION_ROW(to_device),
    FUNCTION_ROW(tile),
    FUNCTION_ROW(take),
    FUNCTION_ROW(reduce),
    FUNCTION_ROW(spread),
    FUNCTION_ROW(load),
    FUNCTION_ROW(save),
    FUNCTION_ROW(to_string),
    FUNCTION_ROW(to_literal),
    FUNCTION_ROW(explain),
    {"roll", AS_METHOD(core_roll), METH_FASTCALL, NULL},
    {"are_numbers", AS_METHOD(core_are_numbers), METH_FASTCALL, NULL},
    {"join", AS_METHOD(core_join), METH_FASTCALL, NULL},
    {0},
};
