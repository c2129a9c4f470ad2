#include "process/titles.h"

#include "base/table.h"
#include "process/kernel_clock.h"
#include "process/proc.h"

#include <pthread.h>
#include <sys/param.h>

/* The kernel reports an exec before it sets up the arguments, which seldom takes this long. */
#define EXEC_PATIENCE_NS (20 * NS_PER_MS)
#define EXEC_RETRY_NS (100 * NS_PER_US)
/* No id is used again so soon after its process has ended. */
#define REUSE_GAP_NS NS_PER_MS
/* The pause between two readings doubles for as long as they agree. */
#define FIRST_PAUSE_NS NS_PER_MS
#define LONGEST_PAUSE_NS (100 * NS_PER_MS)
/* It is at least this for each process that is watched, which bounds the cost of them all. */
#define PAUSE_PER_PROCESS_NS (500 * NS_PER_US)
/* A title that has held for this long is taken to have held between the readings too. */
#define STEADY_NS (30 * NS_PER_MS)
/* Readings may agree by chance, so that time is multiplied by the changes in a row, up to this. */
#define MOST_CHANGES_COUNTED 10
/* These count from when a process was last heard of. */
#define WATCH_NS NS_PER_S
#define KEEP_ENDED_NS NS_PER_S
#define KEEP_LIVING_NS (600 * NS_PER_S)

/* It lasts until the next one. */
struct period {
    uint64_t since_ns;
    uint64_t read_ns; /* 0 at the start of an image that has not been read */
    struct title title;
};

struct history {
    int32_t pid;
    ARRAY(struct period) periods; /* in time order, and never empty */
    uint64_t image_ns;            /* its latest fork or exec; 0 if that was not seen */
    uint64_t exit_ns, heard_of_ns;
    bool is_expected, is_watched;

    struct title latest; /* as it was last read */
    uint64_t changed_ns; /* when that was first read */
    unsigned changes;    /* since it was last steady */
    uint64_t checked_ns, pause_ns;
};

struct titles {
    titles_catch_up_fn *catch_up;
    void *context;

    pthread_mutex_t lock; /* over the rest; never held while reading or catching up */
    struct table histories;
    task_ids watched;
    uint64_t swept_ns;
};

struct titles *titles_create(void)
{
    struct titles *titles = memory_new(struct titles);
    pthread_mutex_init(&titles->lock, NULL);
    return titles;
}

static void destroy_history(struct history *history)
{
    array_deinit(&history->periods);
    free(history);
}

void titles_destroy(struct titles *titles)
{
    if (!titles)
        return;
    table_each (slot, &titles->histories)
        destroy_history(slot->value.pointer);
    table_deinit(&titles->histories);
    array_deinit(&titles->watched);
    pthread_mutex_destroy(&titles->lock);
    free(titles);
}

void titles_set_source(struct titles *titles, titles_catch_up_fn *catch_up, void *context)
{
    titles->catch_up = catch_up;
    titles->context = context;
}

static struct history *find_history(const struct titles *titles, int32_t pid)
{
    return table_get(&titles->histories, (uint32_t)pid).pointer;
}

static struct history *hear_of(struct titles *titles, int32_t pid, uint64_t time_ns)
{
    struct history *history = find_history(titles, pid);
    if (!history) {
        history = memory_new(struct history);
        history->pid = pid;
        array_push(&history->periods, (struct period){0});
        table_add(&titles->histories, (uint32_t)pid, TABLE_POINTER(history));
    }
    history->heard_of_ns = MAX(history->heard_of_ns, time_ns);
    if (!history->is_watched)
        array_push(&titles->watched, pid);
    history->is_watched = true;
    return history;
}

static bool has_ended(const struct history *history)
{
    return history->exit_ns > history->image_ns;
}

static bool is_unread(const struct history *history)
{
    return !array_last(&history->periods).read_ns;
}

static bool is_in_exec(const struct history *history, uint64_t now_ns)
{
    return is_unread(history) && !has_ended(history) &&
           now_ns < history->image_ns + EXEC_PATIENCE_NS;
}

static struct period *period_at(const struct history *history, uint64_t time_ns)
{
    return &history->periods.items[MAX(array_upper_bound(&history->periods, time_ns), 1) - 1];
}

static void add_period(struct history *history, struct period period)
{
    size_t at = array_upper_bound(&history->periods, period.since_ns);
    array_push(&history->periods, period);
    struct period *place = &history->periods.items[at];
    memmove(place + 1, place, (history->periods.count - 1 - at) * sizeof *place);
    *place = period;
}

static void begin_image(struct history *history, struct period first)
{
    add_period(history, first);
    if (first.since_ns < history->image_ns)
        return;
    history->image_ns = history->checked_ns = first.since_ns;
    history->latest = first.title;
    history->changes = 0;
    history->pause_ns = FIRST_PAUSE_NS;
}

