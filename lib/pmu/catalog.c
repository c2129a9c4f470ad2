#include "pmu/catalog.h"

#include "event/generic.h"
#include "pmu/access.h"
#include "pmu/core_types.h"
#include "pmu/event_syntax.h"
#include "pmu/pmu.h"
#include "pmu/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    LONGEST_NAME = 128
};

enum kind {
    KIND_HARDWARE,
    KIND_CACHE,
    KIND_SOFTWARE,
    KIND_PMU,
    KIND_TRACEPOINT
};

static const char *const kind_names[] = {"hardware", "cache", "software", "pmu", "tracepoint"};
#define ROW_FORMAT "%-48s %-11s "

struct entry {
    enum kind kind;
    char *name;
    const char *alias; /* or NULL */
};

typedef ARRAY(struct entry) entries;

static void add_generic(entries *all)
{
    struct generic_event event;
    for (size_t i = 0; generic_event_at(i, &event); i++) {
        enum kind kind = event.type == PERF_TYPE_HARDWARE ? KIND_HARDWARE : KIND_CACHE;
        bool is_plumbing =
            event.config == PERF_COUNT_SW_DUMMY || event.config == PERF_COUNT_SW_BPF_OUTPUT;
        if (event.type == PERF_TYPE_SOFTWARE)
            kind = KIND_SOFTWARE;
        if (kind != KIND_SOFTWARE || !is_plumbing)
            array_push(all, (struct entry){kind, memory_strdup(event.name), event.alias});
    }
}

static void add_pmu_events(entries *all)
{
    SCOPED_NAMES(pmus);
    SCOPED_NAMES(names);
    file_list(AT_FDCWD, "*", &pmus, PMU_FOLDER);
    array_each (pmu, &pmus) {
        file_list(AT_FDCWD, "*", &names, PMU_FOLDER "/%s/events", *pmu);
        array_each (name, &names) {
            struct buffer full = {0};
            /* NAME.unit and NAME.scale describe NAME. */
            if (strchr(*name, '.'))
                continue;
            buffer_printf(&full, "%s/%s/", *pmu, *name);
            array_push(all, (struct entry){KIND_PMU, buffer_cstr(&full)});
        }
    }
}

static bool add_tracepoints(entries *all, struct error *error)
{
    SCOPED_FD tracefs = tracefs_open(error);
    if (tracefs < 0)
        return false;
    tracepoint_list found = {0};
    tracefs_find(tracefs, "*", "*", &found);
    /* ftrace's own records are not events that perf_event_open takes. */
    array_each (tracepoint, &found)
        if (!str_starts(str_from(tracepoint->name), STR("ftrace:")))
            array_push(all, (struct entry){KIND_TRACEPOINT, memory_strdup(tracepoint->name)});
    tracepoint_list_deinit(&found);
    return true;
}

static void entries_deinit(entries *all)
{
    array_each (entry, all)
        free(entry->name);
    array_deinit(all);
}

/* Levenshtein's, a row at a time. */
static size_t edit_distance(struct str a, struct str b)
{
    size_t row[LONGEST_NAME + 1];
    b = str_head(b, LONGEST_NAME);
    for (size_t j = 0; j <= b.len; j++)
        row[j] = j;
    for (size_t i = 0; i < a.len; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.len; j++) {
            size_t replaced = diagonal + (a.ptr[i] != b.ptr[j]);
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], diagonal) + 1);
        }
    }
    return row[b.len];
}

bool catalog_add_nearest(struct buffer *out, struct str name)
{
    entries all = {0};
    struct error unavailable;
    add_generic(&all);
    add_pmu_events(&all);
    add_tracepoints(&all, &unavailable);

    const char *nearest = NULL;
    size_t least = name.len / 3 + 1;
    array_each (entry, &all) {
        /* People leave out a tracepoint's system, too. */
        const char *colon = strchr(entry->name, ':');
        const char *spellings[] = {entry->name, entry->alias, colon ? colon + 1 : NULL};
        for (size_t i = 0; i < COUNT_OF(spellings); i++) {
            size_t distance = spellings[i] ? edit_distance(name, str_from(spellings[i])) : SIZE_MAX;
            if (distance < least) {
                least = distance;
                nearest = entry->name;
            }
        }
    }
    if (nearest)
        buffer_add_text(out, nearest);
    entries_deinit(&all);
    return nearest != NULL;
}

static const char *try_event(struct event *event, bool limited)
{
    int errnum = core_types_try(event, true);
    if (errno_is_denial(errnum) || (limited && event_is_scheduling(event)))
        return "needs root";
    if (errnum)
        return core_types_try(event, false) == 0 ? "by pstat -a" : "not supported";
    event->attr.freq = true;
    event->attr.sample_freq = 1;
    if (core_types_try(event, true))
        return "by pstat";
    return limited ? "user space only" : "yes";
}

/* Opening a tracepoint is cheap, but closing it takes the kernel tens of milliseconds. */
static const char *find_status(const struct entry *entry)
{
    if (entry->kind == KIND_TRACEPOINT)
        return geteuid() == 0 ? "yes" : "needs root";
    struct event_list events = {0};
    struct error error;
    const char *status = "not supported";
    if (event_syntax_parse(&events, str_from(entry->name), &error)) {
        struct event *event = events.events.items[0];
        status = try_event(event, entry->kind != KIND_PMU && access_limit_to_user(event));
    }
    event_list_deinit(&events);
    return status;
}

static bool matches(const struct entry *entry, const char *glob)
{
    const char *const spellings[] = {entry->name, entry->alias, kind_names[entry->kind]};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (spellings[i] &&
            (fnmatch(glob, spellings[i], FNM_CASEFOLD) == 0 || strcasestr(spellings[i], glob)))
            return true;
    return false;
}

size_t catalog_print(struct buffer *out, const char *glob, const struct notices *notices)
{
    entries all = {0};
    struct error unavailable;
    add_generic(&all);
    add_pmu_events(&all);
    if (!add_tracepoints(&all, &unavailable))
        notice(notices, "tracepoints are not listed: %s", unavailable.message);

    size_t count = 0;
    array_each (entry, &all) {
        if (!matches(entry, glob))
            continue;
        if (count++ == 0)
            buffer_printf(out, ROW_FORMAT "%s\n", "# event", "kind", "can be opened");
        buffer_printf(out, ROW_FORMAT "%s\n", entry->name, kind_names[entry->kind],
                      find_status(entry));
    }
    entries_deinit(&all);
    return count;
}
