/* Recording a function: its placeholders, and what else it must do again at each call. */
#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>

#include "array/function.h"

enum { SEED_REACH = 1 << 20 };

typedef struct recording {
    uint64_t number;
    tarry_function *function;
    LIST(uint64_t) seeds;
} recording;

int recordings_open;
static _Thread_local recording current;

bool recording_is_open(void) { return recordings_open && current.function && !error_is_suspended(); }

uint64_t recording_number(void) { return recording_is_open() ? current.number : 0; }

tarry_status tarry_function_begin(void) {
    static uint64_t begun;
    call_begin(__func__, 0, NULL);
    if (current.function)
        return call_status(fail(TARRY_ERROR_ARGUMENT, "this thread is recording a function already"));
    tarry_function *f = error_malloc(sizeof *f);
    if (!f)
        return call_status(TARRY_ERROR_MEMORY);
    *f = (tarry_function){0};
    current = (recording){.number = ++begun, .function = f};
    recordings_open++;
    return call_status(TARRY_OK);
}

static tarry_status check_open(void) {
    return recording_is_open() ? TARRY_OK
                               : fail(TARRY_ERROR_ARGUMENT, "this thread is not recording a function");
}

/* ---- Inputs ---- */

/* A copy merges with no other node, so it can stand for an unknown value. */
static node *placeholder_like(const tarry_array *x) {
    tarry_device *device = handle_first_device(1, &x);
    node *zeros = device ? node_constant(device, x->dtype, &(scalar){0}, x->rank, x->shape) : NULL;
    if (!zeros || !zeros->size)
        return zeros;
    node *n = node_new(NODE_COPY, x->dtype, x->rank, x->shape, 1, 0);
    if (n)
        n->beneath = BENEATH_PLACEHOLDER;
    return node_finish(n, 1, &zeros);
}

static tarry_status push_input(arena *a, void *context) {
    function_input *added = context;
    size_t bytes = added->rank * sizeof(int64_t);
    added->shape = memcpy(arena_take(a, bytes), added->shape, bytes);
    *LIST_PUSH(a, current.function->inputs) = *added;
    node_hold(added->placeholder);
    added->handle->watchers++;
    return TARRY_OK;
}

static tarry_status add_input(tarry_array *x, node *placeholder, int argument) {
    function_input added = {x,        placeholder, argument, false, placeholder->device,
                            x->dtype, x->rank,     x->shape};
    return arena_try(&current.function->arena, push_input, &added);
}

tarry_array *tarry_placeholder(const tarry_array *like) {
    if (!CALL_BEGIN(like))
        return NULL;
    tarry_array *x = check_open() ? NULL : handle_new(placeholder_like(like));
    if (x && !add_input(x, x->node, current.function->argument_count)) {
        current.function->argument_count++;
        scope_adopt(x);
    } else {
        handle_free(x);
        x = NULL;
    }
    call_status(TARRY_OK);
    return x;
}

static bool is_from_before(const tarry_array *x) {
    return recording_is_open() && x->device && x->recording != current.number;
}

node *recording_value(const tarry_array *x) {
    if (!is_from_before(x) && !x->node->anchored)
        return node_hold(x->node);
    if (!is_from_before(x))
        return fail_null(TARRY_ERROR_ARGUMENT,
                         "memory that is imported or shared inside a recorded function would "
                         "not be read afresh at each call; pass that array as an argument");
    LIST_EACH (current.function->inputs, input)
        if (input->handle == x)
            return node_hold(input->placeholder);
    node *placeholder = placeholder_like(x);
    if (!placeholder || !add_input((tarry_array *)x, placeholder, -1))
        return placeholder;
    node_drop(placeholder);
    return NULL;
}

tarry_status recording_check_writable(const tarry_array *x) {
    return is_from_before(x) ? fail(TARRY_ERROR_ARGUMENT, "a recorded function cannot write to an array from "
                                                          "before the recording; pass it as an argument")
                             : TARRY_OK;
}

/* ---- Seeds and checks ---- */

tarry_status recording_draw(uint64_t *number) {
    return getentropy(number, sizeof *number) ? fail(TARRY_ERROR_IO, "the system gave no random bytes")
                                              : TARRY_OK;
}

