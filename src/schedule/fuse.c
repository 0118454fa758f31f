/* What each kind of node needs of its operands, and undoing an attempt that does not fit. */
#include "schedule/fuse.h"

#include "lower/borders.h"
#include "lower/row.h"
#include "schedule/costs.h"
#include "schedule/kernel.h"
#include "schedule/rows.h"
#include "schedule/stencil.h"
#include "schedule/unroll.h"

static const entry *entry_of(const partition *p, const use *u) {
    return &p->snapshot->entries[u->visit.number];
}

static use *add_use(partition *p, use *u, int which, index_map *map, guard *g) {
    use *operand = kernel_use(p, u->kernel, entry_of(p, u)->operands[which], map, g);
    operand->points = u->points;
    operand->under_reduction |= u->under_reduction;
    operand->under_reshape |= u->under_reshape || u->visit.node->kind == NODE_RESHAPE;
    operand->under_unrolled |= u->under_unrolled;
    u->visit.operands[u->visit.operand_count++] = &operand->visit;
    return operand;
}

static use *add_operand(partition *p, use *u, int which, index_map *map, guard *g) {
    if (map != u->visit.map)
        borders_inherit(&u->kernel->space, map, u->visit.map);
    return add_use(p, u, which, map, g);
}

static void add_broadcast_operands(partition *p, use *u, int first) {
    const node *n = u->visit.node;
    for (int which = first; which < n->operand_count; which++) {
        const node *x = node_operand(n, which);
        bool is_alike = x->kind == NODE_CONSTANT || (x->rank == n->rank && x->size == n->size);
        add_operand(p, u, which,
                    is_alike ? u->visit.map : map_broadcast(&u->kernel->space, u->visit.map, x, NULL),
                    u->visit.guard);
    }
}

static store_reason add_reshaped(partition *p, use *u) {
    kernel *k = u->kernel;
    bool is_flat = p->measures[entry_of(p, u)->operands[0]].flat;
    reshaping r = map_reshape(&k->space, u->visit.map, u->visit.node, is_flat);
    while (r.outcome == RESHAPE_AFTER_SPLIT && borders_place(&k->space, r.axis) == k->space.bordered_count &&
           kernel_fits(k, k->room, space_guard_count(&k->space), 1)) {
        space_split(&k->space, r.axis, r.inner);
        r = map_reshape(&k->space, u->visit.map, u->visit.node, is_flat);
    }
    if (r.outcome != RESHAPE_AFFINE)
        return STORE_RESHAPED;
    add_operand(p, u, 0, r.map, u->visit.guard);
    return STORE_NOT;
}

/* Returns whether borders can stand for the node's pieces. A constant one takes a select for each axis. */
static bool add_bordered(partition *p, use *u) {
    const node *n = u->visit.node;
    index_map *inner = borders_inner_map(&u->kernel->space, u->visit.map, n);
    if (!inner)
        return false;
    u->visit.padded = borders_rule(n) == BORDER_CONSTANT;
    if (u->visit.padded) {
        add_use(p, u, 0, u->visit.map, NULL);
        u->kernel->room.instructions += BORDER_MOST_AXES - 1;
    }
    add_use(p, u, n->operand_count - 1, inner, NULL);
    return true;
}

/* Every piece that shows costs a guard and a select at every point. */
static store_reason add_pieces(partition *p, use *u) {
    const node *n = u->visit.node;
    space *s = &u->kernel->space;
    int showing[COST_MOST_PIECES], count = 0;
    for (int piece = n->operand_count - 1; piece >= 0; piece--) {
        if (!piece_shows(s, u->visit.map, n, piece))
            continue;
        if (count == COST_MOST_PIECES)
            return STORE_PIECES;
        showing[count++] = piece;
        if (piece_covers(s, u->visit.map, n, piece))
            break;
    }
    for (int i = count - 1; i >= 0; i--) {
        const node *x = node_operand(n, showing[i]);
        use *piece =
            add_operand(p, u, showing[i], map_broadcast(s, u->visit.map, x, node_corner(n, showing[i])),
                        piece_guard(s, u->visit.map, n, showing[i], u->visit.guard));
        piece->points *= count > 1 ? cost_share_of_piece(n, x) : 1;
    }
    return STORE_NOT;
}

