/* Packs what may change between launches of one kernel, as `Arguments` in kernels/loops/patch.cuh lays it
 * out. */
#include "jit/plan.h"

enum { DIVISOR_WORDS = 3, HEADER_WORDS = 5 + 8 * DIVISOR_WORDS /* at most */ };

bool plan_arguments_fit(const program *p) {
    int words =
        HEADER_WORDS + p->rank * DIVISOR_WORDS + p->access_count * (2 + p->rank) + p->scalar_words + 1;
    return words * sizeof(uint64_t) <= sizeof((kernel_arguments){0}.words);
}

/* Granlund and Montgomery's multiplier: n / value is (high_half(n * magic) + n) >> shift. The sum cannot
 * carry, since positions are not negative and so leave the top bit clear. */
static uint64_t *pack_divisors(uint64_t *words, int count, const int64_t *values, const kernel_form *form) {
    for (int i = 0; i < count; i++) {
        uint64_t value = (uint64_t)values[i];
        int shift = value > 1 ? 64 - __builtin_clzll(value - 1) : 0;
        uint64_t excess = (UINT64_C(1) << shift) - value;
        *words++ = value;
        *words++ =
            1 + (form->long_index ? (uint64_t)(((__uint128_t)excess << 64) / value) : (excess << 32) / value);
        *words++ = (uint64_t)shift;
    }
    return words;
}

void plan_arguments(const plan *planned, const program *p, kernel_arguments *arguments) {
    arguments->partials = NULL;
    arguments->merging = false;
    arguments->first_block = 0;
    uint64_t *words = arguments->words;
    *words++ = (uint64_t)program_size(p);
    const kernel_form *form = &planned->form;
    for (int side = 0; side < plan_side_count(form); side++)
        *words++ = (uint64_t)planned->sides[side];
    words = pack_divisors(words, plan_side_count(form), planned->tiles, form);
    words = pack_divisors(words, form->shape == LOOP_REALIGNED ? 3 : 0, planned->spans, form);
    if (form->regroups) {
        int64_t repeats = planned->reuse.repeats, period = planned->reuse.period;
        *words++ = (uint64_t)(planned->blocks - planned->blocks % (repeats * period));
        words = pack_divisors(words, 2, (int64_t[]){repeats, period}, form);
    }
    words = pack_divisors(words, p->rank, p->extents, form);
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++) {
        *words++ = access_is_memory(a) ? access_address(a) : (uint64_t)a->offset;
        *words++ = (uint64_t)a->limit;
        for (int axis = 0; axis < p->rank; axis++)
            *words++ = (uint64_t)a->strides[axis];
    }
    for (int i = 0; i < p->scalar_words; i++)
        *words++ = p->scalars[i];
    *words = 0;
}
