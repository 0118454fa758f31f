/* Evaluating arrays and reading their values. */
#ifndef TARRY_READ_H
#define TARRY_READ_H

#include <tarry/array.h>
#include <tarry/elementwise.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Queues the work that stores x, and returns without waiting. Nothing needs it but a benchmark, or a value
 * that should be computed now rather than when it is read. */
tarry_status tarry_eval(const tarry_array *x);

/* The same for several arrays. Those of one shape share a kernel, and so their common work; small ones share
 * a launch. */
tarry_status tarry_eval_many(int count, const tarry_array *const *arrays);

/* Write one element, cast to `as`, to `out`: the first, or the one at `index`, which has an entry per axis.
 * Of a pending array they compute that element alone. They have finished writing when they return. */
tarry_status tarry_get_scalar(const tarry_array *x, tarry_dtype as, void *out);
tarry_status tarry_get_element(const tarry_array *x, int rank, const int64_t *index, tarry_dtype as,
                               void *out);

/* Shortcuts for a binding whose users loop over elements. Each is a plain value of its dtype, and a position
 * counts in row-major order. They never evaluate, wait for work, run a callback or record a failure. Whatever
 * they cannot do at once they decline, bad arguments included, and the caller then makes the usual call.
 *
 * The first two return whether they did it. They need x to be stored densely in private memory of the CPU,
 * which for a write nothing else may read. */
bool tarry_try_get(const tarry_array *x, int64_t position, void *out);
bool tarry_try_set(tarry_array *x, int64_t position, const void *value);

/* An operation on one or two values of `dtype`, as the CPU computes it; `b` is NULL for one. Returns the
 * dtype of the result, or -1 if the operation would convert its operands first. The result is written to
 * `out`, and takes up to 16 bytes. */
tarry_dtype tarry_try_apply(tarry_op op, tarry_dtype dtype, const void *a, const void *b, void *out);

/* Writes all elements, cast to `as`, to `out` in row-major order, and has finished when it returns.
 * Fails if they need more than `out_bytes`. `out` may be NULL if x is empty. */
tarry_status tarry_to_host(const tarry_array *x, tarry_dtype as, void *out, size_t out_bytes);

/* x as NumPy's str() writes it. Of an array of over 1,000 elements only the edges are shown, and only they
 * are computed, but for what must be stored whole: a reduction, a gather's source, or a reshape or tile that
 * they cut unevenly. Free the text with tarry_free_text. tarry_print writes it, and a newline, to standard
 * output. */
char *tarry_to_string(const tarry_array *x);
tarry_status tarry_print(const tarry_array *x);

/* The same with commas, as in NumPy's repr(), to follow `indent` characters such as "array(". */
char *tarry_to_literal(const tarry_array *x, int indent);

/* Frees text that Tarry returned as `char *`. NULL does nothing. */
void tarry_free_text(char *text);

#ifdef __cplusplus
}
#endif
#endif
