/* Building a chain of kernels as a graph, and keeping its arguments up to date. */
#include "gpu/graph.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "base/error.h"

typedef struct graph_link {
    struct graph_link *prev, *next;
    kernel *kernel; /* borrowed */
    native_node node;
    char argument[]; /* as the driver has it */
} graph_link;

static tarry_status append(const gpu *g, gpu_graph *graph, kernel *k, const driver_launch *launch,
                           size_t bytes) {
    if (!graph->source && gpu_call(g, graph_create, &graph->source, 0))
        return error_status();
    graph_link *added = error_malloc(sizeof *added + bytes);
    if (!added)
        return TARRY_ERROR_MEMORY;
    native_node after = graph->links ? graph->links->prev->node : NULL;
    added->kernel = kernel_cache_borrow_again(k);
    memcpy(added->argument, launch->argument, bytes);
    DL_APPEND(graph->links, added);
    return gpu_call(g, graph_append, &added->node, graph->source, after, launch);
}

tarry_status gpu_graph_add(const gpu *g, gpu_graph *graph, kernel *k, const driver_launch *launch,
                           size_t bytes) {
    if (!graph->executable)
        return append(g, graph, k, launch, bytes);
    graph_link *own = graph->next;
    assert(own && own->kernel == k);
    graph->next = own->next;
    if (memcmp(own->argument, launch->argument, bytes) == 0)
        return TARRY_OK;
    memcpy(own->argument, launch->argument, bytes);
    return gpu_call(g, graph_update, graph->executable, own->node, launch);
}

tarry_status gpu_graph_queue(const gpu *g, gpu_graph *graph, native_stream stream) {
    if (!graph->executable && gpu_call(g, graph_instantiate, &graph->executable, graph->source, 0))
        return error_status();
    graph->next = graph->links;
    return gpu_call(g, graph_launch, graph->executable, stream);
}

void gpu_graph_clear(const gpu *g, gpu_graph *graph) {
    if (graph->executable)
        gpu_try(g, executable_destroy, graph->executable);
    if (graph->source)
        gpu_try(g, graph_destroy, graph->source);
    for (graph_link *each = graph->links, *next; each; each = next) {
        next = each->next;
        kernel_cache_return(each->kernel);
        free(each);
    }
    *graph = (gpu_graph){0};
}
