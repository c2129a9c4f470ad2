#include "process/proc.h"

#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

/* The fields of /proc/PID/stat, counted from the one after the name. */
enum {
    STAT_STATE = 0,
    STAT_USER = 11,
    STAT_KERNEL,
    STAT_CHILD_USER,
    STAT_CHILD_KERNEL,
    STAT_THREADS = 17
};

static void take_ids(const file_names *names, task_ids *ids)
{
    ids->count = 0;
    array_each (name, names)
        array_push(ids, (int32_t)strtol(*name, NULL, 10));
}

void proc_list_processes(task_ids *ids)
{
    SCOPED_NAMES(names);
    file_list(AT_FDCWD, "[1-9]*", &names, "/proc");
    take_ids(&names, ids);
}

void proc_list_threads(int32_t pid, task_ids *ids)
{
    SCOPED_NAMES(names);
    file_list(AT_FDCWD, "[1-9]*", &names, "/proc/%d/task", pid);
    take_ids(&names, ids);
}

bool proc_read_comm(int32_t tid, struct buffer *comm)
{
    if (!file_read(AT_FDCWD, comm, "/proc/%d/comm", tid) || !comm->len)
        return false;
    comm->len--;
    return true;
}

int32_t proc_process_of(int32_t tid)
{
    SCOPED_BUFFER(text);
    const char *line = NULL;
    if (file_read(AT_FDCWD, &text, "/proc/%d/status", tid))
        line = strstr(buffer_cstr(&text), "\nTgid:");
    return line ? (int32_t)strtol(line + strlen("\nTgid:"), NULL, 10) : tid;
}

/* Empty if the task is gone. */
static struct str read_stat(int32_t tid, struct buffer *text)
{
    const char *name_end = NULL;
    if (file_read(AT_FDCWD, text, "/proc/%d/stat", tid))
        name_end = str_find_last(buffer_str(text), ')');
    return name_end ? str_between(name_end + 1, str_end(buffer_str(text))) : STR("");
}

static struct str field_of(struct str stat, unsigned index)
{
    while (index--)
        str_take_word(&stat);
    return str_take_word(&stat);
}

static uint64_t number_of(struct str stat, unsigned index)
{
    uint64_t number;
    return str_to_decimal(field_of(stat, index), &number) ? number : 0;
}

char proc_state(int32_t tid)
{
    SCOPED_BUFFER(text);
    struct str state = field_of(read_stat(tid, &text), STAT_STATE);
    return (char)(state.len ? state.ptr[0] : '\0');
}

bool proc_is_running(int32_t id, bool any_thread)
{
    SCOPED_BUFFER(text);
    struct str stat = read_stat(id, &text);
    struct str state = field_of(stat, STAT_STATE);
    return state.len && (!char_is_one_of(state.ptr[0], "ZX") ||
                         (any_thread && number_of(stat, STAT_THREADS) > 1));
}

void proc_add_cpu_times(int32_t pid, struct cpu_times *times)
{
    SCOPED_BUFFER(text);
    struct str stat = read_stat(pid, &text);
    uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
    times->user_ns += tick_ns * (number_of(stat, STAT_USER) + number_of(stat, STAT_CHILD_USER));
    times->kernel_ns +=
        tick_ns * (number_of(stat, STAT_KERNEL) + number_of(stat, STAT_CHILD_KERNEL));
}
