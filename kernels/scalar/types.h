/* The dtypes as C types, and the few things that C and the GPU dialects of C++ spell differently. */
#pragma once

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

/* A bool is 0 or 1. A narrow float is held as its bits. */
typedef u8 b8;
typedef u16 f16;
typedef u16 bf16;
typedef u8 e4m3;
typedef u8 e5m2;

typedef struct c64 {
    f32 re, im;
} c64;

typedef struct c128 {
    f64 re, im;
} c128;

/* BITCAST(from, to, x) reads the bytes of x as another type of the same size. */
#ifdef __cplusplus
#define INLINE static __device__ inline __attribute__((always_inline))
#define BITCAST(from, to, x) (reinterpret<from, to>(x))
template <typename From, typename To> INLINE To reinterpret(From x) {
    union {
        From source;
        To result;
    } both = {x};
    return both.result;
}
#else
#include <math.h>
#define INLINE static inline __attribute__((always_inline))
// clang-format off
#define BITCAST(from, to, x) (((union { from source; to result; }){.source = (x)}).result)
// clang-format on
#endif

/* The NVIDIA architecture whose instructions may be used: 750 for sm_75, and 0 on any other target. */
#ifdef __CUDA_ARCH__
#define PTX_ARCH __CUDA_ARCH__
#else
#define PTX_ARCH 0
#endif

/* HIP 5's sqrtf may be wrong in the last place. A float64 root, rounded again, never is. */
#ifdef __HIPCC_RTC__
#define sqrtf(x) ((f32)sqrt((f64)(f32)(x)))
#endif

/* These expand their arguments first. */
#define PASTE(a, b) PASTE_TOKENS(a, b)
#define PASTE_TOKENS(a, b) a##b
#define QUOTE(a) QUOTE_TOKENS(a)
#define QUOTE_TOKENS(a) #a
