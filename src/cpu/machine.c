/* Running steps on a block. */
#include "cpu/machine.h"

#include <string.h>

#include "cpu/custom.h"
#include "cpu/move.h"
#include "cpu/rows.h"
#include "cpu/select.h"
#include "cpu/sweep.h"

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
    m->values[number] = access_fetch(b, a, machine_step_register(m, s), m->list->in_place);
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
    sweep work = {
        .loop = s->loop, .arity = s->arity, .result_size = s->size, .result = machine_step_register(m, s)};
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
    char *result = machine_step_register(m, s);
    s->loop(result, operands, uniform ? 1 : b->lanes / GROUP_LANES);
    return (lanes){result, uniform};
}

static lanes take_rows(machine *m, const block *b, int number) {
    const step *s = &m->list->steps[number];
    char *memory = direct_store(m, b, s), *result = memory ? memory : machine_step_register(m, s);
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
