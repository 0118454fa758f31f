/* Any file is either refused as a bad format, or loads as an array that survives being saved and loaded. */
#include <string.h>
#include <sys/mman.h>
#include <tarry/tarry.h>
#include <unistd.h>

#include "fuzz.h"

static int file;
static char path[32];

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    setenv("TARRY_DEVICE", "cpu", 1);
    file = memfd_create("input", 0);
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    return 0;
}

/* Nearly every change to a dictionary would spoil the length before it. So an input that starts with one
 * is given the right preamble, as if its first line were the header. Other inputs are whole files. */
static void write_input(const uint8_t *data, size_t size) {
    const uint8_t *line_end = size && data[0] == '{' ? memchr(data, '\n', size) : NULL;
    size_t length = line_end ? (size_t)(line_end + 1 - data) : 0;
    const uint8_t preamble[] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, (uint8_t)length, (uint8_t)(length >> 8)};
    ssize_t start = line_end ? sizeof preamble : 0;
    REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, preamble, (size_t)start, 0) == start);
    REQUIRE(pwrite(file, data, size, start) == (ssize_t)size);
}

static void *elements_of(const tarry_array *x, size_t bytes) {
    void *elements = malloc(bytes + 1);
    REQUIRE(elements && tarry_to_host(x, tarry_dtype_of(x), elements, bytes) == TARRY_OK);
    return elements;
}

static void check_round_trip(const tarry_array *x, size_t file_bytes) {
    size_t bytes = (size_t)tarry_size(x) * (size_t)tarry_dtype_size(tarry_dtype_of(x));
    REQUIRE(bytes < file_bytes);
    REQUIRE(tarry_save(path, x) == TARRY_OK);
    tarry_array *again = tarry_load(path);
    REQUIRE(again && tarry_dtype_of(again) == tarry_dtype_of(x) && tarry_rank(again) == tarry_rank(x));
    for (int axis = 0; axis < tarry_rank(x); axis++)
        REQUIRE(tarry_shape(again)[axis] == tarry_shape(x)[axis]);
    void *before = elements_of(x, bytes), *after = elements_of(again, bytes);
    REQUIRE(memcmp(before, after, bytes) == 0);
    free(before);
    free(after);
    tarry_release(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    write_input(data, size);
    tarry_clear_error();
    tarry_array *x = tarry_load(path);
    if (x)
        check_round_trip(x, size);
    else
        REQUIRE(tarry_last_status() == TARRY_ERROR_FORMAT && strstr(tarry_last_error(), path));
    tarry_release(x);
    return 0;
}
