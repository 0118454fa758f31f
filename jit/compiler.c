/* NVRTC: finding it, choosing its options, and compiling through the disk cache. */
#include "jit/compiler.h"

#include "base/error.h"

#if TARRY_WITH_CUDA

#include <cuda.h>
#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/stats.h"
#include "jit/disk_cache.h"

/* Versions are written as CUDA writes them: 12040 is 12.4. */
enum { TOOLKIT_MAJOR = CUDA_VERSION / 1000, OLDEST_VERSION = 12000 };

static const struct {
    const char *text;
    int since;
} known_options[] = {
    {"--std=c++17", OLDEST_VERSION},
    {"--fmad=false", OLDEST_VERSION},
    {"--ftz=false", OLDEST_VERSION},
    {"--prec-div=true", OLDEST_VERSION},
    {"--prec-sqrt=true", OLDEST_VERSION},
    {"--minimal", 12040},  /* leaves out texture and runtime declarations, which every compile would parse */
    {"--no-cache", 12090}, /* NVRTC's own cache would hold a second copy of ours */
};
enum { KNOWN_OPTION_COUNT = sizeof known_options / sizeof *known_options };

#define NVRTC_CALLS(X)                                                                            \
    X(nvrtcVersion)                                                                               \
    X(nvrtcGetErrorString)                                                                        \
    X(nvrtcGetNumSupportedArchs)                                                                  \
    X(nvrtcGetSupportedArchs)                                                                     \
    X(nvrtcCreateProgram)                                                                         \
    X(nvrtcDestroyProgram) X(nvrtcCompileProgram) X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) \
        X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN)

/* Written once, by load. */
static struct {
#define NVRTC_MEMBER(symbol) __typeof__ (&symbol)(symbol);
    NVRTC_CALLS(NVRTC_MEMBER)
    int major, minor;
    const char *options[KNOWN_OPTION_COUNT];
    int option_count;
    digest identity;   /* all that decides a binary, other than its source and architecture */
    char problem[512]; /* why NVRTC cannot be used, or "" */
} nvrtc;

static void *open_library(void) {
    const char *chosen = secure_getenv("TARRY_NVRTC");
    if (chosen && *chosen)
        return dlopen(chosen, RTLD_NOW);
    char path[PATH_MAX];
    snprintf(path, sizeof path, TARRY_CUDA_LIBRARY_DIR "/libnvrtc.so.%d", TOOLKIT_MAJOR);
    void *library = dlopen(strrchr(path, '/') + 1, RTLD_NOW);
    return library ? library : dlopen(path, RTLD_NOW);
}

/* NVRTC opens its builtins by bare name, which fails outside the loader's search path unless they are loaded.
 */
static void open_builtins_beside(const char *library_path) {
    const char *slash = strrchr(library_path, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*slibnvrtc-builtins.so.%d.%d", slash ? (int)(slash + 1 - library_path) : 0,
             library_path, nvrtc.major, nvrtc.minor);
    dlopen(path, RTLD_NOW);
}

static digest with_text(digest before, const char *text) { return digest_extend(before, text, strlen(text)); }

/* NVRTC does not report its patch level, so its file's size and date stand for that. */
static digest identify(const char *library_path) {
    struct stat about = {0};
    stat(library_path, &about);
    int64_t release[] = {nvrtc.major, nvrtc.minor, about.st_size, about.st_mtime};
    digest identity = digest_extend((digest){0}, release, sizeof release);
    for (int i = 0; i < nvrtc.option_count; i++)
        identity = with_text(identity, nvrtc.options[i]);
    for (int i = 0; i < embedded_count; i++)
        identity = with_text(with_text(identity, embedded_names[i]), embedded_texts[i]);
    return identity;
}

static bool find_calls(void *library) {
    bool found = true;
#define NVRTC_FIND(symbol) found = found && (*(void **)&nvrtc.symbol = dlsym(library, #symbol));
    NVRTC_CALLS(NVRTC_FIND)
    return found;
}

