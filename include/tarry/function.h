/* Recorded functions: record a step once, on placeholders, and call it many times with new arrays.
 *
 *     tarry_function_begin();
 *     tarry_array *x = tarry_placeholder(example);
 *     tarry_function *square = tarry_function_end(1, (tarry_array *[]){tarry_multiply(x, x)});
 *     tarry_function_call(square, 1, &example, 1, &result);
 *
 * A recording belongs to one thread, and covers what that thread does between its beginning and its end:
 * - What is computed from a placeholder has no value, so reading it is an error. Evaluating it does nothing.
 * - A write to a placeholder is a write to that argument at each call.
 * - An array from before the recording is read afresh, through the same handle, at each call. Once that
 * handle has been released its last value is read, unless it shared memory: a call then fails. Writing to
 * such an array while recording is an error, and so is using memory that was wrapped meanwhile.
 * - Weak scalars are fixed. To vary one, give it a placeholder.
 * - Checked indices are checked at each call, which then waits for them. */
#ifndef TARRY_FUNCTION_H
#define TARRY_FUNCTION_H

#include <tarry/array.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tarry_function tarry_function;

/* Begins a recording. It fails if the thread has one already. */
tarry_status tarry_function_begin(void);

/* Stands for the function's next argument, which will have the shape, dtype and device of `like`. */
tarry_array *tarry_placeholder(const tarry_array *like);

/* Writes a seed from the operating system. A random array that a recording makes from it, or from a number
 * within 2^20 of it, is drawn afresh at each call. One from any other number is the same at each call. */
tarry_status tarry_fresh_seed(uint64_t *seed);

/* Ends the thread's recording, even if it fails, and gives the function that computes these results. */
tarry_function *tarry_function_end(int count, const tarry_array *const *results);

/* Does what was recorded, with an argument for each placeholder, and writes a new handle for each result. A
 * weak scalar suits a placeholder of rank 0. An argument that is written must not overlap another.
 *
 * A call on small arrays queues its kernels at once. One on large arrays stays pending, so that several calls
 * may share a kernel. If it fails, no result is written; if it was writing to several arguments, the earlier
 * ones may have changed. */
tarry_status tarry_function_call(tarry_function *function, int count, tarry_array *const *arguments,
                                 int result_count, tarry_array **results);

/* 1 if a call writes to that argument, and else 0. Fails with -1. */
int tarry_function_writes(const tarry_function *function, int argument);

/* 1 if the current stream of the function's device is being captured into a CUDA graph, and else 0. Fails
 * with -1.
 *
 * A call then becomes part of the graph, and runs each time that is launched. Its arguments, the other arrays
 * that it reads and its results share their memory with the graph from then on, as after tarry_data_mutable.
 * The function keeps all the memory that the graph uses, so it must outlive the graph's launches. One that
 * draws fresh seeds or checks indices or matrices cannot be captured. */
int tarry_function_is_capturing(const tarry_function *function);

/* The results of its calls stay valid. Scopes do not release functions. NULL does nothing. */
void tarry_function_release(tarry_function *function);

#ifdef __cplusplus
}
#endif
#endif
