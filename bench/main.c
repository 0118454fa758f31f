/* Runs the benchmark on the first GPU: tarry_bench [NAME...] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bench.h"

static char **names;
static int misses;

static void stop(const char *message) {
    fprintf(stderr, "tarry_bench: %s\n", message);
    exit(EXIT_FAILURE);
}

void require(bool holds, const char *what) {
    if (!holds)
        stop(what);
}

void require_ok(tarry_status status) { require(status == TARRY_OK, tarry_last_error()); }

void require_cuda(CUresult result) {
    const char *text = "the CUDA driver failed";
    if (result == CUDA_SUCCESS)
        return;
    cuGetErrorString(result, &text);
    stop(text);
}

bool wanted(const char *name) {
    for (char **part = names; *part; part++)
        if (strstr(name, *part))
            return true;
    return !*names;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, ascending);
    return values[count / 2];
}

double time_calls(int calls, void (*call)(void *context), void *context) {
    enum { BATCHES = 5 };
    double times[1 + BATCHES];
    for (int batch = 0; batch <= BATCHES; batch++) {
        double start = seconds_now();
        for (int i = 0; i < calls; i++)
            call(context);
        require_cuda(cuCtxSynchronize());
        times[batch] = (seconds_now() - start) / calls;
    }
    return median(times + 1, BATCHES);
}

bool samples_agree(const tarry_array *result, double (*expected)(const void *context, const int64_t *index),
                   const void *context) {
    enum { SAMPLES = 100 };
    for (int64_t sample = 0; sample < SAMPLES; sample++) {
        int64_t index[TARRY_MAX_RANK] = {0},
                position = tarry_size(result) - 1 - sample * 2654435761 % tarry_size(result);
        for (int axis = tarry_rank(result) - 1; axis >= 0; axis--) {
            index[axis] = position % tarry_shape(result)[axis];
            position /= tarry_shape(result)[axis];
        }
        double found[2], right = expected(context, index);
        require_ok(tarry_get_element(result, tarry_rank(result), index, TARRY_COMPLEX128, found));
        if (found[0] != right && !(fabs(found[0] - right) <= 1e-3 * fabs(right) + 1e-6))
            return false;
    }
    return true;
}

void report(const char *name, double value, const char *unit, double ratio, double target) {
    bool missed = target > 0 ? ratio < target : target < 0 && ratio > -target;
    printf("%-28s %9.2f %-4s %7.3f", name, value, unit, ratio);
    if (target != 0)
        printf("   %s %.2f%s", target > 0 ? ">=" : "<=", target > 0 ? target : -target,
               missed ? "  MISSED" : "");
    putchar('\n');
    fflush(stdout);
    misses += missed;
}

int main(int argc, char **argv) {
    require_ok(tarry_set_gpu_mode(TARRY_GPU_COMPILE)); /* every figure here is that of a kernel */
    if (argc == 2 && strcmp(argv[1], FIRST_CALL_FLAG) == 0) {
        write_first_calls();
        return EXIT_SUCCESS;
    }
    /* NVRTC would otherwise serve the baseline from the driver's cache of earlier runs. */
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    names = argv + 1;
    CUdevice device;
    CUcontext context;
    char name[128];
    require_cuda(cuInit(0));
    require_cuda(cuDeviceGet(&device, 0));
    require_cuda(cuDeviceGetName(name, sizeof name, device));
    require_cuda(cuDevicePrimaryCtxRetain(&context, device));
    require_cuda(cuCtxSetCurrent(context));
    printf("Tarry %s on %s\n%-28s %14s %7s   target\n", tarry_version(), name, "", "measured", "ratio");

    require_ok(tarry_set_device(tarry_device_get("cuda:0")));
    bench_latency();
    bench_bandwidth();
    bench_custom();
    bench_sweep();
    bench_transfers();
    bench_relaxation();
    bench_scaling();
    printf("%d targets missed\n", misses);
    return EXIT_SUCCESS;
}
