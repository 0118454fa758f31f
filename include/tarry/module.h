/* The caller's own device code: modules, launches of their kernels, and their variables as arrays. */
#ifndef TARRY_MODULE_H
#define TARRY_MODULE_H

#include <tarry/array.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Code loaded on one GPU. Each module has its own copy of the code's variables. */
typedef struct tarry_module tarry_module;
typedef struct tarry_kernel tarry_kernel;

/* Compiles CUDA source, with the exact arithmetic of Tarry's own kernels unless one of the compiler options,
 * such as "--fmad=true", says otherwise. Source that includes no file goes through the disk cache.
 * A failure gives the compiler's log. */
tarry_module *tarry_module_compile(tarry_device *device, const char *source, int option_count,
                                   const char *const *options);

/* Loads a cubin, a fatbin or PTX text. The image has been read when the call returns. */
tarry_module *tarry_module_load(tarry_device *device, const void *image, size_t bytes);

/* A module is unloaded, which waits for its device, once its kernels and symbols are released too.
 * NULL does nothing. */
void tarry_module_release(tarry_module *module);

/* The size of a __device__ or __constant__ variable. Fails with -1. */
int64_t tarry_module_symbol_bytes(const tarry_module *module, const char *name);

/* That variable as a row-major array, which must have exactly its size. The handle writes through, as one
 * from tarry_wrap does. Each launch of one of the module's kernels counts as a write to it. */
tarry_array *tarry_module_symbol(const tarry_module *module, const char *name, tarry_dtype dtype, int rank,
                                 const int64_t *shape);

/* The kernel of this name, which is mangled unless it is extern "C". `signature` lists its parameters, with
 * commas between them:
 *
 *     const float32*   an array of that dtype, which the kernel only reads; `const void*` takes any dtype
 *     float32*         an array that it may read and write
 *     float32          a value of that dtype
 *     bytes[24]        a value of that size, such as a struct
 *
 * Their number and sizes are checked against the kernel's own, if the driver tells them (CUDA 12.4 does). */
tarry_kernel *tarry_module_kernel(const tarry_module *module, const char *name, const char *signature);
void tarry_kernel_release(tarry_kernel *kernel);

enum { TARRY_MAX_PARAMETERS = 128 };

typedef int32_t tarry_role;
enum { TARRY_ROLE_READ = 0, TARRY_ROLE_WRITE = 1, TARRY_ROLE_VALUE = 2 };

/* The signature, for bindings. The count fails with -1. The dtype is -1 for `void` and `bytes`, and the size
 * is that of what the kernel receives. */
int tarry_kernel_parameter_count(const tarry_kernel *kernel);
tarry_status tarry_kernel_parameter(const tarry_kernel *kernel, int index, tarry_role *role,
                                    tarry_dtype *dtype, size_t *bytes);

/* Queues the kernel on the current stream of its device. The grid and the block have 1 to 3 extents, x first;
 * a grid with an extent of 0 runs nothing. An argument is an array's handle, or the address of a value.
 *
 * Arrays are evaluated first. The kernel sees each as dense row-major memory, aligned to its dtype (a complex
 * one, to its parts), or as NULL if it is empty. A write changes only the handle passed, as tarry_copy_into
 * does, so a parameter that is only read keeps the value from before the launch. */
tarry_status tarry_launch(const tarry_kernel *kernel, int grid_rank, const int64_t *grid, int block_rank,
                          const int64_t *block, size_t shared_bytes, int count, const void *const *arguments);

#ifdef __cplusplus
}
#endif
#endif
