/* Copying a rectangle of elements between two layouts. Each common pattern of strides gets a loop in which
 * they and the element size become constants through inlining, which is what lets the compiler turn it into
 * vector shuffles. */
#include <string.h>

#include "cpu/cache.h"
#include "cpu/loops/width.h"

enum { VECTOR_BYTES = 16, SHORT_ROW = 8 };

typedef uint8_t vector __attribute__((vector_size(VECTOR_BYTES)));

INLINE void copy_line(int size, char *to, const char *from, move_axis along) {
    INDEPENDENT for (int64_t i = 0; i < along.extent; i++)
        memcpy(to + i * along.to * size, from + i * along.from * size, size);
}

INLINE void copy_lines(int size, char *to, const char *from, move_axis along, move_axis across) {
    for (int64_t i = 0; i < across.extent; i++)
        copy_line(size, to + i * across.to * size, from + i * across.from * size, along);
}

/* Where the steps are not constants, no vectors can be used, and counting would take as long as copying. */
INLINE void copy_scattered(int size, char *to, const char *from, move_axis along, move_axis across) {
    for (int64_t line = 0; line < across.extent; line++, to += across.to * size, from += across.from * size) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < along.extent; i++)
            memcpy(to + i * along.to * size, from + i * along.from * size, size);
    }
}

INLINE void fill_rows(int size, char *to, const char *from, int64_t width, move_axis y) {
    for (int64_t row = 0; row < y.extent; row++) {
        char element[LARGEST_ELEMENT];
        memcpy(element, from + row * y.from * size, size);
        copy_line(size, to + row * y.to * size, element, (move_axis){width, 1, 0});
    }
}

/* `points` steps from one group of channels to the next. */
INLINE void copy_channels(int size, char *to, const char *from, move_axis points, move_axis channels) {
    INDEPENDENT for (int64_t i = 0; i < points.extent; i++) {
#pragma GCC unroll 4
        for (int64_t c = 0; c < channels.extent; c++)
            memcpy(to + (i * points.to + c * channels.to) * size,
                   from + (i * points.from + c * channels.from) * size, size);
    }
}

/* Joins planes into pixels, splits pixels into planes, or reverses each pixel, if the copy does that. */
INLINE bool copy_pixels(int size, int channels, char *to, const char *from, move_axis x, move_axis y) {
    bool to_pixels = x.extent == channels && y.to == channels;
    if (to_pixels && y.from == 1)
        copy_channels(size, to, from, (move_axis){y.extent, channels, 1}, (move_axis){channels, 1, x.from});
    else if (to_pixels && y.from == channels && x.from == -1)
        copy_channels(size, to, from, (move_axis){y.extent, channels, channels},
                      (move_axis){channels, 1, -1});
    else if (y.extent == channels && y.from == 1 && x.from == channels)
        copy_channels(size, to, from, (move_axis){x.extent, 1, channels}, (move_axis){channels, y.to, 1});
    else
        return false;
    return true;
}

/* Byte i of the result of alternating the elements of two vectors, from byte `start` of each. */
#define ZIP_BYTE(i, size, start) \
    ((start) + (i) / (2 * (size)) * (size) + (i) % (size) + (i) / (size) % 2 * VECTOR_BYTES)
#define ZIP_WORD(i, ...)                                                                      \
    ZIP_BYTE(i, __VA_ARGS__), ZIP_BYTE((i) + 1, __VA_ARGS__), ZIP_BYTE((i) + 2, __VA_ARGS__), \
        ZIP_BYTE((i) + 3, __VA_ARGS__)
#define ZIP(a, b, ...)                                                                \
    __builtin_shufflevector(a, b, ZIP_WORD(0, __VA_ARGS__), ZIP_WORD(4, __VA_ARGS__), \
                            ZIP_WORD(8, __VA_ARGS__), ZIP_WORD(12, __VA_ARGS__))
#define ZIP_CASE(size)                              \
    case size:                                      \
        out[0] = ZIP(a, b, size, 0);                \
        out[1] = ZIP(a, b, size, VECTOR_BYTES / 2); \
        break;

INLINE void zip(int size, vector *out, vector a, vector b) {
    switch (size) {
        ZIP_CASE(1)
        ZIP_CASE(2)
        ZIP_CASE(4)
        ZIP_CASE(8)
    }
}

