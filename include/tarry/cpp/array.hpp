/* Arrays and their elements. */
#ifndef TARRY_CPP_ARRAY_HPP
#define TARRY_CPP_ARRAY_HPP

#include <initializer_list>
#include <iosfwd>
#include <tarry/cpp/arguments.hpp>
#include <tarry/cpp/device.hpp>

namespace tarry {

class array;
class operand;
template <class Parent, class Key> class selection;

namespace detail {
template <class... Subscripts> auto key_of(const Subscripts &...subscripts);

template <class Parent, class Key> selection<Parent, Key> select(Parent parent, Key &&key) {
    return {std::move(parent), std::forward<Key>(key)};
}

/* The array that a selection writes to. It is known by its handle, which the library can tell has been
 * released. */
struct variable {
    tarry_array *handle;

    const tarry_array *get() const { return handle; }
    template <class Key> void write(const Key &key, const tarry_array *value) { key.write(handle, value); }
};

/* Owns text from the library. */
struct text {
    char *characters;
    ~text() { tarry_free_text(characters); }
};
} // namespace detail

/* What can be asked of an array, and of a selection from one. `Array` only puts off the need for that class.
 */
template <class Derived, class Array = array> class readable {
  public:
    int rank() const { return detail::check_number(tarry_rank(handle())); }
    int64_t size() const { return detail::check_number(tarry_size(handle())); }
    tarry::dtype dtype() const { return tarry::dtype(detail::check_number(tarry_dtype_of(handle()))); }
    tarry::device device() const { return tarry_device_of(handle()); }

    std::vector<int64_t> shape() const {
        const int64_t *extents = check(tarry_shape(handle()));
        return std::vector<int64_t>(extents, extents + rank());
    }
    int64_t shape(int axis) const {
        int count = rank();
        if (axis < -count || axis >= count)
            throw error(TARRY_ERROR_INDEX, "tarry::array::shape: axis " + std::to_string(axis) +
                                               " is out of range for rank " + std::to_string(count));
        return tarry_shape(handle())[axis < 0 ? axis + count : axis];
    }

    [[nodiscard]] Array astype(tarry::dtype to) const { return Array::adopt(tarry_cast(handle(), to)); }
    [[nodiscard]] Array to(tarry::device d) const { return Array::adopt(tarry_to_device(handle(), d.get())); }
    [[nodiscard]] Array reshape(const dims &shape) const {
        return Array::adopt(tarry_reshape(handle(), shape.count(), shape.data()));
    }
    void eval() const { check(tarry_eval(handle())); }

    /* These wait, and cast to T. `scalar` gives the first element. Whole arrays are in row-major order.
     */
    template <class T> T scalar() const {
        T value{};
        check(tarry_get_scalar(handle(), detail::element_dtype<T>(), &value));
        return value;
    }
    template <class T> T get_element(const dims &index) const {
        T value{};
        check(tarry_get_element(handle(), index.count(), index.data(), detail::element_dtype<T>(), &value));
        return value;
    }
    template <class T> void to_host(T *first, T *last) const {
        size_t room = first < last ? static_cast<size_t>(last - first) : 0;
        check(tarry_to_host(handle(), detail::element_dtype<T>(), first, room * sizeof(T)));
    }
    template <class T> std::vector<T> to_vector() const {
        if constexpr (std::is_same_v<T, bool>) {
            std::vector<uint8_t> bytes = astype(bool_).template to_vector<uint8_t>();
            return std::vector<bool>(bytes.begin(), bytes.end());
        } else {
            std::vector<T> values(static_cast<size_t>(size()));
            to_host(values.data(), values.data() + values.size());
            return values;
        }
    }

    explicit operator bool() const {
        if (size() != 1)
            throw error(TARRY_ERROR_SHAPE, "tarry::array: " + std::to_string(size()) +
                                               " elements are not one truth value; use any or all");
        return scalar<bool>();
    }

    template <class Traits>
    friend std::basic_ostream<char, Traits> &operator<<(std::basic_ostream<char, Traits> &out,
                                                        const readable &x) {
        return out << detail::text{check(tarry_to_string(x.handle()))}.characters;
    }

  private:
    const tarry_array *handle() const { return static_cast<const Derived *>(this)->get(); }
};

/* A value, which owns one handle. A copy takes a second handle and copies no element, and a write to either
 * leaves the other alone. One that is default-constructed or moved from has no value, and using it throws. */
class array : public readable<array> {
  public:
    array() noexcept = default;
    array(const array &other) : array(other.handle_ ? retain(other.handle_) : array()) {}
    array(array &&other) noexcept : handle_(other.release()) {}
    template <class Parent, class Key> array(selection<Parent, Key> &&selected) : array(selected.take()) {}
    template <class Parent, class Key>
    array(const selection<Parent, Key> &selected) : array(selected.value()) {}
    ~array() {
        if (handle_)
            tarry_release(handle_);
    }

