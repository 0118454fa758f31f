/* Emitting the instructions of a group, operands first. */
#include "lower/lower.h"

#include "base/error.h"
#include "graph/view.h"
#include "jit/compile/custom.h"
#include "jit/plan/plan.h"
#include "jit/program/unroll.h"
#include "lower/row.h"

program_room lower_room_to_load(void) { return (program_room){.accesses = 1, .instructions = 2}; }

program_room lower_room_to_compute(const node *n, int operand_count) {
    switch (n->kind) {
    case NODE_STORED:
    case NODE_CALL:
    case NODE_INDEX: return lower_room_to_load();
    case NODE_CONSTANT:
        return (program_room){.instructions = 1, .scalar_words = 1 + (dtypes[n->dtype].size > 8)};
    case NODE_CAST: return (program_room){.instructions = 1};
    case NODE_BITCAST: return (program_room){.instructions = 2};
    case NODE_APPLY:
        return (program_room){.instructions = dtype_is_narrow(node_operand(n, n->operand_count - 1)->dtype)
                                                  ? operand_count + 2
                                                  : 1};
    case NODE_CUSTOM: return (program_room){.instructions = operand_count + 1, .customs = 1};
    case NODE_REDUCE: return (program_room){.instructions = 1, .reductions = 1};
    case NODE_SCAN: return (program_room){.instructions = 1, .scans = 1};
    case NODE_SCATTER: return lower_room_to_load();
    case NODE_GATHER: return (program_room){.accesses = 1, .instructions = 9, .scalar_words = 4};
    case NODE_PIECEWISE:
    case NODE_WRITE:
        return operand_count ? (program_room){.instructions = operand_count - 1}
                             : (program_room){.instructions = 1, .scalar_words = 2};
    case NODE_COPY:
    case NODE_VIEW:
    case NODE_RESHAPE: break;
    }
    return (program_room){0};
}

program_room lower_room_to_unroll(const node *reduction) {
    int row = (int)row_size(reduction);
    return (program_room){.instructions = unroll_instructions(reduction->reducer, row),
                          .scalar_words = unroll_scalar_words(reduction->reducer, row)};
}

/* Each half of a row is reduced before the next is computed, so few values are alive at a time. A half is a
 * visit with no map. */
void lower_unroll(arena *a, visit *v) {
    v->unrolled = true;
    if (v->operand_count <= 3 || !unroll_has_parts(v->node->reducer))
        return;
    int counts[2] = {v->operand_count / 2, v->operand_count - v->operand_count / 2};
    visit **halves = arena_take(a, 2 * sizeof(visit *));
    for (int i = 0; i < 2; i++) {
        halves[i] = arena_take(a, sizeof(visit));
        *halves[i] =
            (visit){.node = v->node, .operand_count = counts[i], .operands = &v->operands[i ? counts[0] : 0]};
        lower_unroll(a, halves[i]);
    }
    v->operand_count = 2;
    v->operands = halves;
}

void lower_begin(lowering *l, const space *s) {
    l->space = s;
    l->program_number++;
    memset(l->guards, PROGRAM_NONE, sizeof l->guards);
    memset(l->scalar_sources, PROGRAM_NONE, sizeof l->scalar_sources);
    program_begin(&l->program, s->rank, s->extents);
}

/* The map reaches no element that the part lacks, but under a false guard. */
static void access_part(const space *s, const index_map *map, const lattice *part, program_access *a) {
    int64_t dense[TARRY_MAX_RANK];
    shape_dense_strides(map->rank, part->shape, dense);
    for (int axis = 0; axis < map->rank; axis++)
        a->offset += (map->origins[axis] - part->origins[axis]) / part->steps[axis] * dense[axis];
    for (int j = 0; j < s->rank; j++) {
        int axis = (int)map->axes[j];
        a->strides[j] = axis == MAP_NO_AXIS ? 0 : map->steps[j] / part->steps[axis] * dense[axis];
    }
}

void lower_access(const space *s, const index_map *map, const int64_t *shape, const location *where,
                  access_role role, tarry_dtype dtype, program_access *a) {
    int64_t dense[TARRY_MAX_RANK];
    if (!where->strides)
        shape_dense_strides(map->rank, shape, dense);
    memset(a, 0, offsetof(program_access, strides));
    a->role = role;
    a->dtype = dtype;
    a->guard = PROGRAM_NONE;
    a->buffer = where->buffer;
    a->phase = where->phase;
    a->whole_words = role == ACCESS_LOAD && where->whole_words;
    if (where->part)
        access_part(s, map, where->part, a);
    else
        map_access(s, map, where->offset, where->strides ? where->strides : dense, a);
}

/* A guard has no more ancestors than a program has accesses, which bounds the recursion. */
static int guard_access(lowering *l, const guard *g) {
    if (!g || l->guards[g->number] != PROGRAM_NONE)
        return g ? l->guards[g->number] : PROGRAM_NONE;
    int parent = guard_access(l, g->parent);
    program_access *a = ARENA_NEW(l->space->arena, program_access, 1);
    lower_access(l->space, g->coordinate, &g->limit, &(location){.buffer = PROGRAM_NONE}, ACCESS_GUARD,
                 TARRY_BOOL, a);
    a->guard = parent;
    a->limit = g->limit;
    a->rule = g->rule;
    return l->guards[g->number] = program_add_access(&l->program, a);
}

