/* The counters behind tarry_stats. */
#pragma once

#include <stdatomic.h>
#include <tarry/inspect.h>

/* Adds one to a counter of events. */
void stats_count(tarry_stat which);

/* A number of bytes and its high-water mark. */
typedef struct gauge {
    _Atomic int64_t now, peak;
} gauge;

void gauge_add(gauge *g, int64_t bytes);

extern gauge stats_bytes;
