/* Recording a contraction: as a product and a sum, which fuse with the work around them, or as matrices for
 * the library call. Axes of extent 1 play no part until the result is given its shape. */
#include "array/contract.h"

#include "graph/call.h"
#include "graph/reduce.h"
#include "library/product.h"

void label_append_run(label_list *list, int first, int count) {
    for (int i = 0; i < count; i++)
        label_append(list, first + i);
}

label_set label_set_of(const label_list *list) {
    label_set set = 0;
    for (int i = 0; i < list->count; i++)
        set |= label_bit(list->labels[i]);
    return set;
}

int label_find(const label_list *list, int label) {
    for (int i = 0; i < list->count; i++)
        if (list->labels[i] == label)
            return i;
    return -1;
}

label_list label_extend(label_list list, const label_list *more, label_set set) {
    for (int i = 0; i < more->count; i++)
        if (set & label_bit(more->labels[i]))
            label_append(&list, more->labels[i]);
    return list;
}

static label_list only(const label_list *list, label_set set) {
    return label_extend((label_list){0}, list, set);
}

static int64_t extent_in(const factor *f, int label) {
    int axis = label_find(&f->axes, label);
    return axis < 0 ? 1 : f->value->shape[axis];
}

static int64_t size_in(const factor *f, const label_list *list) {
    int64_t size = 1;
    for (int i = 0; i < list->count; i++)
        size *= extent_in(f, list->labels[i]);
    return size;
}

label_set contract_long_labels(const factor *f) {
    label_set set = 0;
    for (int axis = 0; axis < f->axes.count; axis++)
        set |= f->value->shape[axis] != 1 ? label_bit(f->axes.labels[axis]) : 0;
    return set;
}

/* The value with an axis for each label of a list, which has extent 1 if the factor lacks it. */
static node *arranged(factor f, const label_list *order) {
    if (!f.value)
        return NULL;
    view v = {.rank = order->count};
    for (int axis = 0; axis < v.rank; axis++) {
        v.shape[axis] = extent_in(&f, order->labels[axis]);
        v.sources[axis] = v.shape[axis] > 1 ? label_find(&f.axes, order->labels[axis]) : VIEW_NO_SOURCE;
        v.steps[axis] = 1;
    }
    return node_view(f.value, &v);
}

/* The sum over the axes whose labels are in a set. Narrow floats stay float32, and any other dtype is cast
 * back. */
static factor summed(factor f, label_set set) {
    reduction along = {0};
    for (int axis = 0; axis < f.axes.count; axis++)
        along.axes |= (uint32_t)(set >> f.axes.labels[axis] & 1) << axis;
    if (!f.value || !along.axes)
        return f;
    tarry_dtype dtype = dtype_widened(f.value->dtype);
    tarry_dtype total = dtype == TARRY_BOOL ? TARRY_UINT8 : dtype_is_integer(dtype) ? TARRY_UINT64 : dtype;
    reducer kind = dtype == TARRY_BOOL ? REDUCER_GREATEST : REDUCER_SUM;
    return (factor){node_cast(node_reduce(kind, node_cast(f.value, total), along), dtype),
                    only(&f.axes, ~set)};
}

/* Two factors with nothing left to sum on their own, and the labels of their long axes. */
typedef struct pair {
    factor a, b;
    label_set in_a, in_b;
    label_list kept, inner; /* those of the result, in its order, and the others */
} pair;

static void pair_shape(const factor *a, const factor *b, const label_list *list, int64_t *shape) {
    for (int i = 0; i < list->count; i++) {
        int64_t own = extent_in(a, list->labels[i]);
        shape[i] = own == 1 ? extent_in(b, list->labels[i]) : own;
    }
}

static factor pair_drop(pair *p) {
    node_drop(p->a.value);
    node_drop(p->b.value);
    return (factor){0};
}

