/* Taking bands of rows through their stages, and sharing them among threads. */
#include "cpu/reduce.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/workers.h"
#include "cpu/accumulator.h"
#include "cpu/band.h"
#include "cpu/cache.h"
#include "cpu/dot_loops.h"
#include "cpu/machine.h"
#include "cpu/move.h"
#include "cpu/stages.h"

typedef struct reduce_job {
    const program *program;
    const stage_list *stages;
    banding banding;
    /* Where bands are few, each is cut into several pieces, whose totals are merged afterwards. */
    int64_t pieces, piece_blocks;
    char *totals;
    size_t total_bytes; /* of one reduction in one piece */
    int64_t share;
    _Atomic int64_t next;
    char *memory;
    size_t worker_bytes;
} reduce_job;

typedef struct stage_machine {
    machine machine;
    block_shape shape; /* of its last block */
} stage_machine;

/* One thread's state. */
typedef struct worker {
    const reduce_job *job;
    block rows; /* of the current band */
    stage_machine *machines;
    accumulator accumulators[PROGRAM_MAX_REDUCTIONS];
    char *results[PROGRAM_MAX_REDUCTIONS];
    char *filled[2]; /* a reduction's operands, where they are uniform */
} worker;

static char *carve(char *memory, size_t *used, size_t bytes) {
    char *piece = memory ? memory + *used : NULL;
    *used += machine_aligned(bytes);
    return piece;
}

/* Returns how much memory a worker takes. Without any, it only measures. */
static size_t worker_start(worker *w, const reduce_job *job, char *memory) {
    const banding *t = &job->banding;
    size_t used = 0;
    w->job = job;
    w->machines = (stage_machine *)carve(memory, &used, job->stages->count * sizeof *w->machines);
    for (int i = 0; i < job->stages->count; i++) {
        const stage *s = &job->stages->stages[i];
        int lanes = s->per_row ? t->rows : t->lanes;
        char *registers = carve(memory, &used, machine_bytes(&s->list, lanes));
        if (!memory)
            continue;
        machine_start(&w->machines[i].machine, &s->list, job->program, lanes, registers);
        w->machines[i].shape = (block_shape){0};
    }
    for (int reduction = 0; reduction < job->stages->reduction_count; reduction++) {
        const instruction *in = &job->program->instructions[job->stages->reductions[reduction]];
        accumulator_start(&w->accumulators[reduction], in, t, carve(memory, &used, accumulator_bytes(in, t)));
        w->results[reduction] = carve(memory, &used, machine_aligned(t->rows) * dtypes[in->dtype].size);
    }
    for (int k = 0; k < 2; k++)
        w->filled[k] = carve(memory, &used, machine_aligned(t->lanes) * LARGEST_ELEMENT);
    return used;
}

/* Loops read at least a group. */
static void pad_group(char *values, int lanes, int size) {
    if (lanes < GROUP_LANES)
        memset(values + (size_t)lanes * size, 0, (size_t)(GROUP_LANES - lanes) * size);
}

static machine *enter_stage(worker *w, int number, block *b) {
    stage_machine *m = &w->machines[number];
    b->reshaped = memcmp(&m->shape, &b->shape, sizeof b->shape) != 0;
    if (b->reshaped)
        m->shape = b->shape;
    return &m->machine;
}

static void run_rows(worker *w, int number) {
    const stage_list *stages = w->job->stages;
    machine *m = enter_stage(w, number, &w->rows);
    for (int reduction = 0; reduction < stages->reduction_count; reduction++)
        m->values[stages->reductions[reduction]] = (lanes){w->results[reduction], false};
    machine_compute(m, &w->rows);
    machine_store(m, &w->rows);
}

