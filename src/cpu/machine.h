/* A machine: what one thread runs a list of steps with. */
#pragma once

#include "cpu/steps.h"

/* One thread's registers. */
typedef struct machine {
    const step_list *list;
    char *registers;
    size_t capacity; /* lanes in each */
    lanes values[PROGRAM_MAX_INSTRUCTIONS];
    bool stored[PROGRAM_MAX_ACCESSES]; /* by the loop that computed the value */
    int64_t kept_positions[PROGRAM_MAX_ACCESSES];
} machine;

enum { MACHINE_ALIGNMENT = 64 };
static inline size_t machine_aligned(size_t bytes) {
    return (bytes + MACHINE_ALIGNMENT - 1) & -(size_t)MACHINE_ALIGNMENT;
}

/* The memory that a machine needs for blocks of up to `block_lanes`; a multiple of MACHINE_ALIGNMENT. */
size_t machine_bytes(const step_list *list, int block_lanes);
void machine_start(machine *m, const step_list *list, const program *p, int block_lanes, char *memory);

static inline char *machine_step_register(const machine *m, const step *s) {
    return m->registers + s->place * m->capacity;
}

static inline char *machine_register(const machine *m, int number) {
    return machine_step_register(m, &m->list->steps[number]);
}

static inline lanes machine_value(const machine *m, int number) {
    return m->values[steps_holder(m->list, number)];
}

/* Gives every instruction its value over the block; then carries out the writes. */
void machine_compute(machine *m, const block *b);
void machine_store(const machine *m, const block *b);
