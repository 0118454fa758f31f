/* The threads of a crowd. */
#include "crowd.h"

#include <pthread.h>

typedef struct member {
    pthread_t thread;
    int number;
    bool own_stream;
    void (*body)(int number);
    pthread_barrier_t *start;
} member;

static void *run_member(void *argument) {
    const member *m = argument;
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
    member members[CROWD_MOST];
    pthread_barrier_t start;
    require(count <= CROWD_MOST && pthread_barrier_init(&start, NULL, count) == 0);
    for (int i = 0; i < count; i++) {
        members[i] = (member){.number = i, .own_stream = own_streams && i % 2, .body = body, .start = &start};
        require(pthread_create(&members[i].thread, NULL, run_member, &members[i]) == 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(members[i].thread, NULL);
    pthread_barrier_destroy(&start);
}
