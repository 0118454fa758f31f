/* Drivers take an image by its address alone, and would read past the end of one that is cut short. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "module/module.h"

typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t body_bytes;
} fatbin_header;

#define FATBIN_MAGIC 0xba55ed50

/* What hipcc writes: this magic, a count, and as many entries, each followed by its name. */
#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

typedef struct bundle_entry {
    uint64_t offset, bytes, name_bytes;
} bundle_entry;

static bool holds(size_t bytes, uint64_t offset, uint64_t length) {
    return offset <= bytes && length <= bytes - offset;
}

static bool elf_is_whole(const char *image, size_t bytes) {
    const Elf64_Ehdr *h = (const Elf64_Ehdr *)image;
    return holds(bytes, 0, sizeof *h) && holds(bytes, h->e_phoff, (uint64_t)h->e_phnum * h->e_phentsize) &&
           holds(bytes, h->e_shoff, (uint64_t)h->e_shnum * h->e_shentsize);
}

static bool bundle_is_whole(const char *image, size_t bytes) {
    uint64_t count, at = strlen(BUNDLE_MAGIC) + sizeof count;
    memcpy(&count, image + strlen(BUNDLE_MAGIC), sizeof count);
    for (bundle_entry entry; count && holds(bytes, at, sizeof entry); count--) {
        memcpy(&entry, image + at, sizeof entry);
        at += sizeof entry;
        if (!holds(bytes, at, entry.name_bytes) || !holds(bytes, entry.offset, entry.bytes))
            return false;
        at += entry.name_bytes;
    }
    return count == 0 && at <= bytes;
}

static bool is_whole(const char *image, size_t bytes) {
    const fatbin_header *fatbin = (const fatbin_header *)image;
    if (fatbin->magic == FATBIN_MAGIC)
        return holds(bytes, 0, sizeof *fatbin) && holds(bytes, fatbin->header_bytes, fatbin->body_bytes);
    if (memcmp(image, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)) == 0)
        return bundle_is_whole(image, bytes);
    return memcmp(image, ELFMAG, SELFMAG) != 0 || elf_is_whole(image, bytes);
}

char *image_copy(const void *image, size_t bytes) {
    if (!image || !bytes || bytes > PTRDIFF_MAX)
        return fail_null(TARRY_ERROR_ARGUMENT, "the image is %s",
                         !image  ? "NULL"
                         : bytes ? "too large"
                                 : "empty");
    /* The padding ends PTX text, and lets a header be read from an image of any size. */
    char *copy = error_malloc(bytes + sizeof(Elf64_Ehdr));
    if (!copy)
        return NULL;
    memcpy(copy, image, bytes);
    memset(copy + bytes, 0, sizeof(Elf64_Ehdr));
    if (is_whole(copy, bytes))
        return copy;
    free(copy);
    return fail_null(TARRY_ERROR_FORMAT,
                     "the image is cut short: its header describes more than its %zu bytes", bytes);
}
