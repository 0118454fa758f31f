/* Raw memory, with no array handle, and control over the memory that Tarry holds. */
#ifndef TARRY_MEMORY_H
#define TARRY_MEMORY_H

#include <stddef.h>
#include <tarry/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t tarry_memory_kind;
enum {
    TARRY_MEMORY_HOST = 0,   /* pageable, as from malloc */
    TARRY_MEMORY_PINNED = 1, /* host memory that every GPU can reach */
    TARRY_MEMORY_DEVICE = 2,
    TARRY_MEMORY_MANAGED = 3 /* migrates between the host and the GPUs */
};

/* Like cudaMalloc and its kin: the memory is usable at once on any stream, and 0 bytes give NULL.
 * On the CPU every kind is plain host memory. `*pointer` is written only on success. */
tarry_status tarry_alloc(void **pointer, size_t bytes, tarry_memory_kind kind, tarry_device *device);

/* Waits for the devices that can reach the memory, and frees it. NULL does nothing. A pointer that is not
 * from tarry_alloc or tarry_alloc_async is an error. */
tarry_status tarry_free(void *pointer);

/* The stream-ordered forms, for device memory of the stream's device. Neither waits. Other streams
 * must be ordered after the allocation, and the free after them, by the caller. */
tarry_status tarry_alloc_async(void **pointer, size_t bytes, tarry_stream *stream);
tarry_status tarry_free_async(void *pointer, tarry_stream *stream);

/* Where any address lives, whoever allocated it. Host and pinned memory are the CPU's.
 * These fail with -1 and NULL. */
tarry_memory_kind tarry_pointer_memory(const void *pointer);
tarry_device *tarry_pointer_device(const void *pointer);

/* Waits for the device, frees its plans of Fourier transforms, and gives the memory that its pool has cached
 * back to the driver. */
tarry_status tarry_trim(tarry_device *device);

/* An allocation that would take the device's bytes in use above `bytes` fails as if memory had run out.
 * INT64_MAX, which it is at first, is no limit. */
tarry_status tarry_set_memory_limit(tarry_device *device, int64_t bytes);

/* When memory runs out, the hook is called, on that thread, so that a garbage collector can release arrays.
 * The allocation is then tried again, for as long as the hook frees something. `bytes` is 0 if it was the
 * driver's own, as for a kernel, a staging buffer or a library's plan. The hook may call Tarry, but is not
 * called from within itself. There is one hook per process; NULL removes it. */
typedef void (*tarry_memory_hook)(tarry_device *device, int64_t bytes, void *context);
void tarry_set_memory_hook(tarry_memory_hook hook, void *context);

#ifdef __cplusplus
}
#endif
#endif
