#include "live/initial_records.h"

#include "base/file.h"
#include "process/proc.h"
#include "process/snapshot.h"
#include "symbol/kernel_names.h"

#include <fcntl.h>
#include <stdio.h>

static struct record make_record(const struct event *event, uint32_t type, int32_t pid, int32_t tid)
{
    uint16_t mode = pid < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    return (struct record){.type = type, .misc = mode, .event = event, .pid = pid, .tid = tid};
}

/* nf_tables 303104 0 - Live 0xffffffffc0a00000 */
static bool send_modules(struct record record, struct record_sink *sink, struct error *error)
{
    SCOPED_BUFFER(text);
    SCOPED_BUFFER(name);
    struct str lines = file_read(AT_FDCWD, &text, "/proc/modules") ? buffer_str(&text) : STR("");
    while (lines.len) {
        struct str line = str_take_until(&lines, '\n');
        name.len = 0;
        struct str word = str_take_word(&line);
        buffer_printf(&name, "[%.*s]", STR_ARG(word));
        record.map = (struct record_map){.is_code = true, .path = buffer_str(&name)};
        const char *address = str_find(line, STR(" 0x"));
        struct str digits = address ? str_between(address + strlen(" 0x"), str_end(line)) : STR("");
        if (str_to_decimal(str_take_word(&line), &record.map.size) &&
            str_take_hex(&digits, &record.map.start) && record.map.start &&
            !sink->take(sink, &record, error))
            return false;
    }
    return true;
}

bool initial_records_of_kernel(const struct event *event, bool modules, struct record_sink *sink,
                               struct error *error)
{
    uint64_t text = kernel_running_text_address();
    uint64_t start = text ? text : UINT64_C(1) << 63;
    struct record record = make_record(event, PERF_RECORD_MMAP2, -1, 0);
    record.map = (struct record_map){.start = start,
                                     .size = ~start,
                                     .file_offset = text,
                                     .build_id = kernel_running_build_id(),
                                     .is_code = true,
                                     .path = STR("[kernel.kallsyms]_text")};
    return sink->take(sink, &record, error) && (!modules || send_modules(record, sink, error));
}

static bool send_process(int32_t pid, const struct event *event, struct record_sink *sink,
                         struct error *error)
{
    struct snapshot snapshot;
    bool ok = true;
    snapshot_init(&snapshot, pid, true);
    array_each (thread, &snapshot.threads) {
        struct record record = make_record(event, PERF_RECORD_COMM, pid, thread->tid);
        record.task.comm = str_from(thread->comm);
        ok = ok && sink->take(sink, &record, error);
    }
    struct record record = make_record(event, PERF_RECORD_MMAP2, pid, pid);
    array_each (map, &snapshot.code) {
        record.map = *map;
        ok = ok && sink->take(sink, &record, error);
    }
    snapshot_deinit(&snapshot);
    return ok;
}

/* Inside a pid namespace, every task outside it has the number of the idle task. */
static bool send_name_of_outsiders(const struct event *event, struct record_sink *sink,
                                   struct error *error)
{
    struct record record = make_record(event, PERF_RECORD_COMM, 0, 0);
    record.task.comm = STR(":0");
    return proc_sees_all_tasks() || sink->take(sink, &record, error);
}

static void list_threads_of(int32_t pid, early_threads *threads)
{
    SCOPED_BUFFER(comm);
    task_ids tids = {0};
    proc_list_threads(pid, &tids);
    array_each (tid, &tids) {
        struct early_thread thread = {pid, *tid};
        if (!proc_read_comm(*tid, &comm))
            continue;
        snprintf(thread.comm, sizeof thread.comm, "%s", buffer_cstr(&comm));
        array_push(threads, thread);
    }
    array_deinit(&tids);
}

void initial_records_list_threads(const struct target *target, early_threads *threads)
{
    array_each (pid, &target->processes)
        list_threads_of(proc_process_of(*pid), threads);
}

static bool send_names_of_ended(const early_threads *threads, const struct event *event,
                                struct record_sink *sink, struct error *error)
{
    array_each (thread, threads) {
        struct record record = make_record(event, PERF_RECORD_COMM, thread->pid, thread->tid);
        record.task.comm = str_from(thread->comm);
        if (!proc_exists(thread->tid) && !sink->take(sink, &record, error))
            return false;
    }
    return true;
}

bool initial_records_of_tasks(const struct target *target, uint64_t attached_ns,
                              const early_threads *early, const struct event *event,
                              struct record_sink *sink, struct error *error)
{
    task_ids pids = {0};
    bool ok = target_is_tasks(target) || send_name_of_outsiders(event, sink, error);
    if (!target_is_tasks(target))
        proc_list_processes(&pids);
    array_each (pid, &target->processes)
        array_push(&pids, proc_process_of(*pid));
    if (target->processes.count)
        proc_add_descendants(&pids, attached_ns);
    array_each (tid, &target->threads)
        array_push(&pids, proc_process_of(*tid));

    array_each (pid, &pids)
        ok = ok && send_process(*pid, event, sink, error);
    array_deinit(&pids);
    return ok && send_names_of_ended(early, event, sink, error);
}

bool initial_records_of_command(int32_t pid, const char *path, const struct event *event,
                                struct record_sink *sink, struct error *error)
{
    const size_t comm_limit = 15;
    struct record record = make_record(event, PERF_RECORD_COMM, pid, pid);
    record.misc |= PERF_RECORD_MISC_COMM_EXEC;
    record.task.comm = str_head(str_basename(str_from(path)), comm_limit);
    return sink->take(sink, &record, error);
}
