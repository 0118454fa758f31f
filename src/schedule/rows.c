/* Estimating the work on a reduction's row. */
#include "schedule/rows.h"

#include "lower/row.h"
#include "schedule/kernel.h"

enum { MOST_UNROLLED = 48, MOST_MET = 192 };

/* The values of a row, and the room that the kernel takes on computing each in place of loading it. */
typedef struct row_work {
    int count;
    int entries[MOST_MET];
    program_room rooms[MOST_MET];
} row_work;

static bool is_listed(const row_work *work, int number) {
    for (int i = work->count - 1; i >= 0; i--)
        if (work->entries[i] == number)
            return true;
    return false;
}

static bool is_reserved(const partition *p, const kernel *k, int number) {
    const reservation *latest = p->values[number].reservations;
    return latest && latest->kernel == k;
}

/* A value that is smaller than the operand counts as loaded, since it can be stored if the kernel is full. */
static void list_work(const partition *p, const kernel *k, int reduction, bool unrolled, row_work *work) {
    int times = unrolled ? (int)row_size(partition_node(p, reduction)) : 1;
    work->entries[0] = p->snapshot->entries[reduction].operands[0];
    work->count = 1;
    for (int i = 0; i < work->count; i++) {
        const entry *e = &p->snapshot->entries[work->entries[i]];
        program_room *room = &work->rooms[i];
        *room = (program_room){0};
        if (!e->operand_count || p->reasons[work->entries[i]] || e->node->kind == NODE_REDUCE ||
            e->node->kind == NODE_WRITE || e->node->size < partition_node(p, work->entries[0])->size ||
            (!unrolled && is_reserved(p, k, work->entries[i])))
            continue;
        program_room own = lower_room_to_compute(e->node, e->operand_count);
        own.accesses += node_has_pieces(e->node) ? e->operand_count : 0;
        own.customs = 0;
        room_add(room, own, times);
        room_add(room, lower_room_to_load(), -times);
        for (int which = e->node->kind == NODE_GATHER; which < e->operand_count && work->count < MOST_MET;
             which++) {
            const node *x = node_operand(e->node, which);
            if (is_listed(work, e->operands[which]))
                continue;
            work->entries[work->count++] = e->operands[which];
            if (x->kind == NODE_CONSTANT)
                room_add(room, lower_room_to_compute(x, 0), 1);
            else
                room_add(room, lower_room_to_load(), times);
        }
    }
}

/* 1 for along, -1 for across, and 0 for both or neither. */
static int direction(const partition *p, int reduction) {
    if (reduction == MEASURE_NONE)
        return 0;
    uint32_t axes = p->measures[reduction].contiguous_axes, reduced = partition_node(p, reduction)->reduced;
    return ((axes & reduced) != 0) - ((axes & ~reduced) != 0);
}

bool rows_lie_across(const partition *p, int reduction) { return direction(p, reduction) < 0; }

bool rows_clash(const partition *p, int reduction, int other) {
    return direction(p, reduction) * direction(p, other) < 0;
}

bool rows_fit(const partition *p, const kernel *k, int reduction, bool unrolled) {
    const node *n = partition_node(p, reduction);
    row_work work;
    list_work(p, k, reduction, unrolled, &work);
    program_room room = k->room;
    room_add(&room, k->reserved, 1);
    room_add(&room, unrolled ? lower_room_to_unroll(n) : lower_room_to_compute(n, 1), 1);
    room_add(&room, lower_room_to_load(), unrolled ? (int)row_size(n) : 0);
    for (int i = 0; i < work.count; i++)
        room_add(&room, work.rooms[i], 1);
    return (!unrolled || work.count <= MOST_UNROLLED) &&
           kernel_fits(k, room, space_guard_count(&k->space), 0);
}

void rows_reserve(partition *p, kernel *k, int reduction, bool unrolled) {
    row_work work;
    list_work(p, k, reduction, unrolled, &work);
    for (int i = 0; i < work.count; i++) {
        if (!work.rooms[i].instructions && !work.rooms[i].accesses)
            continue;
        value *v = &p->values[work.entries[i]];
        reservation *added = arena_take(p->arena, sizeof *added);
        *added = (reservation){k, work.rooms[i], v->reservations};
        v->reservations = added;
        room_add(&k->reserved, added->room, 1);
    }
}

void rows_release(partition *p, int number) {
    for (const reservation *r = p->values[number].reservations; r; r = r->next)
        room_add(&r->kernel->reserved, r->room, -1);
}
