/* Fourier transforms on other streams than the default one, and in a CUDA graph. */
#include "support/guest.h"

/* cuFFT fills a plan's tables on the default stream. */
ScopedTest(fft, a_new_plan_is_complete_before_another_stream_runs_it) {
    tarry_stream *usual = current_stream(), *stream = enter_new_stream();
    tarry_array *pulse = ints(INTS(3));
    for (int64_t length = 8; length <= 64; length += 8) {
        delay(usual);
        tarry_array *spectrum = tarry_rfft(pulse, 1, NULL, &length, TARRY_FFT_BACKWARD);
        tarry_array *flat = tarry_equal(tarry_round(tarry_abs(spectrum)), tarry_int(3));
        check_array(tarry_all(flat, TARRY_ALL_AXES, false), TARRY_BOOL, 0, NULL, VALUES(1));
    }
    check_ok(tarry_set_stream(usual));
    tarry_stream_release(stream);
}

/* The graph runs the plan's kernels, which read its tables. */
ScopedTest(fft, a_captured_transform_keeps_its_plan_through_a_trim) {
    enum { RELAXED_MODE = 2 };
    void *native = foreign_stream(NON_BLOCKING), *graph, *executable;
    tarry_array *x = ints(INTS(1, 0, 0, 0, 0, 0, 0, 0)), *sizes;
    check_ok(tarry_function_begin());
    const tarry_array *spectrum = tarry_rfft(tarry_placeholder(x), 1, NULL, NULL, TARRY_FFT_BACKWARD);
    tarry_function *f = tarry_function_end(1, (const tarry_array *[]){tarry_round(tarry_abs(spectrum))});
    tarry_stream *stream = tarry_stream_wrap(tarry_current_device(), native);
    check_ok(tarry_set_stream(stream));
    check_ok(tarry_function_call(f, 1, &x, 1, &sizes));
    check_array(sizes, TARRY_FLOAT64, TARRY_DIMS(5), VALUES(1, 1, 1, 1, 1));

    driver_call(cuStreamBeginCapture_v2, native, RELAXED_MODE);
    check_ok(tarry_function_call(f, 1, &x, 1, &sizes));
    driver_call(cuStreamEndCapture, native, &graph);
    driver_call(cuGraphInstantiateWithFlags, &executable, graph, 0ULL);
    check_ok(tarry_trim(tarry_current_device()));
    check_ok(tarry_copy_into(x, ints(INTS(3, 1, 3, 1, 3, 1, 3, 1))));
    driver_call(cuGraphLaunch, executable, native);
    check_ok(tarry_set_stream(tarry_default_stream(tarry_current_device())));
    check_array(sizes, TARRY_FLOAT64, TARRY_DIMS(5), VALUES(16, 0, 0, 0, 8));
    driver_call(cuGraphDestroy, graph);
    tarry_function_release(f);
    tarry_stream_release(stream);
}
