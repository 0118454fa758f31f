/* What the files of the extension module tarry._core share. Its sections go from the bottom up: a file
 * calls only those before its own. */
#pragma once

#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <tarry/tarry.h>

/* In the headers of Python 3.12 and later these take no reference, which 3.11 needs. For a like reason no
 * format of PyArg_ParseTuple may hold a '#': from 3.13 on, they name a function that refuses it in 3.11. */
#undef Py_RETURN_NONE
#undef Py_RETURN_NOTIMPLEMENTED
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_RICHCOMPARE

/* The calls that use an array, or its views, without the GIL. A write excludes all others. */
typedef struct turns {
    int readers, waiting_writers;
    bool writing;
    bool torn;           /* the process forked during a write, which will never end here */
    unsigned fork_count; /* when the others were last true */
} turns;

/* An instance of ArrayBase. An *owner* has a handle of its own. A *view* is an owner, its base, and a chain
 * of views of that. The fields are written under the GIL. */
typedef struct array_object {
    PyObject ob_base;
    tarry_array *handle; /* for a view, NULL or its value, kept until the base is next written */
    tarry_chain *chain;  /* for an owner, NULL or the one that selects everything */
    bool is_scalar;      /* NumPy's would be one, so an in-place operator makes a new array */
    bool read_only;
    bool is_inline; /* see inline.c; then it has the next two */
    tarry_dtype dtype;
    uint64_t bits;
    uint64_t recording; /* the number of the one in which it was made, or 0 */

    /* A view's. */
    struct array_object *base;        /* held */
    struct array_object *prev, *next; /* among the base's `valued_views` */

    /* An owner's. */
    struct array_object *valued_views; /* those that have a handle */
    int64_t *strides;                  /* those that NumPy's would have; NULL is row-major */
    int64_t view_count;
    turns turns;
    int mentions; /* among the arrays of the call that is being checked */
    enum {
        MEMORY_PRIVATE,
        MEMORY_EXPORTED, /* shared until its consumers let go */
        MEMORY_SHARED,   /* shared for good */
        MEMORY_CONSTANT, /* shared for good, but only Tarry writes to it */
        MEMORY_PLACEHOLDER
    } memory;
} array_object;

/* What the Python half of the package hands to `connect`. */
typedef struct package_objects {
    PyTypeObject *array_type;
    PyObject *dtypes;   /* a tuple, by number */
    PyObject *as_dtype; /* (anything that names a dtype) -> DType */
    PyObject *operand;  /* (value, an array or None, name, is_operator) -> array, scalar or NotImplemented */
    PyObject *astype;   /* astype, with all its arguments */
    PyObject *scalar_dtypes;       /* a dict from NumPy's scalar types, once met, to dtypes' numbers */
    PyObject *get_item, *set_item; /* indexing, for keys that are not basic */
    PyObject *try_ufunc; /* (ufunc, arguments, keywords or None) -> a container's result or NotImplemented */
    PyObject *release_objects; /* () -> whether it dropped any recording that may keep garbage alive */
} package_objects;
extern package_objects package;

static inline array_object *as_array(PyObject *object) { return (array_object *)object; }

static inline bool is_array(PyObject *object) { return PyObject_TypeCheck(object, package.array_type); }

static inline array_object *owner_of(array_object *x) { return x->base ? x->base : x; }

/* The state of one call into the library; see call.c below. */

enum { CALL_INLINE_OPERANDS = 4 };

/* The weak scalar for a number that was used lately. It stays while a call has borrowed it. */
typedef struct kept_number {
    tarry_array *handle;
    uint64_t bits;
    tarry_dtype dtype;
    int borrowers;
} kept_number;

typedef struct call_operand {
    array_object *array; /* held; NULL for a weak scalar */
    tarry_array *own;    /* a handle that the call made: a weak scalar, or a view's value */
    kept_number *kept;   /* borrowed */
} call_operand;

typedef struct call {
    int count;
    const tarry_array **handles;
    call_operand *operands;
    array_object *target; /* its chain is there to use */
    const bool *writes;   /* for each operand, whether it is written too; NULL if none is */
    bool is_operator;
    bool declined; /* call_begin failed because an operand is of a foreign type */
    PyThreadState *thread;
    const tarry_array *inline_handles[CALL_INLINE_OPERANDS];
    call_operand inline_operands[CALL_INLINE_OPERANDS];
} call;

/* ---- errors.c: the library's failures as exceptions, and its hooks ---- */

/* Raises the thread's last error, and returns NULL. */
PyObject *raise_last_error(void);

/* Takes the exception that Python code raised inside a call, for raise_last_error to raise again. */
void keep_exception(void);

/* The library's interrupt hook. It stops a long call if a handler raises. */
bool run_signal_handlers(void *context);

