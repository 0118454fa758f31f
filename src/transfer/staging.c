/* Streaming pageable memory through pinned buffers. Each thread borrows a pair of buffers, and converts
 * one while the other crosses the bus. All crossings go on the copy's own stream, which keeps its order. */
#include <stdlib.h>
#include <utlist.h>

#include "base/error.h"
#include "base/lock.h"
#include "base/workers.h"
#include "cpu/cpu.h"
#include "gpu/wait.h"
#include "transfer/copy.h"

enum {
    MOST_PAIRS = 16,
    BUFFER_BYTES = COPY_STAGING_BYTES / MOST_PAIRS / 2,
    SMALLEST_PART_BYTES = 256 << 10,
    PARTS_PER_PAIR = 8,
    PARTS_BEYOND_CACHE = 32
};

typedef struct buffer {
    char *data;
    const gpu *gpu;     /* the one that it is equipped for, or NULL */
    native_event event; /* after its last use */
} buffer;

typedef struct pair {
    buffer buffers[2];
    int turn;
    struct pair *next;
} pair;

/* Under LOCK_STAGING. Pairs get their memory on first use, and keep it. */
static pair pairs[MOST_PAIRS];
static pair *idle;
static int pairs_begun;

typedef struct staging {
    const copy *copy;
    tarry_stream *stream;
    int64_t part_elements, parts;
    _Atomic int64_t next_part;
    atomic_int result;
    atomic_int refusal; /* why some pair could not be equipped */
} staging;

static bool has_work(const staging *s) { return s->next_part < s->parts && s->result == DRIVER_OK; }

/* NULL if the other threads have done the work meanwhile. */
static pair *borrow_pair(const staging *s) {
    lock_take(LOCK_STAGING);
    while (has_work(s) && !idle && pairs_begun == MOST_PAIRS)
        lock_wait(LOCK_STAGING);
    pair *own = !has_work(s) ? NULL : idle ? idle : &pairs[pairs_begun++];
    if (own && own == idle)
        idle = own->next;
    lock_drop(LOCK_STAGING);
    return own;
}

/* One that lacks something is the last to be borrowed again. */
static void return_pair(pair *own, bool equipped) {
    lock_take(LOCK_STAGING);
    if (equipped)
        LL_PREPEND(idle, own);
    else
        LL_APPEND(idle, own);
    lock_wake(LOCK_STAGING);
    lock_drop(LOCK_STAGING);
}

static int await_buffer(const buffer *b) { return gpu_try(b->gpu, event_synchronize, b->event); }

/* Gives a buffer its memory, and an event of `g`. */
static int equip_buffer(buffer *b, const gpu *g) {
    if (b->gpu == g)
        return DRIVER_OK;
    if (b->gpu) {
        await_buffer(b);
        gpu_try(b->gpu, event_destroy, b->event);
    }
    void *data = b->data;
    int result =
        data ? DRIVER_OK : gpu_try(g, host_allocate, &data, BUFFER_BYTES, DRIVER_HOST_PORTABLE_MAPPED);
    if (result == DRIVER_OK) {
        b->data = data;
        result = gpu_try(g, event_create, &b->event, DRIVER_EVENT_UNTIMED);
    }
    b->gpu = result == DRIVER_OK ? g : NULL;
    return result;
}

/* The buffer's next user waits for the event alone, so if that cannot be recorded, this one waits. */
static int send(const staging *s, const buffer *b, void *to, const void *from, size_t bytes) {
    native_stream native = stream_native(s->stream);
    int result = gpu_try(b->gpu, copy, to, from, bytes, native);
    if (result == DRIVER_OK && gpu_try(b->gpu, event_record, b->event, native) != DRIVER_OK)
        result = gpu_try(b->gpu, stream_synchronize, native);
    return result;
}

/* Puts the buffer in place of the part's side on the GPU, and returns that side's address. */
static char *substitute(copy *part, const buffer *b) {
    copy_side *side = part->to.stream ? &part->to : &part->from;
    char *on_gpu = side->data;
    side->data = b->data;
    side->stream = NULL;
    return on_gpu;
}

static bool take_part(staging *s, copy *part) {
    int64_t number = s->result ? s->parts : s->next_part++;
    if (number < s->parts)
        copy_part(s->copy, s->part_elements, number, part);
    return number < s->parts;
}

