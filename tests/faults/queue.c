/* Faults in the interpreter and in the queue of compiles, and what a process may do during such a compile. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fault.h"
#include "trial.h"

static void interpret(void) {
    tarry_array *x, *y;
    ATTEMPT(x = plain_row(INTS(1, 2)));
    trial_watch(x, INTS(1, 2));
    ATTEMPT(y = tarry_add(x, tarry_int(1)));
    ATTEMPT_READ(y, INTS(2, 3));
}

PlainTest(interpreting_survives_faults) {
    plain_need_interpreter();
    require_ok(tarry_set_gpu_mode(TARRY_GPU_INTERPRET));
    trials_run(interpret);
    require(tarry_stats(TARRY_STAT_INTERPRETED) > 1);
}

static void run_in_mode(tarry_gpu_mode mode, int length) {
    require_ok(tarry_set_gpu_mode(mode));
    plain_add_tens(plain_row(INTS(1, 2)), length);
}

/* There is room for the interpreter and one kernel, so another kernel first makes this one new again. Its
 * second run queues it, and its third loads it. */
static void take_over(void) {
    run_in_mode(TARRY_GPU_COMPILE, 1);
    run_in_mode(TARRY_GPU_INTERPRET, 1);
    run_in_mode(TARRY_GPU_COMPILE, 2);
    require_ok(tarry_set_gpu_mode(TARRY_GPU_AUTO));
    int64_t before = tarry_stats(TARRY_STAT_INTERPRETED);
    for (int run = 0; run < 3; run++) {
        interpret();
        ATTEMPT(tarry_await_compiles());
    }
    require(fault.struck || tarry_stats(TARRY_STAT_INTERPRETED) == before + 2);
}

PlainTest(queueing_a_kernel_survives_faults) {
    setenv("TARRY_CACHE_KERNELS", "2", 1);
    plain_need_interpreter();
    trials_run(take_over);
}

static tarry_array *x;

static void (*in_background)(void);

/* The compiler is started on the thread that queues the first kernel. */
static void before_compiling(void) {
    if (gettid() != getpid())
        in_background();
}

static void start(void (*hook)(void)) {
    plain_need_interpreter();
    x = plain_row(INTS(1, 2));
    in_background = hook;
    fault_before_compiling = before_compiling;
}

/* Returns whether it was interpreted. */
static bool run_chain(int length) {
    int64_t before = tarry_stats(TARRY_STAT_INTERPRETED);
    tarry_array *y = plain_add_tens(x, length);
    require_ints(y, INTS(1 + 10 * length, 2 + 10 * length));
    tarry_release(y);
    return tarry_stats(TARRY_STAT_INTERPRETED) > before;
}

static void queue_chain(int length) { require(run_chain(length) && run_chain(length)); }

static fault_kind next_fault;

static void expose_compiler(void) { fault = (fault_plan){.kind = next_fault, .exposed = true}; }

PlainTest(a_failure_in_the_background_is_reported_once_and_loses_nothing) {
    start(expose_compiler);
    for (int length = 1; length <= 2; length++) {
        next_fault = length == 1 ? FAULT_COMPILE : FAULT_HOST_MEMORY;
        queue_chain(length);
        require(tarry_await_compiles() == (length == 1 ? TARRY_ERROR_COMPILE : TARRY_ERROR_MEMORY));
        require(strstr(tarry_last_error(), "in the background: a kernel did not compile"));
        tarry_clear_error();
        queue_chain(length);
        require(tarry_await_compiles() == TARRY_OK && tarry_stats(TARRY_STAT_FAILED_COMPILES) == length);
    }
    require(tarry_set_gpu_mode(TARRY_GPU_COMPILE) == TARRY_OK && !run_chain(1));
    tarry_release(x);
}

static sem_t begun, released;

static void hold_compile(void) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    require(sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGTERM));
    sem_post(&begun);
    sem_wait(&released);
}

static void start_held(void) {
    sem_init(&begun, 0, 0);
    sem_init(&released, 0, 0);
    start(hold_compile);
    queue_chain(1);
    sem_wait(&begun);
}

static void finish_held(void) {
    require(run_chain(1));
    sem_post(&released);
    require(tarry_await_compiles() == TARRY_OK && !run_chain(1));
    tarry_release(x);
}

static bool always_stop(void *unused) { return !unused; }

PlainTest(waiting_for_the_queue_can_be_interrupted) {
    start_held();
    tarry_set_interrupt_hook(always_stop, NULL);
    require(tarry_await_compiles() == TARRY_ERROR_INTERRUPTED);
    tarry_set_interrupt_hook(NULL, NULL);
    tarry_clear_error();
    finish_held();
}

static void await_nothing(void) { require_ok(tarry_await_compiles()); }

PlainTest(a_child_does_not_wait_for_its_parents_queue) {
    start_held();
    require(plain_child_succeeds(await_nothing));
    finish_held();
}

enum { THREADS = 4, QUEUED = 3 * THREADS };
static int64_t compiles_before;

static void check_at_exit(void) { require(tarry_stats(TARRY_STAT_COMPILES) == compiles_before + THREADS); }

/* By then the main thread has long been waiting in exit. */
static void *release_late(void *unused) {
    usleep(500000);
    for (int i = 0; i < THREADS; i++)
        sem_post(&released);
    return unused;
}

PlainTest(exit_waits_for_the_compiles_in_flight_and_no_others) {
    start_held();
    compiles_before = tarry_stats(TARRY_STAT_COMPILES);
    for (int length = 2; length <= QUEUED; length++)
        queue_chain(length);
    for (int i = 1; i < THREADS; i++)
        sem_wait(&begun);
    tarry_release(x);
    pthread_t thread;
    require(atexit(check_at_exit) == 0 && pthread_create(&thread, NULL, release_late, NULL) == 0);
    pthread_detach(thread);
    exit(EXIT_SUCCESS);
}
