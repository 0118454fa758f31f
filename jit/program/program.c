/* Building programs, and simplifying their iteration spaces. */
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

int program_passes(const program *p, uint8_t *passes) {
    int count = 0;
    for (int number = 0; number < p->instruction_count; number++) {
        const instruction *i = &p->instructions[number];
        int pass = 0;
        for (int k = 0; k < OP_MAX_ARITY && i->operands[k] != PROGRAM_NONE; k++)
            pass = (int)max64(pass, passes[i->operands[k]]);
        passes[number] = (uint8_t)(pass + (i->code == CODE_REDUCE));
        count = (int)max64(count, passes[number]);
    }
    return count;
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

const instruction *program_find(const program *p, instruction_code code) {
    for (const instruction *i = p->instructions; i < p->instructions + p->instruction_count; i++)
        if (i->code == (int)code)
            return i;
    return NULL;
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

const program_access *program_target(const program *p) {
    const program_access *a = p->accesses;
    while (a->role != ACCESS_TARGET)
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

void program_reverse_axis(program *p, int axis) {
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

/* Walks the listed axes forwards for `lead`, and merges what it can. Returns how many are left in the list.
 */
static int merge_axes(program *p, const program_access *lead, int count, int *order) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        int axis = order[i];
        if (lead->strides[axis] < 0)
            program_reverse_axis(p, axis);
        if (kept && continues(p, order[kept - 1], axis))
            p->extents[order[kept - 1]] *= p->extents[axis];
        else
            order[kept++] = axis;
    }
    return kept;
}

static void append_unit_axis(program *p, int64_t stride) {
    for (int i = 0; i < p->access_count; i++)
        p->accesses[i].strides[p->rank] = stride;
    p->extents[p->rank++] = 1;
}

void program_simplify(program *p) { program_simplify_like(p, program_first_store(p)); }

void program_simplify_like(program *p, const program_access *lead) {
    int order[PROGRAM_MAX_RANK];
    p->rank = merge_axes(p, lead, access_axis_order(p, lead, order), order);
    program_permute_axes(p, order);
    if (p->rank == 0)
        append_unit_axis(p, 1);
}

static const program_access *heaviest_of(const program *p, bool loads_only) {
    const program_access *heaviest = NULL;
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        if ((!loads_only || a->role == ACCESS_LOAD) &&
            (!heaviest || access_bytes(p, a) > access_bytes(p, heaviest)))
            heaviest = a;
    return heaviest;
}

const program_access *program_heaviest_access(const program *p) { return heaviest_of(p, false); }

const program_access *program_heaviest_load(const program *p) { return heaviest_of(p, true); }

/* Lists a set of axes in lead's order, with those along which it stands still last and innermost first. */
static int list_axes(const program *p, const program_access *lead, uint32_t set, int *order) {
    int moving[PROGRAM_MAX_RANK], moving_count = access_axis_order(p, lead, moving), count = 0;
    for (int i = 0; i < moving_count; i++)
        if (set >> moving[i] & 1)
            order[count++] = moving[i];
    for (int axis = p->rank; axis-- > 0;)
        if (set >> axis & 1 && !lead->strides[axis])
            order[count++] = axis;
    return count;
}

void program_simplify_rows(program *p, uint32_t reduced, const program_access *lead) {
    int order[PROGRAM_MAX_RANK];
    p->row_rank = merge_axes(p, lead, list_axes(p, lead, reduced, order), order);
    int *others = order + p->row_rank;
    p->rank = p->row_rank + merge_axes(p, lead, list_axes(p, lead, ~reduced, others), others);
    program_permute_axes(p, order);
    if (p->rank == p->row_rank)
        append_unit_axis(p, 0);
}

void program_simplify_scan(program *p, const int64_t *steps, const program_access *lead) {
    int order[PROGRAM_MAX_RANK], count = access_axis_order(p, lead, order);
    int64_t inner_points = 1;
    for (int i = 0; i < count && !steps[order[i]]; i++)
        inner_points *= p->extents[order[i]];
    program_access walk = {0};
    uint32_t row = 0;
    for (int axis = 0; axis < p->rank; axis++) {
        walk.strides[axis] = steps[axis] ? steps[axis] : lead->strides[axis];
        row |= (uint32_t)(steps[axis] != 0) << axis;
    }
    program_simplify_rows(p, row, &walk);
    for (; inner_points > 1; p->inner_rank++)
        inner_points /= p->extents[p->row_rank + p->inner_rank];
}

bool program_repeats_along(const program *p, int axis) {
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        if (a->role != ACCESS_STORE && a->strides[axis])
            return false;
    return true;
}

int64_t program_distinct_rows(const program *p) {
    int64_t count = 1;
    for (int axis = p->row_rank; axis < p->rank; axis++)
        count *= program_repeats_along(p, axis) ? 1 : p->extents[axis];
    return count;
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

bool program_as_bulk(const program *p, program_bulk *bulk) {
    if (p->rank != 1 || p->instruction_count != 2 || p->watched || p->scatters || program_has_borders(p))
        return false;
    const instruction *value = &p->instructions[0];
    const program_access *store = &p->accesses[p->instructions[1].slot];
    int size = element_size(store);
    *bulk = (program_bulk){.to = store->buffer,
                           .from = PROGRAM_NONE,
                           .to_offset = store->offset * size,
                           .bytes = (size_t)(p->extents[0] * size)};
    if (store->strides[0] != 1)
        return false;
    if (value->code == CODE_SCALAR) {
        bulk->scalar_word = value->slot;
        bulk->scalar_bytes = size;
        return true;
    }
    const program_access *load = &p->accesses[value->slot];
    if (load->role != ACCESS_LOAD || load->strides[0] != 1 || load->guard != PROGRAM_NONE)
        return false;
    bulk->from = load->buffer;
    bulk->from_offset = load->offset * size;
    return bulk->from != bulk->to || bulk->from_offset != bulk->to_offset;
}

int program_bulk_byte(const program_bulk *bulk, const uint64_t *scalars) {
    const unsigned char *bytes = (const unsigned char *)&scalars[bulk->scalar_word];
    return memcmp(bytes, bytes + 1, (size_t)bulk->scalar_bytes - 1) == 0 ? bytes[0] : PROGRAM_NONE;
}

const char *program_bulk_name(const program_bulk *bulk, const uint64_t *scalars) {
    if (bulk->from != PROGRAM_NONE)
        return "memcpy";
    return program_bulk_byte(bulk, scalars) == PROGRAM_NONE ? NULL : "memset";
}

int64_t access_bytes(const program *p, const program_access *a) {
    int64_t bytes = access_is_memory(a) ? element_size(a) : 0;
    for (int axis = 0; axis < p->rank; axis++)
        bytes *= a->strides[axis] ? p->extents[axis] : 1;
    return bytes;
}

int64_t program_bytes(const program *p) {
    int64_t bytes = 0;
    for (int i = 0; i < p->access_count; i++)
        if (__builtin_add_overflow(bytes, access_bytes(p, &p->accesses[i]), &bytes))
            return INT64_MAX;
    return bytes;
}
