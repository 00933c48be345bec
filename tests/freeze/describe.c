/* Prints what the library says of its filters and settings, a fact a line, and samples of its
 * results for interface.py to take the keys from. */
#include <gpubox/gpubox.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SIDE = 96 };

static void print_param(const GpuboxFilter *filter, const GpuboxParam *param, int place)
{
    g_autofree char *name = g_strdup_printf("param %s %s", filter->name, param->name);
    printf("%s place=%d type=%d unit=%d volumetric=%d default=", name, place, param->type,
           param->unit, param->volumetric);
    if (param->follows || param->automatic)
        puts(param->follows ? param->follows : "automatic");
    else if (param->type == GPUBOX_PARAM_TEXT)
        puts(param->initial_text);
    else
        printf("%.15g\n", param->initial);
    if (param->type == GPUBOX_PARAM_INT || param->type == GPUBOX_PARAM_REAL)
        printf("%s range %.15g %.15g\n", name, param->min, param->max);
    for (int i = 0; param->choices && param->choices[i].name; i++)
        printf("%s choice %d %s\n", name, i, param->choices[i].name);
}

/* A disc above a slanted bar. */
static uint8_t *paint(int shift)
{
    uint8_t *pixels = g_malloc(SIDE * SIDE);
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++)
            pixels[y * SIDE + x] =
                hypot(x - 48 - shift, y - 32) < 20 || fabs(y - 0.1 * x - 72) < 3 ? 220 : 30;
    }
    return pixels;
}

static void print_result(const char *text)
{
    const GpuboxFormat format = {.width = SIDE, .height = SIDE, .channels = 1};
    g_autofree uint8_t *first = paint(0);
    g_autofree uint8_t *second = paint(1);
    static uint8_t results[2][SIDE * SIDE];
    const GpuboxImage inputs[] = {{format, .pixels = first}, {format, .pixels = second}};
    const GpuboxImage outputs[] = {{format, .pixels = results[0]}, {format, .pixels = results[1]}};

    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, &error);
    g_autoptr(GpuboxJob) job = chain ? gpubox_job_new(chain, NULL, inputs, 2, &error) : NULL;
    if (!job || !gpubox_job_run(job, outputs, 2, &error))
        g_error("%s: %s", text, error->message);
    g_autofree char *line = g_strescape(gpubox_job_get_result(job, 1), NULL);
    printf("sample %s\t%s\n", text, line);
}

/* In each format, and with each switch turned on, since those may add keys. */
static void print_results(const GpuboxFilter *filter, const GpuboxChoice *formats)
{
    for (; formats->name; formats++) {
        g_autofree char *plain = g_strdup_printf("%s format=%s", filter->name, formats->name);
        print_result(plain);
        for (const GpuboxParam *const *rest = filter->params; *rest; rest++) {
            const GpuboxParam *param = *rest;
            g_autofree char *text = g_strdup_printf("%s %s=true", plain, param->name);
            if (param->type == GPUBOX_PARAM_BOOL && param->initial == 0 && !param->volumetric)
                print_result(text);
        }
    }
}

/* Settings have no table, but a refusal lists the words that would do. */
static GStrv list_words(const char *key)
{
    static const char lead[] = "choose from: ";
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_autoptr(GError) error = NULL;
    g_assert_false(gpubox_settings_set(settings, key, "?????????", &error));
    const char *list = strstr(error->message, lead);
    return g_strsplit(list ? list + strlen(lead) : "", ", ", -1);
}

static void print_settings(void)
{
    g_auto(GStrv) keys = list_words("?????????");
    for (char **key = keys; *key; key++) {
        g_auto(GStrv) choices = list_words(*key);
        printf("setting %s\n", *key);
        for (char **choice = choices; *choice; choice++)
            printf("setting %s choice %s\n", *key, *choice);
    }
}

int main(void)
{
    const GpuboxFilter *filter;
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++) {
        printf("filter %s flags=%d\n", filter->name, filter->flags);
        for (int p = 0; filter->params[p]; p++) {
            print_param(filter, filter->params[p], p);
            if (g_str_equal(filter->params[p]->name, "format"))
                print_results(filter, filter->params[p]->choices);
        }
    }
    print_settings();
    return 0;
}
