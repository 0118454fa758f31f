/* Every scalar operation and cast, in the subset that compiles as C, CUDA and HIP.
 *
 *     add_f32(a, b)        <name>_<type>, for each row of TARRY_OPS and each type that it computes in
 *     CAST(f32, u8, x)     any legal cast
 *     BITCAST(f32, u32, x)
 *
 * Define USES_<type> as 1 for each type that is an operand or a result, USES_OP_<name> for each operation,
 * and USES_COSTLY if one is more than a few instructions; or define USES_ALL. Other types, and other long
 * operations, are left out to save time in the run-time compiler. */
#pragma once

#define USES(name) (USES_ALL || USES_##name)

#include "scalar/types.h"

#include "scalar/cast.h"
#include "scalar/narrow.h"

/* A family's file is included once for each of its types, T, and undefines its parameters at its end. */
#define TYPED(name) PASTE(name##_, T)

#if USES(b8)
#include "scalar/bool.h"
#endif

#if USES(i8)
#define T i8
#define WIDTH 8
#define IS_SIGNED 1
#include "scalar/integer.h"
#endif

#if USES(i16)
#define T i16
#define WIDTH 16
#define IS_SIGNED 1
#include "scalar/integer.h"
#endif

#if USES(i32)
#define T i32
#define WIDTH 32
#define IS_SIGNED 1
#include "scalar/integer.h"
#endif

#if USES(i64)
#define T i64
#define WIDTH 64
#define IS_SIGNED 1
#include "scalar/integer.h"
#endif

#if USES(u8)
#define T u8
#define WIDTH 8
#define IS_SIGNED 0
#include "scalar/integer.h"
#endif

#if USES(u16)
#define T u16
#define WIDTH 16
#define IS_SIGNED 0
#include "scalar/integer.h"
#endif

#if USES(u32)
#define T u32
#define WIDTH 32
#define IS_SIGNED 0
#include "scalar/integer.h"
#endif

#if USES(u64)
#define T u64
#define WIDTH 64
#define IS_SIGNED 0
#include "scalar/integer.h"
#endif

#if USES(f16)
#define T f16
#define WIDTH 16
#define TOP_BITS 0x7c00
#include "scalar/encoding.h"
#endif

#if USES(bf16)
#define T bf16
#define WIDTH 16
#define TOP_BITS 0x7f80
#include "scalar/encoding.h"
#endif

#if USES(e4m3)
#define T e4m3
#define WIDTH 8
#define TOP_BITS 0x7e
#include "scalar/encoding.h"
#endif

#if USES(e5m2)
#define T e5m2
#define WIDTH 8
#define TOP_BITS 0x7c
#include "scalar/encoding.h"
#endif

#if USES(f32) || USES(c64) || USES(c128)
#define T f32
#define WIDTH 32
#define TOP_BITS 0x7f800000
#define COMPLEX_T c64
#define LIBM(name) name##f
#include "scalar/real.h"
#endif

#if USES(f64) || USES(c64) || USES(c128)
#define T f64
#define WIDTH 64
#define TOP_BITS 0x7ff0000000000000
#define COMPLEX_T c128
#define LIBM(name) name
#include "scalar/real.h"
#endif

#if USES(c64) || USES(c128)
#define T c64
#define PART_T f32
#include "scalar/complex.h"

#define T c128
#define PART_T f64
#include "scalar/complex.h"

#include "scalar/complex_functions.h"
#endif

#if USES(OP_gather)
#include "scalar/gather.h"
#endif

#if USES(OP_philox_high) || USES(OP_philox_low) || USES(OP_philox_below)
#include "scalar/philox.h"
#endif
