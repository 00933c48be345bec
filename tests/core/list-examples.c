/* For the hosts' tests: prints for each filter how many pictures it needs, a tab, and a chain. */
#include <stdio.h>

#include "harness/examples.h"

int main(void)
{
    const GpuboxFilter *filter;
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++) {
        /* These need whole scenes, or change the list, so the hosts have tests of their own for
         * them. */
        const GpuboxFilterFlags reshapes = GPUBOX_FILTER_FITS | GPUBOX_FILTER_RESIZES;
        if ((filter->flags & GPUBOX_FILTER_MERGES) || (filter->flags & reshapes) == reshapes)
            continue;
        g_autofree char *chain = example_chain(filter);
        printf("%d\t%s\n", filter->flags & GPUBOX_FILTER_COMBINES ? 2 : 1, chain);
    }
    return 0;
}
