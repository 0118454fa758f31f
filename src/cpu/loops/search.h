/* Finding where in a row its extreme is. A row that holds a NaN has a NaN for its extreme. */
#pragma once

#include "cpu/loops/stamp.h"

#include "scalar/fold.h"

/* No index in this row of the block is lower. */
static inline i64 lowest_possible(const fold_block *b, int64_t row) {
    int64_t reach = (b->points - 1) * b->index_steps.point;
    return b->indices ? 0 : b->first_index + row * b->index_steps.row + min64(reach, 0);
}

#define IS_EXTREME(T, x) (((x) == extreme) | isnan_##T(x))

/* Whether a window of neighbours holds the extreme, which is a number. */
enum { WINDOW = 128 };
#define WINDOW_HOLDS(T, ...)                                                                    \
    INLINE bool window_holds_##T(const T *x, T extreme) {                                       \
        __typeof__(_Generic(extreme, f32 : (u32)0, f64 : (u64)0, default : extreme)) found = 0; \
        UNROLLED for (int i = 0; i < WINDOW; i++) found |= x[i] == extreme ? -1 : 0;            \
        return found;                                                                           \
    }
TYPES_REAL(WINDOW_HOLDS, )

/* How many of the points, which lie `step` apart, come before the first extreme, or after the last. */
#define POINTS_PASSED(T, ...)                                                                            \
    INLINE int points_passed_##T(const T *x, int64_t step, int points, bool last, T extreme) {           \
        int first = 0, end = points;                                                                     \
        while (step == 1 && end - first > WINDOW && !isnan_##T(extreme)) {                               \
            int window = last ? end - WINDOW : first;                                                    \
            bool holds = window_holds_##T(x + window, extreme);                                          \
            first = holds ? window : last ? first : window + WINDOW;                                     \
            end = holds ? window + WINDOW : last ? window : end;                                         \
        }                                                                                                \
        /* Inverting the numbers reverses their order. */                                                \
        u32 nearest = UINT32_MAX, invert = last ? INT32_MAX : 0;                                         \
        for (int i = first; i < end; i++)                                                                \
            nearest =                                                                                    \
                minimum_u32(nearest, ((u32)i ^ invert) | (IS_EXTREME(T, x[i * step]) ? 0 : UINT32_MAX)); \
        return last ? points - 1 - (int)(nearest ^ invert) : (int)nearest;                               \
    }
TYPES_REAL(POINTS_PASSED, )

/* The lowest index at which a row of the block has its extreme. */
#define LOWEST_INDEX(T, ...)                                                                              \
    static i64 lowest_index_##T(const fold_block *b, int64_t row, T extreme) {                            \
        int64_t step = b->value_steps.point, index_step = b->index_steps.point;                           \
        const T *x = (const T *)b->values + row * b->value_steps.row;                                     \
        if (!b->indices) {                                                                                \
            int passed = step == 1 ? points_passed_##T(x, 1, (int)b->points, index_step < 0, extreme)     \
                                   : points_passed_##T(x, step, (int)b->points, index_step < 0, extreme); \
            return lowest_possible(b, row) + passed * abs64(index_step);                                  \
        }                                                                                                 \
        const int64_t *indices = b->indices + row * b->index_steps.row;                                   \
        i64 lowest = HIGHEST_i64;                                                                         \
        for (int64_t i = 0; i < b->points; i++)                                                           \
            if (IS_EXTREME(T, x[i * step]))                                                               \
                lowest = minimum_i64(lowest, indices[i * index_step]);                                    \
        return lowest;                                                                                    \
    }
TYPES_REAL(LOWEST_INDEX, )
