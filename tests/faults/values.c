/* Faults while values are recorded, evaluated, written, shown and saved. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trial.h"

static tarry_array *watched_row(int count, const int32_t *values) {
    tarry_array *x;
    ATTEMPT(x = plain_row(count, values));
    trial_watch(x, count, values);
    return x;
}

FaultTest(graphs_of_views_survive_faults) {
    tarry_array *x = watched_row(INTS(1, 2, 3, 4)), *turned, *zeros, *sum, *top;
    ATTEMPT(turned = tarry_permute_dims(tarry_reshape(x, TARRY_DIMS(2, 2)), TARRY_DIMS(1, 0)));
    const tarry_array *pieces[9];
    ATTEMPT(pieces[0] = tarry_add(tarry_scale(tarry_reshape(turned, TARRY_DIMS(1, 4)), 10), tarry_int(1)));
    ATTEMPT(pieces[1] = tarry_roll(tarry_eye(1, 4, 0, TARRY_INT32), 1, 1));
    for (int i = 2; i < 9; i++)
        pieces[i] = pieces[1];
    ATTEMPT(zeros =
                tarry_tile(tarry_subtract(tarry_arange(tarry_int(0), tarry_int(4), tarry_int(1), TARRY_INT32),
                                          tarry_linspace(tarry_int(0), tarry_int(3), 4, TARRY_INT32, true)),
                           TARRY_DIMS(9, 1)));
    ATTEMPT(sum = tarry_add(tarry_concat(9, pieces, 0), zeros));
    ATTEMPT(tarry_eval_many(2, (const tarry_array *[]){sum, zeros}));
    ATTEMPT(top = tarry_fit(sum, TARRY_DIMS(2, 4), tarry_int(0)));
    ATTEMPT_READ(top, INTS(11, 31, 21, 41, 0, 1, 0, 0));
}

FaultTest(a_chain_that_is_cut_as_it_is_recorded_survives_faults) {
    tarry_array *x = watched_row(INTS(1, 2)), *sum = x, *next;
    for (int i = 0; i < 26; i++, sum = next)
        ATTEMPT(next = tarry_add(sum, tarry_flip(x, TARRY_DIMS(0))));
    ATTEMPT_READ(sum, INTS(53, 28));
}

FaultTest(writes_survive_faults) {
    tarry_array *x = watched_row(INTS(1, 2, 3, 4)), *twin, *head, *doubled;
    ATTEMPT(twin = tarry_retain(x));
    trial_watch(twin, INTS(1, 2, 3, 4));
    ATTEMPT(tarry_assign(x, TARRY_DIMS(0, 1, 1), tarry_int(7)));
    trial_watch(x, INTS(7, 2, 3, 4));

    ATTEMPT(head = tarry_slice(x, TARRY_DIMS(0, 2, 1)));
    trial_watch(head, INTS(7, 2));
    ATTEMPT(tarry_assign(x, TARRY_DIMS(1, 3, 1), head));
    trial_watch(x, INTS(7, 7, 2, 4));

    ATTEMPT(doubled = tarry_scale(x, 2));
    trial_watch(doubled, INTS(14, 14, 4, 8));
    ATTEMPT(tarry_scale_inplace(x, 3));
    trial_watch(x, INTS(21, 21, 6, 12));
    ATTEMPT(tarry_scale_inplace(x, -1));
    trial_watch(x, INTS(-21, -21, -6, -12));
    ATTEMPT(tarry_copy_into(twin, doubled));
    trial_watch(twin, INTS(14, 14, 4, 8));
    ATTEMPT_READ(x, INTS(-21, -21, -6, -12));
    ATTEMPT_READ(twin, INTS(14, 14, 4, 8));
    ATTEMPT_READ(head, INTS(7, 2));
}

FaultTest(reductions_and_gathers_survive_faults) {
    enum { LONG_ROW = 1 << 16 };
    tarry_array *x = watched_row(INTS(1, 5, 2, 9, 4, 6)), *rows, *y;
    ATTEMPT(rows = tarry_reshape(x, TARRY_DIMS(2, 3)));
    ATTEMPT(y = tarry_subtract(rows, tarry_max(rows, TARRY_DIMS(1), true)));
    ATTEMPT_READ(y, INTS(-4, 0, -3, 0, -5, -3));
    ATTEMPT(y = tarry_take(x, plain_row(INTS(5, -3)), 0, TARRY_INDEX_CHECKED));
    ATTEMPT_READ(y, INTS(6, 9));

    int64_t total = 0;
    ATTEMPT(y = tarry_arange(tarry_int(0), tarry_int(LONG_ROW), tarry_int(1), TARRY_INT64));
    ATTEMPT(tarry_get_scalar(tarry_sum(y, TARRY_ALL_AXES, false), TARRY_INT64, &total));
    require(total == (int64_t)LONG_ROW * (LONG_ROW - 1) / 2);
}

/* The long sort runs in the memory of its keys, which a fault leaves half sorted. */
FaultTest(sorts_and_searches_survive_faults) {
    enum { LONG_ROW = 4100 };
    tarry_array *x = watched_row(INTS(5, 1, 9, 4)), *keys, *y, *places;
    ATTEMPT(tarry_top_k(x, 2, 0, true, &y, &places));
    ATTEMPT_READ(y, INTS(9, 5));
    ATTEMPT(y = tarry_cast(tarry_isin(tarry_subtract(x, tarry_int(2)), places), TARRY_INT32));
    ATTEMPT_READ(y, INTS(0, 0, 0, 1));

    ATTEMPT(tarry_unique(x, false, &keys, NULL, &places, NULL));
    ATTEMPT(y = tarry_take(keys, places, 0, TARRY_INDEX_CLIP));
    ATTEMPT_READ(y, INTS(5, 1, 9, 4));

    ATTEMPT(keys = tarry_arange(tarry_int(LONG_ROW), tarry_int(0), tarry_int(-1), TARRY_INT16));
    ATTEMPT(y = tarry_sort(keys, 0, false));
    tarry_release(keys);
    ATTEMPT(tarry_eval(y));
    ATTEMPT(places = tarry_cast(tarry_slice(y, TARRY_DIMS(0, 2, 1)), TARRY_INT32));
    ATTEMPT_READ(places, INTS(1, 2));
}

