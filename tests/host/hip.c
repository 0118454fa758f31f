/* AMD's GPUs: finding them, what is said when they cannot be used, and where HIP differs from CUDA. */
#include <dlfcn.h>
#include <unistd.h>

#include "suite/arrays.h"

static void clear_choices(void) {
    unsetenv("TARRY_DEVICE");
    setenv("TARRY_CUDA_DRIVER", "/nonexistent/libcuda.so.1", 1);
    setenv("TARRY_CACHE_BYTES", "0", 1);
}

TestSuite(hip_runtime, .init = clear_choices);

Test(hip_runtime, with_no_runtime_hip_0_is_an_error) {
    setenv("TARRY_HIP_RUNTIME", "/nonexistent/libamdhip64.so", 1);
    check_fails(tarry_device_get("hip"), TARRY_ERROR_DEVICE, "there is no hip:0");
    check_fails(tarry_device_get("hip:"), TARRY_ERROR_ARGUMENT, "\"hip:N\"");
    check_fails(tarry_device_get("hippo"), TARRY_ERROR_ARGUMENT, "\"hip:N\"");
}

#if TARRY_WITH_HIP

/* This also shows that the real runtime has every call that Tarry looks for. */
Test(hip_runtime, the_real_one_with_no_card_leaves_the_cpu_and_refuses_hip_0) {
    if (access("/dev/kfd", F_OK) == 0)
        cr_skip_test("this machine has an AMD GPU");
    check_fails(tarry_device_get("hip:0"), TARRY_ERROR_DEVICE, "no hip:0; this machine has 0 HIP devices");
    cr_assert_not_null(dlopen(TARRY_HIP_LIBRARY_DIR "/libamdhip64.so", RTLD_NOW | RTLD_NOLOAD));
    cr_assert_str_eq(tarry_device_name(tarry_current_device()), "cpu");
}

#endif

#ifdef TARRY_STANDIN_HIP

static void plug_in_amd(void) {
    clear_choices();
    setenv("TARRY_HIP_RUNTIME", TARRY_STANDIN_HIP, 1);
    setenv("TARRY_HIPRTC", TARRY_STANDIN_HIP, 1);
}

static void plug_in_nvidia(void) {
    setenv("TARRY_CUDA_DRIVER", TARRY_STANDIN_CUDA, 1);
    setenv("TARRY_NVRTC", TARRY_STANDIN_NVRTC, 1);
}

TestSuite(hip, .init = plug_in_amd);

static void *runtime_call(const char *name) { return dlsym(dlopen(TARRY_STANDIN_HIP, RTLD_NOW), name); }

ScopedTest(hip, the_default_is_its_first_gpu_which_describes_itself) {
    tarry_array *x = plus(INTS(3, 4), 1);
    check_ints(x, TARRY_DIMS(2), VALUES(4, 5));
    tarry_device *device = tarry_device_of(x);
    cr_assert_str_eq(tarry_device_name(device), "hip:0");
    cr_assert_str_eq(tarry_device_architecture(device), "gfx90a");
    cr_assert_eq(tarry_device_query(device, TARRY_DEVICE_WARP_WIDTH), 64);
    cr_assert_eq(tarry_gpu_count(), 2);
    check_fails(tarry_device_get("hip:2"), TARRY_ERROR_DEVICE, "2 HIP devices");
    check_fails(tarry_device_get("cuda:0"), TARRY_ERROR_DEVICE, "0 CUDA devices");
}

Test(hip, beside_nvidia_it_is_not_loaded_and_cannot_be_mixed_in) {
    plug_in_nvidia();
    cr_assert_str_eq(tarry_device_name(tarry_current_device()), "cuda:0");
    cr_assert_null(dlopen(TARRY_STANDIN_HIP, RTLD_NOW | RTLD_NOLOAD));
    check_fails(tarry_device_get("hip:1"), TARRY_ERROR_DEVICE, "uses CUDA; start it with TARRY_DEVICE=hip:1");
}

Test(hip, beside_nvidia_the_setting_chooses_it) {
    plug_in_nvidia();
    setenv("TARRY_DEVICE", "hip:1", 1);
    cr_assert_str_eq(tarry_device_name(tarry_gpu(0)), "hip:0");
    cr_assert_str_eq(tarry_device_name(tarry_current_device()), "hip:1");
    check_fails(tarry_device_get("cuda:0"), TARRY_ERROR_DEVICE, "uses HIP");
}

