/* ImageMagick's options, with the meaning that they have in its version 7, as our filters. */
#include "chain/options.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "filters/common/colour.h"
#include "filters/common/kernel.h"

#define REFUSE(...) (gpubox_fail(o->error, GPUBOX_ERROR_CHAIN, __VA_ARGS__), FALSE)

/* One option on its way to text. */
typedef struct {
    const char *name;
    const char *method, *argument; /* the first is NULL unless it takes two */
    GpuboxArguments numbers;       /* of the argument, for an option that takes numbers */
    GHashTable *settings;
    GString *text;
    GError **error;
} Option;

/* Appends `pattern`, with a double for each # in it, and a text for each $. */
static gboolean say(const Option *o, const char *pattern, ...)
{
    va_list values;
    va_start(values, pattern);
    for (const char *c = pattern; *c; c++) {
        g_autofree char *value = *c == '#'   ? gpubox_number_format(va_arg(values, double))
                                 : *c == '$' ? g_shell_quote(va_arg(values, const char *))
                                             : g_strndup(c, 1);
        g_string_append(o->text, value);
    }
    va_end(values);
    return TRUE;
}

static const char *setting(const Option *o, const char *key)
{
    return g_hash_table_lookup(o->settings, key);
}

static double number(const Option *o, int index, double otherwise)
{
    return gpubox_arguments_get(&o->numbers, index, otherwise);
}

static gboolean has_flag(const Option *o, char flag)
{
    return strchr(o->numbers.flags, flag) != NULL;
}

/* `pairs` ends with NULL. */
static const char *look_up(const char *const *pairs, const char *name)
{
    while (*pairs && !gpubox_name_equal(name, *pairs))
        pairs += 2;
    return *pairs ? pairs[1] : NULL;
}

static gboolean refuse_method(const Option *o, const char *method, const char *const *pairs)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; *pairs; pairs += 2)
        g_ptr_array_add(names, (void *)*pairs);
    g_autofree char *typed = gpubox_text_excerpt(method),
                    *hint = gpubox_text_suggest(method, names);
    return REFUSE(_("gpubox has no '%s %s', which may stand outside the quotes; %s"), o->name,
                  typed, hint);
}

/* An option must not pass over a -define that would change its result. */
static gboolean check_defines(const Option *o, const char *prefix)
{
    GHashTableIter keys;
    g_hash_table_iter_init(&keys, o->settings);
    for (void *key; g_hash_table_iter_next(&keys, &key, NULL);) {
        if (g_str_has_prefix(key, prefix)) {
            g_autofree char *typed = gpubox_text_excerpt(key);
            return REFUSE(_("gpubox's %s cannot follow -define %s; put it outside the quotes"),
                          o->name, typed);
        }
    }
    return TRUE;
}

/* ---- Resampling ---- */

static const char *const resize_filters[] = {
    "Lanczos",  "lanczos",  "Mitchell", "mitchell", "Catrom",   "catrom",   "Triangle",
    "triangle", "Box",      "box",      "Point",    "nearest",  "Hermite",  "hermite",
    "Spline",   "spline",   "Cubic",    "spline",   "Gaussian", "gaussian", "Lanczos2",
    "lanczos2", "Robidoux", "robidoux", NULL};

static gboolean check_filter(Option o, const char *name)
{
    o.name = "-filter";
    return look_up(resize_filters, name) || refuse_method(&o, name, resize_filters);
}

static gboolean set_filter(const Option *o)
{
    g_hash_table_insert(o->settings, g_strdup("filter"), g_strdup(o->argument));
    return check_filter(*o, o->argument);
}

static gboolean set_background(const Option *o)
{
    GpuboxColour colour;
    g_hash_table_insert(o->settings, g_strdup("background"), g_strdup(o->argument));
    if (gpubox_colour_parse(o->argument, &colour, o->error))
        return TRUE;
    g_prefix_error(o->error, "%s: ", o->name);
    return FALSE;
}