/* Fails with an exception inside that hook, where a write could wait for ever for the interrupted call. */
bool check_outside_signal_handler(void);
bool is_in_signal_handler(void);

/* The library's out-of-memory hook. */
void collect_garbage(tarry_device *device, int64_t bytes, void *context);

/* ---- turns.c: exclusion between threads ---- */

/* Waits until a call may use its arrays, and claims them. On failure it sets an exception. */
bool turns_claim(call *c);
void turns_release(const call *c);

/* Claims an owner that no call is using or waiting for, or returns false. */
bool turns_try_claim(array_object *owner);
void turns_release_one(array_object *owner);

/* For a forked child, whose other threads are gone. */
void turns_forget_threads(void);

/* ---- current_device.c ---- */

/* Go around making an array on x's device, whichever is the current one. */
void device_enter(const tarry_array *x);
void device_leave(void);

/* What this thread has made current, or NULL for the default. */
tarry_device *device_chosen(void);
void device_choose(tarry_device *device);

/* ---- recording.c: the function that a thread is recording ---- */

typedef struct recording {
    uint64_t number;        /* 0 if there is none */
    PyObject *placeholders; /* a list, by input */
    PyObject *outside;      /* a list of the owners from before the recording, whose placeholders come last */
    PyObject *made;         /* a list that keeps alive what a call borrows */
    PyObject *born;         /* a list of weak references to all the arrays that were made in it */
} recording;

extern int functions_being_recorded; /* by all threads */
extern _Thread_local recording recording_current;

/* If opening fails it sets an exception, and the recording must still be closed. */
bool recording_open(void);
void recording_close(void);

/* Marks a new array as made in this thread's recording, if it has one. On failure it sets an exception. */
bool recording_note_array(PyObject *x);

/* ---- object.c: array objects ---- */

/* A new array, which takes over the handle. */
PyObject *array_adopt(tarry_array *handle);

/* These describe a view too. The shape lasts until Python code next runs. */
int array_rank(PyObject *x);
const int64_t *array_shape(PyObject *x);
tarry_dtype array_dtype(PyObject *x);
bool array_holds_integers(PyObject *x);

static inline tarry_device *array_device(PyObject *x) {
    return tarry_device_of(owner_of(as_array(x))->handle);
}

/* Whether another library may write to its memory. */
static inline bool array_may_change(array_object *x) {
    return owner_of(x)->memory == MEMORY_EXPORTED || owner_of(x)->memory == MEMORY_SHARED;
}

/* Whether it is marked so, or its memory is. */
bool array_is_read_only(PyObject *x);

/* ---- numbers.c: weak scalars ---- */

/* Gives an operand its `kept` or its `own`. Returns false for anything but a number that a weak scalar can
 * hold. */
bool number_borrow(PyObject *object, call_operand *operand);

/* The dtype of one of NumPy's scalars, if its type is known; otherwise -1. */
tarry_dtype number_dtype_of_scalar(PyObject *object);

/* ---- inline.c: scalars that hold their value ---- */

int inline_prepare(void);

/* These return whether they could do it. A `result` is then set, to NULL after a failure. */
bool inline_apply(tarry_op op, Py_ssize_t count, PyObject *const *operands, PyObject **result);
bool inline_get_item(PyObject *x, PyObject *key, PyObject **result);
bool inline_set_item(PyObject *x, PyObject *key, PyObject *value);

/* Its value as Python's bool, int or float. */
PyObject *inline_number(const array_object *x);

/* Makes it an ordinary scalar. On failure it sets an exception. */
bool inline_give_handle(array_object *x);

static inline bool ensure_handle(array_object *x) { return !x || !x->is_inline || inline_give_handle(x); }

/* ---- view.c: views ---- */

/* x's chain, from its owner. It lasts until Python code next runs. Fails as the library does. */
const tarry_chain *view_chain(PyObject *x);

/* The view that a chain which extends x's selects. x is not a scalar. It takes over the chain, which is NULL
 * after a failure. */
PyObject *view_make(PyObject *x, tarry_chain *chain);

/* Where NumPy's view would lie in its base, in elements. */
typedef struct view_layout {
    int rank;
    const int64_t *shape;
    int64_t offset, strides[TARRY_MAX_RANK];
} view_layout;

/* Returns false if no strides describe the chain, or it is NULL. NULL strides of the base are row-major. */
bool view_find_layout(view_layout *l, const tarry_chain *chain, const int64_t *base_strides);
bool view_is_row_major(int rank, const int64_t *shape, const int64_t *strides);

/* Whether a chain from `owner` selects exactly what x is. */
bool view_is_at(array_object *x, array_object *owner, const tarry_chain *chain);