static void load(void) {
    void *library = open_library();
    if (!library || !find_calls(library)) {
        snprintf(nvrtc.problem, sizeof nvrtc.problem, "NVRTC could not be loaded (%s)", dlerror());
        return;
    }
    nvrtc.nvrtcVersion(&nvrtc.major, &nvrtc.minor);
    int version = nvrtc.major * 1000 + nvrtc.minor * 10;
    if (version < OLDEST_VERSION) {
        snprintf(nvrtc.problem, sizeof nvrtc.problem, "NVRTC %d.%d is too old", nvrtc.major, nvrtc.minor);
        return;
    }
    for (int i = 0; i < KNOWN_OPTION_COUNT; i++)
        if (version >= known_options[i].since)
            nvrtc.options[nvrtc.option_count++] = known_options[i].text;
    Dl_info origin = {.dli_fname = ""};
    dladdr((void *)nvrtc.nvrtcVersion, &origin);
    open_builtins_beside(origin.dli_fname);
    nvrtc.identity = identify(origin.dli_fname);
}

tarry_status compiler_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!nvrtc.problem[0])
        return TARRY_OK;
    return fail(
        TARRY_ERROR_DEVICE,
        "%s; install the NVRTC of CUDA %d (the CUDA Toolkit has it), or set TARRY_NVRTC to the path of "
        "libnvrtc.so.%d",
        nvrtc.problem, TOOLKIT_MAJOR, TOOLKIT_MAJOR);
}

static tarry_status check_capability(int capability) {
    int count = 0;
    nvrtc.nvrtcGetNumSupportedArchs(&count);
    int *supported = error_malloc((size_t)count * sizeof *supported);
    if (!supported)
        return error_status();
    nvrtc.nvrtcGetSupportedArchs(supported);
    bool known = false, newer_than_oldest = false;
    for (int i = 0; i < count; i++) {
        known |= capability == supported[i];
        newer_than_oldest |= capability > supported[i];
    }
    free(supported);
    if (known)
        return TARRY_OK;
    return fail(
        TARRY_ERROR_DEVICE,
        "NVRTC %d.%d cannot compile for this GPU (sm_%d); install %s CUDA Toolkit, and set TARRY_NVRTC "
        "to the path of its libnvrtc.so",
        nvrtc.major, nvrtc.minor, capability, newer_than_oldest ? "a newer" : "an older");
}

int compiler_version(void) { return nvrtc.major * 1000 + nvrtc.minor * 10; }

tarry_status compiler_check(int driver_version, int capability) {
    if (compiler_load())
        return error_status();
    /* A cubin runs on any driver of its major version or a later one. */
    int driver_major = driver_version / 1000;
    if (nvrtc.major > driver_major)
        return fail(
            TARRY_ERROR_DEVICE,
            "NVRTC %d.%d is too new for the NVIDIA driver, which supports CUDA %d.%d; install a driver "
            "for CUDA %d, or set TARRY_NVRTC to the path of libnvrtc.so.%d",
            nvrtc.major, nvrtc.minor, driver_major, driver_version % 1000 / 10, nvrtc.major, driver_major);
    return check_capability(capability);
}

/* A message holds only the start of a long log, which warnings could fill. */
static const char *from_first_error(const char *log) {
    const char *first = strstr(log, ": error");
    if (!first)
        first = strstr(log, ": catastrophic error");
    while (first && first > log && first[-1] != '\n')
        first--;
    return first ? first : log;
}

static tarry_status fail_with_log(nvrtcProgram program, nvrtcResult result, const char *architecture) {
    size_t size = 0;
    char *log = NULL;
    if (program && nvrtc.nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS &&
        (log = calloc(size + 1, 1)))
        nvrtc.nvrtcGetProgramLog(program, log);
    tarry_status status = result == NVRTC_ERROR_OUT_OF_MEMORY ? TARRY_ERROR_MEMORY : TARRY_ERROR_COMPILE;
    error_record(status, "a kernel did not compile for %s: %s\n%s", architecture,
                 nvrtc.nvrtcGetErrorString(result), log ? from_first_error(log) : "");
    free(log);
    return status;
}

static nvrtcResult take_cubin(nvrtcProgram program, binary *out) {
    binary cubin = {0};
    nvrtcResult result = nvrtc.nvrtcGetCUBINSize(program, &cubin.size);
    if (result != NVRTC_SUCCESS)
        return result;
    cubin.data = malloc(cubin.size);
    result = cubin.data ? nvrtc.nvrtcGetCUBIN(program, cubin.data) : NVRTC_ERROR_OUT_OF_MEMORY;
    if (result == NVRTC_SUCCESS)
        *out = cubin;
    else
        free(cubin.data);
    return result;
}

