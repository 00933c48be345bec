/* The passes of a box: exact means of integers within slices and across them, and means of floats.
 */
#include "filters/blur/box.h"
#include "filters/common/classes.h"

enum {
    WARP = 32,
    MAX_ROWS = 256,
    /* Blocks of half the size wait less at barriers, which pays for a halo up to this share. */
    SMALL_HALO = 16,
    /* Summing groups of rows first pays once a window is this many blocks tall... */
    GROUPED_BLOCKS = 2,
    /* ...and has this many rows. */
    GROUPED_ROWS = 48,
    /* The groups of as many blocks as the largest GPUs run at once. */
    WAVES_BYTES = 24 << 20,
};

static int pixels_per_thread(gboolean wide)
{
    return wide ? GPUBOX_BOX_PIXELS / 2 : GPUBOX_BOX_PIXELS;
}

/* Pixels loaded before a strip: a window's left half and one more, in whole threads. */
static int32_t lead_for(const GpuboxBox *box)
{
    return (int32_t)gpubox_round_up(box->radius_x + 1, GPUBOX_BOX_PIXELS);
}

/* The pixels that a strip can give beside its halo; 0 if they are too few to be worth it. */
static int32_t widest_strip(const GpuboxWork *work)
{
    const GpuboxBox *box = work->settings;
    const int32_t loaded =
        GPUBOX_BOX_THREADS * pixels_per_thread(gpubox_box_is_wide(box, &work->source));
    const int32_t halo = 2 * lead_for(box), width = loaded - halo;
    if (halo <= loaded / SMALL_HALO)
        return loaded / 2 - halo;
    return width >= loaded / 4 ? width : 0;
}

static size_t columns_bytes(const GpuboxWork *work)
{
    if (widest_strip(work) > 0)
        return 0;
    const int64_t sums =
        (int64_t)work->source.x.extent * work->target.height * work->source.channels;
    return gpubox_round_up(sums * (int64_t)sizeof(uint64_t), GPUBOX_ROW_ALIGN);
}

/* The groups only save time, so they get a modest share, and are left out if they need more. */
static size_t scratch_of(const GpuboxWork *largest)
{
    const GpuboxSource *source = &largest->source;
    const gboolean tall = 2 * GPUBOX_SETTINGS(GpuboxBox, largest)->radius_y >= GROUPED_ROWS;
    const size_t samples = (size_t)source->x.extent * source->y.extent * source->channels;
    const size_t groups = MIN(samples, MAX(samples / 16, WAVES_BYTES));
    return columns_bytes(largest) + (tall ? groups : 0);
}

/* A very wide box keeps 8 bytes for each sample of its target, so it goes in bands. Each band
 * starts by summing a window's rows, and is no shorter than that. */
static int32_t most_rows(const GpuboxWork *work)
{
    enum { BANDS = 4, LEAST_ROWS = 1024 };
    const int32_t height = work->target.height,
                  window = 2 * GPUBOX_SETTINGS(GpuboxBox, work)->radius_y;
    return widest_strip(work) > 0 ? height : MAX(MAX(height / BANDS, LEAST_ROWS), window);
}

