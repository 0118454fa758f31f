/* Arithmetic on the 16-bit floats, in one instruction where the GPU has it. For these operations, rounding to
 * float32 on the way changes no bit, since that has more than twice their precision. */
#pragma once

#define NATIVE_HALF(name, T, mnemonic)                                          \
    INLINE T name##_##T(T a, T b) {                                             \
        T result;                                                               \
        asm(mnemonic ".rn." #T " %0, %1, %2;" : "=h"(result) : "h"(a), "h"(b)); \
        return result;                                                          \
    }
#define WIDENED_HALF(name, T, mnemonic) \
    INLINE T name##_##T(T a, T b) { return T##_from_f32(name##_f32(f32_from_##T(a), f32_from_##T(b))); }
#define HALF_ARITHMETIC(X, T) X(add, T, "add") X(subtract, T, "sub") X(multiply, T, "mul")

#if USES(f16) && PTX_ARCH >= 530
HALF_ARITHMETIC(NATIVE_HALF, f16)
#elif USES(f16)
HALF_ARITHMETIC(WIDENED_HALF, f16)
#endif

#if USES(bf16) && PTX_ARCH >= 900
HALF_ARITHMETIC(NATIVE_HALF, bf16)
#elif USES(bf16)
HALF_ARITHMETIC(WIDENED_HALF, bf16)
#endif
