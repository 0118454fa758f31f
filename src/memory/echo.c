/* The process's ring of words for echoes. Every device can write to it. */
#include "memory/echo.h"

#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/lock.h"

enum { WORDS = 64, WATCH_NANOSECONDS = 50000 };

/* A scalar that happens to equal this never seems to come, and its word is not used again. */
static const uint64_t vacant = 0xa5a5a5a5a5a5a5a5;

typedef struct echo_word {
    _Alignas(64) _Atomic uint64_t word;
    _Atomic echo use;
} echo_word;

static echo_word *ring;
static echo latest;

echo echo_begin(const gpu *g, char **address) {
    void *page = NULL;
    /* A forked child does not even have the page. */
    if (g->fork_count != lock_fork_count() ||
        (!ring && gpu_try(g, host_allocate, &page, WORDS * sizeof *ring, DRIVER_HOST_PORTABLE_MAPPED)))
        return 0;
    if (page)
        ring = memset(page, 0, WORDS * sizeof *ring);
    echo_word *own = &ring[++latest % WORDS];
    if (own->word == vacant) /* its last write is still to come */
        return 0;
    own->use = latest;
    own->word = vacant;
    *address = (char *)&own->word;
    return latest;
}

/* The use is read after the word, since a new one changes it first. */
bool echo_hear(echo e, uint64_t *word) {
    const echo_word *own = &ring[e % WORDS];
    for (int64_t end = clock_nanoseconds() + WATCH_NANOSECONDS;
         (*word = own->word) == vacant && own->use == e;)
        if (clock_nanoseconds() > end)
            return false;
    return own->use == e;
}
