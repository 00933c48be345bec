/* `gpubox info`: this machine's devices, and whether each host on the PATH can use gpubox.
 *
 * Hosts are run and asked, since only they know their search paths and policies. */
#include "commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* GIMP's first start takes some seconds, and a batch that fails can hang. */
enum { PATIENCE_SECONDS = 60 };

static void set_alarm(G_GNUC_UNUSED void *data)
{
    alarm(PATIENCE_SECONDS);
}

/* All that a command prints on both streams, or why it could not start. */
static char *ask(const char *const *command)
{
    g_autofree char *out = NULL;
    g_autofree char *err = NULL;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LANGUAGE", "C", TRUE);
    if (!g_spawn_sync(NULL, (char **)command, environment, G_SPAWN_DEFAULT, set_alarm, NULL, &out,
                      &err, NULL, &error))
        return g_strdup(error->message);
    g_autofree char *both = g_strconcat(out, err, NULL);
    return g_utf8_make_valid(both, -1);
}

#define ASK(...) ask((const char *const[]){__VA_ARGS__, NULL})

/* The first group of the first match, or NULL. */
static char *extract(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static void print_verdict(const char *name, const char *program, gboolean ready)
{
    printf("  %s (%s): %s\n", name, program, ready ? _("ready") : _("NOT READY"));
}

static void advise_install(const char *package, const char *development)
{
    printf(_("    Install the package %s from scripts/build-debs. Or install the\n"
             "    development files (on Debian, %s), and build gpubox again:\n"
             "    meson setup --reconfigure build && sudo meson install -C build\n"),
           package, development);
}

/* ---- ImageMagick ---- */

static void advise_magick(const char *program, const char *banner, const char *answer)
{
    g_autofree char *complaint = extract("^\\S+: (.*?)(?: @ \\w+/.*)?$", answer);
    if (complaint)
        printf(_("    It says: %s\n"), complaint);

    if (!strstr(banner, "Modules")) {
        puts(_("    It cannot load filters. Use an ImageMagick configured --with-modules."));
        return;
    }
    if (strstr(answer, "security policy")) {
        puts(_("    Allow the \"filter\" domain in its policy.xml, which -list policy names."));
        return;
    }
    g_autofree char *configuration = ASK(program, "-list", "configure");
    g_autofree char *folder = extract("^FILTER_PATH\\s+(.*)$", configuration);
    if (folder)
        printf(_("    It looks for gpubox.la in %s\n"), folder);
    static const char *const variables[] = {"MAGICK_CODER_FILTER_PATH",
                                            "MAGICK_FILTER_MODULE_PATH"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        if (g_getenv(variables[i]))
            printf(_("    %s may send it to %s instead\n"), variables[i], g_getenv(variables[i]));
    }
    g_autofree char *major = extract("ImageMagick (\\d+)", banner);
    g_autofree char *depth = extract(" Q(\\d+)", banner);
    g_autofree char *package = g_strdup_printf("libmagickcore-%s.q%s%s-dev", major, depth,
                                               strstr(banner, "HDRI") ? "hdri" : "");
    advise_install("gpubox-imagemagick", package);
}

static gboolean probe_magick(const char *program)
{
    g_autofree char *banner = ASK(program, "-version");
    g_autofree char *release = extract("(ImageMagick \\d\\S* .*?Q\\d+)", banner);
    if (!release)
        return FALSE;
    g_autofree char *name = g_strconcat(release, strstr(banner, "HDRI") ? " HDRI" : "", NULL);

    g_autofree char *answer = ASK(program, "xc:", "-process", "gpubox help", "null:");
    g_autofree char *filters = gpubox_filter_format_help(NULL);
    gboolean ready = strstr(answer, filters) != NULL;
    print_verdict(name, program, ready);
    if (!ready)
        advise_magick(program, banner, answer);
    return TRUE;
}

/* ---- GIMP and GEGL ---- */

/* Reports which filters have no line "gpubox:NAME" in `answer`. */
static void judge_list(const char *name, const char *program, const char *answer,
                       const char *package)
{
    g_autoptr(GString) missing = g_string_new(NULL);
    const GpuboxFilter *filter;
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++) {
        g_autofree char *line = g_strconcat("gpubox:", filter->name, "\n", NULL);
        if (!strstr(answer, line))
            g_string_append_printf(missing, " %s", filter->name);
    }
    print_verdict(name, program, missing->len == 0);
    if (missing->len > 0) {
        printf(_("    It lacks:%s\n"), missing->str);
        advise_install("gpubox-gimp", package);
    }
}

