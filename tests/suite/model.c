/* The host model of arrays. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

typedef struct block {
    struct block *next;
    uint64_t values[];
} block;

static block *blocks;
static uint64_t random_state;
static int seed;

#define SEED_SITE ((check_site){"seed", seed})

int64_t random_below(int64_t count) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)((random_state >> 24) % (uint64_t)count);
}

static int setting(const char *name, int otherwise) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

void run_rounds(int on_cpu, int on_gpu, void (*body)(void)) {
    seed = setting("TARRY_TEST_SEED", 0);
    for (int left = setting("TARRY_TEST_ROUNDS", device_is_gpu() ? on_gpu : on_cpu); left > 0;
         left--, seed++) {
        random_state = (uint64_t)seed * 0x9E3779B97F4A7C15U;
        check_in_scope_at(SEED_SITE, body);
        while (blocks) {
            block *first = blocks;
            blocks = first->next;
            free(first);
        }
    }
}

static model blank(tarry_array *array, tarry_dtype dtype, int rank, const int64_t *shape) {
    model m = {.array = array, .dtype = dtype, .rank = rank, .size = 1};
    for (int axis = 0; axis < rank; axis++)
        m.size *= m.shape[axis] = shape[axis];
    block *b = calloc(1, sizeof *b + m.size * sizeof(uint64_t));
    b->next = blocks;
    blocks = b;
    m.values = b->values;
    return m;
}

static uint64_t wrap(uint64_t value, tarry_dtype dtype) {
    size_t size = tarry_dtype_size(dtype);
    return size < 8 ? value & ((UINT64_C(1) << 8 * size) - 1) : value;
}

static void *elements_of(const model *x) {
    size_t size = tarry_dtype_size(x->dtype);
    char *elements = malloc(x->size * size + 1);
    for (int64_t i = 0; i < x->size; i++) {
        const double parts[] = {(double)x->values[i], 2 * (double)x->values[i]};
        memcpy(elements + i * size, x->dtype == TARRY_COMPLEX128 ? (const void *)parts : &x->values[i], size);
    }
    return elements;
}

typedef struct point {
    int64_t at[TARRY_MAX_RANK];
} point;

static point locate(const model *x, int64_t position) {
    point p = {0};
    for (int axis = x->rank - 1; axis >= 0; axis--) {
        p.at[axis] = position % x->shape[axis];
        position /= x->shape[axis];
    }
    return p;
}

/* x's value at a point of `rank` coordinates, to which it broadcasts. */
static uint64_t value_at(const model *x, int rank, point p) {
    int64_t position = 0;
    for (int axis = 0; axis < x->rank; axis++)
        position = position * x->shape[axis] + p.at[axis + rank - x->rank] % x->shape[axis];
    return x->values[position];
}

model model_random(tarry_dtype dtype, int rank, const int64_t *shape) {
    model m = blank(NULL, dtype, rank, shape);
    for (int64_t i = 0; i < m.size; i++)
        m.values[i] = wrap(random_below(INT64_C(1) << 40), dtype);
    void *elements = elements_of(&m);
    m.array = tarry_from_host(elements, dtype, rank, shape);
    free(elements);
    return m;
}

model model_range(tarry_dtype dtype, int64_t start, int64_t step, int64_t count) {
    model m = blank(tarry_arange(tarry_int(start), tarry_int(start + step * count), tarry_int(step), dtype),
                    dtype, 1, &count);
    for (int64_t i = 0; i < count; i++)
        m.values[i] = wrap(start + step * i, dtype);
    return m;
}

model model_cast(model x, tarry_dtype to) {
    model m = blank(tarry_cast(x.array, to), to, x.rank, x.shape);
    for (int64_t i = 0; i < m.size; i++)
        m.values[i] = wrap(x.values[i], to);
    return m;
}

model model_apply(tarry_op op, model a, model b) {
    model longer = a.rank > b.rank ? a : b, shorter = a.rank > b.rank ? b : a;
    for (int axis = 0, lead = longer.rank - shorter.rank; axis < shorter.rank; axis++)
        if (longer.shape[lead + axis] == 1)
            longer.shape[lead + axis] = shorter.shape[axis];
    model m = blank(tarry_apply(op, 2, (const tarry_array *[]){a.array, b.array}),
                    a.dtype > b.dtype ? a.dtype : b.dtype, longer.rank, longer.shape);
    for (int64_t i = 0; i < m.size; i++) {
        point p = locate(&m, i);
        uint64_t x = value_at(&a, m.rank, p), y = value_at(&b, m.rank, p);
        m.values[i] = wrap(op == TARRY_OP_ADD        ? x + y
                           : op == TARRY_OP_SUBTRACT ? x - y
                           : op == TARRY_OP_MULTIPLY ? x * y
                                                     : x ^ y,
                           m.dtype);
    }
    return m;
}

