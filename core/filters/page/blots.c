#include "filters/page/blots.h"

#include "kernels/common/mask.h"

enum { PIXELS_PER_ADVANCE = 1 << 20 };

typedef struct {
    int32_t left, right;
    uint32_t parent; /* an earlier run of its blot, or itself; in the end, its blot's number */
} Run;

typedef struct {
    const GpuboxBlotSearch *search;
    uint8_t *below; /* for each pixel */
    size_t *starts; /* of each row's runs */
    Run *runs;
} Labels;

/* Each level lies half a cell before its number. Their line is cut into pieces that need no
 * look-up, so that the loops can be made of vectors. */
static void compare_row(const float *restrict row, int32_t width, const float *restrict levels,
                        int32_t factor, uint8_t *restrict below)
{
    const float step = 1.0f / (float)factor;
    for (int32_t i = 0, x = 0; x < width; i++) {
        const int32_t end = (int32_t)MIN((int64_t)i * factor + factor / 2, width);
        const float level = levels[i], rise = levels[i + 1] - level;
        for (; x < end; x++)
            below[x] = row[x] < level + rise * (((float)x + 0.5f) * step + 0.5f - (float)i);
    }
}

static void compare_rows(const void *data, int32_t first, int32_t end, float *levels)
{
    const Labels *labels = data;
    const GpuboxGray *gray = labels->search->gray, *cells = labels->search->level.cells;
    const int32_t factor = labels->search->level.factor, width = gray->width,
                  columns = cells->width;
    for (int32_t y = first; y < end; y++) {
        const double at = CLAMP((y + 0.5) / factor - 0.5, 0, cells->height - 1);
        const float *above = gpubox_gray_row(cells, (int32_t)at),
                    *under = gpubox_gray_row(cells, MIN((int32_t)at + 1, cells->height - 1)),
                    down = (float)(at - floor(at));
        for (int32_t i = 0; i < columns; i++)
            levels[i + 1] = above[i] + (under[i] - above[i]) * down;
        levels[0] = levels[1], levels[columns + 1] = levels[columns];
        uint8_t *below = labels->below + (size_t)y * width;
        compare_row(gpubox_gray_row(gray, y), width, levels, factor, below);
        uint32_t runs = below[0];
        for (int32_t x = 1; x < width; x++)
            runs += below[x] > below[x - 1];
        labels->starts[y + 1] = runs;
    }
}

static uint32_t find_root(Run *runs, uint32_t run)
{
    while (runs[run].parent != run)
        run = runs[run].parent = runs[runs[run].parent].parent;
    return run;
}

static void link_row(const Labels *labels, int32_t y)
{
    const int32_t width = labels->search->gray->width;
    const uint8_t *row = labels->below + (size_t)y * width, *at = row;
    Run *runs = labels->runs;
    size_t above = labels->starts[MAX(y - 1, 0)];
    for (uint32_t run = labels->starts[y]; at && run < labels->starts[y + 1]; run++) {
        const uint8_t *left = memchr(at, 1, row + width - at);
        at = memchr(left, 0, row + width - left);
        runs[run] = (Run){(int32_t)(left - row), (int32_t)(at ? at - row : width) - 1, run};
        while (above < labels->starts[y] && runs[above].right < runs[run].left - 1)
            above++;
        for (size_t i = above; i < labels->starts[y] && runs[i].left <= runs[run].right + 1; i++) {
            const uint32_t a = find_root(runs, (uint32_t)i), b = find_root(runs, run);
            runs[MAX(a, b)].parent = MIN(a, b);
        }
    }
}

/* A thin stroke has paper on both sides, so their difference would miss it. */
static float measure_step(float before, float own, float after)
{
    return MAX(before, after) - MIN(own, MIN(before, after));
}

