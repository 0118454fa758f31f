/* Checks that all tests share. A failed one ends its test and names the caller's line. */
#pragma once

#include <criterion/criterion.h>
#include <tarry/tarry.h>

/* Like Criterion's Test, but the body runs in a scope, and no array memory may be in use once that closes. */
#define ScopedTest(suite, name, ...)                                                           \
    static void suite##_##name##_body(void);                                                   \
    Test(suite, name, ##__VA_ARGS__) { check_in_scope_at(CHECK_SITE, suite##_##name##_body); } \
    static void suite##_##name##_body(void)

/* A call that returns a status or a pointer succeeds. */
#define check_ok(...) check_ok_at(CHECK_SITE, CHECK_FAILED(__VA_ARGS__))

/* Such a call fails, with this status and a message that contains `words`. Earlier errors are cleared. */
#define check_fails(call, status, words) \
    (tarry_clear_error(), check_fails_at(CHECK_SITE, CHECK_FAILED(call), status, words))

/* The thread's last failure, for calls that fail in another way, such as with -1. */
#define check_error(status, words) check_fails_at(CHECK_SITE, true, status, words)

/* An array's dtype and shape. Evaluates nothing.
 *     check_shape(x, TARRY_INT8, TARRY_DIMS(2, 3));      check_shape(x, TARRY_INT8, 0, NULL); */
#define check_shape(...) check_shape_at(CHECK_SITE, __VA_ARGS__)

/* The same, and its elements in row-major order, read between guard bytes. They must be exactly equal, signs
 * of zero included; any NaN equals any other. A complex element is two values, and float32's 0.1 is 0.1f.
 *     check_array(x, TARRY_FLOAT16, TARRY_DIMS(2, 2), VALUES(1, -0.0, NAN, 0.5)); */
#define check_array(...) check_array_at(CHECK_SITE, __VA_ARGS__)
#define VALUES(...) \
    sizeof((long double[]){__VA_ARGS__}) / sizeof(long double), ((const long double[]){__VA_ARGS__})

/* The same, against elements of that dtype in memory.
 *     check_elements(x, TARRY_INT32, TARRY_DIMS(rows, columns), expected); */
#define check_elements(...) check_elements_at(CHECK_SITE, __VA_ARGS__)

/* Runs statements, which must make exactly `count` launches: check_launches(1, check_ok(tarry_eval(x))); */
#define check_launches(count, ...)                                                \
    do {                                                                          \
        int64_t launches_before = launch_count();                                 \
        __VA_ARGS__;                                                              \
        check_launches_at(CHECK_SITE, launch_count() - launches_before, (count)); \
    } while (0)

/* The process's launches so far, and its distinct kernels, whether compiled or found in the disk cache.
 * Counting those makes the rest of the test wait for every kernel. */
int64_t launch_count(void);
int64_t kernel_count(void);
bool device_is_gpu(void);

/* The words and then the first GPU's name, valid until the next call. */
const char *naming_gpu(const char *words);

/* Real number `index` of an array in memory, decoded without the engine. A complex element holds two. */
long double decode_number(const void *elements, tarry_dtype dtype, size_t index);

/* What the macros are made of. */
typedef struct check_site {
    const char *file;
    int line;
} check_site;
#define CHECK_SITE ((check_site){__FILE__, __LINE__})
#define CHECK_FAILED(...) \
    _Generic((__VA_ARGS__), tarry_status : check_status_failed, default : check_pointer_failed)(__VA_ARGS__)

bool check_status_failed(tarry_status status);
bool check_pointer_failed(const void *pointer);
void check_in_scope_at(check_site site, void (*body)(void));
void check_ok_at(check_site site, bool failed);
void check_fails_at(check_site site, bool failed, tarry_status status, const char *words);
void check_launches_at(check_site site, int64_t launches, int64_t expected);
void check_shape_at(check_site site, const tarry_array *x, tarry_dtype dtype, int rank, const int64_t *shape);
void check_array_at(check_site site, const tarry_array *x, tarry_dtype dtype, int rank, const int64_t *shape,
                    size_t count, const long double *expected);
void check_elements_at(check_site site, const tarry_array *x, tarry_dtype dtype, int rank,
                       const int64_t *shape, const void *expected);
