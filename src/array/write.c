/* Writes. One to a private array is recorded like any operation. One that involves other memory, or may fail
 * for good, is carried out at once. */
#include "array/write.h"

#include "array/outside.h"
#include "array/view_rules.h"
#include "execute/eager.h"
#include "execute/execute.h"
#include "graph/scale.h"
#include "graph/write.h"
#include "transfer/transfer.h"

node *write_source(const tarry_array *dst, tarry_dtype dtype, int rank, const int64_t *shape,
                   const tarry_array *src) {
    node *value = handle_operand_as(src, dtype, src->device ? src->device : dst->device);
    bool crosses_first = value && value->device != dst->device &&
                         (value->kind == NODE_CONSTANT || !shape_equal(src->rank, src->shape, rank, shape));
    if (crosses_first)
        value = transfer_to_device(value, dst->device);
    int extra = 0;
    while (extra < src->rank - rank && src->shape[extra] == 1)
        extra++;
    if (extra)
        value = node_reshape(value, src->rank - extra, src->shape + extra);
    return node_broadcast(value, rank, shape);
}

node *write_operand(const tarry_array *dst, int rank, const int64_t *shape, const tarry_array *src) {
    if (!dst->device)
        return fail_null(TARRY_ERROR_ARGUMENT, "a weak scalar has no elements to replace");
    node *value = write_source(dst, dst->dtype, rank, shape, src);
    return value && value->device != dst->device ? transfer_to_device(value, dst->device) : value;
}

void write_whole_placement(const tarry_array *dst, placement *p) {
    if (dst->node->anchored)
        placement_of_leaf(p, dst->node);
    else
        placement_set(p, dst->rank, dst->shape, 0, NULL);
}

/* `p` counts in the leaf's storage. */
static tarry_status write_memory(node *leaf, const placement *p, node *value) {
    node_begin_change(leaf);
    if (value->device == leaf->device && !leaf->storage->region &&
        eager_copy(value, leaf->storage->data + p->offset * dtypes[leaf->dtype].size, p->strides))
        return TARRY_OK;
    target into = {leaf->storage, leaf->storage->data, p->offset, p->strides};
    return value->device == leaf->device ? execute_into(value, &into) : transfer_into(value, &into);
}

static tarry_status detach_region(const node *leaf, const placement *p) {
    const char *first = leaf->storage->data + p->offset * dtypes[leaf->dtype].size;
    return execute_detach(leaf->storage, range_of(first, leaf->dtype, p->rank, p->shape, p->strides));
}

/* Makes `value` all of dst, in new memory. */
static tarry_status write_anew(tarry_array *dst, const placement *p, node *value) {
    bool crosses = value->device != dst->device;
    value = crosses ? transfer_to_device(node_hold(value), dst->device) : node_hold(value);
    value = placement_invert(value, p, dst->rank, dst->shape);
    return execute_replace(&dst->node, crosses ? value : node_copy(value));
}

/* Writes to memory that dst alone reads. If its strides cannot reach the region, it is made dense first. */
static tarry_status write_exclusive(tarry_array *dst, const placement *p, node *value) {
    placement own, in_memory;
    if (!dst->node->offset && node_is_dense(dst->node))
        return write_memory(dst->node, p, value);
    in_memory = *p;
    placement_of_leaf(&own, dst->node);
    if (placement_compose(&in_memory, &own))
        return write_memory(dst->node, &in_memory, value);
    return execute_replace(&dst->node, node_copy(node_hold(dst->node))) ? error_status()
                                                                        : write_memory(dst->node, p, value);
}

/* Whether a write may stay pending. One that reads outside memory may not, since that can change once the
 * call returns. Nor may one that calls a host function, whose failure must leave dst as it was. One element
 * on the CPU takes less time to write than to record. In a recorded function all of this waits for its calls.
 */
static bool can_record(const tarry_array *dst, const node *value) {
    if (recording_number() && value->device == dst->device)
        return true;
    int beneath = node_beneath(value) |
                  (value->size < dst->node->size ? node_beneath(dst->node) & BENEATH_OUTSIDE_MEMORY : 0);
    bool is_one_element = value->size == 1 && !dst->device->gpu && dst->node->kind == NODE_STORED &&
                          dst->node->size > 1 && !(beneath & BENEATH_REDUCTION);
    return value->device == dst->device && !(beneath & (BENEATH_OUTSIDE_MEMORY | BENEATH_HOST_FUNCTION)) &&
           !is_one_element;
}

