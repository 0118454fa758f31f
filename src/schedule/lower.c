/* Sets up a lowering's iteration space and its stores. */
#include "jit/plan.h"
#include "schedule/lowering.h"

static int add_store(lowering *l, const node *n, int output) {
    const target *into = l->into;
    int64_t dense[TARRY_MAX_RANK];
    if (!into || !into->strides)
        shape_dense_strides(n->rank, n->shape, dense);
    program_access a;
    a.role = ACCESS_STORE;
    a.dtype = n->dtype;
    a.guard = PROGRAM_NONE;
    a.base = into ? into->base : NULL;
    a.limit = 0;
    map_access(&l->space, &l->space.map, n->rank, into ? into->offset : 0,
               into && into->strides ? into->strides : dense, &a);
    l->job->outputs[output].bytes = into ? 0 : node_bytes(n);
    l->job->outputs[output].storage = into ? into->storage : NULL;
    return l->job->outputs[output].access = program_add_access(l->program, &a);
}

static void attempt(lowering *l, int count, node *const *values) {
    program_begin(l->program, l->space.rank, l->space.extents);
    l->met = walk_begin();
    l->full = l->split = false;
    l->visit_count = l->map_count = l->needs->count = l->job->input_count = 0;
    int results[JOB_MAX_OUTPUTS];
    for (int i = 0; i < count; i++)
        if ((results[i] = lowering_value(l, values[i])) == PROGRAM_NONE)
            return;
    for (int i = 0; i < count; i++)
        l->full |= program_write(l->program, add_store(l, values[i], i), results[i]) == PROGRAM_NONE;
}

/* Later evaluations decide by this whether to store a node rather than compute it yet again. */
static void note_work(const lowering *l) {
    for (const visit *v = l->visits; v < l->visits + l->visit_count; v++) {
        if (v->node->operand_count) {
            v->node->computed += v->volume;
            v->node->cost = v->cost;
        }
    }
}

lower_outcome lower(job *j, int count, node *const *values, const target *into, needs *first) {
    static lowering state; /* too large for a stack; the graph's lock guards it */
    lowering *l = &state;
    l->job = j;
    l->program = &j->program;
    l->needs = first;
    l->into = into;
    j->device = values[0]->device;
    j->output_count = count;
    space_cover(&l->space, values[0]->rank, values[0]->shape);
    do
        attempt(l, count, values);
    while (l->split);

    if (first->count)
        return LOWER_NEEDS;
    if (l->full)
        return LOWER_TOO_LARGE;
    program_simplify(l->program);
    if (!plan_arguments_fit(l->program))
        return LOWER_TOO_LARGE;
    note_work(l);
    return LOWER_DONE;
}
