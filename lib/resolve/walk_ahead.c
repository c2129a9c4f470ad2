#include "resolve/walk_ahead.h"

#include "base/crew.h"

/* Of one worker's results for a window. Only very deep stacks reach it. */
#define MOST_KEPT (8 * MIB)
enum {
    SAMPLES_IN_STEP = 8,
    /* Looking for another round takes a pass over the window, so it waits for this many walks. */
    WALKS_BETWEEN_ROUNDS = 16
};

enum progress {
    UNTRIED,
    WALKED,
    LEFT_TO_ITS_TURN,
};

struct foreseen {
    const struct record *sample;
    size_t ready_at; /* the first that comes after the last change to its process before it */
    enum progress progress;
    struct walk_subject subject; /* during its round */
    /* As it was walked in. They are held, so that any change shows. */
    struct address_space space;
    struct object *jit;

    /* The result. Its locations are in that worker's array. */
    struct chain chain;
    struct weave_findings findings;
    unsigned worker;
    size_t first_location;
};

struct walk_worker {
    _Alignas(CACHE_LINE_SIZE) struct walker *walker;
    struct weaver *weaver;
    struct process process; /* a shallow copy */
    struct chain chain;
    ARRAY(struct location) locations;
};

struct walk_ahead {
    struct walker *walker;
    struct weaver *weaver;
    struct tasks *tasks;
    struct crew *crew;
    unsigned worker_count;
    struct walk_worker *workers;

    ARRAY(struct foreseen) window;
    size_t turn; /* of the latest sample that was asked for */
    size_t walks_until_round;
    ARRAY(struct foreseen *) round;
};

struct walk_ahead *walk_ahead_create(struct walker *walker, struct weaver *weaver,
                                     struct tasks *tasks, unsigned workers)
{
    struct crew *crew = crew_create(workers, "unwind");
    if (!crew)
        return NULL;
    struct walk_ahead *ahead = memory_new(struct walk_ahead);
    *ahead = (struct walk_ahead){
        walker, weaver, tasks, crew, workers, memory_in_own_lines(workers, sizeof *ahead->workers)};
    return ahead;
}

void walk_ahead_destroy(struct walk_ahead *ahead)
{
    if (!ahead)
        return;
    crew_destroy(ahead->crew);
    for (unsigned i = 0; i < ahead->worker_count; i++) {
        struct walk_worker *worker = &ahead->workers[i];
        weaver_destroy(worker->weaver);
        walker_destroy(worker->walker);
        array_deinit(&worker->chain.locations);
        array_deinit(&worker->locations);
    }
    free(ahead->workers);
    array_deinit(&ahead->window);
    array_deinit(&ahead->round);
    free(ahead);
}

static void forget_process(struct foreseen *foreseen)
{
    address_space_deinit(&foreseen->space);
    object_release(foreseen->jit);
    foreseen->jit = NULL;
}

void walk_ahead_discard(struct walk_ahead *ahead)
{
    array_each (foreseen, &ahead->window) {
        forget_process(foreseen);
        foreseen->progress = UNTRIED;
    }
    for (unsigned i = 0; i < ahead->worker_count; i++)
        ahead->workers[i].locations.count = 0;
}

static bool changes_mappings(const struct record *record)
{
    bool is_map = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
    return (is_map && record->map.is_code) ||
           (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) ||
           (record->type == PERF_RECORD_FORK && record->pid == record->tid);
}

void walk_ahead_foresee(struct walk_ahead *ahead, const struct record *records, size_t count)
{
    struct table changes = {0}; /* from a pid to the `ready_at` of its next sample */
    walk_ahead_discard(ahead);
    ahead->window.count = ahead->turn = ahead->walks_until_round = 0;
    for (size_t i = 0; i < count; i++) {
        const struct record *record = &records[i];
        uint64_t pid = (uint32_t)record->pid;
        if (changes_mappings(record) && ahead->window.count)
            table_put(&changes, pid, TABLE_NUMBER(ahead->window.count));
        else if (record->type == PERF_RECORD_SAMPLE && record->sample.chain.ptr &&
                 !record->event->ends_wait)
            array_push(&ahead->window, (struct foreseen){record, table_get(&changes, pid).number});
    }
    table_deinit(&changes);
}

static enum progress walk_one(struct walk_worker *worker, struct foreseen *foreseen)
{
    if (worker->locations.count * sizeof(struct location) >= MOST_KEPT)
        return LEFT_TO_ITS_TURN;
    struct walk_subject subject = foreseen->subject;
    worker->process = *subject.process;
    subject.process = &worker->process;
    enum walk_obstacle obstacle = walker_walk_ahead(worker->walker, &subject, &worker->chain);
    if (obstacle)
        return obstacle == OBSTACLE_PASSING ? UNTRIED : LEFT_TO_ITS_TURN;
    if (worker->weaver)
        foreseen->findings =
            weaver_weave_ahead(worker->weaver, subject.sample, subject.process, &worker->chain);
    foreseen->chain = worker->chain;
    foreseen->first_location = worker->locations.count;
    array_append(&worker->locations, worker->chain.locations.items, worker->chain.locations.count);
    return WALKED;
}

