/* The cost of one small call, and of a new kernel, against the bare driver and compiler. */
#include <ftw.h>
#include <math.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench.h"

enum { ELEMENTS = 1024, CALLS = 20000, NEW_KERNELS = 9 };

tarry_array *chain(const tarry_array *x) {
    tarry_array *unit = tarry_multiply(tarry_cast(x, TARRY_FLOAT32), tarry_float(1.0 / 255));
    return tarry_cast(tarry_multiply(tarry_subtract(unit, tarry_float(0.45)), tarry_float(4.4)),
                      TARRY_FLOAT16);
}

double chain_of(double x) { return (x / 255 - 0.45) * 4.4; }

void compile_bare(const char *source, const char *name, CUfunction *function) {
    char architecture[32];
    int major, minor;
    require_cuda(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
    require_cuda(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0));
    snprintf(architecture, sizeof architecture, "-arch=sm_%d%d", major, minor);
    nvrtcProgram program;
    size_t size = 0;
    require(!nvrtcCreateProgram(&program, source, "trivial.cu", 0, NULL, NULL) &&
                !nvrtcCompileProgram(program, 1, (const char *[]){architecture}) &&
                !nvrtcGetCUBINSize(program, &size),
            "NVRTC failed");
    char *cubin = size ? malloc(size) : NULL;
    require(cubin && !nvrtcGetCUBIN(program, cubin), "NVRTC gave no binary");
    CUmodule module;
    if (function) {
        require_cuda(cuModuleLoadData(&module, cubin));
        require_cuda(cuModuleGetFunction(function, module, name));
    }
    free(cubin);
    nvrtcDestroyProgram(&program);
}

/* Of a kernel that stores `value`. */
static void compile_trivial(int value, CUfunction *function) {
    char source[128];
    snprintf(source, sizeof source, "extern \"C\" __global__ void trivial(int *out) { *out = %d; }", value);
    compile_bare(source, "trivial", function);
}

typedef struct bare {
    CUfunction function;
    void *mapped;
} bare;

static void launch(const bare *b, void *out) {
    require_cuda(cuLaunchKernel(b->function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){out}, NULL));
}

static void bare_eval(void *context) {
    CUdeviceptr memory;
    require_cuda(cuMemAllocAsync(&memory, 2L * ELEMENTS, NULL));
    launch(context, &memory);
    require_cuda(cuMemFreeAsync(memory, NULL));
}

static void bare_read(void *context) {
    launch(context, &((bare *)context)->mapped);
    require_cuda(cuStreamSynchronize(NULL));
}

static void chain_eval(void *x) {
    tarry_scope scope = tarry_scope_open();
    require_ok(tarry_eval(chain(x)));
    tarry_scope_close(scope);
}

static void chain_read(void *x) {
    tarry_scope scope = tarry_scope_open();
    double first;
    require_ok(tarry_get_scalar(chain(x), TARRY_FLOAT64, &first));
    require(fabs(first - chain_of(200)) < 1e-3, "a result is wrong");
    tarry_scope_close(scope);
}

static tarry_array *make_input(void) {
    uint8_t bytes[ELEMENTS] = {200};
    require_ok(tarry_set_device(tarry_device_get("cuda:0")));
    return tarry_from_host(bytes, TARRY_UINT8, TARRY_DIMS(ELEMENTS));
}

static void bench_calls(void) {
    bare b;
    compile_trivial(0, &b.function);
    require_cuda(cuMemHostAlloc(&b.mapped, sizeof(int), CU_MEMHOSTALLOC_DEVICEMAP));
    /* With its default threshold the pool would give its memory back at every synchronisation. */
    CUmemoryPool pool;
    require_cuda(cuDeviceGetDefaultMemPool(&pool, 0));
    require_cuda(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX}));
    tarry_array *x = make_input();

    double baseline = time_calls(CALLS, bare_eval, &b), ours = time_calls(CALLS, chain_eval, x);
    report("bare allocate, launch, free", baseline * 1e6, "us", 1, 0);
    report("chain, evaluated", ours * 1e6, "us", ours / baseline, -1.6);
    baseline = time_calls(CALLS, bare_read, &b), ours = time_calls(CALLS, chain_read, x);
    report("bare launch and wait", baseline * 1e6, "us", 1, 0);
    report("chain, one element read", ours * 1e6, "us", ours / baseline, -1.3);
    tarry_release(x);
    require_cuda(cuMemFreeHost(b.mapped));
}

typedef struct first_calls {
    double seconds;
    int64_t compiles, disk_hits;
} first_calls;

/* Times `chain` followed by one more operation, a different one each time. */
void write_first_calls(void) {
    static const tarry_op last[NEW_KERNELS] = {TARRY_OP_ABS,   TARRY_OP_NEGATIVE, TARRY_OP_FLOOR,
                                               TARRY_OP_CEIL,  TARRY_OP_SQUARE,   TARRY_OP_TRUNC,
                                               TARRY_OP_ROUND, TARRY_OP_SIGN,     TARRY_OP_ISNAN};
    double times[NEW_KERNELS];
    tarry_scope scope = tarry_scope_open();
    const tarry_array *x = make_input();
    for (int i = 0; i < NEW_KERNELS; i++) {
        double start = seconds_now();
        require_ok(tarry_eval(tarry_apply(last[i], 1, (const tarry_array *[]){chain(x)})));
        times[i] = seconds_now() - start;
    }
    tarry_scope_close(scope);
    first_calls result = {median(times, NEW_KERNELS), tarry_stats(TARRY_STAT_COMPILES),
                          tarry_stats(TARRY_STAT_DISK_CACHE_HITS)};
    fwrite(&result, sizeof result, 1, stdout);
}

/* Runs write_first_calls in a new process, whose kernels must all be counted by `counter`. */
static double first_call_elsewhere(tarry_stat counter) {
    char command[64];
    snprintf(command, sizeof command, "/proc/%d/exe " FIRST_CALL_FLAG, (int)getpid());
    FILE *child = popen(command, "r"); /* NOLINT(cert-env33-c): the command is this program */
    first_calls result = {0};
    require(child && fread(&result, sizeof result, 1, child) == 1 && pclose(child) == 0,
            "a child process failed");
    require((counter == TARRY_STAT_COMPILES ? result.compiles : result.disk_hits) == NEW_KERNELS,
            "the disk cache was not in the state expected");
    return result.seconds;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    return (void)status, (void)kind, (void)place, remove(path);
}

static void bench_compiles(void) {
    double times[NEW_KERNELS];
    for (int i = 0; i < NEW_KERNELS; i++) {
        double start = seconds_now();
        compile_trivial(i + 1, NULL);
        times[i] = seconds_now() - start;
    }
    double baseline = median(times, NEW_KERNELS);
    char folder[] = "/tmp/tarry-bench-XXXXXX";
    require(mkdtemp(folder) && !setenv("TARRY_CACHE_DIR", folder, 1), "cannot make a cache folder");
    double compiled = first_call_elsewhere(TARRY_STAT_COMPILES);
    double cached = first_call_elsewhere(TARRY_STAT_DISK_CACHE_HITS);
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    unsetenv("TARRY_CACHE_DIR");
    report("NVRTC, trivial kernel", baseline * 1e3, "ms", 1, 0);
    report("new kernel, compiled", compiled * 1e3, "ms", compiled / baseline, -2);
    report("new kernel, from disk", cached * 1e3, "ms", cached / baseline, -0.05);
}

void bench_latency(void) {
    if (wanted("calls"))
        bench_calls();
    if (wanted("compiles"))
        bench_compiles();
}
