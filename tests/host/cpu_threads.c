/* The CPU back end's threads. Each test is a fresh process, so it can size the pool before first use. */
#include <glob.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.h"

enum { ROWS = 1021, COLUMNS = 1531, CALLERS = 6 };

/* Computes transpose(x) + shift, large enough for several threads. Asserts nothing, so any thread may call
 * it. */
static bool computes_large_sum(int32_t shift) {
    size_t count = (size_t)ROWS * COLUMNS;
    int32_t *data = malloc(count * sizeof *data);
    for (size_t i = 0; i < count; i++)
        data[i] = (int32_t)i;
    tarry_scope scope = tarry_scope_open();
    tarry_array *x = tarry_from_host(data, TARRY_INT32, TARRY_DIMS(ROWS, COLUMNS));
    tarry_array *sum = tarry_add(tarry_permute_dims(x, TARRY_DIMS(1, 0)), tarry_int(shift));
    bool right = tarry_to_host(sum, TARRY_INT32, data, count * sizeof *data) == TARRY_OK;
    tarry_scope_close(scope);
    for (size_t i = 0; i < count; i++)
        right &= data[i] == (int32_t)(i % ROWS * COLUMNS + i / ROWS) + shift;
    free(data);
    return right;
}

/* Counts the pool's threads, by name, leaving out those that do not block all the signals in `blocked`. */
static int count_workers(unsigned long long blocked) {
    glob_t found;
    if (glob("/proc/self/task/*/status", 0, NULL, &found))
        return -1;
    int count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char status[4096] = "";
        FILE *file = fopen(found.gl_pathv[i], "r");
        if (file && fread(status, 1, sizeof status - 1, file) && strstr(status, "tarry-worker"))
            count += (strtoull(strstr(status, "SigBlk:") + strlen("SigBlk:"), NULL, 16) & blocked) == blocked;
        if (file)
            fclose(file);
    }
    globfree(&found);
    return count;
}

static void check_pool(const char *setting, int workers) {
    setenv("TARRY_THREADS", setting, 1);
    cr_assert(computes_large_sum(7), "%s", tarry_last_error());
    cr_assert_eq(count_workers(0), workers);
}

ScopedTest(cpu_threads, one_thread_means_no_pool) { check_pool("1", 0); }

ScopedTest(cpu_threads, the_caller_is_one_of_the_threads_asked_for) { check_pool("3", 2); }

ScopedTest(cpu_threads, the_default_follows_the_affinity_mask) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    check_pool("", 0);
}

ScopedTest(cpu_threads, small_arrays_start_no_threads) {
    setenv("TARRY_THREADS", "4", 1);
    check_ok(
        tarry_eval(tarry_exp(tarry_linspace(tarry_float(0), tarry_float(1), 5000, TARRY_FLOAT32, true))));
    cr_assert_eq(count_workers(0), 0);
}

ScopedTest(cpu_threads, workers_leave_signals_to_the_callers_threads) {
    check_pool("3", 2);
    cr_assert_eq(count_workers(1ULL << (SIGINT - 1) | 1ULL << (SIGTERM - 1) | 1ULL << (SIGCHLD - 1)), 2);
    sigset_t own;
    pthread_sigmask(SIG_BLOCK, NULL, &own);
    cr_assert_not(sigismember(&own, SIGINT));
}

ScopedTest(cpu_threads, copies_and_fills_split_among_threads_cover_every_byte) {
    setenv("TARRY_THREADS", "3", 1);
    enum { BYTES = (5 << 20) + 4099 };
    uint8_t *data = malloc(BYTES);
    for (int i = 0; i < BYTES; i++)
        data[i] = (uint8_t)(i % 251);
    tarry_array *copy = tarry_copy(tarry_from_host(data, TARRY_UINT8, TARRY_DIMS(BYTES)));
    check_ok(tarry_eval(copy));
    check_elements(copy, TARRY_UINT8, TARRY_DIMS(BYTES), data);
    check_ok(tarry_assign(copy, TARRY_DIMS(1, -1, 1), tarry_int(9)));
    memset(data + 1, 9, BYTES - 2);
    check_elements(copy, TARRY_UINT8, TARRY_DIMS(BYTES), data);
    free(data);
}

typedef struct caller {
    pthread_t thread;
    int32_t shift;
    bool right;
} caller;

static void *call_twice(void *argument) {
    caller *self = argument;
    self->right = computes_large_sum(self->shift) && computes_large_sum(-self->shift);
    return NULL;
}

ScopedTest(cpu_threads, many_callers_with_small_stacks_share_one_pool) {
    setenv("TARRY_THREADS", "4", 1);
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 256 << 10);
    caller callers[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        callers[i].shift = i + 1;
        cr_assert_eq(pthread_create(&callers[i].thread, &small_stack, call_twice, &callers[i]), 0);
    }
    for (int i = 0; i < CALLERS; i++) {
        pthread_join(callers[i].thread, NULL);
        cr_assert(callers[i].right, "caller %d", i);
    }
    pthread_attr_destroy(&small_stack);
    cr_assert_eq(count_workers(0), 3);
}

ScopedTest(cpu_threads, a_forked_child_starts_a_pool_of_its_own) {
#ifdef __SANITIZE_THREAD__
    cr_skip_test("ThreadSanitizer cannot start threads after a fork");
#endif
    check_pool("3", 2);
    pid_t child = fork();
    if (child == 0)
        _exit(count_workers(0) == 0 && computes_large_sum(1) && count_workers(0) == 2 ? 0 : 1);
    int status = -1;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert_eq(status, 0);
    cr_assert(computes_large_sum(2));
}
