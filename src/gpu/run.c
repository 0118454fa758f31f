/* Runs a program on a GPU: as a copy or fill by the driver, or as a kernel. */
#include "base/error.h"
#include "base/stats.h"
#include "gpu/kernel_cache.h"

static const char *bulk_name(const program_bulk *bulk) { return bulk->from ? "memcpy" : "memset"; }

static tarry_status launch(gpu *g, native_stream stream, native_function function, int64_t blocks,
                           const plan *planned, kernel_arguments *arguments) {
    return gpu_call(g, launch, function, (unsigned)blocks, 1, 1, (unsigned)planned->form.threads, 1, 1, 0,
                    stream, (void *[]){arguments}, NULL);
}

static tarry_status launch_split(gpu *g, native_stream stream, native_function function, const plan *planned,
                                 kernel_arguments *arguments) {
    tarry_status status = gpu_call(g, pool_allocate, &arguments->partials, (size_t)planned->partial_bytes,
                                   g->device.pool, stream);
    if (status)
        return status;
    gauge_add(&stats_bytes, planned->partial_bytes);
    status = launch(g, stream, function, planned->blocks, planned, arguments);
    arguments->merging = true;
    if (!status)
        status = launch(g, stream, function, planned->tiles[0], planned, arguments);
    gpu_try(g, pool_free, arguments->partials, stream);
    gauge_add(&stats_bytes, -planned->partial_bytes);
    return status;
}

tarry_status gpu_run(gpu *g, native_stream stream, program *p, const char **loop_name) {
    program_bulk bulk;
    if (program_as_bulk(p, &bulk)) {
        *loop_name = bulk_name(&bulk);
        return bulk.from ? gpu_call(g, copy, bulk.to, bulk.from, bulk.bytes, stream)
                         : gpu_call(g, fill, bulk.to, bulk.byte, bulk.bytes, stream);
    }
    plan planned;
    plan_program(&planned, p);
    *loop_name = loop_names[planned.form.shape];
    native_function function;
    tarry_status status = kernel_cache_find(g, &planned, p, &function);
    if (status)
        return status;
    kernel_arguments arguments;
    plan_arguments(&planned, p, &arguments);
    return planned.partial_bytes ? launch_split(g, stream, function, &planned, &arguments)
                                 : launch(g, stream, function, planned.blocks, &planned, &arguments);
}

tarry_status gpu_describe(program *p, const char **loop_name, char **source) {
    program_bulk bulk;
    if (program_as_bulk(p, &bulk)) {
        *loop_name = bulk_name(&bulk);
        return TARRY_OK;
    }
    plan planned;
    plan_program(&planned, p);
    *loop_name = loop_names[planned.form.shape];
    return source && !(*source = plan_source(&planned, p)) ? error_status() : TARRY_OK;
}
