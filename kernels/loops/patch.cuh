/* What all loop shapes are made of. A thread works on patches of the iteration space, held in registers:
 * LANES_0 elements along axis 0 by LANES_1 along axis AXIS_1. This file moves a patch between memory and
 * registers, as widely as each access allows. The generator defines the constants of jit/plan/plan.h, and
 *     ACCESSES(X)  X(number, role, type, guard, step_0, step_1, along, width, staged, shifted)
 */

#include "loops/arguments.h"
#include "loops/await.cuh"
#if BOXED
#include "loops/box.h"
#endif

enum Role { LOAD, STORE, INDEX, GUARD, SCATTERED };
enum { NONE = -1, ANY_STEP = 127, LANES = LANES_0 * LANES_1 };

#define IF_0(...)
#define IF_1(...) __VA_ARGS__
#define ONE_ARGUMENT(when, type, name) IF_##when(type name;)
#define MANY_ARGUMENTS(when, type, name, count) IF_##when(type name[count];)

struct AccessArguments {
    ARGUMENT_ACCESS(RANK);
};
struct Arguments {
    ARGUMENT_HEAD;
    ARGUMENT_FIELDS(ONE_ARGUMENT, MANY_ARGUMENTS, HAS_SIDES, BOXED, OVERLAPS, REGROUPS, RANK, AccessArguments,
                    ACCESS_COUNT, SCALAR_WORDS)
};

/* Divides n in place, by multiplying and shifting, and returns the remainder. */
INLINE Index divide(Index &n, const Divisor &d) {
    const Index dividend = n;
    if (sizeof(Index) == 4)
        n = (__umulhi((u32)n, (u32)d.magic) + (u32)n) >> (u32)d.shift;
    else
        n = (__umul64hi(n, d.magic) + n) >> (u32)d.shift;
    return dividend - n * (Index)d.value;
}

/* If SLICED, the blocks are too many for one grid, and each launch takes some of them. */
INLINE Index block_index(const Arguments &arguments) {
    return blockIdx.x + (SLICED ? arguments.first_block : 0);
}

/* The block's place in the work. Blocks that read the same part of a large broadcast are put next to each
 * other, so that all but one find it in the cache. */
INLINE Index block_number(const Arguments &arguments) {
    Index number = block_index(arguments);
#if REGROUPS
    if (number < (Index)arguments.regrouped) {
        const Index repeat = divide(number, arguments.repeats), within = divide(number, arguments.period);
        number = (number * (Index)arguments.repeats.value + repeat) * (Index)arguments.period.value + within;
    }
#endif
    return number;
}

/* COUNT values that move as one word, or as several of 16 bytes. */
template <int BYTES> struct alignas(BYTES) Word { u32 parts[BYTES / 4]; };
template <> struct Word<1> { u8 part; };
template <> struct Word<2> { u16 part; };

template <class T, int COUNT> union Vector {
    enum { BYTES = sizeof(T) * COUNT, WORD_BYTES = BYTES < 16 ? BYTES : 16, WORDS = BYTES / WORD_BYTES };
    Word<WORD_BYTES> words[WORDS];
    T at[COUNT];
};

template <class T> INLINE T scalar(const u64 *words) {
    union {
        u64 words[2];
        T value;
    } constant = {{words[0], sizeof(T) > 8 ? words[1] : 0}};
    return constant.value;
}

/* The values of all accesses at one point. */
struct Element {
#define FIELD(number, role, type, ...) type v##number;
    ACCESSES(FIELD)
#ifdef TARGET
    i64 position;
#endif
#ifdef REDUCTIONS
#define REDUCTION_FIELDS(number, name, type, result_type, pass) \
    type in##number;                                            \
    i64 index##number;                                          \
    result_type out##number;
    REDUCTIONS(REDUCTION_FIELDS)
#define KEPT_FIELD(number, type) type kept##number;
    KEPT(KEPT_FIELD)
    int pass;
#endif
};