/* Python's rule, found by walking: the first index of a range, and how many it has. */
static int64_t walk_range(int64_t extent, const int64_t *range, int64_t *first) {
    int64_t start = range[0] + (range[0] < 0 ? extent : 0), stop = range[1] + (range[1] < 0 ? extent : 0);
    int64_t step = range[2], count = 0;
    *first = step > 0 ? (start < 0 ? 0 : start) : (start >= extent ? extent - 1 : start);
    for (int64_t i = *first; i >= 0 && i < extent && (step > 0 ? i < stop : i > stop); i += step)
        count++;
    return count;
}

static model sliced(tarry_array *array, model x, int count, const int64_t *ranges) {
    model shaped = x;
    point first;
    for (int axis = 0; axis < count / 3; axis++)
        shaped.shape[axis] = walk_range(x.shape[axis], ranges + 3 * axis, &first.at[axis]);
    model m = blank(array, x.dtype, x.rank, shaped.shape);
    for (int64_t i = 0; i < m.size; i++) {
        point p = locate(&m, i);
        for (int axis = 0; axis < count / 3; axis++)
            p.at[axis] = first.at[axis] + p.at[axis] * ranges[3 * axis + 2];
        m.values[i] = value_at(&x, x.rank, p);
    }
    return m;
}

model model_slice(model x, int count, const int64_t *ranges) {
    return sliced(tarry_slice(x.array, count, ranges), x, count, ranges);
}

model model_permute(model x, int rank, const int64_t *axes) {
    point shape = {0}, from = {0};
    for (int axis = 0; axis < rank; axis++)
        shape.at[axis] = x.shape[axes[axis]];
    model m = blank(tarry_permute_dims(x.array, rank, axes), x.dtype, rank, shape.at);
    for (int64_t i = 0; i < m.size; i++) {
        point p = locate(&m, i);
        for (int axis = 0; axis < rank; axis++)
            from.at[axes[axis]] = p.at[axis];
        m.values[i] = value_at(&x, rank, from);
    }
    return m;
}

model model_reshape(model x, int rank, const int64_t *shape) {
    x.array = tarry_reshape(x.array, rank, shape);
    x.rank = rank;
    memcpy(x.shape, shape, rank * sizeof(int64_t));
    return x;
}

/* Repeats x to fill a shape. */
static model repeated(tarry_array *array, model x, int rank, const int64_t *shape) {
    model m = blank(array, x.dtype, rank, shape);
    for (int64_t i = 0; i < m.size; i++)
        m.values[i] = value_at(&x, rank, locate(&m, i));
    return m;
}

model model_broadcast(model x, int rank, const int64_t *shape) {
    return repeated(tarry_broadcast_to(x.array, rank, shape), x, rank, shape);
}

model model_tile(model x, int rank, const int64_t *repetitions) {
    point shape = {0};
    for (int axis = 0; axis < rank; axis++)
        shape.at[axis] = x.shape[axis] * repetitions[axis];
    return repeated(tarry_tile(x.array, rank, repetitions), x, rank, shape.at);
}

/* Index i along the axis shows x's index first + i * step, modulo the extent. */
static model cycled(tarry_array *array, model x, int axis, int64_t first, int64_t step) {
    model m = blank(array, x.dtype, x.rank, x.shape);
    for (int64_t i = 0, extent = x.shape[axis]; i < m.size; i++) {
        point p = locate(&m, i);
        p.at[axis] = ((first + p.at[axis] * step) % extent + extent) % extent;
        m.values[i] = value_at(&x, x.rank, p);
    }
    return m;
}

model model_flip(model x, int axis) { return cycled(tarry_flip(x.array, TARRY_DIMS(axis)), x, axis, -1, -1); }

model model_roll(model x, int64_t shift, int axis) {
    return cycled(tarry_roll(x.array, shift, axis), x, axis, -shift, 1);
}

model model_squeeze(model x, int axis) {
    x.array = tarry_squeeze(x.array, TARRY_DIMS(axis - x.rank));
    memmove(x.shape + axis, x.shape + axis + 1, (--x.rank - axis) * sizeof(int64_t));
    return x;
}

