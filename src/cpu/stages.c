/* Finding what each stage needs. */
#include "cpu/stages.h"

#include <string.h>

#include "base/error.h"
#include "cpu/dot_loops.h"

typedef struct division {
    const program *program;
    stage_list *out;
    uint8_t passes[PROGRAM_MAX_INSTRUCTIONS];
    bool varies[PROGRAM_MAX_INSTRUCTIONS];   /* along the row */
    uint8_t parts[PROGRAM_MAX_INSTRUCTIONS]; /* in the stage that is being made */
} division;

static bool access_varies(const program *p, int slot) {
    for (; slot != PROGRAM_NONE; slot = p->accesses[slot].guard)
        if (access_moves_along_row(p, &p->accesses[slot]))
            return true;
    return false;
}

static void classify(division *d) {
    const program *p = d->program;
    for (int number = 0; number < p->instruction_count; number++) {
        const instruction *in = &p->instructions[number];
        bool accesses = in->code == CODE_READ || in->code == CODE_WRITE;
        d->varies[number] = accesses && access_varies(p, in->slot);
        for (int k = 0; !accesses && in->code != CODE_REDUCE && k < instruction_arity(in); k++)
            d->varies[number] |= d->varies[in->operands[k]];
        if (in->code == CODE_REDUCE)
            d->out->reductions[d->out->reduction_count++] = (int16_t)number;
    }
}

const program_access *stages_index_access(const program *p, const instruction *reduction) {
    return reduction->operands[1] == PROGRAM_NONE
               ? NULL
               : access_read_by(p, &p->instructions[reduction->operands[1]], ACCESS_INDEX);
}

static void need_operands(division *d, int number, step_part part) {
    const instruction *in = &d->program->instructions[number];
    int needed = in->code == CODE_REDUCE && stages_index_access(d->program, in) ? 1 : instruction_arity(in);
    for (int k = 0; k < needed; k++)
        d->parts[in->operands[k]] = (uint8_t)max64(d->parts[in->operands[k]], part);
}

/* A complex64 may not be aligned as the 64-bit number that it is bitcast to. */
static int bare_load(const division *d, const stage *s) {
    const program *p = d->program;
    const program_access *load = NULL;
    for (int number = 0; number < p->instruction_count; number++) {
        const instruction *in = &p->instructions[number];
        if (d->parts[number] == STEP_SKIPPED ||
            (s->list.steps[number].code == CODE_BITCAST && in->from != TARRY_COMPLEX64))
            continue;
        if (load || !(load = access_read_by(p, in, ACCESS_LOAD)) || load->guard != PROGRAM_NONE)
            return PROGRAM_NONE;
    }
    EACH_REDUCTION(reduction, s) {
        const instruction *in = &p->instructions[d->out->reductions[reduction]];
        if (reducers[in->slot].gives_index && !stages_index_access(p, in))
            return PROGRAM_NONE;
    }
    return load ? (int)(load - p->accesses) : PROGRAM_NONE;
}

static void find_factors(const division *d, stage *s) {
    const program *p = d->program;
    s->factors[0] = s->factors[1] = PROGRAM_NONE;
    if (__builtin_popcount(s->reductions) != 1)
        return;
    const instruction *sum = &p->instructions[d->out->reductions[__builtin_ctz(s->reductions)]];
    const instruction *product = &p->instructions[sum->operands[0]];
    if (sum->slot != REDUCER_SUM || !loops_dot(sum->from)->along || product->code != CODE_APPLY ||
        (product->slot != TARRY_OP_MULTIPLY && product->slot != TARRY_OP_SQUARE))
        return;
    const program_access *first = access_read_by(p, &p->instructions[product->operands[0]], ACCESS_LOAD);
    const program_access *second =
        access_read_by(p, &p->instructions[product->operands[instruction_arity(product) - 1]], ACCESS_LOAD);
    if (!first || !second || first->guard != PROGRAM_NONE || second->guard != PROGRAM_NONE)
        return;
    s->factors[0] = (int)(first - p->accesses);
    s->factors[1] = (int)(second - p->accesses);
}

/* Completes a stage from the instructions that are marked, and clears the marks. */
static void fill_stage(division *d, stage *s, bool per_row, unsigned reduction_set) {
    const program *p = d->program;
    s->per_row = per_row;
    s->reductions = reduction_set;
    s->given_count = 0;
    for (int number = p->instruction_count - 1; number >= 0; number--) {
        if (d->parts[number] == STEP_SKIPPED)
            continue;
        int code = p->instructions[number].code;
        if (per_row ? code == CODE_REDUCE
                    : d->passes[number] && !d->varies[number] && code != CODE_ARGUMENT) {
            d->parts[number] = STEP_GIVEN;
            s->given[s->given_count++] = (int16_t)number;
        } else {
            need_operands(d, number, STEP_RUN);
        }
    }
    steps_prepare(&s->list, p, d->parts);
    s->bare = bare_load(d, s);
    find_factors(d, s);
    memset(d->parts, STEP_SKIPPED, (size_t)p->instruction_count);
}

/* Adds a pass, after the stage that computes what it is given. The first pass is given nothing. */
static void add_pass(division *d, unsigned reduction_set) {
    stage_list *out = d->out;
    bool first = out->passes++ == 0;
    out->count += first ? 1 : 2;
    stage *pass = &out->stages[out->count - 1];
    fill_stage(d, pass, false, reduction_set);
    if (first)
        return;
    for (int i = 0; i < pass->given_count; i++)
        d->parts[pass->given[i]] = STEP_WANTED;
    fill_stage(d, pass - 1, true, 0);
}

static unsigned mark_reductions(division *d, int pass) {
    unsigned set = 0;
    for (int reduction = 0; reduction < d->out->reduction_count; reduction++) {
        if (d->passes[d->out->reductions[reduction]] != pass + 1)
            continue;
        set |= 1U << reduction;
        need_operands(d, d->out->reductions[reduction], STEP_WANTED);
    }
    return set;
}

static bool mark_writes(division *d, bool varying) {
    bool any = false;
    for (int number = 0; number < d->program->instruction_count; number++) {
        if (d->program->instructions[number].code != CODE_WRITE || d->varies[number] != varying)
            continue;
        d->parts[number] = STEP_RUN;
        any = true;
    }
    return any;
}

/* Writes come last, and those of rows last of all, since any pass may read what they replace. */
stage_list *stages_divide(const program *p) {
    division d = {.program = p};
    int passes = program_passes(p, d.passes);
    d.out = error_malloc(sizeof(stage_list) + (2 * (size_t)passes + 2) * sizeof(stage));
    if (!d.out)
        return NULL;
    d.out->count = d.out->passes = d.out->reduction_count = 0;
    classify(&d);
    for (int pass = 0; pass < passes; pass++)
        add_pass(&d, mark_reductions(&d, pass));
    if (mark_writes(&d, true))
        add_pass(&d, 0);
    if (mark_writes(&d, false))
        fill_stage(&d, &d.out->stages[d.out->count++], true, 0);
    return d.out;
}
