/* gpubox: image filters that give the same bytes on a GPU and on the CPU.
 *
 *     g_autoptr(GpuboxChain) chain = gpubox_chain_parse("gaussian sigma=3", &error);
 *     g_autoptr(GpuboxJob) job = gpubox_job_new(chain, NULL, &input, 1, &error);
 *     GpuboxImage output = {.format = *gpubox_job_get_output_format(job, 0), ...};
 *     gpubox_job_run(job, &output, 1, &error);
 *
 * Errors: functions that can fail take a GError. The library never prints, exits or aborts
 * because of its input. A NULL argument that is not allowed is a fault in the program: GLib logs
 * it as critical, and the function returns at once.
 *
 * Threads: any number of jobs may run at once. One object is used by one thread at a time,
 * except that a chain or settings which nobody changes may be shared.
 *
 * Ownership: `const` results belong to the library or to the object that they came from. All
 * others are the caller's; strings are freed with g_free().
 *
 * Compatibility: GpuboxFilter, GpuboxParam, GpuboxField and GpuboxReport may gain fields at their
 * end, so use them only through the library's pointers. Enums and flags may gain values.
 * CHANGELOG.md gives the upgrade step for any other change.
 *
 * SPDX-License-Identifier: MIT */
#ifndef GPUBOX_H
#define GPUBOX_H

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

G_BEGIN_DECLS

#define GPUBOX_API __attribute__((visibility("default")))

GPUBOX_API const char *gpubox_version(void);

/* ---- Errors ---- */

#define GPUBOX_ERROR (gpubox_error_quark())
GPUBOX_API GQuark gpubox_error_quark(void);

typedef enum {
    GPUBOX_ERROR_CHAIN,     /* an unknown filter or parameter, or a bad value */
    GPUBOX_ERROR_SETTING,   /* an unknown run setting, or a bad value */
    GPUBOX_ERROR_IMAGE,     /* pictures that are malformed or do not suit the chain */
    GPUBOX_ERROR_MEMORY,    /* host memory, or the `memory` setting, is too small */
    GPUBOX_ERROR_DEVICE,    /* the GPU is missing or failed, and `backend=cuda` demands it */
    GPUBOX_ERROR_CANCELLED, /* the progress callback said stop */
} GpuboxError;

/* ---- Filters, as they describe themselves ----
 *
 * Help, dialogs and scripting interfaces are all generated from these constant tables. Labels and
 * help are English; pass them through gpubox_translate() before showing them. */

typedef enum {
    GPUBOX_PARAM_INT,
    GPUBOX_PARAM_REAL,
    GPUBOX_PARAM_BOOL,   /* `true` or `false` in a chain; 1 or 0 as a value */
    GPUBOX_PARAM_CHOICE, /* a choice's name in a chain; its index as a value */
    GPUBOX_PARAM_TEXT,   /* such as a geometry or a kernel; in a chain, quoted if it has spaces */
} GpuboxParamType;

typedef enum {
    GPUBOX_UNIT_NONE,
    GPUBOX_UNIT_PIXELS,
    GPUBOX_UNIT_LEVELS, /* 255 is the whole range at every depth; a chain may also say `10%` */
    GPUBOX_UNIT_DEGREES,
    GPUBOX_UNIT_PERCENT,
} GpuboxUnit;

typedef struct {
    const char *name;
    const char *label;
} GpuboxChoice;

/* Where a dialog puts a parameter. */
typedef enum {
    GPUBOX_TIER_MAIN,     /* in plain sight; a filter has at most four of these */
    GPUBOX_TIER_ADVANCED, /* folded away */
    GPUBOX_TIER_SCRIPT,   /* nowhere, since only a script has a use for it */
} GpuboxTier;

/* Whether `text` is a valid value. If not, the error says what is expected, without quoting it. */
typedef gboolean (*GpuboxCheckFunc)(const char *text, GError **error);

typedef struct {
    const char *name;
    const char *label;
    const char *help;
    GpuboxParamType type;
    GpuboxUnit unit;
    double min, max;               /* valid range of a number, inclusive */
    double slider_min, slider_max; /* the part of it that a slider should span */
    double initial;                /* the default */
    const GpuboxChoice *choices;   /* ends with a NULL name */
    const char *follows;           /* when left out, copies this parameter; or NULL */
    gboolean automatic;            /* when left out, is chosen from the picture */
    gboolean volumetric;           /* any value but 0 makes the list of pictures a volume */
    /* For GPUBOX_PARAM_TEXT only. A text is never empty, and g_shell_quote() fits it for a chain.
     */
    const char *initial_text; /* the default; NULL if `automatic` */
    const char *example;      /* a typical value, for help and for tests */
    GpuboxCheckFunc check;
    GpuboxTier tier;
    /* It has an effect only while another parameter has a value, as in "kernel=discrete", or has
     * not, as in "blades!=0"; or NULL. */
    const char *needs;
} GpuboxParam;

