/* Whether time and memory grow linearly: each workload runs at three sizes, each ten times the last. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

/* The arrays of the workload that is running. */
static tarry_array **pieces;

static tarry_array *stored_ones(int64_t count) {
    tarry_array *ones = tarry_copy(tarry_ones(TARRY_DIMS(count), TARRY_INT32));
    require_ok(tarry_eval(ones));
    return ones;
}

static tarry_array *element(const tarry_array *x, int64_t i) { return tarry_slice_axis(x, 0, i, i + 1, 1); }

static tarry_array *joined(int count) { return tarry_concat(count, (const tarry_array **)pieces, 0); }

/* Each workload runs in a scope, so all its handles stay alive, and gives an array whose sum is `count`. */

static tarry_array *long_chain(int count) {
    tarry_array *x = stored_ones(1);
    for (int i = 1; i < count; i++)
        x = tarry_add(x, tarry_int(1));
    return x;
}

static tarry_array *chain_of_views(int count) {
    tarry_array *x = tarry_abs(stored_ones(count));
    for (int i = 0; i < count; i++)
        x = tarry_flip(x, TARRY_DIMS(0));
    return x;
}

static tarry_array *sum_of_many(int count) {
    tarry_array *x = stored_ones(1);
    for (int i = 1; i < count; i++)
        x = tarry_add(x, stored_ones(1));
    return x;
}

static tarry_array *wide_fan(int count) {
    tarry_array *hub = tarry_abs(stored_ones(1));
    for (int i = 0; i < count; i++)
        pieces[i] = tarry_minimum(hub, tarry_int(1 + i));
    require_ok(tarry_eval_many(count, (const tarry_array **)pieces));
    return joined(count);
}

static tarry_array *write_under_readers(int count) {
    tarry_array *x = stored_ones(4 * (int64_t)count);
    for (int i = 0; i < count; i++)
        pieces[i] = element(x, i);
    for (int i = 0; i < count; i++)
        require_ok(tarry_assign(x, TARRY_DIMS(i, i + 1, 1), tarry_int(7)));
    return joined(count);
}

/* Each write meets the readers of all the elements before it, and is in the way of none. */
static tarry_array *write_beside_readers(int count) {
    tarry_array *x = stored_ones(count);
    void *data;
    require_ok(tarry_data_mutable(x, &data, (int64_t[1]){0}));
    for (int i = 0; i < count; i++) {
        require_ok(tarry_assign(x, TARRY_DIMS(i, i + 1, 1), tarry_int(1)));
        pieces[i] = element(x, i);
    }
    return joined(count);
}

static tarry_array *wrapped_rows(int count) {
    tarry_array *x = stored_ones(count);
    void *data;
    require_ok(tarry_data_mutable(x, &data, (int64_t[1]){0}));
    for (int i = 0; i < count; i++)
        pieces[i] = tarry_wrap((int32_t *)data + i, tarry_device_of(x), TARRY_INT32, TARRY_DIMS(1), NULL,
                               true, NULL, NULL);
    return joined(count);
}

static tarry_array *concatenation(int count) {
    for (int i = 0; i < count; i++)
        pieces[i] = stored_ones(1);
    return joined(count);
}

static tarry_array *stack_of_pending(int count) {
    tarry_array *x = stored_ones(count);
    for (int i = 0; i < count; i++)
        pieces[i] = tarry_abs(element(x, i));
    return tarry_stack(count, (const tarry_array **)pieces, 0);
}

static tarry_array *elements_of_concatenation(int count) {
    tarry_array *all = concatenation(count);
    for (int i = 0; i < count; i++)
        require_ok(tarry_eval(pieces[i] = tarry_abs(element(all, i))));
    return joined(count);
}

static tarry_array *samples_of_concatenation(int count) {
    tarry_array *all = concatenation(count);
    for (int i = 0; i < count; i++)
        require_ok(tarry_get_element(all, TARRY_DIMS(i), TARRY_INT32, &(int32_t){0}));
    return all;
}

