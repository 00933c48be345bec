#include "courier.h"

/* So many tiles are sent before the pipe is offered to others. */
#define TILES_AT_ONCE 4

/* A row of tiles. A job may write a part twice, so the count says only when sending is worthwhile;
 * `changed` says whether it is needed. */
typedef struct {
    int64_t missing; /* pixels */
    gboolean changed;
} Band;

struct GpuboxCourier {
    const GpuboxPicture *picture;
    GpuboxImage output;
    GRWLock *pipe;
    GeglBuffer *shadow;
    GeglRectangle tiles; /* those that the region touches; part of one would first be fetched */
    int tile_width, tile_height, band_count;
    GThread *thread;

    GMutex lock;
    GCond news;
    Band *bands;
    gboolean stopping;
};

static GeglRectangle get_band(const GpuboxCourier *courier, int index)
{
    return (GeglRectangle){courier->tiles.x, courier->tiles.y + index * courier->tile_height,
                           courier->tiles.width, courier->tile_height};
}

static int64_t count_in_band(const GpuboxCourier *courier, int index, const GeglRectangle *rect)
{
    GeglRectangle band = get_band(courier, index);

    gegl_rectangle_intersect(&band, &band, rect);
    return (int64_t)band.width * band.height;
}

static gboolean write_pixels(void *data, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                             GError **error)
{
    GpuboxCourier *courier = data;
    GeglRectangle written = gpubox_port_to_buffer(&courier->picture->output, rect);
    int first = (written.y - courier->tiles.y) / courier->tile_height;
    int last = (written.y + written.height - 1 - courier->tiles.y) / courier->tile_height;

    if (!courier->output.transfer(courier->output.data, rect, pixels, stride, error))
        return FALSE;
    g_mutex_lock(&courier->lock);
    for (int i = first; i <= last; i++) {
        courier->bands[i].changed = TRUE;
        courier->bands[i].missing -= count_in_band(courier, i, &written);
        if (courier->bands[i].missing <= 0)
            g_cond_signal(&courier->news);
    }
    g_mutex_unlock(&courier->lock);
    return TRUE;
}

static void send_band(const GpuboxCourier *courier, int index)
{
    GeglRectangle part = get_band(courier, index);

    for (int end = part.x + part.width; part.x < end; part.x += part.width) {
        part.width = MIN(TILES_AT_ONCE * courier->tile_width, end - part.x);
        g_rw_lock_writer_lock(courier->pipe);
        gegl_buffer_copy(courier->picture->output.buffer, &part, GEGL_ABYSS_NONE, courier->shadow,
                         &part);
        gegl_buffer_flush(courier->shadow);
        g_rw_lock_writer_unlock(courier->pipe);
    }
}

static int find_ready_band(const GpuboxCourier *courier)
{
    for (int i = 0; i < courier->band_count; i++) {
        if (courier->bands[i].changed && courier->bands[i].missing <= 0)
            return i;
    }
    return -1;
}

static void *send_ready_bands(void *data)
{
    GpuboxCourier *courier = data;

    g_mutex_lock(&courier->lock);
    while (!courier->stopping) {
        int index = find_ready_band(courier);

        if (index < 0) {
            g_cond_wait(&courier->news, &courier->lock);
            continue;
        }
        courier->bands[index].changed = FALSE;
        g_mutex_unlock(&courier->lock);
        send_band(courier, index);
        g_mutex_lock(&courier->lock);
    }
    g_mutex_unlock(&courier->lock);
    return NULL;
}

GpuboxCourier *gpubox_courier_start(const GpuboxPicture *picture, GpuboxImage *output,
                                    GRWLock *pipe)
{
    GpuboxCourier *courier = g_new(GpuboxCourier, 1);

    *courier = (GpuboxCourier){.picture = picture,
                               .output = *output,
                               .pipe = pipe,
                               .shadow = gimp_drawable_get_shadow_buffer(picture->drawable)};
    g_object_get(courier->shadow, "tile-width", &courier->tile_width, "tile-height",
                 &courier->tile_height, NULL);
    gegl_rectangle_align_to_buffer(&courier->tiles, &picture->region, courier->shadow,
                                   GEGL_RECTANGLE_ALIGNMENT_SUPERSET);
    courier->band_count = courier->tiles.height / courier->tile_height;
    courier->bands = g_new0(Band, courier->band_count);
    for (int i = 0; i < courier->band_count; i++)
        courier->bands[i].missing = count_in_band(courier, i, &picture->region);
    g_mutex_init(&courier->lock);
    g_cond_init(&courier->news);

    output->transfer = write_pixels;
    output->data = courier;
    /* Without a thread, everything is left for the end. */
    courier->thread = g_thread_try_new("courier", send_ready_bands, courier, NULL);
    return courier;
}

void gpubox_courier_finish(GpuboxCourier *courier, gboolean succeeded)
{
    g_mutex_lock(&courier->lock);
    courier->stopping = TRUE;
    g_cond_signal(&courier->news);
    g_mutex_unlock(&courier->lock);
    if (courier->thread)
        g_thread_join(courier->thread);

    for (int i = 0; succeeded && i < courier->band_count; i++) {
        if (courier->bands[i].changed)
            send_band(courier, i);
    }
    g_object_unref(courier->shadow);
    g_cond_clear(&courier->news);
    g_mutex_clear(&courier->lock);
    g_free(courier->bands);
    g_free(courier);
}
