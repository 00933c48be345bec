#include "filters/rank/selection.h"

enum {
    MAX_SIDE = GPUBOX_SELECTION_MAX_SIDE,
    MAX_KEYS = 17 * 17,
    MAX_LISTS = MAX_SIDE / 2 + 1,
    MAX_SLOTS = 3 * MAX_SIDE + MAX_KEYS,
};

/* A key is read `at` one slot, and written to its `home`, so that earlier rows stay as they are. */
typedef struct {
    int16_t at, home;
} Wire;

/* In ascending order. */
typedef struct {
    int count;
    Wire wires[MAX_KEYS];
} List;

static void exchange(GpuboxSelection *selection, Wire *low, Wire *high)
{
    if (selection->count < GPUBOX_SELECTION_MAX_EXCHANGES)
        selection->exchanges[selection->count] =
            (GpuboxExchange){{low->at, high->at}, low->home, high->home};
    selection->count++;
    low->at = low->home;
    high->at = high->home;
}

/* Batcher's odd-even merge, of every `step`th wire of two lists. Returns their number. */
/* NOLINTNEXTLINE(misc-no-recursion): each level has half the wires */
static int merge_every(GpuboxSelection *selection, const List *a, const List *b, int first,
                       int step, Wire *out)
{
    if (first >= MIN(a->count, b->count) || first + step >= MAX(a->count, b->count)) {
        int count = 0;
        for (int i = first; i < a->count; i += step)
            out[count++] = a->wires[i];
        for (int i = first; i < b->count; i += step)
            out[count++] = b->wires[i];
        if (first < MIN(a->count, b->count))
            exchange(selection, &out[0], &out[1]);
        return count;
    }
    Wire halves[MAX_KEYS];
    const int evens = merge_every(selection, a, b, first, 2 * step, halves);
    const int odds = merge_every(selection, a, b, first + step, 2 * step, halves + evens);
    int count = 0;
    for (int i = 0; i < evens; i++) {
        out[count++] = halves[i];
        if (i > 0 && i <= odds)
            exchange(selection, &out[count - 2], &out[count - 1]);
        if (i < odds)
            out[count++] = halves[evens + i];
    }
    return count;
}

static List merge(GpuboxSelection *selection, const List *a, const List *b)
{
    List merged;
    merged.count = merge_every(selection, a, b, 0, 1, merged.wires);
    return merged;
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise */
static List sort_slots(GpuboxSelection *selection, int first, int count)
{
    if (count == 1)
        return (List){1, {{(int16_t)first, (int16_t)first}}};
    const List left = sort_slots(selection, first, count / 2);
    const List right = sort_slots(selection, first + count / 2, count - count / 2);
    return merge(selection, &left, &right);
}

/* The list as it was `age` rows ago, with new homes from *home on. */
static List recall(const GpuboxSelection *selection, List list, int age, int *home)
{
    for (int i = 0; i < list.count; i++)
        list.wires[i] =
            (Wire){(int16_t)(list.wires[i].at - age * selection->frame), (int16_t)(*home)++};
    return list;
}

/* Drops the keys that cannot be the answer, which has so many others below it and above it. */
static void trim(List *list, int *below, int *above)
{
    const int high = MAX(list->count - 1 - *below, 0), low = MAX(list->count - 1 - *above, 0);
    list->count -= low + high;
    memmove(list->wires, list->wires + low, list->count * sizeof(Wire));
    *below -= low;
    *above -= high;
}

/* Merges the first two lists into a last one, until one key is left. Returns its slot. */
static int select_rank(GpuboxSelection *selection, List *lists, int count, int below, int above)
{
    for (int i = 0; i < count; i++)
        trim(&lists[i], &below, &above);
    for (; count > 1; count--) {
        List merged = merge(selection, &lists[0], &lists[1]);
        trim(&merged, &below, &above);
        memmove(lists, lists + 2, (count - 2) * sizeof *lists);
        lists[count - 2] = merged;
    }
    return lists[0].wires[0].at;
}

/* Which slot a key was written to, if it is an earlier row's. */
static int origin_of(const GpuboxSelection *selection, int slot)
{
    return slot < 0 ? gpubox_modulo(slot, selection->frame) : slot;
}

/* Goes back from the answer, and removes what does not lead to it. */
static void prune(GpuboxSelection *selection)
{
    gboolean needed[MAX_SLOTS] = {0};
    needed[origin_of(selection, selection->answer)] = TRUE;
    GpuboxExchange *exchanges = selection->exchanges;
    int first = selection->count;
    for (int i = selection->count - 1; i >= 0; i--) {
        GpuboxExchange kept = exchanges[i];
        const gboolean low = needed[kept.low], high = needed[kept.high];
        if (!low && !high) {
            selection->row_count -= i < selection->row_count;
            continue;
        }
        needed[kept.low] = needed[kept.high] = FALSE;
        needed[origin_of(selection, kept.from[0])] = TRUE;
        needed[origin_of(selection, kept.from[1])] = TRUE;
        if (!low)
            kept.low = GPUBOX_SLOT_NONE;
        if (!high)
            kept.high = GPUBOX_SLOT_NONE;
        exchanges[--first] = kept;
        selection->steps += low + high;
    }
    selection->count -= first;
    memmove(exchanges, exchanges + first, selection->count * sizeof *exchanges);
}

gboolean gpubox_selection_build(GpuboxSelection *selection, const GpuboxRank *rank)
{
    if (!gpubox_rank_is_plain(rank))
        return FALSE;
    const int across = 2 * rank->radius_x + 1, down = 2 * rank->radius_y + 1;
    if (MAX(across, down) > MAX_SIDE || across * down > MAX_KEYS)
        return FALSE;
    selection->count = selection->steps = 0;
    selection->frame = 3 * across;

    const List row = sort_slots(selection, 0, across);
    int home = across;
    const List above = recall(selection, row, 1, &home), own = recall(selection, row, 0, &home);
    const List pair = merge(selection, &above, &own);
    selection->row_count = selection->count;

    List lists[MAX_LISTS];
    lists[0] = recall(selection, row, 0, &home);
    for (int i = 1; i <= rank->radius_y; i++)
        lists[i] = recall(selection, pair, 2 * i - 1, &home);
    selection->slots = home;
    selection->answer = select_rank(selection, lists, rank->radius_y + 1, rank->rank,
                                    across * down - 1 - rank->rank);
    if (selection->count > GPUBOX_SELECTION_MAX_EXCHANGES)
        return FALSE;
    prune(selection);
    return TRUE;
}
