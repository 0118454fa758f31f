/* The loops of cpu/sort_loops.h for elements of one width. Parameters: BITS, an unsigned type, and
 * RANK, an unsigned type that is at least as wide and that vectors compare well. */
#include "sort/order.h"

#define TYPED(name) PASTE(name##_, BITS)
#define KEY(bits) TYPED(sort_key)(bits, (BITS)order.top, (BITS)order.flip)

/* Each element's place is the number that come before it. That has no branch to mispredict. */
static void TYPED(by_counting)(sort_order order, const sort_move *m, int length) {
    enum { LANES = 16 };
    BITS own[SORT_LONGEST_COUNTED];
    RANK keys[SORT_LONGEST_COUNTED + LANES];
    memset(keys + length, 0, LANES * sizeof *keys);
    memcpy(own, m->from, length * sizeof *own);
    for (int i = 0; i < length; i++)
        keys[i] = KEY(own[i]);
    for (int first = 0; first < length; first += LANES) {
        RANK places[LANES] = {0};
        for (int other = 0; other < length; other++)
#pragma GCC unroll 1
            for (int i = 0; i < LANES; i++)
                places[i] += (keys[other] < keys[first + i]) |
                             ((keys[other] == keys[first + i]) & (other < first + i));
        for (int i = first; i < min64(first + LANES, length); i++) {
            if (m->to)
                ((BITS *)m->to)[places[i - first]] = own[i];
            if (m->to_indices)
                m->to_indices[places[i - first]] = i;
        }
    }
}

#define LANES (SORT_LANE_BYTES / (int)sizeof(BITS))
#define SIGN (BITS)((BITS)1 << (8 * sizeof(BITS) - 1))

INLINE void TYPED(order_pair)(BITS *restrict low, BITS *restrict high) {
#pragma GCC unroll 1
    for (int i = 0; i < LANES; i++) {
        BITS a = low[i], b = high[i];
        low[i] = a < b ? a : b;
        high[i] = a < b ? b : a;
    }
}

/* Batcher's merge exchange, in the letters of Knuth's Algorithm 5.2.2M. */
static void TYPED(merge_exchange)(BITS (*keys)[LANES], int length) {
    int half = 1 << (31 - __builtin_clz((unsigned)length - 1));
    for (int p = half; p; p /= 2)
        for (int q = half, r = 0, d = p; d; d = q - p, q /= 2, r = p)
            for (int i = r; i < length - d; i++, i += (i & p) ^ r)
                TYPED(order_pair)(keys[i], keys[i + d]);
}

/* The network sorts keys alone, so they must turn back into their elements. For floats they are the bits,
 * with all but the sign inverted if that is set. */
static bool TYPED(by_network)(sort_order order, const sort_move *m, int rows, int length, void *scratch) {
    BITS(*keys)[LANES] = scratch, *all = scratch, has_ties = 0;
    const BITS top = (BITS)order.top, inverted = top ? (BITS)~SIGN : 0,
               flip = (BITS)(order.flip ^ (top ? SIGN : 0));
    if (rows < LANES)
        memset(all, 0, length * sizeof *keys);
    for (int row = 0; row < rows; row++)
        for (int i = 0; i < length; i++)
            keys[i][row] = ((const BITS *)m->from)[row * length + i];
    for (int i = 0; i < length * LANES; i++) {
        has_ties |= ((BITS)(all[i] & ~SIGN) > top) | (all[i] == SIGN);
        all[i] ^= (all[i] & SIGN ? inverted : 0) ^ flip;
    }
    if (top && has_ties)
        return false;
    TYPED(merge_exchange)(keys, length);
    for (int i = 0; i < length * LANES; i++)
        all[i] ^= ((all[i] ^ flip) & SIGN ? inverted : 0) ^ flip;
    for (int row = 0; row < rows; row++)
        for (int i = 0; i < length; i++)
            ((BITS *)m->to)[row * length + i] = keys[i][row];
    return true;
}

#undef SIGN
#undef LANES

/* A key takes more work than to count or move it, so those of a batch are found first, in vectors. Gives
 * their number. */
INLINE int TYPED(find_keys)(sort_order order, const char *from, span part, int shift, BITS *restrict keys) {
    int count = (int)min64(SORT_KEY_BATCH, part.high - part.low);
    for (int i = 0; i < count; i++)
        keys[i] = KEY(((const BITS *)from)[part.low + i]) >> shift;
    return count;
}

static void TYPED(count_all)(sort_order order, const char *from, span part, sort_histogram *counts) {
    for (BITS keys[SORT_KEY_BATCH]; part.low < part.high; part.low += SORT_KEY_BATCH) {
        for (int i = 0, count = TYPED(find_keys)(order, from, part, 0, keys); i < count; i++) {
            BITS key = keys[i];
#pragma GCC unroll 8
            for (size_t pass = 0; pass < sizeof key; pass++)
                counts[pass][key >> pass * SORT_DIGIT_BITS & (SORT_DIGITS - 1)]++;
        }
    }
}

