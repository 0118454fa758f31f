/* The real NVRTC and hiprtc compile all that the generator can write, each for two architectures. The
 * stand-in driver checks that each result is a binary for its device, and runs none. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "support/check.h"
#include "support/child.h"
#include "support/scratch.h"

#if TARRY_WITH_CUDA

enum { OUTPUTS_PER_KERNEL = 16 };

static void choose_real_nvrtc(const char *architecture) {
    setenv("TARRY_CUDA_DRIVER", TARRY_STANDIN_CUDA, 1);
    setenv("TARRY_NVRTC", TARRY_REAL_NVRTC, 1);
    setenv("TARRY_STANDIN_REAL_CUBINS", "1", 1);
    setenv("TARRY_STANDIN_ARCHITECTURE", architecture, 1);
    setenv("TARRY_CACHE_BYTES", "0", 1);
    setenv("TARRY_DEVICE", "cuda:0", 1);
}

/* A bit for each dtype that is compiled. hiprtc is slow, so its architectures share out a few of each kind.
 */
static uint32_t own_dtypes = UINT32_MAX;
enum {
    GFX90A_DTYPES =
        1 << TARRY_BOOL | 1 << TARRY_INT64 | 1 << TARRY_BFLOAT16 | 1 << TARRY_FLOAT32 | 1 << TARRY_COMPLEX64,
    GFX1030_DTYPES = 1 << TARRY_UINT8 | 1 << TARRY_FLOAT8_E4M3FN | 1 << TARRY_FLOAT64 | 1 << TARRY_COMPLEX128
};

static bool is_own(tarry_dtype dtype) { return own_dtypes >> dtype & 1; }

static void skip_if_sanitized(void) {
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("AddressSanitizer slows the compiler threefold; the plain build compiles the same source");
#endif
}

#ifdef TARRY_STANDIN_HIP
static void choose_real_hiprtc(const char *architecture, uint32_t dtypes) {
    skip_if_sanitized();
    setenv("TARRY_HIP_RUNTIME", TARRY_STANDIN_HIP, 1);
    setenv("TARRY_STANDIN_REAL_CUBINS", "1", 1);
    setenv("TARRY_STANDIN_GFX", architecture, 1);
    setenv("TARRY_CACHE_BYTES", "0", 1);
    setenv("TARRY_DEVICE", "hip:0", 1);
    own_dtypes = dtypes;
}