typedef enum {
    GPUBOX_FILTER_RESIZES = 1 << 0,  /* an output's size may differ from its input's */
    GPUBOX_FILTER_COMBINES = 1 << 1, /* needs several pictures; the first is the reference */
    GPUBOX_FILTER_GLOBAL = 1 << 2,   /* any output pixel may depend on any input pixel */
    GPUBOX_FILTER_REPORTS = 1 << 3,  /* gives data: see gpubox_job_get_result() */
    GPUBOX_FILTER_TRACES = 1 << 4,   /* finds lines or circles: see gpubox_job_get_shapes() */
    GPUBOX_FILTER_MOVES = 1 << 5,    /* turns or warps, as the job's matrix or field then says */
    GPUBOX_FILTER_FITS = 1 << 6,     /* the best size depends on the pixels: see gpubox_job_fit() */
    GPUBOX_FILTER_MERGES = 1 << 7,   /* makes one picture of the list */
} GpuboxFilterFlags;

/* The task that a filter serves, by which menus group them. */
typedef enum {
    GPUBOX_CATEGORY_OTHER,
    GPUBOX_CATEGORY_BLUR,
    GPUBOX_CATEGORY_ENHANCE,   /* sharpens, denoises, or raises contrast */
    GPUBOX_CATEGORY_TRANSFORM, /* resizes or turns */
    GPUBOX_CATEGORY_SHAPES,    /* grows or thins what is bright */
    GPUBOX_CATEGORY_FIND,      /* edges, lines and circles */
    GPUBOX_CATEGORY_SCAN,
    GPUBOX_CATEGORY_ALIGN,
} GpuboxCategory;

typedef struct {
    const char *name;
    const char *label;
    const char *summary; /* one line */
    const char *help;    /* one paragraph */
    GpuboxFilterFlags flags;
    const GpuboxParam *const *params; /* ends with NULL; a bare value sets the first */
    GpuboxCategory category;
} GpuboxFilter;

/* Returns NULL past the last filter. A filter's index may change between versions. */
GPUBOX_API const GpuboxFilter *gpubox_filter_get(size_t index);
/* Ignores letter case. The error suggests the nearest name. */
GPUBOX_API const GpuboxFilter *gpubox_filter_find(const char *name, GError **error);
/* Plain text that describes one filter, or lists them all when `filter` is NULL. */
GPUBOX_API char *gpubox_filter_format_help(const GpuboxFilter *filter);
/* Looks `text` up in the "gpubox" gettext domain. The result is UTF-8. */
GPUBOX_API const char *gpubox_translate(const char *text) G_GNUC_FORMAT(1);

/* ---- Chains ---- */

typedef struct GpuboxChain GpuboxChain;

/* Parses text such as "box 2 gaussian sigma=1.5 edge=wrap", in which ImageMagick's options, such as
 * "-resize 50%", may stand too. Empty text is `box`. */
GPUBOX_API GpuboxChain *gpubox_chain_parse(const char *text, GError **error);
/* The same, with the settings that ImageMagick has outside the chain, as keys and values in turn
 * up to a NULL. The keys are "filter", "background", "file-background" for the picture's own,
 * "palette" if it has one, "aspect" for its pixels' height over their width, and those of -define.
 * An option refuses one that it cannot follow. */
GPUBOX_API GpuboxChain *gpubox_chain_parse_with(const char *text, const char *const *settings,
                                                GError **error);
GPUBOX_API void gpubox_chain_free(GpuboxChain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxChain, gpubox_chain_free)

/* A chain has one step or more, and each step is a filter with its values. */
GPUBOX_API size_t gpubox_chain_get_length(const GpuboxChain *chain);
GPUBOX_API const GpuboxFilter *gpubox_chain_get_filter(const GpuboxChain *chain, size_t index);
/* A new chain of `count` steps, at least one, from step `first` on. */
GPUBOX_API GpuboxChain *gpubox_chain_slice(const GpuboxChain *chain, size_t first, size_t count);

/* Gives the host's own default, such as "edge" = "wrap", to each filter that has the parameter
 * and does not set it. */
