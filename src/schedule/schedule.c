/* From a partition to a schedule: giving each stored value a buffer, and lowering each kernel. A value takes
 * over the buffer of one that dies with it, where its kernel can run in place. */
#include "schedule/schedule.h"

#include <stdlib.h>

#include "base/error.h"
#include "schedule/calls.h"
#include "schedule/costs.h"
#include "schedule/partition.h"
#include "schedule/steps.h"

/* What a buffer holds now. */
typedef struct tenancy {
    location start;  /* of its memory */
    int64_t bytes;   /* 0 if it may never be reused */
    int last_reader; /* a kernel's number */
    bool is_kept;
} tenancy;

typedef struct builder {
    const snapshot *snapshot;
    partition partition;
    lineup line;
    lowering *lowering;
    location *locations; /* of each entry, once it is stored */
    bool *kept;          /* whether each outlives the evaluation */
    LIST(tenancy) tenancies;
} builder;

/* What stays pending keeps its operands. So does a part, which could not stand for them after a failure. */
static void find_kept(builder *b) {
    const snapshot *s = b->snapshot;
    b->kept = ARENA_NEW(s->arena, bool, s->count);
    for (int i = s->count - 1; i >= 0; i--) {
        const entry *e = &s->entries[i];
        b->kept[i] |= e->survives || e->root;
        for (int k = 0; k < e->operand_count; k++)
            b->kept[e->operands[k]] |=
                (b->kept[i] && !b->partition.reasons[i]) || b->partition.values[i].has_parts;
    }
}

/* A host function may call back into Tarry, and must find every array whole. */
static void add_slots(builder *b) {
    const snapshot *s = b->snapshot;
    bool calls_host = s->customs.count && !s->device->gpu;
    for (int i = 0; i < s->slots.count; i++) {
        const slot *own = &s->slots.items[i];
        location start = {i, own->phase, own->whole_words, own->outside, -own->origin, NULL, NULL};
        *LIST_PUSH(s->arena, b->tenancies) =
            (tenancy){start, calls_host ? 0 : own->spare_bytes, b->partition.slots[i].last_reader, false};
        *LIST_PUSH(&b->line.schedule->arena, b->line.schedule->buffers) = (buffer){0};
    }
    for (int i = 0; i < s->count; i++) {
        const entry *e = &s->entries[i];
        if (!entry_is_leaf(e))
            continue;
        b->locations[i] = b->tenancies.items[e->slot].start;
        b->locations[i].offset = snapshot_leaf_offset(s, e);
        b->locations[i].strides = node_is_dense(e->node) ? NULL : e->node->strides;
        b->tenancies.items[e->slot].is_kept |= b->kept[i];
    }
}

static location new_buffer(builder *b, int64_t bytes) {
    location start = {.buffer = b->tenancies.count, .whole_words = true};
    *LIST_PUSH(b->snapshot->arena, b->tenancies) = (tenancy){.start = start, .bytes = bytes, .is_kept = true};
    *LIST_PUSH(&b->line.schedule->arena, b->line.schedule->buffers) = (buffer){.bytes = bytes};
    return start;
}

static bool dies_with(const builder *b, int number, const kernel *k) {
    const tenancy *t = &b->tenancies.items[number];
    return t->bytes && !t->is_kept && t->last_reader >= k->number;
}

/* Makes a location an entry's. Its value comes to be there with the next step. */
static void move_in(builder *b, int number, location where) {
    schedule *made = b->line.schedule;
    b->locations[number] = where;
    b->tenancies.items[where.buffer].last_reader = b->partition.values[number].last_reader;
    b->tenancies.items[where.buffer].is_kept =
        b->kept[number] && !entry_is_leaf(&b->snapshot->entries[number]);
    if (where.buffer < b->snapshot->slots.count)
        made->overwrites = made->buffers.items[where.buffer].is_overwritten = true;
}

static void add_result(builder *b, int number) {
    const location *where = &b->locations[number];
    steps_add_result(&b->line, (result){number, where->buffer, where->offset, b->partition.reasons[number],
                                        b->tenancies.items[where->buffer].is_kept});
}

static void access_output(const kernel *k, const output *o, location where, program_access *store) {
    where.offset += o->offset;
    where.strides = o->strides;
    const visit *v = &o->use->visit;
    lower_access(&k->space, v->map, v->node->shape, &where, ACCESS_STORE, v->node->dtype, store);
}