/* Earlier handles are released here, or they would hold every prefix. */
static tarry_array *grow(int count, bool at_front) {
    tarry_array *x = stored_ones(1);
    for (int i = 1; i < count; i++) {
        tarry_array *one = stored_ones(1);
        tarry_array *longer =
            tarry_concat(2, (const tarry_array *[]){at_front ? one : x, at_front ? x : one}, 0);
        tarry_release(one);
        tarry_release(x);
        x = longer;
    }
    return x;
}

static tarry_array *repeated_append(int count) { return grow(count, false); }
static tarry_array *repeated_prepend(int count) { return grow(count, true); }

/* Replaces a handle, as a loop in a language that counts references does. */
static void advance(tarry_array **x, tarry_array *next) {
    tarry_release(*x);
    *x = next;
}

static tarry_array *chain_beside_concatenation(int count) {
    tarry_array *all = concatenation(count);
    require_ok(tarry_eval(long_chain(count)));
    return all;
}

/* Every stored value has been the same expression, and so have the values on it. */
static tarry_array *same_expression_again(int count) {
    tarry_array *x = stored_ones(1);
    for (int i = 0; i < count; i++) {
        tarry_array *again = tarry_negative(x);
        require_ok(tarry_eval(again));
        pieces[i] = tarry_abs(again);
    }
    return joined(count);
}

static tarry_array *recurrence(int count) {
    tarry_array *x = tarry_scale(stored_ones(count), 0);
    require_ok(tarry_assign(x, TARRY_DIMS(0, 2, 1), tarry_int(1)));
    for (int i = 2; i < count; i += 2) {
        tarry_array *before = tarry_slice_axis(x, 0, i - 2, i, 1);
        require_ok(tarry_assign(x, TARRY_DIMS(i, i + 2, 1), before));
        tarry_release(before);
    }
    return x;
}

static tarry_array *log_of_scalars(int count) {
    tarry_array *x = stored_ones(64);
    for (int i = 0; i < count; i++) {
        advance(&x, tarry_abs(x));
        pieces[i] = tarry_max(x, TARRY_ALL_AXES, true);
    }
    return joined(count);
}

static tarry_array *reads_of_a_history(int count) {
    tarry_array *x = stored_ones(256);
    for (int i = 0; i < count; i++)
        pieces[i] = x = tarry_abs(tarry_roll(x, 1, 0));
    for (int i = 0; i < count; i++)
        pieces[i] = element(pieces[i], 3);
    for (int i = 0, value; i < count; i++)
        require_ok(tarry_get_scalar(pieces[i], TARRY_INT32, &value));
    return stored_ones(count);
}

static tarry_array *loops_side_by_side(int count) {
    enum { STEPS = 20 };
    for (int i = 0; i < count / STEPS; i++)
        pieces[i] = stored_ones(1);
    for (int step = 1; step < STEPS; step++)
        for (int i = 0; i < count / STEPS; i++)
            advance(&pieces[i], tarry_add(pieces[i], tarry_int(1)));
    return joined(count / STEPS);
}

/* It can be scheduled, but not run. */
static tarry_array *chain_too_large_to_store(int count) {
    tarry_array *x = tarry_arange(tarry_int(0), tarry_int(INT64_C(1) << 50), tarry_int(1), TARRY_INT64);
    for (int i = 0; i < count; i++)
        advance(&x, tarry_add(x, tarry_int(1)));
    char *plan = tarry_explain(element(x, 0), TARRY_EXPLAIN_PLAN);
    require(plan, tarry_last_error());
    tarry_free_text(plan);
    return stored_ones(count);
}

/* Up as int32 from uint8, and down again. */
static tarry_array *round_trip(int count) {
    uint8_t *host = malloc((size_t)count);
    require(host, "out of host memory");
    for (int i = 0; i < count; i++)
        host[i] = 1;
    tarry_array *x = tarry_from_host_strided(host, TARRY_UINT8, TARRY_DIMS(count), NULL, TARRY_INT32);
    require_ok(tarry_to_host(x, TARRY_UINT8, host, (size_t)count));
    free(host);
    return x;
}

