/* Surveying the work beneath a node, computing it in scratch memory, and storing what is held. */
#include "execute/eager.h"

#include "base/stats.h"
#include "execute/execute.h"
#include "graph/view.h"

/* Beyond these the temporaries leave a second-level cache, and fusing repays a schedule. They are reasoned
 * from its size, and from the 15 to 30 us that a new schedule takes on a Zen 3 core. */
enum { MOST_NODES = 128, MOST_ELEMENTS = 3 * TINY_MAX_SIZE };

typedef struct item {
    node *node;
    int parent, next_operand; /* of the survey's walk */
    tiny value;
    storage *memory; /* if it is to be stored */
} item;

typedef struct evaluation {
    node *root, *written;
    bool is_tiny;
    LIST(item) items;    /* the pending nodes, as they were met */
    LIST(int) order;     /* their numbers, operands first */
    bool needs_schedule; /* for a node that has no tiny operation */
} evaluation;

static bool has_tiny_operation(const node *n) {
    switch (n->kind) {
    case NODE_STORED: return node_is_readable(n) && n->rank <= TINY_MAX_RANK;
    case NODE_CONSTANT: return n->rank <= TINY_MAX_RANK;
    case NODE_COPY:
    case NODE_CAST:
    case NODE_GATHER:
    case NODE_VIEW:
    case NODE_RESHAPE: return true;
    case NODE_APPLY: {
        tarry_dtype dtype = node_operand(n, n->operand_count - 1)->dtype;
        return op_compute_dtype(n->op, dtype) == dtype;
    }
    case NODE_REDUCE: return !reducers[n->reducer].gives_index;
    case NODE_INDEX:
    case NODE_BITCAST:
    case NODE_CUSTOM:
    case NODE_SCAN:
    case NODE_SCATTER:
    case NODE_CALL:
    case NODE_PIECEWISE:
    case NODE_WRITE: break;
    }
    return false;
}

/* How many elements its work covers. A write's operands count for themselves. */
static int64_t elements_of(const node *n) {
    return n->kind == NODE_WRITE ? 0 : n->kind == NODE_REDUCE ? node_operand(n, 0)->size : n->size;
}

static item *item_of(const evaluation *e, const node *n) {
    return n->number < e->items.count && e->items.items[n->number].node == n ? &e->items.items[n->number]
                                                                             : NULL;
}

/* Returns whether the node is pending work that has not been met. */
static bool meet(arena *a, evaluation *e, node *n, int parent) {
    e->needs_schedule |= !has_tiny_operation(n);
    if (!n->operand_count || n == e->written || item_of(e, n))
        return false;
    n->number = e->items.count;
    *LIST_PUSH(a, e->items) = (item){.node = n, .parent = parent};
    return true;
}

/* Walks depth first. Returns whether the work is tiny. */
static bool survey(arena *a, evaluation *e) {
    int64_t elements = 0;
    for (int number = meet(a, e, e->root, -1) ? 0 : -1; number >= 0;) {
        item *at = &e->items.items[number];
        const node *n = at->node;
        if (elements_of(n) > TINY_MAX_SIZE || n->rank > TINY_MAX_RANK || e->items.count > MOST_NODES)
            return false;
        if (at->next_operand == n->operand_count) {
            elements += n->kind == NODE_VIEW ? 0 : n->size;
            *LIST_PUSH(a, e->order) = number;
            number = at->parent;
        } else if (meet(a, e, node_operand(n, at->next_operand++), number)) {
            number = e->items.count - 1;
        }
    }
    return elements <= MOST_ELEMENTS;
}

/* Of a leaf or a constant. */
static tiny ready_value(const node *n) {
    if (n->kind == NODE_CONSTANT)
        return (tiny){
            (const char *)&n->value, (const char *)(&n->value + 1), n->dtype, n->rank, n->shape, n->strides};
    return (tiny){node_address(n), n->storage->data + n->storage->bytes, n->dtype, n->rank, n->shape,
                  n->strides};
}

static tiny viewed(arena *a, const node *n, tiny x) {
    view v;
    view_of_node(&v, n);
    int64_t offset = 0, *strides = arena_take(a, n->rank * sizeof(int64_t));
    view_strides(&v, x.rank, x.strides, &offset, strides);
    return (tiny){x.data + offset * dtypes[n->dtype].size, x.end, n->dtype, n->rank, n->shape, strides};
}

