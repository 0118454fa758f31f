/* What the loops need of the processor: a vector width that it has, and IEEE arithmetic. */
#include "cpu/loops.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "base/error.h"
#include "cpu/dot_loops.h"

/* X(name, whether the processor runs it), narrowest first. cmake/cpu.cmake has the matching flags. */
#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)
#define WIDTHS(X)        \
    X(baseline, true)    \
    X(avx2, HAS("avx2")) \
    X(avx512, HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl"))
#else
#define WIDTHS(X) X(baseline, true)
#endif

#define DECLARE(name, ...)                    \
    extern operation_table operations_##name; \
    extern cast_table casts_##name;           \
    extern sort_table sorts_##name;           \
    extern fourier_table fouriers_##name;     \
    extern dot_table dots_##name;             \
    extern pair_table pairs_##name;           \
    extern plane_table planes_##name;         \
    extern reducer_table reducers_##name;
WIDTHS(DECLARE)

#define SET(name, ...)                                                                \
    {#name,           operations_##name, casts_##name, pairs_##name,   planes_##name, \
     reducers_##name, dots_##name,       sorts_##name, fouriers_##name},
static const loop_set sets[] = {WIDTHS(SET)};

static const loop_set *chosen;
static char unknown_setting[64];

static void choose(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
#endif
#define RUNS(name, runs) (runs),
    const bool runs[] = {WIDTHS(RUNS)};
    const char *cap = getenv("TARRY_CPU_VECTORS");
    for (size_t i = 0; i < sizeof sets / sizeof *sets; i++) {
        if (runs[i])
            chosen = &sets[i];
        if (cap && !strcmp(cap, sets[i].name))
            return;
    }
    if (cap)
        snprintf(unknown_setting, sizeof unknown_setting, "%s", cap);
}

const loop_set *loops_chosen(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return chosen;
}

lane_loop *loops_operation(const loop_set *set, tarry_op op, tarry_dtype dtype) {
    while (set > sets && !set->operations[op][dtype])
        set--;
    return set->operations[op][dtype];
}

const reducer_loops *loops_reducer(const loop_set *set, reducer kind, tarry_dtype dtype) {
    while (set > sets && !set->reducers[kind][dtype].merge)
        set--;
    return &set->reducers[kind][dtype];
}

#define LISTED(name, ...) " " #name
tarry_status loops_check_setting(void) {
    loops_chosen();
    if (!*unknown_setting)
        return TARRY_OK;
    return fail(TARRY_ERROR_ARGUMENT, "TARRY_CPU_VECTORS is \"%s\"; use one of:" WIDTHS(LISTED),
                unknown_setting);
}

#ifdef __x86_64__
static bool is_ieee(unsigned mode) { return (mode & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK; }

unsigned loops_enter_ieee(void) {
    unsigned before = _mm_getcsr();
    if (!is_ieee(before))
        _mm_setcsr(_MM_MASK_MASK);
    return before;
}

void loops_leave_ieee(unsigned before) {
    if (!is_ieee(before))
        _mm_setcsr(before);
}
#else
unsigned loops_enter_ieee(void) { return 0; }

void loops_leave_ieee(unsigned before) { (void)before; }
#endif
