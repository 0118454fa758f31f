/* Writes. A handle is given a new value; whether that lands in its old memory is a matter of cost alone. */
#include "array/handle.h"
#include "schedule/schedule.h"

static tarry_status check_destination(const tarry_array *dst) {
    return dst->device ? TARRY_OK
                       : fail(TARRY_ERROR_ARGUMENT, "a weak scalar cannot be written to; copy it first");
}

/* src as the new value of a region. As in NumPy, it may have extra leading axes of extent 1. */
static node *fitted_source(const tarry_array *dst, const view *region, const tarry_array *src) {
    node *value = handle_operand_as(src, dst->dtype, dst->device);
    int extra = 0;
    while (extra < src->rank - region->rank && src->shape[extra] == 1)
        extra++;
    if (extra)
        value = node_reshape(value, src->rank - extra, src->shape + extra);
    return node_broadcast(value, region->rank, region->shape);
}

/* Takes over the hold on `value`. */
static tarry_status write_region(const node *leaf, const view *region, node *value) {
    int64_t strides[TARRY_MAX_RANK];
    target into = {leaf->storage, leaf->storage->data, leaf->offset, strides};
    view_strides(region, leaf->rank, leaf->strides, &into.offset, strides);
    tarry_status status = schedule_into(value, &into);
    node_drop(value);
    return status;
}

/* Makes `value` all of dst: in dst's memory if nothing else reads that, and otherwise in new memory. */
static tarry_status write_whole(tarry_array *dst, const view *region, node *value, bool in_place) {
    if (in_place)
        return write_region(dst->node, region, value);
    /* A region that is all of dst can only flip it, and so is its own inverse. */
    node *fresh = node_copy(node_view(value, region));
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
    if (value->size == dst->node->size)
        return write_whole(dst, region, value, schedule_is_exclusive(dst->node));
    tarry_status status = schedule_make_exclusive(&dst->node);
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
    if (check_destination(dst) || slice_view(dst, count, ranges, &region))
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
    bool in_place = schedule_is_exclusive(x->node);
    node *value = scale_node(handle_operand(x), factor);
    if (!value || !value->size) {
        node_drop(value);
        return value ? TARRY_OK : error_status();
    }
    view whole;
    view_whole(&whole, x->rank, x->shape);
    return write_whole(x, &whole, value, in_place);
}

tarry_status tarry_scale_inplace(tarry_array *x, double factor) {
    if (!CALL_BEGIN(x))
        return error_status();
    return call_status(check_destination(x) ? error_status() : scale_inplace(x, factor));
}
