/* The library's failures as exceptions, and the hooks through which it calls back. */
#include "core.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What Python code last raised inside one of this thread's calls. */
static _Thread_local PyObject *raised[3];

static _Thread_local bool in_signal_handler;

void keep_exception(void) {
    for (int i = 0; i < 3; i++)
        Py_CLEAR(raised[i]);
    PyErr_Fetch(&raised[0], &raised[1], &raised[2]);
}

static PyObject *raise_kept_exception(void) {
    PyErr_Restore(raised[0], raised[1], raised[2]);
    memset(raised, 0, sizeof raised);
    tarry_clear_error();
    return NULL;
}

/* The package makes this one, since its class depends on whether NumPy has been imported. */
static PyObject *raise_linalg_error(void) {
    PyObject *message = PyUnicode_FromString(tarry_last_error());
    tarry_clear_error();
    PyObject *module = message ? PyImport_ImportModule("tarry.linalg") : NULL;
    PyObject *error = module ? PyObject_CallMethod(module, "_error", "O", message) : NULL;
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(module);
    Py_XDECREF(message);
    return NULL;
}

PyObject *raise_last_error(void) {
    int cause = tarry_last_errno();
    PyObject *type = PyExc_RuntimeError;
    switch (tarry_last_status()) {
    case TARRY_ERROR_CALLBACK:
    case TARRY_ERROR_INTERRUPTED: return raise_kept_exception();
    case TARRY_ERROR_LINALG: return raise_linalg_error();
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
    PyObject *message = PyUnicode_FromFormat("%s", tarry_last_error());
    tarry_clear_error();
    PyObject *details =
        message && type == PyExc_OSError && cause ? Py_BuildValue("iO", cause, message) : Py_XNewRef(message);
    if (details)
        PyErr_SetObject(type, details);
    Py_XDECREF(details);
    Py_XDECREF(message);
    return NULL;
}

static void run_collector(void) {
    int was_enabled = PyGC_Enable();
    PyGC_Collect();
    if (!was_enabled)
        PyGC_Disable();
}

static void release_objects(void) {
    PyObject *dropped = PyObject_CallNoArgs(package.release_objects);
    bool is_interrupted = !dropped && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt);
    if (is_interrupted)
        PyErr_Clear();
    else if (!dropped)
        PyErr_WriteUnraisable(package.release_objects);
    if (dropped != Py_False)
        run_collector();
    Py_XDECREF(dropped);
    if (is_interrupted)
        PyErr_SetInterrupt();
}

void collect_garbage(tarry_device *Py_UNUSED(device), int64_t Py_UNUSED(bytes), void *Py_UNUSED(context)) {
    if (!Py_IsInitialized())
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    int64_t in_use = tarry_stats(TARRY_STAT_BYTES_IN_USE);
    run_collector();
    if (tarry_stats(TARRY_STAT_BYTES_IN_USE) >= in_use)
        release_objects();
    PyGILState_Release(state);
}

bool run_signal_handlers(void *Py_UNUSED(context)) {
    /* Only the main thread runs them. Another that asked for the GIL at exit would be ended in mid-call. */
    if (syscall(SYS_gettid) != getpid() || !Py_IsInitialized())
        return false;
    PyGILState_STATE state = PyGILState_Ensure();
    bool was_in_handler = in_signal_handler;
    in_signal_handler = true;
    bool stops = PyErr_CheckSignals();
    in_signal_handler = was_in_handler;
    if (stops)
        keep_exception();
    PyGILState_Release(state);
    return stops;
}

bool is_in_signal_handler(void) { return in_signal_handler; }

bool check_outside_signal_handler(void) {
    if (in_signal_handler)
        PyErr_SetString(PyExc_RuntimeError,
                        "a signal handler cannot write to an array while another call is running");
    return !in_signal_handler;
}
