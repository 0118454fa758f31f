/* Writes the code that reads a patch's windows: each row of a window once, in the widest pieces that need no
 * branch, and from those every tap of every lane. kernels/loops/stencil.cuh has what it calls. */
#include <string.h>

#include "jit/plan/window.h"

enum { LEFTMOST = -160, COLUMNS = 320 };

typedef struct reader {
    FILE *out;
    const kernel_form *form;
    int lanes[2];
    int names; /* given out so far */

    /* The window, and the row of it, that is being read. Columns count from the patch's corner. */
    int leader, row_name;
    const access_plan *window;
    int row[PLAN_WINDOW_AXES];
    span hull;
    struct {
        bool needed;
        int piece, place;
    } cells[COLUMNS];
} reader;

static int lanes_along(const reader *r, int axis) {
    return !axis ? r->lanes[0] : axis == r->form->axis_1 ? r->lanes[1] : 1;
}

/* Whether these shifts along an axis stay within the patch, which a border that covers the space never folds.
 */
static bool is_within(const reader *r, int border, int first, int count) {
    const access_plan *b = &r->form->accesses[border];
    return b->covers && first >= 0 && first + count <= lanes_along(r, b->along);
}

/* How far a coordinate lies from that of the leader's origin, in elements of memory. */
static void write_distance(const reader *r, int axis, int shift, int count) {
    static const char *const rules[] = {"", "CONSTANT", "WRAP", "EDGE", "REFLECT", "SYMMETRIC"};
    int border = (int)r->window->borders[axis];
    if (border == PROGRAM_NONE || is_within(r, border, shift, count))
        fprintf(r->out, "w%d.along(%d, at[%d] + %d)", r->leader, axis, axis, shift - r->window->shifts[axis]);
    else
        fprintf(r->out, "w%d.along(%d, fold<%s, %d>(at[%d] + %d, LIMIT(%d)) + %d)", r->leader, axis,
                rules[r->form->accesses[border].rule], axis ? 1 : r->form->channels, axis, shift, border,
                -r->window->shifts[axis]);
}

static void write_piece(reader *r, const char *function, int first, int count) {
    int name = r->names++, border = (int)r->window->borders[0];
    fprintf(r->out, "    const auto p%d = w%d.%s<%d>(r%d + ", name, r->leader, function, count, r->row_name);
    if (border == PROGRAM_NONE || is_within(r, border, first, count))
        fprintf(r->out, "w%d.along(0, at[0]), %d", r->leader, first - r->window->shifts[0]);
    else
        write_distance(r, 0, first, count);
    fputs(");\n", r->out);
    for (int place = 0; place < count; place++) {
        r->cells[first + place - LEFTMOST].needed = false;
        r->cells[first + place - LEFTMOST].piece = name;
        r->cells[first + place - LEFTMOST].place = place;
    }
}

static bool needs_any(const reader *r, int first, int count) {
    for (int column = first; column < first + count; column++)
        if (r->cells[column - LEFTMOST].needed)
            return true;
    return false;
}

/* Whether a vector would lie within the array, and hold the right elements. */
static bool may_load(const reader *r, int first, int count) {
    int border = (int)r->window->borders[0];
    return border == PROGRAM_NONE ? first >= r->hull.low && first + count - 1 <= r->hull.high
                                  : r->window->folds_vectors || is_within(r, border, first, count);
}

/* Reads what is needed of an aligned vector. */
static void write_vector(reader *r, int first, int width) {
    int half = width / 2;
    if (!needs_any(r, first, width))
        return;
    if (!half ||
        (needs_any(r, first, half) && needs_any(r, first + half, half) && may_load(r, first, width))) {
        write_piece(r, "aligned", first, width);
    } else {
        write_vector(r, first, half);
        write_vector(r, first + half, half);
    }
}

static void write_pieces(reader *r) {
    span run = r->hull;
    int border = (int)r->window->borders[0], width = r->lanes[0] > 1 ? r->window->width : 1;
    if (border != PROGRAM_NONE)
        run = (span){max64(run.low, 0),
                     r->form->accesses[border].covers ? min64(run.high, r->lanes[0] - 1) : 0};
    if (r->window->shifted && r->lanes[0] > 1 && run.high - run.low >= 2)
        write_piece(r, "shifted", (int)run.low, (int)(run.high - run.low + 1));
    int first = (int)r->hull.low - (((int)r->hull.low + r->window->phase) & (width - 1));
    for (; first <= r->hull.high; first += width)
        write_vector(r, first, width);
}

static bool is_tap(const reader *r, const access_plan *a) {
    return window_takes(a) && a->window == r->leader;
}

