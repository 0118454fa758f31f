/* Giving a routine's launches to a graph. */
#include "base/error.h"
#include "base/stats.h"
#include "routine/parts.h"

int routine_count_graph_launches(const routine *r, const uint64_t *scalars) {
    if (!r->gpu || r->call || routine_driver_call(r, scalars))
        return 0;
    int count = 0;
    for (const part *t = r->parts; t; t = t->next)
        count += 1 + (t->launch->merging_blocks && !t->launch->counts_arrivals);
    return count;
}

bool routine_is_interpreted(const routine *r) {
    for (const part *t = r->parts; t; t = t->next)
        if (routine_would_interpret(r->gpu, t))
            return true;
    return false;
}

tarry_status routine_add_to_graph(const routine *r, gpu_graph *graph, char *const *addresses,
                                  const uint64_t *scalars, const tarry_custom *const *customs,
                                  char *scratch) {
    const gpu_operands operands = {addresses, scalars, scratch, scratch + r->partials_offset, graph};
    for (const part *t = r->parts; t; t = t->next) {
        kernel *k = routine_borrow_kernel(r->gpu, t, customs);
        if (!k)
            return error_status();
        tarry_status status = routine_trace_part(r, t, scalars, customs, false);
        if (!status)
            status = gpu_launch_queue(r->gpu, t->launch, k, NULL, &operands);
        kernel_cache_return(k);
        if (status)
            return status;
    }
    stats_count(TARRY_STAT_LAUNCHES);
    return TARRY_OK;
}
