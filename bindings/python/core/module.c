/* The module tarry._core: its tables, and its link to the Python half of the package. */
#include "core.h"

#include <pthread.h>

FUNCTION(connect) {
    package_objects p;
    if (!PyArg_ParseTuple(arguments, "O!O!OOOO!OOOO", &PyType_Type, &p.array_type, &PyTuple_Type, &p.dtypes,
                          &p.as_dtype, &p.operand, &p.astype, &PyDict_Type, &p.scalar_dtypes, &p.get_item,
                          &p.set_item, &p.try_ufunc, &p.release_objects))
        return NULL;
    /* The tuple is kept for good, since arrays may outlive the modules. */
    Py_INCREF(arguments);
    package = p;
    tarry_set_memory_hook(collect_garbage, NULL);
    tarry_set_interrupt_hook(run_signal_handlers, NULL);
    pthread_atfork(NULL, NULL, turns_forget_threads);
    return Py_NewRef(Py_None);
}

FUNCTION(result_type) {
    tarry_dtype a, b;
    if (!PyArg_ParseTuple(arguments, "O&O&", parse_dtype, &a, parse_dtype, &b))
        return NULL;
    tarry_dtype result = tarry_result_type(a, b);
    return result < 0 ? raise_last_error() : Py_XNewRef(PyTuple_GetItem(package.dtypes, result));
}

static PyObject *dtype_row(tarry_dtype dtype) {
    return Py_BuildValue("sni", tarry_dtype_name(dtype), (Py_ssize_t)tarry_dtype_size(dtype),
                         tarry_dtype_kind(dtype));
}

static PyObject *operation_row(tarry_op op) { return PyUnicode_FromString(tarry_op_name(op)); }

static PyObject *reduction_row(tarry_reduction reduction) {
    return PyUnicode_FromString(tarry_reduction_name(reduction));
}

/* Takes over the reference, which may be NULL after a failure. */
static int add_object(PyObject *module, const char *name, PyObject *object) {
    int failed = PyModule_AddObjectRef(module, name, object);
    Py_XDECREF(object);
    return failed;
}

static PyObject *table(int count, PyObject *(*row_at)(int32_t)) {
    PyObject *rows = PyTuple_New(count);
    for (int i = 0; rows && i < count; i++) {
        PyObject *row = row_at(i);
        if (!row || PyTuple_SetItem(rows, i, row))
            Py_CLEAR(rows);
    }
    return rows;
}

static int add_functions(PyObject *module) {
    PyMethodDef *const lists[] = {operator_functions,
                                  record_functions,
                                  kernel_functions,
                                  view_functions,
                                  pad_functions,
                                  scatter_functions,
                                  sort_functions,
                                  product_functions,
                                  linalg_functions,
                                  fft_functions,
                                  exchange_functions,
                                  function_record_functions,
                                  function_call_functions,
                                  tree_functions,
                                  device_functions,
                                  nested_functions,
                                  NULL};
    int failed = add_elementwise_functions(module);
    for (size_t i = 0; !failed && lists[i]; i++)
        failed = PyModule_AddFunctions(module, lists[i]);
    return failed;
}

static PyMethodDef module_functions[] = {FUNCTION_ROW(connect), FUNCTION_ROW(result_type), {0}};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "tarry._core",       .m_doc = "The bridge to Tarry's C library.",
    .m_size = -1,          .m_methods = module_functions,
};

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (!module || inline_prepare() || PyModule_AddStringConstant(module, "version", tarry_version()) ||
        add_object(module, "ArrayBase", array_type_create()) ||
        add_object(module, "dtypes", table(tarry_dtype_count(), dtype_row)) ||
        add_object(module, "operations", table(tarry_op_count(), operation_row)) ||
        add_object(module, "reductions", table(tarry_reduction_count(), reduction_row)) ||
        add_functions(module))
        Py_CLEAR(module);
    return module;
}
