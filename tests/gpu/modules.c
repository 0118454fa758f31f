/* Modules: launches of the caller's kernels, their variables as arrays, and errors in device code. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"

#define ARGUMENTS(...) \
    (int)(sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *)), ((const void *[]){__VA_ARGS__})
#define INTS(...) \
    tarry_from_host((int32_t[]){__VA_ARGS__}, TARRY_INT32, TARRY_DIMS(sizeof((int32_t[]){__VA_ARGS__}) / 4))

/* One source serves most tests, since each distinct one costs the stand-in a host compile. */
static const char source[] =
    "__constant__ float table[4] = {1, 2, 3, 4};\n"
    "__device__ int counter = 10;\n"
    "struct Line { double slope; int offset; };\n"
    "extern \"C\" __global__ void axpy(int a, const int *x, int *y) { y[threadIdx.x] += a * x[threadIdx.x]; "
    "}\n"
    "extern \"C\" __global__ void reverse(const int *x, int *y) {\n"
    "    y[threadIdx.x] = x[blockDim.x - 1 - threadIdx.x];\n"
    "}\n"
    "extern \"C\" __global__ void look_up(float *y) { y[threadIdx.x] = table[threadIdx.x]; }\n"
    "extern \"C\" __global__ void count() { atomicAdd(&counter, 1); }\n"
    "extern \"C\" __global__ void line(Line l, char c, const void *none, double *y) {\n"
    "    *y = l.slope * c + l.offset + (none ? 1000 : 0);\n"
    "}\n"
    "extern \"C\" __global__ void place(int *y) {\n"
    "    y[(blockIdx.z * 2 + threadIdx.y) * 2 + blockIdx.x] =\n"
    "        blockIdx.z * 100 + threadIdx.y * 10 + blockIdx.x + gridDim.z * 1000;\n"
    "}\n"
    "extern \"C\" __global__ void rotate(int *y, int last) {\n"
    "    extern __shared__ int room[];\n"
    "    room[last - threadIdx.x] = y[threadIdx.x];\n"
    "    __syncthreads();\n"
    "    y[threadIdx.x] = room[last - (threadIdx.x + 1) % blockDim.x];\n"
    "}\n";

#define AXPY "axpy", "int32, const int32*, int32*"
#define REVERSE "reverse", "const int32 *, int32 *"

static tarry_module *compile(void) { return tarry_module_compile(tarry_current_device(), source, 0, NULL); }

/* Launches one block, and releases the kernel. */
static tarry_status launch_in(const tarry_module *m, const char *name, const char *signature, int threads,
                              int count, const void *const *arguments) {
    tarry_kernel *k = tarry_module_kernel(m, name, signature);
    tarry_status status = tarry_launch(k, TARRY_DIMS(1), TARRY_DIMS(threads), 0, count, arguments);
    tarry_kernel_release(k);
    return status;
}

static tarry_kernel *find(const char *name, const char *signature) {
    tarry_module *m = compile();
    tarry_kernel *k = tarry_module_kernel(m, name, signature);
    tarry_module_release(m);
    return k;
}

static tarry_status launch(const char *name, const char *signature, int threads, int count,
                           const void *const *arguments) {
    tarry_module *m = compile();
    tarry_status status = launch_in(m, name, signature, threads, count, arguments);
    tarry_module_release(m);
    return status;
}

static const int32_t ten = 10;

ScopedTest(modules, stored_dense_arrays_take_one_launch_and_stay_in_place) {
    tarry_array *x = INTS(1, 2, 3), *y = INTS(4, 5, 6);
    const void *before, *after;
    int64_t stride;
    check_ok(tarry_data(y, &before, &stride));
    check_launches(1, check_ok(launch(AXPY, 3, ARGUMENTS(&ten, x, y))));
    check_ok(tarry_data(y, &after, &stride));
    cr_assert_eq(after, before);
    check_array(y, TARRY_INT32, TARRY_DIMS(3), VALUES(14, 25, 36));
}

