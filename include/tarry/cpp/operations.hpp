/* The element-wise operations and the reductions, from their tables, and the operators. */
#ifndef TARRY_CPP_OPERATIONS_HPP
#define TARRY_CPP_OPERATIONS_HPP

#include <tarry/cpp/indexing.hpp>

namespace tarry {

#define TARRY_CPP_OPERATION_1(name, function) \
    inline array name(const operand &x) { return array::adopt(function(x.get())); }
#define TARRY_CPP_OPERATION_2(name, function) \
    inline array name(const operand &a, const operand &b) { return array::adopt(function(a.get(), b.get())); }
#define TARRY_CPP_OPERATION_3(name, function)                                 \
    inline array name(const operand &a, const operand &b, const operand &c) { \
        return array::adopt(function(a.get(), b.get(), c.get()));             \
    }
#define TARRY_CPP_OPERATION(number, constant, name, operands, ...) \
    TARRY_CPP_OPERATION_##operands(name, tarry_##name)
TARRY_OPS(TARRY_CPP_OPERATION)

/* They take no number, so that max(3, 7) is not a reduction. */
#define TARRY_CPP_REDUCTION(number, constant, name)                                               \
    template <class X>                                                                            \
    array name(const readable<X> &x, const dims &axes = all_axes, flag keepdims = false) {        \
        return array::adopt(tarry_##name(operand(x).get(), axes.count(), axes.data(), keepdims)); \
    }
TARRY_REDUCTIONS(TARRY_CPP_REDUCTION)

/* They mean what NumPy's do, so `/` gives floats and `%` has the sign of the divisor. */
TARRY_CPP_OPERATION_1(operator+, tarry_positive)
TARRY_CPP_OPERATION_1(operator-, tarry_negative)
TARRY_CPP_OPERATION_1(operator~, tarry_bitwise_invert)
TARRY_CPP_OPERATION_2(operator==, tarry_equal)
TARRY_CPP_OPERATION_2(operator!=, tarry_not_equal)
TARRY_CPP_OPERATION_2(operator<, tarry_less)
TARRY_CPP_OPERATION_2(operator<=, tarry_less_equal)
TARRY_CPP_OPERATION_2(operator>, tarry_greater)
TARRY_CPP_OPERATION_2(operator>=, tarry_greater_equal)

/* These take only arrays, so that `any(x) && flag` is C++'s own operator. */
template <class X> array operator!(const readable<X> &x) { return logical_not(x); }
template <class A, class B> array operator&&(const readable<A> &a, const readable<B> &b) {
    return logical_and(a, b);
}
template <class A, class B> array operator||(const readable<A> &a, const readable<B> &b) {
    return logical_or(a, b);
}

namespace detail {
/* As in NumPy, `x op= y` fails rather than drop a fraction, or make a number a bool. */
inline array check_update(const tarry_array *x, array result) {
    auto rank_of_kind = [](dtype type) {
        tarry_kind kind = tarry_dtype_kind(type);
        return kind == TARRY_KIND_UNSIGNED ? tarry_kind{TARRY_KIND_SIGNED} : kind;
    };
    dtype from = result.dtype(), to(tarry_dtype_of(x));
    if (from != to && rank_of_kind(from) > rank_of_kind(to))
        throw error(TARRY_ERROR_DTYPE, "tarry::array: a compound assignment would cast " + from.name() +
                                           " to " + to.name() + "; use assign for that");
    return result;
}
} // namespace detail

/* A compound assignment is a write: it keeps the shape and the dtype, and reaches memory that is shared. */
#define TARRY_CPP_ARITHMETIC(symbol, name)                                      \
    TARRY_CPP_OPERATION_2(operator symbol, tarry_##name)                        \
    inline array &operator symbol##=(array &x, const operand &value) {          \
        x.assign(detail::check_update(x.get(), name(x, value)));                \
        return x;                                                               \
    }                                                                           \
    template <class Parent, class Key>                                          \
    void operator symbol##=(selection<Parent, Key> &&x, const operand &value) { \
        array result = detail::check_update(x.get(), name(x, value));           \
        std::move(x) = result;                                                  \
    }                                                                           \
    template <class Parent, class Key>                                          \
    void operator symbol##=(selection<Parent, Key> &, const operand &) = delete; /* use array, not auto */
TARRY_CPP_ARITHMETIC(+, add)
TARRY_CPP_ARITHMETIC(-, subtract)
TARRY_CPP_ARITHMETIC(*, multiply)
TARRY_CPP_ARITHMETIC(/, divide)
TARRY_CPP_ARITHMETIC(%, remainder)
TARRY_CPP_ARITHMETIC(&, bitwise_and)
TARRY_CPP_ARITHMETIC(|, bitwise_or)
TARRY_CPP_ARITHMETIC(^, bitwise_xor)
TARRY_CPP_ARITHMETIC(<<, bitwise_left_shift)
TARRY_CPP_ARITHMETIC(>>, bitwise_right_shift)

inline array &operator++(array &x) { return x += 1; }
inline array &operator--(array &x) { return x -= 1; }
inline array operator++(array &x, int) {
    array before = x;
    ++x;
    return before;
}
inline array operator--(array &x, int) {
    array before = x;
    --x;
    return before;
}
template <class Parent, class Key> void operator++(selection<Parent, Key> &&x) { std::move(x) += 1; }
template <class Parent, class Key> void operator--(selection<Parent, Key> &&x) { std::move(x) -= 1; }
template <class Parent, class Key> void operator++(selection<Parent, Key> &&x, int) { std::move(x) += 1; }
template <class Parent, class Key> void operator--(selection<Parent, Key> &&x, int) { std::move(x) -= 1; }

#undef TARRY_CPP_ARITHMETIC
#undef TARRY_CPP_REDUCTION
#undef TARRY_CPP_OPERATION
#undef TARRY_CPP_OPERATION_3
#undef TARRY_CPP_OPERATION_2
#undef TARRY_CPP_OPERATION_1

} // namespace tarry
#endif
