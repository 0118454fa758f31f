/* The table of pending nodes, chained through the nodes themselves so that adding one cannot fail. */
#include "graph/merge.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_BUCKETS = 2048 };

static node *first_buckets[FIRST_BUCKETS];

static struct {
    node **buckets;
    size_t size, count;
} table = {first_buckets, FIRST_BUCKETS, 0};

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

uint64_t merge_hash(const node *n) {
    uint64_t hash = mix((uint64_t)n->kind << 8 | (uint64_t)n->dtype, n->parameters << 16);
    hash = mix(mix(hash, (uint64_t)n->offset), (uintptr_t)n->storage | (uintptr_t)n->custom);
    if (n->kind == NODE_CONSTANT)
        hash = mix(mix(hash, n->value.words[0]), n->value.words[1]);
    for (int i = 0, count = node_integer_count(n); i < count; i++)
        hash = mix(hash, (uint64_t)n->shape[i]);
    for (int i = 0; i < n->operand_count; i++)
        hash = mix(hash, node_operand(n, i)->hash);
    /* Nodes that never merge are told apart, so that their users do not collide. */
    return n->operand_count && !node_kinds[n->kind].merges ? mix(hash, n->order) : hash;
}

static bool have_same_attributes(const node *a, const node *b) {
    return a->kind == b->kind && a->dtype == b->dtype && a->rank == b->rank && a->further == b->further &&
           a->device == b->device && a->parameters == b->parameters && a->offset == b->offset &&
           a->custom == b->custom && a->storage == b->storage && a->operand_count == b->operand_count &&
           (a->kind != NODE_CONSTANT || memcmp(a->value.words, b->value.words, sizeof a->value.words) == 0) &&
           memcmp(a->shape, b->shape, node_integer_count(a) * sizeof(int64_t)) == 0;
}

bool merge_are_alike(const node *a, const node *b) {
    return a == b || (!a->operand_count && have_same_attributes(a, b));
}

static bool are_equal(const node *a, const node *b) {
    bool equal = have_same_attributes(a, b);
    for (int i = 0; equal && i < a->operand_count; i++)
        equal = merge_are_alike(node_operand(a, i), node_operand(b, i));
    return equal;
}

static node **bucket_of(const node *n) { return &table.buckets[n->hash & (table.size - 1)]; }

static void insert(node *n) {
    n->same_hash = *bucket_of(n);
    *bucket_of(n) = n;
}

/* Without memory for more buckets, the chains only get longer. */
static void resize(size_t size) {
    node **old = table.buckets,
         **buckets = size == FIRST_BUCKETS ? first_buckets : calloc(size, sizeof(node *));
    if (!buckets)
        return;
    size_t old_size = table.size;
    table.buckets = buckets;
    table.size = size;
    for (size_t i = 0; i < old_size; i++) {
        for (node *n; (n = old[i]);) {
            old[i] = n->same_hash;
            insert(n);
        }
    }
    if (old != first_buckets)
        free((void *)old);
}

/* A node keeps its hash when it is stored or moved, so a loop can make any number of unequal nodes with one
 * hash. Only the latest stays in the table. */
node *merge_find_or_add(node *n) {
    if (!node_kinds[n->kind].merges)
        return NULL;
    node *other = *bucket_of(n);
    while (other && other->hash != n->hash)
        other = other->same_hash;
    if (other && are_equal(n, other))
        return other;
    if (other)
        merge_remove(other);
    insert(n);
    if (++table.count > table.size)
        resize(4 * table.size);
    return NULL;
}

void merge_remove(node *n) {
    node **link = bucket_of(n);
    while (*link && *link != n)
        link = &(*link)->same_hash;
    if (!*link)
        return;
    *link = n->same_hash;
    if (--table.count < table.size / 32 && table.size > FIRST_BUCKETS)
        resize(table.size / 4);
}