ScopedTest(modules, pending_and_strided_arrays_arrive_dense) {
    tarry_array *x = tarry_slice_axis(INTS(1, 0, 2, 0, 3), 0, 0, 5, 2), *y = tarry_negative(INTS(4, 5, 6));
    check_ok(launch(AXPY, 3, ARGUMENTS(&ten, x, y)));
    check_ok(launch(AXPY, 3, ARGUMENTS(&ten, tarry_broadcast_to(INTS(7), TARRY_DIMS(3)), x)));
    check_ok(launch(AXPY, 1, ARGUMENTS(&ten, tarry_int(100), y)));
    check_array(y, TARRY_INT32, TARRY_DIMS(3), VALUES(1006, 15, 24));
    check_array(x, TARRY_INT32, TARRY_DIMS(3), VALUES(71, 72, 73));
}

ScopedTest(modules, a_write_changes_only_the_handle_passed) {
    tarry_array *parent = INTS(4, 5, 6, 7), *y = tarry_slice_axis(parent, 0, 1, 4, 1);
    tarry_array *same = tarry_retain(y), *pending = tarry_negative(y);
    check_ok(launch(AXPY, 3, ARGUMENTS(&ten, INTS(1, 2, 3), y)));
    check_array(y, TARRY_INT32, TARRY_DIMS(3), VALUES(15, 26, 37));
    check_array(same, TARRY_INT32, TARRY_DIMS(3), VALUES(5, 6, 7));
    check_array(pending, TARRY_INT32, TARRY_DIMS(3), VALUES(-5, -6, -7));
    check_array(parent, TARRY_INT32, TARRY_DIMS(4), VALUES(4, 5, 6, 7));
}

ScopedTest(modules, an_array_that_is_read_and_written_is_read_as_it_was) {
    tarry_array *x = INTS(1, 2, 3, 4);
    check_ok(launch(REVERSE, 4, ARGUMENTS(x, x)));
    check_array(x, TARRY_INT32, TARRY_DIMS(4), VALUES(4, 3, 2, 1));
}

ScopedTest(modules, wrapped_memory_is_written_through_in_any_layout) {
    tarry_array *owner = INTS(1, 2, 3, 4);
    void *data;
    int64_t stride;
    check_ok(tarry_data_mutable(owner, &data, &stride));
    tarry_array *before = tarry_negative(owner);
    check_ok(launch(REVERSE, 4, ARGUMENTS(owner, owner)));
    tarry_array *evens = tarry_wrap(data, tarry_current_device(), TARRY_INT32, TARRY_DIMS(2), (int64_t[]){2},
                                    false, NULL, NULL);
    check_ok(launch(AXPY, 2, ARGUMENTS(&ten, INTS(1, 2), evens)));
    check_array(owner, TARRY_INT32, TARRY_DIMS(4), VALUES(14, 3, 22, 1));
    check_array(before, TARRY_INT32, TARRY_DIMS(4), VALUES(-1, -2, -3, -4));

    tarry_array *fixed =
        tarry_wrap(data, tarry_current_device(), TARRY_INT32, TARRY_DIMS(4), NULL, true, NULL, NULL);
    check_fails(launch(REVERSE, 4, ARGUMENTS(before, fixed)), TARRY_ERROR_ARGUMENT, "read-only");
}

ScopedTest(modules, structs_small_values_and_empty_arrays_are_passed) {
    const struct {
        double slope;
        int offset;
    } line = {0.5, 7};
    tarry_array *y = tarry_zeros(0, NULL, TARRY_FLOAT64), *empty = tarry_zeros(TARRY_DIMS(0), TARRY_BOOL);
    check_ok(launch("line", "bytes[16], int8, const void*, float64*", 1,
                    ARGUMENTS(&line, &(int8_t){3}, empty, y)));
    check_array(y, TARRY_FLOAT64, 0, NULL, VALUES(8.5));
}

