/* The examples that use streams and outside memory, run as programs. */
#include <criterion/criterion.h>
#include <stdint.h>
#include <string.h>

#include "examples/run.h"

TestSuite(stream_examples, .init = scratch_enter, .fini = scratch_leave);

static double error_after(const char *refinement) {
    const char *line = strstr(report, refinement);
    cr_assert(line, "%s", report);
    return strtod(line + strlen(refinement), NULL);
}

Test(stream_examples, refinement_takes_float32_accuracy_to_float64s) {
    cr_assert_eq(run_example("mixed_precision", ""), 0, "%s", report);
    double first = error_after("refinement 1: error ");
    cr_assert(first > 1e-8 && first < 1e-5, "%s", report);
    cr_assert_lt(error_after("refinement 3: error "), 1e-15, "%s", report);
}

Test(stream_examples, each_frame_is_one_launch_into_the_other_librarys_buffer) {
    cr_assert_eq(run_example("frame_loop", ""), 0, "%s", report);
    for (int frame = 0; frame < 4; frame++) {
        uint32_t sum = 0;
        for (int y = 0; y < 200; y++)
            for (int at = 0; at < 1024; at++)
                sum = sum * 31 + (at < 900 ? (uint8_t)(((at / 3 + 8 * frame) ^ y) * (at % 3 + 1)) : 0);
        char line[64];
        snprintf(line, sizeof line, "frame %d: checksum %08x\n", frame, (unsigned)sum);
        cr_assert(strstr(report, line), "no %s in %s", line, report);
    }
    cr_assert(strstr(report, "\n4 launches") && strstr(report, ", 0 bytes"), "%s", report);
}
