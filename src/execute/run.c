/* One run of a schedule. */
#include "execute/run.h"

#include "base/error.h"
#include "base/workers.h"
#include "execute/execute.h"

/* Its address stands for the thread in a storage's `overwriter`. */
static _Thread_local char this_thread;

typedef struct run {
    const snapshot *snapshot;
    schedule *schedule;
    tarry_stream *stream;
    bool compiles_ahead;
    const slab *slab; /* or NULL */

    /* By buffer: its memory while it lives, and the result that it holds. */
    storage **storages;
    char **addresses;
    const result **results;

    storage_use *pins, *uses;
    step_arguments arguments, *arguments_ahead; /* the latter for each step */
} run;

static void compile_step(void *context, int i) {
    const run *r = context;
    routine_compile(r->schedule->steps.items[i].routine, r->arguments_ahead[i].scalars,
                    r->arguments_ahead[i].customs);
}

/* The kernels compile side by side. A failure shows when its step runs. */
__attribute__((noinline)) static void compile_ahead(const run *r) {
    int missing = 0;
    for (int i = 0; i < r->schedule->steps.count; i++) {
        schedule_bind(&r->schedule->steps.items[i], r->snapshot, &r->arguments_ahead[i]);
        missing +=
            routine_needs_compiling(r->schedule->steps.items[i].routine, r->arguments_ahead[i].scalars);
    }
    error_state saved;
    error_suspend(&saved);
    if (missing > 1)
        workers_run(r->schedule->steps.count, compile_step, (void *)r);
    error_resume(&saved);
}

static void release(run *r, int number) {
    storage_release(r->storages[number]);
    r->storages[number] = NULL;
    r->results[number] = NULL;
}

/* A buffer that has just died goes to the next step, if that needs one of its size. */
static void hand_on(run *r, const step *done, const step *next) {
    const buffer *buffers = r->schedule->buffers.items;
    int first_wanted = 0;
    LIST_EACH (done->uses, dead) {
        for (int i = first_wanted; dead->is_last && next && i < next->uses.count; i++) {
            int wanted = next->uses.items[i].buffer;
            if (next->uses.items[i].is_first && !r->storages[wanted] &&
                buffers[wanted].bytes == buffers[dead->buffer].bytes) {
                r->storages[wanted] = storage_retain(r->storages[dead->buffer]);
                first_wanted = i + 1;
                break;
            }
        }
        if (dead->is_last)
            release(r, dead->buffer);
    }
}

static tarry_status launch(const run *r, const routine *what) {
    native_stream native = r->stream->device->gpu ? stream_native(r->stream) : NULL;
    int64_t bytes = routine_measure_scratch(what, native, r->addresses);
    if (bytes < 0)
        return error_status();
    storage *scratch = NULL;
    tarry_status status = bytes ? storage_allocate(r->stream, bytes, &scratch) : TARRY_OK;
    if (!status || (status == MEMORY_SHORT && routine_scratch_is_optional(what)))
        status = routine_run(what, native, r->addresses, r->arguments.scalars, r->arguments.customs,
                             scratch ? scratch->data : NULL);
    if (scratch)
        storage_note(r->stream, 1, &(storage_use){scratch, true});
    storage_release(scratch);
    return status;
}

static tarry_status run_step(run *r, const step *next) {
    int count = 0;
    LIST_EACH (next->uses, u) {
        storage **memory = &r->storages[u->buffer];
        tarry_status status =
            u->is_first && !*memory
                ? storage_allocate(r->stream, r->schedule->buffers.items[u->buffer].bytes, memory)
                : TARRY_OK;
        if (status)
            return status;
        if (u->is_first && !r->addresses[u->buffer])
            r->addresses[u->buffer] = (*memory)->data;
        if (u->is_spoiled)
            r->results[u->buffer] = NULL;
        if (*memory)
            r->uses[count++] = (storage_use){*memory, u->writes};
    }
    tarry_status status = storage_await(r->stream, count, r->uses);
    if (status)
        return status;
    schedule_bind(next, r->snapshot, &r->arguments);
    status = launch(r, next->routine);
    storage_note(r->stream, count, r->uses);
    for (int i = 0; !status && i < next->results.count; i++)
        r->results[next->results.items[i].buffer] = &next->results.items[i];
    return status;
}

/* The buffers that a half-made value has read are kept until it is whole. After a failure they may be all
 * that it can be computed from. */
static tarry_status run_steps(void *context) {
    run *r = context;
    const step *end = r->schedule->steps.items + r->schedule->steps.count;
    if (r->compiles_ahead)
        compile_ahead(r);
    for (const step *next = r->schedule->steps.items, *done = next; next < end; next++) {
        tarry_status status = run_step(r, next);
        if (status)
            return status;
        for (; !next->is_midway && done <= next; done++)
            hand_on(r, done, done == next && next + 1 < end ? next + 1 : NULL);
    }
    return TARRY_OK;
}

/* Holds what must outlast the unlocked time, in which another thread may store any of the nodes. */
static void hold(const run *r) {
    const snapshot *s = r->snapshot;
    for (int i = 0; i < s->slots.count; i++)
        if (r->schedule->buffers.items[i].is_overwritten)
            storage_retain(r->storages[i])->overwriter = &this_thread;
    node_overwrites += r->schedule->overwrites;
    LIST_EACH (r->schedule->steps, each)
        LIST_EACH (each->results, made)
            node_hold(s->entries[made->entry].node);
    LIST_EACH (s->customs, c)
        custom_retain(*c);
}

