/* Relays: functions that stand in for others, of any signature whose arguments are integers or pointers. */
#pragma once

#include <stdint.h>

typedef uintptr_t word;
typedef word relay_handler(void *real, const void *context, const word *arguments);

enum { RELAY_MOST_WORDS = 24 };

/* A function that hands its calls to the handler. It reads `words` arguments, and far more than were passed
 * may lie past the end of a stack. */
void *relay_new(void *real, int words, relay_handler *handler, const void *context);

/* Passes a call on. */
word relay_call(void *real, const word *arguments);
