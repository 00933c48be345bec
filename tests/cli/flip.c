/* Preloaded into `gpubox check`, this spoils one bit of what the GPU gives. */
#include <dlfcn.h>
#include <gpubox/gpubox.h>

gboolean gpubox_job_run(GpuboxJob *job, const GpuboxImage *outputs, size_t count, GError **error)
{
    __typeof__(gpubox_job_run) *real = dlsym(RTLD_NEXT, "gpubox_job_run");
    if (!real(job, outputs, count, error))
        return FALSE;
    if (g_str_equal(gpubox_job_get_report(job)->backend, "cuda")) {
        const GpuboxImage *last = &outputs[count - 1];
        size_t pixel = (size_t)last->format.width * 2 + 5;
        ((uint8_t *)last->pixels)[pixel * gpubox_format_get_pixel_size(&last->format)] ^= 1;
    }
    return TRUE;
}
