/* The steps. Operands are stored before they are used, so the usual steps need only a few kernels. */
#include "steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SQUARE TARRY_DIMS(SIDE, SIDE)
#define ROW(i) TARRY_DIMS(i, (i) + 1, 1)

static _Thread_local world *own;

/* Each counts one operation. */
#define done(call) count_result((call) == TARRY_OK, __LINE__)
#define made(call) made_at(call, __LINE__)
#define expect(condition) expect_at(condition, __LINE__)

static void expect_at(bool holds, int line) {
    if (holds)
        return;
    fprintf(stderr, "the check at line %d failed, after %lld operations: %s\n", line,
            (long long)own->operations, tarry_last_error());
    _Exit(EXIT_FAILURE);
}

static void count_result(bool succeeded, int line) {
    own->operations++;
    expect_at(succeeded, line);
}

static void *made_at(void *result, int line) {
    count_result(result, line);
    return result;
}

static uint32_t draw(void) {
    own->random = own->random * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(own->random >> 32);
}

static slot *any_slot(void) { return &own->slots[draw() % SLOTS]; }

static slot *stored_slot(void) {
    slot *s = any_slot();
    if (s->pending)
        done(tarry_eval(s->array));
    s->pending = false;
    return s;
}

static void put(slot *to, const slot *result) {
    tarry_release(to->array);
    *to = *result;
    tarry_keep(to->array);
}

static void upload_into(slot *to) {
    slot result = {0};
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            result.values[i][j] = draw();
    result.array = made(tarry_from_host(result.values, TARRY_UINT32, SQUARE));
    put(to, &result);
}

static void upload(void) { upload_into(any_slot()); }

static void combine(void) {
    const slot *a = stored_slot(), *b = stored_slot();
    bool adds = draw() % 2;
    slot result = {.array = made((adds ? tarry_add : tarry_bitwise_xor)(a->array, b->array)),
                   .pending = true};
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            result.values[i][j] =
                adds ? a->values[i][j] + b->values[i][j] : a->values[i][j] ^ b->values[i][j];
    put(any_slot(), &result);
}

static void turn(void) {
    const slot *a = stored_slot();
    tarry_array *view = made(tarry_flip(made(tarry_permute_dims(a->array, TARRY_DIMS(1, 0))), TARRY_DIMS(0)));
    slot result = {.array = made(tarry_copy(view)), .pending = true};
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            result.values[i][j] = a->values[j][SIDE - 1 - i];
    put(any_slot(), &result);
}

static void share(void) {
    slot result = *any_slot();
    result.array = made(tarry_retain(result.array));
    put(any_slot(), &result);
}

static void copy_row(void) {
    slot *to = stored_slot(), *from = stored_slot();
    int i = (int)(draw() % SIDE), k = (int)(draw() % SIDE);
    done(tarry_assign(to->array, ROW(i), made(tarry_slice(from->array, ROW(k)))));
    memmove(to->values[i], from->values[k], sizeof to->values[i]);
}

static void subtract_row_maxima(void) {
    const slot *a = stored_slot();
    slot result = {.array = made(tarry_subtract(a->array, made(tarry_max(a->array, TARRY_DIMS(1), true)))),
                   .pending = true};
    uint32_t maxima[SIDE] = {0};
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            maxima[i] = a->values[i][j] > maxima[i] ? a->values[i][j] : maxima[i];
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            result.values[i][j] = a->values[i][j] - maxima[i];
    put(any_slot(), &result);
}

static void check_sum(void) {
    const slot *a = stored_slot();
    uint64_t sum = 0;
    done(tarry_get_scalar(made(tarry_sum(a->array, TARRY_ALL_AXES, false)), TARRY_UINT64, &sum));
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            sum -= a->values[i][j];
    expect(sum == 0);
}

static void check_slot(const slot *a) {
    uint32_t values[SIDE][SIDE];
    done(tarry_to_host(a->array, TARRY_UINT32, values, sizeof values));
    expect(memcmp(values, a->values, sizeof values) == 0);
}

static void check_values(void) { check_slot(any_slot()); }

static void visit_the_cpu(void) {
    slot result = *stored_slot();
    tarry_array *away = made(tarry_to_device(result.array, tarry_device_get("cpu")));
    result.array = made(tarry_to_device(away, tarry_current_device()));
    put(any_slot(), &result);
}

static void free_memory(void *memory) {
    tarry_free_async(memory, tarry_default_stream(tarry_current_device()));
}

