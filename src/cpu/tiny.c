/* Operations on tiny arrays: each lays its operands out as lanes, and calls one typed loop. */
#include "cpu/tiny.h"

#include "cpu/accumulator.h"
#include "cpu/cpu.h"
#include "cpu/move.h"

static size_t bytes_in_groups(int64_t size, tarry_dtype dtype) {
    return (size_t)whole_groups((int)size) * GROUP_LANES * dtypes[dtype].size;
}

void tiny_copy(void *to, const int64_t *to_strides, const tiny *x) {
    block_shape shape = {.rank = x->rank};
    int64_t to_steps[TINY_MAX_RANK], from_steps[TINY_MAX_RANK], size = 1;
    for (int axis = 0, own = x->rank - 1; own >= 0; axis++, own--) {
        size *= shape.extents[axis] = (int)x->shape[own];
        to_steps[axis] = to_strides[own];
        from_steps[axis] = x->strides[own];
    }
    if (size == 1)
        memcpy(to, x->data, dtypes[x->dtype].size);
    else
        move_block(&shape, dtypes[x->dtype].size, (move_side){to, to_steps, 0},
                   (move_side){(char *)x->data, from_steps, 0}, false);
}

/* A row-major array with room for whole groups, whose elements are the caller's to set. */
static char *make(arena *a, tiny *x, tarry_dtype dtype, int rank, const int64_t *shape) {
    size_t bytes = bytes_in_groups(shape_size(rank, shape), dtype);
    int64_t *strides = arena_take(a, rank * sizeof(int64_t));
    char *data = arena_take(a, bytes);
    shape_dense_strides(rank, shape, strides);
    *x = (tiny){data, data + bytes, dtype, rank, shape, strides};
    return data;
}

/* x's elements in row-major order, where whole groups of them can be read. */
static tiny dense(arena *a, const tiny *x) {
    int64_t size = shape_size(x->rank, x->shape);
    size_t bytes = bytes_in_groups(size, x->dtype), used = (size_t)size * dtypes[x->dtype].size;
    if (shape_is_dense(x->rank, x->shape, x->strides) && bytes <= (size_t)(x->end - x->data))
        return *x;
    tiny copy;
    char *data = make(a, &copy, x->dtype, x->rank, x->shape);
    tiny_copy(data, copy.strides, x);
    memset(data + used, 0, bytes - used);
    return copy;
}

static lanes broadcast(arena *a, const tiny *x, int rank, const int64_t *shape) {
    int64_t strides[TINY_MAX_RANK];
    bool moves = false;
    for (int axis = 0; axis < rank; axis++) {
        int own = axis - (rank - x->rank);
        strides[axis] = own < 0 || x->shape[own] == 1 ? 0 : x->strides[own];
        moves |= strides[axis] != 0;
    }
    if (moves)
        return (lanes){dense(a, &(tiny){x->data, x->end, x->dtype, rank, shape, strides}).data, false};
    char *group = arena_take(a, bytes_in_groups(1, x->dtype));
    move_splat(group, x->data, dtypes[x->dtype].size);
    return (lanes){group, true};
}

tiny tiny_reshape(arena *a, const tiny *x, int rank, const int64_t *shape) {
    tiny elements = dense(a, x);
    int64_t *strides = arena_take(a, rank * sizeof(int64_t));
    shape_dense_strides(rank, shape, strides);
    return (tiny){elements.data, elements.end, x->dtype, rank, shape, strides};
}

tiny tiny_cast(arena *a, const tiny *x, tarry_dtype to) {
    tiny result;
    int64_t count = (int64_t)whole_groups((int)shape_size(x->rank, x->shape)) * GROUP_LANES;
    cpu_convert(make(a, &result, to, x->rank, x->shape), to, dense(a, x).data, x->dtype, count);
    return result;
}

tiny tiny_apply(arena *a, tarry_op op, const tiny *operands, int rank, const int64_t *shape) {
    tarry_dtype dtype = operands[ops[op].arity - 1].dtype;
    lanes in[OP_MAX_ARITY];
    for (int i = 0; i < ops[op].arity; i++)
        in[i] = broadcast(a, &operands[i], rank, shape);
    tiny result;
    char *out = make(a, &result, op_result_dtype(op, dtype), rank, shape);
    unsigned mode = loops_enter_ieee();
    loops_operation(loops_chosen(), op, dtype)(out, in, whole_groups((int)shape_size(rank, shape)));
    loops_leave_ieee(mode);
    return result;
}

/* x's elements, with a set of its axes innermost. */
static const char *with_axes_last(arena *a, const tiny *x, uint32_t axes) {
    int64_t shape[TINY_MAX_RANK], strides[TINY_MAX_RANK];
    int placed = 0;
    for (uint32_t is_last = 0; is_last < 2; is_last++) {
        for (int axis = 0; axis < x->rank; axis++) {
            if ((axes >> axis & 1) != is_last)
                continue;
            shape[placed] = x->shape[axis];
            strides[placed++] = x->strides[axis];
        }
    }
    return dense(a, &(tiny){x->data, x->end, x->dtype, placed, shape, strides}).data;
}

tiny tiny_reduce(arena *a, reducer kind, const tiny *x, uint32_t axes, int rank, const int64_t *shape) {
    int64_t size = shape_size(x->rank, x->shape), rows = shape_size(rank, shape), points = size / rows;
    banding one_block = {
        .along = points >= REDUCE_SHORTEST_ROW, .lanes = (int)size, .rows = (int)rows, .blocks = 1};
    reduce_block all = {.rows = rows,
                        .points = points,
                        .values = with_axes_last(a, x, one_block.along ? axes : ~axes),
                        .value_steps = one_block.along ? (reduce_steps){points, 1} : (reduce_steps){1, rows}};
    instruction reduction = {.slot = (int16_t)kind, .from = (int16_t)x->dtype};
    accumulator total;
    accumulator_start(&total, &reduction, &one_block,
                      arena_take(a, accumulator_bytes(&reduction, &one_block)));
    tiny result;
    char *out = make(a, &result, x->dtype, rank, shape);
    size_t used = (size_t)rows * dtypes[x->dtype].size;
    memset(out + used, 0, bytes_in_groups(rows, x->dtype) - used);

    unsigned mode = loops_enter_ieee();
    accumulator_clear(&total, (int)rows);
    accumulator_add_block(&total, &all);
    total.reducer.loops->finish(out, accumulator_total(&total), rows);
    loops_leave_ieee(mode);
    return result;
}

tiny tiny_gather(arena *a, const tiny *x, const tiny *indices, int64_t step, int rank, const int64_t *shape,
                 const int64_t *strides) {
    lanes index = broadcast(a, indices, rank, shape);
    tiny result;
    char *out = make(a, &result, x->dtype, rank, shape);
    int64_t size = shape_size(rank, shape), element = dtypes[x->dtype].size;
    int64_t point[TINY_MAX_RANK] = {0}, start = 0;
    for (int64_t i = 0; i < size; i++) {
        int64_t place = start + ((const int64_t *)index.data)[index.uniform ? 0 : i] * step;
        memcpy(out + i * element, x->data + place * element, (size_t)element);
        for (int axis = rank - 1; axis >= 0; axis--) {
            start += strides[axis];
            if (++point[axis] < shape[axis])
                break;
            start -= strides[axis] * shape[axis];
            point[axis] = 0;
        }
    }
    memset(out + size * element, 0, bytes_in_groups(size, x->dtype) - (size_t)(size * element));
    return result;
}
