#include "worklist.h"

#include "formats.h"
#include "stamp.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* ---- Originals ---- */

/* Names cannot tell whether two paths are one file, because of links, mounts and letter case. */
typedef struct {
    guint64 device, number;
} Inode;

static int compare_inodes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Inode));
}

static void add_original(GpuboxWorklist *worklist, const struct stat *file)
{
    Inode inode = {file->st_dev, file->st_ino};
    g_array_append_val(worklist->originals, inode);
}

static gboolean is_original(const GpuboxWorklist *worklist, const struct stat *file)
{
    Inode inode = {file->st_dev, file->st_ino};
    return g_array_binary_search(worklist->originals, &inode, compare_inodes, NULL);
}

static gboolean check_output(const GpuboxWorklist *worklist, const char *path, GError **error)
{
    /* A link in the output's place is replaced, and what it points to is left alone. */
    struct stat file;
    if (lstat(path, &file) != 0)
        return TRUE;
    if (is_original(worklist, &file))
        return gpubox_options_refuse(
            error,
            _("%s is an input, and would be replaced; choose another --output, or --in-place"),
            path);
    g_autoptr(GpuboxStamp) stamp = worklist->nested ? gpubox_stamp_read(path) : NULL;
    if (worklist->nested && S_ISREG(file.st_mode) && (!stamp || gpubox_stamp_is_in_place(stamp)))
        return gpubox_options_refuse(
            error,
            _("%s lies in an input folder and is no result of gpubox run, "
              "but would be replaced; remove it, or choose another --output"),
            path);
    return TRUE;
}

gboolean gpubox_worklist_check_extra(const GpuboxWorklist *worklist, const char *path,
                                     GError **error)
{
    const char *owner = g_hash_table_lookup(worklist->outputs, path);
    struct stat file;
    if (owner)
        return gpubox_options_refuse(error, _("%s is also the output of %s"), path, owner);
    if (stat(path, &file) == 0 && is_original(worklist, &file))
        return gpubox_options_refuse(error, _("%s is an input, and would be replaced"), path);
    return !gpubox_format_is_picture(path) || check_output(worklist, path, error);
}

/* ---- Items ---- */

/* By the name alone, so that every machine agrees, even while the folder changes. */
static gboolean is_in_shard(const GpuboxOptions *options, const char *relative)
{
    enum { DIGITS = 12 };
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, relative, -1);
    hash[DIGITS] = '\0';
    return (int)(g_ascii_strtoull(hash, NULL, 16) % (guint64)options->shards) == options->shard - 1;
}

static void add_failure(GpuboxWorklist *worklist, const char *path, const char *relative)
{
    GpuboxWorkItem item = {.error_number = errno};
    item.input = g_string_chunk_insert(worklist->names, path);
    if (is_in_shard(worklist->options, relative))
        g_array_append_val(worklist->items, item);
}

/* NULL, with errno set, on failure. In place, a link stays and its file is replaced. */
static char *name_output(const GpuboxOptions *options, const char *path, const char *relative)
{
    if (options->in_place)
        return realpath(path, NULL);
    g_autofree char *mirrored = g_build_filename(options->output, relative, NULL);
    if (!options->format)
        return g_steal_pointer(&mirrored);
    /* The end of a name such as scan.001 is no extension, and tells the files apart. */
    if (gpubox_format_of_name(mirrored))
        mirrored[gpubox_files_find_extension(mirrored) - mirrored] = '\0';
    return g_strconcat(mirrored, ".", options->format, NULL);
}

static gboolean add_file(GpuboxWorklist *worklist, const char *path, const char *relative,
                         GError **error)
{
    struct stat file, link, other;
    g_autofree char *output = name_output(worklist->options, path, relative);
    if (!output || stat(path, &file) != 0 || lstat(path, &link) != 0) {
        add_failure(worklist, path, relative);
        return TRUE;
    }
    add_original(worklist, &file);
    if (S_ISLNK(link.st_mode))
        add_original(worklist, &link);

    const char *rival = g_hash_table_lookup(worklist->outputs, output);
    if (rival) {
        return worklist->options->in_place ||
               (stat(rival, &other) == 0 && gpubox_files_are_same(&file, &other)) ||
               gpubox_options_refuse(error,
                                     _("%s and %s would both be written to %s; rename one, or "
                                       "give them separate runs and folders"),
                                     rival, path, output);
    }
    GpuboxWorkItem item = {.input = g_string_chunk_insert(worklist->names, path),
                           .output = g_string_chunk_insert(worklist->names, output)};
    g_hash_table_insert(worklist->outputs, (void *)item.output, (void *)item.input);
    if (is_in_shard(worklist->options, relative))
        g_array_append_val(worklist->items, item);
    return TRUE;
}

/* ---- Folders ---- */

/* Asks afresh each time, since another run may make the folder at any moment. */
static gboolean is_output_folder(const GpuboxOptions *options, const struct stat *folder)
{
    struct stat output;
    return options->output && stat(options->output, &output) == 0 &&
           gpubox_files_are_same(folder, &output);
}

