/* What a routine is made of, for the files of this folder. */
#pragma once

#include <tarry/compile.h>

#include "cpu/cpu.h"
#include "gpu/launch.h"
#include "jit/program/saved.h"
#include "routine/routine.h"

/* A list of programs as they were before planning. */
typedef struct original {
    saved_program *program;
    struct original *prev, *next;
} original;

/* One program as planning left it, and its plan for one of the back ends; or on a GPU a pack and its launch.
 */
typedef struct part {
    saved_program *program;
    original *originals; /* on a GPU: its program or those of its pack, for the interpreter */
    pack *pack;
    cpu_plan *plan;
    gpu_launch *launch;
    struct part *prev, *next;
} part;

static inline int64_t part_partial_bytes(const part *t) { return t->launch ? t->launch->partial_bytes : 0; }

typedef struct call_part {
    library_call call;
    int kernel_count;
    library_source sources[LIBRARY_MAX_KERNELS];
    kernel_key keys[LIBRARY_MAX_KERNELS]; /* which are those sources */
} call_part;

struct routine {
    gpu *gpu;
    part *parts;     /* in the order in which they run */
    call_part *call; /* or else this */

    /* Of the programs that it was given. `operations` counts each instruction at each point. */
    bool can_pack, interruptible;
    int program_count;
    int64_t points, bytes;
    double operations;

    /* On the CPU. */
    size_t workspace_bytes;

    /* On a GPU, a copy or a fill may go to the driver. */
    bool is_bulk;
    program_bulk bulk;

    /* On a GPU, the scratch memory holds a rearranged reduction's results, and then the partial results of a
     * split one. `direct` is the same reduction without any. */
    int64_t scratch_bytes, partials_offset;
    part *direct;
};

/* "memcpy" or "memset" if a run with these scalars goes to a GPU's driver, and otherwise NULL. */
const char *routine_driver_call(const routine *r, const uint64_t *scalars);

/* The source of a part's kernel, to be freed. Fails with NULL. */
char *routine_source(const part *t, const tarry_custom *const *customs);

/* For a library call: one of its kernels, to be returned, and its run. The first fails with NULL. */
kernel *routine_borrow_call_kernel(const routine *r, int which);
tarry_status routine_run_call(const routine *r, native_stream stream, char *const *addresses, void *scratch);

/* Chooses how a run takes a part. `*compiled` receives its kernel, to be returned, or else NULL, and then
 * `*edition` that of the interpreter. */
tarry_status routine_choose(gpu *g, const part *t, const tarry_custom *const *customs, kernel **compiled,
                            int *edition);

/* Whether that would choose the interpreter now, as far as can be told without starting anything. */
bool routine_would_interpret(gpu *g, const part *t);

/* A part's kernel, to be returned, however long that takes. Fails with NULL. */
kernel *routine_borrow_kernel(gpu *g, const part *t, const tarry_custom *const *customs);

/* What the interpreter would make of a part. With no memory to find out, it cannot run it. */
typedef struct appraisal {
    unsigned editions;               /* a bit for each that can run it */
    double seconds, compile_seconds; /* of a run, and of the part's own kernel */
} appraisal;
appraisal routine_appraise(const part *t);

tarry_status routine_interpret(gpu *g, const part *t, int edition, native_stream stream,
                               const gpu_operands *operands);

/* Write to standard error, if TARRY_TRACE asks for it: the lines of a run that launches no part's kernel, and
 * those of a GPU's part. */
tarry_status routine_trace(const routine *r, const uint64_t *scalars, const tarry_custom *const *customs);
tarry_status routine_trace_part(const routine *r, const part *t, const uint64_t *scalars,
                                const tarry_custom *const *customs, bool interpreted);
