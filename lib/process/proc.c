#include "process/proc.h"

#include "base/procfs.h"
#include "base/table.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The fields of /proc/PID/stat, counted from the one after the name. */
enum {
    STAT_STATE = 0,
    STAT_PARENT,
    STAT_USER = 11,
    STAT_KERNEL,
    STAT_CHILD_USER,
    STAT_CHILD_KERNEL,
    STAT_THREADS = 17,
    STAT_START = 19,
    STAT_CPU = 36,
    STAT_POLICY = 38
};

bool proc_read(int32_t id, const char *name, struct buffer *text)
{
    return file_read(procfs_tasks(), text, "%d/%s", id, name);
}

int proc_find(int32_t id, const char *name)
{
    SCOPED_BUFFER(path);
    buffer_printf(&path, "%d/%s", id, name);
    return openat(procfs_tasks(), buffer_cstr(&path), O_PATH | O_CLOEXEC);
}

bool proc_sees_all_tasks(void)
{
    const ino_t first_namespace = 0xEFFFFFFCU; /* the kernel's PROC_PID_INIT_INO */
    struct stat status;
    return fstatat(procfs_tasks(), "self/ns/pid", &status, 0) < 0 ||
           status.st_ino == first_namespace;
}

bool proc_exists(int32_t pid)
{
    return kill(pid, 0) == 0 || errno != ESRCH;
}

static void take_ids(const file_names *names, task_ids *ids)
{
    ids->count = 0;
    array_each (name, names)
        array_push(ids, (int32_t)strtol(*name, NULL, 10));
}

void proc_list_processes(task_ids *ids)
{
    SCOPED_NAMES(names);
    file_list(procfs_tasks(), "[1-9]*", &names, ".");
    take_ids(&names, ids);
}

void proc_list_threads(int32_t pid, task_ids *ids)
{
    SCOPED_NAMES(names);
    file_list(procfs_tasks(), "[1-9]*", &names, "%d/task", pid);
    take_ids(&names, ids);
}

bool proc_read_comm(int32_t tid, struct buffer *comm)
{
    if (!proc_read(tid, "comm", comm) || !comm->len)
        return false;
    comm->len--;
    return true;
}

/* The last word of a line of its status. No change if there is no such line. */
static void find_last_number(struct str status, struct str key, uint64_t *value)
{
    const char *found = str_find(status, key);
    if (!found)
        return;
    struct str rest = str_between(found + key.len, str_end(status));
    struct str line = str_take_until(&rest, '\n');
    str_to_decimal(str_drop_word(&line), value);
}

int32_t proc_process_of(int32_t tid)
{
    SCOPED_BUFFER(status);
    uint64_t pid = (uint32_t)tid;
    if (proc_read(tid, "status", &status))
        find_last_number(buffer_str(&status), STR("\nTgid:"), &pid);
    return (int32_t)pid;
}

void proc_read_inner_ids(int32_t pid, int32_t *inner_pid, uid_t *uid)
{
    SCOPED_BUFFER(status);
    uint64_t ids[] = {(uint32_t)*inner_pid, *uid};
    if (!proc_read(pid, "status", &status))
        return;
    find_last_number(buffer_str(&status), STR("\nNSpid:"), &ids[0]);
    find_last_number(buffer_str(&status), STR("\nUid:"), &ids[1]);
    *inner_pid = (int32_t)ids[0];
    *uid = (uid_t)ids[1];
}

static struct str after_name(struct str stat)
{
    const char *name_end = str_find_last(stat, ')');
    return name_end ? str_between(name_end + 1, str_end(stat)) : STR("");
}

/* Empty if the task is gone. */
static struct str read_stat(int32_t tid, struct buffer *text)
{
    return proc_read(tid, "stat", text) ? after_name(buffer_str(text)) : STR("");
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

void scheduling_file_close(struct scheduling_file *file)
{
    if (file->tid)
        file_close(&file->fd);
    file->tid = 0;
}

struct scheduling proc_scheduling(struct scheduling_file *file, int32_t pid, int32_t tid)
{
    char text[2 * KIB];
    if (file->tid != tid) {
        scheduling_file_close(file);
        /* The file outside task/ sums over all the process's threads, which takes long. */
        snprintf(text, sizeof text, "%d/task/%d/stat", pid, tid);
        *file = (struct scheduling_file){tid, openat(procfs_tasks(), text, O_RDONLY | O_CLOEXEC)};
    }
    ssize_t size = pread(file->fd, text, sizeof text, 0);
    if (size <= 0) {
        scheduling_file_close(file);
        return (struct scheduling){-1};
    }
    struct str stat = after_name((struct str){text, (size_t)size});
    uint64_t policy = number_of(stat, STAT_POLICY);
    return (struct scheduling){.cpu = (int)number_of(stat, STAT_CPU),
                               .is_real_time = policy == SCHED_FIFO || policy == SCHED_RR ||
                                               policy == SCHED_DEADLINE,
                               .is_runnable = str_equal(field_of(stat, STAT_STATE), STR("R"))};
}

bool proc_is_running(int32_t id, bool any_thread)
{
    SCOPED_BUFFER(text);
    struct str stat = read_stat(id, &text);
    struct str state = field_of(stat, STAT_STATE);
    return state.len && (!char_is_one_of(state.ptr[0], "ZX") ||
                         (any_thread && number_of(stat, STAT_THREADS) > 1));
}

static uint64_t tick_ns(void)
{
    return NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
}

uint64_t proc_start_ns(int32_t pid)
{
    SCOPED_BUFFER(text);
    return tick_ns() * number_of(read_stat(pid, &text), STAT_START);
}

void proc_add_cpu_times(int32_t pid, struct cpu_times *times)
{
    SCOPED_BUFFER(text);
    struct str stat = read_stat(pid, &text);
    times->user_ns += tick_ns() * (number_of(stat, STAT_USER) + number_of(stat, STAT_CHILD_USER));
    times->kernel_ns +=
        tick_ns() * (number_of(stat, STAT_KERNEL) + number_of(stat, STAT_CHILD_KERNEL));
}

void proc_add_descendants(task_ids *pids, uint64_t since_ns)
{
    task_ids all = {0};
    struct table children = {0};
    struct table listed = {0};
    SCOPED_BUFFER(text);
    int32_t own_pid = getpid();
    proc_list_processes(&all);
    array_each (pid, &all) {
        struct str stat = read_stat(*pid, &text);
        if (stat.len && *pid != own_pid && number_of(stat, STAT_START) >= since_ns / tick_ns())
            table_add(&children, number_of(stat, STAT_PARENT), TABLE_NUMBER((uint32_t)*pid));
    }
    array_each (pid, pids)
        table_put(&listed, (uint32_t)*pid, TABLE_NUMBER(true));
    for (size_t i = 0; i < pids->count; i++) {
        struct table_probe probe = table_probe(&children, (uint32_t)pids->items[i]);
        for (const struct table_slot *child; (child = table_probe_next(&probe));) {
            if (!table_get(&listed, child->value.number).number)
                array_push(pids, (int32_t)child->value.number);
            table_put(&listed, child->value.number, TABLE_NUMBER(true));
        }
    }
    table_deinit(&listed);
    table_deinit(&children);
    array_deinit(&all);
}
