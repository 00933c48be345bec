#include "tile_writer.h"

/* So many tiles are sent before the pipe is offered to others. */
#define TILES_AT_ONCE 4

/* A row of tiles, which is sent once `missing` reaches 0. A job may write a part twice, which makes
 * that happen too early, so `changed` marks each row that has been written since it was sent. */
typedef struct {
    int64_t missing; /* pixels */
    gboolean changed;
} Band;

struct GpuboxTileWriter {
    const GpuboxPicture *picture;
    GpuboxImage output;
    GRWLock *pipe;
    GeglBuffer *shadow;
    GeglRectangle tiles; /* the region, grown to whole tiles: GIMP fetches a partly written one */
    int tile_width, tile_height, band_count;
    GThread *thread;

    GMutex lock;
    GCond wake;
    Band *bands;
    gboolean stopping;
};

static GeglRectangle get_band(const GpuboxTileWriter *writer, int index)
{
    return (GeglRectangle){writer->tiles.x, writer->tiles.y + index * writer->tile_height,
                           writer->tiles.width, writer->tile_height};
}

static int64_t count_in_band(const GpuboxTileWriter *writer, int index, const GeglRectangle *rect)
{
    GeglRectangle band = get_band(writer, index);

    gegl_rectangle_intersect(&band, &band, rect);
    return (int64_t)band.width * band.height;
}

static gboolean write_pixels(void *data, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                             GError **error)
{
    GpuboxTileWriter *writer = data;
    GeglRectangle written = gpubox_buffer_view_to_buffer(&writer->picture->output, rect);
    int first = (written.y - writer->tiles.y) / writer->tile_height;
    int last = (written.y + written.height - 1 - writer->tiles.y) / writer->tile_height;

    if (!writer->output.transfer(writer->output.data, rect, pixels, stride, error))
        return FALSE;
    g_mutex_lock(&writer->lock);
    for (int i = first; i <= last; i++) {
        writer->bands[i].changed = TRUE;
        writer->bands[i].missing -= count_in_band(writer, i, &written);
        if (writer->bands[i].missing <= 0)
            g_cond_signal(&writer->wake);
    }
    g_mutex_unlock(&writer->lock);
    return TRUE;
}

static void send_band(const GpuboxTileWriter *writer, int index)
{
    GeglRectangle part = get_band(writer, index);

    for (int end = part.x + part.width; part.x < end; part.x += part.width) {
        part.width = MIN(TILES_AT_ONCE * writer->tile_width, end - part.x);
        g_rw_lock_writer_lock(writer->pipe);
        gegl_buffer_copy(writer->picture->output.buffer, &part, GEGL_ABYSS_NONE, writer->shadow,
                         &part);
        gegl_buffer_flush(writer->shadow);
        g_rw_lock_writer_unlock(writer->pipe);
    }
}

static int find_ready_band(const GpuboxTileWriter *writer)
{
    for (int i = 0; i < writer->band_count; i++) {
        if (writer->bands[i].changed && writer->bands[i].missing <= 0)
            return i;
    }
    return -1;
}

static void *send_ready_bands(void *data)
{
    GpuboxTileWriter *writer = data;

    g_mutex_lock(&writer->lock);
    while (!writer->stopping) {
        int index = find_ready_band(writer);

        if (index < 0) {
            g_cond_wait(&writer->wake, &writer->lock);
            continue;
        }
        writer->bands[index].changed = FALSE;
        g_mutex_unlock(&writer->lock);
        send_band(writer, index);
        g_mutex_lock(&writer->lock);
    }
    g_mutex_unlock(&writer->lock);
    return NULL;
}

GpuboxTileWriter *gpubox_tile_writer_start(const GpuboxPicture *picture, GpuboxImage *output,
                                           GRWLock *pipe)
{
    GpuboxTileWriter *writer = g_new(GpuboxTileWriter, 1);

    *writer = (GpuboxTileWriter){.picture = picture,
                                 .output = *output,
                                 .pipe = pipe,
                                 .shadow = gimp_drawable_get_shadow_buffer(picture->drawable)};
    g_object_get(writer->shadow, "tile-width", &writer->tile_width, "tile-height",
                 &writer->tile_height, NULL);
    gegl_rectangle_align_to_buffer(&writer->tiles, &picture->region, writer->shadow,
                                   GEGL_RECTANGLE_ALIGNMENT_SUPERSET);
    writer->band_count = writer->tiles.height / writer->tile_height;
    writer->bands = g_new0(Band, writer->band_count);
    for (int i = 0; i < writer->band_count; i++)
        writer->bands[i].missing = count_in_band(writer, i, &picture->region);
    g_mutex_init(&writer->lock);
    g_cond_init(&writer->wake);

    output->transfer = write_pixels;
    output->data = writer;
    /* Without a thread, everything is left for the end. */
    writer->thread = g_thread_try_new("tile-writer", send_ready_bands, writer, NULL);
    return writer;
}

void gpubox_tile_writer_finish(GpuboxTileWriter *writer, gboolean succeeded)
{
    g_mutex_lock(&writer->lock);
    writer->stopping = TRUE;
    g_cond_signal(&writer->wake);
    g_mutex_unlock(&writer->lock);
    if (writer->thread)
        g_thread_join(writer->thread);

    for (int i = 0; succeeded && i < writer->band_count; i++) {
        if (writer->bands[i].changed)
            send_band(writer, i);
    }
    g_object_unref(writer->shadow);
    g_cond_clear(&writer->wake);
    g_mutex_clear(&writer->lock);
    g_free(writer->bands);
    g_free(writer);
}