ScopedTest(modules, grids_and_blocks_have_three_extents) {
    tarry_kernel *k = find("place", "int32*");
    tarry_array *y = tarry_zeros(TARRY_DIMS(8), TARRY_INT32);
    check_launches(0, check_ok(tarry_launch(k, TARRY_DIMS(2, 0), TARRY_DIMS(1), 0, ARGUMENTS(y))));
    check_ok(tarry_launch(k, TARRY_DIMS(2, 1, 2), TARRY_DIMS(1, 2), 0, ARGUMENTS(y)));
    tarry_kernel_release(k);
    check_array(y, TARRY_INT32, TARRY_DIMS(8), VALUES(2000, 2001, 2010, 2011, 2100, 2101, 2110, 2111));
}

ScopedTest(modules, shared_memory_may_exceed_the_default_limit) {
    tarry_kernel *k = find("rotate", "int32*, int32");
    tarry_array *y = INTS(1, 2, 3);
    const int32_t last = (60 << 10) / 4 - 1;
    check_ok(tarry_launch(k, TARRY_DIMS(1), TARRY_DIMS(3), 60 << 10, ARGUMENTS(y, &last)));
    check_fails(tarry_launch(k, TARRY_DIMS(1), TARRY_DIMS(3), 1 << 24, ARGUMENTS(y, &last)),
                TARRY_ERROR_ARGUMENT, "16777216 bytes of shared memory");
    tarry_kernel_release(k);
    check_array(y, TARRY_INT32, TARRY_DIMS(3), VALUES(2, 3, 1));
}

ScopedTest(modules, launches_are_ordered_with_other_streams) {
    tarry_module *m = compile();
    tarry_stream *streams[] = {tarry_stream_create(tarry_current_device()),
                               tarry_stream_create(tarry_current_device())};
    tarry_array *table = tarry_module_symbol(m, "table", TARRY_FLOAT32, TARRY_DIMS(4));
    tarry_array *y = tarry_zeros(TARRY_DIMS(4), TARRY_FLOAT32);
    check_ok(tarry_set_stream(streams[0]));
    check_ok(tarry_copy_into(table, tarry_negative(INTS(5, 6, 7, 8))));
    tarry_release(table);
    check_ok(tarry_set_stream(streams[1]));
    check_ok(launch_in(m, "look_up", "float32*", 4, ARGUMENTS(y)));
    check_ok(tarry_set_stream(streams[0]));
    check_array(y, TARRY_FLOAT32, TARRY_DIMS(4), VALUES(-5, -6, -7, -8));
    tarry_stream_release(streams[0]);
    tarry_stream_release(streams[1]);
    tarry_module_release(m);
}

ScopedTest(modules, a_symbol_is_an_array_that_keeps_its_module) {
    tarry_module *m = compile(), *other = compile();
    cr_assert_eq(tarry_module_symbol_bytes(m, "table"), 16);
    tarry_array *table = tarry_module_symbol(m, "table", TARRY_FLOAT32, TARRY_DIMS(2, 2));
    tarry_array *apart = tarry_module_symbol(other, "table", TARRY_FLOAT32, TARRY_DIMS(4));
    tarry_module_release(m);
    tarry_module_release(other);
    check_array(table, TARRY_FLOAT32, TARRY_DIMS(2, 2), VALUES(1, 2, 3, 4));
    double host[] = {0.5, 1.5, 2.5, 3.5};
    check_ok(tarry_copy_into(table, tarry_wrap(host, tarry_device_get("cpu"), TARRY_FLOAT64, TARRY_DIMS(2, 2),
                                               NULL, true, NULL, NULL)));
    check_array(table, TARRY_FLOAT32, TARRY_DIMS(2, 2), VALUES(0.5, 1.5, 2.5, 3.5));
    check_array(apart, TARRY_FLOAT32, TARRY_DIMS(4), VALUES(1, 2, 3, 4));
}

