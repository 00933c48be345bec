/* Marks text for translation. GIMP's processes have a default gettext domain of their own, so
 * every lookup goes through the core's. */
#ifndef GPUBOX_GIMP_I18N_H
#define GPUBOX_GIMP_I18N_H

#include <gpubox/gpubox.h>

#define _(text) gpubox_translate(text) /* NOLINT(bugprone-reserved-identifier) */
#define N_(text) text

#endif
