#include "cli/run.h"

#include "base/clock.h"
#include "base/file.h"
#include "cli/output.h"
#include "cli/signals.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

/* A signal sent to our whole group has reached the command already, and must not come twice. */
#define FORWARD_AFTER_NS (200 * NS_PER_MS)
enum {
    STATUS_SIGNAL_BASE = 128
};

static int wake_fd = -1;
static atomic_int stop_signal;
static atomic_bool from_terminal;
static _Atomic pid_t running_child;

static void take_ids(task_ids *ids, const char *argument)
{
    struct str list = str_from(argument);
    do {
        uint64_t id;
        if (!str_take_decimal(&list, &id) || !id || id > INT32_MAX)
            cli_usage_error("%s takes ids such as 1234,1240, not '%s'", cli_current_option(),
                            argument);
        array_push(ids, (int32_t)id);
        /* pgrep and pidof separate them with newlines and spaces. */
        list = str_skip(list, strspn(list.ptr, ", \n"));
    } while (list.len);
}

bool run_take_option(struct run *run, int key, const char *argument)
{
    switch (key) {
    case 'p':
    case 't':
        take_ids(key == 'p' ? &run->target.processes : &run->target.threads, argument);
        return true;
    case 'a':
        run->all_cpus = true;
        return true;
    case 'C':
        if (!ranges_parse(&run->target.cpus, str_from(argument)))
            cli_usage_error("-C takes CPUs such as 0-3,8, not '%s'", argument);
        return true;
    case 'G':
        run->cgroup = argument;
        return true;
    case OPT_DURATION:
        run->duration_ns = MAX(cli_duration_ns(argument, NS_PER_S), 1);
        return true;
    case 'D':
        run->delay_ns = cli_duration_ns(argument, NS_PER_MS);
        return true;
    default:
        return false;
    }
}

static bool names_cpus(const struct run *run)
{
    return run->all_cpus || run->target.cpus.count || run->cgroup;
}

bool run_has_no_target(const struct run *run)
{
    return !run->command.count && !names_cpus(run) && !target_is_tasks(&run->target);
}

static void wake(int signal_number)
{
    int saved = errno;
    (void)signal_number;
    eventfd_write(wake_fd, 1);
    errno = saved;
}

static void on_stop(int signal_number, siginfo_t *info, void *context)
{
    (void)context;
    if (signal_is_repeat()) {
        /* A second signal ends everything. */
        if (running_child)
            kill(running_child, SIGKILL);
        output_die_of(signal_number);
    }
    from_terminal = info->si_code == SI_KERNEL;
    stop_signal = signal_number;
    wake(signal_number);
}

static void end_child_on_abort(void)
{
    if (running_child)
        kill(running_child, SIGTERM);
}

static void take_over_signals(void)
{
    struct sigaction stop = {.sa_sigaction = on_stop, .sa_flags = SA_SIGINFO | SA_RESTART};
    /* Even where a shell's & has it ignored: scripts stop a recording with kill -INT. */
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    signal_handle_unless_ignored(SIGHUP, &stop);
    signal_handle_unless_ignored(SIGQUIT, &(struct sigaction){.sa_handler = output_die_of});
    sigaction(SIGCHLD,
              &(struct sigaction){.sa_handler = wake, .sa_flags = SA_RESTART | SA_NOCLDSTOP}, NULL);
    /* A handler, unlike SIG_IGN, does not pass to a command that is started later. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = wake, .sa_flags = SA_RESTART}, NULL);
    /* Past `ulimit -f`, fail like any other write. */
    signal_handle_unless_ignored(SIGXFSZ,
                                 &(struct sigaction){.sa_handler = wake, .sa_flags = SA_RESTART});
    output_call_on_abort(end_child_on_abort);
}

