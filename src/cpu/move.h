/* Copying a box of elements between two strided layouts. */
#pragma once

#include "cpu/block.h"

/* Strides count elements of `size` bytes. The two sides are apart, or agree at every point. */
void move_box(const box *shape, int size, char *to, const int64_t *to_strides, const char *from,
              const int64_t *from_strides);

/* Fills one group of lanes with an element. */
void move_splat(char *to, const void *element, int size);
