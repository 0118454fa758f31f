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
    bool is_scoped;        /* it has a ring; unlike those links, this can be read without the lock */
    bool is_lent;          /* by tarry_number, so that it is not the caller's to release */
    uint8_t generation;    /* of its slot; see handle_pool.c */
    write_run tiny_writes; /* under LOCK_GRAPH */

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

/* For a call with several results. Sets each place that is not NULL to a handle on its node, in the thread's
 * scope, or fails and sets none. It takes over the holds, and a node is NULL after a failure. */
enum { HANDLE_MOST_RESULTS = 4 };
tarry_status handle_give_results(int count, node *const *nodes, tarry_array **const *places);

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

/* The same, as the operand of a new node. If the thread's pending work has grown long it is cut first, and a
 * weak scalar goes to the current device. Fails with NULL. */
node *handle_operand(const tarry_array *x);

/* How often this thread has called handle_operand, modulo 2^32. */
extern _Thread_local uint32_t handle_operands_taken;

/* handle_operand, cast to `dtype`, for an operation on `device`. Fails if x is on another device, if the cast
 * is illegal, or if x is a weak integer that `dtype` cannot hold. */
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

/* Gives x another node, of the same shape and dtype, and takes over the hold on that. */
void handle_set_node(tarry_array *x, node *n);

/* Put a handle in the thread's innermost scope, if it has one, or take it out of its own. Need LOCK_GRAPH. */
void scope_adopt(tarry_array *x);
void scope_forget(tarry_array *x);

/* node_view, but one element of the CPU's private memory is read at once, and is a constant. */
node *handle_view(node *x, const view *v);
