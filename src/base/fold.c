/* The fold table. */
#include "base/fold.h"

#define TRAITS(constant, name, domain, gives_index) [constant] = {#name, gives_index},
const fold_traits folds[FOLD_COUNT] = {FOLDS(TRAITS)};

int fold_state_bytes(fold_kind kind, tarry_dtype operand) {
    return folds[kind].gives_index ? 16 : (kind == FOLD_SPREAD ? 3 : 1) * dtypes[operand].size;
}
