/* The calls that the stand-in's own tests share. */
#include "fixture.h"

#include <nvrtc.h>

/* They last as long as the process, and stay reachable from here. */
static CUmemoryPool pools[2], last_pool;
static CUmodule modules[8];
static int module_count;

void check_faults(void (*body)(void), const char *words) {
    child c;
    child_start(&c, body);
    cr_assert_neq(child_wait(&c), 0, "the fault went unnoticed");
    cr_assert_null(strstr(c.said, " is false"), "the test failed before its fault: %.900s", c.said);
    cr_assert_not_null(strstr(c.said, words), "expected \"%s\" in: %.900s", words, c.said);
}

void require(CUresult result) { child_require(result == CUDA_SUCCESS); }

CUmemoryPool open_device(int ordinal) {
    CUcontext context;
    require(cuInit(0));
    require(cuDevicePrimaryCtxRetain(&context, ordinal));
    require(cuCtxPushCurrent(context));
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal}};
    require(cuMemPoolCreate(&pools[ordinal], &properties));
    return last_pool = pools[ordinal];
}

CUdeviceptr allocate_ints(size_t count) {
    CUdeviceptr memory;
    require(cuMemAllocFromPoolAsync(&memory, count * sizeof(int), last_pool, NULL));
    return memory;
}

void release(CUdeviceptr memory) { require(cuMemFreeAsync(memory, NULL)); }

int *allocate_pinned(int value) {
    int *memory;
    require(cuMemHostAlloc((void **)&memory, sizeof *memory, CU_MEMHOSTALLOC_DEVICEMAP));
    *memory = value;
    return memory;
}

int download_int(CUdeviceptr memory, size_t index) {
    int value = 0;
    require(cuMemcpyAsync((CUdeviceptr)&value, memory + index * sizeof value, sizeof value, NULL));
    return value;
}

CUresult try_load(const char *body, CUfunction *kernel) {
    char text[4096];
    snprintf(text, sizeof text,
             "struct Arguments { int *out; };\n"
             "extern \"C\" __global__ void tarry_kernel(const Arguments arguments) {\n"
             "int *out = arguments.out; unsigned t = threadIdx.x;\n%s\n}\n",
             body);
    nvrtcProgram program;
    child_require(nvrtcCreateProgram(&program, text, "test.cu", 0, NULL, NULL) == NVRTC_SUCCESS);
    child_require(nvrtcCompileProgram(program, 1, (const char *[]){"--fmad=false"}) == NVRTC_SUCCESS);
    child_require(nvrtcGetCUBIN(program, text) == NVRTC_SUCCESS);
    nvrtcDestroyProgram(&program);
    CUresult result = cuModuleLoadData(&modules[module_count], text);
    return result ? result : cuModuleGetFunction(kernel, modules[module_count++], "tarry_kernel");
}

CUresult try_launch(CUfunction kernel, unsigned blocks, unsigned threads, CUdeviceptr out) {
    return cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, NULL, (void *[]){&out}, NULL);
}

void run_kernel(const char *body, unsigned blocks, unsigned threads, CUdeviceptr out) {
    CUfunction kernel = NULL;
    require(try_load(body, &kernel));
    require(try_launch(kernel, blocks, threads, out));
    require(cuStreamSynchronize(NULL));
}
