/* A device whose memory really runs out, with no limit set. */
#include <stdlib.h>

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
