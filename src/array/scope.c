/* Scopes. Each is a ring of handles, newest first, so a handle leaves its scope from any thread in O(1). */
#include <inttypes.h>
#include <stdlib.h>

#include "array/handle.h"

typedef struct scope {
    tarry_scope number;
    struct scope *outer;
    tarry_array *ring; /* a handle with no value, allocated with the scope */
} scope;

void scope_adopt(tarry_array *x) {
    if (!scope_innermost)
        return;
    x->prev = scope_innermost->ring;
    x->next = scope_innermost->ring->next;
    x->prev->next = x->next->prev = x;
}

void scope_forget(tarry_array *x) {
    if (!x->next)
        return;
    x->prev->next = x->next;
    x->next->prev = x->prev;
    x->prev = x->next = NULL;
}

tarry_scope tarry_scope_open(void) {
    static _Atomic tarry_scope opened;
    error_enter(__func__);
    scope *s = error_malloc(sizeof *s + sizeof(tarry_array));
    if (!s)
        return 0;
    *s = (scope){.number = ++opened, .outer = scope_innermost, .ring = (tarry_array *)(s + 1)};
    s->ring->prev = s->ring->next = s->ring;
    scope_innermost = s;
    return s->number;
}

tarry_status tarry_scope_close(tarry_scope number) {
    error_enter(__func__);
    if (!number)
        return error_null_handle("the scope");
    scope *s = scope_innermost;
    while (s && s->number != number)
        s = s->outer;
    if (!s)
        return fail(TARRY_ERROR_ARGUMENT, "scope %" PRIu64 " is not open on this thread", number);

    call_begin(__func__, 0, NULL);
    for (const scope *outer = s->outer; scope_innermost != outer;) {
        s = scope_innermost;
        while (s->ring->next != s->ring)
            handle_free(s->ring->next);
        scope_innermost = s->outer;
        free(s);
    }
    return call_status(TARRY_OK);
}

tarry_array *tarry_keep(tarry_array *x) {
    if (!CALL_BEGIN(x))
        return NULL;
    scope_forget(x);
    call_status(TARRY_OK);
    return x;
}
