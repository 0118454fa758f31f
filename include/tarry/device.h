/* Devices: where arrays live and their kernels run. */
#ifndef TARRY_DEVICE_H
#define TARRY_DEVICE_H

#include <tarry/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* There is one such object per device. It lasts as long as the process, so pointers can be compared. */
typedef struct tarry_device tarry_device;

/* The device called "cpu" or "cuda:N"; "cuda" is "cuda:0". Fails if it is absent or unusable. */
tarry_device *tarry_device_get(const char *name);
const char *tarry_device_name(const tarry_device *device);

/* The device on which this thread makes new arrays. At first it is the one that TARRY_DEVICE names, else the
 * first GPU, else the CPU. A GPU that is present but unusable is an error, never a reason to use the CPU. */
tarry_device *tarry_current_device(void);
tarry_status tarry_set_device(tarry_device *device);

/* Waits for the work that Tarry has queued on every device. Evaluates nothing. */
tarry_status tarry_synchronize(void);

#ifdef __cplusplus
}
#endif
#endif