/* A host function may fail, and long work on the CPU be interrupted, once some results are written. */
static bool may_stop_halfway(const builder *b) {
    const program *p = &b->lowering->program;
    double work = p->instruction_count;
    for (int i = 0; i < p->instruction_count; i++)
        work += instruction_cost(p, &p->instructions[i]);
    return (p->custom_count && !b->snapshot->device->gpu) ||
           !cost_is_brief(b->snapshot->device, work * (double)program_size(p));
}

/* Back ends let a store replace an element that the same point loads, in a program of plain element-wise
 * work. */
static bool can_run_in_place(const builder *b, const kernel *k, const program_access *store) {
    const program *p = &b->lowering->program;
    bool is_plain = !k->room.reductions && !p->scans && !p->scatters && !k->space.guards;
    footprint written = footprint_of(b->snapshot->arena, p, store);
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++) {
        if (!access_has_buffer(a) || a->buffer != store->buffer)
            continue;
        footprint other = footprint_of(b->snapshot->arena, p, a);
        bool agrees = is_plain && a->role == ACCESS_LOAD && a->offset == store->offset &&
                      shape_equal(p->rank, a->strides, p->rank, store->strides);
        if (!agrees && footprints_conflict(&written, &other))
            return false;
    }
    return !may_stop_halfway(b);
}

/* The buffer of an input that dies here and is of the same size and dtype, or else a new one. */
static location place_value(builder *b, const kernel *k, const output *o, bool may_reuse) {
    program *p = &b->lowering->program;
    const node *n = o->use->visit.node;
    program_access store;
    for (const program_access *a = p->accesses; may_reuse && a < p->accesses + p->access_count; a++) {
        if (a->role != ACCESS_LOAD || a->dtype != n->dtype || !dies_with(b, a->buffer, k) ||
            b->tenancies.items[a->buffer].bytes != node_bytes(n) || steps_would_part(&b->line, p, a->buffer))
            continue;
        access_output(k, o, b->tenancies.items[a->buffer].start, &store);
        if (can_run_in_place(b, k, &store)) {
            p->interruptible = false;
            return b->tenancies.items[a->buffer].start;
        }
    }
    return new_buffer(b, node_bytes(n));
}

static void begin_program(builder *b, const space *s) {
    lower_begin(b->lowering, s);
    b->lowering->program.interruptible = true;
}

static void add_store(builder *b, const program_access *store, int instruction) {
    if (instruction != PROGRAM_NONE)
        program_write(&b->lowering->program, program_add_access(&b->lowering->program, store), instruction);
}

static bool is_per_row(const kernel *k, const output *o) {
    return !k->has_added_row && map_still_axes(&k->space, o->use->visit.map);
}

/* Stores the outputs that have one element for each point, or for each row, or both. */
static tarry_status add_values(builder *b, const kernel *k, bool points, bool rows) {
    int instructions[COST_MOST_OUTPUTS], count = 0;
    const output *chosen[COST_MOST_OUTPUTS];
    begin_program(b, &k->space);
    LIST_EACH (k->outputs, o) {
        if (is_per_row(k, o) ? rows : points) {
            chosen[count] = o;
            instructions[count++] = lower_value(b->lowering, &o->use->visit);
        }
    }
    for (int i = 0; i < count; i++) {
        program_access store;
        move_in(b, chosen[i]->entry, place_value(b, k, chosen[i], points && rows));
        access_output(k, chosen[i], b->locations[chosen[i]->entry], &store);
        add_store(b, &store, instructions[i]);
    }
    tarry_status status = steps_add(&b->line, b->lowering, false);
    for (int i = 0; !status && i < count; i++)
        add_result(b, chosen[i]->entry);
    return status;
}

/* A kernel may take an output for each row, and then find the reduction that it stands on stored elsewhere.
 */
static tarry_status add_values_kernel(builder *b, const kernel *k) {
    bool lacks_row = false;
    LIST_EACH (k->outputs, o)
        lacks_row |= is_per_row(k, o) && !k->room.reductions;
    if (!lacks_row)
        return add_values(b, k, true, true);
    return add_values(b, k, true, false) ? error_status() : add_values(b, k, false, true);
}

