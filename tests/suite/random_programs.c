/* Random programs of views, arithmetic, reads and writes, against the host model. */
#include <stdlib.h>

#include "model.h"

enum { MOST_RANK = 5, MOST_SIZE = 3000 };

static bool one_in(int count) { return random_below(count) == 0; }

static int below(int count) { return (int)random_below(count); }

static tarry_dtype any_dtype(void) { return TARRY_UINT8 + below(4); }

static int any_axis(const model *x) { return below(x->rank); }

static model any_source(void) {
    static const int64_t extents[] = {1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 12, 16, 17, 32, 48, 64, 67};
    int64_t shape[MOST_RANK], size = 1;
    int rank = 1 + below(4);
    for (int axis = 0; axis < rank; axis++) {
        do
            shape[axis] = extents[below(sizeof extents / sizeof *extents)];
        while (size * shape[axis] > MOST_SIZE);
        size *= shape[axis];
    }
    tarry_dtype dtype = any_dtype();
    return one_in(5) ? model_reshape(model_range(dtype, 1000, -3, size), rank, shape)
                     : model_random(dtype, rank, shape);
}

/* Mostly ranges that keep much of the array, since an empty one ends all interest. */
static int any_ranges(const model *x, int64_t *ranges) {
    int axes = 1 + below(x->rank);
    for (int axis = 0; axis < axes; axis++, ranges += 3) {
        int64_t extent = x->shape[axis], low = random_below(extent / 3 + 1);
        int64_t high = extent - random_below(extent / 3 + 1), step = one_in(3) ? 2 + below(3) : 1;
        bool backwards = one_in(4);
        ranges[0] = backwards ? high - 1 : low;
        ranges[1] = !backwards ? high : low ? low - 1 : TARRY_BEGIN;
        ranges[2] = backwards ? -step : step;
        if (one_in(12))
            ranges[below(2)] = random_below(2 * extent + 5) - extent - 2;
    }
    return 3 * axes;
}

static model any_slice(model x) {
    int64_t ranges[3 * MOST_RANK];
    int count = any_ranges(&x, ranges);
    return model_slice(x, count, ranges);
}

static model any_permutation(model x) {
    int64_t axes[MOST_RANK] = {0};
    for (int axis = 1; axis < x.rank; axis++) {
        int other = below(axis + 1);
        axes[axis] = axes[other];
        axes[other] = axis;
    }
    return model_permute(x, x.rank, axes);
}

/* Deals the prime factors of the size out among the new axes. */
static model any_reshape(model x) {
    int64_t shape[MOST_RANK] = {x.size ? 1 : 0, 1, 1, 1, 1};
    int rank = 1 + below(4);
    for (int64_t left = x.size, factor = 2; left > 1; factor++)
        for (; left % factor == 0; left /= factor)
            shape[below(rank)] *= factor;
    return model_reshape(x, rank, shape);
}

static model any_fit(model x, const model *like) {
    if (x.rank != like->rank) {
        int64_t size = like->size;
        return model_reshape(model_fit(model_reshape(x, 1, &x.size), 1, &size, 9), like->rank, like->shape);
    }
    return model_fit(x, like->rank, like->shape, 5);
}

/* An array of x's shape, which often reads what x reads. */
static model any_partner(model x) {
    switch (below(5)) {
    case 0: return model_flip(x, any_axis(&x));
    case 1: return model_reshape(any_permutation(x), x.rank, x.shape);
    case 2: return any_fit(any_slice(x), &x);
    case 3: return model_reshape(model_range(x.dtype, 1, 7, x.size), x.rank, x.shape);
    default: return model_random(any_dtype(), x.rank, x.shape);
    }
}

static model any_arithmetic(model x) {
    static const tarry_op ops[] = {TARRY_OP_ADD, TARRY_OP_SUBTRACT, TARRY_OP_MULTIPLY, TARRY_OP_BITWISE_XOR};
    int64_t shape[MOST_RANK];
    int rank = below(x.rank + 1);
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = one_in(3) ? 1 : x.shape[axis + x.rank - rank];
    tarry_op op = ops[below(4)];
    return model_apply(op, x, one_in(3) ? model_random(x.dtype, rank, shape) : any_partner(x));
}

static model any_join(model x) {
    model pieces[MODEL_MOST_PIECES];
    int axis = any_axis(&x), count = x.size < MOST_SIZE / 4 && one_in(3) ? 9 + below(4) : 1 + below(3);
    bool stacks = x.rank < MOST_RANK && one_in(3);
    for (int i = 0; i < count; i++) {
        pieces[i] = one_in(2) ? x : any_partner(x);
        model shorter = x;
        shorter.shape[axis] = random_below(x.shape[axis] + 2);
        if (!stacks && one_in(2))
            pieces[i] = model_fit(pieces[i], x.rank, shorter.shape, 3);
    }
    return stacks ? model_stack(count, pieces, below(x.rank + 1)) : model_concat(count, pieces, axis);
}

static model any_pad(model x) {
    int64_t widths[2 * MOST_RANK];
    for (int i = 0; i < 2 * x.rank; i++)
        widths[i] = one_in(2) ? 0 : 1 << below(3);
    return model_pad(x, 2 * x.rank, widths, 7);
}

