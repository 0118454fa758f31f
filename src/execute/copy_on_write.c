/* Copy-on-write: before memory is written at once, giving the other values that read it their own copy, or
 * the writer one, whichever costs less. */
#include "base/error.h"
#include "base/lock.h"
#include "execute/execute.h"
#include "graph/build.h"
#include "schedule/costs.h"

/* A leaf's shape without the axes along which it repeats itself. */
static void distinct_shape(const node *leaf, int64_t *shape) {
    for (int axis = 0; axis < leaf->rank; axis++)
        shape[axis] = leaf->strides[axis] ? leaf->shape[axis] : 1;
}

static int64_t distinct_bytes(const node *leaf) {
    int64_t shape[TARRY_MAX_RANK];
    distinct_shape(leaf, shape);
    return shape_size(leaf->rank, shape) * dtypes[leaf->dtype].size;
}

void execute_list_movable(arena *a, const storage *s, const node *kept, int64_t most, node_list *leaves) {
    int known = leaves->count;
    for (node *leaf = s->leaves; leaf && most >= 0; leaf = leaf->next) {
        if (leaf == kept)
            continue;
        most = leaf->exposures || leaf->anchored ? -1 : most - distinct_bytes(leaf);
        *LIST_PUSH(a, *leaves) = leaf;
    }
    leaves->count = most < 0 ? known : leaves->count;
}

static node *distinct_copy(const node *leaf) {
    int64_t shape[TARRY_MAX_RANK];
    distinct_shape(leaf, shape);
    return node_copy(node_stored(leaf->storage, leaf->dtype, leaf->rank, shape, leaf->offset, leaf->strides));
}

/* A leaf whose address has been given out meanwhile stays. */
static void move_to(node *leaf, const node *copy) {
    int64_t strides[TARRY_MAX_RANK];
    for (int axis = 0; axis < leaf->rank; axis++)
        strides[axis] = copy->shape[axis] == 1 ? 0 : copy->strides[axis];
    if (!leaf->exposures)
        node_store(leaf, copy->storage, copy->offset, strides);
}

/* `copies` is room for a node for each leaf. Nothing else is stored with them: a pending write that was would
 * ask for the same leaves to be moved first. */
static tarry_status move_leaves(int count, node *const *leaves, node **copies) {
    tarry_status status = TARRY_OK;
    for (int i = 0; i < count; i++)
        if (!(copies[i] = distinct_copy(node_hold(leaves[i]))))
            status = error_status();
    status = status ? status : execute_store_only(count, copies);
    for (int i = 0; i < count; i++) {
        if (!status)
            move_to(leaves[i], copies[i]);
        node_drop(copies[i]);
        node_drop(leaves[i]);
    }
    return status;
}

static tarry_status move_leaf(node *leaf) { return move_leaves(1, &leaf, &(node *){NULL}); }

tarry_status execute_move(arena *a, const node_list *leaves) {
    return move_leaves(leaves->count, leaves->items, arena_take(a, leaves->count * sizeof(node *)));
}

/* The leaves of one storage that are in a write's way. */
typedef struct readers {
    storage *storage;
    const node *writer;     /* is not one of them */
    const range *addresses; /* they read some of these; NULL for any */
} readers;

/* The first of them at or after `leaf` in their storage's list. */
static node *next_reader(const readers *r, node *leaf) {
    while (leaf && (leaf == r->writer || leaf->anchored ||
                    (r->addresses && !ranges_overlap(node_range(leaf), *r->addresses))))
        leaf = leaf->next;
    return leaf;
}

static node *first_reader(const readers *r) { return next_reader(r, r->storage->leaves); }

#define EACH_READER(r, leaf) for (node *leaf = first_reader(r); leaf; leaf = next_reader(r, leaf->next))

/* Readers can stop reading the memory in two ways: each leaf moves to a copy, or each held value above those
 * leaves is stored. This is the cheaper way, and the bytes that it takes. */
