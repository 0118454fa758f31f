/* Each thread's last failure. */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local error_state state, before_shortage;

void error_enter(const char *function) {
    if (!state.holds)
        state.function = function;
}

void error_hold(const char *function) {
    error_enter(function);
    state.holds++;
}

void error_unhold(void) { state.holds--; }

__attribute__((format(printf, 2, 0))) static void record(tarry_status status, const char *format,
                                                         va_list arguments) {
    state.system_error = status == TARRY_ERROR_IO ? errno : 0;
    state.gave_sentinel = state.is_for_now = false;
    /* Formatted aside, since an argument may be the previous message. */
    char message[sizeof state.message];
    size_t used =
        (size_t)snprintf(message, sizeof message, "%s: ", state.function ? state.function : "tarry");
    vsnprintf(message + used, sizeof message - used, format, arguments);
    memcpy(state.message, message, strlen(message) + 1);
    state.status = status;
}

void error_record(tarry_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(status, format, arguments);
    va_end(arguments);
}

tarry_status error_fail_for_now(const char *format, ...) {
    before_shortage = state;
    va_list arguments;
    va_start(arguments, format);
    record(TARRY_ERROR_MEMORY, format, arguments);
    va_end(arguments);
    state.is_for_now = true;
    return TARRY_ERROR_MEMORY;
}

bool error_take_back(void) {
    if (!state.is_for_now)
        return false;
    before_shortage.holds = state.holds;
    before_shortage.function = state.function;
    before_shortage.suspended = state.suspended;
    before_shortage.is_for_now = false;
    state = before_shortage;
    return true;
}

tarry_status error_null_handle(const char *what) {
    return state.status ? state.status : fail(TARRY_ERROR_ARGUMENT, "%s is NULL", what);
}

void error_give_sentinel(void) { state.gave_sentinel = true; }

bool error_gave_sentinel(void) { return state.gave_sentinel; }

void error_suspend(error_state *saved) {
    *saved = state;
    state.holds = 0;
    state.suspended = true;
    tarry_clear_error();
}

void error_resume(const error_state *saved) { state = *saved; }

bool error_is_suspended(void) { return state.suspended; }

void *error_malloc(size_t bytes) {
    void *memory = malloc(bytes ? bytes : 1);
    return memory ? memory : fail_null(TARRY_ERROR_MEMORY, "out of host memory for %zu bytes", bytes);
}

const char *tarry_last_error(void) { return state.message; }

tarry_status tarry_last_status(void) { return state.status; }

int tarry_last_errno(void) { return state.system_error; }

void tarry_clear_error(void) {
    state.status = TARRY_OK;
    state.system_error = 0;
    state.gave_sentinel = state.is_for_now = false;
    state.message[0] = '\0';
}
