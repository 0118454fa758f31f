/* Compiling through the disk cache, with the compiler of the architecture's vendor. */
#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#if TARRY_WITH_CUDA
#include <cuda.h>
#endif

#include "base/deputy.h"
#include "base/error.h"
#include "base/lock.h"
#include "base/stats.h"
#include "jit/compile/rtc.h"

static const rtc *compiler_for(const char *architecture) {
    return strncmp(architecture, "gfx", 3) == 0 ? &hiprtc : &nvrtc;
}

tarry_status compiler_check(const char *architecture, int driver_version) {
    char *end = NULL;
    bool is_nvidia = strncmp(architecture, "sm_", 3) == 0 && isdigit((unsigned char)architecture[3]);
    long capability = is_nvidia ? strtol(architecture + 3, &end, 10) : 0;
    if (is_nvidia ? *end || capability > 999 : compiler_for(architecture) != &hiprtc)
        return fail(TARRY_ERROR_ARGUMENT, "\"%.64s\" is not an architecture, such as \"sm_90\" or \"gfx90a\"",
                    architecture);
#if TARRY_WITH_CUDA
    if (is_nvidia)
        return nvrtc_check(driver_version ? driver_version : CUDA_VERSION, (int)capability);
#endif
#if TARRY_WITH_HIP
    if (!is_nvidia)
        return hiprtc_check(architecture);
#endif
    (void)driver_version;
    return fail(TARRY_ERROR_DEVICE, "Tarry was built without %s", is_nvidia ? "CUDA" : "HIP");
}

int compiler_version(const char *architecture) { return compiler_for(architecture)->version; }

bool compiler_is_serial(const char *architecture) { return compiler_for(architecture)->serial; }

