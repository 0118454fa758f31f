/* The GPU back end across fork and exit. */
#include "support/check.h"
#include "support/child.h"

static const int32_t values[] = {3, 4};
static tarry_array *stored, *pending;

static tarry_array *upload(void) { return tarry_from_host(values, TARRY_INT32, TARRY_DIMS(2)); }

static void require_square(void) {
    tarry_scope scope = tarry_scope_open();
    int32_t squares[2] = {0};
    child_require(tarry_to_host(tarry_square(upload()), TARRY_INT32, squares, sizeof squares) == TARRY_OK);
    child_require(squares[0] == 9 && squares[1] == 16);
    tarry_scope_close(scope);
}

Test(process, a_child_forked_before_any_use_has_the_gpu) { check_child_succeeds(require_square); }

static void require_fork_error(void) {
    child_require(tarry_last_status() == TARRY_ERROR_DEVICE && strstr(tarry_last_error(), "fork"));
    tarry_clear_error();
}

static void carry_on_after_fork(void) {
    int32_t value;
    child_require(!upload());
    require_fork_error();
    child_require(tarry_get_scalar(stored, TARRY_INT32, &value));
    require_fork_error();
    child_require(tarry_eval(pending));
    require_fork_error();
    tarry_release(pending);
    tarry_release(stored);

    child_require(tarry_set_device(tarry_device_get("cpu")) == TARRY_OK);
    require_square();
    child_require(tarry_synchronize() == TARRY_OK);
}

ScopedTest(process, a_child_forked_after_use_gets_an_error_and_keeps_the_cpu) {
    stored = tarry_square(upload());
    check_ok(tarry_eval(stored));
    pending = tarry_square(stored);
    check_child_succeeds(carry_on_after_fork);
    check_array(pending, TARRY_INT32, TARRY_DIMS(2), VALUES(81, 256));
}

static void release_at_exit(void) {
    tarry_release(pending);
    tarry_release(stored);
    child_require(tarry_stats(TARRY_STAT_BYTES_IN_USE) == 0);
}

/* The handler is registered before the driver is loaded, so it runs after any that the driver registers. */
static void exit_with_work_in_flight(void) {
    atexit(release_at_exit);
    tarry_scope scope = tarry_scope_open();
    stored = tarry_keep(tarry_square(tarry_broadcast_to(upload(), TARRY_DIMS(4096, 2))));
    child_require(tarry_eval(stored) == TARRY_OK);
    pending = tarry_keep(tarry_square(stored));
    tarry_scope_close(scope);
    exit(0);
}

Test(process, handles_can_be_released_from_an_exit_handler) {
    static child children[10]; /* side by side, since each takes a while to start the driver */
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 10; i++)
            child_start(&children[i], exit_with_work_in_flight);
        for (int i = 0; i < 10; i++)
            check_child_succeeded(&children[i]);
    }
}
