/* The value rules: what writes change, and what they cost. */
#include "arrays.h"

#define ALL 0, TARRY_END, 1

static tarry_status assign_seven(tarry_array *x) {
    return tarry_assign(x, TARRY_DIMS(0, 1, 1), tarry_int(7));
}
static tarry_status copy_seven(tarry_array *x) { return tarry_copy_into(x, INTS(7, 4)); }
static tarry_status poke_seven(tarry_array *x) {
    void *data = NULL;
    tarry_stream *stream = tarry_current_stream(tarry_current_device());
    tarry_status status = tarry_data_mutable(x, &data, &(int64_t){0});
    return status ? status : tarry_memcpy(data, TARRY_INT32, &(int32_t){7}, TARRY_INT32, 1, stream);
}
static tarry_status double_in_place(tarry_array *x) { return tarry_scale_inplace(x, 2); }

static void check_unseen(tarry_status (*write)(tarry_array *), int first, int second) {
    for (int earlier_first = 0; earlier_first < 2; earlier_first++) {
        tarry_array *x = INTS(3, 4), *earlier = tarry_multiply(x, tarry_int(10));
        check_ok(write(x));
        check_ok(tarry_eval(earlier_first ? earlier : x));
        check_ints(x, TARRY_DIMS(2), VALUES(first, second));
        check_ints(earlier, TARRY_DIMS(2), VALUES(30, 40));
    }
}

ScopedTest(writes, are_not_seen_by_an_earlier_expression) {
    check_unseen(assign_seven, 7, 4);
    check_unseen(copy_seven, 7, 4);
    check_unseen(poke_seven, 7, 4);
    check_unseen(double_in_place, 6, 8);
}

ScopedTest(writes, change_neither_a_parent_nor_a_view_nor_a_second_handle) {
    tarry_array *x = INTS(1, 2, 3), *again = tarry_retain(x), *tail = tarry_slice_axis(x, 0, 1, 3, 1);
    check_ok(assign_seven(tail));
    check_ints(x, TARRY_DIMS(3), VALUES(1, 2, 3));
    tarry_array *head = tarry_slice_axis(x, 0, 0, 1, 1);
    check_ok(assign_seven(x));
    check_ints(x, TARRY_DIMS(3), VALUES(7, 2, 3));
    check_ints(again, TARRY_DIMS(3), VALUES(1, 2, 3));
    check_ints(tail, TARRY_DIMS(2), VALUES(7, 3));
    check_ints(head, TARRY_DIMS(1), VALUES(1));
}

ScopedTest(writes, give_a_broadcast_dense_memory) {
    tarry_array *one = INTS(1), *x = tarry_broadcast_to(one, TARRY_DIMS(3));
    tarry_release(one);
    check_ok(assign_seven(x));
    check_ints(x, TARRY_DIMS(3), VALUES(7, 1, 1));
}

ScopedTest(writes, cast_and_broadcast_their_source) {
    tarry_array *x = counting(TARRY_DIMS(2, 2));
    check_ok(
        tarry_copy_into(x, tarry_from_host((float[]){-2.75F, 1e30F}, TARRY_FLOAT32, TARRY_DIMS(1, 1, 2))));
    check_ints(x, TARRY_DIMS(2, 2), VALUES(-2, INT32_MAX, -2, INT32_MAX));
}

ScopedTest(writes, reach_a_flipped_destination) {
    tarry_array *x = tarry_from_host((float[]){0, 1, 2, 3, 4, 5, 6, 7}, TARRY_FLOAT32, TARRY_DIMS(8));
    tarry_array *tripled = tarry_scale(tarry_flip(x, TARRY_DIMS(0)), 3), *dst = tarry_copy(x);
    for (int stored = 0; stored < 2; stored++) {
        check_ok(tarry_assign(dst, TARRY_DIMS(TARRY_END, TARRY_BEGIN, -1), tarry_scale(x, 3)));
        check_array(dst, TARRY_FLOAT32, TARRY_DIMS(8), VALUES(21, 18, 15, 12, 9, 6, 3, 0));
    }
    check_array(tripled, TARRY_FLOAT32, TARRY_DIMS(8), VALUES(21, 18, 15, 12, 9, 6, 3, 0));
}

enum { ROWS = 4096, COLUMNS = 1024, SHIFTS = 10 };