/* All the samples of one VM reader go to the worker that has got the first. */
static size_t skip_rest_of_reader(const struct walk_ahead *ahead, size_t at)
{
    struct foreseen *const *round = ahead->round.items;
    const struct vm_reader *reader = at ? round[at - 1]->subject.vm_reader : NULL;
    while (reader && at < ahead->round.count && round[at]->subject.vm_reader == reader)
        at++;
    return at;
}

static void walk_some(void *context, unsigned index, size_t first, size_t end)
{
    struct walk_ahead *ahead = context;
    struct walk_worker *worker = &ahead->workers[index];
    if (!worker->walker) {
        worker->walker = walker_create_worker(ahead->walker);
        worker->weaver = ahead->weaver ? weaver_create_worker(ahead->weaver, worker->walker) : NULL;
    }
    end = skip_rest_of_reader(ahead, end);
    for (size_t i = skip_rest_of_reader(ahead, first); i < end; i++) {
        struct foreseen *foreseen = ahead->round.items[i];
        foreseen->worker = index;
        foreseen->progress = walk_one(worker, foreseen);
    }
}

/* The samples with no reader come last, as they are the easiest to share out evenly. */
static int by_reader_and_time(const void *a, const void *b)
{
    const struct foreseen *one = *(struct foreseen *const *)a,
                          *other = *(struct foreseen *const *)b;
    int order = THREE_WAY((uintptr_t)other->subject.vm_reader, (uintptr_t)one->subject.vm_reader);
    return order ? order : THREE_WAY(one, other);
}

static void run_round(struct walk_ahead *ahead)
{
    bool has_readers = false;
    ahead->round.count = 0;
    for (size_t i = ahead->turn; i < ahead->window.count; i++) {
        struct foreseen *foreseen = &ahead->window.items[i];
        if (foreseen->progress != UNTRIED || foreseen->ready_at > ahead->turn)
            continue;
        struct process *process = tasks_find_process(ahead->tasks, foreseen->sample->pid);
        if (!process || walker_must_wait(foreseen->sample, process))
            continue;
        forget_process(foreseen);
        address_space_share(&foreseen->space, &process->space);
        foreseen->jit = object_hold(process->jit);
        foreseen->subject = walker_prepare(ahead->walker, foreseen->sample, process);
        has_readers |= foreseen->subject.vm_reader != NULL;
        array_push(&ahead->round, foreseen);
    }
    if (has_readers)
        array_sort(&ahead->round, by_reader_and_time);
    crew_run(ahead->crew,
             &(struct crew_job){walk_some, ahead, ahead->round.count, SAMPLES_IN_STEP});
    ahead->walks_until_round = WALKS_BETWEEN_ROUNDS;
}

/* A stage on the way may have copied the record, but not its bytes. NULL if it was not foreseen. */
static struct foreseen *find(struct walk_ahead *ahead, const struct record *sample)
{
    for (size_t i = ahead->turn; i < ahead->window.count; i++) {
        struct foreseen *foreseen = &ahead->window.items[i];
        if (foreseen->sample->sample.chain.ptr == sample->sample.chain.ptr) {
            ahead->turn = i;
            return foreseen;
        }
        if (foreseen->sample->time_ns > sample->time_ns)
            break;
    }
    return NULL;
}

static bool still_holds(const struct foreseen *foreseen, const struct process *process)
{
    return foreseen->space.top == process->space.top && foreseen->jit == process->jit &&
           !walker_must_wait(foreseen->sample, process);
}

bool walk_ahead_take(struct walk_ahead *ahead, const struct record *sample, struct process *process,
                     struct chain *chain)
{
    struct foreseen *foreseen = sample->sample.chain.ptr ? find(ahead, sample) : NULL;
    if (foreseen && foreseen->progress == UNTRIED && !ahead->walks_until_round--)
        run_round(ahead);
    if (!foreseen || foreseen->progress != WALKED || !still_holds(foreseen, process))
        return false;

    const struct walk_worker *worker = &ahead->workers[foreseen->worker];
    struct chain taken = foreseen->chain;
    taken.locations = chain->locations;
    taken.locations.count = 0;
    array_append(&taken.locations, worker->locations.items + foreseen->first_location,
                 foreseen->chain.locations.count);
    *chain = taken;
    if (ahead->weaver)
        weaver_follow_up(ahead->weaver, sample, &foreseen->findings);
    return true;
}
