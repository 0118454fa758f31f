/* Drawing the sweep's cases, and working out what each must move and give. */
#include "layout.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { SECTOR = 32, PERIOD = 127, LEAST_BYTES = 256 << 20, MOST_STORED_BYTES = 1 << 30 };

static int64_t below(unsigned short state[3], int64_t count) {
    return (int64_t)(erand48(state) * (double)count);
}

static bool is_prime(int64_t n) {
    for (int64_t divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return false;
    return true;
}

/* An extent near `size`: as it comes, odd, prime or a multiple of 16. */
static int64_t roughen(unsigned short state[3], double size) {
    int64_t extent = (int64_t)fmax(size, 2);
    switch (below(state, 4)) {
    case 0: return extent;
    case 1: return extent | 1;
    case 2:
        while (!is_prime(extent))
            extent++;
        return extent;
    default: return (extent + 15) / 16 * 16;
    }
}

/* A quarter of the axes are tiny, and the others share the elements unevenly. */
static void draw_extents(layout *c, unsigned short state[3], double elements) {
    double shares[LAYOUT_MAX_RANK] = {0}, total = 0;
    int64_t long_axis = below(state, c->rank);
    for (int axis = 0; axis < c->rank; axis++) {
        bool tiny = axis != long_axis && below(state, 4) == 0;
        c->extents[axis] = tiny ? 2 + below(state, 6) : 1;
        elements /= (double)c->extents[axis];
        total += shares[axis] = tiny ? 0 : 0.5 + erand48(state);
    }
    for (int axis = 0; axis < c->rank; axis++)
        if (shares[axis] > 0)
            c->extents[axis] = roughen(state, pow(elements, shares[axis] / total));
}

static void draw_slices(layout *c, unsigned short state[3]) {
    bool offsets = below(state, 2), flips = below(state, 3) == 0, steps = below(state, 4) == 0;
    int64_t broadcast = c->rank > 1 && below(state, 6) == 0 ? below(state, c->rank) : LAYOUT_NO_AXIS;
    for (int axis = 0; axis < c->rank; axis++) {
        int64_t step = steps && below(state, 2) ? 2 + below(state, 2) : 1,
                span = (c->extents[axis] - 1) * step;
        int64_t before = offsets ? below(state, 4) : 0, after = offsets ? below(state, 2) : 0;
        bool flipped = flips && below(state, 2);
        c->stored[axis] = axis == broadcast ? 1 : before + span + 1 + after;
        c->starts[axis] = axis == broadcast ? 0 : flipped ? before + span : before;
        c->steps[axis] = axis == broadcast ? 0 : flipped ? -step : step;
    }
}

static int64_t product(int rank, const int64_t *extents) {
    int64_t size = 1;
    for (int axis = 0; axis < rank; axis++)
        size *= extents[axis];
    return size;
}

static layout draw(unsigned short state[3]) {
    static const tarry_dtype by_size[] = {TARRY_UINT8, TARRY_FLOAT16, TARRY_FLOAT32, TARRY_FLOAT64,
                                          TARRY_COMPLEX128};
    layout c = {.rank = 1 + (int)below(state, LAYOUT_MAX_RANK), .summed = LAYOUT_NO_AXIS};
    c.to = c.from = by_size[below(state, 5)];
    int64_t work = below(state, 4);
    if (work == 0)
        c.to = c.from == TARRY_COMPLEX128 ? TARRY_COMPLEX64 : by_size[below(state, 4)];
    if (work == 1) {
        c.summed = (int)below(state, c.rank);
        c.to = c.from == TARRY_UINT8 ? TARRY_FLOAT32 : c.from;
    }
    size_t bytes = tarry_dtype_size(c.from) + (work == 1 ? 0 : tarry_dtype_size(c.to));
    draw_extents(&c, state, 2.0 * LEAST_BYTES / (double)bytes);
    draw_slices(&c, state);
    bool permuted = below(state, 4) != 0;
    for (int axis = 0; axis < c.rank; axis++) {
        int64_t place = permuted ? below(state, axis + 1) : axis;
        c.axes[axis] = c.axes[place];
        c.axes[place] = axis;
    }
    return c;
}

layout layout_random(uint64_t seed, int number) {
    uint64_t mixed = (seed * 1000003 + (uint64_t)number + 1) * 0x9e3779b97f4a7c15;
    unsigned short state[3] = {(unsigned short)(mixed >> 16), (unsigned short)(mixed >> 32),
                               (unsigned short)(mixed >> 48)};
    for (;;) {
        layout c = draw(state);
        int64_t bytes = layout_bytes(&c),
                stored = product(c.rank, c.stored) * (int64_t)tarry_dtype_size(c.from);
        if (bytes >= LEAST_BYTES && bytes <= 4L * LEAST_BYTES && stored <= 2L * MOST_STORED_BYTES)
            return c;
    }
}

/* Inner axes that leave no whole sector untouched form a run. Runs are then counted by where in a sector they
 * start. */
static int64_t sectors_read(const layout *c) {
    int64_t stride = (int64_t)tarry_dtype_size(c->from), run = stride, first = 0, starts[SECTOR] = {1};
    bool joined = true;
    for (int axis = c->rank - 1; axis >= 0; stride *= c->stored[axis--]) {
        int64_t step = llabs(c->steps[axis]) * stride, count = step ? c->extents[axis] : 1;
        first += c->starts[axis] * stride - (c->steps[axis] < 0 ? (count - 1) * step : 0);
        joined &= step - run < SECTOR;
        if (joined) {
            run += (count - 1) * step;
            continue;
        }
        int64_t moved[SECTOR] = {0};
        for (int64_t i = 0; i < SECTOR && i < count; i++)
            for (int start = 0; start < SECTOR; start++)
                moved[(start + i * step) % SECTOR] += starts[start] * ((count - i + SECTOR - 1) / SECTOR);
        for (int start = 0; start < SECTOR; start++)
            starts[start] = moved[start];
    }
    int64_t sectors = 0;
    for (int start = 0; start < SECTOR; start++)
        sectors += starts[start] * (((first + start) % SECTOR + run + SECTOR - 1) / SECTOR);
    return sectors;
}

int64_t layout_bytes(const layout *c) {
    int64_t written = product(c->rank, c->extents) / (c->summed < 0 ? 1 : c->extents[c->axes[c->summed]]);
    return sectors_read(c) * SECTOR + written * (int64_t)tarry_dtype_size(c->to);
}

tarry_array *layout_input(const layout *c) {
    tarry_array *positions =
        tarry_arange(tarry_int(0), tarry_int(product(c->rank, c->stored)), tarry_int(1), TARRY_INT64);
    return tarry_reshape(tarry_cast(tarry_remainder(positions, tarry_int(PERIOD)), c->from), c->rank,
                         c->stored);
}

tarry_array *layout_record(const layout *c, const tarry_array *input) {
    for (int axis = 0; axis < c->rank; axis++) {
        int64_t step = c->steps[axis], stop = c->starts[axis] + step * c->extents[axis];
        if (step)
            input = tarry_slice_axis(input, axis, c->starts[axis], stop < 0 ? TARRY_BEGIN : stop, step);
    }
    tarry_array *x = tarry_cast(
        tarry_permute_dims(tarry_broadcast_to(input, c->rank, c->extents), c->rank, c->axes), c->to);
    return c->summed < 0 ? tarry_copy(x) : tarry_sum(x, TARRY_DIMS(c->summed), false);
}

double layout_expected(const layout *c, const int64_t *index) {
    int64_t strides[LAYOUT_MAX_RANK] = {0}, position = 0, step = 0, count = 1;
    for (int64_t axis = c->rank - 1, stride = 1; axis >= 0; stride *= c->stored[axis--]) {
        position += c->starts[axis] * stride;
        strides[axis] = c->steps[axis] * stride;
    }
    for (int place = 0; place < c->rank; place++) {
        if (place != c->summed) {
            position += *index++ * strides[c->axes[place]];
        } else {
            step = strides[c->axes[place]];
            count = c->extents[c->axes[place]];
        }
    }
    double total = 0;
    for (int64_t i = 0; i < count && i < PERIOD; i++)
        total += (double)((position + i * step) % PERIOD) * ceil((double)(count - i) / PERIOD);
    return c->to == TARRY_FLOAT16 && total >= 65520 ? INFINITY : total;
}

static void print_list(FILE *out, const char *name, int count, const int64_t *values) {
    fprintf(out, " %s", name);
    for (int i = 0; i < count; i++)
        fprintf(out, "%c%" PRId64, i ? ',' : '=', values[i]);
}

void layout_print(FILE *out, const layout *c) {
    fprintf(out, "%s>%s", tarry_dtype_name(c->from), tarry_dtype_name(c->to));
    print_list(out, "stored", c->rank, c->stored);
    print_list(out, "taken", c->rank, c->extents);
    print_list(out, "steps", c->rank, c->steps);
    print_list(out, "axes", c->rank, c->axes);
    if (c->summed >= 0)
        fprintf(out, " sum=%d", c->summed);
}
