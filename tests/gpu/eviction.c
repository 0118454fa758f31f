/* The loaded kernels are limited in number, and the least recently used make way. */
#include <ctype.h>
#include <stdlib.h>

#include "support/streams.h"

static void keep_two_kernels(void) { setenv("TARRY_CACHE_KERNELS", "2", 1); }

TestSuite(eviction, .init = keep_two_kernels);

static tarry_array *three_and_four(void) {
    return tarry_from_host((int32_t[]){3, 4}, TARRY_INT32, TARRY_DIMS(2));
}

/* Each letter is another kernel. */
static tarry_array *expression(char letter, const tarry_array *x) {
    return letter == 'a' ? tarry_square(x) : letter == 'b' ? tarry_scale(x, 2) : tarry_negative(x);
}

/* Runs the kernels in this order. The capitals are those that have to be loaded. */
static void check_loads(const char *letters) {
    static const int32_t expected[][2] = {{9, 16}, {6, 8}, {-3, -4}};
    tarry_array *x = three_and_four();
    for (const char *at = letters; *at; at++) {
        char letter = (char)tolower(*at);
        int64_t before = kernel_count();
        check_elements(expression(letter, x), TARRY_INT32, TARRY_DIMS(2), expected[letter - 'a']);
        cr_assert_eq(kernel_count() - before, letter != *at, "at %s", at);
    }
}

ScopedTest(eviction, the_least_recently_used_kernel_goes) { check_loads("ABabaCacaBbCA"); }

ScopedTest(eviction, a_limit_that_is_not_positive_is_ignored) {
    setenv("TARRY_CACHE_KERNELS", "0", 1);
    check_loads("ABCabc");
}

ScopedTest(eviction, a_limit_that_only_starts_with_a_number_is_ignored) {
    setenv("TARRY_CACHE_KERNELS", "2k", 1);
    check_loads("ABCabc");
}

ScopedTest(eviction, queued_launches_outlast_their_kernel) {
    tarry_array *x = three_and_four(), *results[3];
    tarry_stream *streams[3];
    for (int i = 0; i < 3; i++) {
        delay(streams[i] = enter_new_stream());
        check_ok(tarry_eval(results[i] = expression((char)('a' + i), x)));
    }
    check_array(results[0], TARRY_INT32, TARRY_DIMS(2), VALUES(9, 16));
    check_array(results[1], TARRY_INT32, TARRY_DIMS(2), VALUES(6, 8));
    check_array(results[2], TARRY_INT32, TARRY_DIMS(2), VALUES(-3, -4));
    for (int i = 0; i < 3; i++)
        tarry_stream_release(streams[i]);
}
