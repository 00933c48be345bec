/* The `gpubox` command. Exits with 0 on success, 1 on failure, and 2 for a mistake in its use. */
#include "commands.h"
#include "options.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *name, *arguments, *summary;
    unsigned max_words;
    gboolean (*run)(char **words, GError **error);
} Command;

static void print_usage(FILE *stream);

static gboolean print_help(const GpuboxFilter *filter)
{
    g_autofree char *text = gpubox_filter_format_help(filter);
    fputs(text, stdout);
    return TRUE;
}

static gboolean run_list(G_GNUC_UNUSED char **words, G_GNUC_UNUSED GError **error)
{
    return print_help(NULL);
}

static gboolean run_help(char **words, GError **error)
{
    if (!words[0]) {
        print_usage(stdout);
        return TRUE;
    }
    if (g_str_equal(words[0], "run")) {
        gpubox_options_print_help();
        return TRUE;
    }
    const GpuboxFilter *filter = gpubox_filter_find(words[0], error);
    return filter && print_help(filter);
}

static gboolean run_version(G_GNUC_UNUSED char **words, G_GNUC_UNUSED GError **error)
{
    printf("gpubox %s\n", gpubox_version());
    return TRUE;
}

static const Command commands[] = {
    {"run", "CHAIN INPUT...", N_("filter files and folders; see gpubox run --help"), G_MAXUINT,
     gpubox_cli_run},
    {"list", "", N_("list the filters"), 0, run_list},
    {"help", "[FILTER]", N_("describe a filter and its parameters"), 1, run_help},
    {"info", "", N_("show the CPU, the GPUs, and which programs can use gpubox"), 0,
     gpubox_cli_info},
    {"check", "[FILTER...]", N_("compare the GPU's bytes with the CPU's"), G_MAXUINT,
     gpubox_cli_check},
    {"reference", "", N_("print the reference of all filters, in Markdown"), 0,
     gpubox_cli_reference},
    {"version", "", N_("print the version"), 0, run_version},
};

static void print_usage(FILE *stream)
{
    fputs(_("Usage: gpubox COMMAND\n\n"), stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *form = g_strjoin(" ", commands[i].name, commands[i].arguments, NULL);
        fprintf(stream, "  %-20s%s\n", form, _(commands[i].summary));
    }
    fputs(_("\nTo filter a picture: magick in.png -process 'gpubox gaussian sigma=3' out.png\n"),
          stream);
}

static const Command *find_command(const char *name)
{
    if (g_str_equal(name, "--help") || g_str_equal(name, "-h"))
        name = "help";
    else if (g_str_equal(name, "--version"))
        name = "version";
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(name, commands[i].name))
            return &commands[i];
    }
    return NULL;
}

int main(int argc, char **argv)
{
    /* Only the language: numbers keep the decimal point that a chain needs. */
    (void)setlocale(LC_MESSAGES, "");

    const Command *command = argc > 1 ? find_command(argv[1]) : NULL;
    if (!command || g_strv_length(argv + 2) > command->max_words) {
        if (command)
            fprintf(stderr, _("gpubox: too many arguments for %s\n\n"), command->name);
        else if (argc > 1)
            fprintf(stderr, _("gpubox: unknown command \"%s\"\n\n"), argv[1]);
        print_usage(stderr);
        return GPUBOX_EXIT_USAGE;
    }

    g_autoptr(GError) error = NULL;
    gboolean succeeded = command->run(argv + 2, &error);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, _("gpubox: cannot write the output: %s\n"), g_strerror(errno));
        return EXIT_FAILURE;
    }
    if (succeeded)
        return EXIT_SUCCESS;
    fprintf(stderr, "gpubox: %s\n", error->message);
    return error->domain == G_OPTION_ERROR ? GPUBOX_EXIT_USAGE : EXIT_FAILURE;
}
