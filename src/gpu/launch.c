/* Preparing a kernel's launch, and queuing it. */
#include "gpu/launch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "loops/pack.h"

/* A launch that has its arguments, and room for its key at `*key`. Fails with NULL. */
static gpu_launch *allocate(const argument_template *t, size_t key_size, char **key) {
    size_t word_bytes = t->word_count * sizeof(uint64_t), blank_bytes = t->blank_count * sizeof *t->blanks;
    size_t size = sizeof(gpu_launch) + word_bytes + blank_bytes + key_size;
    gpu_launch *l = error_malloc(size);
    if (!l)
        return NULL;
    *l = (gpu_launch){.size = size, .word_count = t->word_count, .blank_count = t->blank_count};
    char *rest = (char *)(l + 1);
    l->words = memcpy(rest, t->arguments.words, word_bytes);
    l->blanks = memcpy(rest + word_bytes, t->blanks, blank_bytes);
    *key = rest + word_bytes + blank_bytes;
    return l;
}

static gpu_launch *prepare(const plan *planned, const program *p, argument_template *t) {
    const kernel_form *form = &planned->form;
    plan_arguments(planned, p, t);
    char *key;
    gpu_launch *l = allocate(t, plan_key_size(form, p), &key);
    if (!l)
        return NULL;
    plan_key(form, p, key);
    l->key = kernel_cache_key(key, plan_key_size(form, p));
    l->shape = form->shape;
    l->threads = form->threads;
    l->sliced = form->sliced;
    l->counts_arrivals = form->counts;
    l->blocks = planned->blocks;
    l->splits = planned->tiles[1];
    l->partial_bytes = planned->partial_bytes;
    l->merging_blocks = plan_merging_blocks(planned);
    return l;
}

gpu_launch *gpu_launch_new(const gpu *g, program *p) {
    plan planned;
    plan_program(&planned, p, g->device.multiprocessors);
    planned.form.sliced =
        (int16_t)(max64(planned.blocks, plan_merging_blocks(&planned)) * planned.form.threads >
                  g->device.most_grid_threads);
    argument_template *t = error_malloc(sizeof *t);
    gpu_launch *l = t ? prepare(&planned, p, t) : NULL;
    free(t);
    return l;
}

void gpu_launch_use_pack(gpu_launch *l, const pack *k) {
    *l = (gpu_launch){.size = l->size,
                      .key = kernel_cache_key(k->key, k->key_size),
                      .shape = LOOP_PACKED,
                      .threads = PACK_THREADS,
                      .sliced = true,
                      .blocks = k->blocks,
                      .word_count = k->arguments.word_count,
                      .blank_count = k->arguments.blank_count,
                      .words = k->arguments.arguments.words,
                      .blanks = k->arguments.blanks};
}

void gpu_launch_form(const gpu_launch *l, kernel_form *form) {
    memcpy(form, l->key.bytes, offsetof(kernel_form, accesses));
    memcpy(form, l->key.bytes, plan_form_bytes(form));
}

char *gpu_launch_source(const gpu_launch *l, const program *p) {
    kernel_form form;
    gpu_launch_form(l, &form);
    return plan_source(&form, p);
}

/* In a pack's table an address is not aligned. */
static void add_address(char *place, const char *address) {
    uint64_t origin;
    memcpy(&origin, place, sizeof origin);
    origin += (uintptr_t)address;
    memcpy(place, &origin, sizeof origin);
}

static void fill_in(kernel_arguments *arguments, const gpu_launch *l, const gpu_operands *operands) {
    arguments->partials = operands->partials;
    memcpy(arguments->words, l->words, l->word_count * sizeof *l->words);
    for (const argument_blank *b = l->blanks; b < l->blanks + l->blank_count; b++) {
        char *place = (char *)arguments->words + b->place;
        if (!b->bytes)
            add_address(place,
                        b->source == PROGRAM_SCRATCH ? operands->scratch : operands->addresses[b->source]);
        else if (operands->scalars)
            memcpy(place, operands->scalars + b->source, b->bytes);
    }
}

static tarry_status launch(gpu *g, const driver_launch *l, native_stream stream) {
    void *arguments[] = {l->argument};
    int result =
        g->device.launches_early
            ? gpu_try(g, launch_early, l->function, l->blocks, l->threads, stream, arguments)
            : gpu_try(g, launch, l->function, l->blocks, 1, 1, l->threads, 1, 1, 0, stream, arguments, NULL);
    return driver_check(g->driver, result, "launch");
}

static tarry_status queue(gpu *g, const gpu_launch *l, kernel *k, native_stream stream, gpu_graph *graph,
                          int64_t blocks, kernel_arguments *arguments) {
    /* Only a reduction of rows that overlap in memory gets this far. */
    if (blocks > INT32_MAX)
        return fail(TARRY_ERROR_SHAPE,
                    "the work needs %" PRId64 " thread blocks, and a kernel has at most %d", blocks,
                    INT32_MAX);
    unsigned threads = (unsigned)l->threads;
    int64_t most = l->sliced ? g->device.most_grid_threads / threads : blocks;
    tarry_status status = TARRY_OK;
    for (int64_t first = 0; !status && first < blocks; first += most) {
        arguments->first_block = (uint32_t)first;
        const driver_launch slice = {k->function, (unsigned)min64(most, blocks - first), threads, arguments};
        status = graph ? gpu_graph_add(g, graph, k, &slice,
                                       offsetof(kernel_arguments, words) + l->word_count * sizeof *l->words)
                       : launch(g, &slice, stream);
    }
    return status;
}

tarry_status gpu_launch_queue(gpu *g, const gpu_launch *l, kernel *k, native_stream stream,
                              const gpu_operands *operands) {
    kernel_arguments arguments;
    fill_in(&arguments, l, operands);
    /* Launches on the legacy stream take turns with the counts, and are never captured. */
    bool finishes = l->counts_arrivals && !stream;
    arguments.merging = finishes ? MERGE_LAST : MERGE_LATER;
    tarry_status status = queue(g, l, k, stream, operands->graph, l->blocks, &arguments);
    if (status || finishes || !l->merging_blocks)
        return status;
    arguments.merging = MERGE_ONLY;
    return queue(g, l, k, stream, operands->graph, l->merging_blocks, &arguments);
}
