/* Faults while products and convolutions are recorded and evaluated. */
#include "trial.h"

FaultTest(contractions_survive_faults) {
    tarry_array *v, *m, *sums, *smoothed;
    ATTEMPT(v = plain_row(INTS(1, 2)));
    trial_watch(v, INTS(1, 2));
    ATTEMPT(m = tarry_tensordot(v, v, 0, NULL, 0, NULL));
    ATTEMPT(sums = tarry_einsum("ii,ij,k->j", 3, (const tarry_array *[]){m, m, v}));
    ATTEMPT(smoothed = tarry_correlate(sums, v, TARRY_CONVOLUTION_FULL));
    ATTEMPT_READ(smoothed, INTS(54, 135, 54));
}

FaultTest(a_product_by_a_library_survives_faults) {
    enum { SIDE = 104 };
    tarry_array *v = plain_row(INTS(1, 2)), *m, *square;
    ATTEMPT(m = tarry_cast(tarry_tile(v, TARRY_DIMS(SIDE, SIDE / 2)), TARRY_FLOAT32));
    ATTEMPT(square = tarry_matmul(m, m));
    ATTEMPT_READ(tarry_slice(square, TARRY_DIMS(0, 1, 1, 0, 2, 1)), INTS(3 * SIDE / 2, 3 * SIDE));
}
