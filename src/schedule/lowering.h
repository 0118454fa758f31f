/* The state of one lowering, shared by the files that carry it out. */
#pragma once

#include "graph/walk.h"
#include "schedule/lower.h"
#include "schedule/map.h"

enum { LOWERING_MAX_VISITS = 1024 };

/* A node under one index map and guard. Visits are the memo, and through `parent` the stack. */
typedef struct visit {
    node *node;
    const index_map *map;
    int guard;
    double volume; /* the points at which its value is wanted */

    struct visit *parent;
    struct visit *earlier; /* the same node's previous visit */
    int next_operand;
    int operands[OP_MAX_ARITY];
    int piece_guard; /* a mosaic's, for the piece being lowered */

    bool done;
    bool folds; /* this kernel folds something beneath it */
    int value;  /* an instruction */
    int cost;
} visit;

typedef struct lowering {
    job *job;
    program *program;
    needs *needs;
    const target *into;
    space space;
    walk met; /* a met node's `note` is its latest visit */
    bool full;
    bool restart;     /* the space has changed */
    node *first_fold; /* the first whose instructions are complete */
    bool long_row;    /* too long for more than one pass */
    int visit_count, map_count;
    double root_repeats; /* how often earlier kernels computed the value now being stored */
    visit visits[LOWERING_MAX_VISITS];
    index_map maps[LOWERING_MAX_VISITS];
} lowering;

/* The instruction that gives a node's value under a map, or PROGRAM_NONE if the lowering is full or must
 * restart. */
int lowering_value(lowering *l, node *n, const index_map *map);

/* Asks for a node to be stored first. */
void lowering_need(lowering *l, node *n);

/* The value of an access, which reads storage `s` unless that is NULL. */
int lowering_read(lowering *l, const program_access *a, storage *s);

/* The value of a gather whose indices have been lowered. It asks for the array to be stored, if it is not. */
int gather_value(lowering *l, const visit *v);

/* Whether a fold runs over the space's row. If there is none yet it may make one, and set `restart`. */
bool row_admit(lowering *l, const visit *v);

/* The map of an admitted fold's operands. Fails if the row's axes do not line up with the fold's. */
bool row_operand_map(const space *s, const index_map *map, const node *n, index_map *out);

/* A mosaic's first piece that can show, given the points visited. -1 if too many show for one kernel. */
int mosaic_first_piece(const lowering *l, const visit *v);
bool mosaic_shows(const lowering *l, const visit *v, int piece);

/* The guard under which a piece shows: v's own, if it always does. */
int mosaic_guard(lowering *l, const visit *v, int piece);
