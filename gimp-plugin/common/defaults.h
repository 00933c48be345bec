/* Where GIMP's defaults differ from the core's. They follow from a filter's descriptor, so a new
 * filter gets them too. */
#ifndef GPUBOX_GIMP_DEFAULTS_H
#define GPUBOX_GIMP_DEFAULTS_H

#include <gpubox/gpubox.h>

/* The parameter that says which picture a filter that finds shapes gives. */
#define GPUBOX_OUTPUT_PARAM "output"

/* The name of the choice that GIMP gives the parameter, or NULL for the core's default. */
const char *gpubox_defaults_get_choice(const GpuboxFilter *filter, const GpuboxParam *param);
/* Gives those defaults to whatever the chain leaves out. */
gboolean gpubox_defaults_apply(GpuboxChain *chain, GError **error);

/* Before the defaults are applied: whether step `index` would show what it finds only as a path. */
gboolean gpubox_step_needs_path(const GpuboxChain *chain, size_t index);
/* Whether every step only finds shapes, and leaves the pixels as they are. */
gboolean gpubox_chain_keeps_pixels(const GpuboxChain *chain);

/* Whether one of its filters both moves pixels and may change the size. */
gboolean gpubox_chain_reframes(const GpuboxChain *chain);

#endif
