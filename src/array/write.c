/* Writes. A handle is given a new value; unless it writes through, whether that lands in its old memory is a
 * matter of cost alone. */
#include "array/handle.h"
#include "schedule/schedule.h"
#include "transfer/transfer.h"

/* src as the new value of a region. As in NumPy, it may have extra leading axes of extent 1.
 * It stays on its own device if it can cross straight into the region. */
static node *fitted_source(const tarry_array *dst, const view *region, const tarry_array *src) {
    node *value = handle_operand_as(src, dst->dtype, src->device ? src->device : dst->device);
    bool crosses_first =
        value && value->device != dst->device &&
        (value->kind == NODE_CONSTANT || !shape_equal(src->rank, src->shape, region->rank, region->shape));
    if (crosses_first)
        value = transfer_to_device(value, dst->device);
    int extra = 0;
    while (extra < src->rank - region->rank && src->shape[extra] == 1)
        extra++;
    if (extra)
        value = node_reshape(value, src->rank - extra, src->shape + extra);
    return node_broadcast(value, region->rank, region->shape);
}

/* `strides` is room for the target's. */
static target region_target(const node *leaf, const view *region, int64_t *strides) {
    target into = {leaf->storage, leaf->storage->data, leaf->offset, strides};
    view_strides(region, leaf->rank, leaf->strides, &into.offset, strides);
    return into;
}

/* Takes over the hold on `value`. */
static tarry_status write_region(const node *leaf, const view *region, node *value) {
    int64_t strides[TARRY_MAX_RANK];
    target into = region_target(leaf, region, strides);
    tarry_status status =
        value->device == leaf->device ? schedule_into(value, &into) : transfer_into(value, &into);
    node_drop(value);
    return status;
}

static tarry_status detach_region(const node *leaf, const view *region) {
    int64_t strides[TARRY_MAX_RANK];
    target into = region_target(leaf, region, strides);
    const char *first = into.base + into.offset * dtypes[leaf->dtype].size;
    return schedule_detach(leaf->storage, range_of(first, leaf->dtype, region->rank, region->shape, strides));
}

/* Makes `value` all of dst: in dst's memory if nothing else reads that, and otherwise in new memory. */
static tarry_status write_whole(tarry_array *dst, const view *region, node *value, bool in_place) {
    if (in_place)
        return write_region(dst->node, region, value);
    bool crosses = value->device != dst->device;
    if (crosses)
        value = transfer_to_device(value, dst->device);
    /* A region that is all of dst can only flip it, and so is its own inverse. */
    node *fresh = node_view(value, region);
    if (!crosses)
        fresh = node_copy(fresh);
    tarry_status status = fresh ? schedule_store(fresh) : error_status();
    node_drop(status ? fresh : dst->node);
    if (!status)
        dst->node = fresh;
    return status;
}

static tarry_status assign(tarry_array *dst, const view *region, const tarry_array *src) {
    node *value = fitted_source(dst, region, src);
    if (!value || !value->size) {
        node_drop(value);
        return value ? TARRY_OK : error_status();
    }
    handle_end_loan(dst);
    if (!dst->sharing && value->size == dst->node->size)
        return write_whole(dst, region, value, schedule_is_exclusive(dst->node));
    tarry_status status =
        dst->sharing ? detach_region(dst->node, region) : schedule_make_exclusive(&dst->node);
    if (!status)
        return write_region(dst->node, region, value);
    node_drop(value);
    return status;
}

static tarry_status record_assign(const char *function, tarry_array *dst, int count, const int64_t *ranges,
                                  const tarry_array *src) {
    if (!call_begin(function, 2, (const tarry_array *[]){dst, src}))
        return error_status();
    view region;
    if (outside_check_writable(dst) || slice_view(dst, count, ranges, &region))
        return call_status(error_status());
    return call_status(assign(dst, &region, src));
}

tarry_status tarry_copy_into(tarry_array *dst, const tarry_array *src) {
    return record_assign(__func__, dst, 0, NULL, src);
}

tarry_status tarry_assign(tarry_array *dst, int count, const int64_t *ranges, const tarry_array *src) {
    return record_assign(__func__, dst, count, ranges, src);
}

static tarry_status scale_inplace(tarry_array *x, double factor) {
    view whole;
    view_whole(&whole, x->rank, x->shape);
    /* The value is made after the others are parted, since it may be computed in place. */
    if (x->node->anchored && detach_region(x->node, &whole))
        return error_status();
    bool in_place = x->sharing || schedule_is_exclusive(x->node);
    node *value = scale_node(handle_operand(x), factor);
    if (!value || !value->size) {
        node_drop(value);
        return value ? TARRY_OK : error_status();
    }
    handle_end_loan(x);
    return write_whole(x, &whole, value, in_place);
}

tarry_status tarry_scale_inplace(tarry_array *x, double factor) {
    if (!CALL_BEGIN(x))
        return error_status();
    return call_status(outside_check_writable(x) ? error_status() : scale_inplace(x, factor));
}
