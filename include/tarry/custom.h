/* Custom element-wise operations, which fuse with the work around them as the built-in ones do. */
#ifndef TARRY_CUSTOM_H
#define TARRY_CUSTOM_H

#include <tarry/outside.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tarry_custom tarry_custom;

enum { TARRY_CUSTOM_MAX_OPERANDS = 16 };

/* An operation for GPUs, of `count` operands with these names and dtypes. `name` is any text, for messages.
 *
 * `body` is the statements of a device function, such as "return x * y + 1;". In it a dtype is bool, int8_t
 * to uint64_t, float, double, or complex64 or complex128, which are structs of `re` and `im`. A float
 * narrower than 32 bits is a float there, and is rounded on return. The body may also be run on values whose
 * result is discarded, so it must have no side effects, and end for any operands.
 *
 * It is compiled with the first kernel that uses it. That evaluation fails if it does not compile, with the
 * compiler's log, in which lines count from the body's first. */
tarry_custom *tarry_custom_create(const char *name, int count, const char *const *names,
                                  const tarry_dtype *dtypes, tarry_dtype result, const char *body);

/* Computes `count` results from as many elements of each operand. All are dense, in the types that a body
 * sees, and the results overlap no operand. It runs with no lock held, and must not call Tarry.
 * It returns 0. Anything else fails the evaluation with TARRY_ERROR_CALLBACK, which changes nothing. */
typedef int (*tarry_host_function)(void *context, int64_t count, void *results, const void *const *operands);

/* The same operation with a function that runs it on the CPU. If `threaded`, Tarry's own threads may call
 * that too, several at once; otherwise only a thread that evaluates does. The deleter, which may be NULL,
 * runs once the operation has been released and no expression needs it, and not if this call fails. */
tarry_custom *tarry_custom_create_with_host(const char *name, int count, const char *const *names,
                                            const tarry_dtype *dtypes, tarry_dtype result, const char *body,
                                            tarry_host_function host, bool threaded, tarry_deleter deleter,
                                            void *context);

/* Expressions recorded from it stay valid. NULL does nothing. */
void tarry_custom_release(tarry_custom *custom);

/* Records the operation. Operands broadcast, and each must promote to its declared dtype. On the CPU, an
 * operation without a host function is an error. */
tarry_array *tarry_custom_apply(const tarry_custom *custom, int count, const tarry_array *const *operands);

#ifdef __cplusplus
}
#endif
#endif
