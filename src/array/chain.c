/* Building chains of views. This is arithmetic on shapes alone, and takes no lock. */
#include "array/chain.h"

#include <stdlib.h>
#include <string.h>

#include "array/view_rules.h"

enum { MAX_DEPTH = 33 }; /* the base, and the reshapes that stay apart */

/* A chain at `p` among the elements of `source`, which converts them as `like` does. */
static tarry_chain *chain_new(const tarry_chain *source, const placement *p, const tarry_chain *like) {
    tarry_chain *c = error_malloc(sizeof *c + 2 * (size_t)p->rank * sizeof(int64_t));
    if (!c)
        return NULL;
    *c = (tarry_chain){.references = 1,
                       .source = (tarry_chain *)source,
                       .depth = source ? source->depth + 1 : 0,
                       .dtype = like->dtype,
                       .conversion_count = like->conversion_count,
                       .rank = p->rank,
                       .offset = p->offset,
                       .strides = c->shape + p->rank};
    memcpy(c->conversions, like->conversions, sizeof c->conversions);
    for (int axis = 0; axis < p->rank; axis++) {
        c->shape[axis] = p->shape[axis];
        c->strides[axis] = p->shape[axis] == 1 ? 0 : p->strides[axis];
    }
    if (source)
        c->source->references++;
    return c;
}

tarry_chain *tarry_chain_create(const tarry_array *base) {
    if (!handle_enter(__func__, base))
        return NULL;
    placement p;
    placement_set(&p, base->rank, base->shape, 0, NULL);
    return chain_new(NULL, &p, &(tarry_chain){.dtype = base->dtype});
}

void tarry_chain_release(tarry_chain *chain) {
    while (chain && !--chain->references) {
        tarry_chain *source = chain->source;
        free(chain);
        chain = source;
    }
}

/* What follows c, at `p` among the elements of `source`. It skips each source that strides can see through.
 */
static tarry_chain *extend(const tarry_chain *c, const tarry_chain *source, placement *p) {
    for (placement outer; source->source; source = source->source) {
        chain_placement(source, &outer);
        if (!placement_compose(p, &outer))
            break;
    }
    if (source->depth == MAX_DEPTH)
        return fail_null(TARRY_ERROR_ARGUMENT,
                         "a chain holds at most %d reshapes that strides cannot express", MAX_DEPTH - 1);
    return chain_new(source, p, c);
}

static const tarry_chain *source_or_base(const tarry_chain *c) { return c->source ? c->source : c; }

/* Adds a view, unless working it out has failed. */
static tarry_chain *add_view(const tarry_chain *c, const view *v, tarry_status status) {
    if (status)
        return NULL;
    placement p;
    placement_of_view(&p, v, c->rank, c->offset, c->strides);
    return extend(c, source_or_base(c), &p);
}

static bool enter(const char *function, const tarry_chain *c) {
    return error_enter_with(function, c, "the chain");
}

static tarry_chain *add_step(const char *function, const tarry_chain *c, view_rule *rule, int count,
                             const int64_t *numbers) {
    view v;
    return enter(function, c) ? add_view(c, &v, rule(&v, c->rank, c->shape, count, numbers)) : NULL;
}

tarry_chain *tarry_chain_slice(const tarry_chain *chain, int count, const int64_t *ranges) {
    return add_step(__func__, chain, view_slice, count, ranges);
}

tarry_chain *tarry_chain_index(const tarry_chain *chain, const char *notation) {
    view v;
    return enter(__func__, chain)
               ? add_view(chain, &v, view_notation(&v, chain->rank, chain->shape, notation))
               : NULL;
}

tarry_chain *tarry_chain_permute_dims(const tarry_chain *chain, int rank, const int64_t *axes) {
    return add_step(__func__, chain, view_permute, rank, axes);
}

tarry_chain *tarry_chain_flip(const tarry_chain *chain, int count, const int64_t *axes) {
    return add_step(__func__, chain, view_flip, count, axes);
}

tarry_chain *tarry_chain_squeeze(const tarry_chain *chain, int count, const int64_t *axes) {
    return add_step(__func__, chain, view_squeeze, count, axes);
}

static tarry_dtype base_dtype(const tarry_chain *c) {
    return c->conversion_count ? c->conversions[0].from : c->dtype;
}

tarry_chain *tarry_chain_windows(const tarry_chain *chain, int count, const int64_t *windows) {
    view v;
    return enter(__func__, chain)
               ? add_view(chain, &v,
                          view_windows(&v, base_dtype(chain), chain->rank, chain->shape, count, windows))
               : NULL;
}

tarry_chain *tarry_chain_broadcast_to(const tarry_chain *chain, int rank, const int64_t *shape) {
    if (!enter(__func__, chain) || shape_check(rank, shape, base_dtype(chain)))
        return NULL;
    placement p;
    placement_set(&p, rank, shape, chain->offset, NULL);
    bool fits = chain->rank <= rank;
    for (int axis = 0; fits && axis < rank; axis++) {
        int own = axis - (rank - chain->rank);
        p.strides[axis] = own < 0 ? 0 : chain->strides[own];
        fits = own < 0 || chain->shape[own] == 1 || chain->shape[own] == shape[axis];
    }
    if (!fits)
        return fail_null(TARRY_ERROR_SHAPE, "shape %s does not broadcast to %s",
                         shape_text(chain->rank, chain->shape).text, shape_text(rank, shape).text);
    return extend(chain, source_or_base(chain), &p);
}