ScopedTest(modules, expressions_see_a_symbol_as_it_was_before_a_launch) {
    tarry_module *m = compile();
    tarry_array *counter = tarry_module_symbol(m, "counter", TARRY_INT32, 0, NULL);
    check_ok(tarry_copy_into(counter, tarry_int(20)));
    tarry_array *pending = tarry_negative(counter), *same = tarry_retain(counter);
    check_ok(launch_in(m, "count", "", 5, 0, NULL));
    tarry_module_release(m);
    check_array(counter, TARRY_INT32, 0, NULL, VALUES(25));
    check_array(pending, TARRY_INT32, 0, NULL, VALUES(-20));
    check_array(same, TARRY_INT32, 0, NULL, VALUES(20));
}

ScopedTest(modules, a_size_that_does_not_match_a_symbol_writes_nothing) {
    tarry_module *m = compile();
    check_fails(tarry_module_symbol(m, "table", TARRY_FLOAT64, TARRY_DIMS(4)), TARRY_ERROR_SHAPE,
                "table has 16 bytes, but float64 of shape (4,) has 32");
    check_fails(tarry_module_symbol(m, "axpy", TARRY_INT8, 0, NULL), TARRY_ERROR_ARGUMENT,
                "no variable called \"axpy\"");
    tarry_array *table = tarry_module_symbol(m, "table", TARRY_FLOAT32, TARRY_DIMS(4));
    tarry_module_release(m);
    check_fails(tarry_copy_into(table, INTS(9, 9, 9)), TARRY_ERROR_SHAPE, "(3,)");
    check_error(TARRY_ERROR_SHAPE, "(4,)");
    check_array(table, TARRY_FLOAT32, TARRY_DIMS(4), VALUES(1, 2, 3, 4));
}

ScopedTest(modules, a_signature_is_checked_against_the_kernel) {
    check_fails(find("nowhere", ""), TARRY_ERROR_ARGUMENT, "no kernel called \"nowhere\"");
    const char *const malformed[] = {"float",    "int32,",  "int32 int32", "void",
                                     "bytes[0]", "bytes[4", "int32**"};
    for (size_t i = 0; i < sizeof malformed / sizeof *malformed; i++)
        check_fails(find("axpy", malformed[i]), TARRY_ERROR_ARGUMENT, "of the signature");
    if (tarry_device_query(tarry_current_device(), TARRY_DEVICE_DRIVER_VERSION) < 12040)
        cr_skip_test("drivers tell a kernel's parameters from CUDA 12.4 on");
    check_fails(find("axpy", "int32, const int32*"), TARRY_ERROR_ARGUMENT,
                "has 3 parameters, but the signature lists 2");
    check_fails(find("count", "int32"), TARRY_ERROR_ARGUMENT, "has 0 parameters, but the signature lists 1");
    check_fails(find("axpy", "int64, const int32*, int32*"), TARRY_ERROR_ARGUMENT,
                "parameter 0 of axpy has 4 bytes, but the signature gives it 8");
}

ScopedTest(modules, lists_past_their_limits_are_refused) {
    char signature[129 * sizeof ",int8"], *end = signature;
    for (int i = 0; i < 129; i++)
        end = stpcpy(end, i ? ",int8" : "int8");
    check_fails(find("axpy", signature), TARRY_ERROR_ARGUMENT, "at most 128 parameters");
    check_fails(find("axpy", "bytes[32765]"), TARRY_ERROR_ARGUMENT, "more than 32764 bytes");
    check_fails(tarry_module_compile(tarry_current_device(), "", 257, (const char *[257]){0}),
                TARRY_ERROR_ARGUMENT, "0 to 256 options, not 257");
}

