#include "live/blocked_threads.h"

#include "process/blocked_reader.h"
#include "process/proc.h"

struct sampler {
    struct blocked_reader blocked;
    uint64_t time_ns;
    struct record_sink *sink;
    struct stack_reader *stack_reader;
    struct buffer frames;
    struct error *error;
};

static bool sample_thread(struct sampler *sampler, int32_t pid, int32_t tid)
{
    struct record record = {.type = RECORD_THREAD_FOUND,
                            .event = sampler->blocked.event,
                            .pid = pid,
                            .tid = tid,
                            .time_ns = sampler->time_ns};
    char state = proc_state(tid);
    enum blocked_reading outcome =
        state == 'R' ? BLOCKED_NOT : BLOCKED_GONE; /* as for an idle thread of the kernel's */
    if (char_is_one_of(state, "SDTt"))
        outcome = blocked_reader_read(&sampler->blocked, pid, tid, sampler->time_ns, &record);
    if (outcome == BLOCKED_READ)
        stack_reader_add_frames(sampler->stack_reader, &record, &sampler->frames);
    else if (outcome == BLOCKED_NOT)
        record.misc = PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    return outcome == BLOCKED_GONE || sampler->sink->take(sampler->sink, &record, sampler->error);
}

bool blocked_threads_sample(const struct recorder_options *options, uint64_t time_ns,
                            struct record_sink *sink, struct error *error)
{
    const struct target *target = options->target;
    struct sampler sampler = {.blocked = {options->events->events.items[0], options->held_reads},
                              .time_ns = time_ns,
                              .sink = sink,
                              .stack_reader = stack_reader_create(&options->interpreters),
                              .error = error};
    task_ids pids = {0};
    task_ids threads = {0};
    bool ok = true;
    /* On other CPUs their waking would not be seen. */
    if (!target->cpus.count)
        target_list_processes(target, &pids);
    array_each (pid, &pids) {
        proc_list_threads(*pid, &threads);
        array_each (tid, &threads)
            ok = ok && sample_thread(&sampler, *pid, *tid);
    }
    array_each (tid, &target->threads)
        ok = ok && (target->cpus.count || sample_thread(&sampler, proc_process_of(*tid), *tid));
    array_deinit(&pids);
    array_deinit(&threads);
    blocked_reader_deinit(&sampler.blocked);
    buffer_deinit(&sampler.frames);
    stack_reader_destroy(sampler.stack_reader);
    return ok;
}