/* Hands a pass the values of its rows. */
static void give(worker *w, int number, const block *b) {
    const stage *s = &w->job->stages->stages[number];
    machine *m = &w->machines[number].machine;
    for (const int16_t *given = s->given; given < s->given + s->given_count; given++) {
        const char *row_values = machine_value(&w->machines[number - 1].machine, *given).data;
        int size = dtypes[b->program->instructions[*given].dtype].size;
        char *space = machine_register(m, *given);
        m->values[*given] = (lanes){space, w->rows.lanes == 1};
        if (w->rows.lanes == 1) {
            move_splat(space, row_values, size);
        } else {
            band_spread(b, &w->job->banding, size, space, row_values);
            pad_group(space, b->lanes, size);
        }
    }
}

/* Operand k of a reduction, with every lane present. */
static const char *reduction_operand(worker *w, const machine *m, const block *b,
                                     const instruction *reduction, int k) {
    lanes value = machine_value(m, reduction->operands[k]);
    return move_spread(w->filled[k], value, b->lanes,
                       dtypes[b->program->instructions[reduction->operands[k]].dtype].size);
}

/* The steps between a block's lanes. */
static reduce_steps lane_steps(const banding *t, const reduce_block *taken) {
    return t->along ? (reduce_steps){taken->points, 1} : (reduce_steps){1, taken->rows};
}

/* Points the reductions at a load's own memory, if that lies as lanes do, but for gaps between long runs. */
static bool take_in_place(const banding *t, const block *b, const program_access *load, reduce_block *taken) {
    reduce_steps steps = taken->value_steps;
    if (!band_steps(b, t, load, &steps) || (t->along ? steps.point : steps.row) != 1 ||
        (!t->along && steps.point != taken->rows && taken->rows < REDUCE_SHORTEST_ROW))
        return false;
    taken->values = block_address(b, load);
    taken->value_steps = steps;
    return true;
}

/* Indices that step evenly are never written out. */
static void take_indices(worker *w, const machine *m, const block *b, const instruction *reduction,
                         reduce_block *taken) {
    const program_access *index = stages_index_access(b->program, reduction);
    taken->indices = NULL;
    taken->index_steps = (reduce_steps){0, 0};
    if (index && band_steps(b, &w->job->banding, index, &taken->index_steps)) {
        taken->first_index = block_position(b, index);
        return;
    }
    taken->index_steps = lane_steps(&w->job->banding, taken);
    taken->indices = (const int64_t *)(index ? access_fetch(b, index, w->filled[1], false).data
                                             : reduction_operand(w, m, b, reduction, 1));
}

/* Whether a band's one block gives a reduction its results. */
static bool skips_accumulator(const worker *w, unsigned reduction) {
    const banding *t = &w->job->banding;
    return w->accumulators[reduction].reducer.loops->short_rows && t->blocks == 1 &&
           t->lanes <= t->rows * REDUCE_FEW_POINTS;
}

/* Sums a stage's products with no lanes, if both factors step evenly and lie as the loops need. */
static bool take_products(worker *w, const stage *s, const block *b, const reduce_block *taken) {
    reduce_block factors[2] = {*taken, *taken};
    for (int k = 0; k < 2; k++) {
        const program_access *load = &b->program->accesses[s->factors[k]];
        factors[k].values = block_address(b, load);
        if (!band_steps(b, &w->job->banding, load, &factors[k].value_steps))
            return false;
    }
    return accumulator_add_products(&w->accumulators[__builtin_ctz(s->reductions)],
                                    b->program->accesses[s->factors[0]].dtype, &factors[0], &factors[1]);
}

