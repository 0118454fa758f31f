/* The model of a device, and the comparisons that are made with it. */
#include "schedule/costs.h"

#include "jit/program/unroll.h"
#include "lower/row.h"

/* Round figures for an H100 and for one core of a server: `tarry_bench latency` measures a launch, and the
 * workloads of `./dev bench` measure a byte (scale_f32) and an operation (options_f32). An instruction's cost
 * is its share of a compile, spread over a thousand launches; on the CPU it is its set-up. Arithmetic up to
 * `hidden_work` overlaps with the memory traffic of the kernel that it is in. */
typedef struct machine {
    double launch, byte, operation, instruction, hidden_work;
} machine;

static const machine gpu_machine = {2500, 1 / 3000., 1e-4, 100, 6}, cpu_machine = {1500, 0.08, 0.1, 50, 2};

static const machine *machine_of(const tarry_device *device) {
    return device->gpu ? &gpu_machine : &cpu_machine;
}

enum { MIB = 1 << 20, PIECE_WORK = 3, CALL_WORK = 100 };

double cost_own_work(const node *n) {
    switch (n->kind) {
    case NODE_APPLY: return op_cost(n->op, n->dtype);
    case NODE_CUSTOM: return n->custom->cost;
    case NODE_CALL: return CALL_WORK;
    case NODE_INDEX:
    case NODE_CAST:
    case NODE_REDUCE: return 1;
    case NODE_SCAN:
    case NODE_SCATTER:
    case NODE_STORED:
    case NODE_GATHER: return COST_LOAD_WORK;
    case NODE_PIECEWISE:
    case NODE_WRITE: return PIECE_WORK * (n->operand_count - 1);
    case NODE_CONSTANT:
    case NODE_COPY:
    case NODE_BITCAST:
    case NODE_VIEW:
    case NODE_RESHAPE: break;
    }
    return 0;
}

/* The weights keep a segment within one kernel's reductions and accesses. */
int cost_length(const node *n, int new_leaves, int constants) {
    enum { REDUCTION = COST_SEGMENT_LENGTH / (PROGRAM_MAX_REDUCTIONS + 1) };
    return (n->kind == NODE_REDUCE ? REDUCTION : 1) + COST_LEAF_LENGTH * new_leaves + constants;
}

/* The CPU computes a piece across each block that meets it, and a block is hundreds of elements wide. That is
 * not worth a kernel of its own while those blocks are few among the rest. */
double cost_share_of_piece(const node *whole, const node *piece) {
    enum { BLOCK_WIDTH = 256, FEW = 16 };
    double share = (double)piece->size / (double)whole->size;
    if (whole->device->gpu)
        return share;
    int64_t width = piece->rank ? piece->shape[piece->rank - 1] : 1;
    int64_t computed = max64(width, min64(whole->shape[whole->rank - 1], BLOCK_WIDTH));
    double widened = share * (double)computed / (double)width;
    return widened * FEW < 1 ? share : widened;
}

/* Within the limit, and of a size that the program already uses. */
int64_t cost_affordable_bytes(const tarry_device *device) {
    int64_t in_use = device->bytes.now;
    return min64(device->limit - in_use, max64(in_use, 1024L * MIB));
}

/* The estimates are rough, so a tie goes to fusing, which takes no memory. Where only a broadcast or a second
 * kernel repeats the work, a program expects to take none, and the gain must be clear. */
bool cost_favours_storing(const tarry_device *device, const node *n, const measure *m, const demand *d) {
    const machine *c = machine_of(device);
    double size = (double)n->size, bytes = dtypes[n->dtype].size, traffic = measure_traffic(m);
    double exposed = m->work - COST_LOAD_WORK - c->hidden_work / d->uses;
    double fused = (d->points - size) * (exposed > 0 ? exposed : 0) * c->operation +
                   d->elements * traffic * c->byte + (d->uses - 1) * (m->instructions - 1) * c->instruction;
    double stored =
        c->launch / (d->is_free ? 3 : 1) + (size * (traffic + bytes) + d->elements * bytes) * c->byte;
    return fused > (d->uses == d->kernels && d->uses <= 2 ? 2 : 1.1) * stored;
}

bool cost_may_unroll(const node *reduction) {
    return row_size(reduction) <= UNROLL_LONGEST_ROW &&
           unroll_knows(reduction->reducer, node_operand(reduction, 0)->dtype);
}

