/* A plan: the passes that a chain needs for a stack of pictures of one format, and the planes
 * between them. It says nothing of tiles, memory or back ends. A stack is one picture, the slices
 * of a volume, or pictures to align.
 *
 * Most planes exist only a tile at a time. A whole plane is complete on the back end, as far as the
 * region needs it, before any pass reads it, and stays there. The passes that make a whole plane,
 * or the output, out of earlier whole planes and the input are a segment, and each segment is tiled
 * on its own. */
#pragma once

#include "chain/filter.h"
#include "plan/pass.h"

typedef struct {
    int32_t size[GPUBOX_STACK_AXES];
    int32_t type, channels;
    gboolean whole;
} GpuboxPlane;

/* The numbers that automatic parameters were given, for gpubox_job_get_chosen(). */
typedef struct {
    const char *names[GPUBOX_MAX_PARAMS];
    double values[GPUBOX_MAX_PARAMS];
} GpuboxChosen;

/* `name` is a constant. */
void gpubox_chosen_set(GpuboxChosen *chosen, const char *name, double value);
/* NaN if it is not set. */
double gpubox_chosen_get(const GpuboxChosen *chosen, const char *name);

/* What is known of the input's pixels, and the questions that lead to each fact: see content.h. */
typedef struct {
    float share, white; /* of the range: what the data fills, and where it ends */
    gboolean all_visible, two_levels;
} GpuboxContent;

#define GPUBOX_CONTENT_UNKNOWN ((GpuboxContent){.share = 1, .white = 1})

enum { GPUBOX_ASKS_SHARE = 1, GPUBOX_ASKS_ALL_VISIBLE = 2, GPUBOX_ASKS_TWO_LEVELS = 4 };

/* Pass i writes plane i + 1; plane 0 is the input, and the last is the output. */
struct GpuboxPlan {
    /* Of the input, with at most GPUBOX_PASS_CHANNELS channels. A filter that makes pixels of
     * another colour model changes it. */
    GpuboxFormat format;
    GArray *planes, *passes;
    const char *joins_channels; /* a filter that needs all of a pixel's channels at once */
    gboolean has_whole_planes;
    GPtrArray *kept; /* the passes' settings and tables */
    /* A back end may do in one pass what takes the other several, with the same result. A filter
     * whose passes depend on `is_for_cpu` sets `differs_on_cpu`. */
    gboolean is_for_cpu, differs_on_cpu;
    /* What filters know before they see a pixel; analyses put the rest in their findings. */
    const double *matrix; /* for gpubox_job_get_matrix(), in memory that the plan keeps; or NULL */
    GpuboxChosen chosen;
    GpuboxContent content;
    unsigned questions;
    int32_t previewed_size[GPUBOX_AXES]; /* of the picture that a step previews */

    /* While filters add their passes: */
    int current;           /* the plane that holds the picture so far */
    gboolean is_last;      /* no filter follows, so the result is rounded to the picture's type */
    gboolean is_repainted; /* so the input's share of the range no longer holds */
    int two_level_plane, edge_plane;
    gboolean alpha_is_colour; /* this step treats alpha as a channel like any other */
};

/* A plan with no passes yet. Once they are all there, gpubox_plan_finish() completes it. */
GpuboxPlan *gpubox_plan_new(const GpuboxFormat *format, int32_t slices);
void gpubox_plan_finish(GpuboxPlan *plan);
void gpubox_plan_free(GpuboxPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxPlan, gpubox_plan_free)

static inline GpuboxPlane *gpubox_plan_plane(const GpuboxPlan *plan, int index)
{
    return &g_array_index(plan->planes, GpuboxPlane, index);
}

static inline GpuboxPass *gpubox_plan_pass(const GpuboxPlan *plan, int index)
{
    return &g_array_index(plan->passes, GpuboxPass, index);
}

/* The number of passes, which is also the index of the output plane. */
static inline int gpubox_plan_length(const GpuboxPlan *plan)
{
    return (int)plan->passes->len;
}

static inline int32_t gpubox_plan_slices(const GpuboxPlan *plan, int plane)
{
    return gpubox_plan_plane(plan, plane)->size[GPUBOX_Z];
}

/* A plane is completed, and can be resumed, along this axis: by rows, or if it has several, by
 * slices. */
static inline int gpubox_plan_outer_axis(const GpuboxPlan *plan, int plane)
{
    return gpubox_plan_slices(plan, plane) > 1 ? GPUBOX_Z : GPUBOX_Y;
}

static inline gboolean gpubox_plan_is_analysed(const GpuboxPlan *plan, int plane)
{
    return plane > 0 && !gpubox_plan_pass(plan, plane - 1)->type;
}

/* ---- For filters ---- */

/* Adds a pass that reads the current plane, and makes its target the current one. The target is
 * float, which keeps full precision for the next filter, and has the source's size; a filter may
 * change either through the result, until it adds another pass. */
GpuboxPlane *gpubox_plan_add(GpuboxPlan *plan, GpuboxPass pass);

/* For an automatic parameter: the value that is given, or else `otherwise`, which dialogs show. */
double gpubox_plan_choose(GpuboxPlan *plan, const GpuboxStep *step, const GpuboxParam *param,
                          double otherwise);

/* Gives the plan memory to free with g_free() when it ends, and returns it. */
void *gpubox_plan_keep(GpuboxPlan *plan, void *memory);
/* A copy of a variable that lasts as long as the plan. */
#define GPUBOX_KEEP(plan, variable) gpubox_plan_keep(plan, g_memdup2(&(variable), sizeof(variable)))

/* Passes that are added between these two calls see the stack's z as their y. Give the first
 * call's result to the second. */
int gpubox_plan_begin_along_z(GpuboxPlan *plan);
void gpubox_plan_end_along_z(GpuboxPlan *plan, int first);

/* Whether the last channel is alpha, and means transparency to this step. */
static inline gboolean gpubox_plan_has_alpha(const GpuboxPlan *plan)
{
    return plan->format.alpha && !plan->alpha_is_colour;
}

/* The other channels. */
static inline int32_t gpubox_plan_colours(const GpuboxPlan *plan)
{
    return plan->format.channels - (gpubox_plan_has_alpha(plan) ? 1 : 0);
}

static inline float gpubox_format_range(const GpuboxFormat *format)
{
    if (format->sample != GPUBOX_SAMPLE_F32)
        return gpubox_type_max(format->sample);
    return format->range != 0.0f ? format->range : 1.0f;
}

/* The value of white and of opaque. Float planes keep the scale of the picture's own samples. */
float gpubox_plan_range(const GpuboxPlan *plan);

/* Fills in an opaque white or black pixel. */
void gpubox_plan_colour(const GpuboxPlan *plan, gboolean white, float *pixel);

/* What a result saturates to: the range for integers, and 0, which means no limit, for floats. */
float gpubox_plan_limit(const GpuboxPlan *plan);
