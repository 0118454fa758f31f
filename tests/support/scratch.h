/* A folder of its own for a test that makes files. Give these to Criterion as .init and .fini. */
#pragma once

#include <stddef.h>

/* Makes a temporary folder the working directory; and removes it with all that it holds. */
void scratch_enter(void);
void scratch_leave(void);

void scratch_write(const char *path, const void *data, size_t bytes);

/* Reads all of a file, which must be shorter than `capacity`, and puts a zero after it. Returns its length.
 */
size_t scratch_read(const char *path, void *out, size_t capacity);
