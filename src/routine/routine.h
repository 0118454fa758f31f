/* Programs made ready to run on one device, as one step. A routine holds no address and no custom operation.
 * It never changes once its last program has been added, so threads may share it.
 *
 * In the calls below, `scalars` has the scalar words of its programs, one after another, or is NULL for those
 * that they were built with. `customs` lists their custom operations in the same way, each with the identity
 * of the one that it was built with, and may be NULL only if there are none. */
#pragma once

#include <stdio.h>

#include "gpu/gpu.h"
#include "jit/program/program.h"
#include "library/table.h"

typedef struct routine routine;
struct gpu_graph;

/* Plans a simplified program for a GPU, or for the CPU if `g` is NULL, and keeps a compact copy. It may
 * change `p`, and compiles nothing. Fails with NULL. */
routine *routine_new(gpu *g, program *p);

/* The same for a library call, which takes no scalars and is never packed. */
routine *routine_new_call(const library_call *call);

void routine_free(routine *r);

/* Whether a program may share a launch, by its form alone: it has no reduction, scatter or custom operation,
 * and is not watched. */
bool routine_can_pack(const program *p);

/* Adds a small program to the launch, which must not touch memory that the others write, nor write what they
 * read. It may change `p`. False, with the routine as it was and no error recorded, if it or the routine's
 * first cannot share a launch, or there is no room or no memory. */
bool routine_pack(routine *r, program *p);

/* The host memory that it takes. */
size_t routine_size(const routine *r);

/* The device memory that a run needs, which the caller allocates. If it is optional, a run that is given NULL
 * takes a slower way. */
int64_t routine_scratch_bytes(const routine *r);
bool routine_scratch_is_optional(const routine *r);

/* The same just before a run, when a library can be asked what it needs. Fails with -1. */
int64_t routine_measure_scratch(const routine *r, native_stream stream, char *const *addresses);

/* Whether a run would first have to build a kernel, and building it ahead of time. The scalars decide only
 * whether a fill is a memset. */
bool routine_needs_compiling(const routine *r, const uint64_t *scalars);
tarry_status routine_compile(const routine *r, const uint64_t *scalars, const tarry_custom *const *customs);

/* Queues it on a GPU's stream, or runs it on the CPU, with addresses[i] for each buffer i. It counts as one
 * launch, and writes TARRY_TRACE's lines. */
tarry_status routine_run(const routine *r, native_stream stream, char *const *addresses,
                         const uint64_t *scalars, const tarry_custom *const *customs, void *scratch);

/* How many launches it would give a graph; 0 if it is anything but kernels. The other two are for those that
 * are: whether a run would now be interpreted, and a run that waits for its kernels and leaves them to a
 * graph. */
int routine_count_graph_launches(const routine *r, const uint64_t *scalars);
bool routine_is_interpreted(const routine *r);
tarry_status routine_add_to_graph(const routine *r, struct gpu_graph *graph, char *const *addresses,
                                  const uint64_t *scalars, const tarry_custom *const *customs, char *scratch);

/* Writes a line for each launch of a run, and if asked each kernel's source. */
tarry_status routine_describe(const routine *r, const uint64_t *scalars, const tarry_custom *const *customs,
                              FILE *out, const char *prefix, bool with_source);
