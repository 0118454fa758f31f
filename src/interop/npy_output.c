/* Writing a file so that a failure leaves the old one as it was. The static functions fail with errno set. */
#include "interop/npy_output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

enum { MOST_LINKS = 40 };

/* Replaces the last component of `path`. */
static bool rename_last(char path[PATH_MAX], const char *name) {
    const char *slash = strrchr(path, '/');
    size_t kept = slash && name[0] != '/' ? (size_t)(slash + 1 - path) : 0;
    errno = ENAMETOOLONG;
    return (size_t)snprintf(path + kept, PATH_MAX - kept, "%s", name) < PATH_MAX - kept;
}

/* Where `path` leads. Unlike realpath, this also follows a link to a file that does not exist yet. */
static bool follow_links(const char *path, char target[PATH_MAX]) {
    target[0] = '\0';
    char link[PATH_MAX];
    for (int step = 0; step < MOST_LINKS; step++) {
        if (!rename_last(target, step ? link : path))
            return false;
        ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0)
            return true;
        link[length] = '\0';
    }
    errno = ELOOP;
    return false;
}

static bool write_and_close(FILE *file, int count, const struct iovec *parts) {
    bool written = true;
    for (int i = 0; written && i < count; i++)
        written = fwrite(parts[i].iov_base, 1, parts[i].iov_len, file) == parts[i].iov_len;
    return fclose(file) == 0 && written;
}

/* A new file in the folder of `path`, which becomes its name. mkstemp would not apply the umask. */
static FILE *create_beside(char path[PATH_MAX]) {
    static atomic_uint serial;
    FILE *file;
    do {
        char name[48];
        snprintf(name, sizeof name, ".tarry-%d-%u", (int)getpid(), serial++);
        file = rename_last(path, name) ? fopen(path, "wbxe") : NULL;
    } while (!file && errno == EEXIST);
    return file;
}

/* As far as the caller's rights and the file system allow. */
static void copy_permissions(int descriptor, const struct stat *old) {
    bool same_group =
        fchown(descriptor, old->st_uid, old->st_gid) == 0 || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    fchmod(descriptor, old->st_mode & (S_IRWXU | S_IRWXO | (same_group ? S_IRWXG : 0)));
}

/* `old` describes the file at `path`, or is NULL if there is none. */
static bool replace(const char *path, const struct stat *old, int count, const struct iovec *parts) {
    char target[PATH_MAX], temporary[PATH_MAX];
    if (!follow_links(path, target) || (old && faccessat(AT_FDCWD, target, W_OK, AT_EACCESS) != 0))
        return false;
    FILE *file = create_beside(memcpy(temporary, target, strlen(target) + 1));
    if (!file)
        return false;
    if (old)
        copy_permissions(fileno(file), old);
    if (write_and_close(file, count, parts) && rename(temporary, target) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

static bool overwrite(const char *path, int count, const struct iovec *parts) {
    FILE *file = fopen(path, "wbe");
    return file && write_and_close(file, count, parts);
}

tarry_status npy_output(const char *path, int count, const struct iovec *parts) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    /* A file with no links, reached through /dev/fd, has no name to replace. */
    bool written = exists && (!S_ISREG(old.st_mode) || old.st_nlink == 0)
                       ? overwrite(path, count, parts)
                       : replace(path, exists ? &old : NULL, count, parts);
    return written ? TARRY_OK : fail(TARRY_ERROR_IO, "cannot write %s: %m", path);
}
