/* The function that each thread is recording, if any. */
#include "core.h"

int functions_being_recorded;
_Thread_local recording recording_current;

bool recording_open(void) {
    static uint64_t begun;
    functions_being_recorded++;
    recording_current = (recording){++begun, PyList_New(0), PyList_New(0), PyList_New(0), PyList_New(0)};
    return recording_current.placeholders && recording_current.outside && recording_current.made &&
           recording_current.born;
}

void recording_close(void) {
    recording closed = recording_current;
    recording_current = (recording){0};
    functions_being_recorded--;
    Py_XDECREF(closed.placeholders);
    Py_XDECREF(closed.outside);
    Py_XDECREF(closed.made);
    Py_XDECREF(closed.born);
}

bool recording_note_array(PyObject *x) {
    if (!(as_array(x)->recording = recording_current.number))
        return true;
    PyObject *reference = PyWeakref_NewRef(x, NULL);
    bool is_noted = reference && !PyList_Append(recording_current.born, reference);
    Py_XDECREF(reference);
    return is_noted;
}
