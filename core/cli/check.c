/* `gpubox check`: runs each filter on both back ends, compares the bytes, and times it.
 *
 * The cases come from the descriptors: the defaults in every format, then each parameter at a few
 * values, with the formats taking turns. Findings and fields are compared too. */
#include "commands.h"
#include "trial.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Every iteration runs the same kernels, and a difference only grows. */
#define FEW_ITERATIONS "2"

static const struct {
    GpuboxSample sample;
    const char *name;
} samples[] = {{GPUBOX_SAMPLE_U8, "u8"}, {GPUBOX_SAMPLE_U16, "u16"}, {GPUBOX_SAMPLE_F32, "f32"}};

static const struct {
    GpuboxModel model;
    int channels;
    gboolean alpha;
    const char *name;
} layouts[] = {
    {GPUBOX_MODEL_RGB, 3, FALSE, "RGB"},   {GPUBOX_MODEL_RGB, 4, TRUE, "RGBA"},
    {GPUBOX_MODEL_GRAY, 1, FALSE, "gray"}, {GPUBOX_MODEL_GRAY, 2, TRUE, "gray and alpha"},
    {GPUBOX_MODEL_CMYK, 4, FALSE, "CMYK"}, {GPUBOX_MODEL_CMYK, 5, TRUE, "CMYKA"},
};

#define FORMATS (G_N_ELEMENTS(samples) * G_N_ELEMENTS(layouts))

/* Where to try a number, as fractions of its slider. Filters change method as a radius grows. */
static const double slider_stops[] = {0.01, 0.08, 0.4};

typedef struct {
    size_t turn; /* chooses the next case's format */
    int compared, volumes, different;
} Tally;

/* Says where two outputs first differ, or returns NULL. */
static char *find_difference(const GpuboxImage *cpu, const GpuboxImage *gpu)
{
    const uint8_t *expected = cpu->pixels, *actual = gpu->pixels;
    size_t size = gpubox_trial_count_bytes(&cpu->format), width = (size_t)cpu->format.width;
    for (size_t at = 0; at < size; at++) {
        if (expected[at] != actual[at]) {
            size_t pixel = at / gpubox_format_get_pixel_size(&cpu->format);
            return g_strdup_printf(_("pixels differ, first at %zu,%zu"), pixel % width,
                                   pixel / width);
        }
    }
    return NULL;
}

static gboolean fields_equal(const GpuboxField *cpu, const GpuboxField *gpu)
{
    if (!cpu || !gpu)
        return cpu == gpu;
    size_t count = (size_t)(cpu->width * cpu->height * cpu->components);
    return memcmp((const void *)cpu->vectors, (const void *)gpu->vectors, count * sizeof(float)) ==
           0;
}

static gboolean check_case(const char *text, Tally *tally, GError **error)
{
    size_t sample = tally->turn % G_N_ELEMENTS(samples);
    size_t layout = tally->turn++ / G_N_ELEMENTS(samples) % G_N_ELEMENTS(layouts);
    GpuboxFormat format = {
        .width = WIDTH,
        .height = HEIGHT,
        .sample = samples[sample].sample,
        .model = layouts[layout].model,
        .channels = layouts[layout].channels,
        .alpha = layouts[layout].alpha,
    };
    g_auto(GpuboxTrialPictures) inputs = {0};
    g_auto(GpuboxTrialPictures) expected = {0};
    g_auto(GpuboxTrialPictures) actual = {0};
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, error);
    if (!chain || !gpubox_chain_set_default(chain, "iterations", FEW_ITERATIONS, error))
        return FALSE;
    inputs.count = gpubox_chain_is_volume(chain) ? SLICES : PAIR;
    for (size_t i = 0; i < inputs.count; i++)
        inputs.images[i] =
            (GpuboxImage){.format = format, .pixels = gpubox_trial_paint(&format, 2 * (int)i)};

    g_autoptr(GError) refusal = NULL;
    g_autoptr(GpuboxJob) cpu = gpubox_trial_run(chain, "cpu", &inputs, &expected, &refusal);
    if (!cpu) {
        /* A value may clash with the other parameters' defaults, or with the format. */
        if (g_error_matches(refusal, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN) ||
            g_error_matches(refusal, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE))
            return TRUE;
        g_propagate_prefixed_error(error, g_steal_pointer(&refusal), "%s: ", text);
        return FALSE;
    }
    g_autoptr(GpuboxJob) gpu = gpubox_trial_run(chain, "cuda", &inputs, &actual, error);
    if (!gpu) {
        g_prefix_error(error, "%s: ", text);
        return FALSE;
    }

    g_autofree char *difference = NULL;
    for (size_t i = 0; !difference && i < inputs.count; i++) {
        difference = find_difference(&expected.images[i], &actual.images[i]);
        if (!difference && g_strcmp0(gpubox_job_get_result(cpu, i), gpubox_job_get_result(gpu, i)))
            difference = g_strdup(_("results differ"));
        if (!difference &&
            !fields_equal(gpubox_job_get_field(cpu, i), gpubox_job_get_field(gpu, i)))
            difference = g_strdup(_("fields differ"));
    }
    tally->compared++;
    tally->volumes += gpubox_chain_is_volume(chain);
    if (difference) {
        tally->different++;
        printf("  %s, on %s %s: %s\n", text, layouts[layout].name, samples[sample].name,
               difference);
    }
    return TRUE;
}