static gboolean resize(const Option *o)
{
    const char *filter = setting(o, "filter");
    return check_defines(o, "filter:") && (!filter || check_filter(*o, filter)) &&
           say(o, "resize size=$", o->argument) &&
           (filter || !setting(o, "palette") || say(o, " filter=gentle"));
}

static gboolean scale(const Option *o)
{
    return say(o, "resize size=$ filter=area", o->argument);
}

/* ImageMagick would lay any other filter's curve round a circle, which ours cannot. */
static gboolean check_warp_settings(const Option *o)
{
    const char *filter = setting(o, "filter");
    if (filter && !gpubox_name_equal(filter, "Robidoux"))
        return REFUSE(_("gpubox's %s takes no -filter but Robidoux; put it before the -filter, or "
                        "use rotate or perspective"),
                      o->name);
    return check_defines(o, "filter:") && check_defines(o, "distort:");
}

static gboolean rotate(const Option *o)
{
    const char *colour = setting(o, "background");
    colour = colour ? colour : setting(o, "file-background");
    return (fmod(number(o, 0, 0), 90) == 0 || check_warp_settings(o)) &&
           say(o, "rotate angle=# filter=robidoux edge=background background=$ only=$",
               fmod(number(o, 0, 0), 360), colour ? colour : "white",
               has_flag(o, '>')   ? "wide"
               : has_flag(o, '<') ? "tall"
                                  : "any");
}

/* The arguments are [X,Y] [scale[,scale]] angle [X,Y], and their count says which are there. */
static gboolean distort_srt(const Option *o, const double *v, int count)
{
    if (count < 1 || count > 7)
        return REFUSE(_("-distort SRT takes 1 to 7 numbers"));
    const gboolean has_pivot = count >= 3;
    const double *scales = v + 2 * has_pivot;
    const int scale_count = count == 1 || count == 3 ? 0 : count == 5 || count == 7 ? 2 : 1;
    say(o, "rotate size=keep angle=#", fmod(scales[scale_count], 360));
    if (scale_count > 0)
        say(o, " scale=# scale-y=#", scales[0], scales[scale_count - 1]);
    if (has_pivot)
        say(o, " pivot=#,#", v[0], v[1]);
    else
        say(o, " pivot=50%,50%");
    return count < 6 || say(o, " to=#,#", v[count - 2], v[count - 1]);
}

static gboolean distort_perspective(const Option *o, const double *v, int count)
{
    if (count != 16)
        return REFUSE(_("-distort Perspective takes four pairs of points, in quotes"));
    say(o, "perspective corners=#,#,#,#,#,#,#,#", v[0], v[1], v[4], v[5], v[8], v[9], v[12], v[13]);
    return say(o, " to=#,#,#,#,#,#,#,#", v[2], v[3], v[6], v[7], v[10], v[11], v[14], v[15]);
}

static gboolean distort(const Option *o)
{
    static const char *const methods[] = {
        "SRT", "srt", "ScaleRotateTranslate", "srt", "Perspective", "perspective", NULL};
    const char *method = look_up(methods, o->method), *rest = o->argument;
    if (!method)
        return refuse_method(o, o->method, methods);
    double values[17] = {0};
    int count = 0;
    while (rest && *(rest += strspn(rest, " \t\r\n,")) && count < (int)G_N_ELEMENTS(values))
        rest = gpubox_number_scan(rest, &values[count++]);
    count = rest ? count : 0;
    return check_warp_settings(o) &&
           (*method == 's' ? distort_srt : distort_perspective)(o, values, count) &&
           say(o, " filter=robidoux background=clamp");
}

/* ---- Convolutions ---- */

static gboolean say_bias(const Option *o)
{
    const char *text = setting(o, "convolve:bias");
    GpuboxArguments bias = {0};
    if (text && (!gpubox_arguments_parse(text, &bias) || bias.given[1]))
        return check_defines(o, "convolve:bias");
    const double share = bias.values[0] / (strchr(bias.flags, '%') ? 100 : G_MAXUINT16);
    return share == 0 || say(o, " bias=#", 255 * share);
}

