/* Two builds give the same bytes, as for x86 and for Arm, or from two compilers. With
 * GPUBOX_TEST_RECORD set, this writes digests of each filter's pictures, findings and fields to the
 * file $GPUBOX_TEST_DIGESTS. Otherwise it must come to the same ones.
 *
 * The cases must not differ themselves. So they take nothing from the maths library, and no
 * expression draws two random numbers, whose order would be the compiler's choice. */
#include "harness/examples.h"
#include "harness/machine.h"
#include "harness/picture.h"
#include "harness/random.h"

#include <float.h>
#include <math.h>

enum { CASES = 12, MOST_PICTURES = 4 };

typedef struct {
    const GpuboxFilter *filter;
    GpuboxSample sample;
} Subject;

static GKeyFile *record;
static gboolean is_recording;

/* A tilted sheet on a dark desk, with rows of words and a disc, so that every finder finds
 * something. */
static double shade(double x, double y)
{
    const double across = x + 0.06 * y, down = y - 0.06 * x;
    if (across < 16 || across > 128 || down < 8 || down > 92)
        return 0.1 + x / 2000;
    if ((x - 96) * (x - 96) + (y - 68) * (y - 68) < 17 * 17)
        return 0.3;
    const int row = (int)down / 9, word = (int)(across + 23 * row * row);
    const gboolean is_text =
        across > 24 && across < (down < 44 ? 120 : 72) && down > 17 && down < 84;
    return is_text && (int)down % 9 < 4 && word % 19 < 14 && word % 5 < 4 ? 0.2 : 0.85;
}

static Picture *draw(GpuboxFormat format, int shift, gboolean is_wild)
{
    static const float wild[] = {NAN,     -NAN,  INFINITY,     -INFINITY,
                                 FLT_MAX, -3e9f, FLT_TRUE_MIN, -0.0f};
    Picture *picture = picture_new(format);
    FOR_EACH_SAMPLE (format, x, y, c) {
        double value = shade((double)x + 1.5 * shift, (double)y - shift) * (1 - 0.04 * c);
        value += random_real(0, 0.06);
        if (format_is_alpha(&format, c))
            value = CLAMP(2 * value - 0.3, 0, 1);
        picture_set(picture, x, y, c, value * format_get_range(&format));
        if (is_wild && random_one_in(2000))
            ((float *)picture_at(picture, x, y))[c] = RANDOM_PICK(wild);
    }
    return picture;
}

static GpuboxFormat choose_format(GpuboxSample sample, int index)
{
    const int width = random_int(138, 153), height = random_int(102, 109);
    const GpuboxModel model = index == 0 ? GPUBOX_MODEL_RGB : random_int(0, GPUBOX_MODEL_CMYK);
    GpuboxFormat format = format_make(width, height, sample, model, index % 2);
    format.linear = random_one_in(6);
    if (sample == GPUBOX_SAMPLE_F32 && random_one_in(2))
        format.range = 65535;
    return format;
}

static void append_param(GString *text, const GpuboxParam *param)
{
    g_string_append_printf(text, " %s=", param->name);
    if (param->type == GPUBOX_PARAM_CHOICE) {
        int count = 0;
        while (param->choices[count].name)
            count++;
        g_string_append(text, param->choices[random_int(0, count - 1)].name);
    } else if (param->type == GPUBOX_PARAM_BOOL) {
        g_string_append(text, param->initial != 0 ? "false" : "true");
    } else if (param->type == GPUBOX_PARAM_TEXT) {
        g_string_append_printf(text, "\"%s\"", param->example);
    } else {
        /* Mostly small, as the pictures are. Filters change their method as a radius grows. */
        const double share = random_real(0, 0.9);
        const double value =
            param->slider_min + share * share * share * (param->slider_max - param->slider_min);
        g_string_append_printf(text, "%.6g", param->type == GPUBOX_PARAM_INT ? ceil(value) : value);
    }
}

/* The first two cases are the filter as most people use it. */
static char *choose_chain(const GpuboxFilter *filter, int index)
{
    if (index < 2)
        return example_chain(filter);
    GString *text = g_string_new(filter->name);
    for (const GpuboxParam *const *param = filter->params; *param; param++) {
        if (!g_str_equal((*param)->name, "iterations") &&
            random_int(0, param == filter->params ? 0 : 2) == 0)
            append_param(text, *param);
    }
    return g_string_free(text, FALSE);
}

static void append_digest(GString *text, const char *name, const void *bytes, size_t size)
{
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_MD5, bytes, size);
    g_string_append_printf(text, " %s=%s", name, digest);
}

static void append_outputs(GString *text, const GpuboxJob *job, GPtrArray *outputs)
{
    for (guint i = 0; i < outputs->len; i++) {
        const Picture *output = outputs->pdata[i];
        if (output)
            append_digest(text, "pixels", output->storage, output->storage_size);
        const GpuboxField *field = gpubox_job_get_field(job, i);
        if (field)
            append_digest(text, "field", field->vectors,
                          field->width * field->height * field->components * sizeof(float));
        const double *matrix = gpubox_job_get_matrix(job, i);
        if (matrix)
            append_digest(text, "matrix", matrix, 9 * sizeof *matrix);
        size_t count = 0;
        const GpuboxShape *shapes = gpubox_job_get_shapes(job, i, &count);
        if (count)
            append_digest(text, "shapes", shapes, count * sizeof *shapes);
        if (gpubox_job_get_result(job, i))
            g_string_append_printf(text, " result=%s", gpubox_job_get_result(job, i));
    }
}

