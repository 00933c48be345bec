/* A surround is much wider than a stroke, runs along the frame, and has a written page beside it.
 * A banner or a photograph that reaches the frame has light things in it, or a winding rim. All of
 * this is seen in cells of about a stroke's width. */
#include "filters/page/surround.h"

/* The share of a solid cell that is ink. */
static const double SOLID = 0.9;
/* A surround's least length on the frame: as a share of the shorter side, and in cells. */
static const double ALONG = 0.6, LONG = 40;
/* Its rim is at most so many times that length. */
static const double WINDING = 1.5;
/* The least share of the picture that is a page. */
static const double PAGE = 0.05;
/* In cells: the most that is dust, the most rim that a surround's larger holes have, the least that
 * is writing, and how far a surround's ink reaches beyond its core. */
enum { DUST = 6, HOLED = 30, WRITING = 100, FRINGE = 2 };

/* A core is a solid cell among solid cells. */
typedef enum { CELL_BLANK, CELL_MARKED, CELL_SOLID, CELL_CORE } Kind;

typedef enum { SEEN = 1, IN_HOLE = 2 } Flag;

typedef struct {
    const GpuboxMask *ink;
    int32_t side, columns, rows;
    uint8_t *kinds, *flags;
    int32_t *queue;
} Grid;

typedef struct {
    int32_t left, top, right, bottom; /* inclusive */
} Box;

#define FOR_BOX(box, x, y)                                                                         \
    for (int32_t y = (box).top; (y) <= (box).bottom; (y)++)                                        \
        for (int32_t x = (box).left; (x) <= (box).right; (x)++)

static Box cells_around(const Grid *grid, int32_t cell, int32_t reach)
{
    const int32_t x = cell % grid->columns, y = cell / grid->columns;
    return (Box){MAX(x - reach, 0), MAX(y - reach, 0), MIN(x + reach, grid->columns - 1),
                 MIN(y + reach, grid->rows - 1)};
}

static Box pixels_of(const Grid *grid, Box cells)
{
    return (Box){cells.left * grid->side, cells.top * grid->side,
                 MIN((cells.right + 1) * grid->side, grid->ink->width) - 1,
                 MIN((cells.bottom + 1) * grid->side, grid->ink->height) - 1};
}

static int64_t count_ink(const GpuboxMask *ink, Box box)
{
    int64_t count = 0;
    for (int32_t y = box.top; y <= box.bottom; y++) {
        for (int32_t i = box.left / 32; i <= box.right / 32; i++)
            count += __builtin_popcount(ink->words[(size_t)y * ink->pitch + i] &
                                        gpubox_mask_between(i, box.left, box.right));
    }
    return count;
}

static void clear_ink(const GpuboxMask *ink, Box box)
{
    for (int32_t y = box.top; y <= box.bottom; y++) {
        for (int32_t i = box.left / 32; i <= box.right / 32; i++)
            ink->words[(size_t)y * ink->pitch + i] &= ~gpubox_mask_between(i, box.left, box.right);
    }
}

static void sort_cells(const void *data, int32_t first, int32_t end, float *scratch G_GNUC_UNUSED)
{
    const Grid *grid = data;
    FOR_BOX(((Box){0, first, grid->columns - 1, end - 1}), x, y)
    {
        const Box box = pixels_of(grid, (Box){x, y, x, y});
        const double share = (double)count_ink(grid->ink, box) / (box.right - box.left + 1) /
                             (box.bottom - box.top + 1);
        grid->kinds[y * grid->columns + x] = share >= SOLID ? CELL_SOLID
                                             : share > 0    ? CELL_MARKED
                                                            : CELL_BLANK;
    }
}

static void find_cores(const Grid *grid)
{
    for (int32_t cell = 0; cell < grid->columns * grid->rows; cell++) {
        if (grid->kinds[cell] != CELL_SOLID)
            continue;
        const Box box = cells_around(grid, cell, 1);
        gboolean is_core = TRUE;
        FOR_BOX(box, x, y)
        is_core &= grid->kinds[y * grid->columns + x] >= CELL_SOLID;
        grid->kinds[cell] = is_core ? CELL_CORE : CELL_SOLID;
    }
}

/* Returns how many cells it put in the queue: those of these kinds that hang together with the
 * seed, unless they have been seen. */
static int32_t flood(const Grid *grid, int32_t seed, Kind least, Kind most)
{
    int32_t count = 0;
    Box box = cells_around(grid, seed, 0);
    for (int32_t done = 0;; box = cells_around(grid, grid->queue[done++], 1)) {
        FOR_BOX(box, x, y)
        {
            const int32_t cell = y * grid->columns + x;
            if (!(grid->flags[cell] & SEEN) && grid->kinds[cell] >= least &&
                grid->kinds[cell] <= most)
                grid->flags[cell] |= SEEN, grid->queue[count++] = cell;
        }
        if (done == count)
            return count;
    }
}

