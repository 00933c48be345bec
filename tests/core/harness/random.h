/* Seeded random cases. A case depends only on GPUBOX_TEST_SEED, its test's path and its number, so
 * it can be run again alone. */
#pragma once

#include <glib.h>

/* Loops over `count` cases, scaled by GPUBOX_TEST_SCALE, and seeds the generator for each. */
#define FOR_RANDOM_CASES(count) for (int case_ = 0; random_start_case(case_, count); case_++)
gboolean random_start_case(int index, int count);
gboolean random_is_scaled_down(void);

/* For a test that has no such loop. */
void random_start(void);

/* Both ends are included. */
int random_int(int low, int high);
double random_real(double low, double high);
/* As likely to fall in 1..10 as in 10..100. */
double random_scale(double low, double high);
gboolean random_one_in(int n);

#define RANDOM_PICK(array) ((array)[random_int(0, G_N_ELEMENTS(array) - 1)])
