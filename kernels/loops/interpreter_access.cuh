/* The interpreter's steps that compute nothing: scalars, loads, stores, indices and guards. */

/* Lane i of a block stands for point `first + i`. Those from `end` on that share a group with an earlier lane
 * repeat the last point, so that a gather there stays in bounds. */
struct Points {
    u32 first, end;

    __device__ __forceinline__ u32 at(u32 lane) const { return first + (lane < end ? lane : end - 1); }
};

#define EACH_GROUP(points) \
    _Pragma("unroll 1") for (u32 group = threadIdx.x; group * GROUP < (points).end; group += blockDim.x)

/* As border_rule in base/border.h. */
enum Rule { NO_RULE, CONSTANT, WRAP, EDGE, REFLECT, SYMMETRIC };

INLINE i64 fold(u32 rule, i64 at, i64 limit) {
    const i64 edge = at < 0 ? 0 : limit - 1, outward = at < 0 ? -1 : 1;
    return (u64)at < (u64)limit ? at
           : rule == WRAP       ? at - outward * limit
           : rule == REFLECT    ? 2 * edge - at
           : rule == SYMMETRIC  ? 2 * edge - at + outward
                                : edge;
}

/* Divides a point in place by an axis's extent, and returns the remainder. */
INLINE u32 divide(u32 &point, u32 axis) {
    const u32 dividend = point;
    point = (u32)__umul64hi(point + 1, table.words[2 * axis + 1].bits);
    return dividend - point * (u32)table.words[2 * axis].bits;
}

struct Access {
    u32 start; /* its first word */

    __device__ __forceinline__ explicit Access(u32 number)
        : start(2 * table.header.rank + number * (2 + table.header.rank)) {}

    __device__ __forceinline__ interpreter_access traits() const { return table.words[start + 1].access; }
    __device__ __forceinline__ i64 stride(u32 axis) const { return table.words[start + 2 + axis].number; }

    /* With no regard to borders. Of a load or a store, it is an address. */
    __device__ __forceinline__ u64 position(u32 point) const {
        u64 sum = table.words[start].bits;
        u32 axis = 0;
#pragma unroll 1
        for (; axis + 1 < table.header.rank; axis++)
            sum += divide(point, axis) * (u64)stride(axis);
        return sum + point * (u64)stride(axis);
    }
};

#define EACH_BORDER(access, number)                                                                 \
    _Pragma("unroll 1") for (u32 rest = (access).traits().borders | INTERPRETER_NONE << 21, number; \
                             (number = rest & INTERPRETER_NONE) != INTERPRETER_NONE; rest >>= 7)

/* Whether a guard and those that it lies under hold at a point, and at the next `more` along axis 0. */
OUT_OF_LINE bool holds(u32 guard, u32 point, u32 more) {
#pragma unroll 1
    for (; guard != INTERPRETER_NONE; guard = Access(guard).traits().guard) {
        const Access access(guard);
        const u64 position = access.position(point), limit = access.traits().limit;
        if (position >= limit || position + more * access.stride(0) >= limit)
            return false;
    }
    return true;
}

OUT_OF_LINE u64 folded_position(const Access access, u32 point) {
    u64 position = access.position(point);
    EACH_BORDER(access, number) {
        const Access border(number);
        u32 axis = 0;
#pragma unroll 1
        while (!border.stride(axis))
            axis++;
        const i64 at = border.position(point);
        const i64 shift = fold(border.traits().rule, at, border.traits().limit) - at;
        position += (u64)(shift * border.stride(axis)) * access.stride(axis);
    }
    return position;
}

/* Where an access is for each point of a group. */
struct Positions {
    u64 at[GROUP];
    bool held[GROUP];
    bool is_even; /* all are held, and one stride apart */

    __device__ __forceinline__ Positions(const Access &access, u32 guard, const Points &points, u32 group) {
        const u32 point = points.first + group * GROUP;
        u32 line = point;
        is_even = (group + 1) * GROUP <= points.end &&
                  (table.header.rank == 1 || divide(line, 0) + GROUP <= (u32)table.words[0].bits) &&
                  (guard == INTERPRETER_NONE || holds(guard, point, GROUP - 1));
        EACH_BORDER(access, number)
        is_even = is_even && holds(number, point, GROUP - 1);
        if (is_even) {
            const u64 first = access.position(point), stride = access.stride(0);
#pragma unroll
            for (int i = 0; i < GROUP; i++)
                at[i] = first + i * stride, held[i] = true;
            return;
        }
#pragma unroll
        for (int i = 0; i < GROUP; i++) {
            at[i] = folded_position(access, points.at(group * GROUP + i));
            held[i] = holds(guard, points.at(group * GROUP + i), 0);
        }
    }

