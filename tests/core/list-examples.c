/* For the hosts' tests: prints for each filter how many pictures it needs, a tab, and a chain. */
#include <stdio.h>

#include "harness/examples.h"

int main(void)
{
    const GpuboxFilter *filter;
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++) {
        g_autofree char *chain = example_chain(filter);
        printf("%d\t%s\n", filter->flags & GPUBOX_FILTER_COMBINES ? 2 : 1, chain);
    }
    return 0;
}
