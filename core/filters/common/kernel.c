#include "filters/common/kernel.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

#define GAPS " \t\r\n,"
#define REFUSE(...) (gpubox_fail(error, GPUBOX_ERROR_CHAIN, __VA_ARGS__), NULL)

GpuboxKernelGrid *gpubox_grid_new(double width, double height, GError **error)
{
    if (!(width >= 1 && height >= 1 && MAX(width, height) <= GPUBOX_KERNEL_MAX_SIDE &&
          floor(width) * floor(height) <= GPUBOX_KERNEL_MAX_CELLS))
        return REFUSE(_("a kernel has 1 to %d cells, and at most %d on a side"),
                      GPUBOX_KERNEL_MAX_CELLS, GPUBOX_KERNEL_MAX_SIDE);
    const int32_t across = (int32_t)width, down = (int32_t)height;
    GpuboxKernelGrid *grid =
        gpubox_allocate_zeros(1, sizeof *grid + sizeof(double) * across * down, error);
    if (grid)
        *grid = (GpuboxKernelGrid){{across, down}, {(across - 1) / 2, (down - 1) / 2}};
    return grid;
}

void gpubox_grid_reflect(GpuboxKernelGrid *grid)
{
    for (double *a = grid->cells, *b = a + gpubox_grid_count(grid) - 1; a < b; a++, b--) {
        const double first = *a;
        *a = *b;
        *b = first;
    }
    for (int axis = 0; axis < 2; axis++)
        grid->origin[axis] = grid->size[axis] - 1 - grid->origin[axis];
}

/* Returns how many there are, or -1 if a word is no number. Stores at most `room` of them. */
static int32_t read_cells(const char *text, double *cells, int32_t room)
{
    /* Sums of such weights, times any sample, stay far from overflow. */
    static const double GREATEST = 1e12;
    int32_t count = 0;
    while (*(text += strspn(text, GAPS))) {
        const size_t length = strcspn(text, GAPS);
        const gboolean is_left_out = (length == 1 && *text == '-') ||
                                     (length == 3 && g_ascii_strncasecmp(text, "nan", 3) == 0);
        double value = NAN;
        if (!is_left_out &&
            (gpubox_number_scan(text, &value) != text + length || !(fabs(value) <= GREATEST)))
            return -1;
        if (count < room)
            cells[count] = value;
        count++;
        text += length;
    }
    return count;
}

/* `size` is what stands before the colon, or NULL. */
static GpuboxKernelGrid *read_typed(const GpuboxArguments *size, const char *text, GError **error)
{
    const int32_t count = read_cells(text, NULL, 0);
    if (count < 1)
        return REFUSE(_("expected a kernel, such as Disk:3 or \"3x1: 1,2,1\""));
    const double width = size ? size->values[0] : round(sqrt(count));
    const double height = size ? gpubox_arguments_get(size, 1, width) : width;
    if (!size && width * height != count)
        return REFUSE(_("%d numbers make no square; put the size first, as in \"3x1: 1,2,1\""),
                      count);
    g_autofree GpuboxKernelGrid *grid = gpubox_grid_new(width, height, error);
    if (!grid)
        return NULL;
    if (gpubox_grid_count(grid) != count)
        return REFUSE(_("a kernel of %dx%d needs %d numbers, not %d; put them all in quotes"),
                      grid->size[0], grid->size[1], gpubox_grid_count(grid), count);
    read_cells(text, grid->cells, count);
    for (int axis = 0; size && axis < 2; axis++) {
        const double origin = gpubox_arguments_get(size, 2 + axis, grid->origin[axis]);
        if (origin < 0 || origin >= grid->size[axis])
            return REFUSE(_("a kernel's origin must lie inside it"));
        grid->origin[axis] = (int32_t)origin;
    }
    return g_steal_pointer(&grid);
}

static GpuboxKernelGrid *read_one(char *text, GError **error)
{
    char *colon = strchr(text, ':');
    const gboolean is_named = g_ascii_isalpha(*text) && g_ascii_strncasecmp(text, "nan", 3) != 0;
    if (colon)
        *colon = '\0';
    GpuboxArguments numbers = {0};
    if (colon && !gpubox_arguments_parse(is_named ? colon + 1 : text, &numbers))
        return REFUSE(_("expected a kernel, such as Disk:3 or \"3x1: 1,2,1\""));
    if (*numbers.flags)
        return REFUSE(_("a kernel takes no flags such as %c; list its turned copies with "
                        "semicolons"),
                      *numbers.flags);
    if (is_named)
        return gpubox_grid_from_name(g_strchomp(text), &numbers, error);
    return read_typed(colon ? &numbers : NULL, colon ? colon + 1 : text, error);
}

static gboolean has_cells(const GpuboxKernelGrid *grid)
{
    for (int32_t i = 0; i < gpubox_grid_count(grid); i++) {
        if (!isnan(grid->cells[i]))
            return TRUE;
    }
    return FALSE;
}

GPtrArray *gpubox_kernels_parse(const char *text, GError **error)
{
    g_autoptr(GPtrArray) grids = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) parts = g_strsplit(text, ";", 0);
    for (char **part = parts; *part; part++) {
        if (!*g_strstrip(*part))
            continue;
        if (grids->len == GPUBOX_MAX_KERNELS)
            return REFUSE(_("a list holds at most %d kernels"), GPUBOX_MAX_KERNELS);
        GpuboxKernelGrid *grid = read_one(*part, error);
        if (!grid)
            return NULL;
        g_ptr_array_add(grids, grid);
        if (!has_cells(grid))
            return REFUSE(_("the kernel is empty"));
    }
    return grids->len ? g_steal_pointer(&grids) : REFUSE(_("the kernel is empty"));
}

gboolean gpubox_kernels_check(const char *text, GError **error)
{
    g_autoptr(GPtrArray) grids = gpubox_kernels_parse(text, error);
    return grids != NULL;
}
