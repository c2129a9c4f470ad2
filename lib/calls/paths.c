#include "calls/paths.h"

#include "base/text.h"
#include "folded/printer.h"
#include "profile/naming.h"

#include <inttypes.h>

static uint32_t find_child(struct call_paths *paths, uint32_t parent, uint32_t id,
                           struct function function)
{
    uint64_t key = table_key_of_pair(parent, id);
    uint32_t child = (uint32_t)table_get(&paths->children, key).number;
    if (child)
        return child;
    array_push(&paths->all, (struct call_path){parent, paths->all.items[parent].depth + 1,
                                               function.name, function.object});
    table_add(&paths->children, key, TABLE_NUMBER(paths->all.count - 1));
    return (uint32_t)paths->all.count - 1;
}

static void open_call(struct call_observer *observer, struct traced_thread *thread,
                      struct call *call)
{
    struct call_paths *paths = (struct call_paths *)observer;
    const struct call *caller = call_parent(thread, call);
    uint32_t parent = caller ? (uint32_t)caller->memo[0] : 0;
    if (!caller) {
        uint32_t root = intern(&paths->roots, thread->comm.len ? thread->comm : STR(NAME_UNKNOWN));
        parent = find_child(paths, 0, root, (struct function){interner_text(&paths->roots, root)});
    }
    call->memo[0] =
        find_child(paths, parent, call->function, paths->pairing->functions.items[call->function]);
    paths->all.items[call->memo[0]].calls++;
}

static void add_time(struct call_observer *observer, struct traced_thread *thread,
                     struct call *call, uint64_t time_ns)
{
    struct call_paths *paths = (struct call_paths *)observer;
    paths->all.items[call->memo[0]].self_ns += time_ns;
    if (!paths->ordered)
        return;
    array_extend_zeroed(&paths->by_thread, (size_t)thread->index + 1);
    stretches *own = &paths->by_thread.items[thread->index];
    if (own->count && array_last(own).path == call->memo[0])
        array_last(own).time_ns += time_ns;
    else
        array_push(own, (struct stretch){time_ns, (uint32_t)call->memo[0]});
}

void call_paths_init(struct call_paths *paths, const struct pairing *pairing, bool ordered)
{
    *paths = (struct call_paths){.observer = {.opened = open_call, .elapsed = add_time},
                                 .pairing = pairing,
                                 .ordered = ordered};
    array_push(&paths->all, (struct call_path){0});
}

void call_paths_deinit(struct call_paths *paths)
{
    array_each (own, &paths->by_thread)
        array_deinit(own);
    array_deinit(&paths->by_thread);
    array_deinit(&paths->all);
    table_deinit(&paths->children);
    interner_deinit(&paths->roots);
}

/* Folded names for the paths, and room to spell one out as a stack. */
struct spelling {
    struct stacks stacks;
    uint32_t *name_of_path;
    ARRAY(uint32_t) names;
};

static void spelling_init(struct spelling *spelling, const struct call_paths *paths)
{
    const struct naming naming = {.signatures = true};
    *spelling =
        (struct spelling){.name_of_path = memory_zeroed(paths->all.count, sizeof(uint32_t))};
    SCOPED_BUFFER(name);
    for (size_t id = 1; id < paths->all.count; id++) {
        const struct call_path *path = &paths->all.items[id];
        name.len = 0;
        if (path->parent)
            naming_add_frame(&name, &naming,
                             &(struct frame){.symbol = path->name, .object = path->object}, false);
        else
            naming_add_thread(&name, &naming, &(struct sample){.comm = path->name});
        spelling->name_of_path[id] = intern(&spelling->stacks.names, buffer_str(&name));
    }
}

static struct stack spell(struct spelling *spelling, const struct call_paths *paths, uint32_t id)
{
    size_t depth = paths->all.items[id].depth;
    uint32_t *names = array_reserve(&spelling->names, depth);
    for (size_t i = depth; i-- > 0; id = paths->all.items[id].parent)
        names[i] = spelling->name_of_path[id];
    return (struct stack){names, depth};
}

static void spelling_deinit(struct spelling *spelling)
{
    stacks_deinit(&spelling->stacks);
    free(spelling->name_of_path);
    array_deinit(&spelling->names);
}

