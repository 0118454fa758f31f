/* One level of adding up the rows that have equal keys, in an order that only the keys' places decide. A
 * thread walks COLUMNS columns down a *stretch* of STRETCH sorted entries. A run that lies inside is whole,
 * and gets its total. The first and the last are *carried*, as two entries of the next level. So every thread
 * has the same work however long the runs are, and each total is written once.
 *
 * KEY is an unsigned type, and VALUE a float or a complex number. */
#include "scalar/scalar.h"
#include "sort/run_arguments.h"

enum { BATCH = sizeof(VALUE) > 4 ? 4 : 8 };

/* Where among the sorted keys an entry's key is. */
template <bool CARRIED> INLINE u64 place_of(u64 entry, const run_arguments &a) {
    return !CARRIED ? entry : min((entry + 1) / 2 * a.span, a.key_count) - entry % 2;
}

/* A thread's columns lie `teams` apart. Any past the last repeat that one, and write nothing. */
struct Walker {
    u64 layer, stretch, column;
    VALUE sums[COLUMNS];

    /* Where its first column is in a row of the carries or the totals. */
    __device__ __forceinline__ VALUE *find(void *rows, u64 count, u64 row, const run_arguments &a) const {
        return (VALUE *)rows + (layer * count + row) * a.width + column;
    }

    /* The run's sums go to `carry` unless that is null. */
    __device__ __forceinline__ void end_run(VALUE *carry, KEY key, u64 place, const run_arguments &a) {
        const u64 slot = a.slots < a.key_count ? key : place;
        VALUE *const to = carry ? carry : find(a.totals, a.slots, slot, a);
        if (!carry && a.owners && !layer && !column)
            a.owners[slot] = (i64)key;
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            if ((carry || a.totals) && (!c || column + c * a.teams < a.width))
                to[c * a.teams] = sums[c];
            sums[c] = {};
        }
    }
};

template <bool CARRIED> INLINE void walk(Walker w, const run_arguments &a) {
    const u64 first = w.stretch * STRETCH;
    const u32 count = (u32)min((u64)STRETCH, a.count - first);
    const KEY *const keys = (const KEY *)a.keys;
    const VALUE *columns[COLUMNS];
#pragma unroll
    for (int c = 0; c < COLUMNS; c++)
        columns[c] = (const VALUE *)a.values + (i64)w.layer * a.strides[0] +
                     (i64)min(w.column + c * a.teams, a.width - 1) * a.strides[2];
    VALUE *const carries = a.stretches > 1 ? w.find(a.carries, 2 * a.stretches, 2 * w.stretch, a) : nullptr;
    VALUE *first_carry = carries;
    KEY key = keys[place_of<CARRIED>(first, a)];
#pragma unroll 1
    for (u32 at = 0; at < count; at += BATCH) {
        KEY next[BATCH];
        VALUE held[BATCH][COLUMNS];
#pragma unroll
        for (u32 i = 0; i < BATCH; i++) {
            const u64 entry = first + min(at + i, count - 1);
            const i64 row = (CARRIED ? (i64)entry : a.order[entry]) * a.strides[1];
            next[i] = keys[place_of<CARRIED>(entry, a)];
#pragma unroll
            for (int c = 0; c < COLUMNS; c++)
                held[i][c] = columns[c][row];
        }
#pragma unroll
        for (u32 i = 0; i < BATCH; i++) {
            if (next[i] != key) {
                w.end_run(first_carry, key, place_of<CARRIED>(first + at + i - 1, a), a);
                key = next[i];
                first_carry = nullptr;
            }
#pragma unroll
            for (int c = 0; c < COLUMNS; c++)
                w.sums[c] = at + i < count ? PASTE(add_, VALUE)(w.sums[c], held[i][c]) : w.sums[c];
        }
    }
    /* A stretch of one run carries its sums and then zeros. */
    if (first_carry)
        w.end_run(first_carry, key, 0, a);
    w.end_run(carries ? carries + a.width : nullptr, key, a.key_count - 1, a);
}

extern "C" __global__ void __launch_bounds__(RUN_THREADS, 3) tarry_kernel(const run_arguments a) {
    const u64 thread = (a.first_block + blockIdx.x) * RUN_THREADS + threadIdx.x, line = thread / a.teams;
    const Walker w = {line / a.stretches, line % a.stretches, thread % a.teams, {}};
    if (w.layer >= a.layers)
        return;
    if (a.span)
        walk<true>(w, a);
    else
        walk<false>(w, a);
}
