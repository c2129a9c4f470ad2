#include "calls/paths.h"

#include "base/columns.h"
#include "folded/printer.h"
#include "profile/naming.h"

/* A call's memo is its node. */
static void open_call(struct call_observer *observer, struct traced_thread *thread,
                      struct call *call)
{
    struct call_paths *paths = (struct call_paths *)observer;
    struct tree *tree = &paths->tree;
    const struct call *caller = call_parent(thread, call);
    struct str comm = thread->comm.len ? thread->comm : STR(NAME_UNKNOWN);
    uint32_t parent = caller ? (uint32_t)caller->memo[0]
                             : tree_find_or_add(tree, TREE_ROOT, intern(&tree->names, comm));
    call->memo[0] = tree_find_or_add(tree, parent, call->function);
    array_extend_zeroed(&paths->calls, tree->nodes.count);
    array_extend_zeroed(&paths->branches, tree->nodes.count);
    paths->calls.items[call->memo[0]]++;
}

static void close_call(struct call_observer *observer, struct traced_thread *thread,
                       struct call *call)
{
    struct call_paths *paths = (struct call_paths *)observer;
    paths->branches.items[call->memo[0]] += call->branches;
    if (!call_parent(thread, call))
        paths->branches.items[paths->tree.nodes.items[call->memo[0]].parent] += call->branches;
}

static void add_time(struct call_observer *observer, struct traced_thread *thread,
                     struct call *call, uint64_t time_ns)
{
    struct call_paths *paths = (struct call_paths *)observer;
    uint32_t node = (uint32_t)call->memo[0];
    paths->tree.totals.items[node] += weight_of(time_ns);
    if (!paths->ordered)
        return;
    array_extend_zeroed(&paths->by_thread, (size_t)thread->index + 1);
    path_runs *runs = &paths->by_thread.items[thread->index];
    if (runs->count && array_last(runs).node == node)
        array_last(runs).time_ns += time_ns;
    else
        array_push(runs, (struct path_run){time_ns, node});
}

void call_paths_init(struct call_paths *paths, const struct pairing *pairing, bool ordered)
{
    *paths = (struct call_paths){
        .observer = {open_call, close_call, add_time}, .pairing = pairing, .ordered = ordered};
    tree_init(&paths->tree, false);
}

void call_paths_deinit(struct call_paths *paths)
{
    array_each (runs, &paths->by_thread)
        array_deinit(runs);
    array_deinit(&paths->by_thread);
    array_deinit(&paths->calls);
    array_deinit(&paths->branches);
    tree_deinit(&paths->tree);
}

static bool is_thread(const struct call_paths *paths, uint32_t node)
{
    return paths->tree.nodes.items[node].parent == TREE_ROOT;
}

/* A thread stands as a function with no object. */
static struct function function_at(const struct call_paths *paths, uint32_t node)
{
    uint32_t name = paths->tree.nodes.items[node].name;
    if (is_thread(paths, node))
        return (struct function){.name = interner_text(&paths->tree.names, name)};
    return paths->pairing->functions.items[name];
}

/* Turns nodes into stacks of folded names. */
struct path_namer {
    const struct call_paths *paths;
    struct stacks stacks;
    uint32_t *name_of_node;
    tree_nodes path;
};

static void namer_init(struct path_namer *namer, const struct call_paths *paths)
{
    const struct naming naming = {.signatures = true};
    size_t count = paths->tree.nodes.count;
    *namer = (struct path_namer){paths, .name_of_node = memory_zeroed(count, sizeof(uint32_t))};
    SCOPED_BUFFER(name);
    for (uint32_t node = 1; node < count; node++) {
        struct function function = function_at(paths, node);
        name.len = 0;
        if (is_thread(paths, node))
            naming_add_thread(&name, &naming, &(struct sample){.comm = function.name});
        else
            naming_add_frame(&name, &naming,
                             &(struct frame){.symbol = function.name, .object = function.object},
                             false);
        namer->name_of_node[node] = intern(&namer->stacks.names, buffer_str(&name));
    }
}

/* Good until the next call. */
static struct stack namer_stack(struct path_namer *namer, uint32_t node)
{
    tree_path_to(&namer->paths->tree, node, &namer->path);
    array_each (step, &namer->path)
        *step = namer->name_of_node[*step];
    return (struct stack){namer->path.items, namer->path.count};
}

static void namer_deinit(struct path_namer *namer)
{
    stacks_deinit(&namer->stacks);
    free(namer->name_of_node);
    array_deinit(&namer->path);
}

void call_paths_print_folded(const struct call_paths *paths, struct writer *out)
{
    const struct tree *tree = &paths->tree;
    struct path_namer namer;
    namer_init(&namer, paths);
    for (uint32_t node = 1; !paths->ordered && node < tree->nodes.count; node++)
        if (tree->totals.items[node])
            stacks_add(&namer.stacks, namer_stack(&namer, node), tree->totals.items[node]);
    folded_print_stacks(&namer.stacks, out);
    array_each (runs, &paths->by_thread) {
        array_each (run, runs) {
            folded_print_line(&out->buffer, &namer.stacks.names, namer_stack(&namer, run->node),
                              weight_of(run->time_ns));
            writer_drain(out);
        }
    }
    namer_deinit(&namer);
}