static tiny gathered(arena *a, const node *n, const tiny *x, const tiny *indices) {
    int64_t strides[TINY_MAX_RANK];
    for (int axis = 0; axis < n->rank; axis++)
        strides[axis] = n->sources[axis] == VIEW_NO_SOURCE ? 0 : x->strides[n->sources[axis]];
    return tiny_gather(a, x, indices, x->strides[n->axis], n->rank, n->shape, strides);
}

static tiny operand_value(const evaluation *e, const node *n, int i) {
    const node *operand = node_operand(n, i);
    return operand->operand_count ? e->items.items[operand->number].value : ready_value(operand);
}

static tiny compute(arena *a, const evaluation *e, const node *n) {
    tiny x[OP_MAX_ARITY];
    x[0] = operand_value(e, n, 0);
    for (int i = 1; i < n->operand_count; i++)
        x[i] = operand_value(e, n, i);
    return n->kind == NODE_APPLY    ? tiny_apply(a, n->op, x, n->rank, n->shape)
           : n->kind == NODE_CAST   ? tiny_cast(a, x, n->dtype)
           : n->kind == NODE_REDUCE ? tiny_reduce(a, n->reducer, x, n->reduced, n->rank, n->shape)
           : n->kind == NODE_GATHER ? gathered(a, n, x, x + 1)
           : n->kind == NODE_VIEW   ? viewed(a, n, *x)
                                    : tiny_reshape(a, x, n->rank, n->shape);
}

static tarry_status copy_to_own_memory(item *it) {
    const node *n = it->node;
    int64_t strides[TINY_MAX_RANK];
    shape_dense_strides(n->rank, n->shape, strides);
    tarry_status status = storage_allocate(stream_current(n->device), node_bytes(n), &it->memory);
    if (!status)
        tiny_copy(it->memory->data, strides, &it->value);
    return status;
}

/* Storing a node frees those beneath it, so all are copied first. May return MEMORY_SHORT. */
static tarry_status store_computed(arena *a, const evaluation *e) {
    LIST_EACH (e->order, number)
        e->items.items[*number].value = compute(a, e, e->items.items[*number].node);
    tarry_status status = TARRY_OK;
    LIST_EACH (e->items, each)
        if (!status && each->node->holds)
            status = copy_to_own_memory(each);
    LIST_EACH (e->items, each) {
        if (!status && each->memory)
            node_store(each->node, each->memory, 0, NULL);
        storage_release(each->memory);
    }
    return status;
}

/* This clears a backlog, such as of recorded writes, so that the next value stands on leaves. It also knows
 * how to find memory. */
static tarry_status store_by_schedule(arena *a, const evaluation *e) {
    node_list held = {0};
    LIST_EACH (e->items, each)
        if (each->node->holds)
            *LIST_PUSH(a, held) = each->node;
    if (e->written)
        *LIST_PUSH(a, held) = e->written;
    return execute_store_listed(&held);
}

static tarry_status evaluate(arena *a, void *context) {
    evaluation *e = context;
    e->needs_schedule = e->written && e->written->kind != NODE_STORED;
    if (!(e->is_tiny = survey(a, e)))
        return TARRY_OK;
    tarry_status status = e->needs_schedule ? TARRY_OK : store_computed(a, e);
    return e->needs_schedule || status == MEMORY_SHORT ? store_by_schedule(a, e) : status;
}

tarry_status eager_store(node *n, node *written, bool *is_tiny) {
    evaluation e = {.root = n, .written = written};
    bool may_be_tiny = eager_suits(n) && !(node_beneath(n) & ~BENEATH_REDUCTION);
    tarry_status status = may_be_tiny ? arena_run(evaluate, &e) : TARRY_OK;
    *is_tiny = e.is_tiny;
    return status;
}

bool eager_copy(const node *value, char *to, const int64_t *strides) {
    if (!eager_suits(value) || value->operand_count || !has_tiny_operation(value))
        return false;
    tiny elements = ready_value(value);
    tiny_copy(to, strides, &elements);
    stats_count(TARRY_STAT_LAUNCHES);
    return true;
}
