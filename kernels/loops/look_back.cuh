/* How the blocks of a scan learn the total before them within one launch, in an order that timing cannot
 * change. It follows the loop shape's Total, no_total and join. The rows are tiles[0], and each has tiles[1]
 * blocks.
 *
 * Each block publishes its total at level 0. The last of each group of WARP publishes the group's at level 1,
 * and so on upward. For each digit of a block's number in base WARP, one warp waits for the earlier totals of
 * that level's group. A block waits only for those with lower numbers, which it takes from a counter as it
 * starts. So they are all running already, and no order of dispatch can leave it waiting for ever. */

/* Each word holds 4 bytes of a total and says that they are there, so it needs no fence. */
enum { TOTAL_WORDS = (sizeof(Total) + 3) / 4, DIGIT_BITS = WARP == 64 ? 6 : 5, LEVELS = 31 / DIGIT_BITS + 1 };

/* A block's row, and its number in that. */
struct Turn {
    Index row, number;
};

/* The counter is word 0. After it each row has room for twice its blocks: each level takes half of the rest.
 */
INLINE volatile u64 *words_of(int level, Unsigned number, Turn turn, const Arguments &arguments) {
    const u64 room = 2 * arguments.tiles[1].value;
    return (u64 *)arguments.partials + 1 + ((turn.row + 1) * room - (room >> level) + number) * TOTAL_WORDS;
}

INLINE void clear_words(const Arguments &arguments) {
    const u64 word = (u64)block_index(arguments) * THREADS + threadIdx.x;
    if (word <= 2 * arguments.tiles[0].value * arguments.tiles[1].value * TOTAL_WORDS)
        ((u64 *)arguments.partials)[word] = 0;
}

INLINE Index take_number(const Arguments &arguments) {
    __shared__ u32 number;
    if (threadIdx.x == 0)
        number = atomicAdd((u32 *)arguments.partials, 1U);
    __syncthreads();
    return number;
}

INLINE void publish(Total total, int level, Turn turn, const Arguments &arguments) {
    volatile u64 *const words = words_of(level, (u64)turn.number >> DIGIT_BITS * level, turn, arguments);
    u32 parts[TOTAL_WORDS] = {};
    memcpy(parts, &total, sizeof total);
#pragma unroll
    for (int i = 0; i < TOTAL_WORDS; i++)
        words[i] = (u64)1 << 32 | parts[i];
}

INLINE Total await_total(volatile u64 *words) {
    u32 parts[TOTAL_WORDS];
#pragma unroll
    for (int i = 0; i < TOTAL_WORDS; i++) {
        u64 word;
        while (!(word = words[i])) {
        }
        parts[i] = (u32)word;
    }
    Total total;
    memcpy(&total, parts, sizeof total);
    return total;
}

/* The total of the earlier ones in a block's group at some level. A whole warp asks, and its first lane is
 * told. */
INLINE Total await_group(int level, Turn turn, const Arguments &arguments) {
    const Unsigned number = (u64)turn.number >> DIGIT_BITS * level, digit = number % WARP;
    const int lane = threadIdx.x % WARP;
    Total group =
        lane < digit ? await_total(words_of(level, number - digit + lane, turn, arguments)) : no_total();
#pragma unroll
    for (int gap = 1; gap < WARP; gap *= 2)
        group = join(group, shuffle(group, lane ^ gap));
    return group;
}

/* Given the block's total, returns that of the blocks before it. */
INLINE Total look_back(Total own, Turn turn, const Arguments &arguments) {
    __shared__ Total earlier[LEVELS];
    if (threadIdx.x == 0)
        publish(own, 0, turn, arguments);
#pragma unroll 1
    for (int level = threadIdx.x / WARP; level < LEVELS; level += THREADS / WARP) {
        const Total group = await_group(level, turn, arguments);
        if (threadIdx.x % WARP == 0)
            earlier[level] = group;
        /* At once, or each group would wait for the one before it. */
        if (threadIdx.x == 0 && level == 0 && turn.number % WARP == WARP - 1)
            publish(join(group, own), 1, turn, arguments);
    }
    __syncthreads();

    Total before = no_total();
#pragma unroll
    for (int i = 0; i < LEVELS; i++) {
        if (i > 1 && threadIdx.x == 0 && ((u64)turn.number + 1) % ((u64)1 << DIGIT_BITS * i) == 0)
            publish(join(before, own), i, turn, arguments);
        before = join(earlier[i], before);
    }
    return before;
}
