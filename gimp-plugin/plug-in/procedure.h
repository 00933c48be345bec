/* What the procedures of GIMP 2.10 and 3 have in common. */
#ifndef GPUBOX_GIMP_PROCEDURE_H
#define GPUBOX_GIMP_PROCEDURE_H

#include "common/call.h"

#define GPUBOX_AUTHORS "The gpubox authors"
#define GPUBOX_LICENSE "MIT License"
#define GPUBOX_HELP_DOMAIN "gpubox"
#define GPUBOX_IMAGE_TYPES "RGB*, GRAY*"
#define GPUBOX_REFERENCE "reference"
#define GPUBOX_RESULT "result"

/* Shortens the start, which every call pays for. Called before the process has threads. */
void gpubox_procedure_prepare_process(char **argv);

char *gpubox_procedure_format_name(const GpuboxFilter *command);
/* Returns NULL for a name that is not ours. */
const GpuboxFilter *gpubox_procedure_find_command(const char *name);
/* Whether the procedure takes a reference layer. It comes before the filter's parameters, so that
 * those can grow without moving it. */
gboolean gpubox_procedure_has_reference(const GpuboxFilter *command);
const char *gpubox_procedure_get_reference_label(void);
const char *gpubox_procedure_get_reference_help(void);
/* Whether the procedure returns the data that its filter finds. */
gboolean gpubox_procedure_has_result(const GpuboxFilter *command);
const char *gpubox_procedure_get_result_help(void);
/* The help, then the range or the choices, then the default, which gpubox-defaults.scm reads. */
char *gpubox_procedure_describe_param(const GpuboxCall *defaults, size_t index);
/* The path of icons/NAME.svg beside the program, or of the project's icon; NULL if neither is
 * there. */
char *gpubox_procedure_find_icon(const GpuboxFilter *command);

/* The folder beside the program that holds the manual, as a URI. */
char *gpubox_procedure_format_help_uri(void);

#endif
