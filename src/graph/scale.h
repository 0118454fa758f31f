/* Scaling. The rules of graph/build.h hold here too. */
#pragma once

#include "graph/node.h"

/* x times factor, by the rules of tarry_scale. */
node *node_scale(node *x, double factor);
