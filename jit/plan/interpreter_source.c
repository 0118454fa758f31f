/* The interpreter's editions: which functions each has, and its source. */
#include "base/text.h"
#include "jit/plan/interpreter.h"
#include "jit/plan/source.h"

#define OF(name) (1U << TARRY_##name)

enum {
    INDICES = OF(BOOL) | OF(INT64) | OF(UINT64),
    USUAL = INDICES | OF(UINT8) | OF(INT32) | OF(FLOAT16) | OF(BFLOAT16) | OF(FLOAT32) | OF(FLOAT64),
    EVERY = (1 << DTYPE_COUNT) - 1
};

/* The domains of REDUCERS. */
enum {
    ACCUMULATES_FLOAT = OF(FLOAT32) | OF(FLOAT64),
    ACCUMULATES_WIDE = ACCUMULATES_FLOAT | OF(UINT64) | OF(COMPLEX64) | OF(COMPLEX128),
    ACCUMULATES_REAL = ACCUMULATES_FLOAT | OF(INT8) | OF(INT16) | OF(INT32) | OF(INT64) | OF(UINT8) |
                       OF(UINT16) | OF(UINT32) | OF(UINT64)
};

const interpreter_edition interpreter_editions[INTERPRETER_EDITIONS] = {
    {"interpreter for float32", INDICES | OF(FLOAT32), false, 8},
    {"interpreter for float64", INDICES | OF(FLOAT64), false, 8},
    {"interpreter for the usual dtypes", USUAL, false, 16},
    {"complete interpreter", EVERY, true, 128}};

#define EACH_DTYPE(e, dtype)                                  \
    for (tarry_dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) \
        if ((e)->dtypes >> dtype & 1)

_Static_assert(OP_COUNT + DTYPE_COUNT <= INTERPRETER_ROWS, "each function has a number");

static bool is_common(tarry_op op, tarry_dtype from) {
    switch (op) {
    case TARRY_OP_COS:
    case TARRY_OP_DIVIDE:
    case TARRY_OP_EXP:
    case TARRY_OP_LOG:
    case TARRY_OP_PHILOX_HIGH:
    case TARRY_OP_SIN:
    case TARRY_OP_SQRT:
    case TARRY_OP_TANH: return true;
    default: return op_cost(op, from) == 1;
    }
}

static bool has_function(const interpreter_edition *e, const instruction *i) {
    return e->dtypes >> i->from & e->dtypes >> i->dtype & 1 &&
           (e->is_complete || i->code != CODE_APPLY || is_common(i->slot, i->from));
}

unsigned interpreter_editions_for(const program *p) {
    unsigned set = (1U << INTERPRETER_EDITIONS) - 1;
    for (const instruction *i = p->instructions; i < p->instructions + p->instruction_count; i++)
        for (int edition = 0; edition < INTERPRETER_COMPLETE; edition++)
            if ((i->code == CODE_CAST || i->code == CODE_APPLY || i->code == CODE_REDUCE) &&
                !has_function(&interpreter_editions[edition], i))
                set &= ~(1U << edition);
    return set;
}

static bool is_quick(const instruction *i) {
    if (i->code == CODE_CAST)
        return (i->from == TARRY_FLOAT32 || i->dtype == TARRY_FLOAT32) &&
               USUAL >> i->from & USUAL >> i->dtype & 1;
    return (i->from == TARRY_FLOAT32 || i->from == TARRY_FLOAT64) &&
           (i->slot == TARRY_OP_ADD || i->slot == TARRY_OP_SUBTRACT || i->slot == TARRY_OP_MULTIPLY ||
            i->slot == TARRY_OP_WHERE);
}

static tarry_dtype operand_dtype(const instruction *i, int k) {
    op_signature signature = ops[i->slot].signature;
    return signature == SIGNATURE_CHOICE && k == 0 ? TARRY_BOOL
           : signature == SIGNATURE_FETCH && k < 2 ? TARRY_UINT64
                                                   : i->from;
}

