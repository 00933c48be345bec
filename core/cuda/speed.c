#include "cuda/speed.h"

#include <glib.h>
#include <math.h>

/* ---- The bus ---- */

/* What transfers reach of a link's raw rate: 12 GB/s on 16 lanes of PCIe 3. */
static const double PAYLOAD = 0.75;
static const double DESKTOP_BUS = 12e9;
/* Only the stacked memory of a data centre's GPUs is this wide. */
enum { STACKED_BITS = 1024 };

typedef struct {
    double gigatransfers, lanes;
} Link;

/* The files read as "16.0 GT/s PCIe" and "8". One that is missing, or says "Unknown", gives 0. */
static double read_number(const char *folder, const char *kind, const char *what)
{
    g_autofree char *path = g_strdup_printf("%s/%s_link_%s", folder, kind, what);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtod(text, NULL) : 0;
}

/* A virtual machine's ports claim the first generation, or 32 lanes. Such a link is unknown, and
 * then limits nothing. */
static Link read_link(const char *folder, const char *kind)
{
    const Link link = {read_number(folder, kind, "speed"), read_number(folder, kind, "width")};
    return link.gigatransfers >= 5 && link.lanes >= 1 && link.lanes <= 16
               ? link
               : (Link){INFINITY, INFINITY};
}

/* Up to PCIe 2, a byte takes 10 bits. */
static double rate_of(Link link)
{
    return PAYLOAD * link.lanes * link.gigatransfers * 1e9 / (link.gigatransfers < 8 ? 10 : 8);
}

/* An idle card slows its link down, so the present rate is only the least that it can do. */
static double estimate_bus(const GpuboxDeviceSpecs *specs, const char *folder)
{
    const Link card = read_link(folder, "max"), now = read_link(folder, "current"),
               slot = read_link(folder, "../max");
    if (isinf(card.lanes))
        return specs->memory_bits >= STACKED_BITS ? GPUBOX_REFERENCE_BUS : DESKTOP_BUS;
    const double most =
        rate_of((Link){MIN(card.gigatransfers, slot.gigatransfers), MIN(card.lanes, slot.lanes)});
    return MIN(isinf(now.lanes) ? most : MAX(most, rate_of(now)), GPUBOX_REFERENCE_BUS);
}

/* ---- The whole ---- */

/* For floats. Volta, Turing and the A100 have half as many as their neighbours. */
static int cores_per_multiprocessor(const GpuboxDeviceSpecs *specs)
{
    return specs->major == 7 || (specs->major == 8 && specs->minor == 0) ? 64 : 128;
}

GpuboxDeviceSpeed gpubox_speed_estimate(const GpuboxDeviceSpecs *specs, const char *folder)
{
    static const double REFERENCE_KILOHERTZ = GPUBOX_REFERENCE_MULTIPROCESSORS * 128 * 1.98e6;
    const double slowness =
        REFERENCE_KILOHERTZ / (specs->multiprocessors * cores_per_multiprocessor(specs) *
                               (specs->kilohertz > 0 ? specs->kilohertz : 1e6));
    /* Memory moves its width twice in a cycle. */
    const double bandwidth = 2e3 * specs->memory_kilohertz * specs->memory_bits / 8;
    return (GpuboxDeviceSpeed){slowness,
                               bandwidth > 0 ? bandwidth : GPUBOX_REFERENCE_BANDWIDTH / slowness,
                               estimate_bus(specs, folder)};
}