/* The values at which to try a parameter. */
static GPtrArray *list_values(const GpuboxParam *param)
{
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    if (param->type == GPUBOX_PARAM_CHOICE) {
        for (const GpuboxChoice *choice = param->choices; choice->name; choice++)
            g_ptr_array_add(values, g_strdup(choice->name));
    } else if (param->type == GPUBOX_PARAM_BOOL) {
        g_ptr_array_add(values, g_strdup(param->initial != 0 ? "false" : "true"));
    } else if (param->type == GPUBOX_PARAM_TEXT) {
        g_ptr_array_add(values, g_shell_quote(param->example));
    } else {
        for (size_t i = 0; i < G_N_ELEMENTS(slider_stops); i++) {
            double value =
                param->slider_min + slider_stops[i] * (param->slider_max - param->slider_min);
            g_ptr_array_add(
                values,
                g_strdup_printf("%.10g", param->type == GPUBOX_PARAM_INT ? ceil(value) : value));
        }
    }
    return values;
}

/* Tries each value of `param` after the text `start`. */
static gboolean check_param(const char *start, const GpuboxParam *param, Tally *tally,
                            GError **error)
{
    g_autoptr(GPtrArray) values = list_values(param);
    for (guint i = 0; i < values->len; i++) {
        g_autofree char *text =
            g_strdup_printf("%s %s=%s", start, param->name, (const char *)values->pdata[i]);
        if (!check_case(text, tally, error))
            return FALSE;
    }
    return TRUE;
}

/* A volume has kernels of its own, so each choice is tried on one too. */
static gboolean check_volume(const GpuboxFilter *filter, const GpuboxParam *depth, Tally *tally,
                             GError **error)
{
    g_autofree char *start = g_strdup_printf("%s %s=%s", filter->name, depth->name,
                                             depth->type == GPUBOX_PARAM_BOOL ? "true" : "1");
    for (const GpuboxParam *const *param = filter->params; *param; param++) {
        if ((*param)->type == GPUBOX_PARAM_CHOICE && !check_param(start, *param, tally, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_filter(const GpuboxFilter *filter, Tally *tally, GError **error)
{
    for (size_t i = 0; i < FORMATS; i++) {
        if (!check_case(filter->name, tally, error))
            return FALSE;
    }
    for (const GpuboxParam *const *param = filter->params; *param; param++) {
        if (!check_param(filter->name, *param, tally, error) ||
            ((*param)->volumetric && !check_volume(filter, *param, tally, error)))
            return FALSE;
    }
    return TRUE;
}

/* The filters that `words` name, or all of them. */
static GPtrArray *choose_filters(char **words, GError **error)
{
    g_autoptr(GPtrArray) filters = g_ptr_array_new();
    const GpuboxFilter *filter;
    for (size_t i = 0; !words[0] && (filter = gpubox_filter_get(i)); i++)
        g_ptr_array_add(filters, (void *)filter);
    for (; *words; words++) {
        filter = gpubox_filter_find(*words, error);
        if (!filter)
            return NULL;
        g_ptr_array_add(filters, (void *)filter);
    }
    return g_steal_pointer(&filters);
}

gboolean gpubox_cli_check(char **words, GError **error)
{
    g_autoptr(GPtrArray) filters = choose_filters(words, error);
    if (!filters)
        return FALSE;
    g_autofree char *gpus = gpubox_describe_cuda(error);
    if (!gpus) {
        g_prefix_error(error, _("there is no GPU to check: "));
        return FALSE;
    }
    g_autofree char *cpu = gpubox_describe_cpu();
    printf("%s\nCPU: %s\n\n", g_strchomp(gpus), cpu);

    int failed = 0;
    for (guint i = 0; i < filters->len; i++) {
        const GpuboxFilter *filter = filters->pdata[i];
        Tally tally = {0};
        if (!check_filter(filter, &tally, error))
            return FALSE;
        if (tally.different > 0)
            printf(_("%s: DIFFERENT in %d of %d cases\n"), filter->name, tally.different,
                   tally.compared);
        else if (tally.compared == 0)
            printf(_("%s: NOT CHECKED, since it refuses every case\n"), filter->name);
        else if (tally.volumes > 0)
            printf(_("%s: the same bytes in %d cases, with volumes in %d\n"), filter->name,
                   tally.compared, tally.volumes);
        else
            printf(_("%s: the same bytes in %d cases\n"), filter->name, tally.compared);
        if (!gpubox_trial_print_times(filter, error))
            return FALSE;
        fflush(stdout);
        failed += tally.different > 0 || tally.compared == 0;
    }
    if (failed > 0)
        g_set_error(
            error, GPUBOX_ERROR, GPUBOX_ERROR_DEVICE,
            _("%d of %u filters failed the check; set GPUBOX_BACKEND=cpu, and please report "
              "this output"),
            failed, filters->len);
    return failed == 0;
}
