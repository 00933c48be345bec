/* The survey of a picture's noise. A thread owns one patch, and nothing is shared: there are only a
 * few thousand patches, whatever the picture's size. */
#include "kernels/common/device.cuh"
#include "kernels/denoise/survey.h"

GPUBOX_KERNEL(survey, GpuboxSurveyArgs, GPUBOX_SURVEY_THREADS, 1)
{
    const int index = blockIdx.x * GPUBOX_SURVEY_THREADS + threadIdx.x;
    if (index < gpubox_survey_count(&a.target))
        gpubox_survey_patch(&a, index);
}
