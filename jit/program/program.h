/* A program: what every back end runs. It is a list of typed instructions, executed once at each point of an
 * iteration space, and the accesses through which they reach memory. It names memory by buffer numbers, whose
 * addresses are given to each run. */
#pragma once

#include <tarry/scatter.h>

#include "base/border.h"
#include "base/custom.h"
#include "base/op.h"
#include "base/reducer.h"
#include "base/shape.h"

enum {
    PROGRAM_MAX_RANK = TARRY_MAX_RANK + 1, /* a reduction of every axis keeps one of extent 1 */
    PROGRAM_MAX_REDUCTIONS = 8,
    PROGRAM_MAX_CUSTOMS = 16,
    PROGRAM_MAX_ACCESSES = 64,
    PROGRAM_MAX_INSTRUCTIONS = 768,
    PROGRAM_MAX_SCALAR_WORDS = 192,
    PROGRAM_ALIGNMENT = 32, /* a plan depends on addresses only modulo this, a GPU's sector */
    PROGRAM_NONE = -1,
    PROGRAM_SCRATCH = -2 /* the buffer through which one program of a routine hands its result to the next */
};

typedef enum access_role {
    ACCESS_LOAD,  /* the element at that position in its buffer */
    ACCESS_STORE, /* the same, to be written */
    ACCESS_INDEX, /* the position itself, as an int64, plus the address of its buffer if it has one */
    ACCESS_GUARD, /* a bool: 0 <= position < limit, and its own guard holds */
    ACCESS_TARGET /* the `limit` elements that a scatter may change, from `offset` bytes into its buffer */
} access_role;

/* An affine function of the iteration space: position = offset + sum(coordinate * stride), in elements.
 * Where its guard does not hold, a load must not touch memory, and its value is arbitrary.
 *
 * A guard with a rule is a *border*: it moves by 1 along one axis, and less than `limit` out of range. A load
 * or an index that lists it is taken at that coordinate on the axis for which the rule puts the border's
 * position in range. Only a GPU runs borders, in a program that does not reduce. */
typedef struct program_access {
    access_role role;
    tarry_dtype dtype;
    int guard;        /* an earlier access, or PROGRAM_NONE; stores and indices have none */
    int buffer;       /* which of a run's addresses, aligned to dtype_alignment; or PROGRAM_NONE */
    int phase;        /* that address modulo PROGRAM_ALIGNMENT, which only a GPU needs */
    bool whole_words; /* a load may read all of each aligned 8-byte word that it touches */
    border_rule rule; /* of a guard */
    uint64_t borders; /* a bit for each; they are earlier accesses, along different axes */
    char *base;       /* the address itself, in the copy that the CPU runs; see program_bind */
    int64_t offset;
    int64_t limit; /* of a guard or a target */
    int64_t strides[PROGRAM_MAX_RANK];
} program_access;

typedef enum instruction_code {
    CODE_READ,     /* the value of access `slot`, which is not a store */
    CODE_SCALAR,   /* the constant that starts at scalar word `slot` */
    CODE_CAST,     /* operand 0, of dtype `from`, converted */
    CODE_BITCAST,  /* the bytes of operand 0; never to bool */
    CODE_APPLY,    /* operation `slot`, by its function for dtype `from` */
    CODE_REDUCE,   /* reducer `slot` over the row, of operand 0 of dtype `from`; operand 1 is any index */
    CODE_ARGUMENT, /* operand 0, as the next argument after operand 1, if there is one */
    CODE_CUSTOM,   /* custom operation `slot` of the arguments up to operand 0; 0 where operand 1 is false */
    CODE_WRITE,    /* stores operand 0 through access `slot`, and has no value */
    CODE_SCATTER   /* combines operand 0, as `slot` says, into the target at any valid position operand 1 */
} instruction_code;

/* Instructions are in SSA form: an operand is the number of an earlier instruction, or PROGRAM_NONE.
 * A bool value is always 0 or 1. The struct has no padding, since its bytes are part of a cache key. */
typedef struct instruction {
    int16_t code, dtype, from, slot;
    int16_t operands[OP_MAX_ARITY];
} instruction;

static inline int instruction_arity(const instruction *in) {
    int arity = 0;
    while (arity < OP_MAX_ARITY && in->operands[arity] != PROGRAM_NONE)
        arity++;
    return arity;
}

