/* Where long loops are cut. The scheduler is the same on every device, so these run on the CPU alone. */
#include "suite/arrays.h"

enum { STEPS = 400, LENGTH = 64 };

ScopedTest(cuts, values_that_feed_each_other_stay_fused) {
    enum { COUNT = 4 };
    tarry_array *ring[COUNT] = {INTS(1), INTS(2), INTS(3), INTS(4)};
    uint32_t expected[COUNT] = {1, 2, 3, 4};
    for (int step = 0; step < COUNT * STEPS; step++) {
        int own = step % COUNT, before = (step + COUNT - 1) % COUNT;
        advance(&ring[own], tarry_add(ring[own], tarry_multiply(ring[before], tarry_int(3))));
        expected[own] += expected[before] * 3;
    }
    for (int i = 0; i < COUNT; i++) {
        check_elements(ring[i], TARRY_INT32, TARRY_DIMS(1), &expected[i]);
        tarry_release(ring[i]);
    }
    cr_assert_leq(launch_count(), STEPS / 2);
}

ScopedTest(cuts, a_chain_of_rolls_is_not_stored_link_by_link) {
    tarry_array *u = counting(TARRY_DIMS(LENGTH));
    for (int step = 0; step < STEPS; step++)
        advance(&u, tarry_roll(u, -1, 0));
    int32_t expected[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        expected[i] = (i + STEPS) % LENGTH;
    check_elements(u, TARRY_INT32, TARRY_DIMS(LENGTH), expected);
    tarry_release(u);
    cr_assert_leq(launch_count(), STEPS / 5);
    cr_assert_leq(tarry_stats(TARRY_STAT_PEAK_BYTES), 4 * (int64_t)sizeof expected);
}

static tarry_array *neighbours(const tarry_array *u, int axis) {
    return tarry_add(tarry_roll(u, 1, axis), tarry_roll(u, -1, axis));
}

ScopedTest(cuts, a_periodic_stencil_takes_about_a_launch_a_sweep) {
    enum { SIDE = 23 };
    uint32_t grids[2][SIDE][SIDE];
    for (int i = 0; i < SIDE * SIDE; i++)
        grids[0][i / SIDE][i % SIDE] = i;
    tarry_array *u = counting(TARRY_DIMS(SIDE, SIDE));
    for (int step = 0; step < STEPS; step++) {
        advance(&u, tarry_multiply(tarry_add(neighbours(u, 0), neighbours(u, 1)), tarry_int(3)));
        uint32_t(*old)[SIDE] = grids[step % 2];
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++)
                grids[1 - step % 2][i][j] =
                    3 * (old[(i + 1) % SIDE][j] + old[i][(j + 1) % SIDE] + old[(i + SIDE - 1) % SIDE][j] +
                         old[i][(j + SIDE - 1) % SIDE]);
    }
    check_elements(u, TARRY_INT32, TARRY_DIMS(SIDE, SIDE), grids[STEPS % 2]);
    tarry_release(u);
    cr_assert_leq(launch_count(), STEPS * 3 / 2);
}

/* Does what another thread could while the lock is dropped. */
static void make_room_and_evaluate(tarry_device *device, int64_t bytes, void *context) {
    (void)bytes;
    tarry_array **waiting = context;
    check_ok(tarry_set_memory_limit(device, INT64_MAX));
    check_ok(tarry_eval(*waiting));
    *waiting = NULL;
}

ScopedTest(cuts, a_concat_may_be_stored_while_the_value_within_it_is_being_cut) {
    int interrupted = 0;
    for (int terms = 2; terms <= 40; terms++) {
        tarry_array *sum = INTS(1, 2);
        for (int i = 1; i < terms; i++)
            advance(&sum, tarry_add(sum, INTS(1, 2)));
        tarry_array *joined = tarry_concat(2, (const tarry_array *[]){sum, INTS(7)}, 0), *waiting = joined;
        tarry_release(sum);

        check_ok(tarry_set_memory_limit(tarry_current_device(), tarry_stats(TARRY_STAT_BYTES_IN_USE)));
        tarry_set_memory_hook(make_room_and_evaluate, &waiting);
        tarry_array *negated = tarry_negative(joined);
        tarry_set_memory_hook(NULL, NULL);
        check_ok(tarry_set_memory_limit(tarry_current_device(), INT64_MAX));
        check_ints(negated, TARRY_DIMS(3), VALUES(-terms, -2 * terms, -7));
        interrupted += !waiting;
    }
    cr_assert_gt(interrupted, 0);
}