void titles_expect(struct titles *titles, int32_t pid, char *const *argv)
{
    SCOPED_BUFFER(line);
    for (; *argv; argv++)
        buffer_add(&line, *argv, strlen(*argv) + 1);
    pthread_mutex_lock(&titles->lock);
    struct history *history = hear_of(titles, pid, kernel_clock_now_ns());
    history->is_expected = true;
    history->periods.items[0].title = command_line_shorten(buffer_str(&line));
    pthread_mutex_unlock(&titles->lock);
}

static void note_fork(struct titles *titles, const struct record *record)
{
    struct period first = {0};
    if (record->task.parent_pid > 0)
        first =
            *period_at(hear_of(titles, record->task.parent_pid, record->time_ns), record->time_ns);
    first.since_ns = record->time_ns;
    begin_image(hear_of(titles, record->pid, record->time_ns), first);
}

static void note_exec(struct titles *titles, const struct record *record)
{
    struct history *history = hear_of(titles, record->pid, record->time_ns);
    struct period first = {record->time_ns};
    if (history->is_expected)
        first.title = history->periods.items[0].title;
    history->is_expected = false;
    begin_image(history, first);
}

void titles_note(struct titles *titles, const struct record *record)
{
    if (record->pid <= 0 || record->pid != record->tid)
        return;
    pthread_mutex_lock(&titles->lock);
    if (record->type == PERF_RECORD_FORK) {
        note_fork(titles, record);
    } else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
        note_exec(titles, record);
    } else if (record->type == PERF_RECORD_EXIT) {
        struct history *history = hear_of(titles, record->pid, record->time_ns);
        history->exit_ns = MAX(history->exit_ns, record->time_ns);
    }
    pthread_mutex_unlock(&titles->lock);
}

void titles_note_loss(struct titles *titles, struct time_span span)
{
    pthread_mutex_lock(&titles->lock);
    table_each (slot, &titles->histories) {
        struct history *history = slot->value.pointer;
        history->is_expected = false;
        array_each (period, &history->periods)
            if (period->since_ns <= span.end_ns && period->read_ns >= span.start_ns)
                period->title = (struct title){0};
        add_period(history, (struct period){span.start_ns, span.start_ns});
        if (!has_ended(history))
            begin_image(history, (struct period){span.end_ns});
    }
    pthread_mutex_unlock(&titles->lock);
}

/* The words that both begin with. */
static struct title common_start(const struct title *a, const struct title *b)
{
    struct title common = {0};
    struct str first = str_from(a->text), second = str_from(b->text);
    for (struct str word;
         (word = str_take_word(&first)).len && str_equal(word, str_take_word(&second));)
        memcpy(common.text, a->text, (size_t)(str_end(word) - a->text));
    return common;
}

/* While a title is changing, a process goes by the part of it that is not. */
static void take_reading(struct history *history, const struct title *title, uint64_t now_ns)
{
    struct period *last = &array_last(&history->periods);
    if (is_unread(history)) {
        *last = (struct period){last->since_ns, now_ns, *title};
    } else if (strcmp(title->text, history->latest.text) != 0) {
        /* The first change may be away from a command line that has little in common with any. */
        const struct title *before = history->changes > 1 ? &last->title : &history->latest;
        struct period doubtful = {history->checked_ns, now_ns, common_start(before, title)};
        if (strcmp(doubtful.title.text, last->title.text) != 0)
            add_period(history, doubtful);
        history->changed_ns = now_ns;
        history->changes += history->changes < MOST_CHANGES_COUNTED;
        history->pause_ns = 0;
    } else if (history->changes && now_ns >= history->changed_ns + history->changes * STEADY_NS) {
        add_period(history, (struct period){history->changed_ns, now_ns, *title});
        history->changes = 0;
    }
    history->latest = *title;
}

/* Call it with the lock, which it gives up meanwhile. So `history` may be gone afterwards. */
static void read_title(struct titles *titles, struct history *history)
{
    const int32_t pid = history->pid;
    const uint64_t image_ns = history->image_ns, began_ns = kernel_clock_now_ns();
    SCOPED_BUFFER(line);
    pthread_mutex_unlock(&titles->lock);
    bool is_read = proc_read(pid, "cmdline", &line) && line.len;
    uint64_t now_ns = kernel_clock_now_ns();
    is_read &= titles->catch_up(titles->context);
    struct title title = command_line_shorten(is_read ? buffer_str(&line) : STR(""));
    pthread_mutex_lock(&titles->lock);

    history = find_history(titles, pid);
    if (!history || history->image_ns != image_ns ||
        (began_ns < history->checked_ns && !is_unread(history)) ||
        (has_ended(history) && now_ns > history->exit_ns + REUSE_GAP_NS))
        return;
    if (is_read)
        take_reading(history, &title, now_ns);
    history->checked_ns = now_ns;
    if (!is_in_exec(history, now_ns))
        history->pause_ns = MIN(MAX(2 * history->pause_ns, FIRST_PAUSE_NS), LONGEST_PAUSE_NS);
}

