/* The stand-in NVRTC. It builds a shared library with the host compiler, and keeps it for other processes. */
#include <cuda.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <nvrtc.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "kernel.h"
#include "setting.h"
#include "translate.h"

enum { LOG_BYTES = 16384 };

/* Its files are `stem`.cu, .so and .log, in a folder that also holds its headers. */
struct _nvrtcProgram {
    char *folder, *source, *stem, *image;
    bool is_module, is_hip, is_virtual;
    char log[LOG_BYTES];
};

static const int architectures[] = {75, 80, 86, 89, 90, 100, 120};
enum { ARCHITECTURE_COUNT = sizeof architectures / sizeof *architectures };

/* A kernel gets the sanitizers whose run time the process has, and is checked for misalignment even with
 * none. Undefined behaviour traps, which compiles a quarter sooner than a report; ASan then shows the line.
 */
static const char *address_checks(void) {
    return dlsym(RTLD_DEFAULT, "__asan_init") ? "-fsanitize=address" : "-fno-sanitize=address";
}

static bool has_ubsan(void) { return dlsym(RTLD_DEFAULT, "__ubsan_handle_type_mismatch_v1_abort"); }

static const char *behaviour_checks(void) {
    return has_ubsan() ? "-fsanitize=alignment,bounds,shift,signed-integer-overflow,integer-divide-by-zero,"
                         "float-cast-overflow,return"
                       : "-fsanitize=alignment,bounds";
}

static uint64_t hash_text(uint64_t before, const char *text) {
    return XXH3_64bits_withSeed(text, strlen(text), before);
}

/* Makes the file, with its folders, unless it is there. No process ever sees a part of it. */
static bool provide_file(char *path, const char *text) {
    if (access(path, F_OK) == 0)
        return true;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
    char draft[PATH_MAX];
    snprintf(draft, sizeof draft, "%s.%d", path, gettid());
    FILE *file = fopen(draft, "w");
    if (!file)
        return false;
    bool written = fputs(text, file) >= 0;
    return fclose(file) == 0 && written && rename(draft, path) == 0;
}

static char *name_file(char path[PATH_MAX], const char *first, const char *separator, const char *last) {
    snprintf(path, PATH_MAX, "%s%s%s", first, separator, last);
    return path;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *prog, const char *src, const char *name, int numHeaders,
                               const char *const *headers, const char *const *includeNames) {
    uint64_t setup = hash_text(0, HOST_COMPILER __VERSION__ __TIMESTAMP__ PRELUDE_DIGEST);
    setup = hash_text(hash_text(setup, address_checks()), behaviour_checks());
    for (int i = 0; i < numHeaders; i++)
        setup = hash_text(hash_text(setup, includeNames[i]), headers[i]);
    char folder[sizeof KERNEL_FOLDER + 32], path[PATH_MAX];
    snprintf(folder, sizeof folder, KERNEL_FOLDER "/%016" PRIx64, setup);
    for (int i = 0; i < numHeaders; i++)
        if (!provide_file(name_file(path, folder, "/", includeNames[i]), headers[i]))
            return NVRTC_ERROR_PROGRAM_CREATION_FAILURE;

    *prog = calloc(1, sizeof **prog);
    if (!*prog || !((*prog)->folder = strdup(folder)) || !((*prog)->source = strdup(src)))
        return NVRTC_ERROR_OUT_OF_MEMORY;
    (*prog)->is_module = name && strcmp(name, MODULE_NAME) == 0;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *prog) {
    free((*prog)->folder);
    free((*prog)->source);
    free((*prog)->stem);
    free((*prog)->image);
    free(*prog);
    *prog = NULL;
    return NVRTC_SUCCESS;
}

