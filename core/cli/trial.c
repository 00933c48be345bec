#include "trial.h"

#include <math.h>
#include <stdio.h>

#include "commands.h"

size_t gpubox_trial_count_bytes(const GpuboxFormat *format)
{
    return (size_t)format->width * (size_t)format->height * gpubox_format_get_pixel_size(format);
}

/* A disc and a slanted line on noisy ramps, so that filters which look for shapes find some. */
static double shade(double x, double y, int channel, GRand *noise)
{
    gboolean disc = hypot(x - WIDTH / 3.0, y - HEIGHT / 2.0) < HEIGHT / 4.0;
    gboolean line = fabs(y - 0.1 * x - HEIGHT / 8.0) < 1.5;
    double ramp = channel % 2 ? x / WIDTH : y / HEIGHT;
    return (disc || line ? 0.9 : 0.4 * ramp) + g_rand_double_range(noise, 0, 0.1);
}

void *gpubox_trial_paint(const GpuboxFormat *format, int shift)
{
    g_autoptr(GRand) noise = g_rand_new_with_seed((guint32)shift);
    void *pixels = g_malloc(gpubox_trial_count_bytes(format));
    const int width = (int)format->width;
    const double scale = (double)WIDTH / width;
    for (int i = 0; i < width * format->height * format->channels; i++) {
        int channel = i % format->channels, pixel = i / format->channels;
        const int row = pixel / width;
        double value = shade((pixel % width + shift) * scale, row * scale, channel, noise);
        /* Alpha reaches both ends of its range. */
        if (format->alpha && channel == format->channels - 1)
            value = CLAMP(3 * value - 0.3, 0, 1);
        if (format->sample == GPUBOX_SAMPLE_U8)
            ((uint8_t *)pixels)[i] = (uint8_t)lround(value * UINT8_MAX);
        else if (format->sample == GPUBOX_SAMPLE_U16)
            ((uint16_t *)pixels)[i] = (uint16_t)lround(value * UINT16_MAX);
        else
            ((float *)pixels)[i] = (float)value;
    }
    return pixels;
}

GpuboxJob *gpubox_trial_run(const GpuboxChain *chain, const char *backend,
                            const GpuboxTrialPictures *inputs, GpuboxTrialPictures *outputs,
                            GError **error)
{
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    if (!gpubox_settings_set(settings, "backend", backend, error))
        return NULL;
    g_autoptr(GpuboxJob) job =
        gpubox_job_new(chain, settings, inputs->images, inputs->count, error);
    if (!job)
        return NULL;
    gpubox_job_keep_fields(job, TRUE);
    for (size_t i = 0; i < inputs->count; i++) {
        const GpuboxFormat *format = gpubox_job_get_output_format(job, i);
        if (!format)
            continue;
        GpuboxImage *output = &outputs->images[i];
        output->format = *format;
        output->pixels = g_try_malloc0(gpubox_trial_count_bytes(&output->format));
        if (!output->pixels) {
            g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY, _("out of memory"));
            return NULL;
        }
    }
    return gpubox_job_run(job, outputs->images, inputs->count, error) ? g_steal_pointer(&job)
                                                                      : NULL;
}

/* The second of two runs, which finds its memory and its kernels ready. */
static gboolean time_run(const GpuboxChain *chain, const char *backend,
                         const GpuboxTrialPictures *inputs, double *seconds, GError **error)
{
    g_auto(GpuboxTrialPictures) outputs = {0};
    g_autoptr(GpuboxJob) job = gpubox_trial_run(chain, backend, inputs, &outputs, error);
    if (!job || !gpubox_job_run(job, outputs.images, inputs->count, error))
        return FALSE;
    *seconds = gpubox_job_get_report(job)->seconds;
    return TRUE;
}

gboolean gpubox_trial_print_times(const GpuboxFilter *filter, GError **error)
{
    /* The picture grows while the runs stay short. */
    static const double SHORT_SECONDS = 0.03;
    enum { GROWTH = 3, MOST_SCALE = 9 };
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(filter->name, error);
    GpuboxFormat format = {.sample = GPUBOX_SAMPLE_U8, .model = GPUBOX_MODEL_RGB, .channels = 3};
    double cpu = 0, gpu = 0;
    for (int64_t scale = 1; chain && scale <= MOST_SCALE && MAX(cpu, gpu) < SHORT_SECONDS;
         scale *= GROWTH) {
        g_auto(GpuboxTrialPictures) inputs = {
            .count = filter->flags & (GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_MERGES) ? PAIR : 1};
        format.width = scale * WIDTH;
        format.height = scale * HEIGHT;
        for (size_t i = 0; i < inputs.count; i++)
            inputs.images[i] =
                (GpuboxImage){.format = format, .pixels = gpubox_trial_paint(&format, 2 * (int)i)};
        if (!time_run(chain, "cpu", &inputs, &cpu, NULL))
            return TRUE;
        if (!time_run(chain, "cuda", &inputs, &gpu, error))
            return FALSE;
    }
    if (chain)
        printf(_("  %dx%d pixels: %.1f ms on the CPU, and %.1f ms on the GPU\n"), (int)format.width,
               (int)format.height, cpu * 1e3, gpu * 1e3);
    return chain != NULL;
}
