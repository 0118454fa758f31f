/* Running a program on the host: how large its blocks are, and how threads share them. */
#include "cpu/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/workers.h"
#include "cpu/cache.h"
#include "cpu/custom.h"
#include "cpu/layers.h"
#include "cpu/machine.h"
#include "cpu/reduce.h"
#include "cpu/scan.h"

enum {
    /* Layers that overlap must meet in a first-level cache. */
    LAYER_BYTES = BLOCK_MAX_LANES,
    /* A row this long repays a block of its own, which can be read where it lies. */
    LONG_ROW = 256,
    /* Work is counted in bytes moved. This much takes several times as long as waking a thread. */
    THREAD_WORK = 1 << 20,
    PAGE_BYTES = 4096
};

static int threads_for(double work) {
    if (work < 2.0 * THREAD_WORK)
        return 1;
    int most = workers_count();
    return work < (double)most * THREAD_WORK ? (int)(work / THREAD_WORK) : most;
}

struct cpu_plan {
    size_t size;
    int threads;
    bool is_bulk;
    program_bulk bulk;

    /* The rest is for a program that does not reduce or scatter. */
    tiling tiling;
    size_t task_bytes; /* of the workspace: a machine and its registers; 0 if the program is layers */
    step_list *list;   /* follows the plan in its allocation */
};

typedef struct bulk_job {
    char *to;
    const char *from;
    int byte;
    int64_t bytes, share;
} bulk_job;

static void run_bulk_share(void *context, int i) {
    const bulk_job *job = context;
    int64_t first = i * job->share;
    size_t bytes = (size_t)min64(job->share, job->bytes - first);
    if (job->from)
        memmove(job->to + first, job->from + first, bytes);
    else
        memset(job->to + first, job->byte, bytes);
}

static void run_bulk(const program_bulk *bulk, const program *p) {
    bulk_job job = {.to = program_first_store(p)->base + bulk->to_offset, .bytes = (int64_t)bulk->bytes};
    if (bulk->from == PROGRAM_NONE)
        job.byte = program_bulk_byte(bulk, p->scalars);
    else
        job.from = p->accesses[p->instructions[0].slot].base + bulk->from_offset;
    job.share = divide_up(job.bytes, (int64_t)threads_for((double)job.bytes) * PAGE_BYTES) * PAGE_BYTES;
    workers_run((int)divide_up(job.bytes, job.share), run_bulk_share, &job);
}

typedef struct block_job {
    const cpu_plan *plan;
    const program *program;
    layer_list layers;
    int64_t share;
    _Atomic int64_t next_block;
    char *workspace;
} block_job;

static void run_share(const block_job *job, machine *m, int64_t first) {
    const tiling *t = &job->plan->tiling;
    block b;
    block_seek(&b, job->program, t, first);
    for (int64_t left = min64(job->share, t->blocks - first); left > 0; left--) {
        if (m) {
            machine_compute(m, &b);
            machine_store(m, &b);
        } else {
            layers_copy(&job->layers, &b);
        }
        block_advance(&b, t);
        if (left > 1 && interrupt_check())
            return;
    }
}

static void run_shares(void *context, int task) {
    block_job *job = context;
    const cpu_plan *plan = job->plan;
    machine *m = NULL;
    if (plan->task_bytes) {
        char *memory = job->workspace + task * plan->task_bytes;
        m = (machine *)memory;
        machine_start(m, plan->list, job->program, plan->tiling.lanes, memory + machine_aligned(sizeof *m));
    }
    unsigned mode = loops_enter_ieee();
    for (int64_t first; !interrupt_noticed() &&
                        (first = atomic_fetch_add(&job->next_block, job->share)) < plan->tiling.blocks;)
        run_share(job, m, first);
    loops_leave_ieee(mode);
    if (plan->tiling.distance == DISTANCE_BEYOND)
        cache_finish_bypass();
}

static void run_blocks(const cpu_plan *plan, const program *p, int threads, char *workspace) {
    block_job job;
    job.plan = plan;
    job.program = p;
    if (!plan->task_bytes)
        layers_list(&job.layers, p);
    job.share = divide_up(plan->tiling.blocks, threads > 1 ? threads * SHARES_PER_THREAD : 1);
    atomic_init(&job.next_block, 0);
    job.workspace = workspace + -(uintptr_t)workspace % MACHINE_ALIGNMENT;
    workers_run(threads, run_shares, &job);
}