static void let_go(const run *r) {
    const snapshot *s = r->snapshot;
    LIST_EACH (s->customs, c)
        node_release_custom((tarry_custom *)*c);
    LIST_EACH (r->schedule->steps, each)
        LIST_EACH (each->results, made)
            node_drop(s->entries[made->entry].node);
    node_overwrites -= r->schedule->overwrites;
    for (int i = 0; i < s->slots.count; i++) {
        if (r->schedule->buffers.items[i].is_overwritten) {
            r->storages[i]->overwriter = NULL;
            storage_release(r->storages[i]);
        }
    }
}

/* After a failure, the temporaries are all that is left of the leaves that were overwritten, so they are
 * stored too. Otherwise a node that another thread has stored meanwhile stays as it is. */
static void store_results(run *r, bool has_failed) {
    const snapshot *s = r->snapshot;
    bool saves_all = has_failed && r->schedule->overwrites;
    for (int i = 0; i < r->schedule->buffers.count; i++) {
        const result *made = r->results[i];
        node *n = made && (made->is_kept || saves_all) ? s->entries[made->entry].node : NULL;
        if (n && (n->kind != NODE_STORED || n->storage->overwriter == &this_thread))
            node_store(n, r->storages[i], made->offset + (i < s->slots.count ? s->slots.items[i].origin : 0),
                       NULL);
        if (i >= s->slots.count)
            release(r, i);
    }
}

static void prepare(run *r, arena *a) {
    const snapshot *s = r->snapshot;
    const schedule *made = r->schedule;
    int most_uses = 0;
    LIST_EACH (made->steps, each)
        most_uses = (int)max64(most_uses, each->uses.count);
    r->storages = ARENA_NEW(a, storage *, made->buffers.count);
    r->results = ARENA_NEW(a, const result *, made->buffers.count);
    r->addresses = ARENA_NEW(a, char *, made->buffers.count);
    r->pins = arena_take(a, s->slots.count * sizeof(storage_use));
    r->uses = arena_take(a, most_uses * sizeof(storage_use));
    r->arguments = schedule_argument_room(made, a);
    for (int i = 0; i < s->slots.count; i++) {
        r->pins[i].storage = r->storages[i] = s->slots.items[i].storage;
        r->addresses[i] = s->slots.items[i].address;
    }
    r->compiles_ahead = !made->has_run && made->steps.count > 1 && s->device->gpu;
    r->arguments_ahead = arena_take(a, r->compiles_ahead * made->steps.count * sizeof(step_arguments));
    for (int i = 0; r->compiles_ahead && i < made->steps.count; i++)
        r->arguments_ahead[i] =
            (step_arguments){arena_take(a, made->steps.items[i].scalars.count * sizeof(uint64_t)),
                             arena_take(a, made->steps.items[i].customs.count * sizeof(void *))};
}

static tarry_status perform(arena *a, void *context) {
    run *r = context;
    prepare(r, a);
    hold(r);
    tarry_status status = execute_pinned(r->snapshot->slots.count, r->pins, run_steps, r);
    store_results(r, status != TARRY_OK);
    r->schedule->has_run |= !status;
    let_go(r);
    return status;
}

tarry_status run_snapshot(const snapshot *s) {
    run r = {.snapshot = s, .schedule = schedule_find(s), .stream = stream_current(s->device)};
    if (!r.schedule)
        return error_status();
    tarry_status status = arena_try(s->arena, perform, &r);
    schedule_release(r.schedule);
    return status;
}

static tarry_status run_in_slab(void *context) {
    run *r = context;
    storage *memory = NULL;
    tarry_status status = r->slab->bytes ? storage_allocate(r->stream, r->slab->bytes, &memory) : TARRY_OK;
    for (int i = 0; memory && i < r->schedule->buffers.count; i++) {
        if (r->slab->places[i] != SLAB_APART) {
            r->storages[i] = storage_retain(memory);
            r->addresses[i] = memory->data + r->slab->places[i];
        }
    }
    storage_release(memory);
    return status ? status : run_steps(r);
}

tarry_status run_apart(schedule *made, const snapshot *s, const slab *shared, storage ***storages) {
    run r = {.snapshot = s, .schedule = made, .stream = stream_current(s->device), .slab = shared};
    prepare(&r, s->arena);
    if (shared->diversion)
        r.addresses[shared->diverted] = shared->diversion;
    *storages = r.storages;
    tarry_status status = execute_pinned(s->slots.count, r.pins, run_in_slab, &r);
    made->has_run |= !status;
    return status;
}

static const storage *find_overwritten(const snapshot *s) {
    for (int i = 0; node_overwrites && i < s->slots.count; i++)
        if (s->slots.items[i].storage && s->slots.items[i].storage->overwriter)
            return s->slots.items[i].storage;
    return NULL;
}

bool run_is_in_the_way(const snapshot *s) { return find_overwritten(s); }

tarry_status run_await(const snapshot *s) {
    const storage *memory = find_overwritten(s);
    if (!storage_pins(memory))
        return fail(TARRY_ERROR_DEVICE, "another thread was writing to this array when the process forked");
    if (memory->overwriter == &this_thread)
        return fail(TARRY_ERROR_ARGUMENT,
                    "a callback cannot read an array that its own thread is evaluating");
    lock_wait(LOCK_GRAPH);
    return TARRY_OK;
}
