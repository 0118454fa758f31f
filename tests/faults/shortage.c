/* A device whose memory runs out with no limit set, for arrays and for the driver's own needs. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "fault.h"
#include "support/plain.h"

enum { TEMPORARIES = 10, FITTING = 4 };

typedef struct collector {
    tarry_array *garbage[TEMPORARIES];
    int count, runs;
} collector;

static void collect(tarry_device *device, int64_t bytes, void *context) {
    (void)device, (void)bytes;
    collector *c = context;
    for (c->runs++; c->count;)
        tarry_release(c->garbage[--c->count]);
}

PlainTest(temporaries_that_only_a_collector_frees_may_fill_the_device) {
    setenv("TARRY_STANDIN_MEMORY", "4000000", 1);
    plain_need_gpu();
    tarry_device *device = tarry_current_device();
    tarry_scope scope = tarry_scope_open();
    int64_t bytes = tarry_device_query(device, TARRY_DEVICE_FREE_BYTES) / (2 * FITTING + 1) * 2;
    collector c = {0};
    tarry_set_memory_hook(collect, &c);
    for (int i = 0; i < TEMPORARIES; i++) {
        tarry_array *constant = tarry_full(1, &bytes, tarry_int(i), TARRY_UINT8), *x = tarry_copy(constant);
        require_ok(tarry_eval(x));
        uint8_t last = 0;
        require_ok(tarry_get_element(x, TARRY_DIMS(-1), TARRY_UINT8, &last));
        require(last == i);
        c.garbage[c.count++] = x;
    }
    require(c.runs == (TEMPORARIES - 1) / FITTING);
    tarry_scope_close(scope);
}

/* What the driver takes for itself. */

static int hook_runs;
static bool hook_helps;

static void make_room(tarry_device *device, int64_t bytes, void *unused) {
    require(device == tarry_current_device() && bytes >= 0 && !unused);
    hook_runs++;
    fault.exposed = !hook_helps;
}

/* From some allocation on the driver has no memory, until the hook has run. Each comes in a new process. */
static tarry_status (*first_use)(const tarry_array *x);
static int site;
static bool *was_struck;

static void run_short(void) {
    tarry_array *x = plain_row(INTS(1, 2));
    tarry_set_memory_hook(make_room, NULL);
    require(tarry_set_memory_limit(tarry_current_device(), -1) == TARRY_ERROR_ARGUMENT);
    fault = (fault_plan){.kind = FAULT_DEVICE_MEMORY, .sites_left = site, .lasting = true, .exposed = true};
    tarry_status status = first_use(x);
    *was_struck = fault.struck;
    if (status)
        require(!hook_helps && hook_runs && status == TARRY_ERROR_MEMORY &&
                strstr(tarry_last_error(), "memory"));
    else
        require(strstr(tarry_last_error(), "the limit is -1"));
}

static void try_each_site(tarry_status (*use)(const tarry_array *x)) {
    if (!plain_child_succeeds(plain_need_gpu)) /* a GPU does not survive a fork */
        plain_skip("in a child");
    first_use = use;
    was_struck = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(was_struck != MAP_FAILED);
    for (int helps = 0; helps <= 1; helps++) {
        hook_helps = helps;
        for (site = 0, *was_struck = true; *was_struck; site++)
            require(plain_child_succeeds(run_short));
        require(site > 1);
    }
}

static tarry_status read_sum(const tarry_array *x) {
    int32_t sum = 0;
    tarry_status status = tarry_get_scalar(tarry_sum(x, TARRY_ALL_AXES, false), TARRY_INT32, &sum);
    require(status || sum == 3);
    return status;
}

PlainTest(the_hook_makes_room_for_a_kernel) { try_each_site(read_sum); }

static tarry_status stage(const tarry_array *x) {
    enum { COUNT = 70000 };
    static int64_t wide[COUNT][2];
    tarry_status status =
        tarry_to_host(tarry_broadcast_to(x, TARRY_DIMS(COUNT, 2)), TARRY_INT64, wide, sizeof wide);
    require(status || (wide[0][0] == 1 && wide[COUNT - 1][1] == 2));
    return status;
}

PlainTest(the_hook_makes_room_for_staging_buffers) { try_each_site(stage); }

static tarry_status transform(const tarry_array *x) {
    return tarry_eval(tarry_rfft(x, 1, NULL, (const int64_t[]){8}, TARRY_FFT_BACKWARD));
}

PlainTest(the_hook_makes_room_for_a_plan) { try_each_site(transform); }

static tarry_status multiply_and_invert(const tarry_array *x) {
    tarry_array *m =
        tarry_multiply(tarry_eye(104, 104, 0, TARRY_FLOAT32), tarry_max(x, TARRY_ALL_AXES, false));
    return tarry_eval(tarry_inv(tarry_matmul(m, m), TARRY_LINALG_UNCHECKED));
}

PlainTest(the_hook_makes_room_for_the_handles_of_libraries) { try_each_site(multiply_and_invert); }

static tarry_status load_module(const tarry_array *x) {
    const char *source = "extern \"C\" __global__ void nothing() {}";
    return tarry_module_compile(tarry_device_of(x), source, 0, NULL) ? TARRY_OK : tarry_last_status();
}

PlainTest(the_hook_makes_room_for_a_module) { try_each_site(load_module); }