const char *compiler_skip_mark(const char *source) {
    return source + (strncmp(source, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
}

static digest with_text(digest before, const char *text) { return digest_extend(before, text, strlen(text)); }

static const char *library_path(const rtc *c) {
    Dl_info origin = {.dli_fname = ""};
    dladdr((void *)c->get_version, &origin);
    return origin.dli_fname;
}

void *rtc_open_beside(const rtc *c, const char *name) {
    const char *own = library_path(c), *slash = strrchr(own, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - own) : 0, own, name);
    return dlopen(path, RTLD_NOW);
}

/* Neither compiler reports its patch level, so its file's size and date stand for that. */
void rtc_identify(rtc *c) {
    struct stat about = {0};
    stat(library_path(c), &about);
    int64_t release[] = {c->version, about.st_size, about.st_mtime};
    c->identity = digest_extend((digest){0}, release, sizeof release);
    for (int i = 0; i < c->option_count; i++)
        c->identity = with_text(c->identity, c->options[i]);
    for (int i = 0; i < embedded_count; i++)
        c->identity = with_text(with_text(c->identity, embedded_names[i]), embedded_texts[i]);
}

/* A message holds only the start of a long log, which warnings could fill. */
static const char *from_first_error(const char *log) {
    const char *first = strstr(log, ": error");
    if (!first)
        first = strstr(log, ": catastrophic error");
    if (!first)
        first = strstr(log, ": fatal error");
    while (first && first > log && first[-1] != '\n')
        first--;
    return first ? first : log;
}

static tarry_status fail_with_log(const rtc *c, rtc_program program, int result, const char *architecture) {
    size_t size = 0;
    char *log = NULL;
    if (program && c->log_size(program, &size) == RTC_OK && (log = calloc(size + 1, 1)))
        c->log(program, log);
    tarry_status status = result == RTC_OUT_OF_MEMORY ? TARRY_ERROR_MEMORY : TARRY_ERROR_COMPILE;
    error_record(status, "a kernel did not compile for %s: %s\n%s", architecture, c->error_text(result),
                 log ? from_first_error(log) : "");
    free(log);
    return status;
}

static int take_binary(const rtc *c, rtc_program program, bool as_ptx, binary *out) {
    binary code = {0};
    int result = (as_ptx ? c->ptx_size : c->binary_size)(program, &code.size);
    if (result != RTC_OK)
        return result;
    code.data = malloc(code.size);
    result = code.data ? (as_ptx ? c->ptx : c->binary)(program, code.data) : RTC_OUT_OF_MEMORY;
    if (result == RTC_OK)
        *out = code;
    else
        free(code.data);
    return result;
}

/* What is compiled: one of Tarry's kernels, or a caller's module with options of its own. */
typedef struct unit {
    const char *source, *architecture;
    bool is_module;
    int option_count;
    const char *const *options;
    binary *out;
} unit;

/* NVRTC refuses an option that is given twice. A module may need what --minimal leaves out. */
static bool yields_to(const unit *u, const char *ours) {
    bool yields = u->is_module && strcmp(ours, "--minimal") == 0;
    ours += strspn(ours, "-");
    for (int i = 0; i < u->option_count; i++)
        yields |= strncmp(u->options[i] + strspn(u->options[i], "-"), ours, strcspn(ours, "=") + 1) == 0;
    return yields;
}

/* NVRTC's first compile borrows these signals and gives their handlers back with signal(), which drops
 * SA_SIGINFO and SA_ONSTACK, and adds SA_RESTART. An action that looks otherwise is someone else's doing. */
static int compile_keeping_signals(const rtc *c, rtc_program program, int count, const char *const *options) {
    static const int borrowed[] = {SIGINT, SIGTERM, SIGXFSZ};
    enum { BORROWED_COUNT = sizeof borrowed / sizeof *borrowed };
    struct sigaction before[BORROWED_COUNT], after;
    for (int i = 0; i < BORROWED_COUNT; i++)
        sigaction(borrowed[i], NULL, &before[i]);
    int result = c->compile(program, count, options);
    for (int i = 0; i < BORROWED_COUNT; i++) {
        sigaction(borrowed[i], NULL, &after);
        if (after.sa_handler == before[i].sa_handler && after.sa_flags != before[i].sa_flags &&
            (after.sa_flags & (SA_SIGINFO | SA_ONSTACK | SA_RESTART)) == SA_RESTART)
            sigaction(borrowed[i], &before[i], NULL);
    }
    return result;
}

/* NVRTC's handler for SIGINT ends the process, but is not installed over SIG_IGN. So its first compile is one
 * that fails at once, on a bad macro name, and the signal is ignored for those few milliseconds. */
static void start_nvrtc(void) {
    struct sigaction own;
    rtc_program program;
    sigaction(SIGINT, NULL, &own);
    if (nvrtc.create(&program, "", "start.cu", 0, NULL, NULL) != RTC_OK)
        return;
    if (own.sa_handler != SIG_DFL)
        signal(SIGINT, SIG_IGN);
    compile_keeping_signals(&nvrtc, program, 2, (const char *[]){"--modify-stack-limit=false", "-U1"});
    sigaction(SIGINT, &own, NULL);
    nvrtc.destroy(&program);
}

static atomic_bool has_compiled[2]; /* NVRTC, and hiprtc */

static tarry_status compile(const rtc *c, const unit *u, binary *out) {
    char target[64];
    int ptx_capability = c->ptx_capability ? c->ptx_capability(u->architecture) : 0;
    if (ptx_capability)
        snprintf(target, sizeof target, "--gpu-architecture=compute_%d", ptx_capability);
    else
        snprintf(target, sizeof target, "--gpu-architecture=%s", u->architecture);
    const char *options[1 + RTC_MAX_OPTIONS + COMPILER_MAX_OPTIONS] = {target};
    int count = !yields_to(u, target) && !yields_to(u, "-arch=");
    bool as_ptx = count && ptx_capability;
    for (int i = 0; i < c->option_count; i++)
        if (!yields_to(u, c->options[i]))
            options[count++] = c->options[i];
    for (int i = 0; i < u->option_count; i++)
        options[count++] = u->options[i];

    static pthread_once_t nvrtc_started = PTHREAD_ONCE_INIT;
    if (c == &nvrtc)
        pthread_once(&nvrtc_started, start_nvrtc);
    rtc_program program = NULL;
    int result = c->create(&program, u->source, u->is_module ? "module.cu" : "kernel.cu",
                           u->is_module ? 0 : embedded_count, embedded_texts, embedded_names);
    if (result == RTC_OK)
        result = compile_keeping_signals(c, program, count, options);
    if (result == RTC_OK)
        result = take_binary(c, program, as_ptx, out);
    tarry_status status = result == RTC_OK ? TARRY_OK : fail_with_log(c, program, result, u->architecture);
    if (program)
        c->destroy(&program);
    if (!status && !u->is_module)
        has_compiled[c == &hiprtc] = true;
    return status;
}

static bool busy; /* under LOCK_KERNELS */

static tarry_status compile_alone(const rtc *c, const unit *u, binary *out) {
    lock_take(LOCK_KERNELS);
    while (busy)
        lock_wait(LOCK_KERNELS);
    busy = true;
    lock_drop(LOCK_KERNELS);
    tarry_status status = compile(c, u, out);
    lock_take(LOCK_KERNELS);
    busy = false;
    lock_wake(LOCK_KERNELS);
    lock_drop(LOCK_KERNELS);
    return status;
}

static tarry_status compile_in_turn(void *context) {
    const unit *u = context;
    const rtc *c = compiler_for(u->architecture);
    return c->serial ? compile_alone(c, u, u->out) : compile(c, u, u->out);
}

/* NVRTC 13.0 makes its last static object for the first source that has a kernel. */
tarry_status compiler_start(const char *architecture) {
    if (has_compiled[compiler_for(architecture) == &hiprtc])
        return TARRY_OK;
    binary code = {0};
    unit empty = {"extern \"C\" __global__ void tarry_kernel() {}", architecture, .out = &code};
    tarry_status status = deputy_run(DUTY_COMPILE, compile_in_turn, &empty);
    free(code.data);
    return status;
}

/* The contents of a module's own files are not in its key. */
static bool reads_files(const unit *u) {
    bool reads = u->is_module && strstr(u->source, "include");
    for (int i = 0; i < u->option_count; i++)
        reads |= strstr(u->options[i], "-include") && !strstr(u->options[i], "include-path");
    return reads;
}

static digest key_of(const char *source, const char *architecture) {
    return with_text(with_text(compiler_for(architecture)->identity, architecture), source);
}

static bool load(digest key, binary *out) {
    bool found = disk_cache_load(key, out);
    if (found)
        stats_count(TARRY_STAT_DISK_CACHE_HITS);
    return found;
}

static _Thread_local int compiles;

int compiler_count(void) { return compiles; }

static tarry_status build(unit *u) {
    digest key = key_of(u->source, u->architecture);
    if (u->is_module)
        key = with_text(key, "module");
    for (int i = 0; i < u->option_count; i++)
        key = with_text(key, u->options[i]);
    bool cached = !reads_files(u);
    if (cached && load(key, u->out))
        return TARRY_OK;
    if (deputy_run(DUTY_COMPILE, compile_in_turn, u))
        return error_status();
    stats_count(TARRY_STAT_COMPILES);
    compiles++;
    if (cached)
        disk_cache_store(key, u->out);
    return TARRY_OK;
}

tarry_status compiler_build(const char *source, const char *architecture, binary *out) {
    return build(&(unit){.source = source, .architecture = architecture, .out = out});
}

bool compiler_find(const char *source, const char *architecture, binary *out) {
    return load(key_of(source, architecture), out);
}

/* Two processes that count at once may lose one, which only puts off a compile. */
int compiler_tally(const char *name, const char *architecture, int least) {
    digest key = with_text(key_of(name, architecture), "tally");
    binary kept = {0};
    int count = 0;
    if (disk_cache_load(key, &kept) && kept.size == sizeof count)
        memcpy(&count, kept.data, sizeof count);
    free(kept.data);
    count = count < least ? least : count + 1;
    disk_cache_store(key, &(binary){&count, sizeof count});
    return count;
}

tarry_status compiler_build_module(const char *source, const char *architecture, int option_count,
                                   const char *const *options, binary *out) {
    /* hiprtc crashes on an architecture that it does not know. */
    for (int i = 0; compiler_for(architecture) == &hiprtc && i < option_count; i++)
        if (strstr(options[i], "-offload-arch") || strstr(options[i], "-gpu-architecture"))
            return fail(TARRY_ERROR_ARGUMENT, "%.100s cannot be given; the module is compiled for %s",
                        options[i], architecture);
    return build(&(unit){compiler_skip_mark(source), architecture, true, option_count, options, out});
}
