/* Threads that come and go leave their compiles and loads to deputies. */
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/deputy.h"
#include "base/error.h"
#include "support/plain.h"

enum { CROWD = 20 };

static void run_threads(int count, void *(*body)(void *)) {
    pthread_t threads[CROWD];
    for (int i = 0; i < count; i++)
        require(pthread_create(&threads[i], NULL, body, NULL) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static atomic_int threads_seen, arrivals;

static tarry_status count_thread(void *runs) {
    static _Thread_local bool seen;
    threads_seen += !seen;
    seen = true;
    ++*(int *)runs;
    return TARRY_OK;
}

static void *be_counted(void *unused) {
    int runs = 0;
    require_ok(deputy_run(DUTY_COMPILE, count_thread, &runs));
    require(runs == 1);
    return unused;
}

static void pass_the_first_threads(void) {
    for (int i = 0; i < DEPUTY_FIRST_THREADS; i++)
        run_threads(1, be_counted);
}

PlainTest(few_threads_ever_run_what_deputies_are_given) {
    pass_the_first_threads();
    for (int i = 0; i < 50; i++)
        run_threads(1, be_counted);
    require(threads_seen == DEPUTY_FIRST_THREADS + 1);
    for (int i = 0; i < 10; i++)
        run_threads(CROWD, be_counted);
    require(threads_seen <= DEPUTY_FIRST_THREADS + CROWD);
}

PlainTest(each_duty_has_its_own_first_threads) {
    int runs = 0;
    pass_the_first_threads();
    count_thread(&runs);
    require_ok(deputy_run(DUTY_PLAN, count_thread, &runs));
    require(runs == 2 && threads_seen == DEPUTY_FIRST_THREADS + 1);
}

static tarry_status meet_the_others(void *unused) {
    (void)unused;
    arrivals++;
    for (int waits = 0; arrivals < CROWD; waits++, usleep(1000))
        require(waits < 60000);
    return TARRY_OK;
}

static void *send_to_meet(void *unused) {
    require_ok(deputy_run(DUTY_COMPILE, meet_the_others, NULL));
    return unused;
}

PlainTest(deputies_work_side_by_side) {
    pass_the_first_threads();
    run_threads(CROWD, send_to_meet);
}

static tarry_status refuse(void *reason) { return fail(TARRY_ERROR_COMPILE, "%s", (const char *)reason); }

PlainTest(a_deputys_failure_is_its_callers_and_stays_after_a_success) {
    pass_the_first_threads();
    error_enter("caller");
    require(deputy_run(DUTY_COMPILE, refuse, "no") == TARRY_ERROR_COMPILE);
    be_counted(NULL);
    require(tarry_last_status() == TARRY_ERROR_COMPILE && strcmp(tarry_last_error(), "caller: no") == 0);
    require(!error_is_suspended());
}

static void call_a_deputy(void) { be_counted(NULL); }

PlainTest(a_forked_child_has_deputies_of_its_own) {
    pass_the_first_threads();
    call_a_deputy();
    require(plain_child_succeeds(call_a_deputy));
}

static void *compile_and_load(void *unused) {
    tarry_module *module =
        tarry_module_compile(tarry_current_device(), "extern \"C\" __global__ void nothing() {}", 0, NULL);
    require(module);
    tarry_module_release(module);
    return unused;
}

static int64_t heap_after(int threads) {
    for (int i = 0; i < threads; i++)
        run_threads(1, compile_and_load);
    return (int64_t)mallinfo2().uordblks;
}

/* One run of this has the real NVRTC, which keeps 1.9 KB for each thread. */
PlainTest(passing_threads_that_compile_leave_little_behind) {
    enum { THREADS = 20 };
    setenv("TARRY_CACHE_BYTES", "0", 1);
    plain_need_gpu();
    int64_t before = heap_after(DEPUTY_FIRST_THREADS + THREADS);
    require(heap_after(THREADS) - before < 1024 * (int64_t)THREADS);
}
