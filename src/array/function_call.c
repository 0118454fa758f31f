/* Calling a recorded function: directly, by playing its tape, or into a caller's CUDA graph. */
#include "array/function.h"

#include <limits.h>
#include <stdlib.h>
#include <utlist.h>

#include "array/outside.h"
#include "array/write.h"
#include "execute/execute.h"
#include "schedule/costs.h"

typedef struct call {
    tarry_function *function;
    tarry_array *const *arguments;
    tarry_array **handles; /* by input */

    /* Of the tape: held, or NULL. */
    node **inputs, **outputs;
    tarry_array **results; /* in no scope, or NULL */
} call;

/* ---- Checking the arguments ---- */

static tarry_status check_argument(const function_input *input, const tarry_array *x) {
    if (!shape_equal(x->rank, x->shape, input->rank, input->shape))
        return fail(TARRY_ERROR_SHAPE, "argument %d has shape %s, but was recorded with shape %s",
                    input->argument, shape_text(x->rank, x->shape).text,
                    shape_text(input->rank, input->shape).text);
    if (x->device ? x->dtype != input->dtype : dtype_promote_weak(input->dtype, x->dtype) != input->dtype)
        return fail(TARRY_ERROR_DTYPE, "argument %d is %s, but was recorded as %s", input->argument,
                    dtypes[x->dtype].name, dtypes[input->dtype].name);
    if (x->device && x->device != input->device)
        return fail(TARRY_ERROR_ARGUMENT, "argument %d is on %s, but was recorded on %s", input->argument,
                    x->device->name, input->device->name);
    return input->is_written ? outside_check_writable(x) : TARRY_OK;
}

static bool share_memory(const tarry_array *a, const tarry_array *b) {
    return a->node->anchored && b->node->anchored && a->node->storage->region == b->node->storage->region &&
           ranges_overlap(node_range(a->node), node_range(b->node));
}

/* The recording took its inputs to be apart, so a write to one would not show in the other. */
static tarry_status check_apart(const call *c) {
    const tarry_function *f = c->function;
    int overlapping = -1;
    for (int i = 0; i < f->inputs.count; i++)
        c->handles[i]->mentions++;
    for (int i = 0; i < f->inputs.count; i++) {
        const tarry_array *x = c->handles[i];
        bool overlaps = x->mentions > 1;
        for (int k = 0; f->inputs.items[i].is_written && x->sharing && k < f->inputs.count; k++)
            overlaps |= k != i && share_memory(x, c->handles[k]);
        overlapping = overlaps && f->inputs.items[i].is_written ? f->inputs.items[i].argument : overlapping;
    }
    for (int i = 0; i < f->inputs.count; i++)
        c->handles[i]->mentions = 0;
    return overlapping < 0 ? TARRY_OK
                           : fail(TARRY_ERROR_ARGUMENT,
                                  "argument %d is written, and overlaps another array that the function uses",
                                  overlapping);
}

static tarry_status find_handles(const call *c) {
    for (int i = 0; i < c->function->inputs.count; i++) {
        const function_input *input = &c->function->inputs.items[i];
        const tarry_array *x = c->handles[i] = input->handle ? input->handle : c->arguments[input->argument];
        if (!x->node)
            return fail(TARRY_ERROR_ARGUMENT,
                        "the function reads shared memory whose handle has been released");
        if (node_beneath(x->node) & BENEATH_PLACEHOLDER && !recording_is_open())
            return execute_refuse_placeholder();
        if (!input->handle && check_argument(input, x))
            return error_status();
    }
    return check_apart(c);
}

/* ---- Computing the outputs ---- */

static tarry_status take_inputs(const call *c) {
    const tape *t = &c->function->tape;
    for (int i = 0; i < t->given; i++) {
        const function_input *input = &c->function->inputs.items[i];
        const tarry_array *x = c->handles[i];
        if (t->is_used[i] &&
            !(c->inputs[i] = x->device ? handle_value(x) : handle_operand_as(x, input->dtype, input->device)))
            return error_status();
    }
    for (int i = 0; i < t->leaves.count; i++)
        c->inputs[t->given + i] = node_hold(t->leaves.items[i]);
    return TARRY_OK;
}

