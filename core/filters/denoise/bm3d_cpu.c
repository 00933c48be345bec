/* A stage of BM3D. A block marches down its rows of references, with each channel of the source and
 * of the sums in a ring of rows. A vector is a row or a column of one patch. */
#include "cpu/eights.h"
#include "filters/denoise/match_cpu.h"

#define GPUBOX_LANE Eight
#define gpubox_lane_inverse(value) (1.0f / (value))
#define gpubox_lane_at_most eight_at_most
#include "kernels/denoise/shrinkage.h"

enum {
    PATCH = GPUBOX_PATCH,
    MAX_GROUP = GPUBOX_BM3D_MAX_GROUP,
    /* Neighbouring blocks both filter the groups within about 20 pixels of their border. */
    BLOCK_WIDTH = 640,
    BLOCK_ROWS = 256,
};

enum { NOISY, PILOT, REMOVED, WEIGHTS, RINGS_PER_CHANNEL };

typedef struct {
    const GpuboxWork *work;
    const GpuboxBm3d *stage;
    const GpuboxNoise *noise;
    GpuboxBm3dAxis x, y;
    int32_t left, top; /* the target's corner, counted like the references */
    size_t pitch;
    float *rings, *pixels;
    uint32_t *guide;
} Block;

/* Where the rows of each patch lie in a ring. */
typedef struct {
    uint32_t rows[MAX_GROUP][PATCH];
    uint32_t inside; /* a bit for each patch that touches the target */
} Group;

/* A group's coefficients: a vector is the frequencies down, for one across and one patch. */
typedef Eight Cube[PATCH][MAX_GROUP];

static size_t pitch_for(const GpuboxWork *work)
{
    return row_pitch(MIN(work->target.width, BLOCK_WIDTH) + 2 * gpubox_bm3d_reach(work->settings));
}

/* One more row keeps the rings out of each other's sets of the cache. */
static size_t ring_size(size_t pitch)
{
    return (RING_ROWS + 1) * pitch;
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    const size_t rings = RINGS_PER_CHANNEL * (size_t)work->target.channels + 2;
    return (GpuboxBlockShape){BLOCK_WIDTH, BLOCK_ROWS,
                              rings * ring_size(pitch_for(work)) * sizeof(float)};
}

static void *ring_row(const Block *block, int ring, int channel, int32_t y)
{
    return block->rings + (channel * RINGS_PER_CHANNEL + ring) * ring_size(block->pitch) +
           (y & (RING_ROWS - 1)) * block->pitch;
}

static void load_row(const Block *block, int32_t y)
{
    const int channels = block->work->target.channels, piloted = block->stage->piloted;
    const int32_t width = block->x.length;
    row_load(&block->work->source, block->x.start, block->y.start + y, width, block->pixels);
    for (int c = 0; c < channels; c++) {
        float *noisy = ring_row(block, NOISY, c, y);
        for (int32_t x = 0; x < width; x++)
            noisy[x] = block->pixels[x * channels + c];
        memset(ring_row(block, REMOVED, c, y), 0, width * sizeof(uint32_t));
        memset(ring_row(block, WEIGHTS, c, y), 0, width * sizeof(uint32_t));
    }
    if (piloted)
        row_load(&block->work->sides[1], block->x.start, block->y.start + y, width, block->pixels);
    for (int c = 0; piloted && c < channels; c++) {
        const float *noisy = ring_row(block, NOISY, c, y);
        float *pilot = ring_row(block, PILOT, c, y);
        for (int32_t x = 0; x < width; x++)
            pilot[x] = noisy[x] + block->pixels[x * channels + c];
    }
    const float *luma = ring_row(block, piloted ? PILOT : NOISY, 0, y);
    uint32_t *guide = block->guide + (y & (RING_ROWS - 1)) * block->pitch;
    for (int32_t x = 0; x < width; x++)
        guide[x] = gpubox_bm3d_guide(block->noise, luma[x]);
    for (int32_t x = 0; x + 1 < width; x++)
        guide[x] |= guide[x + 1] << 16;
}

