/* Launching kernels. */
#include <string.h>

#include "module.h"

enum { ARGUMENT_ALIGNMENT = 16, MAX_BLOCK_DEPTH = 64, MAX_GRID_HEIGHT = 65535 };

typedef struct launch {
    CUfunction function;
    unsigned grid[3], block[3], shared_bytes;
    bool has_run; /* a graph runs it many times */
    void *addresses[MAX_PARAMETERS];
    _Alignas(ARGUMENT_ALIGNMENT) char arguments[];
} launch;

static size_t parameter_offset(const kernel_entry *entry, size_t index) {
    size_t offset = 0;
    for (size_t i = 0; i < index; i++)
        offset += (entry->parameter_bytes[i] + ARGUMENT_ALIGNMENT - 1) & -(size_t)ARGUMENT_ALIGNMENT;
    return offset;
}

CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset, size_t *paramSize) {
    DRIVER_CALL;
    if (!func->entry)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (paramIndex >= func->entry->parameter_count)
        return CUDA_ERROR_INVALID_VALUE;
    *paramOffset = parameter_offset(func->entry, paramIndex);
    *paramSize = func->entry->parameter_bytes[paramIndex];
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
    DRIVER_CALL;
    if (attrib != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        (unsigned)value > MAX_DYNAMIC_SHARED_BYTES)
        return CUDA_ERROR_INVALID_VALUE;
    hfunc->most_dynamic_shared = (unsigned)value;
    return CUDA_SUCCESS;
}

static void perform_launch(void *details) {
    launch *l = details;
    CUmodule module = l->function->module;
    kernel_link *link = module->link;
    module->launches_queued -= !l->has_run;
    l->has_run = true;
    memory_expose(module->context);
    registered_hide(true);
    link->run = l->function->entry->run;
    link->blocks = l->grid[0] * l->grid[1] * l->grid[2];
    link->threads = l->block[0] * l->block[1] * l->block[2];
    memcpy(link->grid_shape, l->grid, sizeof l->grid);
    memcpy(link->block_shape, l->block, sizeof l->block);
    for (link->block = 0; link->block < link->blocks; link->block++) {
        for (int i = 0; i < module->shared_count; i++)
            memset(module->shared[i].address, JUNK, module->shared[i].bytes);
        if (module->dynamic_shared)
            memset(module->dynamic_shared, JUNK, l->shared_bytes);
        block_run(link, l->addresses);
    }
    registered_hide(false);
}

static bool fits(const launch *l) {
    double threads = (double)l->block[0] * l->block[1] * l->block[2];
    return l->grid[0] && l->grid[1] && l->grid[2] && l->grid[0] <= INT32_MAX &&
           l->grid[1] <= MAX_GRID_HEIGHT && l->grid[2] <= MAX_GRID_HEIGHT && threads >= 1 &&
           threads <= MAX_BLOCK_THREADS && l->block[2] <= MAX_BLOCK_DEPTH &&
           l->shared_bytes <= l->function->most_dynamic_shared;
}

CUresult launch_submit(CUfunction f, const CUlaunchConfig *c, void **kernelParams, void **extra) {
    CUstream hStream = c->hStream;
    handle_check(f->module, HANDLE_MODULE);
    CUcontext context = NULL;
    if (!context_current() || stream_resolve_for_work(&hStream, &context))
        return CUDA_ERROR_INVALID_CONTEXT;
    if (context != f->module->context || context != context_current())
        return CUDA_ERROR_INVALID_HANDLE;
    if (extra)
        fault("only launches with kernelParams are modelled");
    const launch shape = {f,
                          {c->gridDimX, c->gridDimY, c->gridDimZ},
                          {c->blockDimX, c->blockDimY, c->blockDimZ},
                          c->sharedMemBytes,
                          false,
                          {0}};
    if (!fits(&shape) || (!kernelParams && (!f->entry || f->entry->parameter_count)))
        return CUDA_ERROR_INVALID_VALUE;
    if (!f->entry)
        return CUDA_SUCCESS;
    launch *l = record_new(sizeof *l + parameter_offset(f->entry, f->entry->parameter_count));
    *l = shape;
    for (unsigned i = 0; kernelParams && i < f->entry->parameter_count; i++)
        l->addresses[i] = memcpy(l->arguments + parameter_offset(f->entry, i), kernelParams[i],
                                 f->entry->parameter_bytes[i]);
    f->module->launches_queued++;
    stream_submit(hStream, perform_launch, l);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                        CUstream hStream, void **kernelParams, void **extra) {
    DRIVER_CALL;
    const CUlaunchConfig config = {gridDimX,  gridDimY,  gridDimZ,       blockDimX,
                                   blockDimY, blockDimZ, sharedMemBytes, .hStream = hStream};
    return launch_submit(f, &config, kernelParams, extra);
}

/* Launches run one after another here, so the one attribute that is known changes nothing. */
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams, void **extra) {
    DRIVER_CALL;
    for (unsigned i = 0; i < config->numAttrs; i++)
        if (config->attrs[i].id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION ||
            machine.architecture < 90)
            return CUDA_ERROR_NOT_SUPPORTED;
    return launch_submit(f, config, kernelParams, extra);
}
