/* Making the nodes of library calls. The rules of graph/build.h hold here too. */
#pragma once

#include "graph/node.h"

/* Of an operand or a result, so that a call's scratch memory can be counted in an int64_t. */
enum { CALL_MOST_ELEMENT_BITS = 56 };

/* One result of a call. None of the operands is empty, unless the result is. */
node *node_call(call_identity call, tarry_dtype dtype, int rank, const int64_t *shape, int count,
                node *const *operands);

/* Whether two nodes are different results of one pending call. */
bool node_are_siblings(const node *a, const node *b);
