/* Every cost and threshold of the scheduler. Costs are times, in nanoseconds; lengths count recorded nodes.
 */
#pragma once

#include "schedule/measure.h"

enum {
    /* In simple operations, as op_cost counts them: a load that the cache serves, with its address. */
    COST_LOAD_WORK = 3,

    /* A kernel's outputs, and the pieces or layers of pieces that it selects among at every point. */
    COST_MOST_OUTPUTS = 32,
    COST_MOST_PIECES = 8,

    /* A long graph is cut into segments of between half this length and all of it. A longer one would save
     * little traffic, and take longer to compile than a loop is likely to win back. A loop with a wide state
     * has long steps, so the search for a step's end goes further for each array in the frontier, up to a
     * limit. */
    COST_SEGMENT_LENGTH = 256,
    COST_LEAF_LENGTH = 4,
    COST_LENGTH_PER_ARRAY = 32,
    COST_LONGEST_SEGMENT = 4096,

    /* The most operations by which the start of a loop's step is recognised. */
    COST_OPENING_LENGTH = 16,

    /* A value that stands on no more nodes than this is computed again rather than stored at a cut. */
    COST_SHALLOW_LENGTH = 24,

    /* Stored views move to memory of their own if they alone keep a storage alive that is this many times
     * their size. */
    COST_MUCH_LARGER = 4,

    /* A thread's window is examined for a cut each time that it has grown by a segment, or by half if that is
     * more; by a few nodes in place of a segment if its work is worth starting. From this size on it is cut
     * though nothing in it repeats. */
    COST_FEW_NODES = 16,
    COST_FULL_WINDOW = 2 * COST_LONGEST_SEGMENT
};

/* The work on one element of a node, apart from its operands. */
double cost_own_work(const node *n);

/* How much an entry adds to a segment's length. Loads and reductions fill a kernel sooner than arithmetic. */
int cost_length(const node *n, int new_leaves, int constants);

/* The share of a pad's, concat's or write's points at which a kernel computes one of its pieces. */
double cost_share_of_piece(const node *whole, const node *piece);

/* The most that a value may take if it is stored only to save time. */
int64_t cost_affordable_bytes(const tarry_device *device);

/* How the kernels that use a value would compute it, if it were not stored. */
typedef struct demand {
    int uses, kernels;
    double points;    /* at which they compute it */
    double elements;  /* that they need, counted once for each kernel */
    bool is_free;     /* to store: it takes memory, but no launch of its own */
    bool is_unrolled; /* some of the uses are elements of a row that is unrolled */
} demand;

bool cost_favours_storing(const tarry_device *device, const node *n, const measure *m, const demand *d);

/* Whether a reduction's row is short enough to unroll, and its reducer allows that. */
bool cost_may_unroll(const node *reduction);

/* Whether it is faster unrolled even where it could give a kernel its row. */
bool cost_prefers_unrolled(const tarry_device *device, const node *reduction);

/* Whether to unroll it where the alternative is to store it. */
bool cost_favours_unrolling(const tarry_device *device, const node *reduction, const measure *m,
                            const demand *d);

/* Whether an axis of the result of rows this long may be unrolled; and whether it should be, if that changes
 * the work along it so. */
bool cost_is_tiny_axis(int64_t extent, int64_t row);
bool cost_favours_sharing(int work, int unrolled_work);

/* Whether a stencil should compute a value at each of this many shifts, rather than read it from memory. */
bool cost_favours_recomputing(const tarry_device *device, const node *n, const measure *m, int shifts);

/* Whether selecting a piece at each of a value's elements takes far less than a launch. */
bool cost_is_tiny(const node *n);

/* Whether several steps of a loop may share a kernel, though each shifts, pads or reduces such a value, and
 * has so many shifts. */
bool cost_favours_fusing_steps(const node *n, int shifts);

/* Whether operations on so many elements in all would keep the device busy for long. */
bool cost_is_worth_starting(const tarry_device *device, double elements);

/* Whether a reduction is so much smaller than its operand that keeping it costs nothing to speak of. */
bool cost_favours_keeping(const node *reduction);

/* Whether a value takes less memory than the nodes of so many operations do. */
bool cost_is_smaller_than_its_graph(const node *n, int operations);

/* Whether a value that has been computed once already is dear enough to store, now that it is wanted again.
 */
bool cost_favours_reusing(const tarry_device *device, const node *n, const measure *m);

/* Whether the CPU should store a value rather than compute it three times. */
bool cost_favours_foreseeing(const node *n, const measure *m);

/* The time that it takes to compute a node from its operands, in a kernel that runs anyway. */
double cost_own_time(const tarry_device *device, const node *n);

/* Whether saving this much memory traffic and other time is worth a launch. */
bool cost_is_worth_a_launch(const tarry_device *device, double bytes, double time);

/* Whether that is worth a look for heirs. In a loop that `grows`, most will be stored as its state anyway,
 * and the device waits for the host at every read. */
bool cost_favours_looking(const tarry_device *device, double bytes, double time, bool grows);

/* Whether a recorded function of this many nodes should run at once. Left pending, its calls may share a
 * launch and the traffic of its `bytes` of inputs and outputs, but the host must record and schedule every
 * node. */
bool cost_favours_running_at_once(const tarry_device *device, int nodes, double bytes);

/* Whether to store a held value that would keep this many bytes alive, when it and its like take `all_heirs`
 * and keep `all_kept`. */
bool cost_favours_releasing(const node *n, double kept, double all_kept, double all_heirs);

/* Whether to store held values of so many bytes, which would keep `kept` alive and take `time` to compute
 * again. */
bool cost_favours_finishing(const tarry_device *device, double bytes, double kept, double time);

/* Whether a stored array is so large that the order in which it is read matters more than a launch. */
bool cost_outgrows_cache(const node *leaf);

/* Whether a row that is used twice still comes from registers or the cache, and there are enough such rows.
 * `lies_across` says that the row is known to run across memory, whichever axes it has. */
bool cost_allows_two_passes(const node *reduction, bool lies_across);

/* Whether a concat of pieces of one shape is stored faster with a store for each than with a select. */
bool cost_favours_side_by_side(const tarry_device *device, const node *concat);

/* Whether this much work, which gives a value for each element that a mask selects, is better done on all. */
bool cost_favours_unselecting(const node *values, const node *mask, double work);

/* Whether a write's region is the lesser part of its array. */
bool cost_is_small_write(const node *write);

/* Whether a write of a box should change its ground's memory, rather than be selected in a kernel over all of
 * it. The ground is `spare` if it is in memory already, and nothing else reads that. */
bool cost_favours_in_place(const tarry_device *device, const node *write, const measure *m, bool spare);

/* Whether a program of this many points and bytes should share a launch with others. */
bool cost_favours_packing(int64_t points, int64_t bytes);

/* Whether small programs have waited for others long enough, as they keep this many bytes alive. */
bool cost_ends_packing(int64_t bytes);

/* Whether a program is over soon enough that it need not be open to interruption. */
bool cost_is_brief(const tarry_device *device, double work);

/* Whether the memory in use has grown enough, since it was `low`, to pay for a look at this many orphans. */
bool cost_favours_reclaiming(int64_t now, int64_t low, int64_t orphans);

/* Whether orphans of this many bytes are enough of such a growth to be worth computing what nobody asked for.
 */
bool cost_blames_orphans(int64_t orphaned, int64_t growth);
