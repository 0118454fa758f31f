/* Recognising rows, and gathering them. */
#include "cpu/rows.h"

#include <string.h>

#include "cpu/access.h"

/* Shorter ones are not worth a call of memcpy each. */
enum { SHORTEST_GATHERED = 3, SHORTEST_SCATTERED = 8 };

static const instruction *source_of(const program *p, const instruction *in, int k) {
    const instruction *operand = &p->instructions[in->operands[k]];
    return operand->code == CODE_BITCAST ? source_of(p, operand, 0) : operand;
}

/* A gather's address is starts + indices * factor, as lower/lower.c emits it. */
typedef struct addressing {
    const program_access *starts, *indices;
    const instruction *factor;
} addressing;

static addressing addressing_of(const program *p, const instruction *gather) {
    const instruction *offset = source_of(p, gather, 1);
    return (addressing){&p->accesses[source_of(p, gather, 0)->slot],
                        &p->accesses[source_of(p, offset, 0)->slot], source_of(p, offset, 1)};
}

static bool has_such_addressing(const program *p, const instruction *gather) {
    const instruction *offset = source_of(p, gather, 1);
    return access_read_by(p, source_of(p, gather, 0), ACCESS_INDEX) && offset->code == CODE_APPLY &&
           offset->slot == TARRY_OP_MULTIPLY && access_read_by(p, source_of(p, offset, 0), ACCESS_LOAD) &&
           source_of(p, offset, 1)->code == CODE_SCALAR;
}

static bool lie_in_rows(addressing a, int size) {
    return a.starts->strides[0] == size && !a.indices->strides[0];
}

/* A gather also turns every byte of a bool into 0 or 1. */
bool rows_are_gathered(const program *p, const instruction *in) {
    if (in->code != CODE_APPLY || in->slot != TARRY_OP_GATHER || in->dtype == TARRY_BOOL ||
        !has_such_addressing(p, in))
        return false;
    addressing a = addressing_of(p, in);
    return a.indices->guard == PROGRAM_NONE && p->extents[0] >= SHORTEST_GATHERED &&
           lie_in_rows(a, dtypes[in->dtype].size);
}

/* If the axes were reordered after the rows were recognised, it copies single elements. */
void rows_gather(const block *b, const instruction *in, char *to) {
    addressing a = addressing_of(b->program, in);
    int size = dtypes[in->dtype].size, outer = lie_in_rows(a, size), place[BLOCK_MAX_RANK] = {0};
    size_t bytes = (size_t)size * (outer ? b->shape.extents[0] : 1);
    uint64_t start = (uint64_t)block_position(b, a.starts), factor = b->program->scalars[a.factor->slot];
    const uint64_t *index = (const uint64_t *)block_address(b, a.indices);
    for (const char *end = to + (ptrdiff_t)b->lanes * size; to < end; to += bytes) {
        memcpy(to, (const void *)(start + *index * factor), bytes); // NOLINT(performance-no-int-to-ptr)
        for (int axis = outer; axis < b->shape.rank; axis++) {
            bool wraps = ++place[axis] == b->shape.extents[axis];
            int64_t steps = wraps ? 1 - place[axis] : 1;
            start += (uint64_t)(steps * a.starts->strides[axis]);
            index += steps * a.indices->strides[axis];
            if (!wraps)
                break;
            place[axis] = 0;
        }
    }
}

/* How a value changes from one point to the next along the first axis. */
typedef enum slope { SLOPE_FLAT, SLOPE_ONE, SLOPE_OTHER } slope;

static slope slope_of_read(const program *p, const program_access *a) {
    if (a->role == ACCESS_INDEX && a->strides[0] == 1)
        return SLOPE_ONE;
    bool is_flat = !a->strides[0] && (a->guard == PROGRAM_NONE || !slope_of_read(p, &p->accesses[a->guard]));
    return is_flat ? SLOPE_FLAT : SLOPE_OTHER;
}

bool rows_are_scattered(const program *p, const instruction *scatter) {
    uint8_t slopes[PROGRAM_MAX_INSTRUCTIONS];
    for (int number = 0; number <= scatter->operands[1]; number++) {
        const instruction *in = &p->instructions[number];
        unsigned total = 0;
        for (int k = 0; k < OP_MAX_ARITY && in->operands[k] != PROGRAM_NONE; k++)
            total += slopes[in->operands[k]];
        bool adds = in->code == CODE_APPLY && in->slot == TARRY_OP_ADD;
        slopes[number] = in->code == CODE_READ                    ? slope_of_read(p, &p->accesses[in->slot])
                         : in->code == CODE_REDUCE                ? SLOPE_OTHER
                         : !total || (adds && total == SLOPE_ONE) ? total
                                                                  : SLOPE_OTHER;
    }
    return p->extents[0] >= SHORTEST_SCATTERED && slopes[scatter->operands[1]] == SLOPE_ONE;
}
