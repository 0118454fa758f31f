/* A copy: elements from any memory to any other, converted on the way. It knows nothing of the graph, and its
 * functions need every lock dropped. */
#pragma once

#include "memory/allocate.h"

/* The elements data[sum(index * stride)]. */
typedef struct copy_side {
    char *data;
    tarry_dtype dtype;
    tarry_stream *stream;     /* where its GPU's share of the work goes; NULL if it is the host's */
    tarry_memory_kind memory; /* of the host's */
    int64_t strides[TARRY_MAX_RANK];
} copy_side;

/* The shape is not empty, the cast is legal, and the sides do not overlap. A bool may be any byte. */
typedef struct copy {
    int rank;
    int64_t shape[TARRY_MAX_RANK];
    copy_side to, from;
} copy;

/* Carries it out in the order of its streams. It has finished with pageable memory when it returns. It may
 * rearrange the axes, and may return MEMORY_SHORT or be interrupted, having written nothing. */
tarry_status copy_run(copy *c);

/* A GPU that it involves, or else the CPU. */
tarry_device *copy_device(const copy *c);

/* The same where one processor reaches both sides: the GPU of `stream`, or for NULL the host. */
tarry_status copy_directly(const copy *c, tarry_stream *stream);

/* One between host memory that is not counted as a launch, and is on the calling thread if it is dense. */
tarry_status copy_quietly(const copy *c);

/* Between a dense side on a GPU and pageable memory, through pinned buffers of the GPU side's dtype. */
enum { COPY_STAGING_BYTES = 32 << 20 }; /* of all the buffers */
tarry_status copy_staged(const copy *c);

/* A download of that kind, of a few bytes, whose wait may be interrupted. It has then written nothing. */
enum { COPY_FETCH_BYTES = 256 << 10 };
tarry_status copy_fetch(const copy *c);

/* Orders the axes as one of its sides lies in memory, walking forwards, and merges what can be merged. */
void copy_arrange(copy *c, const copy_side *leader);

/* A copy is cut into parts of at most `most` elements, each a run of the row-major order. */
int64_t copy_part_count(const copy *c, int64_t most);
void copy_part(const copy *c, int64_t most, int64_t number, copy *part);

/* Makes one of its sides row-major memory. */
void copy_set_side(const copy *c, copy_side *side, void *data, tarry_dtype dtype, tarry_stream *stream);

static inline bool copy_is_dense(const copy *c, const copy_side *side) {
    return shape_is_dense(c->rank, c->shape, side->strides);
}

static inline size_t copy_bytes(const copy *c, const copy_side *side) {
    return (size_t)(shape_size(c->rank, c->shape) * dtypes[side->dtype].size);
}

/* Whether it moves bytes as they are. */
static inline bool copy_is_plain(const copy *c) {
    return c->to.dtype == c->from.dtype && c->to.dtype != TARRY_BOOL && copy_is_dense(c, &c->to) &&
           copy_is_dense(c, &c->from);
}
