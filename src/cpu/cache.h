/* Helping with memory that does not fit the caches. A core waits for only a few lines at a time, unless it
 * asks for them early. And an ordinary store first reads the line that it replaces, which doubles the
 * traffic. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Memory that is walked in order is asked for CACHE_AHEAD bytes early. */
enum { CACHE_LINE = 64, CACHE_AHEAD = 2048 };

/* Asks for a line, which need not exist: into the first-level cache if it is to be written, and otherwise the
 * second. GCC would drop a call of a function that does only this, as having no effect. */
#define FETCHING __attribute__((always_inline)) static inline
FETCHING void cache_fetch_line(const char *at, bool written) {
    if (written)
        __builtin_prefetch(at, 1, 3);
    else
        __builtin_prefetch(at, 0, 2);
}

/* The same for all the lines that hold some bytes. */
FETCHING void cache_fetch(const char *at, int64_t bytes, bool written) {
    for (const char *line = at - (uintptr_t)at % CACHE_LINE; line < at + bytes; line += CACHE_LINE)
        cache_fetch_line(line, written);
}

/* Copies into whole lines, past the caches. Other threads see them only after cache_finish_bypass. */
#ifdef __SSE2__
static inline void cache_bypass(char *to, const char *from, int64_t bytes) {
    for (int64_t line = 0; line < bytes; line += CACHE_LINE) {
#pragma GCC unroll 4
        for (size_t i = 0; i < CACHE_LINE / sizeof(__m128i); i++)
            _mm_stream_si128((__m128i *)(to + line) + i, _mm_loadu_si128((const __m128i *)(from + line) + i));
    }
}

static inline void cache_finish_bypass(void) { _mm_sfence(); }
#else
static inline void cache_bypass(char *to, const char *from, int64_t bytes) {
    memcpy(to, from, (size_t)bytes);
}

static inline void cache_finish_bypass(void) {}
#endif
