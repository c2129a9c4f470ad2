#include "samples/selection.h"

#include "samples/event_name.h"
#include "samples/thread_name.h"

#include <fnmatch.h>

void selection_add_names(selection_names *names, struct str list, bool are_events)
{
    while (list.len)
        array_push(names, are_events ? event_name_take(&list) : str_take_until(&list, ','));
}

static bool matches_glob(struct str text, struct str glob)
{
    SCOPED_BUFFER(text_copy);
    SCOPED_BUFFER(glob_copy);
    buffer_add_str(&text_copy, text);
    buffer_add_str(&glob_copy, glob);
    return fnmatch(buffer_cstr(&glob_copy), buffer_cstr(&text_copy), 0) == 0;
}

bool selection_has_event(const struct selection *selection, struct str event)
{
    array_each (wanted, &selection->events)
        if (event_name_match(event, *wanted) ||
            (str_find_char(*wanted, '*') && matches_glob(event, *wanted)))
            return true;
    return !selection->events.count;
}

static bool has_comm(const struct selection *selection, struct str comm)
{
    array_each (wanted, &selection->comms)
        if (str_equal(comm, *wanted) || str_equal(thread_name_without_title(comm), *wanted))
            return true;
    return !selection->comms.count;
}

/* The first sample settles the windows, so they see it whatever else is asked of it. */
static bool test_time(struct selection *selection, const struct sample *sample, bool *selected,
                      struct error *error)
{
    bool is_inside = true;
    if (!(sample->fields & FIELD_TIME))
        return !*selected || fail(error, "cannot select: these samples have no time");
    struct stretch span = {sample->time_ns - sample_length_ns(sample), sample->time_ns};
    bool is_wait = span.start_ns < span.end_ns;
    bool ok = is_wait ? time_windows_clip(&selection->times, span, &selection->parts, error)
                      : time_windows_test(&selection->times, span.end_ns, &is_inside, error);
    selection->times.expects_waits |= is_wait;
    *selected &= is_wait ? selection->parts.count > 0 : is_inside;
    return ok;
}

bool selection_test(struct selection *selection, const struct sample *sample, bool *selected,
                    struct error *error)
{
    const struct {
        const ranges *set;
        uint64_t value;
        enum field field;
        const char *lack;
    } tests[] = {
        {&selection->pids, (uint64_t)sample->pid, FIELD_PID,
         "process id; use --tid, or print it with -F +pid"},
        {&selection->tids, (uint64_t)sample->tid, FIELD_TID, "thread id"},
        {&selection->cpus, sample->cpu, FIELD_CPU, "CPU; perf records it with --sample-cpu"},
    };
    selection->parts.count = 0;
    *selected = has_comm(selection, sample->comm) && selection_has_event(selection, sample->event);
    for (size_t i = 0; *selected && i < COUNT_OF(tests); i++) {
        if (!tests[i].set->count)
            continue;
        if (!(sample->fields & tests[i].field))
            return fail(error, "cannot select: these samples have no %s", tests[i].lack);
        *selected = ranges_contain(tests[i].set, tests[i].value);
    }
    return !selection->times.list.count || test_time(selection, sample, selected, error);
}

void selection_deinit(struct selection *selection)
{
    array_deinit(&selection->pids);
    array_deinit(&selection->tids);
    array_deinit(&selection->cpus);
    time_windows_deinit(&selection->times);
    array_deinit(&selection->parts);
    array_deinit(&selection->comms);
    array_deinit(&selection->events);
}