/* Finds the strides that NumPy's would have, unless they are row-major. */
bool view_find_strides(PyObject *x, int64_t *strides);

/* Gives an owner the strides that NumPy's would have. Fails with false, and sets no exception. */
bool view_set_strides(array_object *owner, const int64_t *strides);

/* Whether x is a view, and nothing else can reach its base. */
bool view_is_only_user(const array_object *x);

/* Before a call: makes x an owner if nothing else can reach its base, and its owner private if the consumers
 * of its memory have let go. */
void view_settle(array_object *x);

/* Gives a view its value to keep, and takes it away from one view or from all of an owner's. */
void view_keep_value(array_object *x, tarry_array *value);
void view_drop_value(array_object *x);
void view_drop_values(array_object *owner);

/* ---- placeholder.c ---- */

/* A new owner that behaves as x does, and is the next input of this thread's recording. */
PyObject *placeholder_add(PyObject *x);

/* What a call uses for x: while the thread is recording, a placeholder takes the place of an array from
 * before. The reference is borrowed. */
PyObject *placeholder_stand_in(PyObject *x);

/* ---- call.c: the frame around each call into the library ----
 *
 *     call c;
 *     if (!call_begin(&c, "cast", 1, &x, NULL))
 *         return NULL;
 *     return call_result(&c, tarry_cast(c.handles[0], dtype));
 *
 * Recording an operation may compile and run earlier work, so all of them release the GIL. */

/* Gets a handle for each operand, waits until they may be read and `target`, if given, written, and releases
 * the GIL. On failure it sets an exception, and the call is over. */
bool call_begin(call *c, const char *name, Py_ssize_t count, PyObject *const *operands, PyObject *target);

/* The same for one of Python's operators, which leaves another library's container to that library. */
bool call_begin_operator(call *c, const char *name, Py_ssize_t count, PyObject *const *operands,
                         PyObject *target);

/* The same with no target, for a call that writes some of its operands. Of a view, it writes only the value.
 */
bool call_begin_writing(call *c, const char *name, Py_ssize_t count, PyObject *const *operands,
                        const bool *writes);

/* The same with no operands, for a call that keeps the target's elements but may move them. */
bool call_begin_exclusive(call *c, const char *name, PyObject *target);

/* These end a call, and raise the library's error if it failed. The result of call_scalar is a scalar if it
 * has no axes, and that of call_like if the first operand is one. call_overwrite makes `value`, which it
 * releases, all of the target. */
PyObject *call_result(call *c, tarry_array *result);
PyObject *call_scalar(call *c, tarry_array *result);
PyObject *call_like(call *c, tarry_array *result);
PyObject *call_status(call *c, tarry_status status);
PyObject *call_overwrite(call *c, tarry_array *value);
bool call_end(call *c, bool succeeded);

/* The same for a call that sets several results. It gives a list of those that are not NULL. */
PyObject *call_results(call *c, tarry_status status, int count, tarry_array *const *results);

/* Lets go early of the handles that the call made. */
void call_release_own_handles(call *c);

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

/* Reads one of Python's own integers, if it fits in int64. Sets no exception. */
bool is_small_integer(PyObject *object, int64_t *value);

PyObject *integer_tuple(int count, const int64_t *values);

/* ---- view_calls.c: making views ---- */

/* What a chain that extends x's selects: a view, unless x is a scalar, and a new array of that value.
 * Both take over the chain, which is NULL after a failure. */
PyObject *view_new(PyObject *x, tarry_chain *chain);
PyObject *view_copy(PyObject *x, tarry_chain *chain, bool may_be_scalar);

/* x with its axes reversed. */
PyObject *view_transpose(PyObject *x);

/* x.real or x.imag. */
PyObject *view_part(PyObject *x, bool imaginary);

/* The setter of x.shape. */
int view_set_shape(PyObject *x, PyObject *shape, void *closure);

/* An owner on the same memory as x, whose own owner is shared for as long as that lasts. */
PyObject *view_share(PyObject *x);

/* ---- exchange.c ---- */

/* A deleter that drops a reference to a Python object. */
void drop_owner(void *owner);

/* ---- array.c, operators.c, index.c: the array type ---- */

PyObject *array_type_create(void);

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

extern PyMethodDef operator_functions[], product_functions[], linalg_functions[], fft_functions[],
    record_functions[], exchange_functions[], device_functions[], kernel_functions[],
    function_record_functions[], function_call_functions[], tree_functions[], view_functions[],
    pad_functions[], scatter_functions[], sort_functions[], nested_functions[];

int add_elementwise_functions(PyObject *module);

/* Records an element-wise operation. If `may_decline`, a foreign operand gives NotImplemented. */
PyObject *apply_operation(tarry_op op, Py_ssize_t count, PyObject *const *operands, bool may_decline);
