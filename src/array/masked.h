/* Updates under a mask, such as x[m] = f(x[m], y[m]). If f is element-wise, that is where(m, f(x, y), x),
 * which fuses, and needs neither the selections nor their inverse. */
#pragma once

#include "graph/node.h"

/* Whether a vector is a short element-wise function of scalars and of selections by a flat
 * mask, and is cheaper computed for all of the mask's elements. */
bool masked_suits(const node *values, const node *mask);

/* That function of the whole arrays, in the mask's own shape. It leaves the holds on both. */
node *masked_unselect(node *values, const node *mask);
