/* Contractions, which every product is built on: two arrays with labelled axes are multiplied, and summed
 * over the labels that the result lacks. The rules of graph/build.h hold here too. */
#pragma once

#include "array/handle.h"

enum { CONTRACT_MOST_LABELS = 128 };

/* Some labels in order, each less than CONTRACT_MOST_LABELS; and the same as a set. */
typedef struct label_list {
    int count;
    uint8_t labels[2 * TARRY_MAX_RANK];
} label_list;
typedef __uint128_t label_set;
#define LABELS_ALL (~(label_set)0)

static inline label_set label_bit(int label) { return (label_set)1 << label; }
static inline void label_append(label_list *list, int label) { list->labels[list->count++] = (uint8_t)label; }

/* Appends `count` consecutive labels. */
void label_append_run(label_list *list, int first, int count);

/* `list`, and then those of `more` that are in a set. */
label_list label_extend(label_list list, const label_list *more, label_set set);

label_set label_set_of(const label_list *list);

/* The place of a label in a list, or -1. */
int label_find(const label_list *list, int label);

/* A held value, or NULL after a failure, and a different label for each of its axes. */
typedef struct factor {
    node *value;
    label_list axes;
} factor;

/* The labels of its axes whose extent is not 1. */
label_set contract_long_labels(const factor *f);

/* The factors' dtypes are `dtype`, or have the same wide one. A label has one extent in both, unless it has 1
 * in either or that one lacks it. Fails if the result would be too large. */
node *contract(factor a, factor b, const label_list *result, tarry_dtype dtype);

/* The same for one factor: its axes in another order, and summed over those that are left out. */
node *contract_one(factor x, const label_list *result, tarry_dtype dtype);

/* x where a factor of bools is true, and 0 elsewhere. It has the labels of both. */
factor contract_mask(factor x, factor mask);

/* As tarry_matmul, for nodes of one dtype whose shapes suit. */
node *contract_matrices(node *a, node *b);

/* Holds both arrays' values in the dtype that they promote to, or fails and holds neither. */
tarry_status contract_operands(const tarry_array *a, const tarry_array *b, node **left, node **right);

static inline node *contract_conjugate(node *x) { return dtype_is_complex(x->dtype) ? APPLY(CONJ, x) : x; }
