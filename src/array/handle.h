/* Handles, and the frame that every public call on them shares:
 *
 *     if (!CALL_BEGIN(x))
 *         return NULL;
 *     return call_result(node_copy(handle_operand(x)));
 */
#pragma once

#include <tarry/tarry.h>

#include "base/error.h"
#include "graph/build.h"
#include "graph/placement.h"
#include "graph/view.h"

enum { HANDLE_OWN_RANK = 4 };

/* The tiny writes that an array has just taken in a row; see write_run.c. A region is known by a hash. */
typedef struct write_run {
    int length;
    uint32_t last, watched;
    uint32_t operands_taken; /* by its thread, at the last */
} write_run;

struct tarry_array {
    uintptr_t seal;                  /* see handle_is_live */
    node *node;                      /* held; under LOCK_GRAPH */
    struct tarry_array *prev, *next; /* the ring of its scope, or NULL; under LOCK_GRAPH */
    bool is_scoped;                  /* the same fact, which its neighbours' release does not write */
    bool is_lent;                    /* by tarry_number, so that it is not the caller's to release */
    uint8_t generation;              /* of its slot; see handle_pool.c */
    write_run tiny_writes;           /* under LOCK_GRAPH */

    /* Its dealings with outside code; under LOCK_GRAPH. */
    tarry_sharing sharing; /* if it has any, its node is anchored or empty */
    storage *wrapped;      /* a reference, if tarry_wrap made it */
    bool exposed;          /* it counts among its node's exposures */

    /* Its dealings with recorded functions; under LOCK_GRAPH. */
    uint64_t recording; /* the number of the one in which it was made, or 0 */
    int watchers;       /* functions that read through it, for which it outlives its release */
    int mentions;       /* among the arrays of the call that is being checked */

    /* What no write changes, so that it can be read without the lock. */
    tarry_device *device; /* NULL for a weak scalar */
    tarry_dtype dtype;
    int rank;
    int64_t *shape; /* own_shape if it fits there */
    int64_t own_shape[HANDLE_OWN_RANK];
};

/* Memory for a handle, of which only `generation` is set, and its return. Need LOCK_GRAPH. The memory stays
 * readable for good, and its address is not soon given out again. */
tarry_array *handle_pool_take(void);
void handle_pool_give_back(tarry_array *x);

/* The start of the block that holds x. Valgrind reports a block to which only inner pointers lead. */
void *handle_pool_block(tarry_array *x);

/* Whether a handle has not been released. One that has may be asked too. */
static inline bool handle_is_live(const tarry_array *x) { return x->seal == ~(uintptr_t)x; }

/* Notes that a number which this thread may have been lent has been passed to a call. */
void number_note_use(const tarry_array *x);

/* Fails if a caller's handle, called `what` in messages, is NULL or has been released. */
void handle_refuse(const tarry_array *x, const char *what);
static inline tarry_status handle_check(const tarry_array *x, const char *what) {
    if (!x || !handle_is_live(x)) {
        handle_refuse(x, what);
        return error_status();
    }
    if (x->is_lent)
        number_note_use(x);
    return TARRY_OK;
}

/* error_enter_with for an array, in a call that takes no lock. */
bool handle_enter(const char *function, const tarry_array *x);

/* Names the call in messages and takes LOCK_GRAPH. If an array fails handle_check, returns without the lock.
 */
bool call_begin(const char *function, int count, const tarry_array *const *arrays);
#define CALL_BEGIN(...)                                                                              \
    call_begin(__func__, sizeof((const tarry_array *[]){__VA_ARGS__}) / sizeof(const tarry_array *), \
               (const tarry_array *[]){__VA_ARGS__})

/* Turns a held node into a handle in no scope. Fails with NULL. */
tarry_array *handle_new(node *n);

/* End a call by dropping the lock and running the deleters that are due. call_result turns a held node into a
 * handle in the thread's scope. */
tarry_array *call_result(node *n);
tarry_status call_status(tarry_status status);

