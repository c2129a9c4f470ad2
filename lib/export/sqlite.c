#include "export/sqlite.h"

#include "calls/pairing.h"
#include "profile/frame_ids.h"
#include "profile/tree.h"
#include "samples/event_name.h"

/* What a call's memo holds: its own id, its node in `paths`, and the id of its entry's sample. */
enum {
    MEMO_ID,
    MEMO_PATH,
    MEMO_SAMPLE
};

struct sqlite_export {
    struct sample_sink sink;
    struct call_observer observer;
    struct database *database;
    struct pairing pairing;
    struct interner keys[TABLE_COUNT]; /* a row's id is its key's plus one */
    struct tree paths;                 /* of symbols */
    ARRAY(uint32_t) dso_of_symbol;     /* by id */
    struct buffer key;
    int64_t sample_count, call_count;
};

/* Ids are unsigned here and signed in SQLite, where a kernel address is negative, as in perf's. */
#define INSERT(exporter, table, texts, text_count, ...)                                            \
    database_insert((exporter)->database, table, (const int64_t[]){__VA_ARGS__},                   \
                    sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t), texts, text_count)

/* Sets `id` to that of the row with this number and text. Returns true if the row is new. */
static bool intern_key(struct sqlite_export *exporter, enum database_table table, uint64_t number,
                       struct str text, uint32_t *id)
{
    uint32_t known = interner_count(&exporter->keys[table]);
    exporter->key.len = 0;
    buffer_add_u64(&exporter->key, number);
    buffer_add_str(&exporter->key, text);
    *id = intern(&exporter->keys[table], buffer_str(&exporter->key)) + 1;
    return *id > known;
}

static uint32_t thread_of(struct sqlite_export *exporter, int32_t pid, int32_t tid)
{
    uint32_t process = 0;
    uint32_t id;
    if (pid >= 0 && intern_key(exporter, THREADS, table_key_of_pair((uint32_t)pid, (uint32_t)pid),
                               STR(""), &process))
        INSERT(exporter, THREADS, NULL, 0, process, process, pid, pid);
    if (intern_key(exporter, THREADS, table_key_of_pair((uint32_t)pid, (uint32_t)tid), STR(""),
                   &id))
        INSERT(exporter, THREADS, NULL, 0, id, process ? process : id, pid, tid);
    return id;
}

static uint32_t comm_of(struct sqlite_export *exporter, uint32_t thread, struct str comm,
                        uint64_t time_ns)
{
    uint32_t id;
    if (intern_key(exporter, COMMS, thread, comm, &id)) {
        INSERT(exporter, COMMS, &comm, 1, id, thread, (int64_t)time_ns);
        INSERT(exporter, COMM_THREADS, NULL, 0, id, id, thread);
    }
    return id;
}

static uint32_t event_of(struct sqlite_export *exporter, const struct sample *sample)
{
    uint32_t id;
    if (intern_key(exporter, EVENTS, 0, sample->event, &id)) {
        struct str unit =
            str_from(sample->fields & FIELD_PERIOD ? event_name_unit(sample->event) : UNIT_SAMPLES);
        INSERT(exporter, EVENTS, &sample->event, 1, id);
        INSERT(exporter, EVENT_UNITS, &unit, 1, id);
    }
    return id;
}

static uint32_t dso_of(struct sqlite_export *exporter, struct str object)
{
    uint32_t id = 0;
    if (object.len && !str_equal(object, STR(NAME_UNKNOWN)) &&
        intern_key(exporter, DSOS, 0, object, &id))
        INSERT(exporter, DSOS, ((struct str[]){str_basename(object), object}), 2, id);
    return id;
}

static uint32_t symbol_of(struct sqlite_export *exporter, uint32_t dso, struct str name,
                          uint64_t start)
{
    uint32_t id;
    if (intern_key(exporter, SYMBOLS, dso, name, &id)) {
        INSERT(exporter, SYMBOLS, &name, 1, id, dso, (int64_t)start);
        array_push(&exporter->dso_of_symbol, dso);
    }
    return id;
}

