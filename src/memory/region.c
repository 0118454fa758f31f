/* Finding the outside storage that overlaps. Regions are disjoint, so a search tree can order them. */
#include <search.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/error.h"
#include "base/lock.h"
#include "memory/storage.h"

static void *regions;

static int compare(const void *a, const void *b) {
    range x = ((const region *)a)->range, y = ((const region *)b)->range;
    return x.high <= y.low ? -1 : x.low >= y.high;
}

static region *find(range r) {
    region **found = tfind(&(region){.range = r}, &regions, compare);
    return found ? *found : NULL;
}

static bool is_blank(const history *h) { return !h->writer.stream && !h->readers[0].stream; }

/* Empties `from`. Two histories become one write by a janitor that has waited for both. */
static void merge_history(history *into, history *from) {
    if (is_blank(into)) {
        *into = *from;
        *from = (history){0};
    } else if (!is_blank(from)) {
        tarry_stream *janitor = history_close(from, &device_cpu, false);
        history_await(into, janitor, true);
        history_add(into, (moment){janitor, stream_tick(janitor)}, true);
    }
}

static void absorb(region *into, region *other) {
    tdelete(other, &regions, compare);
    for (storage *s = other->aliases; s; s = s->next_alias)
        s->region = into;
    DL_CONCAT2(into->aliases, other->aliases, prev_alias, next_alias);
    DL_CONCAT2(into->active, other->active, prev_active, next_active);
    merge_history(&into->history, &other->history);
    free(other);
}

/* A region keeps its place in the tree as it grows, once those in its way are gone. */
static void grow(region *r, range wanted) {
    const range sides[] = {{wanted.low, r->range.low}, {r->range.high, wanted.high}};
    for (int i = 0; i < 2; i++) {
        for (region *other; sides[i].low < sides[i].high && (other = find(sides[i]));) {
            range_widen(&wanted, other->range);
            absorb(r, other);
        }
    }
    range_widen(&r->range, wanted);
}

static region *plant(range own) {
    region *r = malloc(sizeof *r);
    if (r)
        *r = (region){.range = own};
    if (r && tsearch(r, &regions, compare))
        return r;
    free(r);
    return fail_null(TARRY_ERROR_MEMORY, "out of host memory for the list of shared memory");
}

void region_activate(storage *s) {
    if (s->region && !s->prev_active)
        DL_APPEND2(s->region->active, s, prev_active, next_active);
}

void region_deactivate(storage *s) {
    if (s->prev_active)
        DL_DELETE2(s->region->active, s, prev_active, next_active);
    s->prev_active = NULL;
}

tarry_status region_join(storage *s) {
    if (s->region)
        return TARRY_OK;
    range own = {(uintptr_t)s->data, (uintptr_t)s->data + (uintptr_t)s->bytes};
    region *r = find(own);
    if (!r && !(r = plant(own)))
        return TARRY_ERROR_MEMORY;
    lock_take(LOCK_ORDER);
    grow(r, own);
    merge_history(&r->history, &s->history);
    DL_APPEND2(r->aliases, s, prev_alias, next_alias);
    s->region = r;
    lock_drop(LOCK_ORDER);
    region_activate(s);
    return TARRY_OK;
}

void region_leave(storage *s) {
    region *r = s->region;
    region_deactivate(s);
    s->region = NULL;
    DL_DELETE2(r->aliases, s, prev_alias, next_alias);
    if (r->aliases) {
        history_copy(&s->history, &r->history);
        return;
    }
    s->history = r->history;
    tdelete(r, &regions, compare);
    free(r);
}