/* A kernel takes the order of its axes from the first of two loads of one size. So b goes first, since its
 * columns lie as the result's do. */
static node *times(node *a, node *b, tarry_dtype dtype) {
    node *operands[OP_MAX_ARITY] = {node_cast(b, dtype), node_cast(a, dtype)};
    return node_apply(dtype == TARRY_BOOL ? TARRY_OP_LOGICAL_AND : TARRY_OP_MULTIPLY, operands);
}

/* The first `rank` axes of x, at a row-major position along the others. It leaves the hold on x. */
static node *term_of(node *x, int rank, int64_t number) {
    view v;
    view_whole(&v, x->rank, x->shape);
    v.rank = rank;
    for (int axis = x->rank - 1; axis >= rank; number /= x->shape[axis--])
        v.origins[axis] = number % x->shape[axis];
    return node_view(node_hold(x), &v);
}

/* The sum of a * b over all but their first `rank` axes, with a node for each term. */
static node *written_out(node *a, node *b, int rank, tarry_dtype dtype) {
    node *sum = a && b ? node_constant(a->device, dtype, &(scalar){0}, 0, NULL) : NULL;
    for (int64_t i = 0; sum && i < shape_size(a->rank - rank, a->shape + rank); i++) {
        node *term = times(term_of(a, rank, i), term_of(b, rank, i), dtype);
        sum = dtype == TARRY_BOOL ? APPLY(LOGICAL_OR, sum, term) : APPLY(ADD, sum, term);
    }
    node_finish(NULL, 2, (node *[]){a, b});
    return sum;
}

static bool has_sliding_windows(const node *x) {
    uint32_t walked = 0, again = 0;
    for (int axis = 0; x->kind == NODE_VIEW && axis < x->rank; axis++) {
        uint32_t source = x->shape[axis] > 1 && x->sources[axis] >= 0 ? 1U << x->sources[axis] : 0;
        again |= walked & source;
        walked |= source;
    }
    return again || (x->kind == NODE_STORED && strides_overlap(x->rank, x->shape, x->strides));
}

/* Where there are many results, two kinds of sum are faster as element-wise work. Windows with more taps than
 * the scheduler unrolls become a few stencils, which the CPU runs five times as fast as a reduction. On a
 * GPU, a reduction whose results share their factors would need a second kernel to put them in order. */
static bool is_better_written_out(const pair *p, product_size size) {
    enum { FEWEST_TAPS = 25, MOST_GPU_TAPS = 256, MOST_CPU_TAPS = 1024, MOST_SHARED_TERMS = 8 };
    bool on_gpu = p->a.value->device->gpu;
    int64_t results = size.batch * size.rows * size.columns;
    if (results < (on_gpu ? 1 << 17 : 1 << 13) || size.inner == 1)
        return false;
    if (has_sliding_windows(p->a.value) || has_sliding_windows(p->b.value))
        return size.inner > FEWEST_TAPS && size.inner <= (on_gpu ? MOST_GPU_TAPS : MOST_CPU_TAPS);
    return on_gpu && size.inner <= MOST_SHARED_TERMS &&
           results > max64(max64(size.rows, size.columns), size.batch);
}

static factor by_engine(pair *p, product_size size) {
    label_list all = label_extend(p->kept, &p->inner, LABELS_ALL);
    tarry_dtype dtype = dtype_widened(p->a.value->dtype);
    int64_t shape[2 * TARRY_MAX_RANK];
    pair_shape(&p->a, &p->b, &all, shape);
    if (shape_check(all.count, shape, dtype_is_integer(dtype) ? TARRY_UINT64 : dtype))
        return pair_drop(p);
    bool writes_out = is_better_written_out(p, size);
    node *a = arranged(p->a, &all), *b = arranged(p->b, &all);
    if (writes_out)
        return (factor){written_out(a, b, p->kept.count, dtype), p->kept};
    return summed((factor){times(a, b, dtype), all}, label_set_of(&p->inner));
}

