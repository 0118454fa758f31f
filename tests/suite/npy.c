/* The contents of .npy files. The expected bytes are those of np.save in NumPy 2.4. */
#include <stdio.h>
#include <string.h>

#include "support/check.h"
#include "support/scratch.h"

TestSuite(npy, .init = scratch_enter, .fini = scratch_leave);

#define BYTES(literal) (literal), sizeof(literal) - 1
#define HEADER(descr, order, shape) "{'descr': " descr ", 'fortran_order': " order ", 'shape': " shape ", }"

/* A file whose dictionary is padded so that the elements start at `start`. Returns its length. */
static size_t compose(char file[1024], int version, int start, const char *dictionary, const char *elements,
                      size_t bytes) {
    int prefix = version == 1 ? 10 : 12, length = start - prefix;
    snprintf(file, 1024, "\x93NUMPY%c%c%c%c%c%c", version, 0, length & 0xFF, length >> 8, 0, 0);
    snprintf(file + prefix, (size_t)length + 1, "%-*s\n", length - 1, dictionary);
    memcpy(file + start, elements, bytes);
    return (size_t)start + bytes;
}

static tarry_array *load_version(int version, const char *dictionary, const char *elements, size_t bytes) {
    char file[1024];
    scratch_write("in.npy", file, compose(file, version, 320, dictionary, elements, bytes));
    return tarry_load("in.npy");
}

static tarry_array *load(const char *dictionary, const char *elements, size_t bytes) {
    return load_version(1, dictionary, elements, bytes);
}

static void check_saved(const tarry_array *x, int start, const char *dictionary, const char *elements,
                        size_t bytes) {
    char expected[1024], actual[1024];
    size_t length = compose(expected, 1, start, dictionary, elements, bytes);
    check_ok(tarry_save("out", x));
    cr_assert_eq(scratch_read("out", actual, sizeof actual), length, "%s", dictionary);
    cr_assert(memcmp(actual, expected, length) == 0, "%s", dictionary);
}

static const struct {
    tarry_dtype dtype;
    const char *descr;
} codes[] = {{TARRY_BOOL, "|b1"},      {TARRY_INT8, "|i1"},       {TARRY_INT16, "<i2"},
             {TARRY_INT32, "<i4"},     {TARRY_INT64, "<i8"},      {TARRY_UINT8, "|u1"},
             {TARRY_UINT16, "<u2"},    {TARRY_UINT32, "<u4"},     {TARRY_UINT64, "<u8"},
             {TARRY_FLOAT16, "<f2"},   {TARRY_FLOAT32, "<f4"},    {TARRY_FLOAT64, "<f8"},
             {TARRY_COMPLEX64, "<c8"}, {TARRY_COMPLEX128, "<c16"}};

ScopedTest(npy, saves_and_loads_every_dtype_of_the_format) {
    const char *element = "\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20";
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) {
        tarry_dtype dtype = codes[i].dtype;
        char dictionary[128];
        snprintf(dictionary, sizeof dictionary, HEADER("'%s'", "False", "(1,)"), codes[i].descr);
        check_saved(tarry_from_host(element, dtype, TARRY_DIMS(1)), 128, dictionary, element,
                    tarry_dtype_size(dtype));
        check_elements(tarry_load("out"), dtype, TARRY_DIMS(1), element);
    }
}

ScopedTest(npy, saves_a_pending_view_in_row_major_order) {
    tarry_array *x = tarry_from_host((int16_t[]){0, 3, 1, 4, 2, 5}, TARRY_INT16, TARRY_DIMS(3, 2));
    check_saved(tarry_permute_dims(tarry_add(x, tarry_int(1)), TARRY_DIMS(1, 0)), 128,
                HEADER("'<i2'", "False", "(2, 3)"), BYTES("\1\0\2\0\3\0\4\0\5\0\6\0"));
}

ScopedTest(npy, saves_and_loads_rank_zero_and_empty_arrays) {
    check_saved(tarry_float(1.5), 128, HEADER("'<f8'", "False", "()"), BYTES("\0\0\0\0\0\0\xF8?"));
    check_array(tarry_load("out"), TARRY_FLOAT64, 0, NULL, VALUES(1.5));
    check_saved(tarry_zeros(TARRY_DIMS(3, 0, 5), TARRY_FLOAT32), 128, HEADER("'<f4'", "False", "(3, 0, 5)"),
                BYTES(""));
    check_shape(tarry_load("out"), TARRY_FLOAT32, TARRY_DIMS(3, 0, 5));
}

ScopedTest(npy, pads_a_long_header_as_numpy_does) {
    const int64_t ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    check_saved(tarry_from_host("a", TARRY_UINT8, 14, ones), 128,
                HEADER("'|u1'", "False", "(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)"), BYTES("a"));
    check_saved(tarry_from_host("a", TARRY_UINT8, 15, ones), 192,
                HEADER("'|u1'", "False", "(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)"), BYTES("a"));
}

ScopedTest(npy, loads_every_format_version) {
    for (int version = 1; version <= 3; version++)
        check_array(load_version(version, HEADER("'|i1'", "False", "(2,)"), BYTES("\7\xFF")), TARRY_INT8,
                    TARRY_DIMS(2), VALUES(7, -1));
    check_fails(load_version(4, "{}", BYTES("")), TARRY_ERROR_FORMAT, "unknown format version 4.0");
}

ScopedTest(npy, loads_fortran_order) {
    check_array(load(HEADER("'|u1'", "True", "(2, 3, 2)"), BYTES("\0\1\2\3\4\5\6\7\10\11\12\13")),
                TARRY_UINT8, TARRY_DIMS(2, 3, 2), VALUES(0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11));
}

