/* Processes that start CUDA at the same time take turns, so each needs to know how many others may
 * be about to. None ever waits for another here, and where the system will not tell, there are
 * none. */
#pragma once

/* Makes this process a rival to the others, until it leaves or ends. Calls do not nest. */
void gpubox_rivals_join(void);
void gpubox_rivals_leave(void);

/* How many other processes have joined. */
int gpubox_rivals_count(void);
