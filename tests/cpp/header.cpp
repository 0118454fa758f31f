/* The C++ header, as its users would write. It is one translation unit, since each takes seconds to compile.
 */
#include <complex>
#include <criterion/criterion.h>
#include <sstream>
#include <tarry/tarry.hpp>
#include <thread>

using namespace tarry;
using numbers = std::vector<double>;
using extents = std::vector<int64_t>;

#define check_values(x, ...) \
    cr_assert((x).to_vector<double>() == (numbers{__VA_ARGS__}), "%s", text_of(x).c_str())

#define check_throws(expected, words, ...)                                                           \
    do {                                                                                             \
        std::string message;                                                                         \
        cr_assert_eq(status_thrown([&] { __VA_ARGS__; }, message), expected, "%s", message.c_str()); \
        cr_assert_neq(message.find(words), std::string::npos, "%s", message.c_str());                \
    } while (0)

static std::string text_of(const array &x) {
    std::ostringstream out;
    out << x;
    return out.str();
}

template <class Action> static tarry_status status_thrown(Action action, std::string &message) {
    try {
        action();
    } catch (const error &e) {
        message = e.what();
        return e.status();
    }
    return TARRY_OK;
}

/* [[0 1 2] [3 4 5]] */
static array counting() { return array(std::vector<int>{0, 1, 2, 3, 4, 5}, {2, -1}); }

/* Writes that would be lost, and arguments that would be misread, do not compile. */
using selected = decltype(std::declval<array &>()[0]);
static_assert(std::is_assignable_v<selected, int> && !std::is_assignable_v<selected &, int>);
static_assert(!std::is_assignable_v<selected &, selected> && !std::is_assignable_v<array, array>);
static_assert(!std::is_assignable_v<decltype(std::declval<const array &>()[0]), array>);
static_assert(!std::is_convertible_v<int, dtype> && !std::is_convertible_v<double, dims>);
static_assert(!std::is_convertible_v<int, quantile_method> && !std::is_convertible_v<bool, linalg_flags>);
static_assert(!std::is_convertible_v<bool, axis_number> && !std::is_convertible_v<dtype, flag>);
static_assert(!std::is_convertible_v<decltype(TARRY_FFT_ORTHO), dims>);
static_assert(!std::is_convertible_v<decltype(TARRY_BORDER_WRAP), operand>);
template <class A, class B, class = void> constexpr bool has_comma = false;
template <class A, class B> constexpr bool has_comma<A, B, std::void_t<decltype(A(), B())>> = true;
static_assert(!has_comma<subscript, subscript> && !has_comma<int, subscript> && !has_comma<subscript, int>);
static_assert(std::is_nothrow_move_constructible_v<array> && sizeof(array) == sizeof(void *));

Test(cpp, a_copy_is_a_value_and_a_move_leaves_nothing) {
    array a = {1, 2}, b = a;
    b[0] = 9;
    check_values(a, 1, 2);
    array c = std::move(b), d = b; // NOLINT(*move, *Move): what is left is under test
    check_values(c, 9, 2);
    cr_assert(!d.has_value());
    check_throws(TARRY_ERROR_ARGUMENT, "moved from", d + 1);
    a = c = d;
    cr_assert_eq(tarry_stats(TARRY_STAT_BYTES_IN_USE), 0);
}

Test(cpp, an_array_outlives_a_scope_of_c) {
    tarry_scope scope = tarry_scope_open();
    array kept = counting() + 1, shared = array::retain(tarry_ones(TARRY_DIMS(1), TARRY_INT8));
    check(tarry_scope_close(scope));
    check_values(kept[1] + shared, 5, 6, 7);
}

Test(cpp, operators_are_numpys) {
    array x = {-3, 4};
    check_values(stack({+x, -x, ~x, x + 1, 1 - x, x * x, x / 2, x % 3}), -3, 4, 3, -4, 2, -5, -2, 5, 4, -3, 9,
                 16, -1.5, 2, 0, 1);
    check_values(stack({x & 6, x | 1, x ^ 1, x << 1, x >> 1}), 4, 4, -3, 5, -4, 5, -6, 8, -2, 2);
    check_values(stack({x<4, x <= 4, x> - 3, x >= -3, x == 4, x != 4, !x, x < 0 && x, x < 0 || x > 9}), 1, 0,
                 1, 1, 0, 1, 1, 1, 0, 1, 1, 0, 0, 0, 1, 0, 1, 0);
    cr_assert(bool(all(x != 0) && !any(x > 4)));
    check_throws(TARRY_ERROR_SHAPE, "2 elements", if (x > 0) x = -x);
}