/* A reduction is computed whole and once, and what a caller reads of it is stored, so its bits never change.
 */
bool fuse_admits(const partition *p, const use *u, int number) {
    const node *reduction = partition_node(p, number);
    const kernel *k = u->kernel;
    const space *s = &k->space;
    uint32_t still = map_still_axes(s, u->visit.map), row = space_row(s);
    if (space_points(s, ~still) != reduction->size || u->visit.guard || k->room.scans || s->bordered_count ||
        k->kind == KERNEL_SCATTER || kernel_is_for_reading(p, k))
        return false;
    if (!still)
        return !row && kernel_fits(k, k->room, space_guard_count(s), row_rank(reduction));
    bool takes_one_pass = k->has_added_row && !u->under_reduction;
    return space_points(s, still) == row_size(reduction) && (!row || row == still) &&
           (takes_one_pass || cost_allows_two_passes(reduction, rows_lie_across(p, number)));
}

/* A kernel takes one scan, whole, and then no reduction. It takes the points in the scan's order, which a
 * scatter can bear only if it is a permutation. */
static bool admits_scan(const partition *p, const use *u) {
    const kernel *k = u->kernel;
    const space *s = &k->space;
    const node *n = u->visit.node;
    bool fits = k->kind == KERNEL_SCATTER
                    ? partition_node(p, k->outputs.items[0].entry)->spread == SCATTER_COVERS
                    : k->kind == KERNEL_VALUES || k->kind == KERNEL_PIECE;
    for (int axis = 0; axis < n->rank; axis++) {
        span reach = map_span(s, u->visit.map, axis);
        fits &= reach.low == 0 && reach.high == n->shape[axis] - 1;
    }
    return fits && !k->room.scans && !s->bordered_count && !space_row(s) && !u->visit.guard &&
           !map_still_axes(s, u->visit.map) && space_points(s, UINT32_MAX) == n->size;
}

static store_reason add_row(partition *p, use *u) {
    const node *n = u->visit.node;
    kernel *k = u->kernel;
    uint32_t still = map_still_axes(&k->space, u->visit.map);
    if (!still) {
        row_add(&k->space, n);
        k->has_added_row = true;
    } else if (!space_row(&k->space)) {
        row_mark(&k->space, still);
    }
    index_map *map = row_operand_map(&k->space, u->visit.map, n);
    for (int which = 0; map && which < n->operand_count; which++) {
        use *operand = add_operand(p, u, which, map, NULL);
        operand->points = (double)node_operand(n, 0)->size;
        operand->under_reduction = true;
    }
    return map ? STORE_NOT : STORE_OTHER_ROWS;
}

static store_reason add_elements(partition *p, use *u) {
    const node *n = u->visit.node;
    for (int64_t i = 0; i < row_size(n); i++)
        add_operand(p, u, 0, row_element_map(&u->kernel->space, u->visit.map, n, i), u->visit.guard)
            ->under_unrolled = true;
    lower_unroll(p->arena, &u->visit);
    return STORE_NOT;
}

