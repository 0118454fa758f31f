/* A loop whose result goes far runs in short stretches, so that computing overlaps with the traffic. */
#include "cpu/sweep.h"

#include "cpu/cache.h"

enum { STRETCH_BYTES = 1024 };
_Static_assert(STRETCH_BYTES % (GROUP_LANES * LARGEST_ELEMENT) == 0, "a stretch must be whole groups");

static void run_groups(const sweep *s, int64_t first, int groups) {
    lanes operands[OP_MAX_ARITY];
    for (int k = 0; k < s->arity; k++) {
        bool uniform = s->operands[k].uniform;
        operands[k] = (lanes){s->operands[k].data + (uniform ? 0 : first * s->operand_sizes[k]), uniform};
    }
    s->loop(s->result + first * s->result_size, operands, groups);
}

/* A ragged last group steps back over its neighbour. */
static void run_lanes(const sweep *s, int64_t first, int64_t end) {
    run_groups(s, first, (int)((end - first) / GROUP_LANES));
    if (end % GROUP_LANES)
        run_groups(s, end - GROUP_LANES, 1);
}

void sweep_run(const sweep *s, int count) {
    if (count % GROUP_LANES)
        run_lanes(s, 0, count);
    else
        s->loop(s->result, s->operands, count / GROUP_LANES);
}

static int stretch_lanes(const sweep *s) { return STRETCH_BYTES >> size_class(s->result_size); }

void sweep_run_fetching(const sweep *s, int count) {
    for (int64_t first = 0, end; first < count; first = end) {
        end = min64(first + stretch_lanes(s), count);
        cache_fetch(s->result + first * s->result_size + CACHE_AHEAD, (end - first) * s->result_size, true);
        run_lanes(s, first, end);
    }
}

/* The lines at either end are shared with other blocks, and are stored as usual. */
void sweep_run_bypassing(const sweep *s, int count, char *to) {
    int64_t bytes = (int64_t)count * s->result_size;
    int64_t head = min64((int64_t)(-(uintptr_t)to % CACHE_LINE), bytes), sent = head;
    for (int64_t first = 0, end; first < count; first = end) {
        end = min64(first + stretch_lanes(s), count);
        run_lanes(s, first, end);
        int64_t ready = (end * s->result_size - sent) & -CACHE_LINE;
        cache_bypass(to + sent, s->result + sent, ready);
        sent += ready;
    }
    memcpy(to, s->result, (size_t)head);
    memcpy(to + sent, s->result + sent, (size_t)(bytes - sent));
}
