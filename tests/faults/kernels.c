/* Faults while kernels are built, in a caller's code, and in the device itself. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "fault.h"
#include "trial.h"

/* It has two kernels, which are built ahead, and each evicts the other. */
static void build_kernels(void) {
    tarry_array *x, *y;
    ATTEMPT(x = plain_row(INTS(1, 2)));
    trial_watch(x, INTS(1, 2));
    ATTEMPT(y = tarry_take(tarry_scale(x, 2), plain_row(INTS(1, 0)), 0, TARRY_INDEX_WRAP));
    ATTEMPT_READ(y, INTS(4, 2));
}

static void run_with_one_kernel(void) {
    setenv("TARRY_CACHE_KERNELS", "1", 1);
    plain_need_gpu();
    trials_run(build_kernels);
}

PlainTest(loading_from_the_disk_cache_survives_faults) { run_with_one_kernel(); }

PlainTest(compiling_survives_faults) {
    setenv("TARRY_CACHE_BYTES", "0", 1);
    run_with_one_kernel();
}

static void settle(void *unused) {
    (void)unused;
    trial_deleters_owed--;
}

static int add_five(void *context, int64_t count, void *results, const void *const *operands) {
    (void)context;
    for (int64_t i = 0; i < count; i++)
        ((int32_t *)results)[i] = ((const int32_t *)operands[0])[i] + 5;
    return 0;
}

FaultTest(custom_operations_survive_faults) {
    tarry_custom *custom;
    ATTEMPT(custom = tarry_custom_create_with_host("add five", 1, (const char *[]){"x"},
                                                   (tarry_dtype[]){TARRY_INT32}, TARRY_INT32, "return x + 5;",
                                                   add_five, false, settle, NULL));
    trial_deleters_owed++;
    DEFER(tarry_custom_release, custom);
    tarry_array *y;
    ATTEMPT(y = tarry_custom_apply(custom, 1, (const tarry_array *[]){plain_row(INTS(1, 2))}));
    trial_watch(y, INTS(6, 7));
    ATTEMPT_READ(y, INTS(6, 7));
}

static void launch_module(void) {
    static const char source[] = "__device__ int offset[1];\n"
                                 "extern \"C\" __global__ void add(int *to, const int *from) {\n"
                                 "    to[threadIdx.x] += from[threadIdx.x] + offset[0];\n"
                                 "}\n";
    tarry_module *module;
    tarry_kernel *kernel;
    tarry_array *offset, *to, *from;
    ATTEMPT(module = tarry_module_compile(tarry_current_device(), source, 0, NULL));
    DEFER(tarry_module_release, module);
    ATTEMPT(kernel = tarry_module_kernel(module, "add", "int32*, const int32*"));
    DEFER(tarry_kernel_release, kernel);
    ATTEMPT(offset = tarry_module_symbol(module, "offset", TARRY_INT32, TARRY_DIMS(1)));
    ATTEMPT(tarry_copy_into(offset, plain_row(INTS(100))));
    ATTEMPT(to = plain_row(INTS(1, 2)));
    ATTEMPT(from = tarry_scale(to, 2));
    trial_watch(to, INTS(1, 2));
    trial_watch(from, INTS(2, 4));
    ATTEMPT(tarry_launch(kernel, TARRY_DIMS(1), TARRY_DIMS(2), 0, 2, (const void *[]){to, from}));
    trial_watch(to, INTS(103, 106));
    ATTEMPT_READ(to, INTS(103, 106));
}

PlainTest(modules_survive_faults) {
    setenv("TARRY_CACHE_BYTES", "0", 1);
    plain_need_gpu();
    trials_run(launch_module);
}

/* The stand-in cannot trap, so there the relays play the failure. Returns the kernel, if there is one. */
static tarry_kernel *trap(tarry_device *device) {
    if (strstr(tarry_device_model(device), "Stand-in")) {
        fault_device_is_dead = true;
        return NULL;
    }
    tarry_module *module =
        tarry_module_compile(device, "extern \"C\" __global__ void die() { asm(\"trap;\"); }", 0, NULL);
    tarry_kernel *kernel = tarry_module_kernel(module, "die", "");
    tarry_module_release(module);
    require_ok(tarry_launch(kernel, TARRY_DIMS(1), TARRY_DIMS(1), 0, 0, NULL));
    return kernel;
}

PlainTest(after_a_kernel_traps_calls_fail_and_releasing_works) {
    plain_need_gpu();
    tarry_device *device = tarry_current_device();
    tarry_stream *stream = tarry_stream_create(device);
    require_ok(tarry_set_stream(stream));
    tarry_scope scope = tarry_scope_open();
    void *memory;
    require_ok(tarry_alloc(&memory, 8, TARRY_MEMORY_DEVICE, device));
    tarry_array *wrapped = tarry_wrap(memory, device, TARRY_INT32, TARRY_DIMS(2), NULL, false, settle, NULL);
    trial_deleters_owed++;
    tarry_array *x = plain_row(INTS(1, 2));
    require_ok(tarry_copy_into(wrapped, x));
    int32_t value;
    require(tarry_get_scalar(tarry_scale(x, 2), TARRY_INT32, &value) == TARRY_OK && value == 2);

    tarry_kernel *kernel = trap(device);
    require(tarry_get_scalar(tarry_scale(x, 2), TARRY_INT32, &value) == TARRY_ERROR_DEVICE);
    require(!plain_holds(x, INTS(1, 2)) && tarry_last_status() == TARRY_ERROR_DEVICE);
    trial_check_aftermath();
    require_ok(tarry_scope_close(scope));
    tarry_stream_release(stream);
    tarry_kernel_release(kernel);
    require(tarry_synchronize() == TARRY_ERROR_DEVICE && trial_deleters_owed == 0);
    require(tarry_free(memory) == TARRY_ERROR_DEVICE);
    require(tarry_device_query(device, TARRY_DEVICE_BYTES_IN_USE) == 0);
}

static sem_t compiling, forked;
static tarry_array *theirs, *ours;

static void hold_compile(void) {
    fault_before_compiling = NULL;
    sem_post(&compiling);
    sem_wait(&forked);
}

static void *scale_theirs(void *unused) {
    require_ok(tarry_scale_inplace(theirs, 2));
    require_ok(tarry_eval(theirs));
    return unused;
}

static void scale_ours(void) {
    require(tarry_eval(tarry_scale(ours, 2)) == TARRY_ERROR_DEVICE && strstr(tarry_last_error(), "fork"));
}

PlainTest(a_child_does_not_wait_for_a_kernel_that_its_parent_is_building) {
    setenv("TARRY_CACHE_BYTES", "0", 1);
    plain_need_gpu();
    theirs = plain_row(INTS(1, 2));
    ours = plain_row(INTS(3, 4));
    sem_init(&compiling, 0, 0);
    sem_init(&forked, 0, 0);
    fault_before_compiling = hold_compile;
    pthread_t thread;
    require(pthread_create(&thread, NULL, scale_theirs, NULL) == 0);
    sem_wait(&compiling);
    require(plain_child_succeeds(scale_ours));
    sem_post(&forked);
    pthread_join(thread, NULL);
    require_ints(theirs, INTS(2, 4));
    tarry_release(theirs);
    tarry_release(ours);
}