/* Whether two axes can become one with no copy. A pending value is stored in the order that is asked of it.
 */
static bool can_merge(const factor *f, int outer, int inner) {
    const node *x = f->value;
    return x->kind != NODE_STORED || x->strides[label_find(&f->axes, outer)] ==
                                         x->strides[label_find(&f->axes, inner)] * extent_in(f, inner);
}

/* The labels that become the rows or columns of a factor's matrices: the last of those that only it has. The
 * others are left as batch axes once the matrices are wide enough, unless merging them takes no copy. */
static label_list side_of(const pair *p, const factor *f, label_set own) {
    enum { WIDE = 32 };
    label_set side = 0;
    int64_t size = 1;
    for (int i = p->kept.count - 1, last = -1; i >= 0; i--) {
        int label = p->kept.labels[i];
        if (!(own & label_bit(label)))
            continue;
        if (size >= WIDE && !(last == i + 1 && can_merge(f, label, p->kept.labels[last])))
            break;
        side |= label_bit(label);
        size *= extent_in(f, label);
        last = i;
    }
    return only(&p->kept, side);
}

static node *as_matrices(factor f, const label_list *batch, const label_list *rows, const label_list *columns,
                         tarry_dtype dtype) {
    int64_t shape[TARRY_MAX_RANK];
    pair_shape(&f, &f, batch, shape);
    shape[batch->count] = size_in(&f, rows);
    shape[batch->count + 1] = size_in(&f, columns);
    label_list order = label_extend(label_extend(*batch, rows, LABELS_ALL), columns, LABELS_ALL);
    return node_cast(node_reshape(arranged(f, &order), batch->count + 2, shape), dtype);
}

/* The result's last axis is among b's columns if it can be, so that the result needs no transposing. */
static void put_columns_last(pair *p) {
    if (p->kept.count && !(p->in_b & label_bit(p->kept.labels[p->kept.count - 1])))
        *p = (pair){p->b, p->a, p->in_b, p->in_a, p->kept, p->inner};
}

/* `dtype` is the one that the result will be cast to. */
static factor multiplied(pair *p, tarry_dtype dtype) {
    put_columns_last(p);
    label_list rows = side_of(p, &p->a, p->in_a & ~p->in_b), columns = side_of(p, &p->b, p->in_b & ~p->in_a);
    label_list batch = only(&p->kept, ~label_set_of(&rows) & ~label_set_of(&columns));
    int64_t shape[TARRY_MAX_RANK];
    pair_shape(&p->a, &p->b, &batch, shape);
    product_size size = {shape_size(batch.count, shape), size_in(&p->a, &rows), size_in(&p->b, &columns),
                         size_in(&p->a, &p->inner)};
    const gpu *g = p->a.value->device->gpu;
    if (batch.count + p->inner.count + max64(rows.count, columns.count) >= TARRY_MAX_RANK ||
        !product_is_worth_a_call(g, dtype, size))
        return by_engine(p, size);

    tarry_dtype taken = product_operand_dtype(g, p->a.value->dtype, p->b.value->dtype);
    node *operands[] = {as_matrices(p->a, &batch, &rows, &p->inner, taken),
                        as_matrices(p->b, &batch, &p->inner, &columns, taken)};
    tarry_dtype given = taken == dtype ? dtype : dtype_widened(dtype);
    shape[batch.count] = size.rows;
    shape[batch.count + 1] = size.columns;
    node *matrices =
        node_call((call_identity){LIBRARY_PRODUCT, 0, 0}, given, batch.count + 2, shape, 2, operands);
    label_list axes = label_extend(label_extend(batch, &rows, LABELS_ALL), &columns, LABELS_ALL);
    return (factor){matrices, axes};
}