GPUBOX_API gboolean gpubox_chain_set_default(GpuboxChain *chain, const char *name,
                                             const char *value, GError **error);
/* The same for step `index` alone. */
GPUBOX_API gboolean gpubox_chain_set_step_default(GpuboxChain *chain, size_t index,
                                                  const char *name, const char *value,
                                                  GError **error);
/* Whether some filter has the parameter and does not set it, so that a default would matter. */
GPUBOX_API gboolean gpubox_chain_lacks(const GpuboxChain *chain, const char *name);
/* Whether every filter works in linear light. A host that knows its pictures' true tone curve
 * should then hand over linear samples, and encoded ones otherwise. */
GPUBOX_API gboolean gpubox_chain_is_linear(const GpuboxChain *chain);
/* The union of its filters' flags. */
GPUBOX_API GpuboxFilterFlags gpubox_chain_get_flags(const GpuboxChain *chain);
/* Whether it aligns pictures pixel by pixel, and so has fields: see gpubox_job_get_field(). */
GPUBOX_API gboolean gpubox_chain_deforms(const GpuboxChain *chain);
/* Whether a volumetric parameter is set, so that a job's pictures are the slices of a volume. */
GPUBOX_API gboolean gpubox_chain_is_volume(const GpuboxChain *chain);
/* Text that parses to the same chain, with defaults spelled out. */
GPUBOX_API char *gpubox_chain_to_string(const GpuboxChain *chain);

/* ---- Run settings ----
 *
 * They change how a chain runs, and never its result.
 *
 *     backend   auto, cpu or cuda. `cuda` never falls back: it works or it fails.
 *     device    the GPU's index
 *     threads   the most CPU threads to use; 0 means one for each core
 *     memory    the working budget in bytes, or with K, M or G; 0 means automatic
 *
 * A key that is not set here is read from GPUBOX_KEY in the environment when a job is made. */

typedef struct GpuboxSettings GpuboxSettings;

GPUBOX_API GpuboxSettings *gpubox_settings_new(void);
GPUBOX_API void gpubox_settings_free(GpuboxSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxSettings, gpubox_settings_free)

GPUBOX_API gboolean gpubox_settings_set(GpuboxSettings *settings, const char *key,
                                        const char *value, GError **error);
/* Passes on the host's own cap on threads, which applies unless the user sets `threads`. */
GPUBOX_API void gpubox_settings_limit_threads(GpuboxSettings *settings, int threads);

/* ---- Pictures ---- */

#define GPUBOX_MAX_SIDE (1 << 28)
#define GPUBOX_MAX_CHANNELS 64
#define GPUBOX_MAX_SLICES (1 << 20)

typedef enum {
    GPUBOX_SAMPLE_U8,
    GPUBOX_SAMPLE_U16,
    GPUBOX_SAMPLE_F32, /* never clamped */
} GpuboxSample;

typedef enum {
    GPUBOX_MODEL_GRAY,  /* 1 colour channel */
    GPUBOX_MODEL_RGB,   /* 3 */
    GPUBOX_MODEL_CMYK,  /* 4 amounts of ink: all zero is white */
    GPUBOX_MODEL_BANDS, /* any number, each treated as gray */
} GpuboxModel;

/* Samples are interleaved, in the machine's byte order and aligned to their size. */
typedef struct {
    int64_t width, height;
    GpuboxSample sample;
    GpuboxModel model;
    int channels;    /* alpha included */
    gboolean alpha;  /* the last channel is alpha, and colour is not premultiplied by it */
    gboolean linear; /* samples are linear light already; otherwise the sRGB curve is assumed */
    float range;     /* f32 only: the value of white and of opaque; 0 means 1 */
} GpuboxFormat;

typedef struct {
    int64_t x, y, width, height;
} GpuboxRect;

/* Copies `rect`, which lies inside the picture, to `pixels` (an input) or from it (an output).
 * Rows of `pixels` are `stride` bytes apart. On failure, sets `error`, which ends the job. A
 * part may be transferred more than once. */
typedef gboolean (*GpuboxTransferFunc)(void *data, const GpuboxRect *rect, void *pixels,
                                       ptrdiff_t stride, GError **error);

/* A picture in memory (`pixels`), or one that the host hands over in parts (`transfer`). */
typedef struct {
    GpuboxFormat format;
    void *pixels;     /* the top left pixel, or NULL; an input's are never written */
    ptrdiff_t stride; /* bytes from a row to the next; may be negative; 0 means no padding */
    GpuboxTransferFunc transfer;
    void *data;
    gboolean concurrent; /* `transfer` may run on several threads at once, and otherwise runs
                          * only on the thread that calls gpubox_job_run() */
} GpuboxImage;

