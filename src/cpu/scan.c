/* Blocks take the points in the order of the result. A *chain* is the blocks that follow one another along
 * the same rows, and is cut into *chunks* of a fixed length. An element's result is the total of the earlier
 * chunks, merged with that of its own so far. So one thread can take a chain in one pass, and several can
 * share it in two, with the same bits. A scatter without a scan is one chain. If it adds integers into a
 * small target, threads share its chunks, and each adds up in *bins* of its own. If it moves rows, each
 * thread takes the whole chain, and changes only its own part of the target. Any other has one thread. */
#include "cpu/scan.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/workers.h"
#include "cpu/compact.h"
#include "cpu/machine.h"
#include "cpu/rows.h"
#include "cpu/scan_loops.h"

/* The least that a chunk holds, in all and along the row, so that its totals take little memory. */
enum { CHUNK_POINTS = 1 << 14, CHUNK_STEPS = 256 };

/* With more bins, or fewer points for each, clearing and merging them takes too long. */
enum { MOST_BINS = 1 << 16, POINTS_PER_BIN = 8 };

/* Every thread looks at every row, which takes about as long as to move this many elements. */
enum { ROW_POINTS_PER_THREAD = 8 };

typedef struct scan_job {
    const program *program;
    const instruction *scan, *scatter; /* either may be NULL */
    const scan_loops *loops;
    const scatter_loops *combining;

    /* `before` computes what the scan stands on, a selection's mask, or where rows start. */
    step_list before, after;
    int mask; /* the instruction, if the job is a selection; else PROGRAM_NONE */
    bool takes_positions, moves_rows;
    int owners; /* of parts of the target */

    /* The program's axes are those inside the row, the row's up to `row_end`, and the others. */
    int inner_rank, row_end;
    tiling tiling;
    int64_t inner_blocks, row_blocks, chains, chunk_blocks, chunks;
    int inner_lanes;
    size_t state_bytes; /* of that many rows */

    size_t bin_bytes; /* of each task */
    char *totals;     /* of each chunk, if threads share the chains */
    bool stores;      /* false in the pass that finds them */
    _Atomic int64_t next;
    char *workspace;
    size_t task_bytes;
} scan_job;

typedef struct scan_task {
    machine before, after;
    char *states, *bases, *values, *positions;
    char *target; /* the scatter's, or the task's bins */
    span owned;   /* the elements that its rows may change */
} scan_task;

/* The steps for up to two values, either of which may be PROGRAM_NONE, and perhaps for the writes. */
static void prepare_steps(step_list *list, const program *p, int first, int second, bool writes) {
    uint8_t parts[PROGRAM_MAX_INSTRUCTIONS] = {STEP_SKIPPED};
    for (int number = p->instruction_count - 1; number >= 0; number--) {
        const instruction *in = &p->instructions[number];
        if (number == first || number == second)
            parts[number] = STEP_WANTED;
        if (writes && in->code == CODE_WRITE)
            parts[number] = STEP_RUN;
        if (parts[number] && in->code == CODE_REDUCE)
            parts[number] = STEP_GIVEN;
        bool runs = parts[number] == STEP_RUN || parts[number] == STEP_WANTED;
        for (int k = 0; runs && k < instruction_arity(in); k++)
            parts[in->operands[k]] = STEP_RUN;
    }
    steps_prepare(list, p, parts);
}

static void arrange_axes(scan_job *job, program *p) {
    int order[PROGRAM_MAX_RANK];
    job->inner_rank = p->inner_rank;
    job->row_end = p->scans ? p->inner_rank + p->row_rank : p->rank;
    for (int axis = 0; axis < p->rank; axis++)
        order[axis] = axis < job->row_end ? (axis + p->row_rank) % job->row_end : axis;
    program_permute_axes(p, order);
}

/* A tile spans whole axes and then part of one, so its lanes are consecutive points. */
static void choose_tile(scan_job *job, const program *p, int most_lanes) {
    tiling *t = &job->tiling;
    *t = (tiling){.lanes = 1, .distance = DISTANCE_NEAR};
    job->inner_blocks = job->row_blocks = job->chains = job->inner_lanes = 1;
    int row_lanes = 1;
    for (int axis = 0, room = most_lanes; axis < p->rank; axis++) {
        int span = (int)min64(p->extents[axis], room);
        if (room > 1)
            t->tile.extents[t->tile.rank++] = span;
        room /= span;
        t->lanes *= span;
        int64_t blocks = divide_up(p->extents[axis], span);
        if (axis < job->inner_rank) {
            job->inner_blocks *= blocks;
            job->inner_lanes *= span;
        } else if (axis < job->row_end) {
            job->row_blocks *= blocks;
            row_lanes *= span;
        } else {
            job->chains *= blocks;
        }
    }
    job->chains *= job->inner_blocks;
    job->chunk_blocks = max64(CHUNK_POINTS / t->lanes, divide_up(CHUNK_STEPS, row_lanes));
    job->chunks = divide_up(job->row_blocks, job->chunk_blocks);
}

