/* Large pipelines, as a share of the bandwidth of a device-to-device copy. */
#include <math.h>

#include "bench.h"

enum { M = 1 << 20, MAX_RANK = 6, PERIOD = 251 };

typedef struct workload {
    const char *name;
    double target;

    tarry_array *(*record)(const struct workload *w, const tarry_array *x);
    double (*expected)(const struct workload *w, const int64_t *index);
    tarry_dtype from, to;
    int rank;
    enum { READS_ALL, READS_AS_MUCH_AS_IT_WRITES } reads;
    int64_t shape[MAX_RANK], axes[MAX_RANK];
} workload;

static int64_t size_of(const workload *w) {
    int64_t size = 1;
    for (int axis = 0; axis < w->rank; axis++)
        size *= w->shape[axis];
    return size;
}

/* The input holds its own row-major positions modulo a prime, as integers or, for floats, in 32nds. Every
 * dtype represents them exactly. */
static double unit_of(const workload *w) {
    return tarry_dtype_kind(w->from) == TARRY_KIND_FLOAT ? 1.0 / 32 : 1;
}

static tarry_array *make_input(const workload *w) {
    tarry_array *positions = tarry_arange(tarry_int(0), tarry_int(size_of(w)), tarry_int(1), TARRY_INT64);
    tarry_array *values = tarry_cast(tarry_remainder(positions, tarry_int(PERIOD)), w->from);
    return tarry_reshape(tarry_scale(values, unit_of(w)), w->rank, w->shape);
}

/* How many of `count` positions are congruent to `first`. */
static double repeats(int64_t count, int64_t first) { return ceil((double)(count - first) / PERIOD); }

static double input_at(const workload *w, const int64_t *index) {
    int64_t position = 0;
    for (int axis = 0; axis < w->rank; axis++)
        position = position * w->shape[axis] + index[axis];
    return (double)(position % PERIOD) * unit_of(w);
}

static tarry_array *scale(const workload *w, const tarry_array *x) { return (void)w, tarry_scale(x, 1.5); }
static double scale_at(const workload *w, const int64_t *index) { return 1.5 * input_at(w, index); }

static tarry_array *cast(const workload *w, const tarry_array *x) { return tarry_cast(x, w->to); }

static tarry_array *chained(const workload *w, const tarry_array *x) { return (void)w, chain(x); }
static double chained_at(const workload *w, const int64_t *index) { return chain_of(input_at(w, index)); }

static tarry_array *box(const workload *w, const tarry_array *x) {
    return (void)w, tarry_copy(tarry_slice(x, TARRY_DIMS(1, -1, 1, 1, -1, 1, 1, -1, 1)));
}
static double box_at(const workload *w, const int64_t *index) {
    return input_at(w, (const int64_t[MAX_RANK]){index[0] + 1, index[1] + 1, index[2] + 1});
}

static tarry_array *permute(const workload *w, const tarry_array *x) {
    return tarry_copy(tarry_permute_dims(x, w->rank, w->axes));
}
static double permute_at(const workload *w, const int64_t *index) {
    int64_t source[MAX_RANK] = {0};
    for (int axis = 0; axis < w->rank; axis++)
        source[w->axes[axis]] = index[axis];
    return input_at(w, source);
}

static const float means[] = {0.485F, 0.456F, 0.406F}, gains[] = {4.37F, 4.46F, 4.44F};
static tarry_array *mean, *gain;

static tarry_array *image_prep(const workload *w, const tarry_array *x) {
    tarry_array *unit = tarry_multiply(tarry_cast(x, TARRY_FLOAT32), tarry_float(1.0 / 255));
    tarry_array *normal = tarry_multiply(tarry_subtract(unit, mean), gain);
    return tarry_cast(tarry_permute_dims(normal, w->rank, w->axes), w->to);
}
static double image_prep_at(const workload *w, const int64_t *index) {
    return (permute_at(w, index) / 255 - means[index[1]]) * gains[index[1]];
}

