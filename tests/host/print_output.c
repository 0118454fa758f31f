/* Printing, as it meets the process's standard output and locale. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"
#include "support/scratch.h"

TestSuite(print_output, .init = scratch_enter, .fini = scratch_leave);

static void check_printed(const char *expected) {
    char printed[64];
    cr_assert(freopen("out", "w", stdout));
    check_ok(tarry_print(tarry_from_host((double[]){0.1, 2.25}, TARRY_FLOAT64, TARRY_DIMS(2))));
    scratch_read("out", printed, sizeof printed);
    cr_assert_str_eq(printed, expected);
}

ScopedTest(print_output, ends_with_a_newline) { check_printed("[0.1  2.25]\n"); }

ScopedTest(print_output, reports_a_full_device) {
    cr_assert(freopen("/dev/full", "w", stdout));
    check_fails(tarry_print(tarry_int(1)), TARRY_ERROR_IO, "tarry_print: cannot write to standard output");
}

ScopedTest(print_output, ignores_a_decimal_comma) {
    /* A bare system has no such locale, so one is compiled here. localedef warns of the missing categories.
     */
    const char *characters =
        "<code_set_name> ASCII\n<escape_char> /\nCHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n";
    const char *numbers =
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n";
    scratch_write("characters", characters, strlen(characters));
    scratch_write("numbers", numbers, strlen(numbers));
    cr_assert_neq(system("localedef --force --quiet -f ./characters -i ./numbers ./comma"), -1);
    setenv("LOCPATH", ".", 1);
    cr_assert(setlocale(LC_NUMERIC, "comma"));
    cr_assert_str_eq(localeconv()->decimal_point, ",");
    check_printed("[0.1  2.25]\n");
}