static store_reason add_operands(partition *p, use *u) {
    const node *n = u->visit.node;
    u->visit.padded = false;
    if (stencil_wants_borders(p, u) && add_bordered(p, u))
        return STORE_NOT;
    if (borders_rules(u->visit.map) && !stencil_sees_through(n))
        return STORE_SHIFTED;
    switch (n->kind) {
    case NODE_STORED:
    case NODE_INDEX:
    case NODE_CONSTANT: break;
    case NODE_COPY:
    case NODE_CAST:
    case NODE_BITCAST:
    case NODE_APPLY:
    case NODE_SCAN:
    case NODE_CUSTOM: add_broadcast_operands(p, u, 0); break;
    case NODE_GATHER: add_broadcast_operands(p, u, 1); break;
    case NODE_VIEW: add_operand(p, u, 0, map_view(&u->kernel->space, u->visit.map, n), u->visit.guard); break;
    case NODE_CALL: return STORE_RESULT;
    case NODE_RESHAPE: return add_reshaped(p, u);
    case NODE_REDUCE: return add_row(p, u);
    case NODE_SCATTER: return STORE_SCATTERED;
    case NODE_PIECEWISE: return add_pieces(p, u);
    case NODE_WRITE: return node_has_pieces(n) ? add_pieces(p, u) : STORE_WRITTEN;
    }
    return STORE_NOT;
}

static void begin_attempt(partition *p) {
    p->attempt++;
    p->added.count = 0;
}

/* Saves the state of a kernel that the attempt is about to change, once. */
static void enlist(const partition *p, kernel *k) {
    if (k->attempt != p->attempt)
        k->earlier = (kernel_state){k->room, k->customs, k->space.guards, k->outputs.count};
    k->attempt = p->attempt;
}

/* Axes that the attempt gave the kernel stay. Simplifying the program merges those that were split, and drops
 * a row along which nothing is stored. */
static void undo(partition *p, kernel *k) {
    if (k->attempt == p->attempt) {
        k->room = k->earlier.room;
        k->customs = k->earlier.customs;
        k->space.guards = k->earlier.guards;
        k->outputs.count = k->earlier.output_count;
    }
    while (p->added.count) {
        const use *added = p->added.items[--p->added.count];
        p->values[added->visit.number].uses = added->next;
    }
}

/* Only a value that room was reserved for may take any of that. */
static bool is_overfull(const partition *p, const use *u) {
    const kernel *k = u->kernel;
    program_room room = k->room;
    room_add(&room, k->reserved, !p->values[u->visit.number].reservations);
    return !kernel_fits(k, k->room, space_guard_count(&k->space), 0) ||
           !kernel_fits(k, room, space_guard_count(&k->space), 0);
}

/* An operation that is `alone` in its kernel has nowhere else to go, and may fit once its axes have merged. A
 * view takes no room, so it is fused even beneath one of those. */
static store_reason expand(partition *p, use *u, bool alone, bool unrolls) {
    const entry *e = entry_of(p, u);
    const node *n = e->node;
    kernel *k = u->kernel;
    if (unrolls ? !unroll_fits(p, u, u->visit.number)
                : n->kind == NODE_REDUCE && !alone &&
                      (!fuse_admits(p, u, u->visit.number) || rows_clash(p, k->reduction, u->visit.number)))
        return STORE_OTHER_ROWS;
    if (n->kind == NODE_REDUCE && !unrolls && !alone && !rows_fit(p, k, u->visit.number, false))
        return STORE_FULL;
    if (n->kind == NODE_SCAN && !admits_scan(p, u))
        return STORE_SCANNED;
    enlist(p, k);
    u->visit.loads = u->visit.unrolled = false;
    int64_t most_operands = unrolls ? row_size(n) : min64(e->operand_count, TARRY_CUSTOM_MAX_OPERANDS);
    u->visit.operands = arena_take(p->arena, most_operands * sizeof(visit *));
    store_reason reason = unrolls ? add_elements(p, u) : add_operands(p, u);
    program_room own = unrolls ? lower_room_to_unroll(n) : lower_room_to_compute(n, u->visit.operand_count);
    uint64_t custom = own.customs && e->slot < 64 ? UINT64_C(1) << e->slot : 0;
    own.customs -= (k->customs & custom) != 0;
    k->customs |= custom;
    room_add(&k->room, own, 1);
    room_add(&k->room, lower_room_to_load(), -1);
    bool may_overfill = n->kind == NODE_VIEW || (alone && !node_has_pieces(n));
    return reason || may_overfill || !is_overfull(p, u) ? reason : STORE_FULL;
}

