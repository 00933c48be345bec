/* Medians of 3x3 and 5x5 by minima and maxima alone. Each row of a window is sorted as it arrives,
 * and serves all the windows below it.
 *
 * The includer defines `Lanes`, which holds any number of keys, lanes_min() and lanes_max() on two
 * of them and a sample type, and NETWORK_INLINE. Compilers drop the unused halves of exchanges. */
#pragma once

#define EXCHANGE(v, i, j)                                                                          \
    do {                                                                                           \
        const Lanes low = lanes_min((v)[i], (v)[j], type);                                         \
        (v)[j] = lanes_max((v)[i], (v)[j], type);                                                  \
        (v)[i] = low;                                                                              \
    } while (0)

/* What a column of windows remembers: its last rows, and for 5x5 its last three pairs of rows. */
typedef struct {
    Lanes rows[2][5];
    Lanes pairs[3][10];
} Network;

NETWORK_INLINE Lanes middle_of(Lanes a, Lanes b, Lanes c, int type)
{
    return lanes_max(lanes_min(a, b, type), lanes_min(lanes_max(a, b, type), c, type), type);
}

/* The median of nine is the middle of the largest minimum, the middle middle and the least maximum.
 */
NETWORK_INLINE Lanes network_push_3(Network *state, Lanes *row, int type)
{
    EXCHANGE(row, 0, 1);
    EXCHANGE(row, 1, 2);
    EXCHANGE(row, 0, 1);
    const Lanes *a = state->rows[0], *b = state->rows[1];
    const Lanes median = middle_of(lanes_max(lanes_max(a[0], b[0], type), row[0], type),
                                   middle_of(a[1], b[1], row[1], type),
                                   lanes_min(lanes_min(a[2], b[2], type), row[2], type), type);
    for (int i = 0; i < 3; i++) {
        state->rows[0][i] = state->rows[1][i];
        state->rows[1][i] = row[i];
    }
    return median;
}

/* Batcher's odd-even merge of two sorted fives. */
NETWORK_INLINE void merge_fives(const Lanes *a, const Lanes *b, Lanes *out, int type)
{
    Lanes v[10] = {a[0], a[1], a[2], a[3], a[4], b[0], b[1], b[2], b[3], b[4]};
    /* clang-format off */
    EXCHANGE(v, 0, 5); EXCHANGE(v, 4, 9); EXCHANGE(v, 4, 5); EXCHANGE(v, 2, 7); EXCHANGE(v, 2, 4);
    EXCHANGE(v, 7, 5); EXCHANGE(v, 1, 6); EXCHANGE(v, 3, 8); EXCHANGE(v, 3, 6); EXCHANGE(v, 1, 2);
    EXCHANGE(v, 3, 4); EXCHANGE(v, 6, 7); EXCHANGE(v, 8, 5);
    /* clang-format on */
    const int order[10] = {0, 1, 2, 3, 4, 6, 7, 8, 5, 9};
    for (int i = 0; i < 10; i++)
        out[i] = v[order[i]];
}

/* Of the same merge of two sorted tens, only what leads to numbers 7 to 12. */
NETWORK_INLINE void merge_tens(const Lanes *a, const Lanes *b, Lanes *middle, int type)
{
    Lanes v[20];
    for (int i = 0; i < 10; i++) {
        v[i] = a[i];
        v[10 + i] = b[i];
    }
    /* clang-format off */
    EXCHANGE(v, 0, 10);  EXCHANGE(v, 8, 18);  EXCHANGE(v, 8, 10); EXCHANGE(v, 4, 14);
    EXCHANGE(v, 4, 8);   EXCHANGE(v, 14, 10); EXCHANGE(v, 2, 12); EXCHANGE(v, 6, 16);
    EXCHANGE(v, 6, 12);  EXCHANGE(v, 6, 8);   EXCHANGE(v, 12, 14);
    EXCHANGE(v, 1, 11);  EXCHANGE(v, 9, 19);  EXCHANGE(v, 9, 11); EXCHANGE(v, 5, 15);
    EXCHANGE(v, 5, 9);   EXCHANGE(v, 15, 11); EXCHANGE(v, 3, 13); EXCHANGE(v, 7, 17);
    EXCHANGE(v, 7, 13);  EXCHANGE(v, 7, 9);   EXCHANGE(v, 13, 15);
    EXCHANGE(v, 7, 8);   EXCHANGE(v, 9, 12);  EXCHANGE(v, 13, 14);
    /* clang-format on */
    const int order[6] = {7, 8, 9, 12, 13, 14};
    for (int i = 0; i < 6; i++)
        middle[i] = v[order[i]];
}

NETWORK_INLINE Lanes network_push_5(Network *state, Lanes *row, int type)
{
    /* clang-format off */
    EXCHANGE(row, 0, 1); EXCHANGE(row, 3, 4); EXCHANGE(row, 2, 4);
    EXCHANGE(row, 2, 3); EXCHANGE(row, 0, 3); EXCHANGE(row, 0, 2);
    EXCHANGE(row, 1, 4); EXCHANGE(row, 1, 3); EXCHANGE(row, 1, 2);
    /* clang-format on */

    /* Number 12 of two sorted lists is the least of the ways to take 13 from their fronts. */
    Lanes middle[6];
    merge_tens(state->pairs[0], state->pairs[2], middle, type);
    Lanes median = middle[5];
    for (int i = 0; i < 5; i++)
        median = lanes_min(median, lanes_max(middle[4 - i], row[i], type), type);

    for (int i = 0; i < 10; i++) {
        state->pairs[0][i] = state->pairs[1][i];
        state->pairs[1][i] = state->pairs[2][i];
    }
    merge_fives(state->rows[0], row, state->pairs[2], type);
    for (int i = 0; i < 5; i++)
        state->rows[0][i] = row[i];
    return median;
}

/* Takes the next row's 2 * radius + 1 keys, which it spoils, and returns the median of the window
 * that ends with it. The first 2 * radius results mean nothing. */
NETWORK_INLINE Lanes network_push(Network *state, int radius, Lanes *row, int type)
{
    return radius == 1 ? network_push_3(state, row, type) : network_push_5(state, row, type);
}