ScopedTest(modules, bad_arguments_launch_nothing) {
    tarry_array *x = INTS(1), *y = INTS(2), *host = tarry_to_device(x, tarry_device_get("cpu"));
    tarry_kernel *k = find(AXPY);
    int64_t launches = launch_count();
    check_fails(launch(AXPY, 1, ARGUMENTS(&ten, x)), TARRY_ERROR_ARGUMENT, "axpy takes 3 arguments, not 2");
    check_fails(launch(AXPY, 1, ARGUMENTS(NULL, x, y)), TARRY_ERROR_ARGUMENT, "argument 0 of axpy is NULL");
    check_fails(launch(AXPY, 1, ARGUMENTS(&ten, NULL, y)), TARRY_ERROR_ARGUMENT, "NULL");
    check_fails(launch(AXPY, 1, ARGUMENTS(&ten, tarry_cast(x, TARRY_INT8), y)), TARRY_ERROR_DTYPE,
                "argument 1 of axpy is int8, not int32");
    check_fails(launch(AXPY, 1, ARGUMENTS(&ten, host, y)), TARRY_ERROR_ARGUMENT, "is on cpu");
    check_fails(launch(AXPY, 1, ARGUMENTS(&ten, x, tarry_int(1))), TARRY_ERROR_ARGUMENT, "weak scalar");
    check_fails(launch(AXPY, 2048, ARGUMENTS(&ten, x, y)), TARRY_ERROR_ARGUMENT, "blocks of (2048, 1, 1)");
    check_fails(tarry_launch(k, TARRY_DIMS(1L << 32), TARRY_DIMS(1), 0, ARGUMENTS(&ten, x, y)),
                TARRY_ERROR_ARGUMENT, "extent of 4294967296");
    check_fails(tarry_launch(k, TARRY_DIMS(-1), TARRY_DIMS(1), 0, ARGUMENTS(&ten, x, y)),
                TARRY_ERROR_ARGUMENT, "-1");
    check_fails(tarry_launch(k, TARRY_DIMS(1), TARRY_DIMS(1, 1, 1, 1), 0, ARGUMENTS(&ten, x, y)),
                TARRY_ERROR_ARGUMENT, "1 to 3 extents");
    tarry_kernel_release(k);
    cr_assert_eq(launch_count(), launches);
    check_array(y, TARRY_INT32, TARRY_DIMS(1), VALUES(2));
}

ScopedTest(modules, options_are_part_of_the_cache_key) {
    const char *const options[] = {"-DVALUE=1", "-DVALUE=2", "-DVALUE=1"};
    for (int i = 0; i < 3; i++) {
        int64_t hits = tarry_stats(TARRY_STAT_DISK_CACHE_HITS);
        tarry_module *m =
            tarry_module_compile(tarry_current_device(), "__device__ int value = VALUE;", 1, options + i);
        cr_assert(i < 2 || tarry_stats(TARRY_STAT_DISK_CACHE_HITS) == hits + 1);
        check_array(tarry_module_symbol(m, "value", TARRY_INT32, 0, NULL), TARRY_INT32, 0, NULL,
                    VALUES(1 + i % 2));
        tarry_module_release(m);
    }
}

/* NVRTC writes file(line), and the stand-in's compiler file:line. */
static void check_log_names(const char *file, int line) {
    char ours[64], theirs[64];
    snprintf(ours, sizeof ours, "%s:%d:", file, line);
    snprintf(theirs, sizeof theirs, "%s(%d)", file, line);
    cr_assert(strstr(tarry_last_error(), ours) || strstr(tarry_last_error(), theirs), "%s",
              tarry_last_error());
}

ScopedTest(modules, a_compile_error_gives_the_callers_line) {
    check_fails(
        tarry_module_compile(tarry_current_device(), "\n\n__device__ int f() { return missing; }", 0, NULL),
        TARRY_ERROR_COMPILE, "missing");
    check_log_names("module.cu", 3);

    tarry_custom *c = tarry_custom_create("broken", 1, (const char *[]){"x"}, (tarry_dtype[]){TARRY_INT32},
                                          TARRY_INT32, "int y = x;\nreturn y + missing;");
    tarry_array *y = tarry_custom_apply(c, 1, (const tarry_array *[]){INTS(1)});
    tarry_custom_release(c);
    check_fails(tarry_eval(y), TARRY_ERROR_COMPILE, "missing");
    check_log_names("broken", 2);
}

