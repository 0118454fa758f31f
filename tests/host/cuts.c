/* Where long loops are cut. The scheduler is the same on every device, so these run on the CPU alone. */
#include <string.h>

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
    check_ok(tarry_set_memory_limit(device, INT64_MAX));
    check_ok(tarry_eval(*(tarry_array **)context));
}

/* The limit leaves room for one of the two arrays that the first cut stores. */
ScopedTest(cuts, a_value_may_be_stored_while_a_cut_beneath_it_waits_for_memory) {
    tarry_array *start = INTS(1), *pair[2] = {tarry_keep(plus(start, 0)), tarry_keep(plus(start, 1))};
    uint32_t expected[2] = {1, 2};
    check_ok(tarry_set_memory_limit(tarry_current_device(), tarry_stats(TARRY_STAT_BYTES_IN_USE) + 4));
    tarry_set_memory_hook(make_room_and_evaluate, &pair[1]);
    for (int step = 0; step < 4 * STEPS; step++) {
        advance(&pair[step % 2], tarry_add(pair[0], pair[1]));
        expected[step % 2] = expected[0] + expected[1];
    }
    tarry_set_memory_hook(NULL, NULL);
    cr_assert_gt(tarry_stats(TARRY_STAT_PEAK_BYTES), 8, "the hook never ran");
    for (int i = 0; i < 2; i++) {
        check_elements(pair[i], TARRY_INT32, TARRY_DIMS(1), &expected[i]);
        tarry_release(pair[i]);
    }
}

ScopedTest(cuts, a_few_elements_of_a_long_chain_need_no_memory_for_the_rest) {
    const int64_t count = INT64_C(1) << 50;
    tarry_array *x = tarry_arange(tarry_int(0), tarry_int(count), tarry_int(1), TARRY_INT64);
    tarry_array *steps = tarry_cast(tarry_reshape(INTS(1, 2), TARRY_DIMS(2, 1)), TARRY_INT64);
    for (int i = 0; i < 3 * STEPS; i++)
        advance(&x, tarry_add(x, i % 2 ? steps : tarry_int(1)));
    int64_t element = 0;
    check_ok(tarry_get_element(x, TARRY_DIMS(1, count - 1), TARRY_INT64, &element));
    cr_assert_eq(element, count - 1 + 3 * STEPS / 2 * 3L);
    tarry_array *doubled = tarry_multiply(tarry_slice_axis(x, 1, 7, 4, -2), tarry_int(2));
    check_elements(doubled, TARRY_INT64, TARRY_DIMS(2, 2),
                   (int64_t[]){14 + 6 * STEPS, 10 + 6 * STEPS, 14 + 9 * STEPS, 10 + 9 * STEPS});
    tarry_release(x);
}

static double last_after_steps(const tarry_array *start, int steps) {
    tarry_array *x = tarry_retain(start);
    for (int step = 0; step < steps; step++)
        advance(&x, tarry_bitwise_xor(plus(x, 2), tarry_int(1)));
    check_ok(tarry_last_status());
    double last = element(x, TARRY_DIMS(-1));
    tarry_release(x);
    return last;
}

ScopedTest(cuts, a_loop_that_runs_again_with_less_room_skips_its_cuts) {
    enum { COUNT = 50000 };
    tarry_array *start = counting(TARRY_DIMS(COUNT));
    cr_assert_eq(last_after_steps(start, 2 * STEPS), COUNT - 1 + 4 * STEPS);
    cr_assert_geq(tarry_stats(TARRY_STAT_PEAK_BYTES), 2 * bytes_in_use(), "the first run was not cut");
    check_ok(tarry_set_memory_limit(tarry_current_device(), 3 * bytes_in_use() / 2));
    cr_assert_eq(last_after_steps(start, 2 * STEPS), COUNT - 1 + 4 * STEPS);
}

static tarry_array *scramble(const tarry_array *x, int step, bool pads) {
    const tarry_array *inner = pads ? tarry_slice(x, TARRY_DIMS(1, -1, 1)) : x;
    tarry_array *next = tarry_remainder(plus(tarry_multiply(inner, tarry_int(3)), step), tarry_int(1009));
    return pads ? tarry_pad(next, TARRY_DIMS(1, 1), tarry_int(0)) : next;
}

static void loop_with_room_for_one_state(bool pads, int runs) {
    enum { COUNT = 20000 };
    check_ok(tarry_set_memory_limit(tarry_current_device(), 12L * COUNT));
    tarry_array *x = tarry_keep(tarry_zeros(TARRY_DIMS(COUNT), TARRY_INT64));
    int64_t each = 0;
    while (runs--) {
        for (int step = 0; step < 8 * STEPS; step++) {
            advance(&x, scramble(x, step, pads));
            each = (3 * each + step) % 1009;
        }
        cr_assert_eq(element(tarry_sum(x, TARRY_ALL_AXES, false), 0, NULL), each * (COUNT - 2 * pads));
    }
    tarry_release(x);
}

ScopedTest(cuts, a_loop_with_room_for_one_state_is_cut_in_place) { loop_with_room_for_one_state(false, 1); }

ScopedTest(cuts, a_padded_state_is_cut_in_place_too) { loop_with_room_for_one_state(true, 1); }

ScopedTest(cuts, a_padded_state_is_cut_in_place_after_a_read) { loop_with_room_for_one_state(true, 2); }

ScopedTest(cuts, an_explanation_says_what_every_kernel_is_for) {
    enum { LARGE = 1 << 20 };
    tarry_array *x = counting(TARRY_DIMS(LARGE)), *changed = tarry_retain(x);
    check_ok(tarry_assign(changed, TARRY_DIMS(0, LARGE, 4), tarry_int(7)));
    char *text = tarry_explain(changed, TARRY_EXPLAIN_PLAN);
    cr_assert(strstr(text, " bytes\n    prepares n2, which a later kernel completes\n  kernel 2:"), "%s",
              text);
    cr_assert(strstr(text, " bytes\n    stores n2: asked for\n"), "%s", text);
    tarry_free_text(text);
}