static scan_block measure_block(const scan_job *job, const block *b) {
    scan_block sides = {1, 1, 1};
    for (int axis = 0; axis < b->shape.rank; axis++)
        *(axis < job->inner_rank ? &sides.inner
          : axis < job->row_end  ? &sides.points
                                 : &sides.outer) *= b->shape.extents[axis];
    return sides;
}

/* Every lane of an instruction's value. A uniform one is repeated in `space`. */
static const void *every_lane(const machine *m, const block *b, int number, char *space) {
    lanes value = machine_value(m, number);
    size_t group = (size_t)GROUP_LANES * dtypes[b->program->instructions[number].dtype].size;
    for (int i = 0; value.uniform && i < whole_groups(b->lanes); i++)
        memcpy(space + i * group, value.data, group);
    return value.uniform ? space : value.data;
}

/* The state is the number selected so far. */
static void select_block(const scan_job *job, scan_task *t, const block *b) {
    const program *p = job->program;
    int64_t *selected = (int64_t *)t->states, filled = *(const int64_t *)t->bases + *selected;
    int values = job->scatter->operands[0];
    machine_compute(&t->before, b);
    const char *mask = every_lane(&t->before, b, job->mask, t->positions);
    if (!job->stores) {
        *selected += compact_count(mask, b->lanes);
    } else if (job->takes_positions) {
        int64_t first = block_position(b, &p->accesses[p->instructions[values].slot]);
        *selected += compact_append(program_target(p), filled, mask, NULL, first, b->lanes);
    } else {
        machine_compute(&t->after, b);
        *selected += compact_append(program_target(p), filled, mask,
                                    every_lane(&t->after, b, values, t->values), 0, b->lanes);
    }
}

static void scatter_rows(const scan_job *job, scan_task *t, const block *b) {
    int64_t length = b->shape.extents[0], size = dtypes[job->scatter->dtype].size;
    block firsts = *b;
    firsts.lanes /= (int)length;
    firsts.shape.extents[0] = 1;
    machine_compute(&t->before, &firsts);
    const int64_t *starts = every_lane(&t->before, &firsts, job->scatter->operands[1], t->positions);
    const char *values = NULL;
    for (int row = 0; row < firsts.lanes; row++) {
        int64_t start = starts[row], low = max64(start, t->owned.low);
        if (start >= t->owned.high || start + length <= low)
            continue;
        if (!values) {
            machine_compute(&t->after, b);
            values = every_lane(&t->after, b, job->scatter->operands[0], t->values);
        }
        job->combining->row(t->target + low * size, values + (row * length + low - start) * size,
                            min64(start + length, t->owned.high) - low);
    }
}

static void run_block(const scan_job *job, scan_task *t, const block *b) {
    if (job->scan) {
        int number = (int)(job->scan - job->program->instructions);
        char *results = machine_register(&t->after, number);
        machine_compute(&t->before, b);
        job->loops->scan(results, every_lane(&t->before, b, job->scan->operands[0], t->values), t->states,
                         t->bases, measure_block(job, b));
        t->after.values[number] = (lanes){results, false};
    }
    if (!job->stores)
        return;
    machine_compute(&t->after, b);
    machine_store(&t->after, b);
    if (job->scatter)
        job->combining->at(t->target, (uint64_t)program_target(job->program)->limit,
                           every_lane(&t->after, b, job->scatter->operands[1], t->positions),
                           every_lane(&t->after, b, job->scatter->operands[0], t->values), b->lanes);
}

