/* Evaluating arrays, reading their values, and explaining them. */
#include <limits.h>
#include <stdlib.h>

#include "array/handle.h"
#include "array/view_rules.h"
#include "execute/execute.h"
#include "schedule/schedule.h"
#include "transfer/transfer.h"

/* Reclaiming comes last, so that it never cuts up what was asked for. */
static tarry_status finish_eval(tarry_status status) {
    if (!status)
        execute_reclaim(false);
    return call_status(status);
}

static bool is_being_recorded(const tarry_array *x) {
    return node_beneath(x->node) & BENEATH_PLACEHOLDER && recording_number();
}

tarry_status tarry_eval(const tarry_array *x) {
    if (!CALL_BEGIN(x))
        return error_status();
    if (is_being_recorded(x))
        return call_status(TARRY_OK);
    tarry_status status = execute_store(x->node);
    return finish_eval(status ? status : execute_take_inside(x->node));
}

tarry_status tarry_eval_many(int count, const tarry_array *const *arrays) {
    error_enter(__func__);
    if (shape_check_list("the list of arrays", count, arrays, INT_MAX) ||
        !call_begin(__func__, count, arrays))
        return error_status();
    node **nodes = error_malloc(count * sizeof(node *));
    int wanted = 0;
    for (int i = 0; nodes && i < count; i++)
        if (!is_being_recorded(arrays[i]))
            nodes[wanted++] = arrays[i]->node;
    tarry_status status = nodes ? execute_store_many(wanted, nodes) : TARRY_ERROR_MEMORY;
    for (int i = 0; !status && i < wanted; i++)
        status = execute_take_inside(nodes[i]);
    free(nodes);
    return finish_eval(status);
}

/* `point` has rank 0, and its origins are within x. */
static tarry_status read_point(const tarry_array *x, const view *point, tarry_dtype as, void *out) {
    if (dtype_check_cast(x->dtype, as))
        return error_status();
    if (!out)
        return fail(TARRY_ERROR_ARGUMENT, "out is NULL");
    if (node_beneath(x->node) & BENEATH_REDUCTION && x->node->size == 1 && execute_store(x->node))
        return error_status();
    node *element = handle_view(handle_value(x), point);
    tarry_status status = element ? transfer_element(element, as, out) : error_status();
    node_drop(element);
    return status;
}

tarry_status tarry_get_scalar(const tarry_array *x, tarry_dtype as, void *out) {
    if (!CALL_BEGIN(x))
        return error_status();
    if (!x->node->size)
        return call_status(fail(TARRY_ERROR_INDEX, "shape %s is empty", shape_text(x->rank, x->shape).text));
    view point;
    view_whole(&point, x->rank, x->shape);
    point.rank = 0;
    return call_status(read_point(x, &point, as, out));
}

tarry_status tarry_get_element(const tarry_array *x, int rank, const int64_t *index, tarry_dtype as,
                               void *out) {
    if (!CALL_BEGIN(x))
        return error_status();
    view point;
    return call_status(view_element(&point, x->rank, x->shape, rank, index) ? error_status()
                                                                            : read_point(x, &point, as, out));
}

static tarry_status to_host(const tarry_array *x, tarry_dtype as, void *out, size_t out_bytes) {
    if (dtype_check_cast(x->dtype, as) || shape_check(x->rank, x->shape, as))
        return error_status();
    size_t bytes = (size_t)x->node->size * dtypes[as].size;
    if (bytes > out_bytes)
        return fail(TARRY_ERROR_ARGUMENT, "shape %s as %s needs %zu bytes, but out has %zu",
                    shape_text(x->rank, x->shape).text, dtypes[as].name, bytes, out_bytes);
    if (!bytes)
        return TARRY_OK;
    node *value = handle_value(x);
    tarry_status status = value ? transfer_download(value, as, out) : error_status();
    node_drop(value);
    return status;
}

tarry_status tarry_to_host(const tarry_array *x, tarry_dtype as, void *out, size_t out_bytes) {
    return CALL_BEGIN(x) ? call_status(to_host(x, as, out, out_bytes)) : error_status();
}

char *tarry_explain(const tarry_array *x, tarry_explanation what) {
    if (!CALL_BEGIN(x))
        return NULL;
    char *text = what >= TARRY_EXPLAIN_PLAN && what <= TARRY_EXPLAIN_GRAPHVIZ
                     ? schedule_explain(x->node, what)
                     : fail_null(TARRY_ERROR_ARGUMENT, "%d is not a kind of explanation", what);
    call_status(TARRY_OK);
    return text;
}