Test(cpp, numbers_are_weak) {
    enum { TWO = 2 };
    array x = {1.0f, 2.0f}, bytes = ones(2, uint8);
    cr_assert((x * 0.5 + TWO).dtype() == float32 && (bytes + size_t{1}).dtype() == TARRY_UINT8);
    cr_assert((std::complex<double>(0, 1) * x)[1].scalar<std::complex<float>>() == std::complex<float>(0, 2));
    cr_assert_eq((zeros({}, uint64) + UINT64_MAX).scalar<uint64_t>(), UINT64_MAX);
    check_throws(TARRY_ERROR_OVERFLOW, "tarry_add: 256 does not fit in uint8", bytes + 256);
}

Test(cpp, every_row_of_the_tables_is_a_function) {
#define ADDRESS(number, constant, name, ...) (void)&tarry::name;
    TARRY_OPS(ADDRESS)
    array x = counting();
    check_values(where(x > 2, fmod(x, 2), clip(x, 1, 9)), 1, 1, 2, 1, 0, 1);
    check_values(concat({sum(x, 0), max(x, -1), sum(x, {0, 1}, true)[0], argmax(x).reshape(1)}), 3, 5, 7, 2,
                 5, 15, 5);
    cr_assert_eq(sqrt(4.0) + abs(-1), 3, "numbers alone still go to the C library");
}

Test(cpp, indexing_reads) {
    const array x = counting();
    check_values(x(whole, -1), 2, 5);
    check_values(x(1, slice(none, none, -2)), 5, 3);
    check_values(x[std::string("::-1, 1:")], 4, 5, 1, 2);
    check_values(x[x % 2 == 1], 1, 3, 5);
    check_values(x[array({-1})], 3, 4, 5);
    cr_assert(x(newaxis, ellipsis, size_t{0}).shape() == (extents{1, 2}) && x[1][2].scalar<int>() == 5);
    check_values(x[1][slice(1, SIZE_MAX)], 4, 5);
    check_throws(TARRY_ERROR_INDEX, "out of range", x[SIZE_MAX]);
    check_throws(TARRY_ERROR_INDEX, "index 2 is out of range", x[2]);
    check_throws(TARRY_ERROR_INDEX, "index -4 is out of range", array variable = x; variable(0, -4) + 1);
}

Test(cpp, indexing_assigns) {
    array x = counting();
    x(whole, 0) = array{7, 8};
    x["0, 1:"] *= 10;
    x[1][-1] = x[1][1] = -1;
    check_values(x, 7, 10, 20, 8, -1, -1);
    x["1:"][0][x[1] < 0] = 0;
    x[x < 0] = 5;
    x[array({0})] += 1;
    check_values(x, 8, 11, 21, 8, 0, 0);
    auto first = x[0];
    auto positive = x[x > 10];
    x[0] = x[1];
    x[1] = first;
    check_values(x, 8, 0, 0, 8, 11, 21);
    check_values(concat({positive, first}), 11, 21, 8, 11, 21);
    check_throws(TARRY_ERROR_SHAPE, "tarry_assign", x[0] = array{1, 2});
}

Test(cpp, selections_and_operands_outlive_the_expressions_that_made_them) {
    array x = counting();
    char text[] = "0";
    auto first = x[text];
    text[0] = '1';
    auto at = [&x](int i, int j) { return x[i][j]; };
    at(1, 0) = 9;
    check_values(concat({first, x[text]}), 0, 1, 2, 9, 4, 5);

    auto of_local = [] {
        array local = counting();
        return local[0];
    };
    check_values(of_local()[slice(1, none)], 1, 2);
    check_throws(TARRY_ERROR_ARGUMENT, "released", of_local() = 1);

    const operand &temporary = x[0] + 1, &variable = x;
    x = x[1];
    check_values(temporary + variable, 10, 6, 8);
}

