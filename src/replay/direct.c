/* Planning a tape on stand-ins for its inputs, and binding that plan to real ones. */
#include "replay/direct.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/error.h"
#include "execute/execute.h"
#include "graph/build.h"
#include "replay/graph.h"

enum { NO_ECHO = -1 };

/* From this many outputs on, allocating them one by one takes longer than their launches. */
enum { MOST_PLANS = 8, FEWEST_IN_SLAB = 8 };

typedef LIST(int64_t) layout_key;

/* Where a slot's address lies from that of an input. */
typedef struct slot_source {
    int input;
    int64_t bytes;
} slot_source;

typedef struct output_shape {
    tarry_dtype dtype;
    int rank;
    const int64_t *shape;
} output_shape;

struct direct_plan {
    arena arena;
    direct_plan *next;
    layout_key key;
    schedule *schedule;
    snapshot fixed; /* only its device, scalars and custom operations, and the number of its slots */
    slot_source *sources;
    result *results;      /* by output */
    output_shape *shapes; /* the same */
    slab slab;
    int echoed; /* the output of which the slab's diverted buffer is a copy, or NO_ECHO */
    schedule_graph graph;
};

typedef struct request {
    const tape *tape;
    direct_plan **plans, *plan;
    node *const *inputs;
    node **outputs;
    bool is_optional;
    layout_key key;

    /* While planning: held, or NULL. */
    node **stand_ins, **roots, *echo;
    snapshot snapshot;
} request;

/* All that a snapshot would see of an input besides its shape and dtype. */
static void describe_inputs(arena *a, request *r) {
    for (int i = 0; i < tape_input_count(r->tape); i++) {
        const node *n = r->inputs[i];
        if (!n)
            continue;
        slot memory = snapshot_describe_slot(n->device, n->storage, n->storage->data, n->offset, n->dtype);
        *LIST_PUSH(a, r->key) = memory.phase << 2 | memory.whole_words << 1 | memory.outside;
        for (int axis = 0; axis < n->rank; axis++)
            *LIST_PUSH(a, r->key) = n->shape[axis] > 1 ? n->strides[axis] : 0;
    }
}

/* A leaf at the same address, on a storage of its own. So a plan holds whichever inputs share memory, and
 * never writes over one. */
static node *stand_in(const node *n) {
    storage *s = storage_new(n->device);
    if (!s)
        return NULL;
    s->data = n->storage->data;
    s->bytes = storage_readable_bytes(n->storage);
    node *leaf = node_stored(s, n->dtype, n->rank, n->shape, n->offset, n->strides);
    storage_release(s);
    return leaf;
}

/* Each output is to have memory of its own. */
static tarry_status play(request *r) {
    for (int i = 0; i < tape_input_count(r->tape); i++)
        if (r->inputs[i] && !(r->stand_ins[i] = stand_in(r->inputs[i])))
            return TARRY_ERROR_MEMORY;
    playback p = {.inputs = r->stand_ins, .outputs = r->roots};
    if (r->plan->echoed != NO_ECHO) {
        p.copy = &r->echo;
        p.copied_line = r->tape->outputs.items[r->plan->echoed];
    }
    if (tape_play(r->tape, &p))
        return error_status();
    for (node **n = r->roots; n < r->roots + r->tape->outputs.count; n++) {
        bool is_own =
            (*n)->operand_count && (*n)->holds == 1 && (*n)->kind != NODE_VIEW && (*n)->kind != NODE_RESHAPE;
        if (!is_own && !(*n = node_copy(*n)))
            return error_status();
    }
    return TARRY_OK;
}

/* The first output that fits an echo. A loop tends to read one, such as its error, before it goes on. */
static int choose_echo(const tape *t) {
    for (int i = 0; t->device->gpu && i < t->outputs.count; i++) {
        const node *n = t->lines.items[t->outputs.items[i]].model;
        if (n && n->size == 1 && echo_suits(n->dtype))
            return i;
    }
    return NO_ECHO;
}

/* The buffer of the echo's copy, if the step that stores the output is all that uses it; else NO_ECHO. */
static int find_echo(const request *r) {
    const schedule *made = r->plan->schedule;
    int buffer = NO_ECHO, users = 0;
    LIST_EACH (made->steps, each) {
        const result *copy = NULL, *original = NULL;
        LIST_EACH (each->results, stored) {
            copy = stored->entry == r->echo->number ? stored : copy;
            original = stored->entry == r->roots[r->plan->echoed]->number ? stored : original;
        }
        buffer = copy && original && !copy->offset ? copy->buffer : buffer;
    }
    LIST_EACH (made->steps, each)
        LIST_EACH (each->uses, use)
            users += use->buffer == buffer;
    return users == 1 ? buffer : NO_ECHO;
}