static void run_block(worker *w, int number, block *b, bool first) {
    const reduce_job *job = w->job;
    const stage *s = &job->stages->stages[number];
    machine *m = &w->machines[number].machine;
    reduce_block taken = {.rows = w->rows.lanes, .points = b->lanes / w->rows.lanes};
    taken.value_steps = lane_steps(&job->banding, &taken);
    if (s->factors[0] != PROGRAM_NONE && take_products(w, s, b, &taken))
        return;
    bool in_place =
        s->bare != PROGRAM_NONE && take_in_place(&job->banding, b, &job->program->accesses[s->bare], &taken);
    if (!in_place) {
        enter_stage(w, number, b);
        if (b->reshaped || first)
            give(w, number, b);
        machine_compute(m, b);
        machine_store(m, b);
    }
    EACH_REDUCTION(reduction, s) {
        const instruction *in = &job->program->instructions[job->stages->reductions[reduction]];
        if (!in_place)
            taken.values = reduction_operand(w, m, b, in, 0);
        if (reducers[in->slot].gives_index)
            take_indices(w, m, b, in, &taken);
        if (skips_accumulator(w, reduction))
            w->accumulators[reduction].reducer.loops->short_rows(w->results[reduction], &taken,
                                                                 job->banding.along);
        else
            accumulator_add_block(&w->accumulators[reduction], &taken);
    }
}

/* Runs a pass over the blocks [first, end) of the band. */
static void run_pass(worker *w, int number, int64_t first, int64_t end) {
    EACH_REDUCTION(reduction, &w->job->stages->stages[number])
    accumulator_clear(&w->accumulators[reduction], w->rows.lanes);
    block b = w->rows;
    for (int64_t i = first; i < end && (i == first || !interrupt_check()); i++) {
        band_seek_block(&b, &w->job->banding, i);
        run_block(w, number, &b, i == first);
    }
}

static char *piece_total(const reduce_job *job, int64_t piece, unsigned reduction) {
    return job->totals + (piece * job->stages->reduction_count + reduction) * job->total_bytes;
}

static void run_piece(worker *w, int64_t piece) {
    const reduce_job *job = w->job;
    band_seek(&w->rows, job->program, &job->banding, piece / job->pieces);
    int64_t first = piece % job->pieces * job->piece_blocks;
    run_pass(w, 0, first, min64(first + job->piece_blocks, job->banding.blocks));
    EACH_REDUCTION(reduction, job->stages->stages) {
        accumulator *a = &w->accumulators[reduction];
        memcpy(piece_total(job, piece, reduction), accumulator_total(a),
               (size_t)a->rows * a->reducer.state_size);
    }
}

static void merge_pieces(worker *w, int64_t band) {
    const reduce_job *job = w->job;
    EACH_REDUCTION(reduction, job->stages->stages) {
        accumulator_clear(&w->accumulators[reduction], w->rows.lanes);
        for (int64_t piece = band * job->pieces; piece < (band + 1) * job->pieces; piece++)
            accumulator_add_total(&w->accumulators[reduction], piece_total(job, piece, reduction));
    }
}

static void run_band(worker *w, int64_t band) {
    const reduce_job *job = w->job;
    band_seek(&w->rows, job->program, &job->banding, band);
    for (int number = 0; number < job->stages->count && (!number || !interrupt_noticed()); number++) {
        const stage *s = &job->stages->stages[number];
        if (s->per_row)
            run_rows(w, number);
        else if (job->pieces > 1)
            merge_pieces(w, band);
        else
            run_pass(w, number, 0, job->banding.blocks);
        EACH_REDUCTION(reduction, s) {
            accumulator *a = &w->accumulators[reduction];
            if (!skips_accumulator(w, reduction))
                a->reducer.loops->finish(w->results[reduction], accumulator_total(a), a->rows);
            pad_group(w->results[reduction], a->rows,
                      dtypes[job->program->instructions[job->stages->reductions[reduction]].dtype].size);
        }
    }
}

static void take_shares(reduce_job *job, int task, int64_t count, void (*run)(worker *, int64_t)) {
    worker w;
    worker_start(&w, job, job->memory + task * job->worker_bytes);
    unsigned mode = loops_enter_ieee();
    for (int64_t first; !interrupt_noticed() && (first = atomic_fetch_add(&job->next, job->share)) < count;)
        for (int64_t i = first; i < min64(first + job->share, count) && (i == first || !interrupt_check());
             i++)
            run(&w, i);
    loops_leave_ieee(mode);
    if (job->banding.distance == DISTANCE_BEYOND)
        cache_finish_bypass();
}

