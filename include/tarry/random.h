/* Random arrays, on the current device, from the counter-based generator Philox4x32-10. An element depends
 * only on the seed and its row-major position, so the arrays are lazy, take no memory and survive slicing.
 * Use a new seed for each array that should be independent. They are not fit for cryptography. */
#ifndef TARRY_RANDOM_H
#define TARRY_RANDOM_H

#include <tarry/array.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Uniform in [0, 1), in a real float dtype. The same bits on every device. */
tarry_array *tarry_random_uniform(uint64_t seed, int rank, const int64_t *shape, tarry_dtype dtype);

/* Normal with mean 0 and variance 1, in a real float dtype. Devices may differ in the last bits. */
tarry_array *tarry_random_normal(uint64_t seed, int rank, const int64_t *shape, tarry_dtype dtype);

/* Uniform over the integers from `low` to `high`, which is left out unless `endpoint`. The bounds are weak
 * integers, and all values must fit the integer dtype. The same bits on every device. */
tarry_array *tarry_random_integers(uint64_t seed, const tarry_array *low, const tarry_array *high, int rank,
                                   const int64_t *shape, tarry_dtype dtype, bool endpoint);

#ifdef __cplusplus
}
#endif
#endif
