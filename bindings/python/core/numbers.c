/* Python's numbers as weak scalars. A loop uses the same few at every step, so their handles are kept. */
#include "core.h"

#include <string.h>

enum { KEPT_BITS = 7 };

static kept_number kept_numbers[1 << KEPT_BITS];

static tarry_array *make(tarry_dtype dtype, uint64_t bits) {
    double real;
    memcpy(&real, &bits, sizeof real);
    switch (dtype) {
    case TARRY_BOOL: return tarry_bool(bits);
    case TARRY_INT64: return tarry_int((int64_t)bits);
    case TARRY_UINT64: return tarry_uint(bits);
    default: return tarry_float(real);
    }
}

/* Making or releasing a handle may run a finalizer, so the place is claimed first. */
static void borrow(tarry_dtype dtype, uint64_t bits, call_operand *operand) {
    uint64_t hash = ((bits ^ bits >> 32) + ((uint64_t)dtype << 16)) * UINT64_C(0x9E3779B97F4A7C15);
    kept_number *kept = &kept_numbers[hash >> (64 - KEPT_BITS)];
    bool is_there = kept->handle && kept->dtype == dtype && kept->bits == bits;
    if (!is_there && kept->borrowers) {
        operand->own = make(dtype, bits);
        return;
    }
    operand->kept = kept;
    kept->borrowers++;
    if (is_there)
        return;
    tarry_array *former = kept->handle;
    *kept = (kept_number){.dtype = dtype, .bits = bits, .borrowers = 1};
    tarry_release(former);
    kept->handle = make(dtype, bits);
}

bool number_borrow(PyObject *object, call_operand *operand) {
    if (PyFloat_CheckExact(object)) {
        double real = PyFloat_AsDouble(object);
        uint64_t bits;
        memcpy(&bits, &real, sizeof bits);
        borrow(TARRY_FLOAT64, bits, operand);
    } else if (PyLong_CheckExact(object)) {
        int overflow;
        uint64_t bits = (uint64_t)PyLong_AsLongLongAndOverflow(object, &overflow);
        if (overflow && (bits = PyLong_AsUnsignedLongLong(object)) == UINT64_MAX && PyErr_Occurred()) {
            PyErr_Clear();
            return false;
        }
        borrow(overflow ? TARRY_UINT64 : TARRY_INT64, bits, operand);
    } else if (PyBool_Check(object)) {
        borrow(TARRY_BOOL, object == Py_True, operand);
    } else if (PyComplex_CheckExact(object)) {
        operand->own = tarry_complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
    } else {
        return false;
    }
    return true;
}

tarry_dtype number_dtype_of_scalar(PyObject *object) {
    PyObject *number = PyDict_GetItem(package.scalar_dtypes, (PyObject *)Py_TYPE(object));
    return number ? (tarry_dtype)PyLong_AsLong(number) : -1;
}
