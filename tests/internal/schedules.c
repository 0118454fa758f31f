/* The scheduler alone, from graphs to steps. Nothing here runs a step unless it says so. */
#include <stdio.h>
#include <stdlib.h>

#include "array/handle.h"
#include "schedule/costs.h"
#include "schedule/roots.h"
#include "schedule/schedule.h"
#include "support/plain.h"

enum { SIDE = 512, LARGE = SIDE * SIDE, LONGEST_OUTLINE = 8192 };

/* The body runs in a scope, on the CPU, whose costs do not depend on a card. */
#define ScheduleTest(name)                                     \
    static void name##_body(void);                             \
    PlainTest(name) {                                          \
        require_ok(tarry_set_device(tarry_device_get("cpu"))); \
        tarry_scope scope = tarry_scope_open();                \
        name##_body();                                         \
        require_ok(tarry_scope_close(scope));                  \
    }                                                          \
    static void name##_body(void)

typedef struct request {
    int count;
    tarry_array **arrays;
    schedule *schedule;

    /* What each step stores and why, as in "sin GATHERED | add ASKED, exp HELD". A star marks a value that
     * goes over an input, and a step that completes no value is a dash. */
    char outline[LONGEST_OUTLINE];
} request;

static void write_step(FILE *out, const snapshot *s, const step *next) {
#define NAME(constant, words) [constant] = &#constant[sizeof "STORE_" - 1],
    static const char *const reasons[] = {STORE_REASONS(NAME)};
    fputs(next->results.count ? "" : "-", out);
    LIST_EACH (next->results, r) {
        const node *n = s->entries[r->entry].node;
        fprintf(out, "%s%s%s %s", r == next->results.items ? "" : ", ",
                n->kind == NODE_APPLY ? ops[n->op].name : node_kinds[n->kind].name,
                r->buffer < s->slots.count ? "*" : "", reasons[r->reason]);
    }
}

static tarry_status find_schedule(arena *a, void *context) {
    request *r = context;
    root_list roots = {0};
    for (int i = 0; i < r->count; i++)
        *LIST_PUSH(a, roots) = (root){r->arrays[i]->node, STORE_ASKED};
    snapshot s;
    roots_choose(&s, a, &roots, NULL, ROOTS_NEARBY);
    require((r->schedule = schedule_find(&s)));
    FILE *out = fmemopen(r->outline, sizeof r->outline, "w");
    LIST_EACH (r->schedule->steps, next) {
        fputs(next == r->schedule->steps.items ? "" : " | ", out);
        write_step(out, &s, next);
    }
    require(fclose(out) == 0);
    schedule_release(r->schedule);
    return TARRY_OK;
}

/* Closes the scope in which the arrays were recorded, so that no other handle of it holds anything. The
 * schedule is the cache's, and the answer is valid until the next call. */
static const request *ask(const tarry_scope *scope, int count, tarry_array **arrays) {
    static request r;
    r = (request){.count = count, .arrays = arrays};
    for (int i = 0; i < count; i++)
        require(tarry_keep(arrays[i]));
    require_ok(tarry_scope_close(*scope));
    lock_take(LOCK_GRAPH);
    require_ok(arena_run(find_schedule, &r));
    lock_drop(LOCK_GRAPH);
    for (int i = 0; i < count; i++)
        tarry_release(arrays[i]);
    return &r;
}

static tarry_scope recording;

/* Records the arrays in a scope of their own, and asks for all of them at once. */
#define ASK(...)                                                                     \
    (recording = tarry_scope_open(),                                                 \
     ask(&recording, sizeof((tarry_array *[]){__VA_ARGS__}) / sizeof(tarry_array *), \
         (tarry_array *[]){__VA_ARGS__}))

#define require_steps(expected, ...) require_outline(__LINE__, ASK(__VA_ARGS__)->outline, expected)

static void require_outline(int line, const char *outline, const char *expected) {
    if (strcmp(outline, expected) == 0)
        return;
    fprintf(stderr, "the steps are: %s\n", outline);
    plain_fail(__FILE__, line, expected);
}

static tarry_array *input(int rank, const int64_t *shape) {
    float *zeros = calloc((size_t)shape_size(rank, shape), sizeof *zeros);
    tarry_array *x = tarry_from_host(zeros, TARRY_FLOAT32, rank, shape);
    free(zeros);
    return x;
}

