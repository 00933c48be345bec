/* Preloaded into the plug-in, this holds it at a chosen step, so that a test can cancel it there.
 * If the current folder has a pipe named "send-N" or "merge-N", the Nth layer's step waits until
 * the test has opened and closed that pipe. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include <libgimp/gimp.h>

#if GIMP_MAJOR_VERSION >= 3
typedef GimpDrawable *Drawable;
#else
typedef gint32 Drawable;
#endif

static void wait_at(const char *step, int number)
{
    char name[32];
    char byte;
    int pipe;

    snprintf(name, sizeof name, "%s-%d", step, number);
    if ((pipe = open(name, O_RDONLY)) < 0)
        return;
    while (read(pipe, &byte, 1) > 0)
        continue;
    close(pipe);
}

GeglBuffer *gimp_drawable_get_shadow_buffer(Drawable drawable)
{
    static int calls;
    GeglBuffer *(*real)(Drawable);

    *(void **)&real = dlsym(RTLD_NEXT, __func__);
    wait_at("send", ++calls);
    return real(drawable);
}

gboolean gimp_drawable_merge_shadow(Drawable drawable, gboolean undo)
{
    static int calls;
    gboolean (*real)(Drawable, gboolean);

    *(void **)&real = dlsym(RTLD_NEXT, __func__);
    wait_at("merge", ++calls);
    return real(drawable, undo);
}
