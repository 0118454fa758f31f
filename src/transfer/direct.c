/* The copies that one processor makes alone. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/workers.h"
#include "cpu/cpu.h"
#include "routine/routine.h"
#include "transfer/copy.h"

/* This much takes several times as long as waking a thread. */
enum { THREAD_BYTES = 1 << 20 };

static int add_access(program *p, access_role role, const copy_side *side, tarry_dtype dtype) {
    program_access a = {.role = role,
                        .dtype = dtype,
                        .guard = PROGRAM_NONE,
                        .buffer = role == ACCESS_STORE,
                        .phase = program_phase(side->data)};
    memcpy(a.strides, side->strides, p->rank * sizeof(int64_t));
    return program_add_access(p, &a);
}

/* From buffer 0 to buffer 1; to be freed. Fails with NULL. */
static program *write_program(const copy *c) {
    program *p = error_malloc(sizeof *p);
    if (!p)
        return NULL;
    program_begin(p, c->rank, c->shape);
    bool bools = c->from.dtype == TARRY_BOOL;
    int value = program_read(p, add_access(p, ACCESS_LOAD, &c->from, bools ? TARRY_UINT8 : c->from.dtype));
    if (bools)
        value = program_cast(p, value, TARRY_BOOL);
    if (c->to.dtype != c->from.dtype)
        value = program_cast(p, value, c->to.dtype);
    program_write(p, add_access(p, ACCESS_STORE, &c->to, c->to.dtype), value);
    program_simplify(p);
    return p;
}

static bool is_dense(const copy *c) { return copy_is_dense(c, &c->to) && copy_is_dense(c, &c->from); }

tarry_status copy_quietly(const copy *c) {
    if (is_dense(c)) {
        cpu_convert(c->to.data, c->to.dtype, c->from.data, c->from.dtype, shape_size(c->rank, c->shape));
        return TARRY_OK;
    }
    program *p = write_program(c);
    cpu_plan *plan = p ? cpu_plan_program(p) : NULL;
    char *workspace = plan ? error_malloc(cpu_workspace_bytes(plan)) : NULL;
    if (workspace)
        program_bind(p, (char *[]){c->from.data, c->to.data});
    tarry_status status = workspace ? cpu_run(plan, p, workspace) : error_status();
    free(workspace);
    free(plan);
    free(p);
    return status;
}

typedef struct shares {
    const copy *copy;
    int64_t elements;
} shares;

static void convert_share(void *context, int number) {
    const shares *s = context;
    copy part;
    copy_part(s->copy, s->elements, number, &part);
    copy_quietly(&part);
}

/* Unlike a program, this needs no alignment. */
static void convert_on_threads(const copy *c) {
    enum { SHARES_PER_THREAD = 4, WHOLE_LINES = 64 };
    int64_t count = (int64_t)(copy_bytes(c, &c->to) + copy_bytes(c, &c->from)) / THREAD_BYTES;
    if (count < 2) {
        copy_quietly(c);
        return;
    }
    count = min64(count, SHARES_PER_THREAD * workers_count());
    shares s = {c, divide_up(shape_size(c->rank, c->shape), count * WHOLE_LINES) * WHOLE_LINES};
    workers_run((int)copy_part_count(c, s.elements), convert_share, &s);
}

tarry_status copy_directly(const copy *c, tarry_stream *stream) {
    if (stream && copy_is_plain(c))
        return gpu_call(stream->device->gpu, copy, c->to.data, c->from.data, copy_bytes(c, &c->to),
                        stream_native(stream));
    if (!stream && is_dense(c)) {
        convert_on_threads(c);
        return TARRY_OK;
    }
    program *p = write_program(c);
    routine *r = p ? routine_new(stream ? stream->device->gpu : NULL, p) : NULL;
    char *addresses[] = {c->from.data, c->to.data};
    tarry_status status =
        r ? routine_run(r, stream ? stream_native(stream) : NULL, addresses, NULL, NULL, NULL)
          : error_status();
    routine_free(r);
    free(p);
    return status;
}
