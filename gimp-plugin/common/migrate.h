/* Chains in XCF files and presets. GIMP stores every argument of a single filter, but a chain is
 * stored as it was typed, so what it leaves out must keep the defaults of the release that stored
 * it. */
#ifndef GPUBOX_GIMP_MIGRATE_H
#define GPUBOX_GIMP_MIGRATE_H

#include "call.h"

/* Stored beside a chain. It rises with each release that changes a default or how text is read.
 * Version 1 is gpubox 0.1, which stored no number. */
enum { GPUBOX_FIRST_CHAIN_VERSION = 1, GPUBOX_CHAIN_VERSION = 2 };

/* Text that means now what `text` meant in `version`. It is a copy of `text` if that will do. */
char *gpubox_migrate_chain(const char *text, int version);

/* Whether the command's stored settings need a version beside them. */
gboolean gpubox_migrate_is_needed(const GpuboxFilter *command);
/* The chain that does what `call` did in that version. */
char *gpubox_migrate_call(const GpuboxCall *call, int version);

#endif