static int read_access(lowering *l, const index_map *map, program_access *a) {
    for (int place = 0; place < l->space->bordered_count; place++) {
        int border = guard_access(l, map->borders[place]);
        if (map->borders[place] && border == PROGRAM_NONE)
            return PROGRAM_NONE;
        a->borders |= map->borders[place] ? UINT64_C(1) << border : 0;
    }
    return program_read(&l->program, program_add_access(&l->program, a));
}

int lower_load(lowering *l, const index_map *map, const node *n, const location *where, const guard *g) {
    bool untidy = where->untidy && n->dtype == TARRY_BOOL;
    program_access a;
    lower_access(l->space, map, n->shape, where, ACCESS_LOAD, untidy ? TARRY_UINT8 : n->dtype, &a);
    a.guard = guard_access(l, g);
    return program_cast(&l->program, read_access(l, map, &a), n->dtype);
}

static int emit_index(lowering *l, const index_map *map, const node *n, const location *where) {
    program_access a;
    lower_access(l->space, map, n->shape, where, ACCESS_INDEX, TARRY_INT64, &a);
    return read_access(l, map, &a);
}

static int emit_constant(lowering *l, const visit *v) {
    int first = l->program.scalar_words, value = program_scalar(&l->program, v->node->dtype, &v->node->value);
    for (int word = first; word < l->program.scalar_words; word++)
        l->scalar_sources[word] = 2 * v->number + word - first;
    return value;
}

static int emit_word(program *p, int64_t value) {
    return program_scalar(p, TARRY_UINT64, &(scalar){.integer = value});
}

/* The offset and strides of a gather's source. */
static int64_t source_layout(const lowering *l, const visit *v, int64_t *strides) {
    const node *x = node_operand(v->node, 0), *stored = v->source_is_viewed ? node_operand(x, 0) : x;
    const location *where = &l->locations[v->source];
    int64_t offset = where->offset, own[TARRY_MAX_RANK];
    view through;
    shape_dense_strides(stored->rank, stored->shape, own);
    if (v->source_is_viewed)
        view_of_node(&through, x);
    else
        view_whole(&through, x->rank, x->shape);
    view_strides(&through, stored->rank, where->strides ? where->strides : own, &offset, strides);
    return offset;
}

/* The affine part of each address is an index access, in bytes, and the indices add the rest. So back ends
 * see ordinary instructions and one operation that loads, which skips the address 0. */
static int emit_gather(lowering *l, const visit *v) {
    const node *n = v->node;
    program *p = &l->program;
    int64_t size = dtypes[n->dtype].size, strides[TARRY_MAX_RANK], walked[TARRY_MAX_RANK];
    int64_t first = source_layout(l, v, strides);
    for (int axis = 0; axis < n->rank; axis++)
        walked[axis] = n->sources[axis] == VIEW_NO_SOURCE ? 0 : strides[n->sources[axis]] * size;
    int otherwise = program_scalar(p, n->dtype, &(scalar){0});
    int index = program_bitcast(p, v->operands[0]->value, TARRY_UINT64);
    int offset = program_apply(p, TARRY_OP_MULTIPLY, (int[]){index, emit_word(p, strides[n->axis] * size)});
    location starts = {.buffer = l->locations[v->source].buffer, .offset = first * size, .strides = walked};
    int start = program_bitcast(p, emit_index(l, v->map, n, &starts), TARRY_UINT64);
    if (v->guard) {
        int holds = program_read(p, guard_access(l, v->guard));
        start = program_apply(p, TARRY_OP_WHERE, (int[]){holds, start, emit_word(p, 0)});
    }
    return program_apply(p, TARRY_OP_GATHER, (int[]){start, offset, otherwise});
}

static int emit_custom(lowering *l, const visit *v) {
    program *p = &l->program;
    int arguments = PROGRAM_NONE, known = p->custom_count;
    for (int i = 0; i < v->operand_count; i++)
        if ((arguments = program_argument(p, v->operands[i]->value, arguments)) == PROGRAM_NONE)
            return PROGRAM_NONE;
    int value = program_custom(p, v->node->custom, arguments, guard_access(l, v->guard));
    if (p->custom_count > known)
        l->custom_sources[known] = v->number;
    return value;
}

/* No piece shows where the node's own guard never holds. */
static int emit_pieces(lowering *l, const visit *v) {
    program *p = &l->program;
    int value = v->operand_count ? v->operands[0]->value : program_scalar(p, v->node->dtype, &(scalar){0});
    for (int i = 1; i < v->operand_count; i++) {
        int shows = program_read(p, guard_access(l, v->operands[i]->guard));
        value = program_apply(p, TARRY_OP_WHERE, (int[]){shows, v->operands[i]->value, value});
    }
    return value;
}

