/* Faults while a decomposition is recorded, run and checked. */
#include "trial.h"

FaultTest(solvers_survive_faults) {
    tarry_array *row, *a, *x, *values, *vectors;
    ATTEMPT(row = plain_row(INTS(0, 1, 1, 0, 1, 0, 0, 1)));
    trial_watch(row, INTS(0, 1, 1, 0, 1, 0, 0, 1));
    ATTEMPT(a = tarry_reshape(row, TARRY_DIMS(2, 2, 2)));
    ATTEMPT(x = tarry_solve(a, plain_row(INTS(5, 7)), 0));
    ATTEMPT_READ(x, INTS(7, 5, 5, 7));
    ATTEMPT(tarry_eigh(a, TARRY_LINALG_UNCHECKED, &values, &vectors));
    ATTEMPT_READ(values, INTS(-1, 1, 1, 1));
}

/* Too large for Tarry's own kernels and loops. */
FaultTest(a_library_that_solves_survives_faults) {
    enum { SIDE = 40 };
    tarry_array *b = tarry_tile(plain_row(INTS(5, 7)), TARRY_DIMS(SIDE / 2)), *x;
    tarry_array *reversal = tarry_flip(tarry_eye(SIDE, SIDE, 0, TARRY_FLOAT32), TARRY_DIMS(0));
    ATTEMPT(x = tarry_solve(reversal, b, 0));
    ATTEMPT_READ(tarry_slice(x, TARRY_DIMS(0, 2, 1)), INTS(7, 5));
}
