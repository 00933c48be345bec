/* Facts about the running ImageMagick. Everything here works in every variant. */
#include "host.h"

#include <errno.h>
#include <string.h>

#define WIDE_MASKS "Channel-masks(64-bit)"

#ifdef MAGICKCORE_64BIT_CHANNEL_MASK_SUPPORT
#define BUILT_WITH_WIDE_MASKS TRUE
#else
#define BUILT_WITH_WIDE_MASKS FALSE
#endif

/* Names all that the layout of an Image and its pixels depends on. */
static char *format_variant(size_t version, size_t depth, gboolean hdri, gboolean wide_masks)
{
    return g_strdup_printf("ImageMagick %zx Q%zu%s%s", version >> 8, depth, hdri ? " HDRI" : "",
                           wide_masks ? " with 64-bit channel masks" : "");
}

gboolean gpubox_host_check(GError **error)
{
    size_t version = 0, depth = 0;
    GetMagickVersion(&version);
    GetMagickQuantumDepth(&depth);
    g_autofree char *running = format_variant(version, depth, gpubox_host_has_feature("HDRI"),
                                              gpubox_host_has_feature(WIDE_MASKS));
    g_autofree char *built = format_variant(MagickLibVersion, MAGICKCORE_QUANTUM_DEPTH,
                                            MAGICKCORE_HDRI_ENABLE, BUILT_WITH_WIDE_MASKS);

    /* A program that loads its MagickCore privately hides it from us. Our calls then reach the
     * library that we link, which nobody has started unless it is the same one. */
    gboolean started = IsMagickCoreInstantiated() != MagickFalse;
    if (started && g_str_equal(running, built))
        return TRUE;
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
                _("this module was built for %s, but is loaded in %s; install that one's "
                  "development package and build gpubox again"),
                built, started ? running : _("another ImageMagick"));
    return FALSE;
}

gboolean gpubox_host_has_feature(const char *feature)
{
    return strstr(GetMagickFeatures(), feature) != NULL;
}

static gboolean names_tool(const char *name, const char *tool)
{
    /* Distributions add the variant to the name, as in mogrify-im6.q16. */
    size_t length = strlen(tool);
    return strncmp(name, tool, length) == 0 &&
           (name[length] == '\0' || g_str_has_prefix(name + length, "-im"));
}

gboolean gpubox_host_is_tool(const char *tool)
{
    return names_tool(GetClientName(), tool);
}

gboolean gpubox_host_owns_process(void)
{
    const char *name = program_invocation_short_name;
    return names_tool(name, "magick") || names_tool(name, "convert") || names_tool(name, "mogrify");
}

gboolean gpubox_host_fail(const char *failure, const ExceptionInfo *exception, GError **error)
{
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY, "%s: %s", failure,
                exception->reason ? exception->reason : _("ImageMagick gives no reason"));
    return FALSE;
}