static double work_of(const program *p) {
    int per_point = 0;
    for (const instruction *in = p->instructions; in < p->instructions + p->instruction_count; in++) {
        per_point += instruction_cost(p, in);
        if (in->code == CODE_READ || in->code == CODE_WRITE)
            per_point += element_size(&p->accesses[in->slot]);
        else
            per_point += in->code == CODE_CAST || in->code == CODE_REDUCE;
    }
    return (double)program_size(p) * per_point;
}

/* Whether a block of several rows would have to copy a load that a block within one row reads where it lies.
 * One that is guarded and broadcast is the edge of a roll or a pad, and is little to copy. */
static bool has_gaps_between_rows(const program *p) {
    for (const program_access *a = p->accesses; p->rank > 1 && a < p->accesses + p->access_count; a++) {
        bool is_edge = a->guard != PROGRAM_NONE && !(a->strides[0] && a->strides[1]);
        if (access_is_memory(a) && !is_edge && !access_continues(p, a, 0, 1))
            return true;
    }
    return false;
}

static void plan_blocks(cpu_plan *plan, program *p) {
    layer_list layers;
    layers_list(&layers, p);
    if (layers_suit(&layers, p)) {
        tiling_choose(&plan->tiling, p, LAYER_BYTES / element_size(layers.store));
        return;
    }
    steps_prepare(plan->list, p, NULL);
    int lanes = steps_block_lanes(plan->list);
    bool by_rows = p->extents[0] >= LONG_ROW && !tiling_crossed_load(p) && has_gaps_between_rows(p) &&
                   !steps_take_rows(plan->list, p);
    tiling_choose(&plan->tiling, p, by_rows ? (int)min64(p->extents[0], lanes) : lanes);
    plan->task_bytes = machine_aligned(sizeof(machine)) + machine_bytes(plan->list, plan->tiling.lanes);
}

cpu_plan *cpu_plan_program(program *p) {
    if (loops_check_setting())
        return NULL;
    bool is_plain = !p->row_rank && !p->scatters;
    size_t size = sizeof(cpu_plan) + (is_plain ? steps_bytes(p) : 0);
    cpu_plan *plan = error_malloc(size);
    if (!plan)
        return NULL;
    plan->size = size;
    plan->list = (step_list *)(plan + 1);
    plan->is_bulk = program_as_bulk(p, &plan->bulk);
    plan->threads = threads_for(work_of(p));
    plan->task_bytes = 0;
    if (is_plain) {
        plan_blocks(plan, p);
        plan->threads = (int)min64(plan->threads, plan->tiling.blocks);
    }
    return plan;
}

size_t cpu_plan_size(const cpu_plan *plan) { return plan->size; }

size_t cpu_workspace_bytes(const cpu_plan *plan) {
    return MACHINE_ALIGNMENT + plan->threads * plan->task_bytes;
}

tarry_status cpu_run(const cpu_plan *plan, program *p, char *workspace) {
    host_failure failure = {.result = 0};
    p->failure = &failure;
    int threads = custom_allow_threads(p) ? plan->threads : 1;
    interruptible work;
    interrupt_begin(&work, p->interruptible);
    tarry_status status = TARRY_OK;
    if (program_is_ordered(p))
        status = scan_run(p, threads);
    else if (p->row_rank)
        status = reduce_run(p, threads);
    else if (plan->is_bulk && program_bulk_name(&plan->bulk, p->scalars))
        run_bulk(&plan->bulk, p);
    else
        run_blocks(plan, p, threads, workspace);
    p->failure = NULL;
    return interrupt_end(&work, status ? status : custom_status(&failure));
}

const char *cpu_loop_name(const program *p) {
    if (program_is_ordered(p))
        return p->scans ? "scan" : program_selects(p) ? "select" : "scatter";
    if (p->row_rank)
        return "reduce";
    program_bulk bulk;
    if (program_as_bulk(p, &bulk) && program_bulk_name(&bulk, p->scalars))
        return program_bulk_name(&bulk, p->scalars);
    const program_access *crossed = tiling_crossed_load(p);
    if (!crossed)
        return p->rank == 1 ? "linear" : "strided";
    int64_t shorter = min64(p->extents[0], p->extents[tiling_closest_axis(p, crossed)]);
    return shorter <= MOST_INTERLEAVED ? "interleaved" : "tiled";
}
