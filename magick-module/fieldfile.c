#include "fieldfile.h"

#include <string.h>

/* Middlebury's optical flow. */
static gboolean write_flo_header(FILE *file, const GpuboxField *first, G_GNUC_UNUSED size_t depth)
{
    const guint32 size[] = {GUINT32_TO_LE((guint32)first->width),
                            GUINT32_TO_LE((guint32)first->height)};
    return fputs("PIEH", file) >= 0 && fwrite(size, sizeof size, 1, file) == 1;
}

/* ITK's MetaImage. Its defaults are a spacing of 1 and an origin of 0, so vectors are in pixels. */
static gboolean write_mha_header(FILE *file, const GpuboxField *first, size_t depth)
{
    g_autofree char *slices = first->components == 3 ? g_strdup_printf(" %zu", depth) : NULL;
    return fprintf(file,
                   "ObjectType = Image\n"
                   "NDims = %d\n"
                   "BinaryData = True\n"
                   "BinaryDataByteOrderMSB = False\n"
                   "CompressedData = False\n"
                   "DimSize = %" G_GINT64_FORMAT " %" G_GINT64_FORMAT "%s\n"
                   "ElementNumberOfChannels = %d\n"
                   "ElementType = MET_FLOAT\n"
                   "ElementDataFile = LOCAL\n",
                   first->components, first->width, first->height, slices ? slices : "",
                   first->components) > 0;
}

const GpuboxFieldFormat *gpubox_fieldfile_find(const char *path)
{
    static const GpuboxFieldFormat formats[] = {
        {".flo", FALSE, write_flo_header},
        {".mha", TRUE, write_mha_header},
    };
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strcasecmp(extension, formats[i].extension) == 0)
            return &formats[i];
    }
    return NULL;
}

gboolean gpubox_fieldfile_write_slice(FILE *file, const GpuboxField *field)
{
    size_t count = (size_t)field->width * (size_t)field->height * (size_t)field->components;
    guint32 words[4096];
    for (size_t done = 0, length; done < count; done += length) {
        length = MIN(count - done, G_N_ELEMENTS(words));
        memcpy(words, field->vectors + done, length * sizeof *words);
        for (size_t i = 0; i < length; i++)
            words[i] = GUINT32_TO_LE(words[i]);
        if (fwrite(words, sizeof *words, length, file) != length)
            return FALSE;
    }
    return TRUE;
}
