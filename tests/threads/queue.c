/* Threads that share the interpreter, and the queue of compiles. */
#include <stdlib.h>

#include "crowd.h"

enum { LENGTHS = CROWD + 1, ROUNDS = 4 * LENGTHS };

static void run_chain(const tarry_array *x, int number, int length) {
    require_ints(plain_add_tens(x, length), INTS(10 * length, number + 10 * length));
}

/* Some wait for the whole queue now and then, so kernels take over while others still interpret. */
static void run_chains(int number) {
    tarry_array *x = plain_row(INTS(0, number));
    for (int round = 0; round < ROUNDS; round++) {
        run_chain(x, number, 1 + (number + round) % LENGTHS);
        require(number % 2 || round % LENGTHS || tarry_await_compiles() == TARRY_OK);
    }
}

PlainTest(threads_queue_each_kernel_once) {
    plain_need_interpreter();
    int64_t before = tarry_stats(TARRY_STAT_COMPILES);
    crowd_run(CROWD, true, run_chains);
    require_ok(tarry_await_compiles());
    require(tarry_stats(TARRY_STAT_COMPILES) == before + LENGTHS);
    int64_t interpreted = tarry_stats(TARRY_STAT_INTERPRETED);
    require(interpreted > LENGTHS);
    crowd_run(CROWD, true, run_chains);
    require(tarry_stats(TARRY_STAT_INTERPRETED) == interpreted);
}

/* A thread that must wait takes its kernel out of the queue, or from the thread that is compiling it. */
static void change_modes(int number) {
    static const tarry_gpu_mode modes[] = {TARRY_GPU_AUTO, TARRY_GPU_AUTO, TARRY_GPU_INTERPRET,
                                           TARRY_GPU_AUTO, TARRY_GPU_COMPILE};
    tarry_array *x = plain_row(INTS(0, number));
    for (int round = 0; round < ROUNDS; round++) {
        require(number || tarry_set_gpu_mode(modes[round % 5]) == TARRY_OK);
        run_chain(x, number, 1 + round / 4);
    }
}

PlainTest(the_mode_may_change_while_threads_run) {
    plain_need_interpreter();
    crowd_run(CROWD, true, change_modes);
    require_ok(tarry_await_compiles());
}
