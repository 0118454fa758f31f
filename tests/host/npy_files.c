/* Saving and loading, as they meet the file system. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/check.h"
#include "support/scratch.h"

TestSuite(npy_files, .init = scratch_enter, .fini = scratch_leave);

enum { NOBODY = 65534 };

static void check_holds(const char *path, int value) {
    check_array(tarry_load(path), TARRY_INT64, 0, NULL, VALUES(value));
}

static struct stat about(const char *path) {
    struct stat result;
    cr_assert_eq(lstat(path, &result), 0, "%s", path);
    return result;
}

static const char *path_of(int descriptor) {
    static char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    return path;
}

ScopedTest(npy_files, a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode) {
    umask(027);
    check_ok(tarry_save("a", tarry_int(1)));
    cr_assert_eq(about("a").st_mode & 0777, 0640);
    cr_assert_eq(chmod("a", 0664), 0);
    check_ok(tarry_save("a", tarry_int(2)));
    cr_assert_eq(about("a").st_mode & 0777, 0664);
    check_holds("a", 2);
}

ScopedTest(npy_files, a_reader_of_the_old_file_is_undisturbed) {
    check_ok(tarry_save("a", tarry_int(1)));
    int reader = open("a", O_RDONLY);
    check_ok(tarry_save("a", tarry_int(2)));
    check_holds(path_of(reader), 1);
}

ScopedTest(npy_files, saving_goes_through_links_even_to_a_missing_file) {
    cr_assert(mkdir("folder", 0700) == 0 && symlink("folder/second", "first") == 0 &&
              symlink("target", "folder/second") == 0);
    for (int value = 1; value <= 2; value++) {
        check_ok(tarry_save("first", tarry_int(value)));
        check_holds("folder/target", value);
        cr_assert(S_ISLNK(about("first").st_mode) && S_ISLNK(about("folder/second").st_mode));
    }
}

ScopedTest(npy_files, a_failed_write_leaves_the_old_file_and_nothing_else) {
    check_ok(tarry_save("a", tarry_int(1)));
    signal(SIGXFSZ, SIG_IGN);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
    check_fails(tarry_save("a", tarry_ones(TARRY_DIMS(1 << 21), TARRY_INT8)), TARRY_ERROR_IO,
                "tarry_save: cannot write a: File too large");
    check_holds("a", 1);
    glob_t hidden;
    cr_assert_eq(glob(".[!.]*", 0, NULL, &hidden), GLOB_NOMATCH);
}

ScopedTest(npy_files, a_read_only_file_is_not_replaced) {
    check_ok(tarry_save("a", tarry_int(1)));
    cr_assert(chmod("a", 0444) == 0 && chmod(".", 0777) == 0);
    uid_t user = geteuid();
    cr_assert(user != 0 || seteuid(NOBODY) == 0, "root may write any file");
    check_fails(tarry_save("a", tarry_int(2)), TARRY_ERROR_IO, "Permission denied");
    cr_assert_eq(seteuid(user), 0);
    check_holds("a", 1);
}

ScopedTest(npy_files, a_pipe_is_written_and_read_directly) {
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    cr_assert_geq(open("pipe", O_RDWR), 0);
    check_ok(tarry_save("pipe", tarry_int(3)));
    cr_assert(S_ISFIFO(about("pipe").st_mode));
    check_holds("pipe", 3);
}

ScopedTest(npy_files, a_pipe_that_ends_early_is_truncated) {
    char file[256];
    int ends[2];
    check_ok(tarry_save("a", tarry_int(1)));
    size_t length = scratch_read("a", file, sizeof file) - 1;
    cr_assert(pipe(ends) == 0 && write(ends[1], file, length) == (ssize_t)length && close(ends[1]) == 0);
    check_fails(tarry_load(path_of(ends[0])), TARRY_ERROR_FORMAT, "truncated in its elements");
}

ScopedTest(npy_files, a_file_with_no_name_is_written_in_place) {
    const char *path = path_of(memfd_create("array", 0));
    check_ok(tarry_save(path, tarry_int(4)));
    check_holds(path, 4);
}

ScopedTest(npy_files, bad_paths_are_named) {
    tarry_array *x = tarry_int(1);
    cr_assert_eq(symlink("loop", "loop"), 0);
    check_fails(tarry_save("loop", x), TARRY_ERROR_IO, "cannot write loop: Too many levels");
    check_fails(tarry_save("missing/a", x), TARRY_ERROR_IO, "cannot write missing/a: No such file");
    check_fails(tarry_save("", x), TARRY_ERROR_IO, "No such file");
    check_fails(tarry_save(".", x), TARRY_ERROR_IO, "Is a directory");
    check_fails(tarry_load("."), TARRY_ERROR_IO, "cannot read .: Is a directory");
    check_fails(tarry_save(NULL, x), TARRY_ERROR_ARGUMENT, "tarry_save: the path is NULL");
    check_fails(tarry_save("a", NULL), TARRY_ERROR_ARGUMENT, "tarry_save: the array is NULL");
    check_fails(tarry_load(NULL), TARRY_ERROR_ARGUMENT, "tarry_load: the path is NULL");
}
