/* Uploads and downloads. */
#include "transfer/transfer.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/lock.h"
#include "cpu/cpu.h"
#include "graph/build.h"
#include "schedule/schedule.h"
#include "transfer/mailbox.h"

static tarry_status copy_and_wait(tarry_device *device, void *to, const void *from, int64_t bytes) {
    tarry_stream *stream = stream_current(device);
    tarry_status status = gpu_call(device->gpu, copy, to, from, (size_t)bytes, stream->native);
    return status ? status : stream_synchronize(stream);
}

static tarry_status fill(storage *s, const void *data, tarry_dtype dtype, int64_t count) {
    if (!s->device->gpu) {
        cpu_convert(s->data, dtype, data, dtype, count);
        return TARRY_OK;
    }
    if (dtype != TARRY_BOOL)
        return copy_and_wait(s->device, s->data, data, s->bytes);
    /* Stored bools are 0 or 1. */
    void *tidy = error_malloc((size_t)count);
    if (!tidy)
        return TARRY_ERROR_MEMORY;
    cpu_convert(tidy, dtype, data, dtype, count);
    tarry_status status = copy_and_wait(s->device, s->data, tidy, count);
    free(tidy);
    return status;
}

node *transfer_upload(tarry_device *device, const void *data, tarry_dtype dtype, int rank,
                      const int64_t *shape) {
    int64_t count = shape_size(rank, shape);
    schedule_reclaim();
    lock_drop(LOCK_GRAPH);
    storage *s = storage_allocate(device, count * dtypes[dtype].size);
    bool filled = s && !fill(s, data, dtype, count);
    lock_take(LOCK_GRAPH);
    node *n = filled ? node_stored(s, dtype, rank, shape, 0, NULL) : NULL;
    storage_release(s);
    return n;
}

static tarry_status download_dense(const node *leaf, void *out) {
    storage *s = leaf->storage;
    const char *from = s->data + leaf->offset * dtypes[leaf->dtype].size;
    tarry_status status = TARRY_OK;
    job_pin(s);
    lock_drop(LOCK_GRAPH);
    if (s->device->gpu)
        status = copy_and_wait(s->device, out, from, node_bytes(leaf));
    else
        cpu_convert(out, leaf->dtype, from, leaf->dtype, leaf->size);
    lock_take(LOCK_GRAPH);
    job_unpin(s);
    return status;
}

tarry_status transfer_download(node *value, tarry_dtype as, void *out) {
    if (value->kind == NODE_CONSTANT && value->size == 1)
        return transfer_element(value, as, out);
    /* A value that is read in its own dtype stays stored, unless it costs nothing to make again. So does one
     * that reduces, which fused with another cast might add up in another order. */
    bool keeps = value->dtype == as || value->folds;
    tarry_status status = keeps && value->operand_count ? schedule_store(value) : TARRY_OK;
    if (status)
        return status;
    node *dense = node_cast(node_hold(value), as);
    if (dense && !node_is_dense(dense))
        dense = node_copy(dense);
    status = dense ? schedule_store(dense) : error_status();
    if (!status)
        status = download_dense(dense, out);
    node_drop(dense);
    return status;
}

/* `out` is host memory that the value's device can write. */
static tarry_status compute_element(node *value, scalar *out) {
    if (value->kind == NODE_STORED)
        return download_dense(value, out);
    tarry_status status = schedule_into(value, &(target){.base = (char *)out});
    if (status || !value->device->gpu)
        return status;
    lock_drop(LOCK_GRAPH);
    status = stream_synchronize(stream_current(value->device));
    lock_take(LOCK_GRAPH);
    return status;
}

static tarry_status fetch_element(node *value, scalar *out) {
    if (!value->device->gpu)
        return compute_element(value, out);
    mailbox *box = mailbox_borrow(value->device->gpu);
    if (!box)
        return error_status();
    tarry_status status = compute_element(value, &box->value);
    *out = box->value;
    mailbox_return(box);
    return status;
}

tarry_status transfer_element(node *value, tarry_dtype as, void *out) {
    scalar element = value->value;
    tarry_status status = value->kind == NODE_CONSTANT ? TARRY_OK : fetch_element(value, &element);
    if (!status)
        cpu_convert(out, as, &element, value->dtype, 1);
    return status;
}
