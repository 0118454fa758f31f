/* Choosing and queuing the kernels of kernels/sort. */
#include <inttypes.h>
#include <stdio.h>

#include "library/sort.h"
#include "sort/arguments.h"

/* Counting takes a step for each element of the row, and a radix sort about 200 in all. A thread's keys are
 * as many as its registers hold with three blocks on a multiprocessor. */
enum {
    LONGEST_TINY = 128,
    MOST_TINY_ITEMS = 16,
    MOST_SHORT_ITEMS = 16,
    LONG_ITEM_BYTES = 96,
    ALIGNMENT = 256
};

typedef struct sort_plan {
    enum { TINY, SHORT, LONG } kind;
    int64_t rows, length, blocks;
    int items, passes, count_bytes;

    /* Where the parts of a long sort's scratch memory start. Those before `keys` begin as zeros. */
    int64_t counts, progress, keys, indices, other_keys, scratch_bytes;
} sort_plan;

static int64_t reserve(sort_plan *p, int64_t bytes) {
    int64_t start = p->scratch_bytes;
    p->scratch_bytes += divide_up(bytes, ALIGNMENT) * ALIGNMENT;
    return start;
}

/* Passes alternate between the scratch memory and the results. The keys need a second place of their own only
 * if they are no result and the operand must be kept. */
static void plan_long(sort_plan *p, const library_call *call) {
    int64_t size = call->operands[0].size, moved = p->passes > 1 ? size : 0;
    int key_bytes = dtypes[call->operands[0].dtype].size;
    bool with_indices = call->results[SORT_INDICES].size;
    bool has_room = call->results[SORT_VALUES].size || call->in_place || p->passes <= 2;
    p->kind = LONG;
    p->count_bytes = p->length < (1 << 30) - (1 << 16) ? 4 : 8;
    p->items = LONG_ITEM_BYTES / (int)max64(max64(key_bytes, 4), with_indices ? p->count_bytes : 0);
    p->blocks = p->rows * divide_up(p->length, (int64_t)SORT_THREADS * p->items);
    reserve(p, 2 * (int64_t)sizeof(u64) * p->passes);
    p->counts = reserve(p, p->rows * p->passes * SORT_DIGITS * p->count_bytes);
    p->progress = reserve(p, p->blocks * SORT_DIGITS * p->count_bytes);
    p->keys = reserve(p, moved * key_bytes);
    p->indices = reserve(p, with_indices ? moved * p->count_bytes : 0);
    p->other_keys = reserve(p, has_room ? 0 : moved * key_bytes);
}

static sort_plan plan_sort(const library_call *call) {
    sort_plan p = {.length = sort_row_length(call), .items = 1, .count_bytes = 4};
    p.rows = p.blocks = call->operands[0].size / p.length;
    p.passes = 8 * dtypes[call->operands[0].dtype].size / SORT_DIGIT_BITS;
    if (p.length <= LONGEST_TINY) {
        int64_t team = divide_up(p.length, MOST_TINY_ITEMS);
        p.items = (int)divide_up(p.length, team);
        p.blocks = divide_up(p.rows, SORT_THREADS / team);
    } else if (p.length <= (int64_t)SORT_THREADS * MOST_SHORT_ITEMS) {
        p.kind = SHORT;
        while ((int64_t)SORT_THREADS * p.items < p.length)
            p.items *= 2;
    } else {
        plan_long(&p, call);
    }
    return p;
}

int64_t sort_gpu_scratch_bytes(const library_call *call) { return plan_sort(call).scratch_bytes; }

static void write_source(library_source source, const library_call *call, const char *file, int items,
                         int count_bytes, bool with_indices) {
    tarry_dtype dtype = call->operands[0].dtype;
    snprintf(source, sizeof(library_source),
             "#define BITS u%d\n#define TOP_BITS %#" PRIx64 "\n#define ITEMS %d\n#define COUNT u%d\n"
             "#define WITH_INDICES %d\n#include \"sort/%s.cuh\"\n",
             8 * dtypes[dtype].size, sort_order_of(dtype, false).top, items, 8 * count_bytes, with_indices,
             file);
}

int sort_write_kernels(const library_call *call, library_source *sources) {
    static const char *const files[] = {[TINY] = "tiny", [SHORT] = "short", [LONG] = "onesweep"};
    sort_plan p = plan_sort(call);
    write_source(sources[0], call, files[p.kind], p.items, p.count_bytes,
                 p.kind != TINY && call->results[SORT_INDICES].size);
    if (p.kind == LONG)
        write_source(sources[1], call, "histogram", 1, p.count_bytes, false);
    return p.kind == LONG ? 2 : 1;
}

static tarry_status sort_long(const library_call *call, const library_run *run, const sort_plan *p,
                              sort_arguments *a) {
    char *values = run->results[SORT_VALUES], *indices = run->results[SORT_INDICES];
    char *other_keys = values ? values : call->in_place ? run->operands[0] : run->scratch + p->other_keys;
    a->tickets = (u64 *)run->scratch;
    a->counts = run->scratch + p->counts;
    a->progress = run->scratch + p->progress;
    tarry_status status = gpu_call(call->gpu, fill, run->scratch, 0, (size_t)p->keys, run->stream);
    if (!status)
        status =
            library_launch(call, run, 1, p->rows * divide_up(p->length, SORT_COUNTED_KEYS), SORT_THREADS, a);
    for (int left = p->passes - 1; !status && left >= 0; left--, a->pass++) {
        a->to = !left ? values : left % 2 ? run->scratch + p->keys : other_keys;
        a->to_indices = indices && left % 2 ? run->scratch + p->indices : indices;
        status = library_launch(call, run, 0, p->blocks, SORT_THREADS, a);
        a->from = a->to;
        a->from_indices = a->to_indices;
    }
    return status;
}

tarry_status sort_on_gpu(const library_call *call, const library_run *run) {
    sort_plan p = plan_sort(call);
    sort_arguments a = {.from = run->operands[0],
                        .to = run->results[SORT_VALUES],
                        .to_indices = run->results[SORT_INDICES],
                        .rows = (u64)p.rows,
                        .length = (u64)p.length,
                        .flip = sort_order_of(call->operands[0].dtype, call->settings).flip};
    return p.kind == LONG ? sort_long(call, run, &p, &a)
                          : library_launch(call, run, 0, p.blocks, SORT_THREADS, &a);
}

int sort_write_search_kernel(const library_call *call, library_source *sources) {
    write_source(sources[0], call, "search", 1, 8, false);
    return 1;
}

tarry_status sort_search_on_gpu(const library_call *call, const library_run *run) {
    search_arguments a = sort_search_arguments(call, run);
    return library_launch(call, run, 0, divide_up(call->operands[1].size, SORT_SEARCHED_VALUES), SORT_THREADS,
                          &a);
}