static tarry_array *matrix(void) { return input(TARRY_DIMS(SIDE, SIDE)); }
static tarry_array *plus(const tarry_array *x, double amount) { return tarry_add(x, tarry_float(amount)); }
static tarry_array *turned(const tarry_array *x) { return tarry_permute_dims(x, TARRY_DIMS(1, 0)); }
static tarry_array *sums(const tarry_array *x, int axis) { return tarry_sum(x, TARRY_DIMS(axis), true); }

static tarry_array *rows(const tarry_array *x, int64_t start, int64_t stop) {
    return tarry_slice_axis(x, 0, start, stop, 1);
}

static tarry_array *dear(const tarry_array *x) { return tarry_exp(tarry_sin(tarry_exp(tarry_sin(x)))); }

/* ---- What is fused ---- */

ScheduleTest(arithmetic_views_pads_and_concats_are_one_kernel) {
    tarry_array *x = matrix(), *y = matrix();
    require_steps("add ASKED", tarry_add(tarry_exp(x), turned(tarry_sin(y))));
    require_steps("add ASKED", plus(tarry_pad(tarry_exp(x), TARRY_DIMS(1, 1, 2, 2), tarry_float(0)), 1));
    require_steps("add ASKED", plus(tarry_concat(2, (const tarry_array *[]){tarry_exp(x), y}, 1), 1));
    require_steps("add ASKED", plus(tarry_reshape(turned(tarry_exp(x)), TARRY_DIMS(LARGE)), 1));
}

ScheduleTest(a_reduction_takes_the_work_before_and_after_it) {
    tarry_array *x = matrix();
    require_steps("sqrt ASKED", tarry_sqrt(sums(tarry_square(x), 1)));
    require_steps("divide ASKED", tarry_divide(tarry_exp(x), sums(tarry_exp(x), 1)));
}

ScheduleTest(siblings_that_share_work_share_a_kernel) {
    tarry_array *x = matrix();
    require_steps("add ASKED, add ASKED", plus(dear(x), 1), plus(dear(x), 2));
}

ScheduleTest(small_unrelated_values_share_a_launch_and_large_ones_of_two_shapes_do_not) {
    tarry_array *a = input(TARRY_DIMS(3)), *b = input(TARRY_DIMS(4, 5)), *x = matrix();
    tarry_array *wide = input(TARRY_DIMS(2, LARGE));
    require_steps("add ASKED, add ASKED", plus(a, 1), plus(b, 1));
    require_steps("add ASKED | add ASKED", plus(x, 1), plus(wide, 1));
}

ScheduleTest(a_value_goes_over_an_input_only_if_that_dies_and_is_read_point_by_point) {
    tarry_array *held = matrix();
    require_steps("exp* ASKED", tarry_exp(matrix()));
    require_steps("exp ASKED", tarry_exp(held));
    require_steps("exp ASKED", tarry_exp(turned(matrix())));
    require_steps("cast ASKED", tarry_cast(matrix(), TARRY_FLOAT64));
}

/* ---- What is stored, and why ---- */

ScheduleTest(a_dear_operand_of_a_large_broadcast_is_stored_and_a_cheap_one_is_not) {
    tarry_array *row = input(TARRY_DIMS(SIDE)), *x = matrix();
    require_steps("exp REPEATED | multiply ASKED", tarry_multiply(x, dear(row)));
    require_steps("multiply ASKED", tarry_multiply(x, plus(row, 1)));
}

ScheduleTest(the_source_of_a_gather_is_stored_and_its_indices_are_not) {
    tarry_array *x = matrix(), *indices = plain_row(INTS(3, 1));
    require_steps("exp GATHERED | gather ASKED",
                  tarry_take(tarry_exp(x), tarry_abs(indices), 0, TARRY_INDEX_WRAP));
}

ScheduleTest(large_reductions_along_and_across_memory_share_no_kernel) {
    tarry_array *x = input(TARRY_DIMS(2L * SIDE, 2L * SIDE)), *small = matrix();
    require_steps("reduce OTHER_ROWS | add ASKED", tarry_add(sums(x, 1), sums(turned(x), 1)));
    require_steps("reduce ASKED | reduce ASKED", sums(x, 1), sums(turned(x), 1));
    require_steps("add ASKED", tarry_add(sums(x, 1), sums(tarry_abs(x), 1)));
    require_steps("add ASKED", tarry_add(sums(small, 1), sums(turned(small), 1)));
}