#define HiprtcTests(name)                                                                          \
    ScopedTest(hiprtc, name##_for_gfx90a) { choose_real_hiprtc("gfx90a", GFX90A_DTYPES), name(); } \
    ScopedTest(hiprtc, name##_for_gfx1030) { choose_real_hiprtc("gfx1030", GFX1030_DTYPES), name(); }
#else
#define HiprtcTests(name)
#endif

/* One body, as a test for each architecture. */
#define ArchitectureTest(name)                                                                    \
    static void name(void);                                                                       \
    ScopedTest(nvrtc, name##_for_sm_75) { skip_if_sanitized(), choose_real_nvrtc("75"), name(); } \
    ScopedTest(nvrtc, name##_for_sm_90) { skip_if_sanitized(), choose_real_nvrtc("90"), name(); } \
    HiprtcTests(name) static void name(void)

static tarry_array *stored(tarry_dtype dtype, int rank, const int64_t *shape) {
    static const char zeros[1 << 20];
    return tarry_from_host(zeros, dtype, rank, shape);
}

static void check_compiles(int count, const tarry_array *const *results) {
    int64_t before = tarry_stats(TARRY_STAT_COMPILES);
    check_ok(tarry_eval_many(count, results));
    cr_assert_gt(tarry_stats(TARRY_STAT_COMPILES), before);
}

static void check_compiles_showing(tarry_explanation what, const char *words, const tarry_array *x) {
    char *plan = tarry_explain(x, what);
    check_ok(plan);
    cr_assert_not_null(strstr(plan, words), "expected \"%s\" in:\n%s", words, plan);
    tarry_free_text(plan);
    check_compiles(1, &x);
}

static void check_compiles_as(const char *loop_shape, const tarry_array *x) {
    check_compiles_showing(TARRY_EXPLAIN_PLAN, loop_shape, x);
}

ArchitectureTest(compiles_the_sorts) {
    const tarry_dtype some[] = {TARRY_UINT8, TARRY_BFLOAT16, TARRY_FLOAT64};
    for (size_t i = 0; i < sizeof some / sizeof *some; i++) {
        if (!is_own(some[i]))
            continue;
        tarry_array *x = stored(some[i], TARRY_DIMS(5000));
        check_compiles_showing(TARRY_EXPLAIN_SOURCE, "tiny.cuh",
                               tarry_sort(stored(some[i], TARRY_DIMS(9)), 0, false));
        check_compiles_showing(TARRY_EXPLAIN_SOURCE, "short.cuh",
                               tarry_argsort(stored(some[i], TARRY_DIMS(200)), 0, false));
        check_compiles_showing(TARRY_EXPLAIN_SOURCE, "onesweep.cuh", tarry_argsort(x, 0, false));
        check_compiles_showing(TARRY_EXPLAIN_SOURCE, "search.cuh", tarry_searchsorted(x, x, false));
    }
}

ArchitectureTest(compiles_scans_and_scatters) {
    const tarry_dtype some[] = {TARRY_INT32, TARRY_FLOAT32, TARRY_FLOAT64};
    for (size_t i = 0; i < sizeof some / sizeof *some; i++) {
        if (!is_own(some[i]))
            continue;
        const tarry_array *x = stored(some[i], TARRY_DIMS(70001)),
                          *at = stored(TARRY_INT32, TARRY_DIMS(70001));
        tarry_array *few = stored(some[i], TARRY_DIMS(100));
        check_compiles_as("scan", tarry_cumulative_prod(x, 0, false));
        check_compiles_as("scatter", tarry_put(few, 1, &at, 0, x, TARRY_COMBINE_MAXIMUM, TARRY_INDEX_CLIP));
        check_compiles_showing(TARRY_EXPLAIN_SOURCE, "COMBINE ADD",
                               tarry_put(few, 1, &at, 0, x, TARRY_COMBINE_ADD, TARRY_INDEX_CLIP));
    }
}

ArchitectureTest(compiles_every_loop_shape) {
    const tarry_dtype one_of_each_size[] = {TARRY_UINT8, TARRY_FLOAT16, TARRY_FLOAT32, TARRY_INT64,
                                            TARRY_COMPLEX128};
    for (size_t i = 0; i < sizeof one_of_each_size / sizeof *one_of_each_size; i++) {
        if (!is_own(one_of_each_size[i]))
            continue;
        tarry_array *matrix = tarry_square(stored(one_of_each_size[i], TARRY_DIMS(256, 256)));
        tarry_array *pixels = tarry_square(stored(one_of_each_size[i], TARRY_DIMS(4096, 3)));
        check_compiles_as("strided", tarry_copy(tarry_slice_axis(matrix, 1, 0, 128, 1)));
        check_compiles_as("tiled", tarry_copy(tarry_permute_dims(matrix, TARRY_DIMS(1, 0))));
        check_compiles_as("interleaved", tarry_copy(tarry_permute_dims(pixels, TARRY_DIMS(1, 0))));
        check_compiles_as("linear", matrix);
    }
    tarry_array *planes = stored(TARRY_FLOAT32, TARRY_DIMS(3, 4096));
    check_compiles_showing(TARRY_EXPLAIN_SOURCE, "EXCHANGES 1",
                           tarry_copy(tarry_permute_dims(planes, TARRY_DIMS(1, 0))));
    tarry_array *odd = stored(TARRY_UINT8, TARRY_DIMS(1021, 1019));
    check_compiles_showing(TARRY_EXPLAIN_SOURCE, "boxed.cuh",
                           tarry_copy(tarry_permute_dims(odd, TARRY_DIMS(1, 0))));
}

ArchitectureTest(compiles_guards_indices_and_long_strides) {
    tarry_array *odd = stored(TARRY_FLOAT16, TARRY_DIMS(131, 257));
    tarry_array *padded = tarry_pad(odd, TARRY_DIMS(1, 2, 3, 3), tarry_int(7));
    check_compiles_as("tiled", tarry_copy(tarry_permute_dims(padded, TARRY_DIMS(1, 0))));
    check_compiles_as("strided", tarry_copy(padded));
    check_compiles_as("linear", tarry_arange(tarry_int(0), tarry_int(4099), tarry_int(1), TARRY_FLOAT32));
    /* Past 2^31 elements, indices have 64 bits. */
    tarry_array *row = stored(TARRY_UINT8, TARRY_DIMS(1 << 16));
    tarry_array *column = stored(TARRY_UINT8, TARRY_DIMS((1 << 15) + 1, 1));
    check_compiles_as("strided", tarry_add(row, column));
}

ArchitectureTest(compiles_stencils) {
    tarry_array *inputs[] = {stored(TARRY_FLOAT32, TARRY_DIMS(64, 128)),
                             stored(TARRY_UINT8, TARRY_DIMS(33, 67)),
                             stored(TARRY_FLOAT16, TARRY_DIMS(1001))};
    for (int i = 0; i < 3; i++)
        check_compiles_as("stencil", tarry_add(tarry_roll(inputs[i], 1, -1), tarry_roll(inputs[i], -1, 0)));
}

ArchitectureTest(compiles_every_form_of_reduction) {
    tarry_array *matrix = stored(TARRY_FLOAT16, TARRY_DIMS(128, 4096));
    check_compiles_as("reduce", tarry_sum(matrix, TARRY_DIMS(0), false));
    check_compiles_as("boxed", tarry_sum(stored(TARRY_FLOAT32, TARRY_DIMS(37001, 7)), TARRY_DIMS(1), false));
    check_compiles_as("reduce", tarry_subtract(matrix, tarry_max(matrix, TARRY_DIMS(1), true)));
    check_compiles_as("reduce", tarry_argmax(stored(TARRY_INT8, TARRY_DIMS(1000003)), TARRY_ALL_AXES, false));
    check_compiles_as("reduce", tarry_sum(stored(TARRY_UINT8, TARRY_DIMS(1 << 18, 3)), TARRY_DIMS(0), false));
    tarry_array *odd = stored(TARRY_FLOAT32, TARRY_DIMS(2, 50257));
    check_compiles_as("reduce", tarry_divide(odd, tarry_std(odd, TARRY_DIMS(1), 0, true)));
    tarry_array *vast = tarry_random_uniform(1, TARRY_DIMS(INT64_C(1) << 33), TARRY_FLOAT32);
    check_compiles_as("reduce", tarry_mean(vast, TARRY_ALL_AXES, false));
}

static struct {
    const tarry_array *results[OUTPUTS_PER_KERNEL];
    int count;
    bool skipping;
} batch;

static void flush_batch(void) {
    check_ok(tarry_eval_many(batch.count, batch.results));
    batch.count = 0;
}

/* Returns the count of compiles that must be passed by the end of the dtype's turn. */
static int64_t begin_turn(tarry_dtype dtype) {
    batch.skipping = !is_own(dtype);
    return batch.skipping ? -1 : tarry_stats(TARRY_STAT_COMPILES);
}

/* Returns whether the result exists. The only excuse is a dtype that the operation does not have. */
static bool add_to_batch(const tarry_array *result) {
    if (!result) {
        cr_assert_eq(tarry_last_status(), TARRY_ERROR_DTYPE, "%s", tarry_last_error());
        return false;
    }
    if (!batch.skipping)
        batch.results[batch.count++] = result;
    if (batch.count == OUTPUTS_PER_KERNEL)
        flush_batch();
    return true;
}

/* One element keeps each kernel to one copy of its expression. */
static tarry_array *operand(tarry_dtype dtype) { return stored(dtype, TARRY_DIMS(1)); }

ArchitectureTest(compiles_every_operation) {
    uint32_t dtypes_taken[256] = {0}, dtypes_compiled[256] = {0};
    for (tarry_dtype dtype = 0; dtype < tarry_dtype_count(); dtype++) {
        const tarry_array *operands[] = {operand(dtype), operand(dtype), operand(dtype)};
        const tarry_array *choices[] = {operand(TARRY_BOOL), operands[1], operands[2]};
        int64_t before = begin_turn(dtype);
        for (tarry_op op = 0; op < tarry_op_count(); op++) {
            bool taken =
                add_to_batch(tarry_apply(op, tarry_op_arity(op), op == TARRY_OP_WHERE ? choices : operands));
            dtypes_taken[op] += taken;
            dtypes_compiled[op] += taken && is_own(dtype);
        }
        add_to_batch(tarry_scale(operands[0], 3));
        cr_assert_gt(tarry_stats(TARRY_STAT_COMPILES), before, "%s", tarry_dtype_name(dtype));
    }
    flush_batch();
    /* The smallest domain is the eight integer types. */
    for (tarry_op op = 0; op < tarry_op_count(); op++)
        cr_assert(dtypes_taken[op] >= 8 && dtypes_compiled[op] > 0, "%s", tarry_op_name(op));
}

ArchitectureTest(compiles_every_cast) {
    int casts = 0;
    for (tarry_dtype from = 0; from < tarry_dtype_count(); from++) {
        const tarry_array *x = operand(from);
        int64_t before = begin_turn(from);
        for (tarry_dtype to = 0; to < tarry_dtype_count(); to++)
            casts += to != from && add_to_batch(tarry_cast(x, to));
        flush_batch();
        cr_assert_gt(tarry_stats(TARRY_STAT_COMPILES), before, "%s", tarry_dtype_name(from));
    }
    /* Each of the 15 other dtypes casts to 16, and each complex one to its fellow and to bool. */
    cr_assert_eq(casts, 15 * 16 + 2 * 2);
}

ArchitectureTest(compiles_every_reduction_gather_and_distribution) {
    int made = 0;
    for (tarry_dtype dtype = 0; dtype < tarry_dtype_count(); dtype++) {
        const tarry_array *pair = stored(dtype, TARRY_DIMS(2));
        begin_turn(dtype);
        for (tarry_reduction reduction = 0; reduction < tarry_reduction_count(); reduction++)
            made += add_to_batch(tarry_reduce(reduction, pair, TARRY_ALL_AXES, true));
        made += add_to_batch(tarry_var(pair, TARRY_ALL_AXES, 0, true));
        made += add_to_batch(tarry_take(pair, operand(TARRY_INT32), 0, TARRY_INDEX_WRAP));
        made += add_to_batch(tarry_random_uniform(1, TARRY_DIMS(1), dtype));
        made += add_to_batch(tarry_random_normal(1, TARRY_DIMS(1), dtype));
        made +=
            add_to_batch(tarry_random_integers(1, tarry_int(0), tarry_int(9), TARRY_DIMS(1), dtype, false));
        flush_batch();
    }
    /* Complex numbers lack the four that need an order. Six dtypes are real floats, and eight integers. */
    cr_assert_eq(made, 17 * 12 - 2 * 4 + 6 * 2 + 8);
}

static tarry_array *customised(const char *body, const tarry_array *x) {
    tarry_dtype dtype = tarry_dtype_of(x);
    tarry_custom *c = tarry_custom_create("mine", 1, (const char *[]){"x"}, &dtype, dtype, body);
    tarry_array *result = tarry_custom_apply(c, 1, &x);
    tarry_custom_release(c);
    return result;
}

ScopedTest(nvrtc, compiles_custom_operations_of_every_dtype) {
    choose_real_nvrtc("90");
    int64_t before = tarry_stats(TARRY_STAT_COMPILES);
    for (tarry_dtype dtype = 0; dtype < tarry_dtype_count(); dtype++)
        add_to_batch(tarry_pad(customised("return x;", operand(dtype)), TARRY_DIMS(1, 1), tarry_bool(false)));
    flush_batch();
    cr_assert_eq(tarry_stats(TARRY_STAT_COMPILES), before + 2);
    tarry_array *matrix =
        customised("return erff(x) + max(x, 1.0f);", stored(TARRY_FLOAT32, TARRY_DIMS(256, 256)));
    check_compiles_as("reduce", tarry_sum(matrix, TARRY_DIMS(1), false));
}

/* An SVD has all of a QR in it. The large matrix has the kernels around cuSOLVER. */
ScopedTest(nvrtc, compiles_the_decompositions) {
    skip_if_sanitized();
    choose_real_nvrtc("90");
    setenv("TARRY_CUSOLVER", TARRY_STANDIN_LIBRARIES, 1);
    tarry_array *small = stored(TARRY_COMPLEX64, TARRY_DIMS(9, 3, 3)), *u, *values;
    check_ok(tarry_svd(small, TARRY_LINALG_UNCHECKED, &u, NULL, NULL));
    check_compiles_showing(TARRY_EXPLAIN_SOURCE, "OPERATION svd", u);
    check_ok(tarry_eigh(stored(TARRY_FLOAT64, TARRY_DIMS(9, 70, 70)), TARRY_LINALG_UNCHECKED, &values, NULL));
    check_compiles_showing(TARRY_EXPLAIN_SOURCE, "OPERATION eigh", values);
    check_compiles_showing(TARRY_EXPLAIN_SOURCE, "OPERATION solve", tarry_det(small));
    check_compiles_showing(TARRY_EXPLAIN_SOURCE, "copy.cuh",
                           tarry_det(stored(TARRY_FLOAT32, TARRY_DIMS(40, 40))));
}

ScopedTest(nvrtc, a_body_that_may_not_return_is_an_error) {
    choose_real_nvrtc("90");
    if (tarry_device_query(tarry_current_device(), TARRY_DEVICE_COMPILER_VERSION) < 12040)
        cr_skip_test("NVRTC notices from 12.4 on");
    check_fails(tarry_eval(customised("if (x)\n    return 1;", operand(TARRY_INT32))), TARRY_ERROR_COMPILE,
                "mine(3): error");
}

ScopedTest(nvrtc, warnings_do_not_crowd_out_the_first_error) {
    choose_real_nvrtc("90");
    char body[4096];
    int used = 0;
    for (int line = 1; line <= 100; line++)
        used += sprintf(body + used, "x = x / 0;\n");
    sprintf(body + used, "return missing;");
    check_fails(tarry_eval(customised(body, operand(TARRY_INT32))), TARRY_ERROR_COMPILE, "mine(101): error");
}

static void check_module_compiles(const char *source, int count, const char *const *options) {
    tarry_module *m = tarry_module_compile(tarry_current_device(), source, count, options);
    check_ok(m);
    tarry_module_release(m);
}

Test(nvrtc, a_modules_options_take_the_place_of_tarrys) {
    choose_real_nvrtc("90");
    check_module_compiles("static_assert(__cplusplus > 201703L && N == 4);", 4,
                          (const char *[]){"-std=c++20", "--fmad=true", "-arch=sm_90", "-DN=4"});
    check_fails(tarry_module_compile(tarry_current_device(), "", 1, (const char *[]){"--nonsense"}),
                TARRY_ERROR_COMPILE, "--nonsense");
    check_fails(tarry_module_compile(tarry_current_device(), "", 1, (const char *[]){"-arch=compute_90"}),
                TARRY_ERROR_COMPILE, "no machine code");
}

ScopedTest(nvrtc, takes_source_as_windows_editors_save_it) {
    choose_real_nvrtc("90");
    check_module_compiles("\xEF\xBB\xBF#define N \\\r\n 4\r\n// caf\xE9\r\nstatic_assert(N == 4);\r\n", 0,
                          NULL);
    check_ok(
        tarry_eval(customised("\xEF\xBB\xBFint y = \\\r\n x;\r\nreturn y; // last", operand(TARRY_INT32))));
    check_fails(tarry_eval(customised("\xEF\xBB\xBF\r\n\r\nreturn missing;", operand(TARRY_INT32))),
                TARRY_ERROR_COMPILE, "mine(3): error");
}

/* The smallest edition has all of the interpreter's own code, and other tests compile every function. */
static void compiles_the_interpreter(void) {
    check_ok(tarry_set_gpu_mode(TARRY_GPU_INTERPRET));
    check_compiles_as(", interpreted", tarry_exp(stored(TARRY_FLOAT32, TARRY_DIMS(2))));
}

ScopedTest(nvrtc, compiles_the_interpreter) {
    skip_if_sanitized();
    choose_real_nvrtc("75");
    compiles_the_interpreter();
}

#ifdef TARRY_STANDIN_HIP
ScopedTest(hiprtc, compiles_the_interpreter) {
    choose_real_hiprtc("gfx90a", GFX90A_DTYPES);
    compiles_the_interpreter();
}
#endif

static void ignore_signal(int number, siginfo_t *details, void *context) {
    (void)number, (void)details, (void)context;
}

Test(nvrtc, leaves_the_programs_signal_handlers_as_they_were) {
    choose_real_nvrtc("90");
    const int signals[] = {SIGINT, SIGTERM, SIGXFSZ}, flags = SA_SIGINFO | SA_ONSTACK;
    struct sigaction action = {.sa_sigaction = ignore_signal, .sa_flags = flags};
    for (int i = 0; i < 3; i++)
        cr_assert_eq(sigaction(signals[i], &action, NULL), 0);
    check_module_compiles("", 0, NULL);
    for (int i = 0; i < 3; i++) {
        cr_assert_eq(sigaction(signals[i], NULL, &action), 0);
        cr_assert_eq(action.sa_sigaction, ignore_signal);
        cr_assert_eq(action.sa_flags & (flags | SA_RESTART), flags);
    }
}

static atomic_bool compiled;

static void *interrupt_until_compiled(void *unused) {
    for (; !compiled; usleep(200))
        raise(SIGINT);
    return unused;
}

Test(nvrtc, survives_ctrl_c_during_its_first_compile) {
    choose_real_nvrtc("90");
    const struct sigaction action = {.sa_sigaction = ignore_signal, .sa_flags = SA_SIGINFO};
    cr_assert_eq(sigaction(SIGINT, &action, NULL), 0);
    pthread_t user;
    cr_assert_eq(pthread_create(&user, NULL, interrupt_until_compiled, NULL), 0);
    check_module_compiles("", 0, NULL);
    compiled = true;
    pthread_join(user, NULL);
}

static void *watch_stack_limit(void *highest) {
    for (struct rlimit now; !compiled && getrlimit(RLIMIT_STACK, &now) == 0; usleep(100))
        if (now.rlim_cur > *(rlim_t *)highest)
            *(rlim_t *)highest = now.rlim_cur;
    return NULL;
}

Test(nvrtc, leaves_the_stack_limit_alone_while_it_compiles) {
    choose_real_nvrtc("90");
    cr_assert_eq(setrlimit(RLIMIT_STACK, &(struct rlimit){4 << 20, 8 << 20}), 0);
    rlim_t highest = 0;
    pthread_t watcher;
    cr_assert_eq(pthread_create(&watcher, NULL, watch_stack_limit, &highest), 0);
    check_module_compiles("", 0, NULL);
    compiled = true;
    pthread_join(watcher, NULL);
    cr_assert_leq(highest, 4 << 20);
}

static void *compile_long_chain(void *x) {
    tarry_scope scope = tarry_scope_open();
    tarry_array *y = x;
    for (int i = 0; i < 190; i++)
        y = i % 2 ? tarry_negative(y) : tarry_square(y);
    tarry_status status = tarry_eval(y);
    tarry_scope_close(scope);
    return status == TARRY_OK ? x : NULL;
}

ScopedTest(nvrtc, compiles_on_a_thread_with_a_small_stack) {
    skip_if_sanitized();
    choose_real_nvrtc("90");
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    pthread_t thread;
    void *result = NULL;
    cr_assert_eq(pthread_create(&thread, &small, compile_long_chain, operand(TARRY_FLOAT32)), 0);
    pthread_join(thread, &result);
    cr_assert_not_null(result);
}

ScopedTest(nvrtc, work_too_large_for_any_grid_is_an_error) {
    choose_real_nvrtc("90");
    void *signal;
    check_ok(tarry_data_mutable(stored(TARRY_BOOL, TARRY_DIMS(1 << 18)), &signal, (int64_t[1]){0}));
    tarry_array *windows =
        tarry_wrap(signal, tarry_current_device(), TARRY_BOOL, TARRY_DIMS(1 << 15, 1 << 16, 1 << 16),
                   (int64_t[]){1, 1, 1}, true, NULL, NULL);
    check_fails(tarry_eval(tarry_any(windows, TARRY_DIMS(2), false)), TARRY_ERROR_SHAPE,
                "2147483648 thread blocks");
}

static void write_header(const char *text) {
    FILE *file = fopen("mine.h", "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

Test(nvrtc, a_changed_header_is_not_hidden_by_the_cache, .init = scratch_enter, .fini = scratch_leave) {
    choose_real_nvrtc("90");
    setenv("TARRY_CACHE_DIR", "cache", 1);
    unsetenv("TARRY_CACHE_BYTES");
    const char *source = "#include <mine.h>", *option = "-I.";
    write_header("__device__ int value;");
    check_module_compiles(source, 1, &option);
    write_header("#error changed");
    check_fails(tarry_module_compile(tarry_current_device(), source, 1, &option), TARRY_ERROR_COMPILE,
                "changed");
}

#ifdef TARRY_STANDIN_HIP
ScopedTest(hiprtc, compiles_a_custom_operation_in_several_grids) {
    choose_real_hiprtc("gfx90a", GFX90A_DTYPES);
    setenv("TARRY_STANDIN_GRID_THREADS", "1024", 1);
    tarry_array *x = stored(TARRY_FLOAT32, TARRY_DIMS(1 << 16));
    check_compiles(1, (const tarry_array *[]){customised("return erff(x) + max(sqrtf(x), 1.0f);", x)});
}

ScopedTest(hiprtc, a_body_that_may_not_return_is_an_error) {
    choose_real_hiprtc("gfx90a", GFX90A_DTYPES);
    check_fails(tarry_eval(customised("if (x)\n    return 1;", operand(TARRY_INT32))), TARRY_ERROR_COMPILE,
                "mine:3:1: error");
}

Test(hiprtc, compiles_a_module_for_the_devices_architecture_alone) {
    choose_real_hiprtc("gfx1030", GFX1030_DTYPES);
    check_module_compiles("static_assert(warpSize == 32 && N == 4);", 1, (const char *[]){"-DN=4"});
    check_fails(tarry_module_compile(tarry_current_device(), "", 1, (const char *[]){"--offload-arch=gfx1"}),
                TARRY_ERROR_ARGUMENT, "--offload-arch=gfx1");
}
#endif

ScopedTest(nvrtc, makes_ptx_for_a_gpu_that_it_does_not_know) {
    choose_real_nvrtc("990");
    check_compiles_as("linear", tarry_square(operand(TARRY_FLOAT32)));
    check_module_compiles("", 0, NULL);
}

ScopedTest(nvrtc, is_found_with_no_setting) {
    choose_real_nvrtc("90");
    unsetenv("TARRY_NVRTC");
    check_compiles_as("linear", tarry_square(operand(TARRY_FLOAT32)));
}

static tarry_stat expected_origin;

static void get_one_kernel(void) {
    child_require(tarry_eval(tarry_square(operand(TARRY_FLOAT32))) == TARRY_OK);
    child_require(tarry_stats(expected_origin) == 1);
}

static void check_new_process_counts(tarry_stat origin) {
    setenv("TARRY_CACHE_DIR", "cache", 1);
    unsetenv("TARRY_CACHE_BYTES");
    expected_origin = origin;
    check_child_succeeds(get_one_kernel);
}

Test(nvrtc, architectures_and_compilers_share_no_cache_entry, .init = scratch_enter, .fini = scratch_leave) {
    choose_real_nvrtc("75");
    check_new_process_counts(TARRY_STAT_COMPILES);
    choose_real_nvrtc("90");
    check_new_process_counts(TARRY_STAT_COMPILES);
    check_new_process_counts(TARRY_STAT_DISK_CACHE_HITS);

    setenv("TARRY_NVRTC", TARRY_STANDIN_NVRTC, 1);
    unsetenv("TARRY_STANDIN_REAL_CUBINS");
    setenv("TARRY_STANDIN_NVRTC_VERSION", "12010", 1);
    check_new_process_counts(TARRY_STAT_COMPILES);
    setenv("TARRY_STANDIN_NVRTC_VERSION", "12000", 1);
    check_new_process_counts(TARRY_STAT_COMPILES);
}

#endif
