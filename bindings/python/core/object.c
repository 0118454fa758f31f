/* Array objects: making one, and what it is, whether it is an owner or a view. */
#include "core.h"

package_objects package;

PyObject *array_adopt(tarry_array *handle) {
    PyObject *array = PyType_GenericAlloc(package.array_type, 0);
    if (!array) {
        tarry_release(handle);
        return NULL;
    }
    as_array(array)->handle = handle;
    if (functions_being_recorded && !recording_note_array(array))
        Py_CLEAR(array);
    return array;
}

int array_rank(PyObject *x) {
    return as_array(x)->base ? tarry_chain_rank(as_array(x)->chain) : tarry_rank(as_array(x)->handle);
}

const int64_t *array_shape(PyObject *x) {
    return as_array(x)->base ? tarry_chain_shape(as_array(x)->chain) : tarry_shape(as_array(x)->handle);
}

tarry_dtype array_dtype(PyObject *x) {
    return as_array(x)->base ? tarry_chain_dtype(as_array(x)->chain) : tarry_dtype_of(as_array(x)->handle);
}

bool array_is_read_only(PyObject *x) {
    const array_object *owner = owner_of(as_array(x));
    bool may_be_imported = owner->memory == MEMORY_SHARED || owner->memory == MEMORY_CONSTANT;
    return as_array(x)->read_only ||
           (may_be_imported && tarry_sharing_of(owner->handle) == TARRY_SHARING_READ_ONLY);
}

bool array_holds_integers(PyObject *x) {
    tarry_kind kind = tarry_dtype_kind(array_dtype(x));
    return kind == TARRY_KIND_SIGNED || kind == TARRY_KIND_UNSIGNED;
}
