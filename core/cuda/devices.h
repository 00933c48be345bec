/* Which GPUs are running, and who uses them. Starting or stopping one takes hundreds of
 * milliseconds, so either can be left to a thread in the background. */
#pragma once

#include "cuda/device.h"

typedef enum {
    GPUBOX_GPU_DOWN,
    GPUBOX_GPU_STARTING,
    GPUBOX_GPU_UP,
    GPUBOX_GPU_STOPPING,
} GpuboxGpuState;

/* Starts the device, or waits for it, if need be. It stays up until it is returned. */
GpuboxDevice *gpubox_devices_borrow(int index, GError **error);
void gpubox_devices_return(int index);

/* Never starts anything. Fills in `facts` if the device is up. */
GpuboxGpuState gpubox_devices_peek(int index, GpuboxDeviceFacts *facts);

/* Starts a device that is down, in the background. If that fails, it is down again, and borrowing
 * it says why. Before the host gets control back, call gpubox_devices_settle().
 *
 * The driver starts one process at a time, so a crowd of them would all wait for the last. This
 * returns FALSE, and does nothing, while another of the user's processes is in such a start. */
gboolean gpubox_devices_start(int index);

/* Waits for the first half of that start, which loads the driver. The driver reads the environment
 * and registers exit handlers as it loads, and neither may race with the host. */
void gpubox_devices_settle(void);
