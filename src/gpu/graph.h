/* A CUDA graph that is a chain of kernels. It is given the same launches before each run: the first time they
 * build it, and later they change the arguments that differ. One thread uses it at a time. */
#pragma once

#include "gpu/kernel_cache.h"

/* All zeros is a graph that has not been built. */
typedef struct gpu_graph {
    native_graph source;
    native_executable executable;
    struct graph_link *links;
    struct graph_link *next; /* to be given again */
} gpu_graph;

static inline bool gpu_has_graphs(const gpu *g) { return g->driver->graph_create; }

/* Gives the next launch, of a borrowed kernel, which the graph keeps loaded. Only the first `bytes` of its
 * one argument matter. After a failure the graph must be cleared. */
tarry_status gpu_graph_add(const gpu *g, gpu_graph *graph, kernel *k, const driver_launch *launch,
                           size_t bytes);

/* Queues all of them. */
tarry_status gpu_graph_queue(const gpu *g, gpu_graph *graph, native_stream stream);

/* What has been queued still runs. */
void gpu_graph_clear(const gpu *g, gpu_graph *graph);
