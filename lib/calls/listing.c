#include "calls/listing.h"

#include "base/columns.h"
#include "samples/printer.h"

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
    listed->branches = call->branches;
    if (listed->duration_ns < listing->limits.min_time_ns)
        calls->count = call->memo[0] - 1;
}

void call_listing_init(struct call_listing *listing, struct call_limits limits)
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
    if (flaws & CALL_MEETS_GAP)
        return flaws & CALL_NO_ENTRY ? "no entry; cut by a gap" : "cut by a gap";
    if (flaws & CALL_NO_ENTRY)
        return "no entry";
    return flaws & CALL_NO_EXIT ? "no exit" : flaws ? "events lost" : "";
}

struct listing_row {
    const struct traced_thread *thread;
    const struct listed_call *call;
    const struct function *function;
    double share;
    struct str path;
    bool has_branches;
};

#define LISTING_NAMES                                                                              \
    "comm pid tid depth path object call_time_ns duration_ns percent_of_parent flaw"

static const struct column listing_columns[] = {
    {"Call time", 0, 15, ALIGN_RIGHT},
    {"Duration (us)", 1, 14, ALIGN_RIGHT},
    {"Parent", 1, 8, ALIGN_RIGHT, "%"},
    {"Object", 2, 20},
    {"Call path", 2},
    {0},
};

static const struct column traced_listing_columns[] = {
    {"Call time", 0, 15, ALIGN_RIGHT},
    {"Duration (us)", 1, 14, ALIGN_RIGHT},
    {"Parent", 1, 8, ALIGN_RIGHT, "%"},
    {"Branches", 1, 10, ALIGN_RIGHT},
    {"Object", 2, 20},
    {"Call path", 2},
    {0},
};

static void print_aligned(const struct listing_row *row, struct columns *columns)
{
    const struct listed_call *call = row->call;
    sample_print_time(columns_open_cell(columns), call->entry_ns, true);
    columns_add_figure(columns, "%.3f", (double)call->duration_ns / (double)NS_PER_US);
    columns_add_figure(columns, "%.2f", row->share);
    if (row->has_branches)
        columns_add_count(columns, call->branches);
    columns_add_text(columns, str_basename(row->function->object));
    struct buffer *name = columns_open_cell(columns);
    buffer_fill(name, ' ', CALL_INDENT * (size_t)call->depth);
    buffer_add_str(name, row->function->name);
    if (call->flaws)
        buffer_printf(name, "  (%s)", describe_flaws(call->flaws));
    columns_end_row(columns);
}

static void print_separated(const struct listing_row *row, struct columns *columns)
{
    const struct listed_call *call = row->call;
    columns_add_text(columns, row->thread->comm);
    columns_add_figure(columns, "%d", row->thread->pid);
    columns_add_figure(columns, "%d", row->thread->tid);
    columns_add_count(columns, call->depth);
    columns_add_text(columns, row->path);
    columns_add_text(columns, row->function->object);
    columns_add_count(columns, call->entry_ns);
    columns_add_count(columns, call->duration_ns);
    columns_add_figure(columns, "%.2f", row->share);
    buffer_add_text(columns_open_cell(columns), describe_flaws(call->flaws));
    if (row->has_branches)
        columns_add_count(columns, call->branches);
    columns_end_row(columns);
}

/* A thread's outermost calls are shares of their sum. */
static void print_thread(const listed_calls *calls, const struct traced_thread *thread,
                         const struct pairing *pairing, struct columns *columns, struct writer *out)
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
        struct listing_row row = {thread, call, &pairing->functions.items[call->function]};
        path.len = parent.path_len;
        buffer_add_text(&path, call->depth ? ";" : "");
        buffer_add_str(&path, row.function->name);
        parents.count = (size_t)call->depth + 1;
        array_push(&parents, (struct level){call->duration_ns, path.len});

        row.has_branches = pairing->counts_jumps;
        row.path = buffer_str(&path);
        row.share =
            parent.duration_ns ? 100 * (double)call->duration_ns / (double)parent.duration_ns : 0;
        (columns->separator ? print_separated : print_aligned)(&row, columns);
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
    struct columns columns = {&out->buffer, separator,
                              pairing->counts_jumps ? traced_listing_columns : listing_columns,
                              .widths_are_bytes = true};
    if (separator) {
        columns_add_names(&columns,
                          pairing->counts_jumps ? LISTING_NAMES " branches" : LISTING_NAMES);
    } else {
        columns_begin_comment(&columns);
        columns_add_titles(&columns);
    }

    array_each (item, &threads) {
        const struct traced_thread *thread = *item;
        if (!separator && thread->pid >= 0 &&
            (item == threads.items || thread->pid != item[-1]->pid))
            buffer_printf(&out->buffer, "process %d\n", thread->pid);
        if (!separator)
            buffer_printf(&out->buffer, "  thread %d (%.*s)\n", thread->tid, STR_ARG(thread->comm));
        print_thread(&listing->by_thread.items[thread->index], thread, pairing, &columns, out);
    }
    array_deinit(&threads);
}
