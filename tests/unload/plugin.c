/* A plug-in that leaves behind all that could outlive it: the pool's threads, a current stream for the
 * thread's exit to let go of, and an exit handler. */
#include <tarry/tarry.h>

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
    tarry_scope_close(scope);
    tarry_stream_release(stream);
    return first == LARGE - 1 && tarry_last_status() == TARRY_OK;
}
