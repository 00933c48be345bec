/* A plan: the passes that a chain needs for a stack of pictures of one format, and the planes
 * between them. It says nothing of tiles, memory or back ends. A stack is one picture, the slices
 * of a volume, or pictures to align.
 *
 * Most planes exist only a tile at a time. A whole plane is complete on the back end before any
 * pass reads it, and stays there. The passes that make a whole plane, or the output, out of earlier
 * whole planes and the input are a stretch, and each stretch is tiled on its own. */
#pragma once

#include "bilateral.h"
#include "chain/filter.h"
#include "compare.h"
#include "convolve.h"
#include "edges.h"
#include "paint.h"
#include "passes.h"
#include "rank.h"
#include "rotate.h"
#include "shrink.h"
#include "total.h"

enum { GPUBOX_X, GPUBOX_Y, GPUBOX_Z };
enum { GPUBOX_AXES = 2, GPUBOX_STACK_AXES = 3 };

typedef struct {
    int32_t size[GPUBOX_STACK_AXES];
    int32_t type, channels;
    gboolean whole;
} GpuboxPlane;

/* Along one axis, target pixel j reads `count` source pixels from j * shrink / grow + first on.
 * This is all that tiling needs to know about a pass. */
typedef struct {
    int32_t shrink, grow, first, count;
    int32_t edge;
} GpuboxReach;

typedef enum {
    GPUBOX_PASS_POINT,
    GPUBOX_PASS_FIR,
    GPUBOX_PASS_GROW,
    GPUBOX_PASS_BOX,
    GPUBOX_PASS_MEAN,
    GPUBOX_PASS_CONVOLVE,
    GPUBOX_PASS_TOTAL,
    GPUBOX_PASS_SHRINK,
    GPUBOX_PASS_NETWORK,
    GPUBOX_PASS_RANK,
    GPUBOX_PASS_BILATERAL,
    GPUBOX_PASS_COMPARE,
    GPUBOX_PASS_SOBEL,
    GPUBOX_PASS_RIDGE,
    GPUBOX_PASS_PAINT,
    GPUBOX_PASS_ROTATE,
    GPUBOX_PASS_SURVEY, /* the executor's, and no back end's */
    GPUBOX_PASS_KINDS,
} GpuboxPassKind;

/* A survey is a pass that looks at whole planes: see survey.h. */
enum { GPUBOX_SURVEY_INPUTS = 24 };

typedef struct GpuboxSurvey GpuboxSurvey;

typedef struct {
    gboolean (*run)(GpuboxSurvey *survey, const void *settings, GError **error);
    const void *settings;
    int inputs[GPUBOX_SURVEY_INPUTS], input_count; /* planes, in place of the pass's source */
    size_t scratch_bytes, scratch_claimed;         /* in all, and before the next claim */
    gboolean joint; /* it runs once and sees all slices, instead of once for each */
} GpuboxSurveyPass;

/* Pass i writes plane i + 1; plane 0 is the input, and the last is the output. */
typedef struct {
    GpuboxPassKind kind;
    int source;
    gboolean has_side; /* it also reads plane `side`: pixel by pixel, or at will if it is whole */
    int side;
    gboolean fixed_type; /* it cannot convert as it stores */
    /* A pass works on pictures. They are the slices, or if it is upright, the cuts through the
     * stack at each y, whose rows lie along z. */
    gboolean upright;
    GpuboxReach reach[GPUBOX_STACK_AXES];
    float fill[GPUBOX_PASS_CHANNELS];
    GpuboxWeighting weigh, unweigh; /* on loading, and on storing */
    /* Nanoseconds for each sample of the larger plane, on one core and on a GPU. Rough figures
     * do: they choose the back end and the tile size, and cannot change the result. */
    double cpu_cost, gpu_cost;
    union {
        GpuboxPoint point;
        GpuboxFir fir[GPUBOX_AXES];
        GpuboxGrow grow[GPUBOX_AXES];
        GpuboxBox box;
        GpuboxMean mean;
        GpuboxConvolve convolve;
        GpuboxTotal total;
        int32_t shrink_factor;
        GpuboxRank rank; /* for networks too */
        GpuboxBilateral bilateral;
        GpuboxCompare compare;
        GpuboxSobel sobel;
        GpuboxRidge ridge;
        GpuboxPaint paint;
        float rotate_limit;
        GpuboxSurveyPass survey;
    };
} GpuboxPass;

