/* Shares a reduction's rows out among patches, teams of threads and blocks. */
#include "jit/plan/rows.h"

#include "jit/plan/box.h"
#include "jit/plan/width.h"

enum {
    STATE_BYTES = 64,       /* of accumulators per thread, where there is a choice */
    MOST_SINGLE_LOADS = 32, /* in flight, each of which takes a register */
    LARGEST_TEAM = 1024,
    FEW_POINTS = 32,         /* a row this short has too many results for them to be stored singly */
    BUSY_BLOCKS = 1024,      /* with fewer, rows are shared more widely */
    SPLIT_BLOCKS = 2048,     /* and split until there are this many, unless each has many results to save */
    FEWEST_SPLIT_STEPS = 4,  /* per block, so that the second launch pays */
    IDLE_BLOCKS = 256,       /* with fewer, a block that is split off anyway may take a single step */
    SMALL_PROGRAM = 1 << 16, /* with fewer points, idle patches cost nothing */
    MOST_PARTIAL_BYTES = 8 << 20
};

/* Of all the reductions' states for `rows` rows, each padded to a whole word. */
static int state_bytes(const program *p, int rows) {
    int bytes = 0;
    for (const instruction *i = p->instructions; i < p->instructions + p->instruction_count; i++)
        if (i->code == CODE_REDUCE)
            bytes += (reducer_state_bytes((reducer)i->slot, i->from) * rows + 7) / 8 * 8;
    return bytes;
}

static void count_passes(kernel_form *form, const program *p) {
    uint8_t passes[PROGRAM_MAX_INSTRUCTIONS];
    form->passes = (int16_t)program_passes(p, passes);
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        if (a->role == ACCESS_STORE)
            *(access_moves_along_row(p, a) ? &form->writes_points : &form->writes_rows) = true;
}

static bool reuses_rows(const kernel_form *form) { return form->passes > 1 || form->writes_points; }

/* How far `lead` steps along an axis; not moving at all counts as farthest. */
static int64_t distance(const program_access *lead, int axis) {
    return lead->strides[axis] ? abs64(lead->strides[axis]) : INT64_MAX;
}

/* The most lanes, up to a power of two, that an axis has room for. Only a simple row may leave a tail. */
static int dividing(const kernel_form *form, const program *p, int axis, int64_t most) {
    int lanes = 1;
    bool tail = axis == 0 && p->row_rank == 1 && !reuses_rows(form);
    while (2 * lanes <= min64(most, p->extents[axis]) &&
           (tail || p->extents[axis] % (2 * (int64_t)lanes) == 0))
        lanes *= 2;
    return lanes;
}

/* As width_ideal, but a long row's results are too few to have a say. */
static int ideal_lanes(const program *p, const program_access *lead, int axis) {
    bool alone = access_is_memory(lead) && 2 * program_bytes(p) <= 3 * access_bytes(p, lead);
    return alone && lead->strides[axis] ? VECTOR_BYTES / element_size(lead) : width_ideal(p, axis);
}

/* Memory is slow to serve many short requests, so a thread takes a word of a load that is not even aligned to
 * one, or a vector if it can shift that into place. Returns 1 where the `aligned` lanes will do. */
static int unaligned_lanes(const program *p, const program_access *lead, int axis, int ideal, int aligned) {
    int size = element_size(lead), word = (int)min64(4 / size, ideal);
    if (aligned >= word || distance(lead, axis) > 3 || p->extents[axis] <= (axis ? 2L : 4L) * word)
        return 1;
    bool shifts = access_reads_words(lead) && distance(lead, axis) == 1;
    int lanes = shifts && program_row_size(p) > FEW_POINTS ? ideal : word;
    while (lanes > word && p->extents[axis] < (axis ? 4L : 16L) * lanes)
        lanes /= 2;
    return lanes;
}

/* Sets the patch, and returns whether consecutive threads should take different rows. */
static bool choose_patch(kernel_form *form, const program *p, const program_access *lead, int budget) {
    int axes[2] = {0, p->row_rank}, fast = distance(lead, axes[1]) < distance(lead, 0), slow = !fast;
    int most_rows = (int)max64(STATE_BYTES / max64(state_bytes(p, 1), 1), 1);
    int ideal = (int)min64(min64(ideal_lanes(p, lead, axes[fast]), budget), fast ? 2 * most_rows : budget);
    int64_t extent = p->extents[axes[fast]];
    bool in_memory = access_is_memory(lead) && access_moves_along_row(p, lead);
    int lanes =
        dividing(form, p, axes[fast], in_memory ? width_along(p, lead, axes[fast], ideal) : min64(ideal, 4));
    bool whole = lanes < ideal && extent <= PLAN_TINY_EXTENT && extent <= (fast ? most_rows : budget) &&
                 (!fast || extent * element_size(lead) <= PLAN_SECTOR_BYTES);
    int unaligned = in_memory && !whole ? unaligned_lanes(p, lead, axes[fast], ideal, lanes) : 1;
    if (unaligned > 1) {
        form->overlaps = (int16_t)(fast && extent % unaligned && !reuses_rows(form));
        lanes = form->overlaps ? unaligned : dividing(form, p, axes[fast], unaligned);
    }
    form->lanes[fast] = (int16_t)(whole ? extent : lanes);
    if (!whole)
        return fast;
    if (distance(lead, axes[slow]) == extent) {
        int64_t most = min64(width_ideal(p, axes[slow]), min64(budget, PLAN_MOST_LANES) / extent);
        form->lanes[slow] = (int16_t)dividing(form, p, axes[slow], slow ? min64(most, 2 * most_rows) : most);
    }
    /* The patch holds all of the fastest axis, so the next fastest decides. */
    int next = axes[fast] + 1;
    int64_t beyond = next < (fast ? p->rank : p->row_rank) ? distance(lead, next) : INT64_MAX;
    return beyond < distance(lead, axes[slow]) ? fast : slow;
}