/* The row of the patch for which an access is a tap in the row that is being read, or PROGRAM_NONE. */
static int served_row(const reader *r, const access_plan *a) {
    int served = 0;
    for (int axis = 1; axis < PLAN_WINDOW_AXES; axis++) {
        int distance = r->row[axis] - a->shifts[axis];
        if (distance < 0 || distance >= lanes_along(r, axis))
            return PROGRAM_NONE;
        served += distance;
    }
    return is_tap(r, a) ? served : PROGRAM_NONE;
}

static void write_row(reader *r) {
    const access_plan *accesses = r->form->accesses, *end = accesses + r->form->access_count;
    memset(r->cells, 0, sizeof r->cells);
    r->hull = (span){COLUMNS, LEFTMOST};
    for (const access_plan *a = accesses; a < end; a++) {
        for (int lane = 0; served_row(r, a) != PROGRAM_NONE && lane < r->lanes[0]; lane++) {
            int column = a->shifts[0] + lane;
            r->cells[column - LEFTMOST].needed = true;
            r->hull = (span){min64(r->hull.low, column), max64(r->hull.high, column)};
        }
    }
    fprintf(r->out, "    const Unsigned r%d = 0", r->row_name = r->names++);
    for (int axis = 1; axis < r->form->rank && axis < PLAN_WINDOW_AXES; axis++) {
        fputs(" + ", r->out);
        write_distance(r, axis, r->row[axis], 1);
    }
    fputs(";\n", r->out);
    write_pieces(r);
    for (const access_plan *a = accesses; a < end; a++) {
        int served = served_row(r, a);
        for (int lane = 0; served != PROGRAM_NONE && lane < r->lanes[0]; lane++)
            fprintf(r->out, "%spatch[%d].v%d = p%d.at[%d];%s", lane ? " " : "    ",
                    served * r->lanes[0] + lane, (int)(a - accesses),
                    r->cells[a->shifts[0] + lane - LEFTMOST].piece,
                    r->cells[a->shifts[0] + lane - LEFTMOST].place, lane + 1 < r->lanes[0] ? "" : "\n");
    }
}

/* Each row is read for the first tap that needs it. */
static void write_window(reader *r, int leader) {
    const access_plan *accesses = r->form->accesses;
    r->leader = leader;
    r->window = &accesses[leader];
    fprintf(r->out, "    const Window<Access<%d>> w%d(at, arguments);\n", leader, leader);
    for (const access_plan *a = r->window; a < accesses + r->form->access_count; a++) {
        for (int row = 0; is_tap(r, a) && row < r->lanes[1]; row++) {
            for (int axis = 1; axis < PLAN_WINDOW_AXES; axis++)
                r->row[axis] = a->shifts[axis] + (axis == r->form->axis_1 ? row : 0);
            const access_plan *first = r->window;
            while (served_row(r, first) == PROGRAM_NONE)
                first++;
            if (first == a)
                write_row(r);
        }
    }
}

/* A constant border has a value, by which the program selects. */
static void write_border(const reader *r, int number) {
    const access_plan *b = &r->form->accesses[number];
    for (int lane = 0; lane < r->lanes[0] * r->lanes[1]; lane++) {
        int within = !b->along ? lane % r->lanes[0] : b->along == r->form->axis_1 ? lane / r->lanes[0] : 0;
        int shift = b->shifts[b->along] + within;
        fprintf(r->out, "    patch[%d].v%d = ", lane, number);
        if (is_within(r, number, shift, 1))
            fputs("true;\n", r->out);
        else
            fprintf(r->out, "is_inside(at[%d] + %d, LIMIT(%d));\n", b->along, shift, b->window);
    }
}

static void write_reader(FILE *out, const kernel_form *form, const char *name, int lanes, int rows) {
    reader r = {.out = out, .form = form, .lanes = {lanes, rows}};
    fprintf(out, "INLINE void %s(Element (&patch)[%d], const Place &place, const Arguments &arguments) {\n",
            name, lanes * rows);
    fputs("    const Index *const at = place.corner.at;\n", out);
    for (int number = 0; number < form->access_count; number++) {
        const access_plan *a = &form->accesses[number];
        if (window_takes(a) && a->window == number)
            write_window(&r, number);
        else if (a->rule == BORDER_CONSTANT)
            write_border(&r, number);
        else if (!window_takes(a) && !a->rule && a->role != ACCESS_STORE)
            fprintf(out, "    read<Access<%d>>(patch, place, arguments);\n", number);
    }
    fputs("}\n\n", out);
}

void window_write_readers(FILE *out, const kernel_form *form) {
    write_reader(out, form, "read_windows", form->lanes[0], form->lanes[1]);
    if (form->ragged)
        write_reader(out, form, "read_point", 1, 1);
}
