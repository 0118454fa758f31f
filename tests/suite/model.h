/* An array beside a plain host copy of what it should hold. Each function does one thing to both: to the
 * array through the engine, and to the copy element by element. */
#pragma once

#include "support/check.h"

/* The dtype is an unsigned integer; or complex128, where value v stands for v + 2vj and can only be added. */
typedef struct model {
    tarry_array *array;
    tarry_dtype dtype;
    int rank;
    int64_t size, shape[TARRY_MAX_RANK];
    uint64_t *values; /* row-major; never changed once made, and kept until the round ends */
} model;

/* A number in [0, count), from a sequence that each round restarts. */
int64_t random_below(int64_t count);

/* Runs `body` in a scope, once per seed. TARRY_TEST_ROUNDS replaces the count and TARRY_TEST_SEED the first
 * seed, which a failure names. */
void run_rounds(int on_cpu, int on_gpu, void (*body)(void));

/* Stored random values, and a pending range. */
model model_random(tarry_dtype dtype, int rank, const int64_t *shape);
model model_range(tarry_dtype dtype, int64_t start, int64_t step, int64_t count);

model model_cast(model x, tarry_dtype to);
model model_apply(tarry_op op, model a, model b); /* add, subtract, multiply or bitwise_xor */
model model_slice(model x, int count, const int64_t *ranges);
model model_permute(model x, int rank, const int64_t *axes);
model model_reshape(model x, int rank, const int64_t *shape);
model model_broadcast(model x, int rank, const int64_t *shape);
model model_flip(model x, int axis);
model model_squeeze(model x, int axis);
model model_expand(model x, int axis);
model model_tile(model x, int rank, const int64_t *repetitions);
model model_roll(model x, int64_t shift, int axis);
model model_concat(int count, const model *pieces, int axis);
model model_stack(int count, const model *pieces, int axis);
model model_pad(model x, int count, const int64_t *widths, uint8_t fill);
model model_fit(model x, int rank, const int64_t *shape, uint8_t fill);
void model_assign(model *dst, int count, const int64_t *ranges, model src);

/* The engine agrees with the copy: on every element, or on the one at a row-major position. */
void check_model(model x);
void check_model_element(model x, int64_t position);

enum { MODEL_MOST_PIECES = 12 };
