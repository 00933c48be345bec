/* Fits the model of the noise to a survey. */
#pragma once

#include "base/base.h"
#include "kernels/denoise/survey.h"

typedef struct {
    const float *features;
    size_t pitch;          /* floats from a row to the next */
    int32_t columns, rows; /* of sites */
    int32_t colours;
} GpuboxSurveyTable;

typedef struct {
    double level;  /* of white noise, in each of the picture's channels; NaN to measure the noise */
    double factor; /* on the standard deviation that the model gives */
    gboolean linear;
} GpuboxNoiseRequest;

/* `level` receives the noise's standard deviation, over the picture and its channels. */
gboolean gpubox_noise_fit(const GpuboxSurveyTable *table, const GpuboxNoiseRequest *request,
                          GpuboxNoise *noise, double *level, GError **error);
