/* Threads that share streams, staging buffers, the hook and the queue of deleters. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "crowd.h"

static tarry_stream *streams[2];
static tarry_event *event;

/* It ends with a shared stream still current. */
static void hop_between_streams(int number) {
    tarry_array *x = plain_row(INTS(number, 0));
    for (int round = 0; round < 50; round++) {
        tarry_stream *stream = tarry_stream_retain(streams[(number + round) % 2]);
        require_ok(tarry_set_stream(stream));
        require_ok(tarry_copy_into(x, tarry_add(x, tarry_int(1))));
        require_ok(tarry_event_record(event, stream));
        require_ok(tarry_stream_wait_event(streams[0], event));
        require_ok(round % 16 ? tarry_stream_wait_stream(stream, streams[1]) : tarry_synchronize());
        require(tarry_event_query(event) >= 0);
        tarry_stream_release(stream);
    }
    require_ints(x, INTS(number + 50, 50));
}

PlainTest(threads_share_streams_and_events) {
    for (int i = 0; i < 2; i++)
        streams[i] = tarry_stream_create(tarry_current_device());
    event = tarry_event_create(tarry_current_device());
    crowd_run(CROWD, false, hop_between_streams);
    tarry_event_release(event);
    for (int i = 0; i < 2; i++)
        tarry_stream_release(streams[i]);
}

static void make_round_trips(int number) {
    enum { STAGED = 150000 };
    int64_t *host = malloc(STAGED * sizeof *host);
    tarry_stream *stream = tarry_current_stream(tarry_current_device());
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < STAGED; i++)
            host[i] = i + number + round;
        void *memory;
        require_ok(tarry_alloc_async(&memory, STAGED * sizeof(int32_t), stream));
        require_ok(tarry_memcpy_async(memory, TARRY_INT32, host, TARRY_INT64, STAGED, stream));
        tarry_array *x = tarry_wrap(memory, tarry_current_device(), TARRY_INT32, TARRY_DIMS(STAGED), NULL,
                                    true, NULL, NULL);
        host[0] = host[STAGED - 1] = -1;
        require_ok(tarry_to_host(x, TARRY_INT64, host, STAGED * sizeof *host));
        for (int i = 0; i < STAGED; i++)
            require(host[i] == i + number + round);
        tarry_release(x);
        require_ok(tarry_free_async(memory, stream));
    }
    free(host);
}

PlainTest(threads_share_staging_buffers) {
    setenv("TARRY_THREADS", "3", 1);
    crowd_run(CROWD, true, make_round_trips);
}

enum { WRAPS = 50 };
static atomic_int deletions;

/* Work that had yet to run would read the spoilt bytes. */
static void spoil_and_free(void *memory) {
    require_ok(tarry_memset(memory, 0x7f, 8, tarry_default_stream(tarry_current_device())));
    require_ok(tarry_free(memory));
    deletions++;
}

static void wrap_and_drop(int number) {
    tarry_device *device = tarry_current_device();
    for (int round = 0; round < WRAPS; round++) {
        void *memory;
        require_ok(tarry_alloc(&memory, 8, TARRY_MEMORY_DEVICE, device));
        tarry_array *x =
            tarry_wrap(memory, device, TARRY_INT32, TARRY_DIMS(2), NULL, false, spoil_and_free, memory);
        require_ok(tarry_copy_into(x, plain_row(INTS(number, round))));
        tarry_array *y = tarry_add(x, tarry_int(1));
        tarry_release(x);
        require_ok(tarry_eval(y));
        require_ints(y, INTS(number + 1, round + 1));
    }
}

PlainTest(each_deleter_runs_once_after_its_last_use_on_whichever_thread) {
    crowd_run(CROWD, true, wrap_and_drop);
    require_ok(tarry_synchronize());
    require(deletions == CROWD * WRAPS);
}

/* A garbage collector's heap. */
enum { ROUNDS = 100, PAIR_BYTES = 8 };
static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static tarry_array *garbage[CROWD * ROUNDS];
static int garbage_count;

static void discard(tarry_array *x) {
    require(tarry_keep(x));
    pthread_mutex_lock(&heap_lock);
    garbage[garbage_count++] = x;
    pthread_mutex_unlock(&heap_lock);
}

static bool collect_one(void) {
    pthread_mutex_lock(&heap_lock);
    tarry_array *x = garbage_count ? garbage[--garbage_count] : NULL;
    pthread_mutex_unlock(&heap_lock);
    tarry_release(x);
    return x;
}

static void collect(tarry_device *device, int64_t bytes, void *context) {
    (void)device, (void)bytes, (void)context;
    collect_one();
}

/* There is room for far more than the threads hold, so the heap is never empty when memory is short. */
static void make_garbage(int number) {
    for (int round = 0; round < ROUNDS; round++) {
        tarry_array *x = plain_row(INTS(number, round));
        require_ints(x, INTS(number, round));
        discard(x);
    }
}

PlainTest(the_hook_keeps_many_threads_within_the_limit) {
    require_ok(tarry_set_memory_limit(tarry_current_device(), 8L * CROWD * PAIR_BYTES));
    tarry_set_memory_hook(collect, NULL);
    crowd_run(CROWD, true, make_garbage);
    require(garbage_count <= 8 * CROWD);
    while (collect_one())
        continue;
}

static tarry_array *rival;

static void take_the_room(int number) { rival = tarry_keep(plain_row(INTS(number, number))); }

static void collect_but_lose_the_first_race(tarry_device *device, int64_t bytes, void *context) {
    collect(device, bytes, context);
    if (!rival)
        crowd_run(1, false, take_the_room);
}

PlainTest(the_hook_runs_again_when_another_thread_takes_what_it_freed) {
    discard(plain_row(INTS(0, 0)));
    discard(plain_row(INTS(0, 0)));
    require_ok(tarry_set_memory_limit(tarry_current_device(), 2L * PAIR_BYTES));
    tarry_set_memory_hook(collect_but_lose_the_first_race, NULL);
    tarry_array *x = plain_row(INTS(1, 2));
    require_ints(x, INTS(1, 2));
    require(rival && !garbage_count);
    tarry_release(rival);
    tarry_release(x);
}
