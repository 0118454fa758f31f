/* Handing a program to its back end, and saying what was handed over. */
#include "schedule/job.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/lock.h"
#include "base/stats.h"
#include "cpu/cpu.h"

static struct {
    FILE *out;
    bool with_source;
    int jobs;
} rehearsal;

static bool tracing;

static void read_trace_setting(void) {
    const char *setting = getenv("TARRY_TRACE");
    tracing = setting && *setting && strcmp(setting, "0") != 0;
}

static void write_summary(FILE *out, const char *prefix, const job *j, const char *loop_name) {
    const program *p = &j->program;
    int64_t extents[PROGRAM_MAX_RANK];
    for (int axis = 0; axis < p->rank; axis++)
        extents[axis] = p->extents[p->rank - 1 - axis];
    fprintf(out, "%s: %s %s over %s, %d instructions, %" PRId64 " bytes\n", prefix, j->device->name,
            loop_name, shape_text(p->rank, extents).text, p->instruction_count, program_bytes(p));
}

static tarry_status describe(job *j) {
    const char *loop_name = NULL;
    char *source = NULL, prefix[32];
    if (!j->device->gpu)
        loop_name = cpu_loop_name(&j->program);
    else if (gpu_describe(&j->program, &loop_name, rehearsal.with_source ? &source : NULL))
        return error_status();
    snprintf(prefix, sizeof prefix, "  kernel %d", ++rehearsal.jobs);
    write_summary(rehearsal.out, prefix, j, loop_name);
    if (source)
        fprintf(rehearsal.out, "\n%s\n", source);
    free(source);
    return TARRY_OK;
}

static tarry_status launch(job *j) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_trace_setting);
    tarry_stream *stream = stream_current(j->device);
    const char *loop_name = !stream && tracing ? cpu_loop_name(&j->program) : NULL;
    tarry_status status =
        stream ? gpu_run(j->device->gpu, stream->native, &j->program, &loop_name) : cpu_run(&j->program);
    if (status)
        return status;
    stats_count(TARRY_STAT_LAUNCHES);
    if (tracing)
        write_summary(stderr, "tarry", j, loop_name);
    return TARRY_OK;
}

static storage *allocate(tarry_device *device, int64_t bytes, bool real) {
    return real ? storage_allocate(device, bytes) : storage_placeholder(device);
}

storage *job_allocate(tarry_device *device, int64_t bytes) { return allocate(device, bytes, !rehearsal.out); }

static tarry_status perform(job *j, bool real) {
    tarry_status status = TARRY_OK;
    for (int i = 0; !status && i < j->output_count; i++) {
        if (!j->outputs[i].bytes)
            continue;
        storage *s = j->outputs[i].storage = allocate(j->device, j->outputs[i].bytes, real);
        if (s)
            j->program.accesses[j->outputs[i].access].base = s->data;
        else
            status = error_status();
    }
    if (!status)
        status = real ? launch(j) : describe(j);
    for (int i = 0; status && i < j->output_count; i++)
        if (j->outputs[i].bytes)
            storage_release(j->outputs[i].storage);
    return status;
}

tarry_status job_run(job *j) {
    if (rehearsal.out)
        return perform(j, false);
    for (int i = 0; i < j->input_count; i++)
        job_pin(j->inputs[i]);
    lock_drop(LOCK_GRAPH);
    tarry_status status = perform(j, true);
    lock_take(LOCK_GRAPH);
    for (int i = 0; i < j->input_count; i++)
        job_unpin(j->inputs[i]);
    return status;
}

void job_pin(storage *s) { storage_retain(s)->jobs++; }

void job_unpin(storage *s) {
    if (--s->jobs == 0)
        lock_wake(LOCK_GRAPH);
    storage_release(s);
}

void job_rehearse(FILE *out, bool with_source) {
    rehearsal.out = out;
    rehearsal.with_source = with_source;
    rehearsal.jobs = 0;
}
