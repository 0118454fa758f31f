/* Running a schedule of many small kernels as one CUDA graph, which takes the host less time than their
 * launches. Everything here needs LOCK_GRAPH. */
#pragma once

#include "execute/run.h"
#include "gpu/graph.h"

enum { SLAB_ALIGNMENT = 256 };

typedef struct schedule_graph {
    bool suits;   /* the schedule does at all */
    bool is_busy; /* with another thread's run */
    int runs;     /* without it so far */
    gpu_graph native;

    /* One allocation holds all that dies within a run. By buffer and by step: the offset of each that is not
     * a result, or SLAB_APART, and of its scratch memory. */
    int64_t bytes, *buffer_places, *scratch_places;
} schedule_graph;

/* Fills in one of zeros, with memory from the arena. `results` are what outlives a run. */
void graph_plan(schedule_graph *graph, arena *a, const schedule *made, const snapshot *s, int count,
                const result *results);

/* As run_apart, but as the graph if that is the faster way now. */
tarry_status graph_run(schedule_graph *graph, schedule *made, const snapshot *s, const slab *shared,
                       storage ***storages);

void graph_free(schedule_graph *graph, const tarry_device *device);
