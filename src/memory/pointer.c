/* Asking the driver about addresses, and checking the caller's. */
#include "memory/pointer.h"

#include "base/error.h"

range range_of(const void *data, tarry_dtype dtype, int rank, const int64_t *shape, const int64_t *strides) {
    span s = shape_span(rank, shape, strides);
    int64_t size = dtypes[dtype].size;
    return (range){(uintptr_t)data + (uintptr_t)(s.low * size),
                   (uintptr_t)data + (uintptr_t)((s.high + 1) * size)};
}

/* Whether range_of has an answer, whose length an int64_t can count. */
static bool is_addressable(const void *data, int size, int rank, const int64_t *shape,
                           const int64_t *strides) {
    __int128_t low = 0, high = 1;
    for (int axis = 0; axis < rank && high - low <= INT64_MAX; axis++)
        *(strides[axis] < 0 ? &low : &high) += (__int128_t)(shape[axis] - 1) * strides[axis];
    return high - low <= INT64_MAX / size && (uintptr_t)data + low * size > 0 &&
           (uintptr_t)data + high * size <= UINTPTR_MAX;
}

/* A driver that has failed, or is a forked parent's, cannot tell. The CPU's work must go on without it. */
static tarry_status ask_driver(const void *pointer, const tarry_device *user, place *found,
                               range *allocation) {
    if (user && user->gpu && gpu_check_process(user->gpu))
        return error_status();
    const driver *d = device_driver();
    driver_place answer;
    int result = d ? d->locate(pointer, &answer) : DRIVER_OK;
    if (user != &device_cpu && driver_check(d, result, "finding a pointer"))
        return error_status();
    if (result || !d)
        answer = (driver_place){.memory = TARRY_MEMORY_HOST};
    bool on_gpu = answer.memory == TARRY_MEMORY_DEVICE || answer.memory == TARRY_MEMORY_MANAGED;
    *found = (place){answer.memory, on_gpu ? device_gpu(answer.ordinal) : &device_cpu};
    *allocation = answer.bytes ? (range){answer.start, answer.start + answer.bytes} : (range){0, UINTPTR_MAX};
    return found->device ? TARRY_OK : error_status();
}

tarry_status pointer_find(const char *what, const tarry_device *user, const void *data, tarry_dtype dtype,
                          int rank, const int64_t *shape, const int64_t *strides, place *found) {
    if (!data)
        return fail(TARRY_ERROR_ARGUMENT, "%s is NULL", what);
    if (!is_addressable(data, dtypes[dtype].size, rank, shape, strides))
        return fail(TARRY_ERROR_SHAPE, "shape %s with strides %s at %p leaves the address space",
                    shape_text(rank, shape).text, shape_text(rank, strides).text, data);
    range allocation, used = range_of(data, dtype, rank, shape, strides);
    if (ask_driver(data, user, found, &allocation))
        return error_status();
    if (used.low < allocation.low || used.high > allocation.high)
        return fail(TARRY_ERROR_ARGUMENT,
                    "%s needs %zu bytes at offset %td of an allocation of %zu bytes of %s memory", what,
                    (size_t)(used.high - used.low), (ptrdiff_t)(used.low - allocation.low),
                    (size_t)(allocation.high - allocation.low), pointer_memory_name(found->memory));
    return TARRY_OK;
}

tarry_status pointer_check_alignment(const char *what, const void *data, tarry_dtype dtype) {
    if ((uintptr_t)data % (uintptr_t)dtype_alignment(dtype) == 0)
        return TARRY_OK;
    return fail(TARRY_ERROR_ARGUMENT, "%s, at %p, is not aligned to the %d bytes that %s needs", what, data,
                dtype_alignment(dtype), dtypes[dtype].name);
}

const char *pointer_memory_name(tarry_memory_kind memory) {
    static const char *const names[] = {[TARRY_MEMORY_HOST] = "host",
                                        [TARRY_MEMORY_PINNED] = "pinned",
                                        [TARRY_MEMORY_DEVICE] = "device",
                                        [TARRY_MEMORY_MANAGED] = "managed"};
    return names[memory];
}

static place place_of(const char *function, const void *pointer) {
    error_enter(function);
    place found;
    range allocation;
    if (!pointer)
        error_record(TARRY_ERROR_ARGUMENT, "the pointer is NULL");
    else if (device_count_gpus() >= 0 && !ask_driver(pointer, NULL, &found, &allocation))
        return found;
    return (place){-1, NULL};
}

tarry_memory_kind tarry_pointer_memory(const void *pointer) { return place_of(__func__, pointer).memory; }

tarry_device *tarry_pointer_device(const void *pointer) { return place_of(__func__, pointer).device; }