static bool run_host_compiler(nvrtcProgram program, const char *output, int log) {
    const char *stem = program->stem;
    char source[PATH_MAX], folder[PATH_MAX];
    snprintf(source, sizeof source, "-DKERNEL_SOURCE=\"%s.cu\"", stem);
    snprintf(folder, sizeof folder, "-I%.*s", (int)(strrchr(stem, '/') - stem), stem);
    // clang-format off
    const char *command[] = {
        HOST_COMPILER, "-xc++", "-std=c++17", "-Og", "-g1", "-pipe", "-w", "-fno-exceptions", "-fno-rtti",
        "-ffp-contract=off", "-fno-strict-aliasing", "-fno-math-errno", "-fno-threadsafe-statics",
        address_checks(), behaviour_checks(), "-fsanitize-undefined-trap-on-error", "-nostdinc", folder,
        source, PRELUDE, program->is_module ? "-DSTANDIN_MODULE" : "-USTANDIN_MODULE", "-fno-gnu-unique",
        program->is_hip ? HIP_OPTION : "-USTANDIN_HIP",
        "-shared", "-fPIC", "-nostdlib", "-Wl,-Bsymbolic", "-lm", "-lgcc", "-o", output, NULL};
    // clang-format on
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
    pid_t child;
    int status = 1;
    if (posix_spawn(&child, command[0], &actions, NULL, (char **)command, environ) == 0)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

/* The lock on the log makes the others that want this kernel wait for the first. */
static bool build(nvrtcProgram program, const char *library) {
    char path[PATH_MAX];
    int log = open(name_file(path, program->stem, ".", "log"), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    flock(log, LOCK_EX);
    name_file(path, program->stem, ".", "draft");
    bool built =
        access(library, F_OK) == 0 ||
        (ftruncate(log, 0) == 0 && run_host_compiler(program, path, log) && rename(path, library) == 0);
    if (!built && pread(log, program->log, LOG_BYTES - 1, 0) <= 0)
        snprintf(program->log, LOG_BYTES, "could not run " HOST_COMPILER);
    flock(log, LOCK_UN);
    close(log);
    return built;
}

static bool provide_source(nvrtcProgram program, int option_count, const char *const *options) {
    char path[PATH_MAX];
    char *text = program->is_module ? translate_module(program->source, option_count, options)
                                    : strdup(program->source);
    bool provided =
        text &&
        asprintf(&program->stem, "%s/%016" PRIx64, program->folder, hash_text(program->is_hip, text)) > 0 &&
        provide_file(name_file(path, program->stem, ".", "cu"), text);
    free(text);
    return provided;
}

/* Other kernels are the same for both vendors, and are built once. The driver faults if that is wrong. */
static bool may_use_warps(nvrtcProgram program) {
    const char *source = program->source;
    return program->is_module || strstr(source, "__shfl") || strstr(source, "warpSize") ||
           strstr(source, "sort/short.cuh") || strstr(source, "sort/onesweep.cuh") ||
           strstr(source, "loops/select.cuh") || strstr(source, "#define SKEWED 1\n") ||
           ((strstr(source, "loops/reduce.cuh") || strstr(source, "loops/scan.cuh")) &&
            !strstr(source, "#define TEAM 1\n"));
}

static bool is_supported(const char *number) {
    for (int i = 0; i < ARCHITECTURE_COUNT; i++)
        if (architectures[i] == strtol(number, NULL, 10))
            return true;
    return false;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char *const *options) {
    /* The host never contracts, so a request that would let the real compiler do so must not pass. */
    bool exact = false;
    for (int i = 0; i < numOptions; i++)
        exact |= strcmp(options[i], "--fmad=false") == 0;
    if (!exact)
        return NVRTC_ERROR_INVALID_OPTION;
    const char *target = strstr(options[0], "-architecture=");
    if (target && !is_supported(target + strcspn(target, "0123456789")))
        return NVRTC_ERROR_INVALID_OPTION;
    prog->is_virtual = target && strstr(target, "=compute_");
    prog->is_hip = strcmp(options[0], HIP_OPTION) == 0 && may_use_warps(prog);
    if (!provide_source(prog, numOptions, options))
        return NVRTC_ERROR_PROGRAM_CREATION_FAILURE;
    char library[PATH_MAX];
    if (!build(prog, name_file(library, prog->stem, ".", "so")))
        return NVRTC_ERROR_COMPILATION;
    return asprintf(&prog->image, IMAGE_PREFIX "%s", library) < 0 ? NVRTC_ERROR_OUT_OF_MEMORY : NVRTC_SUCCESS;
}

static nvrtcResult measure_text(const char *text, size_t *size) {
    if (!text)
        return NVRTC_ERROR_INVALID_PROGRAM;
    *size = strlen(text) + 1;
    return NVRTC_SUCCESS;
}

static nvrtcResult give_text(const char *text, char *out) {
    if (!text)
        return NVRTC_ERROR_INVALID_PROGRAM;
    memcpy(out, text, strlen(text) + 1);
    return NVRTC_SUCCESS;
}

/* The image serves as either kind of code, but a virtual architecture has no cubin. */
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t *size) {
    *size = 0;
    return prog->is_virtual ? NVRTC_SUCCESS : measure_text(prog->image, size);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char *cubin) {
    return prog->is_virtual ? NVRTC_SUCCESS : give_text(prog->image, cubin);
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram prog, size_t *size) { return measure_text(prog->image, size); }

nvrtcResult nvrtcGetPTX(nvrtcProgram prog, char *ptx) { return give_text(prog->image, ptx); }

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, size_t *size) { return measure_text(prog->log, size); }

nvrtcResult nvrtcGetProgramLog(nvrtcProgram prog, char *log) { return give_text(prog->log, log); }

const char *nvrtcGetErrorString(nvrtcResult result) {
    switch (result) {
    case NVRTC_ERROR_COMPILATION: return "the host compiler failed";
    case NVRTC_ERROR_OUT_OF_MEMORY: return "out of memory";
    case NVRTC_ERROR_INVALID_OPTION:
        return "the stand-in needs --fmad=false and an architecture that it lists";
    default: return "the stand-in could not write its files in " KERNEL_FOLDER;
    }
}

nvrtcResult nvrtcVersion(int *major, int *minor) {
    int version = (int)setting("TARRY_STANDIN_NVRTC_VERSION", CUDA_VERSION);
    *major = version / 1000;
    *minor = version % 1000 / 10;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *numArchs) {
    *numArchs = ARCHITECTURE_COUNT;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *supportedArchs) {
    memcpy(supportedArchs, architectures, sizeof architectures);
    return NVRTC_SUCCESS;
}
