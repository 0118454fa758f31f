/* Shares a scan's rows, and a scatter's or a selection's points, out among patches, teams of threads and
 * blocks. */
#include "jit/plan/scan.h"

#include "jit/plan/width.h"

/* Measured on an H100 with the cumsum, mask_select, bincount and add_at workloads of `./dev bench`. */
enum {
    MOST_LANES = 4,
    HELD_POINTS = 16, /* that a thread has in flight */
    TOTAL_BYTES = 32, /* of a thread's totals for its rows */
    BUSY_BLOCKS =
        256, /* with fewer, rows that lie across memory are split, although they are then read twice */
    SPLIT_BLOCKS = 4096,
    FEWEST_SPLIT_STEPS = 8, /* in a row, so that the second launch pays */
    MOST_PARTIALS = 32,     /* that one thread adds up */
    WAITING_POINTS = 32,    /* that a thread holds while its block looks back */
    FEW_ROWS = 1024,        /* along memory, which are split since that costs no second reading */
    SELECTED_POINTS = 32,   /* of a thread: the bits of a word */
    SCATTER_BLOCKS = 2048,
    FEWEST_BINS = 256,
    MOST_BINS = 4096,    /* with their copies */
    CLAIMED_BINS = 1024, /* for a larger target */
    POINTS_PER_BIN = 4   /* in a block, to repay clearing and emptying it */
};

/* Stores decide, as in every shape. Only an axis that `may_leave_tail` need not hold whole patches. */
static int choose_lanes(const program *p, int axis, int most, bool may_leave_tail) {
    int lanes = (int)min64(most, width_ideal(p, axis));
    while (lanes > 1 && (lanes > p->extents[axis] || (!may_leave_tail && p->extents[axis] % lanes)))
        lanes /= 2;
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        if (a->role == ACCESS_STORE)
            lanes = width_along(p, a, axis, lanes);
    return lanes;
}

/* Adjacent threads share a row. A whole warp does before any of them takes a second patch. */
static int team_along(int64_t patches, int most_repeat, int threads) {
    return (int)max64(power_of_two_for(patches, PLAN_WARP),
                      power_of_two_for(divide_up(patches, most_repeat), threads));
}

/* Adjacent threads take adjacent rows. A block is a warp wide, or wider if rows are short or plenty. */
static int team_across(int64_t patches, int64_t slots, int most_repeat, int threads) {
    int team = threads / power_of_two_for(slots, PLAN_WARP);
    while (team > 1 &&
           (team / 2 >= divide_up(patches, most_repeat) || slots * team / threads >= SPLIT_BLOCKS))
        team /= 2;
    return team;
}

static void choose_splits(plan *out, int64_t steps, int bytes) {
    kernel_form *form = &out->form;
    int64_t blocks = out->tiles[0];
    int64_t wanted = min64(divide_up(SPLIT_BLOCKS, blocks), (int64_t)MOST_PARTIALS * form->team);
    form->split = (int16_t)(blocks < BUSY_BLOCKS && steps >= FEWEST_SPLIT_STEPS);
    out->tiles[1] = form->split ? divide_up(steps, divide_up(steps, wanted)) : 1;
    out->blocks = blocks * out->tiles[1];
    out->partial_bytes = form->split * out->blocks * (form->threads / form->team) * form->lanes[1] * bytes;
}

/* The first launch clears the words that kernels/loops/look_back.cuh lays out. */
static void plan_look_back(plan *out, int64_t row_blocks, int bytes) {
    kernel_form *form = &out->form;
    form->looks_back = true;
    out->tiles[1] = row_blocks;
    int64_t words = 1 + 2 * out->tiles[0] * out->tiles[1] * divide_up(bytes, 4);
    out->partial_bytes = words * (int64_t)sizeof(uint64_t);
    out->blocks = divide_up(words, form->threads);
}