static int convert(const staging *s, const copy *part) {
    if (s->parts < PARTS_BEYOND_CACHE || !copy_is_dense(part, &part->to) || !copy_is_dense(part, &part->from))
        return copy_quietly(part) ? DRIVER_UNCONVERTED : DRIVER_OK;
    cpu_convert_past_cache(part->to.data, part->to.dtype, part->from.data, part->from.dtype,
                           shape_size(part->rank, part->shape));
    return DRIVER_OK;
}

static int upload_parts(staging *s, pair *own) {
    int result = DRIVER_OK;
    for (copy part; !result && take_part(s, &part);) {
        buffer *b = &own->buffers[own->turn ^= 1];
        if ((result = await_buffer(b)))
            break;
        char *on_gpu = substitute(&part, b);
        if (!(result = convert(s, &part)))
            result = send(s, b, on_gpu, b->data, copy_bytes(&part, &part.to));
    }
    return result;
}

static int request_part(const staging *s, buffer *b, copy *part) {
    int result = await_buffer(b);
    if (result)
        return result;
    char *on_gpu = substitute(part, b);
    return send(s, b, b->data, on_gpu, copy_bytes(part, &part->from));
}

static int download_parts(staging *s, pair *own) {
    copy parts[2];
    bool coming[2] = {false, false};
    int result = DRIVER_OK, turn = 0;
    do {
        if ((coming[turn] = take_part(s, &parts[turn])))
            result = request_part(s, &own->buffers[turn], &parts[turn]);
        turn ^= 1;
        if (!result && coming[turn] && !(result = await_buffer(&own->buffers[turn])))
            result = convert(s, &parts[turn]);
    } while (!result && coming[!turn]);
    return result;
}

/* A pair gets all that it needs before it takes a part, so a shortage never leaves a copy half done. */
static void work_pair(void *context, int task) {
    (void)task;
    staging *s = context;
    pair *own = borrow_pair(s);
    if (!own)
        return;
    int refusal = equip_buffer(&own->buffers[0], s->stream->device->gpu);
    if (refusal || (refusal = equip_buffer(&own->buffers[1], s->stream->device->gpu)))
        s->refusal = refusal;
    int result = refusal ? DRIVER_OK : s->copy->to.stream ? upload_parts(s, own) : download_parts(s, own);
    if (result)
        s->result = result;
    return_pair(own, !refusal);
}

tarry_status copy_staged(const copy *c) {
    const copy_side *wire = c->to.stream ? &c->to : &c->from;
    const gpu *g = wire->stream->device->gpu;
    if (gpu_check_process(g))
        return error_status();
    int64_t threads = min64(workers_count(), MOST_PAIRS), part_bytes = BUFFER_BYTES;
    while (part_bytes > SMALLEST_PART_BYTES &&
           part_bytes * threads * PARTS_PER_PAIR > (int64_t)copy_bytes(c, wire))
        part_bytes /= 2;
    staging s = {.copy = c, .stream = wire->stream, .part_elements = part_bytes / dtypes[wire->dtype].size};
    s.parts = copy_part_count(c, s.part_elements);
    workers_run((int)min64(threads, s.parts), work_pair, &s);
    if (s.result == DRIVER_UNCONVERTED)
        return fail(TARRY_ERROR_MEMORY, "out of host memory for packing the elements");
    return driver_check(g->driver, has_work(&s) ? s.refusal : s.result, "staging a copy");
}

/* Only a wait that is given up needs an event, for the buffer's next user. */
static int fetch(const staging *s, const buffer *b, copy *part) {
    native_stream native = stream_native(s->stream);
    char *on_gpu = substitute(part, b);
    int result = gpu_await_event(b->gpu, b->event);
    if (result || (result = gpu_try(b->gpu, copy, b->data, on_gpu, copy_bytes(part, &part->from), native)))
        return result;
    result = gpu_await_stream(b->gpu, native);
    if (result == DRIVER_INTERRUPTED && gpu_try(b->gpu, event_record, b->event, native) != DRIVER_OK)
        gpu_try(b->gpu, stream_synchronize, native);
    return result;
}

tarry_status copy_fetch(const copy *c) {
    const gpu *g = c->from.stream->device->gpu;
    if (gpu_check_process(g))
        return error_status();
    const staging s = {.stream = c->from.stream, .parts = 1};
    pair *own = borrow_pair(&s);
    copy part = *c;
    int refusal = equip_buffer(&own->buffers[0], g);
    tarry_status status =
        driver_check(g->driver, refusal ? refusal : fetch(&s, &own->buffers[0], &part), "staging a copy");
    if (!status)
        status = copy_quietly(&part);
    return_pair(own, !refusal);
    return status;
}