static void measure_run(const Labels *labels, const Run *run, int32_t y, GpuboxBlot *blot)
{
    const GpuboxBlotSearch *s = labels->search;
    const int32_t width = s->gray->width, last = s->gray->height - 1;
    const uint8_t *above = labels->below + (size_t)MAX(y - 1, 0) * width,
                  *under = labels->below + (size_t)MIN(y + 1, last) * width;
    const float *row = gpubox_gray_row(s->gray, y),
                *top = gpubox_gray_row(s->gray, MAX(y - s->reach, 0)),
                *bottom = gpubox_gray_row(s->gray, MIN(y + s->reach, last));
    blot->darkest = blot->area > 0 ? blot->darkest : 1;
    blot->x = run->left, blot->y = y;
    blot->meets_frame |= y == 0 || y == last || run->left == 0 || run->right == width - 1;
    blot->area += run->right - run->left + 1;
    for (int32_t x = run->left; x <= run->right; x++) {
        const float paper = gpubox_cell_map_at(&s->paper, x, y);
        blot->light += row[x] / paper;
        blot->darkest = MIN(blot->darkest, row[x] / paper);
        if (above[x] && under[x] && (x > run->left || x == 0) && (x < run->right || x == width - 1))
            continue;
        const float dx = measure_step(row[MAX(x - s->reach, 0)], row[x],
                                      row[MIN(x + s->reach, width - 1)]),
                    dy = measure_step(top[x], row[x], bottom[x]);
        blot->rim++;
        blot->steepness += sqrtf(dx * dx + dy * dy) / paper;
    }
}

static gboolean go_on(const GpuboxCrew *crew, const GpuboxGray *gray, int32_t y)
{
    return y % gpubox_ceil_div(PIXELS_PER_ADVANCE, gray->width) != 0 ||
           crew->go_on(crew->data, crew->error);
}

static gboolean mark(const GpuboxCrew *crew, const Labels *labels, uint32_t *words)
{
    const GpuboxGray *gray = labels->search->gray;
    Run *runs = labels->runs;
    uint32_t count = 0;
    for (uint32_t i = 0; i < labels->starts[gray->height]; i++)
        runs[i].parent = runs[i].parent == i ? count++ : runs[runs[i].parent].parent;
    g_autofree GpuboxBlot *blots = gpubox_allocate_zeros(count, sizeof *blots, crew->error);
    if (!blots)
        return FALSE;
    for (int32_t y = 0; y < gray->height; y++) {
        if (!go_on(crew, gray, y))
            return FALSE;
        for (size_t i = labels->starts[y]; i < labels->starts[y + 1]; i++)
            measure_run(labels, &runs[i], y, &blots[runs[i].parent]);
    }
    labels->search->judge(labels->search->data, blots, count);
    const GpuboxMask mask = gpubox_mask(words, gray->width, gray->height);
    for (int32_t y = 0; y < gray->height; y++) {
        for (const Run *run = runs + labels->starts[y]; run < runs + labels->starts[y + 1]; run++) {
            for (int32_t i = run->left / 32; i <= run->right / 32 && blots[run->parent].area > 0;
                 i++)
                words[(size_t)y * mask.pitch + i] |= gpubox_mask_between(i, run->left, run->right);
        }
    }
    return TRUE;
}

gboolean gpubox_blots_mark(const GpuboxCrew *crew, const GpuboxBlotSearch *search, uint32_t *words)
{
    const GpuboxGray *gray = search->gray;
    g_autofree uint8_t *below = gpubox_allocate_zeros(gray->height, gray->width, crew->error);
    g_autofree size_t *starts =
        below ? gpubox_allocate_zeros(gray->height + 1, sizeof *starts, crew->error) : NULL;
    Labels labels = {search, below, starts, NULL};
    if (!starts || !gpubox_crew_run(crew, gray->height, gray->width, search->level.cells->width + 2,
                                    compare_rows, &labels))
        return FALSE;
    for (int32_t y = 0; y < gray->height; y++)
        starts[y + 1] += starts[y];
    g_autofree Run *runs = labels.runs =
        gpubox_allocate_zeros(starts[gray->height], sizeof *runs, crew->error);
    for (int32_t y = 0; runs && y < gray->height; y++) {
        if (!go_on(crew, gray, y))
            return FALSE;
        link_row(&labels, y);
    }
    return runs && mark(crew, &labels, words);
}