/* How many threads are recording a function, and the number of this thread's recording, or 0. */
extern int recordings_open;
uint64_t recording_number(void);

/* What a recording makes of a handle's value, of a write to it, and of a random array's seed. */
node *recording_value(const tarry_array *x);
tarry_status recording_check_writable(const tarry_array *x);
node *recording_seed(tarry_device *device, uint64_t seed);

/* Checks a held value: now, or if it is being recorded at each call, with a copy of the context. */
typedef tarry_status value_check(node *value, const void *context);
tarry_status recording_check(node *value, value_check *check, const void *context, size_t bytes);

/* A handle's value as it is now, held. Fails with NULL. */
static inline node *handle_value(const tarry_array *x) {
    if (recordings_open && recording_number())
        return recording_value(x);
    return x->node->anchored ? node_clone(x->node) : node_hold(x->node);
}

/* The same, to build on. Pending work that has grown long is cut first, and a weak scalar
 * goes to the current device. Fails with NULL. */
node *handle_operand(const tarry_array *x);

/* How often this thread has called that, which wraps. */
extern _Thread_local uint32_t handle_operands_taken;

/* The same, cast to `dtype`, for an operation on `device`. Fails if x is on another device, if the cast is
 * illegal, or if x is a weak integer that `dtype` cannot hold. */
node *handle_operand_as(const tarry_array *x, tarry_dtype dtype, tarry_device *device);

/* The same for an argument, called `what` in messages, that must have rank 0. */
node *handle_scalar_as(const tarry_array *x, const char *what, tarry_dtype dtype, tarry_device *device);

/* An operation on its operands, each cast to `dtype` in that way. */
node *handle_apply_in(tarry_op op, const tarry_array *const *arrays, tarry_dtype dtype, tarry_device *device);

/* A comparison of two operands that promote to `dtype`. */
node *handle_compare(tarry_op op, const tarry_array *const *arrays, tarry_dtype dtype, tarry_device *device);

/* The device of the first array that has one, else the current one. Fails with NULL. */
tarry_device *handle_first_device(int count, const tarry_array *const *arrays);

/* The dtype that the arrays promote to. Fails with DTYPE_NONE. */
tarry_dtype handle_promote(int count, const tarry_array *const *arrays);

/* -1 or 1 if x is a weak integer below or above the range of an integer dtype; else 0. */
int handle_excess(const tarry_array *x, tarry_dtype dtype);

/* The value of a weak bool or integer. */
static inline __int128_t handle_exact_value(const tarry_array *x) {
    return x->dtype == TARRY_UINT64 ? (__int128_t)x->node->value.words[0] : x->node->value.integer;
}

/* Frees a handle. Needs LOCK_GRAPH, and drops it while wrapped memory is given back. NULL does nothing. */
void handle_free(tarry_array *x);

/* The same for a caller's handle, which may be a number that it was only lent. */
static inline void handle_release(tarry_array *x) {
    if (!x->is_lent)
        handle_free(x);
}

/* Undoes one of its `watchers`. */
void handle_unwatch(tarry_array *x);

/* Voids the address that x gave out for reading, if it did. */
void handle_end_exposure(tarry_array *x);

/* The steps of tarry_wrap, tarry_data and tarry_data_mutable, which need LOCK_GRAPH and may drop it. The
 * memory is ready, or is made ready, in the order of `stream`. A wrapping handle joins the thread's scope. */
typedef struct wrapping {
    void *data;
    tarry_device *device;
    tarry_dtype dtype;
    int rank;
    const int64_t *shape, *strides;
    bool read_only;
    tarry_deleter deleter;
    void *context;
} wrapping;
tarry_array *outside_wrap(const wrapping *w, tarry_stream *stream);
tarry_status outside_expose(tarry_array *x, tarry_stream *stream);
tarry_status outside_share(tarry_array *x, tarry_stream *stream);

/* Makes x write through, unless it shares memory already; if `dense`, to row-major memory. */
tarry_status outside_anchor(tarry_array *x, bool dense);

/* Another handle that shares x's memory as x does: the elements of `dtype` at a placement that counts from
 * x's first. It joins the thread's scope. Fails with NULL. */
