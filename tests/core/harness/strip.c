#include "strip.h"

#include "machine.h"
#include "random.h"

Picture strip_get_slice(const Picture *strip, int slices, int z)
{
    Picture slice = {.format = strip->format, .stride = strip->stride};
    slice.format.height /= slices;
    slice.pixels = picture_at(strip, 0, z * slice.format.height);
    return slice;
}

typedef struct {
    Picture picture;
    gboolean is_output;
} Port;

static gboolean transfer(void *data, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                         GError **error G_GNUC_UNUSED)
{
    const Port *port = data;
    g_assert_true(rect->x >= 0 && rect->x + rect->width <= port->picture.format.width);
    g_assert_true(rect->y >= 0 && rect->y + rect->height <= port->picture.format.height);
    for (int64_t y = 0; y < rect->height; y++) {
        guint8 *ours = picture_at(&port->picture, rect->x, rect->y + y);
        guint8 *theirs = (guint8 *)pixels + y * stride;
        memcpy(port->is_output ? ours : theirs, port->is_output ? theirs : ours,
               rect->width * gpubox_format_get_pixel_size(&port->picture.format));
    }
    return TRUE;
}

/* With callbacks, every third slice is still in memory. */
static GpuboxImage *offer(const Picture *strip, int slices, Access access, gboolean is_output,
                          Port *ports)
{
    GpuboxImage *images = g_new(GpuboxImage, slices);
    for (int z = 0; z < slices; z++) {
        ports[z] = (Port){strip_get_slice(strip, slices, z), is_output};
        images[z] = access == ACCESS_MEMORY || z % 3 == 2
                        ? picture_as_image(&ports[z].picture)
                        : (GpuboxImage){.format = ports[z].picture.format,
                                        .transfer = transfer,
                                        .data = &ports[z],
                                        .concurrent = access == ACCESS_CONCURRENT_CALLBACK};
    }
    return images;
}

Picture *strip_try(const char *chain, const Picture *strip, int slices, RunOptions options,
                   int64_t *tiles, GError **error)
{
    g_autofree Port *readers = g_new(Port, slices), *writers = g_new(Port, slices);
    g_autofree GpuboxImage *inputs = offer(strip, slices, options.input, FALSE, readers);
    g_autoptr(GpuboxJob) job = run_make_job(chain, inputs, slices, &options, error);
    if (!job)
        return NULL;
    GpuboxFormat format = *gpubox_job_get_output_format(job, 0);
    format.height *= slices;
    g_autoptr(Picture) output = picture_new_laid_out(format, options.layout);
    g_autofree GpuboxImage *outputs = offer(output, slices, options.output, TRUE, writers);
    if (!gpubox_job_run(job, outputs, slices, error))
        return NULL;
    g_assert_cmpuint(machine_get_counters().misuses, ==, 0);
    if (tiles)
        *tiles = gpubox_job_get_report(job)->tiles;
    return g_steal_pointer(&output);
}

Picture *strip_run(const char *chain, const Picture *strip, int slices, RunOptions options)
{
    g_autoptr(GError) error = NULL;
    Picture *output = strip_try(chain, strip, slices, options, NULL, &error);
    if (!output)
        g_error("%s: %s: %s", g_test_get_path(), chain, error->message);
    return output;
}

static void check_run(const char *chain, const Picture *strip, int slices, RunOptions options,
                      const Picture *expected)
{
    g_autoptr(Picture) output = NULL;
    for (; !output; options.memory *= 2) {
        g_autoptr(GError) error = NULL;
        output = strip_try(chain, strip, slices, options, NULL, &error);
        if (!output && !(options.memory && error->code == GPUBOX_ERROR_MEMORY))
            g_error("%s: %s: %s", g_test_get_path(), chain, error->message);
    }
    for (int z = 0; z < slices; z++) {
        const Picture ours = strip_get_slice(output, slices, z),
                      wanted = strip_get_slice(expected, slices, z);
        g_autofree char *difference = picture_find_difference(
            &ours, &wanted, options.region.width ? options.region : picture_get_bounds(&ours));
        if (difference)
            g_error("%s: '%s' on %d slices in %s, with %s and %zu bytes: slice %d: %s",
                    g_test_get_path(), chain, slices, format_describe(&strip->format),
                    options.backend, options.memory / 2, z, difference);
    }
}

Picture *strip_check_parity(const char *chain, const Picture *strip, int slices)
{
    Picture *plain = strip_run(chain, strip, slices,
                               (RunOptions){.backend = "cpu", .isa = "baseline", .threads = 1});
    const GpuboxFormat format = strip_get_slice(plain, slices, 0).format;
    check_run(chain, strip, slices, (RunOptions){.backend = "cpu", .isa = "avx2"}, plain);
    FOR_EACH_BACKEND (backend) {
        RunOptions options = {.backend = backend};
        check_run(chain, strip, slices, options, plain);
        options.threads = random_int(1, 5);
        options.input = random_int(ACCESS_MEMORY, ACCESS_CONCURRENT_CALLBACK);
        options.output = random_int(ACCESS_MEMORY, ACCESS_CONCURRENT_CALLBACK);
        options.layout = layout_random();
        options.memory = (size_t)((double)strip->storage_size * random_scale(0.5, 8)) + 1024;
        if (random_one_in(2)) {
            options.region.width = random_int(1, (int)format.width);
            options.region.height = random_int(1, (int)format.height);
            options.region.x = random_int(0, (int)(format.width - options.region.width));
            options.region.y = random_int(0, (int)(format.height - options.region.height));
        }
        check_run(chain, strip, slices, options, plain);
    }
    return plain;
}
