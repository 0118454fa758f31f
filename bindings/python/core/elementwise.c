/* A function for each row of the library's table of element-wise operations, and the base of the ufuncs. */
#include "core.h"

#include <stdio.h>

static const char *const meanings[] = {
    [TARRY_OP_ABS] = "The absolute value; for a complex number, its magnitude",
    [TARRY_OP_ACOS] = "The inverse cosine",
    [TARRY_OP_ACOSH] = "The inverse hyperbolic cosine",
    [TARRY_OP_ADD] = "x1 + x2",
    [TARRY_OP_ASIN] = "The inverse sine",
    [TARRY_OP_ASINH] = "The inverse hyperbolic sine",
    [TARRY_OP_ATAN] = "The inverse tangent",
    [TARRY_OP_ATAN2] = "The angle of the point (x2, x1), from -pi to pi",
    [TARRY_OP_ATANH] = "The inverse hyperbolic tangent",
    [TARRY_OP_BITWISE_AND] = "x1 & x2",
    [TARRY_OP_BITWISE_INVERT] = "~x",
    [TARRY_OP_BITWISE_LEFT_SHIFT] = "x1 << x2",
    [TARRY_OP_BITWISE_OR] = "x1 | x2",
    [TARRY_OP_BITWISE_RIGHT_SHIFT] = "x1 >> x2",
    [TARRY_OP_BITWISE_XOR] = "x1 ^ x2",
    [TARRY_OP_CBRT] = "The cube root",
    [TARRY_OP_CEIL] = "The smallest whole number not below x",
    [TARRY_OP_CONJ] = "The complex conjugate",
    [TARRY_OP_COPYSIGN] = "The magnitude of x1 with the sign of x2",
    [TARRY_OP_COS] = "The cosine",
    [TARRY_OP_COSH] = "The hyperbolic cosine",
    [TARRY_OP_DIVIDE] = "x1 / x2",
    [TARRY_OP_EQUAL] = "x1 == x2",
    [TARRY_OP_ERF] = "The error function",
    [TARRY_OP_ERFC] = "1 - erf(x), accurate for large x",
    [TARRY_OP_EXP] = "e ** x",
    [TARRY_OP_EXP2] = "2 ** x",
    [TARRY_OP_EXPM1] = "exp(x) - 1, accurate near 0",
    [TARRY_OP_FLOOR] = "The largest whole number not above x",
    [TARRY_OP_FLOOR_DIVIDE] = "x1 // x2",
    [TARRY_OP_FMAX] = "The larger of the two, or the other if one is NaN",
    [TARRY_OP_FMIN] = "The smaller of the two, or the other if one is NaN",
    [TARRY_OP_FMOD] = "The remainder of x1 / x2 that has the sign of x1",
    [TARRY_OP_GAMMA] = "The gamma function",
    [TARRY_OP_GREATER] = "x1 > x2",
    [TARRY_OP_GREATER_EQUAL] = "x1 >= x2",
    [TARRY_OP_HYPOT] = "sqrt(x1**2 + x2**2) without overflow on the way",
    [TARRY_OP_IMAG] = "The imaginary part",
    [TARRY_OP_ISFINITE] = "Whether x is neither infinite nor NaN",
    [TARRY_OP_ISINF] = "Whether x is infinite",
    [TARRY_OP_ISNAN] = "Whether x is NaN",
    [TARRY_OP_LESS] = "x1 < x2",
    [TARRY_OP_LESS_EQUAL] = "x1 <= x2",
    [TARRY_OP_LGAMMA] = "log(abs(gamma(x))) without overflow on the way",
    [TARRY_OP_LOG] = "The natural logarithm",
    [TARRY_OP_LOG10] = "The logarithm to base 10",
    [TARRY_OP_LOG1P] = "log(1 + x), accurate near 0",
    [TARRY_OP_LOG2] = "The logarithm to base 2",
    [TARRY_OP_LOGADDEXP] = "log(exp(x1) + exp(x2)) without overflow on the way",
    [TARRY_OP_LOGICAL_AND] = "Whether both are nonzero",
    [TARRY_OP_LOGICAL_NOT] = "Whether x is zero",
    [TARRY_OP_LOGICAL_OR] = "Whether either is nonzero",
    [TARRY_OP_LOGICAL_XOR] = "Whether exactly one is nonzero",
    [TARRY_OP_MAKE_COMPLEX] = "The complex number with real part x1 and imaginary part x2",
    [TARRY_OP_MAXIMUM] = "The larger of the two, or NaN if either is",
    [TARRY_OP_MINIMUM] = "The smaller of the two, or NaN if either is",
    [TARRY_OP_MULTIPLY] = "x1 * x2",
    [TARRY_OP_NEGATIVE] = "-x",
    [TARRY_OP_NEXTAFTER] = "The float next to x1 in the direction of x2",
    [TARRY_OP_NOT_EQUAL] = "x1 != x2",
    [TARRY_OP_POSITIVE] = "+x",
    [TARRY_OP_POW] = "x1 ** x2",
    [TARRY_OP_REAL] = "The real part",
    [TARRY_OP_RECIPROCAL] = "1 / x",
    [TARRY_OP_REMAINDER] = "x1 % x2, which has the sign of x2",
    [TARRY_OP_ROUND] = "The nearest whole number, with halves going to the even one",
    [TARRY_OP_RSQRT] = "1 / sqrt(x)",
    [TARRY_OP_SIGN] = "-1, 0 or 1; for a complex number, x / abs(x)",
    [TARRY_OP_SIGNBIT] = "Whether the sign bit is set",
    [TARRY_OP_SIN] = "The sine",
    [TARRY_OP_SINH] = "The hyperbolic sine",
    [TARRY_OP_SQRT] = "The square root",
    [TARRY_OP_SQUARE] = "x * x",
    [TARRY_OP_SUBTRACT] = "x1 - x2",
    [TARRY_OP_TAN] = "The tangent",
    [TARRY_OP_TANH] = "The hyperbolic tangent",
    [TARRY_OP_TRUNC] = "x without its fraction",
    [TARRY_OP_WHERE] = "x1 where the condition holds, and x2 elsewhere",
};

