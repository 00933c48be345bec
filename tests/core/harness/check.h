/* The checks that every filter needs. Including this gives a test file the whole harness. */
#pragma once

#include "machine.h"
#include "random.h"
#include "run.h"
#include "steps.h"

/* The call logs a critical message, and gives FALSE, 0 or NULL. */
#define ASSERT_PRECONDITION(call)                                                                  \
    do {                                                                                           \
        g_test_expect_message(NULL, G_LOG_LEVEL_CRITICAL, "*assertion*failed*");                   \
        g_assert_false(call);                                                                      \
        g_test_assert_expected_messages();                                                         \
    } while (0)

/* Each back end gives exactly `expected`. */
void check_gives(const char *chain, const Picture *input, const Picture *expected);
/* The same, for an output that has the input's format. `values` holds every sample. */
void check_gives_values(const char *chain, const Picture *input, const double *values);

/* Each instruction set and back end gives the same bytes, also with random threads, tiles, regions,
 * strides and callbacks. Returns the run that the others were compared with. */
Run *check_parity(const char *chain, const Picture *input);

/* check_parity(), and the result is as close to the reference as the steps promise. */
void check_steps(const Step *steps, size_t count, const Picture *input);
void check_step(Step step, const Picture *input);

/* A random format and content. It is mostly small, but at times wide or tall enough to span several
 * blocks and strips, or a window that reaches so far. */
Picture *picture_new_for_reach(double reach_x, double reach_y);

/* A random picture of at most this size. */
Picture *picture_new_small(int max_width, int max_height);

/* The chain is refused, at once or when its job is made, with these words in the message. */
void check_refuses(const char *chain, const Picture *input, const char *words);

Edge edge_random(void);