/* What ImageMagick's ! divides a kernel by: its sum's size, or else that of its positive weights.
 */
static gboolean measure_kernel(const Option *o, double *size)
{
    g_autoptr(GPtrArray) grids = gpubox_kernels_parse(o->argument, o->error);
    if (!grids)
        return FALSE;
    const GpuboxKernelGrid *grid = grids->pdata[0];
    double sum = 0, positive = 0;
    for (int32_t i = 0; i < gpubox_grid_count(grid); i++) {
        sum += isnan(grid->cells[i]) ? 0 : grid->cells[i];
        positive += fmax(grid->cells[i], 0);
    }
    *size = fabs(sum) >= 1e-12 ? fabs(sum) : positive;
    return (grids->len == 1 && *size > 0) || check_defines(o, "convolve:scale");
}

/* The settings that change what a kernel gives. */
static gboolean say_scaling(const Option *o, gboolean is_normalized)
{
    const char *text = setting(o, "convolve:scale");
    GpuboxArguments gain = {0};
    double size = 1;
    if (text && (!gpubox_arguments_parse(text, &gain) || gain.given[1] ||
                 gain.flags[strspn(gain.flags, "%!")]))
        return check_defines(o, "convolve:scale");
    if (strchr(gain.flags, '!') && !is_normalized && !measure_kernel(o, &size))
        return FALSE;
    const double factor = gain.given[0] ? gain.values[0] / (strchr(gain.flags, '%') ? 100 : 1) : 1;
    return say(o, " gain=#", factor / size) && say_bias(o);
}

/* Near enough to a Gaussian that the much quicker passes of one give the same picture. Each weight
 * of ImageMagick's is the mean at three places a third of a pixel apart, which adds 2/27 to the
 * variance. */
static gboolean is_plain_blur(const Option *o)
{
    const double radius = number(o, 0, 0), sigma = number(o, 1, 1);
    return sigma >= 1 && (radius <= 0 ? sigma <= 100 : floor(radius) >= 4 * sigma) &&
           !setting(o, "convolve:bias") && !setting(o, "convolve:scale");
}

static gboolean say_blur_kernel(const Option *o)
{
    const double radius = number(o, 0, 0), sigma = number(o, 1, 1);
    return say(o, " kernel=Blur:#x#;Blur:#x#+90", radius, sigma, radius, sigma);
}

static gboolean blur(const Option *o)
{
    if (is_plain_blur(o))
        return say(o, "gaussian sigma=#", sqrt(pow(number(o, 1, 1), 2) + 2.0 / 27));
    return say(o, "convolve alpha=filter") && say_blur_kernel(o) && say_scaling(o, TRUE);
}

static gboolean gaussian_blur(const Option *o)
{
    return say(o, "convolve alpha=filter kernel=Gaussian:#x#", number(o, 0, 0), number(o, 1, 1)) &&
           say_scaling(o, TRUE);
}

static gboolean sharpen(const Option *o)
{
    return say(o, "convolve alpha=filter kernel=Sharpen:#x#", number(o, 0, 0), number(o, 1, 1)) &&
           say_scaling(o, TRUE);
}

/* ImageMagick holds twice the difference against its threshold. */
static gboolean unsharp(const Option *o)
{
    return check_defines(o, "convolve:") &&
           say(o, "unsharp amount=# threshold=# plain=true", number(o, 2, 1),
               MIN(number(o, 3, 0.05) * 255 / 2, 255)) &&
           say_blur_kernel(o);
}

static gboolean convolve(const Option *o)
{
    return say(o, "convolve alpha=filter correlate=true kernel=$", o->argument) &&
           say_scaling(o, TRUE);
}

