/* A program: what every back end runs. It is a list of typed instructions, executed once at each point of an
 * iteration space, and the accesses through which they reach memory. */
#pragma once

#include "base/op.h"
#include "base/shape.h"

enum {
    PROGRAM_MAX_RANK = TARRY_MAX_RANK,
    PROGRAM_MAX_ACCESSES = 64,
    PROGRAM_MAX_INSTRUCTIONS = 768,
    PROGRAM_MAX_SCALAR_WORDS = 192,
    PROGRAM_NONE = -1
};

typedef enum access_role {
    ACCESS_LOAD,  /* the element at base[position] */
    ACCESS_STORE, /* the same, to be written */
    ACCESS_INDEX, /* the position itself, as an int64 */
    ACCESS_GUARD  /* a bool: 0 <= position < limit, and its own guard holds */
} access_role;

/* An affine function of the iteration space: position = offset + sum(coordinate * stride), in elements.
 * Where its guard does not hold, a load must not touch memory, and its value is arbitrary. */
typedef struct program_access {
    access_role role;
    tarry_dtype dtype;
    int guard;  /* an earlier access, or PROGRAM_NONE; stores and indices have none */
    char *base; /* aligned to dtype_alignment */
    int64_t offset;
    int64_t limit;
    int64_t strides[PROGRAM_MAX_RANK];
} program_access;

typedef enum instruction_code {
    CODE_READ,    /* the value of access `slot`, which is not a store */
    CODE_SCALAR,  /* the constant that starts at scalar word `slot` */
    CODE_CAST,    /* operand 0, of dtype `from`, converted */
    CODE_BITCAST, /* the bytes of operand 0; never to bool */
    CODE_APPLY,   /* operation `slot`, by its function for dtype `from` */
    CODE_WRITE    /* stores operand 0 through access `slot`, and has no value */
} instruction_code;

/* Instructions are in SSA form: an operand is the number of an earlier instruction, or PROGRAM_NONE.
 * A bool value is always 0 or 1. The struct has no padding, since its bytes are part of a cache key. */
typedef struct instruction {
    int16_t code, dtype, from, slot;
    int16_t operands[OP_MAX_ARITY];
} instruction;

/* Writes follow all reads. A store may share memory with a load only if they agree at every point. */
typedef struct program {
    int rank, access_count, instruction_count, scalar_words;
    int64_t extents[PROGRAM_MAX_RANK]; /* none is 0; once simplified, axis 0 is the innermost */
    uint64_t scalars[PROGRAM_MAX_SCALAR_WORDS];
    instruction instructions[PROGRAM_MAX_INSTRUCTIONS];
    program_access accesses[PROGRAM_MAX_ACCESSES];
} program;

/* Building. Each call returns the number of what it added, or PROGRAM_NONE if the program is full or an
 * operand is PROGRAM_NONE. */
void program_begin(program *p, int rank, const int64_t *extents);

/* An access equal to an earlier one, and a read of it, are not added again. */
int program_add_access(program *p, const program_access *a);
int program_read(program *p, int access);
int program_scalar(program *p, tarry_dtype dtype, const scalar *value);
int program_cast(program *p, int value, tarry_dtype to);
int program_bitcast(program *p, int value, tarry_dtype to);

/* Narrow floats go through float32 here, so a back end meets only functions that kernels/ has. */
int program_apply(program *p, tarry_op op, const int *operands);
int program_write(program *p, int access, int value);

/* Orders the axes as the first store lies in memory, innermost first and walking forwards. Then drops axes of
 * extent 1 and merges neighbours that every access steps through evenly, so a dense array of any rank ends
 * with one axis. At least one axis remains. Back ends take only simplified programs. */
void program_simplify(program *p);

/* Puts axis order[i] at place i. */
void program_permute_axes(program *p, const int *order);

static inline int64_t program_size(const program *p) { return shape_size(p->rank, p->extents); }

static inline bool access_is_memory(const program_access *a) { return a->role <= ACCESS_STORE; }

const program_access *program_first_store(const program *p);

/* Lists the axes along which an access moves, from its smallest stride to its largest. Returns how many. */
int access_axis_order(const program *p, const program_access *a, int *order);

/* Whether a step along `outer` takes the access to where the next step along `inner` would. */
static inline bool access_continues(const program *p, const program_access *a, int inner, int outer) {
    return a->strides[outer] == a->strides[inner] * p->extents[inner];
}

/* The address at the origin of the iteration space. Under a guard it may lie outside the array. */
static inline uintptr_t access_address(const program_access *a) {
    return (uintptr_t)a->base + (uintptr_t)a->offset * (uintptr_t)dtypes[a->dtype].size;
}

/* A simplified program that is a plain memcpy, or a memset if `from` is NULL. */
typedef struct program_bulk {
    void *to;
    const void *from;
    unsigned char byte;
    size_t bytes;
} program_bulk;
bool program_as_bulk(const program *p, program_bulk *bulk);

/* The bytes that one load or store covers, and that all do. */
int64_t access_bytes(const program *p, const program_access *a);
int64_t program_bytes(const program *p);
