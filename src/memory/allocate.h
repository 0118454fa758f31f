/* Taking memory from the system and the drivers, within each device's limit. */
#pragma once

#include <tarry/memory.h>

#include "memory/device.h"

/* A status that is not yet a failure, and has recorded none: memory ran out. Whoever gets it lets go of every
 * lock and pin, and calls memory_relieve. */
enum { MEMORY_SHORT = -1 };

/* Rounds up to whole words of 8 bytes, the most that a kernel reads at once beside the elements that it
 * needs. */
static inline int64_t memory_whole_words(int64_t bytes) {
    return (int64_t)(((uint64_t)bytes + 7) & ~(uint64_t)7);
}

/* Memory from the pool of the stream's device, in the stream's order, of whole words though only `bytes` are
 * counted. On the CPU it is host memory of just that size. */
tarry_status memory_allocate(void **data, int64_t bytes, tarry_stream *stream);
void memory_free(void *data, int64_t bytes, tarry_stream *stream);

/* Frees a GPU's memory on which outside code may have queued work; see memory/quarantine.h. */
void memory_free_exported(void *data, int64_t bytes, tarry_device *device);

/* Count memory that comes from elsewhere against a device's limit. A reservation is settled with the driver's
 * result for the allocation, and if that succeeded is later returned. */
tarry_status memory_reserve(tarry_device *device, int64_t bytes);
tarry_status memory_settle(tarry_device *device, int64_t bytes, const driver *d, int result);
void memory_return(tarry_device *device, int64_t bytes);

/* Gives a status back, but turns a failure into MEMORY_SHORT if the device's driver lacked memory for
 * something of its own, such as a kernel or a staging buffer. It stands once relief is `exhausted`. */
tarry_status memory_review(tarry_device *device, tarry_status status, bool exhausted);

/* Tries to make room after the thread's last shortage. Succeeds if the work is worth trying again, and
 * otherwise records the failure. `exhausted` starts as false, and is kept between the tries. */
tarry_status memory_relieve(bool *exhausted);
