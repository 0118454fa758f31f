/* Choosing a graph for a schedule, and a run of it: all its memory is allocated first, and ordered once. */
#include "replay/graph.h"

#include "base/error.h"
#include "execute/execute.h"

/* These are estimates, from 3.5 us for a launch on an H100's host. To measure them, time a recorded function
 * on the default stream and on another, which takes no graph. */
enum {
    FEWEST_LAUNCHES = 8, /* with fewer, the first kernel's late start would cost what the host saves */
    MOST_LAUNCHES = 1024,
    MOST_BYTES_EACH = 2 << 20, /* with more, the device takes longer over a launch than the host does */
    MOST_BYTES = 32 << 20,     /* of what a run without it would not hold all at once */
    RUNS_TO_REPAY = 16         /* the building of a graph */
};

static int64_t take_place(schedule_graph *graph, int64_t bytes) {
    int64_t place = graph->bytes;
    graph->bytes += divide_up(bytes, SLAB_ALIGNMENT) * SLAB_ALIGNMENT;
    return place;
}

/* 0 if a step is not kernels alone. */
static int count_launches(arena *a, const schedule *made, const snapshot *s) {
    step_arguments arguments = schedule_argument_room(made, a);
    int count = 0;
    LIST_EACH (made->steps, each) {
        schedule_bind(each, s, &arguments);
        int own = routine_count_graph_launches(each->routine, arguments.scalars);
        if (!own)
            return 0;
        count += own;
    }
    return count;
}

void graph_plan(schedule_graph *graph, arena *a, const schedule *made, const snapshot *s, int count,
                const result *results) {
    int launches = s->device->gpu && gpu_has_graphs(s->device->gpu) ? count_launches(a, made, s) : 0;
    if (launches < FEWEST_LAUNCHES || launches > MOST_LAUNCHES)
        return;
    graph->buffer_places = ARENA_NEW(a, int64_t, made->buffers.count);
    graph->scratch_places = ARENA_NEW(a, int64_t, made->steps.count);
    for (int i = 0; i < count; i++)
        graph->buffer_places[results[i].buffer] = SLAB_APART;
    int64_t written = 0;
    for (int i = s->slots.count; i < made->buffers.count; i++) {
        written += made->buffers.items[i].bytes;
        if (graph->buffer_places[i] != SLAB_APART)
            graph->buffer_places[i] = take_place(graph, made->buffers.items[i].bytes);
    }
    for (int i = 0; i < made->steps.count; i++)
        graph->scratch_places[i] = take_place(graph, routine_scratch_bytes(made->steps.items[i].routine));
    graph->suits = written <= (int64_t)launches * MOST_BYTES_EACH && graph->bytes <= MOST_BYTES;
}

typedef struct run {
    schedule_graph *graph;
    const schedule *schedule;
    const snapshot *snapshot;
    const slab *slab;
    tarry_stream *stream;
    step_arguments arguments;

    /* By buffer. Only slots and results have a storage. */
    storage **storages;
    char **addresses;

    /* The slots, and then each allocation, which is held. */
    storage_use *uses;
    int use_count;
} run;

static tarry_status allocate(run *r, int64_t bytes, storage **memory) {
    tarry_status status = storage_allocate(r->stream, bytes, memory);
    if (!status)
        r->uses[r->use_count++] = (storage_use){*memory, true};
    return status;
}

static tarry_status place_buffers(run *r, char *temporaries) {
    storage *shared = NULL;
    tarry_status status = r->slab->bytes ? allocate(r, r->slab->bytes, &shared) : TARRY_OK;
    for (int i = r->snapshot->slots.count; !status && i < r->schedule->buffers.count; i++) {
        storage *own = shared;
        bool is_shared = shared && r->slab->places[i] != SLAB_APART;
        if (r->graph->buffer_places[i] != SLAB_APART) {
            r->addresses[i] = temporaries + r->graph->buffer_places[i];
        } else if (is_shared || !(status = allocate(r, r->schedule->buffers.items[i].bytes, &own))) {
            r->storages[i] = storage_retain(own);
            r->addresses[i] = own->data + (is_shared ? r->slab->places[i] : 0);
        }
    }
    if (r->slab->diversion)
        r->addresses[r->slab->diverted] = r->slab->diversion;
    return status;
}

static tarry_status queue(const run *r, char *temporaries) {
    for (int i = 0; i < r->schedule->steps.count; i++) {
        const step *each = &r->schedule->steps.items[i];
        schedule_bind(each, r->snapshot, &r->arguments);
        if (routine_add_to_graph(each->routine, &r->graph->native, r->addresses, r->arguments.scalars,
                                 r->arguments.customs, temporaries + r->graph->scratch_places[i]))
            return error_status();
    }
    return gpu_graph_queue(r->stream->device->gpu, &r->graph->native, NULL);
}

static tarry_status perform(void *context) {
    run *r = context;
    storage *temporaries;
    tarry_status status = allocate(r, max64(r->graph->bytes, 1), &temporaries);
    if (status || (status = place_buffers(r, temporaries->data)) ||
        (status = storage_await(r->stream, r->use_count, r->uses)))
        return status;
    if ((status = queue(r, temporaries->data)))
        gpu_graph_clear(r->stream->device->gpu, &r->graph->native);
    storage_note(r->stream, r->use_count, r->uses);
    return status;
}

/* A graph's runs take turns, so it keeps to one stream. */
static bool is_ready(schedule_graph *graph, const schedule *made, tarry_device *device) {
    if (!graph->suits || graph->is_busy || stream_current(device) != &device->default_stream)
        return false;
    if (graph->runs < RUNS_TO_REPAY) {
        graph->runs++;
        return false;
    }
    LIST_EACH (made->steps, each)
        if (routine_is_interpreted(each->routine))
            return false;
    return true;
}

tarry_status graph_run(schedule_graph *graph, schedule *made, const snapshot *s, const slab *shared,
                       storage ***storages) {
    if (!is_ready(graph, made, s->device))
        return run_apart(made, s, shared, storages);
    run r = {graph,
             made,
             s,
             shared,
             &s->device->default_stream,
             .arguments = schedule_argument_room(made, s->arena)};
    r.storages = *storages = ARENA_NEW(s->arena, storage *, made->buffers.count);
    r.addresses = ARENA_NEW(s->arena, char *, made->buffers.count);
    r.uses = ARENA_NEW(s->arena, storage_use, made->buffers.count + 2);
    LIST_EACH (s->slots, each) {
        r.addresses[r.use_count] = each->address;
        r.uses[r.use_count++].storage = each->storage;
    }
    graph->is_busy = true;
    tarry_status status = execute_pinned(s->slots.count, r.uses, perform, &r);
    graph->is_busy = false;
    for (int i = s->slots.count; i < r.use_count; i++)
        storage_release(r.uses[i].storage);
    return status;
}

void graph_free(schedule_graph *graph, const tarry_device *device) {
    if (graph->suits)
        gpu_graph_clear(device->gpu, &graph->native);
}
