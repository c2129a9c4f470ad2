#include "runtime/stack_reader.h"

#include "process/kernel_clock.h"
#include "process/live_registers.h"
#include "process/proc.h"

/* A thread that has not been sampled for this long is forgotten. */
#define THREAD_KEPT_NS (5 * NS_PER_S)

struct known_thread {
    uint64_t process; /* its serial */
    uint64_t seen_at_ns;
    int32_t inner_tid;
    struct thread_memo memo;
    remote_hints hints;
};

struct stack_reader {
    struct stack_reader_options options;
    struct remote memory;
    struct interpreted_stack stack;
    struct table threads, notes;
    uint64_t swept_at_ns;
};

struct stack_reader *stack_reader_create(const struct stack_reader_options *options)
{
    struct stack_reader *reader = memory_new(struct stack_reader);
    reader->options = *options;
    return reader;
}

static void forget_threads(struct stack_reader *reader, uint64_t seen_before_ns)
{
    struct table kept = {0};
    table_each (slot, &reader->threads) {
        struct known_thread *thread = slot->value.pointer;
        if (thread->seen_at_ns >= seen_before_ns) {
            table_add(&kept, slot->key, slot->value);
            continue;
        }
        array_deinit(&thread->hints);
        free(thread);
    }
    table_deinit(&reader->notes);
    table_deinit(&reader->threads);
    reader->threads = kept;
}

void stack_reader_destroy(struct stack_reader *reader)
{
    if (!reader)
        return;
    forget_threads(reader, UINT64_MAX);
    remote_deinit(&reader->memory);
    interpreted_stack_deinit(&reader->stack);
    free(reader);
}

static struct known_thread *find_thread(struct stack_reader *reader, const struct record *sample,
                                        uint64_t process)
{
    if (sample->time_ns > reader->swept_at_ns + THREAD_KEPT_NS) {
        forget_threads(reader, reader->swept_at_ns);
        reader->swept_at_ns = sample->time_ns;
    }
    struct known_thread *thread = table_get(&reader->threads, (uint32_t)sample->tid).pointer;
    if (!thread)
        table_add(&reader->threads, (uint32_t)sample->tid,
                  TABLE_POINTER(thread = memory_new(struct known_thread)));
    if (thread->process != process) {
        uid_t owner = 0;
        array_deinit(&thread->hints);
        *thread = (struct known_thread){process, .inner_tid = sample->tid,
                                        .memo.first_seen_ns = sample->time_ns};
        proc_read_inner_ids(sample->tid, &thread->inner_tid, &owner);
    }
    thread->seen_at_ns = sample->time_ns;
    return thread;
}

enum held_read stack_reader_read(struct stack_reader *reader, const struct record *sample,
                                 struct buffer *frames)
{
    struct interpreted_process process;
    frames->len = 0;
    if (!reader->options.processes || sample->tid <= 0 ||
        !interpreted_processes_find(reader->options.processes, sample->pid, &process))
        return HELD_NOT_TRIED;
    const struct interpreter *interpreter = interpreter_of(process.object);
    const struct language *language = interpreter->language;
    struct known_thread *thread = find_thread(reader, sample, process.serial);
    struct stack_read read = {.memory = &reader->memory,
                              .load_bias = process.load_bias,
                              .sample = sample,
                              .inner_tid = thread->inner_tid,
                              .memo = &thread->memo,
                              .notes = &reader->notes,
                              .wants_lines = reader->options.wants_lines,
                              .stack = &reader->stack};
    reader->memory.copy = sample->sample.held == HELD_LATE ? STR("") : sample->sample.stack;
    reader->memory.copy_address = sample_stack_pointer(sample);
    remote_begin(&reader->memory, sample->tid, &thread->hints);
    interpreted_stack_begin(&reader->stack, process.serial);
    bool makes_sense = language->read_stack(interpreter, &read) && !reader->memory.has_failed;
    remote_end(&reader->memory, &thread->hints);
    object_release(process.object);
    if (reader->memory.is_forbidden)
        return HELD_FORBIDDEN;
    if (!makes_sense)
        return HELD_TORN;
    interpreted_stack_end_run(&reader->stack, 0);
    interpreted_stack_encode(&reader->stack, language, frames);
    return HELD_READ;
}

void stack_reader_add_frames(struct stack_reader *reader, struct record *sample,
                             struct buffer *frames)
{
    if (sample->event->attr.sample_type & PERF_SAMPLE_STACK_USER) {
        sample->sample.interpreted = stack_reader_read(reader, sample, frames);
        sample->sample.interpreted_frames = buffer_str(frames);
    }
    sample->sample.read_at_ns = kernel_clock_now_ns();
}
