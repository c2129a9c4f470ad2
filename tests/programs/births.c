/* births threads | births programs PATH: starts many that end at once. Otherwise it just ends. */
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 200,
    PROGRAMS = 1000
};

static void *do_nothing(void *argument)
{
    return argument;
}

__attribute__((noinline)) static bool make_threads(void)
{
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, do_nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return false;
    }
    return true;
}

static bool run_programs(const char *path)
{
    for (int i = 0; i < PROGRAMS; i++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            execl(path, path, NULL);
            _exit(1);
        }
        if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "threads") == 0)
        return !make_threads();
    if (argc == 3 && strcmp(argv[1], "programs") == 0)
        return !run_programs(argv[2]);
    return 0;
}