static model expanded(tarry_array *array, model x, int axis) {
    x.array = array;
    memmove(x.shape + axis + 1, x.shape + axis, (x.rank++ - axis) * sizeof(int64_t));
    x.shape[axis] = 1;
    return x;
}

model model_expand(model x, int axis) { return expanded(tarry_expand_dims(x.array, axis), x, axis); }

static model joined(int count, const model *given, int axis, bool new_axis) {
    const tarry_array *arrays[MODEL_MOST_PIECES] = {0};
    model pieces[MODEL_MOST_PIECES] = {0};
    int64_t extent = 0;
    tarry_dtype dtype = TARRY_UINT8;
    for (int i = 0; i < count; i++) {
        arrays[i] = given[i].array;
        pieces[i] = new_axis ? expanded(NULL, given[i], axis) : given[i];
        extent += pieces[i].shape[axis];
        dtype = given[i].dtype > dtype ? given[i].dtype : dtype;
    }
    model shaped = pieces[0];
    shaped.shape[axis] = extent;
    model m =
        blank((new_axis ? tarry_stack : tarry_concat)(count, arrays, axis), dtype, shaped.rank, shaped.shape);
    for (int64_t i = 0; i < m.size; i++) {
        point p = locate(&m, i);
        const model *piece = pieces;
        for (; p.at[axis] >= piece->shape[axis]; piece++)
            p.at[axis] -= piece->shape[axis];
        m.values[i] = value_at(piece, m.rank, p);
    }
    return m;
}

model model_concat(int count, const model *pieces, int axis) { return joined(count, pieces, axis, false); }

model model_stack(int count, const model *pieces, int axis) { return joined(count, pieces, axis, true); }

static tarry_array *fill_for(const model *x, uint8_t fill) {
    return x->dtype == TARRY_COMPLEX128 ? tarry_complex(fill, 2 * fill) : tarry_int(fill);
}

static model placed(tarry_array *array, model x, const int64_t *shape, point corner, uint8_t fill) {
    model m = blank(array, x.dtype, x.rank, shape);
    for (int64_t i = 0; i < m.size; i++) {
        point p = locate(&m, i);
        bool inside = true;
        for (int axis = 0; axis < x.rank; axis++) {
            p.at[axis] -= corner.at[axis];
            inside &= p.at[axis] >= 0 && p.at[axis] < x.shape[axis];
        }
        m.values[i] = inside ? value_at(&x, x.rank, p) : fill;
    }
    return m;
}

model model_pad(model x, int count, const int64_t *widths, uint8_t fill) {
    point shape = {0}, corner = {0};
    for (int axis = 0; axis < x.rank; axis++) {
        corner.at[axis] = widths[2 * axis];
        shape.at[axis] = widths[2 * axis] + x.shape[axis] + widths[2 * axis + 1];
    }
    return placed(tarry_pad(x.array, count, widths, fill_for(&x, fill)), x, shape.at, corner, fill);
}

model model_fit(model x, int rank, const int64_t *shape, uint8_t fill) {
    return placed(tarry_fit(x.array, rank, shape, fill_for(&x, fill)), x, shape, (point){0}, fill);
}

void model_assign(model *dst, int count, const int64_t *ranges, model src) {
    check_ok_at(SEED_SITE, count ? tarry_assign(dst->array, count, ranges, src.array)
                                 : tarry_copy_into(dst->array, src.array));
    model m = blank(dst->array, dst->dtype, dst->rank, dst->shape);
    for (int64_t i = 0; i < m.size; i++)
        m.values[i] = i;
    model positions = sliced(NULL, m, count, ranges);
    memcpy(m.values, dst->values, m.size * sizeof(uint64_t));
    for (int64_t i = 0; i < positions.size; i++)
        m.values[positions.values[i]] = wrap(value_at(&src, m.rank, locate(&positions, i)), m.dtype);
    *dst = m;
}

void check_model(model x) {
    void *elements = elements_of(&x);
    check_elements_at(SEED_SITE, x.array, x.dtype, x.rank, x.shape, elements);
    free(elements);
}

void check_model_element(model x, int64_t position) {
    uint64_t value;
    check_ok_at(SEED_SITE, tarry_get_element(x.array, x.rank, locate(&x, position).at, TARRY_UINT64, &value));
    if (value != x.values[position])
        cr_assert_fail("seed %d: element %ld alone is %lu, not %lu", seed, position, value,
                       x.values[position]);
}
