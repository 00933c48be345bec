/* Real processes count each other. This program has its own copy of core/cuda/rivals.c, with a file
 * of its own, so that no other gpubox on the machine is counted. */
#include <glib.h>
#include <signal.h>
#include <sys/wait.h>

static char *path;
#define GPUBOX_RIVALS_FILE path
#include "cuda/rivals.c" /* NOLINT(bugprone-suspicious-include) */

static void join(void)
{
    gpubox_rivals_join();
    gpubox_rivals_join();
    gpubox_rivals_count();
}

static void join_and_leave(void)
{
    join();
    gpubox_rivals_leave();
}

static void lock_everything(void)
{
    g_assert_cmpint(fcntl(open(path, O_RDWR), F_SETLK, &(struct flock){.l_type = F_WRLCK}), ==, 0);
}

/* A child that has done `act`, and stopped. */
static pid_t start_child(void (*act)(void))
{
    const pid_t child = fork();
    g_assert_cmpint(child, >=, 0);
    if (child == 0) {
        act();
        _exit(raise(SIGSTOP));
    }
    int status = 0;
    g_assert_cmpint(waitpid(child, &status, WUNTRACED), ==, child);
    g_assert_true(WIFSTOPPED(status));
    return child;
}

static void kill_child(pid_t child)
{
    g_assert_cmpint(kill(child, SIGKILL), ==, 0);
    g_assert_cmpint(waitpid(child, NULL, 0), ==, child);
}

static void test_counts_the_others(void)
{
    enum { COUNT = 9 };
    pid_t children[COUNT];
    for (int i = 0; i < COUNT; i++) {
        g_assert_cmpint(gpubox_rivals_count(), ==, i);
        children[i] = start_child(join);
    }
    gpubox_rivals_join();
    for (int i = 0; i < COUNT; i++) {
        g_assert_cmpint(gpubox_rivals_count(), ==, COUNT - i);
        kill_child(children[i * 4 % COUNT]);
    }
    g_assert_cmpint(gpubox_rivals_count(), ==, 0);
    gpubox_rivals_leave();
}

static void test_is_no_rival(const void *data)
{
    const pid_t child = start_child(data ? lock_everything : join_and_leave);
    join();
    g_assert_cmpint(gpubox_rivals_count(), ==, 0);
    gpubox_rivals_leave();
    kill_child(child);
}

/* As a daemon does, close what was inherited and open files that take the same numbers. */
static void reopen_and_join(void)
{
    enum { FIRST = 3, END = 64 };
    for (int file = FIRST; file < END; file++)
        g_assert_cmpint(dup2(STDERR_FILENO, file), ==, file);
    join_and_leave();
    join();
    for (int file = FIRST; file < END; file++)
        g_assert_cmpint(fcntl(file, F_GETFD), ==, 0);
}

static void test_forked_after_joining(void)
{
    join();
    const pid_t child = start_child(reopen_and_join);
    g_assert_cmpint(gpubox_rivals_count(), ==, 1);
    kill_child(child);
    gpubox_rivals_leave();
}

static void test_without_the_file(void)
{
    g_assert_cmpint(unlink(path), ==, 0);
    join();
    g_assert_cmpint(gpubox_rivals_count(), ==, 0);
    gpubox_rivals_leave();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    const int file = g_file_open_tmp(NULL, &path, NULL);
    g_assert_cmpint(file, >=, 0);
    close(file);
    g_test_add_func("/rivals/counts-the-others", test_counts_the_others);
    g_test_add_data_func("/rivals/one-that-left", NULL, test_is_no_rival);
    g_test_add_data_func("/rivals/a-foreign-lock", "foreign", test_is_no_rival);
    g_test_add_func("/rivals/forked-after-joining", test_forked_after_joining);
    g_test_add_func("/rivals/without-the-file", test_without_the_file);
    const int status = g_test_run();
    unlink(path);
    return status;
}
