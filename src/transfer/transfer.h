/* Moving values between the caller's host memory and a device. Each function needs LOCK_GRAPH, drops it while
 * it copies or waits, and has finished with the host memory when it returns. */
#pragma once

#include "graph/node.h"

/* A leaf that holds a copy of dense host memory. The shape is not empty. Fails with NULL. */
node *transfer_upload(tarry_device *device, const void *data, tarry_dtype dtype, int rank,
                      const int64_t *shape);

/* Writes a held value that is not empty to dense host memory, cast to `as`. */
tarry_status transfer_download(node *value, tarry_dtype as, void *out);

/* The same for a value of one element, which is not stored. */
tarry_status transfer_element(node *value, tarry_dtype as, void *out);
