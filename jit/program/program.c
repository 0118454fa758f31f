/* Building programs, and binding them to addresses. */
#include "jit/program/program.h"

#include <string.h>

void program_begin(program *p, int rank, const int64_t *extents) {
    p->scans = p->scatters = p->watched = p->interruptible = false;
    p->inner_rank = 0;
    p->rank = rank;
    p->row_rank = p->access_count = p->instruction_count = p->scalar_words = p->custom_count = 0;
    for (int axis = 0; axis < rank; axis++)
        p->extents[axis] = extents[axis];
}

static bool same_access(const program_access *a, const program_access *b, int rank) {
    return a->role == b->role && (a->role == ACCESS_GUARD ? a->limit == b->limit : a->buffer == b->buffer) &&
           a->offset == b->offset && a->dtype == b->dtype && a->guard == b->guard && a->rule == b->rule &&
           a->borders == b->borders && shape_equal(rank, a->strides, rank, b->strides);
}

int program_add_access(program *p, const program_access *a) {
    for (int i = 0; a->role != ACCESS_STORE && a->role != ACCESS_TARGET && i < p->access_count; i++)
        if (same_access(&p->accesses[i], a, p->rank))
            return i;
    if (p->access_count == PROGRAM_MAX_ACCESSES)
        return PROGRAM_NONE;
    memcpy(&p->accesses[p->access_count], a, offsetof(program_access, strides) + p->rank * sizeof(int64_t));
    return p->access_count++;
}

int program_append(program *p, instruction_code code, tarry_dtype dtype, int slot, int count,
                   const int *operands) {
    if (p->instruction_count == PROGRAM_MAX_INSTRUCTIONS)
        return PROGRAM_NONE;
    instruction *added = &p->instructions[p->instruction_count];
    *added = (instruction){.code = (int16_t)code, .dtype = (int16_t)dtype, .slot = (int16_t)slot};
    for (int i = 0; i < OP_MAX_ARITY; i++) {
        if (i < count && operands[i] == PROGRAM_NONE)
            return PROGRAM_NONE;
        added->operands[i] = (int16_t)(i < count ? operands[i] : PROGRAM_NONE);
    }
    added->from = (int16_t)(count ? p->instructions[operands[count - 1]].dtype : dtype);
    return p->instruction_count++;
}

int program_read(program *p, int access) {
    if (access == PROGRAM_NONE)
        return PROGRAM_NONE;
    for (int i = 0; i < p->instruction_count; i++)
        if (p->instructions[i].code == CODE_READ && p->instructions[i].slot == access)
            return i;
    return program_append(p, CODE_READ, p->accesses[access].dtype, access, 0, NULL);
}

int program_scalar(program *p, tarry_dtype dtype, const scalar *value) {
    int first = p->scalar_words, words = dtypes[dtype].size > 8 ? 2 : 1;
    if (first + words > PROGRAM_MAX_SCALAR_WORDS)
        return PROGRAM_NONE;
    for (int i = 0; i < words; i++)
        p->scalars[p->scalar_words++] = value->words[i];
    return program_append(p, CODE_SCALAR, dtype, first, 0, NULL);
}

static int convert(program *p, instruction_code code, int value, tarry_dtype to) {
    if (value == PROGRAM_NONE || p->instructions[value].dtype == to)
        return value;
    return program_append(p, code, to, 0, 1, &value);
}

int program_cast(program *p, int value, tarry_dtype to) { return convert(p, CODE_CAST, value, to); }

int program_bitcast(program *p, int value, tarry_dtype to) {
    if (to == TARRY_BOOL)
        return program_cast(p, convert(p, CODE_BITCAST, value, TARRY_UINT8), to);
    return convert(p, CODE_BITCAST, value, to);
}

int program_apply(program *p, tarry_op op, const int *operands) {
    int arity = ops[op].arity;
    if (operands[arity - 1] == PROGRAM_NONE)
        return PROGRAM_NONE;
    tarry_dtype given = p->instructions[operands[arity - 1]].dtype, computed = op_compute_dtype(op, given);
    int widened[OP_MAX_ARITY];
    for (int i = 0; i < arity; i++)
        widened[i] = computed == given ? operands[i] : program_cast(p, operands[i], computed);
    int result = program_append(p, CODE_APPLY, op_result_dtype(op, computed), op, arity, widened);
    return program_cast(p, result, op_result_dtype(op, given));
}

int program_reduce(program *p, reducer kind, int value, int index) {
    int count = 0;
    for (int i = 0; i < p->instruction_count; i++)
        count += p->instructions[i].code == CODE_REDUCE;
    if (value == PROGRAM_NONE || count == PROGRAM_MAX_REDUCTIONS)
        return PROGRAM_NONE;
    tarry_dtype from = p->instructions[value].dtype;
    int reduction = program_append(p, CODE_REDUCE, reducer_result_dtype(kind, from), (int)kind,
                                   1 + reducers[kind].gives_index, (int[]){value, index});
    if (reduction != PROGRAM_NONE)
        p->instructions[reduction].from = (int16_t)from;
    return reduction;
}

int program_write(program *p, int access, int value) {
    if (access == PROGRAM_NONE)
        return PROGRAM_NONE;
    return program_append(p, CODE_WRITE, p->accesses[access].dtype, access, 1, &value);
}

int program_scan(program *p, reducer kind, int value) {
    p->scans = true;
    return program_reduce(p, kind, value, PROGRAM_NONE);
}

int program_scatter(program *p, const program_access *target, tarry_combine combine, int value,
                    int position) {
    if (program_add_access(p, target) == PROGRAM_NONE)
        return PROGRAM_NONE;
    int scatter = program_append(p, CODE_SCATTER, target->dtype, combine, 2, (int[]){value, position});
    p->scatters = scatter != PROGRAM_NONE;
    return scatter;
}

void program_bind(program *p, char *const *addresses) {
    for (program_access *a = p->accesses; a < p->accesses + p->access_count; a++) {
        if (access_is_memory(a))
            a->base = addresses[a->buffer];
        else if (a->role == ACCESS_TARGET)
            a->base = addresses[a->buffer] + a->offset;
        else if (access_has_buffer(a))
            a->offset += (intptr_t)addresses[a->buffer];
    }
}
