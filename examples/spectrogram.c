/* Draws the spectrogram of a sound: time runs to the right, pitch upwards, and loud is bright. One kernel
 * cuts the samples into overlapping frames and windows them, one call transforms them all, and the decibels
 * and colours are computed from its result.
 *
 *     spectrogram PICTURE.png [SAMPLES.npy]
 *
 * The samples are a vector of any real dtype. Without them it draws a siren and a rising whistle. */
#include <math.h>
#include <stb_image_write.h>
#include <stdio.h>
#include <stdlib.h>
#include <tarry/tarry.h>

enum { FRAME = 512, HOP = 64, RANGE_DECIBELS = 80, CHANNELS = 3 };

static tarry_array *wave(const tarry_array *turns) { return tarry_sin(tarry_scale(turns, 2 * M_PI)); }

/* Six seconds at 8 kHz, with a little noise. */
static tarry_array *siren_and_whistle(void) {
    enum { RATE = 8000, SECONDS = 6, SAMPLES = RATE * SECONDS };
    tarry_array *t = tarry_linspace(tarry_integer(0), tarry_integer(SECONDS), SAMPLES, TARRY_FLOAT64, false);
    tarry_array *siren = wave(tarry_add(tarry_scale(t, 1200), tarry_scale(wave(t), 80)));
    tarry_array *whistle = wave(tarry_scale(tarry_square(t), 300));
    tarry_array *noise = tarry_random_normal(1, TARRY_DIMS(SAMPLES), TARRY_FLOAT64);
    return tarry_add(tarry_add(siren, tarry_scale(whistle, 0.2)), tarry_scale(noise, 0.003));
}

/* The loudness of each frequency in each frame, from 0 to 1 for the loudest. */
static tarry_array *loudness(const tarry_array *samples) {
    tarry_array *windows = tarry_windows(tarry_cast(samples, TARRY_FLOAT32), TARRY_DIMS(0, FRAME));
    tarry_array *frames = tarry_slice(windows, TARRY_DIMS(0, tarry_size(samples), HOP));
    tarry_array *hann =
        tarry_square(wave(tarry_linspace(tarry_integer(0), tarry_number(0.5), FRAME, TARRY_FLOAT32, false)));
    tarry_array *spectra = tarry_rfft(tarry_multiply(frames, hann), 1, NULL, NULL, TARRY_FFT_BACKWARD);
    tarry_array *decibels = tarry_scale(tarry_log10(tarry_abs(spectra)), 20);
    tarry_array *relative = tarry_subtract(decibels, tarry_max(decibels, TARRY_ALL_AXES, false));
    return tarry_add(tarry_scale(relative, 1.0 / RANGE_DECIBELS), tarry_integer(1));
}

/* From black through red and yellow to white, with the highest frequency in the first row. */
static tarry_array *colour(const tarry_array *levels) {
    tarry_array *upright = tarry_flip(tarry_permute_dims(levels, TARRY_DIMS(1, 0)), TARRY_DIMS(0));
    tarry_array *channels =
        tarry_arange(tarry_integer(0), tarry_integer(CHANNELS), tarry_integer(1), TARRY_FLOAT32);
    tarry_array *heat = tarry_subtract(tarry_scale(tarry_expand_dims(upright, -1), CHANNELS), channels);
    return tarry_cast(tarry_scale(tarry_clip(heat, tarry_integer(0), tarry_integer(1)), 255), TARRY_UINT8);
}

static bool draw(const tarry_array *samples, const char *path) {
    if (samples && (tarry_rank(samples) != 1 || tarry_size(samples) < FRAME)) {
        fprintf(stderr, "spectrogram: the samples must be a vector of at least %d\n", FRAME);
        return false;
    }
    tarry_array *picture = colour(loudness(samples));
    if (tarry_eval(picture)) {
        fprintf(stderr, "spectrogram: %s\n", tarry_last_error());
        return false;
    }
    size_t bytes = (size_t)tarry_size(picture);
    int height = (int)tarry_shape(picture)[0], width = (int)tarry_shape(picture)[1];
    unsigned char *pixels = malloc(bytes);
    bool written = pixels && !tarry_to_host(picture, TARRY_UINT8, pixels, bytes) &&
                   stbi_write_png(path, width, height, CHANNELS, pixels, 0);
    if (!written)
        fprintf(stderr, "spectrogram: %s cannot be written\n", path);
    free(pixels);
    return written;
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 3) {
        fputs("usage: spectrogram PICTURE.png [SAMPLES.npy]\n", stderr);
        return EXIT_FAILURE;
    }
    tarry_scope scope = tarry_scope_open();
    bool drawn = draw(argc == 3 ? tarry_load(argv[2]) : siren_and_whistle(), argv[1]);
    tarry_scope_close(scope);
    return drawn ? EXIT_SUCCESS : EXIT_FAILURE;
}