/* What is compiled: one of Tarry's kernels, or a caller's module with options of its own. */
typedef struct unit {
    const char *source, *architecture;
    bool is_module;
    int option_count;
    const char *const *options;
} unit;

/* NVRTC refuses an option that is given twice. A module may need what --minimal leaves out. */
static bool yields_to(const unit *u, const char *ours) {
    bool yields = u->is_module && strcmp(ours, "--minimal") == 0;
    ours += strspn(ours, "-");
    for (int i = 0; i < u->option_count; i++)
        yields |= strncmp(u->options[i] + strspn(u->options[i], "-"), ours, strcspn(ours, "=") + 1) == 0;
    return yields;
}

static tarry_status compile(const unit *u, binary *out) {
    char target[64];
    snprintf(target, sizeof target, "--gpu-architecture=%s", u->architecture);
    const char *options[1 + KNOWN_OPTION_COUNT + COMPILER_MAX_OPTIONS] = {target};
    int count = !yields_to(u, target) && !yields_to(u, "-arch=");
    for (int i = 0; i < nvrtc.option_count; i++)
        if (!yields_to(u, nvrtc.options[i]))
            options[count++] = nvrtc.options[i];
    for (int i = 0; i < u->option_count; i++)
        options[count++] = u->options[i];

    nvrtcProgram program = NULL;
    nvrtcResult result =
        nvrtc.nvrtcCreateProgram(&program, u->source, u->is_module ? "module.cu" : "kernel.cu",
                                 u->is_module ? 0 : embedded_count, embedded_texts, embedded_names);
    if (result == NVRTC_SUCCESS)
        result = nvrtc.nvrtcCompileProgram(program, count, options);
    if (result == NVRTC_SUCCESS)
        result = take_cubin(program, out);
    tarry_status status =
        result == NVRTC_SUCCESS ? TARRY_OK : fail_with_log(program, result, u->architecture);
    if (program)
        nvrtc.nvrtcDestroyProgram(&program);
    return status;
}

/* The contents of a module's own files are not in its key. */
static bool reads_files(const unit *u) {
    bool reads = u->is_module && strstr(u->source, "include");
    for (int i = 0; i < u->option_count; i++)
        reads |= strstr(u->options[i], "-include") && !strstr(u->options[i], "include-path");
    return reads;
}

static tarry_status build(const unit *u, binary *out) {
    if (compiler_load())
        return error_status();
    digest key = with_text(with_text(nvrtc.identity, u->architecture), u->source);
    if (u->is_module)
        key = with_text(key, "module");
    for (int i = 0; i < u->option_count; i++)
        key = with_text(key, u->options[i]);
    bool cached = !reads_files(u);
    if (cached && disk_cache_load(key, out)) {
        stats_count(TARRY_STAT_DISK_CACHE_HITS);
        return TARRY_OK;
    }
    if (compile(u, out))
        return error_status();
    stats_count(TARRY_STAT_COMPILES);
    if (cached)
        disk_cache_store(key, out);
    return TARRY_OK;
}

tarry_status compiler_build(const char *source, const char *architecture, binary *out) {
    return build(&(unit){.source = source, .architecture = architecture}, out);
}

tarry_status compiler_build_module(const char *source, const char *architecture, int option_count,
                                   const char *const *options, binary *out) {
    return build(&(unit){source, architecture, true, option_count, options}, out);
}

#else

tarry_status compiler_load(void) {
    return fail(TARRY_ERROR_DEVICE,
                "this library was built without CUDA; install the CUDA Toolkit and build it again");
}

int compiler_version(void) { return 0; }

tarry_status compiler_build(const char *source, const char *architecture, binary *out) {
    (void)source, (void)architecture, (void)out;
    return compiler_load();
}

tarry_status compiler_build_module(const char *source, const char *architecture, int option_count,
                                   const char *const *options, binary *out) {
    (void)option_count, (void)options;
    return compiler_build(source, architecture, out);
}

#endif