static uint32_t symbol_of_frame(void *exporter, const struct frame *frame, const struct frame *host)
{
    uint32_t dso = host->kind == FRAME_INLINED ? 0 : dso_of(exporter, host->object);
    return frame_is_named(frame)
               ? symbol_of(exporter, dso, frame->symbol, frame->address - frame->offset)
               : symbol_of(exporter, dso, STR("unknown"), 0);
}

static int64_t id_of_path(uint64_t node)
{
    return (int64_t)node + 1;
}

/* Returns a node of `paths`. As in perf, only a frame with no name is told apart by its address. */
static uint32_t path_of(struct sqlite_export *exporter, uint32_t parent, uint32_t symbol,
                        uint64_t unnamed_address)
{
    uint32_t name = symbol;
    if (unnamed_address) {
        /* These pairs get ids of their own, which count down so that they meet no symbol's. */
        intern_key(exporter, CALL_PATHS, unnamed_address,
                   (struct str){(const char *)&symbol, sizeof symbol}, &name);
        name = ~name;
    }
    size_t known = exporter->paths.nodes.count;
    uint32_t node = tree_find_or_add(&exporter->paths, parent, name);
    if (node == known)
        INSERT(exporter, CALL_PATHS, NULL, 0, id_of_path(node), id_of_path(parent), symbol,
               (int64_t)unnamed_address);
    return node;
}

/* Returns the path's id, and gives the symbol of sample_host_frame(). Both are 0 with no frames. */
static int64_t path_of_stack(struct sqlite_export *exporter, struct frame *const *frames,
                             size_t depth, uint32_t *host_symbol)
{
    const struct frame_ids symbols = {symbol_of_frame, exporter};
    const struct frame *host = NULL;
    uint32_t path = TREE_ROOT;
    *host_symbol = 0;
    for (size_t i = depth; i-- > 0;) {
        struct frame *frame = frames[i];
        uint32_t symbol = frame_id_in_host(&symbols, frame, &host);
        if (frame == host)
            *host_symbol = symbol;
        path = path_of(exporter, path, symbol, frame_is_named(frame) ? 0 : frame->address);
    }
    return depth ? id_of_path(path) : 0;
}

/* Of the latest sample. `frames` starts with the FRAME_WAKER. */
static void add_waker(struct sqlite_export *exporter, struct frame *const *frames, size_t count)
{
    uint32_t symbol;
    int64_t path = path_of_stack(exporter, frames + 1, count - 1, &symbol);
    INSERT(exporter, WAKERS, &frames[0]->symbol, 1, exporter->sample_count, symbol, path);
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample, struct error *error)
{
    static const struct frame nowhere;
    struct sqlite_export *exporter = (struct sqlite_export *)sink;
    unsigned fields = sample->fields;
    uint64_t time_ns = fields & FIELD_TIME ? sample->time_ns : 0;
    uint32_t thread = thread_of(exporter, fields & FIELD_PID ? sample->pid : -1,
                                fields & FIELD_TID ? sample->tid : -1);
    uint32_t comm = comm_of(exporter, thread, sample->comm, time_ns);
    uint32_t event = event_of(exporter, sample);

    uint32_t symbol;
    size_t depth = sample_own_depth(sample);
    int64_t path = path_of_stack(exporter, sample->frames, depth, &symbol);
    const struct frame *leaf = depth ? sample_host_frame(sample) : &nowhere;
    exporter->sample_count++;
    INSERT(exporter, SAMPLES, NULL, 0, exporter->sample_count, event, thread, comm,
           exporter->dso_of_symbol.items[symbol], symbol, (int64_t)leaf->offset,
           (int64_t)leaf->address, (int64_t)time_ns, fields & FIELD_CPU ? (int64_t)sample->cpu : -1,
           (int64_t)sample_weight(sample), path);
    if (depth < sample->depth)
        add_waker(exporter, sample->frames + depth, sample->depth - depth);
    return exporter->pairing.sink.sample(&exporter->pairing.sink, sample, error) &&
           database_check(exporter->database, error);
}

