/* Queuing the levels of kernels/sort/run_sums.cuh. */
#include "library/run_sums.h"

#include <stdio.h>

#include "jit/plan/source.h"
#include "sort/run_arguments.h"

/* Measured on an H100 with the add_at_rows workload of `./dev bench`. */
enum { STRETCH = 64, WARP = 32 };

/* A thread takes a second column once a warp has a whole row of its first. */
static int count_columns(const library_array *values) { return values->shape[2] >= 2 * WARP ? 2 : 1; }

static int64_t carried_entries(int64_t count) { return count > STRETCH ? 2 * divide_up(count, STRETCH) : 0; }

static int64_t entry_bytes(const library_array *values) {
    return values->shape[0] * values->shape[2] * dtypes[values->dtype].size;
}

static int64_t scratch_bytes(const library_call *call) {
    const library_array *values = &call->operands[RUN_VALUES];
    int64_t entries = 0;
    for (int64_t count = call->operands[RUN_KEYS].size; count; entries += count)
        count = carried_entries(count);
    return entries * entry_bytes(values);
}

static bool accepts(const library_call *call, int operand) { return (void)call, operand == RUN_VALUES; }

static int write_kernel(const library_call *call, library_source *sources) {
    const library_array *values = &call->operands[RUN_VALUES];
    const char *type = source_type(values->dtype);
    snprintf(sources[0], sizeof(library_source),
             "#define KEY %s\n#define VALUE %s\n#define USES_%s 1\n#define COLUMNS %d\n#define STRETCH %d\n"
             "#include \"sort/run_sums.cuh\"\n",
             source_type(call->operands[RUN_KEYS].dtype), type, type, count_columns(values), STRETCH);
    return 1;
}

static run_arguments first_level(const library_call *call, const library_run *run) {
    const library_array *values = &call->operands[RUN_VALUES], *results = call->results;
    return (run_arguments){
        .keys = run->operands[RUN_KEYS],
        .values = run->operands[RUN_VALUES],
        .order = (const i64 *)run->operands[RUN_ORDER],
        .totals = run->results[RUN_TOTALS],
        .carries = run->scratch,
        .owners = (i64 *)run->results[RUN_OWNERS],
        .layers = (u64)values->shape[0],
        .count = (u64)call->operands[RUN_KEYS].size,
        .width = (u64)values->shape[2],
        .teams = (u64)divide_up(values->shape[2], count_columns(values)),
        .strides = {values->strides[0], values->shape[1] > 1 ? values->strides[1] : 0, values->strides[2]},
        .key_count = (u64)call->operands[RUN_KEYS].size,
        .slots = (u64)(results[RUN_OWNERS].size ? results[RUN_OWNERS].size : results[RUN_TOTALS].shape[1])};
}

static tarry_status run_on_gpu(const library_call *call, const library_run *run) {
    run_arguments a = first_level(call, run);
    tarry_status status =
        a.owners ? gpu_call(call->gpu, fill, a.owners, 0xff, a.slots * sizeof(i64), run->stream) : TARRY_OK;
    while (!status) {
        a.stretches = (u64)divide_up((int64_t)a.count, STRETCH);
        int64_t threads = (int64_t)(a.layers * a.stretches * a.teams);
        status = library_launch(call, run, 0, divide_up(threads, RUN_THREADS), RUN_THREADS, &a);
        if (a.stretches == 1)
            break;
        a.count = 2 * a.stretches;
        a.values = a.carries;
        a.carries = (char *)a.carries + a.count * entry_bytes(&call->operands[RUN_VALUES]);
        a.strides[0] = (i64)(a.count * a.width);
        a.strides[1] = (i64)a.width;
        a.strides[2] = 1;
        a.span = a.span ? a.span * STRETCH / 2 : STRETCH;
    }
    return status;
}

const library_row library_run_sums = {.name = "run sums",
                                      .accepts = accepts,
                                      .scratch_bytes = scratch_bytes,
                                      .write_kernels = write_kernel,
                                      .run_on_gpu = run_on_gpu};
