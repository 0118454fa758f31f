/* The header of a .npy file: a magic string, a version, a length, and a Python dictionary. */
#pragma once

#include <stdio.h>
#include <tarry/array.h>

typedef struct npy_header {
    tarry_dtype dtype;
    bool swapped; /* the byte order is not the host's */
    bool column_major;
    int rank;
    int64_t shape[TARRY_MAX_RANK];
} npy_header;

/* Reads and checks a header, leaving `file` at the first element. `path` is for messages. */
tarry_status npy_header_read(FILE *file, const char *path, npy_header *header);

/* Reads exactly `bytes`, which are the file's `part`. */
tarry_status npy_read(FILE *file, const char *path, const char *part, void *out, size_t bytes);

/* Writes the header that NumPy would for a row-major array, and returns its length.
 * Fails with 0 if the format lacks the dtype. */
enum { NPY_HEADER_CAPACITY = 1024 };
size_t npy_header_format(tarry_dtype dtype, int rank, const int64_t *shape, char out[NPY_HEADER_CAPACITY]);
