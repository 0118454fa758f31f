/* Converting into memory that will not be read soon. An ordinary store first reads the line that it replaces,
 * which doubles the traffic. */
#include "cpu/cpu.h"

#ifdef __SSE2__
#include <emmintrin.h>

enum { LINE = 64, BLOCK_BYTES = 1024, AHEAD_BYTES = 2048 };

void cpu_convert_past_cache(void *to, tarry_dtype to_dtype, const void *from, tarry_dtype from_dtype,
                            int64_t count) {
    int64_t to_size = dtypes[to_dtype].size, from_size = dtypes[from_dtype].size;
    int64_t head = (int64_t)(-(uintptr_t)to % LINE), per_block = BLOCK_BYTES / to_size;
    int64_t done = head % to_size ? count : min64(head / to_size, count);
    cpu_convert(to, to_dtype, from, from_dtype, done);
    for (; done + per_block <= count; done += per_block) {
        _Alignas(LINE) __m128i block[BLOCK_BYTES / sizeof(__m128i)];
        /* The processor's own prefetching stops at the end of each page. */
        const char *in = (const char *)from + done * from_size;
        for (int64_t line = 0; line < per_block * from_size &&
                               (done + per_block) * from_size + AHEAD_BYTES <= count * from_size;
             line += LINE)
            __builtin_prefetch(in + AHEAD_BYTES + line, 0, 2);
        cpu_convert(block, to_dtype, in, from_dtype, per_block);
        __m128i *out = (__m128i *)((char *)to + done * to_size);
        for (size_t i = 0; i < sizeof block / sizeof *block; i++)
            _mm_stream_si128(out + i, block[i]);
    }
    _mm_sfence();
    cpu_convert((char *)to + done * to_size, to_dtype, (const char *)from + done * from_size, from_dtype,
                count - done);
}
#else
void cpu_convert_past_cache(void *to, tarry_dtype to_dtype, const void *from, tarry_dtype from_dtype,
                            int64_t count) {
    cpu_convert(to, to_dtype, from, from_dtype, count);
}
#endif
