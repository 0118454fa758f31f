/* Giving instructions their loops and registers, and running them on a block. */
#include "cpu/steps.h"

#include <string.h>

#include "cpu/custom.h"
#include "cpu/move.h"
#include "cpu/rows.h"
#include "cpu/select.h"
#include "cpu/sweep.h"
#include "jit/program/registers.h"

/* As a last use: the value outlives the block's instructions, or its register has been handed on. */
enum { UNTIL_STORED = PROGRAM_MAX_INSTRUCTIONS };

/* Registers get most of a first-level cache, unless that would leave too few lanes to repay a dispatch. */
enum { REGISTER_BYTES = 24 << 10, FEWEST_LANES = 512, MOST_LANES = 2048 };

/* The step that holds an instruction's lanes. */
static int16_t holder(const step_list *list, int number) {
    return (int16_t)(list->steps[number].code == CODE_BITCAST ? list->steps[number].operands[0] : number);
}

/* Whether the instruction is a cast that only gives its lanes another name. */
static bool keeps_bytes(const instruction *in) {
    return in->code == CODE_CAST && dtype_is_integer(in->dtype) && !dtype_is_inexact(in->from) &&
           dtypes[in->from].size == dtypes[in->dtype].size;
}

static void link_step(step_list *list, const program *p, int number, const loop_set *loops) {
    const instruction *in = &p->instructions[number];
    step *s = &list->steps[number];
    s->code = (int16_t)(keeps_bytes(in) ? CODE_BITCAST : in->code);
    if (s->code == CODE_CAST)
        s->loop = loops->casts[in->from][in->dtype];
    if ((s->takes_rows = rows_are_gathered(p, in)))
        return;
    s->selects = select_guard(p, in);
    if (in->code == CODE_APPLY && !s->selects)
        s->loop = loops_operation(loops, in->slot, in->from);
    for (; s->arity < OP_MAX_ARITY && in->operands[s->arity] != PROGRAM_NONE; s->arity++)
        s->operands[s->arity] = holder(list, in->operands[s->arity]);
}

/* How often the lanes of each step are needed. Those that the caller wants count twice. */
static void count_needs(const step_list *list, const program *p, const uint8_t *parts, int16_t *needs) {
    memset(needs, 0, p->instruction_count * sizeof *needs);
    for (int number = 0; number < p->instruction_count; number++) {
        const step *s = &list->steps[number];
        for (int k = 0; s->code != CODE_BITCAST && k < s->arity; k++)
            if (!s->selects ||
                !select_reads_itself(p, &p->instructions[number], k, &p->instructions[s->operands[k]]))
                needs[s->operands[k]]++;
        if (parts && parts[number] == STEP_WANTED)
            needs[holder(list, number)] += 2;
    }
}

static bool applies(const program *p, int number, tarry_op op) {
    return p->instructions[number].code == CODE_APPLY && p->instructions[number].slot == op;
}

/* Makes a sum or difference compute a product that nothing else needs. */
static void pair_with_product(step_list *list, const program *p, int number, const int16_t *needs) {
    step *s = &list->steps[number];
    bool adds = applies(p, number, TARRY_OP_ADD);
    for (int k = 1; s->loop && (adds || applies(p, number, TARRY_OP_SUBTRACT)) && k >= 0; k--) {
        int operand = p->instructions[number].operands[k];
        step *product = &list->steps[operand];
        lane_loop *pair = loops_chosen()->pairs[p->instructions[number].from][adds ? PAIR_PRODUCT_PLUS
                                                                              : k  ? PAIR_MINUS_PRODUCT
                                                                                   : PAIR_PRODUCT_MINUS];
        if (!pair || !product->loop || !applies(p, operand, TARRY_OP_MULTIPLY) || needs[operand] != 1)
            continue;
        s->operands[2] = s->operands[!k];
        memcpy(s->operands, product->operands, 2 * sizeof *s->operands);
        s->arity = 3;
        s->loop = pair;
        product->loop = NULL;
        product->deferred = true;
        return;
    }
}

