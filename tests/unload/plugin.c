/* A plug-in that leaves behind all that could outlive it: the pool's threads, a compile in the background, a
 * current stream for the thread's exit to let go of, and exit handlers. */
#include <tarry/tarry.h>

/* On a GPU the first run loads the interpreter, and the third queues a kernel. */
static bool counts_on(tarry_gpu_mode mode) {
    int64_t first = 0;
    tarry_set_gpu_mode(mode);
    tarry_array *x = tarry_add(tarry_from_host((int64_t[]){1, 2}, TARRY_INT64, TARRY_DIMS(2)), tarry_int(1));
    return tarry_eval(x) == TARRY_OK && tarry_get_scalar(x, TARRY_INT64, &first) == TARRY_OK && first == 2;
}

bool plugin_work(void) {
    enum { LARGE = 1 << 19 };
    tarry_scope scope = tarry_scope_open();
    tarry_stream *stream = tarry_stream_create(tarry_current_device());
    tarry_set_stream(stream);
    tarry_array *x = tarry_arange(tarry_int(0), tarry_int(LARGE), tarry_int(1), TARRY_INT32);
    tarry_array *on_cpu = tarry_copy(tarry_flip(tarry_to_device(x, tarry_device_get("cpu")), TARRY_DIMS(0)));
    int32_t first = 0;
    tarry_eval(on_cpu);
    tarry_get_scalar(on_cpu, TARRY_INT32, &first);
    bool counts = counts_on(TARRY_GPU_INTERPRET) && counts_on(TARRY_GPU_AUTO) && counts_on(TARRY_GPU_AUTO);
    tarry_scope_close(scope);
    tarry_stream_release(stream);
    return counts && first == LARGE - 1 && tarry_last_status() == TARRY_OK;
}
