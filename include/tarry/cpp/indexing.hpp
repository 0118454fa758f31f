/* Indexing that reads and assigns. */
#ifndef TARRY_CPP_INDEXING_HPP
#define TARRY_CPP_INDEXING_HPP

#include <tarry/cpp/array.hpp>

namespace tarry {

/* A key is an index in one of its three forms. C++ does not tell whether a selection will be read or assigned
 * to. Plain ranges are mostly read, so they are at once. The others are often assigned to or cost more, so
 * they wait until they must be. */
namespace detail {
template <class... Subscripts> struct ranges_key {
    static constexpr int count = 3 * sizeof...(Subscripts);
    static constexpr bool has_only_integers = (is_integer<Subscripts> && ...);
    static constexpr bool is_read_late = (is_integer<Subscripts> || ...);
    int64_t numbers[count + 1];

    array read(const tarry_array *x) const { return array::adopt(tarry_slice(x, count, numbers)); }
    void write(tarry_array *x, const tarry_array *value) const {
        check(tarry_assign(x, count, numbers, value));
    }
};

/* It has a copy, since a selection may be used after the caller's text has changed. */
struct text_key {
    static constexpr bool has_only_integers = false, is_read_late = true;
    std::string notation;

    array read(const tarry_array *x) const { return array::adopt(tarry_index(x, notation.c_str())); }
    void write(tarry_array *x, const tarry_array *value) const {
        check(tarry_assign_index(x, notation.c_str(), value));
    }
};

/* A mask over the leading axes, or checked indices along the first. */
struct array_key {
    static constexpr bool has_only_integers = false, is_read_late = true;
    array index;

    array read(const tarry_array *x) const {
        return array::adopt(index.dtype() == bool_ ? tarry_compress(x, index.get(), 0)
                                                   : tarry_take(x, index.get(), 0, TARRY_INDEX_CHECKED));
    }
    void write(tarry_array *x, const tarry_array *value) const {
        const tarry_array *at = index.get();
        array changed =
            array::adopt(index.dtype() == bool_
                             ? tarry_place(x, at, 0, value)
                             : tarry_put(x, 1, &at, 0, value, TARRY_COMBINE_REPLACE, TARRY_INDEX_CHECKED));
        check(tarry_copy_into(x, changed.get()));
    }
};

template <class T> int64_t *write_subscript(int64_t *numbers, const T &item) {
    static_assert(
        is_integer<T> || std::is_same_v<T, subscript>,
        "a subscript is an integer, a slice, whole, newaxis or ellipsis. Text or an array must stand alone; "
        "for an array on another axis, use take and put");
    subscript s{};
    if constexpr (is_integer<T>)
        s = {TARRY_AT(position_of(item))};
    else
        s = item;
    for (int64_t number : {s.start, s.stop, s.step})
        *numbers++ = number;
    return numbers;
}

inline text_key key_of_text(const char *notation) {
    if (!notation)
        throw error(TARRY_ERROR_ARGUMENT, "tarry::array: the index is null");
    return {notation};
}

template <class... Subscripts> auto key_of(const Subscripts &...subscripts) {
    constexpr bool alone = sizeof...(subscripts) == 1;
    if constexpr (alone && (std::is_convertible_v<Subscripts, const char *> && ...)) {
        return key_of_text(subscripts...);
    } else if constexpr (alone && (std::is_constructible_v<std::string, Subscripts> && ...)) {
        return text_key{std::string(subscripts...)};
    } else if constexpr (alone && (std::is_base_of_v<readable<Subscripts>, Subscripts> && ...)) {
        return array_key{subscripts...};
    } else {
        ranges_key<Subscripts...> key{};
        [[maybe_unused]] int64_t *next = key.numbers;
        ((next = write_subscript(next, subscripts)), ...);
        return key;
    }
}

/* x[i][j] as x(i, j). */
template <class... Outer, class... Inner>
ranges_key<Outer..., Inner...> join(const ranges_key<Outer...> &outer, const ranges_key<Inner...> &inner) {
    ranges_key<Outer..., Inner...> both{};
    for (int i = 0; i < both.count; i++)
        both.numbers[i] = i < outer.count ? outer.numbers[i] : inner.numbers[i - outer.count];
    return both;
}

/* <mutex> would double the time that this header takes to compile. */
struct spin_lock {
    explicit spin_lock(bool &flag) : taken(flag) {
        while (__atomic_test_and_set(&taken, __ATOMIC_ACQUIRE)) {
        }
    }
    ~spin_lock() { __atomic_clear(&taken, __ATOMIC_RELEASE); }
    bool &taken;
};
} // namespace detail

/* What indexing a variable gives. It reads as the value that the elements had then, and assigning to it at
 * once writes to the variable. One that has been given a name is only a value. */
template <class Parent, class Key> class selection : public readable<selection<Parent, Key>> {
  public:
    selection(Parent parent, Key &&key)
        : parent_(std::move(parent)), key_(std::move(key)), is_read_(!Key::is_read_late),
          value_(is_read_ ? key_.read(parent_.get()) : array::retain(parent_.get())) {}
    selection(const selection &other)
        : parent_(other.parent_), key_(other.key_), is_read_(true), value_(other.value()) {}
    selection(selection &&) noexcept = default;

    const tarry_array *get() const { return value().get(); }

    const operand &operator=(const operand &value) && {
        value_ = array(); /* the old elements would otherwise have to be kept */
        parent_.write(key_, value.get());
        return value;
    }
    const selection &operator=(const selection &other) && {
        std::move(*this) = operand(other);
        return other;
    }
    void operator=(const operand &) & = delete; /* declare the variable as tarry::array, not auto */

    template <class... Subscripts> auto operator()(const Subscripts &...subscripts) && {
        constexpr bool are_ranges =
            ((detail::is_integer<Subscripts> || std::is_same_v<Subscripts, subscript>)&&...);
        auto inner = detail::key_of(subscripts...);
        if constexpr (Key::has_only_integers && are_ranges) {
            auto both = detail::join(key_, inner);
            return selection<Parent, decltype(both)>(std::move(parent_), both, is_read_,
                                                     is_read_ ? inner.read(value_.get()) : std::move(value_));
        } else {
            return detail::select(std::move(*this), std::move(inner));
        }
    }
    template <class... Subscripts> array operator()(const Subscripts &...subscripts) const & {
        return detail::key_of(subscripts...).read(get());
    }
    template <class Subscript> auto operator[](const Subscript &s) && { return std::move(*this)(s); }
    template <class Subscript> array operator[](const Subscript &s) const & { return (*this)(s); }

  private:
    friend class array;
    friend class operand;
    template <class, class> friend class selection;

    selection(Parent parent, Key key, bool is_read, array value)
        : parent_(std::move(parent)), key_(std::move(key)), is_read_(is_read), value_(std::move(value)) {}

    /* Threads may share one that is const. */
    const array &value() const {
        detail::spin_lock held(is_busy_);
        if (!is_read_)
            value_ = key_.read(value_.get());
        is_read_ = true;
        return value_;
    }

    array take() {
        array held = std::move(value_);
        return std::exchange(is_read_, true) ? std::move(held) : key_.read(held.get());
    }

    /* For x["1:"][0] = value: this part is changed, and then written back. */
    template <class Inner> void write(const Inner &key, const tarry_array *value) {
        array changed = take();
        key.write(changed.get(), value);
        parent_.write(key_, changed.get());
    }

    Parent parent_; /* a variable, or the selection that this one is taken from */
    Key key_;
    mutable bool is_read_, is_busy_ = false;
    mutable array value_; /* until it is read, all of the parent */
};

} // namespace tarry
#endif