static void find_sources(arena *a, request *r) {
    snapshot *s = &r->snapshot;
    r->plan->sources = ARENA_NEW(a, slot_source, s->slots.count);
    for (int i = 0; i < tape_input_count(r->tape); i++) {
        const node *n = r->stand_ins[i];
        slot *own = n && n->storage->slot < s->slots.count ? &s->slots.items[n->storage->slot] : NULL;
        if (own && own->storage == n->storage) {
            r->plan->sources[n->storage->slot] = (slot_source){i, own->address - node_address(n)};
            own->outside = r->inputs[i]->storage->region;
        }
    }
}

static void find_results(arena *a, const request *r) {
    direct_plan *p = r->plan;
    p->results = ARENA_NEW(a, result, r->tape->outputs.count);
    const result **by_entry = ARENA_NEW(a, const result *, r->snapshot.count);
    LIST_EACH (p->schedule->steps, each)
        LIST_EACH (each->results, made)
            by_entry[made->entry] = made;
    for (int i = 0; i < r->tape->outputs.count; i++)
        p->results[i] = *by_entry[r->roots[i]->number];
}

/* A scalar stays out of it, since a log of those would keep every slab alive. */
static void lay_out_slab(arena *a, const request *r) {
    direct_plan *p = r->plan;
    size_t bytes = p->schedule->buffers.count * sizeof(int64_t);
    p->slab.places = memset(arena_take(a, bytes), SLAB_APART, bytes);
    for (int i = 0; r->tape->outputs.count >= FEWEST_IN_SLAB && i < r->tape->outputs.count; i++) {
        if (r->roots[i]->size == 1)
            continue;
        int number = p->results[i].buffer;
        p->slab.places[number] = p->slab.bytes;
        p->slab.bytes += divide_up(p->schedule->buffers.items[number].bytes, SLAB_ALIGNMENT) * SLAB_ALIGNMENT;
    }
}

static tarry_status fill_plan(arena *a, void *context) {
    request *r = context;
    direct_plan *p = r->plan;
    find_sources(a, r);
    p->fixed = (snapshot){.device = r->tape->device, .slots.count = r->snapshot.slots.count};
    LIST_EACH (r->key, word)
        *LIST_PUSH(a, p->key) = *word;
    LIST_EACH (r->snapshot.scalars, value)
        *LIST_PUSH(a, p->fixed.scalars) = *value;
    LIST_EACH (r->snapshot.customs, c)
        *LIST_PUSH(a, p->fixed.customs) = *c;
    return TARRY_OK;
}

static tarry_status finish_plan(arena *a, void *context) {
    request *r = context;
    direct_plan *p = r->plan;
    find_results(a, r);
    lay_out_slab(a, r);
    graph_plan(&p->graph, a, p->schedule, &p->fixed, r->tape->outputs.count, p->results);
    p->shapes = ARENA_NEW(a, output_shape, r->tape->outputs.count);
    for (int i = 0; i < r->tape->outputs.count; i++) {
        const node *n = r->roots[i];
        size_t bytes = n->rank * sizeof(int64_t);
        p->shapes[i] = (output_shape){n->dtype, n->rank, memcpy(arena_take(a, bytes), n->shape, bytes)};
    }
    return TARRY_OK;
}

static tarry_status schedule_roots(arena *a, void *context) {
    request *r = context;
    root_list roots = {0};
    for (int i = 0; i < r->tape->outputs.count; i++)
        *LIST_PUSH(a, roots) = (root){r->roots[i], STORE_ASKED};
    if (r->echo)
        *LIST_PUSH(a, roots) = (root){r->echo, STORE_ASKED};
    snapshot_take(&r->snapshot, a, &roots, NULL, NULL);
    if (arena_try(&r->plan->arena, fill_plan, r) || !(r->plan->schedule = schedule_find(&r->snapshot)))
        return error_status();
    return TARRY_OK;
}

