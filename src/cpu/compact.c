/* Walking the set bits of a selection's mask. */
#include "cpu/compact.h"

#include <string.h>

#include "cpu/access.h"
#include "scalar/types.h"

bool compact_takes_positions(const program *p) {
    const program_access *index =
        access_read_by(p, &p->instructions[program_find(p, CODE_SCATTER)->operands[0]], ACCESS_INDEX);
    bool takes = index && index->buffer == PROGRAM_NONE;
    for (int64_t axis = 0, step = 1; takes && axis < p->rank; step *= p->extents[axis++])
        takes = p->extents[axis] == 1 || index->strides[axis] == step;
    return takes;
}

enum { WORD_BITS = 64 };

/* A bit for each of up to 64 bools. The product moves the low bits of eight bytes into its top byte. */
INLINE uint64_t pack(const char *mask, int count) {
    uint64_t words[WORD_BITS / 8] = {0}, bits = 0;
    if (count >= WORD_BITS)
        memcpy(words, mask, WORD_BITS);
    else
        memcpy(words, mask, (size_t)count);
    for (int i = 0; i < WORD_BITS / 8; i++)
        bits |= words[i] * UINT64_C(0x0102040810204080) >> 56 << 8 * i;
    return bits;
}

int compact_count(const char *mask, int count) {
    uint16_t selected = 0; /* narrow, for wide vectors */
    for (int i = 0; i < count; i++)
        selected += (uint8_t)mask[i];
    return selected;
}

INLINE int append(int size, char *to, int64_t room, const char *mask, const char *values, int64_t first,
                  int count) {
    int taken = 0;
    for (int lane = 0; lane < count; lane += WORD_BITS) {
        for (uint64_t bits = pack(mask + lane, count - lane); bits && taken < room; bits &= bits - 1) {
            int64_t at = lane + __builtin_ctzll(bits), number = first + at;
            memcpy(to + (ptrdiff_t)taken++ * size, values ? values + at * size : (char *)&number,
                   (size_t)size);
        }
    }
    return taken;
}

/* Outside code may change a mask after it was counted, so the room is not taken on trust. */
int compact_append(const program_access *target, int64_t filled, const char *mask, const char *values,
                   int64_t first, int count) {
    int64_t room = target->limit - filled;
    char *to = target->base + min64(filled, target->limit) * element_size(target);
    if (!values)
        return append(sizeof first, to, room, mask, NULL, first, count);
    switch (element_size(target)) {
    case 1: return append(1, to, room, mask, values, 0, count);
    case 2: return append(2, to, room, mask, values, 0, count);
    case 4: return append(4, to, room, mask, values, 0, count);
    case 8: return append(8, to, room, mask, values, 0, count);
    default: return append(LARGEST_ELEMENT, to, room, mask, values, 0, count);
    }
}
