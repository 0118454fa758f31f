/* The loop shape for stencils. A thread takes one patch: a vector along axis 0, on a few rows along AXIS_1.
 * The loads of one array at small shifts are the *taps* of a *window*, whose rows the thread reads once into
 * registers, with the border rule applied once for each vector. The compiler then merges what the patch's
 * points have in common. The generator writes `read_windows` from the functions here.
 *
 * A patch never passes the end of an axis: the last is moved back, and stores only what is its own. Threads
 * are laid out as sides[0] columns by sides[1] lines, and a block is STRIP columns wide, so that its lines
 * share rows through the cache; if STRIP is 0, it takes consecutive patches.
 *
 *     OVERLAPS  the last patch along axis 0 is moved back
 *     RAGGED    instead, the points after the last whole patch have a thread each
 *     SKEWED    some store is 8 or 16 bytes of narrow elements, at any address
 */
#include "loops/patch.cuh"
#if SKEWED
#include "loops/warp.cuh"
#endif

enum Rule { CONSTANT, WRAP, EDGE, REFLECT, SYMMETRIC };
enum { WINDOW_AXES = 4 };

#define LIMIT(border) (Index) arguments.accesses[border].limit

INLINE bool is_inside(Index at, Index limit) { return (Unsigned)at < (Unsigned)limit; }

/* The coordinate that stands in for one less than `limit` out of range. It counts CHANNELS for each element
 * that the rule knows of. Beyond a constant border, any will do. */
template <Rule RULE, int CHANNELS> INLINE Index fold(Index at, Index limit) {
    if constexpr (RULE == CONSTANT) {
        return is_inside(at, limit) ? at : 0;
    } else if constexpr (RULE == WRAP) {
        return at < 0 ? at + limit : at >= limit ? at - limit : at;
    } else {
        const Index channel = (Unsigned)(at + limit) % CHANNELS, start = at - channel,
                    last = limit - CHANNELS;
        const Index repeated = RULE == SYMMETRIC ? CHANNELS : 0;
        if constexpr (RULE == EDGE)
            return channel + (start < 0 ? 0 : start > last ? last : start);
        else
            return channel + (start < 0      ? -start - repeated
                              : start > last ? last - (start - last) + repeated
                                             : start);
    }
}

template <int COUNT, class T> INLINE Vector<T, COUNT> load(const T *address) {
    typedef Vector<T, COUNT> V;
    V vector;
#if PTX_ARCH
    /* NVRTC splits a vector of narrow elements into words if the kernel also loads pairs of them. */
    if constexpr (V::BYTES == 16 && sizeof(T) < 4) {
        u32 *const to = vector.words[0].parts;
        asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                     : "l"(address)
                     : "memory");
        return vector;
    }
#endif
    if constexpr (COUNT == 1 && (LOOSE || sizeof(T) == alignof(T)))
        vector.at[0] = *address;
    else
        vector.words[0] = *(const Word<V::BYTES> *)address;
    return vector;
}

/* The value of an index is its position. */
template <int COUNT> INLINE Vector<i64, 1> load(i64 position) {
    Vector<i64, 1> vector;
    vector.at[0] = position;
    return vector;
}

template <class T, int COUNT> union Run {
    enum { BYTES = sizeof(T) * COUNT, WORDS = (BYTES + 3) / 4 };
    u32 words[WORDS];
    T at[COUNT];
};

template <class A, bool IS_LOAD = A::ROLE == (int)LOAD> struct Origin {
    typedef const typename A::Type *Type;
};
template <class A> struct Origin<A, false> { typedef i64 Type; };

/* The strides of a window, and where its leading access starts for this thread's place on the axes that have
 * no shifts. Distances from there are unsigned until they are whole, or the compiler would widen each term,
 * and add them in 64 bits for every load. */