/* A square of one vector a side. Each round of zips rotates the bits of (row, column) by one. */
INLINE void transpose_square(int size, char *to, int64_t to_row, const char *from, int64_t from_row) {
    const int64_t side = VECTOR_BYTES / size;
    vector rows[VECTOR_BYTES], zipped[VECTOR_BYTES];
#pragma GCC unroll 16
    for (int64_t i = 0; i < side; i++)
        memcpy(&rows[i], from + i * from_row * size, VECTOR_BYTES);
#pragma GCC unroll 4
    for (int64_t round = 1; round < side; round *= 2) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < side / 2; i++)
            zip(size, &zipped[2 * i], rows[i], rows[i + side / 2]);
#pragma GCC unroll 16
        for (int64_t i = 0; i < side; i++)
            rows[i] = zipped[i];
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < side; i++)
        memcpy(to + i * to_row * size, &rows[i], VECTOR_BYTES);
}

/* The squares of a strip of source rows. The last steps back over its neighbour, so no edge is ragged. */
INLINE void transpose_strip(int size, char *to, const char *from, int64_t from_row, move_axis y) {
    const int64_t side = VECTOR_BYTES / size;
    for (int64_t next = 0; next < y.extent; next += side) {
        int64_t j = min64(next, y.extent - side);
        transpose_square(size, to + j * y.to * size, y.to, from + j * size, from_row);
    }
}

/* Sixteen rows a power of two apart would evict each other from the cache, so each line is read in one go. */
INLINE void transpose_byte_strip(char *to, const char *from, int64_t from_row, move_axis y) {
    for (int64_t next = 0; next < y.extent; next += CACHE_LINE) {
        int64_t j = min64(next, y.extent - CACHE_LINE);
        char lines[VECTOR_BYTES * CACHE_LINE];
        for (int64_t row = 0; row < VECTOR_BYTES; row++)
            memcpy(lines + row * CACHE_LINE, from + row * from_row + j, CACHE_LINE);
        transpose_strip(1, to + j * y.to, lines, CACHE_LINE, (move_axis){CACHE_LINE, y.to, 1});
    }
}

INLINE void transpose(int size, char *to, const char *from, move_axis x, move_axis y) {
    const int64_t side = VECTOR_BYTES / size;
    for (int64_t next = 0; next < x.extent; next += side) {
        int64_t i = min64(next, x.extent - side);
        if (size == 1 && y.extent >= CACHE_LINE)
            transpose_byte_strip(to + i, from + i * x.from, x.from, y);
        else
            transpose_strip(size, to + i * size, from + i * x.from * size, x.from, y);
    }
}

/* The destination is dense along x. Returns false if no loop suits the source's step. */
INLINE bool copy_rows(int size, char *to, const char *from, move_axis x, move_axis y) {
    switch (x.from) {
    case -1: copy_lines(size, to, from, (move_axis){x.extent, 1, -1}, y); return true;
    case 0: fill_rows(size, to, from, x.extent, y); return true;
    case 1:
        for (int64_t row = 0; row < y.extent; row++)
            memmove(to + row * y.to * size, from + row * y.from * size, x.extent * size);
        return true;
    case 2: copy_lines(size, to, from, (move_axis){x.extent, 1, 2}, y); return true;
    case 3: copy_lines(size, to, from, (move_axis){x.extent, 1, 3}, y); return true;
    case 4: copy_lines(size, to, from, (move_axis){x.extent, 1, 4}, y); return true;
    default: return false;
    }
}

INLINE void copy_plane(int size, char *to, const char *from, move_axis x, move_axis y) {
    bool short_rows = x.extent < SHORT_ROW && y.extent > x.extent;
    bool has_squares = size < VECTOR_BYTES && min64(x.extent, y.extent) * size >= VECTOR_BYTES;
    if (x.to == 1) {
        if (copy_pixels(size, 2, to, from, x, y) || copy_pixels(size, 3, to, from, x, y) ||
            copy_pixels(size, 4, to, from, x, y))
            return;
        if (has_squares && y.from == 1 && abs64(x.from) > 1) {
            transpose(size, to, from, x, y);
            return;
        }
        if (!short_rows && copy_rows(size, to, from, x, y))
            return;
    }
    copy_scattered(size, to, from, short_rows ? y : x, short_rows ? x : y);
}

#define PLANE_LOOP(size)                                                                           \
    static void plane_##size(void *to, const void *from, const move_axis *x, const move_axis *y) { \
        copy_plane(size, to, from, *x, *y);                                                        \
    }
PLANE_LOOP(1)
PLANE_LOOP(2)
PLANE_LOOP(4)
PLANE_LOOP(8)
PLANE_LOOP(16)

plane_table FOR_THIS_WIDTH(planes) = {plane_1, plane_2, plane_4, plane_8, plane_16};