/* The CPU would transpose such rows first, and search each by itself for the place of its extreme. */
bool cost_prefers_unrolled(const tarry_device *device, const node *reduction) {
    enum { MANY_ROWS = 256 };
    return !device->gpu && reduction->size >= MANY_ROWS && cost_may_unroll(reduction) &&
           row_size(reduction) <= (reducers[reduction->reducer].gives_index ? 8 : 4);
}

/* A reduction is measured for each element of its row. Unrolled, a row in memory is read one element at a
 * time, which takes about twice as long if it is more than a sector. */
bool cost_favours_unrolling(const tarry_device *device, const node *reduction, const measure *m,
                            const demand *d) {
    const machine *c = machine_of(device);
    double size = (double)reduction->size, row = (double)row_size(reduction);
    double rereads = d->elements - size + (row * m->input_bytes > PROGRAM_ALIGNMENT ? size : 0);
    double unrolled =
        row * ((d->points - size) * m->work * c->operation + rereads * measure_traffic(m) * c->byte) +
        (row * d->uses - 1) * m->instructions * c->instruction;
    return unrolled <= c->launch + (size + d->elements) * dtypes[reduction->dtype].size * c->byte;
}

/* The stores are then of single elements, which only long rows make few enough. */
bool cost_is_tiny_axis(int64_t extent, int64_t row) { return extent <= 4 && row >= 32; }

/* Loads along the axis are no longer vectors, so the gain must be clear. */
bool cost_favours_sharing(int work, int unrolled_work) { return work - unrolled_work >= max64(16, work / 4); }

/* The points of a patch share most of their neighbours, so a further shift adds only a part of the work. A
 * stencil within a stencil multiplies the loads, which must leave room for the rest of the kernel. */
bool cost_favours_recomputing(const tarry_device *device, const node *n, const measure *m, int shifts) {
    enum { MOST_SHIFTS = 5, MOST_TAPS = 50, SHARERS = 8 };
    const machine *c = machine_of(device);
    double work = (shifts - 1) * (m->arithmetic + m->taps) / SHARERS;
    return (shifts <= MOST_SHIFTS || m->taps <= 1) && shifts * m->taps <= MOST_TAPS &&
           (double)n->size * work * c->operation < c->launch + 2 * (double)node_bytes(n) * c->byte;
}

bool cost_is_tiny(const node *n) {
    return (double)n->size * PIECE_WORK * cpu_machine.operation < cpu_machine.launch / 4;
}

/* A stencil of a large stencil has too many loads for a GPU. The CPU pays for every piece at every point, and
 * for a reduction as much as for a pass of its own. It would save only launches. */
bool cost_favours_fusing_steps(const node *n, int shifts) {
    enum { MOST_SHIFTS = 12 };
    return n->device->gpu ? shifts <= MOST_SHIFTS : cost_is_tiny(n);
}

bool cost_is_worth_starting(const tarry_device *device, double elements) {
    const machine *c = machine_of(device);
    return elements * c->operation >= 32 * c->launch;
}

bool cost_favours_keeping(const node *reduction) { return row_size(reduction) >= 16 || reduction->size == 1; }

bool cost_is_smaller_than_its_graph(const node *n, int operations) {
    return node_bytes(n) <= operations * (int64_t)sizeof *n;
}

/* Storing means a write now, and at least one read. */
bool cost_favours_reusing(const tarry_device *device, const node *n, const measure *m) {
    const machine *c = machine_of(device);
    return m->work * c->operation + measure_traffic(m) * c->byte >
           6 * dtypes[n->dtype].size * c->byte + 12 * c->operation;
}

bool cost_favours_foreseeing(const node *n, const measure *m) {
    const machine *c = &cpu_machine;
    double saved = 2 * (m->work - COST_LOAD_WORK) * c->operation - 3 * dtypes[n->dtype].size * c->byte;
    return saved * (double)n->size > c->launch;
}

double cost_own_time(const tarry_device *device, const node *n) {
    const machine *c = machine_of(device);
    return cost_own_work(n) * (double)n->size * c->operation + c->instruction;
}

bool cost_is_worth_a_launch(const tarry_device *device, double bytes, double time) {
    const machine *c = machine_of(device);
    return bytes * c->byte + time >= c->launch;
}

bool cost_favours_looking(const tarry_device *device, double bytes, double time, bool grows) {
    double launches = grows ? 8 : 1;
    return cost_is_worth_a_launch(device, bytes / launches, time / launches);
}

