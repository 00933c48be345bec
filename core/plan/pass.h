/* A pass computes one plane from up to three others, a rectangle at a time. Its family defines its
 * class and its settings. The engine knows only what it reads and what it costs. */
#pragma once

#include "base/base.h"
#include "kernels/common/pixel.h"

enum { GPUBOX_X, GPUBOX_Y, GPUBOX_Z };
enum { GPUBOX_AXES = 2, GPUBOX_STACK_AXES = 3 };

/* Along one axis, target pixel j reads `count` source pixels, from
 *
 *     floor((j * numerator + phase) / denominator) + first
 *
 * on. This is all that tiling needs to know about a pass. A reach left zero is one pixel. */
typedef struct {
    int64_t numerator, denominator, phase;
    int32_t first, count;
    int32_t edge;       /* a GPUBOX_EDGE_ value */
    gboolean unbounded; /* instead it may read any pixel, so the source is kept whole */
    gboolean is_wide; /* tiles would mostly repeat each other's, so it is kept whole all the same */
} GpuboxReach;

/* The reach of a window of 2 * radius + 1 pixels. */
static inline GpuboxReach gpubox_reach_window(int32_t radius, int32_t edge)
{
    return (GpuboxReach){
        .numerator = 1, .denominator = 1, .first = -radius, .count = 2 * radius + 1, .edge = edge};
}

/* The source pixels for each of the target's, or 1 if there are fewer. */
static inline double gpubox_reach_reduction(const GpuboxReach *reach)
{
    return MAX((double)reach->numerator / (double)reach->denominator, 1);
}

typedef struct {
    int plane;
    GpuboxReach reach[GPUBOX_STACK_AXES];
} GpuboxInput;

/* All of a slice of `plane`. */
static inline GpuboxInput gpubox_input_whole(int plane, int32_t edge)
{
    return (GpuboxInput){plane,
                         {{.edge = edge, .unbounded = TRUE}, {.edge = edge, .unbounded = TRUE}}};
}

enum { GPUBOX_PASS_SIDES = 2, GPUBOX_PASS_INPUTS = 1 + GPUBOX_PASS_SIDES };

typedef struct GpuboxWork GpuboxWork;
typedef struct GpuboxCpuPass GpuboxCpuPass; /* in cpu/pass.h */
typedef struct GpuboxStream GpuboxStream;   /* in cuda/stream.h */

typedef struct {
    const GpuboxCpuPass *const *cpu; /* for each instruction set: see GPUBOX_CPU_VARIANTS */
    gboolean (*launch)(GpuboxStream *stream, const GpuboxWork *work, GError **error);
    /* The rest is optional, and for the GPU alone. */
    gboolean batches_slices; /* `launch` takes work of several slices */
    /* The scratch that any work up to these pixel counts needs, on any device. */
    size_t (*scratch)(const GpuboxWork *largest);
    /* The most rows to launch at once, which bounds that scratch. */
    int32_t (*most_rows)(const GpuboxWork *work);
} GpuboxPassClass;

typedef struct {
    const GpuboxPassClass *type; /* NULL for an analysis, whose settings are a GpuboxAnalysisPass */
    const void *settings;        /* owned by the plan: see GPUBOX_KEEP */
    union {
        GpuboxInput inputs[GPUBOX_PASS_INPUTS];
        struct {
            GpuboxInput source, sides[GPUBOX_PASS_SIDES];
        };
    };
    int side_count;
    /* A pass works on pictures. They are the slices, or with this flag the cuts through the stack
     * at each y, whose rows lie along z. */
    gboolean along_z;
    float fill[GPUBOX_PASS_CHANNELS]; /* the pixel beyond a GPUBOX_EDGE_FILL */
    GpuboxWeighting weigh, unweigh;   /* on loading the source, and on storing the target */
    gboolean cannot_convert;          /* it stores no other type than the one that it was given */
    gboolean cannot_unweigh;
    /* It makes a small whole plane, for which the planes before it are read or made again, tile by
     * tile, instead of being kept whole for the passes that follow. */
    gboolean rereads;
    /* Nanoseconds for each sample of the larger plane, on one core and on a GPU. Rough figures
     * do: they choose the back end and the tile size, and cannot change the result. */
    double cpu_cost, gpu_cost;
} GpuboxPass;

/* The axes that a pass takes for its rows, and for its slices. */
static inline int gpubox_pass_down(const GpuboxPass *pass)
{
    return pass->along_z ? GPUBOX_Z : GPUBOX_Y;
}

static inline int gpubox_pass_through(const GpuboxPass *pass)
{
    return pass->along_z ? GPUBOX_Y : GPUBOX_Z;
}

/* A back end calls this between the parts of a long pass or op, with the fraction that is done. It
 * fails if the run is to stop. */
typedef struct {
    gboolean (*func)(void *data, double fraction, GError **error);
    void *data;
} GpuboxAdvance;

/* One pass on one rectangle of some pictures, each a `slice_stride` after the last. */
struct GpuboxWork {
    const GpuboxPass *pass;
    const void *settings; /* the pass's */
    union {
        GpuboxSource inputs[GPUBOX_PASS_INPUTS];
        struct {
            GpuboxSource source, sides[GPUBOX_PASS_SIDES]; /* sides are never weighted */
        };
    };
    GpuboxTarget target;
    int32_t slices;
    uint8_t *scratch;
    size_t scratch_bytes;
    GpuboxAdvance advance;
};

#define GPUBOX_SETTINGS(Type, work) ((const Type *)(work)->settings)

/* The same work on `count` of its slices. */
static inline GpuboxWork gpubox_work_slices(GpuboxWork work, int32_t first, int32_t count)
{
    for (int i = 0; i <= work.pass->side_count; i++)
        work.inputs[i].pixels += first * work.inputs[i].slice_stride;
    work.target.pixels += first * work.target.slice_stride;
    work.slices = count;
    return work;
}

/* The same work on a rectangle of its target, as far as that lies within it. */
static inline GpuboxWork gpubox_work_rectangle(GpuboxWork work, int32_t left, int32_t top,
                                               int32_t width, int32_t height)
{
    GpuboxTarget *target = &work.target;
    target->pixels += top * target->stride + ((int64_t)left * target->channels << target->type);
    target->x += left;
    target->y += top;
    target->width = MIN(width, target->width - left);
    target->height = MIN(height, target->height - top);
    return work;
}
