/* Lowering: from a given group of nodes to the one program that computes them. It decides nothing: the group
 * says what is computed and what is loaded, and has been found to fit. */
#pragma once

#include "lower/pieces.h"

/* Some of an array's elements: on each axis, `shape` of them, `steps` apart, from `origins` on. */
typedef struct lattice {
    int64_t origins[TARRY_MAX_RANK], steps[TARRY_MAX_RANK], shape[TARRY_MAX_RANK];
} lattice;

/* Where an array lies: buffer[offset + sum(coordinate * stride)]. NULL strides are dense. The buffer's traits
 * are those of an access; an `untidy` bool may be any byte, as outside code does not promise 0 or 1. */
typedef struct location {
    int buffer, phase;
    bool whole_words, untidy;
    int64_t offset;
    const int64_t *strides;
    const lattice *part; /* if not NULL, only those elements are there, and they are dense */
} location;

/* A node under one index map and guard. A group is the visits beneath its outputs. */
typedef struct visit {
    const node *node;
    int number; /* the node's, in the tables of a lowering */
    index_map *map;
    guard *guard;
    const location *from; /* the part that it loads, if its node is not stored whole */
    bool loads;           /* its value is read from memory, and it has no operands */
    bool unrolled;        /* a reduction whose operands are the elements of its row, or parts of that */
    bool padded;          /* it selects its ground by constant borders, and not by guards */

    /* Those that are computed or loaded: all but a gather's source, and pieces that never show. */
    int operand_count;
    struct visit **operands;
    int source; /* the number of a gather's source, or of what that is a view or reshape of */
    bool source_is_viewed;

    /* The walk that emits it, which runs through the visits. */
    struct visit *parent;
    int program_number, next_operand, value;
} visit;

/* An upper bound on what a group adds to a program. */
typedef struct program_room {
    int accesses, instructions, scalar_words, reductions, scans, customs;
} program_room;

/* What computing a node takes, apart from its operands and guards; and what loading one does. */
program_room lower_room_to_compute(const node *n, int operand_count);
program_room lower_room_to_load(void);
program_room lower_room_to_unroll(const node *reduction);

/* Marks a reduction's visit as unrolled. Its operands are the elements of its row, in order. */
void lower_unroll(arena *a, visit *v);

typedef struct lowering {
    const location *locations; /* by number */
    const space *space;
    const visit *scan;    /* the program's, if it has one */
    program_access order; /* of a scatter's values */
    int program_number;
    int guards[PROGRAM_MAX_ACCESSES]; /* the access of each, or PROGRAM_NONE */

    /* Where the program's scalar words and custom operations came from, to be bound anew at each run. Word w
     * of constant number i is 2 * i + w, and a word that is always the same is PROGRAM_NONE. */
    int scalar_sources[PROGRAM_MAX_SCALAR_WORDS], custom_sources[PROGRAM_MAX_CUSTOMS];
    program program;
} lowering;

/* Begins a program over a space. */
void lower_begin(lowering *l, const space *s);

/* The instruction that gives a visit's value, or PROGRAM_NONE if the program is full. */
int lower_value(lowering *l, visit *v);

/* The access to an array of this shape that lies at a location. */
void lower_access(const space *s, const index_map *map, const int64_t *shape, const location *where,
                  access_role role, tarry_dtype dtype, program_access *a);

/* The value of such an access. */
int lower_load(lowering *l, const index_map *map, const node *n, const location *where, const guard *g);

/* Ends a program with a scatter, given the visits of its positions and values, into dense memory. */
void lower_scatter(lowering *l, const node *n, visit *positions, visit *values, const location *where);

/* Simplifies the program, which has its stores. Fails if it is too large after all. */
tarry_status lower_end(lowering *l);
