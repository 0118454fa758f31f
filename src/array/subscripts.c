/* The parser of tarry_einsum's subscripts, and their checks against the operands. */
#include "array/subscripts.h"

#include <inttypes.h>
#include <string.h>

/* The letters of one array, and how many of them come before its "...", or -1. */
typedef struct term {
    label_list letters;
    int dots;
} term;

static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

static tarry_status refuse_character(const char *text, const char *at) {
    const char *form = "subscripts are letters, commas, one '...' for each array, and one '->'";
    if (*at > ' ' && *at <= '~')
        return fail(TARRY_ERROR_ARGUMENT, "'%c' at position %td is out of place: %s", *at, at - text, form);
    return fail(TARRY_ERROR_ARGUMENT, "byte 0x%02x at position %td is out of place: %s", (unsigned char)*at,
                at - text, form);
}

/* Reads up to a comma, an arrow or the end. */
static tarry_status read_term(term *t, const char *text, const char **at) {
    *t = (term){.dots = -1};
    for (; **at && **at != ',' && strncmp(*at, "->", 2) != 0; ++*at) {
        if (t->dots < 0 && !strncmp(*at, "...", 3)) {
            t->dots = t->letters.count;
            *at += 2;
        } else if (is_letter(**at)) {
            if (t->letters.count == TARRY_MAX_RANK)
                return fail(TARRY_ERROR_SHAPE, "the subscripts give an array more than %d axes",
                            TARRY_MAX_RANK);
            label_append(&t->letters, **at);
        } else if (**at != ' ') {
            return refuse_character(text, *at);
        }
    }
    return TARRY_OK;
}

static label_list expanded(const term *t, int dotted_axes) {
    label_list list = {0};
    for (int i = 0; i <= t->letters.count; i++) {
        label_append_run(&list, SUBSCRIPTS_DOTS_END - dotted_axes, i == t->dots ? dotted_axes : 0);
        if (i < t->letters.count)
            label_append(&list, t->letters.labels[i]);
    }
    return list;
}

/* What the operands so far say about the result. */
typedef struct usage {
    label_set seen, repeated;
    int dotted_axes;
} usage;

static tarry_status refuse_extent(int label, int64_t other, const tarry_array *x, int operand, int axis) {
    return fail(TARRY_ERROR_SHAPE,
                "axis %d of operand %d, of shape %s, has extent %" PRId64 ", but '%s' has %" PRId64
                " elsewhere",
                axis, operand, shape_text(x->rank, x->shape).text, x->shape[axis],
                label < SUBSCRIPTS_DOTS_END ? "..." : (char[]){(char)label, 0}, other);
}

static tarry_status add_operand(subscripts *s, usage *u, const term *t, const tarry_array *x, int operand) {
    int dotted_axes = x->rank - t->letters.count;
    if (dotted_axes < 0 || (dotted_axes && t->dots < 0))
        return fail(TARRY_ERROR_SHAPE, "operand %d has shape %s, but its subscripts name %d %s", operand,
                    shape_text(x->rank, x->shape).text, t->letters.count,
                    t->letters.count == 1 ? "axis" : "axes");
    u->dotted_axes = (int)max64(u->dotted_axes, dotted_axes);
    s->operands[operand] = expanded(t, dotted_axes);
    for (int axis = 0; axis < x->rank; axis++) {
        int label = s->operands[operand].labels[axis];
        int64_t extent = x->shape[axis], first = x->shape[label_find(&s->operands[operand], label)];
        if (extent != first)
            return refuse_extent(label, first, x, operand, axis);
        if (s->extents[label] == 1)
            s->extents[label] = extent;
        else if (extent != 1 && extent != s->extents[label])
            return refuse_extent(label, s->extents[label], x, operand, axis);
        u->repeated |= u->seen & label_bit(label);
        u->seen |= label_bit(label);
    }
    return TARRY_OK;
}

static tarry_status check_result(const term *t, const usage *u) {
    for (int i = 0; i < t->letters.count; i++) {
        int letter = t->letters.labels[i];
        if (!(u->seen & label_bit(letter)))
            return fail(TARRY_ERROR_ARGUMENT, "the result has '%c', which no operand has", letter);
        if (label_find(&t->letters, letter) != i)
            return fail(TARRY_ERROR_ARGUMENT, "the result has '%c' twice", letter);
    }
    if (u->dotted_axes && t->dots < 0)
        return fail(TARRY_ERROR_ARGUMENT, "an operand has axes in '...', so the result needs '...' too");
    return TARRY_OK;
}

/* `at` is the arrow, or the end. */
static tarry_status read_result(subscripts *s, const usage *u, const char *text, const char *at) {
    term t = {0};
    if (*at) {
        at += strlen("->");
        if (read_term(&t, text, &at) || (*at && refuse_character(text, at)) || check_result(&t, u))
            return error_status();
    } else {
        for (int letter = 'A'; letter <= 'z'; letter++)
            if (u->seen & ~u->repeated & label_bit(letter))
                label_append(&t.letters, letter);
    }
    if (shape_check_rank(t.letters.count + u->dotted_axes))
        return error_status();
    s->result = expanded(&t, u->dotted_axes);
    return TARRY_OK;
}

tarry_status subscripts_read(subscripts *s, const char *text, int count, const tarry_array *const *arrays) {
    int64_t terms = 1;
    for (const char *at = text; *at && *at != '-'; at++)
        terms += *at == ',';
    if (terms != count)
        return fail(TARRY_ERROR_ARGUMENT, "the subscripts are for %" PRId64 " operand%s, not %d", terms,
                    terms == 1 ? "" : "s", count);
    for (int label = 0; label < CONTRACT_MOST_LABELS; label++)
        s->extents[label] = 1;
    usage u = {0};
    const char *at = text;
    for (int i = 0; i < count; i++) {
        term t;
        at += i > 0; /* past the comma */
        if (read_term(&t, text, &at) || add_operand(s, &u, &t, arrays[i], i))
            return error_status();
    }
    return read_result(s, &u, text, at);
}
