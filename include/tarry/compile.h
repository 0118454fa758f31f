/* When a GPU's kernels are compiled. An interpreter can run a new program at once, with the same bits, while
 * its kernel compiles in the background. None of this affects the CPU. */
#ifndef TARRY_COMPILE_H
#define TARRY_COMPILE_H

#include <stdint.h>
#include <tarry/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t tarry_gpu_mode;
enum {
    TARRY_GPU_AUTO = 0,     /* interpret what is new, and compile what is large or comes again */
    TARRY_GPU_COMPILE = 1,  /* wait for every kernel */
    TARRY_GPU_INTERPRET = 2 /* compile only what cannot be interpreted */
};

/* Sets the mode of the whole process. Until then it is the one that the variable TARRY_GPU_MODE names:
 * "auto", "compile" or "interpret". Any other name is an error, here with -1 and in each launch. */
tarry_status tarry_set_gpu_mode(tarry_gpu_mode mode);
tarry_gpu_mode tarry_current_gpu_mode(void);

/* Builds the interpreter into the disk cache, unless it is there. That takes some seconds. `architecture` is
 * such as "sm_90" or "gfx90a", and needs no GPU; NULL stands for those of this machine's GPUs, if it has any.
 * It is an error if the cache cannot keep the result. */
tarry_status tarry_prepare(const char *architecture);

/* Waits until nothing is compiling in the background. If such a compile has failed since the last call, this
 * call fails with its message. No result was lost: that program stays interpreted. */
tarry_status tarry_await_compiles(void);

#ifdef __cplusplus
}
#endif
#endif
