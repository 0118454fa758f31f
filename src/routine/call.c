/* The routine of a library call. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/stack.h"
#include "routine/parts.h"

routine *routine_new_call(const library_call *call) {
    routine *r = error_malloc(sizeof *r);
    call_part *t = r ? error_malloc(sizeof *t) : NULL;
    if (!t) {
        free(r);
        return NULL;
    }
    const library_row *row = library_rows[call->function];
    *t = (call_part){.call = *call};
    *r = (routine){.gpu = call->gpu, .call = t};
    r->scratch_bytes = row->scratch_bytes ? row->scratch_bytes(call) : 0;
    t->kernel_count = call->gpu && row->write_kernels ? row->write_kernels(call, t->sources) : 0;
    for (int i = 0; i < t->kernel_count; i++)
        t->keys[i] = kernel_cache_key(t->sources[i], strlen(t->sources[i]));
    return r;
}

static char *copy_source(const void *source) {
    char *copy = error_malloc(sizeof(library_source));
    return copy ? memcpy(copy, source, sizeof(library_source)) : NULL;
}

kernel *routine_borrow_call_kernel(const routine *r, int which) {
    return kernel_cache_borrow(r->gpu, &r->call->keys[which], copy_source, r->call->sources[which]);
}

static char *address_of(const library_array *a, char *const *addresses) {
    return a->size ? addresses[a->buffer] + a->offset * dtypes[a->dtype].size : NULL;
}

static library_run bind_call(const library_call *call, native_stream stream, char *const *addresses) {
    library_run run = {.stream = stream};
    for (int i = 0; i < LIBRARY_MAX_OPERANDS; i++)
        run.operands[i] = address_of(&call->operands[i], addresses);
    for (int i = 0; i < LIBRARY_MAX_RESULTS; i++)
        run.results[i] = address_of(&call->results[i], addresses);
    return run;
}

/* A GPU's libraries need more stack than the caller's thread may have, so they are called on one of Tarry's.
 */
typedef struct request {
    const library_call *call;
    library_run run;
    int64_t workspace_bytes;
} request;

static tarry_status measure_workspace(void *context) {
    request *q = context;
    q->workspace_bytes = library_rows[q->call->function]->workspace_bytes(q->call, &q->run);
    return q->workspace_bytes < 0 ? error_status() : TARRY_OK;
}

static tarry_status queue_on_gpu(void *context) {
    const request *q = context;
    return library_rows[q->call->function]->run_on_gpu(q->call, &q->run);
}

int64_t routine_measure_scratch(const routine *r, native_stream stream, char *const *addresses) {
    const library_row *row = r->call ? library_rows[r->call->call.function] : NULL;
    if (!row || !row->workspace_bytes)
        return r->scratch_bytes;
    request q = {.call = &r->call->call, .run = bind_call(&r->call->call, stream, addresses)};
    return (r->gpu ? stack_run(measure_workspace, &q) : measure_workspace(&q)) ? -1 : q.workspace_bytes;
}

static tarry_status run_on_gpu(const routine *r, library_run *run) {
    const call_part *t = r->call;
    kernel *kernels[LIBRARY_MAX_KERNELS];
    int count = 0;
    for (; count < t->kernel_count && (kernels[count] = routine_borrow_call_kernel(r, count)); count++)
        run->kernels[count] = kernels[count]->function;
    tarry_status status = count < t->kernel_count
                              ? error_status()
                              : stack_run(queue_on_gpu, &(request){.call = &t->call, .run = *run});
    while (count)
        kernel_cache_return(kernels[--count]);
    return status;
}

tarry_status routine_run_call(const routine *r, native_stream stream, char *const *addresses, void *scratch) {
    const library_call *call = &r->call->call;
    library_run run = bind_call(call, stream, addresses);
    run.scratch = scratch;
    if (r->gpu)
        return run_on_gpu(r, &run);
    interruptible work;
    interrupt_begin(&work, true);
    return interrupt_end(&work, library_rows[call->function]->run_on_cpu(call, &run));
}
