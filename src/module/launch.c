/* Launching a caller's kernel: its arrays made dense, those that it writes made exclusive, and all
 * of them ordered on the stream. */
#include <inttypes.h>
#include <limits.h>

#include "array/outside.h"
#include "base/lock.h"
#include "execute/execute.h"
#include "module/module.h"

typedef struct launch {
    const tarry_kernel *kernel;
    int count;
    const void *const *arguments;
    int64_t grid[3], block[3];
    size_t shared_bytes;
    const symbol *symbols; /* the module's, when the launch began */

    /* Held, or NULL: the value of an array that is read, or a dense stand-in for strided wrapped memory. */
    node *values[TARRY_MAX_PARAMETERS];

    int use_count;
    storage_use uses[TARRY_MAX_PARAMETERS];
    void *pointers[TARRY_MAX_PARAMETERS], *addresses[TARRY_MAX_PARAMETERS];
} launch;

static tarry_role role_of(const launch *l, int i) { return l->kernel->parameters[i].role; }

static tarry_array *array_at(const launch *l, int i) { return (tarry_array *)l->arguments[i]; }

static tarry_status take_extents(const char *what, int rank, const int64_t *given, int least,
                                 int64_t *extents) {
    if (rank < 1 || rank > 3 || !given)
        return fail_or_keep(rank < 0 || !given, TARRY_ERROR_ARGUMENT,
                            "the %s needs 1 to 3 extents, and has %d", what, given ? rank : 0);
    for (int axis = 0; axis < 3; axis++) {
        extents[axis] = axis < rank ? given[axis] : 1;
        if (extents[axis] < least || extents[axis] > INT_MAX)
            return fail_or_keep(extents[axis] < 0, TARRY_ERROR_ARGUMENT,
                                "the %s cannot have an extent of %" PRId64, what, extents[axis]);
    }
    return TARRY_OK;
}

static tarry_status check_argument(const launch *l, int i) {
    const tarry_kernel *k = l->kernel;
    if (role_of(l, i) == TARRY_ROLE_VALUE)
        return l->arguments[i] ? TARRY_OK
                               : fail(TARRY_ERROR_ARGUMENT, "argument %d of %.200s is NULL", i, k->name);
    const tarry_array *x = array_at(l, i);
    if (handle_check(x, "an array"))
        return error_status();
    if (x->device && x->device != k->module->device)
        return fail(TARRY_ERROR_ARGUMENT,
                    "argument %d of %.200s is on %s and the kernel on %s; move it first", i, k->name,
                    x->device->name, k->module->device->name);
    tarry_dtype wanted = k->parameters[i].dtype;
    if (wanted != DTYPE_NONE && (x->device ? x->dtype : dtype_promote_weak(wanted, x->dtype)) != wanted)
        return fail(TARRY_ERROR_DTYPE, "argument %d of %.200s is %s, not %s", i, k->name,
                    dtypes[x->dtype].name, dtypes[wanted].name);
    return role_of(l, i) == TARRY_ROLE_WRITE ? outside_check_writable(x) : TARRY_OK;
}

/* Replaces the held node at `*n` with a stored copy, unless it is dense or empty. */
static tarry_status make_dense(node **n) {
    return node_is_dense(*n) || !(*n)->size ? TARRY_OK : execute_replace(n, node_copy(node_hold(*n)));
}

/* The first parameter through which the same handle is written. */
static int first_writer(const launch *l, int i) {
    int first = 0;
    while (role_of(l, first) != TARRY_ROLE_WRITE || l->arguments[first] != l->arguments[i])
        first++;
    return first;
}

static tarry_status take_value(launch *l, int i) {
    const tarry_array *x = array_at(l, i);
    bool stands_in = role_of(l, i) == TARRY_ROLE_WRITE && x->node->anchored && !node_is_dense(x->node) &&
                     first_writer(l, i) == i;
    if (role_of(l, i) != TARRY_ROLE_READ && !stands_in)
        return TARRY_OK;
    tarry_dtype wanted = l->kernel->parameters[i].dtype;
    node *n = l->values[i] =
        x->device ? handle_value(x)
                  : handle_operand_as(x, wanted == DTYPE_NONE ? x->dtype : wanted, l->kernel->module->device);
    return !n || (!node_is_ready(n) && execute_store(n)) ? error_status() : make_dense(&l->values[i]);
}

static tarry_status make_writable(tarry_array *x) {
    if (!x->node->size)
        return TARRY_OK;
    if (x->node->anchored)
        return execute_detach(x->node->storage, node_range(x->node));
    handle_end_exposure(x);
    bool must_move = x->node->kind == NODE_STORED && !node_is_dense(x->node);
    if (!must_move && !execute_is_exclusive(x->node) && execute_make_exclusive(&x->node))
        return error_status();
    node_begin_change(x->node);
    return make_dense(&x->node);
}

/* Every value is taken before any memory is made exclusive, so that it counts among the readers. */
static tarry_status prepare(launch *l) {
    int count = l->count;
    tarry_status status = TARRY_OK;
    for (int i = 0; !status && i < count; i++)
        status = take_value(l, i);
    for (int i = 0; !status && i < count; i++)
        if (role_of(l, i) == TARRY_ROLE_WRITE)
            status = make_writable(array_at(l, i));
    for (const symbol *s = l->symbols; !status && s; s = s->next) {
        uintptr_t start = (uintptr_t)s->storage->data;
        status = execute_detach(s->storage, (range){start, start + (uintptr_t)s->storage->bytes});
    }
    return status;
}

