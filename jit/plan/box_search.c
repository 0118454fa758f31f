/* Grows a box from each of several lengths of the load's runs, and keeps the cheapest. */
#include "jit/plan/box_search.h"

enum {
    LONG_DEPTH = 512, /* elements, past which another axis costs more in divisions than it saves in sectors */
    LONG_DEPTH_BYTES = 2048, /* or these, if more, unless the axis is a broadcast */
    /* A word takes half its bytes of room, and at least this many, which bounds the divisions. */
    ROOM_PER_WORD = 4
};

/* What the parts of a box cost, as the bytes that memory would move in the time. They are fitted to
 * timings of `tarry_bench sweep` on an H100, and bench/fit_boxes.py fits them again. */
static const double block_cost = 1000, stretch_cost = 10, run_cost = 3, chunk_cost = 3, segment_cost = 20,
                    ragged_cost = 250, element_cost = 0.9, division_cost = 0.27;

/* That script's own build of the benchmark takes them from the environment. */
#ifdef FITTING_BOXES
#include <stdlib.h>
static double cost_from(const char *text, double fitted) { return text ? strtod(text, NULL) : fitted; }
#define COST(part) cost_from(getenv(#part "_cost"), part##_cost)
#else
#define COST(part) part##_cost
#endif

/* The last cut axis stands for them all. */
static int64_t extent_of(const box_problem *q, const box *b, int axis) {
    if (axis == b->last_axis)
        return shape_size(axis + 1 - b->cut_axis, q->extents + b->cut_axis);
    return axis >= b->cut_axis && axis < b->last_axis ? 1 : q->extents[axis];
}

static int64_t step_of(const box *b, int axis) {
    return b->spans[axis] - (axis == b->last_axis ? b->halo : 0);
}

int64_t box_count_along(const box_problem *q, const box *b, int axis) {
    return divide_up(extent_of(q, b, axis), step_of(b, axis));
}

/* Whether a step along an axis skips less than a sector past the run so far. */
static bool joins_run(const box_problem *q, const box *b, int axis) {
    return (abs64(q->loads[axis]) - b->run_length) * q->load_size < PLAN_SECTOR_BYTES;
}

/* The least pitch from `least` on that agrees with the load's stride. */
static int64_t pitch_from(const box_problem *q, int axis, int64_t least) {
    return least + ((q->loads[axis] - least) & (BOX_CHUNK_BYTES / q->load_size - 1));
}

/* Axes join the run while they skip no whole sector. Each of the others repeats all that came before it, far
 * enough on to share no chunk. Several cut axes come last, and the image holds a window on them. */
static void lay_out_image(const box_problem *q, box *b) {
    int64_t chunk = BOX_CHUNK_BYTES / q->load_size;
    bool window = b->cut_axis < b->last_axis;
    b->elements = b->run_length = b->runs = 1;
    b->run_start = b->run_axes = 0;
    for (int i = 0; i < q->load_count; i++) {
        int axis = q->load_order[i];
        int64_t steps = window && axis == b->last_axis ? 0 : b->spans[axis] - 1;
        if (!steps || (!b->run_axes && joins_run(q, b, axis))) {
            b->pitches[axis] = steps ? q->loads[axis] : 0;
            b->run_start += min64(b->pitches[axis], 0) * steps;
            b->run_length += abs64(b->pitches[axis]) * steps;
        } else {
            b->pitches[axis] = pitch_from(q, axis, b->elements + chunk - 1);
            b->run_axes |= 1U << axis;
            b->runs *= b->spans[axis];
        }
        b->elements += abs64(b->pitches[axis]) * steps;
    }
    int64_t least = b->elements + chunk - 1, steps = b->spans[b->last_axis] - 1;
    for (int axis = b->cut_axis; window && axis <= b->last_axis; axis++) {
        b->pitches[axis] = pitch_from(q, axis, least);
        b->elements += (b->pitches[axis] - (axis > b->cut_axis ? least : 0)) * steps;
        least = b->pitches[axis] * q->extents[axis];
        steps = divide_up(steps, q->extents[axis]);
    }
    if (window) {
        b->run_axes |= 1U << b->last_axis;
        b->runs *= b->spans[b->last_axis];
    }
    b->elements += chunk - 1;
    b->chunks = divide_up(b->run_length + chunk - 1, chunk);
}

