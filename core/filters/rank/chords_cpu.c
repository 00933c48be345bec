/* The chords pass, on vectors of keys of the samples' own size. A band of rows keeps its best keys
 * while the pieces go by, each with a patch of the source that is merged in place. */
#include "filters/rank/keys_cpu.h"
#include "kernels/rank/chords.h"

enum {
    BLOCK_BYTES = 1024,
    BAND = 64,
    PATCH_ROWS = BAND + GPUBOX_CHORDS_PIECE_ROWS - 1,
    RUN_BYTES = GROUP * VEC_BYTES,
    /* With the halo, and room to run on. It is an odd number of cache lines. */
    PITCH = BLOCK_BYTES + GPUBOX_CHORDS_PIECE_SAMPLES * 4 + 5 * 64,
};

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    return (GpuboxBlockShape){BLOCK_BYTES / (work->target.channels << work->target.type), BAND / 2,
                              (size_t)(BAND + PATCH_ROWS) * PITCH};
}

GPUBOX_INLINE void load_keys(const GpuboxSource *source, int type, uint32_t flip, int32_t x,
                             int32_t y, int32_t count, uint8_t *keys)
{
    const size_t bytes = (size_t)count * source->channels << type;
    memmove(keys, row_fetch(source, x, y, count, keys), bytes);
    for (size_t i = 0; (flip || type == GPUBOX_F32) && i < bytes; i += VEC_BYTES) {
        Words v = words_load(keys + i);
        if (type == GPUBOX_F32) {
            v = words_select((Ints)(v & 0x7fffffffu) > 0x7f800000, words_splat(GPUBOX_NAN_BITS), v);
            v ^= (Words)((Ints)v >> 31) | 0x80000000u;
        }
        words_store(keys + i, v ^ flip);
    }
}

/* Takes in the chords from `begin` on that two runs of `run` rows cover, and returns their end. */
GPUBOX_INLINE int32_t take_chords(const GpuboxWork *work, int type, const GpuboxChordsPiece *piece,
                                  int32_t begin, int32_t run, const uint8_t *patch, uint8_t *best)
{
    enum { MOST = 64 };
    const GpuboxChord *chords = GPUBOX_SETTINGS(GpuboxChords, work)->chords;
    const int32_t pixel = work->target.channels << type, bytes = work->target.width * pixel;
    int32_t offsets[MOST], count = 0, end = begin;
    for (; end < piece->end && chords[end].length <= 2 * run && count + 2 <= MOST; end++) {
        const int32_t upper =
            (chords[end].dy - piece->top) * PITCH + (chords[end].dx - piece->left) * pixel;
        offsets[count++] = upper;
        if (chords[end].length > run)
            offsets[count++] = upper + (chords[end].length - run) * PITCH;
    }
    for (int32_t y = 0; count > 0 && y < work->target.height; y++) {
        for (int32_t i = y * PITCH; i < y * PITCH + bytes; i += RUN_BYTES) {
            Words keys[GROUP];
            for (int g = 0; g < GROUP; g++)
                keys[g] = words_load(best + i + g * VEC_BYTES);
            for (int32_t k = 0; k < count; k++) {
                for (int g = 0; g < GROUP; g++)
                    keys[g] =
                        keys_max(keys[g], words_load(patch + offsets[k] + i + g * VEC_BYTES), type);
            }
            for (int g = 0; g < GROUP; g++)
                words_store(best + i + g * VEC_BYTES, keys[g]);
        }
    }
    return end;
}

GPUBOX_INLINE void take_piece(const GpuboxWork *work, int type, const GpuboxChordsPiece *piece,
                              uint8_t *patch, uint8_t *best)
{
    const GpuboxChords *chords = work->settings;
    const GpuboxTarget *target = &work->target;
    const int32_t width = target->width + piece->width - 1,
                  rows = target->height + piece->height - 1;
    const int32_t bytes = width * target->channels << type;
    for (int32_t y = 0; y < rows; y++)
        load_keys(&work->source, type, chords->flip, target->x + piece->left,
                  target->y + piece->top + y, width, patch + y * PITCH);
    for (int32_t c = piece->begin, run = 1; c < piece->end;) {
        for (; chords->chords[c].length > 2 * run; run *= 2) {
            for (uint8_t *row = patch; row <= patch + (rows - 2 * run) * PITCH; row += PITCH) {
                for (int32_t i = 0; i < bytes; i += VEC_BYTES)
                    words_store(row + i, keys_max(words_load(row + i),
                                                  words_load(row + run * PITCH + i), type));
            }
        }
        c = take_chords(work, type, piece, c, run, patch, best);
    }
}

GPUBOX_INLINE void filter_band(const GpuboxWork *work, int type, uint8_t *best)
{
    const GpuboxChords *chords = work->settings;
    const GpuboxTarget *target = &work->target;
    const size_t bytes = (size_t)target->width * target->channels << type;
    for (int32_t y = 0; y < target->height; y++) {
        if (chords->has_side)
            load_keys(&work->sides[0], type, chords->flip, target->x, target->y + y, target->width,
                      best + y * PITCH);
        else
            memset(best + y * PITCH, 0, bytes);
    }
    for (int32_t p = 0; p < chords->piece_count; p++)
        take_piece(work, type, &chords->pieces[p], best + BAND * PITCH, best);
    for (int32_t y = 0; y < target->height; y++) {
        uint8_t *row = best + y * PITCH;
        for (size_t i = 0; i < bytes; i += VEC_BYTES)
            words_store(row + i, keys_to_samples(words_load(row + i) ^ chords->flip, type));
        memcpy(target_row(target, y), row, bytes);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    for (int32_t top = 0; top < work->target.height; top += BAND) {
        const GpuboxWork band = gpubox_work_rectangle(*work, 0, top, work->target.width, BAND);
        if (band.target.type == GPUBOX_U8)
            filter_band(&band, GPUBOX_U8, scratch);
        else if (band.target.type == GPUBOX_U16)
            filter_band(&band, GPUBOX_U16, scratch);
        else
            filter_band(&band, GPUBOX_F32, scratch);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(chords) = {shape, run};