static void write_function(FILE *out, const instruction *i) {
    const char *from = source_type(i->from), *to = source_type(i->dtype);
    fprintf(out, " \\\n    X(%d, %s, ", interpreter_function(i), to);
    for (int k = 0; k < OP_MAX_ARITY; k++)
        fprintf(out, "%s, ", i->code == CODE_CAST ? from : source_type(operand_dtype(i, k)));
    if (i->code == CODE_CAST) {
        fprintf(out, "CAST(%s, %s, OPERAND(0, %s)))", from, to, from);
        return;
    }
    fprintf(out, "%s_%s(", ops[i->slot].name, from);
    for (int k = 0; k < ops[i->slot].arity; k++)
        fprintf(out, "%sOPERAND(%d, %s)", k ? ", " : "", k, source_type(operand_dtype(i, k)));
    fputs("))", out);
}

/* Row `row` of the functions on a dtype: an operation, or after those a cast. False if there is no such. */
static bool find_function(instruction *i, int row, tarry_dtype from) {
    if (row >= OP_COUNT) {
        tarry_dtype to = row - OP_COUNT;
        *i = (instruction){.code = CODE_CAST, .dtype = (int16_t)to, .from = (int16_t)from};
        return to != from && (!dtype_is_complex(from) || dtype_is_complex(to) || to == TARRY_BOOL);
    }
    int domain = ops[row].domain;
    if (!(domain & 1 << dtypes[from].kind) || op_compute_dtype(row, from) != from ||
        (domain == DOMAIN_WORD && from != TARRY_UINT64))
        return false;
    *i = (instruction){.code = CODE_APPLY,
                       .dtype = (int16_t)op_result_dtype(row, from),
                       .from = (int16_t)from,
                       .slot = (int16_t)row};
    return true;
}

static void write_functions(FILE *out, const interpreter_edition *e, tarry_dtype from, bool quick,
                            source_uses *uses) {
    instruction i;
    for (int row = 0; row < OP_COUNT + DTYPE_COUNT; row++) {
        if (find_function(&i, row, from) && has_function(e, &i) && is_quick(&i) == quick) {
            write_function(out, &i);
            source_note_uses(uses, 1, &i);
        }
    }
}

static void write_reducers(FILE *out, const interpreter_edition *e) {
#define DOMAIN_OF(constant, name, domain, gives_index) [constant] = ACCUMULATES_##domain,
    static const unsigned domains[] = {REDUCERS(DOMAIN_OF)};
    fputs("#define REDUCERS(X)", out);
    for (reducer kind = 0; kind < REDUCER_COUNT; kind++) {
        for (tarry_dtype from = 0; from < DTYPE_COUNT; from++) {
            instruction i = {
                CODE_REDUCE, (int16_t)reducer_result_dtype(kind, from), (int16_t)from, (int16_t)kind, {0}};
            if (domains[kind] >> from & 1 && has_function(e, &i))
                fprintf(out, " \\\n    X(%d, %s, %s, %s)", interpreter_function(&i), reducers[kind].name,
                        source_type(from), source_type(i.dtype));
        }
    }
    fputc('\n', out);
}

char *interpreter_source(int edition) {
    text source;
    if (text_open(&source))
        return NULL;
    const interpreter_edition *e = &interpreter_editions[edition];
    source_uses uses = {.costly = false};
    fputs("#define TYPES(X)", source.file);
    EACH_DTYPE(e, from)
    fprintf(source.file, " X(%d, %s)", from, source_type(from));
    fputs("\n#define QUICK(X)", source.file);
    EACH_DTYPE(e, from)
    write_functions(source.file, e, from, true, &uses);
    EACH_DTYPE(e, from) {
        fprintf(source.file, "\n#define OTHERS_%s(X)", source_type(from));
        write_functions(source.file, e, from, false, &uses);
    }
    fputc('\n', source.file);
    write_reducers(source.file, e);
    source_write_uses(source.file, &uses);
    fputs("#include \"loops/interpreter.cuh\"\n", source.file);
    return text_close(&source);
}
