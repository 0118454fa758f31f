/* A loop for each operation and each type of its domain. */
#include "cpu/loops/stamp.h"

/* GCC 12 fuses a complex product into FMA whatever it is told, and AVX-512 cannot be had without FMA. So the
 * AVX2 loops serve for complex numbers. */
#ifdef __AVX512F__
#undef TYPES_COMPLEX
#define TYPES_COMPLEX(...)
#endif

#define ARGUMENTS_1(leading, type) OPERAND(0, leading)
#define ARGUMENTS_2(leading, type) OPERAND(0, leading), OPERAND(1, type)
#define ARGUMENTS_3(leading, type) OPERAND(0, leading), OPERAND(1, type), OPERAND(2, type)

/* The type of the first operand, by signature. */
#define LEADING_SAME(type) type
#define LEADING_TEST(type) type
#define LEADING_PART(type) type
#define LEADING_JOIN(type) type
#define LEADING_CHOICE(type) b8

#define CALL_LOOP(name, arity, call) LANE_LOOP(name, arity, __typeof__(call), call)
#define LOOP(type, name, arity, signature) \
    CALL_LOOP(loop_##name##_##type, arity, name##_##type(ARGUMENTS_##arity(LEADING_##signature(type), type)))
#define LOOPS(number, constant, name, arity, domain, signature) TYPES_##domain(LOOP, name, arity, signature)
TARRY_OPS(LOOPS)

#define ENTRY(type, name) [DTYPE_OF_##type] = loop_##name##_##type,
#define ROW(number, constant, name, arity, domain, signature) [number] = {TYPES_##domain(ENTRY, name)},
operation_table FOR_THIS_WIDTH(operations) = {TARRY_OPS(ROW)};