/* Runs the marching kernel over args->target. */
static gboolean march(GpuboxStream *stream, GpuboxBoxArgs args, int32_t slices, gboolean wide,
                      int32_t widest, uint8_t *scratch, size_t scratch_bytes, GError **error)
{
    const GpuboxSource *source = &args.source;
    const int pixels = pixels_per_thread(wide);
    const int64_t strips = gpubox_ceil_div(args.target.width, widest);
    args.strip_width =
        (int32_t)gpubox_round_up(gpubox_ceil_div(args.target.width, strips), GPUBOX_BOX_PIXELS);
    args.strips = (int32_t)gpubox_ceil_div(args.target.width, args.strip_width);
    const int threads = (int)gpubox_round_up((args.strip_width + 2 * args.lead) / pixels, WARP);
    for (int i = 0; i < pixels; i++) {
        const int ends[] = {i + args.box.radius_x, i - args.box.radius_x - 1};
        int32_t *places[] = {&args.ahead[i], &args.behind[i]};
        for (int k = 0; k < 2; k++) {
            const int slot = gpubox_modulo(ends[k], pixels);
            *places[k] = slot * GPUBOX_BOX_THREADS + (ends[k] - slot) / pixels;
        }
    }

    GpuboxKernel kernel;
    if (!gpubox_kernel_get(stream, &kernel, threads, error, "blur/box", "box_%d_%d_%d",
                           8 << source->type, wide ? 64 : 32, source->channels))
        return FALSE;
    kernel.slices = slices;
    args.block_rows =
        gpubox_kernel_block_rows(&kernel, args.strips, args.target.height, 1, MAX_ROWS);
    const int64_t bands = gpubox_ceil_div(args.target.height, args.block_rows);

    const int32_t window = 2 * args.box.radius_y;
    const int64_t groups = bands + window / args.block_rows - 1;
    const size_t group_bytes =
        (size_t)args.strips * threads * pixels * source->channels * (wide ? 8 : 4);
    if (slices == 1 && window >= MAX(GROUPED_ROWS, GROUPED_BLOCKS * args.block_rows) &&
        groups * group_bytes <= scratch_bytes) {
        args.groups = scratch;
        GpuboxBoxArgs grouping = args;
        grouping.mode = GPUBOX_BOX_GROUPS;
        if (!gpubox_kernel_launch(stream, &kernel, args.strips * groups, &grouping, error))
            return FALSE;
    }
    return gpubox_kernel_launch(stream, &kernel, args.strips * bands, &args, error);
}

static gboolean launch_slices(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxBox *box = work->settings;
    GpuboxBoxArgs args = {
        .source = work->source,
        .target = work->target,
        .box = *box,
        .lead = lead_for(box),
        .area = (uint32_t)gpubox_box_area(box),
        .inverse_area = 1.0f / (float)gpubox_box_area(box),
        .has_small_sums = 3 * gpubox_largest_term(&work->source) * gpubox_box_area(box) < 1 << 23};
    const int32_t widest = widest_strip(work);
    if (widest > 0)
        return march(stream, args, work->slices, gpubox_box_is_wide(box, &work->source), widest,
                     work->scratch, work->scratch_bytes, error);

    /* Sum down every column that the buffer holds, as if it were the whole plane. */
    args.columns = (uint64_t *)work->scratch;
    GpuboxBoxArgs columns = args;
    const int32_t extent = work->source.x.extent;
    columns.mode = GPUBOX_BOX_COLUMNS;
    columns.source.x = (GpuboxAxis){extent, 0, extent, GPUBOX_EDGE_CLAMP};
    columns.target.x = columns.lead = 0;
    columns.target.width = extent;
    const size_t used = columns_bytes(work);
    GpuboxKernel rows;
    return march(stream, columns, 1, TRUE, GPUBOX_BOX_THREADS * pixels_per_thread(TRUE),
                 work->scratch + used, work->scratch_bytes - used, error) &&
           gpubox_kernel_get(stream, &rows, GPUBOX_BOX_THREADS, error, "blur/box", "box_rows") &&
           gpubox_kernel_launch(stream, &rows, work->target.height, &args, error);
}

/* The slices of a very wide box cannot share the scratch. */
static gboolean launch_box(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const int32_t batch = widest_strip(work) > 0 ? work->slices : 1;
    for (int32_t first = 0; first < work->slices; first += batch) {
        const GpuboxWork part = gpubox_work_slices(*work, first, batch);
        if (!launch_slices(stream, &part, error))
            return FALSE;
    }
    return TRUE;
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, box);
const GpuboxPassClass gpubox_box_pass = {.cpu = box_cpu,
                                         .launch = launch_box,
                                         .batches_slices = TRUE,
                                         .scratch = scratch_of,
                                         .most_rows = most_rows};

