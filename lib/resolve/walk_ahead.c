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
    bool wants_frames;
    struct address_space space; /* as it was walked in; sharing it makes any change show */

    /* The result. Its locations and frames are in that worker's arrays. */
    struct chain chain;
    unsigned worker;
    size_t first_location, first_frame, frame_count;
};

struct walk_worker {
    _Alignas(CACHE_LINE_SIZE) struct walker *walker;
    struct chain chain;
    ARRAY(struct location) locations;
    walk_frames frames;
};

struct walk_ahead {
    struct walker *walker;
    struct tasks *tasks;
    struct crew *crew;
    unsigned worker_count;
    struct walk_worker *workers;

    ARRAY(struct foreseen) window;
    size_t turn; /* of the latest sample that was asked for */
    size_t walks_until_round;
    ARRAY(struct foreseen *) round;
};

struct walk_ahead *walk_ahead_create(struct walker *walker, struct tasks *tasks, unsigned workers)
{
    struct crew *crew = crew_create(workers, "unwind");
    if (!crew)
        return NULL;
    struct walk_ahead *ahead = memory_new(struct walk_ahead);
    *ahead = (struct walk_ahead){walker, tasks, crew, workers,
                                 memory_in_own_lines(workers, sizeof *ahead->workers)};
    return ahead;
}

void walk_ahead_destroy(struct walk_ahead *ahead)
{
    if (!ahead)
        return;
    crew_destroy(ahead->crew);
    for (unsigned i = 0; i < ahead->worker_count; i++) {
        struct walk_worker *worker = &ahead->workers[i];
        walker_destroy(worker->walker);
        array_deinit(&worker->chain.locations);
        array_deinit(&worker->locations);
        array_deinit(&worker->frames);
    }
    free(ahead->workers);
    array_deinit(&ahead->window);
    array_deinit(&ahead->round);
    free(ahead);
}

void walk_ahead_discard(struct walk_ahead *ahead)
{
    array_each (foreseen, &ahead->window) {
        address_space_deinit(&foreseen->space);
        foreseen->progress = UNTRIED;
    }
    for (unsigned i = 0; i < ahead->worker_count; i++)
        ahead->workers[i].locations.count = ahead->workers[i].frames.count = 0;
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

static enum progress progress_after(enum walk_obstacle obstacle)
{
    if (obstacle == OBSTACLE_NONE)
        return WALKED;
    return obstacle == OBSTACLE_PASSING ? UNTRIED : LEFT_TO_ITS_TURN;
}

static void keep_result(struct walk_worker *worker, struct foreseen *foreseen)
{
    const walk_frames *frames = walker_frames(worker->walker);
    foreseen->chain = worker->chain;
    foreseen->first_location = worker->locations.count;
    foreseen->first_frame = worker->frames.count;
    foreseen->frame_count = foreseen->wants_frames ? frames->count : 0;
    array_append(&worker->locations, worker->chain.locations.items, worker->chain.locations.count);
    array_append(&worker->frames, frames->items, foreseen->frame_count);
}

static void walk_some(void *context, unsigned index, size_t first, size_t end)
{
    struct walk_ahead *ahead = context;
    struct walk_worker *worker = &ahead->workers[index];
    if (!worker->walker)
        worker->walker = walker_create_worker(ahead->walker);
    for (size_t i = first; i < end; i++) {
        struct foreseen *foreseen = ahead->round.items[i];
        enum walk_obstacle obstacle = worker->locations.count * sizeof(struct location) < MOST_KEPT
                                          ? walker_walk_ahead(worker->walker, foreseen->sample,
                                                              foreseen->space, &worker->chain)
                                          : OBSTACLE_LASTING;
        foreseen->worker = index;
        foreseen->progress = progress_after(obstacle);
        if (foreseen->progress == WALKED)
            keep_result(worker, foreseen);
    }
}

static void run_round(struct walk_ahead *ahead)
{
    ahead->round.count = 0;
    for (size_t i = ahead->turn; i < ahead->window.count; i++) {
        struct foreseen *foreseen = &ahead->window.items[i];
        if (foreseen->progress != UNTRIED || foreseen->ready_at > ahead->turn)
            continue;
        const struct process *process = tasks_find_process(ahead->tasks, foreseen->sample->pid);
        enum walk_obstacle obstacle =
            process ? walker_obstacle_in(ahead->walker, foreseen->sample, process)
                    : OBSTACLE_PASSING;
        if (obstacle) {
            foreseen->progress = progress_after(obstacle);
            continue;
        }
        address_space_share(&foreseen->space, &process->space);
        foreseen->wants_frames = process->interpreter_address;
        array_push(&ahead->round, foreseen);
    }
    crew_run(ahead->crew,
             &(struct crew_job){walk_some, ahead, ahead->round.count, SAMPLES_IN_STEP});
    walker_end_round(ahead->walker, ahead->window.items[ahead->turn].sample->time_ns);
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

static bool still_holds(const struct walk_ahead *ahead, const struct foreseen *foreseen,
                        const struct process *process)
{
    return foreseen->space.top == process->space.top &&
           !walker_obstacle_in(ahead->walker, foreseen->sample, process);
}

bool walk_ahead_take(struct walk_ahead *ahead, const struct record *sample, struct process *process,
                     struct chain *chain)
{
    struct foreseen *foreseen = sample->sample.chain.ptr ? find(ahead, sample) : NULL;
    if (foreseen && foreseen->progress == UNTRIED && !ahead->walks_until_round--)
        run_round(ahead);
    if (!foreseen || foreseen->progress != WALKED || !still_holds(ahead, foreseen, process))
        return false;

    const struct walk_worker *worker = &ahead->workers[foreseen->worker];
    struct chain taken = foreseen->chain;
    taken.locations = chain->locations;
    taken.locations.count = 0;
    array_append(&taken.locations, worker->locations.items + foreseen->first_location,
                 foreseen->chain.locations.count);
    *chain = taken;
    walker_set_frames(ahead->walker, worker->frames.items + foreseen->first_frame,
                      foreseen->frame_count);
    return true;
}
