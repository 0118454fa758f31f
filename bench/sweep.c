/* Random layouts, as a share of copy bandwidth. TARRY_SWEEP_SEED picks the cases; each gets a line. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "layout.h"

enum { CASES = 300, CHECKERS = 12, CALLS = 4 };

static layout cases[CASES];

typedef struct run {
    const layout *layout;
    const tarry_array *input;
} run;

static double expected(const void *c, const int64_t *index) { return layout_expected(c, index); }

/* Checking a case also compiles its kernel, so several threads do it. */
static void *check_cases(void *next) {
    for (int number; (number = (*(atomic_int *)next)++) < CASES;) {
        tarry_scope scope = tarry_scope_open();
        tarry_array *input = layout_input(&cases[number]);
        require_ok(tarry_eval(input));
        tarry_array *result = layout_record(&cases[number], input);
        require_ok(tarry_eval(result));
        if (!samples_agree(result, expected, &cases[number])) {
            layout_print(stderr, &cases[number]);
            require(false, " is wrong");
        }
        tarry_scope_close(scope);
    }
    return NULL;
}

static void run_once(void *context) {
    const run *r = context;
    tarry_scope scope = tarry_scope_open();
    require_ok(tarry_eval(layout_record(r->layout, r->input)));
    tarry_scope_close(scope);
}

static double measure(const layout *c, double copy) {
    tarry_scope scope = tarry_scope_open();
    run r = {c, layout_input(c)};
    require_ok(tarry_eval(r.input));
    double share = (double)layout_bytes(c) / time_calls(CALLS, run_once, &r) / copy;

    char *plan = tarry_explain(layout_record(c, r.input), TARRY_EXPLAIN_PLAN), loop[16];
    const char *kernel = plan ? strstr(plan, "kernel 1:") : NULL;
    require(kernel && sscanf(kernel, "kernel 1: %*s %15s", loop) == 1, "a case has no kernel");
    printf("case %.3f %-11s ", share, loop);
    layout_print(stdout, c);
    putchar('\n');
    tarry_free_text(plan);
    tarry_scope_close(scope);
    return share;
}

void bench_sweep(void) {
    if (!wanted("sweep"))
        return;
    const char *seed = getenv("TARRY_SWEEP_SEED");
    for (int number = 0; number < CASES; number++)
        cases[number] = layout_random(seed ? strtoull(seed, NULL, 10) : 1, number);
    atomic_int next = 0;
    pthread_t checkers[CHECKERS];
    for (int i = 0; i < CHECKERS; i++)
        require(!pthread_create(&checkers[i], NULL, check_cases, &next), "cannot start a thread");
    for (int i = 0; i < CHECKERS; i++)
        pthread_join(checkers[i], NULL);

    double copy = copy_bandwidth(), shares[CASES];
    for (int number = 0; number < CASES; number++)
        shares[number] = measure(&cases[number], copy);
    double middle = median(shares, CASES); /* which sorts them */
    report("sweep, median", middle * copy / 1e9, "GB/s", middle, 0.92);
    report("sweep, tenth percentile", shares[CASES / 10] * copy / 1e9, "GB/s", shares[CASES / 10], 0);
    report("sweep, worst", shares[0] * copy / 1e9, "GB/s", shares[0], 0.60);
}
