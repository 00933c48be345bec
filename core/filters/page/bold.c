#include "filters/page/bold.h"

/* Bold strokes are at least this many pixels wide, and so many times as wide as the print. What
 * shows through from the back is about as wide as they are. */
static const double LEAST_STROKE = 6, WIDER = 1.5;
/* Print has this depth, and so many times the grain. Stains and the paper's fibres have less. */
static const double LEAST_DEPTH = 0.12, GRAINS = 6;
/* Print stands apart from them, as the thin parts of their own letters do not. Pale print, which
 * would be lost, may touch more. */
static const double MOST_CONTACT = 0.04, PALE_CONTACT = 0.07;
/* In the survey's pixels: how far a bold thing's blur reaches. */
enum { RIM = 2 };

static void negate(GpuboxGray *to, const GpuboxGray *from)
{
    for (int64_t i = 0; i < gpubox_gray_pixels(to); i++)
        to->at[i] = -from->at[i];
}

/* The share of the remaining ink's rim at which it meets something bold. */
static double measure_contact(const GpuboxGray *rest, const GpuboxGray *cover, double limit)
{
    double rim = 1, contact = 0;
    const int32_t steps[] = {1, -1, rest->width, -rest->width};
    for (int64_t i = rest->width; i < gpubox_gray_pixels(rest) - rest->width; i++) {
        for (size_t k = 0; rest->at[i] > limit && k < G_N_ELEMENTS(steps); k++) {
            rim += rest->at[i + steps[k]] <= limit;
            contact += cover->at[i + steps[k]] > 0;
        }
    }
    return contact / rim;
}

gboolean gpubox_bold_find(const GpuboxCrew *crew, const GpuboxSurvey *survey, GpuboxBold *bold)
{
    if (survey->stroke < LEAST_STROKE)
        return TRUE;
    const int32_t factor = survey->factor;
    g_autofree GpuboxGray *rest =
        gpubox_gray_new_unset(crew, survey->depths->width, survey->depths->height);
    if (!rest)
        return FALSE;
    negate(rest, survey->depths);
    g_autofree GpuboxGray *wide =
        gpubox_gray_close(crew, rest, (int32_t)ceil(survey->stroke / factor / 4));
    if (!wide)
        return FALSE;
    negate(wide, wide);
    g_autofree GpuboxGray *cover = gpubox_gray_spread(crew, wide, RIM);
    if (!cover)
        return FALSE;
    for (int64_t i = 0; i < gpubox_gray_pixels(rest); i++) {
        const gboolean is_bold = cover->at[i] > survey->limit;
        rest->at[i] = is_bold ? 0 : survey->depths->at[i];
        cover->at[i] = is_bold ? survey->paper->at[i] : 0;
    }

    g_autofree GpuboxWriting *print =
        gpubox_writing_find(crew, rest, survey->paper, factor, survey->writing->side / factor);
    if (!print)
        return FALSE;
    const GpuboxDepths usual = gpubox_writing_measure(print, rest, factor);
    const double stroke = gpubox_writing_stroke(print, rest, factor, usual.limit, 0.8);
    if (WIDER * stroke < survey->stroke &&
        usual.deep - usual.base > MAX(LEAST_DEPTH, GRAINS * usual.grain) &&
        measure_contact(rest, cover, usual.limit) <
            (usual.deep < survey->limit ? PALE_CONTACT : MOST_CONTACT))
        *bold = (GpuboxBold){g_steal_pointer(&cover), factor, stroke};
    return TRUE;
}

void gpubox_bold_erase(const GpuboxBold *bold, GpuboxGray *page)
{
    for (int32_t y = 0; y < page->height; y++) {
        const float *cover = gpubox_gray_row(bold->cover, y / bold->factor);
        float *row = gpubox_gray_row(page, y);
        for (int32_t x = 0; x < page->width; x++)
            row[x] = cover[x / bold->factor] > 0 ? cover[x / bold->factor] : row[x];
    }
}
