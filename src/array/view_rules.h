/* From a public call's arguments to a view of a shape, for arrays and for chains. Each fails if they do not
 * suit it. */
#pragma once

#include "graph/view.h"

/* Work out the view that a public call's list of numbers asks of a shape. */
typedef tarry_status view_rule(view *v, int rank, const int64_t *shape, int count, const int64_t *numbers);
view_rule view_slice, view_permute, view_flip, view_squeeze;

/* Narrows one axis of a view that is still whole there. */
tarry_status view_slice_axis(view *v, int axis, int64_t start, int64_t stop, int64_t step);

/* The view that NumPy's notation asks for, and the one, of rank 0, of an element. */
tarry_status view_notation(view *v, int rank, const int64_t *shape, const char *notation);
tarry_status view_element(view *v, int rank, const int64_t *shape, int count, const int64_t *index);

/* The same for windows, which are more elements, so that their dtype limits them. */
tarry_status view_windows(view *v, tarry_dtype dtype, int rank, const int64_t *shape, int count,
                          const int64_t *numbers);

/* Checks the shape that a reshape asks for, and writes it to `full` with any extent of -1 inferred. */
tarry_status view_infer_shape(int64_t *full, tarry_dtype dtype, int own_rank, const int64_t *own_shape,
                              int rank, const int64_t *asked);