static gboolean morphology(const Option *o)
{
    static const char *const methods[] = {"Erode",     "erode", "Dilate", "dilate",   "Open",
                                          "open",      "Close", "close",  "Convolve", "false",
                                          "Correlate", "true",  NULL};
    enum { MOST_ROUNDS = 64 };
    g_auto(GStrv) parts = g_strsplit(o->method, ":", 2);
    const char *ours = *parts ? look_up(methods, *parts) : NULL;
    guint64 rounds = 1;
    if (!ours)
        return refuse_method(o, o->method, methods);
    if (parts[1] && !g_ascii_string_to_unsigned(parts[1], 10, 0, MOST_ROUNDS, &rounds, NULL))
        return REFUSE(_("gpubox's -morphology takes 0 to %d iterations"), MOST_ROUNDS);
    if (!check_defines(o, "morphology:"))
        return FALSE;
    if (rounds == 0 || !strchr("tf", *ours))
        return say(o, rounds ? ours : "erode") &&
               say(o, " plain=true iterations=# kernel=$", (double)rounds, o->argument);
    if (rounds > 1 && strchr(o->argument, ';'))
        return REFUSE(
            _("gpubox repeats no list of kernels; write each one as often as it applies"));
    for (guint64 i = 0; i < rounds; i++) {
        say(o, " convolve alpha=filter normalize=false correlate=$ kernel=$", ours, o->argument);
        if (!say_scaling(o, FALSE))
            return FALSE;
    }
    return TRUE;
}

static gboolean motion_blur(const Option *o)
{
    const double sigma = fabs(number(o, 1, 1));
    return say(o, "motion-blur length=# fade=# angle=#",
               sigma == 0 ? 0 : gpubox_arguments_width(number(o, 0, 0), sigma, 1), sigma,
               fmod(number(o, 2, 0), 360));
}

static gboolean rotational_blur(const Option *o)
{
    return say(o, "spin-blur angle=#", fabs(number(o, 0, 0)));
}

/* ---- Windows and tones ---- */

static double window_side(const Option *o, int axis)
{
    return MAX(floor(number(o, axis, number(o, 0, 1))), 1);
}

static gboolean say_statistic(const Option *o, const char *method)
{
    static const char *const methods[] = {"Median", "median", "Minimum",  "erode", "Maximum",
                                          "dilate", "Mean",   "convolve", NULL};
    const char *ours = look_up(methods, method);
    const double width = window_side(o, 0), height = window_side(o, 1);
    if (!ours)
        return refuse_method(o, method, methods);
    say(o, ours);
    if (g_str_equal(ours, "median"))
        return say(o, " plain=true size=#x#", width, height);
    /* An even window's extra pixel is before its centre; but two of these reflect their kernel. */
    const double reflects = !g_str_equal(ours, "erode");
    return say(o, " plain=true kernel=Rectangle:#x#+#+#", width, height,
               floor((width - reflects) / 2), floor((height - reflects) / 2));
}

static gboolean statistic(const Option *o)
{
    return say_statistic(o, o->method);
}

static gboolean median(const Option *o)
{
    return say_statistic(o, "Median");
}

static gboolean lat(const Option *o)
{
    const double share = number(o, 2, 0) / (has_flag(o, '%') ? 100 : G_MAXUINT16);
    return say(o, "threshold plain=true size=#x# offset=#", window_side(o, 0),
               MAX(floor(number(o, 1, 1)), 1), CLAMP(-255 * share, -255, 255) + 0.0);
}

/* In ImageMagick, a limit of 1 leaves the picture alone. */
static gboolean clahe(const Option *o)
{
    const double bins = number(o, 2, 0), limit = number(o, 3, 0);
    say(o, "clahe clip=# bins=#", limit == 1 ? 0 : MIN(limit, 256),
        bins < 2 ? 128 : MIN(floor(bins), 256));
    if (number(o, 0, 0) <= 0 && number(o, 1, 0) <= 0)
        return TRUE;
    say(o, " size=#x#", number(o, 0, number(o, 1, 0)), number(o, 1, number(o, 0, 0)));
    g_string_append(o->text, o->numbers.flags);
    return TRUE;
}

