/* Running an example as a program, in the working directory. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "support/scratch.h"

/* What the last one wrote to its standard output and error. */
static char report[4096];

/* Returns its exit status, or -1 if a signal ended it. */
static inline int run_example(const char *name, const char *arguments) {
    char command[1024];
    snprintf(command, sizeof command, "'%s/%s' %s >report 2>&1", TARRY_EXAMPLES, name, arguments);
    int status = system(command);
    scratch_read("report", report, sizeof report);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
