/* The table of jobs, the threads that compile them, and stopping those at exit. */
#include "jit/compile/queue.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/lock.h"
#include "base/stats.h"
#include "base/workers.h"

enum { MOST_JOBS = 1024, MOST_THREADS = 4 };

typedef struct job {
    digest name;
    job_history history;
    uint64_t turn; /* when it was last noted, or else queued */
    char *source;
    char architecture[32];
    binary code;
} job;

/* Under LOCK_KERNELS. */
static struct {
    job jobs[MOST_JOBS];
    int job_count; /* none lies beyond this */
    uint64_t turns;
    int threads;
    unsigned forks; /* when those were started */
    bool closed;
    tarry_status failure;
    char message[sizeof((error_state){0}.message)];
} queue;

#define EACH_JOB(j) for (job *j = queue.jobs; j < queue.jobs + queue.job_count; j++)

digest queue_name(const char *architecture, const void *key, size_t bytes) {
    return digest_extend(digest_extend((digest){0}, architecture, strlen(architecture)), key, bytes);
}

static bool is_busy(const job *j) {
    return j->history.state == JOB_QUEUED || j->history.state == JOB_RUNNING;
}

static void forget(job *j) {
    free(j->source);
    free(j->code.data);
    *j = (job){0};
}

/* A forked child has none of its parent's threads. */
static void take_queue(void) {
    lock_take(LOCK_KERNELS);
    if (queue.forks == lock_fork_count())
        return;
    queue.forks = lock_fork_count();
    queue.threads = 0;
    EACH_JOB(j)
    if (is_busy(j))
        forget(j);
}

static job *find(digest name) {
    EACH_JOB(j)
    if (j->name.low == name.low && j->name.high == name.high)
        return j;
    return NULL;
}

/* NULL if all the jobs are busy. */
static job *find_or_add(digest name) {
    job *oldest = find(name);
    if (oldest)
        return oldest;
    EACH_JOB(j)
    if (!is_busy(j) && (!oldest || j->turn < oldest->turn))
        oldest = j;
    if (queue.job_count < MOST_JOBS && (!oldest || oldest->history.state != JOB_UNKNOWN))
        oldest = &queue.jobs[queue.job_count++];
    if (oldest) {
        forget(oldest);
        *oldest = (job){.name = name, .history.state = JOB_NOTED, .turn = ++queue.turns};
    }
    return oldest;
}

job_history queue_history(digest name) {
    take_queue();
    const job *j = find(name);
    job_history history = j ? j->history : (job_history){0};
    lock_drop(LOCK_KERNELS);
    return history;
}

job_history queue_note(digest name, double seconds) {
    take_queue();
    job *j = find_or_add(name);
    if (j) {
        j->history.runs += j->history.runs < INT_MAX;
        j->history.seconds += seconds;
        j->turn = is_busy(j) ? j->turn : ++queue.turns;
    }
    job_history history = j ? j->history : (job_history){JOB_NOTED, 1, seconds};
    lock_drop(LOCK_KERNELS);
    return history;
}

/* The threads. */

static job *next_queued(void) {
    job *next = NULL;
    EACH_JOB(j)
    if (j->history.state == JOB_QUEUED && (!next || j->turn < next->turn))
        next = j;
    return next;
}

/* Drops the lock meanwhile. Nobody else changes a running job's source. */
static void run(job *j) {
    j->history.state = JOB_RUNNING;
    lock_drop(LOCK_KERNELS);
    binary code = {0};
    tarry_status status = compiler_build(j->source, j->architecture, &code);
    lock_take(LOCK_KERNELS);
    j->code = code;
    j->history.state = status ? JOB_FAILED : JOB_DONE;
    if (status)
        stats_count(TARRY_STAT_FAILED_COMPILES);
    if (status && !queue.failure) {
        queue.failure = status;
        snprintf(queue.message, sizeof queue.message, "%s", tarry_last_error());
    }
    lock_wake(LOCK_KERNELS);
}

/* A thread ends when it finds nothing to do, so an idle process has none. */
static void *work(void *unused) {
    error_enter("in the background");
    take_queue();
    for (job *j; !queue.closed && (j = next_queued());)
        run(j);
    queue.threads--;
    lock_wake(LOCK_KERNELS);
    lock_drop(LOCK_KERNELS);
    return unused;
}

/* A compiler must not be running when its static objects are destroyed. */
static void close_queue(void) {
    take_queue();
    queue.closed = true;
    while (queue.threads)
        lock_wait(LOCK_KERNELS);
    lock_drop(LOCK_KERNELS);
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *address_in_library);

static void close_with_thread(void *unused) { (void)unused, close_queue(); }

/* A compiler might make more of those objects after its start, and they would be destroyed before a handler
 * from atexit ran. But exit begins with the destructors of the thread that calls it, which is nearly always
 * the main one. */
__attribute__((constructor)) static void watch_main_thread(void) {
    if (syscall(SYS_gettid) == getpid())
        __cxa_thread_atexit_impl(close_with_thread, NULL, &queue);
}

static void watch_other_threads(void) { (void)!atexit(close_queue); }

/* Adding and taking. */

static bool has_thread(void) {
    if (queue.threads < MOST_THREADS && !queue.closed && workers_start_thread(work, "tarry-compiler"))
        queue.threads++;
    return queue.threads && !queue.closed;
}

job_state queue_add(digest name, char *source, const char *architecture, bool compiles) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    binary code = {0};
    bool is_cached = source && compiler_find(source, architecture, &code);
    compiles = compiles && source && !is_cached && compiler_start(architecture) == TARRY_OK;
    if (compiles)
        pthread_once(&once, watch_other_threads);
    take_queue();
    job *j = compiles ? find(name) : find_or_add(name); /* one that has gone meanwhile was taken */
    if (j && j->history.state == JOB_NOTED && is_cached) {
        j->history.state = JOB_DONE;
        j->code = code;
        code.data = NULL;
    } else if (j && j->history.state == JOB_NOTED && compiles && has_thread()) {
        j->history.state = JOB_QUEUED;
        j->turn = ++queue.turns;
        j->source = source;
        source = NULL;
        snprintf(j->architecture, sizeof j->architecture, "%s", architecture);
    }
    job_state state = j ? j->history.state : JOB_NOTED;
    lock_drop(LOCK_KERNELS);
    free(code.data);
    free(source);
    return state;
}

bool queue_take(digest name, binary *out) {
    take_queue();
    job *j;
    while ((j = find(name)) && j->history.state == JOB_RUNNING)
        lock_wait(LOCK_KERNELS);
    bool is_done = j && j->history.state == JOB_DONE;
    if (is_done) {
        *out = j->code;
        j->code.data = NULL;
    }
    if (j)
        forget(j);
    lock_drop(LOCK_KERNELS);
    return is_done;
}

tarry_status queue_await(void) {
    take_queue();
    while (queue.threads) {
        lock_wait_at_most(LOCK_KERNELS, INTERRUPT_PERIOD_NANOSECONDS);
        lock_drop(LOCK_KERNELS);
        if (interrupt_ask())
            return interrupt_fail();
        lock_take(LOCK_KERNELS);
    }
    tarry_status status = queue.failure ? fail(queue.failure, "%s", queue.message) : TARRY_OK;
    queue.failure = TARRY_OK;
    lock_drop(LOCK_KERNELS);
    return status;
}
