/* Freed blocks of a GPU's pool that no stream can be trusted to release in order.
 *
 * Another library may have queued work on exported memory before letting go of it, on streams that Tarry has
 * never seen or that no longer exist. And a stream that is being captured cannot take a release. Such blocks
 * are kept until the whole device has been waited for, which a release never does. Needs no lock. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

typedef struct quarantine {
    struct quarantined *_Atomic blocks;
    _Atomic int64_t bytes, count;
} quarantine;

struct tarry_device;

void quarantine_add(struct tarry_device *device, void *data, int64_t bytes);

/* Wait for the device and give the blocks back to its pool: if there are any, or if they repay the wait. */
void quarantine_flush(struct tarry_device *device);
void quarantine_flush_if_full(struct tarry_device *device);
