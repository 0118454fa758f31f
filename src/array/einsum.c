/* Recording tarry_einsum: diagonals first, and then contractions of two factors at a time. */
#include <math.h>
#include <string.h>

#include "array/subscripts.h"

/* Makes each repeated label one axis. A stride along a diagonal is the sum of those along its axes. */
static factor diagonals(node *x, const label_list *axes) {
    factor f = {.value = x};
    placement p = {0};
    int64_t dense[TARRY_MAX_RANK];
    shape_dense_strides(x->rank, x->shape, dense);
    for (int axis = 0; axis < x->rank; axis++) {
        if (label_find(&f.axes, axes->labels[axis]) < 0) {
            label_append(&f.axes, axes->labels[axis]);
            p.shape[p.rank++] = x->shape[axis];
        }
        p.strides[label_find(&f.axes, axes->labels[axis])] += dense[axis];
    }
    if (p.rank < x->rank)
        f.value = placement_read(x, &p);
    return f;
}

/* The factors that are left, as the labels of their long axes. */
typedef struct network {
    int count;
    label_set *factors, result;
    const int64_t *extents;
} network;

static double size_of(const network *n, label_set set) {
    double size = 1;
    for (int half = 0; half < CONTRACT_MOST_LABELS; half += 64)
        for (uint64_t bits = (uint64_t)(set >> half); bits; bits &= bits - 1)
            size *= (double)n->extents[half + __builtin_ctzll(bits)];
    return size;
}

/* The labels that the contraction of two factors must keep. */
static label_set kept_by(const network *n, int first, int second) {
    label_set needed = n->result;
    for (int i = 0; i < n->count; i++)
        needed |= i == first || i == second ? 0 : n->factors[i];
    return needed & (n->factors[first] | n->factors[second]);
}

/* The first of the two becomes their contraction, and the last factor takes the place of the second. */
static void join(network *n, int first, int second) {
    n->factors[first] = kept_by(n, first, second);
    n->factors[second] = n->factors[--n->count];
}

/* Among this few factors every order is tried, which is 2,700 of them. */
enum { FEW_FACTORS = 6 };

typedef struct choice {
    int first, second;
    double cost;
} choice;

static choice choose_pair(const network *n);

/* Work is counted in terms. An element that is stored costs several. */
enum { TERMS_PER_ELEMENT = 8 };

static double own_cost(const network *n, int first, int second) {
    label_set kept = kept_by(n, first, second), shared = n->factors[first] & n->factors[second];
    return size_of(n, kept | shared) + TERMS_PER_ELEMENT * size_of(n, kept);
}

/* The least work that all of it takes, if these two go first. */
static double whole_cost(const network *n, int first, int second) { // NOLINT(misc-no-recursion)
    label_set factors[FEW_FACTORS];
    network rest = *n;
    rest.factors = memcpy(factors, n->factors, n->count * sizeof *factors);
    join(&rest, first, second);
    return own_cost(n, first, second) + (rest.count > 1 ? choose_pair(&rest).cost : 0);
}

/* The work on these two, less the worth of being rid of them. An outer product is the last resort. */
static double greedy_cost(const network *n, int first, int second) {
    label_set a = n->factors[first], b = n->factors[second];
    return a & b ? own_cost(n, first, second) - TERMS_PER_ELEMENT * (size_of(n, a) + size_of(n, b))
                 : INFINITY;
}

static choice choose_pair(const network *n) { // NOLINT(misc-no-recursion): no deeper than FEW_FACTORS
    choice best = {0, 1, INFINITY};
    for (int first = 0; first < n->count; first++) {
        for (int second = first + 1; second < n->count; second++) {
            double cost = (n->count <= FEW_FACTORS ? whole_cost : greedy_cost)(n, first, second);
            best = cost < best.cost ? (choice){first, second, cost} : best;
        }
    }
    return best;
}

/* In the order that a product of matrices gives: those of both, then a's, then b's. */
static label_list natural_order(const factor *a, const factor *b, label_set kept) {
    label_set in_a = label_set_of(&a->axes), in_b = label_set_of(&b->axes);
    label_list list = label_extend((label_list){0}, &a->axes, kept & in_b);
    return label_extend(label_extend(list, &a->axes, kept & ~in_b), &b->axes, kept & ~in_a);
}

/* Narrow floats are rounded once, at the end. */
static node *contract_all(const subscripts *s, int count, factor *factors, tarry_dtype dtype) {
    label_set sets[TARRY_EINSUM_MAX_OPERANDS];
    network n = {count, sets, label_set_of(&s->result), s->extents};
    for (int i = 0; i < count; i++)
        sets[i] = contract_long_labels(&factors[i]);
    while (n.count > 2) {
        choice c = choose_pair(&n);
        join(&n, c.first, c.second);
        factor a = factors[c.first], b = factors[c.second];
        label_list axes = natural_order(&a, &b, sets[c.first]);
        factors[c.first] = (factor){contract(a, b, &axes, dtype_widened(dtype)), axes};
        factors[c.second] = factors[n.count];
    }
    return count == 1 ? contract_one(factors[0], &s->result, dtype)
                      : contract(factors[0], factors[1], &s->result, dtype);
}

static node *einsum(const char *text, int count, const tarry_array *const *arrays) {
    subscripts s;
    if (!text)
        return fail_null(TARRY_ERROR_ARGUMENT, "the subscripts are NULL");
    if (subscripts_read(&s, text, count, arrays))
        return NULL;
    tarry_dtype dtype = handle_promote(count, arrays);
    tarry_device *device = dtype == DTYPE_NONE ? NULL : handle_first_device(count, arrays);
    factor factors[TARRY_EINSUM_MAX_OPERANDS] = {0};
    for (int i = 0; i < count; i++) {
        node *x = handle_operand_as(arrays[i], dtype, device);
        if (x && (factors[i] = diagonals(x, &s.operands[i])).value)
            continue;
        while (i)
            node_drop(factors[--i].value);
        return NULL;
    }
    return contract_all(&s, count, factors, dtype);
}

tarry_array *tarry_einsum(const char *subscripts, int count, const tarry_array *const *arrays) {
    error_enter(__func__);
    if (shape_check_list("the list of arrays", count, arrays, TARRY_EINSUM_MAX_OPERANDS))
        return NULL;
    return call_begin(__func__, count, arrays) ? call_result(einsum(subscripts, count, arrays)) : NULL;
}
