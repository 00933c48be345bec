#include "surveys/accumulator.h"

enum {
    /* Cells at each end of a row, for jitter and for rounding in float. */
    SPARE_CELLS = 2,
    /* The list of points holds this share of the pixels. A denser mask votes in batches. */
    PIXELS_PER_POINT = 8,
    MIN_POINTS = 4096,
    /* Keeps a cell's index within 31 bits, with room for a picture of them. */
    MAX_CELLS = 1 << 30,
};

int64_t gpubox_sweep_origin(const GpuboxSweep *sweep, int32_t width)
{
    return (int64_t)ceil(width / sweep->rho_step) + SPARE_CELLS;
}

int64_t gpubox_sweep_cells(const GpuboxSweep *sweep, int32_t width, int32_t height)
{
    return gpubox_sweep_origin(sweep, width) +
           (int64_t)ceil(hypot(width, height) / sweep->rho_step) + SPARE_CELLS + 1;
}

gboolean gpubox_accumulator_claim(GpuboxAccumulator *room, GpuboxSurveyPass *pass,
                                  const GpuboxPlane *plane, const GpuboxSweep *sweeps, int count,
                                  GError **error)
{
    const int32_t width = plane->size[GPUBOX_X], height = plane->size[GPUBOX_Y];
    int64_t cells = 0, angles = 0;
    for (int i = 0; i < count; i++) {
        const int64_t row = gpubox_sweep_cells(&sweeps[i], width, height);
        if (row >= GPUBOX_VOTE_LIMIT || row * sweeps[i].angles > MAX_CELLS)
            return gpubox_fail(
                error, GPUBOX_ERROR_IMAGE,
                _("an accumulator of %lld by %d cells is too large: raise rho-step or "
                  "theta-step"),
                (long long)row, sweeps[i].angles);
        cells = MAX(cells, row * sweeps[i].angles);
        angles = MAX(angles, sweeps[i].angles);
    }
    room->capacity = (uint32_t)MAX((int64_t)width * height / PIXELS_PER_POINT, MIN_POINTS);
    room->votes = gpubox_survey_claim(pass, cells * sizeof(uint32_t));
    room->angles = gpubox_survey_claim(pass, angles * sizeof(GpuboxAngle));
    room->points = gpubox_survey_claim(pass, room->capacity * sizeof(uint32_t));
    return TRUE;
}

static gboolean store_angles(GpuboxSurvey *survey, const GpuboxSweep *sweep, GpuboxMask edges,
                             GpuboxVoteArgs *args, GError **error)
{
    g_autofree GpuboxAngle *angles = gpubox_survey_allocate(sweep->angles, sizeof *angles, error);
    if (!angles)
        return FALSE;
    for (int32_t i = 0; i < sweep->angles; i++) {
        const double theta = (sweep->first + i * sweep->step) * (G_PI / 180);
        const double cosine = cos(theta) / sweep->rho_step, sine = sin(theta) / sweep->rho_step;
        const int32_t first = (int32_t)floor(MIN(edges.width * cosine, 0)) - SPARE_CELLS;
        const int32_t last =
            (int32_t)ceil(MAX(edges.width * cosine, 0) + edges.height * sine) + SPARE_CELLS;
        angles[i] = (GpuboxAngle){(float)cosine, (float)sine, first, last - first + 1};
        args->widest = MAX(args->widest, angles[i].count);
    }
    return gpubox_survey_store(survey, (void *)args->angles, angles, sweep->angles * sizeof *angles,
                               error);
}

static gboolean compact(GpuboxSurvey *survey, GpuboxCompactArgs *args, uint32_t *count,
                        GError **error)
{
    args->head.items = gpubox_ceil_div(args->end - args->begin, GPUBOX_COMPACT_WORDS);
    return gpubox_survey_tally(survey, GPUBOX_OP_COMPACT, &args->head, count, 1, error);
}

gboolean gpubox_accumulator_fill(GpuboxSurvey *survey, const GpuboxAccumulator *room,
                                 const GpuboxSweep *sweep, GpuboxMask edges, GpuboxCounts *votes,
                                 GError **error)
{
    *votes = (GpuboxCounts){gpubox_survey_at(survey, room->votes),
                            (int32_t)gpubox_sweep_cells(sweep, edges.width, edges.height),
                            sweep->angles};
    const uint32_t end = (uint32_t)(edges.height - sweep->bottom) * edges.pitch;
    GpuboxCompactArgs list = {.mask = edges,
                              .begin = (uint32_t)sweep->top * edges.pitch,
                              .end = end,
                              .left = sweep->sides,
                              .right = edges.width - 1 - sweep->sides,
                              .points = gpubox_survey_at(survey, room->points),
                              .capacity = room->capacity,
                              .shift = g_bit_storage(edges.width - 1)};
    GpuboxVoteArgs vote = {.head.items = sweep->angles,
                           .votes = *votes,
                           .origin = (int32_t)gpubox_sweep_origin(sweep, edges.width),
                           .angles = gpubox_survey_at(survey, room->angles),
                           .points = list.points,
                           .shift = list.shift,
                           .jitter = sweep->jitter};
    if (!store_angles(survey, sweep, edges, &vote, error) ||
        !gpubox_survey_clear(survey, votes->cells, (size_t)votes->width * votes->height, error) ||
        !compact(survey, &list, &vote.point_count, error))
        return FALSE;
    if (vote.point_count <= room->capacity)
        return gpubox_survey_operate(survey, GPUBOX_OP_VOTE, &vote.head, error);

    /* Batches that fit even if every pixel is set. */
    for (; list.begin < end; list.begin = list.end) {
        list.end = MIN(list.begin + room->capacity / 32, end);
        if (!compact(survey, &list, &vote.point_count, error) ||
            !gpubox_survey_operate(survey, GPUBOX_OP_VOTE, &vote.head, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gpubox_peaks_find(GpuboxSurvey *survey, GpuboxPeaksArgs args, uint32_t wanted,
                           uint32_t *count, GError **error)
{
    args.head.items = (int64_t)args.votes.width * args.votes.height;
    /* Doubles the bar until the list fits, and then bisects. No two peaks are equal, so there is a
     * bar for any count. */
    GpuboxPeak too_low = 0, too_high = G_MAXUINT64;
    for (;;) {
        if (!gpubox_survey_tally(survey, GPUBOX_OP_PEAKS, &args.head, count, 1, error))
            return FALSE;
        if (*count > args.capacity)
            too_low = args.least;
        else if (*count < wanted && too_low != 0)
            too_high = args.least;
        else
            return TRUE;
        args.least = too_low + MIN(too_low, (too_high - too_low) / 2);
    }
}

gboolean gpubox_counts_clear(GpuboxSurvey *survey, GpuboxCounts picture, GError **error)
{
    return gpubox_survey_clear(survey, picture.cells, (size_t)picture.width * picture.height + 1,
                               error);
}

gboolean gpubox_counts_show(GpuboxSurvey *survey, GpuboxCounts picture, GpuboxCounts votes,
                            int32_t shift, GError **error)
{
    GpuboxShowArgs args = {.head.items = (int64_t)picture.width * picture.height,
                           .votes = votes,
                           .picture = picture,
                           .shift = shift};
    return gpubox_survey_operate(survey, GPUBOX_OP_SHOW, &args.head, error);
}