/* ---- The table ---- */

static const struct {
    const char *name;
    gboolean (*translate)(const Option *o);
    const char *example;
    gboolean has_method;
    int numbers;       /* the most that its argument holds; 0 if that is other text */
    const char *flags; /* those that the numbers may have */
    const char *ours;  /* a filter of another name that people try its argument on */
} options[] = {
    {"-resize", resize, .example = "50%", .ours = "shrink"},
    {"-scale", scale, .example = "50%"},
    {"-filter", set_filter, .example = "Lanczos"},
    {"-background", set_background, .example = "white"},
    {"-rotate", rotate, .example = "7", .numbers = 1, .flags = "<>"},
    {"-distort", distort, .example = "SRT 7", .has_method = TRUE},
    {"-blur", blur, .example = "0x3", .numbers = 2, .flags = "", .ours = "gaussian"},
    {"-gaussian-blur", gaussian_blur, .example = "0x3", .numbers = 2, .flags = ""},
    {"-sharpen", sharpen, .example = "0x1", .numbers = 2, .flags = ""},
    {"-unsharp", unsharp, .example = "0x0.75+0.75+0.008", .numbers = 4, .flags = ""},
    {"-convolve", convolve, .example = "1,2,1,2,4,2,1,2,1"},
    {"-morphology", morphology, .example = "Dilate Disk:3", .has_method = TRUE},
    {"-motion-blur", motion_blur, .example = "0x12+30", .numbers = 3, .flags = ""},
    {"-rotational-blur", rotational_blur, .example = "5", .numbers = 1, .flags = ""},
    {"-statistic", statistic, .example = "Median 5x5", .numbers = 2, .flags = "",
     .has_method = TRUE},
    {"-median", median, .example = "5", .numbers = 2, .flags = ""},
    {"-lat", lat, .example = "25x25-5%", .numbers = 3, .flags = "%", .ours = "threshold"},
    {"-clahe", clahe, .example = "25x25%+128+3", .numbers = 4, .flags = "%!<>^@"},
};

/* Our filters that come nearest to the options which we lack. */
static const struct {
    const char *theirs, *ours;
} nearest[] = {
    {"-adaptive-blur", "bilateral"},
    {"-adaptive-resize", "-resize"},
    {"-adaptive-sharpen", "unsharp"},
    {"-bilateral-blur", "bilateral"},
    {"-canny", "canny"},
    {"-deskew", "deskew"},
    {"-despeckle", "median"},
    {"-edge", "sobel"},
    {"-enhance", "bilateral"},
    {"-equalize", "clahe"},
    {"-gaussian", "-gaussian-blur"},
    {"-geometry", "-resize"},
    {"-hough-lines", "hough-lines"},
    {"-local-contrast", "clahe"},
    {"-radial-blur", "-rotational-blur"},
    {"-sample", "resize filter=nearest"},
    {"-selective-blur", "bilateral"},
    {"-thumbnail", "-resize"},
    {"+distort", "rotate"},
};

gboolean gpubox_option_is_named(const char *word)
{
    return (*word == '-' || *word == '+') && g_ascii_isalpha(word[1 + (word[1] == '-')]);
}

static int find_option(const char *name)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(options); i++) {
        if (gpubox_name_equal(name, options[i].name))
            return i;
    }
    return -1;
}

