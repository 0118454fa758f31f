/* The examples that reduce, against closed forms and plain C. */
#include <stb_image.h>
#include <string.h>

#include "examples/run.h"
#include "support/reference.h"

TestSuite(reducing, .init = scratch_enter, .fini = scratch_leave);

/* The number that follows these words in the report. */
static double reported(const char *words) {
    const char *place = strstr(report, words);
    cr_assert_not_null(place, "no \"%s\" in: %s", words, report);
    return strtod(place + strlen(words), NULL);
}

static void check_refuses(const char *name, const char *arguments, const char *words) {
    cr_assert_eq(run_example(name, arguments), EXIT_FAILURE, "%s", report);
    cr_assert(strstr(report, words), "%s", report);
}

static double normal_below(double x) { return erfc(-x / M_SQRT2) / 2; }

Test(reducing, option_price_agrees_with_black_and_scholes) {
    cr_assert_eq(run_example("option_price", "4000000"), 0, "%s", report);
    double upper = (log(100.0 / 105) + 0.05 + 0.2 * 0.2 / 2) / 0.2;
    double price = 100 * normal_below(upper) - 105 * exp(-0.05) * normal_below(upper - 0.2);
    /* The payoff's second moment has a closed form too. */
    double square = 100 * 100 * exp(0.2 * 0.2) * normal_below(upper + 0.2) -
                    2 * 100 * 105 * exp(-0.05) * normal_below(upper) +
                    105 * 105 * exp(-0.1) * normal_below(upper - 0.2);
    double error = sqrt((square - price * price) / 4e6);
    cr_assert_float_eq(reported("standard error "), error, error / 100, "%s", report);
    cr_assert_float_eq(reported("price "), price, 4 * error, "%s", report);
    cr_assert_eq(reported("kernels run: "), 1);
    cr_assert_lt(reported("peak bytes: "), 1 << 20);
    check_refuses("option_price", "many", "usage");
}

/* The exact solution of the plate's difference equations, as a sine series. */
static double steady_heat(int side, int row, int column) {
    double sum = 0, span = side + 1;
    for (int k = 1; k <= side; k += 2) {
        double wave = k * M_PI / span, decay = acosh(2 - cos(wave));
        sum += 2 / (span * tan(wave / 2)) * sin(wave * (column + 1)) * sinh(decay * (side - row)) /
               sinh(decay * span);
    }
    return sum;
}

Test(reducing, heat_reaches_the_steady_state) {
    enum { SIDE = 15 };
    cr_assert_eq(run_example("heat", "plate.png 15"), 0, "%s", report);
    cr_assert_leq(reported("residual "), 1e-7);
    int width, height;
    uint8_t *pixels = stbi_load("plate.png", &width, &height, NULL, 3);
    cr_assert(pixels && width == SIDE && height == SIDE);
    for (int i = 0; i < SIDE * SIDE * 3; i++) {
        double expected = 255 * fmin(fmax(3 * steady_heat(SIDE, i / 3 / SIDE, i / 3 % SIDE) - i % 3, 0), 1);
        if (fabs(pixels[i] - expected) > 0.51)
            cr_assert_fail("value %d is %d, not %g", i, pixels[i], expected);
    }
    stbi_image_free(pixels);
    check_refuses("heat", "plate.png 0", "usage");
    check_refuses("heat", "missing/plate.png 15", "missing/plate.png: cannot be written");
}

ScopedTest(reducing, quantise_scales_each_row_to_the_range_of_float8) {
    const float matrix[3][4] = {{896, -2, 35, 0.5F}, {0, 0, 0, 0}, {-0.875F, 0.25F, 0.1F, 0}};
    check_ok(tarry_save("matrix.npy", tarry_from_host(matrix, TARRY_FLOAT32, TARRY_DIMS(3, 4))));
    cr_assert_eq(run_example("quantise", "values.npy scales.npy matrix.npy"), 0, "%s", report);
    check_array(tarry_load("scales.npy"), TARRY_FLOAT32, TARRY_DIMS(3, 1), VALUES(2, 0x1p-126, 0x1p-9));
    check_array(tarry_bitcast(tarry_load("values.npy"), TARRY_FLOAT8_E4M3FN), TARRY_FLOAT8_E4M3FN,
                TARRY_DIMS(3, 4), VALUES(448, -1, 18, 0.25, 0, 0, 0, 0, -448, 128, 52, 0));
    cr_assert_float_eq(reported("relative error "), sqrt((0.5 * 0.5 + 0.8 * 0.8) / 12) / 448, 1e-6);
    check_refuses("quantise", "values.npy scales.npy missing.npy", "missing.npy");
}

Test(reducing, quantise_draws_a_matrix_when_given_none) {
    cr_assert_eq(run_example("quantise", "values.npy scales.npy"), 0, "%s", report);
    cr_assert_eq(reported("kernels run: "), 1);
    /* Rounding to 4 bits costs about 2.7% of a value, and a row's largest is about 3.4 deviations. */
    cr_assert_float_eq(reported("relative error "), 0.027 / 3.4, 0.001);
}