ScopedTest(npy, loads_big_endian_numbers_part_by_part) {
    check_array(load(HEADER("'>i4'", "False", "(2,)"), BYTES("\0\0\1\2\xFF\xFF\xFF\xFE")), TARRY_INT32,
                TARRY_DIMS(2), VALUES(258, -2));
    check_array(load(HEADER("'>c8'", "False", "()"), BYTES("\x3F\x80\0\0\xC0\0\0\0")), TARRY_COMPLEX64, 0,
                NULL, VALUES(1, -2));
}

ScopedTest(npy, loads_headers_from_other_writers) {
    check_array(load("{\"shape\":(1L,2L),\"fortran_order\":False,\"descr\":\"u1\"}", BYTES("\5\6 and more")),
                TARRY_UINT8, TARRY_DIMS(1, 2), VALUES(5, 6));
}

ScopedTest(npy, names_what_is_wrong_with_a_header) {
    static const char *const cases[][2] = {
        {HEADER("'|O'", "False", "(1,)"), "tarry_load: in.npy holds Python objects"},
        {HEADER("[('a', '<i4'), ('b', '<f8')]", "False", "(1,)"), "structured"},
        {HEADER("'<U3'", "False", "(1,)"), "strings"},
        {HEADER("'<M8[ns]'", "False", "(1,)"), "dates"},
        {HEADER("'<f16'", "False", "(1,)"), "unsupported type '<f16'"},
        {HEADER("'<f1'", "False", "(1,)"), "unsupported type '<f1'"},
        {HEADER("''", "False", "(1,)"), "unsupported type ''"},
        {HEADER("4", "False", "(1,)"), "expected a dtype"},
        {HEADER("'<f4'", "0", "(1,)"), "True or False"},
        {HEADER("'<f4'", "False", "3"), "a tuple"},
        {HEADER("'<f4'", "False", "(-1,)"), "an extent"},
        {HEADER("'<f4'", "False", "(1 2)"), "an extent"},
        {HEADER("'<f4'", "False", "(99999999999999999999,)"), "fits 64 bits"},
        {HEADER("'<f4'", "False", "(4294967296, 4294967296)"), "too large"},
        {HEADER("'<f4'", "False", "(1000000000000000,)"), "needs 4000000000000000 bytes, but 0 follow"},
        {HEADER("'<f4'", "False", "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)"),
         "more than 32 axes"},
        {HEADER("'<f4'", "False", "(0,)") " x", "only spaces"},
        {"{'descr': '<f4', 'shape': ()}", "all of the keys"},
        {"{'descr': '<f4' 'shape': ()}", "',' or '}'"},
        {"{'colour': 1}", "the key"},
        {"{'descr", "the key"},
        {"", "a dictionary"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        check_fails(load(cases[i][0], BYTES("")), TARRY_ERROR_FORMAT, cases[i][1]);
    cr_assert_eq(tarry_stats(TARRY_STAT_PEAK_BYTES), 0);
}

ScopedTest(npy, refuses_a_file_cut_at_any_length) {
    char file[1024];
    size_t whole = compose(file, 2, 128, HEADER("'<u2'", "False", "(2,)"), BYTES("abcd"));
    for (size_t length = 0; length < whole; length++) {
        scratch_write("in.npy", file, length);
        check_fails(tarry_load("in.npy"), TARRY_ERROR_FORMAT, "in.npy is truncated");
    }
}

ScopedTest(npy, refuses_a_file_whose_newlines_were_converted) {
    char file[1024];
    size_t length = compose(file, 1, 128, HEADER("'<u2'", "False", "(2,)"), BYTES("\nabcd"));
    file[127] = '\r';
    scratch_write("in.npy", file, length);
    check_fails(tarry_load("in.npy"), TARRY_ERROR_FORMAT, "copied as text");
}

ScopedTest(npy, refuses_other_files) {
    scratch_write("a", BYTES("plain text, no more"));
    check_fails(tarry_load("a"), TARRY_ERROR_FORMAT, "a is not a .npy file");
    scratch_write("a", BYTES("PK\3\4 and an archive"));
    check_fails(tarry_load("a"), TARRY_ERROR_FORMAT, ".npz");
    scratch_write("a", BYTES("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"));
    check_fails(tarry_load("a"), TARRY_ERROR_FORMAT, "header of 4294967295 bytes");
}

ScopedTest(npy, refuses_to_save_dtypes_that_the_format_lacks) {
    check_fails(tarry_save("out", tarry_zeros(0, NULL, TARRY_BFLOAT16)), TARRY_ERROR_DTYPE,
                "tarry_save: the .npy format has no bfloat16");
    check_fails(tarry_save("out", tarry_zeros(0, NULL, TARRY_FLOAT8_E4M3FN)), TARRY_ERROR_DTYPE,
                "float8_e4m3fn");
    check_fails(tarry_save("out", tarry_zeros(0, NULL, TARRY_FLOAT8_E5M2)), TARRY_ERROR_DTYPE, "float8_e5m2");
    check_fails(tarry_load("out"), TARRY_ERROR_IO, "cannot open out: No such file");
}

Test(npy, leaves_the_caller_one_handle_to_release) {
    tarry_array *x = load(HEADER("'|u1'", "True", "(40, 0)"), BYTES(""));
    check_shape(x, TARRY_UINT8, TARRY_DIMS(40, 0));
    tarry_release(x);
    x = load(HEADER("'|u1'", "True", "(2, 2)"), BYTES("abcd"));
    cr_assert_gt(tarry_stats(TARRY_STAT_BYTES_IN_USE), 0);
    tarry_release(x);
    check_ok(tarry_synchronize());
    cr_assert_eq(tarry_stats(TARRY_STAT_BYTES_IN_USE), 0);
}
