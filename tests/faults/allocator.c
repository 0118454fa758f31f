/* The process's allocator. Replacing it, rather than the library's calls, also reaches what the C library
 * allocates on its behalf, as for files, trees and threads. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "fault.h"

_Thread_local fault_plan fault;
atomic_int fault_census[RESOURCE_KINDS];

/* AddressSanitizer's function if the process has it, and otherwise glibc's. */
// NOLINTBEGIN(bugprone-reserved-identifier)
#define UNDERLYING(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)
#define DECLARE_UNDERLYING(name) __typeof__(name) __libc_##name, __interceptor_##name __attribute__((weak));
DECLARE_UNDERLYING(malloc)
DECLARE_UNDERLYING(calloc)
DECLARE_UNDERLYING(realloc)
DECLARE_UNDERLYING(memalign)
DECLARE_UNDERLYING(free)
// NOLINTEND(bugprone-reserved-identifier)

/* Kept inverted, so that LeakSanitizer still sees a lost block as lost. */
enum { MOST_BLOCKS = 1 << 14 };
static size_t blocks[MOST_BLOCKS];

static void *count(void *block) {
    if (block && fault.counting && !fault.in_driver) {
        if (fault_census[RESOURCE_HOST_BLOCKS] == MOST_BLOCKS)
            abort();
        blocks[fault_census[RESOURCE_HOST_BLOCKS]++] = ~(size_t)block;
    }
    return block;
}

static void discount(const void *block) {
    for (int i = fault.counting && !fault.in_driver ? fault_census[RESOURCE_HOST_BLOCKS] : 0; i--;) {
        if (blocks[i] == ~(size_t)block) {
            blocks[i] = blocks[--fault_census[RESOURCE_HOST_BLOCKS]];
            return;
        }
    }
}

static bool is_refused(void) {
    bool refused = fault_strikes(FAULT_HOST_MEMORY);
    if (refused)
        errno = ENOMEM;
    return refused;
}

void *malloc(size_t bytes) { return is_refused() ? NULL : count(UNDERLYING(malloc)(bytes)); }

void *calloc(size_t items, size_t bytes) {
    return is_refused() ? NULL : count(UNDERLYING(calloc)(items, bytes));
}

void *realloc(void *block, size_t bytes) {
    if (is_refused())
        return NULL;
    discount(block);
    return count(UNDERLYING(realloc)(block, bytes));
}

int posix_memalign(void **block, size_t alignment, size_t bytes) {
    return !is_refused() && (*block = count(UNDERLYING(memalign)(alignment, bytes))) ? 0 : ENOMEM;
}

void free(void *block) {
    discount(block);
    UNDERLYING(free)(block);
}
