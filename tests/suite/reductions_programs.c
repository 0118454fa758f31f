/* Random programs in which reductions and gathers feed each other through views, against the host model. */
#include "suite/model.h"
#include "suite/reductions.h"

enum { MOST_RANK = 4, MOST_SIZE = 4000 };

static int below(int64_t count) { return (int)random_below(count); }

/* A model of `array`, whose values are the caller's to fill in. */
static model model_of(tarry_array *array) {
    check_ok(array);
    model m = model_random(tarry_dtype_of(array), tarry_rank(array), tarry_shape(array));
    tarry_release(m.array);
    m.array = array;
    return m;
}

static model reduced(model x, uint32_t axes, bool keepdims) {
    static const int choices[] = {TARRY_REDUCE_SUM, TARRY_REDUCE_MAX, TARRY_REDUCE_ARGMAX};
    int reduction = choices[below(3)];
    tarry_array *result = record_reduction(reduction, (reducible){x.array, NULL, axes, keepdims});
    model m = model_of(reduction == TARRY_REDUCE_ARGMAX ? tarry_cast(result, TARRY_UINT32) : result);
    uint64_t *best = calloc(m.size, sizeof *best);
    for (int64_t i = 0; i < x.size; i++) {
        row_place at = place_in_rows(x.array, axes, i);
        if (reduction == TARRY_REDUCE_SUM) {
            m.values[at.row] = best[at.row] += x.values[i];
        } else if (at.index == 0 || x.values[i] > best[at.row]) {
            best[at.row] = x.values[i];
            m.values[at.row] = reduction == TARRY_REDUCE_MAX ? x.values[i] : (uint64_t)at.index;
        }
    }
    free(best);
    return m;
}

/* With `along`, the indices have x's shape but for the axis. */
static model gathered(model x, model indices, int axis, bool along) {
    model m = model_of(
        (along ? tarry_take_along_axis : tarry_take)(x.array, indices.array, axis, TARRY_INDEX_WRAP));
    int64_t inner = 1, extent = x.shape[axis], taken = along ? indices.shape[axis] : indices.size;
    for (int later = axis + 1; later < x.rank; later++)
        inner *= x.shape[later];
    for (int64_t i = 0; i < m.size; i++) {
        uint64_t index = indices.values[along ? i : i / inner % taken] % extent;
        m.values[i] = x.values[(i / inner / taken * extent + index) * inner + i % inner];
    }
    return m;
}

static model rearranged(model x, int axis) {
    int64_t list[3 * MOST_RANK] = {0};
    switch (below(6)) {
    case 0: return model_flip(x, axis);
    case 1: return model_reshape(x, TARRY_DIMS(x.shape[axis], x.size / x.shape[axis]));
    case 2: return model_slice(x, TARRY_DIMS(x.shape[0] / 3, TARRY_END, 1 + below(2)));
    case 3: list[2 * axis + below(2)] = 2; return model_pad(x, 2 * x.rank, list, 7);
    case 4: return model_concat(2, (model[]){x, model_flip(x, axis)}, axis);
    default:
        for (int i = 0; i < x.rank; i++)
            list[i] = (i + 1) % x.rank;
        return model_permute(x, x.rank, list);
    }
}

/* `axes` changes seldom, so that reductions often have a row in common. */
static model any_step(model x, uint32_t axes) {
    int axis = below(x.rank);
    axes &= (1U << x.rank) - 1;
    switch (x.size > MOST_SIZE ? 0 : below(12)) {
    case 0: return reduced(x, axes, axes == (1U << x.rank) - 1 || below(2));
    case 1: return gathered(x, model_random(TARRY_UINT16, TARRY_DIMS(1 + below(9))), axis, false);
    case 2: return gathered(x, below(2) ? model_flip(x, axis) : reduced(x, 1U << axis, true), axis, true);
    case 3: return model_broadcast(reduced(x, axes, true), x.rank, x.shape);
    case 4:
        return model_apply(TARRY_OP_SUBTRACT, reduced(x, axes, true),
                           reduced(model_flip(x, axis), axes, true));
    case 5: return model_apply(TARRY_OP_ADD, x, model_flip(reduced(x, axes, true), axis));
    case 6:
    case 7: return model_apply(TARRY_OP_BITWISE_XOR, x, reduced(x, axes, true));
    case 8: return model_apply(TARRY_OP_ADD, x, model_random(TARRY_UINT8, 1, x.shape + x.rank - 1));
    default: return rearranged(x, axis);
    }
}

static void chain(void) {
    static const int64_t extents[] = {1, 2, 3, 4, 4, 6, 8, 12, 33, 64, 300};
    enum { MOST_LINKS = 7 };
    int64_t shape[MOST_RANK], size = 1;
    int rank = 1 + below(MOST_RANK), count = 2 + below(MOST_LINKS - 1);
    for (int axis = 0; axis < rank; size *= shape[axis++])
        while (size * (shape[axis] = extents[below(sizeof extents / sizeof *extents)]) > MOST_SIZE)
            continue;
    model links[MOST_LINKS];
    links[0] = model_random(TARRY_UINT8 + below(4), rank, shape);
    uint32_t axes = 1 + below(15);
    for (int i = 1; i < count; i++) {
        links[i] = any_step(links[i - 1], below(4) ? axes : 1U + below(15));
        if (below(10) == 0)
            check_model(links[below(i + 1)]);
    }
    model last = links[count - 1],
          rows = reduced(links[count - 2], axes & ((1U << links[count - 2].rank) - 1), true);
    switch (below(4)) {
    case 0: check_model_element(last, below(last.size)); break;
    case 1:
        check_ok(tarry_eval_many(3, (const tarry_array *[]){rows.array, last.array, links[count - 2].array}));
        break;
    case 2:
        rows = model_random(last.dtype, last.rank, last.shape);
        model_assign(&rows, TARRY_DIMS(TARRY_END, TARRY_BEGIN, -1), last);
        break;
    default: break;
    }
    check_model(last);
    check_model(rows);
}

Test(reductions_programs, chains_of_reductions_gathers_and_views_match_the_model) {
    run_rounds(600, 5, chain);
}
