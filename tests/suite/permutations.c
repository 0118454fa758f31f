/* Permutations of awkward extents, large enough for several tiles, into outputs at every alignment. */
#include <string.h>

#include "model.h"

static const tarry_dtype sizes[] = {TARRY_UINT8, TARRY_UINT16, TARRY_UINT32, TARRY_UINT64, TARRY_COMPLEX128};

static model random_permuted(tarry_dtype dtype, int64_t room) {
    int rank = 2 + (int)random_below(4);
    int64_t shape[5], axes[5] = {0};
    for (int axis = 0; axis < rank; axis++) {
        static const int64_t most[] = {6, 40, 150, 1300};
        int64_t extent = 2 + random_below(most[random_below(4)]), place = random_below(axis + 1);
        extent = axis == rank - 1 ? room : extent;
        shape[axis] = extent < room ? extent : room;
        room /= shape[axis];
        axes[axis] = axes[place];
        axes[place] = axis;
    }
    int64_t longest = random_below(rank), last = shape[rank - 1];
    shape[rank - 1] = shape[longest];
    shape[longest] = last;
    model x = model_permute(model_random(dtype, rank, shape), rank, axes);
    return random_below(3) ? x : model_flip(x, (int)random_below(rank));
}

static void check_copy(model x) {
    x.array = tarry_copy(x.array);
    check_model(x);
}

/* Into the middle of a larger array. */
static void check_write(model x) {
    int64_t shape[6], ranges[18];
    for (int64_t axis = 0; axis < x.rank; axis++) {
        int64_t margin = axis == 0 || random_below(3) == 0 ? 1 + random_below(2) : 0;
        shape[axis] = x.shape[axis] + 2 * margin;
        ranges[3 * axis] = margin;
        ranges[3 * axis + 1] = margin + x.shape[axis];
        ranges[3 * axis + 2] = 1;
    }
    model dst = model_random(x.dtype, x.rank, shape);
    model_assign(&dst, 3 * x.rank, ranges, x);
    check_model(dst);
}

static void copy_or_write(model x) {
    if (x.dtype != TARRY_COMPLEX128 && random_below(3) == 0)
        x = model_cast(x, sizes[random_below(4)]);
    (random_below(2) ? check_copy : check_write)(x);
}

static void copy_or_write_a_permutation(void) {
    tarry_dtype dtype = sizes[random_below(5)];
    copy_or_write(random_permuted(dtype, 40000 + random_below(100000)));
}

/* Of about a megabyte, so that a GPU takes it in boxes. */
static void copy_or_write_a_large_view(void) {
    tarry_dtype dtype = sizes[random_below(5)];
    int64_t step = random_below(3) ? 1 : 2 + random_below(2),
            repeats = random_below(3) ? 1 : 2 + random_below(9);
    model x = random_permuted(dtype, (1 << 20) * step / repeats / (int64_t)tarry_dtype_size(dtype));
    int64_t axis = random_below(x.rank), ranges[15], shape[6];
    for (int64_t i = 0; i < x.rank; i++) {
        ranges[3 * i] = x.shape[i] > 4 ? random_below(3) : 0;
        ranges[3 * i + 1] = TARRY_END;
        ranges[3 * i + 2] = i == axis ? step : 1;
    }
    axis = random_below(x.rank + 1);
    x = model_expand(model_slice(x, 3 * x.rank, ranges), (int)axis);
    for (int i = 0; i < x.rank; i++)
        shape[i] = i == axis ? repeats : x.shape[i];
    copy_or_write(model_broadcast(x, x.rank, shape));
}

/* Bytes along a broadcast, at strides that do and do not keep their place in a sector. */
ScopedTest(permutations, of_bytes_repeated_many_times_are_exact_and_leave_their_neighbours) {
    const int64_t shapes[][3] = {{2, 701, 1024}, {7, 523, 304}, {50, 211, 101}, {137, 97, 89}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const int64_t *shape = shapes[i];
        model x = model_random(TARRY_UINT8, TARRY_DIMS(1, shape[2] + 1, shape[1]));
        x = model_slice(x, TARRY_DIMS(0, 1, 1, 1, TARRY_END, 1, 0, TARRY_END, 1));
        x = model_broadcast(model_permute(x, TARRY_DIMS(0, 2, 1)), 3, shape);
        char *source = tarry_explain(tarry_copy(x.array), TARRY_EXPLAIN_SOURCE);
        cr_assert(source && (!device_is_gpu() || strstr(source, "COPIED_AXIS 2")), "%s", source);
        tarry_free_text(source);
        check_copy(x);
        check_write(x);
    }
}

Test(permutations, of_large_stepped_and_broadcast_views_are_exact_and_leave_their_neighbours) {
    run_rounds(6, 10, copy_or_write_a_large_view);
}

Test(permutations, of_random_extents_are_exact_and_leave_their_neighbours) {
    run_rounds(40, 30, copy_or_write_a_permutation);
}
