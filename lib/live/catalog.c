#include "live/catalog.h"

#include "event/generic.h"
#include "live/pmu.h"
#include "live/tracefs.h"

#include <fcntl.h>
#include <sys/param.h>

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
