/* Reading one element. From a GPU it comes by an echo or a mailbox, which is sooner than by a copy. */
#include <string.h>

#include "base/error.h"
#include "base/lock.h"
#include "cpu/cpu.h"
#include "execute/eager.h"
#include "graph/reduce.h"
#include "transfer/mailbox.h"
#include "transfer/transfer.h"

/* From a GPU, `out` is the value of the mailbox. */
typedef struct reading {
    storage_use use;
    const char *from;
    size_t size;
    scalar *out;
    mailbox *box;
} reading;

/* Outside code may write to what it has been given at any time. */
static bool hear_echo(const reading *r) {
    const storage *s = r->use.storage;
    echo e = s->exported ? 0 : s->echo;
    uint64_t word;
    if (!e || !echo_hear(e, &word))
        return false;
    memcpy(r->out, &word, r->size);
    return true;
}

static tarry_status read_pinned(void *context) {
    const reading *r = context;
    if (hear_echo(r))
        return TARRY_OK;
    tarry_stream *stream = stream_current(r->use.storage->device);
    tarry_status status = storage_await(stream, 1, &r->use);
    if (!status && !r->box) {
        memcpy(r->out, r->from, r->size);
    } else if (!status &&
               !(status =
                     gpu_call(stream->device->gpu, copy, r->out, r->from, r->size, stream_native(stream))) &&
               (status = mailbox_await(r->box, stream, false))) {
        storage_note(stream, 1, &r->use); /* the copy may still be queued */
    }
    return status;
}

static tarry_status read_element(const node *leaf, scalar *out, mailbox *box) {
    reading r = {{leaf->storage, false}, node_address(leaf), (size_t)dtypes[leaf->dtype].size, out, box};
    return execute_pinned(1, &r.use, read_pinned, &r);
}

static tarry_status compute_on_gpu(node *value, mailbox *box) {
    tarry_status status = execute_into(value, &(target){.base = (char *)&box->value});
    if (status)
        return status;
    tarry_device *device = value->device;
    bool arrives_whole = !dtype_is_complex(value->dtype); /* a complex number may arrive part by part */
    lock_drop(LOCK_GRAPH);
    status = mailbox_await(box, stream_current(device), arrives_whole);
    lock_take(LOCK_GRAPH);
    return status;
}

/* Fails with NULL. */
static mailbox *borrow_mailbox(tarry_device *device) {
    mailbox *box;
    for (bool exhausted = false; !(box = mailbox_borrow(device->gpu));)
        if (memory_review(device, error_status(), exhausted) != MEMORY_SHORT || execute_relieve(&exhausted))
            break;
    return box;
}

static tarry_status fetch_element(node *value, scalar *out) {
    if (!value->device->gpu)
        return value->kind == NODE_STORED ? read_element(value, out, NULL)
                                          : execute_into(value, &(target){.base = (char *)out});
    mailbox *box = borrow_mailbox(value->device);
    if (!box)
        return error_status();
    tarry_status status =
        value->kind == NODE_STORED ? read_element(value, &box->value, box) : compute_on_gpu(value, box);
    if (!status)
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

tarry_status transfer_reduced(reducer kind, node *x, tarry_dtype as, void *out) {
    node *result = node_reduce(kind, x, (reduction){.axes = UINT32_MAX});
    tarry_status status = result && !eager_store(result, NULL, &(bool){false})
                              ? transfer_element(result, as, out)
                              : error_status();
    node_drop(result);
    return status;
}