void call_paths_print_folded(const struct call_paths *paths, struct writer *out)
{
    struct spelling spelling;
    spelling_init(&spelling, paths);
    for (uint32_t id = 1; !paths->ordered && id < paths->all.count; id++)
        if (paths->all.items[id].self_ns)
            stacks_add(&spelling.stacks, spell(&spelling, paths, id),
                       weight_of(paths->all.items[id].self_ns));
    folded_print_stacks(&spelling.stacks, out);
    array_each (own, &paths->by_thread) {
        array_each (stretch, own) {
            folded_print_line(&out->buffer, &spelling.stacks.names,
                              spell(&spelling, paths, stretch->path), weight_of(stretch->time_ns));
            writer_drain(out);
        }
    }
    spelling_deinit(&spelling);
}

struct graph_row {
    uint64_t total_ns;
    uint32_t id, parent;
};

/* Siblings fall together, the lightest first, since they go on a stack. */
static int by_parent_and_time(const void *left, const void *right)
{
    const struct graph_row *a = left;
    const struct graph_row *b = right;
    int order = THREE_WAY(a->parent, b->parent);
    order = order ? order : THREE_WAY(a->total_ns, b->total_ns);
    return order ? order : THREE_WAY(b->id, a->id);
}

static void print_graph_row(const struct call_paths *paths, struct spelling *spelling, uint32_t id,
                            const uint64_t *totals_ns, const char *separator, struct buffer *out)
{
    const struct call_path *path = &paths->all.items[id];
    double share =
        totals_ns[path->parent] ? 100 * (double)totals_ns[id] / (double)totals_ns[path->parent] : 0;
    if (!separator) {
        buffer_printf(out, path->parent ? "%10" PRIu64 : "%10.0" PRIu64, path->calls);
        buffer_printf(
            out, " %14.3f %14.3f %7.2f%%  %-20.*s  ", (double)totals_ns[id] / (double)NS_PER_US,
            (double)path->self_ns / (double)NS_PER_US, share, STR_ARG(str_basename(path->object)));
        buffer_fill(out, ' ', 2 * ((size_t)path->depth - 1));
        buffer_printf(out, "%.*s\n", STR_ARG(path->name));
        return;
    }
    SCOPED_BUFFER(text);
    folded_print_stack(&text, &spelling->stacks.names, spell(spelling, paths, id));
    text_add_cell(out, buffer_str(&text), separator);
    buffer_add_text(out, separator);
    text_add_cell(out, path->object, separator);
    buffer_printf(out, "%s%" PRIu64 "%s%" PRIu64 "%s%" PRIu64 "%s%.2f\n", separator, path->calls,
                  separator, totals_ns[id], separator, path->self_ns, separator, share);
}

void call_paths_print_graph(const struct call_paths *paths, struct tree_limits limits,
                            const char *separator, struct writer *out)
{
    size_t count = paths->all.count;
    uint64_t *totals_ns = memory_zeroed(count, sizeof *totals_ns);
    size_t *first_child = memory_zeroed(count, sizeof *first_child); /* in `rows`, plus one */
    ARRAY(struct graph_row) rows = {0};
    for (uint32_t id = (uint32_t)count - 1; id > 0; id--) {
        const struct call_path *path = &paths->all.items[id];
        totals_ns[id] += path->self_ns;
        totals_ns[path->parent] += totals_ns[id];
        if (totals_ns[id] >= limits.min_time_ns &&
            (!limits.max_depth || path->depth - 1 <= limits.max_depth))
            array_push(&rows, (struct graph_row){totals_ns[id], id, path->parent});
    }
    array_sort(&rows, by_parent_and_time);
    for (size_t i = rows.count; i > 0; i--)
        first_child[rows.items[i - 1].parent] = i;

    if (separator)
        text_add_column_names(&out->buffer, "path object calls total_ns self_ns percent_of_parent",
                              separator);
    else
        buffer_printf(&out->buffer, "#%9s %14s %14s %8s  %-20s  %s\n", "Calls", "Total (us)",
                      "Self (us)", "Parent", "Object", "Call path");
    struct spelling spelling;
    spelling_init(&spelling, paths);
    ARRAY(uint32_t) pending = {0};
    array_push(&pending, 0);
    while (pending.count) {
        uint32_t id = pending.items[--pending.count];
        if (id)
            print_graph_row(paths, &spelling, id, totals_ns, separator, &out->buffer);
        writer_drain(out);
        for (size_t i = first_child[id]; i && i <= rows.count && rows.items[i - 1].parent == id;
             i++)
            array_push(&pending, rows.items[i - 1].id);
    }
    spelling_deinit(&spelling);
    array_deinit(&pending);
    array_deinit(&rows);
    free(first_child);
    free(totals_ns);
}
