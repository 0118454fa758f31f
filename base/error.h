/* Recording a failure for the calling thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <tarry/status.h>

/* Names the public function that the thread is in; messages start with it. */
void error_enter(const char *function);

/* While a public function is built on others, keeps its name on their messages. Pairs nest. */
void error_hold(const char *function);
void error_unhold(void);

__attribute__((format(printf, 2, 3), cold)) void error_record(tarry_status status, const char *format, ...);

/* Record a failure, and yield its status or NULL. */
#define fail(status, ...) (error_record(status, __VA_ARGS__), (tarry_status)(status))
#define fail_null(status, ...) (error_record(status, __VA_ARGS__), NULL)

/* `fail` with TARRY_ERROR_MEMORY, where a driver or a vendor's library had none for its own needs. Whoever
 * can make room and try again takes it back. */
__attribute__((format(printf, 1, 2), cold)) tarry_status error_fail_for_now(const char *format, ...);

/* If the last failure is of that kind, puts the one before it back. Returns whether it is. */
bool error_take_back(void);

/* For a NULL handle: keeps the failure that produced it, or records one if there is none. */
tarry_status error_null_handle(const char *what);

/* Notes that the last failure gave its caller a sentinel: -1 or NULL in place of a rank, shape, size or
 * dtype. The caller may pass that on as an argument, and should then hear of the first failure. */
void error_give_sentinel(void);
bool error_gave_sentinel(void);

/* `fail`, for a bad argument. If `is_sentinel`, it may be what an earlier failure gave, which is then
 * kept. */
#define fail_or_keep(is_sentinel, ...) \
    ((is_sentinel) && error_gave_sentinel() ? error_status() : fail(__VA_ARGS__))

/* error_enter, for a function that takes a handle, called `what` in messages. False if that is NULL. */
static inline bool error_enter_with(const char *function, const void *handle, const char *what) {
    error_enter(function);
    if (!handle) {
        error_null_handle(what);
        error_give_sentinel();
    }
    return handle;
}

/* The status of the failure just recorded, which is never TARRY_OK. */
static inline tarry_status error_status(void) {
    tarry_status status = tarry_last_status();
    return status ? status : TARRY_ERROR_ARGUMENT;
}

/* A thread's error state, set aside around a callback or an attempt whose failure must not show. */
typedef struct error_state {
    tarry_status status;
    int system_error; /* errno, for TARRY_ERROR_IO */
    int holds;
    bool suspended, gave_sentinel, is_for_now;
    const char *function;
    char message[2048];
} error_state;

void error_suspend(error_state *saved);
void error_resume(const error_state *saved);

/* Whether the thread is between those two. */
bool error_is_suspended(void);

/* malloc that records its failure. */
__attribute__((malloc)) void *error_malloc(size_t bytes);