FaultTest(distinct_integers_are_counted_despite_faults) {
    enum { ENOUGH_TO_COUNT = 1 << 15 };
    tarry_array *x = watched_row(INTS(7, 4)), *many, *values;
    ATTEMPT(many = tarry_broadcast_to(x, TARRY_DIMS(ENOUGH_TO_COUNT / 2, 2)));
    ATTEMPT(tarry_unique(many, false, &values, NULL, NULL, NULL));
    ATTEMPT_READ(values, INTS(4, 7));
}

/* The scatter runs in the memory of `ground`, which only it reads. */
FaultTest(scans_scatters_and_selections_survive_faults) {
    tarry_array *x = watched_row(INTS(2, 0, 2, 1)), *ground, *y, *z;
    ATTEMPT(y = tarry_cumulative_max(x, 0, false));
    ATTEMPT_READ(y, INTS(2, 2, 2, 2));
    ATTEMPT(y = tarry_compress(x, tarry_less(x, tarry_int(2)), 0));
    ATTEMPT_READ(y, INTS(0, 1));
    ATTEMPT(z = tarry_place(x, tarry_less(x, tarry_int(2)), 0, tarry_repeat_each(y, y, 0)));
    ATTEMPT_READ(z, INTS(2, 1, 2, 1));
    ATTEMPT(z = tarry_negative(tarry_compress(x, tarry_less(x, tarry_int(2)), 0)));
    ATTEMPT(y = tarry_place(x, tarry_less(x, tarry_int(2)), 0, z));
    ATTEMPT_READ(y, INTS(2, 0, 2, -1));
    ATTEMPT(y = tarry_cast(tarry_histogram(x, tarry_cumulative_sum(x, 0, true), false), TARRY_INT32));
    ATTEMPT_READ(y, INTS(2, 0, 2, 0));

    ATTEMPT(ground = tarry_cast(x, TARRY_FLOAT32));
    ATTEMPT(tarry_eval(ground));
    ATTEMPT(
        y = tarry_put(ground, 1, (const tarry_array *[]){x}, 0, x, TARRY_COMBINE_ADD, TARRY_INDEX_CHECKED));
    tarry_release(ground);
    ATTEMPT(x = tarry_cast(y, TARRY_INT32));
    ATTEMPT_READ(x, INTS(2, 1, 6, 1));
}

static void remove_file(char *path) { unlink(path); }

FaultTest(files_and_text_survive_faults) {
    static char path[64];
    snprintf(path, sizeof path, "/tmp/tarry-test-%d.npy", (int)getpid());
    DEFER(remove_file, path);
    tarry_array *x = watched_row(INTS(1, 2, 3, 4)), *loaded;
    ATTEMPT(tarry_save(path, x));
    ATTEMPT(loaded = tarry_load(path));
    ATTEMPT_READ(loaded, INTS(1, 2, 3, 4));
    char *text;
    ATTEMPT(text = tarry_to_string(x));
    require(strcmp(text, "[1 2 3 4]") == 0);
    tarry_free_text(text);
}

/* Text this long makes its buffer grow. */
FaultTest(a_long_explanation_is_whole_or_fails) {
    enum { STEPS = 150 };
    tarry_array *x = tarry_eye(2, 2, 0, TARRY_INT32);
    for (int i = 0; i < STEPS; i++)
        x = tarry_add(x, x);
    char *whole = tarry_explain(x, TARRY_EXPLAIN_GRAPHVIZ), *text;
    DEFER(tarry_free_text, whole);
    require(whole && strlen(whole) > BUFSIZ);
    ATTEMPT(text = tarry_explain(x, TARRY_EXPLAIN_GRAPHVIZ));
    require(strcmp(text, whole) == 0);
    tarry_free_text(text);
    ATTEMPT(text = tarry_explain(tarry_square(tarry_eye(2, 2, 0, TARRY_INT32)), TARRY_EXPLAIN_SOURCE));
    tarry_free_text(text);
}

/* Large enough for the pool's threads, which may fail to start, and for a block that is kept for reuse. */
static void compute_on_threads(void) {
    require_ok(tarry_set_device(tarry_device_get("cpu")));
    tarry_array *x, *samples;
    ATTEMPT(x = tarry_copy(tarry_full(TARRY_DIMS(4 << 20), tarry_int(7), TARRY_UINT8)));
    ATTEMPT(tarry_eval(x));
    ATTEMPT(samples = tarry_slice(x, TARRY_DIMS(1 << 19, TARRY_END, 1 << 20)));
    ATTEMPT_READ(samples, INTS(7, 7, 7, 7));
}

PlainTest(starting_the_pool_survives_faults) {
    setenv("TARRY_THREADS", "3", 1);
    trials_run_fresh(compute_on_threads);
}
