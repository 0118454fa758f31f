/* Single elements of the CPU's memory as plain bytes, for bindings whose users loop over them. These calls
 * make no handle or node, and run no callback. */
#include "array/handle.h"
#include "array/write.h"
#include "cpu/cpu.h"
#include "execute/execute.h"

/* NULL unless it lies where it can be read at once. */
static char *address_at(const tarry_array *x, int64_t position) {
    const node *n = x && handle_is_live(x) && !recordings_open ? x->node : NULL;
    if (!n || !node_is_dense(n) || n->anchored || !node_is_readable(n) || position < 0 || position >= n->size)
        return NULL;
    return node_address(n) + position * dtypes[n->dtype].size;
}

bool tarry_try_get(const tarry_array *x, int64_t position, void *out) {
    lock_take(LOCK_GRAPH);
    const char *element = out ? address_at(x, position) : NULL;
    if (element)
        memcpy(out, element, dtypes[x->dtype].size);
    lock_drop(LOCK_GRAPH);
    return element;
}

bool tarry_try_set(tarry_array *x, int64_t position, const void *value) {
    lock_take(LOCK_GRAPH);
    char *element = value ? address_at(x, position) : NULL;
    bool can_write = element && !x->sharing && !x->node->exposures && execute_is_exclusive(x->node);
    if (can_write) {
        node_begin_change(x->node);
        cpu_convert(element, x->dtype, value, x->dtype, 1);
        write_run_count_element(x);
    }
    lock_drop(LOCK_GRAPH);
    return can_write;
}

tarry_dtype tarry_try_apply(tarry_op op, tarry_dtype dtype, const void *a, const void *b, void *out) {
    if (op < 0 || op >= tarry_op_count() || dtype < 0 || dtype >= DTYPE_COUNT || !a || !out)
        return DTYPE_NONE;
    if (ops[op].arity != (b ? 2 : 1) || !(ops[op].domain & 1 << dtypes[dtype].kind) || dtype_is_narrow(dtype))
        return DTYPE_NONE;
    scalar operands[2] = {0}, result;
    cpu_convert(&operands[0], dtype, a, dtype, 1);
    cpu_convert(&operands[1], dtype, b, dtype, b != NULL);
    cpu_apply(op, dtype, operands, &result);
    tarry_dtype given = op_result_dtype(op, dtype);
    memcpy(out, &result, dtypes[given].size);
    return given;
}
