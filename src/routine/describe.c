/* Saying what a routine launches, for explanations and traces. */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "routine/parts.h"

typedef struct description {
    const routine *routine;
    const uint64_t *scalars;
    const tarry_custom *const *customs;
    FILE *out;
    const char *prefix, *later_prefix; /* of the next line, and of those after it */
    bool with_source, interpreted;
} description;

static void begin_line(description *d, const char *what) {
    const gpu *g = d->routine->gpu;
    if (g)
        fprintf(d->out, "%s: %s:%d %s", d->prefix, g->driver->name, g->device.ordinal, what);
    else
        fprintf(d->out, "%s: cpu %s", d->prefix, what);
    d->prefix = d->later_prefix;
}

static const char *loop_name(const description *d, const part *t, const program *p) {
    const char *call = routine_driver_call(d->routine, d->scalars);
    return call ? call : t->launch ? loop_names[t->launch->shape] : cpu_loop_name(p);
}

static void write_lines(description *d, const part *t, const program *p) {
    int64_t extents[PROGRAM_MAX_RANK];
    for (int axis = 0; axis < p->rank; axis++)
        extents[axis] = p->extents[p->rank - 1 - axis];
    begin_line(d, loop_name(d, t, p));
    fprintf(d->out, " over %s, %d instructions, %" PRId64 " bytes", shape_text(p->rank, extents).text,
            p->instruction_count, program_bytes(p));
    if (t == d->routine->parts && d->routine->scratch_bytes)
        fprintf(d->out, ", %" PRId64 " bytes of scratch", d->routine->scratch_bytes);
    fputs(d->interpreted ? ", interpreted\n" : "\n", d->out);
    if (part_partial_bytes(t)) {
        begin_line(d, "merge");
        fprintf(d->out, " of partial results, %" PRId64 " bytes\n", part_partial_bytes(t));
    }
}

static tarry_status write_source(const description *d, const part *t) {
    if (!d->with_source || !t->launch || routine_driver_call(d->routine, d->scalars))
        return TARRY_OK;
    char *source = routine_source(t, d->customs);
    if (!source)
        return error_status();
    fprintf(d->out, "\n%s\n", source);
    free(source);
    return TARRY_OK;
}

/* Its extent is all of its programs' points, and its instructions their mean over those. */
static tarry_status describe_packed(description *d) {
    const routine *r = d->routine;
    begin_line(d, loop_names[LOOP_PACKED]);
    fprintf(d->out, " over (%" PRId64 ",), %.0f instructions, %" PRId64 " bytes, %d programs%s\n", r->points,
            r->operations / (double)r->points, r->bytes, r->program_count,
            d->interpreted ? ", interpreted" : "");
    return write_source(d, r->parts);
}

static int64_t total_bytes(const library_array *arrays, int count) {
    int64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += arrays[i].size * dtypes[arrays[i].dtype].size;
    return bytes;
}

/* Its extents are those of its first operand. */
static tarry_status describe_call(description *d) {
    const call_part *t = d->routine->call;
    const library_array *operands = t->call.operands;
    begin_line(d, library_rows[t->call.function]->name);
    fprintf(d->out, " over %s, a library call, %" PRId64 " bytes",
            shape_text(operands->rank, operands->shape).text,
            total_bytes(operands, LIBRARY_MAX_OPERANDS) + total_bytes(t->call.results, LIBRARY_MAX_RESULTS));
    if (d->routine->scratch_bytes)
        fprintf(d->out, ", %" PRId64 " bytes of scratch", d->routine->scratch_bytes);
    fputc('\n', d->out);
    for (int i = 0; d->with_source && i < t->kernel_count; i++)
        fprintf(d->out, "\n%s\n", t->sources[i]);
    return TARRY_OK;
}

static tarry_status describe_part(description *d, const part *t) {
    if (d->routine->program_count > 1)
        return describe_packed(d);
    program *p = error_malloc(sizeof *p);
    if (!p)
        return TARRY_ERROR_MEMORY;
    program_restore(p, t->program, d->scalars, d->customs);
    write_lines(d, t, p);
    free(p);
    return write_source(d, t);
}

static tarry_status describe(description *d) {
    const routine *r = d->routine;
    if (r->call)
        return describe_call(d);
    tarry_status status = TARRY_OK;
    for (const part *t = r->parts; t && !status; t = r->program_count > 1 ? NULL : t->next) {
        d->interpreted = r->gpu && !routine_driver_call(r, d->scalars) && routine_would_interpret(r->gpu, t);
        status = describe_part(d, t);
    }
    return status;
}

tarry_status routine_describe(const routine *r, const uint64_t *scalars, const tarry_custom *const *customs,
                              FILE *out, const char *prefix, bool with_source) {
    return describe(&(description){r, scalars, customs, out, prefix, "    and then", with_source, false});
}

static bool tracing;

static void read_trace_setting(void) {
    const char *setting = getenv("TARRY_TRACE");
    tracing = setting && *setting && strcmp(setting, "0") != 0;
}

/* Of one part, or if that is NULL of the whole routine. */
static tarry_status trace(const routine *r, const part *t, const uint64_t *scalars,
                          const tarry_custom *const *customs, bool interpreted) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_trace_setting);
    if (!tracing)
        return TARRY_OK;
    description d = {r, scalars, customs, stderr, "tarry", "tarry", false, interpreted};
    flockfile(stderr);
    tarry_status status = t ? describe_part(&d, t) : describe(&d);
    funlockfile(stderr);
    return status;
}

tarry_status routine_trace(const routine *r, const uint64_t *scalars, const tarry_custom *const *customs) {
    return trace(r, NULL, scalars, customs, false);
}

tarry_status routine_trace_part(const routine *r, const part *t, const uint64_t *scalars,
                                const tarry_custom *const *customs, bool interpreted) {
    return trace(r, t, scalars, customs, interpreted);
}
