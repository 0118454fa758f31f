/* A soak: ten million mixed operations, or as many as the argument says, on one thread that lasts and others
 * that come and go. It reports memory as it goes, and fails if the last quarter of the run takes more than
 * the first half did. */
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "steps.h"

enum { WORLDS = 2, REPORTS = 20, OPERATIONS_PER_THREAD = 2500 };

static world worlds[WORLDS] = {{.random = 1}, {.random = 2}};
static int64_t shift_end;

static void *work_shift(void *w) {
    world_advance(w, shift_end);
    return NULL;
}

static bool advance_to(int64_t end) {
    while (shift_end < end) {
        shift_end = shift_end + OPERATIONS_PER_THREAD < end ? shift_end + OPERATIONS_PER_THREAD : end;
        pthread_t thread;
        if (pthread_create(&thread, NULL, work_shift, &worlds[1]))
            return false;
        work_shift(&worlds[0]);
        pthread_join(thread, NULL);
    }
    return true;
}

static int64_t query(tarry_device_property which) {
    return tarry_device_query(tarry_current_device(), which);
}

static int64_t resident_bytes(void) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*d %ld", &pages) != 1)
        abort();
    fclose(file);
    return pages * sysconf(_SC_PAGESIZE);
}

static int64_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

static int64_t bytes_in_use(void) { return query(TARRY_DEVICE_BYTES_IN_USE); }

static int64_t driver_bytes(void) {
    return query(TARRY_DEVICE_IS_GPU) ? query(TARRY_DEVICE_TOTAL_BYTES) - query(TARRY_DEVICE_FREE_BYTES) : 0;
}

/* Each is read once the pools are trimmed. Its slack is about the step by which it moves. */
static struct measure {
    const char *name;
    int64_t (*read)(void);
    int64_t slack, early, late;
} measures[] = {{"resident", resident_bytes, .slack = 8 << 20},
                {"heap", heap_bytes, .slack = 256 << 10},
                {"arrays", bytes_in_use, .slack = sizeof worlds},
                {"device", driver_bytes, .slack = 32 << 20}};
enum { MEASURES = sizeof measures / sizeof *measures };

static void report(int number, time_t start) {
    world_settle(&worlds[0]);
    tarry_synchronize();
    tarry_trim(tarry_current_device());
    tarry_trim(tarry_device_get("cpu"));
    malloc_trim(0);
    printf("%10lld %7d %9lld", (long long)shift_end * WORLDS, (int)(time(NULL) - start),
           (long long)tarry_stats(TARRY_STAT_COMPILES) + tarry_stats(TARRY_STAT_DISK_CACHE_HITS));
    for (struct measure *m = measures; m < measures + MEASURES; m++) {
        int64_t bytes = m->read();
        if (number <= REPORTS / 2 && bytes > m->early)
            m->early = bytes;
        if (number > REPORTS * 3 / 4 && bytes > m->late)
            m->late = bytes;
        printf(" %12lld", (long long)bytes / 1024);
    }
    printf("\n");
    fflush(stdout);
}

int main(int argc, char **argv) {
    int64_t operations = argc > 1 ? strtoll(argv[1], NULL, 10) : 10000000;
    setenv("TARRY_CACHE_KERNELS", "48", 0);
    mallopt(M_MMAP_THRESHOLD, 1 << 20); /* else glibc keeps a varying number of large blocks resident */
    const char *model = tarry_device_model(tarry_current_device());
    if (operations <= 0 || !model) {
        fprintf(stderr, "%s\n", model ? "usage: soak [OPERATIONS]" : tarry_last_error());
        return EXIT_FAILURE;
    }
    printf("%s\noperations seconds     loads", model);
    for (struct measure *m = measures; m < measures + MEASURES; m++)
        printf(" %8s KiB", m->name);
    printf("\n");
    time_t start = time(NULL);
    for (int number = 1; number <= REPORTS; number++) {
        if (!advance_to(operations / WORLDS * number / REPORTS))
            return EXIT_FAILURE;
        report(number, start);
    }
    for (int i = 0; i < WORLDS; i++)
        world_clear(&worlds[i]);
    bool flat = tarry_synchronize() == TARRY_OK && bytes_in_use() == 0;
    for (struct measure *m = measures; m < measures + MEASURES; m++) {
        if (m->late > m->early + m->slack) {
            printf("%s grew by %lld KiB\n", m->name, (long long)(m->late - m->early) / 1024);
            flat = false;
        }
    }
    printf("%s, and %lld bytes are in use at the end\n", flat ? "Flat" : "NOT FLAT",
           (long long)bytes_in_use());
    return !flat;
}
