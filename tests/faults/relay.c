/* A fixed stock of relays. The calling convention lets a function ignore further arguments. */
#include "relay.h"

#include <stdarg.h>
#include <stdlib.h>

typedef word function(word first, ...);

/* Numbered in octal. */
#define EIGHT(X, high) X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
// clang-format off
#define SLOTS(X)                                                                        \
    EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05)       \
    EIGHT(X, 06) EIGHT(X, 07) EIGHT(X, 010) EIGHT(X, 011) EIGHT(X, 012) EIGHT(X, 013)   \
    EIGHT(X, 014) EIGHT(X, 015)
// clang-format on
enum { SLOT_COUNT = 0160 };

static struct slot {
    void *real;
    int words;
    relay_handler *handler;
    const void *context;
} slots[SLOT_COUNT];

static word hand_over(const struct slot *s, word first, va_list rest) {
    word arguments[RELAY_MOST_WORDS] = {first};
    for (int i = 1; i < s->words; i++)
        arguments[i] = va_arg(rest, word);
    return s->handler(s->real, s->context, arguments);
}

#define DEFINE_RELAY(number)                                  \
    static word relay_##number(word first, ...) {             \
        va_list rest;                                         \
        va_start(rest, first);                                \
        word result = hand_over(&slots[number], first, rest); \
        va_end(rest);                                         \
        return result;                                        \
    }
SLOTS(DEFINE_RELAY)

#define LIST_RELAY(number) relay_##number,
static function *const relays[SLOT_COUNT] = {SLOTS(LIST_RELAY)};

void *relay_new(void *real, int words, relay_handler *handler, const void *context) {
    int number = 0;
    while (slots[number].real && slots[number].real != real)
        if (++number == SLOT_COUNT)
            abort();
    slots[number] = (struct slot){real, words, handler, context};
    return (void *)relays[number];
}

word relay_call(void *real, const word *arguments) {
    const word *w = arguments;
    return ((function *)real)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12],
                              w[13], w[14], w[15], w[16], w[17], w[18], w[19], w[20], w[21], w[22], w[23]);
}
