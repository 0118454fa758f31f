/* The choice between the interpreter and a kernel, how it shows, and building the interpreter. */
#include <stdlib.h>
#include <string.h>

#include "support/check.h"
#include "support/child.h"
#include "support/scratch.h"

static int64_t compiles(void) { return tarry_stats(TARRY_STAT_COMPILES); }

static int64_t interpreted(void) { return tarry_stats(TARRY_STAT_INTERPRETED); }

static tarry_array *pair(void) { return tarry_from_host((int64_t[]){1, 2}, TARRY_INT64, TARRY_DIMS(2)); }

/* Each length is another kernel. */
static tarry_array *chain(const tarry_array *x, int length) {
    tarry_array *sum = tarry_add(x, tarry_int(10));
    return length > 1 ? chain(sum, length - 1) : sum;
}

/* Evaluates x, and returns whether the interpreter did. */
static bool is_interpreted(const tarry_array *x) {
    int64_t before = interpreted();
    check_ok(tarry_eval(x));
    return interpreted() > before;
}

static bool run_chain(int length) {
    tarry_array *y = chain(pair(), length);
    bool was_interpreted = is_interpreted(y);
    check_array(y, TARRY_INT64, TARRY_DIMS(2), VALUES(1 + 10 * length, 2 + 10 * length));
    return was_interpreted;
}

static bool is_explained_as_interpreted(const tarry_array *x) {
    char *plan = tarry_explain(x, TARRY_EXPLAIN_PLAN);
    check_ok(plan);
    bool is = strstr(plan, ", interpreted\n");
    tarry_free_text(plan);
    return is;
}

/* With an interpreter loaded, and no other kernel anywhere. Returns the compiles so far. */
static int64_t start(void) {
    check_ok(tarry_set_gpu_mode(TARRY_GPU_INTERPRET));
    cr_assert(is_interpreted(tarry_negative(pair())));
    setenv("TARRY_CACHE_BYTES", "0", 1);
    check_ok(tarry_set_gpu_mode(TARRY_GPU_AUTO));
    return compiles();
}

static int64_t compiles_once_idle(void) {
    check_ok(tarry_await_compiles());
    return compiles();
}

ScopedTest(interpreter, a_small_program_is_compiled_only_if_it_comes_again) {
    int64_t before = start();
    cr_assert(is_explained_as_interpreted(chain(pair(), 1)));
    cr_assert(run_chain(1));
    cr_assert_eq(compiles_once_idle(), before);
    cr_assert(run_chain(1));
    cr_assert_eq(compiles_once_idle(), before + 1);
    cr_assert_not(is_explained_as_interpreted(chain(pair(), 1)));
    cr_assert_not(run_chain(1));
    cr_assert_eq(compiles(), before + 1);
}

ScopedTest(interpreter, a_large_program_is_queued_at_once) {
    enum { SIZE = 1 << 20 };
    int64_t before = start();
    tarry_array *x = tarry_arange(tarry_int(0), tarry_int(SIZE), tarry_int(1), TARRY_INT64);
    for (int i = 0; i < 8; i++)
        x = tarry_cast(tarry_exp(tarry_cast(tarry_negative(x), TARRY_FLOAT32)), TARRY_INT64);
    tarry_array *most = tarry_max(x, TARRY_DIMS(0), false);
    cr_assert(is_interpreted(most));
    check_array(most, TARRY_INT64, 0, NULL, VALUES(1));
    cr_assert_eq(compiles_once_idle(), before + 1);
}

ScopedTest(interpreter, what_would_take_longer_than_a_compile_waits) {
    start();
    tarry_array *ramp = tarry_arange(tarry_int(0), tarry_int(1 << 30), tarry_int(1), TARRY_INT64);
    cr_assert(is_explained_as_interpreted(chain(ramp, 1)));

    /* Many cheap operations are slower to compile, and a few costly ones slower to run. */
    cr_assert(is_explained_as_interpreted(tarry_sum(chain(ramp, 40), TARRY_DIMS(0), false)));
    tarry_array *costly = tarry_cast(ramp, TARRY_FLOAT64);
    for (int i = 0; i < 8; i++)
        costly = tarry_exp(tarry_negative(costly));
    cr_assert_not(is_explained_as_interpreted(tarry_sum(costly, TARRY_DIMS(0), false)));
}

ScopedTest(interpreter, a_scan_waits_for_its_kernel_in_every_mode) {
    int64_t before = start();
    check_ok(tarry_set_gpu_mode(TARRY_GPU_INTERPRET));
    tarry_array *totals = tarry_cumulative_sum(pair(), 0, false);
    cr_assert_not(is_interpreted(totals));
    check_array(totals, TARRY_INT64, TARRY_DIMS(2), VALUES(1, 3));
    cr_assert_eq(compiles(), before + 1);
}

ScopedTest(interpreter, a_mode_holds_even_for_a_kernel_that_is_loaded) {
    start();
    check_ok(tarry_set_gpu_mode(TARRY_GPU_COMPILE));
    cr_assert_not(run_chain(1));
    check_ok(tarry_set_gpu_mode(TARRY_GPU_INTERPRET));
    cr_assert(run_chain(1));
    check_fails(tarry_set_gpu_mode(3), TARRY_ERROR_ARGUMENT, "3 is not a mode");
    cr_assert_eq(tarry_current_gpu_mode(), TARRY_GPU_INTERPRET);
}