static void take_bands(void *context, int task) {
    reduce_job *job = context;
    take_shares(job, task, job->banding.bands, run_band);
}

static void take_pieces(void *context, int task) {
    reduce_job *job = context;
    take_shares(job, task, job->banding.bands * job->pieces, run_piece);
}

static void share_out(reduce_job *job, int threads, int64_t count, void (*take)(void *, int)) {
    job->share = divide_up(count, (int64_t)threads * SHARES_PER_THREAD);
    job->next = 0;
    workers_run(threads, take, job);
}

/* A row that takes several passes is short, and stays whole. */
static void cut_pieces(reduce_job *job, int threads) {
    const banding *t = &job->banding;
    bool cuts = threads > 1 && job->stages->passes == 1;
    int64_t most = cuts ? divide_up((int64_t)threads * SHARES_PER_THREAD, t->bands) : 1;
    for (job->piece_blocks = ACCUMULATOR_LONGEST_RUN; job->piece_blocks * most < t->blocks;)
        job->piece_blocks *= 2;
    job->pieces = divide_up(t->blocks, job->piece_blocks);
    for (int reduction = 0; job->pieces > 1 && reduction < job->stages->reduction_count; reduction++) {
        const instruction *in = &job->program->instructions[job->stages->reductions[reduction]];
        int64_t bytes = (int64_t)t->rows * reducer_state_bytes((reducer)in->slot, in->from);
        job->total_bytes = (size_t)max64((int64_t)job->total_bytes, bytes);
    }
}

/* Whether a stage can read its loads where they lie, if they lie well. Factors must lie alike. */
static bool reads_in_place(const program *p, const stage *s) {
    if (s->factors[0] == PROGRAM_NONE)
        return s->bare != PROGRAM_NONE;
    int closest = tiling_closest_axis(p, program_heaviest_access(p));
    int64_t first = p->accesses[s->factors[0]].strides[closest],
            second = p->accesses[s->factors[1]].strides[closest];
    return p->extents[closest] >= DOT_SHORTEST_RUN && max64(first, second) == 1 &&
           min64(first, second) >= (closest < p->row_rank);
}

static tarry_status run_stages(program *p, const stage_list *stages, int threads) {
    reduce_job job = {.program = p, .stages = stages};
    int64_t lanes = BLOCK_MAX_LANES;
    for (const stage *s = stages->stages; s < stages->stages + stages->count; s++)
        lanes = s->per_row ? lanes : min64(lanes, steps_block_lanes(&s->list));
    banding_choose(&job.banding, p, (int)lanes, stages->passes > 1, reads_in_place(p, stages->stages));
    cut_pieces(&job, threads);
    int64_t pieces = job.banding.bands * job.pieces;
    threads = (int)min64(threads, pieces);

    worker measured;
    job.worker_bytes = worker_start(&measured, &job, NULL);
    size_t workers_bytes = threads * job.worker_bytes;
    char *allocation =
        error_malloc(MACHINE_ALIGNMENT + workers_bytes + pieces * stages->reduction_count * job.total_bytes);
    if (!allocation)
        return TARRY_ERROR_MEMORY;
    job.memory = allocation + -(uintptr_t)allocation % MACHINE_ALIGNMENT;
    job.totals = job.memory + workers_bytes;
    if (job.pieces > 1)
        share_out(&job, threads, pieces, take_pieces);
    share_out(&job, job.pieces > 1 ? 1 : threads, job.banding.bands, take_bands);
    free(allocation);
    return TARRY_OK;
}

tarry_status reduce_run(program *p, int threads) {
    stage_list *stages = stages_divide(p);
    tarry_status status = stages ? run_stages(p, stages, threads) : TARRY_ERROR_MEMORY;
    free(stages);
    return status;
}
