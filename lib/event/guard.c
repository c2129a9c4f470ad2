#include "event/guard.h"

#include <setjmp.h>
#include <signal.h>
#include <stddef.h>

static _Thread_local sigjmp_buf *volatile escape;
static struct sigaction usual_segv, usual_fpe;

static void on_fault(int signal_number)
{
    if (escape)
        siglongjmp(*escape, 1);
    sigaction(signal_number, signal_number == SIGSEGV ? &usual_segv : &usual_fpe, NULL);
    raise(signal_number);
}

static void take_over(int signal_number, struct sigaction *usual)
{
    struct sigaction before;
    /* As the signal is never blocked, the jump has no mask to restore and needs no system call. */
    sigaction(signal_number, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_NODEFER},
              &before);
    if (before.sa_handler != on_fault)
        *usual = before;
}

void guard_install(void)
{
    take_over(SIGSEGV, &usual_segv);
    take_over(SIGFPE, &usual_fpe);
}

bool guard_call(void (*work)(void *context), void *context)
{
    sigjmp_buf here;
    if (sigsetjmp(here, 0)) {
        escape = NULL;
        return false;
    }
    escape = &here;
    work(context);
    escape = NULL;
    return true;
}