static gboolean refuse_option(const Option *o)
{
    g_autofree char *typed = gpubox_text_excerpt(o->name);
    const char *bare = o->name + strspn(o->name, "+-"), *ours = NULL;
    for (size_t i = 0; !ours && i < G_N_ELEMENTS(nearest); i++)
        ours = gpubox_name_equal(o->name, nearest[i].theirs) ? nearest[i].ours : NULL;
    const GpuboxFilter *own = gpubox_filter_find(bare, NULL);
    /* ImageMagick's -threshold is not ours. */
    if (!ours && own && !gpubox_name_equal(bare, "threshold"))
        return REFUSE(_("'%s' is no option of ImageMagick's; write %s, without the dash"), typed,
                      own->name);
    if (ours)
        return REFUSE(_("gpubox has no %s; its nearest is '%s', or put it outside the quotes"),
                      typed, ours);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        g_ptr_array_add(names, (void *)options[i].name);
    g_autofree char *hint = gpubox_text_suggest(o->name, names);
    return REFUSE(_("gpubox has no %s, which may stand outside the quotes; %s"), typed, hint);
}

static gboolean read_numbers(Option *o, int index)
{
    const int most = options[index].numbers;
    GpuboxArguments *numbers = &o->numbers;
    return most == 0 || (gpubox_arguments_parse(o->argument, numbers) && !numbers->given[most] &&
                         (numbers->given[0] || numbers->given[1]) &&
                         !numbers->flags[strspn(numbers->flags, options[index].flags)]);
}

char *gpubox_option_translate(GpuboxWords *words, GHashTable *settings, GError **error)
{
    g_autofree char *name = gpubox_words_read(words), *method = NULL, *argument = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    Option option = {.name = name, .settings = settings, .text = text, .error = error},
           *o = &option;
    const int index = find_option(name);
    if (index < 0) {
        refuse_option(o);
        return NULL;
    }
    if ((options[index].has_method && !(method = gpubox_words_read_text(words, error))) ||
        !(argument = gpubox_words_read_text(words, error)))
        return NULL;
    o->name = options[index].name;
    o->method = method;
    o->argument = argument;
    if (!*argument || gpubox_option_is_named(argument) || !read_numbers(o, index)) {
        g_autofree char *typed = gpubox_text_excerpt(argument);
        gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("%s cannot take '%s'; it looks like '%s %s'"),
                    o->name, typed, o->name, options[index].example);
        return NULL;
    }
    return options[index].translate(o) ? g_string_free(g_steal_pointer(&text), FALSE) : NULL;
}

const char *gpubox_option_get_default(GHashTable *settings, const GpuboxFilter *filter,
                                      const GpuboxParam *param)
{
    const char *value = g_hash_table_lookup(settings, param->name);
    if (value && g_str_equal(param->name, "filter") && g_str_equal(filter->name, "resize"))
        return look_up(resize_filters, value) ? look_up(resize_filters, value) : value;
    if (g_str_equal(param->name, "aspect"))
        return value;
    return g_str_equal(param->name, "background") && param->type == GPUBOX_PARAM_TEXT ? value
                                                                                      : NULL;
}

char *gpubox_option_suggest(const char *name, const char *argument, const char *next)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(options); i++) {
        if (!gpubox_name_equal(name, options[i].name + 1) &&
            !(options[i].ours && gpubox_name_equal(name, options[i].ours)))
            continue;
        Option option = {.argument = argument};
        if (options[i].has_method && *argument && *next && !gpubox_option_is_named(next)) {
            g_autofree char *method = gpubox_text_excerpt(argument),
                            *last = gpubox_text_excerpt(next);
            g_autofree char *quoted =
                strchr(last, ' ') ? g_strconcat("\"", last, "\"", NULL) : g_strdup(last);
            return g_strjoin(" ", options[i].name, method, quoted, NULL);
        }
        const gboolean fits = *argument && strlen(argument) < 40 && !options[i].has_method &&
                              !g_ascii_isalpha(argument[g_ascii_tolower(*argument) == 'x']) &&
                              read_numbers(&option, i);
        g_autofree char *typed = gpubox_text_excerpt(argument);
        return g_strconcat(options[i].name, " ", fits ? typed : options[i].example, NULL);
    }
    return NULL;
}

char *gpubox_option_list(void)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        g_string_append_printf(text, "%s%s", i ? " " : "", options[i].name);
    return g_string_free(text, FALSE);
}
