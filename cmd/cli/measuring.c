#include "cli/measuring.h"

#include "base/file.h"
#include "cli/output.h"
#include "cli/signals.h"

#include <sys/param.h>

static struct run *_Atomic signalled_run;
static void (*_Atomic stop_hook)(void);
static void (*_Atomic sigusr2_hook)(void);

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

static void take_control(struct control *control, const char *argument)
{
    struct error error;
    if (!control_is_valid(argument))
        cli_usage_error("--control takes fifo:CTL[,ACK] or fd:CTL[,ACK], not '%s'", argument);
    if (!control_open(control, argument, &cli_notices, &error))
        exit(cli_failure(&error));
}

bool measuring_take_option(struct run *run, int key, const char *argument)
{
    switch (key) {
    case 'p':
    case 't':
        take_ids(key == 'p' ? &run->target.processes : &run->target.threads, argument);
        return true;
    case OPT_TREE:
        run->target.has_descendants = true;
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
        run->starts_disabled = strcmp(argument, "-1") == 0;
        run->delay_ns = run->starts_disabled ? 0 : cli_duration_ns(argument, NS_PER_MS);
        return true;
    case OPT_CONTROL:
        take_control(&run->control, argument);
        return true;
    default:
        return false;
    }
}

void measuring_take_command(struct run *run, struct cli_words command)
{
    run->command = command.count ? command.items : NULL;
    if (target_is_tasks(&run->target) && (run->all_cpus || run->cgroup))
        cli_usage_error("-p and -t name tasks, so they do not go with -a or -G");
    if (run->target.has_descendants && !run->target.processes.count)
        cli_usage_error("--tree needs -p; the children of a command are followed without it");
    if (run->starts_disabled && run->control.fd < 0)
        cli_usage_error("-D -1 waits for the command enable, so it needs --control");
}

static void wake(int signal_number)
{
    (void)signal_number;
    run_wake(signalled_run);
}

static void on_stop(int signal_number, siginfo_t *info, void *context)
{
    (void)context;
    if (signal_is_repeat()) {
        /* A second signal ends everything. */
        run_signal_command(signalled_run, SIGKILL);
        output_die_of(signal_number);
    }
    run_interrupt(signalled_run, signal_number, info->si_code == SI_KERNEL);
    if (stop_hook)
        stop_hook();
}

void measuring_call_on_stop(void (*hurry)(void))
{
    stop_hook = hurry;
}

static void on_sigusr2(int signal_number)
{
    (void)signal_number;
    if (sigusr2_hook)
        sigusr2_hook();
}

void measuring_call_on_sigusr2(void (*hook)(void))
{
    sigusr2_hook = hook;
}

static void on_quit(int signal_number)
{
    run_signal_command(signalled_run, SIGTERM);
    output_die_of(signal_number);
}

static void take_over_signals(void)
{
    struct sigaction stop = {.sa_sigaction = on_stop, .sa_flags = SA_SIGINFO | SA_RESTART};
    /* Even where a shell's & has it ignored: scripts stop a recording with kill -INT. */
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    signal_handle_unless_ignored(SIGHUP, &stop);
    signal_handle_unless_ignored(SIGQUIT, &(struct sigaction){.sa_handler = on_quit});
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_sigusr2, .sa_flags = SA_RESTART}, NULL);
    sigaction(SIGCHLD,
              &(struct sigaction){.sa_handler = wake, .sa_flags = SA_RESTART | SA_NOCLDSTOP}, NULL);
    /* A handler, unlike SIG_IGN, does not pass to a command that is started later. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = wake, .sa_flags = SA_RESTART}, NULL);
    /* Past `ulimit -f`, fail like any other write. */
    signal_handle_unless_ignored(SIGXFSZ,
                                 &(struct sigaction){.sa_handler = wake, .sa_flags = SA_RESTART});
}

static void report_left_out(const struct run *run)
{
    if (run->left_out && run->target.has_descendants)
        notice(&cli_notices, "this user may not measure %zu of the descendants; run with sudo",
               run->left_out);
    else if (run->left_out)
        notice(&cli_notices,
               "%zu child process%s started before the attach, and %s left out; add --tree",
               run->left_out, run->left_out == 1 ? "" : "es", run->left_out == 1 ? "is" : "are");
}

bool measuring_prepare(struct run *run, bool stdout_is_taken, struct error *error)
{
    if (!run_prepare(run, stdout_is_taken, error))
        return false;
    /* After the fork, so that the command keeps the limit and signals that it was meant to have. */
    if (!atomic_exchange(&signalled_run, run)) {
        file_raise_limit();
        take_over_signals();
        report_left_out(run);
    }
    return true;
}
