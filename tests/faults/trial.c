/* Running trials, and judging them. */
#include "trial.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "fault.h"

enum { MOST_WATCHED = 8, MOST_DEFERRED = 16, MOST_VALUES = 16 };

static const struct {
    const char *name, *words;
    tarry_status status;
    bool can_last;
} kinds[FAULT_KINDS] = {[FAULT_NONE] = {"no", "", TARRY_OK, false},
                        [FAULT_HOST_MEMORY] = {"host memory", "memory", TARRY_ERROR_MEMORY, true},
                        [FAULT_DEVICE_MEMORY] = {"device memory", "memory", TARRY_ERROR_MEMORY, true},
                        [FAULT_COMPILE] = {"compile", "did not compile", TARRY_ERROR_COMPILE, true},
                        [FAULT_QUEUE] = {"queueing", " 999)", TARRY_ERROR_DEVICE, false},
                        [FAULT_FATAL] = {"fatal", " 719)", TARRY_ERROR_DEVICE, false}};

/* The trial in hand. */
static struct trial {
    void (*scenario)(void);
    fault_kind kind;
    int site;
    bool lasting;
} trial;

static struct progress {
    const char *file; /* of the latest attempt */
    int line;
    bool over; /* the fault has come and gone */
    struct {
        const tarry_array *array;
        int count;
        int32_t values[MOST_VALUES];
    } watched[MOST_WATCHED];
    int deferred_count;
    struct {
        void (*release)(void *);
        void *object;
    } deferred[MOST_DEFERRED];
} progress;

static jmp_buf cut_short;
int trial_deleters_owed;

#define judge(...) ((__VA_ARGS__) ? (void)0 : condemn(#__VA_ARGS__))

static void condemn(const char *condition) {
    fault.exposed = false;
    fprintf(stderr, "with a %s%s fault at site %d, by ", trial.lasting ? "lasting " : "",
            kinds[trial.kind].name, trial.site);
    plain_fail(progress.file, progress.line, condition);
}

void trial_watch(const tarry_array *x, int count, const int32_t *values) {
    int i = 0;
    while (i < MOST_WATCHED && progress.watched[i].array && progress.watched[i].array != x)
        i++;
    require(i < MOST_WATCHED && count <= MOST_VALUES);
    progress.watched[i].array = x;
    progress.watched[i].count = count;
    for (int k = 0; k < count; k++)
        progress.watched[i].values[k] = values[k];
}

void trial_defer(void (*release)(void), void *object) {
    require(progress.deferred_count < MOST_DEFERRED);
    progress.deferred[progress.deferred_count].release = (void (*)(void *))release;
    progress.deferred[progress.deferred_count++].object = object;
}

void trial_expose(const char *file, int line) {
    progress.file = file;
    progress.line = line;
    tarry_clear_error();
    fault.exposed = !progress.over;
}

/* A file that cannot be opened for want of memory is an error of input and output. */
static bool is_reported(void) {
    bool of_file = trial.kind == FAULT_HOST_MEMORY && tarry_last_status() == TARRY_ERROR_IO;
    return (of_file || tarry_last_status() == kinds[trial.kind].status) &&
           strncmp(tarry_last_error(), "tarry_", 6) == 0 &&
           strcasestr(tarry_last_error(), kinds[trial.kind].words);
}

static bool finds_device_failed(bool failed) {
    bool found = failed && tarry_last_status() == TARRY_ERROR_DEVICE;
    if (found)
        tarry_clear_error();
    return found;
}

void trial_check_aftermath(void) {
    tarry_device *gpu = tarry_current_device(), *cpu = tarry_device_get("cpu");
    int32_t value;
    tarry_clear_error();
    require(finds_device_failed(!plain_row(INTS(3, 4))));
    require(finds_device_failed(tarry_get_scalar(tarry_eye(2, 2, 0, TARRY_INT32), TARRY_INT32, &value)));
    require(finds_device_failed(tarry_synchronize()));

    require_ok(tarry_set_device(cpu));
    int32_t memory[] = {1, 2};
    tarry_array *wrapped = tarry_wrap(memory, cpu, TARRY_INT32, TARRY_DIMS(2), NULL, false, NULL, NULL);
    require_ok(tarry_copy_into(wrapped, tarry_add(wrapped, plain_row(INTS(3, 4)))));
    require_ints(tarry_square(wrapped), INTS(16, 36));
    require(finds_device_failed(!tarry_to_device(wrapped, gpu)));
    tarry_release(wrapped);
    require_ok(tarry_set_device(gpu));
}