/* A constant or a range that a handle holds stays as it is, since it takes no memory. */
static tarry_status store_inputs(arena *a, void *context) {
    const call *c = context;
    node_list pending = {0};
    for (node **n = c->inputs; n < c->inputs + c->function->tape.given; n++) {
        if (!*n || (*n)->kind == NODE_STORED)
            continue;
        if (!(*n)->operand_count && !(*n = node_copy(*n)))
            return error_status();
        *LIST_PUSH(a, pending) = *n;
    }
    return pending.count ? execute_store_many(pending.count, pending.items) : TARRY_OK;
}

/* The last call may have recorded several segments, and each look at the window cuts only one. */
static tarry_status bound_recording(void) {
    const window *w = window_of_thread();
    for (int before = INT_MAX; w->count < before;) {
        before = w->count;
        if (execute_bound_recording())
            return error_status();
    }
    return TARRY_OK;
}

static tarry_status play(const call *c) {
    playback p = {.inputs = c->inputs, .outputs = c->outputs, .stays_fresh = recording_is_open()};
    if (bound_recording() || (c->function->tape.draws && recording_draw(&p.nonce)))
        return error_status();
    return tape_play(&c->function->tape, &p);
}

/* Playing the tape leaves a shortage of memory to the evaluation, which has ways to relieve it. */
static tarry_status compute(const call *c) {
    tarry_function *f = c->function;
    const tape *t = &f->tape;
    if (take_inputs(c))
        return error_status();
    if (recording_is_open() || !direct_suits(t) ||
        !cost_favours_running_at_once(t->device, t->lines.count, t->bytes))
        return play(c);
    execute_reclaim(false);
    if (arena_run(store_inputs, (void *)c))
        return error_status();
    tarry_status status = direct_run(t, &f->plans, c->inputs, c->outputs, true);
    return memory_review(t->device, status, false) == MEMORY_SHORT ? play(c) : status;
}

static tarry_status run_checks(const call *c) {
    const tarry_function *f = c->function;
    node *const *value = c->outputs + f->tape.outputs.count - f->checks.count;
    LIST_EACH (f->checks, each)
        if (recording_check(*value++, each->check, each->context, each->context_bytes))
            return error_status();
    return TARRY_OK;
}

/* ---- Giving them out ---- */

static void drop_all(node **nodes, int count) {
    for (int i = 0; i < count; i++) {
        node_drop(nodes[i]);
        nodes[i] = NULL;
    }
}

static tarry_status make_results(const call *c) {
    for (int i = 0; i < c->function->result_count; i++) {
        c->results[i] = handle_new(c->outputs[i]);
        c->outputs[i] = NULL;
        if (!c->results[i])
            return TARRY_ERROR_MEMORY;
    }
    return TARRY_OK;
}

/* A private array just takes its new value, unless that must be computed at once. */
static tarry_status write_whole(tarry_array *x, node *value) {
    if (x->sharing || node_beneath(value) & (BENEATH_OUTSIDE_MEMORY | BENEATH_HOST_FUNCTION)) {
        placement whole;
        write_whole_placement(x, &whole);
        return write_placed(x, &whole, value);
    }
    handle_set_node(x, value);
    return TARRY_OK;
}

/* The tape's inputs are dropped first, so that the writes need not copy them. */
static tarry_status write_arguments(const call *c) {
    const tarry_function *f = c->function;
    drop_all(c->inputs, tape_input_count(&f->tape));
    node **output = c->outputs + f->result_count;
    for (int i = 0; i < f->inputs.count; i++) {
        if (!f->inputs.items[i].is_written)
            continue;
        node *value = *output;
        *output++ = NULL;
        if (write_whole(c->handles[i], value))
            return error_status();
    }
    return TARRY_OK;
}

/* ---- Into a graph ---- */

static bool is_capturing(const tarry_function *f) {
    return f->tape.device && f->tape.device->gpu && capture_is_active(stream_current(f->tape.device));
}

/* Gives the inputs the addresses that the graph will use. Other readers of what it will write get their
 * copies now, and not at each launch. */
static tarry_status share_inputs(const call *c) {
    for (int i = 0; i < c->function->inputs.count; i++) {
        tarry_array *x = c->handles[i];
        bool is_written = c->function->inputs.items[i].is_written;
        if (x->device && (is_written || c->function->tape.is_used[i]) && outside_anchor(x, false))
            return error_status();
        if (is_written && execute_detach(x->node->storage, node_range(x->node)))
            return error_status();
    }
    return take_inputs(c) ? error_status() : arena_run(store_inputs, (void *)c);
}

