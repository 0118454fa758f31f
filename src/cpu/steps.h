/* A program's instructions made ready to run on blocks: each has its loop, and a register for its lanes. */
#pragma once

#include "cpu/access.h"

/* One for each instruction, under the same number. */
typedef struct step {
    lane_loop *loop; /* of a cast or an operation */
    int16_t arity;
    int16_t operands[OP_MAX_ARITY]; /* with bitcasts skipped, as those leave the lanes as they are */
    int16_t last_use;
    int16_t store; /* an access that the loop may write directly, or PROGRAM_NONE */
    int16_t place; /* of its register, in bytes for each lane; scalars count apart, as they fill one group */
    bool kept;     /* the register is its own, and is fetched again only when the position changes */
} step;

typedef struct step_list {
    int lane_bytes, scalar_bytes; /* all the registers' element sizes together */
    int first_write;
    bool in_place; /* loops may read and write the arrays themselves */
    step steps[PROGRAM_MAX_INSTRUCTIONS];
} step_list;

/* One thread's registers. */
typedef struct machine {
    const step_list *list;
    char *registers;
    size_t capacity; /* lanes in each */
    lanes values[PROGRAM_MAX_INSTRUCTIONS];
    int64_t kept_positions[PROGRAM_MAX_ACCESSES];
} machine;

void steps_prepare(step_list *list, const program *p);

/* The memory that a machine needs for blocks of up to `block_lanes`; a multiple of MACHINE_ALIGNMENT. */
enum { MACHINE_ALIGNMENT = 64 };
size_t machine_bytes(const step_list *list, int block_lanes);
void machine_start(machine *m, const step_list *list, const program *p, int block_lanes, char *memory);

/* Gives every instruction its value over the block; then carries out the writes. */
void machine_compute(machine *m, const block *b);
void machine_store(const machine *m, const block *b);
