/* Giving instructions their loops and registers. */
#include "cpu/steps.h"

#include <string.h>

#include "cpu/custom.h"
#include "cpu/rows.h"
#include "cpu/select.h"
#include "jit/program/registers.h"

/* A step's `last_use` if its value is needed after the block's instructions, or if its register has been
 * released. */
enum { UNTIL_STORED = PROGRAM_MAX_INSTRUCTIONS };

/* Registers get most of a first-level cache, unless that would leave too few lanes to repay a dispatch. */
enum { REGISTER_BYTES = 24 << 10, FEWEST_LANES = 512, MOST_LANES = 2048 };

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
        s->operands[s->arity] = steps_holder(list, in->operands[s->arity]);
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
            needs[steps_holder(list, number)] += 2;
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
            defer_offsets(list, steps_holder(list, p->instructions[number].operands[1]), needs);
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

/* Finds the loops that may write straight to their store, and whether loads may be used where they lie. They
 * may not if one store could replace a loaded value that another has yet to copy. */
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
            list->steps[steps_holder(list, number)].last_use = UNTIL_STORED;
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
