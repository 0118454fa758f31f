/* An operation runs on its operands' device, and they must have only one. */
#include "suite/arrays.h"

ScopedTest(operands, decide_the_device_and_may_not_disagree) {
    tarry_device *gpu = tarry_current_device();
    const char *words = naming_gpu("on cpu and the operation on");
    tarry_array *there = INTS(1, 2);
    check_ok(tarry_set_device(tarry_device_get("cpu")));
    tarry_array *here = INTS(3, 4);
    const tarry_array *both[] = {plus(there, 1), plus(here, 1)};
    cr_assert_eq(tarry_device_of(both[0]), gpu);
    check_fails(tarry_add(there, here), TARRY_ERROR_ARGUMENT, words);
    check_fails(tarry_concat(2, both, 0), TARRY_ERROR_ARGUMENT, words);
    check_launches(2, check_ok(tarry_eval_many(2, both)));
    check_ints(both[0], TARRY_DIMS(2), VALUES(2, 3));
    check_ints(both[1], TARRY_DIMS(2), VALUES(4, 5));
}
