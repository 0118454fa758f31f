/* Recognising the programs that are a memcpy or a memset. */
#include <string.h>

#include "jit/program/program.h"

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
