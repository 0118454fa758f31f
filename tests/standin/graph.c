/* Graphs, which a capture or their own calls build. Each is its own executable form. */
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "module.h"

/* Work that was captured, or else a kernel of one parameter. */
struct CUgraphNode_st {
    CUgraphNode prev, next;
    void (*perform)(void *details);
    void *details; /* a kernel's argument */
    CUfunction function;
    CUlaunchConfig shape;
};

struct CUgraph_st {
    CUgraphNode nodes;
};

/* For tests, which cannot otherwise tell a graph from its launches. */
int standin_graph_launches;

static CUgraphNode first_node(CUgraph graph) { return graph ? graph->nodes : NULL; }

CUgraphNode graph_add(CUgraph *graph, void (*perform)(void *details), void *details) {
    if (!*graph)
        *graph = record_new(sizeof **graph);
    CUgraphNode added = record_new(sizeof *added);
    *added = (struct CUgraphNode_st){.perform = perform, .details = details};
    DL_APPEND((*graph)->nodes, added);
    return added;
}

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags) {
    DRIVER_CALL;
    *phGraph = record_new(sizeof **phGraph);
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult set_kernel(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *p) {
    handle_check(p->func->module, HANDLE_MODULE);
    node->function = p->func;
    node->shape = (CUlaunchConfig){p->gridDimX,
                                   p->gridDimY,
                                   p->gridDimZ,
                                   p->blockDimX,
                                   p->blockDimY,
                                   p->blockDimZ,
                                   .sharedMemBytes = p->sharedMemBytes};
    if (p->func->entry)
        memcpy(node->details, p->kernelParams[0], p->func->entry->parameter_bytes[0]);
    return context_current() == p->func->module->context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph, const CUgraphNode *dependencies,
                              size_t numDependencies, const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
    DRIVER_CALL;
    if (numDependencies != (hGraph->nodes != NULL) ||
        (numDependencies && *dependencies != hGraph->nodes->prev))
        fault("only graphs that are one chain are modelled");
    *phGraphNode = graph_add(&hGraph, NULL, record_new(MAX_ARGUMENT_BYTES));
    return set_kernel(*phGraphNode, nodeParams);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph, unsigned long long flags) {
    *phGraphExec = (CUgraphExec)hGraph;
    return flags ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                        const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
    DRIVER_CALL;
    return hGraphExec ? set_kernel(hNode, nodeParams) : CUDA_ERROR_INVALID_VALUE;
}

static void perform_captured(void *node) {
    CUgraphNode own = *(CUgraphNode *)node;
    own->perform(own->details);
}

/* A kernel's argument is copied now, so that a later change does not reach this launch. */
CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
    DRIVER_CALL;
    CUstream resolved = hStream;
    CUresult result = stream_resolve(&resolved, NULL);
    for (CUgraphNode each = first_node((CUgraph)hGraphExec); each && !result; each = each->next) {
        each->shape.hStream = hStream;
        if (each->perform)
            stream_submit(resolved, perform_captured,
                          memcpy(record_new(sizeof(void *)), (void *)&each, sizeof(void *)));
        else
            result = launch_submit(each->function, &each->shape, &each->details, NULL);
    }
    standin_graph_launches += !result;
    return result;
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
    return hGraphExec ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphDestroy(CUgraph hGraph) {
    DRIVER_CALL;
    if (first_node(hGraph) && hGraph->nodes->perform)
        streams_finish();
    for (CUgraphNode each = first_node(hGraph), next; each; each = next) {
        next = each->next;
        free(each->details);
        free(each);
    }
    free(hGraph);
    return CUDA_SUCCESS;
}