static tarry_status push_seed(arena *a, void *seed) {
    *LIST_PUSH(a, current.seeds) = *(uint64_t *)seed;
    return TARRY_OK;
}

tarry_status tarry_fresh_seed(uint64_t *seed) {
    error_enter(__func__);
    if (!seed)
        return fail(TARRY_ERROR_ARGUMENT, "the place for the seed is NULL");
    if (recording_draw(seed))
        return error_status();
    call_begin(__func__, 0, NULL);
    return call_status(recording_is_open() ? arena_try(&current.function->arena, push_seed, seed) : TARRY_OK);
}

/* A program often derives seeds from a fresh one, as seed + 1 and so on, and those are fresh too. A fixed
 * seed has no real chance of lying this near. */
static bool is_near(uint64_t seed, uint64_t fresh) { return seed - fresh + SEED_REACH <= 2UL * SEED_REACH; }

node *recording_seed(tarry_device *device, uint64_t seed) {
    node *n = node_scalar(device, TARRY_UINT64, TARRY_UINT64, &seed);
    for (int i = 0; n && recording_is_open() && i < current.seeds.count; i++)
        n->beneath |= is_near(seed, current.seeds.items[i]) ? BENEATH_PLACEHOLDER : 0;
    return n;
}

static tarry_status push_check(arena *a, void *context) {
    function_check *added = context;
    added->context = memcpy(arena_take(a, added->context_bytes), added->context, added->context_bytes);
    *LIST_PUSH(a, current.function->checks) = *added;
    node_hold(added->value);
    return TARRY_OK;
}

tarry_status recording_check(node *value, value_check *check, const void *context, size_t bytes) {
    if (!(node_beneath(value) & BENEATH_PLACEHOLDER) || !recording_is_open())
        return check(value, context);
    return arena_try(&current.function->arena, push_check, &(function_check){check, context, bytes, value});
}

/* ---- The end ---- */

typedef struct ending {
    int count;
    node **values; /* of the results */
} ending;

static tarry_status make_tape(arena *a, void *context) {
    const ending *e = context;
    tarry_function *f = current.function;
    node_list inputs = {0}, outputs = {0};
    for (int i = 0; i < e->count; i++)
        *LIST_PUSH(a, outputs) = e->values[i];
    LIST_EACH (f->inputs, input) {
        *LIST_PUSH(a, inputs) = input->placeholder;
        if ((input->is_written = input->argument >= 0 && input->handle->node != input->placeholder))
            *LIST_PUSH(a, outputs) = input->handle->node;
    }
    LIST_EACH (f->checks, each)
        *LIST_PUSH(a, outputs) = each->value;
    f->result_count = e->count;
    return tape_make(&f->tape, &inputs, &outputs);
}

static tarry_status finish(int count, const tarry_array *const *results) {
    if (shape_check_list("the list of results", count, results, INT_MAX))
        return error_status();
    for (int i = 0; i < count; i++)
        if (handle_check(results[i], "a result"))
            return error_status();
    node **values = error_malloc(count * sizeof(node *));
    int taken = 0;
    while (values && taken < count && (values[taken] = handle_operand(results[taken])))
        taken++;
    tarry_status status =
        values && taken == count ? arena_run(make_tape, &(ending){count, values}) : error_status();
    node_finish(NULL, taken, values);
    free((void *)values);
    return status;
}

static void forget_placeholders(tarry_function *f) {
    LIST_EACH (f->inputs, input) {
        node_drop(input->placeholder);
        if (input->argument >= 0) {
            handle_unwatch(input->handle);
            input->handle = NULL;
        }
    }
    LIST_EACH (f->checks, each)
        node_drop(each->value);
}

tarry_function *tarry_function_end(int count, const tarry_array *const *results) {
    call_begin(__func__, 0, NULL);
    tarry_function *f = check_open() ? NULL : current.function;
    if (f) {
        tarry_status status = finish(count, results);
        current = (recording){0};
        recordings_open--;
        forget_placeholders(f);
        if (status) {
            function_free(f);
            f = NULL;
        }
    }
    call_status(TARRY_OK);
    return f;
}
