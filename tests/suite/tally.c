/* A mask is counted once, and indices are checked once, for as long as they keep their values. */
#include "suite/arrays.h"

static tarry_array *stored(const tarry_array *x, tarry_dtype dtype) {
    tarry_array *copy = tarry_copy(tarry_cast(x, dtype));
    check_ok(tarry_eval(copy));
    return copy;
}

static int64_t count_of(const tarry_array *mask) { return tarry_size(tarry_flatnonzero(mask)); }

static tarry_array *checked(const tarry_array *x, const tarry_array *indices) {
    return tarry_take(x, indices, 0, TARRY_INDEX_CHECKED);
}

ScopedTest(tally, a_second_use_launches_nothing) {
    tarry_array *x = counting(TARRY_DIMS(100000)), *mask = tarry_less(x, tarry_int(7));
    tarry_array *indices = stored(x, TARRY_INT32);
    int64_t before = tarry_stats(TARRY_STAT_LAUNCHES);
    cr_assert(count_of(mask) == 7 && checked(x, indices));
    cr_assert_gt(tarry_stats(TARRY_STAT_LAUNCHES), before);
    before = tarry_stats(TARRY_STAT_LAUNCHES);
    tarry_array *selected = tarry_compress(x, mask, 0);
    cr_assert(tarry_place(x, mask, 0, selected) && checked(plus(x, 1), indices));
    cr_assert_eq(tarry_stats(TARRY_STAT_LAUNCHES), before);
    check_ints(selected, TARRY_DIMS(7), VALUES(0, 1, 2, 3, 4, 5, 6));
}

ScopedTest(tally, an_answer_serves_only_its_own_question) {
    tarry_array *x = stored(INTS(0, 3, -1), TARRY_INT32), *five = counting(TARRY_DIMS(5));
    cr_assert(checked(five, x));
    check_fails(checked(counting(TARRY_DIMS(3)), x), TARRY_ERROR_INDEX, "index 3 is");
    check_fails(tarry_bincount(x, 0), TARRY_ERROR_ARGUMENT, "an element is negative: -1");
    cr_assert_eq(count_of(x), 2);

    tarry_array *counts = stored(INTS(0, 3, 2), TARRY_INT32);
    cr_assert_eq(tarry_size(tarry_repeat_each(x, counts, 0)), 5);
    cr_assert_eq(count_of(counts), 2);
}

/* Ends the values that read the mask, so that the next write is in place. */
static void check_count(const tarry_array *mask, int64_t expected) {
    tarry_scope scope = tarry_scope_open();
    cr_assert_eq(count_of(mask), expected);
    tarry_scope_close(scope);
}

ScopedTest(tally, a_mask_is_counted_again_after_any_change) {
    tarry_scope scope = tarry_scope_open();
    tarry_array *mask = tarry_scope_return(scope, stored(INTS(1, 0, 0, 0, 0, 0), TARRY_BOOL));
    bool yes = true, none[6] = {0};
    check_count(mask, 1);
    tarry_array *outside =
        tarry_wrap(&yes, tarry_device_get("cpu"), TARRY_BOOL, 0, NULL, NULL, true, NULL, NULL);
    check_ok(tarry_set_element(mask, TARRY_DIMS(1), outside));
    check_count(mask, 2);
    if (!tarry_try_set(mask, 2, &yes))
        check_ok(tarry_set_element(mask, TARRY_DIMS(2), outside));
    check_count(mask, 3);

    void *data;
    int64_t stride;
    check_ok(tarry_data_mutable(mask, &data, &stride));
    check_count(mask, 3);
    check_ok(
        tarry_memcpy(data, TARRY_BOOL, none, TARRY_BOOL, 6, tarry_current_stream(tarry_current_device())));
    check_count(mask, 0);
    check_ok(tarry_unshare(mask));
    check_count(mask, 0);
}
