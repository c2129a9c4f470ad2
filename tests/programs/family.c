/* family: 100 ms of CPU in each of the main thread, a second thread and a forked child. */
#include "spin.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

KEEP void in_main(void)
{
    spin(100);
}

KEEP void in_child(void)
{
    spin(100);
}

KEEP void *in_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "tray pool 1");
    spin(100);
    return unused;
}

int main(void)
{
    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    in_main();
    pthread_join(thread, NULL);
    return wait(NULL) < 0;
}
