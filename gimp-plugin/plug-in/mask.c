#include "mask.h"

#include <math.h>

/* The masks as they were. The slices of a volume also take pixels from each other. */
typedef struct {
    GeglBuffer *buffer;
    GeglSampler *sampler; /* NULL for a layer without a mask */
    const Babl *samples;
    int x, y; /* of the frame that the filters saw */
} Original;

GpuboxDrawable gpubox_mask_find(GpuboxDrawable drawable)
{
    if (!gimp_item_is_layer(GPUBOX_AS_ITEM(drawable)))
        return GPUBOX_NO_ITEM;
    return GPUBOX_AS_DRAWABLE(gimp_layer_get_mask(GPUBOX_AS_LAYER(drawable)));
}

static Original open_original(GpuboxDrawable mask, const GeglRectangle *frame)
{
    GeglBuffer *buffer = gimp_drawable_get_buffer(mask);
    const Babl *samples = gpubox_format_to_float(gegl_buffer_get_format(buffer));

    return (Original){buffer, gegl_buffer_sampler_new(buffer, samples, GEGL_SAMPLER_LINEAR),
                      samples, frame->x, frame->y};
}

static float sample_slice(const Original *original, GpuboxPosition at)
{
    float value = 1;

    /* GEGL has the corners of pixels at whole numbers. */
    if (original->sampler)
        gegl_sampler_get(original->sampler, original->x + at.x + 0.5, original->y + at.y + 0.5,
                         NULL, &value, GEGL_ABYSS_CLAMP);
    return value;
}

/* The pictures before `first` are references, which give no pixels. */
static float sample(const Original *originals, size_t first, size_t count, GpuboxPosition at)
{
    double z = CLAMP(at.z, (double)first, (double)count - 1);
    const Original *lower = &originals[(size_t)z];
    float share = (float)(z - floor(z));
    float value = sample_slice(lower, at);

    return share > 0 ? value + share * (sample_slice(lower + 1, at) - value) : value;
}

void gpubox_masks_move(GpuboxPicture *pictures, size_t count, const GpuboxPipeline *pipeline)
{
    g_autofree Original *originals = g_new0(Original, count);
    size_t first = 0;

    while (!gpubox_pipeline_get_output(pipeline, first))
        first++;
    for (size_t i = first; i < count; i++) {
        GpuboxDrawable mask = gpubox_mask_find(pictures[i].drawable);

        if (mask != GPUBOX_NO_ITEM && (gpubox_pipeline_has_moved(pipeline, i) ||
                                       (pictures[i].reframed && pictures[i].resized)))
            originals[i] = open_original(mask, &pictures[i].input.extent);
    }

    for (size_t i = first; i < count; i++) {
        GpuboxPicture *picture = &pictures[i];
        GeglBufferIterator *tiles;

        if (!originals[i].buffer || picture->region.width == 0)
            continue;
        picture->moved_mask = gegl_buffer_new(gegl_buffer_get_extent(picture->output.buffer),
                                              gegl_buffer_get_format(originals[i].buffer));
        tiles =
            gegl_buffer_iterator_new(picture->moved_mask, &picture->region, 0, originals[i].samples,
                                     GEGL_ACCESS_WRITE, GEGL_ABYSS_NONE, 1);
        while (gegl_buffer_iterator_next(tiles)) {
            const GeglRectangle *tile = &tiles->items[0].roi;
            float *value = tiles->items[0].data;

            for (int y = tile->y; y < tile->y + tile->height; y++) {
                for (int x = tile->x; x < tile->x + tile->width; x++)
                    *value++ = sample(originals, first, count,
                                      gpubox_pipeline_find_origin(pipeline, i, x, y));
            }
        }
    }

    for (size_t i = first; i < count; i++) {
        g_clear_object(&originals[i].sampler);
        g_clear_object(&originals[i].buffer);
    }
}
