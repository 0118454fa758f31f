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
    int value; /* an instruction */
    int cost;
} visit;

typedef struct lowering {
    job *job;
    program *program;
    needs *needs;
    const target *into;
    space space;
    walk met; /* a met node's `note` is its latest visit */
    bool full, split;
    int visit_count, map_count;
    visit visits[LOWERING_MAX_VISITS];
    index_map maps[LOWERING_MAX_VISITS];
} lowering;

/* The instruction that gives a node's value over the whole space, or PROGRAM_NONE if the lowering is full or
 * must start again because its space was split. */
int lowering_value(lowering *l, node *n);

/* A mosaic's first piece that can show, given the points visited. -1 if too many show for one kernel. */
int mosaic_first_piece(const lowering *l, const visit *v);
bool mosaic_shows(const lowering *l, const visit *v, int piece);

/* The guard under which a piece shows: v's own, if it always does. */
int mosaic_guard(lowering *l, const visit *v, int piece);