/* Backups, and the files in which macOS keeps a picture's attributes on foreign disks. */
static gboolean is_companion(const char *name)
{
    return g_str_has_prefix(name, "._") || g_str_has_suffix(name, "~") ||
           g_str_has_suffix(name, ".bak") || g_str_has_suffix(name, ".orig") ||
           g_str_has_suffix(name, "_original");
}

static gboolean is_earlier_result(const GpuboxWorklist *worklist, const char *path)
{
    g_autoptr(GpuboxStamp) stamp = gpubox_stamp_read(path);
    return stamp && !gpubox_stamp_is_in_place(stamp) &&
           gpubox_stamp_has_chain(stamp, worklist->chain);
}

/* Whether the camera has stored the same shot as a JPEG too, or in HEIF. */
static gboolean is_paired_raw(const GpuboxWorklist *worklist, const char *path)
{
    static const char *const extensions[] = {"JPG", "jpg", "JPEG", "jpeg", "HEIC", "heic"};
    if (!gpubox_format_is_camera_raw(path))
        return FALSE;
    const int stem = (int)(gpubox_files_find_extension(path) - path);
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
        g_autofree char *twin = g_strdup_printf("%.*s.%s", stem, path, extensions[i]);
        if (g_file_test(twin, G_FILE_TEST_IS_REGULAR) && gpubox_format_is_picture(twin) &&
            !is_earlier_result(worklist, twin))
            return TRUE;
    }
    return FALSE;
}

static int is_listed(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return !g_str_equal(name, ".") && !g_str_equal(name, "..") &&
           !g_str_has_prefix(name, GPUBOX_OWN_NAME);
}

static gboolean add_folder(GpuboxWorklist *worklist, const char *path, const char *relative,
                           gboolean holds_results, GError **error);

static gboolean add_entry(GpuboxWorklist *worklist, const char *path, const char *relative,
                          const char *name, gboolean holds_results, GError **error)
{
    /* Links to folders are not followed, since they may lead anywhere, or in a circle. */
    struct stat file;
    if (lstat(path, &file) != 0) {
        add_failure(worklist, path, relative);
        return TRUE;
    }
    if (S_ISDIR(file.st_mode)) {
        gboolean is_output = is_output_folder(worklist->options, &file);
        worklist->nested |= is_output;
        return is_output || add_folder(worklist, path, relative, holds_results, error);
    }
    gboolean is_special = stat(path, &file) == 0 && !S_ISREG(file.st_mode);
    if (is_special || is_companion(name) || !gpubox_format_is_picture(path)) {
        worklist->skipped += is_in_shard(worklist->options, relative);
        return TRUE;
    }
    if (is_paired_raw(worklist, path)) {
        worklist->paired += is_in_shard(worklist->options, relative);
        return TRUE;
    }
    return (holds_results && is_earlier_result(worklist, path)) ||
           add_file(worklist, path, relative, error);
}

static gboolean add_folder(GpuboxWorklist *worklist, const char *path, const char *relative,
                           gboolean holds_results, GError **error)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_listed, versionsort);
    if (count < 0)
        add_failure(worklist, path, relative);
    gboolean ok = TRUE;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        g_autofree char *inner = g_build_filename(path, name, NULL);
        g_autofree char *inner_relative = g_build_filename(relative, name, NULL);
        ok = ok && add_entry(worklist, inner, inner_relative, name, holds_results, error);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

static gboolean add_input(GpuboxWorklist *worklist, const char *path, GError **error)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        return add_folder(worklist, path, "", is_output_folder(worklist->options, &file), error);
    g_autofree char *name = g_path_get_basename(path);
    return add_file(worklist, path, name, error);
}

/* ---- The worklist ---- */

GpuboxWorklist *gpubox_worklist_new(const GpuboxOptions *options, GError **error)
{
    enum { CHUNK_BYTES = 1 << 16 };
    g_autoptr(GpuboxWorklist) worklist = g_new(GpuboxWorklist, 1);
    *worklist = (GpuboxWorklist){
        .options = options,
        .chain = gpubox_stamp_spell_chain(options->chain),
        .items = g_array_new(FALSE, FALSE, sizeof(GpuboxWorkItem)),
        .names = g_string_chunk_new(CHUNK_BYTES),
        .outputs = g_hash_table_new(g_str_hash, g_str_equal),
        .originals = g_array_new(FALSE, FALSE, sizeof(Inode)),
    };
    for (guint i = 0; i < options->inputs->len; i++) {
        if (!add_input(worklist, options->inputs->pdata[i], error))
            return NULL;
    }
    g_array_sort(worklist->originals, compare_inodes);
    for (guint i = 0; i < worklist->items->len && !options->in_place; i++) {
        const char *output = g_array_index(worklist->items, GpuboxWorkItem, i).output;
        if (output && !check_output(worklist, output, error))
            return NULL;
    }
    return g_steal_pointer(&worklist);
}

void gpubox_worklist_free(GpuboxWorklist *worklist)
{
    g_free(worklist->chain);
    g_array_unref(worklist->items);
    g_string_chunk_free(worklist->names);
    g_hash_table_unref(worklist->outputs);
    g_array_unref(worklist->originals);
    g_free(worklist);
}