    /* Only a variable can be assigned to. A write to a temporary would be lost. */
    array &operator=(array other) &noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }

    /* Copies of host memory, on the current device. Without a shape they have one axis. */
    template <class T>
    array(const T *data, const dims &shape)
        : array(adopt(tarry_from_host(data, detail::element_dtype<T>(), shape.count(), shape.data()))) {}
    template <class T> array(const T *first, const T *last) : array(first, dims(last - first)) {}
    template <class T, detail::only_if<(dtype_of<T> >= 0)> = 0>
    array(std::initializer_list<T> values) : array(values.begin(), values.end()) {}
    template <class T> explicit array(const std::vector<T> &values) {
        if constexpr (std::is_same_v<T, bool>)
            *this = array(std::vector<uint8_t>(values.begin(), values.end())).astype(bool_);
        else
            *this = array(values.data(), dims(values.size()));
    }
    template <class T>
    array(std::initializer_list<T> values, const dims &shape) : array(array(values).reshape(shape)) {}
    template <class T, detail::only_if<(dtype_of<T> >= 0)> = 0>
    array(std::initializer_list<std::initializer_list<T>> rows) {
        std::vector<T> values;
        for (const auto &row : rows) {
            if (row.size() != rows.begin()->size())
                throw error(TARRY_ERROR_SHAPE, "tarry::array: the rows differ in length");
            values.insert(values.end(), row);
        }
        *this = array(values, {rows.size(), rows.size() ? rows.begin()->size() : 0});
    }
    template <class T>
    array(const std::vector<T> &values, const dims &shape) : array(array(values).reshape(shape)) {}

    /* From C. adopt takes over the result of a call, out of any scope, and throws if the call failed. */
    static array adopt(tarry_array *result) {
        array x;
        x.handle_ = check(tarry_keep(result));
        return x;
    }
    static array retain(const tarry_array *handle) { return adopt(tarry_retain(handle)); }

    /* To C. After release, the handle is the caller's. */
    const tarry_array *get() const { return handle_ ? handle_ : refuse_empty(); }
    tarry_array *get() { return handle_ ? handle_ : refuse_empty(); }
    tarry_array *release() noexcept { return std::exchange(handle_, nullptr); }
    bool has_value() const noexcept { return handle_; }

    /* Sets every element, where `=` would put another array in this one's place. */
    void assign(const operand &value) &;
    void set_element(const dims &index, const operand &value) &;

    /* The row-major elements, on the array's device, for a kernel to read and write: see tarry_data_mutable.
     */
    template <class T> T *data() &;

    /* The same to read, as by tarry_data. It cannot rearrange the elements, and throws unless they are
     * row-major. */
    template <class T> const T *data() const &;

    /* x(1, slice(2, -1)), x["1, 2:-1"], x[mask] or x[indices]. Of a variable, the result can be assigned to.
     */
    template <class... Subscripts> auto operator()(const Subscripts &...subscripts) & {
        return detail::select(detail::variable{get()}, detail::key_of(subscripts...));
    }
    template <class... Subscripts> array operator()(const Subscripts &...subscripts) const & {
        return detail::key_of(subscripts...).read(get());
    }
    template <class Subscript> auto operator[](const Subscript &s) & { return (*this)(s); }
    template <class Subscript> array operator[](const Subscript &s) const & { return (*this)(s); }

