/* The stand-in runs kernels by CUDA's rules, and stops at those that break them. */
#include "fixture.h"

static const int junk = (int)0xa5a5a5a5;

Test(kernels, a_barrier_orders_shared_memory_in_a_full_block) {
    open_device(0);
    CUdeviceptr out = allocate_ints(3 * 1024);
    run_kernel("__shared__ int row[1024]; row[t] = blockIdx.x * 1024 + t; __syncthreads();\n"
               "out[blockIdx.x * blockDim.x + t] = row[1023 - t];",
               3, 1024, out);
    for (int i = 0; i < 3 * 1024; i++)
        cr_assert_eq(download_int(out, i), i / 1024 * 1024 + 1023 - i % 1024);
    release(out);
}

Test(kernels, a_missing_barrier_reads_junk_in_either_direction) {
    open_device(0);
    CUdeviceptr out = allocate_ints(4);
    run_kernel("__shared__ int pair[2]; pair[t] = 1; out[blockIdx.x * 2 + t] = pair[1 - t];", 2, 2, out);
    cr_assert_eq(download_int(out, 0), junk);
    cr_assert_eq(download_int(out, 3), junk);
    release(out);
}

Test(kernels, shuffles_exchange_values_within_a_warp) {
    open_device(0);
    CUdeviceptr out = allocate_ints(4 * 64);
    run_kernel("int sum = t; for (int i = 16; i; i /= 2) sum += __shfl_xor_sync(~0u, sum, i);\n"
               "out[t] = sum; out[64 + t] = __shfl_down_sync(~0u, t, 3, 8);\n"
               "out[128 + t] = __shfl_sync(~0u, t + 0.5, 5, 16) * 2;\n"
               "if (t % 32 < 4) out[192 + t] = __shfl_xor_sync(0xf, t, 1);",
               1, 64, out);
    for (int t = 0; t < 64; t++) {
        cr_assert_eq(download_int(out, t), t < 32 ? 496 : 1520);
        cr_assert_eq(download_int(out, 64 + t), t % 8 < 5 ? t + 3 : t);
        cr_assert_eq(download_int(out, 128 + t), t / 16 * 32 + 11);
        cr_assert_eq(download_int(out, 192 + t), t % 32 < 4 ? t ^ 1 : junk);
    }
    release(out);
}

Test(kernels, integer_intrinsics_give_the_documented_values) {
    open_device(0);
    CUdeviceptr out = allocate_ints(6);
    require(cuMemsetD8Async(out, 0, 6 * sizeof(int), NULL));
    run_kernel("out[0] = __byte_perm(0x33221100, 0x77665544, 0x1735);\n"
               "out[1] = __funnelshift_r(0x33221100, 0x77665544, 40);\n"
               "out[2] = __umulhi(0x80000000u, 6); out[3] = __umul64hi(1ull << 63, 10);\n"
               "atomicAdd(out + 4, 2); atomicInc((unsigned *)out + 5, 3);",
               2, 5, out);
    const int expected[] = {0x11773355, 0x44332211, 3, 5, 20, 2};
    for (int i = 0; i < 6; i++)
        cr_assert_eq(download_int(out, i), expected[i], "result %d", i);
    release(out);
}

Test(kernels, launch_limits_are_enforced) {
    open_device(0);
    CUfunction kernel;
    cr_assert_eq(try_load("__shared__ int big[12289]; big[t] = t; __syncthreads(); *out = big[1];", &kernel),
                 CUDA_ERROR_INVALID_IMAGE);
    require(try_load("", &kernel));
    cr_assert_eq(try_launch(kernel, 1, 1025, 0), CUDA_ERROR_INVALID_VALUE);
    cr_assert_eq(try_launch(kernel, 0, 1, 0), CUDA_ERROR_INVALID_VALUE);
    cr_assert_eq(try_launch(kernel, 1u << 31, 1, 0), CUDA_ERROR_INVALID_VALUE);
    require(cuCtxPopCurrent(NULL));
    cr_assert_eq(try_launch(kernel, 1, 1, 0), CUDA_ERROR_INVALID_CONTEXT);
    open_device(1);
    cr_assert_eq(try_launch(kernel, 1, 1, 0), CUDA_ERROR_INVALID_HANDLE);
}

/* Runs a block of 64 threads on 64 ints, and releases them. */
static void run_block(const char *body) {
    open_device(0);
    CUdeviceptr out = allocate_ints(64);
    run_kernel(body, 1, 64, out);
    release(out);
    require(cuStreamSynchronize(NULL));
}

FaultTest(kernels, a_barrier_that_some_threads_skip_is_a_fault, "divergent barrier") {
    run_block("if (t < 63) __syncthreads();");
}

FaultTest(kernels, threads_at_different_barriers_are_a_fault, "divergent barrier") {
    run_block("if (t < 32) __syncthreads();\nelse __syncthreads();");
}

FaultTest(kernels, a_shuffle_that_a_named_lane_skips_is_a_fault, "wait for ever") {
    run_block("if (t) out[t] = __shfl_sync(~0u, t, 1); __syncthreads();");
}

FaultTest(kernels, a_misaligned_wide_load_is_a_fault, "") {
    run_block("uint4 wide = *(uint4 *)(out + 2); *(uint4 *)out = wide;");
}

FaultTest(kernels, a_misaligned_wide_store_is_a_fault, "") { run_block("*(uint4 *)(out + 2) = uint4{t};"); }

FaultTest(kernels, a_store_past_the_end_is_a_fault, "") { run_block("out[t + 1] = 0;"); }

FaultTest(kernels, a_store_before_the_start_is_a_fault, "") { run_block("out[int(t) - 1] = 0;"); }

FaultTest(kernels, an_index_past_a_shared_array_is_a_fault, "") {
    run_block("__shared__ int row[64]; row[t + 1] = t; __syncthreads(); out[t] = row[t];");
}

#ifdef __SANITIZE_ADDRESS__
FaultTest(kernels, a_load_of_one_byte_past_the_end_is_a_fault, "AddressSanitizer") {
    run_block("out[t] = ((char *)out)[193 + t];");
}

FaultTest(kernels, a_pointer_past_a_shared_array_is_a_fault, "global-buffer-overflow") {
    run_block("__shared__ int row[64]; int *volatile start = row; out[t] = start[t + 1];");
}
#endif

static void write_to_the_other_device(bool with_access) {
    CUmemoryPool pool = open_device(0);
    CUdeviceptr out = allocate_ints(1);
    require(cuStreamSynchronize(NULL));
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, 1}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    if (with_access)
        require(cuMemPoolSetAccess(pool, &access, 1));
    open_device(1);
    run_kernel("*out = 7;", 1, 1, out);
    child_require(download_int(out, 0) == 7);
    release(out);
}

Test(kernels, a_peer_with_access_reaches_memory) { write_to_the_other_device(true); }

FaultTest(kernels, a_peer_without_access_is_a_fault, "") { write_to_the_other_device(false); }

Test(kernels, peer_access_can_be_turned_off) {
    setenv("TARRY_STANDIN_PEER_ACCESS", "0", 1);
    CUmemoryPool pool = open_device(0);
    int possible = 1;
    require(cuDeviceCanAccessPeer(&possible, 1, 0));
    cr_assert_eq(possible, 0);
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, 1}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    cr_assert_eq(cuMemPoolSetAccess(pool, &access, 1), CUDA_ERROR_INVALID_DEVICE);
}
