/* The process's counters. */
#include "base/stats.h"

#include "base/error.h"

static _Atomic int64_t events[TARRY_STAT_FAILED_COMPILES + 1];
gauge stats_bytes;

void stats_count(tarry_stat which) { events[which]++; }

void gauge_raise_peak(gauge *g, int64_t bytes) {
    int64_t peak = g->peak;
    while (bytes > peak && !atomic_compare_exchange_weak(&g->peak, &peak, bytes))
        continue;
}

void gauge_add(gauge *g, int64_t bytes) { gauge_raise_peak(g, atomic_fetch_add(&g->now, bytes) + bytes); }

int64_t tarry_stats(tarry_stat which) {
    if (which == TARRY_STAT_BYTES_IN_USE)
        return stats_bytes.now;
    if (which == TARRY_STAT_PEAK_BYTES)
        return stats_bytes.peak;
    if (which >= 0 && which <= TARRY_STAT_FAILED_COMPILES)
        return events[which];
    error_enter(__func__);
    error_record(TARRY_ERROR_ARGUMENT, "%d is not a counter", which);
    return -1;
}