/* Moves all but one row or column of x onto its neighbour, ten times. */
static void check_shifts(int axis, int way) {
    tarry_scope scope = tarry_scope_open();
    /* The stand-in driver would take many seconds over the kernels that move columns. */
    int rows = axis && (getenv("TARRY_CUDA_DRIVER") || getenv("TARRY_HIP_RUNTIME")) ? ROWS / 16 : ROWS;
    tarry_array *x = counting(TARRY_DIMS(rows, COLUMNS));
    int64_t from[] = {ALL, ALL}, to[] = {ALL, ALL};
    (way > 0 ? from : to)[3 * axis + 1] = -1;
    (way > 0 ? to : from)[3 * axis] = 1;
    for (int i = 0; i < SHIFTS; i++) {
        tarry_array *part = tarry_slice(x, 6, from);
        check_ok(tarry_assign(x, 6, to, part));
        tarry_release(part);
    }
    static int32_t expected[ROWS][COLUMNS];
    for (int i = 0, last = axis ? COLUMNS - 1 : rows - 1; i < rows; i++) {
        for (int j = 0; j < COLUMNS; j++) {
            int source = (axis ? j : i) - way * SHIFTS;
            source = source < 0 ? 0 : source > last ? last : source;
            expected[i][j] = axis ? i * COLUMNS + source : source * COLUMNS + j;
        }
    }
    check_elements(x, TARRY_INT32, TARRY_DIMS(rows, COLUMNS), expected);
    tarry_scope_close(scope);
}

ScopedTest(writes, read_an_overlapping_source_first) {
    for (int axis = 0; axis < 2; axis++) {
        check_shifts(axis, 1);
        check_shifts(axis, -1);
    }
}

ScopedTest(writes, move_every_row_down_by_one_each_time_that_they_are_tried) {
    static int32_t rows[ROWS][COLUMNS], expected[ROWS][COLUMNS];
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < COLUMNS; j++) {
            rows[i][j] = i;
            expected[i][j] = i ? i - 1 : 0;
        }
    }
    for (int i = 0; i < SHIFTS; i++) {
        tarry_scope scope = tarry_scope_open();
        tarry_array *x = tarry_from_host(rows, TARRY_INT32, TARRY_DIMS(ROWS, COLUMNS));
        check_ok(tarry_assign(x, TARRY_DIMS(1, TARRY_END, 1), tarry_slice(x, TARRY_DIMS(0, -1, 1))));
        check_elements(x, TARRY_INT32, TARRY_DIMS(ROWS, COLUMNS), expected);
        tarry_scope_close(scope);
    }
}

ScopedTest(writes, of_an_array_to_itself_in_another_order_are_safe) {
    tarry_array *x = INTS(1, 2, 3);
    check_ok(tarry_assign(x, TARRY_DIMS(TARRY_END, TARRY_BEGIN, -1), x));
    check_ints(x, TARRY_DIMS(3), VALUES(3, 2, 1));
}

ScopedTest(write_costs, a_row_copied_within_an_array_costs_a_row) {
    tarry_array *u = counting(TARRY_DIMS(4096, 4096)), *row = tarry_slice(u, TARRY_DIMS(-2, -1, 1));
    check_ok(tarry_assign(u, TARRY_DIMS(-1, TARRY_END, 1), row));
    check_launches(2, check_allocates_at_most(4 * 4096, check_ok(tarry_eval(u))));
    cr_assert_eq(element(u, TARRY_DIMS(-1, 5)), 4094 * 4096 + 5);
    cr_assert_eq(element(u, TARRY_DIMS(-3, 5)), 4093 * 4096 + 5);
}

ScopedTest(write_costs, updating_elements_never_copies_the_array) {
    tarry_array *a = counting(TARRY_DIMS(100000));
    check_allocates_at_most(
        8 * 100, for (int i = 0; i < 100; i++) {
            check_ok(tarry_assign(a, TARRY_DIMS(i, i + 1, 1), plus(tarry_slice_axis(a, 0, i, i + 1, 1), 1)));
        } check_ok(tarry_eval(a)));
    check_ints(tarry_slice_axis(a, 0, 98, 102, 1), TARRY_DIMS(4), VALUES(99, 100, 100, 101));
}

ScopedTest(write_costs, a_small_reader_of_the_whole_is_stored_instead_of_the_whole) {
    tarry_array *a = counting(TARRY_DIMS(100000)), *reader = NULL;
    advance(&reader, tarry_slice_axis(plus(a, 5), 0, 0, 2, 1));
    check_allocates_at_most(8, check_ok(assign_seven(a) || tarry_eval(a)));
    check_ints(reader, TARRY_DIMS(2), VALUES(5, 6));
    tarry_release(reader);
}

ScopedTest(write_costs, many_large_readers_cost_one_copy) {
    tarry_array *a = counting(TARRY_DIMS(1000)), *readers[5];
    for (int i = 0; i < 5; i++)
        readers[i] = tarry_slice_axis(a, 0, i, TARRY_END, 1);
    int64_t before = launch_count();
    check_allocates_at_most(4000, check_ok(assign_seven(a) || tarry_eval(a)));
    cr_assert_leq(launch_count(), before + 2);
    check_launches(1, check_allocates_at_most(0, check_ok(assign_seven(a) || tarry_eval(a))));
    cr_assert_eq(element(readers[0], TARRY_DIMS(0)), 0);
}