static void take_loss(struct sample_sink *sink, const struct loss *loss)
{
    struct sample_sink *pairing = &((struct sqlite_export *)sink)->pairing.sink;
    pairing->loss(pairing, loss);
}

static void take_gap(struct sample_sink *sink, const struct trace_gap *gap)
{
    struct sample_sink *pairing = &((struct sqlite_export *)sink)->pairing.sink;
    pairing->gap(pairing, gap);
}

static struct sqlite_export *export_of(struct call_observer *observer)
{
    return (struct sqlite_export *)(void *)((char *)observer -
                                            offsetof(struct sqlite_export, observer));
}

static void open_call(struct call_observer *observer, struct traced_thread *thread,
                      struct call *call)
{
    struct sqlite_export *exporter = export_of(observer);
    const struct function *function = &exporter->pairing.functions.items[call->function];
    const struct call *parent = call_parent(thread, call);
    uint32_t symbol = symbol_of(exporter, dso_of(exporter, function->object), function->name, 0);
    call->memo[MEMO_ID] = (uint64_t)++exporter->call_count;
    call->memo[MEMO_PATH] =
        path_of(exporter, parent ? (uint32_t)parent->memo[MEMO_PATH] : TREE_ROOT, symbol, 0);
    call->memo[MEMO_SAMPLE] = call->flaws & CALL_NO_ENTRY ? 0 : (uint64_t)exporter->sample_count;
}

static void close_call(struct call_observer *observer, struct traced_thread *thread,
                       struct call *call)
{
    static const struct call top = {.memo[MEMO_PATH] = TREE_ROOT};
    struct sqlite_export *exporter = export_of(observer);
    const struct call *parent = call_parent(thread, call) ? call_parent(thread, call) : &top;
    uint32_t thread_id = thread_of(exporter, thread->pid, thread->tid);
    /* With events lost inside it, the exit that was seen may be another call's. */
    int64_t flags = (call->flaws & (CALL_NO_ENTRY | CALL_NO_EXIT)) |
                    (call->flaws & CALL_SPANS_LOSS ? CALL_NO_EXIT : 0);
    uint32_t comm = comm_of(exporter, thread_id, thread->comm, call->entry_ns);
    INSERT(exporter, CALLS, NULL, 0, (int64_t)call->memo[MEMO_ID], thread_id, comm,
           id_of_path(call->memo[MEMO_PATH]), (int64_t)call->entry_ns, (int64_t)call->exit_ns,
           (int64_t)call->memo[MEMO_SAMPLE], flags & CALL_NO_EXIT ? 0 : exporter->sample_count,
           id_of_path(parent->memo[MEMO_PATH]), flags, (int64_t)parent->memo[MEMO_ID],
           (int64_t)call->branches);
}

struct sqlite_export *sqlite_export_create(struct database *database,
                                           const struct stream_info *info)
{
    struct sqlite_export *exporter = memory_new(struct sqlite_export);
    *exporter = (struct sqlite_export){.sink = {take_sample, take_loss, .gap = take_gap},
                                       .observer = {open_call, close_call},
                                       .database = database};
    tree_init(&exporter->paths, false);
    array_push(&exporter->dso_of_symbol, 0); /* for no symbol */
    pairing_init(&exporter->pairing, info, &exporter->observer);
    return exporter;
}

void sqlite_export_destroy(struct sqlite_export *exporter)
{
    if (!exporter)
        return;
    pairing_deinit(&exporter->pairing);
    for (size_t table = 0; table < TABLE_COUNT; table++)
        interner_deinit(&exporter->keys[table]);
    tree_deinit(&exporter->paths);
    array_deinit(&exporter->dso_of_symbol);
    buffer_deinit(&exporter->key);
    free(exporter);
}

struct sample_sink *sqlite_export_sink(struct sqlite_export *exporter)
{
    return &exporter->sink;
}

void sqlite_export_finish(struct sqlite_export *exporter, const struct notices *notices)
{
    pairing_finish(&exporter->pairing);
    pairing_report(&exporter->pairing, notices);
    pairing_report_branches(&exporter->pairing, notices);
}