/* Before its exec, the process that is expected still has our own command line. */
static bool may_be_read(const struct titles *titles, const struct history *history)
{
    return titles->catch_up && !history->is_expected && !has_ended(history);
}

static uint64_t due_ns(const struct titles *titles, const struct history *history, uint64_t now_ns)
{
    if (is_in_exec(history, now_ns))
        return 0;
    return history->checked_ns +
           MAX(history->pause_ns, titles->watched.count * PAUSE_PER_PROCESS_NS);
}

/* Returns the time at which the first of the others is due. */
static uint64_t list_due(struct titles *titles, uint64_t now_ns, task_ids *due)
{
    uint64_t next_ns = now_ns + LONGEST_PAUSE_NS;
    size_t kept = 0;
    array_each (pid, &titles->watched) {
        struct history *history = find_history(titles, *pid);
        history->is_watched =
            may_be_read(titles, history) && now_ns < history->heard_of_ns + WATCH_NS;
        if (!history->is_watched)
            continue;
        titles->watched.items[kept++] = *pid;
        uint64_t at_ns = due_ns(titles, history, now_ns);
        if (at_ns <= now_ns)
            array_push(due, *pid);
        else
            next_ns = MIN(next_ns, at_ns);
    }
    titles->watched.count = kept;
    return next_ns;
}

uint64_t titles_read_due(struct titles *titles)
{
    task_ids due = {0};
    uint64_t now_ns = kernel_clock_now_ns();
    pthread_mutex_lock(&titles->lock);
    uint64_t wait_ns = list_due(titles, now_ns, &due) - now_ns;
    array_each (pid, &due) {
        struct history *history = find_history(titles, *pid);
        if (history && may_be_read(titles, history))
            read_title(titles, history);
        wait_ns = 0;
    }
    pthread_mutex_unlock(&titles->lock);
    array_deinit(&due);
    return wait_ns;
}

/* Only a later reading shows that a title still held. One serves for a whole batch of samples. */
static bool needs_reading(const struct titles *titles, const struct history *history,
                          uint64_t time_ns)
{
    return may_be_read(titles, history) && time_ns >= history->image_ns &&
           (time_ns >= history->checked_ns ||
            (is_unread(history) && is_in_exec(history, kernel_clock_now_ns())));
}

struct title titles_find(struct titles *titles, int32_t pid, uint64_t time_ns)
{
    if (pid <= 0)
        return (struct title){0};
    pthread_mutex_lock(&titles->lock);
    struct history *history = hear_of(titles, pid, time_ns);
    for (bool again = needs_reading(titles, history, time_ns); again;) {
        read_title(titles, history);
        history = hear_of(titles, pid, time_ns);
        again = time_ns >= history->image_ns && is_in_exec(history, kernel_clock_now_ns());
        if (again) {
            pthread_mutex_unlock(&titles->lock);
            nanosleep(&(struct timespec){.tv_nsec = EXEC_RETRY_NS}, NULL);
            pthread_mutex_lock(&titles->lock);
            history = hear_of(titles, pid, time_ns);
        }
    }
    struct title title = period_at(history, time_ns)->title;
    pthread_mutex_unlock(&titles->lock);
    return title;
}

static void forget_before(struct titles *titles, uint64_t time_ns)
{
    task_ids gone = {0};
    table_each (slot, &titles->histories) {
        struct history *history = slot->value.pointer;
        size_t past = (size_t)(period_at(history, time_ns) - history->periods.items);
        history->periods.count -= past;
        memmove(history->periods.items, history->periods.items + past,
                history->periods.count * sizeof(struct period));
        uint64_t keep_ns = has_ended(history) ? KEEP_ENDED_NS : KEEP_LIVING_NS;
        if (!history->is_watched && history->heard_of_ns + keep_ns < time_ns)
            array_push(&gone, history->pid);
    }
    array_each (pid, &gone) {
        destroy_history(find_history(titles, *pid));
        table_remove(&titles->histories, (uint32_t)*pid);
    }
    array_deinit(&gone);
}

void titles_sweep(struct titles *titles, uint64_t time_ns)
{
    pthread_mutex_lock(&titles->lock);
    if (time_ns > titles->swept_ns + KEEP_ENDED_NS) {
        forget_before(titles, time_ns);
        titles->swept_ns = time_ns;
    }
    pthread_mutex_unlock(&titles->lock);
}
