/* Writes a kernel's source: the plan's constants, and the program's instructions as the body of `compute`. */
#include "jit/plan/source.h"

#include "base/text.h"
#include "jit/compile/custom.h"
#include "jit/plan/scan.h"
#include "jit/plan/window.h"

static bool computes(const instruction *i) {
    return i->code == CODE_CAST || i->code == CODE_BITCAST || i->code == CODE_APPLY || i->code == CODE_CUSTOM;
}

void source_note_uses(source_uses *uses, int count, const instruction *instructions) {
    for (const instruction *i = instructions; i < instructions + count; i++) {
        if (computes(i) || i->code == CODE_REDUCE)
            uses->dtypes[i->dtype] = uses->dtypes[i->from] = true;
        if (i->code == CODE_SCATTER)
            uses->dtypes[i->dtype] = true;
        if (i->code == CODE_APPLY) {
            uses->ops[i->slot] = true;
            uses->costly |= op_cost(i->slot, i->from) > 1;
        }
    }
}

void source_write_uses(FILE *out, const source_uses *uses) {
    for (tarry_dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (uses->dtypes[dtype])
            fprintf(out, "#define USES_%s 1\n", source_type(dtype));
    for (tarry_op op = 0; op < OP_COUNT; op++)
        if (uses->ops[op])
            fprintf(out, "#define USES_OP_%s 1\n", ops[op].name);
    if (uses->costly)
        fputs("#define USES_COSTLY 1\n", out);
    fputs("#include \"scalar/scalar.h\"\n", out);
    if (uses->dtypes[TARRY_FLOAT32] && (uses->dtypes[TARRY_FLOAT16] || uses->dtypes[TARRY_BFLOAT16]))
        fputs("#include \"scalar/half.cuh\"\n", out);
    fputc('\n', out);
}

static void write_uses(FILE *out, const program *p) {
    source_uses uses = {.costly = false};
    source_note_uses(&uses, p->instruction_count, p->instructions);
    for (int slot = 0; slot < p->custom_count; slot++)
        uses.costly |= p->customs[slot]->cost > 1;
    source_write_uses(out, &uses);
}

static void define(FILE *out, const char *name, int value) { fprintf(out, "#define %s %d\n", name, value); }

/* When each instruction runs in a kernel that reduces, and whether its value is kept for a later pass. */
typedef struct timing {
    uint8_t passes[PROGRAM_MAX_INSTRUCTIONS];
    bool kept[PROGRAM_MAX_INSTRUCTIONS];
} timing;

static void find_timing(timing *t, const kernel_form *form, const program *p) {
    program_passes(p, t->passes);
    for (int number = 0; number < p->instruction_count; number++) {
        const instruction *i = &p->instructions[number];
        int pass = i->code == CODE_WRITE ? form->passes : t->passes[number] - (i->code == CODE_REDUCE);
        t->kept[number] = false;
        for (int k = 0; form->resident && k < OP_MAX_ARITY && i->operands[k] != PROGRAM_NONE; k++) {
            int operand = i->operands[k];
            t->kept[operand] |= t->passes[operand] < pass &&
                                p->instructions[operand].operands[0] != PROGRAM_NONE &&
                                p->instructions[operand].code != CODE_REDUCE;
        }
    }
}

static void write_teams(FILE *out, const kernel_form *form) {
    define(out, "TEAM", form->team);
    define(out, "TEAM_STRIDE", form->team_stride);
    define(out, "PASSES", form->passes);
    define(out, "RESIDENT", form->resident);
    define(out, "EAGER", form->eager);
    define(out, "COUNTS", form->counts);
    define(out, "SPLIT", form->split);
    define(out, "RAGGED", form->ragged);
    define(out, "WRITES_POINTS", form->writes_points);
    define(out, "WRITES_ROWS", form->writes_rows);
}

static void write_reductions(FILE *out, const program *p, const timing *t) {
    fputs("#define REDUCTIONS(X)", out);
    for (int number = 0; number < p->instruction_count; number++) {
        const instruction *i = &p->instructions[number];
        if (i->code == CODE_REDUCE)
            fprintf(out, " \\\n    X(%d, %s, %s, %s, %d)", number, reducers[i->slot].name,
                    source_type(i->from), source_type(i->dtype), t->passes[number] - 1);
    }
    fputs("\n#define KEPT(X)", out);
    for (int number = 0; number < p->instruction_count; number++)
        if (t->kept[number])
            fprintf(out, " X(%d, %s)", number, source_type(p->instructions[number].dtype));
    fputc('\n', out);
}

static void write_scan(FILE *out, const kernel_form *form, const program *p) {
    const instruction *scan = program_find(p, CODE_REDUCE);
    define(out, "SCAN", (int)(scan - p->instructions));
    define(out, "TEAM", form->team);
    define(out, "TEAM_STRIDE", form->team_stride);
    define(out, "SPLIT", form->split);
    define(out, "LOOKS_BACK", form->looks_back);
    define(out, "RAGGED", form->ragged);
}

static void write_scatter(FILE *out, const kernel_form *form, const program *p) {
    const instruction *value = &p->instructions[program_find(p, CODE_SCATTER)->operands[0]];
    define(out, "BINS", form->bins);
    define(out, "COPIES", form->copies);
    define(out, "CLAIMS", form->claims);
    if (form->bins && value->code == CODE_SCALAR)
        define(out, "AMOUNT", value->slot);
    define(out, "RAGGED", form->ragged);
}

static void write_target(FILE *out, const program *p) {
    static const char *const names[] = {"REPLACE", "ADD", "MINIMUM", "MAXIMUM"};
    static const tarry_op meetings[] = {[TARRY_COMBINE_ADD] = TARRY_OP_ADD,
                                        [TARRY_COMBINE_MINIMUM] = TARRY_OP_MINIMUM,
                                        [TARRY_COMBINE_MAXIMUM] = TARRY_OP_MAXIMUM};
    const instruction *scatter = program_find(p, CODE_SCATTER);
    define(out, "TARGET", (int)(program_target(p) - p->accesses));
    define(out, "ATOMIC", scatter_is_atomic(scatter));
    fprintf(out, "#define COMBINE %s\n", names[scatter->slot]);
    if (scatter->slot == TARRY_COMBINE_REPLACE)
        fputs("#define MEET(old, value) (value)\n", out);
    else
        fprintf(out, "#define MEET %s_%s\n", ops[meetings[scatter->slot]].name, source_type(scatter->dtype));
}

static void write_form(FILE *out, const kernel_form *form, const program *p, const timing *t) {
    int bits = form->long_index ? 64 : 32;
    fprintf(out, "typedef i%d Index;\ntypedef u%d Unsigned;\n", bits, bits);
    define(out, "RANK", form->rank);
    define(out, "THREADS", form->threads);
    define(out, "REPEAT", form->repeat);
    define(out, "LANES_0", form->lanes[0]);
    define(out, "LANES_1", form->lanes[1]);
    define(out, "AXIS_1", form->axis_1);
    define(out, "WRAPS", form->wraps);
    define(out, "LOOSE", form->loose);
    define(out, "REGROUPS", form->regroups);
    define(out, "SLICED", form->sliced);
    define(out, "OVERLAPS", form->overlaps);
    define(out, "HAS_SIDES", plan_has_sides(form));
    define(out, "BOXED", form->shape == LOOP_BOXED);
    if (form->shape == LOOP_TILED) {
        define(out, "BATCH_AXIS", form->batch_axis);
        define(out, "TILE_0", form->tile[0]);
        define(out, "TILE_1", form->tile[1]);
    } else if (form->shape == LOOP_REDUCE) {
        write_teams(out, form);
    } else if (form->shape == LOOP_SCAN) {
        write_scan(out, form, p);
    } else if (form->shape == LOOP_SCATTER) {
        write_scatter(out, form, p);
    } else if (form->shape == LOOP_SELECT) {
        define(out, "LOOKS_BACK", form->looks_back);
    } else if (form->shape == LOOP_BOXED) {
        define(out, "DEPTH_AXIS", p->row_rank);
        define(out, "CUT_AXIS", form->cut_axis);
        define(out, "SEGMENT_AXIS", form->segment_axis);
        define(out, "BATCH_AXIS", form->batch_axis);
        define(out, "COPIED_AXIS", form->copied_axis);
        define(out, "RUN_AXES", form->run_axes);
        define(out, "NEAR_AXIS", form->near_axis);
        define(out, "INPUT", form->input);
        define(out, "DENSE", form->dense);
        define(out, "SWIZZLES", form->swizzles);
        define(out, "TURNS", form->turns);
    } else if (form->shape == LOOP_STENCIL) {
        define(out, "STRIP", form->tile[0]);
        define(out, "RAGGED", form->ragged);
        define(out, "SKEWED", form->exchanges);
    } else {
        define(out, "INTERLEAVED", form->shape == LOOP_INTERLEAVED);
        define(out, "EXCHANGES", form->exchanges);
        define(out, "RAGGED", form->ragged);
    }
    if (p->row_rank)
        write_reductions(out, p, t);
    if (p->scatters)
        write_target(out, p);
    define(out, "SCALAR_WORDS", p->scalar_words);
    define(out, "ACCESS_COUNT", form->access_count);

    static const char *const files[] = {"strided", "strided", "strided", "tiled",  "reduce",
                                        "boxed",   "scan",    "scatter", "select", "stencil"};
    static const char *const roles[] = {"LOAD", "STORE", "INDEX", "GUARD", "SCATTERED"};
    fputs("#define ACCESSES(X)", out);
    for (int number = 0; number < form->access_count; number++) {
        const access_plan *a = &form->accesses[number];
        fprintf(out, " \\\n    X(%d, %s, %s, %d, %d, %d, %d, %d, %d, %d)", number, roles[a->role],
                source_type(a->dtype), a->guard, a->steps[0], a->steps[1], a->along, a->width, a->staged,
                a->shifted);
    }
    fprintf(out, "\n#include \"loops/%s.cuh\"\n\n", files[form->shape]);
}

void source_write_operation(FILE *out, const instruction *i) {
    const char *from = source_type(i->from);
    if (i->code != CODE_APPLY) {
        fprintf(out, "%s(%s, %s, t%d)", i->code == CODE_CAST ? "CAST" : "BITCAST", from,
                source_type(i->dtype), i->operands[0]);
        return;
    }
    fprintf(out, "%s_%s(", ops[i->slot].name, from);
    for (int n = 0; n < ops[i->slot].arity; n++)
        fprintf(out, "%st%d", n ? ", " : "", i->operands[n]);
    fputc(')', out);
}

bool source_settles(const instruction *i) { return i->dtype == TARRY_INT8 && computes(i); }

/* Writes a cast that rounds a sum, difference or product of 16-bit floats back, as their own arithmetic. */
static bool write_half_arithmetic(FILE *out, const program *p, const instruction *cast) {
    if (cast->code != CODE_CAST || cast->from != TARRY_FLOAT32 ||
        (cast->dtype != TARRY_FLOAT16 && cast->dtype != TARRY_BFLOAT16))
        return false;
    const instruction *i = &p->instructions[cast->operands[0]];
    if (i->code != CODE_APPLY ||
        (i->slot != TARRY_OP_ADD && i->slot != TARRY_OP_SUBTRACT && i->slot != TARRY_OP_MULTIPLY))
        return false;
    const instruction *a = &p->instructions[i->operands[0]], *b = &p->instructions[i->operands[1]];
    if (a->code != CODE_CAST || b->code != CODE_CAST || a->from != cast->dtype || b->from != cast->dtype)
        return false;
    fprintf(out, "%s_%s(t%d, t%d)", ops[i->slot].name, source_type(cast->dtype), a->operands[0],
            b->operands[0]);
    return true;
}

static void write_value(FILE *out, const program *p, const instruction *i, int number) {
    if (write_half_arithmetic(out, p, i))
        return;
    switch (i->code) {
    case CODE_READ: fprintf(out, "e.v%d", i->slot); break;
    case CODE_SCALAR: fprintf(out, "scalar<%s>(scalars + %d)", source_type(i->dtype), i->slot); break;
    case CODE_REDUCE: fprintf(out, "e.out%d", number); break;
    case CODE_ARGUMENT: fprintf(out, "hide_origin(t%d)", i->operands[0]); break;
    case CODE_CUSTOM: custom_write_call(out, p, i); break;
    default: source_write_operation(out, i);
    }
}

static void write_compute(FILE *out, const program *p, const timing *t) {
    fputs("INLINE void compute(Element &e, const u64 *scalars) {\n", out);
    for (int number = 0; number < p->instruction_count; number++) {
        const instruction *i = &p->instructions[number];
        if (i->code == CODE_WRITE) {
            fprintf(out, "    e.v%d = t%d;\n", i->slot, i->operands[0]);
            continue;
        }
        if (i->code == CODE_SCATTER) {
            fprintf(out, "    e.v%d = t%d;\n    e.position = t%d;\n", (int)(program_target(p) - p->accesses),
                    i->operands[0], i->operands[1]);
            continue;
        }
        if (i->code == CODE_REDUCE) {
            fprintf(out, "    e.in%d = t%d;\n", number, i->operands[0]);
            fprintf(out, i->operands[1] != PROGRAM_NONE ? "    e.index%d = t%d;\n" : "    e.index%d = 0;\n",
                    number, i->operands[1]);
        }
        fprintf(out, "    const %s t%d = ", source_type(i->dtype), number);
        if (t->kept[number])
            fprintf(out, "e.kept%d = e.pass > %d ? e.kept%d : ", number, t->passes[number], number);
        fputs(source_settles(i) ? "settle_i8(" : "", out);
        write_value(out, p, i, number);
        fputs(source_settles(i) ? ");\n" : ";\n", out);
    }
    fputs("}\n", out);
}

char *plan_source(const kernel_form *form, const program *p) {
    text source;
    if (text_open(&source))
        return NULL;
    timing t;
    find_timing(&t, form, p);
    custom_write_functions(source.file, p);
    write_uses(source.file, p);
    write_form(source.file, form, p, &t);
    if (form->shape == LOOP_STENCIL)
        window_write_readers(source.file, form);
    write_compute(source.file, p, &t);
    return text_close(&source);
}
