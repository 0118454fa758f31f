/* Runs of tiny writes to one array on the CPU. A loop over elements or short slices seldom repeats a
 * schedule, and has nothing to fuse, so once a run is long enough its values are computed at once. */
#include "array/handle.h"
#include "array/write.h"
#include "base/stats.h"
#include "execute/eager.h"

/* A run turns eager after MOST_RECORDED writes, which is more than one step of a stencil takes to set its
 * borders and corners. It ends if more than MOST_OPERANDS are taken between two writes. That admits the loops
 * over slices in NPBench; bindings/python/tests/random_loops shows if it admits a loop of steps too. */
enum { MOST_RECORDED = 16, MOST_OPERANDS = 64 };

void write_run_count_element(tarry_array *dst) {
    write_run *run = &dst->tiny_writes;
    run->length += run->length < MOST_RECORDED;
    run->last = 0;
    run->operands_taken = handle_operands_taken;
    stats_count(TARRY_STAT_LAUNCHES);
}

/* Whether a write shows that the run is a loop of steps, whose schedules repeat. It does if its region is the
 * watched one, and either another was written since or it is most of the array. A new region is watched each
 * time that the run's length doubles. */
static bool comes_round(write_run *run, const placement *p, int64_t size, int64_t whole) {
    uint32_t region = (uint32_t)p->offset * TINY_MAX_SIZE + (uint32_t)size, last = run->last;
    bool is_watched = size > 1 && region == run->watched;
    run->last = region;
    if (size > 1 && (!run->watched || !(run->length & (run->length + 1))))
        run->watched = region;
    return is_watched && (region != last || size >= whole / 2);
}

/* Whether so much has been recorded since the last write that this one is a small part of a longer step. */
static bool follows_other_work(write_run *run) {
    uint32_t now = handle_operands_taken, since = now - run->operands_taken;
    run->operands_taken = now;
    return since > MOST_OPERANDS;
}

tarry_status write_run_continue(tarry_array *dst, const placement *p, node *value, bool *is_eager) {
    write_run *run = &dst->tiny_writes;
    bool goes_on = !follows_other_work(run) && value->device == dst->device && eager_suits(value) &&
                   value->size < dst->node->size && !(recordings_open && recording_number()) &&
                   !comes_round(run, p, value->size, dst->node->size);
    *is_eager = false;
    if (goes_on && run->length < MOST_RECORDED) {
        run->length++;
        return TARRY_OK;
    }
    tarry_status status = goes_on ? eager_store(value, dst->node, is_eager) : TARRY_OK;
    run->length = *is_eager ? MOST_RECORDED : 0;
    return status;
}