static void pass_through_outside_memory(void) {
    slot result = *stored_slot();
    tarry_device *device = tarry_current_device();
    void *memory;
    done(tarry_alloc_async(&memory, sizeof result.values, tarry_current_stream(device)));
    tarry_array *wrapped =
        made(tarry_wrap(memory, device, TARRY_UINT32, SQUARE, NULL, false, free_memory, memory));
    done(tarry_copy_into(wrapped, result.array));
    result.array = made(tarry_retain(wrapped));
    put(any_slot(), &result);
}

static void pass_through_dlpack(void) {
    slot result = *stored_slot();
    tarry_stream *stream = tarry_current_stream(tarry_current_device());
    tarry_array *imported =
        made(tarry_from_dlpack(made(tarry_to_dlpack(made(tarry_copy(result.array)), false, stream)), stream));
    result.array = made(tarry_retain(imported));
    put(any_slot(), &result);
}

static void change_stream(void) {
    tarry_device *device = tarry_current_device();
    tarry_event *event = made(tarry_event_create(device));
    done(tarry_event_record(event, tarry_current_stream(device)));
    tarry_stream_release(own->stream);
    own->stream = draw() % 2 ? made(tarry_stream_create(device)) : tarry_default_stream(device);
    done(tarry_set_stream(own->stream));
    done(tarry_stream_wait_event(own->stream, event));
    tarry_event_release(event);
}

static void fail_to_broadcast(void) {
    expect(!tarry_add(any_slot()->array, made(tarry_zeros(TARRY_DIMS(SIDE + 1), TARRY_UINT32))));
    tarry_clear_error();
}

/* There are more of these than stay loaded. */
enum { RARE_STEPS = 6, RARE_KERNELS = 1 << RARE_STEPS };

static void run_kernel(const slot *a, uint32_t choice) {
    slot result = *a;
    for (int step = 0; step < RARE_STEPS; step++, choice /= 2) {
        result.array = made((choice % 2 ? tarry_multiply : tarry_add)(result.array, a->array));
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++)
                result.values[i][j] = choice % 2 ? result.values[i][j] * a->values[i][j]
                                                 : result.values[i][j] + a->values[i][j];
    }
    check_slot(&result);
}

static void run_rare_kernel(void) {
    const slot *a = stored_slot();
    run_kernel(a, draw());
}

/* Each of these finds a slot's values again, by a long way round. */

static void check_same(const slot *a, tarry_array *x) {
    slot result = *a;
    result.array = x;
    check_slot(&result);
}

static void check_corner(const slot *a, tarry_array *x) {
    check_same(a, made(tarry_round(made(tarry_slice(x, TARRY_DIMS(0, SIDE, 1, 0, SIDE, 1))))));
}

static tarry_array *as_corner_of(const slot *a, int64_t side) {
    tarry_array *x = made(tarry_zeros(TARRY_DIMS(side, side), TARRY_FLOAT64));
    done(tarry_assign(x, TARRY_DIMS(0, SIDE, 1, 0, SIDE, 1), made(tarry_cast(a->array, TARRY_FLOAT64))));
    return x;
}

static void sort_and_put_back(void) {
    const slot *a = stored_slot();
    tarry_array *order = made(tarry_argsort(a->array, 1, false)),
                *sorted = made(tarry_sort(a->array, 1, false));
    tarry_array *zeros = made(tarry_zeros(SQUARE, TARRY_UINT32));
    check_same(a, made(tarry_put_along_axis(zeros, order, 1, sorted, TARRY_COMBINE_ADD, TARRY_INDEX_WRAP)));
}

static void scan_and_subtract(void) {
    const slot *a = stored_slot();
    tarry_array *totals = made(tarry_cumulative_sum(a->array, 0, true));
    check_same(a, made(tarry_subtract(made(tarry_slice(totals, TARRY_DIMS(1, SIDE + 1, 1))),
                                      made(tarry_slice(totals, TARRY_DIMS(0, SIDE, 1))))));
}

/* The lengths are more than the plans that are kept. */
static void transform_and_invert(void) {
    const slot *a = stored_slot();
    int64_t length = SIDE + 2 * (draw() % 40);
    tarry_array *half = made(tarry_rfft(as_corner_of(a, SIDE), 1, NULL, &length, TARRY_FFT_BACKWARD));
    check_corner(a, made(tarry_irfft(half, 1, NULL, &length, TARRY_FFT_BACKWARD)));
}

enum { LIBRARY_SIDE = 104 }; /* matrices of this size go to the vendors' libraries */

static void multiply_and_solve_at(int64_t side) {
    const slot *a = stored_slot();
    tarry_array *reversal = made(tarry_flip(made(tarry_eye(side, side, 0, TARRY_FLOAT64)), TARRY_DIMS(0)));
    check_corner(a, made(tarry_solve(reversal, made(tarry_matmul(reversal, as_corner_of(a, side))), 0)));
}

