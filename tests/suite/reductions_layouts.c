/* Reductions against the reference: in layouts that reach each form of the loop, and in random ones. */
#include <stdlib.h>
#include <string.h>

#include "suite/model.h"
#include "suite/reductions.h"

enum { MOST_RANK = 5 };

/* An array on the device under test, and the same on the CPU, from which its elements are read. */
typedef struct twins {
    tarry_array *of[2];
} twins;

/* Replaces each twin, called `it` in the expression. */
#define change(pair, ...)                          \
    for (int twin = 0; twin < 2; twin++) {         \
        const tarry_array *it = (pair).of[twin];   \
        check_ok((pair).of[twin] = (__VA_ARGS__)); \
    }

static twins stored_twins(tarry_dtype dtype, int rank, const int64_t *shape) {
    int64_t size = 1;
    for (int axis = 0; axis < rank; axis++)
        size *= shape[axis];
    number *values = varied_numbers(dtype, size);
    twins x = {{vector_of(dtype, size, values)}};
    tarry_device *device = tarry_current_device();
    check_ok(tarry_set_device(tarry_device_get("cpu")));
    x.of[1] = vector_of(dtype, size, values);
    check_ok(tarry_set_device(device));
    free(values);
    change(x, tarry_reshape(it, rank, shape));
    return x;
}

/* Evaluates a set of reductions together, leaving out those that the array does not have. */
static void check_together(twins x, uint32_t axes, bool keepdims, uint32_t reductions) {
    number *values = numbers_of(x.of[1]);
    reducible r = {x.of[0], values, axes, keepdims};
    const tarry_array *results[REDUCE_COUNT];
    int which[REDUCE_COUNT], count = 0;
    for (int reduction = 0; reduction < REDUCE_COUNT; reduction++)
        if (reductions >> reduction & 1 && can_reduce(reduction, r))
            which[count++] = reduction;
    for (int i = 0; i < count; i++)
        results[i] = record_reduction(which[i], r);
    check_ok(tarry_eval_many(count, results));
    for (int i = 0; i < count; i++)
        check_reduction(results[i], which[i], r);
    free(values);
}

static void check_every_reduction(tarry_dtype dtype) {
    check_together(stored_twins(dtype, TARRY_DIMS(9, 11)), 2, false, UINT32_MAX);
}

