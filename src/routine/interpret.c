/* Running a GPU's part on the interpreter. Its table is encoded anew for each run, since few runs need one.
 */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "gpu/interpreter.h"
#include "routine/parts.h"

typedef struct workspace {
    program program;
    kernel_form form;
    interpreter_launch launch;
} workspace;

/* Restores one of a part's programs, and encodes it with the addresses of a run, if there is one. */
static bool encode(workspace *w, const part *t, const original *o, const gpu_operands *operands) {
    program *p = &w->program;
    if (o->program->custom_count)
        return false;
    program_restore(p, o->program, operands ? operands->scalars : NULL, NULL);
    if (p->row_rank)
        gpu_launch_form(t->launch, &w->form);
    for (program_access *a = p->accesses; operands && a < p->accesses + p->access_count; a++)
        if (access_has_buffer(a))
            a->base = a->buffer == PROGRAM_SCRATCH ? operands->scratch : operands->addresses[a->buffer];
    return interpreter_encode(&w->launch, p, &w->form, t->launch->splits);
}

/* At the low end of what NVRTC 13 takes for the kernels of `./dev bench`. A reduction has its code several
 * times.
 */
static double compile_seconds(const program *p) {
    return 60e-3 + p->instruction_count * (p->row_rank ? 6e-3 : 1.5e-3);
}

appraisal routine_appraise(const part *t) {
    workspace *w = malloc(sizeof *w);
    appraisal sum = {.editions = w ? ~0U : 0};
    for (const original *o = t->originals; o && sum.editions; o = o->next) {
        sum.editions &= encode(w, t, o, NULL) ? interpreter_editions_for(&w->program) : 0;
        if (sum.editions) {
            sum.seconds += interpreter_seconds(&w->program);
            sum.compile_seconds = fmax(sum.compile_seconds, compile_seconds(&w->program));
        }
    }
    free(w);
    return sum;
}

/* The programs of a pack take a launch each. */
tarry_status routine_interpret(gpu *g, const part *t, int edition, native_stream stream,
                               const gpu_operands *operands) {
    workspace *w = error_malloc(sizeof *w);
    kernel *k = w ? gpu_interpreter_borrow(g, edition) : NULL;
    tarry_status status = k ? TARRY_OK : error_status();
    gpu_operands rest = *operands;
    for (const original *o = t->originals; o && !status; o = o->next) {
        encode(w, t, o, &rest);
        w->launch.table.header.partials = rest.partials;
        status = gpu_interpreter_queue(g, k, stream, &w->launch);
        rest.scalars = rest.scalars ? rest.scalars + o->program->scalar_words : NULL;
    }
    if (k)
        kernel_cache_return(k);
    free(w);
    return status;
}