tarry_chain *tarry_chain_reshape(const tarry_chain *chain, int rank, const int64_t *shape) {
    int64_t full[TARRY_MAX_RANK];
    if (!enter(__func__, chain) ||
        view_infer_shape(full, chain->dtype, chain->rank, chain->shape, rank, shape))
        return NULL;
    placement p;
    placement_set(&p, rank, full, 0, NULL);
    return extend(chain, chain, &p);
}

static tarry_chain *add_conversion(const tarry_chain *c, conversion step, tarry_dtype to) {
    placement p;
    chain_placement(c, &p);
    tarry_chain *next = chain_new(source_or_base(c), &p, c);
    if (!next)
        return NULL;
    int count = c->conversion_count;
    if (step.kind == CONVERT_BITS && count && c->conversions[count - 1].kind == CONVERT_BITS)
        step = c->conversions[--count];
    if (step.from != to)
        next->conversions[count++] = step;
    next->conversion_count = count;
    next->dtype = to;
    return next;
}

tarry_chain *tarry_chain_bitcast(const tarry_chain *chain, tarry_dtype to) {
    if (!enter(__func__, chain) || dtype_check_bitcast(chain->dtype, to))
        return NULL;
    return add_conversion(chain, (conversion){CONVERT_BITS, chain->dtype}, to);
}

static tarry_chain *add_part(const char *function, const tarry_chain *c, bool imaginary) {
    if (!enter(function, c))
        return NULL;
    if (!dtype_is_complex(c->dtype))
        return fail_null(TARRY_ERROR_DTYPE, "%s is not complex, so it has no parts", dtypes[c->dtype].name);
    return add_conversion(c, (conversion){imaginary ? CONVERT_IMAG : CONVERT_REAL, c->dtype},
                          op_result_dtype(TARRY_OP_REAL, c->dtype));
}

tarry_chain *tarry_chain_real(const tarry_chain *chain) { return add_part(__func__, chain, false); }

tarry_chain *tarry_chain_imag(const tarry_chain *chain) { return add_part(__func__, chain, true); }

int tarry_chain_rank(const tarry_chain *chain) { return enter(__func__, chain) ? chain->rank : -1; }

const int64_t *tarry_chain_shape(const tarry_chain *chain) {
    return enter(__func__, chain) ? chain->shape : NULL;
}

tarry_dtype tarry_chain_dtype(const tarry_chain *chain) {
    return enter(__func__, chain) ? chain->dtype : DTYPE_NONE;
}

static const tarry_chain *base_of(const tarry_chain *c) {
    while (c->source)
        c = c->source;
    return c;
}

tarry_status chain_check_base(const tarry_chain *c, const tarry_array *x) {
    c = base_of(c);
    if (x->dtype == c->dtype && shape_equal(x->rank, x->shape, c->rank, c->shape))
        return TARRY_OK;
    return fail(x->dtype == c->dtype ? TARRY_ERROR_SHAPE : TARRY_ERROR_DTYPE,
                "the chain is for %s of shape %s, not %s of shape %s", dtypes[c->dtype].name,
                shape_text(c->rank, c->shape).text, dtypes[x->dtype].name,
                shape_text(x->rank, x->shape).text);
}

bool chain_resolve(const tarry_chain *c, const placement *base, placement *p) {
    placement outer = *base;
    if (c->depth > 1 && !chain_resolve(c->source, base, &outer))
        return false;
    chain_placement(c, p);
    return placement_compose(p, &outer);
}

bool chain_layout(const tarry_chain *c, const int64_t *base_strides, placement *p) {
    const tarry_chain *base = base_of(c);
    placement whole;
    placement_set(&whole, base->rank, base->shape, 0, base_strides);
    if (!chain_resolve(c, &whole, p))
        return false;
    for (int i = 0; i < c->conversion_count; i++) {
        if (c->conversions[i].kind == CONVERT_BITS)
            continue;
        p->offset = 2 * p->offset + (c->conversions[i].kind == CONVERT_IMAG);
        for (int axis = 0; axis < p->rank; axis++)
            p->strides[axis] *= 2;
    }
    return true;
}

int tarry_chain_layout(const tarry_chain *chain, const int64_t *base_strides, int64_t *offset,
                       int64_t *strides) {
    if (!enter(__func__, chain))
        return -1;
    if (!offset || (chain->rank && !strides)) {
        error_record(TARRY_ERROR_ARGUMENT, "the place for the %s is NULL", offset ? "strides" : "offset");
        return -1;
    }
    placement p;
    if (!chain_layout(chain, base_strides, &p))
        return 0;
    *offset = p.offset;
    for (int axis = 0; axis < p.rank; axis++)
        strides[axis] = p.strides[axis];
    return 1;
}
