/* The stand-in's settings: whole numbers in the environment, read at cuInit or when NVRTC is asked.
 *
 *   TARRY_STANDIN_DEVICES         how many there are, 0 to 4 (2)
 *   TARRY_STANDIN_ARCHITECTURE    their compute capability, such as 75 (90)
 *   TARRY_STANDIN_MEMORY          the bytes of memory on each (4 GiB)
 *   TARRY_STANDIN_PEER_ACCESS     whether one may be given access to another's memory (1)
 *   TARRY_STANDIN_REAL_CUBINS     1 takes the real NVRTC's cubins, and only checks their launches (0)
 *   TARRY_STANDIN_ALLOW_LEAKS     1 lets a process exit with device memory allocated (0)
 *   TARRY_STANDIN_DRIVER_VERSION  such as 12040 (the toolkit's)
 *   TARRY_STANDIN_NVRTC_VERSION   the same
 *   TARRY_STANDIN_INIT_RESULT     what cuInit returns (0)
 *   TARRY_STANDIN_POOLS           whether devices have memory pools (1)
 *
 * And as HIP:
 *
 *   TARRY_STANDIN_GFX             the devices' architecture, as text (gfx90a)
 *   TARRY_STANDIN_GRID_THREADS    the most threads in a launch (2^31 - 1)
 *   TARRY_STANDIN_HIP_VERSION     such as 50221153 (the headers')
 */
#pragma once

#include <stdlib.h>

static inline long long setting(const char *name, long long otherwise) {
    const char *text = getenv(name);
    return text ? strtoll(text, NULL, 10) : otherwise;
}
