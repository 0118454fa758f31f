/* The demo, run as a program, against the same pipeline in plain C. */
#include <math.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <string.h>

#include "examples/run.h"
#include "support/check.h"

TestSuite(image_prep, .init = scratch_enter, .fini = scratch_leave);

enum { FRAME = 512, HEADER_BYTES = 128 };
static const double mean[] = {0.485, 0.456, 0.406}, deviation[] = {0.229, 0.224, 0.225};

static void check_report(int status) {
    cr_assert_eq(status, 0, "%s", report);
    cr_assert(strstr(report, device_is_gpu() ? "device   cuda:0" : "device   cpu"), "%s", report);
    const char *first = strstr(report, "kernels run: 1,");
    cr_assert(first && strstr(first + 1, "kernels run: 1, compiled: 0"), "%s", report);
}

/* The frame holds `count` pixels a side from `margin` on, taken every `step` from (top, left) of the image.
 */
typedef struct placement {
    int top, left, step, count, margin;
} placement;

static void check_outputs(const char *image, placement place) {
    static char tensor[HEADER_BYTES + 3 * FRAME * FRAME * 2 + 1];
    cr_assert_eq(scratch_read("tensor.npy", tensor, sizeof tensor), sizeof tensor - 1);
    cr_assert(strstr(tensor + 10, "{'descr': '<f2', 'fortran_order': False, 'shape': (3, 512, 512), }"));
    int width, height, preview_width, preview_height;
    uint16_t *pixels = stbi_load_16(image, &width, &height, NULL, 3);
    uint8_t *preview = stbi_load("preview.png", &preview_width, &preview_height, NULL, 3);
    cr_assert(pixels && preview && preview_width == FRAME && preview_height == FRAME);

    for (int i = 0; i < 3 * FRAME * FRAME; i++) {
        int at = i % (FRAME * FRAME), channel = i / (FRAME * FRAME);
        int row = at / FRAME - place.margin, column = at % FRAME - place.margin;
        double colour = mean[channel];
        if (row >= 0 && row < place.count && column >= 0 && column < place.count) {
            int source = (place.top + row * place.step) * width + place.left + column * place.step;
            colour = pixels[source * 3 + channel] / 65535.0;
        }
        double expected = (colour - mean[channel]) / deviation[channel];
        double actual = (double)decode_number(tensor + HEADER_BYTES, TARRY_FLOAT16, (size_t)i);
        /* Half a step of float16, and a little for float32's rounding before it. */
        if (!(fabs(actual - expected) <= fabs(expected) * 0x1p-11 + 1e-6))
            cr_assert_fail("element %d is %g, not %g", i, actual, expected);
        if (fabs(preview[at * 3 + channel] - colour * 255) > 0.6)
            cr_assert_fail("preview value %d is %d, not %g", i, preview[at * 3 + channel], colour * 255);
    }
    stbi_image_free(pixels);
    stbi_image_free(preview);
}

static const uint8_t *noise(void) {
    static uint8_t bytes[1001 * 700 * 4];
    uint32_t state = 1;
    for (size_t i = 0; i < sizeof bytes; i++) {
        state = state * 1664525 + 1013904223;
        bytes[i] = (uint8_t)(state >> 24);
    }
    return bytes;
}

Test(image_prep, renders_a_picture_when_given_none) {
    check_report(run_example("image_prep", "."));
    check_outputs("picture.png", (placement){.left = 80, .step = 1, .count = 480, .margin = 16});
    int width, height, levels = 0;
    uint8_t *grey = stbi_load("picture.png", &width, &height, NULL, 1), seen[256] = {0};
    for (int i = 0; i < width * height; i++) {
        levels += !seen[grey[i]];
        seen[grey[i]] = 1;
    }
    stbi_image_free(grey);
    cr_assert_gt(levels, 100);
}

Test(image_prep, crops_and_thins_a_tall_png_with_alpha) {
    cr_assert(stbi_write_png("in.png", 700, 1001, 4, noise(), 0));
    check_report(run_example("image_prep", ". in.png"));
    check_outputs("in.png", (placement){.top = 150, .step = 2, .count = 350, .margin = 81});
}

Test(image_prep, pads_a_small_jpeg) {
    cr_assert(stbi_write_jpg("in.jpg", 50, 33, 3, noise(), 90));
    check_report(run_example("image_prep", ". in.jpg"));
    check_outputs("in.jpg", (placement){.left = 8, .step = 1, .count = 33, .margin = 239});
}

Test(image_prep, takes_a_single_grey_pixel) {
    cr_assert(stbi_write_png("in.png", 1, 1, 1, noise(), 0));
    check_report(run_example("image_prep", ". in.png"));
    check_outputs("in.png", (placement){.step = 1, .count = 1, .margin = 255});
}

Test(image_prep, keeps_all_sixteen_bits) {
    /* stb writes only 8 bits, but grey with alpha has the layout of 16-bit grey, and stb checks no CRC. */
    enum { DEPTH_AT = 24, COLOUR_TYPE_AT = 25 };
    char png[4096];
    cr_assert(stbi_write_png("in.png", 20, 20, 2, noise(), 0));
    size_t length = scratch_read("in.png", png, sizeof png);
    png[DEPTH_AT] = 16;
    png[COLOUR_TYPE_AT] = 0;
    scratch_write("in.png", png, length);
    check_report(run_example("image_prep", ". in.png"));
    check_outputs("in.png", (placement){.step = 1, .count = 20, .margin = 246});
}

Test(image_prep, names_a_file_that_is_no_image) {
    scratch_write("notes.txt", "words", 5);
    cr_assert_eq(run_example("image_prep", ". notes.txt"), 1);
    cr_assert(strstr(report, "image_prep: notes.txt: "), "%s", report);
}
