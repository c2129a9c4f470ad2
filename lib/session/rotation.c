#include "session/rotation.h"

#include "process/kernel_clock.h"
#include "process/restate.h"

#include <sys/param.h>

struct rotation {
    struct record_sink sink;
    struct seams seams;
    struct rotation_rules rules;
    struct perfdata_series *series;
    const struct event *event; /* of the records that open a file */
    atomic_bool is_full;

    /* The unwinding thread's. */
    bool is_requested;
    uint64_t due_ns;       /* UINT64_MAX with no interval */
    uint64_t latest_ns;    /* of the records so far */
    uint64_t opening_size; /* of the file in progress, before its first sample */
};

static struct rotation *rotation_of(struct seams *seams)
{
    return (void *)((char *)seams - offsetof(struct rotation, seams));
}

static struct record_sink *sink_of_file(struct rotation *rotation)
{
    return perfdata_writer_sink(perfdata_series_newest(rotation->series));
}

static uint64_t size_of_file(struct rotation *rotation)
{
    return perfdata_writer_size(perfdata_series_newest(rotation->series));
}

static bool take_record(struct record_sink *sink, const struct record *record, struct error *error)
{
    struct rotation *rotation = (struct rotation *)sink;
    struct record_sink *file = sink_of_file(rotation);
    if (rotation->rules.full_size && size_of_file(rotation) >= rotation->rules.full_size)
        rotation->is_full = true;
    return file->take(file, record, error);
}

static bool pass_on(struct record_sink *sink, struct error *error)
{
    struct record_sink *file = sink_of_file((struct rotation *)sink);
    return file->idle(file, error);
}

/* Where the tasks alone fill a file, it still has as much room again for samples. */
static bool has_reached_size(struct rotation *rotation)
{
    return rotation->rules.size &&
           size_of_file(rotation) >= MAX(rotation->rules.size, 2 * rotation->opening_size);
}

static uint64_t find_seam(struct seams *seams, const struct record *record)
{
    struct rotation *rotation = rotation_of(seams);
    uint64_t before_ns = rotation->latest_ns;
    rotation->latest_ns = MAX(before_ns, record->time_ns);
    rotation->is_requested |= record->type == RECORD_SWITCH_OUTPUT;
    if (!record->time_ns || record->type == RECORD_STOPPED || rotation->is_full ||
        !perfdata_series_has_room(rotation->series))
        return 0;
    if (rotation->latest_ns >= rotation->due_ns)
        return MAX(rotation->due_ns, before_ns);
    return rotation->is_requested || has_reached_size(rotation) ? rotation->latest_ns : 0;
}

static bool begin_next(struct seams *seams, uint64_t time_ns, const struct tasks *tasks,
                       struct error *error)
{
    struct rotation *rotation = rotation_of(seams);
    uint64_t interval_ns = rotation->rules.interval_ns;
    rotation->is_requested = false;
    if (rotation->latest_ns >= rotation->due_ns)
        rotation->due_ns +=
            ((rotation->latest_ns - rotation->due_ns) / interval_ns + 1) * interval_ns;
    if (!perfdata_series_begin_next(rotation->series, kernel_clock_to_wall_ns(time_ns), error) ||
        !tasks_restate(tasks, rotation->event, sink_of_file(rotation), error) ||
        !perfdata_writer_flush(perfdata_series_newest(rotation->series), error))
        return false;
    rotation->opening_size = size_of_file(rotation);
    return true;
}

static bool finish_previous(struct seams *seams, struct error *error)
{
    return perfdata_series_finish_oldest(rotation_of(seams)->series, error);
}

struct rotation *rotation_create(const struct rotation_rules *rules,
                                 const struct perfdata_writer_options *file,
                                 const struct notices *notices, struct error *error)
{
    struct series_options options = {*file, rotation_is_wanted(rules), rules->most_files, notices};
    struct perfdata_series *series = perfdata_series_create(&options, error);
    if (!series)
        return NULL;
    struct rotation *rotation = memory_new(struct rotation);
    rotation->sink = (struct record_sink){take_record, pass_on};
    rotation->seams = (struct seams){find_seam, begin_next, finish_previous};
    rotation->rules = *rules;
    rotation->series = series;
    rotation->event = file->events->events.items[0];
    rotation->due_ns = rules->interval_ns ? kernel_clock_now_ns() + rules->interval_ns : UINT64_MAX;
    return rotation;
}

void rotation_destroy(struct rotation *rotation)
{
    if (rotation)
        perfdata_series_destroy(rotation->series);
    free(rotation);
}

struct record_sink *rotation_sink(struct rotation *rotation)
{
    return &rotation->sink;
}

struct seams *rotation_seams(struct rotation *rotation)
{
    return &rotation->seams;
}

bool rotation_add_names(struct rotation *rotation, struct str entries, struct error *error)
{
    return perfdata_writer_add_names(perfdata_series_oldest(rotation->series), entries, error);
}

bool rotation_is_full(const struct rotation *rotation)
{
    return rotation->is_full;
}

bool rotation_finish(struct rotation *rotation, struct error *error)
{
    return perfdata_series_finish(rotation->series, error);
}
