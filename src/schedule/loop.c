/* Telling from its repeats which of a trace's points end a step. */
#include "schedule/loop.h"

#include "schedule/branches.h"
#include "schedule/costs.h"

static step_kind kind_at(const trace *t, int first, int count, int opening) {
    int64_t room = COST_SEGMENT_LENGTH - COST_LEAF_LENGTH * t->points[first + count].arrays;
    int64_t length = trace_length(t, first, first + count);
    int most = (int)max64((room + length / 2) / length, 1);
    return (step_kind){count, opening, most, trace_hash(t, first, count), trace_hash(t, first, opening)};
}

/* The first point from `from` on at which a step of this kind lies, or -1. */
static int find_kind(const trace *t, const step_kind *kind, int from) {
    for (int i = from; kind->count && i + kind->count <= t->count; i++)
        if (trace_hash(t, i, kind->count) == kind->hash)
            return i;
    return -1;
}

static bool is_long_enough(const trace *t, const point *smallest) {
    return trace_length(t, 0, t->count) >= 2 * point_horizon(smallest);
}

/* The first quarter may be what came before the loop. The last step may be unfinished, or have values that
 * only the next one will drop. */
static bool has_period(const trace *t, int period) {
    int end = (int)max64(2L * period, t->count - period), first = (int)min64(t->count / 4, end - 2 * period);
    return (t->is_finished ? 2L : 3L) * period <= t->count &&
           trace_hash(t, first, end - first - period) == trace_hash(t, first + period, end - first - period);
}

/* Whether the operations before `model` are those before `own`, once a few of the latter are passed over. */
static bool agrees_soon(const trace *t, int own, int model) {
    enum { FEW = 4 };
    for (int end = own - 1; end >= own - FEW && end >= 2; end--) {
        int count = (int)min64(FEW, min64(end, model));
        if (trace_hash(t, end - count, count) == trace_hash(t, model - count, count))
            return true;
    }
    return false;
}

/* Follows the steps back from the one at `steady` to where they began, or to a read, which mostly ends a
 * step, and returns the same point of that step. The first step has more than the others, which merge with
 * what the step before has recorded too, such as the values that never change. */
static int find_beginning(const trace *t, int steady, int period, bool *is_exact) {
    bool *never_changes = ARENA_NEW(t->snapshot->arena, bool, t->snapshot->count);
    int own = steady, model = steady + period, first = t->evaluated <= steady ? t->evaluated : 0;
    for (; own > first; own--) {
        int number = trace_entry_before(t, own);
        const entry *e = &t->snapshot->entries[number];
        if (never_changes[number] ||
            t->lives[number].dead > t->lives[trace_entry_before(t, model)].dead + period / 2) {
            for (int k = 0; k < e->operand_count; k++)
                never_changes[e->operands[k]] = true;
        } else if (trace_operation(e->node) ==
                   trace_operation(t->snapshot->entries[trace_entry_before(t, model)].node)) {
            model = model - 1 > steady ? model - 1 : steady + period;
        } else if (!agrees_soon(t, own, model)) {
            break;
        }
    }
    *is_exact = own == first;
    return model;
}

/* A repeat may be read from any of its points. The program's own step is what an eval at each step would run.
 * But a few operations before the loop may look like its last, and then a small frontier is the better sign.
 */
static int find_start(const trace *t, int steady, int period) {
    bool is_exact;
    int start = find_beginning(t, steady, period, &is_exact);
    const point *smallest = trace_smallest(t, steady + 1, steady + period);
    if (is_exact && t->points[start].bytes <= 2 * smallest->bytes)
        return start;
    while (!point_is_near(&t->points[start], smallest))
        start = start < steady + period ? start + 1 : steady + 1;
    return start;
}

/* If no point with about the smallest frontier recurs, only a part of a step has been seen to repeat. */
static loop find_even(const trace *t, const step_kind *known, int low, int high, const point *smallest) {
    const int *next = trace_repeats(t, (int)min64(COST_OPENING_LENGTH, low), true);
    int period = 0;
    for (int i = low; i <= high; i++)
        if (next[i] - i > period && point_is_near(&t->points[i], smallest) && has_period(t, next[i] - i))
            period = next[i] - i;
    if (!period)
        return (loop){0};
    int steady = (int)min64(low, max64(t->count - 3L * period, 0));
    int again = known->count == period ? find_kind(t, known, steady) : -1;
    bool is_sure = t->is_finished || is_long_enough(t, smallest);
    if (again >= 0)
        return (loop){*known, again, is_sure};
    int start = find_start(t, (int)min64(t->count - 2 * period, max64(steady, period - 1)), period);
    start -= start + period > t->count - period && start - period >= steady ? period : 0;
    return (loop){kind_at(t, start, period, (int)min64(COST_OPENING_LENGTH, period)), start, is_sure};
}

/* How many values of the frontier at the end of these operations they have made. */
static int count_renewed(const trace *t, int first, int end) {
    int renewed = 0;
    for (int i = first + 1; i <= end; i++)
        renewed += t->lives[trace_entry_before(t, i)].dead > end;
    return renewed;
}

