#include "damage.h"

static gboolean means_damage(const ExceptionInfo *message)
{
    if (message->severity >= ErrorException || message->severity == CorruptImageWarning)
        return TRUE;
    /* The TIFF coder gives all of libtiff's warnings one severity, whether they are about an
     * unknown tag or lost rows. Each names the function that it comes from. */
    return message->severity == CoderWarning && message->reason &&
           g_regex_match_simple("`(\\w+Decode\\w*|JPEGLib)'", message->reason, G_REGEX_RAW, 0);
}

static gboolean holds_damage(ExceptionInfo *exception)
{
    LinkedListInfo *messages = exception->exceptions;
    const ExceptionInfo *message;
    ResetLinkedListIterator(messages);
    while ((message = GetNextValueInLinkedList(messages))) {
        if (means_damage(message))
            return TRUE;
    }
    return FALSE;
}

gboolean gpubox_damage_is_reported(ExceptionInfo *exception, G_GNUC_UNUSED Image *images)
{
#if GPUBOX_MAGICK == 6
    /* Version 6 leaves some messages with the image. */
    for (Image *image = images; image; image = GetNextImageInList(image)) {
        if (holds_damage(&image->exception))
            return TRUE;
    }
#endif
    return holds_damage(exception);
}
