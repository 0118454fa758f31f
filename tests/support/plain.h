/* Tests with a plain main, for programs that Criterion cannot serve: it does not run under ThreadSanitizer,
 * and allocates on threads of its own. Each test gets a new process. Arguments choose the tests whose names
 * contain one of them. */
#pragma once

#include <tarry/tarry.h>

#include "support/ints.h"

#define PlainTest(name)                                                                     \
    static void name(void);                                                                 \
    __attribute__((constructor)) static void list_##name(void) { plain_list(#name, name); } \
    static void name(void)

/* Ends the test, from any thread, with the line and the thread's last error. */
#define require(...) ((__VA_ARGS__) ? (void)0 : plain_fail(__FILE__, __LINE__, #__VA_ARGS__))
#define require_ok(...) require((__VA_ARGS__) == TARRY_OK)

/* An array of int32 has these elements, of which there are at most 64: require_ints(x, INTS(1, 2)); */
#define require_ints(...) require(plain_holds(__VA_ARGS__))
bool plain_holds(const tarry_array *x, int count, const int32_t *expected);

/* A row of int32 on the current device. */
tarry_array *plain_row(int count, const int32_t *values);

/* Skip the rest of the test: always, or if the current device is the CPU. */
__attribute__((noreturn)) void plain_skip(const char *reason);
void plain_need_gpu(void);

/* Skips the test on the CPU. On a GPU it loads an interpreter for int32, turns the disk cache off so that
 * every other kernel is new, and leaves the choice between them to Tarry. */
void plain_need_interpreter(void);

/* x + 10 + 10 and so on, evaluated. Each count is another kernel. */
tarry_array *plain_add_tens(const tarry_array *x, int count);

/* Runs `body` in a forked process, and says whether it succeeded within two minutes. The child runs exit
 * handlers, and so the leak checks, only if `body` calls exit. */
bool plain_child_succeeds(void (*body)(void));

/* What the macros are made of. */
void plain_list(const char *name, void (*body)(void));
__attribute__((noreturn)) void plain_fail(const char *file, int line, const char *condition);
