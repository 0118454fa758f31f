/* Programs too large for the processor's caches, which are moved in patches and stored past the caches. */
#include <stdlib.h>

#include "support/check.h"

enum { COUNT = 1 << 21 };

static uint64_t *data, *expected;

static void start(void) {
    setenv("TARRY_THREADS", "3", 1);
    data = malloc(COUNT * sizeof *data);
    expected = malloc(COUNT * sizeof *expected);
    for (uint64_t i = 0; i < COUNT; i++)
        data[i] = i * 0x9e3779b97f4a7c15;
}

static void finish(void) {
    free(data);
    free(expected);
}

TestSuite(cpu_distant, .init = start, .fini = finish);

/* Rows start at every place in a line, and the column between them must stay as it was. */
ScopedTest(cpu_distant, rows_that_start_within_a_line_leave_their_neighbours_alone) {
    const int widths[] = {41, 1001, 5001};
    for (int w = 0; w < 3; w++) {
        int width = widths[w], rows = COUNT / 2 / width;
        for (int computed = 0; computed < 2; computed++) {
            const uint64_t *source = data + COUNT / 2;
            tarry_array *x = tarry_from_host(data, TARRY_UINT64, TARRY_DIMS(rows, width));
            tarry_array *inner = tarry_from_host(source, TARRY_UINT64, TARRY_DIMS(rows, width - 1));
            for (int i = 0; i < rows * width; i++)
                expected[i] = i % width ? source[i - i / width - 1] ^ -(uint64_t)computed : data[i];
            check_ok(tarry_assign(x, TARRY_DIMS(0, TARRY_END, 1, 1, TARRY_END, 1),
                                  computed ? tarry_bitwise_invert(inner) : inner));
            check_elements(x, TARRY_UINT64, TARRY_DIMS(rows, width), expected);
            tarry_release(x);
        }
    }
}

ScopedTest(cpu_distant, a_cast_of_an_odd_length_reaches_its_last_element) {
    enum { LENGTH = COUNT - 37 };
    const uint8_t *bytes = (const uint8_t *)data;
    for (int i = 0; i < LENGTH; i++)
        expected[i] = bytes[i];
    tarry_array *wide = tarry_cast(tarry_from_host(bytes, TARRY_UINT8, TARRY_DIMS(LENGTH)), TARRY_UINT64);
    check_ok(tarry_eval(wide));
    check_elements(wide, TARRY_UINT64, TARRY_DIMS(LENGTH), expected);
}

/* Runs of whole lines, of ragged ones, and of single elements, which is a transposition. */
ScopedTest(cpu_distant, exchanged_axes_move_every_element) {
    static const struct {
        int rows, columns, run;
    } cases[] = {{300, 200, 16},  {150, 131, 51}, {1003, 1021, 1},
                 {1024, 1024, 1}, {17, 60001, 1}, {200003, 5, 1}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        int rows = cases[c].rows, columns = cases[c].columns, run = cases[c].run;
        for (int i = 0; i < rows * columns * run; i++)
            expected[i] = data[(i / run % rows * columns + i / run / rows) * run + i % run];
        tarry_array *x = tarry_from_host(data, TARRY_UINT64, TARRY_DIMS(rows, columns, run));
        tarry_array *copy = tarry_copy(tarry_permute_dims(x, TARRY_DIMS(1, 0, 2)));
        check_ok(tarry_eval(copy));
        check_elements(copy, TARRY_UINT64, TARRY_DIMS(columns, rows, run), expected);
    }
}

ScopedTest(cpu_distant, an_update_in_place_is_applied_once) {
    enum { LENGTH = COUNT - 5 };
    tarry_array *x = tarry_from_host(data, TARRY_UINT64, TARRY_DIMS(LENGTH));
    tarry_scope scope = tarry_scope_open();
    check_ok(tarry_copy_into(x, tarry_add(x, x)));
    tarry_scope_close(scope);
    for (int i = 0; i < LENGTH; i++)
        expected[i] = 2 * data[i];
    check_elements(x, TARRY_UINT64, TARRY_DIMS(LENGTH), expected);
}
