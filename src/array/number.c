/* Weak scalars that the caller need not release. Each thread keeps those that it used last, so a loop's
 * constants are made once.
 *
 * In f(g(x), tarry_number(2)), g may run after the 2 is made, and use any number of others. So a number that
 * has not yet been passed to a call is the last to be evicted. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "array/handle.h"
#include "base/lock.h"

enum { RECENT = 64, KEPT = 2 * RECENT };

typedef struct kept_number {
    uint64_t bits;
    tarry_array *handle;
    void *block;      /* for leak checkers */
    unsigned awaited; /* how often it was asked for and not yet passed */
} kept_number;

/* The most recently used come first. */
static _Thread_local struct {
    int count;
    kept_number *numbers;
} kept;

static void forget_all(void *numbers) {
    lock_take(LOCK_GRAPH);
    while (kept.count)
        handle_free(kept.numbers[--kept.count].handle);
    lock_drop(LOCK_GRAPH);
    kept.numbers = NULL;
    free(numbers);
}

/* Needs LOCK_GRAPH. */
static tarry_status prepare_thread(void) {
    static pthread_key_t thread_exit;
    static bool has_key;
    has_key = has_key || pthread_key_create(&thread_exit, forget_all) == 0;
    kept_number *numbers = error_malloc(KEPT * sizeof *numbers);
    if (!numbers || !has_key || pthread_setspecific(thread_exit, numbers)) {
        free(numbers);
        return fail(TARRY_ERROR_MEMORY, "out of host memory, or of thread-specific keys");
    }
    kept.numbers = numbers;
    return TARRY_OK;
}

static void move_to_front(int place) {
    kept_number moved = kept.numbers[place];
    memmove(kept.numbers + 1, kept.numbers, (size_t)place * sizeof moved);
    kept.numbers[0] = moved;
}

/* The least recently used that no call awaits, if there is one beyond the recent ones. */
static int place_to_reuse(void) {
    for (int place = KEPT - 1; place >= RECENT; place--)
        if (!kept.numbers[place].awaited)
            return place;
    return KEPT - 1;
}

/* Returns the new number's place. Fails with -1. */
static int add(tarry_dtype dtype, uint64_t bits) {
    if (!kept.numbers && prepare_thread())
        return -1;
    tarry_array *x = handle_new(node_constant(NULL, dtype, &(scalar){.words = {bits}}, 0, NULL));
    if (!x)
        return -1;
    x->is_lent = true;
    int place = kept.count < KEPT ? kept.count : place_to_reuse();
    if (kept.count < KEPT)
        kept.count++;
    else
        handle_free(kept.numbers[place].handle);
    kept.numbers[place] = (kept_number){.bits = bits, .handle = x, .block = handle_pool_block(x)};
    return place;
}

static const tarry_array *lend(const char *function, tarry_dtype dtype, uint64_t bits) {
    int place = 0;
    while (place < kept.count &&
           (kept.numbers[place].bits != bits || kept.numbers[place].handle->dtype != dtype))
        place++;
    if (place == kept.count) {
        call_begin(function, 0, NULL);
        place = add(dtype, bits);
        lock_drop(LOCK_GRAPH); /* and run no deleter, which might ask for numbers too */
        if (place < 0)
            return NULL;
    }
    move_to_front(place);
    kept.numbers[0].awaited++;
    return kept.numbers[0].handle;
}

void number_note_use(const tarry_array *x) {
    for (int place = 0; place < kept.count; place++) {
        if (kept.numbers[place].handle == x) {
            kept.numbers[place].awaited -= kept.numbers[place].awaited > 0;
            move_to_front(place);
            return;
        }
    }
}

const tarry_array *tarry_number(double value) {
    return lend(__func__, TARRY_FLOAT64, (scalar){.parts = {value}}.words[0]);
}

const tarry_array *tarry_integer(int64_t value) { return lend(__func__, TARRY_INT64, (uint64_t)value); }