template <class A> struct Window {
    typedef typename A::Type T;
    typename Origin<A>::Type origin;
    const i64 *strides;

    __device__ __forceinline__ Window(const Index *corner, const Arguments &arguments) {
        origin = (typename Origin<A>::Type)arguments.accesses[A::NUMBER].origin;
        strides = arguments.accesses[A::NUMBER].strides;
#pragma unroll
        for (int axis = WINDOW_AXES; axis < RANK; axis++)
            origin += (Index)along(axis, corner[axis]);
    }

    __device__ __forceinline__ Unsigned along(int axis, Index distance) const {
        const int step = !axis ? (int)A::STEP_0 : axis == AXIS_1 ? (int)A::STEP_1 : (int)ANY_STEP;
        return (Unsigned)distance * (Unsigned)(step == ANY_STEP ? (Index)strides[axis] : step);
    }

    /* The constant is added to the pointer, so that it becomes part of the load. */
    template <int COUNT> __device__ __forceinline__ auto aligned(Unsigned distance, int columns = 0) const {
        return load<COUNT>(origin + (Index)distance + (Index)along(0, columns));
    }

    /* Narrow elements at any address, from the aligned groups of four that they touch. Bytes gain nothing
     * from wider loads, which take more instructions to shift. The loaded words move down by a whole word if
     * need be, and then by bits; each move reads one word further. */
    template <int COUNT> __device__ __forceinline__ auto shifted(Unsigned distance, int columns = 0) const {
        typedef Run<T, COUNT> R;
        enum { FOURS = (COUNT + 6) / 4, SIZE = sizeof(T) };
        const u32 lag = (u32)(u64)origin / SIZE % 4;
        distance += lag + (Unsigned)columns;
        const Index first = (Index)distance >> 2;
        const u32 skew = (u32)distance % 4;
        u32 parts[SIZE * FOURS + 2] = {};
#pragma unroll
        for (int i = 0; i < FOURS; i++) {
            const bool is_touched = skew + COUNT > 4 * i;
            if constexpr (SIZE == 1) {
                parts[i] = is_touched ? ((const u32 *)(origin - lag) + first)[i] : 0;
            } else {
                const u64 four = is_touched ? ((const u64 *)(origin - lag) + first)[i] : 0;
                parts[2 * i] = (u32)four, parts[2 * i + 1] = (u32)(four >> 32);
            }
        }
#pragma unroll
        for (int i = 0; i <= R::WORDS; i++)
            parts[i] = skew * SIZE >= 4 ? parts[i + 1] : parts[i];
        R run;
#pragma unroll
        for (int i = 0; i < R::WORDS; i++)
            run.words[i] = parts[i] = __funnelshift_r(parts[i], parts[i + 1], (u32)distance * 8 * SIZE);
#if PTX_ARCH
#pragma unroll
        for (int i = 0; sizeof(T) == 1 && i < COUNT; i++)
            run.at[i] = byte_of(parts[i / 4], i % 4);
#endif
        return run;
    }
};

INLINE void read_windows(Element (&patch)[LANES], const Place &place, const Arguments &arguments);
#if RAGGED
INLINE void read_point(Element (&patch)[1], const Place &place, const Arguments &arguments);
#endif

/* The part of a patch that its thread stores starts at this lane and row. If SKEWED, the threads on either
 * side in the warp may continue its rows. */
struct Share {
    int lane, row;
    bool joins_left, joins_right;
};

template <class A>
INLINE void write_aligned(Element (&patch)[LANES], const Cursor<A, typename A::Type *> &cursor,
                          const Share &share) {
    typedef typename A::Type T;
    typedef Vector<T, A::WIDTH> V;
#pragma unroll
    for (int n = 0; n < LANES; n += A::WIDTH) {
        V vector;
#pragma unroll
        for (int i = 0; i < A::WIDTH; i++)
            vector.at[i] = A::of(patch[n + i]);
        if (n / LANES_0 < share.row || n % LANES_0 < share.lane)
            continue;
        if constexpr (A::WIDTH == 1 && (LOOSE || sizeof(T) == alignof(T)))
            *cursor.at(n) = vector.at[0];
        else
            *(Word<V::BYTES> *)cursor.at(n) = vector.words[0];
    }
}

#if SKEWED
/* The last `skew` bytes of one word, and then the first of the next. */
template <int BYTES> INLINE Word<BYTES> join(const Word<BYTES> &first, const Word<BYTES> &second, u32 skew) {
    enum { PARTS = BYTES / 4 };
    u32 parts[2 * PARTS];
#pragma unroll
    for (int i = 0; i < PARTS; i++)
        parts[i] = first.parts[i], parts[PARTS + i] = second.parts[i];
#pragma unroll
    for (int by = PARTS / 2; by; by /= 2)
#pragma unroll
        for (int i = 2 * PARTS - 1; i >= by; i--)
            parts[i] = skew & 4 * by ? parts[i - by] : parts[i];
    Word<BYTES> joined;
#pragma unroll
    for (int i = 0; i < PARTS; i++)
        joined.parts[i] = __funnelshift_l(parts[PARTS + i - 1], parts[PARTS + i], 8 * skew);
    return joined;
}

/* For each row, a thread stores the aligned word in which its elements start, with the last elements of the
 * thread before. What has no such word is stored an element at a time. */
