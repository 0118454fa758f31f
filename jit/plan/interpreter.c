/* Encoding a program as the interpreter's table, and sharing its points out among threads. */
#include "jit/plan/interpreter.h"

#include "jit/program/registers.h"

enum {
    MOST_LANE_BYTES = 1 << INTERPRETER_PLACE_BITS,
    MOST_POINTS = INT32_MAX,
    MOST_GROUPS = 8,
    BUSY_BLOCKS = 512,  /* with fewer, a thread takes fewer groups */
    FEWEST_THREADS = 4, /* which keep every register aligned */
    LOOSE_TYPES = 2, /* how far the functions for loosely aligned numbers lie from the others of their size */
    FOR_GOOD = PROGRAM_MAX_INSTRUCTIONS /* as a last use */
};
_Static_assert(sizeof(interpreter_table) == INTERPRETER_TABLE_BYTES, "a table fills the parameter");

typedef struct encoder {
    const program *program;
    interpreter_header *header;
    interpreter_word *words;
    unsigned word_count; /* it goes on counting when there is no more room */
    register_pool pool;

    /* By instruction. A bitcast has no register, and its operand holds its value. */
    int16_t holders[PROGRAM_MAX_INSTRUCTIONS], last_uses[PROGRAM_MAX_INSTRUCTIONS];
    uint8_t passes[PROGRAM_MAX_INSTRUCTIONS];

    /* Casts and operations read a scalar from its word of the table, so it may need no register either. */
    bool has_register[PROGRAM_MAX_INSTRUCTIONS];
    uint16_t scalar_words[PROGRAM_MAX_INSTRUCTIONS];
} encoder;

#define EACH_OPERAND(i, k) for (int k = 0; k < OP_MAX_ARITY && (i)->operands[k] != PROGRAM_NONE; k++)

static int size_of(const instruction *i) { return dtypes[i->dtype].size; }

static unsigned size_class(const instruction *i) { return (unsigned)__builtin_ctz((unsigned)size_of(i)); }

static unsigned operand_place(const encoder *e, const instruction *i, int k) {
    return i->operands[k] == PROGRAM_NONE ? 0 : (unsigned)e->pool.places[e->holders[i->operands[k]]];
}

static void append(encoder *e, interpreter_word word) {
    if (e->word_count < INTERPRETER_WORDS)
        e->words[e->word_count] = word;
    e->word_count++;
}

/* Registers. */

/* A reduction's operands are read after all the steps, and its result is set before them. */
static void note_last_uses(encoder *e) {
    for (int number = 0; number < e->program->instruction_count; number++) {
        const instruction *i = &e->program->instructions[number];
        e->holders[number] = (int16_t)(i->code == CODE_BITCAST ? e->holders[i->operands[0]] : number);
        e->last_uses[number] = i->code == CODE_REDUCE ? FOR_GOOD : PROGRAM_NONE;
        e->has_register[number] =
            i->code == CODE_SCALAR ? size_of(i) > 8 : i->code != CODE_BITCAST && i->code != CODE_WRITE;
        EACH_OPERAND(i, k) {
            int holder = e->holders[i->operands[k]];
            int64_t last = max64(e->last_uses[holder], i->code == CODE_REDUCE ? FOR_GOOD : number);
            e->last_uses[holder] = (int16_t)last;
            e->has_register[holder] |= i->code == CODE_REDUCE || i->code == CODE_WRITE;
        }
    }
}

/* A result may take the register of its own operand, since a thread reads a lane before it writes that lane.
 */
static void place_values(encoder *e) {
    const instruction *instructions = e->program->instructions;
    registers_begin(&e->pool);
    for (int number = 0; number < e->program->instruction_count; number++) {
        const instruction *i = &instructions[number];
        EACH_OPERAND(i, k) {
            int holder = e->holders[i->operands[k]];
            if (e->last_uses[holder] != number || !e->has_register[holder])
                continue;
            registers_release(&e->pool, holder, size_of(&instructions[holder]));
            e->last_uses[holder] = FOR_GOOD;
        }
        if (i->code == CODE_REDUCE)
            e->pool.places[number] = registers_add(&e->pool, size_of(i));
        else if (e->has_register[number])
            registers_take(&e->pool, number, size_of(i));
    }
}

/* Words. */

static unsigned access_number(int number) {
    return number == PROGRAM_NONE ? INTERPRETER_NONE : (unsigned)number;
}

