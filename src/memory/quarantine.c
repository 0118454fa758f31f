/* The list of blocks in quarantine. Threads push onto it, or take all of it. */
#include "memory/quarantine.h"

#include <stdlib.h>

#include "gpu/wait.h"
#include "memory/device.h"

/* Writing this share of an H100's memory takes 200 µs, and draining it 60. */
enum { DEVICE_SHARE = 128, MOST_BLOCKS = 4096 };

typedef struct quarantined {
    void *data;
    int64_t bytes;
    struct quarantined *next;
} quarantined;

/* This fails only once the device has, or at exit, and then there is nothing left to free. */
static void free_block(tarry_device *device, void *data) {
    gpu_try(device->gpu, pool_free, data, device->janitor.native);
}

void quarantine_add(tarry_device *device, void *data, int64_t bytes) {
    quarantine *q = &device->quarantine;
    quarantined *block = device_is_exiting ? NULL : malloc(sizeof *block);
    if (!block) {
        gpu_drain(device->gpu);
        free_block(device, data);
        return;
    }
    *block = (quarantined){data, bytes, q->blocks};
    q->bytes += bytes;
    q->count++;
    while (!atomic_compare_exchange_weak(&q->blocks, &block->next, block))
        continue;
}

void quarantine_flush(tarry_device *device) {
    quarantine *q = &device->quarantine;
    quarantined *block = atomic_exchange(&q->blocks, NULL);
    if (block)
        gpu_drain(device->gpu);
    for (quarantined *next; block; block = next) {
        next = block->next;
        free_block(device, block->data);
        q->bytes -= block->bytes;
        q->count--;
        free(block);
    }
}

void quarantine_flush_if_full(tarry_device *device) {
    const quarantine *q = &device->quarantine;
    if (q->bytes > device->total_bytes / DEVICE_SHARE || q->count > MOST_BLOCKS)
        quarantine_flush(device);
}