ScopedTest(modules, damaged_images_are_refused) {
    tarry_device *device = tarry_current_device();
    check_fails(tarry_module_load(device, "nonsense", 8), TARRY_ERROR_COMPILE, "did not load");
    check_fails(tarry_module_load(device, "\177ELF\2\1\1", 7), TARRY_ERROR_FORMAT, "cut short");
    check_fails(tarry_module_load(device, "\x50\xed\x55\xba\1\0\20\0\0\1\0\0\0\0\0\0", 16),
                TARRY_ERROR_FORMAT, "cut short");
    check_fails(tarry_module_load(device, "", 0), TARRY_ERROR_ARGUMENT, "empty");
}

ScopedTest(modules, a_bundle_of_code_objects_cut_at_any_length_is_refused) {
    const struct {
        char magic[24];
        uint64_t count, offset, bytes, name_bytes;
        char name[8], code[8];
    } bundle = {"__CLANG_OFFLOAD_BUNDLE__", 1, 64, 8, 4, "host", "nonsense"};
    for (size_t bytes = sizeof bundle.magic; bytes < sizeof bundle; bytes++)
        check_fails(tarry_module_load(tarry_current_device(), &bundle, bytes), TARRY_ERROR_FORMAT,
                    "cut short");
    check_fails(tarry_module_load(tarry_current_device(), &bundle, sizeof bundle), TARRY_ERROR_COMPILE,
                "did not load");
}

static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                          ".visible .entry store(.param .u64 out, .param .u32 value) {\n"
                          "    .reg .b64 address;\n    .reg .b32 word;\n"
                          "    ld.param.u64 address, [out];\n    ld.param.u32 word, [value];\n"
                          "    st.u32 [address], word;\n    ret;\n}\n";

static void check_stores(const void *image, size_t bytes) {
    tarry_module *m = tarry_module_load(tarry_current_device(), image, bytes);
    tarry_array *y = INTS(0);
    check_ok(launch_in(m, "store", "int32*, int32", 1, ARGUMENTS(y, &ten)));
    tarry_module_release(m);
    check_array(y, TARRY_INT32, TARRY_DIMS(1), VALUES(10));
}

static void need_real_driver(void) {
    if (strncmp(tarry_device_name(tarry_current_device()), "cuda", 4) != 0)
        cr_skip_test("PTX and cubins are NVIDIA's");
    if (getenv("TARRY_CUDA_DRIVER"))
        cr_skip_test("the stand-in driver runs no PTX and no machine code");
}

ScopedTest(modules, ptx_loads_without_a_terminator_and_its_errors_have_a_log) {
    need_real_driver();
    check_stores(ptx, sizeof ptx - 1);
    char *broken = strdup(ptx);
    *strstr(broken, "word;\n    ret") = 'c';
    check_fails(tarry_module_load(tarry_current_device(), broken, sizeof ptx), TARRY_ERROR_COMPILE, "line 9");
    free(broken);
}

/* A cubin runs only on its own architecture, so it is made here, by the assembler in the driver. */
ScopedTest(modules, a_cubin_loads) {
    need_real_driver();
    check_stores(ptx, sizeof ptx); /* which shows that the device is open */
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context, *linker, *cubin;
    size_t bytes;
    enum { INPUT_PTX = 1 };
#define DRIVER(name, parameters, ...) cr_assert_eq(((int(*) parameters)dlsym(driver, name))(__VA_ARGS__), 0)
    DRIVER("cuDevicePrimaryCtxRetain", (void **, int), &context, 0);
    DRIVER("cuCtxSetCurrent", (void *), context);
    DRIVER("cuLinkCreate_v2", (unsigned, void *, void *, void **), 0, NULL, NULL, &linker);
    DRIVER("cuLinkAddData_v2", (void *, int, const void *, size_t, const char *, unsigned, void *, void *),
           linker, INPUT_PTX, ptx, sizeof ptx, "store.ptx", 0, NULL, NULL);
    DRIVER("cuLinkComplete", (void *, void **, size_t *), linker, &cubin, &bytes);
    check_stores(cubin, bytes);
    check_fails(tarry_module_load(tarry_current_device(), cubin, bytes / 2), TARRY_ERROR_FORMAT, "cut short");
    DRIVER("cuLinkDestroy", (void *), linker);
}
