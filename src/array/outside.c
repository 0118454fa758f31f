/* Handles that share memory with outside code: wrapping it, giving addresses out, and detaching. */
#include "array/outside.h"

#include <stdlib.h>

#include "base/lock.h"
#include "execute/execute.h"

static tarry_status hand_over(storage *s, tarry_stream *stream, bool writes, bool open) {
    storage_retain(s);
    lock_drop(LOCK_GRAPH);
    tarry_status status = storage_hand_over(stream, (storage_use){s, writes}, open);
    lock_take(LOCK_GRAPH);
    storage_release(s);
    return status;
}

static tarry_status check_place(const wrapping *w, place found) {
    bool fits = found.memory == TARRY_MEMORY_MANAGED || found.device == w->device;
    if (!fits)
        return fail(TARRY_ERROR_ARGUMENT, "data is %s memory of %s, which cannot be an array on %s",
                    pointer_memory_name(found.memory), found.device->name, w->device->name);
    return pointer_check_alignment("data", w->data, w->dtype);
}

/* Gives `s` the memory, and returns its anchored leaf. */
static node *wrapped_leaf(const wrapping *w, storage *s, tarry_stream *stream) {
    int64_t strides[TARRY_MAX_RANK];
    shape_dense_strides(w->rank, w->shape, strides);
    for (int axis = 0; w->strides && axis < w->rank; axis++)
        if (w->shape[axis] > 1)
            strides[axis] = w->strides[axis];
    place found;
    if (pointer_find("data", w->device, w->data, w->dtype, w->rank, w->shape, strides, &found) ||
        check_place(w, found))
        return NULL;
    span reach = shape_span(w->rank, w->shape, strides);
    s->data = (char *)w->data + reach.low * dtypes[w->dtype].size;
    s->bytes = (reach.high - reach.low + 1) * dtypes[w->dtype].size;
    s->memory = found.memory;
    bool queued = stream->device->gpu && found.memory != TARRY_MEMORY_HOST;
    if (region_join(s) || (queued && hand_over(s, stream, true, false)))
        return NULL;
    node *leaf = node_stored(s, w->dtype, w->rank, w->shape, -reach.low, strides);
    if (leaf)
        leaf->anchored = true;
    return leaf;
}

tarry_array *outside_wrap(const wrapping *w, tarry_stream *stream) {
    if (shape_check(w->rank, w->shape, w->dtype))
        return NULL;
    execute_reclaim(false);
    deletion *d = w->deleter ? callback_new_deletion(w->deleter, w->context) : NULL;
    storage *s = d || !w->deleter ? storage_new(w->device) : NULL;
    tarry_array *x = NULL;
    if (s)
        x = handle_new(shape_size(w->rank, w->shape)
                           ? wrapped_leaf(w, s, stream)
                           : node_constant(w->device, w->dtype, &(scalar){0}, w->rank, w->shape));
    if (!x) {
        storage_release(s);
        free(d);
        return NULL;
    }
    if (d)
        storage_adopt(s, d);
    x->wrapped = s;
    x->sharing = w->read_only ? TARRY_SHARING_READ_ONLY : TARRY_SHARING_WRITE_THROUGH;
    scope_adopt(x);
    return x;
}

tarry_array *tarry_wrap(void *data, tarry_device *device, tarry_dtype dtype, int rank, const int64_t *shape,
                        const int64_t *strides, bool read_only, tarry_deleter deleter, void *context) {
    if (!error_enter_with(__func__, device, "the device"))
        return NULL;
    call_begin(__func__, 0, NULL);
    const wrapping w = {data, device, dtype, rank, shape, strides, read_only, deleter, context};
    tarry_array *x = outside_wrap(&w, stream_current(device));
    call_status(TARRY_OK);
    return x;
}

static tarry_status detach(const tarry_array *x, tarry_stream *stream, bool open) {
    const node *leaf = x->node;
    if (!leaf->anchored)
        return TARRY_OK;
    tarry_status status = execute_detach(leaf->storage, node_range(leaf));
    return status ? status : hand_over(leaf->storage, stream, true, open);
}

tarry_status tarry_detach(const tarry_array *x) {
    if (!CALL_BEGIN(x))
        return error_status();
    return call_status(x->sharing ? detach(x, stream_current(x->device), true) : TARRY_OK);
}

void outside_give_back(const tarry_array *x) {
    if (!x->node->anchored)
        return;
    error_state saved;
    error_suspend(&saved);
    stream_avoid_capture(true);
    bool is_copied = execute_detach(x->wrapped, node_range(x->node)) == TARRY_OK;
    stream_avoid_capture(false);
    hand_over(x->wrapped, &device_cpu.default_stream, true, false);
    error_resume(&saved);
    /* A release cannot fail, so the values that it could not save fail instead. */
    lock_take(LOCK_ORDER);
    x->wrapped->lost = !is_copied;
    lock_drop(LOCK_ORDER);
}

static tarry_status check_not_weak(const tarry_array *x, const char *deed) {
    return x->device ? TARRY_OK : fail(TARRY_ERROR_ARGUMENT, "a weak scalar cannot %s; copy it first", deed);
}

tarry_status outside_check_writable(const tarry_array *x) {
    const node *n = x->node;
    if (x->sharing == TARRY_SHARING_READ_ONLY)
        return fail(TARRY_ERROR_ARGUMENT, "the array wraps read-only memory");
    if (n->anchored && !node_is_dense(n) && shape_may_overlap(n->rank, n->shape, n->strides))
        return fail(TARRY_ERROR_ARGUMENT, "wrapped memory of shape %s with strides %s may overlap itself",
                    shape_text(n->rank, n->shape).text, shape_text(n->rank, n->strides).text);
    return recording_check_writable(x) ? error_status() : check_not_weak(x, "be written to");
}