/* Flags the holes in the solids. Returns whether there is a page with writing on it. */
static gboolean find_pages(const Grid *grid)
{
    const int32_t cells = grid->columns * grid->rows;
    int32_t writing = 0;
    for (int32_t seed = 0; seed < cells; seed++) {
        const int32_t count =
            grid->flags[seed] & SEEN ? 0 : flood(grid, seed, CELL_BLANK, CELL_MARKED);
        for (int32_t i = 0; i < count && count > DUST; i++) {
            const int32_t cell = grid->queue[i];
            if (count < PAGE * cells) {
                grid->flags[cell] |= IN_HOLE;
            } else if (grid->kinds[cell] == CELL_MARKED && writing < WRITING) {
                const Box box = cells_around(grid, cell, FRINGE + 1);
                gboolean is_apart = TRUE;
                FOR_BOX(box, x, y)
                is_apart &= grid->kinds[y * grid->columns + x] != CELL_CORE;
                writing += is_apart;
            }
        }
    }
    return writing >= WRITING;
}

static double least_length(const Grid *grid)
{
    return MAX(ALONG * MIN(grid->columns, grid->rows), LONG);
}

/* Whether the cores in the queue are a surround's. */
static gboolean is_surround(const Grid *grid, int32_t count)
{
    int32_t framed = 0, rim = 0, holed = 0;
    for (const int32_t *cell = grid->queue; cell < grid->queue + count; cell++) {
        const Box near = cells_around(grid, *cell, 1), far = cells_around(grid, *cell, FRINGE);
        gboolean is_rim = FALSE, is_holed = FALSE;
        FOR_BOX(near, x, y)
        is_rim |= (x == *cell % grid->columns || y == *cell / grid->columns) &&
                  grid->kinds[y * grid->columns + x] != CELL_CORE;
        if (is_rim) {
            FOR_BOX(far, x, y)
            is_holed |= (grid->flags[y * grid->columns + x] & IN_HOLE) != 0;
        }
        framed += near.right - near.left < 2 || near.bottom - near.top < 2;
        rim += is_rim, holed += is_holed;
    }
    return framed >= least_length(grid) && rim <= WINDING * framed && holed <= HOLED;
}

/* This spares most pages the search. */
static gboolean has_dark_frame(const Grid *grid)
{
    const GpuboxMask *ink = grid->ink;
    const int32_t right = ink->width - 1, bottom = ink->height - 1;
    const int64_t dark = count_ink(ink, (Box){0, 0, right, 0}) +
                         count_ink(ink, (Box){0, 0, 0, bottom}) +
                         count_ink(ink, (Box){0, bottom, right, bottom}) +
                         count_ink(ink, (Box){right, 0, right, bottom});
    return (double)dark >= least_length(grid) * grid->side / 2;
}

gboolean gpubox_surround_clear(const GpuboxCrew *crew, const GpuboxMask *ink, double stroke)
{
    /* The last term keeps the cells few enough for an int32_t. */
    const int32_t side =
        (int32_t)MAX(MAX(stroke + 0.5, 3), sqrt((double)ink->width * ink->height) / 4096);
    Grid grid = {ink, side, (int32_t)gpubox_ceil_div(ink->width, side),
                 .rows = (int32_t)gpubox_ceil_div(ink->height, side)};
    if (!has_dark_frame(&grid))
        return TRUE;
    const int32_t cells = grid.columns * grid.rows;
    g_autofree uint8_t *kinds = grid.kinds = gpubox_allocate_zeros(cells, 2, crew->error);
    g_autofree int32_t *queue = grid.queue =
        kinds ? gpubox_allocate_zeros(cells, sizeof *queue, crew->error) : NULL;
    if (!queue ||
        !gpubox_crew_run(crew, grid.rows, (int64_t)ink->width * side, 0, sort_cells, &grid))
        return FALSE;
    grid.flags = kinds + cells;
    find_cores(&grid);
    if (!find_pages(&grid))
        return TRUE;
    for (int32_t seed = 0; seed < cells; seed++) {
        const int32_t count =
            grid.flags[seed] & SEEN ? 0 : flood(&grid, seed, CELL_CORE, CELL_CORE);
        if (count == 0 || !is_surround(&grid, count))
            continue;
        for (int32_t i = 0; i < count; i++)
            clear_ink(ink, pixels_of(&grid, cells_around(&grid, queue[i], FRINGE)));
    }
    return TRUE;
}