/* Bytes in one pixel. */
GPUBOX_API size_t gpubox_format_get_pixel_size(const GpuboxFormat *format);

/* ---- Jobs ----
 *
 * A job applies a chain to a list of pictures. The chain says what the list means:
 *
 *   - separate pictures, each with an output;
 *   - if gpubox_chain_is_volume(), the slices of one volume, each with an output;
 *   - with GPUBOX_FILTER_COMBINES, a reference, which has no output, and pictures to align to it.
 *     With `volume=true`, the first half of the list is the reference. With GPUBOX_FILTER_FITS too,
 *     or with `keep-reference=true`, the reference has an output;
 *   - with GPUBOX_FILTER_MERGES, pictures to merge. Only the last has an output.
 *
 * Only separate pictures, and those for `align`, may differ in size or format. Making a job only
 * plans it, so it is cheap and never starts the GPU. */

typedef struct GpuboxJob GpuboxJob;

/* `settings` may be NULL. The arguments are copied, but the inputs' pixels and callbacks' data
 * must outlive the job's last run. */
GPUBOX_API GpuboxJob *gpubox_job_new(const GpuboxChain *chain, const GpuboxSettings *settings,
                                     const GpuboxImage *inputs, size_t count, GError **error);
GPUBOX_API void gpubox_job_free(GpuboxJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxJob, gpubox_job_free)

/* The format that output `index` must have: its input's, but for the size; with the alpha or
 * colour that a background needs; and RGB without alpha where it shows a field. NULL for a
 * reference. */
GPUBOX_API const GpuboxFormat *gpubox_job_get_output_format(const GpuboxJob *job, size_t index);

/* Lets filters with GPUBOX_FILTER_FITS look at the pictures now, and choose their results' sizes.
 * Call it before asking for a format or setting a region; later runs keep what was found. Without
 * it, each run looks afresh, and those filters keep the size that they are given. It runs the
 * filters before them, so it reports progress and can fail as a run does. */
GPUBOX_API gboolean gpubox_job_fit(GpuboxJob *job, GError **error);

/* Computes only `region` of output `index`, and leaves the rest of it alone. The bytes are those
 * of a whole run. The slices of a volume share one region. */
GPUBOX_API gboolean gpubox_job_set_region(GpuboxJob *job, size_t index, const GpuboxRect *region,
                                          GError **error);
/* A rectangle of input `index` that holds all that its output's region depends on. */
GPUBOX_API GpuboxRect gpubox_job_get_input_region(const GpuboxJob *job, size_t index);
/* The other way: a rectangle of output `index` that holds all that depends on the `changed` part of
 * its input. It is empty if nothing does, and for a reference. */
GPUBOX_API GpuboxRect gpubox_job_get_affected_region(const GpuboxJob *job, size_t index,
                                                     const GpuboxRect *changed);

/* Keeps what filters measure in a whole picture, such as its noise, for a host that renders one
 * region after another. Jobs that share a memo must have the same chain and the same pixels, and
 * must not run at once. It must outlive their last run. */
typedef struct GpuboxMemo GpuboxMemo;
GPUBOX_API GpuboxMemo *gpubox_memo_new(void);
GPUBOX_API void gpubox_memo_free(GpuboxMemo *memo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxMemo, gpubox_memo_free)
GPUBOX_API void gpubox_job_set_memo(GpuboxJob *job, GpuboxMemo *memo);

/* Has filters with GPUBOX_FILTER_TRACES look only where `mask` is 128 or more, as for a selection.
 * What they find keeps the picture's coordinates. The mask is 8-bit gray at the size of input
 * `index`, and must outlive the job's last run. It protects no pixel from being written. */
GPUBOX_API gboolean gpubox_job_set_mask(GpuboxJob *job, size_t index, const GpuboxImage *mask,
                                        GError **error);

/* Called on the thread that runs the job, with a fraction that rises to 1. FALSE cancels. */
typedef gboolean (*GpuboxProgressFunc)(void *data, double fraction);
GPUBOX_API void gpubox_job_set_progress(GpuboxJob *job, GpuboxProgressFunc progress, void *data);

/* Says that about `runs` more runs of similar jobs will follow this job's next one, as in a folder
 * of pictures. `auto` then starts the GPU early if they will repay that, and otherwise not at all.
 * Without this, it starts the GPU once past runs would have repaid it. */
