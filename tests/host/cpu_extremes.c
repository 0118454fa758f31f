/* Extremes and their places on the CPU, wherever they fall among its vectors, windows and blocks. */
#include <math.h>
#include <stdlib.h>

#include "support/check.h"

enum { MOST = 1 << 17 };

/* Row r has one value unlike the rest, at place r * step, and the last row has it last. */
static void check_odd_one_out(int points, float usual, float odd, bool is_least, bool is_greatest) {
    static float data[MOST], least[MOST], greatest[MOST];
    static int64_t least_places[MOST], greatest_places[MOST];
    int step = points * points / MOST + 1, rows = points / step;
    for (int row = 0; row < rows; row++) {
        int place = row == rows - 1 ? points - 1 : row * step;
        for (int i = 0; i < points; i++)
            data[row * points + i] = i == place ? odd : usual;
        least[row] = is_least ? odd : usual;
        greatest[row] = is_greatest ? odd : usual;
        least_places[row] = odd == usual ? 0 : is_least ? place : !place;
        greatest_places[row] = odd == usual ? 0 : is_greatest ? place : !place;
    }
    tarry_array *x = tarry_from_host(data, TARRY_FLOAT32, TARRY_DIMS(rows, points));
    check_elements(tarry_min(x, TARRY_DIMS(1), false), TARRY_FLOAT32, TARRY_DIMS(rows), least);
    check_elements(tarry_max(x, TARRY_DIMS(1), false), TARRY_FLOAT32, TARRY_DIMS(rows), greatest);
    check_elements(tarry_argmin(x, TARRY_DIMS(1), false), TARRY_INT64, TARRY_DIMS(rows), least_places);
    check_elements(tarry_argmax(x, TARRY_DIMS(1), false), TARRY_INT64, TARRY_DIMS(rows), greatest_places);
}

ScopedTest(cpu_extremes, one_value_decides_wherever_it_lies_and_whatever_its_sign) {
    const int lengths[] = {7, 32, 33, 63, 64, 65, 129, 301, 4099, 20001};
    const float rising[][2] = {{1, 2}, {-2, -1}, {-1, 1}, {-0.0F, 0.0F}, {-INFINITY, INFINITY}};
    for (size_t n = 0; n < sizeof lengths / sizeof *lengths; n++) {
        for (size_t k = 0; k < sizeof rising / sizeof *rising; k++) {
            check_odd_one_out(lengths[n], rising[k][0], rising[k][1], false, true);
            check_odd_one_out(lengths[n], rising[k][1], rising[k][0], true, false);
        }
        for (int signs = 0; signs < 4; signs++)
            check_odd_one_out(lengths[n], signs & 1 ? 1 : -1, signs & 2 ? NAN : -NAN, true, true);
    }
}

/* As signed integers, the bits of a negative NaN or of the least number lie between those of the others. */
ScopedTest(cpu_extremes, negative_values_are_found_among_both_signs) {
    float data[2][40];
    for (int i = 0; i < 40; i++)
        data[0][i] = data[1][i] = i % 2 ? 1 : -1;
    data[0][7] = -NAN;
    data[1][7] = -2;
    tarry_array *x = tarry_from_host(data, TARRY_FLOAT32, TARRY_DIMS(2, 40));
    check_array(tarry_max(x, TARRY_DIMS(1), false), TARRY_FLOAT32, TARRY_DIMS(2), VALUES(NAN, 1));
    check_array(tarry_min(x, TARRY_DIMS(1), false), TARRY_FLOAT32, TARRY_DIMS(2), VALUES(NAN, -2));
}

/* Against a plain loop over the view's elements, along each axis and over both. */
static void check_view(const tarry_array *view, int rows, int columns) {
    static int32_t values[MOST];
    static int64_t places[MOST], sums[MOST];
    check_ok(tarry_to_host(view, TARRY_INT32, values, sizeof values));
    for (int axis = 0; axis < 3; axis++) {
        int results = (int[]){columns, rows, 1}[axis], points = rows * columns / results;
        int64_t step = axis ? 1 : columns;
        for (int r = 0; r < results; r++) {
            const int32_t *row = values + (axis ? r * points : r);
            places[r] = sums[r] = 0;
            for (int i = 0; i < points; i++) {
                places[r] = row[i * step] > row[places[r] * step] ? i : places[r];
                sums[r] += row[i * step];
            }
        }
        const int64_t axes[] = {axis % 2, 1};
        int count = axis == 2 ? 2 : 1;
        check_elements(tarry_reshape(tarry_argmax(view, count, axes, false), TARRY_DIMS(results)),
                       TARRY_INT64, TARRY_DIMS(results), places);
        check_elements(
            tarry_reshape(tarry_sum(tarry_cast(view, TARRY_INT64), count, axes, false), TARRY_DIMS(results)),
            TARRY_INT64, TARRY_DIMS(results), sums);
    }
}

ScopedTest(cpu_extremes, the_first_of_equals_wins_in_cut_reversed_and_transposed_views) {
    static uint8_t data[MOST];
    for (uint64_t i = 0; i < MOST; i++)
        data[i] = (uint8_t)(i * i * 0x9e3779b97f4a7c15 >> 57);
    const tarry_dtype each_size[] = {TARRY_UINT8, TARRY_INT16, TARRY_FLOAT32, TARRY_INT64};
    const int widths[] = {5, 40, 700, 3001};
    for (int k = 0; k < 4 * 4; k++) {
        int columns = widths[k % 4], rows = MOST / 2 / columns;
        tarry_array *x =
            tarry_cast(tarry_from_host(data, TARRY_UINT8, TARRY_DIMS(rows, columns)), each_size[k / 4]);
        check_ok(tarry_eval(x));
        check_view(x, rows, columns);
        check_view(tarry_slice_axis(x, 1, 1, TARRY_END, 1), rows, columns - 1);
        check_view(tarry_flip(x, TARRY_DIMS(0, 1)), rows, columns);
        check_view(tarry_flip(x, TARRY_DIMS(1)), rows, columns);
        check_view(tarry_permute_dims(x, TARRY_DIMS(1, 0)), columns, rows);
    }
}