static gboolean launch_columns(GpuboxStream *stream, GpuboxBoxZArgs args, int32_t slices,
                               GError **error)
{
    enum { UNIT_ROWS = 8, MOST_ROWS = 1 << 12 };
    const GpuboxTarget *target = &args.target;
    GpuboxKernel kernel;
    if (!gpubox_kernel_get(stream, &kernel, GPUBOX_BOX_Z_THREADS, error, "blur/box_z",
                           "box_z_%d_%d", 8 << args.source.type, target->channels))
        return FALSE;
    kernel.slices = slices;
    args.strips = (int32_t)gpubox_ceil_div(target->width, GPUBOX_BOX_Z_THREADS);
    args.block_rows =
        gpubox_kernel_block_rows(&kernel, args.strips, target->height, UNIT_ROWS, MOST_ROWS);
    return gpubox_kernel_launch(stream, &kernel,
                                args.strips * gpubox_ceil_div(target->height, args.block_rows),
                                &args, error);
}

/* Four gray voxels can pass for one of four channels, which the kernel loads and stores at once.
 * Returns how many such fours start each row. */
static int32_t count_fours(const GpuboxWork *work)
{
    const GpuboxTarget *target = &work->target;
    const gboolean aligned = work->source.x.origin == target->x &&
                             (uintptr_t)work->source.pixels % (4 << work->source.type) == 0 &&
                             (uintptr_t)target->pixels % (4 << target->type) == 0;
    return target->channels == 1 && aligned ? target->width / 4 : 0;
}

static gboolean launch_box_z(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    GpuboxBoxZArgs args = {.source = work->source,
                           .target = work->target,
                           .box = *GPUBOX_SETTINGS(GpuboxBoxZ, work),
                           .inverse_count = 1.0f / (float)GPUBOX_SETTINGS(GpuboxBoxZ, work)->count};
    const int32_t fours = count_fours(work);
    if (fours > 0) {
        GpuboxBoxZArgs grouped = args;
        grouped.source.x = (GpuboxAxis){fours, 0, fours, GPUBOX_EDGE_CLAMP};
        grouped.source.channels = grouped.target.channels = 4;
        grouped.target.x = 0;
        grouped.target.width = fours;
        for (int c = 0; c < 4; c++)
            grouped.box.fill[c] = args.box.fill[0];
        if (!launch_columns(stream, grouped, work->slices, error))
            return FALSE;
        args.target = gpubox_work_rectangle(*work, 4 * fours, 0, G_MAXINT32, G_MAXINT32).target;
    }
    return args.target.width == 0 || launch_columns(stream, args, work->slices, error);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, box_z);
const GpuboxPassClass gpubox_box_z_pass = {
    .cpu = box_z_cpu, .launch = launch_box_z, .batches_slices = TRUE};

static gboolean launch_mean(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxMean *mean = work->settings;
    const int32_t n = 2 * mean->radius + 1;
    const int32_t begin = mean->vertical ? target->y : target->x;
    const int32_t end = begin + (mean->vertical ? target->height : target->width);
    const int64_t lines = mean->vertical ? target->width : target->height;
    GpuboxMeanArgs args = {.source = work->source,
                           .target = *target,
                           .mean = *mean,
                           .first_group = begin / n,
                           .groups = (end - 1) / n - begin / n + 1,
                           .inverse = 1.0f / (float)n};
    /* Going down, a tile's rows are two sectors of memory wide. One group would load twice what it
     * stores, and keep too few threads busy. */
    args.block_lines = !mean->vertical ? 1 : target->channels > 2 ? 4 : 16 / target->channels;
    args.block_groups =
        (GPUBOX_MEAN_TILE_SAMPLES / target->channels / args.block_lines / n - 1) / 2;
    const gboolean tiled = args.block_groups > 1;
    GpuboxKernel kernel;
    if (!gpubox_kernel_get(stream, &kernel, tiled ? GPUBOX_MEAN_TILE_THREADS : GPUBOX_MEAN_THREADS,
                           error, "blur/mean", "mean_%s%d", tiled ? "tile_" : "", target->channels))
        return FALSE;
    kernel.slices = work->slices;
    const int64_t blocks = tiled ? gpubox_ceil_div(lines, args.block_lines) *
                                       gpubox_ceil_div(args.groups, args.block_groups)
                                 : gpubox_ceil_div(lines * args.groups, GPUBOX_MEAN_THREADS);
    return gpubox_kernel_launch(stream, &kernel, blocks, &args, error);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, mean);
const GpuboxPassClass gpubox_mean_pass = {
    .cpu = mean_cpu, .launch = launch_mean, .batches_slices = TRUE};