static PyObject *apply_function(tarry_op op, PyObject *const *operands, Py_ssize_t count) {
    if (count != tarry_op_arity(op))
        return PyErr_Format(PyExc_TypeError, "%s() takes %d arguments, not %zd", tarry_op_name(op),
                            tarry_op_arity(op), count);
    if ((op == TARRY_OP_REAL || op == TARRY_OP_IMAG) && is_array(operands[0]))
        return view_part(operands[0], op == TARRY_OP_IMAG);
    return apply_operation(op, count, operands, false);
}

/* Each has a C function of its own, since only a function that belongs to a module can be pickled. */
#define DEFINE(number, constant, name, ...)                                                                  \
    static PyObject *core_##name(PyObject *Py_UNUSED(module), PyObject *const *operands, Py_ssize_t count) { \
        return apply_function(constant, operands, count);                                                    \
    }
TARRY_OPS(DEFINE)

#define ROW(number, constant, name, ...) {#name, AS_METHOD(core_##name), METH_FASTCALL, NULL},
static PyMethodDef functions[] = {TARRY_OPS(ROW){0}};
enum { OP_COUNT = sizeof functions / sizeof *functions - 1 };

/* UfuncBase(function, count) passes a call with just `count` operands straight to the function, so that it
 * runs no Python. Any other call goes to the method `_call_with_options`. */
typedef struct ufunc_object {
    PyObject ob_base;
    PyObject *function;
    Py_ssize_t operand_count;
} ufunc_object;

static PyObject *ufunc_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    PyObject *function;
    Py_ssize_t count;
    if (!PyArg_ParseTuple(arguments, "On", &function, &count))
        return NULL;
    ufunc_object *self = (ufunc_object *)PyType_GenericAlloc(type, 0);
    if (self) {
        self->function = Py_NewRef(function);
        self->operand_count = count;
    }
    return (PyObject *)self;
}

static void ufunc_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    Py_DECREF(((ufunc_object *)self)->function);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

/* A call with one of Tarry's arrays is Tarry's, whatever is beside that. */
static bool may_be_for_container(PyObject *arguments) {
    bool has_other = false;
    for (Py_ssize_t i = 0; i < Py_SIZE(arguments); i++) {
        PyObject *x = PyTuple_GetItem(arguments, i);
        if (Py_IS_TYPE(x, package.array_type))
            return false;
        has_other |= !PyFloat_CheckExact(x) && !PyLong_CheckExact(x);
    }
    return has_other;
}

static PyObject *ufunc_call(PyObject *self, PyObject *arguments, PyObject *keywords) {
    const ufunc_object *ufunc = (ufunc_object *)self;
    if (may_be_for_container(arguments)) {
        PyObject *result = PyObject_CallFunctionObjArgs(package.try_ufunc, self, arguments,
                                                        keywords ? keywords : Py_None, NULL);
        if (result != Py_NotImplemented)
            return result;
        Py_DECREF(result);
    }
    if (PyTuple_Size(arguments) == ufunc->operand_count && (!keywords || !PyDict_Size(keywords)))
        return PyObject_Call(ufunc->function, arguments, NULL);
    PyObject *method = PyObject_GetAttrString(self, "_call_with_options");
    PyObject *result = method ? PyObject_Call(method, arguments, keywords) : NULL;
    Py_XDECREF(method);
    return result;
}

static int add_ufunc_base(PyObject *module) {
    PyType_Slot slots[] = {
        {Py_tp_new, ufunc_new}, {Py_tp_dealloc, ufunc_dealloc}, {Py_tp_call, ufunc_call}, {0}};
    PyObject *type = PyType_FromSpec(&(PyType_Spec){
        .name = "tarry._core.UfuncBase",
        .basicsize = sizeof(ufunc_object),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
        .slots = slots,
    });
    int failed = PyModule_AddObjectRef(module, "UfuncBase", type);
    Py_XDECREF(type);
    return failed;
}

int add_elementwise_functions(PyObject *module) {
    static const char *const parameters[] = {[1] = "x", [2] = "x1, x2", [3] = "condition, x1, x2"};
    static char docstrings[OP_COUNT][160];
    for (tarry_op op = 0; op < OP_COUNT; op++) {
        const char *name = functions[op].ml_name;
        bool described = op < (tarry_op)(sizeof meanings / sizeof *meanings) && meanings[op];
        snprintf(docstrings[op], sizeof docstrings[op], "%s(%s, /)\n--\n\n%s, element by element.", name,
                 parameters[tarry_op_arity(op)], described ? meanings[op] : name);
        functions[op].ml_doc = docstrings[op];
    }
    return PyModule_AddFunctions(module, functions) || add_ufunc_base(module);
}