/* A gather of rows works out its own offsets. */
static void defer_offsets(step_list *list, int offsets, int16_t *needs) {
    step *s = &list->steps[offsets];
    if (needs[offsets] || s->deferred)
        return;
    while (s->arity)
        needs[s->operands[--s->arity]]--;
    s->loop = NULL;
    s->deferred = true;
}

static void defer_steps(step_list *list, const program *p, const uint8_t *parts) {
    int16_t needs[PROGRAM_MAX_INSTRUCTIONS];
    count_needs(list, p, parts, needs);
    for (int number = 0; number < p->instruction_count; number++)
        if (list->steps[number].takes_rows)
            defer_offsets(list, holder(list, p->instructions[number].operands[1]), needs);
    for (int number = 0; number < p->instruction_count; number++) {
        list->steps[number].deferred |= list->steps[number].code == CODE_READ && !needs[number];
        pair_with_product(list, p, number, needs);
    }
}

static void note_last_uses(step_list *list, const program *p) {
    for (int number = 0; number < p->instruction_count; number++) {
        const step *s = &list->steps[number];
        for (int k = 0; (s->loop || s->selects) && k < s->arity; k++)
            if (!list->steps[s->operands[k]].deferred)
                list->steps[s->operands[k]].last_use = (int16_t)number;
        if (s->code == CODE_CUSTOM)
            custom_link(list, p, number);
    }
}

/* Whether block after block is likely to find the access at the same position, as with a row that is
 * broadcast or a guard on columns. */
static bool repeats(const program *p, const program_access *a) {
    if (a->guard != PROGRAM_NONE)
        return false;
    for (int axis = 0; axis < p->rank; axis++)
        if (!a->strides[axis])
            return true;
    return false;
}

/* Whether no step after this one needs what a store replaces. */
static bool ends_reading(const step_list *list, const program *p, int number, const program_access *store) {
    for (int other = 0; other < p->instruction_count; other++) {
        const program_access *load = access_read_by(p, &p->instructions[other], ACCESS_LOAD);
        if (load && load->buffer == store->buffer && list->steps[other].last_use > number)
            return false;
    }
    return true;
}

/* Where a store may land on a load, a value that still lies in memory could be replaced before it is stored.
 */
static void link_writes(step_list *list, const program *p) {
    int writes = 0;
    bool writes_memory = false;
    list->updates = false;
    list->first_write = p->instruction_count;
    for (int number = 0; number < p->instruction_count; number++) {
        if (list->steps[number].code != CODE_WRITE)
            continue;
        if (!writes++)
            list->first_write = number;
        step *written = &list->steps[list->steps[number].operands[0]];
        list->updates |= access_may_be_loaded(p, &p->accesses[p->instructions[number].slot]);
        writes_memory |= !written->loop;
        written->last_use = UNTIL_STORED;
    }
    list->in_place = !list->updates || writes == 1 || !writes_memory;
    for (int number = list->first_write; number < p->instruction_count; number++) {
        int16_t slot = p->instructions[number].slot, written = list->steps[number].operands[0];
        if (list->steps[number].code == CODE_WRITE && ends_reading(list, p, written, &p->accesses[slot]))
            list->steps[written].store = slot;
    }
}

