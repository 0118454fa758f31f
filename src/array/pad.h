/* What the two kinds of pad share. */
#pragma once

#include "array/handle.h"

/* Checks the widths of a pad, and writes the shape that they give. */
tarry_status pad_shape(const tarry_array *x, int count, const int64_t *widths, int64_t *shape);
