/* What loading and launching share. */
#pragma once

#include "standin.h"

enum { MAX_ARGUMENT_BYTES = 4096, MAX_SHARED_BYTES = 48 << 10, MAX_SHARED_VARIABLES = 128 };

/* Whether the real compiler's image suits the device. */
extern CUresult (*check_real_image)(const char *image);

/* A real cubin has no library, and its functions no entry. */
struct CUmod_st {
    handle_kind kind;
    CUcontext context;
    void *library;
    kernel_link *link;
    CUfunction functions;
    int launches_queued;
    char *dynamic_shared; /* only a caller's module has any, and `copy`, the file that it was loaded from */
    int copy;
    int shared_count;
    struct {
        char *address;
        size_t bytes;
    } shared[MAX_SHARED_VARIABLES];
};

struct CUfunc_st {
    CUmodule module;
    const kernel_entry *entry;
    unsigned most_dynamic_shared;
    CUfunction next;
};