static void run_chunk(const scan_job *job, scan_task *t, int64_t chain, int64_t chunk) {
    int64_t inner = chain % job->inner_blocks, first = chain / job->inner_blocks * job->row_blocks;
    int64_t end = min64((chunk + 1) * job->chunk_blocks, job->row_blocks);
    if (job->scan)
        job->loops->clear(t->states, job->inner_lanes);
    for (int64_t i = chunk * job->chunk_blocks; i < end; i++) {
        block b;
        block_seek(&b, job->program, &job->tiling, (first + i) * job->inner_blocks + inner);
        (job->mask != PROGRAM_NONE ? select_block : job->moves_rows ? scatter_rows : run_block)(job, t, &b);
    }
}

static void run_chain(const scan_job *job, scan_task *t, int64_t chain) {
    if (job->scan)
        job->loops->clear(t->bases, job->inner_lanes);
    for (int64_t chunk = 0; chunk < job->chunks && !(chunk && interrupt_check()); chunk++) {
        run_chunk(job, t, chain, chunk);
        if (job->scan)
            job->loops->merge(t->bases, t->states, job->inner_lanes);
    }
}

static void run_shared_chunk(const scan_job *job, scan_task *t, int64_t number) {
    char *total = job->totals + number * job->state_bytes;
    memcpy(t->bases, total, job->state_bytes);
    run_chunk(job, t, number / job->chunks, number % job->chunks);
    memcpy(total, t->states, job->state_bytes);
}

static void run_owned_part(const scan_job *job, scan_task *t, int64_t owner) {
    int64_t size = program_target(job->program)->limit, each = divide_up(size, job->owners);
    t->owned = (span){min64(each * owner, size), min64(each * (owner + 1), size)};
    run_chain(job, t, 0);
}

static void run_binned_chunk(const scan_job *job, scan_task *t, int64_t number) {
    run_chunk(job, t, 0, number);
}

/* Shares out a task's memory, and returns how much it takes. With NULL, it only measures. */
static size_t start_task(const scan_job *job, char *memory) {
    int count = job->tiling.lanes;
    size_t row = machine_aligned(job->state_bytes), spread = machine_aligned(count) * LARGEST_ELEMENT;
    size_t before = machine_aligned(sizeof(scan_task)), after = before + machine_bytes(&job->before, count);
    size_t rest = after + machine_bytes(&job->after, count);
    if (memory) {
        scan_task *t = (scan_task *)memory;
        machine_start(&t->before, &job->before, job->program, count, memory + before);
        machine_start(&t->after, &job->after, job->program, count, memory + after);
        t->states = memory + rest;
        t->bases = t->states + row;
        t->values = t->bases + row;
        t->positions = t->values + spread;
        t->target = job->bin_bytes ? memset(t->positions + spread, 0, job->bin_bytes)
                    : job->scatter ? program_target(job->program)->base
                                   : NULL;
        /* A short block's results must still fill a group. */
        if (job->scan && job->mask == PROGRAM_NONE)
            memset(machine_register(&t->after, (int)(job->scan - job->program->instructions)), 0,
                   (size_t)GROUP_LANES * dtypes[job->scan->dtype].size);
    }
    return rest + 2 * row + 2 * spread + machine_aligned(job->bin_bytes);
}

static void run_task(void *context, int task) {
    scan_job *job = context;
    char *memory = job->workspace + task * job->task_bytes;
    start_task(job, memory);
    unsigned mode = loops_enter_ieee();
    int64_t count = job->totals || job->bin_bytes ? job->chains * job->chunks : job->chains * job->owners;
    for (int64_t i; (i = atomic_fetch_add(&job->next, 1)) < count && !(i && interrupt_check());)
        (job->totals       ? run_shared_chunk
         : job->bin_bytes  ? run_binned_chunk
         : job->moves_rows ? run_owned_part
                           : run_chain)(job, (scan_task *)memory, i);
    loops_leave_ieee(mode);
}

static void run_pass(scan_job *job, int threads, bool stores) {
    job->stores = stores;
    atomic_store(&job->next, 0);
    workers_run(threads, run_task, job);
}

/* Turns each chunk's total into that of the chunks before it. */
static void find_bases(const scan_job *job, const scan_task *t) {
    unsigned mode = loops_enter_ieee();
    for (int64_t i = 0; i < job->chains * job->chunks; i++) {
        char *total = job->totals + i * job->state_bytes;
        if (i % job->chunks == 0)
            job->loops->clear(t->bases, job->inner_lanes);
        memcpy(t->states, total, job->state_bytes);
        memcpy(total, t->bases, job->state_bytes);
        job->loops->merge(t->bases, t->states, job->inner_lanes);
    }
    loops_leave_ieee(mode);
}