typedef struct workload {
    const char *name;
    tarry_array *(*run)(int count);
    int smallest;
} workload;

typedef struct cost {
    double seconds, bytes; /* per item */
} cost;

static double heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

/* Memory is the heap's growth while the handles are alive, and the peak of array memory. */
static cost measure(const workload *w, int count) {
    require_ok(tarry_trim(tarry_current_device()));
    tarry_reset_peak();
    double before = heap_bytes() + (double)tarry_stats(TARRY_STAT_BYTES_IN_USE), start = seconds_now();
    tarry_scope scope = tarry_scope_open();
    int64_t sum = 0;
    require_ok(tarry_get_scalar(tarry_sum(w->run(count), TARRY_ALL_AXES, false), TARRY_INT64, &sum));
    require(sum == count, "a result is wrong");
    double paused = seconds_now(); /* counting the heap walks its free lists */
    double bytes = heap_bytes() + (double)tarry_stats(TARRY_STAT_PEAK_BYTES) - before;
    start += seconds_now() - paused;
    tarry_scope_close(scope);
    return (cost){(seconds_now() - start) / count, bytes / count};
}

/* The ratios are to the cost per item at a tenth of the size. Quadratic growth would make them 10. A run of
 * nearly the same size compiles the kernels. One of the same size would leave its schedule in the cache too,
 * but only if that is small. */
static void compare_sizes(const workload *w) {
    cost last = {0};
    for (int count = w->smallest; count <= 100 * w->smallest; count *= 10) {
        measure(w, count - 20);
        cost now = measure(w, count);
        char name[64];
        snprintf(name, sizeof name, "%s, %.0e", w->name, (double)count);
        report(name, now.seconds * 1e9, "ns", last.seconds ? now.seconds / last.seconds : 1, -3);
        report("  memory", now.bytes, "B", last.bytes ? now.bytes / last.bytes : 1, -3);
        last = now;
    }
}

static void compare_on(const char *device) {
    enum { FEWEST = 1000 };
    static const workload workloads[] = {{"chain", long_chain, FEWEST},
                                         {"views", chain_of_views, FEWEST},
                                         {"sum of many", sum_of_many, FEWEST},
                                         {"fan", wide_fan, FEWEST},
                                         {"write under views", write_under_readers, FEWEST},
                                         {"write beside views", write_beside_readers, FEWEST},
                                         {"wrapped rows", wrapped_rows, FEWEST},
                                         {"concat", concatenation, FEWEST},
                                         {"stack", stack_of_pending, FEWEST},
                                         {"split a concat", elements_of_concatenation, FEWEST},
                                         {"sample a concat", samples_of_concatenation, FEWEST},
                                         {"append", repeated_append, FEWEST},
                                         {"prepend", repeated_prepend, FEWEST},
                                         {"chain beside a concat", chain_beside_concatenation, FEWEST},
                                         {"same again", same_expression_again, FEWEST},
                                         {"recurrence", recurrence, FEWEST},
                                         {"log", log_of_scalars, FEWEST},
                                         {"reads of a history", reads_of_a_history, FEWEST},
                                         {"side by side", loops_side_by_side, FEWEST},
                                         {"too large to store", chain_too_large_to_store, FEWEST},
                                         {"round trip", round_trip, 2000000}};
    tarry_device *before = tarry_current_device();
    require_ok(tarry_set_device(tarry_device_get(device)));
    printf("per item, on %s\n", device);
    pieces = calloc(100 * (size_t)FEWEST, sizeof(tarry_array *));
    require(pieces, "out of host memory");
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        compare_sizes(&workloads[i]);
    free(pieces);
    require_ok(tarry_set_device(before));
}

void bench_scaling(void) {
    if (wanted("scaling on cpu"))
        compare_on("cpu");
    if (wanted("scaling on cuda"))
        compare_on("cuda:0");
}