/* With an echo if that is to be had with no further launch. */
static tarry_status make_plan(arena *a, request *r) {
    direct_plan *p = r->plan;
    p->echoed = choose_echo(r->tape);
    if (play(r))
        return error_status();
    if (r->echo) {
        if (arena_try(a, schedule_roots, r))
            return error_status();
        if ((p->slab.diverted = find_echo(r)) != NO_ECHO)
            return arena_try(&p->arena, finish_plan, r);
        node_drop(r->echo);
        r->echo = NULL;
        schedule_release(p->schedule);
        *p = (direct_plan){.arena = p->arena, .echoed = NO_ECHO};
    }
    return arena_try(a, schedule_roots, r) ? error_status() : arena_try(&p->arena, finish_plan, r);
}

static tarry_status add_plan(arena *a, request *r) {
    r->stand_ins = ARENA_NEW(a, node *, tape_input_count(r->tape));
    r->roots = ARENA_NEW(a, node *, r->tape->outputs.count);
    if (!(r->plan = error_malloc(sizeof *r->plan)))
        return TARRY_ERROR_MEMORY;
    *r->plan = (direct_plan){0};
    tarry_status status = make_plan(a, r);
    node_drop(r->echo);
    node_finish(NULL, r->tape->outputs.count, r->roots);
    node_finish(NULL, tape_input_count(r->tape), r->stand_ins);
    if (status)
        direct_free(r->plan);
    else
        LL_PREPEND(*r->plans, r->plan);
    return status;
}

static tarry_status find_plan(arena *a, request *r) {
    describe_inputs(a, r);
    int count = 0;
    for (r->plan = *r->plans; r->plan; r->plan = r->plan->next, count++)
        if (!r->key.count || !memcmp(r->plan->key.items, r->key.items, r->key.count * sizeof(int64_t)))
            return TARRY_OK;
    return r->is_optional && count >= MOST_PLANS ? MEMORY_SHORT : add_plan(a, r);
}

static tarry_status make_leaves(const request *r, storage *const *storages, const slab *shared) {
    for (int i = 0; i < r->tape->outputs.count; i++) {
        const result *made = &r->plan->results[i];
        const output_shape *o = &r->plan->shapes[i];
        int64_t place = shared->bytes ? max64(shared->places[made->buffer], 0) : 0;
        r->outputs[i] = node_stored(storages[made->buffer], o->dtype, o->rank, o->shape,
                                    place / dtypes[o->dtype].size + made->offset, NULL);
        if (!r->outputs[i]) {
            node_finish(NULL, i, r->outputs);
            memset(r->outputs, 0, i * sizeof(node *));
            return TARRY_ERROR_MEMORY;
        }
    }
    return TARRY_OK;
}

static tarry_status bind_and_run(arena *a, void *context) {
    request *r = context;
    tarry_status status = find_plan(a, r);
    if (status)
        return status;
    direct_plan *p = r->plan;
    snapshot s = p->fixed;
    s.arena = a;
    s.slots.items = arena_take(a, s.slots.count * sizeof(slot));
    for (int i = 0; i < s.slots.count; i++) {
        const node *n = r->inputs[p->sources[i].input];
        s.slots.items[i] = (slot){.storage = n->storage, .address = node_address(n) + p->sources[i].bytes};
    }
    slab shared = r->is_optional ? p->slab : (slab){0};
    echo posted = r->is_optional && p->echoed != NO_ECHO ? echo_begin(s.device->gpu, &shared.diversion) : 0;
    storage **storages;
    status = r->is_optional ? graph_run(&p->graph, p->schedule, &s, &shared, &storages)
                            : run_apart(p->schedule, &s, &shared, &storages);
    if (!status)
        status = make_leaves(r, storages, &shared);
    if (!status && posted)
        r->outputs[p->echoed]->storage->echo = posted;
    for (int i = s.slots.count; i < p->schedule->buffers.count; i++)
        storage_release(storages[i]);
    return status;
}

tarry_status direct_run(const tape *t, direct_plan **plans, node *const *inputs, node **outputs,
                        bool is_optional) {
    return arena_run(
        bind_and_run,
        &(request){
            .tape = t, .plans = plans, .inputs = inputs, .outputs = outputs, .is_optional = is_optional});
}

void direct_free(direct_plan *plans) {
    for (direct_plan *next; plans; plans = next) {
        next = plans->next;
        graph_free(&plans->graph, plans->fixed.device);
        if (plans->schedule)
            schedule_release(plans->schedule);
        arena_free(&plans->arena);
        free(plans);
    }
}
