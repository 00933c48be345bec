#include "attributes.h"

#include <glib.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* These hold access lists, labels and tags. */
static void copy_extended(const char *path, int draft)
{
    g_autofree char *names = g_malloc(XATTR_LIST_MAX);
    g_autofree char *value = g_malloc(XATTR_SIZE_MAX);
    /* The folder's default list may grant more than the original does. */
    (void)fremovexattr(draft, "system.posix_acl_access");
    ssize_t length = listxattr(path, names, XATTR_LIST_MAX);
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
        ssize_t size = getxattr(path, names + at, value, XATTR_SIZE_MAX);
        if (size >= 0)
            (void)fsetxattr(draft, names + at, value, (size_t)size, 0);
    }
}

void gpubox_attributes_inherit(int draft, const char *path)
{
    struct stat original;
    if (stat(path, &original) != 0)
        return;
    copy_extended(path, draft);
    /* Only root can give a file away. If not even the group can stay, ours must not gain its
     * rights. */
    gboolean has_group = fchown(draft, original.st_uid, original.st_gid) == 0 ||
                         fchown(draft, (uid_t)-1, original.st_gid) == 0;
    mode_t mode = original.st_mode & ACCESSPERMS;
    (void)fchmod(draft, has_group ? mode : mode & (~S_IRWXG | (mode & S_IRWXO) << 3));
}
