/* Running a routine, and building its kernels ahead of that. */
#include <stdlib.h>

#include "base/error.h"
#include "base/stats.h"
#include "routine/parts.h"

/* One allocation serves all the parts, so that none is refused memory after another has written. */
static tarry_status run_on_cpu(const routine *r, char *const *addresses, const uint64_t *scalars,
                               const tarry_custom *const *customs) {
    program *p = error_malloc(sizeof *p + r->workspace_bytes);
    tarry_status status = p ? TARRY_OK : TARRY_ERROR_MEMORY;
    for (const part *t = r->parts; t && !status; t = t->next) {
        program_restore(p, t->program, scalars, customs);
        program_bind(p, addresses);
        p->interruptible = r->interruptible; /* an earlier part may have written in place */
        status = cpu_run(t->plan, p, (char *)(p + 1));
        scalars = scalars ? scalars + t->program->scalar_words : NULL;
    }
    free(p);
    return status;
}

const char *routine_driver_call(const routine *r, const uint64_t *scalars) {
    return r->is_bulk ? program_bulk_name(&r->bulk, scalars ? scalars : r->parts->program->scalars) : NULL;
}

static tarry_status call_driver(const routine *r, native_stream stream, char *const *addresses,
                                const uint64_t *scalars) {
    const program_bulk *bulk = &r->bulk;
    char *to = addresses[bulk->to] + bulk->to_offset;
    if (bulk->from != PROGRAM_NONE)
        return gpu_call(r->gpu, copy, to, addresses[bulk->from] + bulk->from_offset, bulk->bytes, stream);
    int byte = program_bulk_byte(bulk, scalars ? scalars : r->parts->program->scalars);
    return gpu_call(r->gpu, fill, to, (unsigned char)byte, bulk->bytes, stream);
}

char *routine_source(const part *t, const tarry_custom *const *customs) {
    if (t->pack)
        return pack_source(t->pack);
    program *p = error_malloc(sizeof *p);
    if (!p)
        return NULL;
    program_restore(p, t->program, NULL, customs);
    char *source = gpu_launch_source(t->launch, p);
    free(p);
    return source;
}

static tarry_status run_kernels(const routine *r, native_stream stream, const gpu_operands *operands,
                                const tarry_custom *const *customs) {
    tarry_status status = gpu_check_process(r->gpu);
    bool interprets = false;
    for (const part *t = r->direct && !operands->scratch ? r->direct : r->parts; t && !status; t = t->next) {
        kernel *k;
        int edition;
        if (routine_choose(r->gpu, t, customs, &k, &edition))
            return error_status();
        if (!(status = routine_trace_part(r, t, operands->scalars, customs, !k)))
            status = k ? gpu_launch_queue(r->gpu, t->launch, k, stream, operands)
                       : routine_interpret(r->gpu, t, edition, stream, operands);
        if (k)
            kernel_cache_return(k);
        interprets |= !k;
    }
    if (interprets && !status)
        stats_count(TARRY_STAT_INTERPRETED);
    return status;
}

/* The parts whose kernels a run launches. */
static const part *kernel_parts(const routine *r, const uint64_t *scalars) {
    return r->gpu && !routine_driver_call(r, scalars) ? r->parts : NULL;
}

tarry_status routine_run(const routine *r, native_stream stream, char *const *addresses,
                         const uint64_t *scalars, const tarry_custom *const *customs, void *scratch) {
    tarry_status status;
    if (r->gpu && !r->call && !routine_driver_call(r, scalars)) {
        gpu_operands operands = {addresses, scalars, scratch,
                                 scratch ? (char *)scratch + r->partials_offset : NULL, NULL};
        status = run_kernels(r, stream, &operands, customs);
    } else if (routine_trace(r, scalars, customs)) {
        status = error_status();
    } else if (r->call) {
        status = routine_run_call(r, stream, addresses, scratch);
    } else if (!r->gpu) {
        status = run_on_cpu(r, addresses, scalars, customs);
    } else {
        status = call_driver(r, stream, addresses, scalars);
    }
    if (!status)
        stats_count(TARRY_STAT_LAUNCHES);
    return status;
}

bool routine_needs_compiling(const routine *r, const uint64_t *scalars) {
    for (const part *t = kernel_parts(r, scalars); t; t = t->next)
        if (!kernel_cache_has(r->gpu, &t->launch->key) && !routine_would_interpret(r->gpu, t))
            return true;
    for (int i = 0; r->call && i < r->call->kernel_count; i++)
        if (!kernel_cache_has(r->gpu, &r->call->keys[i]))
            return true;
    return false;
}

tarry_status routine_compile(const routine *r, const uint64_t *scalars, const tarry_custom *const *customs) {
    for (const part *t = kernel_parts(r, scalars); t; t = t->next) {
        if (routine_would_interpret(r->gpu, t))
            continue;
        kernel *k = routine_borrow_kernel(r->gpu, t, customs);
        if (!k)
            return error_status();
        kernel_cache_return(k);
    }
    for (int i = 0; r->call && i < r->call->kernel_count; i++) {
        kernel *k = routine_borrow_call_kernel(r, i);
        if (!k)
            return error_status();
        kernel_cache_return(k);
    }
    return TARRY_OK;
}
