/* Reading, writing and sharing an array's elements through a chain of views. */
#include "array/chain.h"
#include "array/outside.h"
#include "array/write.h"
#include "execute/execute.h"
#include "transfer/transfer.h"

static bool begin(const char *function, const tarry_chain *c, int count, const tarry_array *const *arrays) {
    return error_enter_with(function, c, "the chain") && call_begin(function, count, arrays);
}

/* The base's elements that a chain selects, not yet converted. Takes over the hold on `base`. */
static node *select_elements(node *base, const tarry_chain *c) {
    if (!c->source)
        return base;
    placement p;
    chain_placement(c, &p);
    return placement_read(select_elements(base, c->source), &p);
}

/* Applies the first `count` of the chain's conversions. */
static node *convert(node *x, const tarry_chain *c, int count) {
    for (int i = 0; i < count; i++) {
        switch (c->conversions[i].kind) {
        case CONVERT_BITS: x = node_bitcast(x, chain_converted_dtype(c, i)); break;
        case CONVERT_REAL: x = APPLY(REAL, x); break;
        case CONVERT_IMAG: x = APPLY(IMAG, x); break;
        }
    }
    return x;
}

static node *read_through(const tarry_array *base, const tarry_chain *c, int conversion_count) {
    node *whole = base->device ? handle_value(base) : handle_operand(base);
    return convert(node_fetch(select_elements(whole, c)), c, conversion_count);
}

tarry_array *tarry_chain_read(const tarry_array *base, const tarry_chain *chain) {
    if (!begin(__func__, chain, 1, &base))
        return NULL;
    return call_result(chain_check_base(chain, base) ? NULL
                                                     : read_through(base, chain, chain->conversion_count));
}

/* The base's elements that convert to `value`. A part is joined with the other part that the base has now. */
static node *convert_back(node *value, const tarry_array *base, const tarry_chain *c) {
    if (value && c->conversion_count && value->device != base->device)
        value = transfer_to_device(value, base->device);
    for (int i = c->conversion_count - 1; value && i >= 0; i--) {
        switch (c->conversions[i].kind) {
        case CONVERT_BITS: value = node_bitcast(value, c->conversions[i].from); break;
        case CONVERT_REAL: value = APPLY(MAKE_COMPLEX, value, APPLY(IMAG, read_through(base, c, i))); break;
        case CONVERT_IMAG: value = APPLY(MAKE_COMPLEX, APPLY(REAL, read_through(base, c, i)), value); break;
        }
    }
    return value;
}

/* What the chain's source selects, with `value` in the chain's place. Takes over the hold on `value`. */
static node *updated_source(const tarry_array *base, const tarry_chain *c, node *value) {
    tarry_array *source = handle_new(read_through(base, c->source, 0));
    if (!source) {
        node_drop(value);
        return NULL;
    }
    placement p;
    chain_placement(c, &p);
    node *updated = write_placed(source, &p, value) ? NULL : handle_value(source);
    handle_free(source);
    return updated;
}

static tarry_status check_distinct(const tarry_chain *c) {
    for (placement p; c; c = c->source) {
        chain_placement(c, &p);
        if (placement_repeats(&p))
            return fail(TARRY_ERROR_ARGUMENT,
                        "shape %s is a broadcast or has windows that overlap, so it is read-only",
                        shape_text(c->rank, c->shape).text);
    }
    return TARRY_OK;
}

/* Where strides cannot reach the elements, all of the source is written. The base itself always resolves. */
static tarry_status assign(tarry_array *base, const tarry_chain *c, const tarry_array *src) {
    node *value = convert_back(write_source(base, c->dtype, c->rank, c->shape, src), base, c);
    placement whole, p;
    write_whole_placement(base, &whole);
    for (; value && !chain_resolve(c, &whole, &p); c = c->source)
        value = updated_source(base, c, value);
    return value ? write_placed(base, &p, value) : error_status();
}

tarry_status tarry_chain_assign(tarry_array *base, const tarry_chain *chain, const tarry_array *src) {
    if (!begin(__func__, chain, 2, (const tarry_array *[]){base, src}))
        return error_status();
    if (chain_check_base(chain, base) || outside_check_writable(base) || check_distinct(chain))
        return call_status(error_status());
    return call_status(assign(base, chain, src));
}

/* Whether a stored array's own layout will do: strides reach the chain's elements, and none is reversed. */
static bool suits_sharing(const tarry_array *base, const tarry_chain *c) {
    placement p;
    int64_t strides[TARRY_MAX_RANK];
    outside_layout(base, strides);
    for (int axis = 0; axis < base->rank; axis++)
        if (strides[axis] < 0)
            return false;
    return chain_layout(c, strides, &p);
}

static tarry_array *share(tarry_array *base, const tarry_chain *c) {
    if (!base->device)
        return fail_null(TARRY_ERROR_ARGUMENT, "a weak scalar has no memory to share; copy it first");
    if (execute_store(base->node) || outside_anchor(base, !suits_sharing(base, c)))
        return NULL;
    placement p;
    int64_t strides[TARRY_MAX_RANK];
    outside_layout(base, strides);
    if (!chain_layout(c, strides, &p))
        return fail_null(TARRY_ERROR_ARGUMENT, "no strides describe the view in memory that has strides %s",
                         shape_text(base->rank, strides).text);
    return outside_alias(base, c->dtype, &p);
}

tarry_array *tarry_chain_share(tarry_array *base, const tarry_chain *chain) {
    if (!begin(__func__, chain, 1, (const tarry_array *[]){base}))
        return NULL;
    tarry_array *alias = chain_check_base(chain, base) ? NULL : share(base, chain);
    call_status(TARRY_OK);
    return alias;
}
