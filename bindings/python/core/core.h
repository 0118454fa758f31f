/* What the files of the extension module tarry._core share. */
#pragma once

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <tarry/tarry.h>

/* An instance of ArrayBase. Its fields are read and written under the GIL. */
typedef struct array_object {
    PyObject ob_base;
    tarry_array *handle;
    /* The calls that use the handle without the GIL. A write excludes all others. */
    int readers, waiting_writers;
    bool writing;
    bool is_view;      /* NumPy's would share its parent's memory */
    bool unread_write; /* it is a view, and nothing has read it since it was last written */
} array_object;

/* What the Python half of the package hands to `connect`. */
typedef struct package_objects {
    PyTypeObject *array_type;
    PyObject *dtypes;   /* a tuple, by number */
    PyObject *as_dtype; /* (anything that names a dtype) -> DType */
    PyObject *operand;  /* (value, an array or None, operation name) -> array, scalar or NotImplemented */
    PyObject *astype;   /* astype, with all its arguments */
    PyObject *get_item, *set_item; /* indexing, for keys that are not basic */
    PyObject *lost_write_warning;
} package_objects;
extern package_objects package;

static inline array_object *as_array(PyObject *object) { return (array_object *)object; }

static inline bool is_array(PyObject *object) { return PyObject_TypeCheck(object, package.array_type); }

/* ---- call.c: the frame around each call into the library ----
 *
 *     call c;
 *     if (!call_begin(&c, "cast", 1, &x, NULL))
 *         return NULL;
 *     return call_result(&c, tarry_cast(c.handles[0], dtype));
 *
 * Recording an operation may compile and run earlier work, so all of them release the GIL. */

enum { CALL_INLINE_OPERANDS = 4 };

typedef struct call {
    int count;
    const tarry_array **handles;
    array_object **arrays; /* held; NULL for a weak scalar, whose handle the call owns */
    array_object *target;
    const bool *writes; /* for each operand, whether it is written too; NULL if none is */
    bool declined;      /* call_begin failed because an operand is of a foreign type */
    PyThreadState *thread;
    const tarry_array *inline_handles[CALL_INLINE_OPERANDS];
    array_object *inline_arrays[CALL_INLINE_OPERANDS];
} call;

/* Gets a handle for each operand, waits until they may be read and `target`, if given, written, and releases
 * the GIL. On failure it sets an exception, and the call is over. */
bool call_begin(call *c, const char *name, Py_ssize_t count, PyObject *const *operands, PyObject *target);

/* The same with no target, for a call that writes some of its operands. Those are arrays. */
bool call_begin_writing(call *c, const char *name, Py_ssize_t count, PyObject *const *operands,
                        const bool *writes);

/* These end a call, and raise the library's error if it failed. call_replace gives the target a new handle.
 */
PyObject *call_result(call *c, tarry_array *result);
PyObject *call_view(call *c, tarry_array *result);
PyObject *call_status(call *c, tarry_status status);
PyObject *call_replace(call *c, tarry_array *result);
bool call_end(call *c, bool succeeded);

/* Raises the thread's last error, and returns NULL. */
PyObject *raise_last_error(void);

/* Raises again what a host function did, and returns NULL. */
PyObject *raise_host_error(void);

/* A deleter that drops a reference to a Python object. */
void drop_owner(void *owner);

/* The library's out-of-memory hook. */
void collect_garbage(tarry_device *device, int64_t bytes, void *context);

/* ---- arguments.c: converters for PyArg_ParseTuple's "O&" ---- */

typedef struct integer_list {
    int count;
    int64_t values[2 * TARRY_MAX_RANK];
} integer_list;

int parse_integers(PyObject *object, void *list); /* one integer, or an iterable of them */
int parse_axes(PyObject *object, void *list);     /* the same, or None for a count of -1 */
int parse_array(PyObject *object, void *array);   /* a borrowed PyObject *, checked to be an array */
int parse_dtype(PyObject *object, void *dtype);
int parse_device(PyObject *name, void *device);
int parse_stream(PyObject *capsule, void *stream);

#define STREAM_CAPSULE "tarry_stream"

static inline void *address_pointer(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr): other libraries give addresses as integers
}

PyObject *integer_tuple(int count, const int64_t *values);

/* ---- array.c, operators.c, index.c: the array type ---- */

PyObject *array_type_create(void);

/* A new array, which takes over the handle. */
PyObject *array_adopt(tarry_array *handle);

/* Writes the slots for arithmetic and comparisons, which are fewer than 32. */
void operator_slots(PyType_Slot *slots);

PyObject *array_astype(PyObject *self, PyObject *const *arguments, Py_ssize_t count, PyObject *keywords);
PyObject *array_get_item(PyObject *self, PyObject *key);
int array_set_item(PyObject *self, PyObject *key, PyObject *value);

/* ---- The module's functions, by file ---- */

#define AS_METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* Defines a module function that takes a tuple called `arguments`, and lists one. */
#define FUNCTION(name) static PyObject *core_##name(PyObject *Py_UNUSED(module), PyObject *arguments)
#define FUNCTION_ROW(name) \
    { #name, core_##name, METH_VARARGS, NULL }

/* Parses a function's arguments, which put `count` objects in `operands`, and begins the call `c`. */
#define BEGIN(name, count, format, ...)                                 \
    PyObject *operands[3] = {0};                                        \
    call c;                                                             \
    if (!PyArg_ParseTuple(arguments, format ":" name, ##__VA_ARGS__) || \
        !call_begin(&c, name, count, operands, NULL))                   \
    return NULL

extern PyMethodDef operator_functions[], record_functions[], exchange_functions[], device_functions[],
    kernel_functions[];

int add_elementwise_functions(PyObject *module);

/* Records an element-wise operation. If `may_decline`, a foreign operand gives NotImplemented. */
PyObject *apply_operation(tarry_op op, Py_ssize_t count, PyObject *const *operands, bool may_decline);
