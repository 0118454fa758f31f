/* Small int32 arrays for literal cases, and the memory counters. */
#pragma once

#include <stdlib.h>

#include "support/check.h"

#define INTS(...) \
    tarry_from_host((int32_t[]){__VA_ARGS__}, TARRY_INT32, TARRY_DIMS(sizeof((int32_t[]){__VA_ARGS__}) / 4))

/* check_ints(x, TARRY_DIMS(2), VALUES(3, 4)) */
#define check_ints(x, ...) check_array(x, TARRY_INT32, __VA_ARGS__)

/* A stored array that holds 0, 1, 2, ... in row-major order, and that no other value reads. */
static inline tarry_array *counting(int rank, const int64_t *shape) {
    int64_t size = 1;
    for (int axis = 0; axis < rank; axis++)
        size *= shape[axis];
    int32_t *values = malloc(size * sizeof *values);
    for (int32_t i = 0; i < size; i++)
        values[i] = i;
    tarry_array *x = tarry_from_host(values, TARRY_INT32, rank, shape);
    free(values);
    return x;
}

static inline tarry_array *plus(const tarry_array *x, int64_t amount) {
    return tarry_add(x, tarry_int(amount));
}

/* One element, which must be readable: element(x, TARRY_DIMS(1, 2)) */
static inline double element(const tarry_array *x, int rank, const int64_t *index) {
    double value;
    check_ok(tarry_get_element(x, rank, index, TARRY_FLOAT64, &value));
    return value;
}

static inline int64_t bytes_in_use(void) { return tarry_stats(TARRY_STAT_BYTES_IN_USE); }

/* Runs statements, which must at no moment have more than `most` bytes in use beyond those before. */
#define check_allocates_at_most(most, ...)                                                \
    do {                                                                                  \
        int64_t bytes_before = bytes_in_use();                                            \
        tarry_reset_peak();                                                               \
        __VA_ARGS__;                                                                      \
        int64_t taken = tarry_stats(TARRY_STAT_PEAK_BYTES) - bytes_before;                \
        cr_assert_leq(taken, (int64_t)(most), "%lld bytes were taken", (long long)taken); \
    } while (0)

/* One step of a loop: *x becomes the expression, and all other handles made for it are released. */
#define advance(x, ...)                              \
    do {                                             \
        tarry_scope step_scope = tarry_scope_open(); \
        tarry_array *next = tarry_keep(__VA_ARGS__); \
        tarry_scope_close(step_scope);               \
        tarry_release(*(x));                         \
        *(x) = next;                                 \
    } while (0)

/* Adds up uploads of 64 MiB, dropping each handle. No more than eight of them are ever in memory. */
static inline void check_accumulation(int uploads) {
    enum { BYTES = 64 << 20, COUNT = BYTES / sizeof(double) };
    double *ones = malloc(BYTES);
    for (int i = 0; i < COUNT; i++)
        ones[i] = 1;
    tarry_array *sum = tarry_float(0);
    tarry_reset_peak();
    for (int i = 0; i < uploads; i++)
        advance(&sum, tarry_add(sum, tarry_from_host(ones, TARRY_FLOAT64, TARRY_DIMS(COUNT))));
    free(ones);
    cr_assert_leq(tarry_stats(TARRY_STAT_PEAK_BYTES), 8 * (int64_t)BYTES);
    cr_assert_eq(element(sum, TARRY_DIMS(-1)), uploads);
    tarry_release(sum);
}