/* Appends the digests of the inputs, and then of all that the chain makes of them. */
static gboolean run_case(GString *text, const char *chain_text, GpuboxFormat format,
                         gboolean is_wild, GError **error)
{
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(chain_text, error);
    /* Every iteration runs the same code. */
    if (!chain || !gpubox_chain_set_default(chain, "iterations", "3", error))
        return FALSE;
    const gboolean takes_pair =
        (gpubox_chain_get_flags(chain) & (GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_MERGES)) != 0;
    const int count = gpubox_chain_is_volume(chain) ? MOST_PICTURES : 1 + takes_pair;

    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)picture_free);
    GpuboxImage images[MOST_PICTURES] = {0};
    for (int i = 0; i < count; i++) {
        Picture *input = draw(format, i, is_wild);
        g_ptr_array_add(inputs, input);
        images[i] = picture_as_image(input);
        append_digest(text, "input", input->storage, input->storage_size);
    }
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_assert_true(gpubox_settings_set(settings, "backend", "cpu", NULL));
    g_autoptr(GpuboxJob) job = gpubox_job_new(chain, settings, images, count, error);
    if (!job || !gpubox_job_fit(job, error))
        return FALSE;
    gpubox_job_keep_fields(job, TRUE);

    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)picture_free);
    for (int i = 0; i < count; i++) {
        const GpuboxFormat *wanted = gpubox_job_get_output_format(job, i);
        Picture *output = wanted ? picture_new(*wanted) : NULL;
        g_ptr_array_add(outputs, output);
        images[i] = output ? picture_as_image(output) : (GpuboxImage){0};
    }
    if (!gpubox_job_run(job, images, count, error))
        return FALSE;
    append_outputs(text, job, outputs);
    return TRUE;
}

static void record_or_compare(int index, const char *actual)
{
    g_autofree char *key = g_strdup_printf("%d", index);
    if (is_recording) {
        g_key_file_set_string(record, g_test_get_path(), key, actual);
        return;
    }
    g_autofree char *expected = g_key_file_get_string(record, g_test_get_path(), key, NULL);
    if (g_strcmp0(actual, expected) != 0) {
        g_test_message("recorded: %s\nhere:     %s", expected ? expected : "nothing", actual);
        g_test_fail();
    }
}

static void test_filter(const void *data)
{
    const Subject *subject = data;
    int filtered = 0;
    FOR_RANDOM_CASES (CASES) {
        const GpuboxFormat format = choose_format(subject->sample, case_);
        const gboolean is_wild = subject->sample == GPUBOX_SAMPLE_F32 && case_ % 3 == 2;
        g_autofree char *chain = choose_chain(subject->filter, case_);
        g_autofree char *described = format_describe(&format);
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "%s on %s%s:", chain, described, is_wild ? ", wild" : "");

        /* Values may clash with each other or with the format. Both builds must then say so. */
        g_autoptr(GError) error = NULL;
        if (run_case(text, chain, format, is_wild, &error))
            filtered++;
        else
            g_string_append_printf(text, " refused: %s", error->message);
        record_or_compare(case_, text->str);
    }
    g_assert_cmpint(filtered, >, 0);
}

static char *describe_build(void)
{
    g_autofree char *cpu = gpubox_describe_cpu();
    return g_strdup_printf("%s, compiler %s", cpu, __VERSION__);
}

static void test_builds_differ(void)
{
    g_autofree char *own = describe_build();
    g_autofree char *other = g_key_file_get_string(record, "record", "build", NULL);
    g_test_message("%s here, and %s recorded", own, other);
    g_assert_nonnull(other);
    g_assert_cmpstr(own, !=, other);
}

int main(int argc, char **argv)
{
    static const char *const samples[] = {"u8", "u16", "f32"};
    machine_init(&argc, &argv);
    const char *file = g_getenv("GPUBOX_TEST_DIGESTS");
    if (!file)
        g_error("GPUBOX_TEST_DIGESTS must name a file");
    is_recording = g_getenv("GPUBOX_TEST_RECORD") != NULL;
    record = g_key_file_new();
    g_autoptr(GError) error = NULL;
    if (is_recording) {
        g_autofree char *build = describe_build();
        g_key_file_set_string(record, "record", "build", build);
    } else {
        g_key_file_load_from_file(record, file, G_KEY_FILE_NONE, &error);
        g_assert_no_error(error);
        g_test_add_func("/digests/builds-differ", test_builds_differ);
    }

    const GpuboxFilter *filter = NULL;
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++) {
        for (GpuboxSample sample = 0; sample < G_N_ELEMENTS(samples); sample++) {
            const Subject subject = {filter, sample};
            g_autofree char *path =
                g_strdup_printf("/digests/%s/%s", filter->name, samples[sample]);
            g_test_add_data_func_full(path, g_memdup2(&subject, sizeof subject), test_filter,
                                      g_free);
        }
    }
    const int status = g_test_run();
    if (is_recording)
        g_key_file_save_to_file(record, file, &error);
    g_assert_no_error(error);
    return status;
}