Test(cpp, threads_share_a_selection_that_has_not_been_read) {
    array x = counting();
    for (int round = 0; round < 20; round++) {
        const auto row = x[1];
        std::thread other([&row] { cr_expect_eq(row.size(), 3); });
        cr_expect_eq(row.size(), 3);
        other.join();
    }
}

Test(cpp, a_compound_assignment_does_not_drop_fractions) {
    array x = counting();
    check_throws(TARRY_ERROR_DTYPE, "float64 to int32", x /= 2);
    check_throws(TARRY_ERROR_DTYPE, "float64 to int32", x[0] *= 0.5);
    x += ones(3, int64);
    check_values(x, 1, 2, 3, 4, 5, 6);
}

Test(cpp, increments_write_to_a_variable_or_a_selection) {
    array x = counting();
    check_values(x++, 0, 1, 2, 3, 4, 5);
    check_values(++x, 2, 3, 4, 5, 6, 7);
    x(0, 0)++, ++x[0][1], x[1]--, --x["1, 2:"];
    check_values(x--, 3, 4, 4, 4, 5, 5);
    check_values(--x, 1, 2, 2, 2, 3, 3);
}

Test(cpp, a_compound_assignment_keeps_the_dtype_and_writes_through) {
    float memory[2][2] = {{1, 2}, {3, 4}};
    device_scope on_cpu("cpu");
    array x = wrap(&memory[0][0], {2, 2}, "cpu");
    x += ones(2, float64);
    x[1][0] -= 4;
    cr_assert(x.dtype() == float32 && memory[0][0] == 2 && memory[1][0] == 0 && x.data<float>() == memory[0]);
    check_throws(TARRY_ERROR_DTYPE, "float32, not int32", x.data<int>());
    array turned = transpose(array{{2.0F, 3.0F}, {0.0F, 5.0F}});
    const tarry_array *handle = turned.get();
    check_throws(TARRY_ERROR_ARGUMENT, "not row-major", std::as_const(turned).data<float>());
    cr_assert(turned.data<const float>()[1] == 0 && turned.get() == handle);
    turned.set_element({1, -1}, 7);
    cr_assert(std::as_const(turned).data<float>()[3] == 7 && turned.get_element<int>({-1, 1}) == 7);
}

Test(cpp, elements_come_from_and_go_to_vectors_and_ranges) {
    const short values[] = {1, -2, 0, 4};
    array x(values, values + 4), square(values, {2, 2});
    cr_assert(x.dtype() == int16 && x.rank() == 1 && square.shape(-1) == 2 && square.size() == 4);
    std::vector<bool> truth = x.to_vector<bool>();
    check_values(array(truth), 1, 1, 0, 1);
    cr_assert(array(truth).dtype() == bool_ && array(numbers{}).to_vector<long>().empty());
    float out[4];
    square.to_host(out, out + 4);
    cr_assert_eq(out[1], -2);
    cr_assert(text_of(square) == "[[ 1 -2]\n [ 0  4]]");
    check_throws(TARRY_ERROR_ARGUMENT, "needs 16 bytes", x.to_host(out, out + 3));
    check_throws(TARRY_ERROR_SHAPE, "cannot reshape", array(numbers{1, 2}, {3}));
    check_throws(TARRY_ERROR_INDEX, "axis 1", x.shape(1));
}

Test(cpp, functions_take_numpys_defaults) {
    array x = {3.0, 1.0, 3.0};
    cr_assert(arange(3).dtype() == int64 && arange(0, 1, 0.5).dtype() == float64 &&
              full(2, true).dtype() == bool_);
    check_values(
        concat({arange(1, 3, TARRY_FLOAT32), linspace(0, 1, 3), eye(2)[1], full_like(x[0], 7).reshape(1)}), 1,
        2, 0, 0.5, 1, 0, 1, 7);
    check_values(concat({pad(x, {1, 0}), pad_border(x, {0, 1}, TARRY_BORDER_REFLECT), roll(x, 1, 0)}), 0, 3,
                 1, 3, 3, 1, 3, 1, 3, 3, 1);
    check_values(concat(std::vector<array>{sort(x), unique(x), cumulative_sum(x, 0)}), 1, 3, 3, 1, 3, 3, 4,
                 7);
    check_values(pad(flip(array{{1, 2}, {3, 4}}), {0, 1}), 4, 3, 0, 2, 1, 0, 0, 0, 0);
    cr_assert(squeeze(array({1, 2}, {1, 2, 1})).shape() == extents{2});
    check_throws(TARRY_ERROR_SHAPE, "rows differ", array({{1, 2}, {3}}));
    auto [values, indices] = top_k(x, 2);
    eval(values, indices);
    check_values(put(x, {indices}, 0, values, TARRY_COMBINE_ADD), 6, 1, 6);
    check_values(stack({median(x), stdev(x["1:"])}), 3, 1);
}

