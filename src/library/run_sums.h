/* The row that adds up rows by their keys, which only a GPU has need of.
 *
 * LIBRARY_RUN_SUMS takes n sorted unsigned keys, the int64 indices that sorted them, and float or complex
 * values of shape (layers, n, width) in the order that the keys had before, or (layers, 1, width) if all keys
 * have the same. Each distinct key gets a *slot*: its own number if the slots are fewer than n, and otherwise
 * one of its places among the keys. */
#pragma once

#include "library/table.h"

enum { RUN_KEYS, RUN_ORDER, RUN_VALUES }; /* its operands */

enum {
    RUN_TOTALS, /* (layers, slots, width), and arbitrary in a slot that no key has */
    RUN_OWNERS  /* each slot's key as an int64, or -1 */
};