typedef struct way_out {
    const readers *readers;
    double budget;   /* counting stops once the bytes reach this */
    double overhead; /* what each copy counts for, beyond what it moves */
    double bytes;
    bool by_leaves;
} way_out;

static tarry_status compare_ways(arena *a, void *context) {
    way_out *way = context;
    double leaves = 0, values = 0;
    walk w = {.arena = a};
    EACH_READER (way->readers, leaf) {
        if (leaf->exposures)
            return TARRY_OK;
        leaves += (double)distinct_bytes(leaf) + way->overhead;
        walk_add(&w, leaf);
    }
    for (node *n; values < leaves && values < way->budget && (n = walk_next(&w));) {
        if (node_beneath(n) & BENEATH_PLACEHOLDER)
            values = leaves;
        else if (n->holds)
            values += (double)(n->kind == NODE_STORED ? distinct_bytes(n) : node_bytes(n)) + way->overhead;
        else
            walk_add_users(&w, n);
    }
    way->by_leaves = leaves <= values;
    way->bytes = way->by_leaves ? leaves : values;
    return TARRY_OK;
}

static tarry_status find_cheapest(way_out *way, const readers *r, double budget, double overhead) {
    *way = (way_out){.readers = r, .budget = budget, .overhead = overhead, .bytes = budget};
    return arena_run(compare_ways, way);
}

static node *other_leaf(const node *writer) {
    node *leaf = writer->storage->leaves;
    return leaf == writer ? leaf->next : leaf;
}

/* A stored value may still be a view of the same memory; it is then a held leaf, and moves in its turn. */
static tarry_status separate_one(node *reader, bool by_leaves) {
    while (!by_leaves && !reader->holds)
        reader = reader->users->user;
    node_hold(reader);
    tarry_status status = reader->kind == NODE_STORED ? move_leaf(reader) : execute_store(reader);
    node_drop(reader);
    return status;
}

/* Whether a leaf may be written where it lies. A small view of a much larger storage may not, since
 * reclaiming could move it meanwhile. */
static bool is_writable(const node *n) {
    return n->kind == NODE_STORED && storage_is_private(n->storage) &&
           node_bytes(n) > n->storage->bytes / COST_MUCH_LARGER &&
           !shape_may_overlap(n->rank, n->shape, n->strides);
}

bool execute_is_exclusive(const node *n) {
    return is_writable(n) && n->holds == 1 && !n->users && !other_leaf(n) && !storage_pins(n->storage);
}

static tarry_status move_writer(node **leaf) { return execute_replace(leaf, node_copy(node_hold(*leaf))); }

tarry_status execute_make_exclusive(node **leaf) {
    tarry_status status = (*leaf)->operand_count ? execute_store(*leaf) : TARRY_OK;
    if (status || !is_writable(*leaf))
        return status ? status : move_writer(leaf);
    if (((*leaf)->holds > 1 || (*leaf)->users) && (status = execute_replace(leaf, node_clone(*leaf))))
        return status;

    double own_bytes = (double)node_bytes(*leaf);
    way_out plan;
    if (find_cheapest(&plan, &(readers){.storage = (*leaf)->storage, .writer = *leaf}, own_bytes, 0))
        return error_status();
    for (;;) {
        node *reader = other_leaf(*leaf);
        if (reader && (plan.bytes >= own_bytes || reader->exposures))
            return move_writer(leaf);
        if (reader && (status = separate_one(reader, plan.by_leaves)))
            return status;
        if (!reader && !storage_pins((*leaf)->storage))
            return TARRY_OK;
        if (!reader)
            lock_wait(LOCK_GRAPH);
    }
}

tarry_status execute_take_inside(node *n) {
    return n->kind == NODE_STORED && n->storage->region && !n->anchored ? move_leaf(n) : TARRY_OK;
}

