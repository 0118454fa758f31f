/* What explanations, counters and traces say. */
#include "arrays.h"
#include "support/child.h"

static void check_explanation(const tarry_array *x, tarry_explanation what, const char *words) {
    char *text = tarry_explain(x, what);
    check_ok(text);
    cr_assert(strstr(text, words), "no \"%s\" in %.900s", words, text);
    tarry_free_text(text);
}

ScopedTest(inspect, an_explanation_lists_the_graph_and_evaluates_nothing) {
    tarry_set_gpu_mode(TARRY_GPU_COMPILE);
    tarry_array *x = INTS(1, 2, 3), *y = plus(x, 5);
    check_explanation(
        y, TARRY_EXPLAIN_PLAN,
        "  n0 = int32 (3,) stored\n  n1 = int32 () constant 5\n  n2 = int32 (3,) add of n0, n1\n");
    check_explanation(y, TARRY_EXPLAIN_PLAN, " linear over (3,), 4 instructions, 24 bytes\n");
    check_explanation(y, TARRY_EXPLAIN_SOURCE, device_is_gpu() ? "add_i32(t0, t1)" : "kernel 1: cpu");
    check_explanation(y, TARRY_EXPLAIN_GRAPHVIZ, "label=\"int32 (3,) add\"];\n  n0 -> n2;\n  n1 -> n2;\n}\n");
    check_explanation(x, TARRY_EXPLAIN_PLAN, "kernels:\n  none\n");
    check_explanation(tarry_float(0.5), TARRY_EXPLAIN_PLAN, "float64 () constant 0.5");
    cr_assert_eq(launch_count() + kernel_count(), 0);
    cr_assert_eq(tarry_stats(TARRY_STAT_PEAK_BYTES), 12);
    check_ints(y, TARRY_DIMS(3), VALUES(6, 7, 8));
}

/* Neither reshape is affine, so both are stored, in one launch, before the sum reads them. */
ScopedTest(inspect, an_explanation_has_the_kernels_that_evaluation_runs) {
    tarry_set_gpu_mode(TARRY_GPU_COMPILE);
    tarry_array *sides[2];
    for (int i = 0; i < 2; i++)
        sides[i] =
            tarry_reshape(tarry_permute_dims(counting(TARRY_DIMS(2, 3)), TARRY_DIMS(1, 0)), TARRY_DIMS(2, 3));
    tarry_array *sum = tarry_add(sides[0], sides[1]);
    check_explanation(sum, TARRY_EXPLAIN_PLAN, " linear over (6,), 4 instructions, 72 bytes\n");
    check_explanation(
        sum, TARRY_EXPLAIN_PLAN,
        " 2 programs\n    stores n1: its reshape cannot be expressed as strides\n    stores n3: ");
    check_explanation(sum, TARRY_EXPLAIN_PLAN, "72 bytes\n    stores n4: asked for\n");
    check_launches(2, check_ints(sum, TARRY_DIMS(2, 3), VALUES(0, 6, 2, 8, 4, 10)));
}

ScopedTest(inspect, an_explanation_has_the_kernel_that_transposes_a_reductions_results) {
    tarry_array *x = tarry_zeros(TARRY_DIMS(512, 512, 2), TARRY_UINT8);
    check_ok(tarry_eval(x));
    tarry_array *turned = tarry_max(tarry_permute_dims(x, TARRY_DIMS(1, 0, 2)), TARRY_DIMS(2), false);
    check_explanation(turned, TARRY_EXPLAIN_PLAN,
                      device_is_gpu() ? " tiled over (512, 512)" : "kernel 1: cpu");
}

static void check_copy(const tarry_array *x, const char *loop) {
    tarry_array *copy = tarry_copy(x);
    check_explanation(copy, TARRY_EXPLAIN_PLAN, loop);
    int64_t before = bytes_in_use();
    check_launches(1, check_allocates_at_most(16, check_ok(tarry_eval(copy))));
    cr_assert_eq(bytes_in_use() - before, 16);
    check_launches(0, check_ints(copy, TARRY_DIMS(4), VALUES(2, 4, 6, 8)));
}

ScopedTest(inspect, a_copy_is_one_launch_into_new_memory_on_each_path) {
    check_copy(INTS(2, 4, 6, 8), " memcpy ");
    cr_assert_eq(kernel_count(), 0);
    check_copy(tarry_slice_axis(counting(TARRY_DIMS(10)), 0, 2, 10, 2), " linear ");
    check_copy(plus(INTS(1, 3, 5, 7), 1), " linear ");
}

ScopedTest(inspect, counters_follow_launches_kernels_and_bytes) {
    tarry_array *x = INTS(1, 2, 3);
    for (int i = 0; i < 3; i++) {
        tarry_array *y = plus(x, i);
        check_ok(tarry_eval(y));
        tarry_release(y);
    }
    cr_assert_eq(launch_count(), 3);
    cr_assert_eq(kernel_count(), device_is_gpu() ? 1 : 0);
    cr_assert_eq(tarry_stats(TARRY_STAT_CACHE_HITS), device_is_gpu() ? 2 : 0);
    cr_assert_eq(bytes_in_use(), 12);
    cr_assert_eq(tarry_stats(TARRY_STAT_PEAK_BYTES), 24);
    tarry_reset_peak();
    cr_assert_eq(tarry_stats(TARRY_STAT_PEAK_BYTES), 12);
}

static void launch_twice(void) {
    tarry_scope scope = tarry_scope_open();
    child_require(!tarry_eval(plus(INTS(1, 2, 3), 5)) &&
                  !tarry_eval(tarry_zeros(TARRY_DIMS(2, 5), TARRY_INT8)));
    tarry_scope_close(scope);
}

static void run_traced(child *c, const char *setting) {
    setenv("TARRY_TRACE", setting, 1);
    child_start(c, launch_twice);
    check_child_succeeded(c);
}

Test(inspect, a_trace_has_a_line_per_launch_only_when_asked) {
    tarry_set_gpu_mode(TARRY_GPU_COMPILE);
    child quiet, traced;
    run_traced(&quiet, "0");
    run_traced(&traced, "1");
    const char *device = tarry_device_name(tarry_current_device());
    char expected[256];
    snprintf(expected, sizeof expected,
             "tarry: %s linear over (3,), 4 instructions, 24 bytes\n"
             "tarry: %s memset over (10,), 2 instructions, 10 bytes\n",
             device, device);
    cr_assert_str_empty(quiet.said);
    cr_assert_str_eq(traced.said, expected);
}