template <class A>
INLINE void write_skewed(Element (&patch)[LANES], const Cursor<A, typename A::Type *> &cursor,
                         const Share &share) {
    typedef typename A::Type T;
    typedef Vector<T, LANES_0> V;
    enum { ALL = (1 << LANES_0) - 1 };
    const u32 own_lanes = ALL << share.lane & ALL;
    const u32 lone_head = share.joins_left ? 0 : own_lanes, lone_tail = share.joins_right ? 0 : own_lanes;
#pragma unroll
    for (int row = 0; row < LANES_1; row++) {
        V own;
#pragma unroll
        for (int lane = 0; lane < LANES_0; lane++)
            own.at[lane] = A::of(patch[row * LANES_0 + lane]);
        const V before = shuffle(own, (threadIdx.x + WARP - 1) % WARP);
        T *const address = cursor.at(row * LANES_0);
        const u32 skew = (u32)(u64)address % V::BYTES;
        const Word<V::BYTES> joined = join(before.words[0], own.words[0], skew);
        if (row >= share.row && share.joins_left)
            *(Word<V::BYTES> *)((char *)address - skew) = joined;
        const u32 head = ALL >> skew / sizeof(T);
        const u32 lone = row >= share.row ? (head & lone_head) | (~head & lone_tail) : 0;
#pragma unroll
        for (int lane = 0; lane < LANES_0; lane++)
            if (lone >> lane & 1)
                address[lane] = A::of(patch[row * LANES_0 + lane]);
    }
}
#endif

template <class A>
INLINE void write_share(Element (&patch)[LANES], const Place &place, const Share &share,
                        const Arguments &arguments) {
    const Cursor<A, typename A::Type *> cursor(place, arguments);
#if SKEWED
    if constexpr (A::SHIFTED)
        write_skewed<A>(patch, cursor, share);
    else
#endif
        write_aligned<A>(patch, cursor, share);
}

/* Moves a patch back so that it ends within its axis, and returns by how much. */
INLINE int move_back(Index &at, int lanes, Index extent) {
    const int excess = at + lanes > extent ? at + lanes - extent : 0;
    at -= excess;
    return excess;
}

extern "C" __global__ void __launch_bounds__(THREADS) tarry_kernel(const Arguments arguments) {
    await_earlier_kernels();
    Index line = block_index(arguments);
#if STRIP
    Index column = divide(line, arguments.tiles[0]) * STRIP + threadIdx.x % STRIP;
    line = line * (THREADS / STRIP) + threadIdx.x / STRIP;
#else
    line = line * THREADS + threadIdx.x;
    Index column = divide(line, arguments.tiles[0]);
#endif
    const bool is_idle = column >= (Index)arguments.sides[0] || line >= (Index)arguments.sides[1];
    if (is_idle && !SKEWED)
        return;
    if (is_idle) /* but it must take part in the shuffles */
        column = line = 0;

    Place place;
    Index *const at = place.corner.at;
    at[0] = column * LANES_0;
#pragma unroll
    for (int axis = 1; axis < RANK; axis++) {
        const Divisor &count = axis == AXIS_1 ? arguments.tiles[1] : arguments.extents[axis];
        at[axis] = (axis + 1 < RANK ? divide(line, count) : line) * (axis == AXIS_1 ? LANES_1 : 1);
    }
#if RAGGED
    const Index whole = (Index)arguments.size / LANES_0;
    if (column >= whole) {
        at[0] = whole * LANES_0 + (column - whole);
        Element point[1];
        read_point(point, place, arguments);
        finish_patch(point, place, arguments);
        return;
    }
#endif
    Share share = {};
    if (OVERLAPS)
        share.lane = move_back(at[0], LANES_0, arguments.extents[0].value);
    if (LANES_1 > 1)
        share.row = move_back(at[AXIS_1], LANES_1, arguments.extents[AXIS_1].value);
#if SKEWED
    share.row = is_idle ? LANES_1 : share.row;
    share.joins_left = column && !share.lane && threadIdx.x % (STRIP ? STRIP : WARP);
    share.joins_right = shuffle(share.joins_left, (threadIdx.x + 1) % WARP);
#endif

    Element patch[LANES];
    read_windows(patch, place, arguments);
#pragma unroll
    for (int lane = 0; lane < LANES; lane++)
        compute(patch[lane], arguments.scalars);
#define WRITE_SHARE(number, role, ...) \
    if constexpr (role == STORE)       \
        write_share<Access<number>>(patch, place, share, arguments);
    ACCESSES(WRITE_SHARE)
}