Test(hip, a_missing_hiprtc_is_an_error) {
    setenv("TARRY_HIPRTC", "/nonexistent/libhiprtc.so", 1);
    check_fails(tarry_current_device(), TARRY_ERROR_DEVICE, "/nonexistent/libhiprtc.so");
    check_fails(tarry_current_device(), TARRY_ERROR_DEVICE, "install ROCm");
}

Test(hip, a_library_that_is_no_runtime_is_an_error) {
    setenv("TARRY_HIP_RUNTIME", TARRY_STANDIN_NVRTC, 1);
    check_fails(tarry_current_device(), TARRY_ERROR_DEVICE, "install the HIP runtime");
}

Test(hip, a_runtime_that_does_not_start_is_an_error) {
    setenv("TARRY_STANDIN_INIT_RESULT", "35", 1);
    check_fails(tarry_current_device(), TARRY_ERROR_DEVICE, "did not start");
}

Test(hip, a_runtime_of_another_major_version_is_an_error) {
    setenv("TARRY_STANDIN_HIP_VERSION", "40500000", 1);
    check_fails(tarry_current_device(), TARRY_ERROR_DEVICE, "the runtime is HIP 4.5");
}

Test(hip, an_architecture_that_would_crash_the_real_hiprtc_is_an_error) {
    unsetenv("TARRY_HIPRTC");
    setenv("TARRY_STANDIN_GFX", "gfx90", 1);
    check_fails(tarry_current_device(), TARRY_ERROR_DEVICE, "cannot compile for this GPU (gfx90)");
}

ScopedTest(hip, the_callers_device_and_last_error_are_left_as_they_were) {
    cr_assert_eq(((int (*)(int))runtime_call("hipSetDevice"))(1), 0);
    int32_t on_host = 0;
    cr_assert_eq(tarry_pointer_memory(&on_host), TARRY_MEMORY_HOST);
    check_ints(plus(INTS(3, 4), 1), TARRY_DIMS(2), VALUES(4, 5));
    int device = -1;
    cr_assert_eq(((int (*)(int *))runtime_call("hipGetDevice"))(&device), 0);
    cr_assert_eq(device, 1);
    cr_assert_eq(((int (*)(void))runtime_call("hipGetLastError"))(), 0);
}

Test(hip, dlpack_calls_it_rocm) {
    enum { ROCM = 10, ROCM_HOST = 11 };
    int32_t type, number;
    check_ok(tarry_device_to_dlpack(tarry_device_get("hip:1"), &type, &number));
    cr_assert(type == ROCM && number == 1);
    cr_assert_str_eq(tarry_device_name(tarry_device_from_dlpack(ROCM, 1)), "hip:1");
    cr_assert_str_eq(tarry_device_name(tarry_device_from_dlpack(ROCM_HOST, 0)), "cpu");
}

/* A grid holds three blocks here, and the stand-in refuses a larger one. */
ScopedTest(hip, work_too_large_for_one_grid_takes_several) {
    enum { ROWS = 301, COLUMNS = 500, SIZE = ROWS * COLUMNS };
    static int32_t next[SIZE], turned[SIZE];
    static int64_t sums[ROWS];
    setenv("TARRY_STANDIN_GRID_THREADS", "1000", 1);
    for (int i = 0; i < SIZE; i++) {
        next[i] = i + 1;
        turned[i % COLUMNS * ROWS + i / COLUMNS] = i;
        sums[i / COLUMNS] += i;
    }
    tarry_array *x = counting(TARRY_DIMS(ROWS, COLUMNS));
    check_elements(plus(x, 1), TARRY_INT32, TARRY_DIMS(ROWS, COLUMNS), next);
    check_elements(tarry_copy(tarry_permute_dims(x, TARRY_DIMS(1, 0))), TARRY_INT32,
                   TARRY_DIMS(COLUMNS, ROWS), turned);
    check_elements(tarry_sum(x, TARRY_DIMS(1), false), TARRY_INT64, TARRY_DIMS(ROWS), sums);
    cr_assert_eq(element(tarry_sum(x, TARRY_ALL_AXES, false), 0, NULL), SIZE * (SIZE - 1.0) / 2);
}

#endif
