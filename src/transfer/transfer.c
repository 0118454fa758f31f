/* From values to copies: what is stored before it crosses, and the order of the streams around it. */
#include "transfer/transfer.h"

#include <string.h>

#include "base/error.h"
#include "graph/build.h"
#include "graph/view.h"
#include "transfer/copy.h"

static void set_shape(copy *c, int rank, const int64_t *shape) {
    c->rank = rank;
    for (int axis = 0; axis < rank; axis++)
        c->shape[axis] = shape[axis];
}

static void set_stored_side(const copy *c, copy_side *side, const target *t, tarry_dtype dtype) {
    tarry_device *device = t->storage->device;
    copy_set_side(c, side, t->base + t->offset * dtypes[dtype].size, dtype,
                  device->gpu ? stream_current(device) : NULL);
    side->memory = t->storage->memory;
    if (t->strides)
        memcpy(side->strides, t->strides, c->rank * sizeof(int64_t));
}

static tarry_status set_host_side(const copy *c, copy_side *side, const char *what, const void *data,
                                  tarry_dtype dtype, const int64_t *strides) {
    copy_set_side(c, side, (void *)data, dtype, NULL);
    for (int axis = 0; strides && axis < c->rank; axis++)
        side->strides[axis] = c->shape[axis] > 1 ? strides[axis] : 1;
    place found;
    if (pointer_find(what, &device_cpu, data, dtype, c->rank, c->shape, side->strides, &found))
        return error_status();
    if (found.memory == TARRY_MEMORY_DEVICE)
        return fail(TARRY_ERROR_ARGUMENT, "%s is on %s, not the host; use tarry_wrap", what,
                    found.device->name);
    side->memory = found.memory;
    return copy_is_dense(c, side) ? TARRY_OK : pointer_check_alignment(what, data, dtype);
}

static tarry_stream *stream_of(const copy_side *side, const copy_side *other) {
    if (side->stream)
        return side->stream;
    return other->stream && side->memory == TARRY_MEMORY_PINNED ? other->stream : &device_cpu.default_stream;
}

/* Runs a copy in the order of its storage, either of which is NULL for the caller's memory. Needs no lock. */
static tarry_status run_ordered(copy c, storage *to, storage *from) {
    tarry_stream *writer = stream_of(&c.to, &c.from), *reader = stream_of(&c.from, &c.to);
    const storage_use write = {to, true}, read = {from, false};
    if (storage_await(writer, to != NULL, &write) || storage_await(reader, from != NULL, &read))
        return error_status();
    /* A download to pinned memory is waited for below, when it is too late to stop. */
    if (!c.to.stream && c.to.memory == TARRY_MEMORY_PINNED && stream_watch(reader))
        return error_status();
    tarry_status status = copy_run(&c);
    storage_note(writer, to != NULL, &write);
    storage_note(reader, from != NULL, &read);
    /* Of the host's memory, only a wrapped source may still be in use after the call, even one that fails. */
    if (status == MEMORY_SHORT || status == TARRY_ERROR_INTERRUPTED || (c.to.stream && from))
        return status;
    tarry_status waited = stream_synchronize(c.to.stream ? reader : writer);
    return waited ? waited : status;
}

typedef struct crossing {
    const copy *copy;
    storage *to, *from;
} crossing;

static tarry_status cross(void *context) {
    const crossing *x = context;
    return run_ordered(*x->copy, x->to, x->from);
}

/* Runs a copy from a leaf, or if that is NULL from the host. A leaf may move while a shortage is relieved. */
static tarry_status send(const node *leaf, copy *c, storage *to) {
    for (bool exhausted = false;;) {
        storage *from = leaf ? leaf->storage : NULL;
        if (leaf)
            set_stored_side(c, &c->from, &(target){from, from->data, leaf->offset, leaf->strides},
                            leaf->dtype);
        tarry_status status = execute_pinned(1, &(storage_use){from, false}, cross, &(crossing){c, to, from});
        status = memory_review(copy_device(c), status, exhausted);
        if (status != MEMORY_SHORT || (status = execute_relieve(&exhausted)))
            return status;
    }
}

/* A pending value is computed in the narrower dtype, so a narrowing cast is fused with it. One that reduces
 * is not, since it might then add up in another order. */
static tarry_status send_value(node *value, copy *c, storage *to) {
    node *source = node_hold(value);
    if (value->kind != NODE_STORED && !(node_beneath(value) & BENEATH_REDUCTION) &&
        dtypes[c->to.dtype].size <= dtypes[value->dtype].size)
        source = node_cast(source, c->to.dtype);
    /* A constant or a range is stored through a copy, so that it takes no memory afterwards. */
    if (source && source->kind != NODE_STORED && !source->operand_count)
        source = node_copy(source);
    tarry_status status = source ? execute_store(source) : error_status();
    if (!status)
        status = send(source, c, to);
    node_drop(source);
    return status;
}

node *transfer_upload(tarry_device *device, const void *data, tarry_dtype from, int rank,
                      const int64_t *shape, const int64_t *strides, tarry_dtype as) {
    copy c;
    set_shape(&c, rank, shape);
    if (set_host_side(&c, &c.from, "data", data, from, strides))
        return NULL;
    storage *s = execute_allocate(device, shape_size(rank, shape) * dtypes[as].size);
    if (!s)
        return NULL;
    set_stored_side(&c, &c.to, &(target){.storage = s, .base = s->data}, as);
    node *n = send(NULL, &c, s) ? NULL : node_stored(s, as, rank, shape, 0, NULL);
    storage_release(s);
    return n;
}

tarry_status transfer_download(node *value, tarry_dtype as, void *out) {
    copy c;
    set_shape(&c, value->rank, value->shape);
    if (set_host_side(&c, &c.to, "out", out, as, NULL))
        return error_status();
    if (value->kind == NODE_CONSTANT && value->size == 1)
        return transfer_element(value, as, out);
    if (node_beneath(value) & BENEATH_REDUCTION && execute_store(value))
        return error_status();
    /* A program cannot write to memory that is misaligned, or that it reads. */
    node_become_leaf(value);
    bool awkward = value->kind == NODE_STORED && !value->device->gpu &&
                   ranges_overlap(node_range(value), range_of(out, as, c.rank, c.shape, c.to.strides));
    awkward |= (uintptr_t)out % (uintptr_t)dtype_alignment(as) && !node_is_dense(value);
    node *source = awkward ? node_copy(node_hold(value)) : node_hold(value);
    tarry_status status = source ? send_value(source, &c, NULL) : error_status();
    node_drop(source);
    return status;
}

tarry_status transfer_into(node *value, const target *into) {
    copy c;
    set_shape(&c, value->rank, value->shape);
    set_stored_side(&c, &c.to, into, value->dtype);
    /* A last cast is left to the copy, which knows on which side it costs less. */
    node *source = node_hold(value->kind == NODE_CAST ? node_operand(value, 0) : value);
    tarry_status status = send_value(source, &c, into->storage);
    node_drop(source);
    return status;
}

node *transfer_to_device(node *value, tarry_device *device) {
    if (!value)
        return NULL;
    node *moved = NULL;
    if (value->kind == NODE_CONSTANT) {
        moved = node_constant(device, value->dtype, &value->value, value->rank, value->shape);
    } else {
        storage *s = execute_allocate(device, node_bytes(value));
        if (s && !transfer_into(value, &(target){.storage = s, .base = s->data}))
            moved = node_stored(s, value->dtype, value->rank, value->shape, 0, NULL);
        storage_release(s);
    }
    node_drop(value);
    return moved;
}
