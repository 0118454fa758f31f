/* Seeing what the engine does. With TARRY_TRACE=1 it also writes a line to standard error per launch. */
#ifndef TARRY_INSPECT_H
#define TARRY_INSPECT_H

#include <tarry/read.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t tarry_explanation;
enum {
    TARRY_EXPLAIN_PLAN = 0,    /* the graph, the launches of tarry_eval, and why each stores what it does */
    TARRY_EXPLAIN_SOURCE = 1,  /* the same, with each kernel's generated source */
    TARRY_EXPLAIN_GRAPHVIZ = 2 /* the graph alone, in the DOT language */
};

/* Describes x without evaluating or compiling anything. Free the text with tarry_free_text. */
char *tarry_explain(const tarry_array *x, tarry_explanation what);

typedef int32_t tarry_stat;
enum {
    TARRY_STAT_LAUNCHES = 0,        /* steps run on any device, memcpy and memset included; not transfers */
    TARRY_STAT_COMPILES = 1,        /* kernels compiled */
    TARRY_STAT_CACHE_HITS = 2,      /* launches whose kernel was already loaded */
    TARRY_STAT_DISK_CACHE_HITS = 3, /* kernels loaded from the disk cache */
    TARRY_STAT_BYTES_IN_USE = 4,    /* array memory that Tarry holds, on all devices */
    TARRY_STAT_PEAK_BYTES = 5,      /* the most in use since the start, or since tarry_reset_peak */
    TARRY_STAT_INTERPRETED = 6,     /* those of the launches that a GPU's interpreter ran */
    TARRY_STAT_FAILED_COMPILES = 7  /* in the background; tarry_await_compiles says why */
};

/* One of the process's counters. An unknown one fails with -1. */
int64_t tarry_stats(tarry_stat which);

/* Lowers the peak to the bytes now in use. */
void tarry_reset_peak(void);

#ifdef __cplusplus
}
#endif
#endif
