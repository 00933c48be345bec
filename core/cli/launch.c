/* `gpubox run` hands over to the program in run/, which is built for each variant of ImageMagick.
 * The rest of `gpubox` therefore works without ImageMagick. */
#include "commands.h"
#include "options.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "gpubox-run-"

/* Finds the programs from our own place, so that an installation may be moved. */
static gboolean find_programs(gboolean hdri, glob_t *found)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    if (!self)
        return FALSE;
    g_autofree char *folder = g_path_get_dirname(self);
    g_autoptr(GRegex) wild = g_regex_new("[][*?\\\\]", G_REGEX_RAW, 0, NULL);
    g_autofree char *quoted = g_regex_replace(wild, folder, -1, 0, "\\\\\\0", 0, NULL);
    /* The first place is the build tree's. */
    g_autofree char *pattern = g_strconcat(quoted, "/{run," GPUBOX_RUN_FOLDER "}/" PREFIX,
                                           hdri ? "?.Q*HDRI" : "?.Q{8,16}{HDRI,}", NULL);
    return glob(pattern, GLOB_BRACE, NULL, found) == 0;
}

/* The variant of the user's own `magick`, such as 7.Q16HDRI, or NULL. */
static char *name_usual_variant(gboolean hdri)
{
    g_autofree char *banner = NULL;
    g_autofree char *ignored = NULL;
    if (!g_spawn_command_line_sync("magick -version", &banner, &ignored, NULL, NULL) &&
        !g_spawn_command_line_sync("convert -version", &banner, &ignored, NULL, NULL))
        return NULL;
    g_autoptr(GRegex) regex = g_regex_new("ImageMagick (\\d)\\..* (Q\\d+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, banner, 0, &match))
        return NULL;
    return g_match_info_expand_references(
        match, hdri || strstr(banner, "HDRI") ? PREFIX "\\1.\\2HDRI" : PREFIX "\\1.\\2", NULL);
}

/* Results are to equal those of the user's `magick`. Failing that, the last is the most usual. */
static char *choose_program(gboolean hdri)
{
    glob_t found;
    if (!find_programs(hdri, &found))
        return NULL;
    g_autofree char *usual = found.gl_pathc > 1 ? name_usual_variant(hdri) : NULL;
    size_t index = 0;
    while (index + 1 < found.gl_pathc && !(usual && g_str_has_suffix(found.gl_pathv[index], usual)))
        index++;
    char *program = g_strdup(found.gl_pathv[index]);
    globfree(&found);
    return program;
}

gboolean gpubox_cli_run(char **words, GError **error)
{
    g_autoptr(GpuboxOptions) options = gpubox_options_parse(words, error);
    if (!options)
        return FALSE;
    if (options->help) {
        gpubox_options_print_help();
        return TRUE;
    }

    g_autofree char *program = choose_program(options->hdri);
    if (!program) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                    _("run reads and writes files through ImageMagick. Install the package "
                      "gpubox-imagemagick; or install ImageMagick's development files (on Debian, "
                      "%s), and build gpubox again"),
                    options->hdri ? "libmagickcore-7.q16hdri-dev" : "libmagickcore-dev");
        return FALSE;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    for (; *words; words++)
        g_strv_builder_add(builder, *words);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    /* With small pages, a third of the time goes on first touching the coders' buffers. */
    g_setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", FALSE);
    execv(program, command);
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "%s: %s", program, g_strerror(errno));
    return FALSE;
}
