/* The caller's own code: a custom operation against the same built-in expression, and a launch against the
 * driver's. */
#include "bench.h"

enum { ELEMENTS = 1 << 27, ROW = 1 << 13, CALLS = 20, LAUNCHES = 20000, THREADS = 256, ROUNDS = 5 };

typedef struct expression {
    const tarry_custom *custom; /* NULL for the built-in form */
    const tarry_array *operands[2];
    tarry_array *(*finish)(const tarry_array *x);
} expression;

static tarry_array *record(const expression *e) {
    const tarry_array *x = e->operands[0], *y = e->operands[1];
    return e->finish(e->custom ? tarry_custom_apply(e->custom, 2, e->operands)
                               : tarry_sqrt(tarry_add(tarry_multiply(x, x), tarry_multiply(y, y))));
}

static void evaluate(void *e) {
    tarry_scope scope = tarry_scope_open();
    require_ok(tarry_eval(record(e)));
    tarry_scope_close(scope);
}

static tarry_array *transposed(const tarry_array *x) {
    return tarry_copy(tarry_permute_dims(x, TARRY_DIMS(1, 0)));
}

static tarry_array *row_maxima(const tarry_array *x) { return tarry_max(x, TARRY_DIMS(1), false); }

static void require_equal(const tarry_array *a, const tarry_array *b) {
    bool equal = false;
    const tarry_array *flat = tarry_reshape(tarry_equal(a, b), TARRY_DIMS(tarry_size(a)));
    require_ok(tarry_get_scalar(tarry_all(flat, TARRY_DIMS(0), false), TARRY_BOOL, &equal));
    require(equal, "a result is wrong");
}

/* The two take turns, so that a drift of the clocks falls on both. */
static void time_pair(int calls, void (*first)(void *), void *first_context, void (*second)(void *),
                      void *second_context, double *times) {
    double rounds[2][ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        rounds[0][i] = time_calls(calls, first, first_context);
        rounds[1][i] = time_calls(calls, second, second_context);
    }
    for (int side = 0; side < 2; side++)
        times[side] = median(rounds[side], ROUNDS);
}

static tarry_array *stored_range(int first) {
    tarry_array *range =
        tarry_arange(tarry_int(first), tarry_int(first + ELEMENTS), tarry_int(1), TARRY_FLOAT32);
    tarry_array *x = tarry_reshape(range, TARRY_DIMS(ELEMENTS / ROW, ROW));
    require_ok(tarry_eval(x));
    return x;
}

static void bench_operation(const char *name, tarry_array *(*finish)(const tarry_array *)) {
    if (!wanted(name))
        return;
    tarry_scope scope = tarry_scope_open();
    tarry_custom *length = tarry_custom_create("length", 2, (const char *[]){"x", "y"},
                                               (tarry_dtype[]){TARRY_FLOAT32, TARRY_FLOAT32}, TARRY_FLOAT32,
                                               "return sqrtf(x * x + y * y);");
    require(length, tarry_last_error());
    expression built_in = {NULL, {stored_range(0), stored_range(1000)}, finish}, custom = built_in;
    custom.custom = length;
    double times[2];
    time_pair(CALLS, evaluate, &built_in, evaluate, &custom, times);
    require_equal(record(&built_in), record(&custom));
    report(name, times[1] * 1e6, "us", times[1] / times[0], -1.02);
    tarry_custom_release(length);
    tarry_scope_close(scope);
}

static const char source[] = "extern \"C\" __global__ void axpy(float a, const float *x, float *y) {\n"
                             "    y[threadIdx.x] += a * x[threadIdx.x];\n"
                             "}\n";

typedef struct axpy {
    float a;
    tarry_kernel *kernel;
    tarry_array *x, *y;
    CUfunction function;
    CUdeviceptr bare_x, bare_y;
    int launches;
} axpy;

static void launch_bare(void *context) {
    axpy *k = context;
    require_cuda(cuLaunchKernel(k->function, 1, 1, 1, THREADS, 1, 1, 0, NULL,
                                (void *[]){&k->a, &k->bare_x, &k->bare_y}, NULL));
}

static void launch_ours(void *context) {
    axpy *k = context;
    if (tarry_launch(k->kernel, TARRY_DIMS(1), TARRY_DIMS(THREADS), 0, 3,
                     (const void *[]){&k->a, k->x, k->y}))
        require(false, tarry_last_error());
    k->launches++;
}

static void bench_launch(void) {
    tarry_scope scope = tarry_scope_open();
    tarry_module *module = tarry_module_compile(tarry_current_device(), source, 0, NULL);
    axpy k = {.a = 1,
              .kernel = tarry_module_kernel(module, "axpy", "float32, const float32*, float32*"),
              .x = tarry_ones(TARRY_DIMS(THREADS), TARRY_FLOAT32),
              .y = tarry_zeros(TARRY_DIMS(THREADS), TARRY_FLOAT32)};
    compile_bare(source, "axpy", &k.function);
    require_cuda(cuMemAlloc(&k.bare_x, sizeof(float[2][THREADS])));
    require_cuda(cuMemsetD32(k.bare_x, 0, 2L * THREADS));
    k.bare_y = k.bare_x + sizeof(float[THREADS]);

    double times[2];
    time_pair(LAUNCHES, launch_bare, &k, launch_ours, &k, times);
    require_equal(k.y, tarry_int(k.launches));
    report("bare launch", times[0] * 1e6, "us", 1, 0);
    report("custom_launch", times[1] * 1e6, "us", times[1] / times[0], -1.4);
    require_cuda(cuMemFree(k.bare_x));
    tarry_kernel_release(k.kernel);
    tarry_module_release(module);
    tarry_scope_close(scope);
}

void bench_custom(void) {
    bench_operation("custom_linear", tarry_retain);
    bench_operation("custom_transposed", transposed);
    bench_operation("custom_row_max", row_maxima);
    if (wanted("custom_launch"))
        bench_launch();
}