struct graph_row {
    uint32_t node;
    size_t level; /* 0 for a thread */
    struct function function;
    uint64_t calls, total_ns, self_ns;
    double share;             /* of its parent, in percent */
    const uint64_t *branches; /* NULL without a hardware trace */
};

static struct graph_row make_row(const struct call_paths *paths, struct tree_walk at)
{
    const struct tree *tree = &paths->tree;
    uint64_t total_ns = weight_count(tree->totals.items[at.node]);
    uint64_t parent_ns = weight_count(tree->totals.items[tree->nodes.items[at.node].parent]);
    return (struct graph_row){
        .node = at.node,
        .level = at.depth - 1,
        .function = function_at(paths, at.node),
        .calls = paths->calls.items[at.node],
        .total_ns = total_ns,
        .self_ns = weight_count(tree_self(tree, at.node)),
        .share = parent_ns ? 100 * (double)total_ns / (double)parent_ns : 0,
        .branches = paths->pairing->counts_jumps ? &paths->branches.items[at.node] : NULL};
}

#define GRAPH_NAMES "path object calls total_ns self_ns percent_of_parent"

static const struct column graph_columns[] = {
    {"Calls", 0, 10, ALIGN_RIGHT},
    {"Total (us)", 1, 14, ALIGN_RIGHT},
    {"Self (us)", 1, 14, ALIGN_RIGHT},
    {"Parent", 1, 8, ALIGN_RIGHT, "%"},
    {"Object", 2, 20},
    {"Call path", 2},
    {0},
};

static const struct column traced_graph_columns[] = {
    {"Calls", 0, 10, ALIGN_RIGHT},
    {"Total (us)", 1, 14, ALIGN_RIGHT},
    {"Self (us)", 1, 14, ALIGN_RIGHT},
    {"Parent", 1, 8, ALIGN_RIGHT, "%"},
    {"Branches", 1, 10, ALIGN_RIGHT},
    {"Object", 2, 20},
    {"Call path", 2},
    {0},
};

static void print_aligned(const struct graph_row *row, struct columns *columns)
{
    if (row->level)
        columns_add_count(columns, row->calls);
    else
        columns_add_text(columns, STR(""));
    columns_add_figure(columns, "%.3f", (double)row->total_ns / (double)NS_PER_US);
    columns_add_figure(columns, "%.3f", (double)row->self_ns / (double)NS_PER_US);
    columns_add_figure(columns, "%.2f", row->share);
    if (row->branches)
        columns_add_count(columns, *row->branches);
    columns_add_text(columns, str_basename(row->function.object));
    buffer_fill(columns_open_cell(columns), ' ', CALL_INDENT * row->level);
    buffer_add_str(columns->out, row->function.name);
    columns_end_row(columns);
}

static void print_separated(const struct graph_row *row, struct path_namer *namer,
                            struct columns *columns)
{
    SCOPED_BUFFER(path);
    folded_print_stack(&path, &namer->stacks.names, namer_stack(namer, row->node));
    columns_add_text(columns, buffer_str(&path));
    columns_add_text(columns, row->function.object);
    columns_add_count(columns, row->calls);
    columns_add_count(columns, row->total_ns);
    columns_add_count(columns, row->self_ns);
    columns_add_figure(columns, "%.2f", row->share);
    if (row->branches)
        columns_add_count(columns, *row->branches);
    columns_end_row(columns);
}

void call_paths_print_graph(struct call_paths *paths, struct call_limits limits,
                            const char *separator, struct writer *out)
{
    bool has_branches = paths->pairing->counts_jumps;
    struct columns columns = {&out->buffer, separator,
                              has_branches ? traced_graph_columns : graph_columns,
                              .widths_are_bytes = true};
    if (separator) {
        columns_add_names(&columns, has_branches ? GRAPH_NAMES " branches" : GRAPH_NAMES);
    } else {
        columns_begin_comment(&columns);
        columns_add_titles(&columns);
    }
    struct path_namer namer;
    namer_init(&namer, paths);
    tree_finish_by_weight(&paths->tree);
    bool shown = true;
    for (struct tree_walk walk = {0}; tree_walk_next(&paths->tree, &walk, shown);) {
        struct graph_row row = make_row(paths, walk);
        shown = row.total_ns >= limits.min_time_ns &&
                (!limits.max_depth || row.level <= limits.max_depth);
        if (shown && separator)
            print_separated(&row, &namer, &columns);
        else if (shown)
            print_aligned(&row, &columns);
        writer_drain(out);
    }
    namer_deinit(&namer);
}
