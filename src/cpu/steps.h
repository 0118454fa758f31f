/* A program's instructions made ready to run on blocks: each has its loop, and a register for its lanes. */
#pragma once

#include "cpu/access.h"

/* What a list that runs only part of a program does with each instruction. */
typedef enum step_part {
    STEP_SKIPPED,
    STEP_RUN,
    STEP_WANTED, /* run, and its value is there after machine_compute */
    STEP_GIVEN   /* the caller sets its value, and has a register for that */
} step_part;

/* One for each instruction, under the same number. */
typedef struct step {
    lane_loop *loop;                /* of a cast or an operation */
    int16_t code;                   /* the instruction's; PROGRAM_NONE if it is skipped or given */
    int16_t arity, size;            /* the bytes in a lane of its value */
    int16_t operands[OP_MAX_ARITY]; /* with bitcasts skipped, as those leave the lanes as they are */
    int16_t last_use;
    int16_t store; /* an access that the loop may write directly, or PROGRAM_NONE */
    int16_t place; /* of its register, in bytes for each lane; scalars count apart, as they fill one group */
    bool selects;  /* see cpu/select.h */
    bool takes_rows; /* see cpu/rows.h */
    bool deferred;   /* those that use it do its work, so it has no lanes */
    bool kept;       /* the register is its own, and is fetched again only when the position changes */
} step;

typedef struct step_list {
    int lane_bytes, scalar_bytes; /* all the registers' element sizes together */
    int first_write;
    bool in_place; /* loads may be used where they lie */
    bool updates;  /* a store may land on a load */
    step steps[PROGRAM_MAX_INSTRUCTIONS];
} step_list;

/* The step that holds an instruction's lanes. */
static inline int16_t steps_holder(const step_list *list, int number) {
    return (int16_t)(list->steps[number].code == CODE_BITCAST ? list->steps[number].operands[0] : number);
}

/* The bytes of a list that a program uses. */
static inline size_t steps_bytes(const program *p) {
    return offsetof(step_list, steps) + (size_t)p->instruction_count * sizeof(step);
}

/* `parts` has a step_part for each instruction, or is NULL to run them all. */
void steps_prepare(step_list *list, const program *p, const uint8_t *parts);

/* Whether a step gathers whole rows, of which a block should then hold many. */
bool steps_take_rows(const step_list *list, const program *p);

/* How many lanes a block should have, for the registers to stay in the cache. */
int steps_block_lanes(const step_list *list);