ScheduleTest(a_narrow_costly_piece_is_not_computed_across_the_whole) {
    tarry_array *x = matrix(), *rest = tarry_slice_axis(x, 1, 1, SIDE, 1),
                *first = tarry_slice_axis(x, 1, 0, 1, 1);
    require_steps("tanh REPEATED | piecewise ASKED",
                  tarry_concat(2, (const tarry_array *[]){rest, tarry_tanh(first)}, 1));
    require_steps("piecewise ASKED",
                  tarry_concat(2, (const tarry_array *[]){x, tarry_tanh(rows(x, 0, 1))}, 0));
}

ScheduleTest(a_reduction_over_other_rows_is_stored) {
    tarry_array *x = matrix();
    require_steps("reduce OTHER_ROWS | reduce ASKED", sums(sums(x, 1), 0));
}

ScheduleTest(a_reshape_that_no_strides_express_is_stored) {
    tarry_array *x = input(TARRY_DIMS(5, 7));
    require_steps("reshape RESHAPED | add ASKED", plus(tarry_reshape(turned(x), TARRY_DIMS(5, 7)), 1));
}

static tarry_array *repeated(const tarry_array *x, int count) {
    const tarry_array *pieces[COST_MOST_PIECES + 1];
    for (int i = 0; i < count; i++)
        pieces[i] = plus(x, i);
    return tarry_concat(count, pieces, 0);
}

ScheduleTest(a_concat_of_many_pieces_is_stored_by_one_launch) {
    tarry_array *x = input(TARRY_DIMS(4));
    require_steps("exp ASKED", tarry_exp(repeated(x, COST_MOST_PIECES)));
    require_steps("piecewise PIECES | exp ASKED", tarry_exp(repeated(x, COST_MOST_PIECES + 1)));
}

static tarry_array *sum_of_rows(const tarry_array *x, int count) {
    tarry_array *sum = rows(x, 0, 1);
    for (int i = 1; i < count; i++)
        sum = tarry_add(sum, rows(x, i, i + 1));
    return sum;
}

ScheduleTest(a_kernel_is_filled_to_its_last_access) {
    tarry_array *x = matrix();
    require_steps("add ASKED", sum_of_rows(x, PROGRAM_MAX_ACCESSES - 1));
    require_steps("add FULL | add ASKED", sum_of_rows(x, PROGRAM_MAX_ACCESSES));
}

static tarry_array *leave_a_corner_pending(tarry_array **corner) {
    tarry_array *x = matrix();
    *corner = tarry_keep(plus(rows(x, 0, 1), 1));
    return tarry_exp(x);
}

ScheduleTest(a_small_value_that_would_keep_a_large_input_alive_is_stored) {
    tarry_array *corner;
    require_steps("add HELD | exp* ASKED", leave_a_corner_pending(&corner));
    tarry_release(corner);
}

ScheduleTest(a_reduction_that_a_handle_holds_is_stored) {
    tarry_array *x = matrix(), *held = sums(x, 1);
    require_steps("divide ASKED, reduce REDUCED", tarry_divide(x, held));
}

ScheduleTest(a_held_value_is_stored_at_its_second_use) {
    tarry_array *x = matrix();
    tarry_scope scope = tarry_scope_open();
    tarry_array *held = tarry_keep(dear(x));
    tarry_scope_close(scope);
    require_steps("add ASKED", plus(held, 1));
    require_ok(tarry_eval(plus(held, 1)));
    require_steps("add ASKED, exp REUSED", plus(held, 2));
    tarry_release(held);
}

/* ---- Writes ---- */

static tarry_array *with_row(tarry_array *x, int64_t row, const tarry_array *value) {
    require_ok(tarry_assign(x, TARRY_DIMS(row, row + 1, 1), value));
    return x;
}

static tarry_array *with_border(tarry_array *x) {
    with_row(with_row(x, 0, tarry_float(1)), SIDE - 1, tarry_float(2));
    require_ok(tarry_assign(x, TARRY_DIMS(0, SIDE, 1, 0, 1, 1), tarry_float(3)));
    require_ok(tarry_assign(x, TARRY_DIMS(0, SIDE, 1, SIDE - 1, SIDE, 1), tarry_float(4)));
    return x;
}

