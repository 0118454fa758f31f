/* A kernel that is launched early still sees all that the one before it wrote. */
#include <string.h>

#include "support/check.h"

enum { SIDE = 1024, THREADS = 256 };

/* One block, which leaves the device free, lets the next kernel start and only then, much later, writes. */
static const char source[] = "extern \"C\" __global__ void late_ones(float *x, int count) {\n"
                             "#if __CUDA_ARCH__ >= 900\n"
                             "    asm volatile(\"griddepcontrol.launch_dependents;\");\n"
                             "    for (int i = 0; i < 5; i++)\n"
                             "        __nanosleep(1000000);\n"
                             "#endif\n"
                             "    for (int i = threadIdx.x; i < count; i += blockDim.x)\n"
                             "        x[i] = 1;\n"
                             "}\n";

static tarry_array *linear(const tarry_array *x) { return tarry_square(x); }
static tarry_array *tiled(const tarry_array *x) {
    return tarry_copy(tarry_permute_dims(x, TARRY_DIMS(1, 0)));
}
static tarry_array *boxed(const tarry_array *x) { return tiled(tarry_slice_axis(x, 0, 1, SIDE, 1)); }
static tarry_array *reduce(const tarry_array *x) { return tarry_min(x, TARRY_DIMS(1), false); }

/* The first round loads the kernels, which waits for the device. */
static void check_waits(tarry_array *(*record)(const tarry_array *), const char *loop_shape) {
    tarry_module *module = tarry_module_compile(tarry_current_device(), source, 0, NULL);
    tarry_kernel *late_ones = tarry_module_kernel(module, "late_ones", "float32*, int32");
    for (int round = 0; round < 3; round++) {
        static const float zeros[SIDE * SIDE];
        tarry_array *x = tarry_from_host(zeros, TARRY_FLOAT32, TARRY_DIMS(SIDE, SIDE));
        check_ok(tarry_launch(late_ones, TARRY_DIMS(1), TARRY_DIMS(THREADS), 0, 2,
                              (const void *[]){x, &(int32_t){SIDE * SIDE}}));
        tarry_array *result = record(x);
        char *plan = tarry_explain(result, TARRY_EXPLAIN_PLAN);
        check_ok(tarry_eval(result));
        cr_assert(plan && strstr(plan, loop_shape), "%s", plan);
        tarry_free_text(plan);
        check_array(tarry_min(result, TARRY_ALL_AXES, false), TARRY_FLOAT32, 0, NULL, VALUES(1));
    }
    tarry_kernel_release(late_ones);
    tarry_module_release(module);
}

#define WAITS(shape) \
    ScopedTest(early, a_##shape##_kernel_waits_for_the_one_before) { check_waits(shape, #shape); }
WAITS(linear)
WAITS(tiled)
WAITS(boxed)
WAITS(reduce)
