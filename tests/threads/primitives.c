/* Sorts, scans, scatters and selections of one pending array, from several threads at once. */
#include "crowd.h"

static tarry_array *shared;

static void rearrange(int k) {
    for (int turn = 0; turn < 5; turn++) {
        tarry_array *own = tarry_add(shared, tarry_int(k)), *order = tarry_argsort(shared, 0, false);
        tarry_array *sorted = tarry_sort(own, 0, false);
        require_ints(tarry_put_along_axis(shared, order, 0, sorted, TARRY_COMBINE_ADD, TARRY_INDEX_WRAP),
                     INTS(6 + k, 2 + k, 8 + k, 4 + k));
        require_ints(tarry_cumulative_max(own, 0, false), INTS(3 + k, 3 + k, 4 + k, 4 + k));
        require_ints(tarry_compress(own, tarry_greater(shared, tarry_int(2)), 0), INTS(3 + k, 4 + k));
    }
}

PlainTest(threads_sort_scan_scatter_and_select_one_pending_array) {
    tarry_scope scope = tarry_scope_open();
    shared = tarry_negative(plain_row(INTS(-3, -1, -4, -2)));
    crowd_run(CROWD, true, rearrange);
    tarry_scope_close(scope);
}