/* The input's two halves stand for two arrays. */
static tarry_array *squared_error(const workload *w, const tarry_array *x) {
    tarry_array *wide = tarry_cast(x, w->to);
    tarry_array *error =
        tarry_subtract(tarry_slice_axis(wide, 0, 0, 1, 1), tarry_slice_axis(wide, 0, 1, 2, 1));
    return tarry_sum(tarry_square(error), TARRY_ALL_AXES, false);
}
static double squared_error_at(const workload *w, const int64_t *index) {
    double total = 0;
    for (int64_t i = 0; i < PERIOD; i++) {
        double error =
            input_at(w, (const int64_t[MAX_RANK]){0, i}) - input_at(w, (const int64_t[MAX_RANK]){1, i});
        total += error * error * repeats(w->shape[1], i);
    }
    return (void)index, total;
}

/* Over all axes but the last. */
static tarry_array *column_sum(const workload *w, const tarry_array *x) {
    return tarry_sum(tarry_cast(x, w->to), w->rank - 1, (const int64_t[MAX_RANK]){0, 1, 2}, false);
}
static double column_sum_at(const workload *w, const int64_t *index) {
    int64_t columns = w->shape[w->rank - 1], rows = size_of(w) / columns;
    double total = 0;
    for (int64_t row = 0; row < PERIOD; row++)
        total += (double)((row * columns + index[0]) % PERIOD) * repeats(rows, row);
    return total * unit_of(w);
}

static tarry_array *row_max(const workload *w, const tarry_array *x) {
    return (void)w, tarry_max(x, TARRY_DIMS(1), false);
}
static double row_max_at(const workload *w, const int64_t *index) {
    double most = 0;
    for (int64_t i = 0; i < w->shape[1]; i++)
        most = fmax(most, input_at(w, (const int64_t[MAX_RANK]){index[0], i}));
    return most;
}

static tarry_array *softmax(const workload *w, const tarry_array *x) {
    tarry_array *wide = tarry_cast(x, TARRY_FLOAT32);
    tarry_array *e = tarry_exp(tarry_subtract(wide, tarry_max(wide, TARRY_DIMS(-1), true)));
    return tarry_cast(tarry_divide(e, tarry_sum(e, TARRY_DIMS(-1), true)), w->to);
}
static double softmax_at(const workload *w, const int64_t *index) {
    double most = row_max_at(w, index), total = 0;
    for (int64_t i = 0; i < w->shape[1]; i++)
        total += exp(input_at(w, (const int64_t[MAX_RANK]){index[0], i}) - most);
    return exp(input_at(w, index) - most) / total;
}

#define U8 TARRY_UINT8
#define F16 TARRY_FLOAT16
#define F32 TARRY_FLOAT32
#define PERMUTE(name, target, dtype) name, target, permute, permute_at, dtype, dtype

static const workload workloads[] = {
    {"scale_f32", 0.95, scale, scale_at, F32, F32, 1, .shape = {256L * M}},
    {"cast_uint8_float32", 0.95, cast, input_at, U8, F32, 1, .shape = {256L * M}},
    {"chain_u8_f16", 0.95, chained, chained_at, U8, F16, 1, .shape = {512L * M}},
    {"box_3d_f32", 0.95, box, box_at, F32, F32, 3, READS_AS_MUCH_AS_IT_WRITES, .shape = {642, 642, 642}},
    {PERMUTE("transpose_f32", 0.90, F32), 2, .shape = {16384, 16384}, .axes = {1, 0}},
    {PERMUTE("transpose_u8", 0.90, U8), 2, .shape = {32768, 32768}, .axes = {1, 0}},
    {"image_prep", 0.90, image_prep, image_prep_at, U8, F16, 4, .shape = {128, 1024, 1024, 3},
     .axes = {0, 3, 1, 2}},
    {"sq_error_f16", 0.97, squared_error, squared_error_at, F16, F32, 2, .shape = {2, 256L * M}},
    {"column_sum_f32", 0.97, column_sum, column_sum_at, F32, F32, 2, .shape = {M, 256}},
    {"short_row_max_f32", 0.97, row_max, row_max_at, F32, F32, 2, .shape = {16L * M, 12}},
    {"channel_sum_u8", 0.90, column_sum, column_sum_at, U8, F32, 4, .shape = {256, 1024, 1024, 3}},
    {"softmax_f16", 0.90, softmax, softmax_at, F16, F16, 2, .shape = {65536, 4096}},
    {PERMUTE("transpose_odd_f16", 0, F16), 2, .shape = {20011, 19997}, .axes = {1, 0}},
    {PERMUTE("nchw_nhwc_f16", 0, F16), 4, .shape = {128, 64, 224, 224}, .axes = {0, 2, 3, 1}},
    {PERMUTE("heads_f16", 0, F16), 4, .shape = {64, 2048, 32, 64}, .axes = {0, 2, 1, 3}},
    {PERMUTE("permute_6d_f32", 0, F32), 6, .shape = {24, 20, 28, 24, 20, 36}, .axes = {5, 2, 0, 4, 1, 3}},
    {PERMUTE("aos_soa_f32", 0, F32), 2, .shape = {64L * M, 3}, .axes = {1, 0}},
};

