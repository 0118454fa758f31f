/* Graph capture. Only a capture in the relaxed mode builds a graph, of launches, copies and fills. Work that
 * is given to any other invalidates it, so that tests see what a bystander would spoil. */
#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>

#include "standin.h"

typedef struct capture {
    struct capture *next;
    CUstream stream;
    CUcontext context;
    CUstreamCaptureMode mode;
    pthread_t thread;
    bool invalidated;
    CUgraph graph;
} capture;

static capture *captures;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static CUresult invalidate(capture *c) {
    c->invalidated = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

/* The stream's own capture, or that of one which it takes turns with. */
static capture *capture_blocking(CUstream stream) {
    capture *c = captures;
    while (c && c->stream != stream && !stream_is_legacy_of(stream, c->stream))
        c = c->next;
    return c;
}

CUresult capture_check_stream(CUstream stream) {
    capture *c = capture_blocking(stream);
    return c ? invalidate(c) : CUDA_SUCCESS;
}

bool capture_builds_graph(CUstream stream) {
    const capture *c = capture_blocking(stream);
    return c && c->stream == stream && c->mode == CU_STREAM_CAPTURE_MODE_RELAXED;
}

void capture_add(CUstream stream, void (*perform)(void *details), void *details) {
    graph_add(&capture_blocking(stream)->graph, perform, details);
}

CUresult capture_check_context(CUcontext context) {
    CUresult result = CUDA_SUCCESS;
    for (capture *c = captures; c; c = c->next)
        if (c->context == context)
            result = invalidate(c);
    return result;
}

CUresult capture_check_unsafe(void) {
    CUresult result = CUDA_SUCCESS;
    for (capture *c = captures; c && thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED; c = c->next) {
        bool own = pthread_equal(c->thread, pthread_self()) && c->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
        if (own || (c->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == c->mode))
            result = invalidate(c);
    }
    return result;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    CUstreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode) {
    DRIVER_CALL;
    CUcontext context = NULL;
    CUresult result = stream_resolve(&hStream, &context);
    if (result != CUDA_SUCCESS)
        return result;
    capture *c = record_new(sizeof *c);
    *c = (capture){captures, hStream, context, mode, pthread_self(), false, NULL};
    captures = c;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph) {
    DRIVER_CALL;
    capture *c = capture_blocking(hStream);
    if (!c)
        return CUDA_ERROR_ILLEGAL_STATE;
    CUresult result = c->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
    *phGraph = c->graph;
    LL_DELETE(captures, c);
    free(c);
    return result;
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus) {
    DRIVER_CALL;
    CUresult result = stream_find(&hStream, NULL);
    const capture *c = result ? NULL : capture_blocking(hStream);
    *captureStatus = !c               ? CU_STREAM_CAPTURE_STATUS_NONE
                     : c->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                      : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return c && c->stream != hStream ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : result;
}
