/* Time steps through the C++ header, over the same C calls, on the current device. The arrays are small, so
 * that the host's work shows. */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <tarry/tarry.hpp>

using namespace tarry;

namespace {

constexpr int side = 16, steps = 200, rounds = 101;

void text_in_cpp(array &u) {
    u["1:-1, 1:-1"] = 0.25 * (u[":-2, 1:-1"] + u["2:, 1:-1"] + u["1:-1, :-2"] + u["1:-1, 2:"]);
}

void text_in_c(tarry_array **u) {
    tarry_array *sum = tarry_add(tarry_index(*u, ":-2, 1:-1"), tarry_index(*u, "2:, 1:-1"));
    sum = tarry_add(tarry_add(sum, tarry_index(*u, "1:-1, :-2")), tarry_index(*u, "1:-1, 2:"));
    tarry_assign_index(*u, "1:-1, 1:-1", tarry_multiply(tarry_number(0.25), sum));
}

void slices_in_cpp(array &u) {
    u(slice(1, -1)) = 0.5 * (u(slice(0, -2)) + u(slice(2, none)));
    u[0] = 1.0;
}

void slices_in_c(tarry_array **u) {
    const int64_t above[] = {0, -2, 1}, below[] = {2, TARRY_END, 1}, inner[] = {1, -1, 1},
                  top[] = {TARRY_AT(0)};
    tarry_array *sum = tarry_add(tarry_slice(*u, 3, above), tarry_slice(*u, 3, below));
    tarry_assign(*u, 3, inner, tarry_multiply(tarry_number(0.5), sum));
    tarry_assign(*u, 3, top, tarry_number(1));
}

void rows_in_cpp(array &u) { u[0] = u[1] * 0.5 + u[2]; }

void rows_in_c(tarry_array **u) {
    const int64_t rows[][3] = {{TARRY_AT(0)}, {TARRY_AT(1)}, {TARRY_AT(2)}};
    tarry_array *half = tarry_multiply(tarry_slice(*u, 3, rows[1]), tarry_number(0.5));
    tarry_assign(*u, 3, rows[0], tarry_add(half, tarry_slice(*u, 3, rows[2])));
}

void rolls_in_cpp(array &u) { u = 0.5 * (roll(u, 1, 0) + roll(u, -1, 1)); }

void rolls_in_c(tarry_array **u) {
    tarry_replace(u,
                  tarry_multiply(tarry_number(0.5), tarry_add(tarry_roll(*u, 1, 0), tarry_roll(*u, -1, 1))));
}

template <class Step> double microseconds(array &u, Step step) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < steps; i++)
        step(u);
    (void)u.scalar<float>();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
           steps;
}

/* The two take turns, so that a slow spell of the machine falls on both. */
void compare(const char *name, void in_cpp(array &), void in_c(tarry_array **)) {
    auto scoped = [in_c](array &u) {
        tarry_array *handle = u.release();
        tarry_scope scope = tarry_scope_open();
        in_c(&handle);
        tarry_scope_close(scope);
        u = array::adopt(handle);
    };
    array by_cpp = random_uniform(1, {side, side}), by_c = by_cpp;
    double cpp[rounds], c[rounds];
    for (int round = 0; round < rounds; round++) {
        cpp[round] = microseconds(by_cpp, in_cpp);
        c[round] = microseconds(by_c, scoped);
    }
    if (any(by_cpp != by_c))
        throw std::runtime_error(std::string(name) + " differs between C and C++");
    std::sort(cpp, cpp + rounds);
    std::sort(c, c + rounds);
    std::printf("%-8s %8.2f %8.2f %7.3f\n", name, c[rounds / 2], cpp[rounds / 2],
                cpp[rounds / 2] / c[rounds / 2]);
}

} // namespace

int main() try {
    std::printf("%-8s %8s %8s %7s\n", "us", "C", "C++", "ratio");
    compare("text", text_in_cpp, text_in_c);
    compare("slices", slices_in_cpp, slices_in_c);
    compare("rows", rows_in_cpp, rows_in_c);
    compare("rolls", rolls_in_cpp, rolls_in_c);
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