  private:
    [[noreturn]] static tarry_array *refuse_empty() {
        throw error(TARRY_ERROR_ARGUMENT,
                    "tarry::array: it has no value, since it was never given one or was moved from");
    }

    tarry_array *handle_ = nullptr;
};

/* An array, a selection or a number, as a parameter. A number is a weak scalar. Like a reference, it follows
 * a variable and keeps a temporary alive. */
class operand {
  public:
    template <class Derived>
    operand(const readable<Derived> &x) : array_(&array_of(static_cast<const Derived &>(x))) {}
    template <class Derived>
    operand(readable<Derived> &&x) : owned_(static_cast<Derived &&>(x)), array_(&owned_) {}

    template <class T,
              detail::only_if<std::is_arithmetic_v<T> || detail::is_integer<T> || detail::is_complex<T>> = 0>
    operand(const T &number) {
        if constexpr (std::is_floating_point_v<T>)
            real_ = static_cast<double>(number), is_real_ = true;
        else if constexpr (detail::is_complex<T>)
            own(tarry_complex(static_cast<double>(number.real()), static_cast<double>(number.imag())));
        else if constexpr (std::is_same_v<T, bool>)
            own(tarry_bool(number));
        else if (std::is_unsigned_v<T> && static_cast<int64_t>(number) < 0)
            own(tarry_uint(static_cast<uint64_t>(number)));
        else
            integer_ = static_cast<int64_t>(number);
    }

    operand(const operand &) = delete;
    operand &operator=(const operand &) = delete;

    /* The library only lends a number, so it is asked for at each use. */
    const tarry_array *get() const {
        return array_ ? array_->get() : check(is_real_ ? tarry_number(real_) : tarry_integer(integer_));
    }

  private:
    static const array &array_of(const array &x) { return x; }
    template <class Parent, class Key> static const array &array_of(const selection<Parent, Key> &x) {
        return x.value();
    }
    void own(tarry_array *scalar) { array_ = &(owned_ = array::adopt(scalar)); }

    array owned_;
    const array *array_ = nullptr; /* unless it is one of these numbers */
    bool is_real_ = false;
    double real_ = 0;
    int64_t integer_ = 0;
};

namespace detail {
/* Evaluates x. Returns whether its elements are row-major. */
inline bool find_row_major(const array &x, const void **address) {
    int64_t strides[TARRY_MAX_RANK], dense = 1;
    check(tarry_data(x.get(), address, strides));
    const int64_t *shape = tarry_shape(x.get());
    for (int axis = x.rank(); axis--; dense *= shape[axis])
        if (shape[axis] > 1 && strides[axis] != dense)
            return false;
    return true;
}
} // namespace detail

inline void array::assign(const operand &value) & { check(tarry_copy_into(get(), value.get())); }

inline void array::set_element(const dims &index, const operand &value) & {
    check(tarry_set_element(get(), index.count(), index.data(), value.get()));
}

template <class T> const T *array::data() const & {
    if (dtype() != detail::element_dtype<T>())
        throw error(TARRY_ERROR_DTYPE, "tarry::array::data: the elements are " + dtype().name() + ", not " +
                                           tarry::dtype(detail::element_dtype<T>()).name());
    const void *address = nullptr;
    if (!detail::find_row_major(*this, &address))
        throw error(TARRY_ERROR_ARGUMENT,
                    "tarry::array::data: the elements are not row-major; take a copy(x) first");
    return static_cast<const T *>(address);
}

template <class T> T *array::data() & {
    const void *address = nullptr;
    if (tarry_sharing_of(get()) == TARRY_SHARING_NONE && !detail::find_row_major(*this, &address))
        assign(adopt(tarry_copy(get())));
    const T *elements = std::as_const(*this).template data<T>();
    if constexpr (std::is_const_v<T>) {
        return elements;
    } else {
        void *writable = nullptr;
        int64_t strides[TARRY_MAX_RANK];
        check(tarry_data_mutable(get(), &writable, strides));
        return static_cast<T *>(writable);
    }
}

} // namespace tarry
#endif
