/* waiter: says "ready", and then its two threads block for good, in await_order and await_flour. */
#include "spin.h"

#include <alloca.h>
#include <poll.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

KEEP void await_order(void)
{
    char ballast[200] = "ready\n";
    sink += write(STDOUT_FILENO, ballast, sizeof "ready");
    /* This leaves the frame pointer in its register, where /proc does not show it. */
    sink += syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

KEEP void await_flour(void)
{
    sink += poll(NULL, 0, -1);
}

KEEP void *miller(void *unused)
{
    await_flour();
    sink++;
    return unused;
}

KEEP void serve(size_t size)
{
    volatile char *grown = alloca(size);
    grown[0] = 1;
    await_order();
    sink += grown[0];
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, miller, NULL);
    serve(100 + sink);
    return 0;
}
