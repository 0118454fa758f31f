/* Each host allocation of a varied program is made to fail in turn. */
#include <criterion/criterion.h>
#include <errno.h>
#include <string.h>
#include <tarry/tarry.h>

static int until_failure = -1;
static bool arrays_are_short; /* it lasts, since the library tries again for an array's memory */

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void *__real_malloc(size_t bytes);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);

void *__wrap_malloc(size_t bytes) { return until_failure-- == 0 ? NULL : __real_malloc(bytes); }

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes) {
    arrays_are_short |= until_failure-- == 0;
    return arrays_are_short ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
}
// NOLINTEND(bugprone-reserved-identifier)

/* [[11, 31, 21, 41], [0, 1, 0, 0]] from x = [1, 2, 3, 4]. */
static tarry_array *expression(const tarry_array *x) {
    tarry_array *turned = tarry_permute_dims(tarry_reshape(x, TARRY_DIMS(2, 2)), TARRY_DIMS(1, 0));
    tarry_array *row = tarry_add(tarry_scale(tarry_reshape(turned, TARRY_DIMS(4)), 10), tarry_int(1));
    const tarry_array *pieces[9] = {tarry_expand_dims(row, 0)};
    for (int i = 1; i < 9; i++)
        pieces[i] = tarry_roll(tarry_eye(1, 4, 0, TARRY_INT32), 1, 1);
    tarry_array *range = tarry_arange(tarry_int(0), tarry_int(4), tarry_int(1), TARRY_INT32);
    tarry_array *spaced = tarry_linspace(tarry_int(0), tarry_int(3), 4, TARRY_INT32, true);
    tarry_array *zeros = tarry_tile(tarry_subtract(range, spaced), TARRY_DIMS(9, 1));
    tarry_array *sum = tarry_add(tarry_concat(9, pieces, 0), zeros);
    return tarry_eval_many(2, (const tarry_array *[]){sum, zeros})
               ? NULL
               : tarry_fit(sum, TARRY_DIMS(2, 4), tarry_int(0));
}

static tarry_status run_program(tarry_array *x, int32_t *out, bool *written) {
    tarry_array *y = expression(x);
    char *text = tarry_explain(y, TARRY_EXPLAIN_PLAN);
    tarry_status status = text ? TARRY_OK : tarry_last_status();
    tarry_free_text(text);
    if (!status)
        status = tarry_assign(x, TARRY_DIMS(0, 1, 1), tarry_slice_axis(x, 0, 3, 4, 1));
    *written = !status;
    return status ? status : tarry_to_host(y, TARRY_INT32, out, 8 * sizeof *out);
}

Test(allocation, any_failure_is_reported_and_changes_and_leaks_nothing) {
    int site = 0;
    for (bool failed = true; failed; site++) {
        tarry_scope scope = tarry_scope_open();
        tarry_array *x = tarry_from_host((int32_t[]){1, 2, 3, 4}, TARRY_INT32, TARRY_DIMS(4));
        int32_t out[8] = {0}, own[4];
        bool written;
        tarry_clear_error();
        until_failure = site;
        tarry_status status = run_program(x, out, &written);
        failed = until_failure < 0;
        until_failure = -1;
        arrays_are_short = false;
        cr_assert_eq(status, failed ? TARRY_ERROR_MEMORY : TARRY_OK, "allocation %d: %s", site,
                     tarry_last_error());
        cr_assert_eq(strstr(tarry_last_error(), "out of") != NULL, failed);
        if (!failed)
            cr_assert_arr_eq(out, ((int32_t[]){11, 31, 21, 41, 0, 1, 0, 0}), sizeof out);
        cr_assert_eq(tarry_to_host(x, TARRY_INT32, own, sizeof own), TARRY_OK);
        cr_assert_arr_eq(own, ((int32_t[]){written ? 4 : 1, 2, 3, 4}), sizeof own);
        tarry_scope_close(scope);
        cr_assert_eq(tarry_stats(TARRY_STAT_BYTES_IN_USE), 0, "after allocation %d", site);
    }
    cr_assert_gt(site, 100);
}
