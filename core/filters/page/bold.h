/* Bars and headlines can be so much wider and darker than the print beside them that they alone
 * count as a page's writing. The print is then found on the page without them. */
#pragma once

#include "filters/page/writing.h"

/* A page as its survey saw it. */
typedef struct {
    const GpuboxWriting *writing;
    const GpuboxGray *depths, *paper;
    int32_t factor;
    double stroke, limit;
} GpuboxSurvey;

typedef struct {
    /* The paper's light where something bold is, and elsewhere 0. NULL if they stand alone. */
    GpuboxGray *cover;
    int32_t factor;
    double stroke; /* of the print beside them */
} GpuboxBold;

gboolean gpubox_bold_find(const GpuboxCrew *crew, const GpuboxSurvey *survey, GpuboxBold *bold);
void gpubox_bold_erase(const GpuboxBold *bold, GpuboxGray *page);
