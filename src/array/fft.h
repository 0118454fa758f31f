/* Fourier transforms as nodes. None of them scales, and no operand is empty. The rules of graph/build.h hold
 * here too. */
#pragma once

#include "array/handle.h"
#include "graph/scale.h"

/* ---- fft_steps.c: choosing among library calls and programs ---- */

/* Of complex numbers, over a set of axes. */
node *fft_complex(node *z, uint32_t axes, bool inverse);

/* Between float32 or float64 and half of their spectrum, along `halved` and a set of other axes. The second
 * does scale, by `factor`, wherever that costs least. */
node *fft_from_real(node *x, int halved, uint32_t others);
node *fft_to_real(node *z, int halved, uint32_t others, int64_t length, double factor);

/* x times a factor, which may be 1. */
static inline node *fft_scale(node *x, double factor) { return factor == 1 ? x : node_scale(x, factor); }

/* ---- fft_programs.c: transforms of the last axis, made of ordinary nodes ---- */

/* For a smooth length, and for any, by transforms of a longer one that is smooth. */
node *fft_by_passes(node *z, bool inverse);
node *fft_by_convolution(node *z, bool inverse);

/* ---- fft_shapes.c: rearranging a spectrum ---- */

/* x cut, or padded with zeros, to a shape of its rank. */
node *fft_fit(node *x, const int64_t *shape);

/* Reads the list of axes of a public call into `listed`, and gives their number. Fails with -1. */
int fft_list_axes(const tarry_array *x, int count, const int64_t *axes, int *listed);