static void store_row(const Block *block, int32_t y)
{
    const GpuboxTarget *target = &block->work->target;
    const int32_t end = block->left + target->width;
    float *to = (float *)target_row(target, y - block->top);
    uint32_t *down = (uint32_t *)block->pixels + PATCH;
    for (int c = 0; c < target->channels; c++) {
        memset(down - PATCH, 0, (end + PATCH) * sizeof *down);
        for (int j = 0; j < PATCH && j <= y; j++) {
            const uint32_t *corners = ring_row(block, WEIGHTS, c, y - j);
            for (int32_t x = 0; x < end; x++)
                down[x] += gpubox_bm3d_window(j) * corners[x];
        }
        const GpuboxSpectrum spectrum = block->noise->spectra[block->stage->scale][c];
        const uint32_t *removed = ring_row(block, REMOVED, c, y);
        for (int32_t x = block->left; x < end; x++) {
            uint32_t weights = 0;
            for (int i = 0; i < PATCH; i++)
                weights += gpubox_bm3d_window(i) * down[x - i];
            to[(x - block->left) * target->channels + c] =
                gpubox_bm3d_correction(&spectrum, removed[x], weights);
        }
    }
}

static void transform_patches(const float *ring, const Group *group, int count, Cube cube)
{
    for (int k = 0; k < count; k++) {
        Eight v[PATCH];
        GPUBOX_UNROLL
        for (int i = 0; i < PATCH; i++)
            v[i] = eight_load(ring + group->rows[k][i]);
        gpubox_dct(v);
        eights_transpose(v);
        gpubox_dct(v);
        GPUBOX_UNROLL
        for (int u = 0; u < PATCH; u++)
            cube[u][k] = v[u];
    }
}

/* Leaves out the group's mean. */
GPUBOX_INLINE void transform(const float *ring, const Group *group, int count, Cube cube)
{
    transform_patches(ring, group, count, cube);
    for (int u = 0; u < PATCH; u++)
        gpubox_haar(cube[u], count);
    cube[0][0][0] = 0.0f;
}

static void aggregate(const Block *block, const Group *group, int channel, float kept, Cube cube)
{
    const int32_t weight = gpubox_bm3d_weight(kept);
    const float scale =
        gpubox_bm3d_scale(&block->noise->spectra[block->stage->scale][channel], weight);
    Eight across;
    for (int i = 0; i < PATCH; i++)
        across[i] = (float)gpubox_bm3d_window(i);
    across *= scale;
    uint32_t *removed = ring_row(block, REMOVED, channel, 0),
             *weights = ring_row(block, WEIGHTS, channel, 0);
    for (uint32_t left = group->inside; left; left &= left - 1) {
        const int k = __builtin_ctz(left);
        Eight v[PATCH];
        GPUBOX_UNROLL
        for (int u = 0; u < PATCH; u++)
            v[u] = cube[u][k];
        gpubox_inverse_dct(v);
        eights_transpose(v);
        gpubox_inverse_dct(v);
        GPUBOX_UNROLL
        for (int i = 0; i < PATCH; i++) {
            const Eight rounded =
                v[i] * (across * (float)gpubox_bm3d_window(i)) + GPUBOX_BM3D_ROUNDER;
            eight_words_add(removed + group->rows[k][i],
                            (EightWords)rounded - GPUBOX_BM3D_ROUNDER_BITS);
        }
        weights[group->rows[k][0]] += weight;
    }
}

GPUBOX_INLINE float cubes_dot(Cube a, Cube b, int count)
{
    Eight sum = gpubox_group_dot(a[0], b[0], count);
    for (int u = 1; u < PATCH; u++)
        sum += gpubox_group_dot(a[u], b[u], count);
    return eight_sum(sum);
}

