/* How fast a GPU is likely to be, by what it says of itself. */
#pragma once

/* Of the GPU that costs are measured on, an H100. */
enum { GPUBOX_REFERENCE_MULTIPROCESSORS = 132 };
/* Bytes a second: its memory's peak, and a transfer on its bus. The host's copying sets the second,
 * so no bus does better. */
#define GPUBOX_REFERENCE_BANDWIDTH 3352e9
#define GPUBOX_REFERENCE_BUS 42e9

/* The driver says 0 for a clock or a width that it does not know. */
typedef struct {
    int major, minor, multiprocessors, kilohertz;
    int memory_bits, memory_kilohertz;
} GpuboxDeviceSpecs;

typedef struct {
    double slowness;       /* how many times its passes' gpu_cost its arithmetic takes */
    double bandwidth, bus; /* bytes a second */
} GpuboxDeviceSpeed;

/* `folder` is the device's in sysfs, and need not exist. */
GpuboxDeviceSpeed gpubox_speed_estimate(const GpuboxDeviceSpecs *specs, const char *folder);
