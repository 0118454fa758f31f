/* Unloads a plug-in that uses Tarry, between a thread's use of it and that thread's exit, again and again. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static void *load_use_and_unload(void *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    bool (*work)(void) = plugin ? (bool (*)(void))dlsym(plugin, "plugin_work") : NULL;
    return work && work() && dlclose(plugin) == 0 ? path : NULL;
}

int main(int argc, char **argv) {
    setenv("TARRY_THREADS", "3", 1);
    for (int round = 0; round < 3; round++) {
        pthread_t thread;
        void *succeeded = NULL;
        if (argc != 2 || pthread_create(&thread, NULL, load_use_and_unload, argv[1]) ||
            pthread_join(thread, &succeeded) || !succeeded) {
            fprintf(stderr, "the plug-in failed in round %d\n", round);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