tarry_array *outside_alias(const tarry_array *x, tarry_dtype dtype, const placement *p);

/* The address of a ready handle's first element, and its strides. */
void *outside_layout(const tarry_array *x, int64_t *strides);

/* Fails if x is a weak scalar, or if it shares memory that cannot be written. */
tarry_status outside_check_writable(const tarry_array *x);

/* Frees x's wrapped memory of all that reads it, for an owner that gave no deleter. */
void outside_give_back(const tarry_array *x);

/* Put a handle in the thread's innermost scope, if it has one, or take it out of its own. Need LOCK_GRAPH. */
void scope_adopt(tarry_array *x);
void scope_forget(tarry_array *x);

/* Work out the view that a public call's list of numbers asks of a shape. */
typedef tarry_status view_rule(view *v, int rank, const int64_t *shape, int count, const int64_t *numbers);
view_rule view_slice, view_permute, view_flip, view_squeeze;

/* Notes that one element has been written in place, as the launch that it is on a GPU. */
void write_run_count_element(tarry_array *dst);

/* Notes any other write. If it `is_eager`, dst has been stored, and so has the value unless it is a constant.
 */
tarry_status write_run_continue(tarry_array *dst, const placement *p, node *value, bool *is_eager);

/* node_view, but one element of the CPU's private memory is read at once, and is a constant. */
node *handle_view(node *x, const view *v);

/* Narrows one axis of a view that is still whole there. */
tarry_status view_slice_axis(view *v, int axis, int64_t start, int64_t stop, int64_t step);

/* The view that NumPy's notation asks for, and the one, of rank 0, of an element. */
tarry_status view_notation(view *v, int rank, const int64_t *shape, const char *notation);
tarry_status view_element(view *v, int rank, const int64_t *shape, int count, const int64_t *index);

/* The same for windows, which are more elements, so that their dtype limits them. */
tarry_status view_windows(view *v, tarry_dtype dtype, int rank, const int64_t *shape, int count,
                          const int64_t *numbers);

/* Checks the widths of a pad, and writes the shape that they give. */
tarry_status pad_shape(const tarry_array *x, int count, const int64_t *widths, int64_t *shape);

/* Checks the shape that a reshape asks for, and writes it to `full` with any extent of -1 inferred. */
tarry_status view_infer_shape(int64_t *full, tarry_dtype dtype, int own_rank, const int64_t *own_shape,
                              int rank, const int64_t *asked);

/* src as the value for a region of dst that has this dtype and shape. As in NumPy, it may have extra leading
 * axes of extent 1. It stays on its own device if it can cross straight into the region. Fails with NULL. */
node *write_source(const tarry_array *dst, tarry_dtype dtype, int rank, const int64_t *shape,
                   const tarry_array *src);

/* The same in dst's dtype, and always on its device. */
node *write_operand(const tarry_array *dst, int rank, const int64_t *shape, const tarry_array *src);

/* All of dst, as write_placed counts: in its storage if it shares memory, and otherwise in row-major order.
 */
void write_whole_placement(const tarry_array *dst, placement *p);

/* Writes a value of dst's dtype and the placement's shape, and takes over the hold on it. dst is writable,
 * and the placement repeats no element. */
tarry_status write_placed(tarry_array *dst, const placement *p, node *value);

/* x's elements from `start`, `extent` of them, along one axis. Takes over the hold on x. */
node *slice_run(node *x, int axis, int64_t start, int64_t extent);

/* x reversed along a set of axes, cut down to at most a shape, and rolled. These take over the hold too. */
node *flip_node(node *x, uint32_t axes);
node *crop_node(node *x, const int64_t *shape);
node *roll_node(node *x, int64_t shift, int axis);

/* x with a new axis of extent 1. Takes over the hold too. Fails if the axis or the rank is too large. */
node *expand_node(node *x, int axis);

/* x times factor, by the rules of tarry_scale. It takes over the hold too. */
node *scale_node(node *x, double factor);
