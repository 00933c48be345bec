/* A program with ImageMagick inside.
 *
 *     embedder CHAIN STOP IN OUT
 *
 * filters IN, cancels at the progress monitor's call number STOP (0 is never), prints the number of
 * calls and the error, and writes to OUT whatever the images then are. It calls itself convert, as
 * a program does that runs that command in its own process, and takes on the user's locale. */
#if GPUBOX_MAGICK == 7
#include <MagickCore/MagickCore.h>
#else
#include <magick/MagickCore.h>
#endif

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static long calls, stop;

static MagickBooleanType monitor(const char *text, MagickOffsetType offset, MagickSizeType extent,
                                 void *data)
{
    (void)text, (void)offset, (void)extent, (void)data;
    return ++calls == stop ? MagickFalse : MagickTrue;
}

int main(int argc, const char **argv)
{
    if (argc != 5)
        return 2;
    stop = strtol(argv[2], NULL, 10);
    MagickCoreGenesis(argv[0], MagickFalse);
    SetClientName("convert");
    if (!setlocale(LC_ALL, ""))
        return 2;

    ExceptionInfo *exception = AcquireExceptionInfo();
    ImageInfo *info = AcquireImageInfo();
    CopyMagickString(info->filename, argv[3], sizeof info->filename);
    Image *images = ReadImage(info, exception);
    if (!images)
        return 2;

    /* The filter takes the whole list, wherever in it the caller stands. */
    SetImageProgressMonitor(images, monitor, NULL);
    images = GetLastImageInList(images);
    InvokeDynamicImageFilter("gpubox", &images, 1, &argv[1], exception);
    images = GetFirstImageInList(images);
    SetImageProgressMonitor(images, NULL, NULL);
    const char *result = GetImageArtifact(images, "gpubox:result");
    printf("%ld\n%s\n%s\n", calls, exception->severity >= ErrorException ? exception->reason : "",
           result ? result : "");

    MagickBooleanType written = WriteImages(info, images, argv[4], exception);
    DestroyImageList(images);
    DestroyImageInfo(info);
    DestroyExceptionInfo(exception);
    MagickCoreTerminus();
    return written ? 0 : 1;
}
