/* NumPy's .npy files. */
#ifndef TARRY_NPY_H
#define TARRY_NPY_H

#include <tarry/array.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Loads a file of format 1, 2 or 3 onto the current device, in either axis order and byte order.
 * Object, structured, string and date arrays are errors, as is a truncated file. */
tarry_array *tarry_load(const char *path);

/* Saves x at exactly `path`. A failure leaves an existing file as it was.
 * bfloat16 and float8, which the format lacks, are errors. */
tarry_status tarry_save(const char *path, const tarry_array *x);

#ifdef __cplusplus
}
#endif
#endif