/* For rows that adjacent threads share: as few threads as can hold the row between them. A longer row's last
 * step should not be mostly idle, so its team shrinks while rows are plenty. */
static int team_along(const kernel_form *form, int64_t patches, int64_t slots, int most_repeat) {
    int largest =
        reuses_rows(form) && patches <= (int64_t)LARGEST_TEAM * most_repeat ? LARGEST_TEAM : form->threads;
    int team = patches % 2 ? 1 : 2;
    while (team < largest && (int64_t)team * most_repeat < patches)
        team *= 2;
    for (; team > PLAN_WARP && !reuses_rows(form); team /= 2) {
        int64_t step = (int64_t)team * most_repeat, idle = divide_up(patches, step) * step - patches;
        if (patches <= step || idle <= patches / 8 || slots * team / form->threads < 8L * BUSY_BLOCKS)
            break;
    }
    return team;
}

/* For rows that adjacent threads take one each: a block has as many teams as keep the device busy, but enough
 * to read whole lines. */
static int team_across(const kernel_form *form, const program *p, int64_t patches, int64_t slots,
                       int most_repeat) {
    int fewest = form->lanes[1] >= 4 || state_bytes(p, form->lanes[1]) > STATE_BYTES ? 16 : 32,
        teams = form->threads;
    for (; teams > 1; teams /= 2) {
        bool long_rows = patches > (int64_t)form->threads / teams * most_repeat;
        bool shares = long_rows && teams > fewest && (slots / teams < BUSY_BLOCKS || reuses_rows(form));
        if (!shares && (teams / 2 < slots || !long_rows))
            break;
    }
    return form->threads / teams;
}

/* Rows may lie across a narrow matrix, whose next line follows at once. A few teams then span its width, and
 * their members its lines, so that a warp reads one stretch of memory. */
static void gather_narrow_teams(kernel_form *form, const program *p, const program_access *lead,
                                int64_t patches) {
    int axis = p->row_rank, stride = 1;
    if (axis + 1 == p->rank ||
        distance(lead, 0) > min64(distance(lead, axis + 1), PLAN_LINE_BYTES / element_size(lead)))
        return;
    while (stride < PLAN_WARP && (int64_t)stride * form->lanes[1] < p->extents[axis])
        stride *= 2;
    int team = PLAN_WARP / stride;
    while (team > 1 && 4L * team > patches)
        team /= 2;
    if (team > form->team) {
        form->team = (int16_t)team;
        form->team_stride = (int16_t)stride;
    }
}

/* Sets the team and the patches that a member holds at once, as evenly as they fill the steps it returns. */
static int64_t share_rows(kernel_form *form, const program *p, const program_access *lead, bool across,
                          int64_t patches, int64_t slots, int budget) {
    int in_flight = (int)min64(4L * ideal_lanes(p, lead, across ? p->row_rank : 0), budget);
    if (form->overlaps && form->lanes[1] <= 4)
        in_flight = (int)min64(in_flight, MOST_SINGLE_LOADS);
    int most_repeat = (int)max64(min64(in_flight / (form->lanes[0] * form->lanes[1]), 16), 1);
    form->team = (int16_t)(across ? team_across(form, p, patches, slots, most_repeat)
                                  : team_along(form, patches, slots, most_repeat));
    form->threads = (int16_t)max64(form->threads, form->team);
    form->team_stride = (int16_t)(across ? form->threads / form->team : 1);
    if (across)
        gather_narrow_teams(form, p, lead, patches);
    int64_t steps = divide_up(patches, (int64_t)form->team * most_repeat);
    int64_t repeat = divide_up(patches, form->team * steps);
    /* Rounding up to a power of two, or to the most, lets similar sizes share a kernel. */
    if (program_size(p) < SMALL_PROGRAM)
        repeat = min64(power_of_two_for(repeat, most_repeat), most_repeat);
    form->repeat = (int16_t)repeat;
    return steps;
}

