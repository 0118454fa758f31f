/* Copies between the host and the device, against the driver's own copy of pinned float32. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

enum { ELEMENTS = 1 << 27, SMALL_ELEMENTS = 1024, SMALL_CALLS = 5000, CHECKED_EVERY = 4099 };

typedef struct transfer {
    void *to;
    tarry_dtype to_dtype;
    void *from;
    tarry_dtype from_dtype;
    int64_t count;
} transfer;

static tarry_stream *stream;

static void *allocate(size_t bytes, tarry_memory_kind kind) {
    void *memory = NULL;
    /* Pageable memory comes from malloc, as a caller's would, with no advice on its pages. */
    if (kind == TARRY_MEMORY_HOST)
        require((memory = malloc(bytes)), "out of host memory");
    else
        require_ok(tarry_alloc(&memory, bytes, kind, tarry_current_device()));
    return memory;
}

static void driver_queue(void *context) {
    const transfer *t = context;
    require_cuda(
        cuMemcpyAsync((CUdeviceptr)t->to, (CUdeviceptr)t->from, (size_t)t->count * sizeof(float), NULL));
}

static void driver_copy(void *context) {
    driver_queue(context);
    require_cuda(cuStreamSynchronize(NULL));
}

static void our_queue(void *context) {
    const transfer *t = context;
    require_ok(tarry_memcpy_async(t->to, t->to_dtype, t->from, t->from_dtype, t->count, stream));
}

static void our_copy(void *context) {
    const transfer *t = context;
    require_ok(tarry_memcpy(t->to, t->to_dtype, t->from, t->from_dtype, t->count, stream));
}

static int value_at(int64_t i) { return (int)(i % 251); }

static void fill(void *host, tarry_dtype dtype, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (dtype == TARRY_UINT8)
            ((uint8_t *)host)[i] = (uint8_t)value_at(i);
        else if (dtype == TARRY_FLOAT32)
            ((float *)host)[i] = (float)value_at(i);
        else
            ((double *)host)[i] = value_at(i);
    }
}

static void check(const void *host, tarry_dtype dtype, int64_t count, int step) {
    for (int64_t i = count - 1; i >= 0; i -= CHECKED_EVERY)
        require((dtype == TARRY_FLOAT32 ? ((const float *)host)[i] : ((const double *)host)[i]) ==
                    value_at(i * step),
                "a transfer is wrong");
}

typedef struct buffers {
    void *device, *pinned, *pageable;
    double upload_seconds, download_seconds; /* of the driver's pinned copies */
} buffers;

static void upload(const buffers *b, const char *name, void *host, tarry_dtype dtype, double most) {
    fill(host, dtype, ELEMENTS);
    require_ok(tarry_memset(b->device, 0, ELEMENTS * sizeof(float), stream));
    double seconds = time_calls(2, our_copy, &(transfer){b->device, TARRY_FLOAT32, host, dtype, ELEMENTS});
    driver_copy(&(transfer){.to = b->pinned, .from = b->device, .count = ELEMENTS});
    check(b->pinned, TARRY_FLOAT32, ELEMENTS, 1);
    report(name, seconds * 1e3, "ms", seconds / b->upload_seconds, -most);
}

static void download(const buffers *b, const char *name, void *host, tarry_dtype dtype, double most) {
    memset(host, 0, ELEMENTS * tarry_dtype_size(dtype));
    double seconds = time_calls(2, our_copy, &(transfer){host, dtype, b->device, TARRY_FLOAT32, ELEMENTS});
    check(host, dtype, ELEMENTS, 1);
    report(name, seconds * 1e3, "ms", seconds / b->download_seconds, -most);
}

typedef struct array_upload {
    const float *host;
    int64_t step;
    tarry_array *result;
} array_upload;

static void upload_array(void *context) {
    array_upload *u = context;
    tarry_release(u->result);
    u->result =
        tarry_from_host_strided(u->host, TARRY_FLOAT32, TARRY_DIMS(ELEMENTS), &u->step, TARRY_FLOAT32);
    require(u->result, tarry_last_error());
}

