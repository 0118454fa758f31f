/* What the stand-in's compiler, its driver and a compiled kernel agree on. */
#pragma once

/* A stand-in cubin is this text, followed by the path of a shared library. */
#define IMAGE_PREFIX "stand-in kernel:"

/* The library exports one of these as `standin_kernel`. */
typedef struct kernel_link {
    /* Filled by the kernel. */
    void (*run)(const void *arguments);
    unsigned argument_bytes;

    /* Filled by the driver. A barrier is known by its line in the source. */
    unsigned thread, block, threads, blocks;
    void (*barrier)(int line);
    unsigned long long (*shuffle)(unsigned mask, unsigned long long value, unsigned source_lane);
} kernel_link;