static int emit_unrolled(lowering *l, const visit *v) {
    int values[UNROLL_LONGEST_ROW];
    for (int i = 0; i < v->operand_count; i++)
        values[i] = v->operands[i]->value;
    int value = unroll_row(&l->program, v->node->reducer, v->operand_count, values);
    return v->map ? unroll_finish(&l->program, v->node->reducer, value) : value;
}

/* The operands are the ground and the array within. A border that the pad's own map has is selected above it.
 */
static int emit_padded(lowering *l, const visit *v) {
    program *p = &l->program;
    int value = v->operands[1]->value;
    for (int place = 0; place < l->space->bordered_count; place++) {
        const guard *border = v->operands[1]->map->borders[place];
        if (border && border != v->map->borders[place])
            value = program_apply(
                p, TARRY_OP_WHERE,
                (int[]){program_read(p, guard_access(l, border)), value, v->operands[0]->value});
    }
    return value;
}

static int emit(lowering *l, const visit *v) {
    const node *n = v->node;
    program *p = &l->program;
    int values[OP_MAX_ARITY] = {PROGRAM_NONE, PROGRAM_NONE, PROGRAM_NONE};
    for (int i = 0; i < v->operand_count && i < OP_MAX_ARITY; i++)
        values[i] = v->operands[i]->value;
    switch (v->loads ? NODE_STORED : n->kind) {
    case NODE_STORED:
    case NODE_SCATTER:
    case NODE_CALL: return lower_load(l, v->map, n, v->from ? v->from : &l->locations[v->number], v->guard);
    case NODE_INDEX:
        return emit_index(l, v->map, n,
                          &(location){.buffer = PROGRAM_NONE, .offset = n->offset, .strides = n->strides});
    case NODE_CONSTANT: return emit_constant(l, v);
    case NODE_CAST: return program_cast(p, values[0], n->dtype);
    case NODE_BITCAST: return program_bitcast(p, values[0], n->dtype);
    case NODE_APPLY: return program_apply(p, n->op, values);
    case NODE_CUSTOM: return emit_custom(l, v);
    case NODE_REDUCE:
        return v->unrolled ? emit_unrolled(l, v) : program_reduce(p, n->reducer, values[0], values[1]);
    case NODE_SCAN: l->scan = v; return program_scan(p, n->reducer, values[0]);
    case NODE_GATHER: return emit_gather(l, v);
    case NODE_PIECEWISE:
    case NODE_WRITE: return v->padded ? emit_padded(l, v) : emit_pieces(l, v);
    case NODE_COPY:
    case NODE_VIEW:
    case NODE_RESHAPE: break;
    }
    return values[0];
}

/* Returns whether the visit is new to this program. */
static bool enter(lowering *l, visit *v, visit *parent) {
    if (v->program_number == l->program_number)
        return false;
    v->program_number = l->program_number;
    v->next_operand = 0;
    v->parent = parent;
    return true;
}

/* Depth first, so that the instructions follow the expression, whatever order it was recorded in. */
int lower_value(lowering *l, visit *root) {
    for (visit *v = enter(l, root, NULL) ? root : NULL; v;) {
        if (v->next_operand == v->operand_count) {
            if ((v->value = emit(l, v)) == PROGRAM_NONE)
                return PROGRAM_NONE;
            v = v->parent;
        } else if (enter(l, v->operands[v->next_operand++], v)) {
            v = v->operands[v->next_operand - 1];
        }
    }
    return root->value;
}

void lower_scatter(lowering *l, const node *n, visit *positions, visit *values, const location *where) {
    int position = lower_value(l, positions), value = lower_value(l, values);
    program_access target = {.role = ACCESS_TARGET,
                             .dtype = n->dtype,
                             .guard = PROGRAM_NONE,
                             .buffer = where->buffer,
                             .offset = where->offset * dtypes[n->dtype].size,
                             .limit = n->size};
    program_scatter(&l->program, &target, n->combine, value, position);
    lower_access(l->space, l->space->map, positions->node->shape, &(location){0}, ACCESS_INDEX, TARRY_INT64,
                 &l->order);
}

static void simplify_scan(lowering *l) {
    const index_map *map = l->scan->map;
    int64_t steps[PROGRAM_MAX_RANK] = {0};
    for (int j = 0; j < l->space->rank; j++)
        steps[j] = l->scan->node->reduced >> map->axes[j] & 1 ? map->steps[j] : 0;
    program *p = &l->program;
    program_simplify_scan(p, steps, p->scatters ? &l->order : program_first_store(p));
}

tarry_status lower_end(lowering *l) {
    program *p = &l->program;
    bool is_whole = p->scatters || program_find(p, CODE_WRITE);
    if (is_whole && p->scans)
        simplify_scan(l);
    else if (p->scatters)
        program_simplify_like(p, &l->order);
    else if (is_whole && program_find(p, CODE_REDUCE))
        program_simplify_rows(p, space_row(l->space), program_heaviest_access(p));
    else if (is_whole)
        program_simplify(p);
    return is_whole && plan_arguments_fit(p->rank, p->access_count, p->scalar_words)
               ? TARRY_OK
               : fail(TARRY_ERROR_SHAPE, "one operation exceeds the limits of a kernel");
}