ScopedTest(interpreter, an_unknown_mode_is_an_error_that_loses_nothing) {
    setenv("TARRY_GPU_MODE", "fast", 1);
    tarry_array *y = chain(pair(), 1);
    check_fails(tarry_eval(y), TARRY_ERROR_ARGUMENT, "TARRY_GPU_MODE=\"fast\" is none of");
    check_ok(tarry_set_gpu_mode(TARRY_GPU_COMPILE));
    check_array(y, TARRY_INT64, TARRY_DIMS(2), VALUES(11, 12));
}

static tarry_array *sum_along(const tarry_array *x, int64_t axis) { return tarry_sum(x, 1, &axis, true); }

static tarry_array *centred_sum(const tarry_array *x, int64_t axis) {
    return sum_along(tarry_subtract(x, tarry_max(x, 1, &axis, true)), axis);
}

/* The plan's source must hold `form`, so that each case keeps the kind of order that it was chosen for. */
static void check_same_sums(tarry_array *(*reduce)(const tarry_array *, int64_t), int64_t rows,
                            int64_t columns, int64_t axis, const char *form) {
    static float sums[2][1 << 15];
    check_ok(tarry_set_gpu_mode(TARRY_GPU_INTERPRET));
    tarry_array *x = tarry_random_normal(1, TARRY_DIMS(rows, columns), TARRY_FLOAT32);
    check_ok(tarry_eval(x));
    for (int compiled = 0; compiled < 2; compiled++) {
        check_ok(tarry_set_gpu_mode(compiled ? TARRY_GPU_COMPILE : TARRY_GPU_INTERPRET));
        tarry_array *result = reduce(x, axis);
        char *source = tarry_explain(result, TARRY_EXPLAIN_SOURCE);
        cr_assert(source && strstr(source, form), "no %s in %.900s", form, source);
        tarry_free_text(source);
        cr_assert_eq(is_interpreted(result), !compiled);
        check_ok(tarry_to_host(result, TARRY_FLOAT32, sums[compiled], sizeof sums[compiled]));
        tarry_release(result);
    }
    cr_assert_arr_eq(sums[0], sums[1], sizeof sums[0], "sums with %s differ", form);
}

ScopedTest(interpreter, adds_in_the_order_of_the_compiled_kernel) {
    check_same_sums(sum_along, 40, 700, 1, "RESIDENT 1");
    check_same_sums(sum_along, 1, 100003, 1, "RAGGED 1");
    check_same_sums(sum_along, 8000, 24, 0, "SPLIT 1");
    check_same_sums(centred_sum, 5, 20000, 1, "PASSES 2");
    check_same_sums(sum_along, 7500, 37, 1, "boxed.cuh");
}

static void trace_both_paths(void) {
    setenv("TARRY_TRACE", "1", 1);
    for (tarry_gpu_mode mode = TARRY_GPU_COMPILE; mode <= TARRY_GPU_INTERPRET; mode++)
        child_require(!tarry_set_gpu_mode(mode) && !tarry_eval(chain(pair(), 1)));
}

Test(interpreter, shows_in_the_trace) {
    child c;
    child_start(&c, trace_both_paths);
    check_child_succeeded(&c);
    const char *second = strstr(c.said, " bytes\ntarry: ");
    cr_assert(second && strstr(second, " bytes, interpreted\n"), "%s", c.said);
}

static int next_length;

static void run_one_new_program(void) {
    child_require(!tarry_set_gpu_mode(TARRY_GPU_AUTO) && !tarry_eval(chain(pair(), next_length)));
    child_require(!tarry_await_compiles());
    fprintf(stderr, "%d compiled, %d interpreted", (int)compiles(), (int)interpreted());
}

Test(interpreter, is_built_after_short_processes_have_waited_eight_times, .init = scratch_enter,
     .fini = scratch_leave) {
    setenv("TARRY_CACHE_DIR", "cache", 1);
    /* hiprtc compiles one source at a time, so only tarry_prepare builds it there. */
    const char *device = getenv("TARRY_DEVICE");
    bool is_amd = device && strncmp(device, "hip", 3) == 0;
    for (next_length = 1; next_length <= 9; next_length++) {
        child c;
        child_start(&c, run_one_new_program);
        check_child_succeeded(&c);
        cr_assert_str_eq(c.said, next_length < 8 || is_amd ? "1 compiled, 0 interpreted"
                                 : next_length == 8        ? "2 compiled, 0 interpreted"
                                                           : "0 compiled, 1 interpreted");
    }
}

static void prepare(void) { child_require(!tarry_prepare(NULL) && compiles() == 1); }

Test(interpreter, once_prepared_runs_anything_new, .init = scratch_enter, .fini = scratch_leave) {
    setenv("TARRY_CACHE_DIR", "cache", 1);
    check_child_succeeds(prepare);
    check_ok(tarry_set_gpu_mode(TARRY_GPU_AUTO));
    tarry_scope scope = tarry_scope_open();
    tarry_array *root =
        tarry_sqrt(tarry_cast(tarry_multiply(tarry_square(pair()), tarry_int(-9)), TARRY_COMPLEX64));
    check_array(tarry_imag(root), TARRY_FLOAT32, TARRY_DIMS(2), VALUES(3, 6));
    check_ok(tarry_prepare(NULL));
    cr_assert_eq(compiles(), 0);
    check_fails(tarry_prepare("sm_ninety"), TARRY_ERROR_ARGUMENT, "\"sm_ninety\" is not an architecture");
    check_ok(tarry_scope_close(scope));
}
