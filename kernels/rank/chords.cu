/* Erosion and dilation, by chords.
 *
 * A block owns 32 rows of 128 words, and a thread 16 rows of one word. A word is a float's key, or
 * two integers: one from each half of the tile, so that any offset is a whole number of words.
 * Shared memory holds what one piece reads. Its rows are merged in place, a column to a thread. */
#include "kernels/rank/chords.h"
#include "kernels/rank/keys.cuh"

namespace
{

constexpr int THREADS = GPUBOX_CHORDS_THREADS, WORDS = GPUBOX_CHORDS_WORDS;
constexpr int ROWS = GPUBOX_CHORDS_ROWS, OWN = ROWS * WORDS / THREADS;
constexpr int PITCH = WORDS + GPUBOX_CHORDS_PIECE_SAMPLES;
constexpr int TILE_ROWS = ROWS + GPUBOX_CHORDS_PIECE_ROWS - 1, BATCH = 6;
static_assert(PITCH <= THREADS && TILE_ROWS % BATCH == 0, "a thread takes a column in batches");

template <int TYPE>
GPUBOX_DEVICE uint32_t greater(uint32_t a, uint32_t b)
{
    return TYPE == GPUBOX_F32 ? max(a, b) : __vmaxu2(a, b);
}

/* One column of words in a plane: a sample, and for integers the same `half` pixels further on. */
template <int TYPE>
struct Column {
    int places[2], channel;

    __device__ __forceinline__ Column(const GpuboxSource &source, int x, int word, int half)
        : channel(word % source.channels)
    {
#pragma unroll
        for (int k = 0; k < 2; k++)
            places[k] = gpubox_axis_index(&source.x, x + word / source.channels + k * half);
    }

    GPUBOX_DEVICE uint32_t join(uint32_t first, uint32_t second)
    {
        return TYPE == GPUBOX_F32 ? first : __byte_perm(first, second, 0x5410);
    }

    /* Calls put(i, word) for `count` rows from y on. */
    template <class Put>
    __device__ __forceinline__ void read(const GpuboxSource &source, int y, int count,
                                         Put put) const
    {
        if ((places[0] | places[1]) < 0 || y < source.y.origin ||
            y + count > min(source.y.origin + source.y.extent, source.y.size)) {
#pragma unroll 1
            for (int i = 0; i < count; i++) {
                const int row = gpubox_axis_index(&source.y, y + i);
                put(i, join(key_at(source, places[0], row, channel),
                            key_at(source, places[1], row, channel)));
            }
            return;
        }
        const int first = places[0] * source.channels + channel;
        const int second = places[1] * source.channels + channel;
        for (int i = 0; i < count; i += 2 * BATCH) {
            uint32_t words[2 * BATCH];
#pragma unroll
            for (int k = 0; k < 2 * BATCH; k++) {
                const uint8_t *row = row_at(source, y - source.y.origin + min(i + k, count - 1));
                words[k] =
                    join(gpubox_key_load(row, TYPE, first), gpubox_key_load(row, TYPE, second));
            }
#pragma unroll
            for (int k = 0; k < 2 * BATCH; k++) {
                if (i + k < count)
                    put(i + k, words[k]);
            }
        }
    }
};

/* Each of the first `count` rows takes in the one `distance` below it. */
template <int TYPE>
GPUBOX_DEVICE void merge_rows(uint32_t *column, int count, int distance)
{
    for (int i = 0; i < count; i += BATCH) {
        uint32_t words[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            words[k] = greater<TYPE>(column[(i + k) * PITCH],
                                     column[min(i + k + distance, TILE_ROWS - 1) * PITCH]);
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            column[(i + k) * PITCH] = words[k];
    }
}

template <int TYPE>
GPUBOX_DEVICE void chords(const GpuboxChordsArgs &a)
{
    __shared__ uint32_t tile[TILE_ROWS * PITCH];
    const int channels = a.source.channels, half = WORDS / channels;
    const int left = (int)(blockIdx.x % a.strips) * gpubox_chords_tile_width(TYPE, channels);
    const int top = (int)(blockIdx.x / a.strips) * ROWS;
    const int x = a.target.x + left, y = a.target.y + top;
    const int word = threadIdx.x % WORDS, first_row = threadIdx.x / WORDS * OWN;
    const uint32_t flip = a.chords.flip;
    uint32_t *const own = &tile[first_row * PITCH + word], *const column = &tile[threadIdx.x];

    uint32_t best[OWN] = {};
    if (a.chords.has_side) {
        Column<TYPE>(a.side, x, word, half)
            .read(a.side, y + first_row, OWN,
                  [&](int i, uint32_t v) { own[i * PITCH] = v ^ flip; });
#pragma unroll
        for (int i = 0; i < OWN; i++)
            best[i] = own[i * PITCH];
    }

    for (int p = 0; p < a.chords.piece_count; p++) {
        const GpuboxChordsPiece piece = a.chords.pieces[p];
        const bool has_column = (int)threadIdx.x < WORDS + (piece.width - 1) * channels;
        const int rows = ROWS + piece.height - 1;
        __syncthreads();
        if (has_column)
            Column<TYPE>(a.source, x + piece.left, threadIdx.x, half)
                .read(a.source, y + piece.top, rows,
                      [&](int i, uint32_t v) { column[i * PITCH] = v ^ flip; });
        __syncthreads();

        /* Two runs of `run` rows cover a chord up to twice as long. */
        for (int c = piece.begin, run = 1; c < piece.end; c++) {
            const GpuboxChord chord = a.chords.chords[c];
            if (chord.length > 2 * run) {
                __syncthreads();
                for (; chord.length > 2 * run; run *= 2) {
                    if (has_column)
                        merge_rows<TYPE>(column, rows - 2 * run + 1, run);
                }
                __syncthreads();
            }
            const uint32_t *upper =
                own + (chord.dy - piece.top) * PITCH + (chord.dx - piece.left) * channels;
            const uint32_t *lower = upper + (chord.length - run) * PITCH;
            if (upper == lower) {
#pragma unroll
                for (int i = 0; i < OWN; i++)
                    best[i] = greater<TYPE>(best[i], upper[i * PITCH]);
            } else {
#pragma unroll
                for (int i = 0; i < OWN; i++)
                    best[i] =
                        greater<TYPE>(greater<TYPE>(best[i], upper[i * PITCH]), lower[i * PITCH]);
            }
        }
    }

    const int sample = left * channels + word, samples = a.target.width * channels;
    if (word >= half * channels || sample >= samples)
        return;
#pragma unroll
    for (int i = 0; i < OWN; i++) {
        if (top + first_row + i >= a.target.height)
            return;
        uint8_t *row = row_at(a.target, top + first_row + i);
        gpubox_key_store(row, TYPE, sample, best[i] ^ flip);
        if (TYPE != GPUBOX_F32 && sample + half * channels < samples)
            gpubox_key_store(row, TYPE, sample + half * channels, (best[i] ^ flip) >> 16);
    }
}

} // namespace

GPUBOX_KERNEL(chords_8, GpuboxChordsArgs, GPUBOX_CHORDS_THREADS, 4)
{
    chords<GPUBOX_U8>(a);
}

GPUBOX_KERNEL(chords_16, GpuboxChordsArgs, GPUBOX_CHORDS_THREADS, 4)
{
    chords<GPUBOX_U16>(a);
}

GPUBOX_KERNEL(chords_32, GpuboxChordsArgs, GPUBOX_CHORDS_THREADS, 4)
{
    chords<GPUBOX_F32>(a);
}
