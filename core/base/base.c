/* The library's identity, and small services for the rest of it. */
#include "base/base.h"

#include <libintl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

static pthread_once_t registered = PTHREAD_ONCE_INIT;
static GQuark error_quark;

static void register_names(void)
{
    error_quark = g_quark_from_static_string("gpubox-error");
    bindtextdomain(GETTEXT_PACKAGE, GPUBOX_LOCALE_DIR);
    bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
}

GQuark gpubox_error_quark(void)
{
    pthread_once(&registered, register_names);
    return error_quark;
}

const char *gpubox_version(void)
{
    return GPUBOX_VERSION;
}

const char *gpubox_translate(const char *text)
{
    pthread_once(&registered, register_names);
    return text && *text ? dgettext(GETTEXT_PACKAGE, text) : text;
}

gboolean gpubox_fail(GError **error, GpuboxError code, const char *format, ...)
{
    if (!error)
        return FALSE;
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(GPUBOX_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return FALSE;
}

static void *fail_to_allocate(size_t bytes, GError **error)
{
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    gpubox_fail(error, GPUBOX_ERROR_MEMORY, _("out of memory: cannot allocate %s"), size);
    return NULL;
}

void *gpubox_allocate_zeros(size_t count, size_t size, GError **error)
{
    void *memory = g_try_malloc0_n(MAX(count, 1), size);
    return memory ? memory : fail_to_allocate(count * size, error);
}

void *gpubox_allocate(size_t bytes, GError **error)
{
    /* With small pages, first touching a large buffer costs more than filtering it. */
    const gboolean huge = bytes >= 2 * (size_t)HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : CACHE_LINE, MAX(bytes, 1)) != 0)
        return fail_to_allocate(bytes, error);
#ifdef MADV_HUGEPAGE
    if (huge)
        (void)madvise(memory, bytes, MADV_HUGEPAGE); /* only a hint */
#endif
    return memory;
}

double gpubox_now(void)
{
    return (double)g_get_monotonic_time() * 1e-6;
}
