#include "live/child.h"

#include "base/file.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The _exit() here ends the forked copy, not the caller. */
static _Noreturn void run_when_released(char **argv, char **environment, bool stdout_to_stderr,
                                        int gate_fd, int report_fd)
{
    char released;
    if (stdout_to_stderr)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (TEMP_FAILURE_RETRY(read(gate_fd, &released, 1)) != 1)
        _exit(EXIT_FAILURE);
    execvpe(argv[0], argv, environment ? environment : environ);
    int errnum = errno;
    (void)!write(report_fd, &errnum, sizeof errnum);
    _exit(errnum == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

bool child_fork(struct child *child, char **argv, char **environment, bool stdout_to_stderr,
                struct error *error)
{
    int gate[2] = {-1, -1};
    int report[2] = {-1, -1};
    pid_t pid = pipe2(gate, O_CLOEXEC) < 0 || pipe2(report, O_CLOEXEC) < 0 ? -1 : fork();
    if (pid == 0) {
        close(gate[1]);
        run_when_released(argv, environment, stdout_to_stderr, gate[0], report[1]);
    }
    file_close(&gate[0]);
    file_close(&report[1]);
    if (pid < 0) {
        file_close(&gate[1]);
        file_close(&report[0]);
        return fail_errno(error, errno, "%s: cannot start", argv[0]);
    }
    *child =
        (struct child){.pid = pid, .name = argv[0], .gate_fd = gate[1], .report_fd = report[0]};
    return true;
}

bool child_release(struct child *child, struct error *error)
{
    int errnum = 0;
    if (!file_write_all(child->gate_fd, STR("!")))
        errnum = ESRCH;
    else if (TEMP_FAILURE_RETRY(read(child->report_fd, &errnum, sizeof errnum)) == 0)
        return true;
    child_wait(child);
    child->failed_to_exec = true;
    return fail_errno(error, errnum, "%s: cannot run", child->name);
}

static uint64_t ns_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

static bool reap(struct child *child, int flags)
{
    int status = 0;
    struct rusage usage = {0};
    if (!child->pid)
        return true;
    if (TEMP_FAILURE_RETRY(wait4(child->pid, &status, flags, &usage)) == 0)
        return false;
    child->pid = 0;
    child->status =
        WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    child->times = (struct cpu_times){ns_of(usage.ru_utime), ns_of(usage.ru_stime)};
    child->peak_memory = (uint64_t)usage.ru_maxrss * KIB;
    file_close(&child->gate_fd);
    file_close(&child->report_fd);
    return true;
}

bool child_poll(struct child *child)
{
    return reap(child, WNOHANG);
}

void child_wait(struct child *child)
{
    if (child->pid)
        file_close(&child->gate_fd);
    reap(child, 0);
}