/* Lowers a kernel that has one output, and stores that at a location. */
static tarry_status add_single(builder *b, const kernel *k, const output *o, location where,
                               bool interruptible) {
    program_access store;
    begin_program(b, &k->space);
    int instruction = lower_value(b->lowering, &o->use->visit);
    access_output(k, o, where, &store);
    add_store(b, &store, instruction);
    program *p = &b->lowering->program;
    p->interruptible = interruptible;
    p->watched = k->kind == KERNEL_TARGET && !b->snapshot->into->storage && b->snapshot->device->gpu &&
                 program_size(p) == 1;
    return steps_add(&b->line, b->lowering, k->kind == KERNEL_TARGET);
}

static tarry_status add_piece(builder *b, const kernel *k) {
    const output *o = &k->outputs.items[0];
    if (b->locations[o->entry].buffer == PROGRAM_NONE)
        move_in(b, o->entry, new_buffer(b, node_bytes(b->snapshot->entries[o->entry].node)));
    int instructions[COST_MOST_PIECES];
    begin_program(b, &k->space);
    for (int i = 0; i < k->outputs.count; i++)
        instructions[i] = lower_value(b->lowering, &o[i].use->visit);
    for (int i = 0; i < k->outputs.count; i++) {
        program_access store;
        access_output(k, &o[i], b->locations[o->entry], &store);
        add_store(b, &store, instructions[i]);
    }
    tarry_status status = steps_add(&b->line, b->lowering, false);
    if (!status && k->completes)
        add_result(b, o->entry);
    return status;
}

static tarry_status add_part(builder *b, const kernel *k) {
    const output *o = &k->outputs.items[0];
    const node *n = o->use->visit.node;
    const lattice *part = k->part->part;
    location where = new_buffer(b, shape_size(n->rank, part->shape) * dtypes[n->dtype].size);
    where.part = part;
    *k->part = where;
    b->kept[o->entry] = false;
    move_in(b, o->entry, where);
    return add_single(b, k, o, where, true);
}

/* Copies the box of an array like n that starts at `corner`, or at its origin if that is NULL. */
static tarry_status add_copy(builder *b, const node *n, const int64_t *corner, const int64_t *shape,
                             location to, location from) {
    if (!shape_size(n->rank, shape))
        return TARRY_OK;
    space *s = arena_take(b->snapshot->arena, sizeof *s);
    program_access store;
    space_cover(s, b->snapshot->arena, n->rank, shape);
    if (corner)
        memcpy(s->map->origins, corner, n->rank * sizeof(int64_t));
    lower_begin(b->lowering, s);
    b->lowering->program.interruptible = false;
    int instruction = lower_load(b->lowering, s->map, n, &from, NULL);
    lower_access(s, s->map, n->shape, &to, ACCESS_STORE, n->dtype, &store);
    add_store(b, &store, instruction);
    return steps_add(&b->line, b->lowering, false);
}

/* Copies what a write leaves of its ground: the slabs on each side of a large box, and otherwise all. */
static tarry_status copy_ground(builder *b, const node *write, location to, location from) {
    if (!node_has_pieces(write) || cost_is_small_write(write))
        return add_copy(b, write, NULL, write->shape, to, from);
    int64_t corner[TARRY_MAX_RANK] = {0}, shape[TARRY_MAX_RANK];
    memcpy(shape, write->shape, write->rank * sizeof(int64_t));
    tarry_status status = TARRY_OK;
    for (int axis = 0; !status && axis < write->rank; axis++) {
        int64_t start = node_corner(write, 1)[axis], extent = node_operand(write, 1)->shape[axis];
        shape[axis] = start;
        status = add_copy(b, write, corner, shape, to, from);
        corner[axis] = start + extent;
        shape[axis] = write->shape[axis] - corner[axis];
        status = status ? status : add_copy(b, write, corner, shape, to, from);
        corner[axis] = start;
        shape[axis] = extent;
    }
    return status;
}

/* Computes a write's region in a buffer of its own, and then copies it to its place. */
static tarry_status add_staged(builder *b, const kernel *k, location ground) {
    const output *o = &k->outputs.items[0];
    const node *region = o->use->visit.node;
    location staged = new_buffer(b, node_bytes(region));
    ground.offset += o->offset;
    ground.strides = o->strides;
    return add_single(b, k, &(output){.use = o->use}, staged, true)
               ? error_status()
               : add_copy(b, region, NULL, region->shape, ground, staged);
}

