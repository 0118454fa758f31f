/* Which pieces of a pad or concat a kernel can meet, and the guards that tell them apart. */
#include "schedule/lowering.h"

/* Every piece costs a guard and a select at every point. */
enum { MOST_PIECES = 8 };

/* Where the mosaic's own guard holds, its coordinates are within its shape. */
static span visited_span(const lowering *l, const visit *v, int axis) {
    span reach = map_span(&l->space, v->map, axis);
    return (span){max64(reach.low, 0), min64(reach.high, v->node->shape[axis] - 1)};
}

static span piece_span(const node *n, int piece, int axis) {
    int64_t corner = n->origins[(size_t)piece * n->rank + axis];
    return (span){corner, corner + node_operand(n, piece)->shape[axis] - 1};
}

static bool covers_axis(const lowering *l, const visit *v, int piece, int axis) {
    span visited = visited_span(l, v, axis), own = piece_span(v->node, piece, axis);
    return own.low <= visited.low && visited.high <= own.high;
}

static bool covers(const lowering *l, const visit *v, int piece) {
    for (int axis = 0; axis < v->node->rank; axis++)
        if (!covers_axis(l, v, piece, axis))
            return false;
    return true;
}

bool mosaic_shows(const lowering *l, const visit *v, int piece) {
    for (int axis = 0; axis < v->node->rank; axis++) {
        span visited = visited_span(l, v, axis), own = piece_span(v->node, piece, axis);
        if (visited.high < own.low || own.high < visited.low)
            return false;
    }
    return true;
}

/* The last piece that starts within or before what is visited. Pieces start in order along every axis. */
static int last_reached_piece(const lowering *l, const visit *v) {
    int low = 0, high = v->node->operand_count - 1;
    while (low < high) {
        int middle = high - (high - low) / 2;
        bool reached = true;
        for (int axis = 0; reached && axis < v->node->rank; axis++)
            reached = piece_span(v->node, middle, axis).low <= visited_span(l, v, axis).high;
        if (reached)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

int mosaic_first_piece(const lowering *l, const visit *v) {
    int first = v->node->operand_count, showing = 0;
    for (int piece = last_reached_piece(l, v); piece >= 0; piece--) {
        if (!mosaic_shows(l, v, piece)) {
            if (piece == 1) /* the ground of a pad may show beneath it */
                continue;
            break;
        }
        if (++showing > MOST_PIECES)
            return -1;
        first = piece;
        if (covers(l, v, piece))
            break;
    }
    return first;
}

int mosaic_guard(lowering *l, const visit *v, int piece) {
    const node *n = v->node;
    int guard = v->guard;
    for (int axis = 0; axis < n->rank && !l->full; axis++) {
        if (covers_axis(l, v, piece, axis))
            continue;
        span own = piece_span(n, piece, axis);
        int64_t unit[TARRY_MAX_RANK] = {0};
        unit[axis] = 1;
        program_access a = {
            .role = ACCESS_GUARD, .dtype = TARRY_BOOL, .guard = guard, .limit = own.high - own.low + 1};
        map_access(&l->space, v->map, n->rank, -own.low, unit, &a);
        guard = program_add_access(l->program, &a);
        l->full |= guard == PROGRAM_NONE;
    }
    return guard;
}