bool run_prepare(struct run *run, bool stdout_is_taken, struct error *error)
{
    struct target *target = &run->target;
    run->started_ns = 0;
    run->sent_signal = 0;
    if (target->starts_at_exec)
        target->processes.count = 0;
    if (target_is_tasks(target) && (run->all_cpus || run->cgroup))
        cli_usage_error("-p and -t name tasks, so they do not go with -a or -G");
    if (!target_check(target, error) ||
        (run->cgroup && !target_set_cgroup(target, run->cgroup, error)))
        return false;
    if (run->command.count && !child_fork(&run->child, run->command.items, stdout_is_taken, error))
        return false;
    running_child = run->child.pid;
    /* Beside another target, the command only says how long to measure. */
    if (run->command.count && !names_cpus(run) && !target_is_tasks(target)) {
        target->starts_at_exec = true;
        array_push(&target->processes, run->child.pid);
    }

    /* After the fork, so that the command keeps the limit and signals that it was meant to have. */
    if (wake_fd < 0) {
        wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        file_raise_limit();
        take_over_signals();
    }
    return true;
}

bool run_start(struct run *run, struct error *error)
{
    run->started_ns = clock_now_ns();
    return !run->command.count || child_release(&run->child, error);
}

int run_wake_fd(void)
{
    return wake_fd;
}

bool run_was_interrupted(void)
{
    return stop_signal;
}

static bool command_has_ended(struct run *run)
{
    eventfd_t wakes;
    eventfd_read(wake_fd, &wakes);
    if (!child_poll(&run->child))
        return false;
    running_child = 0;
    return true;
}

bool run_is_over(struct run *run)
{
    const struct target *target = &run->target;
    return (command_has_ended(run) && run->command.count) || stop_signal ||
           (run->duration_ns &&
            clock_now_ns() >= run->started_ns + run->delay_ns + run->duration_ns) ||
           (target_is_tasks(target) && !target->starts_at_exec && !target_is_alive(target));
}

bool run_delay_has_passed(const struct run *run)
{
    return clock_now_ns() >= run->started_ns + run->delay_ns;
}

uint64_t run_timeout_ns(const struct run *run, uint64_t most_ns)
{
    uint64_t elapsed_ns = clock_now_ns() - run->started_ns;
    uint64_t next_ns = run->delay_ns;
    if (elapsed_ns >= next_ns && !run->duration_ns)
        return most_ns;
    if (elapsed_ns >= next_ns)
        next_ns += run->duration_ns;
    return elapsed_ns < next_ns ? MIN(next_ns - elapsed_ns, most_ns) : 0;
}

bool run_wait(struct run *run, uint64_t deadline_ns)
{
    while (!run_is_over(run)) {
        uint64_t now_ns = clock_now_ns();
        if (now_ns >= deadline_ns)
            return false;
        uint64_t timeout_ns = run_timeout_ns(run, MIN(deadline_ns - now_ns, RUN_TICK_NS));
        ppoll(&(struct pollfd){wake_fd, POLLIN}, 1, &(struct timespec){.tv_nsec = (long)timeout_ns},
              NULL);
    }
    return true;
}

static bool wait_for_command(struct run *run, uint64_t patience_ns)
{
    uint64_t deadline_ns = clock_now_ns() + patience_ns;
    for (uint64_t now_ns; !command_has_ended(run);) {
        now_ns = clock_now_ns();
        if (now_ns >= deadline_ns)
            return false;
        poll(&(struct pollfd){wake_fd, POLLIN}, 1, (int)howmany(deadline_ns - now_ns, NS_PER_MS));
    }
    return true;
}

void run_stop_command(struct run *run, uint64_t patience_ns)
{
    if (!run->started_ns || run->sent_signal ||
        wait_for_command(run, stop_signal ? FORWARD_AFTER_NS : 0))
        return;
    run->sent_signal = stop_signal ? stop_signal : SIGTERM;
    if (!from_terminal)
        kill(run->child.pid, run->sent_signal);
    wait_for_command(run, patience_ns);
}

int run_finish(struct run *run)
{
    run_stop_command(run, 0);
    child_wait(&run->child);
    running_child = 0;
    bool ended_by_us =
        !stop_signal && run->sent_signal && run->child.status == STATUS_SIGNAL_BASE + SIGTERM;
    return ended_by_us ? EXIT_SUCCESS : run->child.status;
}

void run_describe(const struct run *run, struct buffer *out)
{
    if (!run->target.starts_at_exec) {
        target_describe(&run->target, out);
        return;
    }
    for (size_t i = 0; i < run->command.count; i++)
        buffer_printf(out, "%s%s", i ? " " : "", run->command.items[i]);
}
