/* Copies between the host and devices that convert on the way, by the rules of tarry_cast.
 *
 * Pageable memory crosses the bus in the narrower of the two dtypes. Such a copy keeps stream order, may
 * block, and has finished with the pageable memory when it returns. Pinned memory crosses in its own dtype
 * and is converted on the device; such a copy, like one between devices, is only queued. */
#ifndef TARRY_TRANSFER_H
#define TARRY_TRANSFER_H

#include <tarry/array.h>
#include <tarry/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

/* x on a device; tarry_retain(x) if it is there already. To convert too, pass tarry_cast(x, dtype).
 * tarry_copy_into and tarry_assign cross devices in the same way.
 * A copy to the CPU is complete when its call returns. If x wraps pinned memory, outside code may overwrite
 * that after tarry_detach(x). */
tarry_array *tarry_to_device(const tarry_array *x, tarry_device *device);

/* Like tarry_from_host, from elements data[sum(index * stride)] of dtype `from`, cast to `as`. Strides count
 * elements and have any sign; NULL is row-major. The memory has been read in full when the call returns. */
tarry_array *tarry_from_host_strided(const void *data, tarry_dtype from, int rank, const int64_t *shape,
                                     const int64_t *strides, tarry_dtype as);

/* Copies `count` dense elements between any two kinds of memory, after the work queued on `stream`, and has
 * finished when it returns. If either side is on a GPU, the stream must be on the device of one such side.
 * The two ranges must not overlap, and one on a GPU must be aligned to its dtype (a complex one, to its
 * parts). The pointers may be NULL if `count` is 0. */
tarry_status tarry_memcpy(void *to, tarry_dtype to_dtype, const void *from, tarry_dtype from_dtype,
                          int64_t count, tarry_stream *stream);

/* The same, without the final wait. Pageable memory may be reused or read when it returns; other memory, once
 * the stream has got that far. A copy with both sides on the host waits for the stream and is then complete.
 */
tarry_status tarry_memcpy_async(void *to, tarry_dtype to_dtype, const void *from, tarry_dtype from_dtype,
                                int64_t count, tarry_stream *stream);

/* Sets each byte of any kind of memory to `byte`, under the same rules. */
tarry_status tarry_memset(void *to, int byte, size_t bytes, tarry_stream *stream);
tarry_status tarry_memset_async(void *to, int byte, size_t bytes, tarry_stream *stream);

#ifdef __cplusplus
}
#endif
#endif
