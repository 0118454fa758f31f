/* Copying one large matrix to or from cuSOLVER's workspace, through tiles in shared memory. */
#include "linalg/numbers.h"

INLINE bool is_in_part(linalg_part part, i64 row, i64 column) {
    return part == LINALG_LOWER ? column <= row : part != LINALG_UPPER || row <= column;
}

/* Adjacent threads go the way in which a side's elements are closer together. */
INLINE bool runs_down(linalg_side side) {
    return max(side.row_step, -side.row_step) < max(side.column_step, -side.column_step);
}

extern "C" __global__ void __launch_bounds__(LINALG_THREADS) tarry_kernel(const linalg_copy c) {
    __shared__ T tile[LINALG_TILE][LINALG_TILE + 1];
    const u32 block = (u32)c.first_block + blockIdx.x, across = (c.columns - 1) / LINALG_TILE + 1;
    const i64 top = block / across * LINALG_TILE, left = block % across * LINALG_TILE;
    const int fast = threadIdx.x % LINALG_TILE;
    for (int slow = threadIdx.x / LINALG_TILE; slow < LINALG_TILE; slow += LINALG_THREADS / LINALG_TILE) {
        const int i = runs_down(c.from) ? fast : slow, j = fast + slow - i;
        const i64 row = top + i, column = left + j;
        T x = number((R)(row == column), 0);
        if (c.from.data && row < c.rows && column < c.columns && is_in_part(c.part, row, column))
            x = c.was_not_finite && *c.was_not_finite
                    ? number(NOT_A_NUMBER, 0)
                    : ((const T *)c.from.data)[row * c.from.row_step + column * c.from.column_step];
        if (c.not_finite && (c.keeps_infinities ? isnan(rough_magnitude(x)) : !is_finite(x)))
            *c.not_finite = 1, x = number(0, 0);
        tile[i][j] = x;
    }
    __syncthreads();
    for (int slow = threadIdx.x / LINALG_TILE; slow < LINALG_TILE; slow += LINALG_THREADS / LINALG_TILE) {
        const int i = runs_down(c.to) ? fast : slow, j = fast + slow - i;
        const i64 row = top + i, column = left + j;
        if (row < c.rows && column < c.columns)
            ((T *)c.to.data)[row * c.to.row_step + column * c.to.column_step] = tile[i][j];
    }
}
