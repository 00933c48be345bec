/* Preloaded into `gpubox run`, to make things happen at exact moments.
 *
 *     MISHAP_SIGNAL, MISHAP_AT   raise this signal halfway through the second file's data
 * ("write"), or just "before" or "after" the second file gets its name MISHAP_NO_XATTR behave as a
 * file system without extended attributes MISHAP_TOUCH               change this file when the
 * first result is about to be written */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static int is_due(const char *moment)
{
    static atomic_int count;
    const char *wanted = getenv("MISHAP_AT");
    return wanted && strcmp(wanted, moment) == 0 && ++count == 2;
}

static void strike(void)
{
    const char *number = getenv("MISHAP_SIGNAL");
    (void)raise(number ? (int)strtol(number, NULL, 10) : SIGKILL);
}

static int is_draft(int descriptor)
{
    char link[64], path[4096] = "";
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".part");
}

ssize_t write(int descriptor, const void *data, size_t size)
{
    if (!is_draft(descriptor) || !is_due("write"))
        return REAL(write)(descriptor, data, size);
    ssize_t written = REAL(write)(descriptor, data, size / 2);
    strike();
    return written;
}

int rename(const char *from, const char *to)
{
    if (is_due("before"))
        strike();
    int status = REAL(rename)(from, to);
    if (is_due("after"))
        strike();
    return status;
}

int fsetxattr(int descriptor, const char *name, const void *value, size_t size, int flags)
{
    errno = ENOTSUP;
    return getenv("MISHAP_NO_XATTR") ? -1 : REAL(fsetxattr)(descriptor, name, value, size, flags);
}

int flock(int descriptor, int operation)
{
    const char *path = getenv("MISHAP_TOUCH");
    FILE *file = path && is_draft(descriptor) ? fopen(path, "a") : NULL;
    if (file) {
        (void)fputs("edited", file);
        (void)fclose(file);
    }
    return REAL(flock)(descriptor, operation);
}
