/* Making a routine: planning its programs for their back end. */
#include <stdlib.h>
#include <utlist.h>

#include "base/error.h"
#include "jit/plan/rows.h"
#include "routine/parts.h"

static void free_originals(original *list) {
    for (original *next; list; list = next) {
        next = list->next;
        free(list->program);
        free(list);
    }
}

/* A list of one. Fails with NULL. */
static original *new_original(const program *p) {
    original *o = error_malloc(sizeof *o);
    if (o && (*o = (original){program_save(p), o, NULL}).program)
        return o;
    free(o);
    return NULL;
}

static void free_parts(part *list) {
    for (part *next; list; list = next) {
        next = list->next;
        free(list->program);
        free_originals(list->originals);
        pack_free(list->pack);
        free(list->plan);
        free(list->launch);
        free(list);
    }
}

static size_t parts_size(const part *list) {
    size_t size = 0;
    for (const part *t = list; t; t = t->next) {
        size += sizeof *t + (t->pack ? sizeof *t->pack + t->pack->key_size : t->program->size) +
                (t->plan ? cpu_plan_size(t->plan) : t->launch->size);
        for (const original *o = t->originals; o; o = o->next)
            size += sizeof *o + o->program->size;
    }
    return size;
}

/* Plans a program, and appends it to one of the routine's lists. Fails with NULL, and changes nothing. */
static part *add_part(routine *r, part **list, program *p) {
    part *t = error_malloc(sizeof *t);
    if (!t)
        return NULL;
    *t = (part){.plan = r->gpu ? NULL : cpu_plan_program(p)};
    if (r->gpu && (t->originals = new_original(p)))
        t->launch = gpu_launch_new(r->gpu, p);
    if (!(t->launch || t->plan) || !(t->program = program_save(p))) {
        free_parts(t);
        return NULL;
    }
    DL_APPEND(*list, t);
    if (t->plan && cpu_workspace_bytes(t->plan) > r->workspace_bytes)
        r->workspace_bytes = cpu_workspace_bytes(t->plan);
    return t;
}

/* The driver copies large arrays at full speed only if both ends are aligned. */
static bool is_for_driver(const program *p, program_bulk *bulk) {
    if (!program_as_bulk(p, bulk))
        return false;
    return bulk->from == PROGRAM_NONE || bulk->bytes < 16 << 20 ||
           (access_phase(program_heaviest_load(p)) | access_phase(program_first_store(p))) % 16 == 0;
}

/* `spare` is room for another program. */
static bool add_rearranged(routine *r, program *p, program *spare) {
    int64_t result_bytes = program_distinct_rows(p) * element_size(program_first_store(p));
    *spare = *p;
    if (!add_part(r, &r->direct, spare))
        return false;
    rows_rearrange(p, spare);
    if (!add_part(r, &r->parts, p) || !add_part(r, &r->parts, spare))
        return false;
    int64_t partial_bytes = part_partial_bytes(r->parts);
    r->partials_offset = divide_up(result_bytes, PLAN_LINE_BYTES) * PLAN_LINE_BYTES;
    r->scratch_bytes = partial_bytes ? r->partials_offset + partial_bytes : result_bytes;
    return true;
}

static bool plan_for_gpu(routine *r, program *p) {
    if (rows_need_rearranging(p)) {
        program *spare = error_malloc(sizeof *spare);
        bool added = spare && add_rearranged(r, p, spare);
        free(spare);
        return added;
    }
    r->is_bulk = is_for_driver(p, &r->bulk);
    const part *t = add_part(r, &r->parts, p);
    r->scratch_bytes = t ? part_partial_bytes(t) : 0;
    return t;
}

static void count_program(routine *r, const program *p) {
    r->interruptible &= p->interruptible;
    r->program_count++;
    r->points += program_size(p);
    r->bytes += program_bytes(p);
    r->operations += (double)program_size(p) * p->instruction_count;
}

routine *routine_new(gpu *g, program *p) {
    routine *r = error_malloc(sizeof *r);
    if (!r)
        return NULL;
    *r = (routine){.gpu = g, .can_pack = routine_can_pack(p), .interruptible = true};
    count_program(r, p);
    if (g ? plan_for_gpu(r, p) : add_part(r, &r->parts, p) != NULL)
        return r;
    routine_free(r);
    return NULL;
}

bool routine_can_pack(const program *p) {
    return !p->row_rank && !p->scatters && !p->custom_count && !p->watched && !program_has_borders(p);
}

/* A pack of one saved program, or NULL. */
static pack *start_pack(const saved_program *saved) {
    program *p = error_malloc(sizeof *p);
    pack *k = p ? pack_new() : NULL;
    if (k)
        program_restore(p, saved, NULL, NULL);
    if (k && !pack_add(k, p)) {
        pack_free(k);
        k = NULL;
    }
    free(p);
    return k;
}

/* The routine's one part becomes a pack, when it gets its second program. */
static bool pack_for_gpu(routine *r, const program *p) {
    part *t = r->parts;
    pack *k = t->pack ? t->pack : start_pack(t->originals->program);
    original *added = k ? new_original(p) : NULL;
    if (!added || !pack_add(k, p)) {
        free_originals(added);
        pack_free(t->pack ? NULL : k);
        return false;
    }
    DL_APPEND(t->originals, added);
    free(t->program);
    t->program = NULL;
    t->pack = k;
    gpu_launch_use_pack(t->launch, k);
    r->is_bulk = false;
    return true;
}

bool routine_pack(routine *r, program *p) {
    if (!r->can_pack || !routine_can_pack(p))
        return false;
    error_state saved;
    error_suspend(&saved);
    bool added = r->gpu ? pack_for_gpu(r, p) : add_part(r, &r->parts, p) != NULL;
    error_resume(&saved);
    if (added)
        count_program(r, p);
    return added;
}

void routine_free(routine *r) {
    if (!r)
        return;
    free_parts(r->parts);
    free_parts(r->direct);
    free(r->call);
    free(r);
}

size_t routine_size(const routine *r) {
    return sizeof *r + parts_size(r->parts) + parts_size(r->direct) + (r->call ? sizeof *r->call : 0);
}

int64_t routine_scratch_bytes(const routine *r) { return r->scratch_bytes; }

bool routine_scratch_is_optional(const routine *r) { return r->direct && !part_partial_bytes(r->direct); }
