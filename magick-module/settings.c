#include "settings.h"

#include <string.h>

/* Outcomes are artifacts, because coders save properties in files.
 *
 * BACKEND is both a setting and an outcome, and one run's outcome must not become the next one's
 * demand. So RAN repeats the outcome, which lets us recognise it, and ASKED keeps the setting that
 * it replaced. Likewise SAVED repeats FIELD once that file is written, so that later filters need
 * not refuse the setting; version 6 has no way to take it off an image. */
#define PREFIX "gpubox:"
#define BACKEND PREFIX "backend"
#define RESULT PREFIX "result"
#define RAN PREFIX "ran"
#define ASKED PREFIX "asked"
#define FIELD PREFIX "field"
#define SAVED PREFIX "saved"

static gboolean is_key(const char *key, const char *name)
{
    return g_ascii_strcasecmp(key, name) == 0;
}

static gboolean backend_is_outcome(const Image *image)
{
    const char *ran = GetImageArtifact(image, RAN);
    return ran && g_strcmp0(ran, GetImageArtifact(image, BACKEND)) == 0;
}

/* The core's list of keys, which ends its message for an unknown one, lacks the module's own. */
static void offer_field(GError *error)
{
    if (!g_str_has_suffix(error->message, "threads, memory"))
        return;
    g_autofree char *message = error->message;
    error->message = g_strconcat(message, ", field", NULL);
}

static gboolean apply_define(GpuboxSettings *settings, const char *key, const char *value,
                             GError **error)
{
    if (!value || g_ascii_strncasecmp(key, PREFIX, strlen(PREFIX)) != 0)
        return TRUE;
    if (is_key(key, RESULT) || is_key(key, RAN) || is_key(key, ASKED) || is_key(key, FIELD) ||
        is_key(key, SAVED) || is_key(key, PREFIX "png"))
        return TRUE;
    if (gpubox_settings_set(settings, key + strlen(PREFIX), value, error))
        return TRUE;
    if (error)
        offer_field(*error);
    return FALSE;
}

GpuboxSettings *gpubox_settings_read(const Image *image, GError **error)
{
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    const char *key;

    /* Without OpenMP the limit is always 1, which says nothing about the user's wishes. */
    if (gpubox_host_has_feature("OpenMP"))
        gpubox_settings_limit_threads(settings,
                                      (int)MIN(GetMagickResourceLimit(ThreadResource), G_MAXINT));

    ResetImageArtifactIterator(image);
    while ((key = GetNextImageArtifact(image))) {
        gboolean replaced = is_key(key, BACKEND) && backend_is_outcome(image);
        if (!apply_define(settings, key, GetImageArtifact(image, replaced ? ASKED : key), error))
            return NULL;
    }
#if GPUBOX_MAGICK == 7
    /* Version 6 copies the command's defines over the artifacts. Version 7 keeps them apart. */
    if (image->image_info) {
        ResetImageOptionIterator(image->image_info);
        while ((key = GetNextImageOption(image->image_info))) {
            if (!apply_define(settings, key, GetImageOption(image->image_info, key), error))
                return NULL;
        }
    }
#endif
    return g_steal_pointer(&settings);
}

char *gpubox_settings_get_field(const Image *image, const GpuboxChain *chain)
{
    const char *path = GetImageArtifact(image, FIELD);
    gboolean aligns = (gpubox_chain_get_flags(chain) & GPUBOX_FILTER_COMBINES) != 0;
    return aligns || g_strcmp0(path, GetImageArtifact(image, SAVED)) != 0 ? g_strdup(path) : NULL;
}

void gpubox_settings_publish(Image *image, const char *backend, const char *result,
                             const char *field)
{
    if (field)
        SetImageArtifact(image, SAVED, field);
    if (!backend_is_outcome(image)) {
        /* Only a setting on the image itself is lost. Version 7 still has the command's. */
        char *asked = RemoveImageArtifact(image, BACKEND);
        DeleteImageArtifact(image, ASKED);
        if (asked) {
            SetImageArtifact(image, ASKED, asked);
            DestroyString(asked);
        }
    }
    SetImageArtifact(image, BACKEND, backend);
    SetImageArtifact(image, RAN, backend);
    if (result)
        SetImageArtifact(image, RESULT, result);
    else
        DeleteImageArtifact(image, RESULT);
}

static double get_background_alpha(const Image *image)
{
#if GPUBOX_MAGICK == 7
    return image->background_color.alpha;
#else
    return QuantumRange - image->background_color.opacity;
#endif
}

/* The `edge` that equals the background colour, or NULL. */
static const char *name_background(const Image *image)
{
    double red = image->background_color.red, alpha = get_background_alpha(image);
    if (alpha == 0)
        return "transparent";
    if (alpha != QuantumRange || red != image->background_color.green ||
        red != image->background_color.blue)
        return NULL;
    return red == 0 ? "black" : red == QuantumRange ? "white" : NULL;
}

