#include "calls/listing.h"

#include "base/text.h"
#include "samples/printer.h"

#include <inttypes.h>

static void open_call(struct call_observer *observer, struct traced_thread *thread,
                      struct call *call)
{
    struct call_listing *listing = (struct call_listing *)observer;
    if (listing->limits.max_depth && thread->open.count > listing->limits.max_depth)
        return;
    array_extend_zeroed(&listing->by_thread, (size_t)thread->index + 1);
    listed_calls *calls = &listing->by_thread.items[thread->index];
    array_push(calls, (struct listed_call){call->entry_ns, 0, call->function,
                                           (uint32_t)thread->open.count - 1});
    call->memo[0] = calls->count;
}

static void close_call(struct call_observer *observer, struct traced_thread *thread,
                       struct call *call)
{
    struct call_listing *listing = (struct call_listing *)observer;
    if (!call->memo[0])
        return;
    listed_calls *calls = &listing->by_thread.items[thread->index];
    struct listed_call *listed = &calls->items[call->memo[0] - 1];
    listed->duration_ns = call->exit_ns - call->entry_ns;
    listed->flaws = call->flaws;
    if (listed->duration_ns < listing->limits.min_time_ns)
        calls->count = call->memo[0] - 1;
}

void call_listing_init(struct call_listing *listing, struct tree_limits limits)
{
    *listing = (struct call_listing){.observer = {open_call, close_call}, .limits = limits};
}

void call_listing_deinit(struct call_listing *listing)
{
    array_each (calls, &listing->by_thread)
        array_deinit(calls);
    array_deinit(&listing->by_thread);
}

static const char *describe_flaws(unsigned flaws)
{
    if (flaws & CALL_NO_ENTRY)
        return "no entry";
    return flaws & CALL_NO_EXIT ? "no exit" : flaws ? "events lost" : "";
}

struct line {
    const struct traced_thread *thread;
    const struct listed_call *call;
    const struct function *function;
    double share;
    struct str path;
};

static void print_aligned(const struct line *line, struct buffer *out)
{
    const struct listed_call *call = line->call;
    sample_print_time(out, call->entry_ns, true);
    buffer_printf(out, " %14.3f %7.2f%%  %-20.*s  ", (double)call->duration_ns / (double)NS_PER_US,
                  line->share, STR_ARG(str_basename(line->function->object)));
    buffer_fill(out, ' ', 2 * (size_t)call->depth);
    buffer_add_str(out, line->function->name);
    buffer_printf(out, call->flaws ? "  (%s)\n" : "%s\n", describe_flaws(call->flaws));
}

static void print_separated(const struct line *line, const char *separator, struct buffer *out)
{
    const struct listed_call *call = line->call;
    text_add_cell(out, line->thread->comm, separator);
    buffer_printf(out, "%s%d%s%d%s%" PRIu32 "%s", separator, line->thread->pid, separator,
                  line->thread->tid, separator, call->depth, separator);
    text_add_cell(out, line->path, separator);
    buffer_add_text(out, separator);
    text_add_cell(out, line->function->object, separator);
    buffer_printf(out, "%s%" PRIu64 "%s%" PRIu64 "%s%.2f%s%s\n", separator, call->entry_ns,
                  separator, call->duration_ns, separator, line->share, separator,
                  describe_flaws(call->flaws));
}

/* A thread's outermost calls are shares of their sum. */
static void print_thread(const listed_calls *calls, const struct traced_thread *thread,
                         const struct pairing *pairing, const char *separator, struct writer *out)
{
    struct level {
        uint64_t duration_ns;
        size_t path_len;
    };
    ARRAY(struct level) parents = {0};
    SCOPED_BUFFER(path);
    array_push(&parents, (struct level){0});
    array_each (call, calls)
        parents.items[0].duration_ns += call->depth ? 0 : call->duration_ns;
    array_each (call, calls) {
        struct level parent = parents.items[call->depth];
        struct line line = {thread, call, &pairing->functions.items[call->function]};
        path.len = parent.path_len;
        buffer_add_text(&path, call->depth ? ";" : "");
        buffer_add_str(&path, line.function->name);
        parents.count = (size_t)call->depth + 1;
        array_push(&parents, (struct level){call->duration_ns, path.len});

        line.path = buffer_str(&path);
        line.share =
            parent.duration_ns ? 100 * (double)call->duration_ns / (double)parent.duration_ns : 0;
        if (separator)
            print_separated(&line, separator, &out->buffer);
        else
            print_aligned(&line, &out->buffer);
        writer_drain(out);
    }
    array_deinit(&parents);
}

static int by_ids(const void *left, const void *right)
{
    const struct traced_thread *a = *(struct traced_thread *const *)left;
    const struct traced_thread *b = *(struct traced_thread *const *)right;
    return a->pid != b->pid ? THREE_WAY(a->pid, b->pid) : THREE_WAY(a->tid, b->tid);
}

void call_listing_print(const struct call_listing *listing, const struct pairing *pairing,
                        const char *separator, struct writer *out)
{
    ARRAY(const struct traced_thread *) threads = {0};
    for (size_t i = 0; i < listing->by_thread.count; i++)
        if (listing->by_thread.items[i].count)
            array_push(&threads, pairing->threads.items[i]);
    array_sort(&threads, by_ids);
    if (separator)
        text_add_column_names(
            &out->buffer,
            "comm pid tid depth path object call_time_ns duration_ns percent_of_parent flaw",
            separator);
    else
        buffer_printf(&out->buffer, "#%14s %14s %8s  %-20s  %s\n", "Call time", "Duration (us)",
                      "Parent", "Object", "Call path");

    array_each (item, &threads) {
        const struct traced_thread *thread = *item;
        if (!separator && thread->pid >= 0 &&
            (item == threads.items || thread->pid != item[-1]->pid))
            buffer_printf(&out->buffer, "process %d\n", thread->pid);
        if (!separator)
            buffer_printf(&out->buffer, "  thread %d (%.*s)\n", thread->tid, STR_ARG(thread->comm));
        print_thread(&listing->by_thread.items[thread->index], thread, pairing, separator, out);
    }
    array_deinit(&threads);
}
