/* What macros cannot do to make a caller's module compile for the host. */
#pragma once

/* The text to compile, to be freed. It has the -D options as definitions, binds each `extern __shared__`
 * array to the library's one buffer, and has an entry for each kernel that is written `__global__ void
 * name(`. */
char *translate_module(const char *source, int option_count, const char *const *options);