GPUBOX_API void gpubox_job_expect_more(GpuboxJob *job, size_t runs);

/* Gives each input a name in UTF-8, such as its file's, for an error that concerns only that one.
 * The list is as long as the inputs', may hold NULLs, and must outlive the job's last run. */
GPUBOX_API void gpubox_job_set_names(GpuboxJob *job, const char *const *names);

/* Fills the outputs, which must not overlap each other or the inputs, and returns when they are
 * complete. The list is as long as the inputs', and a reference's entry is ignored. After a failure
 * their contents are undefined and the inputs are intact. A job may run again. */
GPUBOX_API gboolean gpubox_job_run(GpuboxJob *job, const GpuboxImage *outputs, size_t count,
                                   GError **error);

/* The data that the last run found in picture `index`, as text; NULL if the chain gives none. When
 * several filters give data, it is the last one's. */
GPUBOX_API const char *gpubox_job_get_result(const GpuboxJob *job, size_t index);

/* The number that the last run chose for the automatic parameter `name` in picture `index`, in the
 * parameter's unit; NaN if it chose none. When several filters chose one, it is the last one's. */
GPUBOX_API double gpubox_job_get_chosen(const GpuboxJob *job, size_t index, const char *name);

/* A line from (x1, y1) to (x2, y2) if `radius` is 0, and otherwise a circle about both. Pixel
 * centres are whole numbers. */
typedef struct {
    double x1, y1, x2, y2, radius;
} GpuboxShape;

/* The lines or circles of that result, in its order, whatever its text's format. */
GPUBOX_API const GpuboxShape *gpubox_job_get_shapes(const GpuboxJob *job, size_t index,
                                                    size_t *count);

/* How the last run turned picture `index`: 3 by 3 numbers in rows, with output(p) = input(matrix p)
 * for p = (x, y, 1). NULL if it did not. It describes one filter, so slice a chain in which
 * several turn or resize. */
GPUBOX_API const double *gpubox_job_get_matrix(const GpuboxJob *job, size_t index);

/* How far each pixel of an aligned picture came: output(p) = input(p + field(p)), in pixels. */
typedef struct {
    int64_t width, height;
    int components;       /* x and y; and z, in slices, when volumes are aligned */
    const float *vectors; /* interleaved, in rows without padding */
} GpuboxField;

/* Has later runs keep their fields, which costs memory outside the budget, and a transfer. */
GPUBOX_API void gpubox_job_keep_fields(GpuboxJob *job, gboolean keep);
/* The last run's field for picture or slice `index`; NULL if it has none, or none was kept. */
GPUBOX_API const GpuboxField *gpubox_job_get_field(const GpuboxJob *job, size_t index);

/* How the last run went. */
typedef struct {
    const char *backend; /* what finished the run: "cpu" or "cuda" */
    const char *device;  /* such as "NVIDIA H100" or "AVX2, 8 threads" */
    const char *reason;  /* why that back end */
    const char *warning; /* for the user's eyes, a line each, or NULL: an alignment that made things
                          * worse, or (once in a process) a GPU failure that `auto` survived */
    int64_t tiles;
    double seconds; /* the whole run, of which: */
    double startup_seconds, read_seconds, write_seconds;
    double compute_seconds; /* on a GPU, the kernels' time by the device's own clock */
} GpuboxReport;

GPUBOX_API const GpuboxReport *gpubox_job_get_report(const GpuboxJob *job);

/* One line that names the device which the job would use if it ran now. Never starts the GPU. */
GPUBOX_API char *gpubox_job_describe_device(const GpuboxJob *job);

/* ---- This machine ---- */

/* The instruction set and the number of threads. */
GPUBOX_API char *gpubox_describe_cpu(void);
/* The driver and each GPU, a line each. Loads the driver; the error says why no GPU is usable. */
GPUBOX_API char *gpubox_describe_cuda(GError **error);
/* Starts the GPU in the background, for a person who is about to try many runs. `auto` then takes
 * it wherever it is faster. It does nothing with `backend=cpu`. `settings` may be NULL. */
GPUBOX_API void gpubox_prepare_gpu(const GpuboxSettings *settings);
/* Starts to give back, in the background, all that the process holds on GPUs that no job is using.
 * After the last job, that hides half of what CUDA adds to the exit. A later job starts the GPU
 * again. */
GPUBOX_API void gpubox_release_gpu(void);

G_END_DECLS

#endif
