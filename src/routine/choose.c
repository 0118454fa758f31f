/* The choice between a part's own kernel and the interpreter, and when that kernel is compiled. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "gpu/interpreter.h"
#include "jit/compile/queue.h"
#include "routine/parts.h"

/* A program that takes so many seconds to interpret is queued at its first run. */
static const double LARGE = 200e-6;

enum { MODE_UNREAD = -1 };
static _Atomic tarry_gpu_mode chosen_mode = MODE_UNREAD;

static tarry_gpu_mode read_mode(void) {
    static const char *const names[] = {"auto", "compile", "interpret"};
    const char *name = getenv("TARRY_GPU_MODE");
    for (tarry_gpu_mode mode = 0; mode <= TARRY_GPU_INTERPRET; mode++) {
        if (name && *name ? strcmp(name, names[mode]) == 0 : mode == TARRY_GPU_AUTO) {
            atomic_compare_exchange_strong(&chosen_mode, &(tarry_gpu_mode){MODE_UNREAD}, mode);
            return chosen_mode;
        }
    }
    error_record(TARRY_ERROR_ARGUMENT, "TARRY_GPU_MODE=\"%.64s\" is none of auto, compile and interpret",
                 name);
    return MODE_UNREAD;
}

/* Fails with MODE_UNREAD. */
static tarry_gpu_mode current_mode(void) {
    tarry_gpu_mode mode = chosen_mode;
    return mode == MODE_UNREAD ? read_mode() : mode;
}

tarry_gpu_mode tarry_current_gpu_mode(void) {
    error_enter(__func__);
    return current_mode();
}

tarry_status tarry_set_gpu_mode(tarry_gpu_mode mode) {
    error_enter(__func__);
    if (mode < 0 || mode > TARRY_GPU_INTERPRET)
        return fail(TARRY_ERROR_ARGUMENT, "%d is not a mode", mode);
    chosen_mode = mode;
    return TARRY_OK;
}

/* A graph that is being captured will replay whatever it is given, so that is worth a wait. */
static bool must_compile(tarry_gpu_mode mode) {
    return mode == TARRY_GPU_COMPILE || (mode == TARRY_GPU_AUTO && kernel_cache_keeps_borrowed());
}

static int smallest(unsigned editions) { return editions ? __builtin_ctz(editions) : PROGRAM_NONE; }

/* Once a program's runs have taken as long as its compile, the next waits, while the device works through
 * those before it. */
static bool is_worth_waiting_for(job_history h, appraisal cost) {
    return h.state == JOB_DONE || (h.state != JOB_FAILED && h.seconds > cost.compile_seconds);
}

/* The edition for a run, or PROGRAM_NONE if it should have its own kernel. Only a run that `is_real` counts,
 * and may queue that kernel. */
static int weigh(gpu *g, const part *t, tarry_gpu_mode mode, bool is_real) {
    appraisal cost = routine_appraise(t);
    int edition = gpu_interpreter_find(g, cost.editions);
    if (mode == TARRY_GPU_INTERPRET)
        return edition == PROGRAM_NONE ? smallest(cost.editions) : edition;
    if (edition == PROGRAM_NONE)
        return PROGRAM_NONE;
    digest job = kernel_cache_job(g, &t->launch->key);
    job_history h = is_real ? queue_note(job, cost.seconds) : queue_history(job);
    /* A job looks new again once another thread has taken its binary, and is loading it. */
    if (kernel_cache_has(g, &t->launch->key))
        return PROGRAM_NONE;
    h.seconds += is_real ? 0 : cost.seconds;
    if (is_real && h.state == JOB_NOTED && !is_worth_waiting_for(h, cost) &&
        (h.runs > 1 || h.seconds > LARGE))
        h.state = queue_add(job, routine_source(t, NULL), g->device.architecture, true);
    return is_worth_waiting_for(h, cost) ? PROGRAM_NONE : edition;
}

/* Whatever fails here, one path or the other is still open. */
static int choose_edition(gpu *g, const part *t, tarry_gpu_mode mode, bool is_real) {
    if (must_compile(mode))
        return PROGRAM_NONE;
    error_state saved;
    error_suspend(&saved);
    int edition = weigh(g, t, mode, is_real);
    error_resume(&saved);
    return edition;
}

typedef struct recipe {
    const part *part;
    const tarry_custom *const *customs;
} recipe;

static char *write_source(const void *context) {
    const recipe *wanted = context;
    return routine_source(wanted->part, wanted->customs);
}

static void note_wait(gpu *g, const part *t) {
    error_state saved;
    error_suspend(&saved);
    unsigned editions = routine_appraise(t).editions;
    if (editions && gpu_interpreter_find(g, editions) == PROGRAM_NONE)
        gpu_interpreter_miss(g, smallest(editions));
    error_resume(&saved);
}

kernel *routine_borrow_kernel(gpu *g, const part *t, const tarry_custom *const *customs) {
    int compiles = compiler_count();
    kernel *k = kernel_cache_borrow(g, &t->launch->key, write_source, &(recipe){t, customs});
    if (compiler_count() != compiles && chosen_mode == TARRY_GPU_AUTO)
        note_wait(g, t);
    return k;
}

bool routine_would_interpret(gpu *g, const part *t) {
    tarry_gpu_mode mode = current_mode();
    return mode != MODE_UNREAD && (mode == TARRY_GPU_INTERPRET || !kernel_cache_has(g, &t->launch->key)) &&
           choose_edition(g, t, mode, false) != PROGRAM_NONE;
}

tarry_status routine_choose(gpu *g, const part *t, const tarry_custom *const *customs, kernel **compiled,
                            int *edition) {
    tarry_gpu_mode mode = current_mode();
    if (mode == MODE_UNREAD)
        return error_status();
    *compiled = mode == TARRY_GPU_INTERPRET ? NULL : kernel_cache_borrow_loaded(g, &t->launch->key);
    if (*compiled || (*edition = choose_edition(g, t, mode, true)) != PROGRAM_NONE)
        return TARRY_OK;
    return (*compiled = routine_borrow_kernel(g, t, customs)) ? TARRY_OK : error_status();
}
