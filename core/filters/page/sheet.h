/* Finds a sheet of paper in a photograph. */
#pragma once

#include "plan/gray.h"

typedef struct {
    gboolean found;
    double corners[4][2]; /* clockwise from the top left; pixel centres are whole numbers */
} GpuboxSheet;

gboolean gpubox_sheet_find(const GpuboxCrew *crew, const GpuboxGray *gray, GpuboxSheet *sheet);

/* Its true width over its height, as a camera that looks at the picture's centre implies. */
double gpubox_sheet_measure_shape(const GpuboxSheet *sheet, int32_t width, int32_t height);