static void TYPED(count)(sort_order order, const char *from, span part, int pass, int64_t *counts) {
    for (BITS keys[SORT_KEY_BATCH]; part.low < part.high; part.low += SORT_KEY_BATCH)
        for (int i = 0, count = TYPED(find_keys)(order, from, part, pass * SORT_DIGIT_BITS, keys); i < count;
             i++)
            counts[keys[i] & (SORT_DIGITS - 1)]++;
}

/* A batch's places are found before any is stored to, so that no count waits behind a store whose address is
 * not yet known. Memory is asked for a line ahead of each run, since no prefetcher follows so many. */
static void TYPED(scatter)(sort_order order, const sort_move *m, span part, int pass,
                           int64_t *restrict places) {
    BITS keys[SORT_KEY_BATCH], *to = (BITS *)m->to;
    int64_t own[SORT_KEY_BATCH], *to_indices = m->to_indices;
    const int64_t *from_indices = m->from_indices;
    for (; part.low < part.high; part.low += SORT_KEY_BATCH) {
        const BITS *from = (const BITS *)m->from + part.low;
        int count = TYPED(find_keys)(order, m->from, part, pass * SORT_DIGIT_BITS, keys);
        for (int i = 0; i < count; i++)
            own[i] = places[keys[i] & (SORT_DIGITS - 1)]++;
        for (int i = 0; to && i < count; i++) {
            __builtin_prefetch((char *)(to + own[i]) + CACHE_LINE, 1);
            to[own[i]] = from[i];
        }
        for (int i = 0; to_indices && i < count; i++) {
            __builtin_prefetch((char *)(to_indices + own[i]) + CACHE_LINE, 1);
            to_indices[own[i]] = from_indices ? from_indices[part.low + i] : part.low + i;
        }
    }
}

/* Gives how many places the element went back, which is at most `most`. */
static int64_t TYPED(insert)(sort_order order, const sort_move *m, int64_t from, int64_t most) {
    BITS *values = (BITS *)m->to, bits = values[from], key = KEY(bits);
    int64_t *indices = m->to_indices, index = indices ? indices[from] : 0, place = from;
    for (; from - place < most && KEY(values[place - 1]) > key; place--) {
        values[place] = values[place - 1];
        if (indices)
            indices[place] = indices[place - 1];
    }
    values[place] = bits;
    if (indices)
        indices[place] = index;
    return from - place;
}

static bool TYPED(by_insertion)(sort_order order, const sort_move *m, span part, int64_t floor,
                                bool is_sorted) {
    int64_t moves_left = 2 * (part.high - part.low) + SORT_KEY_BATCH;
    BITS keys[SORT_KEY_BATCH], greatest = part.low > floor ? KEY(((const BITS *)m->to)[part.low - 1]) : 0;
    for (; part.low < part.high; part.low += SORT_KEY_BATCH) {
        for (int i = 0, count = TYPED(find_keys)(order, m->to, part, 0, keys); i < count; i++) {
            if (keys[i] >= greatest && is_sorted)
                return true;
            if (keys[i] >= greatest)
                greatest = keys[i];
            else if (!(moves_left -=
                       TYPED(insert)(order, m, part.low + i, min64(moves_left, part.low + i - floor))))
                return false;
        }
    }
    return true;
}

/* Several searches go in step, so that their loads overlap. */
static void TYPED(search)(sort_order order, const search_arguments *a, span part) {
    enum { BATCH = 16 };
    const BITS *sorted = a->sorted, *values = a->values;
    const bool right = a->right;
    for (int64_t first = part.low; first < part.high; first += BATCH) {
        int count = (int)min64(BATCH, part.high - first);
        BITS keys[BATCH];
        int64_t places[BATCH] = {0};
        for (int i = 0; i < count; i++)
            keys[i] = KEY(values[first + i]);
        for (int64_t left = (int64_t)a->length + 1; left > 1; left -= left / 2) {
            for (int i = 0; i < count; i++) {
                BITS other = KEY(sorted[places[i] + left / 2 - 1]);
                places[i] += left / 2 & -(int64_t)((other < keys[i]) | (right & (other == keys[i])));
            }
        }
        memcpy(a->places + first, places, count * sizeof *places);
    }
}

static const sort_loops TYPED(loops) = {TYPED(by_counting), TYPED(by_network), TYPED(count_all),
                                        TYPED(count),       TYPED(scatter),    TYPED(by_insertion),
                                        TYPED(search)};

#undef KEY
#undef TYPED
#undef RANK
#undef BITS
