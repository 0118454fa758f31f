/* The soak's random steps, on a few small arrays whose values are mirrored on the host. */
#pragma once

#include <tarry/tarry.h>

enum { SIDE = 8, SLOTS = 8, LARGE = 1 << 20 };

typedef struct slot {
    tarry_array *array;
    bool pending;
    uint32_t values[SIDE][SIDE];
} slot;

/* What one thread works on, and hands to the next. */
typedef struct world {
    uint64_t random;
    int64_t operations; /* calls that make, write, read or order something; releases do not count */
    tarry_stream *stream;
    slot slots[SLOTS];
    int64_t *large; /* a host buffer of LARGE elements */
} world;

/* Takes steps on the calling thread until the count of operations reaches `end`. A failed call or a wrong
 * value ends the process. */
void world_advance(world *w, int64_t end);

/* Leaves the same kernels loaded each time, since one may take megabytes more than another. No other thread
 * may be at work. */
void world_settle(world *w);

void world_clear(world *w);
