/* What /proc says about a task. A task may vanish at any moment, so nothing here is an error. */
#pragma once

#include "base/file.h"

typedef ARRAY(int32_t) task_ids;

/* `name` is relative to the task's folder. Replaces the buffer's contents. */
bool proc_read(int32_t id, const char *name, struct buffer *text);
/* An O_PATH descriptor of what that name leads to, or -1. */
int proc_find(int32_t id, const char *name);

/* False in a pid namespace, where the tasks outside it have no number. */
bool proc_sees_all_tasks(void);

/* Each replaces `ids`. */
void proc_list_processes(task_ids *ids);
void proc_list_threads(int32_t pid, task_ids *ids);
/*
 * Adds the descendants of `pids` that started no earlier than that, by CLOCK_BOOTTIME. This process
 * and its own are left out.
 */
void proc_add_descendants(task_ids *pids, uint64_t since_ns);

bool proc_read_comm(int32_t tid, struct buffer *comm);
/* The process that a thread belongs to. */
int32_t proc_process_of(int32_t tid);
/* Its pid in its own pid namespace, and its file-system uid. No change if they cannot be read. */
void proc_read_inner_ids(int32_t pid, int32_t *inner_pid, uid_t *uid);
/* When it started, by CLOCK_BOOTTIME; 0 if unknown. */
uint64_t proc_start_ns(int32_t pid);
/* If only as a zombie. This does not need /proc. */
bool proc_exists(int32_t pid);
/* The letter that ps shows, or 0 if it is gone. */
char proc_state(int32_t tid);
/* With `any_thread`, a process counts whose first thread has exited and left others. */
bool proc_is_running(int32_t id, bool any_thread);

struct scheduling {
    int cpu;           /* that it is on, or was last on; -1 if it is gone */
    bool is_real_time; /* so it yields to no other thread that merely wakes */
    bool is_runnable;
};

/* Keeps the last thread's file open, which saves two thirds of the time. Zeroed is ready for use.
 */
struct scheduling_file {
    int32_t tid; /* 0 if none is open */
    int fd;
};

struct scheduling proc_scheduling(struct scheduling_file *file, int32_t pid, int32_t tid);
void scheduling_file_close(struct scheduling_file *file);

struct cpu_times {
    uint64_t user_ns, kernel_ns;
};

/* Adds the time that a process and the children it has waited for have used. */
void proc_add_cpu_times(int32_t pid, struct cpu_times *times);
