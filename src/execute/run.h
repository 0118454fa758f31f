/* Running a schedule: binding a snapshot to it, allocating its buffers, ordering its steps on the current
 * stream, and giving the results to their nodes. Needs LOCK_GRAPH. */
#pragma once

#include "schedule/schedule.h"

/* Drops the lock meanwhile, which ends the snapshot's validity. May return MEMORY_SHORT, with the results of
 * the steps that ran stored. */
tarry_status run_snapshot(const snapshot *s);

/* One storage for several buffers. By buffer, `places` has each one's offset in bytes, or SLAB_APART. */
enum { SLAB_APART = -1 };
typedef struct slab {
    int64_t bytes; /* 0 if there is none */
    int64_t *places;

    /* If not NULL, one buffer is written here, and not in the storage that it is given. */
    char *diversion;
    int diverted;
} slab;

/* Runs a schedule that overwrites no slot, with no nodes: of the snapshot it takes the arena, the device, and
 * what is bound to the slots. Even if it fails, it gives a list by buffer, in which the caller releases each
 * storage beyond the slots. It drops the lock, and may return MEMORY_SHORT. */
tarry_status run_apart(schedule *made, const snapshot *s, const slab *shared, storage ***storages);

/* Whether a run is writing over one of a snapshot's slots, and waiting a while for it. The wait fails if that
 * run can never end. */
bool run_is_in_the_way(const snapshot *s);
tarry_status run_await(const snapshot *s);