/* A result never takes the register of its own operand, which a uniform operand would not survive. */
static void place_step(step_list *list, const program *p, int number, register_pool *pool) {
    const instruction *in = &p->instructions[number];
    step *s = &list->steps[number];
    s->size = (int16_t)dtypes[in->dtype].size;
    s->kept = s->code == PROGRAM_NONE || (s->code == CODE_READ && repeats(p, &p->accesses[in->slot]));
    if (s->kept) {
        s->place = registers_add(pool, s->size);
    } else if (in->code == CODE_SCALAR) {
        s->place = (int16_t)list->scalar_bytes;
        list->scalar_bytes += s->size;
    } else {
        s->place = registers_take(pool, number, s->size);
    }
    if (s->kept || in->code == CODE_SCALAR)
        s->last_use = UNTIL_STORED;
    for (int k = 0; k < s->arity; k++) {
        int16_t operand = s->operands[k];
        if (list->steps[operand].last_use != number)
            continue;
        list->steps[operand].last_use = UNTIL_STORED;
        registers_release(pool, operand, dtypes[p->instructions[operand].dtype].size);
    }
}

void steps_prepare(step_list *list, const program *p, const uint8_t *parts) {
    const loop_set *loops = loops_chosen();
    for (int number = 0; number < p->instruction_count; number++) {
        list->steps[number] = (step){.code = PROGRAM_NONE, .last_use = UNTIL_STORED, .store = PROGRAM_NONE};
        if (!parts || parts[number] == STEP_RUN || parts[number] == STEP_WANTED)
            link_step(list, p, number, loops);
    }
    defer_steps(list, p, parts);
    note_last_uses(list, p);
    for (int number = 0; parts && number < p->instruction_count; number++)
        if (parts[number] == STEP_WANTED)
            list->steps[holder(list, number)].last_use = UNTIL_STORED;
    link_writes(list, p);
    register_pool pool;
    registers_begin(&pool);
    list->scalar_bytes = 0;
    for (int number = 0; number < p->instruction_count; number++) {
        int code = list->steps[number].code;
        if (code != CODE_WRITE && code != CODE_BITCAST && !list->steps[number].deferred &&
            (!parts || parts[number] != STEP_SKIPPED))
            place_step(list, p, number, &pool);
    }
    list->lane_bytes = pool.lane_bytes;
}

bool steps_take_rows(const step_list *list, const program *p) {
    for (int number = 0; number < p->instruction_count; number++)
        if (list->steps[number].takes_rows)
            return true;
    return false;
}

int steps_block_lanes(const step_list *list) {
    return (int)min64(max64(REGISTER_BYTES / max64(list->lane_bytes, 1), FEWEST_LANES), MOST_LANES);
}

size_t machine_bytes(const step_list *list, int block_lanes) {
    return machine_aligned(list->lane_bytes * machine_aligned(block_lanes) +
                           (size_t)list->scalar_bytes * GROUP_LANES);
}

void machine_start(machine *m, const step_list *list, const program *p, int block_lanes, char *memory) {
    m->list = list;
    memset(m->stored, false, sizeof m->stored);
    m->registers = memory;
    m->capacity = machine_aligned(block_lanes);
    char *scalars = memory + list->lane_bytes * m->capacity;
    for (int number = 0; number < p->instruction_count; number++) {
        const instruction *in = &p->instructions[number];
        if (list->steps[number].code != CODE_SCALAR)
            continue;
        char *group = scalars + (size_t)list->steps[number].place * GROUP_LANES;
        move_splat(group, &p->scalars[in->slot], dtypes[in->dtype].size);
        m->values[number] = (lanes){group, true};
    }
}

static char *register_of(const machine *m, const step *s) { return m->registers + s->place * m->capacity; }

char *machine_register(const machine *m, int number) { return register_of(m, &m->list->steps[number]); }

lanes machine_value(const machine *m, int number) { return m->values[holder(m->list, number)]; }

static void read_access(machine *m, const block *b, int number) {
    const step *s = &m->list->steps[number];
    int slot = b->program->instructions[number].slot;
    const program_access *a = &b->program->accesses[slot];
    if (s->kept) {
        int64_t position = block_position(b, a);
        if (!b->reshaped && position == m->kept_positions[slot])
            return;
        m->kept_positions[slot] = position;
    }
    m->values[number] = access_fetch(b, a, register_of(m, s), m->list->in_place);
}