ScheduleTest(four_border_writes_are_one_launch_in_place) {
    require_steps("write* GROUND, write* GROUND, write* GROUND, write* ASKED", with_border(matrix()));
}

ScheduleTest(a_write_copies_a_ground_that_a_handle_holds) {
    tarry_array *x = matrix();
    require(!strchr(ASK(with_row(tarry_retain(x), 3, tarry_float(1)))->outline, '*'));
}

static tarry_array *with_every_other_row(tarry_array *x) {
    require_ok(tarry_assign(x, TARRY_DIMS(0, SIDE, 2), tarry_float(1)));
    return x;
}

ScheduleTest(a_box_is_selected_where_it_is_read_and_another_region_is_written_first) {
    require_steps("exp ASKED", tarry_exp(with_row(matrix(), 3, tarry_float(1))));
    require_steps("write* WRITTEN | exp* ASKED", tarry_exp(with_every_other_row(matrix())));
}

static tarry_array *old_row_and_new_total(void) {
    tarry_array *x = matrix(), *old = tarry_exp(rows(x, 0, 1));
    return tarry_add(sums(with_every_other_row(x), 0), old);
}

ScheduleTest(a_small_reader_of_the_ground_is_stored_before_the_write) {
    require_steps("exp OVERWRITTEN | write* WRITTEN | add ASKED", old_row_and_new_total());
}

/* ---- Cuts ---- */

/* Each step ends with the only exp, and within it three values are alive. */
static tarry_array *loop(tarry_array *x, int steps) {
    for (int i = 0; i < steps; i++) {
        tarry_array *a = tarry_sin(x), *b = tarry_cos(x), *c = tarry_multiply(a, b);
        x = tarry_exp(tarry_where(tarry_less(a, c), tarry_multiply(b, c), tarry_subtract(a, x)));
    }
    return x;
}

ScheduleTest(a_long_graph_is_cut_where_one_value_is_alive) {
    tarry_array *x = matrix();
    require_steps("exp ASKED", loop(x, 10));
    require_steps("exp CUT | exp ASKED", loop(x, 60));
}

/* ---- The cache ---- */

static const schedule *scaled_sum(const tarry_array *x, const tarry_array *y, double factor) {
    return ASK(tarry_add(tarry_scale(x, factor), y))->schedule;
}

/* On the test's own device, since only a GPU's plans depend on alignment. */
PlainTest(a_schedule_serves_new_scalars_and_addresses_and_nothing_else) {
    tarry_scope scope = tarry_scope_open();
    tarry_array *x = input(TARRY_DIMS(8, 8)), *y = input(TARRY_DIMS(8, 8)), *line = input(TARRY_DIMS(80));
    const schedule *first = scaled_sum(x, y, 2);
    require(scaled_sum(x, y, 3) == first);
    require(scaled_sum(y, input(TARRY_DIMS(8, 8)), 2) == first);
    require(scaled_sum(x, tarry_reshape(rows(line, 8, 72), TARRY_DIMS(8, 8)), 2) == first);

    require(scaled_sum(input(TARRY_DIMS(4, 16)), input(TARRY_DIMS(4, 16)), 2) != first);
    require(scaled_sum(x, turned(y), 2) != first);
    require(scaled_sum(x, tarry_reshape(tarry_reshape(x, TARRY_DIMS(64)), TARRY_DIMS(8, 8)), 2) != first);
    require(ASK(tarry_add(tarry_scale(x, 2), input(TARRY_DIMS(8, 8))))->schedule != first);
    bool is_gpu = tarry_device_query(tarry_current_device(), TARRY_DEVICE_IS_GPU);
    require((scaled_sum(x, tarry_reshape(rows(line, 1, 65), TARRY_DIMS(8, 8)), 2) != first) == is_gpu);
    require_ok(tarry_scope_close(scope));
}

ScheduleTest(a_schedule_that_recurs_outlasts_many_that_do_not) {
    tarry_array *x = input(TARRY_DIMS(2000));
    schedule *first = ASK(tarry_exp(x))->schedule;
    first->references++; /* so that its address is not used again */
    for (int length = 1; length < 2000; length++) {
        ASK(tarry_exp(rows(x, 0, length)));
        require(length % 100 || ASK(tarry_exp(x))->schedule == first);
    }
    schedule_release(first);
}