/* Writes follow all reads. A store may share memory with a load only if they have the same buffer, and agree
 * at every point.
 *
 * In a program that reduces, the first `row_rank` axes are reduced: the points that differ only on them form
 * a row, and a reduction's value is the same all along it. A store either moves along every axis, or along
 * none of the row's, and is then given a value that does not vary along the row. If a reduction's value is
 * used by another reduction, or by a store that moves along the row, the row takes several passes, and has at
 * most PROGRAM_LONGEST_REUSED_ROW points.
 *
 * A program that `scans` has one reduction, whose value at each point is that of the row up to there. Its
 * rows may have any length, and its stores move along every axis. A program that `scatters` has one target in
 * place of stores; graph/scatter.h says in what order. If its scatter has a bool for a position, the program
 * *selects*: it appends the value wherever that is true, from the start of the target and as far as that has
 * room. It then has no scan. */
enum { PROGRAM_LONGEST_REUSED_ROW = 1 << 16 };

typedef struct program {
    int rank, row_rank, access_count, instruction_count, scalar_words, custom_count;
    int64_t extents[PROGRAM_MAX_RANK]; /* none is 0; once simplified, axis 0 is the innermost */
    bool scans, scatters;
    int inner_rank;     /* of a scan: how many of the other axes are inside the row's in the result */
    bool watched;       /* its one result must arrive in one store, which a memcpy does not promise */
    bool interruptible; /* it writes only memory that a failure discards, so it may stop halfway */
    uint64_t scalars[PROGRAM_MAX_SCALAR_WORDS];
    instruction instructions[PROGRAM_MAX_INSTRUCTIONS];
    program_access accesses[PROGRAM_MAX_ACCESSES];
    const tarry_custom *customs[PROGRAM_MAX_CUSTOMS];
    struct host_failure *failure; /* the CPU's, while it runs them */
} program;

/* Building. Each call returns the number of what it added, or PROGRAM_NONE if the program is full or an
 * operand is PROGRAM_NONE. */
void program_begin(program *p, int rank, const int64_t *extents);

int program_append(program *p, instruction_code code, tarry_dtype dtype, int slot, int count,
                   const int *operands);

/* An access equal to an earlier one, and a read of it, are not added again. */
int program_add_access(program *p, const program_access *a);
int program_read(program *p, int access);
int program_scalar(program *p, tarry_dtype dtype, const scalar *value);
int program_cast(program *p, int value, tarry_dtype to);
int program_bitcast(program *p, int value, tarry_dtype to);

/* Narrow floats go through float32 here, so a back end meets only functions that kernels/ has. */
int program_apply(program *p, tarry_op op, const int *operands);

/* `index` is PROGRAM_NONE unless the reduction gives one. */
int program_reduce(program *p, reducer kind, int value, int index);
int program_write(program *p, int access, int value);

int program_scan(program *p, reducer kind, int value);
int program_scatter(program *p, const program_access *target, tarry_combine combine, int value, int position);

/* The first instruction with a code, or NULL. */
const instruction *program_find(const program *p, instruction_code code);

/* Orders the axes as the first store lies in memory, innermost first and walking forwards. Then drops axes of
 * extent 1 and merges neighbours that every access steps through evenly, so a dense array of any rank ends
 * with one axis. At least one axis remains. Back ends take only simplified programs. */
void program_simplify(program *p);

/* The same in the order of `lead`, which moves along every axis, and need not be one of the program's. */
void program_simplify_like(program *p, const program_access *lead);

/* The same for a program that scans. `steps` says how far each axis moves along the row, if at all. */
void program_simplify_scan(program *p, const int64_t *steps, const program_access *lead);

/* The same for a program that reduces over the set `reduced` of its axes. The row's axes and the others are
 * each simplified among themselves, in the order of `lead`, and at least one of each remains. */
void program_simplify_rows(program *p, uint32_t reduced, const program_access *lead);

/* The pass over a row in which each instruction's value is first known: 0 unless it stands on a reduction.
 * Returns how many passes accumulate. */
int program_passes(const program *p, uint8_t *passes);

static inline int64_t program_row_size(const program *p) { return shape_size(p->row_rank, p->extents); }

static inline bool access_moves_along_row(const program *p, const program_access *a) {
    for (int axis = 0; axis < p->row_rank; axis++)
        if (a->strides[axis])
            return true;
    return false;
}

/* Whether all the rows along an axis are the same, as in a broadcast; and how many rows are not repeats. */
bool program_repeats_along(const program *p, int axis);
int64_t program_distinct_rows(const program *p);

