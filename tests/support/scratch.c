/* A folder of its own for a test that makes files. */
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[] = "/tmp/tarry-test-XXXXXX";

void scratch_enter(void) { cr_assert(mkdtemp(folder) && chdir(folder) == 0, "cannot enter %s", folder); }

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

void scratch_leave(void) { nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

void scratch_write(const char *path, const void *data, size_t bytes) {
    FILE *file = fopen(path, "wb");
    cr_assert(file && fwrite(data, 1, bytes, file) == bytes && fclose(file) == 0, "cannot write %s", path);
}

size_t scratch_read(const char *path, void *out, size_t capacity) {
    FILE *file = fopen(path, "rb");
    cr_assert(file, "cannot open %s", path);
    size_t length = fread(out, 1, capacity, file);
    fclose(file);
    cr_assert(length < capacity, "%s is longer than expected", path);
    ((char *)out)[length] = '\0';
    return length;
}
