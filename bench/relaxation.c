/* A five-point stencil applied to its own result, left to the engine against evaluated at each step. */
#include "bench.h"

enum { SIDE = 4096, STEPS = 200 };

/* The sum of each point's four neighbours, under one way of writing the boundary. */
typedef tarry_array *neighbours(const tarry_array *u);

static tarry_array *within_border(const tarry_array *bordered) {
    tarry_array *above = tarry_slice(bordered, TARRY_DIMS(0, -2, 1, 1, -1, 1));
    tarry_array *below = tarry_slice(bordered, TARRY_DIMS(2, TARRY_END, 1, 1, -1, 1));
    tarry_array *left = tarry_slice(bordered, TARRY_DIMS(1, -1, 1, 0, -2, 1));
    tarry_array *right = tarry_slice(bordered, TARRY_DIMS(1, -1, 1, 2, TARRY_END, 1));
    return tarry_add(tarry_add(tarry_add(above, below), left), right);
}

static tarry_array *padded(const tarry_array *u) {
    return within_border(tarry_pad(u, TARRY_DIMS(1, 1, 1, 1), tarry_int(0)));
}

static tarry_array *joined(const tarry_array *u) {
    for (int axis = 0; axis < 2; axis++) {
        const tarry_array *pieces[] = {tarry_slice_axis(u, axis, -1, TARRY_END, 1), u,
                                       tarry_slice_axis(u, axis, 0, 1, 1)};
        u = tarry_concat(3, pieces, axis);
    }
    return within_border(u);
}

static tarry_array *rolled(const tarry_array *u) {
    tarry_array *vertical = tarry_add(tarry_roll(u, 1, 0), tarry_roll(u, -1, 0));
    return tarry_add(tarry_add(vertical, tarry_roll(u, 1, 1)), tarry_roll(u, -1, 1));
}

typedef struct relaxation {
    neighbours *around;
    bool stepwise;
    tarry_array *result;
} relaxation;

static void relax(void *context) {
    relaxation *r = context;
    tarry_release(r->result);
    r->result = tarry_keep(tarry_random_uniform(1, TARRY_DIMS(SIDE, SIDE), TARRY_FLOAT32));
    require_ok(tarry_eval(r->result));
    for (int step = 1; step <= STEPS; step++) {
        tarry_scope scope = tarry_scope_open();
        tarry_array *next = tarry_keep(tarry_scale(tarry_add(r->around(r->result), r->result), 0.2));
        tarry_scope_close(scope);
        tarry_release(r->result);
        r->result = next;
        if (r->stepwise || step == STEPS)
            require_ok(tarry_eval(next));
    }
}

static void compare(const char *name, neighbours *around) {
    if (!wanted(name))
        return;
    relaxation lazy = {.around = around}, stepwise = {.around = around, .stepwise = true};
    double baseline = time_calls(1, relax, &stepwise), seconds = time_calls(1, relax, &lazy);
    tarry_scope scope = tarry_scope_open();
    bool same;
    require_ok(tarry_get_scalar(tarry_all(tarry_equal(lazy.result, stepwise.result), TARRY_ALL_AXES, false),
                                TARRY_BOOL, &same));
    require(same, "a relaxation depends on when it is evaluated");
    tarry_scope_close(scope);
    tarry_release(lazy.result);
    tarry_release(stepwise.result);
    report(name, seconds * 1e3, "ms", seconds / baseline, -1.5);
}

void bench_relaxation(void) {
    compare("relaxation, padded", padded);
    compare("relaxation, joined", joined);
    compare("relaxation, rolled", rolled);
}
