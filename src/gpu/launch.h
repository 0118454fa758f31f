/* A kernel's launch, prepared once. A run only fills in its addresses and scalars. */
#pragma once

#include "gpu/graph.h"
#include "jit/plan/pack.h"

typedef struct gpu_launch {
    size_t size; /* of its allocation, which unless it is packed holds what it points to */
    kernel_key key;
    loop_shape shape;
    int threads;
    bool sliced, counts_arrivals;
    int64_t blocks;

    /* A reduction whose rows are split over `splits` blocks leaves partial results in this much scratch
     * memory, and is launched again on `merging_blocks` to merge them. If it `counts_arrivals`, its last
     * blocks may do that. */
    int64_t splits, partial_bytes, merging_blocks;

    int word_count, blank_count;
    const uint64_t *words;
    const argument_blank *blanks;
} gpu_launch;

/* Plans a simplified program, and may reorder its axes. The launch is to be freed. Fails with NULL. */
gpu_launch *gpu_launch_new(const gpu *g, program *p);

/* Makes it the launch of a pack instead, which it then points into. Call it again when the pack changes. */
void gpu_launch_use_pack(gpu_launch *l, const pack *k);

/* The form of a launch that is not packed. */
void gpu_launch_form(const gpu_launch *l, kernel_form *form);

/* The source of its kernel, given the one program as planning left it; to be freed. Fails with NULL. */
char *gpu_launch_source(const gpu_launch *l, const program *p);

/* What differs from one run to the next. */
typedef struct gpu_operands {
    char *const *addresses;
    const uint64_t *scalars; /* NULL keeps those that it was planned with */
    char *scratch;           /* the address of PROGRAM_SCRATCH */
    char *partials;
    gpu_graph *graph; /* if not NULL, it is given the launches, for the legacy stream */
} gpu_operands;

/* Queues it, given its kernel. */
tarry_status gpu_launch_queue(gpu *g, const gpu_launch *l, kernel *k, native_stream stream,
                              const gpu_operands *operands);
