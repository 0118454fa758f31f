/* The lifetimes of streams, and each thread's current ones. */
#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/error.h"
#include "base/lock.h"
#include "memory/callback.h"
#include "memory/moment.h"

/* By the device's slot. They are moments, with no tick, because a moment counts a reference to its stream. */
static _Thread_local moment current[1 + DEVICE_MAX_GPUS];
static pthread_key_t thread_exit;

/* glibc's hook for C++ thread-local destructors, which run before the destructors of pthread keys. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *address_in_library);

static void finish_own_stream(void *device) {
    const gpu *g = ((tarry_device *)device)->gpu;
    gpu_try(g, stream_synchronize,
            (native_stream)DRIVER_STREAM_PER_THREAD); /* NOLINT(performance-no-int-to-ptr) */
}

/* CUDA's driver destroys a per-thread stream as its thread exits, and can hang if it still has work. */
static void finish_before_exit(tarry_device *device) {
    static _Thread_local bool arranged[1 + DEVICE_MAX_GPUS];
    if (!arranged[device->slot])
        arranged[device->slot] = __cxa_thread_atexit_impl(finish_own_stream, device, &thread_exit) == 0;
}

static _Thread_local int avoiding_capture;

void stream_avoid_capture(bool begins) { avoiding_capture += begins ? 1 : -1; }

tarry_stream *stream_current(tarry_device *device) {
    tarry_stream *s = current[device->slot].stream;
    if (!s || s->retired)
        s = &device->default_stream;
    return avoiding_capture && stream_is_captured(s) ? &device->janitor : s;
}

static tarry_stream *stream_new(tarry_device *device, stream_origin origin, native_stream native) {
    tarry_stream *s = error_malloc(sizeof *s);
    if (!s)
        return NULL;
    *s = (tarry_stream){.device = device, .native = native, .origin = origin, .handles = 1, .references = 1};
    if ((uintptr_t)native == DRIVER_STREAM_PER_THREAD) {
        s->thread = stream_thread_number();
        finish_before_exit(device);
    }
    lock_take(LOCK_ORDER);
    DL_APPEND(device->streams, s);
    lock_drop(LOCK_ORDER);
    return s;
}

tarry_stream *tarry_stream_create(tarry_device *device) {
    native_stream native = NULL;
    if (!error_enter_with(__func__, device, "the device") ||
        (device->gpu && gpu_call(device->gpu, stream_create, &native, DRIVER_STREAM_NON_BLOCKING)))
        return NULL;
    tarry_stream *s = stream_new(device, STREAM_CREATED, native);
    if (!s && native)
        gpu_try(device->gpu, stream_destroy, native);
    return s;
}

tarry_stream *tarry_stream_wrap(tarry_device *device, void *native) {
    if (!error_enter_with(__func__, device, "the device"))
        return NULL;
    if (!native || (uintptr_t)native == DRIVER_STREAM_LEGACY)
        return &device->default_stream;
    if (!device->gpu)
        return fail_null(TARRY_ERROR_ARGUMENT, "the CPU has no native streams");
    native_context context = NULL;
    if (gpu_call(device->gpu, stream_context, native, &context))
        return NULL;
    if (context != device->gpu->device.context)
        return fail_null(TARRY_ERROR_ARGUMENT, "stream %p is not in the primary context of %s", native,
                         device->name);
    return stream_new(device, STREAM_WRAPPED, native);
}

tarry_stream *tarry_stream_retain(tarry_stream *stream) {
    if (!error_enter_with(__func__, stream, "the stream") || stream->origin == STREAM_BUILT_IN)
        return stream;
    lock_take(LOCK_ORDER);
    stream->handles++;
    stream->references++;
    lock_drop(LOCK_ORDER);
    return stream;
}

static void retire(tarry_stream *s) {
    const gpu *g = s->device->gpu;
    if (current[s->device->slot].stream == s) {
        current[s->device->slot].stream = NULL;
        s->references--;
    }
    if (g && s->references > 1)
        stream_mark_end(s);
    if (g && s->origin == STREAM_CREATED)
        gpu_try(g, stream_destroy, s->native);
    s->retired = true;
}

void tarry_stream_release(tarry_stream *stream) {
    if (!stream || stream->origin == STREAM_BUILT_IN)
        return;
    lock_take(LOCK_ORDER);
    if (--stream->handles == 0)
        retire(stream);
    moment_set(&(moment){.stream = stream}, NULL, 0);
    lock_drop(LOCK_ORDER);
}

tarry_stream *tarry_default_stream(tarry_device *device) {
    return error_enter_with(__func__, device, "the device") ? &device->default_stream : NULL;
}

tarry_stream *tarry_current_stream(tarry_device *device) {
    return error_enter_with(__func__, device, "the device") ? stream_current(device) : NULL;
}

static void forget_current(void *moments) {
    lock_take(LOCK_ORDER);
    for (int slot = 0; slot <= DEVICE_MAX_GPUS; slot++)
        moment_set((moment *)moments + slot, NULL, 0);
    lock_drop(LOCK_ORDER);
}

/* Needs LOCK_ORDER. */
static tarry_status forget_current_at_exit(void) {
    static bool has_key;
    has_key = has_key || pthread_key_create(&thread_exit, forget_current) == 0;
    return has_key && pthread_setspecific(thread_exit, current) == 0
               ? TARRY_OK
               : fail(TARRY_ERROR_MEMORY, "out of thread-specific keys, or of host memory for one");
}

tarry_status tarry_set_stream(tarry_stream *stream) {
    if (!error_enter_with(__func__, stream, "the stream"))
        return error_status();
    lock_take(LOCK_ORDER);
    tarry_status status = forget_current_at_exit();
    if (!status)
        moment_set(&current[stream->device->slot], stream, 0);
    lock_drop(LOCK_ORDER);
    return status;
}

tarry_device *tarry_stream_device(const tarry_stream *stream) {
    return error_enter_with(__func__, stream, "the stream") ? stream->device : NULL;
}

tarry_status tarry_stream_native(const tarry_stream *stream, void **native) {
    if (!error_enter_with(__func__, stream, "the stream"))
        return error_status();
    if (!native)
        return fail(TARRY_ERROR_ARGUMENT, "native is NULL");
    *native = stream_native(stream);
    return TARRY_OK;
}

tarry_status tarry_stream_synchronize(tarry_stream *stream) {
    if (!error_enter_with(__func__, stream, "the stream"))
        return error_status();
    /* The driver's own wait also writes out what kernels have printed. */
    tarry_status status =
        stream_check_capture(stream) || stream_watch(stream) ? error_status() : stream_synchronize(stream);
    callback_poll();
    return status;
}

tarry_status tarry_stream_wait_stream(tarry_stream *stream, tarry_stream *other) {
    return error_enter_with(__func__, stream, "the stream") &&
                   error_enter_with(__func__, other, "the other stream")
               ? stream_follow(stream, other)
               : error_status();
}