/* Walks an axis from its other end. */
void program_reverse_axis(program *p, int axis);

/* Puts axis order[i] at place i. */
void program_permute_axes(program *p, const int *order);

static inline int64_t program_size(const program *p) { return shape_size(p->rank, p->extents); }

static inline bool access_is_memory(const program_access *a) { return a->role <= ACCESS_STORE; }

static inline int element_size(const program_access *a) { return dtypes[a->dtype].size; }

static inline bool program_has_borders(const program *p) {
    for (int i = 0; i < p->access_count; i++)
        if (p->accesses[i].rule)
            return true;
    return false;
}

_Static_assert(PROGRAM_MAX_ACCESSES <= 64, "an access's borders are a set of bits");

const program_access *program_first_store(const program *p);
const program_access *program_target(const program *p);

/* Whether its points are taken in order, by the loops for scans and scatters. */
static inline bool program_is_ordered(const program *p) { return p->scans || p->scatters; }

static inline bool program_selects(const program *p) {
    return p->scatters && program_find(p, CODE_SCATTER)->from == TARRY_BOOL;
}

/* The first of those that cover most bytes. */
const program_access *program_heaviest_access(const program *p);

/* The same among the loads, or NULL if there is none. */
const program_access *program_heaviest_load(const program *p);

/* Lists the axes along which an access moves, from its smallest stride to its largest. Returns how many. */
int access_axis_order(const program *p, const program_access *a, int *order);

/* Whether some load of the program may read the memory that a store writes. */
bool access_may_be_loaded(const program *p, const program_access *store);

/* Whether a step along `outer` takes the access to where the next step along `inner` would. */
static inline bool access_continues(const program *p, const program_access *a, int inner, int outer) {
    return a->strides[outer] == a->strides[inner] * p->extents[inner];
}

static inline int program_phase(const void *address) { return (int)((uintptr_t)address % PROGRAM_ALIGNMENT); }

/* The address at the origin of the iteration space, modulo PROGRAM_ALIGNMENT. */
static inline uint64_t access_phase(const program_access *a) {
    return ((uint64_t)a->phase + (uint64_t)a->offset * (uint64_t)element_size(a)) % PROGRAM_ALIGNMENT;
}

/* What a run adds its buffer's address to: the origin's distance in bytes, or the offset of an index or a
 * guard. Under a guard the origin may lie outside the array. */
static inline uint64_t access_origin(const program_access *a) {
    return (uint64_t)a->offset * (uint64_t)(access_is_memory(a) ? element_size(a) : 1);
}

static inline bool access_has_buffer(const program_access *a) {
    return a->role != ACCESS_GUARD && a->buffer != PROGRAM_NONE;
}

/* Puts addresses into a program, for the CPU to run it once. */
void program_bind(program *p, char *const *addresses);

/* Whether it is of complex numbers that are aligned only as their parts are. */
static inline bool access_is_loose(const program_access *a) {
    return access_phase(a) & (uint64_t)(element_size(a) - 1);
}

/* Whether it is a load that may read all of each aligned word that it touches. */
static inline bool access_reads_words(const program_access *a) {
    return a->role == ACCESS_LOAD && a->whole_words;
}

/* A simplified program that is a plain memcpy, or that fills dense memory with one scalar. */
typedef struct program_bulk {
    int to, from;                   /* buffers; a fill is from PROGRAM_NONE */
    int64_t to_offset, from_offset; /* in bytes */
    size_t bytes;
    int scalar_word, scalar_bytes; /* of a fill */
} program_bulk;
bool program_as_bulk(const program *p, program_bulk *bulk);

/* The byte of the memset that does a fill, or PROGRAM_NONE if the bytes of its scalar differ. */
int program_bulk_byte(const program_bulk *bulk, const uint64_t *scalars);

/* "memcpy" or "memset", or NULL if with these scalars it is neither. */
const char *program_bulk_name(const program_bulk *bulk, const uint64_t *scalars);

/* Roughly how many instructions a CODE_APPLY or CODE_CUSTOM takes, as op_cost counts them; else 0. */
static inline int instruction_cost(const program *p, const instruction *i) {
    return i->code == CODE_APPLY    ? op_cost(i->slot, i->from)
           : i->code == CODE_CUSTOM ? p->customs[i->slot]->cost
                                    : 0;
}

/* The bytes that one load or store covers, and that all do. */
int64_t access_bytes(const program *p, const program_access *a);
int64_t program_bytes(const program *p);
