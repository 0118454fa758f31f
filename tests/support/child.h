/* Running part of a test in a forked process, for what happens once per process or ends it. */
#pragma once

#include <criterion/criterion.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct child {
    pid_t id;
    int output;       /* the read end of its standard error */
    char said[16384]; /* the start of what it wrote there, once it has ended */
} child;

/* Criterion's assertions do not work in a child. This one ends it, and its words reach the parent. */
#define child_require(condition)                                                     \
    do {                                                                             \
        if (!(condition)) {                                                          \
            fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition); \
            _exit(1);                                                                \
        }                                                                            \
    } while (0)

/* The child runs no exit handlers unless `body` calls exit. One that hangs is killed after five minutes. */
static inline void child_start(child *c, void (*body)(void)) {
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    fflush(NULL);
    *c = (child){.id = fork(), .output = ends[0]};
    if (c->id == 0) {
        dup2(ends[1], STDERR_FILENO);
        alarm(300);
        body();
        _exit(0);
    }
    cr_assert_gt(c->id, 0);
    close(ends[1]);
}

/* Returns its wait status, which is 0 if it succeeded. */
static inline int child_wait(child *c) {
    FILE *output = fdopen(c->output, "r");
    c->said[fread(c->said, 1, sizeof c->said - 1, output)] = '\0';
    while (fgetc(output) != EOF)
        continue;
    fclose(output);
    int status;
    cr_assert_eq(TEMP_FAILURE_RETRY(waitpid(c->id, &status, 0)), c->id);
    return status;
}

static inline void check_child_succeeded(child *c) {
    int status = child_wait(c);
    cr_assert_eq(status, 0, "a child ended with wait status %#x: %.900s", status, c->said);
}

static inline void check_child_succeeds(void (*body)(void)) {
    child c;
    child_start(&c, body);
    check_child_succeeded(&c);
}