GPUBOX_INLINE void filter_group(const Block *block, const Group *group, int count, int piloted)
{
    const float *plane = ring_row(block, NOISY, 0, 0);
    Eight brightness = eight_load(plane + group->rows[0][0]);
    for (int i = 1; i < PATCH; i++)
        brightness += eight_load(plane + group->rows[0][i]);
    const float factor =
        gpubox_noise_factor(block->noise, eight_sum(brightness) / GPUBOX_PATCH_AREA);
    const GpuboxSpectrum *spectra = block->noise->spectra[block->stage->scale];

    Cube noisy, own_pilot, luma;
    Eight(*pilot)[MAX_GROUP] = piloted ? own_pilot : noisy;
    float squares = 0.0f;
    for (int c = 0; c < block->work->target.channels; c++) {
        const GpuboxShrinkage how = block->stage->shrinkage[c > 0];
        if (piloted)
            transform(ring_row(block, PILOT, c, 0), group, count, own_pilot);
        transform(ring_row(block, NOISY, c, 0), group, count, noisy);
        const float slope = c == 0 ? 0.0f
                                   : gpubox_group_slope(&how, cubes_dot(pilot, luma, count),
                                                        squares, factor * spectra[0].variance[1]);
        Eight kept = {0};
        for (int u = 0; u < PATCH; u++) {
            const Eight variance = factor * eight_load(&spectra[c].variance[u * PATCH]),
                        luma_variance = factor * eight_load(&spectra[0].variance[u * PATCH]);
            if (c == 0)
                kept += gpubox_group_shrink(&how, count, piloted, FALSE, slope, variance,
                                            luma_variance, noisy[u], pilot[u], luma[u]);
            else
                kept += gpubox_group_shrink(&how, count, piloted, TRUE, slope, variance,
                                            luma_variance, noisy[u], pilot[u], luma[u]);
            gpubox_inverse_haar(noisy[u], count);
        }
        if (c == 0)
            squares = cubes_dot(luma, luma, count);
        aggregate(block, group, c, eight_sum(kept), noisy);
    }
}

static void filter_reference(const Block *block, int32_t x, int32_t y)
{
    const GpuboxBm3d *stage = block->stage;
    const GpuboxTarget *target = &block->work->target;
    const Guide guide = {block->guide, block->pitch, block->x.length, block->y.length};
    int32_t matches[MAX_GROUP];
    find_matches(&guide, x, y, stage->radius, stage->group, matches);
    Group group;
    group.inside = 0;
    for (int k = 0; k < stage->group; k++) {
        const int32_t left = gpubox_bm3d_match_x(stage, x, matches[k]),
                      top = gpubox_bm3d_match_y(stage, y, matches[k]);
        for (int i = 0; i < PATCH; i++)
            group.rows[k][i] = ((top + i) & (RING_ROWS - 1)) * (uint32_t)block->pitch + left;
        group.inside |=
            (uint32_t)(left + PATCH > block->left && top + PATCH > block->top &&
                       left < block->left + target->width && top < block->top + target->height)
            << k;
    }
    if (!group.inside)
        return;
#define VARIANT(count, piloted_)                                                                   \
    if (stage->group == (count) && stage->piloted == (piloted_))                                   \
        filter_group(block, &group, count, piloted_);
    VARIANT(8, 0) VARIANT(8, 1) VARIANT(16, 0) VARIANT(16, 1) VARIANT(32, 1)
#undef VARIANT
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxBm3d *stage = work->settings;
    const GpuboxTarget *target = &work->target;
    Block block = {.work = work,
                   .stage = stage,
                   .noise = (const GpuboxNoise *)work->sides[0].pixels,
                   .x = gpubox_bm3d_axis(stage, work->source.x.size, target->x, target->width),
                   .y = gpubox_bm3d_axis(stage, work->source.y.size, target->y, target->height),
                   .pitch = pitch_for(work)};
    if (block.noise->clean) {
        for (int32_t y = 0; y < target->height; y++)
            memset(target_row(target, y), 0, sizeof(float) * target->width * target->channels);
        return;
    }
    block.left = target->x - block.x.start;
    block.top = target->y - block.y.start;
    block.pixels = scratch_take(&scratch, ring_size(block.pitch));
    block.guide = scratch_take(&scratch, ring_size(block.pitch));
    block.rings = scratch;

    int32_t loaded = 0, stored = block.top;
    const int32_t bottom = block.top + target->height;
    for (int32_t row = 0; row < block.y.count; row++) {
        const int32_t y = gpubox_bm3d_reference(stage, &block.y, row);
        while (stored < MIN(y - stage->radius, bottom))
            store_row(&block, stored++);
        while (loaded < MIN(y + stage->radius + PATCH, block.y.length))
            load_row(&block, loaded++);
        for (int32_t column = 0; column < block.x.count; column++)
            filter_reference(&block, gpubox_bm3d_reference(stage, &block.x, column), y);
    }
    while (stored < bottom)
        store_row(&block, stored++);
}

const GpuboxCpuPass GPUBOX_PER_ISA(bm3d) = {shape, run};
