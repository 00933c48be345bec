/* Lists of lines or circles: as text, as shapes for the host, and as strokes to paint. */
#pragma once

#include "plan/analysis.h"

typedef enum { GPUBOX_FORMAT_JSON, GPUBOX_FORMAT_CSV, GPUBOX_FORMAT_SVG } GpuboxTextFormat;
extern const GpuboxParam gpubox_param_result_format; /* JSON or CSV */

typedef enum {
    GPUBOX_OUTPUT_OVERLAY,
    GPUBOX_OUTPUT_SHAPES,
    GPUBOX_OUTPUT_ACCUMULATOR,
    GPUBOX_OUTPUT_NONE,
} GpuboxOutput;

/* The most that `count` may be, and its default. */
enum { GPUBOX_MAX_RECORDS = 100000 };

/* What the user wants of the list. */
typedef struct {
    int32_t width, height; /* of the picture */
    uint32_t count;        /* the most records */
    GpuboxOutput output;
    GpuboxTextFormat format;
    double line_width;
} GpuboxListing;

enum { GPUBOX_RECORD_FIELDS = 7 };

typedef struct {
    double fields[GPUBOX_RECORD_FIELDS];
    GpuboxShape shape;
} GpuboxRecord;

/* The bytes of the analysis's target, unless that is to show the accumulator. */
size_t gpubox_listing_bytes(const GpuboxListing *listing);

/* Makes the records the analysis's findings, and puts strokes in its target if they are to be
 * painted. `fields` ends with NULL. If there are more than the listing's count, the text says so.
 */
gboolean gpubox_records_report(GpuboxAnalysis *analysis, const GpuboxListing *listing,
                               const char *name, const char *const *fields,
                               const GpuboxRecord *records, size_t count, GError **error);

/* To the three decimals that results have. */
double gpubox_records_round(double value);
void gpubox_records_append_number(GString *text, double value);
