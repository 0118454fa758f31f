/* Moving values between devices, and to and from the caller's host memory. Each function needs LOCK_GRAPH,
 * drops it while it copies or waits, and has finished with the caller's memory when it returns. */
#pragma once

#include "execute/execute.h"

/* A leaf that holds host memory, cast to `as`. The shape is not empty; NULL strides are dense. Fails with
 * NULL. */
node *transfer_upload(tarry_device *device, const void *data, tarry_dtype from, int rank,
                      const int64_t *shape, const int64_t *strides, tarry_dtype as);

/* Writes a held value that is not empty to dense host memory, cast to `as`. */
tarry_status transfer_download(node *value, tarry_dtype as, void *out);

/* The same for a value of one element, which is not stored. */
tarry_status transfer_element(node *value, tarry_dtype as, void *out);

/* The same for x reduced over all its axes. It takes over the hold on x, and fails if that is NULL. */
tarry_status transfer_reduced(reducer kind, node *x, tarry_dtype as, void *out);

/* Writes a held value that is not empty to storage on another device. A write to the host is complete. */
tarry_status transfer_into(node *value, const target *into);

/* A value on a device that is not its own. It takes over the hold, as in graph/build.h. */
node *transfer_to_device(node *value, tarry_device *device);
