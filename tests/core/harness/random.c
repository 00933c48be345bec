#include "random.h"

#include <math.h>

static GRand *generator;
static guint seeded_for; /* the hash of a test's path */

static double get_setting(const char *name)
{
    const char *text = g_getenv(name);
    if (!text)
        return 1;
    char *end = NULL;
    const double value = g_ascii_strtod(text, &end);
    if (*end || !(value > 0 && value <= G_MAXUINT32))
        g_error("%s must be a positive number, not \"%s\"", name, text);
    return value;
}

gboolean random_start_case(int index, int count)
{
    seeded_for = g_str_hash(g_test_get_path());
    const guint32 seed[] = {(guint32)get_setting("GPUBOX_TEST_SEED"), seeded_for, index};
    if (!generator)
        generator = g_rand_new();
    g_rand_set_seed_array(generator, seed, G_N_ELEMENTS(seed));
    return index < count * get_setting("GPUBOX_TEST_SCALE");
}

gboolean random_is_scaled_down(void)
{
    return get_setting("GPUBOX_TEST_SCALE") < 1;
}

void random_start(void)
{
    random_start_case(0, 1);
}

/* A test that did not start the generator must still give the same cases when it runs alone. */
static GRand *get_generator(void)
{
    if (!generator || seeded_for != g_str_hash(g_test_get_path()))
        random_start();
    return generator;
}

int random_int(int low, int high)
{
    return g_rand_int_range(get_generator(), low, high + 1);
}

double random_real(double low, double high)
{
    return g_rand_double_range(get_generator(), low, high);
}

double random_scale(double low, double high)
{
    return exp(random_real(log(low), log(high)));
}

gboolean random_one_in(int n)
{
    return random_int(1, n) == 1;
}