/* The `edge` that equals a virtual pixel method, or NULL. */
static const char *name_edge(const Image *image, VirtualPixelMethod method)
{
    switch (method) {
    case UndefinedVirtualPixelMethod:
    case EdgeVirtualPixelMethod:
        return "clamp";
    case MirrorVirtualPixelMethod:
        return "mirror";
    case TileVirtualPixelMethod:
        return "wrap";
    case BlackVirtualPixelMethod:
        return "black";
    case WhiteVirtualPixelMethod:
        return "white";
    case TransparentVirtualPixelMethod:
        return "transparent";
    case BackgroundVirtualPixelMethod:
        return name_background(image);
    default:
        return NULL;
    }
}

static void add_define(GStrvBuilder *pairs, const char *key, const char *value)
{
    if (value &&
        g_regex_match_simple("^(convolve|distort|filter|morphology):(?!verbose|showkernel)", key,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        g_strv_builder_add_many(pairs, key, value, NULL);
}

static char *format_background(const Image *image)
{
    const double parts[] = {image->background_color.red, image->background_color.green,
                            image->background_color.blue, get_background_alpha(image)};
    GString *text = g_string_new("#");
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_string_append_printf(
            text, "%04x", (unsigned)(CLAMP(parts[i] / QuantumRange, 0, 1) * G_MAXUINT16 + 0.5));
    return g_string_free(text, FALSE);
}

/* What ImageMagick's own options in a chain depend on: see gpubox_chain_parse_with(). */
static GStrv list_settings(const Image *image)
{
    g_autoptr(GStrvBuilder) pairs = g_strv_builder_new();
    g_autofree char *background = format_background(image);
    g_strv_builder_add_many(
        pairs, GetImageArtifact(image, "background") ? "background" : "file-background", background,
        NULL);
    if (image->filter != UndefinedFilter)
        g_strv_builder_add_many(pairs, "filter",
                                CommandOptionToMnemonic(MagickFilterOptions, image->filter), NULL);
    if (image->storage_class == PseudoClass)
        g_strv_builder_add_many(pairs, "palette", "true", NULL);
    /* Rounding leaves the two densities of square pixels a little apart. */
    const double aspect = GPUBOX_DENSITY(image, x) / GPUBOX_DENSITY(image, y);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (aspect >= 0.25 && aspect <= 4 && fabs(aspect - 1) > 0.01)
        g_strv_builder_add_many(pairs, "aspect", g_ascii_dtostr(number, sizeof number, aspect),
                                NULL);

    const char *key;
    ResetImageArtifactIterator(image);
    while ((key = GetNextImageArtifact(image)))
        add_define(pairs, key, GetImageArtifact(image, key));
#if GPUBOX_MAGICK == 7
    if (image->image_info) {
        ResetImageOptionIterator(image->image_info);
        while ((key = GetNextImageOption(image->image_info)))
            add_define(pairs, key, GetImageOption(image->image_info, key));
    }
#else
    if (GetImageArtifact(image, "bias"))
        add_define(pairs, "convolve:bias", GetImageArtifact(image, "bias"));
#endif
    return g_strv_builder_end(pairs);
}

static gboolean apply_defaults(const Image *image, GpuboxChain *chain, GError **error)
{
    /* Pictures of edges are opaque, as those of -canny are. */
    if (!gpubox_chain_set_default(chain, "light", "encoded", error) ||
        !gpubox_chain_set_default(chain, "transparency", "opaque", error))
        return FALSE;
    VirtualPixelMethod method = GetImageVirtualPixelMethod(image);
    if (method == UndefinedVirtualPixelMethod || !gpubox_chain_lacks(chain, "edge"))
        return TRUE;

    const char *edge = name_edge(image, method);
    if (edge)
        return gpubox_chain_set_default(chain, "edge", edge, error);
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_SETTING,
                _("-virtual-pixel %s is not supported%s; use edge, mirror, tile, black, white or "
                  "transparent, or give the filter its own edge="),
                CommandOptionToMnemonic(MagickVirtualPixelOptions, method),
                method == BackgroundVirtualPixelMethod ? _(" with this background colour") : "");
    return FALSE;
}

GpuboxChain *gpubox_settings_read_chain(const char *text, const Image *image, GError **error)
{
    g_auto(GStrv) settings = list_settings(image);
    g_autoptr(GpuboxChain) chain =
        gpubox_chain_parse_with(text, (const char *const *)settings, error);
    return chain && apply_defaults(image, chain, error) ? g_steal_pointer(&chain) : NULL;
}

static char *spell_out(const char *text, const Image *image)
{
    g_autoptr(GpuboxChain) chain = gpubox_settings_read_chain(text, image, NULL);
    return chain ? gpubox_chain_to_string(chain) : NULL;
}

gboolean gpubox_settings_share_chain(const char *text, const Image *first)
{
    g_autofree char *common = first->next ? spell_out(text, first) : NULL;
    for (const Image *image = first->next; image; image = image->next) {
        g_autofree char *own = spell_out(text, image);
        if (g_strcmp0(common, own) != 0)
            return FALSE;
    }
    return TRUE;
}
