/* The kernels of assemblies, of parts, of writes in place and of scatters. */
#include "schedule/regions.h"

#include "graph/placement.h"
#include "lower/borders.h"
#include "schedule/costs.h"
#include "schedule/fuse.h"
#include "schedule/kernel.h"

typedef struct piece {
    int entry;
    int64_t offset;
    const int64_t *corner; /* in its user */
} piece;

/* Covers what shows of a piece: that of a roll overhangs. */
static kernel *piece_kernel(partition *p, const node *whole, const node *n, const int64_t *corner) {
    int64_t start[TARRY_MAX_RANK], shape[TARRY_MAX_RANK];
    for (int axis = 0; axis < n->rank; axis++) {
        start[axis] = max64(-corner[axis], 0);
        shape[axis] = min64(n->shape[axis], whole->shape[axis] - corner[axis]) - start[axis];
    }
    kernel *k = kernel_new(p, KERNEL_PIECE, n->rank, shape);
    memcpy(k->space.map->origins, start, n->rank * sizeof(int64_t));
    return k;
}

/* A concat within a concat goes straight to its place, so a chain of appends copies each piece once. The last
 * piece gets the first kernel, which runs last. */
void regions_assemble(partition *p, int number, int source) {
    const node *whole = partition_node(p, source);
    int64_t *strides = arena_take(p->arena, whole->rank * sizeof(int64_t));
    shape_dense_strides(whole->rank, whole->shape, strides);
    LIST(piece) left = {0};
    *LIST_PUSH(p->arena, left) = (piece){source, 0, NULL};
    for (int first_kernel = p->kernels.count; left.count;) {
        piece next = left.items[--left.count];
        const entry *e = &p->snapshot->entries[next.entry];
        if (next.entry == source ||
            (node_is_concat(e->node) && !p->reasons[next.entry] && e->user_count == 1)) {
            for (int i = 0; i < e->operand_count; i++) {
                int64_t offset = next.offset;
                for (int axis = 0; axis < whole->rank; axis++)
                    offset += node_corner(e->node, i)[axis] * strides[axis];
                *LIST_PUSH(p->arena, left) = (piece){e->operands[i], offset, node_corner(e->node, i)};
            }
            continue;
        }
        kernel *k = piece_kernel(p, whole, e->node, next.corner);
        output *o = kernel_store(p, k, number, next.entry);
        o->offset = next.offset;
        o->strides = strides;
        k->completes = k->number == first_kernel;
    }
}

bool regions_favour_side_by_side(const partition *p, int source) {
    const entry *e = &p->snapshot->entries[source];
    if (!node_is_concat(e->node) || e->operand_count > COST_MOST_PIECES)
        return false;
    const node *first = node_operand(e->node, 0);
    uint64_t shared = UINT64_MAX;
    for (int i = 0; i < e->operand_count; i++) {
        const entry *x = &p->snapshot->entries[e->operands[i]];
        const measure *m = &p->measures[e->operands[i]];
        if (!x->operand_count || m->likely_stored || m->reduction != MEASURE_NONE ||
            !shape_equal(first->rank, first->shape, x->node->rank, x->node->shape))
            return false;
        shared &= m->inputs;
    }
    return shared && cost_favours_side_by_side(p->snapshot->device, e->node);
}

void regions_store_side_by_side(partition *p, int number, int source) {
    const entry *e = &p->snapshot->entries[source];
    const node *whole = e->node;
    int64_t *strides = arena_take(p->arena, whole->rank * sizeof(int64_t));
    shape_dense_strides(whole->rank, whole->shape, strides);
    kernel *k = kernel_new(p, KERNEL_PIECE, whole->rank, node_operand(whole, 0)->shape);
    k->completes = true;
    for (int i = 0; i < e->operand_count; i++) {
        output *o = kernel_store(p, k, number, e->operands[i]);
        o->strides = strides;
        for (int axis = 0; axis < whole->rank; axis++)
            o->offset += node_corner(whole, i)[axis] * strides[axis];
    }
}

/* Fits one axis of a part around the uses from `first` to before `end`. A use passes the entry's ends under a
 * guard, where nothing is read; or beneath a flat reshape, where it carries into another axis, and no part
 * will do. */
static bool fit_axis(const use *first, const use *end, int axis, lattice *part) {
    int64_t origin = first->visit.map->origins[axis], step = 0;
    int64_t low = origin, high = origin, last = first->visit.node->shape[axis] - 1;
    for (const use *u = first; u != end; u = u->next) {
        const index_map *map = u->visit.map;
        span reach = map_span(&u->kernel->space, map, axis);
        if (borders_rules(map) || (axis && u->under_reshape && (reach.low < 0 || reach.high > last)))
            return false;
        low = min64(low, reach.low);
        high = max64(high, reach.high);
        step = common_divisor(step, map->origins[axis] - origin);
        for (int j = 0; j < u->kernel->space.rank; j++)
            step = common_divisor(step, map->axes[j] == axis ? map->steps[j] : 0);
    }
    part->steps[axis] = step = max64(step, 1);
    part->origins[axis] = low += low < 0 ? divide_up(-low, step) * step : 0;
    part->shape[axis] = (min64(high, last) - low) / step + 1;
    return low <= min64(high, last);
}

/* Returns the part's size, which is the entry's if none will do. */
static double fit_part(const use *first, const use *end, lattice *part) {
    const node *n = first->visit.node;
    for (int axis = 0; axis < n->rank; axis++)
        if (!fit_axis(first, end, axis, part))
            return (double)n->size;
    return (double)shape_size(n->rank, part->shape);
}

