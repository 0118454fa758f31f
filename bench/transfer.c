/* Copies between the host and the device, as a multiple of the time of the driver's own. */
#include <string.h>

#include "bench.h"

enum { LARGE = 1 << 27, SMALL = 1024, SMALL_CALLS = 2000, PERIOD = 251, STRIDE = 97 };

typedef enum direction { UPLOAD, DOWNLOAD } direction;

/* The device's side is float32. */
typedef struct transfer {
    const char *name;
    double most; /* times the driver's copy: of pinned float32 if large, of the same memory if small */
    int64_t count;
    direction direction;
    tarry_memory memory;
    tarry_dtype dtype;
} transfer;

static const transfer transfers[] = {
    {"upload f32", 1.5, LARGE, UPLOAD, TARRY_MEMORY_HOST, TARRY_FLOAT32},
    {"upload f64 to f32", 1.75, LARGE, UPLOAD, TARRY_MEMORY_HOST, TARRY_FLOAT64},
    {"upload u8 to f32", 0.5, LARGE, UPLOAD, TARRY_MEMORY_HOST, TARRY_UINT8},
    {"upload pinned f32", 1.03, LARGE, UPLOAD, TARRY_MEMORY_PINNED, TARRY_FLOAT32},
    {"upload 4 KiB", 1.3, SMALL, UPLOAD, TARRY_MEMORY_HOST, TARRY_FLOAT32},
    {"download f32", 1.5, LARGE, DOWNLOAD, TARRY_MEMORY_HOST, TARRY_FLOAT32},
    {"download f32 to f64", 2.5, LARGE, DOWNLOAD, TARRY_MEMORY_HOST, TARRY_FLOAT64},
    {"download pinned f32", 1.03, LARGE, DOWNLOAD, TARRY_MEMORY_PINNED, TARRY_FLOAT32},
    {"download 4 KiB", 1.3, SMALL, DOWNLOAD, TARRY_MEMORY_HOST, TARRY_FLOAT32},
};

typedef struct run {
    const transfer *transfer;
    void *host, *device;
    tarry_stream *stream;
} run;

static void with_tarry(void *context) {
    const run *r = context;
    const transfer *t = r->transfer;
    require_ok(t->direction == UPLOAD
                   ? tarry_memcpy(r->device, TARRY_FLOAT32, r->host, t->dtype, t->count, r->stream)
                   : tarry_memcpy(r->host, t->dtype, r->device, TARRY_FLOAT32, t->count, r->stream));
}

static void with_driver(void *context) {
    const run *r = context;
    size_t bytes = (size_t)r->transfer->count * sizeof(float);
    require_cuda(r->transfer->direction == UPLOAD ? cuMemcpyHtoD((CUdeviceptr)r->device, r->host, bytes)
                                                  : cuMemcpyDtoH(r->host, (CUdeviceptr)r->device, bytes));
}

/* Touches all the memory, and numbers a sample of the elements. */
static void fill(void *data, tarry_dtype dtype, int64_t count) {
    memset(data, 0, (size_t)count * tarry_dtype_size(dtype));
    for (int64_t i = count - 1; i >= 0; i -= STRIDE) {
        if (dtype == TARRY_UINT8)
            ((uint8_t *)data)[i] = (uint8_t)(i % PERIOD);
        else if (dtype == TARRY_FLOAT32)
            ((float *)data)[i] = (float)(i % PERIOD);
        else
            ((double *)data)[i] = (double)(i % PERIOD);
    }
}

static void require_filled(const void *data, tarry_dtype dtype, int64_t count) {
    for (int64_t i = count - 1; i >= 0; i -= STRIDE) {
        double found = dtype == TARRY_FLOAT32 ? ((const float *)data)[i] : ((const double *)data)[i];
        require(found == (double)(i % PERIOD), "a transfer changed its values");
    }
}

static void measure(const transfer *t, tarry_device *gpu, void *device, float *pinned) {
    size_t host_bytes = (size_t)t->count * tarry_dtype_size(t->dtype);
    size_t device_bytes = (size_t)t->count * sizeof(float);
    int calls = t->count == SMALL ? SMALL_CALLS : 1;
    run ours = {t, NULL, device, tarry_current_stream(gpu)};
    require_ok(tarry_alloc(&ours.host, host_bytes, t->memory, gpu));
    if (t->direction == UPLOAD) {
        fill(ours.host, t->dtype, t->count);
        require_cuda(cuMemsetD8((CUdeviceptr)device, 0, device_bytes));
    } else {
        memset(ours.host, 0, host_bytes);
        fill(pinned, TARRY_FLOAT32, t->count);
        require_cuda(cuMemcpyHtoD((CUdeviceptr)device, pinned, device_bytes));
    }
    double seconds = time_calls(calls, with_tarry, &ours);
    if (t->direction == UPLOAD) {
        require_cuda(cuMemcpyDtoH(pinned, (CUdeviceptr)device, device_bytes));
        require_filled(pinned, TARRY_FLOAT32, t->count);
    } else {
        require_filled(ours.host, t->dtype, t->count);
    }

    run bare = {t, t->count == SMALL ? ours.host : pinned, device, NULL};
    double ratio = seconds / time_calls(calls, with_driver, &bare);
    if (t->count == SMALL)
        report(t->name, seconds * 1e6, "us", ratio, -t->most);
    else
        report(t->name, seconds * 1e3, "ms", ratio, -t->most);
    require_ok(tarry_free(ours.host));
}

void bench_transfers(void) {
    if (!wanted("transfers"))
        return;
    tarry_device *gpu = tarry_device_get("cuda:0");
    void *device, *pinned;
    require_ok(tarry_alloc(&device, LARGE * sizeof(float), TARRY_MEMORY_DEVICE, gpu));
    require_ok(tarry_alloc(&pinned, LARGE * sizeof(float), TARRY_MEMORY_PINNED, gpu));
    for (size_t i = 0; i < sizeof transfers / sizeof *transfers; i++)
        measure(&transfers[i], gpu, device, pinned);
    require_ok(tarry_free(device));
    require_ok(tarry_free(pinned));
}
