/* A reduction on the CPU has the same bits whatever the number of threads. */
#include <sys/mman.h>

#include "support/check.h"
#include "support/child.h"

enum { ROWS = 1500, COLUMNS = 2003, RUNS = 4, RESULTS = 6 };

typedef float results[RESULTS][COLUMNS];
static results *current; /* shared with the child that fills it */

static void reduce_in_every_direction(void) {
    tarry_array *x = tarry_random_normal(5, TARRY_DIMS(ROWS, COLUMNS), TARRY_FLOAT32);
    child_require(tarry_eval(x) == TARRY_OK);
    const tarry_array *each[RESULTS] = {
        tarry_sum(x, TARRY_ALL_AXES, false),
        tarry_sum(x, TARRY_DIMS(0), false),
        tarry_sum(x, TARRY_DIMS(1), false),
        tarry_var(x, TARRY_ALL_AXES, 0, false),
        tarry_sum(tarry_reshape(x, TARRY_DIMS(-1, 3)), TARRY_DIMS(0), false),
        tarry_std(tarry_reshape(x, TARRY_DIMS(3, -1)), TARRY_DIMS(1), 0, false)};
    for (int i = 0; i < RESULTS; i++) {
        child_require(tarry_to_host(each[i], TARRY_FLOAT32, (*current)[i], sizeof(*current)[i]) == TARRY_OK);
        child_require((*current)[i][0] != 0);
    }
}

Test(reductions_threads, the_number_of_threads_changes_no_bit) {
    results *runs =
        mmap(NULL, RUNS * sizeof *runs, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(runs, MAP_FAILED);
    const char *const threads[RUNS] = {"1", "2", "3", "7"};
    for (int run = 0; run < RUNS; run++) {
        setenv("TARRY_THREADS", threads[run], 1);
        current = &runs[run];
        check_child_succeeds(reduce_in_every_direction);
        cr_assert_arr_eq(runs[run], runs[0], sizeof *runs, "%s threads give other bits", threads[run]);
    }
}
