#include "fields.h"

#include "fieldfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    size_t first, depth; /* the pictures whose fields it holds */
    char *name;          /* as the user knows it */
    char *path;          /* absolute, with links followed */
    char *draft;         /* a temporary file beside it, while that exists */
} File;

struct GpuboxFields {
    const GpuboxFieldFormat *format;
    GArray *files;
};

static void drop_draft(File *file)
{
    if (file->draft)
        unlink(file->draft);
    g_clear_pointer(&file->draft, g_free);
}

static void clear_file(void *data)
{
    File *file = data;
    drop_draft(file);
    g_free(file->name);
    g_free(file->path);
}

void gpubox_fields_free(GpuboxFields *fields)
{
    g_array_unref(fields->files);
    g_free(fields);
}

static gboolean refuse(const char *name, const char *reason, GError **error)
{
    g_autofree char *shown = g_filename_display_name(name);
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_SETTING, _("cannot write the field to '%s': %s"),
                shown, reason);
    return FALSE;
}

static gboolean refuse_with_errno(const File *file, GError **error)
{
    return refuse(file->name, g_strerror(errno), error);
}

/* ---- Naming ---- */

/* Replaces %d, and %03d and the like, with `number`, and %% with %. All else is plain text. */
static char *fill_pattern(const char *pattern, size_t number)
{
    GString *name = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        gboolean padded = g_str_has_prefix(at, "%0") && g_ascii_isdigit(at[2]) && at[3] == 'd';
        if (padded || g_str_has_prefix(at, "%d")) {
            g_string_append_printf(name, "%0*zu", padded ? g_ascii_digit_value(at[2]) : 0, number);
            at += padded ? 3 : 1;
        } else {
            g_string_append_c(name, *at);
            at += g_str_has_prefix(at, "%%");
        }
    }
    return g_string_free(name, FALSE);
}

static gboolean has_number(const char *pattern)
{
    g_autofree char *zero = fill_pattern(pattern, 0);
    g_autofree char *one = fill_pattern(pattern, 1);
    return !g_str_equal(zero, one);
}

/* ImageMagick numbers its output files by scene if those rise, and otherwise counts on from the
 * first. We do the same, so that field-3.flo belongs to out-3.png. */
static void name_pictures(GArray *files, const char *pattern, const GpuboxList *list)
{
    size_t first = list->references;
    gboolean rising = TRUE;
    for (size_t i = first + 1; i < list->count; i++)
        rising = rising && list->images[i]->scene > list->images[i - 1]->scene;
    for (size_t i = first; i < list->count; i++) {
        size_t number = rising ? list->images[i]->scene : list->images[first]->scene + (i - first);
        File file = {.first = i, .depth = 1, .name = fill_pattern(pattern, number)};
        g_array_append_val(files, file);
    }
}

/* ---- Checking ---- */

/* Returns NULL with errno set if the folder is missing. */
static char *resolve(const char *name)
{
    g_autofree char *folder = g_path_get_dirname(name);
    g_autofree char *base = g_path_get_basename(name);
    char real[PATH_MAX];
    if (realpath(name, real))
        return g_strdup(real);
    return errno == ENOENT && realpath(folder, real) ? g_build_filename(real, base, NULL) : NULL;
}

static gboolean check_policy(const File *file, const char *path, GError **error)
{
    return IsRightsAuthorized(PathPolicyDomain, WritePolicyRights, path) ||
           refuse(file->name, _("ImageMagick's security policy forbids that path"), error);
}

/* Returns a descriptor, or -1 with errno set. */
static int open_draft(File *file)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autofree char *draft = g_build_filename(folder, ".gpubox-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        file->draft = g_steal_pointer(&draft);
    return descriptor;
}

static gboolean check_file(File *file, GError **error)
{
    if (!check_policy(file, file->name, error))
        return FALSE;
    file->path = resolve(file->name);
    if (!file->path)
        return refuse_with_errno(file, error);
    if (!check_policy(file, file->path, error))
        return FALSE;

    /* Renaming would replace what writing could not. */
    struct stat old;
    if (lstat(file->path, &old) == 0) {
        if (!S_ISREG(old.st_mode))
            return refuse(file->name, _("it is not a regular file"), error);
        if (access(file->path, W_OK) != 0)
            return refuse_with_errno(file, error);
    }

    /* The trial leaves nothing behind, in case the run is interrupted. */
    int descriptor = open_draft(file);
    if (descriptor < 0)
        return refuse_with_errno(file, error);
    close(descriptor);
    drop_draft(file);
    return TRUE;
}

