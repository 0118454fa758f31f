/* Laying one side of a selection over the other. */
#include "cpu/select.h"

#include <string.h>

#include "cpu/move.h"

enum { CONDITION, THEN, OTHERWISE };

const program_access *select_guard(const program *p, const instruction *in) {
    return in->code == CODE_APPLY && in->slot == TARRY_OP_WHERE
               ? access_read_by(p, &p->instructions[in->operands[CONDITION]], ACCESS_GUARD)
               : NULL;
}

bool select_reads_itself(const program *p, const instruction *in, int k, const instruction *operand) {
    const program_access *load = access_read_by(p, operand, ACCESS_LOAD);
    return k == CONDITION || (load && (k == OTHERWISE || load->guard == select_guard(p, in) - p->accesses));
}

static const program_access *unread_load(const machine *m, const block *b, int number) {
    return m->list->steps[number].deferred ? &b->program->accesses[b->program->instructions[number].slot]
                                           : NULL;
}

/* Copies a side's lanes, since its own register may be reused before the selection's value is. */
static lanes take_side(const machine *m, const block *b, int side, char *space, int size) {
    const program_access *load = unread_load(m, b, side);
    if (load)
        return access_fetch(b, load, space, m->list->in_place);
    lanes value = m->values[side];
    memcpy(space, value.data, (size_t)size * (value.uniform ? GROUP_LANES : max64(b->lanes, GROUP_LANES)));
    return (lanes){space, value.uniform};
}

/* Lanes that neither side reaches are beneath an outer guard that is false, and keep what they held. */
lanes select_compute(const machine *m, const block *b, int number) {
    const step *s = &m->list->steps[number];
    const program_access *guard = select_guard(b->program, &b->program->instructions[number]);
    char *space = machine_register(m, number);
    block_part holds;
    access_clip(b, guard, &holds);
    if (holds.points == 0 || holds.points == b->lanes)
        return take_side(m, b, s->operands[holds.points ? THEN : OTHERWISE], space, s->size);

    const program_access *under = unread_load(m, b, s->operands[OTHERWISE]);
    const program_access *over = unread_load(m, b, s->operands[THEN]);
    if (under) {
        block_part reached;
        access_clip(b, under, &reached);
        access_lay_load(b, under, &reached, space);
    } else if (move_spread(space, m->values[s->operands[OTHERWISE]], b->lanes, s->size) != space) {
        memcpy(space, m->values[s->operands[OTHERWISE]].data, (size_t)s->size * b->lanes);
    }
    if (over)
        access_lay_load(b, over, &holds, space);
    else
        access_lay_value(b, guard, &holds, m->values[s->operands[THEN]], s->size, space);
    if (b->lanes < GROUP_LANES)
        memset(space + (size_t)b->lanes * s->size, 0, (size_t)(GROUP_LANES - b->lanes) * s->size);
    return (lanes){space, false};
}
