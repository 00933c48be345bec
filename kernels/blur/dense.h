/* The dense pass: a correlation with any grid of weights.
 *
 * The grid comes in pieces, and each column of a piece is summed by parts about its middle row, as
 * in fir.h. With s[t] for the column's samples, m = height / 2, p for the sample at the anchor's
 * offset, and from sum = 0, each column of each piece in turn does
 *
 *     sum = fmaf(w[0], s[m] - p, sum)
 *     sum = fmaf(w[t], s[t] - s[t - 1], sum)        for t from 1 to height - 1
 *
 * and the result is fmaf(total, p, sum), so a flat picture stays exactly flat. Then
 * gpubox_dense_end() and finish.h apply. */
#pragma once

#include "kernels/common/finish.h"

enum { GPUBOX_DENSE_PIECE_WIDTH = 24, GPUBOX_DENSE_PIECE_HEIGHT = 9 };

typedef struct {
    int32_t left, top, width, height; /* the rectangle of its offsets */
    int32_t first;                    /* of its weights, column by column */
} GpuboxDensePiece;

typedef struct {
    const float *weights;
    const GpuboxDensePiece *pieces;
    int32_t weight_count, piece_count;
    int32_t anchor_x, anchor_y;
    float total;

    float bias;
    /* Unless 0, the side plane is the picture itself, and the whole kernel's weights sum to
     * `whole_total`. Alpha is then kept, and transparent pixels count as the one in the centre. */
    GpuboxWeighting keeps;
    float whole_total;
    GpuboxFinish finish;
} GpuboxDense;

/* `own` is the side plane's pixel, and is read only if there is one. */
GPUBOX_INLINE void gpubox_dense_end(const GpuboxDense *dense, int32_t channels, float *pixel,
                                    const float *own)
{
    if (dense->keeps.opaque == 0.0f) {
        for (int c = 0; c < channels; c++)
            pixel[c] += dense->bias;
        return;
    }
    const float unseen =
        (dense->whole_total * dense->keeps.opaque - pixel[channels - 1]) * dense->keeps.inverse;
    for (int c = 0; c < channels - 1; c++)
        pixel[c] = fmaf(own[c], unseen, pixel[c]) + dense->bias;
    pixel[channels - 1] = own[channels - 1];
}

enum { GPUBOX_DENSE_THREADS = 256, GPUBOX_DENSE_SAMPLES = 128, GPUBOX_DENSE_ROWS = 32 };

typedef struct {
    GpuboxSource source, side;
    GpuboxTarget target;
    GpuboxDense dense;
    int32_t strips;
} GpuboxDenseArgs;
