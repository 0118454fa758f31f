/* Library calls in a partition. A call is a kind of kernel: its operands are stored, and so are its results.
 */
#pragma once

#include "schedule/partition.h"

/* Stores an entry that is a result of a call, together with the call's other results where it can. */
void calls_store(partition *p, int number);

/* The entry in whose memory a call finds an operand: the operand itself, or the one that it is a view of. */
int calls_source(const snapshot *s, const entry *call, int which);

/* Where the operand lies, given the location of that source. */
location calls_locate(const snapshot *s, const entry *call, int which, location where);