static void empty_bins(const scan_job *job, const scan_task *t) {
    const program_access *target = program_target(job->program);
    job->combining->row(target->base, t->target, target->limit);
}

static size_t choose_bin_bytes(const scan_job *job, int threads) {
    if (job->scan || job->moves_rows || threads == 1 || job->scatter->slot != TARRY_COMBINE_ADD ||
        dtype_is_inexact(job->scatter->dtype))
        return 0;
    const program_access *target = program_target(job->program);
    bool pays =
        target->limit <= MOST_BINS && program_size(job->program) >= POINTS_PER_BIN * target->limit * threads;
    return pays ? (size_t)target->limit * element_size(target) : 0;
}

static void divide_steps(scan_job *job, const program *p) {
    int values = job->scatter ? job->scatter->operands[0] : PROGRAM_NONE;
    int positions = job->scatter ? job->scatter->operands[1] : PROGRAM_NONE;
    bool selects = job->mask != PROGRAM_NONE;
    int first = selects           ? job->mask
                : job->scan       ? job->scan->operands[0]
                : job->moves_rows ? positions
                                  : PROGRAM_NONE;
    prepare_steps(&job->before, p, first, PROGRAM_NONE, false);
    prepare_steps(&job->after, p, job->takes_positions ? PROGRAM_NONE : values,
                  selects || job->moves_rows ? PROGRAM_NONE : positions, !job->scatter);
}

static void plan_job(scan_job *job, program *p, int threads) {
    static const instruction counting = {.code = CODE_REDUCE, .slot = REDUCER_SUM, .from = TARRY_UINT64};
    job->program = p;
    job->scatter = program_find(p, CODE_SCATTER);
    job->mask = program_selects(p) ? job->scatter->operands[1] : PROGRAM_NONE;
    job->scan = job->mask != PROGRAM_NONE ? &counting : program_find(p, CODE_REDUCE);
    job->loops = job->scan ? scan_loops_for(job->scan) : NULL;
    job->combining = job->scatter ? scatter_loops_for(job->scatter) : NULL;
    arrange_axes(job, p);
    job->takes_positions = job->mask != PROGRAM_NONE && compact_takes_positions(p);
    job->moves_rows = job->scatter && !job->scan && rows_are_scattered(p, job->scatter);
    job->owners = job->moves_rows ? (int)min64(threads, divide_up(p->extents[0], ROW_POINTS_PER_THREAD)) : 1;
    divide_steps(job, p);
    int most_lanes = (int)min64(steps_block_lanes(&job->before), steps_block_lanes(&job->after));
    choose_tile(job, p, most_lanes / GROUP_LANES * GROUP_LANES);
    job->state_bytes =
        job->scan ? (size_t)job->inner_lanes * reducer_state_bytes((reducer)job->scan->slot, job->scan->from)
                  : 0;
    job->bin_bytes = choose_bin_bytes(job, threads);
    job->task_bytes = start_task(job, NULL);
    job->totals = NULL;
}

static tarry_status run_job(scan_job *job, int threads) {
    /* Two passes are twice the work. */
    bool shares = job->scan && job->chunks > 1 && 2 * job->chains < threads;
    threads = shares || job->bin_bytes ? threads : (int)min64(threads, job->chains * job->owners);
    size_t total_bytes = shares ? job->chains * job->chunks * job->state_bytes : 0;
    char *memory = error_malloc(MACHINE_ALIGNMENT + threads * job->task_bytes + total_bytes);
    if (!memory)
        return TARRY_ERROR_MEMORY;
    job->workspace = memory + -(uintptr_t)memory % MACHINE_ALIGNMENT;
    if (shares) {
        job->totals = job->workspace + threads * job->task_bytes;
        job->loops->clear(job->totals, job->chains * job->chunks * job->inner_lanes);
        run_pass(job, threads, false);
        find_bases(job, (scan_task *)job->workspace);
    }
    run_pass(job, threads, true);
    for (int task = 0; job->bin_bytes && task < threads; task++)
        empty_bins(job, (scan_task *)(job->workspace + task * job->task_bytes));
    free(memory);
    return TARRY_OK;
}

tarry_status scan_run(program *p, int threads) {
    scan_job *job = error_malloc(sizeof *job);
    if (!job)
        return TARRY_ERROR_MEMORY;
    plan_job(job, p, threads);
    tarry_status status = run_job(job, threads);
    free(job);
    return status;
}
