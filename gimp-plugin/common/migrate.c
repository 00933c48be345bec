#include "migrate.h"

#include <string.h>

#include "call.h"
#include "defaults.h"

/* Every fixed default that version 1 had in GIMP, whether or not it has changed since. A parameter
 * that is added later belongs here too, if its default changes what the filter did. */
static const struct {
    const char *filter;
    const char *settings;
} first_defaults[] = {
    {"add", "value=0"},
    {"bilateral", "sigma=3 range=25 edge=clamp light=linear"},
    {"box", "radius=2 edge=clamp light=linear"},
    {"canny", "sigma=1.4 edge=clamp paper=false"},
    {"demons", "sigma=2 update-sigma=0 match=local variant=symmetric output=warped format=json "
               "interpolation=linear spacing-z=1 grid-spacing=16 robust=false"},
    {"deskew",
     "max-angle=45 min-confidence=0.5 format=json min-angle=0.1 background=white size=keep"},
    {"gaussian", "sigma=2 kernel=sampled max-error=0.01 max-radius=32 edge=clamp light=linear"},
    {"hough-circles", "min-score=0.7 count=10000 output=overlay format=json"},
    {"hough-lines",
     "count=500 rho-step=1 refine=true segments=false output=overlay format=json edges=auto"},
    {"median", "radius=1 percentile=50 edge=clamp plain=true"},
    {"shrink", "factor=2 light=linear"},
    {"sobel", "output=magnitude gain=1 edge=clamp paper=false"},
    {"threshold", "radius=15 offset=12.75 channels=together edge=clamp paper=false"},
    {"unsharp", "sigma=2 amount=1 threshold=0 edge=clamp light=linear"},
};

static void set_step_defaults(GpuboxChain *chain, size_t index, const char *settings)
{
    g_auto(GStrv) words = g_strsplit_set(settings, " =", 0);

    for (char **word = words; *word; word += 2)
        gpubox_chain_set_step_default(chain, index, word[0], word[1], NULL);
}

/* Version 1 took empty text for `box`, and `unsharp 2 threshold 5`, which is now refused as
 * ambiguous, for two filters. */
static GpuboxChain *parse_as_first(const char *text)
{
    g_autoptr(GRegex) bare =
        g_regex_new("\\bthreshold\\K[\\s,;\"']+(?=[+.\\d])", G_REGEX_CASELESS, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(bare, text, -1, 0, " radius=", 0, NULL);
    GpuboxChain *chain = plain ? gpubox_chain_parse(plain, NULL) : NULL;

    for (size_t i = 0; chain && i < gpubox_chain_get_length(chain); i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(first_defaults); k++) {
            if (strcmp(first_defaults[k].filter, gpubox_chain_get_filter(chain, i)->name) == 0)
                set_step_defaults(chain, i, first_defaults[k].settings);
        }
    }
    return chain;
}

static gboolean means_the_same(const char *text, const char *spelled_out)
{
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, NULL);
    g_autofree char *present =
        chain && gpubox_defaults_apply(chain, NULL) ? gpubox_chain_to_string(chain) : NULL;

    return !gpubox_chain_text_is_empty(text) && g_strcmp0(present, spelled_out) == 0;
}

char *gpubox_migrate_chain(const char *text, int version)
{
    g_autoptr(GpuboxChain) chain =
        version == GPUBOX_FIRST_CHAIN_VERSION && g_utf8_validate(text, -1, NULL)
            ? parse_as_first(text)
            : NULL;
    g_autofree char *spelled_out = chain ? gpubox_chain_to_string(chain) : NULL;

    return g_strdup(spelled_out && !means_the_same(text, spelled_out) ? spelled_out : text);
}

/* The parameter that a filter has gained since version 1, and whose other value gives what it did.
 */
static int find_gained(const GpuboxFilter *filter)
{
    const char *name = strcmp(filter->name, "median") == 0 ? "plain" : "paper";

    for (int i = 0; filter->params[i]; i++) {
        if (strcmp(filter->params[i]->name, name) == 0)
            return i;
    }
    return -1;
}

gboolean gpubox_migrate_is_needed(const GpuboxFilter *command)
{
    return command == &gpubox_chain_command || find_gained(command) >= 0;
}

char *gpubox_migrate_call(const GpuboxCall *call, int version)
{
    g_autofree char *text = gpubox_call_to_string(call);
    int gained = find_gained(call->command);
    g_autofree double *values = NULL;
    GpuboxCall old = *call;

    if (call->command == &gpubox_chain_command)
        return gpubox_migrate_chain(text, version);
    if (gained < 0 || version != GPUBOX_FIRST_CHAIN_VERSION)
        return g_steal_pointer(&text);
    old.values = values =
        g_memdup2(call->values, gpubox_command_count_params(call->command) * sizeof *values);
    values[gained] = call->command->params[gained]->initial == 0;
    g_autofree char *kept = gpubox_call_to_string(&old);
    return gpubox_migrate_chain(kept, version);
}