/* Leaves may move whenever the lock is dropped, so this comes last. */
static void find_addresses(launch *l) {
    l->use_count = 0;
    for (int i = 0; i < l->count; i++) {
        l->addresses[i] = (void *)l->arguments[i];
        if (role_of(l, i) == TARRY_ROLE_VALUE)
            continue;
        bool writes = role_of(l, i) == TARRY_ROLE_WRITE;
        const node *value = l->values[writes ? first_writer(l, i) : i],
                   *n = value ? value : array_at(l, i)->node;
        l->addresses[i] = &l->pointers[i];
        l->pointers[i] = n->size ? node_address(n) : NULL;
        if (n->size)
            l->uses[l->use_count++] = (storage_use){n->storage, writes};
    }
}

static int try_launch(launch *l, const gpu *g, const tarry_stream *stream) {
    return gpu_try(g, launch, l->kernel->function, (unsigned)l->grid[0], (unsigned)l->grid[1],
                   (unsigned)l->grid[2], (unsigned)l->block[0], (unsigned)l->block[1], (unsigned)l->block[2],
                   (unsigned)l->shared_bytes, stream_native(stream), l->addresses, NULL);
}

/* A kernel has to ask for more than the default amount of shared memory. The lock keeps another thread from
 * asking for less in between. */
static int retry_with_more_shared(launch *l, const gpu *g, const tarry_stream *stream) {
    lock_take(LOCK_KERNELS);
    bool granted =
        !gpu_try(g, function_set, l->kernel->function, DRIVER_MOST_DYNAMIC_SHARED, (int)l->shared_bytes);
    int result = granted ? try_launch(l, g, stream) : DRIVER_INVALID_VALUE;
    lock_drop(LOCK_KERNELS);
    return result;
}

static tarry_status call_driver(launch *l, const tarry_stream *stream) {
    const gpu *g = stream->device->gpu;
    int result = l->shared_bytes <= INT_MAX ? try_launch(l, g, stream) : DRIVER_INVALID_VALUE;
    if (result == DRIVER_INVALID_VALUE && l->shared_bytes && l->shared_bytes <= INT_MAX)
        result = retry_with_more_shared(l, g, stream);
    if (result == DRIVER_INVALID_VALUE || result == DRIVER_OUT_OF_RESOURCES)
        return fail(TARRY_ERROR_ARGUMENT,
                    "%.200s cannot run as a grid of %s blocks of %s threads with %zu bytes of shared memory",
                    l->kernel->name, shape_text(3, l->grid).text, shape_text(3, l->block).text,
                    l->shared_bytes);
    return driver_check(g->driver, result, "launch");
}

/* Needs no lock. */
static tarry_status queue(void *context) {
    launch *l = context;
    const symbol *symbols = l->symbols;
    tarry_stream *stream = stream_current(l->kernel->module->device);
    tarry_status status = storage_await(stream, l->use_count, l->uses);
    for (const symbol *s = symbols; !status && s; s = s->next)
        status = storage_await(stream, 1, &(storage_use){s->storage, true});
    if (status || (status = call_driver(l, stream)))
        return status;
    storage_note(stream, l->use_count, l->uses);
    for (const symbol *s = symbols; s; s = s->next)
        storage_note(stream, 1, &(storage_use){s->storage, true});
    stats_count(TARRY_STAT_LAUNCHES);
    return TARRY_OK;
}

static tarry_status run(launch *l) {
    if (recording_number())
        return fail(TARRY_ERROR_ARGUMENT, "a module's kernel cannot be part of a recorded function");
    l->symbols = l->kernel->module->symbols;
    tarry_status status = TARRY_OK;
    for (int i = 0; !status && i < l->count; i++)
        status = check_argument(l, i);
    if (status || !l->grid[0] || !l->grid[1] || !l->grid[2] || (status = prepare(l)))
        return status;
    find_addresses(l);
    status = execute_pinned(l->use_count, l->uses, queue, l);
    for (int i = 0; !status && i < l->count; i++) {
        if (role_of(l, i) != TARRY_ROLE_WRITE || !l->values[i])
            continue;
        const node *leaf = array_at(l, i)->node;
        status = execute_into(l->values[i],
                              &(target){leaf->storage, leaf->storage->data, leaf->offset, leaf->strides});
    }
    return status;
}

tarry_status tarry_launch(const tarry_kernel *kernel, int grid_rank, const int64_t *grid, int block_rank,
                          const int64_t *block, size_t shared_bytes, int count,
                          const void *const *arguments) {
    launch l;
    if (!error_enter_with(__func__, kernel, "the kernel") ||
        take_extents("grid", grid_rank, grid, 0, l.grid) ||
        take_extents("block", block_rank, block, 1, l.block))
        return error_status();
    if (count != kernel->count)
        return fail(TARRY_ERROR_ARGUMENT, "%.200s takes %d arguments, not %d", kernel->name, kernel->count,
                    count);
    if (count && !arguments)
        return fail(TARRY_ERROR_ARGUMENT, "the list of arguments is NULL");
    l.kernel = kernel;
    l.count = count;
    l.arguments = arguments;
    l.shared_bytes = shared_bytes;
    for (int i = 0; i < count; i++)
        l.values[i] = NULL;
    call_begin(__func__, 0, NULL);
    tarry_status status = run(&l);
    for (int i = 0; i < count; i++)
        node_drop(l.values[i]);
    return call_status(status);
}
