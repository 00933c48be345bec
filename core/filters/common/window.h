/* What filters that look at a pixel's neighbours share: edges and alpha. */
#pragma once

#include "kernels/common/finish.h"
#include "plan/plan.h"

extern const GpuboxParam gpubox_param_edge;

/* The step's `edge`, as a GPUBOX_EDGE_ value. A filter that has no such parameter passes NULL for
 * the step, here and to all that add passes, and gets mirrors. */
int32_t gpubox_window_edge(const GpuboxStep *step);

/* A pass with the step's fill pixel. */
GpuboxPass gpubox_window_pass(const GpuboxPlan *plan, const GpuboxStep *step,
                              const GpuboxPassClass *type);

/* How this picture's colours are weighted; not at all when it has no alpha. */
GpuboxWeighting gpubox_window_weighting(const GpuboxPlan *plan);

static inline GpuboxFinish gpubox_window_finish(const GpuboxPlan *plan)
{
    return (GpuboxFinish){gpubox_window_weighting(plan), gpubox_plan_limit(plan)};
}

extern const GpuboxParam gpubox_param_paper, gpubox_param_plain;

/* Returns the step's `plain`, and has the passes that it adds from now on follow that. */
gboolean gpubox_window_read_plain(GpuboxPlan *plan, const GpuboxStep *step);

/* Reads WIDTHxHEIGHT, or one number for both. An even window has the extra pixel before its centre.
 */
gboolean gpubox_window_parse_size(const char *text, int32_t most, int32_t sides[GPUBOX_AXES],
                                  GError **error);

/* A parameter for that. `check_` knows the filter's limit. */
#define GPUBOX_WINDOW_SIZE_PARAM(check_)                                                           \
    {                                                                                              \
        .name = "size", .label = N_("Size"),                                                       \
        .help = N_("The window as WIDTHxHEIGHT, in place of a radius. Its sides may be even."),    \
        .type = GPUBOX_PARAM_TEXT, .automatic = TRUE, .example = "5x3", .check = (check_),         \
        .tier = GPUBOX_TIER_SCRIPT                                                                 \
    }