bool trial_must_retry(bool failed) {
    fault.exposed = false;
    bool was_struck = fault.struck && !progress.over;
    progress.over = fault.struck;
    if (!failed) {
        judge(tarry_last_status() == TARRY_OK);
        return false;
    }
    judge((was_struck || fault_device_is_dead) && is_reported());
    if (fault_device_is_dead)
        longjmp(cut_short, 1);
    for (int i = 0; i < MOST_WATCHED; i++)
        if (progress.watched[i].count)
            judge(plain_holds(progress.watched[i].array, progress.watched[i].count,
                              progress.watched[i].values));
    return true;
}

void trial_read(const char *file, int line, const tarry_array *x, int count, const int32_t *expected) {
    int32_t actual[MOST_VALUES];
    do
        trial_expose(file, line);
    while (trial_must_retry(tarry_to_host(x, TARRY_INT32, actual, sizeof actual)));
    judge(tarry_size(x) == count && memcmp(actual, expected, count * sizeof *actual) == 0);
}

static void release_all(tarry_scope scope) {
    judge(tarry_scope_close(scope) == TARRY_OK);
    judge(tarry_synchronize() == TARRY_OK || fault_device_is_dead);
    while (progress.deferred_count--)
        progress.deferred[progress.deferred_count].release(progress.deferred[progress.deferred_count].object);
    tarry_synchronize();
    judge(trial_deleters_owed == 0 && tarry_stats(TARRY_STAT_BYTES_IN_USE) == 0);
    fault_device_is_dead = false;
    tarry_device *devices[] = {tarry_device_get("cpu"), tarry_current_device()};
    for (int i = 0; i < 2; i++)
        judge(tarry_trim(devices[i]) == TARRY_OK &&
              !tarry_device_query(devices[i], TARRY_DEVICE_BYTES_IN_USE));
}

/* Returns whether the scenario has that many sites. */
static bool run_once(void) {
    progress = (struct progress){.file = __FILE__};
    fault = (fault_plan){
        .kind = trial.kind, .sites_left = trial.site, .lasting = trial.lasting, .counting = true};
    tarry_scope scope = tarry_scope_open();
    if (!setjmp(cut_short))
        trial.scenario();
    if (fault_device_is_dead)
        trial_check_aftermath();
    release_all(scope);
    return fault.struck;
}

typedef struct census {
    int counts[RESOURCE_KINDS];
} census;

static census take_census(void) {
    census now;
    for (int i = 0; i < RESOURCE_KINDS; i++)
        now.counts[i] = fault_census[i];
    return now;
}

static bool has_grown(census before) {
    for (int i = 0; i < RESOURCE_KINDS; i++)
        if (fault_census[i] > before.counts[i])
            return true;
    return false;
}

/* A cache soon stops growing when the trial is repeated, and a leak does not. */
static bool run_until_steady(void) {
    enum { MOST_REPEATS = 20 };
    for (int repeat = 0;; repeat++) {
        census before = take_census();
        bool struck = run_once();
        if (!has_grown(before))
            return struck;
        judge(repeat < MOST_REPEATS && "nothing leaks");
    }
}

/* Released handles are set aside before they are used again, which would look like a leak until enough are.
 */
static void fill_handle_pool(void) {
    tarry_scope scope = tarry_scope_open();
    for (int i = 0; i < 4096; i++)
        require(tarry_bool(true));
    require_ok(tarry_scope_close(scope));
}

static void run_kinds(void (*scenario)(void), fault_kind last, bool (*run)(void)) {
    setenv("TARRY_THREADS", "1", 0);
    fill_handle_pool();
    trial = (struct trial){.scenario = scenario};
    run();
    for (trial.kind = FAULT_HOST_MEMORY; trial.kind <= last; trial.kind++) {
        for (int lasting = 0; lasting <= kinds[trial.kind].can_last; lasting++)
            for (trial.lasting = lasting, trial.site = 0; run();)
                trial.site++;
        judge(trial.site > 0 || trial.kind != FAULT_HOST_MEMORY);
        if (trial.site)
            fprintf(stderr, "%d %s, ", trial.site, kinds[trial.kind].name);
    }
}

void trials_run(void (*scenario)(void)) { run_kinds(scenario, FAULT_FATAL, run_until_steady); }

/* Shared with the children. The first has no fault, and shows how much a process keeps. */
static struct report {
    bool struck;
    census kept;
} * report;

static void run_and_report(void) {
    report->struck = run_once();
    if (trial.kind == FAULT_NONE)
        report->kept = take_census();
    judge(!has_grown(report->kept));
}

static bool run_in_child(void) {
    require(plain_child_succeeds(run_and_report));
    return report->struck;
}

void trials_run_fresh(void (*scenario)(void)) {
    report = mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(report != MAP_FAILED);
    run_kinds(scenario, FAULT_COMPILE, run_in_child);
}
