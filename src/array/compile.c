/* The public calls that build the interpreter ahead of time, and wait for the compiler. */
#include <tarry/compile.h>

#include "base/error.h"
#include "base/lock.h"
#include "gpu/interpreter.h"
#include "jit/compile/queue.h"
#include "memory/device.h"

/* A driver, if there is one, decides which compiler suits. */
static tarry_status prepare_named(const char *architecture) {
    const driver *d = device_driver();
    lock_take(LOCK_DEVICES);
    tarry_status status = compiler_check(architecture, d ? d->version : 0);
    lock_drop(LOCK_DEVICES);
    return status ? status : gpu_interpreter_prepare(architecture);
}

tarry_status tarry_prepare(const char *architecture) {
    error_enter(__func__);
    int count = device_count_gpus();
    if (count < 0)
        return error_status();
    if (architecture)
        return prepare_named(architecture);
    for (int number = 0; number < count; number++) {
        const tarry_device *device = device_gpu(number);
        if (!device || gpu_interpreter_prepare(device->gpu->device.architecture))
            return error_status();
    }
    return TARRY_OK;
}

tarry_status tarry_await_compiles(void) {
    error_enter(__func__);
    return queue_await();
}
