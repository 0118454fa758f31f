/* Chooses the sides and the tile of kernels/loops/realigned.cuh. */
#include "jit/realign.h"

#include "jit/width.h"

enum {
    WARP = 32,
    FEWEST_ELEMENTS = 1 << 14, /* below which a launch takes longer than any kernel */
    LONG_SIDE = 1024,          /* elements */
    RUN_BYTES = 128,           /* a run of memory that is worth moving by itself */
    IMAGE_BYTES = 16 << 10,    /* what a tile aims at */
    MOST_IMAGE_BYTES = 28 << 10,
    MOST_DEPTH = 512,
    MOST_ACCESSES = 4, /* each has a table of depths */
    MOST_COLUMNS = 8,  /* per thread */
    BYTES_IN_FLIGHT = 64
};

/* The program's only store, if it is the only access of any weight that lies as a store does. */
static const program_access *lone_store(const program *p, const program_access *lead) {
    const program_access *store = program_first_store(p);
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++) {
        bool heavy = a->role == ACCESS_LOAD && 4 * access_bytes(p, a) > access_bytes(p, lead);
        if (a != store && (a->role == ACCESS_STORE || (heavy && a != lead && abs64(a->strides[0]) == 1)))
            return NULL;
    }
    return store->strides[0] == 1 && access_address(store) % dtypes[store->dtype].size == 0 ? store : NULL;
}

/* The end of the axes that run densely through the store, up to `end` or until they make a long side. */
static int dense_end(const program *p, const program_access *store, int first, int end, int64_t *size) {
    int axis = first;
    for (*size = 1;
         axis < end && *size < LONG_SIDE && (axis == 0 || access_continues(p, store, axis - 1, axis));)
        *size *= p->extents[axis++];
    return axis;
}

static bool rows_are_aligned(const program *p, const program_access *store, int depth_end) {
    uint64_t size = (uint64_t)dtypes[store->dtype].size, bits = access_address(store);
    for (int axis = depth_end; axis < p->rank; axis++)
        bits |= (uint64_t)store->strides[axis] * size;
    return bits % PLAN_SECTOR_BYTES == 0;
}

/* Moves the load's innermost axes from axis_2 on, up to `size` elements, to the front of those, as side 2. */
static void gather_segments(plan *out, program *p, const program_access *lead, int64_t size) {
    int wanted[PROGRAM_MAX_RANK], count = access_axis_order(p, lead, wanted), order[PROGRAM_MAX_RANK];
    int place = 0;
    uint64_t taken = 0;
    for (; place < out->form.axis_2; place++)
        order[place] = place;
    out->sides[2] = 1;
    for (int i = 0; i < count && out->sides[2] < size; i++) {
        if (wanted[i] >= out->form.axis_2) {
            out->sides[2] *= p->extents[order[place++] = wanted[i]];
            taken |= UINT64_C(1) << wanted[i];
        }
    }
    out->form.batch_axis = (int16_t)place;
    for (int axis = out->form.axis_2; axis < p->rank; axis++)
        if (!(taken >> axis & 1))
            order[place++] = axis;
    program_permute_axes(p, order);
}

/* The span that cuts a side into as few tiles as `most` does, but evenly. It is a multiple of `unit`. */
static int64_t even_span(int64_t side, int64_t most, int64_t unit) {
    return min64(divide_up(divide_up(side, divide_up(side, most)), unit) * unit, side);
}

/* A long depth, cut into tiles, by one segment per column. */
static void plan_deep(plan *out, program *p, const program_access *lead, int size) {
    out->form.axis_2 = out->form.axis_1;
    gather_segments(out, p, lead, LONG_SIDE);
    int64_t usual = dtypes[lead->dtype].size < 4 ? 2 * WARP : WARP, unit = PLAN_SECTOR_BYTES / size;
    out->sides[1] = out->spans[1] = 1;
    out->spans[2] = out->sides[2] < 4 * usual ? even_span(out->sides[2], 2 * usual, 1) : usual;
    int64_t depth = min64(max64(IMAGE_BYTES / (out->spans[2] * size * unit), 4) * unit, MOST_DEPTH);
    out->spans[0] = even_span(out->sides[0], depth, unit);
}