void scan_plan(plan *out, const program *p, int budget) {
    kernel_form *form = &out->form;
    form->shape = LOOP_SCAN;
    form->axis_1 = (int16_t)p->row_rank;
    bool across = p->inner_rank > 0;
    const instruction *scan = program_find(p, CODE_REDUCE);
    int bytes = reducer_state_bytes((reducer)scan->slot, scan->from);
    int held = (int)min64(budget, bytes > 8 ? HELD_POINTS / 2 : HELD_POINTS);
    int most = (int)min64(held, across ? power_of_two_for(TOTAL_BYTES / bytes, MOST_LANES) : MOST_LANES);
    int lanes = choose_lanes(p, across ? p->row_rank : 0, most, !across && p->row_rank == 1);
    form->lanes[across] = (int16_t)lanes;

    out->sides[0] = program_row_size(p);
    out->sides[1] = program_size(p) / out->sides[0];
    int64_t patches = out->sides[0] / form->lanes[0], slots = out->sides[1] / form->lanes[1];
    int team = across ? team_across(patches, slots, held / lanes, form->threads)
                      : team_along(patches, held / lanes, form->threads);
    form->team = (int16_t)team;
    form->team_stride = (int16_t)(across ? form->threads / team : 1);
    form->repeat = (int16_t)power_of_two_for(divide_up(patches, team), held / lanes);
    form->ragged = (int16_t)(out->sides[0] % form->lanes[0] != 0);
    out->tiles[0] = divide_up(slots, form->threads / team);
    int64_t steps = divide_up(patches, (int64_t)team * form->repeat);
    if (!across && slots < FEW_ROWS && steps >= FEWEST_SPLIT_STEPS) {
        form->repeat = (int16_t)(min64(budget, bytes > 8 ? WAITING_POINTS / 2 : WAITING_POINTS) / lanes);
        plan_look_back(out, divide_up(patches, (int64_t)team * form->repeat), bytes);
    } else {
        choose_splits(out, steps, bytes);
    }
    width_plan_accesses(form, p);
}

static void plan_selection(plan *out, const program *p, int budget) {
    kernel_form *form = &out->form;
    form->shape = LOOP_SELECT;
    int held = (int)min64(budget, SELECTED_POINTS), lanes = choose_lanes(p, 0, held, p->rank == 1);
    form->lanes[0] = (int16_t)lanes;
    form->repeat = (int16_t)min64(held / lanes, 8);
    out->blocks = out->tiles[0] = out->tiles[1] = 1;
    int64_t tiles = divide_up(program_size(p), (int64_t)form->threads * SELECTED_POINTS);
    if (tiles > 1)
        plan_look_back(out, tiles, plan_needs_long_index(p) ? 8 : 4);
    width_plan_accesses(form, p);
}

/* One of a few sizes, so that few kernels are compiled. */
static void choose_bins(kernel_form *form, const program *p) {
    const instruction *scatter = program_find(p, CODE_SCATTER);
    int64_t size = program_target(p)->limit;
    int bins = size <= FEWEST_BINS ? FEWEST_BINS : size <= MOST_BINS ? MOST_BINS : CLAIMED_BINS;
    if (scatter->slot != TARRY_COMBINE_ADD || !scatter_is_atomic(scatter) || size >= UINT32_MAX ||
        program_size(p) < 16L * bins)
        return;
    form->bins = (int16_t)bins;
    form->claims = (int16_t)(size > bins);
    form->copies = (int16_t)(bins == FEWEST_BINS ? MOST_BINS / bins : 1);
}

static void plan_positions(plan *out, const program *p, int budget) {
    kernel_form *form = &out->form;
    form->shape = LOOP_SCATTER;
    choose_bins(form, p);
    int64_t size = program_size(p);
    /* Neighbours along a row of the target are best changed by adjacent threads, unless it is all in bins. */
    bool is_binned = form->bins && !form->claims;
    int held = (int)min64(budget, is_binned ? 2 * HELD_POINTS : HELD_POINTS);
    int lanes = p->rank == 1 ? choose_lanes(p, 0, is_binned ? held : (int)min64(held, MOST_LANES), true) : 1;
    form->lanes[0] = (int16_t)lanes;
    form->repeat = (int16_t)power_of_two_for(held / lanes, 4);
    form->ragged = (int16_t)(size % lanes != 0);
    int64_t step = (int64_t)form->threads * form->repeat * lanes;
    int64_t points = max64(step, (int64_t)POINTS_PER_BIN * form->bins * form->copies);
    /* No block has more points than a bin can count. */
    out->blocks = out->tiles[0] =
        max64(min64(divide_up(size, points), SCATTER_BLOCKS), divide_up(size, INT32_MAX));
    out->tiles[1] = 1;
    width_plan_accesses(form, p);
}

void scatter_plan(plan *out, const program *p, int budget) {
    (program_selects(p) ? plan_selection : plan_positions)(out, p, budget);
}