/* The shortest stretch between the repeats of a point. A kind that is most of those wins the vote. */
static int find_usual(const trace *t, const int *next, int first, int *sample) {
    int period = INT32_MAX, lead = 0;
    for (int i = first; next[i]; i = next[i])
        period = (int)min64(period, next[i] - i);
    for (int i = first; next[i]; i = next[i]) {
        if (next[i] - i == period) {
            *sample = lead ? *sample : i;
            lead += trace_hash(t, i, period) == trace_hash(t, *sample, period) ? 1 : -1;
        }
    }
    return period;
}

/* Whether different operations lead to the repeats of a point, as the ends of different steps do. */
static bool is_join(const trace *t, const int *next, int first) {
    for (int i = next[first]; next[i]; i = next[i])
        if (trace_hash(t, i - 1, 1) != trace_hash(t, next[i] - 1, 1))
            return true;
    return false;
}

/* The evidence that steps begin at the repeats of a point is the length that the usual one's copies cover. It
 * is less if the point is no join, or the step renews only a part of the state or ends at a large frontier.
 */
static double weigh(const trace *t, const int *next, int first, const point *smallest, loop *l) {
    int period = find_usual(t, next, first, &l->sample);
    if (!next[first] || period < l->usual.opening || period > COST_LONGEST_SEGMENT)
        return 0;
    int end = l->sample + period;
    l->usual = kind_at(t, l->sample, period, l->usual.opening);
    double covered = 0;
    for (int i = first; next[i]; i = next[i])
        if (i != l->sample && next[i] - i == period && trace_hash(t, i, period) == l->usual.hash)
            covered += (double)trace_length(t, i, next[i]);
    if (covered == 0)
        return 0;
    const point *after = &t->points[end];
    return covered * (is_join(t, next, first) ? 1 : 0.75) * count_renewed(t, l->sample, end) /
           (double)max64(max64(after->arrays, smallest->arrays), 1) *
           (point_is_near(after, smallest) ? 1 : (double)smallest->bytes / (double)after->bytes);
}

/* A near tie goes to the longer opening, and then to the earlier point, where the loop began or was cut. */
static loop find_uneven(const trace *t, const point *smallest) {
    loop best = {0};
    double to_beat = 2 * (double)point_horizon(smallest);
    for (int opening = COST_OPENING_LENGTH; opening; opening /= 2) {
        const int *next = trace_repeats(t, opening, false);
        bool *is_repeat = ARENA_NEW(t->snapshot->arena, bool, t->count + 1);
        for (int i = 0; i < t->count; i++) {
            is_repeat[next[i]] = next[i];
            loop l = {.usual.opening = opening, .is_sure = true};
            double evidence = is_repeat[i] ? 0 : weigh(t, next, i, smallest, &l);
            if (evidence > to_beat) {
                best = l;
                to_beat = 1.25 * evidence;
            }
        }
    }
    return best;
}

static int count_covered(const trace *t, const step_kind *kind) {
    int covered = 0;
    for (int i = 0; (i = find_kind(t, kind, i)) >= 0; i += kind->count)
        covered += kind->count;
    return covered;
}

/* Near the end of a growing trace the frontier seems smaller than it is, since the next step has not used the
 * state yet; near its start too, if a handle still holds the state. So it is judged between those. */
loop loop_find(const trace *t, const step_kind *known) {
    int low = t->count / 4, high = t->is_finished ? t->count - low : t->count / 2;
    if (!low)
        return (loop){0};
    const point *smallest = trace_smallest(t, low, high);
    loop found = find_even(t, known, low, high, smallest);
    if (found.usual.count || !is_long_enough(t, smallest))
        return found;
    if ((found = loop_resume(t, known, t->count / 8)).usual.count ||
        (found = find_uneven(t, smallest)).usual.count)
        return found;
    bool has_shown_none = trace_length(t, 0, t->count) >= 8 * point_horizon(smallest);
    return has_shown_none && !t->is_finished ? loop_resume(t, &(step_kind){.count = 1}, 0) : found;
}

loop loop_resume(const trace *t, const step_kind *known, int least) {
    if (known->count && !known->opening)
        return branches_find(t) ? (loop){*known, 0, true} : (loop){0};
    return count_covered(t, known) > least ? (loop){*known, find_kind(t, known, 0), true} : (loop){0};
}

/* No step is shorter than the usual one, whose opening may come again within it. */
static int *find_openings(const trace *t, const loop *l) {
    const step_kind *usual = &l->usual;
    int *begins = ARENA_NEW(t->snapshot->arena, int, t->count + 1);
    for (int way = -1; way <= 1; way += 2) {
        for (int i = l->sample + (way > 0) * usual->count; i > 0 && i + usual->opening <= t->count;) {
            begins[i] = trace_hash(t, i, usual->opening) == usual->opening_hash;
            i += way * (begins[i] ? usual->count : 1);
        }
    }
    return begins;
}

int *loop_next_steps(const trace *t, const loop *l) {
    int *next = l->usual.opening ? find_openings(t, l) : branches_find(t);
    for (int i = t->count, later = 0; i >= 0; i--) {
        bool begins = next[i];
        next[i] = later;
        later = begins ? i : later;
    }
    return next;
}
