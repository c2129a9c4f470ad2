/*
 * lives STEP...: takes each step in turn.
 *   spin        50 ms of CPU
 *   name=NAME   renames the thread
 *   load=FILE   opens a library, prints the address of its `run`, calls it and closes it
 *   fork        goes on in a child
 *   exec        a second thread executes the rest of the arguments
 */
#include "spin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

KEEP void work(void)
{
    spin(50);
}

KEEP void load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*run)(void) = dlsym(library, "run");
    printf("run is at %p\n", run);
    run();
    sink += dlclose(library);
}

static void *execute(void *arguments)
{
    execv(*(char **)arguments, arguments);
    return NULL;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const char *value = strchrnul(argv[i], '=') + 1;
        pthread_t thread;
        if (strcmp(argv[i], "spin") == 0)
            work();
        else if (strstr(argv[i], "name="))
            prctl(PR_SET_NAME, value);
        else if (strstr(argv[i], "load="))
            load(value);
        else if (strcmp(argv[i], "fork") == 0 && fork())
            return wait(NULL) < 0;
        else if (strcmp(argv[i], "exec") == 0 &&
                 !pthread_create(&thread, NULL, execute, argv + i + 1))
            return !pthread_join(thread, NULL);
    }
    return 0;
}
