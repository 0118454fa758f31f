/* Storing the values and the outcome of one large matrix after cuSOLVER's calls, in one block. */
#include "linalg/numbers.h"

extern "C" __global__ void __launch_bounds__(LINALG_THREADS) tarry_kernel(const linalg_ending e) {
    for (int i = threadIdx.x; e.values && i < e.value_parts; i += LINALG_THREADS) {
        const int row = i >> IS_COMPLEX;
        const R part =
            ((const R *)e.from)[e.pivots ? (row * e.diagonal_step << IS_COMPLEX) + (i & IS_COMPLEX) : i];
        ((R *)e.values)[i] = e.reports->not_finite                  ? NOT_A_NUMBER
                             : e.pivots && e.pivots[row] != row + 1 ? -part
                                                                    : part;
    }
    if (e.outcome && !threadIdx.x)
        *e.outcome = e.reports->not_finite                      ? e.outcome_if_not_finite
                     : e.reports->info || e.reports->later_info ? LINALG_FAILED
                                                                : LINALG_DONE;
}