static void choose_splits(plan *out, const program *p, int64_t steps) {
    kernel_form *form = &out->form;
    int64_t blocks = out->tiles[0],
            bytes = blocks * (form->threads / form->team) * state_bytes(p, form->lanes[1]);
    int64_t wanted = divide_up(form->lanes[1] < 4 ? SPLIT_BLOCKS : BUSY_BLOCKS, blocks);
    int64_t most = steps / FEWEST_SPLIT_STEPS;
    if (most > 1)
        most = max64(most, min64(steps, IDLE_BLOCKS / blocks));
    int64_t splits = min64(min64(wanted, most), MOST_PARTIAL_BYTES / max64(bytes, 1));
    form->split = (int16_t)(splits > 1 && !reuses_rows(form));
    out->tiles[1] = form->split ? splits : 1;
    out->partial_bytes = form->split ? splits * bytes : 0;
    out->blocks = blocks * out->tiles[1];
    /* So few blocks take no longer than a second launch would. */
    form->counts = (int16_t)(form->split && out->blocks <= IDLE_BLOCKS ? IDLE_BLOCKS / 2 : 0);
}

/* Whether to issue all of a step's loads at once. With long programs, kept rows, many rows or plain bytes,
 * that takes so many registers that too few blocks are left. */
static bool is_eager(const kernel_form *form, const program *p, const program_access *lead, int budget) {
    return budget == PLAN_MOST_COPIES && !reuses_rows(form) && form->lanes[1] <= 8 &&
           (element_size(lead) > 1 || form->accesses[lead - p->accesses].shifted);
}

void rows_plan(plan *out, const program *p, int budget) {
    kernel_form *form = &out->form;
    form->shape = LOOP_REDUCE;
    form->axis_1 = (int16_t)p->row_rank;
    count_passes(form, p);
    const program_access *lead = program_heaviest_access(p);
    bool across = choose_patch(form, p, lead, budget);

    out->sides[0] = program_row_size(p);
    int64_t extent = p->extents[p->row_rank];
    out->overlap = form->overlaps ? -extent & (form->lanes[1] - 1) : 0;
    out->sides[1] = program_size(p) / out->sides[0] / extent * (extent + out->overlap);
    int64_t patches = out->sides[0] / form->lanes[0], slots = out->sides[1] / form->lanes[1];
    int64_t steps = share_rows(form, p, lead, across, patches, slots, budget);
    form->ragged = (int16_t)(out->sides[0] % form->lanes[0] != 0);
    form->resident = (int16_t)(steps == 1);
    out->tiles[0] = divide_up(slots, form->threads / form->team);
    choose_splits(out, p, steps);
    width_plan_accesses(form, p);
    form->eager = (int16_t)is_eager(form, p, lead, budget);
}

bool rows_need_rearranging(const program *p) {
    enum { MANY_ROWS = 1 << 17, SHORT_ROW = 2048, MANY_POINTS = 1 << 20 };
    if (!p->row_rank || p->scans)
        return false;
    const program_access *store = program_first_store(p);
    if (store + 1 != p->accesses + p->access_count || access_moves_along_row(p, store))
        return false;
    int64_t run = abs64(store->strides[p->row_rank]) == 1 ? p->extents[p->row_rank] * element_size(store) : 0;
    int64_t row = program_row_size(p), rows = program_size(p) / row;
    bool turned = run < 2 * (int64_t)PLAN_SECTOR_BYTES && p->rank > p->row_rank + 1 && row < SHORT_ROW &&
                  rows >= MANY_ROWS;
    bool repeated = program_size(p) >= MANY_POINTS && program_distinct_rows(p) < rows;
    return (turned || repeated) && !box_takes_rows(p);
}

static void follow_load(program *p) {
    const program_access *load = program_heaviest_load(p);
    program_simplify_rows(p, UINT32_MAX >> (32 - p->row_rank), load ? load : program_first_store(p));
}

void rows_rearrange(program *p, program *copy) {
    follow_load(p);
    program_access *store = &p->accesses[p->access_count - 1], to = *store;
    program_access from = {
        .role = ACCESS_LOAD, .dtype = to.dtype, .guard = PROGRAM_NONE, .buffer = PROGRAM_SCRATCH};
    store->buffer = PROGRAM_SCRATCH;
    store->phase = 0;
    store->offset = 0;
    program_begin(copy, p->rank - p->row_rank, p->extents + p->row_rank);
    int64_t count = 1;
    for (int axis = p->row_rank; axis < p->rank; count *= p->extents[axis++]) {
        bool repeats = program_repeats_along(p, axis);
        to.strides[axis - p->row_rank] = store->strides[axis];
        store->strides[axis] = from.strides[axis - p->row_rank] = repeats ? 0 : count;
        p->extents[axis] = repeats ? 1 : p->extents[axis];
    }
    follow_load(p); /* axes may now merge, which the store kept apart */
    int value = program_read(copy, program_add_access(copy, &from));
    program_write(copy, program_add_access(copy, &to), value);
    program_simplify(copy);
}
