/* The table that jit/plan/interpreter.c writes for interpreter.cuh: one program with its addresses, as a
 * kernel's parameter. */
#pragma once

enum {
    INTERPRETER_THREADS = 256,
    INTERPRETER_GROUP = 4, /* consecutive points, which one thread takes together */
    INTERPRETER_TABLE_BYTES = 4 << 10,
    INTERPRETER_REGISTER_BYTES = 44 << 10, /* the rest of a block's shared memory */
    INTERPRETER_PLACE_BITS = 10,
    INTERPRETER_ROWS = 128,  /* function numbers for each type of operand */
    INTERPRETER_DENSE = 128, /* added to the number of an access that needs no coordinates */
    INTERPRETER_NONE = 127   /* as the number of an access */
};

/* The functions that every interpreter has. The first three come in five sizes, from 1 byte to 16, and loads
 * and stores in two more, for loosely aligned complex numbers. Casts and operations follow them. */
enum { STEP_SCALAR = 0, STEP_STORE = 5, STEP_LOAD = 12, STEP_INDEX = 19, STEP_GUARD, STEP_FIRST_COMPUTED };

/* A register holds one value for each of a block's lanes. Its place is counted in bytes for each lane. */
typedef struct interpreter_step {
    unsigned function : 12;
    unsigned pass : 4;    /* the first in which it runs; of a store, the only one */
    unsigned place : 13;  /* of its result, or of what it stores */
    unsigned scalars : 3; /* a bit for each operand that is a word of the table, and not a register */

    /* The places or words of its operands, lowest first; or an access; or the word at which a scalar starts.
     */
    unsigned operands;
} interpreter_step;

typedef struct interpreter_access {
    unsigned limit;
    unsigned rule : 4, guard : 7;
    unsigned borders : 21; /* three accesses */
} interpreter_access;

typedef struct interpreter_reduction {
    unsigned function : 8, pass : 4, stack : 10, result : 10;
    unsigned state_bytes : 12, value : 10, index : 10;
} interpreter_reduction;

typedef union interpreter_word {
    unsigned long long bits;
    long long number;
    interpreter_step step;
    interpreter_access access;
    interpreter_reduction reduction;
} interpreter_word;

typedef struct interpreter_header {
    char *partials;
    unsigned size, blocks, block_lanes;
    unsigned rank, first_reduction, first_step, end;

    /* Of a program that reduces, as in reduce.cuh. A team's members are shared out among its `workers`. */
    unsigned row_size, rows, lanes, repeat, team, resident, splits, passes, writes_points, writes_rows;
    unsigned workers, across, merging;
} interpreter_header;

enum {
    INTERPRETER_WORDS = (INTERPRETER_TABLE_BYTES - sizeof(interpreter_header)) / sizeof(interpreter_word)
};

/* The words are, in this order:
 *
 *     axes        for each: its extent, and (2^64 - 1) / extent
 *     accesses    for each: its origin, an interpreter_access, and a stride for each axis (bytes, in memory)
 *     scalars     one word each, or two
 *     reductions  one word each
 *     steps       one word each */
typedef struct interpreter_table {
    interpreter_header header;
    interpreter_word words[INTERPRETER_WORDS];
} interpreter_table;
