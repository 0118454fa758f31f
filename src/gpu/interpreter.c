/* An edition of the interpreter is a kernel like any other, in the caches and in the queue. */
#include "gpu/interpreter.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "jit/compile/queue.h"

enum { BLOCKS_PER_MULTIPROCESSOR = 32 }; /* several rounds, so that they end together */

static const char *name_of(int edition) { return interpreter_editions[edition].name; }

static kernel_key key_of(int edition) { return kernel_cache_key(name_of(edition), strlen(name_of(edition))); }

static digest job_of(const char *architecture, int edition) {
    return queue_name(architecture, name_of(edition), strlen(name_of(edition)));
}

static job_state add_job(const char *architecture, int edition, bool compiles) {
    return queue_add(job_of(architecture, edition), interpreter_source(edition), architecture, compiles);
}

/* The disk cache is searched when the queue knows nothing of an edition, which is about once in a process. */
static bool is_at_hand(gpu *g, int edition) {
    kernel_key key = key_of(edition);
    if (kernel_cache_has(g, &key))
        return true;
    job_state state = queue_history(job_of(g->device.architecture, edition)).state;
    return (state == JOB_UNKNOWN ? add_job(g->device.architecture, edition, false) : state) == JOB_DONE;
}

int gpu_interpreter_find(gpu *g, unsigned editions) {
    int edition = INTERPRETER_COMPLETE;
    while (edition >= 0 && !(editions >> edition & 1 && is_at_hand(g, edition)))
        edition--;
    return edition;
}

/* Exit waits for a compile that has begun, so the longest is left to a process that has itself waited as
 * long. */
void gpu_interpreter_miss(gpu *g, int edition) {
    const char *architecture = g->device.architecture;
    job_history history = queue_note(job_of(architecture, edition), 0);
    if (history.state != JOB_NOTED || compiler_is_serial(architecture))
        return;
    int waits = edition == INTERPRETER_COMPLETE
                    ? history.runs
                    : compiler_tally(name_of(edition), architecture, history.runs);
    if (waits >= interpreter_editions[edition].worth)
        add_job(architecture, edition, true);
}

/* The queue first forgets the edition, so that the next search looks in the disk cache again. */
tarry_status gpu_interpreter_prepare(const char *architecture) {
    char *source = interpreter_source(INTERPRETER_COMPLETE);
    binary built = {0}, kept = {0};
    queue_take(job_of(architecture, INTERPRETER_COMPLETE), &kept);
    free(kept.data);
    kept.data = NULL;
    tarry_status status = source ? compiler_build(source, architecture, &built) : error_status();
    if (!status && !compiler_find(source, architecture, &kept))
        status =
            fail(TARRY_ERROR_IO,
                 "the disk cache did not keep the interpreter's %zu bytes; see that TARRY_CACHE_DIR is a "
                 "folder that only you can write, and that TARRY_CACHE_BYTES leaves room",
                 built.size);
    free(kept.data);
    free(built.data);
    free(source);
    return status;
}

static char *write_source(const void *edition) { return interpreter_source(*(const int *)edition); }

kernel *gpu_interpreter_borrow(gpu *g, int edition) {
    kernel_key key = key_of(edition);
    return kernel_cache_borrow(g, &key, write_source, &edition);
}

static tarry_status queue(gpu *g, const kernel *k, native_stream stream, interpreter_launch *l) {
    int64_t most = (int64_t)BLOCKS_PER_MULTIPROCESSOR * g->device.multiprocessors;
    return gpu_call(g, launch, k->function, (unsigned)min64(l->table.header.blocks, most), 1, 1,
                    (unsigned)l->threads, 1, 1, 0, stream, (void *[]){&l->table}, NULL);
}

tarry_status gpu_interpreter_queue(gpu *g, const kernel *k, native_stream stream, interpreter_launch *l) {
    tarry_status status = queue(g, k, stream, l);
    if (status || !l->merging_blocks)
        return status;
    l->table.header.merging = true;
    l->table.header.blocks = (unsigned)l->merging_blocks;
    return queue(g, k, stream, l);
}