static void bench_arrays(const buffers *b) {
    fill(b->pageable, TARRY_FLOAT32, 2L * ELEMENTS);
    for (int step = 1; step <= 2; step++) {
        array_upload u = {b->pageable, step, NULL};
        double seconds = time_calls(2, upload_array, &u);
        require_ok(tarry_to_host(u.result, TARRY_FLOAT32, b->pinned, ELEMENTS * sizeof(float)));
        check(b->pinned, TARRY_FLOAT32, ELEMENTS, step);
        tarry_release(u.result);
        report(step == 1 ? "upload f32 as an array" : "upload a column of two", seconds * 1e3, "ms",
               seconds / b->upload_seconds, step == 1 ? -1.5 : 0);
    }
}

static void bench_large(buffers *b) {
    fill(b->pinned, TARRY_FLOAT32, ELEMENTS);
    fill(b->pageable, TARRY_FLOAT32, ELEMENTS);
    b->upload_seconds =
        time_calls(2, driver_copy, &(transfer){.to = b->device, .from = b->pinned, .count = ELEMENTS});
    report("driver, pinned upload", b->upload_seconds * 1e3, "ms", 1, 0);
    upload(b, "upload pinned f32", b->pinned, TARRY_FLOAT32, 1.03);
    b->download_seconds =
        time_calls(2, driver_copy, &(transfer){.to = b->pinned, .from = b->device, .count = ELEMENTS});
    report("driver, pinned download", b->download_seconds * 1e3, "ms", 1, 0);
    download(b, "download pinned f32", b->pinned, TARRY_FLOAT32, 1.03);
    double pageable =
        time_calls(1, driver_copy, &(transfer){.to = b->device, .from = b->pageable, .count = ELEMENTS});
    report("driver, pageable upload", pageable * 1e3, "ms", pageable / b->upload_seconds, 0);
    upload(b, "upload f32", b->pageable, TARRY_FLOAT32, 1.5);
    upload(b, "upload f64 to f32", b->pageable, TARRY_FLOAT64, 1.75);
    upload(b, "upload u8 to f32", b->pageable, TARRY_UINT8, 0.5);
    upload(b, "upload pinned u8 to f32", b->pinned, TARRY_UINT8, 0);
    download(b, "download f32", b->pageable, TARRY_FLOAT32, 1.5);
    download(b, "download f32 to f64", b->pageable, TARRY_FLOAT64, 2.5);
    bench_arrays(b);
}

static void compare_small(const char *name, void *to, void *from) {
    transfer t = {to, TARRY_FLOAT32, from, TARRY_FLOAT32, SMALL_ELEMENTS};
    for (int waits = 1; waits >= 0; waits--) {
        double baseline = time_calls(SMALL_CALLS, waits ? driver_copy : driver_queue, &t);
        double ours = time_calls(SMALL_CALLS, waits ? our_copy : our_queue, &t);
        char row[64];
        snprintf(row, sizeof row, "4 KiB %s%s", name, waits ? "" : ", async");
        report(row, ours * 1e6, "us", ours / baseline, -1.3);
    }
}

static void bench_small(const buffers *b) {
    fill(b->pageable, TARRY_FLOAT32, SMALL_ELEMENTS);
    compare_small("upload", b->device, b->pageable);
    compare_small("pinned down", b->pinned, b->device);
    compare_small("pinned up", b->device, b->pinned);
    memset(b->pageable, 0, SMALL_ELEMENTS * sizeof(float));
    compare_small("download", b->pageable, b->device);
    check(b->pageable, TARRY_FLOAT32, SMALL_ELEMENTS, 1);
}

void bench_transfers(void) {
    if (!wanted("transfers"))
        return;
    stream = tarry_default_stream(tarry_current_device());
    buffers b = {.device = allocate(ELEMENTS * sizeof(float), TARRY_MEMORY_DEVICE),
                 .pinned = allocate(ELEMENTS * sizeof(float), TARRY_MEMORY_PINNED),
                 .pageable = allocate(ELEMENTS * sizeof(double), TARRY_MEMORY_HOST)};
    bench_large(&b);
    bench_small(&b);
    require_ok(tarry_free(b.device));
    require_ok(tarry_free(b.pinned));
    free(b.pageable);
}