static model any_tile(model x) {
    int64_t repetitions[MOST_RANK];
    for (int axis = 0; axis < x.rank; axis++)
        repetitions[axis] = one_in(2) ? 1 : 2 + below(2);
    return model_tile(x, x.rank, repetitions);
}

static model any_unit_axis(model x) {
    int axis = any_axis(&x);
    if (x.shape[axis] == 1 && x.rank > 1)
        return model_squeeze(x, axis);
    if (x.rank == MOST_RANK)
        return x;
    model wider = x = model_expand(x, axis);
    wider.shape[axis] = 1 + below(4);
    return model_broadcast(x, x.rank, wider.shape);
}

static model any_step(model x) {
    int axis = any_axis(&x);
    switch (x.size > MOST_SIZE ? 0 : below(16)) {
    case 0:
    case 1: return any_slice(x);
    case 2:
    case 3: return any_permutation(x);
    case 4:
    case 5:
    case 6: return any_reshape(x);
    case 7: return any_unit_axis(x);
    case 8: return model_flip(x, axis);
    case 9: return any_tile(x);
    case 10: return model_roll(x, below(41) - 20, axis);
    case 11: return any_join(x);
    case 12: return any_pad(x);
    case 13: return model_cast(x, any_dtype());
    default: return any_arithmetic(x);
    }
}

static void check_any_element(model x) {
    if (x.size)
        check_model_element(x, random_below(x.size));
}

/* Some links are stored after others were built on them. */
static void chain_of_views(void) {
    enum { MOST_LINKS = 9 };
    model links[MOST_LINKS] = {any_source()};
    int count = 2 + below(MOST_LINKS - 1);
    for (int i = 1; i < count; i++) {
        links[i] = any_step(links[i - 1]);
        if (one_in(10))
            check_model(links[below(i + 1)]);
    }
    check_any_element(links[count - 1]);
    if (one_in(4))
        check_ok(tarry_eval_many(2, (const tarry_array *[]){links[count - 1].array, links[count - 2].array}));
    check_model(links[count - 1]);
}

/* Long enough for the engine to cut it, and branching, since earlier links are used again. */
static void long_chain(void) {
    model x = any_source(), earlier = x;
    for (int i = 0; i < 120; i++) {
        model next = one_in(6) ? model_apply(TARRY_OP_ADD, x, any_fit(earlier, &x)) : any_step(x);
        x = next.size > 1 ? next : x;
        earlier = one_in(8) ? x : earlier;
    }
    check_any_element(x);
    check_model(x);
}

Test(random_programs, long_graphs_are_cut_without_changing_their_values) {
    if (device_is_gpu() && !getenv("TARRY_TEST_ROUNDS"))
        cr_skip_test("each round compiles dozens of kernels; set TARRY_TEST_ROUNDS");
    run_rounds(15, 0, long_chain);
}

Test(random_programs, chains_of_views_and_arithmetic_match_the_model) { run_rounds(400, 10, chain_of_views); }

static void any_write(model *dst, model src) {
    int64_t ranges[3 * MOST_RANK];
    int count = one_in(4) ? 0 : any_ranges(dst, ranges);
    model region = model_slice(*dst, count, ranges);
    src = one_in(5) ? model_random(dst->dtype, 0, NULL)
                    : any_fit(one_in(3) ? any_arithmetic(region) : src, &region);
    if (one_in(2))
        tarry_release(region.array);
    model_assign(dst, count, ranges, src);
}

static void scale_by_three(model *x) {
    model scaled = model_apply(TARRY_OP_ADD, *x, model_apply(TARRY_OP_ADD, *x, *x));
    for (int64_t i = 0; i < x->size; i++) /* where the sum wraps, scaling saturates */
        if (scaled.values[i] / 3 != x->values[i])
            scaled.values[i] = UINT64_MAX >> (64 - 8 * tarry_dtype_size(x->dtype));
    x->values = scaled.values;
}

enum { HANDLES = 4 };

/* Only the pool's handles outlive a step, so memory is read by live values and by dead ones beneath them. */
static void step_pool(model *pool) {
    model *x = &pool[below(HANDLES)], other = pool[below(HANDLES)];
    int action = below(8);
    bool scales = action == 0 && x->dtype != TARRY_UINT64;
    tarry_scope scope = tarry_scope_open();
    if (scales) {
        scale_by_three(x);
    } else if (action < 3) {
        any_write(x, other);
    } else if (action < 4) {
        (one_in(2) ? check_model : check_any_element)(*x);
    } else {
        model next = !other.size ? any_source() : one_in(5) ? other : any_step(other);
        next.array = tarry_keep(one_in(8) ? tarry_copy(next.array) : tarry_retain(next.array));
        tarry_release(x->array);
        *x = next;
    }
    tarry_scope_close(scope);
    if (scales)
        check_ok(tarry_scale_inplace(x->array, 3));
}

static void sequence_of_writes(void) {
    model pool[HANDLES] = {any_source()};
    for (int i = 1; i < HANDLES; i++) {
        pool[i] = pool[0];
        pool[i].array = tarry_retain(pool[0].array);
    }
    for (int step = 0; step < 16; step++)
        step_pool(pool);
    for (int i = 0; i < HANDLES; i++) {
        check_model(pool[i]);
        tarry_release(pool[i].array);
    }
}

Test(random_programs, writes_change_only_their_own_handle) { run_rounds(150, 2, sequence_of_writes); }