/* Why `path` does not suit the list, or NULL. */
static const char *find_objection(const char *path, const GpuboxList *list,
                                  const GpuboxChain *chain)
{
    const GpuboxFieldFormat *format = gpubox_fieldfile_find(path);
    const gboolean volume = gpubox_chain_is_volume(chain);
    const GpuboxFilterFlags flags = gpubox_chain_get_flags(chain);
    if (!gpubox_chain_deforms(chain) || (flags & GPUBOX_FILTER_MERGES))
        return _("this chain aligns nothing; put the -define just before the -process with demons");
    if (gpubox_host_get_tool() == GPUBOX_TOOL_MOGRIFY)
        return _("in mogrify, each file's field would replace the last");
    if (!format)
        return _("the name must end in .flo or .mha");
    if (volume && !format->holds_volumes)
        return _("a volume's field needs a name that ends in .mha");
    if (!volume && list->count - list->references > 1 && !has_number(path))
        return _("several pictures are aligned, so the name needs a number, as in field-%d.flo");
    return NULL;
}

GpuboxFields *gpubox_fields_plan(const char *path, const GpuboxList *list, const GpuboxChain *chain,
                                 GpuboxJob *job, GError **error)
{
    gboolean volume = gpubox_chain_is_volume(chain);
    const char *objection = find_objection(path, list, chain);
    if (objection) {
        refuse(path, objection, error);
        return NULL;
    }

    g_autoptr(GpuboxFields) fields = g_new(GpuboxFields, 1);
    fields->format = gpubox_fieldfile_find(path);
    fields->files = g_array_new(FALSE, FALSE, sizeof(File));
    g_array_set_clear_func(fields->files, clear_file);
    if (volume) {
        File file = {
            .first = list->references, .depth = list->references, .name = fill_pattern(path, 0)};
        g_array_append_val(fields->files, file);
    } else {
        name_pictures(fields->files, path, list);
    }

    for (guint i = 0; i < fields->files->len; i++) {
        if (!check_file(&g_array_index(fields->files, File, i), error))
            return NULL;
    }
    gpubox_job_keep_fields(job, TRUE);
    return g_steal_pointer(&fields);
}

/* ---- Writing ---- */

/* Returns FALSE with errno set. */
static gboolean fill_draft(const File *file, const GpuboxFieldFormat *format, const GpuboxJob *job,
                           FILE *stream)
{
    struct stat old;
    /* Some file systems have no modes, which is no reason to fail. */
    if (stat(file->path, &old) == 0)
        (void)fchmod(fileno(stream), old.st_mode & 0777);
    if (!format->write_header(stream, gpubox_job_get_field(job, file->first), file->depth))
        return FALSE;
    for (size_t i = 0; i < file->depth; i++) {
        if (!gpubox_fieldfile_write_slice(stream, gpubox_job_get_field(job, file->first + i)))
            return FALSE;
    }
    return fflush(stream) == 0 && fsync(fileno(stream)) == 0;
}

static gboolean write_draft(File *file, const GpuboxFieldFormat *format, const GpuboxJob *job,
                            GError **error)
{
    if (!gpubox_job_get_field(job, file->first))
        return refuse(file->name, _("this chain gives no field"), error);
    int descriptor = open_draft(file);
    if (descriptor < 0)
        return refuse_with_errno(file, error);
    FILE *stream = fdopen(descriptor, "wb");
    if (stream && fill_draft(file, format, job, stream))
        return fclose(stream) == 0 || refuse_with_errno(file, error);

    refuse_with_errno(file, error);
    if (stream)
        fclose(stream);
    else
        close(descriptor);
    return FALSE;
}

gboolean gpubox_fields_write(GpuboxFields *fields, const GpuboxJob *job, GError **error)
{
    for (guint i = 0; i < fields->files->len; i++) {
        if (!write_draft(&g_array_index(fields->files, File, i), fields->format, job, error))
            return FALSE;
    }
    for (guint i = 0; i < fields->files->len; i++) {
        File *file = &g_array_index(fields->files, File, i);
        if (rename(file->draft, file->path) != 0)
            return refuse_with_errno(file, error);
        g_clear_pointer(&file->draft, g_free);
    }
    return TRUE;
}