/* The axes that a pass takes for its rows, and for its slices. */
static inline int gpubox_pass_down(const GpuboxPass *pass)
{
    return pass->upright ? GPUBOX_Z : GPUBOX_Y;
}

static inline int gpubox_pass_through(const GpuboxPass *pass)
{
    return pass->upright ? GPUBOX_Y : GPUBOX_Z;
}

typedef struct GpuboxPlan {
    /* Of the input, with at most GPUBOX_PASS_CHANNELS channels. A filter that makes pixels of
     * another colour model changes it. */
    GpuboxFormat format;
    GArray *planes, *passes;
    const char *joins_channels; /* a filter that needs all of a pixel's channels at once */
    gboolean has_surveys;       /* so any output pixel may depend on any input pixel */
    GPtrArray *kept;            /* the surveys' settings, and passes' tables */
    /* The CPU's passes can weigh any pixels by alpha as they load and store. Where that saves
     * passes, this is the plan for it, with the same result. */
    struct GpuboxPlan *on_cpu;

    /* While filters add their passes: */
    gboolean is_for_cpu, wants_one_for_cpu;
    int current;      /* the plane that holds the picture so far */
    gboolean is_last; /* no filter follows, so the result is rounded to the picture's type */
} GpuboxPlan;

GpuboxPlan *gpubox_plan_new(const GpuboxChain *chain, const GpuboxFormat *format, int32_t slices,
                            GError **error);
void gpubox_plan_free(GpuboxPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxPlan, gpubox_plan_free)

static inline const GpuboxPlan *gpubox_plan_for_cpu(const GpuboxPlan *plan)
{
    return plan->on_cpu ? plan->on_cpu : plan;
}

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

static inline gboolean gpubox_plan_is_surveyed(const GpuboxPlan *plan, int plane)
{
    return plane > 0 && gpubox_plan_pass(plan, plane - 1)->kind == GPUBOX_PASS_SURVEY;
}

/* ---- For filters ---- */

/* Adds a pass that reads the current plane, and makes its target the current one. The target is
 * float, which keeps full precision for the next filter, and has the source's size; a filter may
 * change either through the result, until it adds another pass. A reach left zero is one pixel. */
GpuboxPlane *gpubox_plan_add(GpuboxPlan *plan, GpuboxPass pass);

/* Adds a survey, with a copy of its settings, and returns its target: a whole plane that holds
 * `bytes` of data in any form for each slice. The current plane stays. Costs are for each of its
 * samples. */
int gpubox_plan_add_survey(GpuboxPlan *plan, GpuboxPass pass, size_t settings_size, size_t bytes);

/* Gives the plan memory to free with g_free() when it ends, and returns it. */
void *gpubox_plan_keep(GpuboxPlan *plan, void *memory);

/* Passes that are added between these two calls are upright: they see the stack's z as their y.
 * Give the first call's result to the second. */
int gpubox_plan_begin_upright(GpuboxPlan *plan);
void gpubox_plan_end_upright(GpuboxPlan *plan, int first);

/* A point pass that changes nothing yet. */
GpuboxPass gpubox_plan_point(const GpuboxPlan *plan);

/* The value of white and of opaque. Float planes keep the scale of the picture's own samples. */
float gpubox_plan_range(const GpuboxPlan *plan);

/* Fills in an opaque white or black pixel. */
void gpubox_plan_colour(const GpuboxPlan *plan, gboolean white, float *pixel);

/* The reach of a window of 2 * radius + 1 pixels. */
static inline GpuboxReach gpubox_reach_window(int32_t radius, int32_t edge)
{
    return (GpuboxReach){1, 1, -radius, 2 * radius + 1, edge};
}