static tarry_status add_write(builder *b, const kernel *k) {
    const output *o = &k->outputs.items[0];
    const entry *e = &b->snapshot->entries[o->entry];
    location ground = b->locations[e->operands[0]], where = ground;
    bool is_spare = dies_with(b, ground.buffer, k) && !ground.strides;
    program_access store;
    begin_program(b, &k->space);
    lower_value(b->lowering, &o->use->visit);
    access_output(k, o, ground, &store);
    tarry_status status;
    if (is_spare && can_run_in_place(b, k, &store)) {
        status = add_single(b, k, o, ground, false);
    } else if (is_spare && cost_is_small_write(e->node)) {
        status = add_staged(b, k, ground);
    } else {
        where = new_buffer(b, node_bytes(e->node));
        status = copy_ground(b, e->node, where, ground) ? error_status() : add_single(b, k, o, where, true);
    }
    move_in(b, o->entry, where);
    if (!status)
        add_result(b, o->entry);
    return status;
}

static library_array call_array(const node *n, const location *where) {
    library_array a = {n->dtype, n->rank, where->buffer, n->size, where->offset, {0}, {0}};
    memcpy(a.shape, n->shape, n->rank * sizeof(int64_t));
    if (where->strides)
        memcpy(a.strides, where->strides, n->rank * sizeof(int64_t));
    else
        shape_dense_strides(n->rank, n->shape, a.strides);
    return a;
}

/* An operand that the call does not take as it lies is copied. */
static tarry_status add_operand(builder *b, library_call *call, const entry *e, int which) {
    const library_row *row = library_rows[call->function];
    const node *n = b->snapshot->entries[e->operands[which]].node;
    location where = calls_locate(b->snapshot, e, which, b->locations[calls_source(b->snapshot, e, which)]);
    call->operands[which] = call_array(n, &where);
    bool has_layout = !where.strides || (row->accepts && row->accepts(call, which));
    /* NVIDIA's libraries load a complex number whole, and outside memory may align only its parts. */
    bool is_aligned = !call->gpu || where.phase % dtypes[n->dtype].size == 0;
    if (has_layout && is_aligned && !(where.untidy && n->dtype == TARRY_BOOL))
        return TARRY_OK;
    location copy = new_buffer(b, node_bytes(n));
    b->tenancies.items[copy.buffer].is_kept = false;
    b->tenancies.items[copy.buffer].last_reader = PARTITION_NO_READER;
    call->operands[which] = call_array(n, &copy);
    return add_copy(b, n, NULL, n->shape, copy, where);
}

/* A call may stop halfway, so it overwrites only a temporary that could be computed again. */
static bool can_call_in_place(const builder *b, const kernel *k, const library_call *call) {
    const library_row *row = library_rows[call->function];
    int number = call->operands[0].buffer;
    for (int i = 1; i < LIBRARY_MAX_OPERANDS; i++)
        if (call->operands[i].size && call->operands[i].buffer == number)
            return false;
    const library_array *x = &call->operands[0];
    bool is_whole = shape_is_dense(x->rank, x->shape, x->strides) &&
                    x->size * dtypes[x->dtype].size == b->tenancies.items[number].bytes;
    return row->runs_in_place && number >= b->snapshot->slots.count && !b->line.schedule->overwrites &&
           dies_with(b, number, k) && is_whole && row->runs_in_place(call);
}

static tarry_status add_call(builder *b, const kernel *k) {
    const entry *entries = b->snapshot->entries, *first = &entries[k->outputs.items[0].entry];
    library_call *call = ARENA_NEW(b->snapshot->arena, library_call, 1);
    call->function = first->node->call.function;
    call->settings = first->node->call.settings;
    call->gpu = b->snapshot->device->gpu;
    for (int i = 0; i < first->operand_count; i++)
        if (add_operand(b, call, first, i))
            return error_status();
    call->in_place = can_call_in_place(b, k, call);
    LIST_EACH (k->outputs, o) {
        const node *n = entries[o->entry].node;
        move_in(b, o->entry,
                call->in_place && n->call.result == 0 ? b->tenancies.items[call->operands[0].buffer].start
                                                      : new_buffer(b, node_bytes(n)));
        call->results[n->call.result] = call_array(n, &b->locations[o->entry]);
    }
    if (steps_add_call(&b->line, call))
        return error_status();
    LIST_EACH (k->outputs, o)
        add_result(b, o->entry);
    return TARRY_OK;
}

static void lower_scatter_kernel(builder *b, const kernel *k, const location *where) {
    const output *o = k->outputs.items;
    begin_program(b, &k->space);
    lower_scatter(b->lowering, b->snapshot->entries[o->entry].node, &o[0].use->visit, &o[1].use->visit,
                  where);
}

