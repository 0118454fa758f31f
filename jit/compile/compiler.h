/* Source text to a binary for one GPU architecture, by NVRTC or hiprtc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <tarry/status.h>

/* The files of kernels/, embedded at build time and named by their paths there. Source may include them. */
extern const int embedded_count;
extern const char *const embedded_names[];
extern const char *const embedded_texts[];

typedef struct binary {
    void *data; /* to be freed */
    size_t size;
} binary;

/* Loads NVRTC (the library that TARRY_NVRTC names, else the system's), and checks that its binaries suit a
 * CUDA driver (12040 for 12.4) and a GPU (90 for sm_90). A failure says what to install. Needs LOCK_DEVICES.
 */
tarry_status nvrtc_check(int driver_version, int capability);

/* The same for hiprtc, TARRY_HIPRTC and a GPU such as "gfx90a". */
tarry_status hiprtc_check(const char *architecture);

/* Either of those, by a caller's name for an architecture. `driver_version` is 0 if there is no driver. */
tarry_status compiler_check(const char *architecture, int driver_version);

/* Past the byte order mark that some editors start a file with, which NVRTC takes for code. */
const char *compiler_skip_mark(const char *source);

/* The calls below take an architecture that has passed one of those checks. */

/* Its compiler's version: 12040 for 12.4. */
int compiler_version(const char *architecture);

/* Whether it compiles one source at a time, so that a long compile holds up all others. */
bool compiler_is_serial(const char *architecture);

/* The binary of `source` for an architecture such as "sm_90", from the disk cache or else compiled and put
 * there. It is PTX if the GPU is newer than NVRTC. Counts one or the other in the statistics. Trouble with
 * the cache is never an error. Any number of threads may call this at once, however small their stacks. */
tarry_status compiler_build(const char *source, const char *architecture, binary *out);

/* The same if it is in the disk cache, and otherwise false. */
bool compiler_find(const char *source, const char *architecture, binary *out);

/* How many sources the calling thread has compiled. */
int compiler_count(void);

/* Adds one to a named count that the disk cache keeps across processes, and returns it, or `least` if that is
 * more. */
int compiler_tally(const char *name, const char *architecture, int least);

/* A compiler's first compile borrows the process's signal handlers, and makes objects that exit destroys.
 * This gets that over at once, with an empty kernel, unless one has been compiled already. A
 * handler that is given to atexit afterwards runs while the compiler is whole. */
tarry_status compiler_start(const char *architecture);

/* The same as compiler_build for a caller's source, whose options take the place of Tarry's where both name
 * one. */
enum { COMPILER_MAX_OPTIONS = 256 };
tarry_status compiler_build_module(const char *source, const char *architecture, int option_count,
                                   const char *const *options, binary *out);