Test(cpp, matrices_are_multiplied_and_factored) {
    array a(numbers{4, 2, 2, 2}, {2, 2}), b = {8.0, 6.0};
    auto near = [](const array &x, const array &y) {
        return x.shape() == y.shape() && all(abs(x - y) < 1e-12);
    };
    check_values(stack({matmul(a, b), vecdot(a, b), tensordot(a, b, 1, 0), einsum("ij,j", {a, b})}), 44, 28,
                 44, 28, 44, 28, 44, 28);
    check_values(concat({convolve(b, a[0]), correlate(b, a[0])}), 32, 40, 12, 44);
    for (const array &x : {solve(a, b), lstsq(a, b).x, matmul(inv(a), b), matmul(pinv(a, 1e-9), b)})
        cr_assert(near(x, {1.0, 2.0}));
    auto [q, r] = qr(a);
    auto [u, s, vh] = svd(a);
    auto [values, vectors] = eigh(a);
    cr_assert(near(matmul(q, r), a) && near(matmul(u * s, vh), a) &&
              near(matmul(a, vectors), vectors * values));
    cr_assert(near(svdvals(a), flip(eigvalsh(a), 0)) && near(exp(slogdet(a).logarithm), det(a)));
    check_values(stack({matrix_rank(a), matrix_rank(a, 0.5), vector_norm(b), cholesky(a)(1, 0)}), 2, 1, 10,
                 1);
    check_throws(TARRY_ERROR_LINALG, "singular", inv(ones({2, 2})));
}

Test(cpp, transforms_take_the_last_axis_unless_told) {
    array x(numbers{1, 2, 3, 5}, {2, 2});
    check_values(real(stack({fft(x), fft(x, 0), rfft(x, all_axes)})), 3, -1, 8, -2, 4, 7, -2, -3, 11, -3, -5,
                 1);
    check_values(irfft(rfft(x[0], 0, 4), 0, 4), 1, 2, 0, 0);
    check_values(fftshift(fftfreq(4)), -0.5, -0.25, 0, 0.25);
    check_throws(TARRY_ERROR_ARGUMENT, "over 2 axes was given 1 lengths", ifft(x, all_axes, 4));
}

Test(cpp, a_long_loop_needs_no_scope) {
    auto relax = [](array u, const operand &last) {
        u = u + last;
        for (int step = 0; step < 500; step++)
            u = 0.5 * u + step;
        return u + last;
    };
    cr_assert_eq(relax(arange(1000), -0.25)[-1].scalar<double>(), 995.75);
    cr_assert_leq(tarry_stats(TARRY_STAT_PEAK_BYTES), 4 * 8000);
}

Test(cpp, devices_and_streams_are_restored_even_by_an_exception) {
    device first = device::current();
    tarry_stream *usual = stream::current().get();
    event start, end;
    check_throws(TARRY_ERROR_SHAPE, "(2,) and (3,)", {
        stream_scope on_own{stream()};
        start.record();
        device_scope on_cpu("cpu");
        cr_assert(zeros(1).device() == "cpu" && stream::current(first).get() != usual);
        zeros(2) + zeros(3);
    });
    cr_assert(device::current() == first && stream::current().get() == usual &&
              tarry_last_status() == TARRY_OK);
    stream other, same = other; // NOLINT(*copy-initialization): the copy is under test
    same.wait(start);
    end.record(same);
    cr_assert(elapsed(start, end) >= 0 && end.query() && same.get() == other.get());
    check_throws(TARRY_ERROR_ARGUMENT, "tpu", device("tpu"));
}
