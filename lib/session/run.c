#include "session/run.h"

#include "base/clock.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/param.h>

/* A signal sent to our whole group has reached the command already, and must not come twice. */
#define FORWARD_AFTER_NS (200 * NS_PER_MS)

static bool names_cpus(const struct run *run)
{
    return run->all_cpus || run->target.cpus.count || run->cgroup;
}

bool run_names_target(const struct run *run)
{
    return names_cpus(run) || target_is_tasks(&run->target);
}

bool run_has_no_target(const struct run *run)
{
    return !run->command && !run_names_target(run);
}

static void find_descendants(struct run *run)
{
    struct target *target = &run->target;
    task_ids found = {0};
    run->left_out = target_list_descendants(target, &found);
    if (target->has_descendants) {
        array_each (pid, &found)
            array_push(&target->processes, *pid);
        target->descendant_count = found.count;
    } else {
        run->left_out += found.count;
    }
    array_deinit(&found);
}

bool run_prepare(struct run *run, bool stdout_is_taken, struct error *error)
{
    struct target *target = &run->target;
    run->started_ns = 0;
    run->sent_signal = 0;
    if (target->starts_at_exec)
        target->processes.count = 0;
    target->processes.count -= target->descendant_count;
    target->descendant_count = 0;
    if (run->wake_fd < 0 && (run->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return fail_errno(error, errno, "cannot make an eventfd");
    /* Beside another target, the command only says how long to measure. */
    bool measures_command = run->command && !run_names_target(run);
    if ((!measures_command && !target_check(target, error)) ||
        (run->cgroup && !target_set_cgroup(target, run->cgroup, error)) ||
        (run->command &&
         !child_fork(&run->child, run->command, run->environment, stdout_is_taken, error)))
        return false;
    run->command_pid = run->child.pid;
    if (measures_command) {
        target->starts_at_exec = true;
        array_push(&target->processes, run->child.pid);
    } else if (target->processes.count) {
        find_descendants(run);
    }
    return true;
}

bool run_start(struct run *run, struct error *error)
{
    run->switched_ns = run->started_ns = clock_now_ns();
    run->measured_ns = 0;
    run->is_enabled = !run_starts_late(run);
    run->is_in_delay = run->delay_ns;
    run->is_in_phases = run->starts_disabled;
    return !run->command || child_release(&run->child, error);
}

void run_wake(const struct run *run)
{
    int saved = errno;
    eventfd_write(run->wake_fd, 1);
    errno = saved;
}

void run_interrupt(struct run *run, int signal_number, bool command_had_signal)
{
    run->command_had_signal = command_had_signal;
    run->stop_signal = signal_number;
    run_wake(run);
}

void run_signal_command(const struct run *run, int signal_number)
{
    pid_t pid = run->command_pid;
    if (pid)
        kill(pid, signal_number);
}

static bool command_has_ended(struct run *run)
{
    eventfd_t wakes;
    eventfd_read(run->wake_fd, &wakes);
    if (!child_poll(&run->child))
        return false;
    run->command_pid = 0;
    return true;
}

uint64_t run_measured_ns(const struct run *run)
{
    return run->measured_ns + (run->is_enabled ? clock_now_ns() - run->switched_ns : 0);
}

static void switch_measuring(struct run *run, bool enable)
{
    if (!run->on_switch || enable == run->is_enabled)
        return;
    run->is_in_phases |= !enable || run->is_in_delay;
    run->measured_ns = run_measured_ns(run);
    run->switched_ns = clock_now_ns();
    run->is_enabled = enable;
    run->on_switch(run->context, enable);
}

void run_obey(struct run *run)
{
    if (run->is_in_delay && clock_now_ns() >= run->started_ns + run->delay_ns) {
        run->is_in_delay = false;
        switch_measuring(run, true);
        return;
    }
    enum control_command command = control_take(&run->control);
    if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
        switch_measuring(run, command == CONTROL_ENABLE);
    if (command == CONTROL_STOP) {
        run->was_told_to_stop = true;
        run_wake(run);
    }
    if (command != CONTROL_NONE)
        control_acknowledge(&run->control);
}

/* Until a wake or a control command, and for at most a tick. */
static void sleep_and_obey(struct run *run, uint64_t timeout_ns)
{
    struct pollfd polls[] = {{run->wake_fd, POLLIN}, {run->control.fd, POLLIN}};
    ppoll(polls, COUNT_OF(polls), &(struct timespec){.tv_nsec = (long)MIN(timeout_ns, RUN_TICK_NS)},
          NULL);
    run_obey(run);
}

bool run_is_over(struct run *run)
{
    const struct target *target = &run->target;
    return (command_has_ended(run) && run->command) || run->stop_signal || run->was_told_to_stop ||
           (run->duration_ns &&
            clock_now_ns() >= run->started_ns + run->delay_ns + run->duration_ns) ||
           (target_is_tasks(target) && !target->starts_at_exec && !target_is_alive(target));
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
        sleep_and_obey(run, run_timeout_ns(run, deadline_ns - now_ns));
    }
    return true;
}

void run_outlast_failure(struct run *run, const struct error *cause, const struct notices *notices)
{
    if (cause->errnum == EPIPE || !run->started_ns || !run->command || run->sent_signal ||
        run_is_over(run))
        return;
    notice(notices, "measuring has stopped, but %s runs on; waiting for it to end",
           run->command[0]);
    run_wait(run, UINT64_MAX);
}

static bool wait_for_command(struct run *run, uint64_t patience_ns)
{
    uint64_t deadline_ns = clock_now_ns() + patience_ns;
    for (uint64_t now_ns; !command_has_ended(run);) {
        now_ns = clock_now_ns();
        if (now_ns >= deadline_ns)
            return false;
        sleep_and_obey(run, deadline_ns - now_ns);
    }
    return true;
}

void run_stop_command(struct run *run, uint64_t patience_ns)
{
    if (!run->started_ns || run->sent_signal ||
        wait_for_command(run, run->stop_signal ? FORWARD_AFTER_NS : 0))
        return;
    run->sent_signal = run->stop_signal ? run->stop_signal : SIGTERM;
    if (!run->command_had_signal)
        run_signal_command(run, run->sent_signal);
    wait_for_command(run, patience_ns);
}

int run_finish(struct run *run)
{
    run_stop_command(run, 0);
    while (run->started_ns && run->control.fd >= 0 && !wait_for_command(run, RUN_TICK_NS))
        continue;
    child_wait(&run->child);
    run->command_pid = 0;
    bool ended_by_us =
        !run->stop_signal && run->sent_signal && run->child.status == STATUS_SIGNAL_BASE + SIGTERM;
    return ended_by_us ? EXIT_SUCCESS : run->child.status;
}

void run_describe(const struct run *run, struct buffer *out)
{
    if (!run->target.starts_at_exec) {
        target_describe(&run->target, out);
        return;
    }
    for (char **word = run->command; *word; word++)
        buffer_printf(out, "%s%s", word == run->command ? "" : " ", *word);
}