/* A short depth, held whole, and continued in the store by the load's fast axis. */
static void plan_shallow(plan *out, program *p, const program_access *lead, int size, int64_t fewest) {
    const program_access *store = program_first_store(p);
    int fast = out->form.axis_1, order[PROGRAM_MAX_RANK], count = access_axis_order(p, lead, order), next = 0;
    while (next < count && order[next] <= fast)
        next++;
    /* If the fast axis is short, the load's next one must be in the tile too, or a run would end at once. */
    int64_t run = p->extents[fast] * abs64(lead->strides[fast]) * dtypes[lead->dtype].size;
    bool joined = run < RUN_BYTES && next < count && order[next] > fast + 1;
    out->form.axis_2 = (int16_t)dense_end(p, store, fast, joined ? order[next] : p->rank, &out->sides[1]);

    int64_t column_bytes = out->sides[0] * size, columns = fewest;
    while (2 * columns * column_bytes <= IMAGE_BYTES * 3 / 2 &&
           columns < (int64_t)MOST_COLUMNS * out->form.threads)
        columns *= 2;
    int64_t extent = p->extents[fast], links = columns;
    if (joined)
        links = min64(extent * divide_up(2 * (int64_t)RUN_BYTES, extent * column_bytes), columns);
    out->spans[0] = out->sides[0];
    out->spans[1] = min64(out->sides[1], links);
    gather_segments(out, p, lead, 2 * out->spans[1] <= columns ? LONG_SIDE : 1);
    out->spans[2] = min64(out->sides[2], columns / out->spans[1]);
}

static void share_out(plan *out, const program *p, const program_access *lead, int size, int budget) {
    kernel_form *form = &out->form;
    int64_t columns = out->spans[1] * out->spans[2];
    int64_t depth = out->spans[0] + (out->spans[0] < out->sides[0] ? PLAN_SECTOR_BYTES / size : 0);
    int across = 2;
    while (across < form->threads && across < columns &&
           (across < WARP || 4 * (int64_t)across < columns || depth * across < form->threads))
        across *= 2;
    form->tile[0] = (int16_t)across;
    form->tile[1] = (int16_t)divide_up(columns, across);
    int64_t most =
        max64(min64(min64(BYTES_IN_FLIGHT / dtypes[lead->dtype].size, 20), budget) / form->tile[1], 1);
    form->repeat = (int16_t)even_span(divide_up(depth, form->threads / across), most, 1);

    int64_t segment_bytes = depth * out->spans[1] * size,
            batch = (int64_t)form->threads / across * form->repeat;
    form->depths = (int16_t)(divide_up(depth, batch) * batch);
    form->team = (int16_t)(segment_bytes <= 3 * (int64_t)RUN_BYTES ? WARP / 2 : WARP);
    while (form->team < form->threads && form->threads / form->team > out->spans[2])
        form->team *= 2;
    form->image_kibibytes = (int16_t)(divide_up(out->spans[2] * (segment_bytes + max64(size, 12)), 4096) * 4);

    out->blocks = program_size(p);
    for (int side = 0; side < 3; side++) {
        out->tiles[side] = divide_up(out->sides[side], out->spans[side]);
        out->blocks = out->blocks / out->sides[side] * out->tiles[side];
    }
    /* Neighbouring tiles share sectors, so they should run close together in time on every side. */
    form->first_side = (int16_t)(out->tiles[2] < out->tiles[0] * out->tiles[1] ? 2 : 0);
}

/* A tiny axis within the store's first few elements is better left in the depth, if the load's next is near.
 */
static int column_axis(const program *p, const program_access *lead, int fast) {
    int order[PROGRAM_MAX_RANK], count = access_axis_order(p, lead, order);
    for (int i = 0; i < count; i++) {
        bool near = abs64(lead->strides[order[i]]) * dtypes[lead->dtype].size < PLAN_SECTOR_BYTES;
        if (order[i] > fast + 1 && near && p->extents[fast] < PLAN_TINY_EXTENT &&
            shape_size(fast + 1, p->extents) <= WARP)
            fast = order[i];
    }
    return fast;
}

bool realign_plan(plan *out, program *p, const program_access *lead, int fast, int budget) {
    const program_access *store = lone_store(p, lead);
    if (!store || p->access_count > MOST_ACCESSES || budget < MOST_COLUMNS ||
        program_size(p) < FEWEST_ELEMENTS)
        return false;
    fast = column_axis(p, lead, fast);
    int64_t depth;
    int size = dtypes[store->dtype].size, depth_end = dense_end(p, store, 0, fast, &depth);
    bool narrow =
        dtypes[lead->dtype].size < 4 && width_along(p, lead, fast, p->extents[fast] % 2 ? 1 : 2) == 1;
    bool aligned = rows_are_aligned(p, store, depth_end);
    if (aligned && !narrow)
        return false;

    kernel_form *form = &out->form;
    form->shape = LOOP_REALIGNED;
    form->axis_1 = (int16_t)depth_end;
    out->sides[0] = depth;
    int64_t fewest = max64(WARP, 2 * PLAN_SECTOR_BYTES / dtypes[lead->dtype].size);
    /* Aligned rows gain nothing from being joined, and would then all start in one bank of shared memory. */
    if (!aligned && depth_end == fast && access_continues(p, store, fast - 1, fast) && depth <= MOST_DEPTH &&
        depth * size * fewest <= MOST_IMAGE_BYTES)
        plan_shallow(out, p, lead, size, fewest);
    else
        plan_deep(out, p, lead, size);
    share_out(out, p, lead, size, budget);
    return true;
}
