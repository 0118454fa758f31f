/* Waiting for whole devices. */
#include "memory/synchronize.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "base/lock.h"
#include "gpu/wait.h"
#include "memory/callback.h"
#include "memory/moment.h"

/* A device cannot be polled as a whole, so this watches the streams that Tarry knows. */
static int watch_streams(tarry_device *device) {
    int result = gpu_await_stream(device->gpu, NULL);
    moment held = {0};
    lock_take(LOCK_ORDER);
    for (tarry_stream *s = device->streams; s && !result; s = s->next) {
        moment_set(&held, s, TICK_OPEN);
        result = moment_await(held, &device_cpu.default_stream);
    }
    moment_set(&held, NULL, 0);
    lock_drop(LOCK_ORDER);
    return result;
}

tarry_status device_synchronize(tarry_device *device) {
    const gpu *g = device->gpu;
    if (!g)
        return TARRY_OK;
    if (interrupt_has_source() && watch_streams(device) == DRIVER_INTERRUPTED)
        return interrupt_fail();
    return gpu_call(g, context_synchronize, );
}

static tarry_status on_every_gpu(tarry_status (*wait)(tarry_device *device), const tarry_device *except) {
    tarry_status status = TARRY_OK;
    /* A forked child has queued nothing on its parent's devices. */
    for (int i = 0; !status && device_driver() && i < DEVICE_MAX_GPUS; i++) {
        tarry_device *device = device_if_open(i);
        if (device && device != except)
            status = wait(device);
    }
    return status;
}

tarry_status device_drain(tarry_device *device) {
    return driver_check(device->gpu->driver, gpu_drain(device->gpu), "waiting for the device");
}

tarry_status device_drain_others(const tarry_device *device) { return on_every_gpu(device_drain, device); }

tarry_status tarry_synchronize(void) {
    error_enter(__func__);
    tarry_status status = on_every_gpu(device_synchronize, NULL);
    if (status != TARRY_ERROR_INTERRUPTED)
        callback_run_deleters(true);
    return status;
}
