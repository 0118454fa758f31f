/* Library calls: operations that are not one loop. Each is a row of one table, and runs as one step on
 * operands that are in memory. A new one is a row here and a file with its functions. */
#pragma once

#include "gpu/gpu.h"

/* X(constant, name). The row is `library_<name>`. */
#define LIBRARY_FUNCTIONS(X)      \
    X(LIBRARY_SORT, sort)         \
    X(LIBRARY_SEARCH, search)     \
    X(LIBRARY_RUN_SUMS, run_sums) \
    X(LIBRARY_PRODUCT, product)   \
    X(LIBRARY_SOLVE, solve)       \
    X(LIBRARY_INV, inv)           \
    X(LIBRARY_DET, det)           \
    X(LIBRARY_CHOLESKY, cholesky) \
    X(LIBRARY_QR, qr)             \
    X(LIBRARY_EIGH, eigh)         \
    X(LIBRARY_EIG, eig)           \
    X(LIBRARY_SVD, svd)           \
    X(LIBRARY_FFT, fft)           \
    X(LIBRARY_CONVOLUTION, convolution)

#define LIBRARY_CONSTANT(constant, name) constant,
typedef enum library_function { LIBRARY_FUNCTIONS(LIBRARY_CONSTANT) } library_function;

enum {
    LIBRARY_MAX_OPERANDS = 3,
    LIBRARY_MAX_RESULTS = 4,
    LIBRARY_MAX_KERNELS = 2,
    LIBRARY_SOURCE_BYTES = 256
};

/* An operand or a result: buffer[offset + sum(coordinate * stride)]. Results are dense. */
typedef struct library_array {
    tarry_dtype dtype;
    int rank, buffer;
    int64_t size; /* 0 for a result that is not wanted */
    int64_t offset, shape[TARRY_MAX_RANK], strides[TARRY_MAX_RANK];
} library_array;

/* All of a call but its addresses. */
typedef struct library_call {
    library_function function;
    uint16_t settings; /* the row's own */
    gpu *gpu;          /* NULL on the CPU */
    bool in_place;     /* operand 0 may be overwritten, and result 0 takes its memory */
    library_array operands[LIBRARY_MAX_OPERANDS], results[LIBRARY_MAX_RESULTS];
} library_call;

/* What a run is given. A result that is not wanted is NULL. */
typedef struct library_run {
    char *operands[LIBRARY_MAX_OPERANDS], *results[LIBRARY_MAX_RESULTS], *scratch;
    native_stream stream;
    native_function kernels[LIBRARY_MAX_KERNELS];
} library_run;

/* A few definitions, and the inclusion of a file in kernels/. */
typedef char library_source[LIBRARY_SOURCE_BYTES];

/* Members that a row has no use for are NULL. */
typedef struct library_row {
    const char *name;

    /* Whether it takes an operand that is not dense as it lies. Any other is copied first. */
    bool (*accepts)(const library_call *call, int operand);

    /* Whether it can use the memory of a dense operand 0 that nothing else needs. */
    bool (*runs_in_place)(const library_call *call);

    int64_t (*scratch_bytes)(const library_call *call);

    /* Takes the place of that where only a vendor's library can tell. It is asked just before each run, on
     * the same thread and with no lock held, and is given the run's addresses. Fails with -1. */
    int64_t (*workspace_bytes)(const library_call *call, const library_run *run);

    /* Writes the sources of the kernels that a run on a GPU is to be given, and returns their number. */
    int (*write_kernels)(const library_call *call, library_source *sources);

    /* The first may stop halfway once interrupt_check says so. The second only queues the work. */
    tarry_status (*run_on_cpu)(const library_call *call, const library_run *run);
    tarry_status (*run_on_gpu)(const library_call *call, const library_run *run);
} library_row;

#define LIBRARY_DECLARATION(constant, name) extern const library_row library_##name;
LIBRARY_FUNCTIONS(LIBRARY_DECLARATION)

extern const library_row *const library_rows[];

/* Queues one of a run's kernels. Its one argument begins with a uint64_t, which is set to the number of the
 * launch's first block, since a large grid takes several launches. */
tarry_status library_launch(const library_call *call, const library_run *run, int kernel, int64_t blocks,
                            int threads, void *argument);
