/* The least program that uses an installed gpubox: it blurs three pixels, and prints "30 30 30". */
#include <gpubox/gpubox.h>
#include <stdio.h>

int main(void)
{
    uint8_t before[] = {0, 90, 0}, after[3];
    const GpuboxFormat format = {.width = 3,
                                 .height = 1,
                                 .sample = GPUBOX_SAMPLE_U8,
                                 .model = GPUBOX_MODEL_GRAY,
                                 .channels = 1};
    const GpuboxImage input = {.format = format, .pixels = before};
    const GpuboxImage output = {.format = format, .pixels = after};

    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse("box radius=1", &error);
    g_autoptr(GpuboxJob) job = chain ? gpubox_job_new(chain, NULL, &input, 1, &error) : NULL;
    if (!job || !gpubox_job_run(job, &output, 1, &error)) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    printf("%d %d %d\n", after[0], after[1], after[2]);
    return 0;
}
