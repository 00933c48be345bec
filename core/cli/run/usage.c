#include "usage.h"

#include "formats.h"
#include "magick-module/escapes.h"

static gboolean check_settings(const GpuboxOptions *options, GError **error)
{
    const char *const given[][2] = {{"backend", options->backend},
                                    {"device", options->device},
                                    {"threads", options->threads},
                                    {"memory", options->memory}};
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        if (given[i][1] && !gpubox_settings_set(settings, given[i][0], given[i][1], error))
            return FALSE;
    }
    /* Only a job reads the environment. */
    guint8 pixel = 0;
    GpuboxImage input = {.format = {.width = 1, .height = 1, .channels = 1}, .pixels = &pixel};
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse("", error);
    g_autoptr(GpuboxJob) job = chain ? gpubox_job_new(chain, settings, &input, 1, error) : NULL;
    return job != NULL;
}

/* One with escapes, such as %[fx:w/100], can be read only for a given picture. */
static gboolean check_chain(const char *text, GError **error)
{
    if (gpubox_escapes_occur(text))
        return TRUE;
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, error);
    return chain != NULL;
}

gboolean gpubox_usage_check(const GpuboxOptions *options, GError **error)
{
    g_autoptr(GError) mistake = NULL;
    /* The core's advice on ImageMagick's options is for a magick command. */
    if (!check_chain(options->chain, &mistake) &&
        g_regex_match_simple("(^|\\s)[-+][a-z]", options->chain, 0, 0))
        return gpubox_options_refuse(
            error,
            _("%s\nOutside the quotes, gpubox run takes --auto-orient, --strip, --quality and "
              "--compress; other options need mogrify"),
            mistake->message);
    if (mistake || !check_settings(options, &mistake))
        return gpubox_options_refuse(error, "%s", mistake->message);
    if (options->format && !gpubox_format_is_writable(gpubox_format_find(options->format)))
        return gpubox_options_refuse(
            error, _("ImageMagick cannot write the format '%s'; try png, jpg, tif or webp"),
            options->format);
    if (options->compress && ParseCommandOption(MagickCompressOptions, MagickFalse,
                                                options->compress) <= UndefinedCompression)
        return gpubox_options_refuse(
            error, _("ImageMagick has no compression '%s'; try zip, lzw or group4"),
            options->compress);
    if (options->output && g_file_test(options->output, G_FILE_TEST_EXISTS) &&
        !g_file_test(options->output, G_FILE_TEST_IS_DIR))
        return gpubox_options_refuse(error, _("--output needs a folder, and %s is a file"),
                                     options->output);
    return TRUE;
}
