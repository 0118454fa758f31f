/* The table of the kinds of node. */
#include "graph/node.h"

#define TRAITS(constant, name, has_layout, merges) [constant] = {#name, has_layout, merges},
const node_traits node_kinds[] = {NODE_KINDS(TRAITS)};
