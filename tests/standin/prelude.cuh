/* CUDA's device language, for a host compiler. This file is compiled with KERNEL_SOURCE naming the generated
 * source. It includes no standard header, which keeps a compile short. */
#include "kernel.h"

extern "C" kernel_link standin_kernel;

/* Internal linkage, because AddressSanitizer puts no red zones around the statics of exported templates. */
namespace {

#define __device__
#define __host__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __constant__

/* Blocks run one at a time. The driver finds these variables in the library's symbol table. */
#define __shared__ static

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;

struct __align__(8) uint2 {
    unsigned x, y;
};
struct uint3 {
    unsigned x, y, z;
};
struct __align__(16) uint4 {
    unsigned x, y, z, w;
};

#ifdef STANDIN_MODULE
inline uint3 standin_point(unsigned number, const unsigned *shape) {
    return {number % shape[0], number / shape[0] % shape[1], number / shape[0] / shape[1]};
}
inline uint3 standin_extents(const unsigned *shape) { return {shape[0], shape[1], shape[2]}; }
#define threadIdx standin_point(standin_kernel.thread, standin_kernel.block_shape)
#define blockIdx standin_point(standin_kernel.block, standin_kernel.grid_shape)
#define blockDim standin_extents(standin_kernel.block_shape)
#define gridDim standin_extents(standin_kernel.grid_shape)
#else
#define threadIdx (uint3{standin_kernel.thread, 0, 0})
#define blockIdx (uint3{standin_kernel.block, 0, 0})
#define blockDim (uint3{standin_kernel.threads, 1, 1})
#define gridDim (uint3{standin_kernel.blocks, 1, 1})
#endif
#ifdef STANDIN_HIP
#define __HIPCC_RTC__
#define __AMDGCN_WAVEFRONT_SIZE 64
constexpr int warpSize = 64;
#else
constexpr int warpSize = 32;
#endif

#define __syncthreads() standin_kernel.barrier(__LINE__)
#define STANDIN_LANE (standin_kernel.thread % warpSize)

template <typename T> T standin_shuffle(unsigned long long mask, T value, unsigned source_lane) {
    static_assert(sizeof(T) <= 8, "a shuffle moves at most 8 bytes");
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    bits = standin_kernel.shuffle(mask, bits, source_lane, warpSize);
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

#ifdef STANDIN_HIP
template <typename T> T __shfl(T value, unsigned source, unsigned width = warpSize) {
    return standin_shuffle(~0ULL, value, STANDIN_LANE / width * width + source % width);
}

inline unsigned long long __ballot(bool holds) {
    return standin_kernel.shuffle(~0ULL, holds, BALLOT_SOURCE, warpSize);
}
#else
inline unsigned __ballot_sync(unsigned mask, bool holds) {
    return standin_kernel.shuffle(mask, holds, BALLOT_SOURCE, warpSize);
}

inline void __syncwarp(unsigned mask = ~0u) { standin_kernel.shuffle(mask, 0, STANDIN_LANE, warpSize); }

template <typename T> T __shfl_sync(unsigned mask, T value, unsigned source, unsigned width = warpSize) {
    return standin_shuffle(mask, value, STANDIN_LANE / width * width + source % width);
}

template <typename T> T __shfl_down_sync(unsigned mask, T value, unsigned delta, unsigned width = warpSize) {
    unsigned lane = STANDIN_LANE;
    return standin_shuffle(mask, value, lane % width + delta < width ? lane + delta : lane);
}

template <typename T> T __shfl_xor_sync(unsigned mask, T value, unsigned flip, unsigned width = warpSize) {
    unsigned lane = STANDIN_LANE, source = lane ^ flip % warpSize;
    return standin_shuffle(mask, value, source / width <= lane / width ? source : lane);
}
#endif

/* Threads give way to each other only at barriers, so plain accesses are atomic and ordered. */
inline void __threadfence() {}

template <typename T, typename Amount> T atomicAdd(T *address, Amount amount) {
    return __atomic_fetch_add(address, T(amount), __ATOMIC_RELAXED);
}

template <typename T> T atomicCAS(T *address, T expected, T wanted) {
    const T old = *address;
    *address = old == expected ? wanted : old;
    return old;
}

inline unsigned atomicInc(unsigned *address, unsigned last) {
    unsigned old = *address;
    *address = old >= last ? 0 : old + 1;
    return old;
}

template <typename T> T __ldg(const T *address) { return *address; }
template <typename T> T __ldcg(const T *address) { return *address; }

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __ffsll(unsigned long long bits) { return __builtin_ffsll((long long)bits); }

inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) >> shift % 32;
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) << shift % 32 >> 32;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    unsigned long long bytes = (unsigned long long)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= unsigned(bytes >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

/* CUDA overloads each math function for float, as C++ does. */
#define STANDIN_MATH(name, parameters, arguments)                                    \
    inline float name##f parameters(float) { return __builtin_##name##f arguments; } \
    inline float name parameters(float) { return __builtin_##name##f arguments; }    \
    inline double name parameters(double) { return __builtin_##name arguments; }
#define STANDIN_ONE(T) (T x)
#define STANDIN_TWO(T) (T x, T y)
#define STANDIN_THREE(T) (T x, T y, T z)
#define STANDIN_SCALED(T) (T x, int exponent)
#define STANDIN_SPLIT(T) (T x, int *exponent)
#define STANDIN_UNARY(name) STANDIN_MATH(name, STANDIN_ONE, (x))
#define STANDIN_BINARY(name) STANDIN_MATH(name, STANDIN_TWO, (x, y))
#define STANDIN_TEST(name) \
    template <typename T> bool name(T x) { return __builtin_##name(x); }

// clang-format off
STANDIN_UNARY(acos) STANDIN_UNARY(acosh) STANDIN_UNARY(asin) STANDIN_UNARY(asinh) STANDIN_UNARY(atan)
STANDIN_UNARY(atanh) STANDIN_UNARY(cbrt) STANDIN_UNARY(ceil) STANDIN_UNARY(cos) STANDIN_UNARY(cosh)
STANDIN_UNARY(erf) STANDIN_UNARY(erfc) STANDIN_UNARY(exp) STANDIN_UNARY(exp2) STANDIN_UNARY(expm1)
STANDIN_UNARY(fabs) STANDIN_UNARY(floor) STANDIN_UNARY(log) STANDIN_UNARY(log10) STANDIN_UNARY(log1p)
STANDIN_UNARY(log2) STANDIN_UNARY(logb) STANDIN_UNARY(nearbyint) STANDIN_UNARY(rint) STANDIN_UNARY(round)
STANDIN_UNARY(sin) STANDIN_UNARY(sinh) STANDIN_UNARY(sqrt) STANDIN_UNARY(tan) STANDIN_UNARY(tanh)
STANDIN_UNARY(trunc) STANDIN_UNARY(lgamma) STANDIN_UNARY(tgamma)
STANDIN_BINARY(atan2) STANDIN_BINARY(copysign) STANDIN_BINARY(fmax) STANDIN_BINARY(fmin) STANDIN_BINARY(fmod)
STANDIN_BINARY(hypot) STANDIN_BINARY(nextafter) STANDIN_BINARY(pow) STANDIN_BINARY(remainder)
STANDIN_MATH(fma, STANDIN_THREE, (x, y, z)) STANDIN_MATH(frexp, STANDIN_SPLIT, (x, exponent))
STANDIN_MATH(ldexp, STANDIN_SCALED, (x, exponent)) STANDIN_MATH(scalbn, STANDIN_SCALED, (x, exponent))
STANDIN_TEST(isfinite) STANDIN_TEST(isinf) STANDIN_TEST(isnan) STANDIN_TEST(signbit)
    // clang-format on

    inline float rsqrtf(float x) {
    return 1 / sqrtf(x);
}
inline double rsqrt(double x) { return 1 / sqrt(x); }

template <typename T> T min(T a, T b) { return b < a ? b : a; }
template <typename T> T max(T a, T b) { return a < b ? b : a; }

#define memcpy __builtin_memcpy
#define memset __builtin_memset

template <unsigned... Index> struct standin_indices {};

template <auto Kernel, typename... Parameter, unsigned... Index>
kernel_entry standin_describe(standin_indices<Index...>) {
    auto run = [](const void *arguments) {
        Kernel(*static_cast<Parameter *>(static_cast<void *const *>(arguments)[Index])...);
    };
    return {run, sizeof...(Parameter), {sizeof(Parameter)...}};
}

template <auto Kernel, typename... Parameter> kernel_entry standin_describe(void (*)(Parameter...)) {
    return standin_describe<Kernel, Parameter...>(standin_indices<__integer_pack(sizeof...(Parameter))...>());
}

#define STANDIN_ENTRY(name) kernel_entry standin_entry_##name = standin_describe<name>(name);

#ifndef STANDIN_MODULE
#include KERNEL_SOURCE
#endif

} // namespace

kernel_link standin_kernel;

/* A module's variables are exported, and its source ends by naming its entries. */
#ifdef STANDIN_MODULE
__align__(16) char standin_dynamic_shared[MAX_DYNAMIC_SHARED_BYTES];
#include KERNEL_SOURCE
#else
STANDIN_ENTRY(tarry_kernel)
#endif
