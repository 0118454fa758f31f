/* What can be asked of a finished program. */
#include "jit/program/program.h"

const instruction *program_find(const program *p, instruction_code code) {
    for (const instruction *i = p->instructions; i < p->instructions + p->instruction_count; i++)
        if (i->code == (int)code)
            return i;
    return NULL;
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

bool access_may_be_loaded(const program *p, const program_access *store) {
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        if (a->role == ACCESS_LOAD && a->buffer == store->buffer)
            return true;
    return false;
}