/* Whether every segment starts at a sector, if the cut axes are cut at multiples of `step`. */
static bool starts_align(const box_problem *q, const box *b, int64_t step) {
    uint64_t bits = step < extent_of(q, b, b->last_axis) ? (uint64_t)(step * q->stores[b->cut_axis]) : 0;
    for (int axis = b->last_axis + 1; axis < q->rank; axis++)
        bits |= (uint64_t)q->stores[axis];
    return (bits * q->store_size | q->store_phase) % PLAN_SECTOR_BYTES == 0;
}

static void lay_out_words(const box_problem *q, box *b) {
    int64_t sector = PLAN_SECTOR_BYTES / q->store_size, step = step_of(b, b->last_axis);
    int64_t depth = step * q->stores[b->cut_axis];
    b->aligned = starts_align(q, b, step);
    b->segments = shape_size(q->rank - b->last_axis - 1, b->spans + b->last_axis + 1);
    b->last_words = divide_up(depth + (b->aligned ? 0 : sector - 1), sector) * sector / q->repeat;
    b->words = b->halo ? divide_up(depth, sector) * sector / q->repeat : b->last_words;
}

/* Lays the box out, and returns how many times over it fills the room. */
static double lay_out(const box_problem *q, box *b) {
    lay_out_image(q, b);
    lay_out_words(q, b);
    int64_t bytes = max64(b->elements * q->load_size,
                          b->segments * b->last_words * max64(q->repeat * q->store_size / 2, ROOM_PER_WORD));
    return (double)bytes / (double)q->room;
}

/* The step that cuts an extent into about as few parts as `most` does, but evenly, and if that costs little,
 * into whole sectors of a side whose stride is this many bytes. */
static int64_t even_step(int64_t extent, int64_t most, int64_t stride_bytes) {
    int64_t unit = box_sector_steps(stride_bytes);
    if (most >= extent)
        return extent;
    if (most % unit > most / 8)
        unit = 1;
    return divide_up(divide_up(extent, divide_up(extent, most - most % unit)), unit) * unit;
}

/* Where cuts would split sectors, part of the span goes to a halo, if that leaves a step at least as long. */
static void set_span(const box_problem *q, box *b, int axis, int64_t most) {
    int64_t extent = extent_of(q, b, axis), layer_bytes = q->stores[b->cut_axis] * q->store_size;
    bool cut = axis == b->last_axis;
    b->spans[axis] = even_step(extent, most, cut ? layer_bytes : q->loads[axis] * q->load_size);
    if (!cut)
        return;
    int64_t halo = divide_up(PLAN_SECTOR_BYTES - q->store_size, layer_bytes);
    b->halo = most < extent && 3 * halo <= most && !starts_align(q, b, b->spans[axis]) ? halo : 0;
    if (b->halo)
        b->spans[axis] = even_step(extent, most - halo, layer_bytes) + halo;
}

/* Widens the box along an axis as far as there is room, if there is any. Returns whether it did. */
static bool widen(const box_problem *q, box *b, int axis) {
    box wider = *b;
    for (int64_t most = min64(extent_of(q, b, axis), 2 * q->room); most >= b->spans[axis];) {
        set_span(q, &wider, axis, most);
        double fullness = lay_out(q, &wider);
        if (fullness <= 1) {
            *b = wider;
            return true;
        }
        most = min64(wider.spans[axis] - 1, (int64_t)((double)wider.spans[axis] / fullness));
    }
    return false;
}

/* Whether each step along an axis would be a run of its own. */
static bool stands_apart(const box_problem *q, const box *b, int axis) {
    return b->spans[axis] == 1 && !joins_run(q, b, axis);
}

static bool may_deepen(const box_problem *q, int axis) {
    return axis < q->dense_end && (q->stores[axis] < LONG_DEPTH ||
                                   (q->loads[axis] && q->stores[axis] * q->store_size < LONG_DEPTH_BYTES));
}