#define DTYPE_TEST(name, dtype) \
    ScopedTest(reductions_layouts, every_reduction_of_##name) { check_every_reduction(dtype); }
EACH_DTYPE(DTYPE_TEST)

typedef enum viewing { AS_STORED, OFFSET, FLIPPED, TURNED, THINNED, PADDED, FLATTENED, REPEATED } viewing;

typedef struct layout {
    tarry_dtype dtype;
    int reduction;
    viewing viewed;
    uint32_t axes;
    int64_t shape[MOST_RANK]; /* as stored, up to the first 0 */
} layout;

/* X(name, dtype, reduction, view, set of axes, shape) */
#define LAYOUTS(X)                                                                 \
    X(everything_split_across_blocks, FLOAT32, SUM, AS_STORED, 1, 200000)          \
    X(everything_with_a_tail, UINT8, SUM, AS_STORED, 1, 300007)                    \
    X(everything_unaligned, FLOAT16, ARGMAX, OFFSET, 1, 150002)                    \
    X(everything_backwards, INT32, ARGMIN, FLIPPED, 3, 300, 400)                   \
    X(everything_transposed, INT16, ARGMAX, TURNED, 3, 130, 250)                   \
    X(rows_of_two, FLOAT64, MIN, AS_STORED, 2, 1001, 2)                            \
    X(rows_of_three, FLOAT32, MEAN, AS_STORED, 2, 1000, 3)                         \
    X(rows_of_sixteen, FLOAT32, MAX, AS_STORED, 2, 999, 16)                        \
    X(rows_of_an_odd_length, INT8, PROD, AS_STORED, 2, 300, 37)                    \
    X(rows_for_a_warp, BFLOAT16, ARGMIN, AS_STORED, 2, 37, 1024)                   \
    X(rows_for_a_block, FLOAT32, SUM, AS_STORED, 2, 5, 4096)                       \
    X(rows_of_many_steps, COMPLEX64, SUM, AS_STORED, 2, 3, 5002)                   \
    X(rows_split_across_blocks, INT64, MAX, AS_STORED, 2, 3, 50001)                \
    X(rows_with_gaps, UINT16, SUM, THINNED, 2, 40, 601)                            \
    X(columns_of_narrow_matrices, INT32, ARGMAX, AS_STORED, 2, 301, 43, 4)         \
    X(columns_of_narrow_odd_matrices, UINT8, MEAN, OFFSET, 2, 150, 27, 31)         \
    X(short_columns, FLOAT32, SUM, AS_STORED, 1, 3, 2000)                          \
    X(columns, FLOAT32, ARGMAX, AS_STORED, 1, 100, 260)                            \
    X(odd_columns, UINT8, MIN, AS_STORED, 1, 203, 67)                              \
    X(odd_columns_of_halves, FLOAT16, ARGMAX, FLIPPED, 2, 3, 40, 75)               \
    X(odd_rows_of_bytes_backwards, UINT8, MAX, FLIPPED, 2, 9, 1003)                \
    X(many_short_odd_rows, FLOAT64, ARGMIN, OFFSET, 2, 20011, 8)                   \
    X(many_odd_rows_of_bytes, UINT8, MEAN, FLIPPED, 2, 12011, 89)                  \
    X(repeated_columns, INT16, ARGMAX, REPEATED, 2, 401, 523)                      \
    X(repeated_short_rows, UINT8, SUM, REPEATED, 4, 45001, 5)                      \
    X(a_repeated_total, FLOAT32, SUM, REPEATED, 2, 210001)                         \
    X(many_short_columns_turned, INT8, SUM, TURNED, 2, 3, 120011)                  \
    X(columns_split_across_blocks, FLOAT32, SUM, AS_STORED, 1, 3001, 64)           \
    X(channels, UINT8, SUM, AS_STORED, 3, 256, 320, 3)                             \
    X(channels_of_an_odd_count_of_pixels, FLOAT32, MEAN, AS_STORED, 3, 33, 101, 3) \
    X(planes, FLOAT16, MAX, AS_STORED, 13, 6, 5, 12, 20)                           \
    X(a_middle_axis, INT32, SUM, AS_STORED, 2, 7, 50, 12)                          \
    X(alternate_axes, INT16, ARGMIN, FLIPPED, 21, 3, 4, 5, 6, 7)                   \
    X(padded_rows, FLOAT32, ARGMAX, PADDED, 2, 30, 200)                            \
    X(padded_columns, INT32, COUNT_NONZERO, PADDED, 1, 300, 20)                    \
    X(a_reshaped_transposition, UINT32, ARGMAX, FLATTENED, 1, 48, 100)

#define LAYOUT(dtype, reduction, view, axes, ...)                            \
    {                                                                        \
        TARRY_##dtype, TARRY_REDUCE_##reduction, view, axes, { __VA_ARGS__ } \
    }

static twins twins_in(const layout *l) {
    int rank = 0;
    while (rank < MOST_RANK && l->shape[rank])
        rank++;
    twins x = stored_twins(l->dtype, rank, l->shape);
    if (l->viewed == OFFSET || l->viewed == THINNED)
        change(x, tarry_slice_axis(it, -1, 1, TARRY_END, 1 + (l->viewed == THINNED)));
    if (l->viewed == FLIPPED)
        change(x, tarry_flip(it, TARRY_DIMS(0, -1)));
    if (l->viewed == TURNED || l->viewed == FLATTENED)
        change(x, tarry_permute_dims(it, TARRY_DIMS(1, 0)));
    if (l->viewed == FLATTENED)
        change(x, tarry_reshape(it, TARRY_DIMS(-1)));
    if (l->viewed == REPEATED)
        change(x, tarry_tile(it, rank + 1, (int64_t[]){5, 1, 1}));
    if (l->viewed == PADDED)
        change(x, tarry_pad(it, TARRY_DIMS(1, 2, 3, 5), tarry_int(1)));
    return x;
}

#define LAYOUT_TEST(name, ...)                                          \
    ScopedTest(reductions_layouts, name) {                              \
        const layout l = LAYOUT(__VA_ARGS__);                           \
        check_together(twins_in(&l), l.axes, false, 1U << l.reduction); \
    }
LAYOUTS(LAYOUT_TEST)

/* So that tuning the plan cannot leave a form untested. */
ScopedTest(reductions_layouts, reach_every_form_of_the_loop) {
    if (!device_is_gpu())
        cr_skip_test("the forms are a GPU's");
    static const char *const forms[] = {
        "SPLIT 0",     "SPLIT 1",         "RAGGED 1",        "RESIDENT 0",       "RESIDENT 1",
        "TEAM 1\n",    "TEAM 32\n",       "TEAM 256\n",      "LANES_0 3\n",      "LANES_1 3\n",
        "LANES_1 4\n", "TEAM_STRIDE 1\n", "TEAM_STRIDE 8\n", "TEAM_STRIDE 16\n", "EAGER 0",
        "EAGER 1",     "AXIS_1 2\n",      "OVERLAPS 1",      "16, 0, 1)",        "boxed.cuh"};
    enum { FORMS = sizeof forms / sizeof *forms };
#define LISTED(name, ...) LAYOUT(__VA_ARGS__),
    static const layout layouts[] = {LAYOUTS(LISTED)};
    bool reached[FORMS] = {0};
    for (const layout *l = layouts; l < layouts + sizeof layouts / sizeof *layouts; l++) {
        reducible r = {.array = twins_in(l).of[0], .axes = l->axes};
        char *source = tarry_explain(record_reduction(l->reduction, r), TARRY_EXPLAIN_SOURCE);
        check_ok(source);
        for (int i = 0; i < FORMS; i++)
            reached[i] |= strstr(source, forms[i]) != NULL;
        tarry_free_text(source);
    }
    for (int i = 0; i < FORMS; i++)
        cr_expect(reached[i], "no layout has %s", forms[i]);
}

static twins any_view(twins x) {
    int rank = tarry_rank(x.of[0]), axis = (int)random_below(rank), other = (int)random_below(rank);
    int64_t extent = tarry_shape(x.of[0])[axis], amount = random_below(extent), step = 1 + random_below(3);
    int64_t list[2 * MOST_RANK] = {0};
    switch (random_below(7)) {
    case 0: change(x, tarry_slice_axis(it, axis, amount / 4, TARRY_END, step)); break;
    case 1: change(x, tarry_flip(it, TARRY_DIMS(axis))); break;
    case 2: change(x, tarry_roll(it, amount, axis)); break;
    case 3:
        list[2 * axis + amount % 2] = step;
        change(x, tarry_pad(it, 2 * rank, list, tarry_bool(true)));
        break;
    case 4: change(x, tarry_reshape(it, TARRY_DIMS(extent, -1))); break;
    case 5:
        for (int i = 0; i < rank; i++)
            list[i] = i == axis ? step : 1;
        change(x, tarry_tile(it, rank, list));
        break;
    default:
        for (int i = 0; i < rank; i++)
            list[i] = i == axis ? other : i == other ? axis : i;
        change(x, tarry_permute_dims(it, rank, list));
    }
    return x;
}

static void random_layout(void) {
    static const int64_t extents[] = {1,  2,  3,  3,  4,   5,   7,    8,    12,   16,
                                      31, 32, 33, 64, 100, 256, 1000, 1027, 4096, 20001};
    int64_t shape[MOST_RANK], size = 1, most = random_below(6) ? 5000 : 100000;
    int rank = 1 + (int)random_below(4);
    for (int axis = 0; axis < rank; size *= shape[axis++])
        do
            shape[axis] = extents[random_below(sizeof extents / sizeof *extents)];
        while (size * shape[axis] > most);
    twins x = stored_twins((tarry_dtype)random_below(tarry_dtype_count()), rank, shape);
    for (int64_t views = random_below(4); views > 0; views--)
        x = any_view(x);
    uint32_t all = (1U << tarry_rank(x.of[0])) - 1, axes = random_below(20) ? 1 + random_below(all) : 0,
             reductions = 0;
    for (int64_t count = random_below(2) ? 1 : 4; count > 0; count--)
        reductions |= 1U << random_below(REDUCE_COUNT);
    check_together(x, axes, random_below(2), reductions);
}

Test(reductions_layouts, random_shapes_axes_views_and_dtypes_match_the_reference) {
    run_rounds(400, 16, random_layout);
}
