/* Writing a file so that a failure leaves the old one as it was. */
#pragma once

#include <sys/uio.h>
#include <tarry/status.h>

/* Makes `parts`, one after another, the contents of `path`. A regular file is replaced in one step, behind
 * any symbolic links, and keeps its permissions; one that may not be written is an error. A pipe or a device
 * is written directly. */
tarry_status npy_output(const char *path, int count, const struct iovec *parts);