/* Takes the store's axes in turn, until one does not fit whole or the depth is long. */
static void deepen(const box_problem *q, box *b) {
    for (int axis = q->depth_axis; may_deepen(q, axis); axis++) {
        box deeper = *b;
        for (int whole = q->depth_axis; whole < axis; whole++)
            deeper.spans[whole] = q->extents[whole];
        deeper.cut_axis = axis;
        while (may_deepen(q, axis + 1) && stands_apart(q, b, axis) && stands_apart(q, b, axis + 1))
            axis++;
        deeper.last_axis = axis;
        if (!widen(q, &deeper, axis) || (deeper.spans[axis] == 1 && deeper.cut_axis > q->depth_axis))
            return;
        *b = deeper;
        if (box_count_along(q, b, axis) > 1)
            return;
    }
}

/* A box that has `bytes` of the load's innermost axes, and then as much depth as there is room for. What room
 * is left goes to the load again, and to its broadcasts, which take none in the image. */
static bool grow(const box_problem *q, box *b, int64_t bytes) {
    *b = (box){.cut_axis = q->depth_axis, .last_axis = q->depth_axis};
    for (int axis = 0; axis < q->rank; axis++)
        b->spans[axis] = axis < q->depth_axis ? q->extents[axis] : 1;
    int64_t wanted = bytes / q->load_size;
    for (int i = 0; i < q->load_count && wanted > 1; i++) {
        int axis = q->load_order[i];
        if (axis >= q->depth_axis)
            b->spans[axis] = even_step(q->extents[axis], wanted + wanted / 4, q->loads[axis] * q->load_size);
        wanted = b->spans[axis] < q->extents[axis] ? 0 : (wanted + b->spans[axis] / 2) / b->spans[axis];
    }
    if (lay_out(q, b) > 1)
        return false;
    deepen(q, b);
    for (int i = 0; i < q->load_count; i++) {
        int axis = q->load_order[i];
        if (axis > b->last_axis && b->spans[axis] < q->extents[axis])
            widen(q, b, axis);
        if (box_count_along(q, b, axis) > 1)
            break;
    }
    for (int axis = b->last_axis + 1; axis < q->rank; axis++)
        if (!q->loads[axis] && axis != q->copied_axis)
            widen(q, b, axis);
    return true;
}

/* About how many points of an axis the box has. */
static int64_t points_along(const box_problem *q, const box *b, int axis) {
    if (axis < b->cut_axis || axis > b->last_axis)
        return b->spans[axis];
    return min64(q->extents[axis],
                 divide_up(b->spans[b->last_axis] * q->stores[b->cut_axis], q->stores[axis]));
}

/* Runs that are less than a cache line apart make one stretch, which memory serves at one go. */
static int64_t count_stretches(const box_problem *q, const box *b) {
    int64_t length = b->run_length, count = b->runs;
    for (int i = 0; i < q->load_count; i++) {
        int axis = q->load_order[i], counter = box_counting_axis(b, axis);
        if (b->run_axes >> counter & 1 && (abs64(q->loads[axis]) - length) * q->load_size < PLAN_LINE_BYTES) {
            length += abs64(q->loads[axis]) * (points_along(q, b, axis) - 1);
            count = divide_up(count, points_along(q, b, axis));
        }
    }
    return count;
}

static double cost(const box_problem *q, const box *b) {
    double boxes = 1, cuts = (double)box_count_along(q, b, b->last_axis);
    for (int axis = b->last_axis; axis < q->rank; axis++)
        boxes *= (double)box_count_along(q, b, axis);
    double ragged = b->aligned ? 0 : b->halo ? 1 / cuts : 1;
    double elements = (double)(b->words * q->repeat * shape_size(q->depth_axis, q->extents));
    double segment = q->copies * (COST(segment) + ragged * COST(ragged)) +
                     elements * (COST(element) + COST(division) * (b->last_axis - q->depth_axis));
    double run = COST(run) + (double)b->chunks * COST(chunk);
    return boxes * (COST(block) + (double)count_stretches(q, b) * COST(stretch) + (double)b->runs * run +
                    (double)b->segments * segment);
}

box box_search(const box_problem *q) {
    box best, other;
    grow(q, &best, 0); /* a single row always fits */
    double least = cost(q, &best);
    for (int64_t bytes = PLAN_SECTOR_BYTES; bytes <= 512 && grow(q, &other, bytes); bytes *= 2) {
        double found = cost(q, &other);
        if (found < least) {
            least = found;
            best = other;
        }
    }
    return best;
}