ScopedTest(write_costs, an_array_that_nothing_else_reads_is_written_in_place) {
    tarry_array *x = counting(TARRY_DIMS(2, 3)), *dst = counting(TARRY_DIMS(3, 2));
    check_launches(1, check_allocates_at_most(0, check_ok(double_in_place(x) || tarry_eval(x))));
    tarry_array *fitted = tarry_fit(tarry_scale(x, 5), TARRY_DIMS(3, 2), tarry_int(-1));
    check_launches(1, check_allocates_at_most(0, check_ok(tarry_copy_into(dst, fitted) || tarry_eval(dst))));
    check_ints(dst, TARRY_DIMS(3, 2), VALUES(0, 10, 30, 40, -1, -1));
}

static void set_line(tarry_array *u, int axis, int64_t at, const tarry_array *value) {
    int64_t ranges[] = {ALL, ALL};
    ranges[3 * axis] = at;
    ranges[3 * axis + 1] = at == -1 ? TARRY_END : at + 1;
    check_ok(tarry_assign(u, 6, ranges, value));
}

ScopedTest(write_costs, four_borders_take_one_launch_in_place) {
    tarry_array *u = counting(TARRY_DIMS(300, 200));
    for (int side = 0; side < 4; side++)
        check_launches(0, set_line(u, side / 2, -(side % 2), tarry_int(-1 - side)));
    check_launches(1, check_allocates_at_most(0, check_ok(tarry_eval(u))));
    check_ints(tarry_slice(u, TARRY_DIMS(0, 300, 299, 0, 3, 1)), TARRY_DIMS(2, 3),
               VALUES(-3, -1, -1, -3, -2, -2));
    check_ints(tarry_slice(u, TARRY_DIMS(-2, 300, 1, -2, 200, 1)), TARRY_DIMS(2, 2),
               VALUES(298 * 200 + 198, -4, -2, -4));
}

ScopedTest(write_costs, rows_are_swapped_without_a_copy_of_the_array) {
    tarry_array *u = counting(TARRY_DIMS(2048, 2048));
    tarry_scope scope = tarry_scope_open();
    tarry_array *first = tarry_slice_axis(u, 0, 0, 1, 1), *last = tarry_slice_axis(u, 0, -1, TARRY_END, 1);
    set_line(u, 0, 0, last);
    set_line(u, 0, -1, first);
    tarry_scope_close(scope);
    check_allocates_at_most(4 * 2048, check_ok(tarry_eval(u)));
    cr_assert_eq(element(u, TARRY_DIMS(0, 5)), 2047 * 2048 + 5);
    cr_assert_eq(element(u, TARRY_DIMS(-1, 5)), 5);
}

ScopedTest(writes, single_elements_are_tried_only_in_the_cpus_own_stored_memory) {
    tarry_array *x = counting(TARRY_DIMS(2, 3));
    bool on_cpu = !strcmp(tarry_device_name(tarry_device_of(x)), "cpu");
    int32_t got = -1, seven = 7;
    cr_assert_eq(tarry_try_get(x, 4, &got), on_cpu);
    cr_assert_eq(got, on_cpu ? 4 : -1);
    cr_assert_eq(tarry_try_set(x, 5, &seven), on_cpu);
    cr_assert_eq(element(x, TARRY_DIMS(1, 2)), on_cpu ? 7 : 5);
    cr_assert_not(tarry_try_get(x, 6, &got) || tarry_try_get(x, -1, &got) || tarry_try_get(NULL, 0, &got) ||
                  tarry_try_get(x, 0, NULL) || tarry_try_set(x, 0, NULL));

    tarry_array *reader = tarry_negative(x);
    cr_assert_not(tarry_try_get(reader, 0, &got) || tarry_try_set(x, 1, &seven));
    cr_assert_eq(element(reader, TARRY_DIMS(0, 1)), -1);
}

Test(writes, an_operation_on_plain_values_converts_none) {
    int32_t seven = 7, two = 2, result = 0;
    bool truth = false;
    cr_assert_eq(tarry_try_apply(TARRY_OP_FLOOR_DIVIDE, TARRY_INT32, &seven, &two, &result), TARRY_INT32);
    cr_assert_eq(result, 3);
    cr_assert_eq(tarry_try_apply(TARRY_OP_GREATER, TARRY_INT32, &seven, &two, &truth), TARRY_BOOL);
    cr_assert(truth);
    cr_assert_eq(tarry_try_apply(TARRY_OP_DIVIDE, TARRY_INT32, &seven, &two, &result), -1);
    cr_assert_eq(tarry_try_apply(TARRY_OP_ADD, TARRY_INT32, &seven, NULL, &result), -1);
    cr_assert_eq(tarry_try_apply(-1, TARRY_INT32, &seven, &two, &result), -1);
}
