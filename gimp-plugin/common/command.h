/* Commands: the core's filters as GIMP and GEGL offer them, and one more that takes a chain as
 * text. This file maps their descriptors to what every kind of host needs. */
#ifndef GPUBOX_GIMP_COMMAND_H
#define GPUBOX_GIMP_COMMAND_H

#include <gpubox/gpubox.h>

#define GPUBOX_MENU_PATH "<Image>/Filters/GPU Box"

/* The command whose only parameter is a chain. While that is empty, the command does nothing. */
extern const GpuboxFilter gpubox_chain_command;
extern const GpuboxParam gpubox_chain_param;

/* The first parameter of a command that finds lines or circles, so that the filter's own can grow
 * without moving it. It is the host's, and no part of the chain. */
extern const GpuboxParam gpubox_shapes_param;
typedef enum { GPUBOX_SHAPES_PATH, GPUBOX_SHAPES_GUIDES, GPUBOX_SHAPES_NONE } GpuboxShapesUse;

/* Returns NULL past the last command. */
const GpuboxFilter *gpubox_command_get(size_t index);
size_t gpubox_command_count_params(const GpuboxFilter *command);
gboolean gpubox_command_has_param(const GpuboxFilter *command, const char *name);
/* Whether it works about a point of the picture. */
gboolean gpubox_command_has_centre(const GpuboxFilter *command);
/* The index of the parameter that parameter `index` copies when it is left out, or -1. */
int gpubox_command_find_followed(const GpuboxFilter *command, size_t index);
/* Whether a GEGL operation, which maps one picture to one of the same size and cannot add a path,
 * can do its work. */
gboolean gpubox_command_suits_operation(const GpuboxFilter *command);
/* Whether that operation, and not the procedure, belongs in GIMP 3's menu. An operation that moves
 * pixels cannot take the layer's mask along. */
gboolean gpubox_command_prefers_operation(const GpuboxFilter *command);
char *gpubox_command_format_operation_name(const GpuboxFilter *command);
char *gpubox_command_format_menu_path(const GpuboxFilter *command);
char *gpubox_command_format_menu_label(const GpuboxFilter *command);

/* GIMP fills in a default for each argument that a script omits, so a parameter that follows
 * another or is chosen from the picture needs a value that means "left out". That value lies just
 * below the valid range, and is the argument's default. A text needs no such value: it is left out
 * when it is empty. */
gboolean gpubox_param_is_optional(const GpuboxParam *param);
double gpubox_param_get_left_out(const GpuboxParam *param);
double gpubox_param_get_default(const GpuboxParam *param);
/* The lowest value that the argument takes, "left out" included. */
double gpubox_param_get_lowest(const GpuboxParam *param);

/* The argument's type. An optional switch has three states, so it is a choice. */
GpuboxParamType gpubox_param_get_argument_type(const GpuboxParam *param);
/* Choices have the values from gpubox_param_get_lowest() up. Returns NULL past the last. */
const GpuboxChoice *gpubox_param_get_choice(const GpuboxParam *param, int value);

/* Translated, with the unit. */
char *gpubox_param_format_label(const GpuboxParam *param);
/* Translated, with the meaning of "left out". */
char *gpubox_param_format_help(const GpuboxParam *param);
/* The label of a switch that leaves out the optional parameter `index`. */
char *gpubox_command_format_switch_label(const GpuboxFilter *command, size_t index);

typedef struct {
    double step, page;
    int digits;
} GpuboxSliderSteps;

GpuboxSliderSteps gpubox_param_get_steps(const GpuboxParam *param);

#endif
