/* The one list of filters. Help, dialogs, procedures and the reference page all come from it. */
#include "base/text.h"
#include "chain/filter.h"

/* clang-format off */
#define FILTERS(X) \
    X(box) \
    X(gaussian) \
    X(lens_blur) \
    X(motion_blur) \
    X(zoom_blur) \
    X(spin_blur) \
    X(add) \
    X(shrink) \
    X(resize) \
    X(rotate) \
    X(perspective) \
    X(pixelate) \
    X(denoise) \
    X(median) \
    X(bilateral) \
    X(guided) \
    X(unsharp) \
    X(deconvolve) \
    X(clahe) \
    X(convolve) \
    X(erode) \
    X(dilate) \
    X(open) \
    X(close) \
    X(threshold) \
    X(sobel) \
    X(canny) \
    X(hough_lines) \
    X(hough_circles) \
    X(deskew) \
    X(page) \
    X(align) \
    X(stack) \
    X(demons)
/* clang-format on */

#define DECLARE(name) extern const GpuboxFilterClass gpubox_filter_##name;
#define ADDRESS(name) &gpubox_filter_##name,

FILTERS(DECLARE)

static const GpuboxFilterClass *const filters[] = {FILTERS(ADDRESS)};

const GpuboxFilter *gpubox_filter_get(size_t index)
{
    return index < G_N_ELEMENTS(filters) ? &filters[index]->about : NULL;
}

const GpuboxFilter *gpubox_filter_find(const char *name, GError **error)
{
    g_return_val_if_fail(name != NULL, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        if (gpubox_name_equal(name, filters[i]->about.name))
            return &filters[i]->about;
        g_ptr_array_add(names, (void *)filters[i]->about.name);
    }
    g_autofree char *typed = gpubox_text_excerpt(name);
    g_autofree char *hint = gpubox_text_suggest(name, names);
    gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("unknown filter '%s'; %s"), typed, hint);
    return NULL;
}