static void multiply_and_solve(void) { multiply_and_solve_at(draw() % 4 ? SIDE : LIBRARY_SIDE); }

/* Long enough to be cut as it is recorded. */
static void loop_with_no_eval(void) {
    enum { STEPS = 400 };
    const slot *a = stored_slot();
    tarry_array *x = made(tarry_retain(a->array));
    for (int i = 0; i < STEPS; i++) {
        tarry_array *next = made(tarry_bitwise_xor(x, tarry_int(i % 2)));
        tarry_release(x);
        x = next;
    }
    check_same(a, x);
}

static void record_and_call(void) {
    const slot *a = stored_slot();
    done(tarry_function_begin());
    const tarry_array *turned = made(tarry_roll(made(tarry_placeholder(a->array)), SIDE / 4, 0));
    tarry_function *f = made(tarry_function_end(1, &turned));
    tarry_array *x = a->array;
    for (int i = 0; i < 4; i++)
        done(tarry_function_call(f, 1, (tarry_array *[]){x}, 1, &x));
    tarry_function_release(f);
    check_same(a, x);
}

static void make_large_round_trip(void) {
    int64_t count = LARGE - 16 * (int64_t)(draw() % (LARGE / 20)), *host = own->large;
    for (int64_t i = 0; i < LARGE; i++)
        host[i] = i;
    tarry_array *x = made(tarry_from_host_strided(host, TARRY_INT64, 1, &count, NULL, TARRY_INT32));
    done(tarry_to_host(made(tarry_negative(x)), TARRY_INT64, host, count * sizeof *host));
    for (int64_t i = 0; i < count; i++)
        expect(host[i] == -i);
}

/* Takes from the start what a run would otherwise take at some random time: the round trip's buffers, and a
 * second handle of each library, which is made when both threads are first in it at once. */
static void begin(void) {
    own->large = malloc(LARGE * sizeof *own->large);
    expect(own->large);
    tarry_scope scope = tarry_scope_open();
    make_large_round_trip();
    for (slot *s = own->slots; s < own->slots + SLOTS; s++)
        upload_into(s);
    for (int i = 0; i < 200; i++)
        multiply_and_solve_at(LIBRARY_SIDE);
    tarry_scope_close(scope);
}

/* Weights are out of 10,000. */
static const struct {
    void (*take)(void);
    int weight;
} steps[] = {{upload, 600},
             {combine, 2110},
             {turn, 1200},
             {share, 700},
             {copy_row, 1400},
             {subtract_row_maxima, 700},
             {check_sum, 500},
             {check_values, 1200},
             {visit_the_cpu, 300},
             {pass_through_outside_memory, 400},
             {pass_through_dlpack, 300},
             {change_stream, 100},
             {fail_to_broadcast, 162},
             {run_rare_kernel, 36},
             {sort_and_put_back, 80},
             {scan_and_subtract, 80},
             {transform_and_invert, 50},
             {multiply_and_solve, 20},
             {loop_with_no_eval, 10},
             {record_and_call, 50},
             {make_large_round_trip, 2}};

void world_advance(world *w, int64_t end) {
    own = w;
    if (!w->large)
        begin();
    if (w->stream)
        done(tarry_set_stream(w->stream));
    while (w->operations < end) {
        int chosen = 0;
        for (int left = (int)(draw() % 10000); left >= steps[chosen].weight; chosen++)
            left -= steps[chosen].weight;
        tarry_scope scope = tarry_scope_open();
        steps[chosen].take();
        expect(tarry_scope_close(scope) == TARRY_OK);
    }
}

void world_settle(world *w) {
    own = w;
    tarry_gpu_mode mode = tarry_current_gpu_mode();
    tarry_scope scope = tarry_scope_open();
    const slot *a = stored_slot();
    done(tarry_await_compiles());
    done(tarry_set_gpu_mode(TARRY_GPU_COMPILE));
    for (uint32_t choice = 0; choice < RARE_KERNELS; choice++)
        run_kernel(a, choice);
    done(tarry_set_gpu_mode(TARRY_GPU_INTERPRET));
    run_kernel(a, 0); /* the interpreter's binary stays in memory from when it is found until it is loaded */
    done(tarry_set_gpu_mode(mode));
    expect(tarry_scope_close(scope) == TARRY_OK);
}

void world_clear(world *w) {
    for (slot *s = w->slots; s < w->slots + SLOTS; s++)
        tarry_release(s->array);
    tarry_stream_release(w->stream);
    free(w->large);
}
