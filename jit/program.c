/* Building programs, and simplifying their iteration spaces. */
#include "jit/program.h"

#include <string.h>

void program_begin(program *p, int rank, const int64_t *extents) {
    p->rank = rank;
    p->access_count = p->instruction_count = p->scalar_words = 0;
    for (int axis = 0; axis < rank; axis++)
        p->extents[axis] = extents[axis];
}

static bool same_access(const program_access *a, const program_access *b, int rank) {
    return a->base == b->base && a->offset == b->offset && a->role == b->role && a->dtype == b->dtype &&
           a->guard == b->guard && a->limit == b->limit && shape_equal(rank, a->strides, rank, b->strides);
}

int program_add_access(program *p, const program_access *a) {
    for (int i = 0; a->role != ACCESS_STORE && i < p->access_count; i++)
        if (same_access(&p->accesses[i], a, p->rank))
            return i;
    if (p->access_count == PROGRAM_MAX_ACCESSES)
        return PROGRAM_NONE;
    memcpy(&p->accesses[p->access_count], a, offsetof(program_access, strides) + p->rank * sizeof(int64_t));
    return p->access_count++;
}

static int append(program *p, instruction_code code, tarry_dtype dtype, int slot, int count,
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
    return append(p, CODE_READ, p->accesses[access].dtype, access, 0, NULL);
}

int program_scalar(program *p, tarry_dtype dtype, const scalar *value) {
    int first = p->scalar_words, words = dtypes[dtype].size > 8 ? 2 : 1;
    if (first + words > PROGRAM_MAX_SCALAR_WORDS)
        return PROGRAM_NONE;
    for (int i = 0; i < words; i++)
        p->scalars[p->scalar_words++] = value->words[i];
    return append(p, CODE_SCALAR, dtype, first, 0, NULL);
}

static int convert(program *p, instruction_code code, int value, tarry_dtype to) {
    if (value == PROGRAM_NONE || p->instructions[value].dtype == to)
        return value;
    return append(p, code, to, 0, 1, &value);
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
    int result = append(p, CODE_APPLY, op_result_dtype(op, computed), op, arity, widened);
    return program_cast(p, result, op_result_dtype(op, given));
}

int program_write(program *p, int access, int value) {
    if (access == PROGRAM_NONE)
        return PROGRAM_NONE;
    return append(p, CODE_WRITE, p->accesses[access].dtype, access, 1, &value);
}

static void permute(int64_t *values, int count, const int *order) {
    int64_t permuted[PROGRAM_MAX_RANK];
    for (int i = 0; i < count; i++)
        permuted[i] = values[order[i]];
    for (int i = 0; i < count; i++)
        values[i] = permuted[i];
}

void program_permute_axes(program *p, const int *order) {
    permute(p->extents, p->rank, order);
    for (int i = 0; i < p->access_count; i++)
        permute(p->accesses[i].strides, p->rank, order);
}

const program_access *program_first_store(const program *p) {
    const program_access *a = p->accesses;
    while (a->role != ACCESS_STORE)
        a++;
    return a;
}

int access_axis_order(const program *p, const program_access *a, int *order) {
    int count = 0;
    for (int axis = 0; axis < p->rank; axis++) {
        if (p->extents[axis] == 1 || a->strides[axis] == 0)
            continue;
        int place = count++;
        for (; place > 0 && abs64(a->strides[order[place - 1]]) > abs64(a->strides[axis]); place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
    return count;
}

static void reverse_axis(program *p, int axis) {
    for (program_access *a = p->accesses; a < p->accesses + p->access_count; a++) {
        a->offset += a->strides[axis] * (p->extents[axis] - 1);
        a->strides[axis] = -a->strides[axis];
    }
}

static bool continues(const program *p, int inner, int outer) {
    for (int i = 0; i < p->access_count; i++)
        if (!access_continues(p, &p->accesses[i], inner, outer))
            return false;
    return true;
}

void program_simplify(program *p) {
    const program_access *store = program_first_store(p);
    int order[PROGRAM_MAX_RANK], count = access_axis_order(p, store, order), kept = 0;
    for (int i = 0; i < count; i++) {
        int axis = order[i];
        if (store->strides[axis] < 0)
            reverse_axis(p, axis);
        if (kept && continues(p, order[kept - 1], axis))
            p->extents[order[kept - 1]] *= p->extents[axis];
        else
            order[kept++] = axis;
    }
    p->rank = kept;
    program_permute_axes(p, order);
    if (p->rank == 0) {
        p->rank = 1;
        p->extents[0] = 1;
        for (int i = 0; i < p->access_count; i++)
            p->accesses[i].strides[0] = 1;
    }
}

bool program_as_bulk(const program *p, program_bulk *bulk) {
    if (p->rank != 1 || p->instruction_count != 2)
        return false;
    const instruction *value = &p->instructions[0];
    const program_access *store = &p->accesses[p->instructions[1].slot];
    size_t size = (size_t)dtypes[store->dtype].size;
    *bulk = (program_bulk){.to = store->base + store->offset * (int64_t)size, .bytes = p->extents[0] * size};
    if (store->strides[0] != 1)
        return false;
    if (value->code == CODE_SCALAR) {
        const unsigned char *bytes = (const unsigned char *)&p->scalars[value->slot];
        bulk->byte = bytes[0];
        return memcmp(bytes, bytes + 1, size - 1) == 0;
    }
    const program_access *load = &p->accesses[value->slot];
    if (load->role != ACCESS_LOAD || load->strides[0] != 1 || load->guard != PROGRAM_NONE)
        return false;
    bulk->from = load->base + load->offset * (int64_t)size;
    return bulk->from != bulk->to;
}

int64_t access_bytes(const program *p, const program_access *a) {
    int64_t bytes = access_is_memory(a) ? dtypes[a->dtype].size : 0;
    for (int axis = 0; axis < p->rank; axis++)
        bytes *= a->strides[axis] ? p->extents[axis] : 1;
    return bytes;
}

int64_t program_bytes(const program *p) {
    int64_t bytes = 0;
    for (int i = 0; i < p->access_count; i++)
        bytes += access_bytes(p, &p->accesses[i]);
    return bytes;
}
