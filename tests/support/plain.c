/* The plain main, and its checks. */
#include "support/plain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_TESTS = 96, MOST_INTS = 64, EXIT_SKIPPED = 77, PATIENCE_SECONDS = 120 };

static struct test {
    const char *name;
    void (*body)(void);
} tests[MOST_TESTS], *running;
static int test_count;

void plain_list(const char *name, void (*body)(void)) {
    require(test_count < MOST_TESTS);
    tests[test_count++] = (struct test){name, body};
}

void plain_fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: false: %s\n    last error: %s\n", file, line, condition, tarry_last_error());
    _exit(EXIT_FAILURE);
}

void plain_skip(const char *reason) {
    fprintf(stderr, "%s: ", reason);
    exit(EXIT_SKIPPED);
}

bool plain_holds(const tarry_array *x, int count, const int32_t *expected) {
    int32_t actual[MOST_INTS];
    return tarry_size(x) == count && tarry_to_host(x, TARRY_INT32, actual, sizeof actual) == TARRY_OK &&
           memcmp(actual, expected, count * sizeof *actual) == 0;
}

tarry_array *plain_row(int count, const int32_t *values) {
    return tarry_from_host(values, TARRY_INT32, TARRY_DIMS(count));
}

void plain_need_gpu(void) {
    if (tarry_device_query(tarry_current_device(), TARRY_DEVICE_IS_GPU) == 0)
        plain_skip("needs a GPU");
}

void plain_need_interpreter(void) {
    plain_need_gpu();
    tarry_scope scope = tarry_scope_open();
    require_ok(tarry_set_gpu_mode(TARRY_GPU_INTERPRET));
    require_ints(tarry_negative(plain_row(INTS(1, 2))), INTS(-1, -2));
    require(tarry_stats(TARRY_STAT_INTERPRETED) == 1);
    require_ok(tarry_scope_close(scope));
    setenv("TARRY_CACHE_BYTES", "0", 1);
    require_ok(tarry_set_gpu_mode(TARRY_GPU_AUTO));
}

tarry_array *plain_add_tens(const tarry_array *x, int count) {
    tarry_scope scope = tarry_scope_open();
    tarry_array *sum = tarry_add(x, tarry_int(10));
    while (--count)
        sum = tarry_add(sum, tarry_int(10));
    sum = tarry_scope_return(scope, sum);
    require_ok(tarry_eval(sum));
    return sum;
}

/* Returns its exit status, or minus the signal that ended it. */
static int run_child(void (*body)(void)) {
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        body();
        _exit(EXIT_SUCCESS);
    }
    int status;
    require(child > 0 && waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status))
        fprintf(stderr, "a child ended with: %s\n", strsignal(WTERMSIG(status)));
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

bool plain_child_succeeds(void (*body)(void)) { return run_child(body) == EXIT_SUCCESS; }

static void run_test(void) {
    running->body();
    require(tarry_stats(TARRY_STAT_BYTES_IN_USE) == 0);
    exit(EXIT_SUCCESS);
}

static bool is_chosen(const char *name, int count, char **words) {
    for (int i = 0; i < count; i++)
        if (strstr(name, words[i]))
            return true;
    return !count;
}

int main(int argc, char **argv) {
    setenv("TARRY_GPU_MODE", "compile", 0); /* whatever an earlier test has left in the disk cache */
    int passed = 0, skipped = 0, failed = 0;
    for (running = tests; running < tests + test_count; running++) {
        if (!is_chosen(running->name, argc - 1, argv + 1))
            continue;
        int status = run_child(run_test);
        ++*(status == EXIT_SKIPPED ? &skipped : status ? &failed : &passed);
        fprintf(stderr, "%s %s\n",
                status == EXIT_SKIPPED ? "skipped"
                : status               ? "FAILED"
                                       : "passed",
                running->name);
    }
    fprintf(stderr, "%d passed, %d skipped, %d failed\n", passed, skipped, failed);
    return failed || !passed;
}