/* A node's time on the host is that of the benchmark's small programs, less Python's share. */
bool cost_favours_running_at_once(const tarry_device *device, int nodes, double bytes) {
    enum { NODE_TIME = 400 };
    const machine *c = machine_of(device);
    return (double)nodes * NODE_TIME >= c->launch + bytes * c->byte;
}

/* Shares are rough. Where the heirs together are about as large as what they keep, as a loop's state is,
 * storing some of them frees nothing. */
bool cost_favours_releasing(const node *n, double kept, double all_kept, double all_heirs) {
    return kept >= (all_kept >= 1.5 * all_heirs ? 2 : 8) * (double)node_bytes(n);
}

/* Nobody may ever read them, so the gain must be clear, and time alone never takes much more memory than it
 * frees.
 */
bool cost_favours_finishing(const tarry_device *device, double bytes, double kept, double time) {
    const machine *c = machine_of(device);
    return bytes <= 2 * kept && time >= 4 * (c->launch + bytes * c->byte);
}

bool cost_outgrows_cache(const node *leaf) {
    return min64(node_bytes(leaf), leaf->storage->bytes) >= 4L * MIB;
}

/* A row that lies across memory shares the cache with many others, and a lone row leaves a GPU idle. */
bool cost_allows_two_passes(const node *reduction, bool lies_across) {
    enum { LONGEST_COLUMN = 1024, LONGEST_LONE_ROW = 8192 };
    const node *x = node_operand(reduction, 0);
    int last = x->rank - 1;
    while (x->shape[last] == 1)
        last--;
    bool is_across = lies_across || !(reduction->reduced >> last & 1);
    return row_size(reduction) <= (is_across              ? LONGEST_COLUMN
                                   : reduction->size == 1 ? LONGEST_LONE_ROW
                                                          : PROGRAM_LONGEST_REUSED_ROW);
}

/* Each store must fill whole sectors. A small concat is left free to share a kernel with other values. */
bool cost_favours_side_by_side(const tarry_device *device, const node *concat) {
    const node *piece = node_operand(concat, 0);
    int64_t run = dtypes[piece->dtype].size;
    for (int axis = piece->rank - 1; axis >= 0; axis--) {
        run *= piece->shape[axis];
        if (piece->shape[axis] != concat->shape[axis])
            break;
    }
    return device->gpu && run % PROGRAM_ALIGNMENT == 0 && node_bytes(concat) >= MIB;
}

/* That saves a few launches, and about two passes. But a mask often guards a function's domain, and outside
 * that the CPU's vector maths takes ten times as long. */
bool cost_favours_unselecting(const node *values, const node *mask, double work) {
    const machine *c = machine_of(mask->device);
    double size = (double)mask->size, others = size - (double)values->size;
    if (!mask->device->gpu)
        return others <= size * (work < op_cost(TARRY_OP_LOG, TARRY_FLOAT64) ? 0.95 : 0.1);
    return others * work * c->operation <= 3 * c->launch + 2 * size * dtypes[values->dtype].size * c->byte;
}

bool cost_is_small_write(const node *write) { return node_operand(write, 1)->size < write->size / 2; }

/* In place, writes that read nothing of their ground share a launch. A large one that does may need another.
 */
bool cost_favours_in_place(const tarry_device *device, const node *write, const measure *m, bool spare) {
    const machine *c = machine_of(device);
    double launches = !m->reads_ground ? 1 : m->layers + !cost_is_small_write(write);
    double copy = 2 * (double)node_bytes(write) * c->byte;
    double in_place =
        (launches + !spare) * c->launch + 2 * (double)node_bytes(node_operand(write, 1)) * c->byte;
    double selected = c->launch + (double)write->size * m->layers * PIECE_WORK * c->operation +
                      (spare || !cost_is_small_write(write) ? copy : 0);
    return in_place <= selected;
}

/* Beyond this a GPU takes longer over the program than over its launch, and wants it in vectors. */
bool cost_favours_packing(int64_t points, int64_t bytes) { return points <= 1 << 17 && bytes <= 2L * MIB; }

bool cost_ends_packing(int64_t bytes) { return bytes > 8L * MIB; }

bool cost_is_brief(const tarry_device *device, double work) {
    return device->gpu || work * cpu_machine.operation < 2e8;
}

bool cost_favours_reclaiming(int64_t now, int64_t low, int64_t orphans) {
    return now - low >= max64(8L * MIB, low / 2) + 1024 * orphans;
}

bool cost_blames_orphans(int64_t orphaned, int64_t growth) { return orphaned >= growth / 2; }