static bool scatters_in_place(builder *b, const kernel *k, const location *ground) {
    if (!dies_with(b, ground->buffer, k) || ground->strides)
        return false;
    lower_scatter_kernel(b, k, ground);
    program *p = &b->lowering->program;
    if (!p->scatters)
        return false;
    program_access target = *program_target(p);
    p->access_count--; /* the target is the last, and is no rival to itself */
    return can_run_in_place(b, k, &target);
}

static tarry_status add_scatter(builder *b, const kernel *k) {
    int number = k->outputs.items[0].entry;
    const entry *e = &b->snapshot->entries[number];
    location ground = b->locations[e->operands[0]];
    bool in_place = node_has_ground(e->node) && scatters_in_place(b, k, &ground);
    location where = in_place ? ground : new_buffer(b, node_bytes(e->node));
    if (!in_place && node_has_ground(e->node) && add_copy(b, e->node, NULL, e->node->shape, where, ground))
        return error_status();
    lower_scatter_kernel(b, k, &where);
    b->lowering->program.interruptible = !in_place;
    tarry_status status = steps_add(&b->line, b->lowering, false);
    move_in(b, number, where);
    if (!status)
        add_result(b, number);
    return status;
}

static tarry_status add_kernel(builder *b, const kernel *k) {
    b->line.making = k->outputs.items[0].entry;
    switch (k->kind) {
    case KERNEL_VALUES: return add_values_kernel(b, k);
    case KERNEL_PIECE: return add_piece(b, k);
    case KERNEL_PART: return add_part(b, k);
    case KERNEL_WRITE: return add_write(b, k);
    case KERNEL_CALL: return add_call(b, k);
    case KERNEL_SCATTER: return add_scatter(b, k);
    case KERNEL_TARGET: break;
    }
    location target = b->tenancies.items[0].start;
    target.offset = 0;
    return add_single(b, k, &k->outputs.items[0], target, !b->snapshot->into->storage);
}

static tarry_status build(arena *a, void *context) {
    builder *b = context;
    const snapshot *s = b->snapshot;
    b->line.schedule->arena.escape = a->escape;
    partition_snapshot(&b->partition, s);
    b->locations =
        memset(arena_take(a, s->count * sizeof(location)), PROGRAM_NONE, s->count * sizeof(location));
    b->lowering = arena_take(a, sizeof(lowering));
    b->lowering->locations = b->locations;
    b->lowering->program_number = 0;
    find_kept(b);
    add_slots(b);
    for (int i = b->partition.kernels.count - 1; i >= 0; i--)
        if (add_kernel(b, b->partition.kernels.items[i]))
            return error_status();
    steps_finish(&b->line);
    return TARRY_OK;
}

schedule *schedule_make(const snapshot *s) {
    schedule *made = error_malloc(sizeof *made);
    if (!made)
        return NULL;
    *made = (schedule){.references = 1};
    builder b = {.snapshot = s, .line = {.snapshot = s, .schedule = made}};
    if (!arena_try(s->arena, build, &b))
        return made;
    routine_free(b.line.pack.routine);
    schedule_release(made);
    return NULL;
}

void schedule_release(schedule *made) {
    if (--made->references)
        return;
    LIST_EACH (made->steps, each)
        routine_free(each->routine);
    arena_free(&made->arena);
    free(made);
}

size_t schedule_size(const schedule *made) {
    size_t bytes = sizeof *made + made->arena.bytes;
    LIST_EACH (made->steps, each)
        bytes += routine_size(each->routine);
    return bytes;
}

step_arguments schedule_argument_room(const schedule *made, arena *a) {
    int64_t words = 0, customs = 0;
    LIST_EACH (made->steps, each) {
        words = max64(words, each->scalars.count);
        customs = max64(customs, each->customs.count);
    }
    return (step_arguments){arena_take(a, words * sizeof(uint64_t)),
                            arena_take(a, customs * sizeof(tarry_custom *))};
}

void schedule_bind(const step *next, const snapshot *s, const step_arguments *arguments) {
    for (int i = 0; i < next->scalars.count; i++)
        arguments->scalars[i] = next->scalars.items[i];
    LIST_EACH (next->bindings, each)
        arguments->scalars[each->word] = s->scalars.items[each->slot].words[each->slot_word];
    for (int i = 0; i < next->customs.count; i++)
        arguments->customs[i] = s->customs.items[next->customs.items[i]];
}