tarry_status outside_expose(tarry_array *x, tarry_stream *stream) {
    node *n = x->node;
    if (execute_store(n) || execute_take_inside(n))
        return error_status();
    if (!n->size)
        return TARRY_OK;
    if (!x->sharing && !x->exposed) {
        x->exposed = true;
        n->exposures++;
    }
    return hand_over(n->storage, stream, false, true);
}

tarry_status outside_share(tarry_array *x, tarry_stream *stream) {
    if (!x->sharing && x->node->size) {
        handle_end_exposure(x);
        if (execute_make_exclusive(&x->node) || region_join(x->node->storage))
            return error_status();
        node_begin_change(x->node);
        x->node->anchored = true;
    }
    x->sharing = TARRY_SHARING_WRITE_THROUGH;
    return detach(x, stream, true);
}

tarry_status outside_anchor(tarry_array *x, bool dense) {
    if (x->sharing)
        return TARRY_OK;
    if (dense && x->node->size && !node_is_dense(x->node)) {
        node *copy = node_copy(node_hold(x->node));
        if (!copy)
            return error_status();
        handle_set_node(x, copy);
    }
    return outside_share(x, stream_current(x->device));
}

/* An alias of x's own dtype, in no scope. */
static tarry_array *anchor_at(const tarry_array *x, const placement *p) {
    const node *n = x->node;
    bool is_empty = !shape_size(p->rank, p->shape);
    tarry_array *alias = handle_new(
        is_empty ? node_constant(x->device, x->dtype, &(scalar){0}, p->rank, p->shape)
                 : node_stored(n->storage, x->dtype, p->rank, p->shape, n->offset + p->offset, p->strides));
    if (alias) {
        alias->node->anchored = !is_empty;
        alias->sharing = x->sharing;
        alias->wrapped = x->wrapped && x->wrapped->deletion ? storage_retain(x->wrapped) : NULL;
    }
    return alias;
}

static void release_anchor(void *anchor) { tarry_release(anchor); }

/* The leaves of a storage all have one dtype, so an alias of another wraps the memory anew. */
static tarry_array *wrap_at(const tarry_array *x, tarry_dtype dtype, const placement *p) {
    placement whole;
    placement_set(&whole, x->rank, x->shape, 0, NULL);
    char *first = outside_layout(x, whole.strides);
    tarry_array *anchor = anchor_at(x, &whole);
    const wrapping w = {.data = first ? first + p->offset * dtypes[dtype].size : NULL,
                        .device = x->device,
                        .dtype = dtype,
                        .rank = p->rank,
                        .shape = p->shape,
                        .strides = p->strides,
                        .read_only = x->sharing == TARRY_SHARING_READ_ONLY,
                        .deleter = release_anchor,
                        .context = anchor};
    tarry_array *alias = anchor ? outside_wrap(&w, stream_current(x->device)) : NULL;
    if (!alias)
        handle_free(anchor);
    return alias;
}

tarry_array *outside_alias(const tarry_array *x, tarry_dtype dtype, const placement *p) {
    if (dtype != x->dtype)
        return wrap_at(x, dtype, p);
    tarry_array *alias = anchor_at(x, p);
    if (alias)
        scope_adopt(alias);
    return alias;
}

/* Whether Tarry's own memory can be written by nothing but this anchored leaf. */
static bool is_last_anchor(const node *anchor) {
    const storage *s = anchor->storage;
    if (!s->owned || s->region->aliases != s || s->next_alias)
        return false;
    for (const node *leaf = s->leaves; leaf; leaf = leaf->next)
        if (leaf->anchored && leaf != anchor)
            return false;
    return true;
}

tarry_status tarry_unshare(tarry_array *x) {
    if (!CALL_BEGIN(x))
        return error_status();
    node *n = x->node;
    if (n->anchored && is_last_anchor(n)) {
        lock_take(LOCK_ORDER);
        region_leave(n->storage);
        lock_drop(LOCK_ORDER);
        n->anchored = false;
    }
    if (!n->anchored && !x->wrapped)
        x->sharing = TARRY_SHARING_NONE;
    return call_status(TARRY_OK);
}

void *outside_layout(const tarry_array *x, int64_t *strides) {
    const node *n = x->node;
    shape_dense_strides(n->rank, n->shape, strides);
    for (int axis = 0; n->size && axis < n->rank; axis++)
        if (n->shape[axis] > 1)
            strides[axis] = n->strides[axis];
    return n->size ? n->storage->data + n->offset * dtypes[n->dtype].size : NULL;
}

static tarry_status give_address(const char *function, tarry_array *x, bool writes, void **data,
                                 int64_t *strides) {
    if (!call_begin(function, 1, (const tarry_array *[]){x}))
        return error_status();
    tarry_status status = writes ? outside_check_writable(x) : check_not_weak(x, "have an address");
    if (!status && (!data || (x->rank && !strides)))
        status = fail(TARRY_ERROR_ARGUMENT, "the place for the %s is NULL", data ? "strides" : "address");
    if (!status)
        status = (writes ? outside_share : outside_expose)(x, stream_current(x->device));
    if (!status)
        *data = outside_layout(x, strides);
    return call_status(status);
}

/* Noting the exposure changes the handle and not its value, so x is const to the caller. */
tarry_status tarry_data(const tarry_array *x, const void **data, int64_t *strides) {
    return give_address(__func__, (tarry_array *)x, false, (void **)data, strides);
}

tarry_status tarry_data_mutable(tarry_array *x, void **data, int64_t *strides) {
    return give_address(__func__, x, true, data, strides);
}

tarry_sharing tarry_sharing_of(const tarry_array *x) { return handle_enter(__func__, x) ? x->sharing : -1; }