static void append_access(encoder *e, const program_access *a) {
    unsigned borders = ~0U;
    for (uint64_t left = a->borders; left; left &= left - 1)
        borders = borders << 7 | (unsigned)__builtin_ctzll(left);
    bool is_memory = access_is_memory(a);
    append(e, (interpreter_word){.bits = (access_has_buffer(a) ? (uintptr_t)a->base : 0) + access_origin(a)});
    append(e, (interpreter_word){.access = {(unsigned)a->limit, a->rule, access_number(a->guard), borders}});
    for (int axis = 0; axis < e->program->rank; axis++)
        append(e, (interpreter_word){.bits = (uint64_t)a->strides[axis] * (is_memory ? element_size(a) : 1)});
}

static void append_space(encoder *e) {
    const program *p = e->program;
    for (int axis = 0; axis < p->rank; axis++) {
        append(e, (interpreter_word){.number = p->extents[axis]});
        append(e, (interpreter_word){.bits = UINT64_MAX / (uint64_t)p->extents[axis]});
    }
    for (int i = 0; i < p->access_count; i++)
        append_access(e, &p->accesses[i]);
    for (int number = 0; number < p->instruction_count; number++) {
        const instruction *i = &p->instructions[number];
        e->scalar_words[number] = (uint16_t)e->word_count;
        for (int word = 0; i->code == CODE_SCALAR && 8 * word < size_of(i); word++)
            append(e, (interpreter_word){.bits = p->scalars[i->slot + word]});
    }
}

/* Each has a stack of `depth` states for each thread. */
static void append_reductions(encoder *e, int depth) {
    for (int number = 0; number < e->program->instruction_count; number++) {
        const instruction *i = &e->program->instructions[number];
        if (i->code != CODE_REDUCE)
            continue;
        int bytes = reducer_state_bytes((reducer)i->slot, i->from);
        int stack = registers_add(&e->pool, (int)divide_up((int64_t)depth * bytes, INTERPRETER_GROUP));
        append(e, (interpreter_word){.reduction = {interpreter_function(i), e->passes[number] - 1, stack,
                                                   e->pool.places[number], bytes, operand_place(e, i, 0),
                                                   operand_place(e, i, 1)}});
    }
}

static bool is_dense(const program *p, const program_access *a) {
    int64_t size = element_size(a), stride = 1;
    if (!access_is_memory(a) || p->row_rank || a->guard != PROGRAM_NONE || a->borders || size > 8 ||
        access_phase(a) % min64(size * INTERPRETER_GROUP, 16))
        return false;
    for (int axis = 0; axis < p->rank; stride *= p->extents[axis++])
        if (a->strides[axis] != stride)
            return false;
    return true;
}

static interpreter_step access_step(const encoder *e, const instruction *i) {
    const program_access *a = &e->program->accesses[i->slot];
    interpreter_step step = {.operands =
                                 (unsigned)i->slot + (is_dense(e->program, a) ? INTERPRETER_DENSE : 0)};
    if (access_is_memory(a))
        step.function = (a->role == ACCESS_LOAD ? STEP_LOAD : STEP_STORE) + size_class(i) +
                        (access_is_loose(a) ? LOOSE_TYPES : 0);
    else
        step.function = a->role == ACCESS_INDEX ? STEP_INDEX : STEP_GUARD;
    return step;
}

static interpreter_step computing_step(const encoder *e, const instruction *i) {
    interpreter_step step = {.function = interpreter_function(i)};
    EACH_OPERAND(i, k) {
        int holder = e->holders[i->operands[k]];
        unsigned where = e->has_register[holder] ? operand_place(e, i, k) : e->scalar_words[holder];
        step.operands |= where << k * INTERPRETER_PLACE_BITS;
        step.scalars |= !e->has_register[holder] << k;
    }
    return step;
}

static void append_steps(encoder *e) {
    const program *p = e->program;
    for (int number = 0; number < p->instruction_count; number++) {
        const instruction *i = &p->instructions[number];
        bool writes = i->code == CODE_WRITE;
        if (i->code == CODE_REDUCE || !(e->has_register[number] || writes))
            continue;
        interpreter_step step = {.function = STEP_SCALAR + size_class(i),
                                 .operands = e->scalar_words[number]};
        if (i->code != CODE_SCALAR)
            step = i->code == CODE_READ || writes ? access_step(e, i) : computing_step(e, i);
        bool writes_rows = writes && p->row_rank && !access_moves_along_row(p, &p->accesses[i->slot]);
        step.place = writes ? operand_place(e, i, 0) : (unsigned)e->pool.places[number];
        step.pass = writes ? e->header->passes + writes_rows : e->passes[number];
        e->header->writes_rows |= writes_rows;
        e->header->writes_points |= writes && !writes_rows;
        append(e, (interpreter_word){.step = step});
    }
}