/* Where a loop may put its result, in place of a later copy from its register; or NULL. */
static char *direct_store(const machine *m, const block *b, const step *s) {
    if (s->store == PROGRAM_NONE || (m->list->updates && b->lanes % GROUP_LANES))
        return NULL;
    return access_in_place(b, &b->program->accesses[s->store]);
}

/* Uniform operands give a uniform result for the price of one group. That covers work on scalars, on
 * broadcast columns, and beneath a guard that is false throughout the block. */
static lanes run_loop(machine *m, const block *b, const step *s) {
    sweep work = {.loop = s->loop, .arity = s->arity, .result_size = s->size, .result = register_of(m, s)};
    bool uniform = true;
    for (int k = 0; k < s->arity; k++) {
        work.operands[k].data = m->values[s->operands[k]].data;
        work.operands[k].uniform = m->values[s->operands[k]].uniform;
        work.operand_sizes[k] = m->list->steps[s->operands[k]].size;
        uniform &= work.operands[k].uniform;
    }
    char *memory = uniform ? NULL : direct_store(m, b, s);
    if (s->store != PROGRAM_NONE)
        m->stored[s->store] = memory != NULL;
    if (!memory) {
        sweep_run(&work, uniform ? GROUP_LANES : (int)max64(b->lanes, GROUP_LANES));
    } else if (b->distance == DISTANCE_BEYOND) {
        sweep_run_bypassing(&work, b->lanes, memory);
    } else {
        work.result = memory;
        (b->distance == DISTANCE_FAR ? sweep_run_fetching : sweep_run)(&work, b->lanes);
    }
    return (lanes){work.result, uniform};
}

/* Most steps have nothing to do but call their loop. */
static lanes run_plain_loop(const machine *m, const block *b, const step *s) {
    lanes operands[OP_MAX_ARITY];
    bool uniform = true;
    for (int k = 0; k < s->arity; k++) {
        operands[k].data = m->values[s->operands[k]].data;
        uniform &= operands[k].uniform = m->values[s->operands[k]].uniform;
    }
    char *result = register_of(m, s);
    s->loop(result, operands, uniform ? 1 : b->lanes / GROUP_LANES);
    return (lanes){result, uniform};
}

static lanes take_rows(machine *m, const block *b, int number) {
    const step *s = &m->list->steps[number];
    char *memory = direct_store(m, b, s), *result = memory ? memory : register_of(m, s);
    if (s->store != PROGRAM_NONE)
        m->stored[s->store] = memory != NULL;
    if (b->lanes < GROUP_LANES)
        memset(result, 0, (size_t)GROUP_LANES * s->size);
    rows_gather(b, &b->program->instructions[number], result);
    return (lanes){result, false};
}

void machine_compute(machine *m, const block *b) {
    const program *p = b->program;
    for (int number = 0; number < p->instruction_count; number++) {
        const step *s = &m->list->steps[number];
        if (s->loop)
            m->values[number] = s->store == PROGRAM_NONE && b->lanes % GROUP_LANES == 0
                                    ? run_plain_loop(m, b, s)
                                    : run_loop(m, b, s);
        else if (s->selects)
            m->values[number] = select_compute(m, b, number);
        else if (s->takes_rows)
            m->values[number] = take_rows(m, b, number);
        else if (s->code == CODE_READ && !s->deferred)
            read_access(m, b, number);
        else if (s->code == CODE_CUSTOM)
            m->values[number] = custom_compute(m, b, number);
    }
}

void machine_store(const machine *m, const block *b) {
    const program *p = b->program;
    for (int number = m->list->first_write; number < p->instruction_count; number++) {
        if (m->list->steps[number].code != CODE_WRITE)
            continue;
        int slot = p->instructions[number].slot;
        if (!m->stored[slot])
            access_store(b, &p->accesses[slot], m->values[m->list->steps[number].operands[0]]);
    }
}
