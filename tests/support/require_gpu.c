/* Runs a command if there is a GPU, and otherwise tells CTest to skip it. An unusable GPU is a failure. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarry/tarry.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77 };

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: require_gpu PROGRAM [ARGUMENT...]\n");
        return EXIT_FAILURE;
    }
    unsetenv("TARRY_DEVICE");
    const char *name = tarry_device_name(tarry_current_device());
    if (!name) {
        fprintf(stderr, "%s\n", tarry_last_error());
        return EXIT_FAILURE;
    }
    if (strcmp(name, "cpu") == 0) {
        tarry_device_get("cuda:0");
        printf("Skipped, as there is no GPU to run on (%s)\n", tarry_last_error());
        return EXIT_SKIPPED;
    }
    setenv("TARRY_DEVICE", name, 1);
    execv(argv[1], argv + 1);
    perror(argv[1]);
    return EXIT_FAILURE;
}
