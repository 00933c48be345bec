/* Preloaded into GIMP and its plug-ins, this lets a test watch the stand-in driver while they run.
 * If the current folder has a file named "counters-PROGRAM", that is rewritten ten times a second
 * with the contexts and the bytes on the device. Both are 0 until gpubox has loaded the driver. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "../standin/counters.h"

static int file;

static void *watch(void *unused)
{
    StandinGetCounters *get = NULL;
    StandinCounters counters = {0};
    char line[42];

    do {
        void *driver = get ? NULL : dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);

        usleep(100000);
        if (driver)
            *(void **)&get = dlsym(driver, "standin_get_counters");
        if (get)
            get(&counters);
        snprintf(line, sizeof line, "%20" PRId64 " %20" PRId64, counters.contexts,
                 counters.device_bytes);
    } while (pwrite(file, line, sizeof line - 1, 0) > 0);
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    char name[256];
    pthread_t thread;

    snprintf(name, sizeof name, "counters-%s", program_invocation_short_name);
    if ((file = open(name, O_WRONLY | O_CLOEXEC)) >= 0)
        pthread_create(&thread, NULL, watch, NULL);
}