    template <class T> __device__ __forceinline__ bool are_one_vector() const {
        return sizeof(T) <= 4 && is_even && at[1] - at[0] == sizeof(T) && at[0] % sizeof(Group<T>) == 0;
    }
};

template <class T> INLINE void load(Group<T> &lanes, const Positions &p) {
    Group<T> values;
    if (p.are_one_vector<T>())
        values = *(Group<T> *)p.at[0];
    else
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            values.at[i] = p.held[i] ? *(T *)p.at[i] : T();
    lanes = values;
}

template <class T> INLINE void store(const Group<T> values, const Positions &p, u32 count) {
    if (p.are_one_vector<T>())
        *(Group<T> *)p.at[0] = values;
    else
#pragma unroll
        for (u32 i = 0; i < GROUP; i++)
            if (i < count)
                *(T *)p.at[i] = values.at[i];
}

/* X(number, type) for the ways in which elements move. The last two are for complex numbers that are aligned
 * only as their parts are. */
#define MOVED_TYPES(X) X(0, u8) X(1, u16) X(2, u32) X(3, u64) X(4, u128) X(5, c64) X(6, c128)

INLINE void follow_access(interpreter_step step, const Points &points) {
    char *const lanes = register_at(step.place);
    const Access access(step.operands % INTERPRETER_DENSE);
    const u32 guard = step.function == STEP_GUARD ? step.operands : access.traits().guard;
    EACH_GROUP(points) {
        const Positions p(access, guard, points, group);
#define MOVE(number, T)                                                  \
    case STEP_LOAD + number: load(((Group<T> *)lanes)[group], p); break; \
    case STEP_STORE + number: store(((Group<T> *)lanes)[group], p, points.end - group * GROUP); break;
        switch (step.function) {
            MOVED_TYPES(MOVE)
        case STEP_INDEX: ((Group<u64> *)lanes)[group] = {{p.at[0], p.at[1], p.at[2], p.at[3]}}; break;
        case STEP_GUARD: ((Group<b8> *)lanes)[group] = {{p.held[0], p.held[1], p.held[2], p.held[3]}}; break;
        }
    }
}

/* Two groups at a time, so that a thread has two loads in flight. */
template <class T> INLINE void load_dense(Group<T> *lanes, const Group<T> *memory, const Points &points) {
#pragma unroll 1
    for (u32 group = threadIdx.x; group * GROUP < points.end; group += 2 * blockDim.x) {
        const u32 next = (group + blockDim.x) * GROUP < points.end ? group + blockDim.x : group;
        const Group<T> first = memory[group];
        const Group<T> second = memory[next];
        lanes[group] = first;
        lanes[next] = second;
    }
}

/* A load or a store whose elements lie in the order of the points, as whole and aligned groups. */
INLINE void move_dense(interpreter_step step, const Points &points) {
    char *const lanes = register_at(step.place);
    const u64 origin = table.words[Access(step.operands % INTERPRETER_DENSE).start].bits;
#define MOVE_DENSE(number, T)                                                                               \
    case STEP_LOAD + number:                                                                                \
        return load_dense((Group<T> *)lanes, (const Group<T> *)((const T *)origin + points.first), points); \
    case STEP_STORE + number:                                                                               \
        EACH_GROUP(points)                                                                                  \
        ((Group<T> *)((T *)origin + points.first))[group] = ((Group<T> *)lanes)[group];                     \
        return;
    switch (step.function) { MOVE_DENSE(0, u8) MOVE_DENSE(1, u16) MOVE_DENSE(2, u32) MOVE_DENSE(3, u64) }
}

template <class T> INLINE void fill(char *lanes, const T value, const Points &points) {
    EACH_GROUP(points)((Group<T> *)lanes)[group] = {{value, value, value, value}};
}

INLINE void fill(interpreter_step step, const Points &points) {
    char *const lanes = register_at(step.place);
    const interpreter_word *const words = table.words + step.operands;
    switch (step.function - STEP_SCALAR) {
    case 0: return fill(lanes, (u8)words[0].bits, points);
    case 1: return fill(lanes, (u16)words[0].bits, points);
    case 2: return fill(lanes, (u32)words[0].bits, points);
    case 3: return fill(lanes, words[0].bits, points);
    default: return fill(lanes, u128{words[0].bits, words[1].bits}, points);
    }
}
