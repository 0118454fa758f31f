/* The way that a copy takes between processors. Only dense runs cross the bus; where a GPU's side is not such
 * a run, a kernel packs or unpacks it through scratch memory of bounded size. */
#include "base/error.h"
#include "memory/moment.h"
#include "transfer/copy.h"

enum {
    SCRATCH_BYTES = 128 << 20,
    /* Up to here the driver's own staging is as quick as waking threads. */
    SMALL_BYTES = 1 << 20
};

static const copy_side *host_side(const copy *c) {
    return !c->to.stream ? &c->to : !c->from.stream ? &c->from : NULL;
}

static tarry_stream *first_stream(const copy *c) { return c->to.stream ? c->to.stream : c->from.stream; }

tarry_device *copy_device(const copy *c) { return first_stream(c) ? first_stream(c)->device : &device_cpu; }

static bool is_pinned(const copy_side *host) { return host && host->memory == TARRY_MEMORY_PINNED; }

/* The dtype that crosses the bus: a pinned side's, or else the narrower. If they have one size it is the
 * GPU's, which saves a kernel. */
static tarry_dtype wire_dtype(const copy *c) {
    const copy_side *host = host_side(c);
    if (is_pinned(host))
        return host->dtype;
    int widening = dtypes[c->to.dtype].size - dtypes[c->from.dtype].size;
    return widening > 0 || (widening == 0 && !c->to.stream) ? c->from.dtype : c->to.dtype;
}

/* Whether a side needs a kernel between it and the wire. */
static bool needs_scratch(const copy *c, const copy_side *side, tarry_dtype wire) {
    if (!side->stream)
        return false;
    /* Bools must become 0 or 1 on the way. Staging does that by itself; on any other route a kernel must. */
    const copy_side *host = host_side(c);
    bool tidies = c->to.dtype == TARRY_BOOL && c->from.dtype == TARRY_BOOL && (!host || is_pinned(host)) &&
                  side->stream == first_stream(c);
    return tidies || side->dtype != wire || !copy_is_dense(c, side);
}

/* With no peer access the driver goes through the host, and still does not block. */
static tarry_status cross_to_peer(const copy *c) {
    tarry_device *to = c->to.stream->device, *from = c->from.stream->device;
    uint64_t bit = (uint64_t)1 << to->gpu->device.ordinal;
    if (!(atomic_fetch_or(&from->peers, bit) & bit))
        gpu_try(from->gpu, pool_share, &from->gpu->device, &to->gpu->device);
    if (stream_follow(c->to.stream, c->from.stream) ||
        gpu_call(to->gpu, copy_peer, c->to.data, &to->gpu->device, c->from.data, &from->gpu->device,
                 copy_bytes(c, &c->to), stream_native(c->to.stream)))
        return error_status();
    return stream_follow(c->from.stream, c->to.stream);
}

static bool is_fetch(const copy *c) {
    return c->from.stream && !c->to.stream && !is_pinned(&c->to) &&
           shape_size(c->rank, c->shape) * dtypes[wire_dtype(c)].size <= COPY_FETCH_BYTES;
}

/* Each side on a GPU is dense, and has the wire's dtype. Only a `whole` copy may be interrupted. */
static tarry_status cross(const copy *c, bool whole) {
    const copy_side *host = host_side(c);
    if (!host)
        return cross_to_peer(c);
    if (whole && is_fetch(c))
        return copy_fetch(c);
    size_t bytes = copy_bytes(c, host);
    bool small = host->memory == TARRY_MEMORY_HOST && bytes <= SMALL_BYTES && copy_is_plain(c);
    if (!small && !is_pinned(host))
        return copy_staged(c);
    tarry_stream *stream = first_stream(c);
    tarry_status status =
        gpu_call(stream->device->gpu, copy, c->to.data, c->from.data, bytes, stream_native(stream));
    /* The driver has copied a pageable source, but does not promise to have finished writing. */
    return !status && small && host == &c->to ? stream_synchronize(stream) : status;
}

typedef struct scratch {
    tarry_dtype wire;
    bool whole;              /* the copy has one part */
    void *packed, *unpacked; /* on the source's GPU and on the destination's; NULL if not needed */
} scratch;

static tarry_status cross_part(copy *hop, const scratch *s) {
    copy pack = *hop, unpack = *hop;
    if (s->packed) {
        copy_set_side(hop, &hop->from, s->packed, s->wire, hop->from.stream);
        pack.to = hop->from;
    }
    if (s->unpacked) {
        copy_set_side(hop, &hop->to, s->unpacked, s->wire, hop->to.stream);
        unpack.from = hop->to;
    }
    if ((s->packed && copy_directly(&pack, pack.from.stream)) || cross(hop, s->whole))
        return error_status();
    return s->unpacked ? copy_directly(&unpack, unpack.to.stream) : TARRY_OK;
}

static tarry_status cross_by_scratch(const copy *c, tarry_dtype wire, bool packs, bool unpacks) {
    int64_t most = min64(shape_size(c->rank, c->shape), SCRATCH_BYTES / dtypes[wire].size);
    int64_t bytes = most * dtypes[wire].size, parts = copy_part_count(c, most);
    scratch s = {.wire = wire, .whole = parts == 1};
    tarry_status status = packs ? memory_allocate(&s.packed, bytes, c->from.stream) : TARRY_OK;
    if (!status && unpacks)
        status = memory_allocate(&s.unpacked, bytes, c->to.stream);
    for (int64_t i = 0; !status && i < parts; i++) {
        copy part;
        copy_part(c, most, i, &part);
        status = cross_part(&part, &s);
    }
    if (s.packed)
        memory_free(s.packed, bytes, c->from.stream);
    if (s.unpacked)
        memory_free(s.unpacked, bytes, c->to.stream);
    return status;
}

/* A kernel reads or writes the pinned side in place. Memory that was registered may have another address
 * there. */
static tarry_status copy_in_place(copy c) {
    copy_side *host = c.to.stream ? &c.from : &c.to;
    tarry_stream *stream = first_stream(&c);
    return gpu_call(stream->device->gpu, host_address, (void **)&host->data, host->data, 0)
               ? error_status()
               : copy_directly(&c, stream);
}

/* Whether the host will wait for the stream's earlier work. A large copy that has begun cannot be
 * interrupted. */
static bool blocks(const copy *c, const copy_side *host) {
    return host && !is_pinned(host) && first_stream(c) &&
           (host == &c->to || copy_bytes(c, host) > COPY_STAGING_BYTES);
}

tarry_status copy_run(copy *c) {
    /* A GPU rearranges far faster than the host, so the host's side sets the order. */
    const copy_side *host = host_side(c);
    copy_arrange(c, host ? host : &c->to);
    if (c->to.stream == c->from.stream)
        return copy_directly(c, first_stream(c));
    if (is_pinned(host) && !copy_is_dense(c, host))
        return copy_in_place(*c);
    if (blocks(c, host) && !is_fetch(c) && stream_watch(first_stream(c)))
        return error_status();
    tarry_dtype wire = wire_dtype(c);
    bool packs = needs_scratch(c, &c->from, wire), unpacks = needs_scratch(c, &c->to, wire);
    return packs || unpacks ? cross_by_scratch(c, wire, packs, unpacks) : cross(c, true);
}