/* A third way, for memory that must stay: one copy of all that the readers span, to which they all move. */
static tarry_status move_span(const readers *r, tarry_dtype dtype, range all) {
    int64_t size = dtypes[dtype].size, count = (int64_t)(all.high - all.low) / size;
    int64_t start = (int64_t)(all.low - (uintptr_t)r->storage->data) / size;
    node *copy = node_copy(node_stored(r->storage, dtype, 1, &count, start, NULL));
    tarry_status status = copy ? execute_store(copy) : error_status();
    for (node *leaf = status ? NULL : first_reader(r), *next; leaf; leaf = next) {
        next = next_reader(r, leaf->next);
        range own = node_range(leaf);
        if (own.low >= all.low && own.high <= all.high)
            node_store(leaf, copy->storage, leaf->offset - start, leaf->strides);
    }
    node_drop(copy);
    return status;
}

/* What a launch and a look at one leaf cost, in bytes copied. The first makes small views move together. */
enum { LAUNCH_BYTES = 4096, LOOK_BYTES = 16 };

/* Returns how many readers there are. */
static int64_t span_readers(const readers *r, range *all) {
    int64_t count = 0;
    *all = (range){UINTPTR_MAX, 0};
    EACH_READER (r, leaf) {
        range_widen(all, node_range(leaf));
        count++;
    }
    return count;
}

static tarry_status separate_readers(const readers *r) {
    const node *first = first_reader(r);
    range all;
    span_readers(r, &all);
    double span_bytes = (double)(all.high - all.low) + LAUNCH_BYTES;
    way_out plan;
    if (find_cheapest(&plan, r, span_bytes, LAUNCH_BYTES))
        return error_status();
    if (plan.bytes >= span_bytes)
        return move_span(r, first->dtype, all);
    tarry_status status = TARRY_OK;
    for (node *reader; !status && (reader = first_reader(r));)
        status = separate_one(reader, plan.by_leaves);
    return status;
}

/* Each write has to look at every reader, even those that it does not overlap. So filling shared memory row
 * by row, while keeping a view of each row, would take quadratic time. This counts the looks beyond a write's
 * first few, and returns whether those at this storage have cost as much as moving its readers would. */
static bool is_costly_to_pass(storage *s, int64_t *passed) {
    enum { FREE_LOOKS = 256 };
    range all;
    int64_t count = span_readers(&(readers){.storage = s}, &all), bytes = (int64_t)(all.high - all.low);
    if (!count && !storage_pins(s))
        region_deactivate(s);
    if (!count || (*passed += count) <= FREE_LOOKS)
        return false;
    s->looks += count;
    if (s->looks * LOOK_BYTES - LAUNCH_BYTES < bytes)
        return false;
    s->looks = 0;
    return bytes <= s->device->limit - s->device->bytes.now;
}

/* This only saves time, so a failure is not reported. Returns whether it succeeded. */
static bool separate_bystanders(storage *s) {
    error_state saved;
    error_suspend(&saved);
    tarry_status status = separate_readers(&(readers){.storage = s});
    error_resume(&saved);
    return status == TARRY_OK;
}

tarry_status execute_detach(storage *s, range addresses) {
    for (bool tidying = true;;) {
        readers r = {.storage = s->region->active, .addresses = &addresses};
        bool busy = false, costly = false;
        int64_t passed = 0;
        for (storage *next; r.storage && !first_reader(&r); r.storage = next) {
            next = r.storage->next_active;
            busy |= storage_pins(r.storage) > 0;
            if ((costly = tidying && is_costly_to_pass(r.storage, &passed)))
                break;
        }
        if (!r.storage && !busy)
            return TARRY_OK;
        if (!r.storage) {
            lock_wait(LOCK_GRAPH);
            continue;
        }
        storage_retain(r.storage);
        tarry_status status = costly ? TARRY_OK : separate_readers(&r);
        if (costly)
            tidying = separate_bystanders(r.storage);
        storage_release(r.storage);
        if (status)
            return status;
    }
}