node *contract(factor a, factor b, const label_list *result, tarry_dtype dtype) {
    int64_t shape[2 * TARRY_MAX_RANK], extents[CONTRACT_MOST_LABELS];
    if (a.value && b.value)
        pair_shape(&a, &b, result, shape);
    if (!a.value || !b.value || shape_check(result->count, shape, dtype))
        return node_finish(NULL, 2, (node *[]){a.value, b.value});
    if (!a.value->size || !b.value->size) {
        node_drop(b.value);
        return node_empty_like(a.value, dtype, result->count, shape);
    }
    label_set in_a = contract_long_labels(&a), in_b = contract_long_labels(&b), wanted = label_set_of(result);
    pair p = {summed(a, in_a & ~in_b & ~wanted), summed(b, in_b & ~in_a & ~wanted),   in_a, in_b,
              only(result, in_a | in_b),         only(&a.axes, in_a & in_b & ~wanted)};
    factor product = p.a.value && p.b.value ? multiplied(&p, dtype) : pair_drop(&p);
    if (!product.value)
        return NULL;
    for (int axis = 0; axis < product.axes.count; axis++)
        extents[axis] = shape[label_find(result, product.axes.labels[axis])];
    product.value = node_reshape(product.value, product.axes.count, extents);
    return node_cast(arranged(product, result), dtype);
}

node *contract_one(factor x, const label_list *result, tarry_dtype dtype) {
    if (!x.value || x.value->size)
        return node_cast(arranged(summed(x, ~label_set_of(result)), result), dtype);
    int64_t shape[TARRY_MAX_RANK];
    pair_shape(&x, &x, result, shape);
    return node_empty_like(x.value, dtype, result->count, shape);
}

factor contract_mask(factor x, factor mask) {
    if (!x.value || !mask.value)
        return (factor){.value = node_finish(NULL, 2, (node *[]){x.value, mask.value})};
    label_set in_mask = contract_long_labels(&mask);
    label_list all = label_extend(only(&mask.axes, in_mask), &x.axes, contract_long_labels(&x) & ~in_mask);
    int64_t shape[2 * TARRY_MAX_RANK];
    pair_shape(&x, &mask, &all, shape);
    if (shape_check(all.count, shape, x.value->dtype))
        return (factor){.value = node_finish(NULL, 2, (node *[]){x.value, mask.value})};
    node *zero = node_integer_like(x.value, 0);
    return (factor){APPLY(WHERE, arranged(mask, &all), arranged(x, &all), zero), all};
}

node *contract_matrices(node *a, node *b) {
    if (!a || !b)
        return node_finish(NULL, 2, (node *[]){a, b});
    enum { ROW = TARRY_MAX_RANK, INNER, COLUMN };
    int batch_a = (int)max64(a->rank - 2, 0), batch_b = (int)max64(b->rank - 2, 0);
    int batch = (int)max64(batch_a, batch_b);
    factor left = {.value = a}, right = {.value = b};
    label_list result = {0};
    label_append_run(&left.axes, batch - batch_a, batch_a);
    label_append_run(&right.axes, batch - batch_b, batch_b);
    label_append_run(&result, 0, batch);
    label_append_run(&left.axes, a->rank > 1 ? ROW : INNER, a->rank - batch_a);
    label_append_run(&right.axes, INNER, b->rank - batch_b);
    label_append_run(&result, ROW, a->rank > 1);
    label_append_run(&result, COLUMN, b->rank > 1);
    return contract(left, right, &result, a->dtype);
}

tarry_status contract_operands(const tarry_array *a, const tarry_array *b, node **left, node **right) {
    const tarry_array *arrays[] = {a, b};
    tarry_dtype dtype = handle_promote(2, arrays);
    tarry_device *device = dtype == DTYPE_NONE ? NULL : handle_first_device(2, arrays);
    *left = handle_operand_as(a, dtype, device);
    *right = *left ? handle_operand_as(b, dtype, device) : NULL;
    if (*right)
        return TARRY_OK;
    node_drop(*left);
    return error_status();
}
