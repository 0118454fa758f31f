/* The device that each thread has made current. */
#include "core.h"

/* Kept here, since asking the library might open a GPU. */
static _Thread_local tarry_device *chosen;

tarry_device *device_chosen(void) { return chosen; }

void device_enter(const tarry_array *x) { tarry_set_device(tarry_device_of(x)); }

void device_leave(void) {
    if (chosen)
        tarry_set_device(chosen);
    else
        tarry_reset_device();
}

void device_choose(tarry_device *device) {
    chosen = device;
    device_leave();
}
