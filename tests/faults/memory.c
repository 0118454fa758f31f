/* Faults in transfers, among streams, and with memory that outside code shares. */
#include <string.h>

#include "trial.h"

static tarry_stream *default_stream(void) { return tarry_default_stream(tarry_current_device()); }

static void free_memory(void *memory) { tarry_free(memory); }

static void *allocate(tarry_memory_kind kind, size_t bytes) {
    void *memory;
    ATTEMPT(tarry_alloc(&memory, bytes, kind, tarry_current_device()));
    DEFER(free_memory, memory);
    return memory;
}

static tarry_stream *enter_new_stream(void) {
    tarry_stream *stream;
    ATTEMPT(stream = tarry_stream_create(tarry_current_device()));
    DEFER(tarry_stream_release, stream);
    ATTEMPT(tarry_set_stream(stream));
    return stream;
}

/* Enough to be staged in several parts. */
enum { STAGED = 70000 };
static int32_t counting[STAGED];

static void fill_counting(void) {
    for (int i = 0; !counting[STAGED - 1]; i++)
        counting[i] = i;
}

FaultTest(transfers_survive_faults) {
    static int64_t back[STAGED];
    fill_counting();
    tarry_device *own = tarry_current_device(), *cpu = tarry_device_get("cpu");
    tarry_array *x, *moved;
    ATTEMPT(x = tarry_from_host_strided(counting + STAGED - 1, TARRY_INT32, TARRY_DIMS(STAGED / 2),
                                        (int64_t[]){-2}, TARRY_INT32));
    back[0] = back[STAGED / 2 - 1] = 0;
    ATTEMPT(tarry_to_host(x, TARRY_INT64, back, sizeof back));
    require(back[0] == STAGED - 1 && back[STAGED / 2 - 1] == 1);

    ATTEMPT(x = plain_row(INTS(1, 2, 3, 4)));
    trial_watch(x, INTS(1, 2, 3, 4));
    ATTEMPT(moved = tarry_to_device(tarry_scale(x, 2), cpu));
    ATTEMPT(tarry_assign(x, TARRY_DIMS(0, 4, 2), tarry_slice(moved, TARRY_DIMS(2, 4, 1))));
    trial_watch(x, INTS(6, 2, 8, 4));
    ATTEMPT(moved = tarry_to_device(x, own != cpu && tarry_gpu_count() > 1 ? tarry_gpu(1) : cpu));
    ATTEMPT_READ(moved, INTS(6, 2, 8, 4));
    ATTEMPT_VOID(tarry_release(moved));
    if (own != cpu)
        tarry_trim(tarry_gpu(tarry_gpu_count() - 1));
}

FaultTest(raw_memory_survives_faults) {
    int32_t *pinned = allocate(TARRY_MEMORY_PINNED, 8), *managed = allocate(TARRY_MEMORY_MANAGED, 8);
    int64_t *wide = allocate(TARRY_MEMORY_DEVICE, 16);
    tarry_stream *stream = enter_new_stream();
    void *scratch;
    ATTEMPT(tarry_alloc_async(&scratch, 8, stream));
    DEFER(free_memory, scratch);
    pinned[0] = 5;
    pinned[1] = 6;
    ATTEMPT(tarry_memcpy_async(wide, TARRY_INT64, pinned, TARRY_INT32, 2, stream));
    ATTEMPT(tarry_memset_async(wide, 0, 8, stream));
    ATTEMPT(tarry_memcpy_async(scratch, TARRY_INT32, wide, TARRY_INT64, 2, stream));
    ATTEMPT(tarry_memcpy(managed, TARRY_INT32, scratch, TARRY_INT32, 2, stream));
    require(managed[0] == 0 && managed[1] == 6);
}

/* The write and the release must each follow more readers than a history has room for. */
FaultTest(the_order_of_streams_survives_faults) {
    enum { READERS = 4 };
    tarry_array *written, *released, *results[READERS];
    ATTEMPT(written = plain_row(INTS(1, 2)));
    ATTEMPT(released = plain_row(INTS(10, 20)));
    for (int i = 0; i < READERS; i++) {
        enter_new_stream();
        ATTEMPT(results[i] = tarry_add(written, released));
        ATTEMPT(tarry_eval(results[i]));
    }
    tarry_stream *writer = enter_new_stream();
    ATTEMPT(tarry_copy_into(written, tarry_int(0)));
    ATTEMPT_VOID(tarry_release(released));
    ATTEMPT(tarry_stream_synchronize(writer));
    for (int i = READERS; i--;)
        ATTEMPT_READ(results[i], INTS(11, 22));
}

FaultTest(events_survive_faults) {
    tarry_stream *other = enter_new_stream(), *stream = enter_new_stream();
    tarry_event *event;
    double seconds;
    ATTEMPT(event = tarry_event_create(tarry_current_device()));
    DEFER(tarry_event_release, event);
    ATTEMPT(tarry_event_record(event, stream));
    ATTEMPT(tarry_event_query(event) < 0);
    ATTEMPT(tarry_stream_wait_event(other, event));
    ATTEMPT(tarry_stream_wait_stream(stream, other));
    ATTEMPT(tarry_event_elapsed(event, event, &seconds));
    require(seconds == 0);
}

