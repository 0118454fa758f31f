/* Fourier transforms made of ordinary nodes, which run on any device: Stockham's passes where there is no
 * library call, and Bluestein's convolution for a length with a large prime factor. */
#include <inttypes.h>
#include <math.h>

#include "array/fft.h"
#include "graph/gather.h"
#include "graph/rearrange.h"
#include "graph/reduce.h"
#include "graph/scale.h"
#include "library/fft.h"

/* A pass takes as many products for each point as its radix. */
enum { LARGEST_COMPOSITE_RADIX = 8, MOST_CONVOLVED_BITS = 31 };

static node *number(const node *beside, double value) {
    return beside ? node_scalar(beside->device, TARRY_FLOAT64, TARRY_FLOAT64, &value) : NULL;
}

/* exp(-2 pi i power / order), or its conjugate, for int64 powers below the order. The nearest quarter turn is
 * taken off exactly, since a small angle has a small error. */
static node *roots_of_unity(node *powers, int64_t order, bool conjugate, tarry_dtype dtype) {
    node *fourfold = node_scale(node_cast(powers, TARRY_FLOAT64), 4);
    if (!fourfold)
        return NULL;
    node *quarters = APPLY(ROUND, node_scale(node_hold(fourfold), 1 / (double)order));
    node *from_half = APPLY(SUBTRACT, node_hold(quarters), number(fourfold, 2));
    node *distance = APPLY(ABS, node_hold(from_half));
    node *turn = APPLY(MAKE_COMPLEX, APPLY(SUBTRACT, node_hold(distance), number(fourfold, 1)),
                       APPLY(MULTIPLY, from_half, APPLY(SUBTRACT, number(fourfold, 2), node_hold(distance))));
    node_drop(distance);
    node *angle =
        node_scale(APPLY(SUBTRACT, node_scale(quarters, (double)order), fourfold), M_PI_2 / (double)order);
    node *rest = APPLY(MAKE_COMPLEX, APPLY(COS, node_hold(angle)), APPLY(SIN, node_hold(angle)));
    node_drop(angle);
    node *roots = node_cast(APPLY(MULTIPLY, turn, rest), dtype);
    return conjugate ? APPLY(CONJ, roots) : roots;
}

static node *modulo(node *x, int64_t order) { return APPLY(REMAINDER, x, node_integer_like(x, order)); }

static int64_t next_radix(int64_t left) {
    int64_t radix = LARGEST_COMPOSITE_RADIX;
    while (left % radix)
        radix--;
    for (int64_t prime = LARGEST_COMPOSITE_RADIX + 1; radix == 1; prime++)
        radix = left % prime ? 1 : prime;
    return radix;
}

/* Joins transforms of `done` points, `radix` at a time, which leaves `left` of them interleaved. The axes are
 * the line, the bin's high and low digits, the transform that is joined, and the one that is left. */
static node *pass(node *z, node *roots, int64_t done, int64_t radix, int64_t left) {
    if (!z || !roots)
        return node_finish(NULL, 2, (node *[]){z, roots});
    int64_t length = done * radix * left, table[] = {1, radix, done, radix, 1};
    const int64_t none[] = {VIEW_NO_SOURCE, VIEW_NO_SOURCE, VIEW_NO_SOURCE, VIEW_NO_SOURCE, VIEW_NO_SOURCE};
    node *bin = node_index(z->device, 5, table, 0, (const int64_t[]){0, done, 1, 0, 0});
    node *place = node_index(z->device, 5, table, 0, (const int64_t[]){0, 0, 0, left, 0});
    node *powers = modulo(APPLY(MULTIPLY, bin, place), length);
    node *factors = powers ? node_gather(roots, powers, 0, 5, table, none) : node_finish(NULL, 1, &roots);
    z = node_reshape(z, 5, (const int64_t[]){z->size / length, 1, done, radix, left});
    return node_reduce(REDUCER_SUM, APPLY(MULTIPLY, z, factors), (reduction){.axes = 1 << 3});
}

node *fft_by_passes(node *z, bool inverse) {
    int64_t length = z->shape[z->rank - 1];
    node *roots = roots_of_unity(node_index(z->device, 1, &length, 0, NULL), length, inverse, z->dtype);
    node *result = node_hold(z);
    for (int64_t done = 1, radix; done < length; done *= radix) {
        radix = next_radix(length / done);
        result = pass(result, node_hold(roots), done, radix, length / done / radix);
    }
    result = node_reshape(result, z->rank, z->shape);
    node_drop(roots);
    node_drop(z);
    return result;
}

/* The spectrum of the chirp's conjugate at offsets of either sign, with the inverse transform's factor. */
static node *filter_for(node *chirp, int64_t length, int64_t padded) {
    node *ahead = fft_scale(APPLY(CONJ, chirp), 1 / (double)padded);
    node *behind = node_flip(node_slice(node_hold(ahead), 0, 1, length - 1), 1);
    return fft_complex(node_join(fft_fit(ahead, &(int64_t){padded - length + 1}), behind, 0), 1, false);
}

/* Since 2jk is j^2 + k^2 - (k - j)^2, a transform is a convolution between two products with a chirp. */
node *fft_by_convolution(node *z, bool inverse) {
    int last = z->rank - 1;
    int64_t length = z->shape[last], shape[TARRY_MAX_RANK];
    if (length > INT64_C(1) << MOST_CONVOLVED_BITS) {
        node_drop(z);
        return fail_null(TARRY_ERROR_SHAPE,
                         "the length %" PRId64 " is above 2^%d and has a prime factor above 127; pad it",
                         length, MOST_CONVOLVED_BITS);
    }
    int64_t padded = fft_padded_length(length);
    for (int axis = 0; axis <= last; axis++)
        shape[axis] = axis == last ? padded : z->shape[axis];
    node *squares = APPLY(SQUARE, node_index(z->device, 1, &length, 0, NULL));
    node *chirp = roots_of_unity(modulo(squares, 2 * length), 2 * length, inverse, z->dtype);
    node *filter = filter_for(node_hold(chirp), length, padded);
    uint32_t axes = UINT32_C(1) << last;
    node *spectrum = fft_complex(fft_fit(APPLY(MULTIPLY, z, node_hold(chirp)), shape), axes, false);
    node *convolved = fft_complex(APPLY(MULTIPLY, spectrum, filter), axes, true);
    return APPLY(MULTIPLY, node_slice(convolved, last, 0, length), chirp);
}
