/* Threads that share loaded kernels, a custom operation and a module. */
#include <stdatomic.h>
#include <stdlib.h>

#include "crowd.h"

static int64_t kernels_loaded(void) {
    return tarry_stats(TARRY_STAT_COMPILES) + tarry_stats(TARRY_STAT_DISK_CACHE_HITS);
}

/* A borrowed kernel is never evicted, so there must be more kernels than threads. */
enum { LENGTHS = CROWD + 1 };

/* Each length of chain is another kernel. The results are read late, so that their launches stay queued. */
static void run_chains(int number) {
    enum { ROUNDS = 4 * LENGTHS };
    tarry_array *x = plain_row(INTS(0, number)), *results[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        results[round] = x;
        for (int step = 0; step <= (number + round) % LENGTHS; step++)
            results[round] = tarry_add(results[round], tarry_int(10));
        require_ok(tarry_eval(results[round]));
    }
    for (int round = 0; round < ROUNDS; round++) {
        int added = 10 + 10 * ((number + round) % LENGTHS);
        require_ints(results[round], INTS(added, number + added));
    }
}

PlainTest(threads_evict_the_kernels_that_others_are_launching) {
    setenv("TARRY_CACHE_KERNELS", "1", 1);
    plain_need_gpu();
    crowd_run(CROWD, true, run_chains);
    require(kernels_loaded() > LENGTHS);
}

static atomic_int deletions;

static int add_five(void *context, int64_t count, void *results, const void *const *operands) {
    (void)context;
    for (int64_t i = 0; i < count; i++)
        ((int32_t *)results)[i] = ((const int32_t *)operands[0])[i] + 5;
    return 0;
}

static void count_deletion(void *counter) { ++*(atomic_int *)counter; }

static tarry_array *applied;

static void read_applied(int number) {
    require(number % 2 || tarry_eval(applied) == TARRY_OK);
    require_ints(applied, INTS(6, 7));
}

PlainTest(a_custom_operation_lasts_until_every_thread_has_run_it) {
    enum { ROUNDS = 20 };
    tarry_array *x = plain_row(INTS(1, 2));
    for (int round = 0; round < ROUNDS; round++) {
        tarry_custom *custom = tarry_custom_create_with_host(
            "five more", 1, (const char *[]){"x"}, (tarry_dtype[]){TARRY_INT32}, TARRY_INT32, "return x + 5;",
            add_five, true, count_deletion, &deletions);
        applied = tarry_custom_apply(custom, 1, (const tarry_array *[]){x});
        tarry_custom_release(custom);
        crowd_run(CROWD, true, read_applied);
        tarry_release(applied);
    }
    require(deletions == ROUNDS);
    tarry_release(x);
}

enum { LAUNCHES = 20 };
static tarry_module *module;

static void count_launches(int number) {
    tarry_kernel *kernel = tarry_module_kernel(module, "count", "int32*");
    tarry_array *own = plain_row(INTS(number));
    require(tarry_module_symbol(module, "launches", TARRY_INT32, TARRY_DIMS(1)));
    for (int round = 0; round < LAUNCHES; round++)
        require_ok(tarry_launch(kernel, TARRY_DIMS(1), TARRY_DIMS(1), 0, 1, (const void *[]){own}));
    require_ints(own, INTS(number + LAUNCHES));
    tarry_kernel_release(kernel);
}

PlainTest(threads_launch_the_kernels_of_one_module) {
    plain_need_gpu();
    module = tarry_module_compile(
        tarry_current_device(),
        "__device__ int launches[1];\n"
        "extern \"C\" __global__ void count(int *own) { ++*own; atomicAdd(launches, 1); }\n",
        0, NULL);
    crowd_run(CROWD, true, count_launches);
    tarry_array *launches = tarry_module_symbol(module, "launches", TARRY_INT32, TARRY_DIMS(1));
    tarry_module_release(module);
    require_ints(launches, INTS(CROWD * LAUNCHES));
    tarry_release(launches);
    require_ok(tarry_synchronize());
}
