/* What the body of a custom operation may name. Bodies come first in a kernel's source, so that none of the
 * macros of the scalar library or of the loops can collide with their variables. */
#pragma once

#include "scalar/types.h"

/* A body that may end without returning would otherwise compile, with a warning that nobody sees. */
#ifdef __CUDACC_RTC__
#pragma nv_diag_error 940
#elif defined(__clang__)
#pragma clang diagnostic error "-Wreturn-type"
#endif

namespace custom {
typedef i8 int8_t;
typedef i16 int16_t;
typedef i32 int32_t;
typedef i64 int64_t;
typedef u8 uint8_t;
typedef u16 uint16_t;
typedef u32 uint32_t;
typedef u64 uint64_t;
typedef c64 complex64;
typedef c128 complex128;
} // namespace custom
