/* The vector forms of <math.h>. Each jumps to the one of its name in glibc's libmvec, which has sin, cos,
 * exp, log and pow since 2.22, and the rest since 2.35. Linking to those would tie the binary to that
 * release, so they are looked up when it is loaded, and one that is missing calls the scalar function for
 * each lane. */
#include "cpu/vector_math.h"

#if HAS_VECTOR_MATH
#include <dlfcn.h>
#include <math.h>

/* X(name in the x86-64 vector function ABI, instruction set, type, lanes, scalar function, operands) */
#define FORM(X, letter, set, T, lanes, function, operands) \
    X(_ZGV##letter##N##lanes##operands##_##function, set, T, lanes, function, operands)
#define FORMS(X, name, operands)                        \
    FORM(X, b, "sse2", float, 4, name##f, operands)     \
    FORM(X, b, "sse2", double, 2, name, operands)       \
    FORM(X, c, "avx", float, 8, name##f, operands)      \
    FORM(X, c, "avx", double, 4, name, operands)        \
    FORM(X, d, "avx2", float, 8, name##f, operands)     \
    FORM(X, d, "avx2", double, 4, name, operands)       \
    FORM(X, e, "avx512f", float, 16, name##f, operands) \
    FORM(X, e, "avx512f", double, 8, name, operands)

#define OPERANDS_v(before, after) before a after
#define OPERANDS_vv(before, after) before a after, before b after

#define DEFINE(form, set, T, lanes, function, operands)                                                   \
    typedef T vector##form __attribute__((vector_size((lanes) * sizeof(T))));                             \
    __attribute__((target(set))) static vector##form by_lane##form(OPERANDS_##operands(vector##form, )) { \
        for (int lane = 0; lane < (lanes); lane++)                                                        \
            a[lane] = function(OPERANDS_##operands(, [lane]));                                            \
        return a;                                                                                         \
    }                                                                                                     \
    static __typeof__(by_lane##form) *chosen##form = by_lane##form;                                       \
    __attribute__((target(set), visibility("hidden"))) vector##form form(                                 \
        OPERANDS_##operands(vector##form, )) {                                                            \
        return chosen##form(OPERANDS_##operands(, ));                                                     \
    }
#define DEFINE_FORMS(name, operands) FORMS(DEFINE, name, operands)
VECTOR_FUNCTIONS(DEFINE_FORMS)

#define LOOK_UP(form, ...)               \
    if ((found = dlsym(library, #form))) \
        chosen##form = found;
#define LOOK_UP_FORMS(name, operands) FORMS(LOOK_UP, name, operands)

/* The priority puts this before the constructors of a program that links the library statically. */
__attribute__((constructor(101))) static void look_up_forms(void) {
    void *library = dlopen("libmvec.so.1", RTLD_NOW), *found;
    if (!library)
        return;
    VECTOR_FUNCTIONS(LOOK_UP_FORMS)
}
#endif
