/* The survey, and the passes that lead to the scales and back. They are a small part of `denoise`,
 * so they go a pixel at a time. */
#include "cpu/pass.h"
#include "kernels/denoise/pyramid.h"
#include "kernels/denoise/survey.h"

enum { BLOCK_WIDTH = 1024 };

static GpuboxBlockShape shape(const GpuboxWork *work G_GNUC_UNUSED)
{
    return (GpuboxBlockShape){BLOCK_WIDTH, GPUBOX_SURVEY_ROWS, 0};
}

static void run_survey(const GpuboxWork *work, void *scratch G_GNUC_UNUSED)
{
    const GpuboxSurveyArgs args = {work->source, work->target,
                                   *GPUBOX_SETTINGS(GpuboxSurvey, work)};
    for (int32_t i = 0; i < gpubox_survey_count(&args.target); i++)
        gpubox_survey_patch(&args, i);
}

const GpuboxCpuPass GPUBOX_PER_ISA(survey) = {shape, run_survey};

#define DEFINE_PASS(name)                                                                          \
    static void run_##name(const GpuboxWork *work, void *scratch G_GNUC_UNUSED)                    \
    {                                                                                              \
        const GpuboxPyramidArgs a = {work->source,                                                 \
                                     {work->sides[0], work->sides[1]},                             \
                                     work->target,                                                 \
                                     *GPUBOX_SETTINGS(GpuboxPyramid, work)};                       \
        for (int32_t y = 0; y < a.target.height; y++) {                                            \
            for (int32_t x = 0; x < a.target.width; x++)                                           \
                gpubox_pyramid_##name(&a, a.target.x + x, a.target.y + y,                          \
                                      gpubox_pyramid_target(&a.target, x, y));                     \
        }                                                                                          \
    }                                                                                              \
    const GpuboxCpuPass GPUBOX_PER_ISA(pyramid_##name) = {shape, run_##name};

GPUBOX_PYRAMID_STEPS(DEFINE_PASS)
