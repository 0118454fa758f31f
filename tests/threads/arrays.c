/* Threads that share values: reading, writing through handles of their own, and releasing one another's. */
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "crowd.h"

static tarry_array *shared;

static tarry_array *plus(const tarry_array *x, int amount) { return tarry_add(x, tarry_int(amount)); }

static void add_own_number(int k) { require_ints(plus(shared, k), INTS(11 + k, 12 + k)); }

static void share_pending(void) {
    tarry_scope scope = tarry_scope_open();
    shared = tarry_keep(plus(plain_row(INTS(1, 2)), 10));
    tarry_scope_close(scope);
}

PlainTest(sixteen_new_threads_each_evaluate_a_sum_on_one_pending_node) {
    for (int round = 0; round < 5; round++) {
        share_pending();
        crowd_run(16, round % 2, add_own_number);
        tarry_release(shared);
    }
}

static void use_in_own_way(int k) {
    const void *data;
    char *text = NULL;
    tarry_array *own = tarry_retain(shared);
    switch (k % 8) {
    case 0: require_ok(tarry_eval(shared)); break;
    case 1: require_ok(tarry_eval_many(2, (const tarry_array *[]){shared, own})); break;
    case 2: require((text = tarry_explain(shared, TARRY_EXPLAIN_PLAN))); break;
    case 3: require((text = tarry_to_string(shared)) && strcmp(text, "[11 12]") == 0); break;
    case 4: require_ok(tarry_data(shared, &data, (int64_t[1]){0})); break;
    case 5: require_ints(tarry_to_device(shared, tarry_device_get("cpu")), INTS(11, 12)); break;
    default: break;
    }
    tarry_free_text(text);
    require_ok(tarry_assign(own, TARRY_DIMS(0, 1, 1), tarry_int(k)));
    require_ints(own, INTS(k, 12));
    require_ints(shared, INTS(11, 12));
}

PlainTest(a_shared_value_is_unchanged_by_all_that_threads_do_with_it) {
    for (int round = 0; round < 20; round++) {
        share_pending();
        crowd_run(8, true, use_in_own_way);
        tarry_release(shared);
    }
}

/* A value made from what the writer's array held at one step: the pair (step, step), plus `extra`. */
typedef struct snapshot {
    tarry_array *array;
    int step, extra;
} snapshot;

enum { STEPS = 300 };
static snapshot snapshots[STEPS];
static atomic_int published, taken;

/* The writer stays just ahead, so that its writes meet reads of the same memory. */
static void write_and_publish(void) {
    for (int step = 0; step < STEPS; step++) {
        if (step % 2)
            require_ok(tarry_copy_into(shared, tarry_int(step)));
        for (int i = 0; i < 2 && step % 2 == 0; i++)
            require_ok(tarry_assign(shared, TARRY_DIMS(i, i + 1, 1), tarry_int(step)));
        int extra = step % 3;
        snapshots[step] =
            (snapshot){tarry_keep(extra ? plus(shared, extra) : tarry_retain(shared)), step, extra};
        published++;
        while (taken < published)
            sched_yield();
    }
}

static void write_or_read(int number) {
    if (number == 0)
        write_and_publish();
    for (int step; number && (step = taken) < STEPS; sched_yield()) {
        if (step >= published || !atomic_compare_exchange_strong(&taken, &step, step + 1))
            continue;
        const snapshot *s = &snapshots[step];
        require_ints(s->array, INTS(s->step + s->extra, s->step + s->extra));
        tarry_release(s->array);
    }
}

PlainTest(readers_on_other_threads_keep_their_values_while_an_array_is_written) {
    shared = plain_row(INTS(0, 0));
    crowd_run(CROWD, true, write_or_read);
    tarry_release(shared);
}

PlainTest(readers_on_other_threads_keep_their_values_while_wrapped_memory_is_written) {
    void *memory;
    require_ok(tarry_alloc(&memory, 8, TARRY_MEMORY_DEVICE, tarry_current_device()));
    shared = tarry_wrap(memory, tarry_current_device(), TARRY_INT32, TARRY_DIMS(2), NULL, false, NULL, NULL);
    crowd_run(CROWD, true, write_or_read);
    require_ints(shared, INTS(STEPS - 1, STEPS - 1));
    tarry_release(shared);
    require_ok(tarry_free(memory));
}

static tarry_array *_Atomic passed[CROWD];

static void pass_handles_on(int number) {
    for (int round = 0; round < 200; round++) {
        tarry_array *x = tarry_keep(plus(plain_row(INTS(round, round)), number));
        require(round % 2 || tarry_eval(x) == TARRY_OK);
        tarry_release(atomic_exchange(&passed[(number + round) % CROWD], x));
    }
}

PlainTest(threads_that_start_the_library_together_release_one_anothers_handles) {
    crowd_run(CROWD, true, pass_handles_on);
    require(tarry_stats(TARRY_STAT_BYTES_IN_USE) > 0);
    for (int i = 0; i < CROWD; i++)
        tarry_release(passed[i]);
}

enum { LONG_ROW = 1 << 19 };

static void read_total(int number) {
    int64_t total = 0;
    require_ok(number % 2 ? tarry_get_scalar(shared, TARRY_INT64, &total)
                          : tarry_to_host(shared, TARRY_INT64, &total, sizeof total));
    require(total == (int64_t)LONG_ROW * (LONG_ROW - 1) / 2);
}

PlainTest(threads_share_a_reduction_and_the_pool_that_computes_it) {
    setenv("TARRY_THREADS", "3", 1);
    tarry_scope scope = tarry_scope_open();
    tarry_array *x = tarry_arange(tarry_int(0), tarry_int(LONG_ROW), tarry_int(1), TARRY_INT64);
    shared = tarry_sum(x, TARRY_ALL_AXES, false);
    crowd_run(CROWD, true, read_total);
    tarry_scope_close(scope);
}

static void fail_in_own_way(int k) {
    char words[] = {'(', (char)('3' + k), ',', ')', '\0'};
    for (int round = 0; round < 100; round++) {
        require(!tarry_add(shared, tarry_zeros(TARRY_DIMS(3 + k), TARRY_INT32)));
        sched_yield();
        require(tarry_last_status() == TARRY_ERROR_SHAPE && strstr(tarry_last_error(), words));
    }
}

PlainTest(each_thread_has_its_own_error) {
    shared = plain_row(INTS(1, 2));
    crowd_run(CROWD, false, fail_in_own_way);
    require(tarry_last_status() == TARRY_OK);
    tarry_release(shared);
}
