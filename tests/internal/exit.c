/* Leaving the process while a kernel compiles in the background. One run of this has the real NVRTC. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/gpu.h"
#include "jit/compile/queue.h"
#include "memory/device.h"
#include "support/plain.h"

static const char source[] =
    "extern \"C\" __global__ void sines(float *x, int n) { while (n--) x[n] = sinf(x[n]); }";

static int microseconds;

static void *leave(void *unused) {
    usleep(microseconds);
    exit(EXIT_SUCCESS);
    return unused;
}

static void queue_and_leave(void) {
    const char *architecture = tarry_current_device()->gpu->device.architecture;
    digest name = queue_name(architecture, "", 0);
    queue_note(name, 0);
    require(queue_add(name, strdup(source), architecture, true) == JOB_QUEUED);
    pthread_t thread;
    require(pthread_create(&thread, NULL, leave, NULL) == 0);
    pthread_join(thread, NULL);
}

PlainTest(any_thread_may_exit_during_the_first_compile) {
    if (!plain_child_succeeds(plain_need_gpu)) /* a GPU does not survive a fork */
        plain_skip("needs a GPU");
    setenv("TARRY_CACHE_BYTES", "0", 1);
    for (microseconds = 4000; microseconds <= 64000; microseconds *= 2)
        require(plain_child_succeeds(queue_and_leave));
}
