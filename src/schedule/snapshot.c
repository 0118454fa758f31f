/* Taking a snapshot, and writing out its key. */
#include "schedule/snapshot.h"

#include "jit/program/program.h"
#include "schedule/costs.h"

typedef struct found_node {
    uint64_t order;
    node *node;
} found_node;

typedef LIST(found_node) found_list;

static void find(arena *a, found_list *found, node *n) {
    if (found->items && n->number < found->count && found->items[n->number].node == n)
        return;
    n->number = found->count;
    *LIST_PUSH(a, *found) = (found_node){n->order, n};
}

static void insertion_sort(found_node *items, int count) {
    for (int i = 1; i < count; i++) {
        found_node next = items[i];
        int place = i;
        for (; place && items[place - 1].order < next.order; place--)
            items[place] = items[place - 1];
        items[place] = next;
    }
}

/* Puts the latest first, in the list itself or in a new one. A radix sort on their ages is several times as
 * fast as comparing them, and every node of a loop passes through here a few times. */
static const found_node *sort_by_age(arena *a, found_node *items, int count) {
    enum { FEW = 24, BITS = 8, DIGITS = 1 << BITS };
    if (count <= FEW) {
        insertion_sort(items, count);
        return items;
    }
    uint64_t latest = 0, earliest = UINT64_MAX;
    for (int i = 0; i < count; i++) {
        latest = items[i].order > latest ? items[i].order : latest;
        earliest = items[i].order < earliest ? items[i].order : earliest;
    }
    found_node *sorted = arena_take(a, count * sizeof *sorted);
    for (int shift = 0; shift < 64 && (latest - earliest) >> shift; shift += BITS) {
        int starts[DIGITS + 1] = {0};
        for (int i = 0; i < count; i++)
            starts[((latest - items[i].order) >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (int i = 0; i < count; i++)
            sorted[starts[((latest - items[i].order) >> shift) % DIGITS]++] = items[i];
        found_node *spent = items;
        items = sorted;
        sorted = spent;
    }
    return items;
}

static int operands_within(const node *n, const window *within) {
    return within && n->window != within ? 0 : n->operand_count;
}

/* Makes the entries, and gives each node the number of its own. */
static void collect(snapshot *s, const root_list *roots, const window *within) {
    found_list found = {0};
    size_t edges = 0;
    for (int i = roots->count - 1; i >= 0; i--)
        find(s->arena, &found, roots->items[i].node);
    for (int i = 0; i < found.count; i++) {
        const node *n = found.items[i].node;
        for (int k = operands_within(n, within) - 1; k >= 0; k--, edges++)
            find(s->arena, &found, node_operand(n, k));
    }
    const found_node *sorted = sort_by_age(s->arena, found.items, s->count = found.count);
    int *operands = arena_take(s->arena, edges * sizeof(int));
    s->entries = arena_take(s->arena, s->count * sizeof(entry));
    for (int i = 0; i < s->count; i++) {
        node *n = sorted[s->count - 1 - i].node;
        n->number = i;
        s->entries[i] = (entry){.node = n, .operand_count = operands_within(n, within), .operands = operands};
        for (int k = 0; k < s->entries[i].operand_count; k++) {
            *operands++ = node_operand(n, k)->number;
            s->entries[node_operand(n, k)->number].user_count++;
        }
    }
}

slot snapshot_describe_slot(const tarry_device *device, storage *memory, char *base, int64_t origin,
                            tarry_dtype dtype) {
    slot own = {.storage = memory, .address = base + origin * dtypes[dtype].size, .origin = origin};
    own.outside = memory && memory->region;
    if (device && device->gpu) {
        own.phase = program_phase(own.address);
        own.whole_words = memory && (program_phase(base) | storage_readable_bytes(memory)) % 8 == 0;
    }
    return own;
}

static int add_slot(snapshot *s, storage *memory, char *base, int64_t origin, tarry_dtype dtype) {
    *LIST_PUSH(s->arena, s->slots) = snapshot_describe_slot(s->device, memory, base, origin, dtype);
    if (memory)
        memory->slot = s->slots.count - 1;
    return s->slots.count - 1;
}

static int leaf_slot(snapshot *s, const entry *e) {
    const node *n = e->node;
    storage *memory = n->storage;
    bool is_known = memory->slot < s->slots.count && s->slots.items[memory->slot].storage == memory;
    int number = is_known ? memory->slot : add_slot(s, memory, memory->data, n->offset, n->dtype);
    slot *own = &s->slots.items[number];
    own->leaf_count += !e->survives;
    if (own->leaf_count == memory->leaf_count && storage_is_private(memory) && !memory->exported &&
        !storage_pins(memory) && !(s->into && number == 0))
        own->spare_bytes = memory->bytes;
    return number;
}

/* An operation has just one slot, since a program binds all its calls of one operation together. */
static int custom_slot(snapshot *s, const tarry_custom *c) {
    size_t size = 2 * (size_t)s->count + 1, place = (uintptr_t)c % size;
    if (!s->custom_table)
        s->custom_table = ARENA_NEW(s->arena, int, size);
    for (; s->custom_table[place]; place = (place + 1) % size)
        if (s->customs.items[s->custom_table[place] - 1] == c)
            return s->custom_table[place] - 1;
    *LIST_PUSH(s->arena, s->customs) = c;
    s->custom_table[place] = s->customs.count;
    return s->customs.count - 1;
}

static void describe(snapshot *s, entry *e, int64_t affordable_bytes) {
    const node *n = e->node;
    e->survives = n->holds || entry_has_outside_users(e);
    e->affordable = node_bytes(n) <= affordable_bytes;
    if (n->kind == NODE_STORED) {
        e->slot = leaf_slot(s, e);
    } else if (n->kind == NODE_CONSTANT) {
        e->slot = s->scalars.count;
        *LIST_PUSH(s->arena, s->scalars) = n->value;
    } else if (n->kind == NODE_CUSTOM) {
        e->slot = custom_slot(s, n->custom);
    }
    s->has_survivors |= e->survives && !snapshot_asks_for(s, (int)(e - s->entries)) && n->operand_count;
}

void snapshot_take(snapshot *s, arena *a, const root_list *roots, const target *into, const window *within) {
    *s = (snapshot){.arena = a, .device = roots->items[0].node->device, .into = into};
    collect(s, roots, within);
    for (int i = roots->count - 1; i >= (into != NULL); i--)
        if (roots->items[i].reason)
            s->entries[roots->items[i].node->number].root = roots->items[i].reason;
    if (into) {
        s->written = roots->items[0].node->number;
        add_slot(s, into->storage, into->base, into->offset, roots->items[0].node->dtype);
    }
    int64_t affordable_bytes = s->device ? cost_affordable_bytes(s->device) : 0;
    for (entry *e = s->entries; e < s->entries + s->count; e++)
        describe(s, e, affordable_bytes);
    LIST_EACH (s->slots, each)
        s->has_survivors |= slot_is_shared_orphan(each);
}

void snapshot_list_roots(const snapshot *s, root_list *roots) {
    *roots = (root_list){0};
    if (s->into)
        *LIST_PUSH(s->arena, *roots) = (root){s->entries[s->written].node, STORE_NOT};
    for (const entry *e = s->entries; e < s->entries + s->count; e++)
        if (e->root)
            *LIST_PUSH(s->arena, *roots) = (root){e->node, e->root};
}

static uint64_t *put_integers(uint64_t *at, const int64_t *values, int count) {
    for (int i = 0; i < count; i++)
        *at++ = (uint64_t)values[i];
    return at;
}

enum { ENTRY_WORDS = 3, SLOT_WORDS = 3, CUSTOM_WORDS = 3, HEADER_WORDS = 3 + TARRY_MAX_RANK };

static uint64_t *put_entry(uint64_t *at, const snapshot *s, const entry *e) {
    const node *n = e->node;
    uint64_t flags =
        (uint64_t)e->root << 3 | (uint64_t)e->survives << 2 | (uint64_t)e->affordable << 1 | !n->origins;
    *at++ = (uint64_t)e->operand_count << 32 | flags << 24 | (uint64_t)n->kind << 16 |
            (uint64_t)n->dtype << 8 | (uint64_t)n->rank;
    *at++ = entry_is_leaf(e) || n->custom ? (uint64_t)e->slot : n->parameters;
    *at++ = (uint64_t)(entry_is_leaf(e) ? snapshot_leaf_offset(s, e) : n->offset);
    for (int i = 0; i < e->operand_count; i++)
        *at++ = (uint64_t)e->operands[i];
    return put_integers(at, n->shape, node_integer_count(n));
}

static uint64_t *put_header(uint64_t *at, const snapshot *s) {
    *at++ = (uintptr_t)s->device;
    *at++ = (uint64_t)s->count;
    *at++ = s->into ? (uint64_t)s->written << 3 | 4 | !s->into->storage << 1 | !s->into->strides : 0;
    return s->into && s->into->strides ? put_integers(at, s->into->strides, s->entries[s->written].node->rank)
                                       : at;
}

void snapshot_make_key(const snapshot *s, snapshot_key *key) {
    size_t most =
        HEADER_WORDS + (size_t)s->slots.count * SLOT_WORDS + (size_t)s->customs.count * CUSTOM_WORDS;
    for (const entry *e = s->entries; e < s->entries + s->count; e++)
        most += (size_t)ENTRY_WORDS + e->operand_count + node_integer_count(e->node);
    uint64_t *at = put_header(key->items = arena_take(s->arena, most * sizeof(uint64_t)), s);
    for (const entry *e = s->entries; e < s->entries + s->count; e++)
        at = put_entry(at, s, e);
    LIST_EACH (s->slots, memory) {
        *at++ = (uint64_t)memory->phase << 2 | (uint64_t)memory->whole_words << 1 | memory->outside;
        *at++ = (uint64_t)memory->spare_bytes;
        *at++ = memory->spare_bytes ? (uint64_t)memory->origin : 0;
    }
    LIST_EACH (s->customs, c) {
        at = (uint64_t *)memcpy(at, (*c)->identity, CUSTOM_IDENTITY_BYTES) + CUSTOM_WORDS - 1;
        *at++ = (uint64_t)(*c)->cost << 1 | (*c)->threaded;
    }
    key->count = (int)(at - key->items);
}
