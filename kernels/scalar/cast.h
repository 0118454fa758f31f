/* CAST(from, to, x): picks a conversion by the families of the two types. The functions that it names are in
 * the families' files. */
#pragma once

#define CAST(from, to, x) PASTE(PASTE(FAMILY_, from), PASTE(_to_, PASTE(FAMILY_, to)))(from, to, x)

#define FAMILY_b8 Bool
#define FAMILY_i8 Integer
#define FAMILY_i16 Integer
#define FAMILY_i32 Integer
#define FAMILY_i64 Integer
#define FAMILY_u8 Integer
#define FAMILY_u16 Integer
#define FAMILY_u32 Integer
#define FAMILY_u64 Integer
#define FAMILY_f16 Narrow
#define FAMILY_bf16 Narrow
#define FAMILY_e4m3 Narrow
#define FAMILY_e5m2 Narrow
#define FAMILY_f32 Real
#define FAMILY_f64 Real
#define FAMILY_c64 Complex
#define FAMILY_c128 Complex

#define Bool_to_Bool Real_to_Bool
#define Bool_to_Integer Real_to_Real
#define Bool_to_Narrow(from, to, x) to##_from_f32((f32)(x))
#define Bool_to_Real Real_to_Real
#define Bool_to_Complex Real_to_Complex

#define Integer_to_Bool Real_to_Bool
#define Integer_to_Integer Real_to_Real
#define Integer_to_Narrow(from, to, x) NARROW_FROM_INTEGER_##to(from, to, x)
#define Integer_to_Real Real_to_Integer
#define Integer_to_Complex Real_to_Complex

/* float32 holds every narrow float exactly. */
#define Narrow_to_Bool(from, to, x) Real_to_Bool(f32, to, f32_from_##from(x))
#define Narrow_to_Integer(from, to, x) to##_from_f32(f32_from_##from(x))
#define Narrow_to_Narrow Narrow_to_Integer
#define Narrow_to_Real(from, to, x) ((to)f32_from_##from(x))
#define Narrow_to_Complex(from, to, x) Real_to_Complex(f32, to, f32_from_##from(x))

#define Real_to_Bool(from, to, x) ((b8)((x) != 0))
#define Real_to_Integer(from, to, x) to##_from_##from(x)
#define Real_to_Narrow Real_to_Integer
#define Real_to_Real(from, to, x) ((to)(x))
#define Real_to_Complex(from, to, x) COMPLEX_FROM_REAL_##to(x)

#define Complex_to_Bool(from, to, x) nonzero_##from(x)
#define Complex_to_Complex(from, to, x) to##_from_##from(x)

#define COMPLEX_FROM_REAL_c64(x) make_complex_f32((f32)(x), 0)
#define COMPLEX_FROM_REAL_c128(x) make_complex_f64((f64)(x), 0)

/* float32 holds every integer up to 2^24, which is beyond the range of all narrow floats but bfloat16. */
#define NARROW_FROM_INTEGER_f16 Bool_to_Narrow
#define NARROW_FROM_INTEGER_bf16 Real_to_Narrow
#define NARROW_FROM_INTEGER_e4m3 Bool_to_Narrow
#define NARROW_FROM_INTEGER_e5m2 Bool_to_Narrow