static gboolean probe_gimp(const char *program)
{
    g_autofree char *banner = ASK(program, "--version");
    g_autofree char *version = extract("version (\\d[\\d.]*)", banner);
    if (!version)
        return FALSE;
    g_autofree char *name = g_strconcat("GIMP ", version, NULL);
    gboolean old = g_str_has_prefix(version, "2.");

    g_autoptr(GString) script = g_string_new("(begin");
    const GpuboxFilter *filter;
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++)
        g_string_append_printf(script,
                               " (if (defined? 'plug-in-gpubox-%s) (gimp-message \"gpubox:%s\"))",
                               filter->name, filter->name);
    g_string_append_c(script, ')');
    g_autofree char *answer =
        ASK(program, "-i", "-d", "-f", "--batch-interpreter=plug-in-script-fu-eval", "-b",
            script->str, old ? "--batch=(gimp-quit 0)" : "--quit");
    judge_list(name, program, answer, old ? "libgimp2.0-dev" : "libgimp-3.0-dev");
    return TRUE;
}

static gboolean probe_gegl(const char *program)
{
    g_autofree char *answer = ASK(program, "--list-all");
    /* The module knows which filters suit an operation, and registers the chain after them. */
    gboolean ready = strstr(answer, "gpubox:chain\n") != NULL;
    print_verdict("GEGL", program, ready);
    if (!ready)
        advise_install("gpubox-gimp", "libgegl-dev");
    return TRUE;
}

/* ---- The report ---- */

/* A probe returns FALSE if the program is something else by the same name. */
static const struct {
    const char *name;
    gboolean (*probe)(const char *program);
    const char *programs[8]; /* Debian installs each variant of ImageMagick under its own name */
} hosts[] = {
    {"ImageMagick",
     probe_magick,
     {"magick", "convert", "magick-im7.q16", "magick-im7.q16hdri", "convert-im6.q16",
      "convert-im6.q16hdri"}},
    {"GIMP", probe_gimp, {"gimp-console"}},
    {"GEGL", probe_gegl, {"gegl"}},
};

static void print_hosts(void)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    puts("Hosts:");
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        gboolean found = FALSE;
        for (const char *const *name = hosts[i].programs; *name; name++) {
            fflush(stdout);
            g_autofree char *program = g_find_program_in_path(*name);
            char *file = program ? realpath(program, NULL) : NULL;
            if (file && g_hash_table_add(seen, file))
                found |= hosts[i].probe(program);
        }
        if (!found)
            printf(_("  %s: not on the PATH\n"), hosts[i].name);
    }
}

gboolean gpubox_cli_info(G_GNUC_UNUSED char **words, G_GNUC_UNUSED GError **error)
{
    const GpuboxFilter *filter;
    printf(_("gpubox %s\nFilters:"), gpubox_version());
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++)
        printf(" %s", filter->name);

    g_autofree char *cpu = gpubox_describe_cpu();
    printf("\nCPU: %s\n", cpu);

    g_autoptr(GError) absence = NULL;
    g_autofree char *gpus = gpubox_describe_cuda(&absence);
    if (gpus) {
        g_auto(GStrv) lines = g_strsplit(g_strchomp(gpus), "\n", -1);
        puts("GPU:");
        for (char **line = lines; *line; line++)
            printf("  %s\n", *line);
    } else {
        printf(_("GPU: none, so filters run on the CPU: %s\n"), absence->message);
    }
    print_hosts();
    return TRUE;
}