static tarry_status queue_in_graph(const call *c) {
    tarry_function *f = c->function;
    tarry_status status = direct_run(&f->tape, &f->plans, c->inputs, c->outputs, false);
    if (status)
        return status == MEMORY_SHORT ? fail(TARRY_ERROR_MEMORY, "out of memory for a captured call")
                                      : status;
    if (make_results(c) || write_arguments(c))
        return error_status();
    for (int i = 0; i < f->result_count; i++)
        if (outside_anchor(c->results[i], false))
            return error_status();
    return TARRY_OK;
}

static tarry_status call_captured(const call *c) {
    tarry_function *f = c->function;
    if (f->tape.draws || f->checks.count || f->tape.has_empty_output)
        return fail(TARRY_ERROR_ARGUMENT, "a function that %s cannot be captured into a graph",
                    f->tape.draws     ? "draws fresh random numbers"
                    : f->checks.count ? "checks indices or matrices"
                                      : "has an empty result");
    stream_avoid_capture(true);
    tarry_status status = share_inputs(c);
    stream_avoid_capture(false);
    if (status)
        return status;
    capture_join();
    status = queue_in_graph(c);
    kept_storage *kept = NULL;
    lock_drop(LOCK_GRAPH);
    tarry_status waited = capture_leave(stream_current(f->tape.device), &kept);
    lock_take(LOCK_GRAPH);
    LL_CONCAT(kept, f->captured);
    f->captured = kept;
    return status ? status : waited;
}

/* ---- The public calls ---- */

static tarry_status perform(const call *c) {
    if (find_handles(c))
        return error_status();
    if (!recording_is_open() && is_capturing(c->function))
        return call_captured(c);
    return compute(c) || run_checks(c) || make_results(c) || write_arguments(c) ? error_status() : TARRY_OK;
}

static tarry_status call_in_room(tarry_function *f, tarry_array *const *arguments, tarry_array **results) {
    int inputs = tape_input_count(&f->tape), outputs = f->tape.outputs.count;
    size_t bytes = ((size_t)inputs + outputs + f->inputs.count + f->result_count) * sizeof(void *);
    call c = {.function = f, .arguments = arguments, .inputs = error_malloc(bytes)};
    if (!c.inputs)
        return TARRY_ERROR_MEMORY;
    memset((void *)c.inputs, 0, bytes);
    c.outputs = c.inputs + inputs;
    c.handles = (tarry_array **)(c.outputs + outputs);
    c.results = c.handles + f->inputs.count;
    tarry_status status = perform(&c);
    drop_all(c.inputs, inputs + outputs);
    for (int i = 0; i < f->result_count; i++) {
        if (status)
            handle_free(c.results[i]);
        else
            scope_adopt(results[i] = c.results[i]);
    }
    free((void *)c.inputs);
    return status;
}

tarry_status tarry_function_call(tarry_function *function, int count, tarry_array *const *arguments,
                                 int result_count, tarry_array **results) {
    if (!error_enter_with(__func__, function, "the function"))
        return error_status();
    if (count != function->argument_count || result_count != function->result_count)
        return fail(TARRY_ERROR_ARGUMENT, "the function has %d arguments and %d results, not %d and %d",
                    function->argument_count, function->result_count, count, result_count);
    if (shape_check_list("the list of arguments", count, arguments, INT_MAX) ||
        shape_check_list("the list of results", result_count, results, INT_MAX) ||
        !call_begin(__func__, count, (const tarry_array *const *)arguments))
        return error_status();
    return call_status(call_in_room(function, arguments, results));
}

int tarry_function_writes(const tarry_function *function, int argument) {
    if (!error_enter_with(__func__, function, "the function"))
        return -1;
    for (int i = 0; argument >= 0 && i < function->inputs.count; i++)
        if (function->inputs.items[i].argument == argument)
            return function->inputs.items[i].is_written;
    error_record(TARRY_ERROR_INDEX, "the function has no argument %d", argument);
    return -1;
}

int tarry_function_is_capturing(const tarry_function *function) {
    return error_enter_with(__func__, function, "the function") ? is_capturing(function) : -1;
}

void function_free(tarry_function *f) {
    LIST_EACH (f->inputs, input)
        if (input->handle)
            handle_unwatch(input->handle);
    direct_free(f->plans);
    capture_release(f->captured);
    tape_free(&f->tape);
    arena_free(&f->arena);
    free(f);
}

void tarry_function_release(tarry_function *function) {
    if (!function)
        return;
    call_begin(__func__, 0, NULL);
    function_free(function);
    call_status(TARRY_OK);
}