template <int NUMBER> struct Access {
    INLINE bool of(Element &) { return true; } /* the guard of an access that has none */
};
#define DESCRIBE(number, role, type, guard, step_0, step_1, along, width, staged, shifted)           \
    template <> struct Access<number> {                                                              \
        typedef type Type;                                                                           \
        enum { NUMBER = number, ROLE = role, GUARDED_BY = guard, STEP_0 = step_0, STEP_1 = step_1 }; \
        enum { ALONG = along, WIDTH = width, STAGED = staged, SHIFTED = shifted };                   \
        INLINE type &of(Element &e) { return e.v##number; }                                          \
    };
ACCESSES(DESCRIBE)

struct Point {
    Index at[RANK];
};

/* Sets the coordinates of axes [FIRST, END) from a position among them, with axis FIRST running fastest. */
template <int FIRST, int END> INLINE void locate(Point &point, Index position, const Arguments &arguments) {
#pragma unroll
    for (int axis = FIRST; axis < END; axis++)
        point.at[axis] = axis + 1 < END ? divide(position, arguments.extents[axis]) : position;
}

/* Where a patch lies. If WRAPS, its row ends after `left` lanes, and the others lie at the start of `next`.
 */
struct Place {
    Point corner;
#if WRAPS
    Point next;
    Index left;
#endif
};

/* Follows one access over a patch. `Base` is a pointer, or an integer for an index or a guard. */
template <class A, class Base> struct Cursor {
    Base corner;
    Index step_0, step_1;
#if WRAPS
    Base next;
    Index left;
#endif

    __device__ __forceinline__ Cursor(const Place &place, const Arguments &arguments) {
        const auto &access = arguments.accesses[A::NUMBER];
        step_0 = A::STEP_0 == (int)ANY_STEP ? (Index)access.strides[0] : (Index)A::STEP_0;
        step_1 = A::STEP_1 == (int)ANY_STEP ? (Index)access.strides[AXIS_1] : (Index)A::STEP_1;
        Index to_corner = place.corner.at[0] * step_0;
#if RANK > 1
#pragma unroll
        for (int axis = 1; axis < RANK; axis++)
            to_corner += place.corner.at[axis] * (axis == AXIS_1 ? step_1 : (Index)access.strides[axis]);
#endif
        corner = (Base)access.origin + to_corner;
#if WRAPS
        Index to_next = -(left = place.left) * step_0;
#pragma unroll
        for (int axis = 1; axis < RANK; axis++)
            to_next += place.next.at[axis] * (Index)access.strides[axis];
        next = (Base)access.origin + to_next;
#endif
    }

    __device__ __forceinline__ Base at(int lane) const {
#if WRAPS
        return (lane > 0 && lane >= left ? next : corner) + lane * step_0;
#elif LANES_1 == 1
        return corner + lane * step_0;
#else
        return corner + (lane % LANES_0 * step_0 + lane / LANES_0 * step_1);
#endif
    }
};

/* The lane of an access's nth element in a patch, counted in the order of their addresses within each vector.
 */
template <class A, int WIDTH> INLINE int lane_of(int n) {
    if ((A::ALONG ? (int)A::STEP_1 : (int)A::STEP_0) == -1)
        n ^= WIDTH - 1;
    return A::ALONG && WIDTH > 1 ? n % LANES_1 * LANES_0 + n / LANES_1 : n;
}

#if PTX_ARCH
/* NVRTC would reach a byte by way of a half word. Reductions and stencils have no time for that. */
INLINE u32 byte_of(u32 word, int i) {
    const u32 byte = __byte_perm(word, 0, 0x4440 + i);
    __builtin_assume(byte < 256);
    return byte;
}
#endif

/* A vector at any address, from the aligned words that it touches. An aligned one reads its last word twice,
 * since a branch would keep later loads waiting. */
template <int BYTES> INLINE Word<BYTES> read_shifted(const void *address) {
    const u32 skew = (u32)(u64)address % 4, *const words = (const u32 *)((const char *)address - skew);
    u32 parts[BYTES / 4 + 1];
#pragma unroll
    for (int i = 0; i <= BYTES / 4; i++)
        parts[i] = words[i - (i == BYTES / 4 && !skew)];
    Word<BYTES> vector;
#pragma unroll
    for (int i = 0; i < BYTES / 4; i++)
        vector.parts[i] = __funnelshift_r(parts[i], parts[i + 1], 8 * skew);
    return vector;
}

template <class A, int COUNT>
INLINE void read(Element (&patch)[COUNT], const Place &place, const Arguments &arguments) {
    typedef typename A::Type T;
    typedef Access<A::GUARDED_BY> Guard;
    if constexpr (A::ROLE == (int)LOAD) {
        constexpr int WIDTH = COUNT == 1 ? 1 : A::WIDTH;
        typedef Vector<T, WIDTH> V;
        const Cursor<A, const T *> cursor(place, arguments);
#pragma unroll
        for (int n = 0; n < COUNT; n += WIDTH) {
            const int first = lane_of<A, WIDTH>(n);
            /* With `= {}` here, NVRTC loses the signs of bytes computed from the vector; see settle_i8. */
            V vector;
            if (Guard::of(patch[first])) {
                if constexpr (WIDTH == 1 && (LOOSE || sizeof(T) == alignof(T)))
                    vector.at[0] = *cursor.at(first);
                else if constexpr (A::SHIFTED && WIDTH > 1)
                    vector.words[0] = read_shifted<V::BYTES>(cursor.at(first));
                else
                    vector.words[0] = *(const Word<V::BYTES> *)cursor.at(first);
            } else {
                vector.words[0] = Word<V::BYTES>();
            }
#pragma unroll
            for (int i = 0; i < WIDTH; i++) {
#if PTX_ARCH && defined(REDUCTIONS)
                if constexpr (sizeof(T) == 1 && WIDTH >= 4)
                    A::of(patch[lane_of<A, WIDTH>(n + i)]) = byte_of(vector.words[0].parts[i / 4], i % 4);
                else
#endif
                    A::of(patch[lane_of<A, WIDTH>(n + i)]) = vector.at[i];
            }
        }
    } else if constexpr (A::ROLE == (int)INDEX) {
        const Cursor<A, i64> cursor(place, arguments);
#pragma unroll
        for (int lane = 0; lane < COUNT; lane++)
            A::of(patch[lane]) = cursor.at(lane);
    } else if constexpr (A::ROLE == (int)GUARD) {
        const Cursor<A, Index> cursor(place, arguments);
        const Unsigned limit = arguments.accesses[A::NUMBER].limit;
#pragma unroll
        for (int lane = 0; lane < COUNT; lane++)
            A::of(patch[lane]) = ((Unsigned)cursor.at(lane - lane % (COUNT == 1 ? 1 : A::WIDTH)) < limit) &
                                 Guard::of(patch[lane]);
    }
}

/* A staged store is left to the loop shape, unless the patch is a single element. */
template <class A, int COUNT>
INLINE void write(Element (&patch)[COUNT], const Place &place, const Arguments &arguments) {
    if constexpr (!A::STAGED || COUNT == 1) {
        constexpr int WIDTH = COUNT == 1 ? 1 : A::WIDTH;
        typedef typename A::Type T;
        typedef Vector<T, WIDTH> V;
        const Cursor<A, T *> cursor(place, arguments);
#pragma unroll
        for (int n = 0; n < COUNT; n += WIDTH) {
            if (A::STEP_0 == 0 && lane_of<A, WIDTH>(n) % LANES_0)
                continue; /* one value per row */
            V vector;
#pragma unroll
            for (int i = 0; i < WIDTH; i++)
                vector.at[i] = A::of(patch[lane_of<A, WIDTH>(n + i)]);
            if constexpr (WIDTH == 1 && (LOOSE || sizeof(T) == alignof(T)))
                *cursor.at(n) = vector.at[0];
            else
                *(Word<V::BYTES> *)cursor.at(lane_of<A, WIDTH>(n)) = vector.words[0];
        }
    }
}

/* Reads the guards, and either the loads that pass through shared memory or all the other accesses; if
 * PER_ROW, only those that may have one value per row of a reduction. */
template <bool STAGED = false, bool PER_ROW = false, int COUNT>
INLINE void read_patch(Element (&patch)[COUNT], const Place &place, const Arguments &arguments) {
#define READ(number, role, type, guard, step_0, step_1, along, width, staged, shifted)            \
    if constexpr (role != STORE && (role == GUARD || (staged == STAGED && !(PER_ROW && step_0)))) \
        read<Access<number>>(patch, place, arguments);
    ACCESSES(READ)
}

/* Writes either the stores that have one value per row of a reduction, or all the others. */
template <bool PER_ROW = false, int COUNT>
INLINE void write_patch(Element (&patch)[COUNT], const Place &place, const Arguments &arguments) {
#define WRITE(number, role, type, guard, step_0, ...)        \
    if constexpr (role == STORE && (step_0 == 0) == PER_ROW) \
        write<Access<number>>(patch, place, arguments);
    ACCESSES(WRITE)
}

/* The program's instructions at one point. The generator writes its body. */
INLINE void compute(Element &e, const u64 *scalars);

template <int COUNT>
INLINE void finish_patch(Element (&patch)[COUNT], const Place &place, const Arguments &arguments) {
#pragma unroll
    for (int lane = 0; lane < COUNT; lane++)
        compute(patch[lane], arguments.scalars);
    write_patch(patch, place, arguments);
}