static tarry_status record_write(tarry_array *dst, const placement *p, node *value) {
    node *written = execute_bound_recording() ? NULL : node_write(node_hold(dst->node), p, node_hold(value));
    if (!written)
        return error_status();
    handle_set_node(dst, written);
    return TARRY_OK;
}

static tarry_status write_value(tarry_array *dst, const placement *p, node *value) {
    if (!value->size)
        return TARRY_OK;
    handle_end_exposure(dst);
    if (dst->sharing)
        return detach_region(dst->node, p) ? error_status() : write_memory(dst->node, p, value);
    bool is_eager;
    if (write_run_continue(dst, p, value, &is_eager))
        return error_status();
    if (!is_eager && can_record(dst, value))
        return record_write(dst, p, value);
    if (execute_is_exclusive(dst->node))
        return write_exclusive(dst, p, value);
    if (value->size == dst->node->size)
        return write_anew(dst, p, value);
    return execute_make_exclusive(&dst->node) ? error_status() : write_exclusive(dst, p, value);
}

tarry_status write_placed(tarry_array *dst, const placement *p, node *value) {
    tarry_status status = write_value(dst, p, value);
    node_drop(value);
    return status;
}

/* Ends a call with a write to a region of dst, unless working that out has failed. */
static tarry_status finish_assign(tarry_array *dst, const view *region, tarry_status status,
                                  const tarry_array *src) {
    if (status || outside_check_writable(dst))
        return call_status(error_status());
    placement whole, p;
    write_whole_placement(dst, &whole);
    placement_of_view(&p, region, whole.rank, whole.offset, whole.strides);
    node *value = write_source(dst, dst->dtype, p.rank, p.shape, src);
    return call_status(value ? write_placed(dst, &p, value) : error_status());
}

/* Whether a write to all of dst can just take src's node, as in `x += y`. A result of arithmetic is never a
 * view, so the two then share no memory. */
static bool can_take_over(const tarry_array *dst, const tarry_array *src) {
    return src->node->kind == NODE_APPLY && !dst->sharing && !recordings_open && src->dtype == dst->dtype &&
           shape_equal(src->rank, src->shape, dst->rank, dst->shape) && can_record(dst, src->node);
}

tarry_status tarry_copy_into(tarry_array *dst, const tarry_array *src) {
    if (!CALL_BEGIN(dst, src))
        return error_status();
    if (can_take_over(dst, src)) {
        dst->tiny_writes.length = 0;
        handle_set_node(dst, node_hold(src->node));
        return call_status(TARRY_OK);
    }
    view v;
    view_whole(&v, dst->rank, dst->shape);
    return finish_assign(dst, &v, TARRY_OK, src);
}

tarry_status tarry_assign(tarry_array *dst, int count, const int64_t *ranges, const tarry_array *src) {
    if (!CALL_BEGIN(dst, src))
        return error_status();
    view v;
    return finish_assign(dst, &v, view_slice(&v, dst->rank, dst->shape, count, ranges), src);
}

tarry_status tarry_assign_index(tarry_array *dst, const char *notation, const tarry_array *src) {
    if (!CALL_BEGIN(dst, src))
        return error_status();
    view v;
    return finish_assign(dst, &v, view_notation(&v, dst->rank, dst->shape, notation), src);
}

tarry_status tarry_set_element(tarry_array *dst, int rank, const int64_t *index, const tarry_array *src) {
    if (!CALL_BEGIN(dst, src))
        return error_status();
    view v;
    return finish_assign(dst, &v, view_element(&v, dst->rank, dst->shape, rank, index), src);
}

/* Shared memory is detached before the value is made, so that the value stays on it and is computed in place.
 */
static tarry_status scale_inplace(tarry_array *x, double factor) {
    placement whole;
    write_whole_placement(x, &whole);
    if (x->node->anchored && detach_region(x->node, &whole))
        return error_status();
    node *value = node_scale(handle_operand(x), factor);
    if (!value || !x->node->anchored)
        return value ? write_placed(x, &whole, value) : error_status();
    tarry_status status = write_memory(x->node, &whole, value);
    node_drop(value);
    return status;
}

tarry_status tarry_scale_inplace(tarry_array *x, double factor) {
    if (!CALL_BEGIN(x))
        return error_status();
    return call_status(outside_check_writable(x) ? error_status() : scale_inplace(x, factor));
}
