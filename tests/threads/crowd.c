/* The threads of a crowd. */
#include "crowd.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

static _Thread_local uint32_t dice; /* 0 outside a crowd */

typedef int unlock_function(pthread_mutex_t *);

/* ThreadSanitizer's, else the C library's. crowd_run finds it before it starts any thread. */
static unlock_function *next_unlock(void) {
    static unlock_function *next;
    if (!next && !(next = (unlock_function *)dlsym(RTLD_DEFAULT, "__interceptor_pthread_mutex_unlock")))
        next = (unlock_function *)dlsym(RTLD_NEXT, "pthread_mutex_unlock");
    return next;
}

/* Members often pause as they drop a lock. On few cores each would otherwise finish before the next began,
 * and the locks would order all that they did. */
int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    int result = next_unlock()(mutex);
    dice *= 747796405;
    if (dice >> 28 == 1)
        usleep(1);
    return result;
}

typedef struct member {
    pthread_t thread;
    int number;
    uint32_t seed;
    bool own_stream;
    void (*body)(int number);
    pthread_barrier_t *start;
} member;

static void *run_member(void *argument) {
    const member *m = argument;
    dice = m->seed;
    pthread_barrier_wait(m->start);
    tarry_stream *stream = m->own_stream ? tarry_stream_create(tarry_current_device()) : NULL;
    require(!m->own_stream || tarry_set_stream(stream) == TARRY_OK);
    tarry_scope scope = tarry_scope_open();
    m->body(m->number);
    require_ok(tarry_scope_close(scope));
    tarry_stream_release(stream);
    return NULL;
}

void crowd_run(int count, bool own_streams, void (*body)(int number)) {
    static uint32_t seeds = 1;
    member members[CROWD_MOST];
    pthread_barrier_t start;
    require(next_unlock());
    require(count <= CROWD_MOST && pthread_barrier_init(&start, NULL, count) == 0);
    for (int i = 0; i < count; i++) {
        members[i] = (member){.number = i, .own_stream = own_streams && i % 2, .body = body, .start = &start};
        members[i].seed = seeds += 2;
        require(pthread_create(&members[i].thread, NULL, run_member, &members[i]) == 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(members[i].thread, NULL);
    pthread_barrier_destroy(&start);
}