typedef struct run {
    const workload *workload;
    const tarry_array *input;
} run;

static void run_once(void *context) {
    const run *r = context;
    tarry_scope scope = tarry_scope_open();
    require_ok(tarry_eval(r->workload->record(r->workload, r->input)));
    tarry_scope_close(scope);
}

static int64_t bytes_of(const tarry_array *x) {
    return tarry_size(x) * (int64_t)tarry_dtype_size(tarry_dtype_of(x));
}

static double expected(const void *w, const int64_t *index) {
    return ((const workload *)w)->expected(w, index);
}

/* Runs the workload once to check it, and returns the bytes that it must move. */
static int64_t check(const workload *w, const tarry_array *input) {
    tarry_scope scope = tarry_scope_open();
    tarry_reset_peak();
    int64_t before = tarry_stats(TARRY_STAT_BYTES_IN_USE), launches = tarry_stats(TARRY_STAT_LAUNCHES);
    tarry_array *result = w->record(w, input);
    require_ok(tarry_eval(result));
    int64_t written = bytes_of(result);
    require(tarry_stats(TARRY_STAT_LAUNCHES) - launches == 1, "a pipeline took more than one kernel");
    int64_t partial_sums = 64 * written < bytes_of(input) ? M : 0;
    require(tarry_stats(TARRY_STAT_PEAK_BYTES) - before <= written + partial_sums,
            "a pipeline allocated more than its output");
    require(samples_agree(result, expected, w), "a result is wrong");
    tarry_scope_close(scope);
    return written + (w->reads == READS_AS_MUCH_AS_IT_WRITES ? written : bytes_of(input));
}

enum { COPY_BYTES = 1 << 30, CALLS = 20 };

static void copy_once(void *context) {
    CUdeviceptr memory = *(CUdeviceptr *)context;
    require_cuda(cuMemcpyDtoDAsync(memory, memory + COPY_BYTES, COPY_BYTES, NULL));
}

double copy_bandwidth(void) {
    CUdeviceptr memory;
    require_cuda(cuMemAlloc(&memory, 2L * COPY_BYTES));
    double bandwidth = 2.0 * COPY_BYTES / time_calls(CALLS, copy_once, &memory);
    require_cuda(cuMemFree(memory));
    return bandwidth;
}

void bench_bandwidth(void) {
    double copy = copy_bandwidth();
    report("device copy", copy / 1e9, "GB/s", 1, 0);
    for (const workload *w = workloads; w < workloads + sizeof workloads / sizeof *w; w++) {
        if (!wanted(w->name))
            continue;
        tarry_scope scope = tarry_scope_open();
        mean = tarry_from_host(means, TARRY_FLOAT32, TARRY_DIMS(3));
        gain = tarry_from_host(gains, TARRY_FLOAT32, TARRY_DIMS(3));
        run r = {w, make_input(w)};
        require_ok(tarry_eval(r.input));
        double bandwidth = (double)check(w, r.input) / time_calls(CALLS, run_once, &r);
        report(w->name, bandwidth / 1e9, "GB/s", bandwidth / copy, w->target);
        tarry_scope_close(scope);
    }
}