/* Threads. */

static int bit_length(unsigned n) { return 32 - __builtin_clz(n); }

/* The most that have room for their registers, or fewer if `wanted` will do. */
static int choose_threads(const encoder *e, int64_t wanted) {
    int threads = INTERPRETER_THREADS;
    while (threads > FEWEST_THREADS &&
           (threads / 2 >= wanted ||
            threads * INTERPRETER_GROUP * e->pool.lane_bytes > INTERPRETER_REGISTER_BYTES))
        threads /= 2;
    return threads;
}

static void share_points(interpreter_launch *out, const encoder *e) {
    interpreter_header *h = e->header;
    out->threads = choose_threads(e, divide_up(h->size, INTERPRETER_GROUP));
    int64_t lanes = (int64_t)out->threads * INTERPRETER_GROUP;
    int64_t room = INTERPRETER_REGISTER_BYTES / (lanes * e->pool.lane_bytes);
    h->block_lanes =
        (unsigned)(lanes * min64(min64(room, MOST_GROUPS), divide_up(h->size, lanes * BUSY_BLOCKS)));
    h->blocks = (unsigned)divide_up(h->size, h->block_lanes);
}

static void share_rows(interpreter_launch *out, const encoder *e) {
    interpreter_header *h = e->header;
    out->threads = choose_threads(e, (int64_t)h->rows * h->team);
    h->block_lanes = (unsigned)out->threads * INTERPRETER_GROUP;
    h->workers = (unsigned)min64(h->team, out->threads);
    int64_t row_blocks = divide_up(h->rows, out->threads / h->workers);
    h->blocks = (unsigned)row_blocks * h->splits;
    out->merging_blocks = h->splits > 1 ? row_blocks : 0;
}

/* A boxed kernel takes a row as a team of one would, with patches of one element. Returns a stack's depth. */
static int copy_order(interpreter_header *h, const program *p, const kernel_form *form, int64_t splits) {
    h->row_size = (unsigned)program_row_size(p);
    h->rows = h->size / h->row_size;
    h->lanes = h->repeat = h->team = h->splits = 1;
    if (form->shape == LOOP_REDUCE) {
        h->lanes = (unsigned)form->lanes[0];
        h->repeat = (unsigned)form->repeat;
        h->team = (unsigned)form->team;
        h->splits = (unsigned)splits;
        h->resident = (unsigned)form->resident;
        h->across = form->team_stride > 1;
    }
    /* Members, patches and lanes are each merged pairwise, above a total and a chain. */
    return bit_length(h->team) + 1 + bit_length(h->repeat) + bit_length(h->lanes);
}

static bool is_within_reach(const program *p) {
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        if (a->role == ACCESS_GUARD && a->limit > UINT32_MAX)
            return false;
    return !program_is_ordered(p) && !p->custom_count && program_size(p) <= MOST_POINTS;
}

bool interpreter_encode(interpreter_launch *out, const program *p, const kernel_form *form, int64_t splits) {
    if (!is_within_reach(p))
        return false;
    encoder e = {.program = p, .header = &out->table.header, .words = out->table.words};
    interpreter_header *h = e.header;
    *h = (interpreter_header){.size = (unsigned)program_size(p), .rank = (unsigned)p->rank};
    h->passes = (unsigned)program_passes(p, e.passes);
    note_last_uses(&e);
    place_values(&e);
    append_space(&e);
    h->first_reduction = e.word_count;
    if (p->row_rank)
        append_reductions(&e, copy_order(h, p, form, splits));
    h->first_step = e.word_count;
    append_steps(&e);
    h->end = e.word_count;
    if (h->end > INTERPRETER_WORDS || e.pool.lane_bytes > MOST_LANE_BYTES)
        return false;
    out->merging_blocks = 0;
    (p->row_rank ? share_rows : share_points)(out, &e);
    return true;
}

/* A launch, and some ten machine instructions for each unit of cost, or fifty where a thread takes a few
 * points at a time. `./dev bench --parts interpreter` gives the times to compare with. */
double interpreter_seconds(const program *p) {
    double each = p->row_rank ? 2e-12 : 0.4e-12;
    return 5e-6 + (double)program_size(p) * (plan_code_cost(p) + p->access_count * p->rank) * each;
}
