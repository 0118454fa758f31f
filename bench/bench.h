/* What the parts of the benchmark share. Each part checks its results, and times its baseline in the same
 * run. */
#pragma once

#include <cuda.h>
#include <tarry/tarry.h>

/* Each ends the program with a message if its argument shows a failure. */
void require(bool holds, const char *what);
void require_ok(tarry_status status);
void require_cuda(CUresult result);

/* Whether the command line asks for this measurement: it names none, or a part of this name. */
bool wanted(const char *name);

double seconds_now(void);
double median(double *values, int count);

/* Seconds per call: the median of 5 batches of `calls`, each timed until the device is idle, after one more.
 */
double time_calls(int calls, void (*call)(void *context), void *context);

/* Of a device-to-device copy, in bytes read and written per second. */
double copy_bandwidth(void);

/* Whether the last element of a result, and others spread over it, agree with a formula. */
bool samples_agree(const tarry_array *result, double (*expected)(const void *context, const int64_t *index),
                   const void *context);

/* Prints a row. A positive target is the least ratio allowed, a negative one minus the most, and 0 is none.
 */
void report(const char *name, double value, const char *unit, double ratio, double target);

/* float16((float32(x) / 255 - 0.45) * 4.4) */
tarry_array *chain(const tarry_array *x);
double chain_of(double x);

/* Compiles with NVRTC alone, and loads the kernel `name` if `function` is not NULL. */
void compile_bare(const char *source, const char *name, CUfunction *function);

/* With this flag the program is a child of bench_latency, and only does write_first_calls. */
#define FIRST_CALL_FLAG "--first-calls"
void write_first_calls(void);

void bench_bandwidth(void);
void bench_custom(void);
void bench_latency(void);
void bench_relaxation(void);
void bench_scaling(void);
void bench_sweep(void);
void bench_transfers(void);