static int32_t *device_row(int count, const int32_t *values) {
    int32_t *memory = allocate(TARRY_MEMORY_DEVICE, count * sizeof *values);
    ATTEMPT(tarry_memcpy(memory, TARRY_INT32, values, TARRY_INT32, count, default_stream()));
    return memory;
}

/* Were it to run too soon, the work still queued would read these bytes. A fault may strike the fill too. */
static void spoil(void *memory) {
    trial_deleters_owed--;
    while (tarry_memset(memory, 0x7f, 8, default_stream()) && strstr(tarry_last_error(), "error 999"))
        continue;
}

static tarry_array *wrap_pair(int32_t *memory, tarry_deleter deleter) {
    tarry_array *x;
    ATTEMPT(x = tarry_wrap(memory, tarry_current_device(), TARRY_INT32, TARRY_DIMS(2), NULL, false, deleter,
                           memory));
    trial_deleters_owed += deleter != NULL;
    return x;
}

FaultTest(a_deleter_follows_the_last_use_despite_faults) {
    int32_t *memory = device_row(INTS(1, 2));
    enter_new_stream();
    tarry_array *x = wrap_pair(memory, spoil), *y;
    ATTEMPT(y = tarry_scale(x, 2));
    ATTEMPT(tarry_eval(y));
    ATTEMPT_VOID(tarry_release(x));
    ATTEMPT_READ(y, INTS(2, 4));
}

FaultTest(aliases_survive_faults) {
    int32_t *memory = device_row(INTS(1, 2, 3, 4));
    enter_new_stream();
    tarry_array *low = wrap_pair(memory, NULL), *before;
    ATTEMPT(before = tarry_scale(low, 2));
    trial_watch(before, INTS(2, 4));
    ATTEMPT(tarry_scale_inplace(low, 10));
    enter_new_stream();
    tarry_array *high = wrap_pair(memory + 2, NULL);
    ATTEMPT(tarry_scale_inplace(high, 100));
    enter_new_stream();
    tarry_array *middle = wrap_pair(memory + 1, NULL);
    ATTEMPT_READ(middle, INTS(20, 300));
    ATTEMPT(tarry_detach(low));
    ATTEMPT_VOID(tarry_release(low));
    ATTEMPT_READ(before, INTS(2, 4));
}

/* How DLPack's struct begins. */
typedef struct DLManagedTensorVersioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct DLManagedTensorVersioned *self);
} managed_tensor;

static void delete_tensor(managed_tensor **tensor) {
    if (*tensor)
        (*tensor)->deleter(*tensor);
}

FaultTest(exports_survive_faults) {
    static managed_tensor *tensor;
    tarry_stream *consumer = enter_new_stream();
    enter_new_stream();
    tarry_array *x, *twin, *alias;
    ATTEMPT(x = tarry_scale(plain_row(INTS(1, 2)), 2));
    ATTEMPT(twin = tarry_retain(x));
    trial_watch(twin, INTS(2, 4));
    trial_watch(x, INTS(2, 4));
    const void *data;
    ATTEMPT(tarry_data(twin, &data, (int64_t[1]){0}));
    ATTEMPT(tensor = tarry_to_dlpack(x, false, consumer));
    DEFER(delete_tensor, &tensor);
    ATTEMPT(alias = tarry_from_dlpack(tensor, consumer));
    tensor = NULL;
    ATTEMPT(tarry_scale_inplace(alias, 3));
    trial_watch(x, INTS(6, 12));
    ATTEMPT_READ(x, INTS(6, 12));
    ATTEMPT_READ(twin, INTS(2, 4));
}

/* The write is the first to need staging buffers, and the read the first to need a mailbox. */
static void start_up(void) {
    fill_counting();
    tarry_device *own, *cpu = tarry_device_get("cpu");
    ATTEMPT(own = tarry_current_device());
    tarry_array *x = tarry_copy(tarry_zeros(TARRY_DIMS(2, STAGED), TARRY_INT32));
    tarry_array *host =
        tarry_wrap(counting, cpu, TARRY_INT32, TARRY_DIMS(2, STAGED), (int64_t[]){0, 1}, true, NULL, NULL);
    require_ok(tarry_eval(x));
    int32_t last = 0;
    void *data;
    require_ok(tarry_data_mutable(x, &data, (int64_t[2]){0}));
    tarry_array *start = tarry_wrap(data, own, TARRY_INT32, TARRY_DIMS(2), NULL, false, NULL, NULL);
    trial_watch(start, INTS(0, 0));
    ATTEMPT(tarry_copy_into(x, host));
    trial_watch(start, INTS(0, 1));
    ATTEMPT(tarry_get_element(x, TARRY_DIMS(1, -1), TARRY_INT32, &last));
    require(last == STAGED - 1);
}

PlainTest(first_uses_survive_faults) { trials_run_fresh(start_up); }
