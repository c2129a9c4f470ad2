/* What /proc says about a task. A task may vanish at any moment, so nothing here is an error. */
#pragma once

#include "base/buffer.h"

typedef ARRAY(int32_t) task_ids;

/* Each replaces `ids`. */
void proc_list_processes(task_ids *ids);
void proc_list_threads(int32_t pid, task_ids *ids);

bool proc_read_comm(int32_t tid, struct buffer *comm);
/* The process that a thread belongs to. */
int32_t proc_process_of(int32_t tid);
/* The letter that ps shows, or 0 if it is gone. */
char proc_state(int32_t tid);
/* With `any_thread`, a process counts whose first thread has exited and left others. */
bool proc_is_running(int32_t id, bool any_thread);

struct cpu_times {
    uint64_t user_ns, kernel_ns;
};

/* Adds the time that a process and the children it has waited for have used. */
void proc_add_cpu_times(int32_t pid, struct cpu_times *times);