/* What is stored for its sake is dense, and so is the same in any shape. */
static bool reshapes_dense_memory(const partition *p, int number) {
    const node *n = partition_node(p, number);
    return n->kind == NODE_RESHAPE && !p->reasons[number] &&
           (node_operand(n, 0)->kind != NODE_STORED || node_is_dense(node_operand(n, 0)));
}

/* A gather reads its source from memory, and a view of that as strides, where the view is no smaller. */
static void read_source(partition *p, use *u) {
    int source = entry_of(p, u)->operands[0];
    const entry *x = &p->snapshot->entries[source];
    u->visit.source_is_viewed =
        x->node->kind == NODE_VIEW &&
        (x->node->size >= node_operand(x->node, 0)->size || node_operand(x->node, 0)->kind == NODE_STORED);
    u->visit.source = u->visit.source_is_viewed || reshapes_dense_memory(p, source) ? x->operands[0] : source;
    kernel_read(p, u->kernel, u->visit.source, STORE_GATHERED);
}

/* Ends the attempt for one use. Returns whether it stands. */
static bool settle(partition *p, use *u, store_reason failure) {
    if (failure) {
        u->visit.loads = true;
        u->visit.operand_count = 0;
        undo(p, u->kernel);
    } else if (u->visit.node->kind == NODE_GATHER) {
        read_source(p, u);
    } else if (u->visit.node->kind == NODE_REDUCE) {
        rows_reserve(p, u->kernel, u->visit.number, u->visit.unrolled);
    }
    return !failure;
}

static store_reason expand_everywhere(partition *p, int number, bool unrolls) {
    store_reason failure = STORE_NOT;
    begin_attempt(p);
    EACH_USE (p, number, u)
        failure = failure ? failure : expand(p, u, false, unrolls);
    EACH_USE (p, number, u)
        settle(p, u, failure);
    return failure;
}

store_reason fuse_everywhere(partition *p, int number, bool unrolls) {
    if (unrolls && !expand_everywhere(p, number, true))
        return STORE_NOT;
    node_kind kind = partition_node(p, number)->kind;
    if (p->values[number].uses->next && (kind == NODE_REDUCE || kind == NODE_SCAN))
        return STORE_REPEATED;
    return expand_everywhere(p, number, false);
}

static store_reason expand_output(partition *p, use *u, bool alone) {
    int number = u->visit.number;
    bool unrolls = u->visit.node->kind == NODE_REDUCE && unroll_is_preferred(p, u, number);
    return expand(p, u, alone, unrolls && unroll_fits(p, u, number));
}

bool fuse_output(partition *p, kernel *k, int number, use *u) {
    begin_attempt(p);
    enlist(p, k);
    kernel_add_output(p, k, number, u);
    return settle(p, u, is_overfull(p, u) ? STORE_FULL : expand_output(p, u, false));
}

bool fuse_shifted_output(partition *p, kernel *k, int number) {
    begin_attempt(p);
    enlist(p, k);
    kernel_store(p, k, number, number);
    store_reason failure = STORE_NOT;
    EACH_USE (p, number, u)
        failure = failure || u->kernel != k ? failure : expand_output(p, u, false);
    EACH_USE (p, number, u)
        if (u->kernel == k)
            settle(p, u, failure);
    return !failure;
}

bool fuse_new_output(partition *p, kernel *k, int number, int source) {
    begin_attempt(p);
    enlist(p, k);
    bool alone = !k->outputs.count;
    use *u = kernel_store(p, k, number, source)->use;
    if (!alone && is_overfull(p, u)) {
        undo(p, k);
        return false;
    }
    return source != number || !u->visit.node->operand_count || settle(p, u, expand_output(p, u, alone));
}
