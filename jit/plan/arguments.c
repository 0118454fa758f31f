/* Fills in a kernel's parameter, as kernels/loops/arguments.h lays it out. */
#include <string.h>

#include "jit/plan/plan.h"

typedef struct access_arguments {
    ARGUMENT_ACCESS();
} access_arguments;

/* The size of one with its strides, and a type of that size. */
#define ACCESS_BYTES(rank) (sizeof(access_arguments) + (rank) * sizeof(long long))
#define ACCESS_OF_RANK(rank) char[ACCESS_BYTES(rank)]

/* NOLINTBEGIN(bugprone-sizeof-expression) */
#define ADD_MANY(when, type, name, count) +(size_t)(when) * (count) * sizeof(type)
#define ADD_ONE(when, type, name) ADD_MANY(when, type, name, 1)

/* Whether the arguments fit, with all the fields that a boxed kernel, or any other, may have. */
#define FIT(boxed, rank, access_count, scalar_words)                                                \
    (0 ARGUMENT_FIELDS(ADD_ONE, ADD_MANY, 1, boxed, 1, 1, rank, ACCESS_OF_RANK(rank), access_count, \
                       scalar_words) <= sizeof((kernel_arguments){0}.words))

_Static_assert(FIT(1, BOX_MAX_RANK, BOX_MAX_ACCESSES, PROGRAM_MAX_SCALAR_WORDS), "any box's arguments fit");

bool plan_arguments_fit(int rank, int access_count, int scalar_words) {
    return FIT(0, rank, access_count, scalar_words);
}

/* Where each field lies, or NULL if the kernel lacks it; and where they end. */
#define POINTER(when, type, name, ...) type *name;
typedef struct fields {
    ARGUMENT_FIELDS(POINTER, POINTER, , , , , , char, , )
    char *end;
} fields;

static void *take(char **next, size_t bytes) {
    *next += bytes;
    return *next - bytes;
}

#define PLACE_MANY(when, type, name, count) at.name = (when) ? take(&at.end, (count) * sizeof(type)) : NULL;
#define PLACE_ONE(when, type, name) PLACE_MANY(when, type, name, 1)

static fields place_fields(const kernel_form *form, const program *p, kernel_arguments *arguments) {
    fields at = {.end = (char *)arguments->words};
    ARGUMENT_FIELDS(PLACE_ONE, PLACE_MANY, plan_has_sides(form), form->shape == LOOP_BOXED, form->overlaps,
                    form->regroups, p->rank, ACCESS_OF_RANK(p->rank), p->access_count, p->scalar_words)
    return at;
}
/* NOLINTEND(bugprone-sizeof-expression) */

/* Granlund and Montgomery's multiplier. The sum that it is used in cannot carry, since positions are not
 * negative and so leave the top bit clear. */
static Divisor divisor(int64_t by, const kernel_form *form) {
    uint64_t value = (uint64_t)by;
    int shift = value > 1 ? 64 - __builtin_clzll(value - 1) : 0;
    uint64_t excess = (UINT64_C(1) << shift) - value;
    uint64_t magic =
        form->long_index ? (uint64_t)(((__uint128_t)excess << 64) / value) : (excess << 32) / value;
    return (Divisor){value, magic + 1, (uint64_t)shift};
}

static void leave_blank(argument_template *out, const void *word, int source, size_t bytes) {
    ptrdiff_t place = (const char *)word - (const char *)out->arguments.words;
    out->blanks[out->blank_count++] = (argument_blank){source, (uint16_t)place, (uint16_t)bytes};
}

static void describe_loops(const fields *at, const plan *planned, const program *p) {
    const kernel_form *form = &planned->form;
    *at->size = program_size(p);
    for (int side = 0; at->sides && side < 2; side++) {
        at->sides[side] = planned->sides[side];
        at->tiles[side] = divisor(planned->tiles[side], form);
    }
    if (at->box)
        *at->box = planned->box;
    for (int axis = 0; at->box && axis < p->rank; axis++) {
        at->boxes[axis] = divisor(planned->boxes[axis], form);
        at->periods[axis] = divisor(planned->periods[axis], form);
    }
    if (at->overlap)
        *at->overlap = planned->overlap;
    if (at->regrouped) {
        int64_t repeats = planned->reuse.repeats, period = planned->reuse.period;
        *at->regrouped = planned->blocks - planned->blocks % (repeats * period);
        *at->repeats = divisor(repeats, form);
        *at->period = divisor(period, form);
    }
    for (int axis = 0; axis < p->rank; axis++)
        at->extents[axis] = divisor(p->extents[axis] + (axis == p->row_rank ? planned->overlap : 0), form);
}

static void describe_accesses(argument_template *out, char *next, const program *p) {
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++) {
        access_arguments *own = take(&next, ACCESS_BYTES(p->rank));
        if (access_has_buffer(a))
            leave_blank(out, &own->origin, a->buffer, 0);
        own->origin = (long long)access_origin(a);
        own->limit = a->role == ACCESS_GUARD || a->role == ACCESS_TARGET ? a->limit : 0;
        memcpy(own->strides, a->strides, p->rank * sizeof *own->strides);
    }
}

void plan_arguments(const plan *planned, const program *p, argument_template *out) {
    const fields at = place_fields(&planned->form, p, &out->arguments);
    out->word_count = (int)((uint64_t *)at.end - out->arguments.words);
    out->blank_count = 0;
    describe_loops(&at, planned, p);
    describe_accesses(out, at.accesses, p);
    size_t scalar_bytes = p->scalar_words * sizeof *at.scalars;
    if (scalar_bytes)
        leave_blank(out, at.scalars, 0, scalar_bytes);
    memcpy(at.scalars, p->scalars, scalar_bytes);
    at.scalars[p->scalar_words] = 0;
}