static bool store_part(partition *p, use *first, const use *end) {
    lattice *part = arena_take(p->arena, sizeof *part);
    int number = first->visit.number, rank = first->visit.node->rank;
    fit_part(first, end, part);
    kernel *k = kernel_new(p, KERNEL_PART, rank, part->shape);
    memcpy(k->space.map->origins, part->origins, rank * sizeof(int64_t));
    for (int j = 0; j < k->space.rank; j++)
        k->space.map->steps[j] = part->steps[k->space.map->axes[j]];
    if (!fuse_new_output(p, k, number, number)) {
        p->kernels.count--;
        return false;
    }
    k->part = ARENA_NEW(p->arena, location, 1);
    k->part->part = part;
    for (use *u = first; u != end; u = u->next)
        u->visit.from = k->part;
    return p->values[number].has_parts = true;
}

/* Uses that lie far apart get a part each. Only a reshape or pieces can be refused a kernel of their own. */
bool regions_store_parts(partition *p, int number) {
    const entry *e = &p->snapshot->entries[number];
    const node *n = e->node;
    use *uses = p->values[number].uses;
    if (p->reasons[number] != STORE_FULL || e->affordable ||
        p->values[number].last_reader != PARTITION_NO_READER || n->kind == NODE_REDUCE ||
        n->kind == NODE_SCAN)
        return false;
    lattice part;
    double together = fit_part(uses, NULL, &part), apart = 0, most = (double)n->size / COST_MUCH_LARGER;
    int count = 0;
    for (const use *u = uses; u; u = u->next, count++)
        apart += fit_part(u, u->next, &part);
    if ((together <= COST_MUCH_LARGER * apart && together <= most) || apart > most ||
        count > COST_MOST_OUTPUTS || n->kind == NODE_RESHAPE || node_has_pieces(n))
        return together <= most && store_part(p, uses, NULL);
    for (use *u = uses; u; u = u->next)
        store_part(p, u, u->next);
    return true;
}

bool regions_favour_in_place(const partition *p, int number) {
    const node *n = partition_node(p, number);
    const measure *m = &p->measures[number];
    const entry *ground = &p->snapshot->entries[m->ground];
    bool is_spare = entry_is_leaf(ground)
                        ? p->snapshot->slots.items[ground->slot].spare_bytes && node_is_dense(ground->node)
                        : p->measures[m->ground].likely_stored && !ground->survives;
    return !node_has_pieces(n) || m->layers > COST_MOST_PIECES ||
           cost_favours_in_place(p->snapshot->device, n, m, is_spare);
}

/* Shrinks the box that a write must store, if a later write covers all of one end of it. `start` counts from
 * the write's corner. */
static void trim(const node *write, const node *later, int64_t *start, int64_t *shape) {
    int open_axis = -1;
    span covered = {0};
    for (int axis = 0; axis < write->rank; axis++) {
        int64_t low = node_corner(later, 1)[axis] - node_corner(write, 1)[axis] - start[axis];
        span own = {low, low + node_operand(later, 1)->shape[axis]};
        if (own.low <= 0 && own.high >= shape[axis])
            continue;
        if (open_axis >= 0)
            return;
        open_axis = axis;
        covered = own;
    }
    if (open_axis >= 0 && covered.low <= 0 && covered.high > 0) {
        start[open_axis] += covered.high;
        shape[open_axis] -= covered.high;
    } else if (open_axis >= 0 && covered.high >= shape[open_axis] && covered.low < shape[open_axis]) {
        shape[open_axis] = covered.low;
    }
}

/* The borders of a matrix overlap at its corners. Trimmed, they are independent, and can share a launch. */
void regions_write_in_place(partition *p, int number) {
    const entry *e = &p->snapshot->entries[number];
    const node *n = e->node, *region = node_operand(n, 1);
    int64_t start[TARRY_MAX_RANK] = {0}, shape[TARRY_MAX_RANK];
    memcpy(shape, region->shape, region->rank * sizeof(int64_t));
    int later = node_has_pieces(n) ? p->values[number].next_write : 0;
    for (int looks = 0; later && looks < COST_MOST_PIECES; later = p->values[later].next_write, looks++)
        trim(n, partition_node(p, later), start, shape);

    kernel *k = p->values[number].writer = kernel_new(p, KERNEL_WRITE, region->rank, shape);
    memcpy(k->space.map->origins, start, region->rank * sizeof(int64_t));
    output *o = kernel_store(p, k, number, e->operands[1]);
    o->offset = n->offset;
    o->strides = n->spacing;

    const entry *ground = &p->snapshot->entries[e->operands[0]];
    if (node_has_pieces(n) && ground->user_count == 1 && !ground->survives && !ground->root)
        p->values[e->operands[0]].next_write = number;
    kernel_read(p, k, e->operands[0], STORE_GROUND);
}

/* A scatter may change any element, so it runs in place only if what reads its ground is stored first, as the
 * values in x[i] += 1 are. */
void regions_scatter(partition *p, int number) {
    const entry *e = &p->snapshot->entries[number];
    const node *positions = node_operand(e->node, 1);
    kernel *k = p->values[number].writer = kernel_new(p, KERNEL_SCATTER, positions->rank, positions->shape);
    for (int which = 1; which < e->operand_count; which++) {
        int x = e->operands[which];
        kernel_store(p, k, number, x);
        if (!p->reasons[x] && p->measures[x].overwriter == number && p->snapshot->entries[x].operand_count &&
            node_bytes(partition_node(p, x)) < node_bytes(e->node))
            p->reasons[x] = STORE_OVERWRITTEN;
    }
    if (node_has_ground(e->node))
        kernel_read(p, k, e->operands[0], STORE_GROUND);
}
