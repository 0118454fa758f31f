/* Making and releasing handles, and what can be asked of them. */
#include "array/handle.h"

#include <stdlib.h>

#include "array/outside.h"
#include "base/lock.h"

void handle_refuse(const tarry_array *x, const char *what) {
    if (x)
        error_record(TARRY_ERROR_ARGUMENT, "%s has already been released, by a call or with its scope", what);
    else
        error_null_handle(what);
}

bool handle_enter(const char *function, const tarry_array *x) {
    error_enter(function);
    if (!handle_check(x, "the array"))
        return true;
    error_give_sentinel();
    return false;
}

bool call_begin(const char *function, int count, const tarry_array *const *arrays) {
    error_enter(function);
    lock_take(LOCK_GRAPH);
    for (int i = 0; i < count; i++) {
        if (handle_check(arrays[i], "an array")) {
            lock_drop(LOCK_GRAPH);
            return false;
        }
    }
    return true;
}

tarry_status call_status(tarry_status status) {
    lock_drop(LOCK_GRAPH);
    callback_poll();
    return status;
}

tarry_array *handle_new(node *n) {
    tarry_array *x = n ? handle_pool_take() : NULL;
    int64_t *shape = !x                           ? NULL
                     : n->rank <= HANDLE_OWN_RANK ? x->own_shape
                                                  : error_malloc(n->rank * sizeof *shape);
    if (!shape) {
        if (x)
            handle_pool_give_back(x);
        node_drop(n);
        return NULL;
    }
    *x = (tarry_array){.seal = ~(uintptr_t)x,
                       .node = n,
                       .generation = x->generation,
                       .device = n->device,
                       .dtype = n->dtype,
                       .rank = n->rank,
                       .shape = shape};
    x->recording = recordings_open ? recording_number() : 0;
    for (int axis = 0; axis < n->rank; axis++)
        shape[axis] = n->shape[axis];
    return x;
}

static void give_back(tarry_array *x) {
    if (x->shape != x->own_shape)
        free(x->shape);
    handle_pool_give_back(x);
}

tarry_array *call_result(node *n) {
    tarry_array *x = handle_new(n);
    if (x)
        scope_adopt(x);
    call_status(TARRY_OK);
    return x;
}

tarry_status handle_give_results(int count, node *const *nodes, tarry_array **const *places) {
    tarry_array *handles[HANDLE_MOST_RESULTS] = {0};
    bool is_whole = true;
    for (int i = 0; i < count; i++)
        is_whole &= nodes[i] != NULL;
    for (int i = 0; i < count; i++) {
        if (places[i] && is_whole)
            is_whole = (handles[i] = handle_new(nodes[i]));
        else
            node_drop(nodes[i]);
    }
    for (int i = 0; i < count; i++) {
        if (handles[i] && is_whole)
            scope_adopt(*places[i] = handles[i]);
        else
            handle_free(handles[i]);
    }
    return is_whole ? TARRY_OK : error_status();
}

void handle_end_exposure(tarry_array *x) {
    x->node->exposures -= x->exposed;
    x->exposed = false;
}

void handle_set_node(tarry_array *x, node *n) {
    handle_end_exposure(x);
    node_drop(x->node);
    x->node = n;
}

/* A released handle keeps its value for the recorded functions that read it, unless that is shared memory,
 * which must be given back. */
void handle_free(tarry_array *x) {
    if (!x)
        return;
    scope_forget(x);
    x->seal = 0;
    if (x->watchers && !x->sharing)
        return;
    x->watchers++;
    if (x->wrapped && !x->wrapped->deletion)
        outside_give_back(x);
    handle_end_exposure(x);
    node_drop(x->node);
    storage_release(x->wrapped);
    x->node = NULL;
    if (!--x->watchers)
        give_back(x);
}

void handle_unwatch(tarry_array *x) {
    if (--x->watchers || handle_is_live(x))
        return;
    if (x->node)
        handle_free(x);
    else
        give_back(x);
}

tarry_array *tarry_retain(const tarry_array *x) {
    return CALL_BEGIN(x) ? call_result(handle_value(x)) : NULL;
}

void tarry_release(tarry_array *x) {
    if (!x || !CALL_BEGIN(x))
        return;
    handle_release(x);
    call_status(TARRY_OK);
}

int tarry_rank(const tarry_array *x) { return handle_enter(__func__, x) ? x->rank : -1; }

const int64_t *tarry_shape(const tarry_array *x) { return handle_enter(__func__, x) ? x->shape : NULL; }

int64_t tarry_size(const tarry_array *x) {
    return handle_enter(__func__, x) ? shape_size(x->rank, x->shape) : -1;
}

tarry_dtype tarry_dtype_of(const tarry_array *x) { return handle_enter(__func__, x) ? x->dtype : DTYPE_NONE; }

tarry_device *tarry_device_of(const tarry_array *x) {
    return handle_enter(__func__, x) ? handle_first_device(1, &x) : NULL;
}
