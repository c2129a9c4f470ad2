#include "resolve/weave.h"

#include "process/jit_files.h"
#include "resolve/hosts.h"
#include "resolve/interpreter_jit.h"

struct weaver {
    struct walker *walker;
    struct interpreted_processes *processes;
    const struct notices *notices;

    /* Of the sample in hand. */
    struct interpreted_frames frames;
    struct object *object; /* that its interpreted frames are in */
    native_frames natives;
    run_hosts hosts;
};

struct weaver *weaver_create(struct walker *walker, struct interpreted_processes *processes,
                             const struct notices *notices)
{
    struct weaver *weaver = memory_new(struct weaver);
    weaver->walker = walker;
    weaver->processes = processes;
    weaver->notices = notices;
    return weaver;
}

struct weaver *weaver_create_worker(const struct weaver *original, struct walker *walker)
{
    return weaver_create(walker, original->processes, original->notices);
}

void weaver_destroy(struct weaver *weaver)
{
    if (!weaver)
        return;
    array_deinit(&weaver->natives);
    array_deinit(&weaver->hosts);
    free(weaver);
}

static struct location locate(struct object *object, const struct interpreted_frame *frame,
                              const char *texts)
{
    struct interpreted_place_key key = interpreted_frame_key(frame, texts);
    uint64_t offset = interpreted_object_add(object, &key);
    return (struct location){object, offset, interpreted_object_map(object).start + offset};
}

static struct location locate_name(struct object *object, struct str name)
{
    const struct interpreted_frame frame = {hash_str(name), .name_len = (uint32_t)name.len};
    return locate(object, &frame, name.ptr);
}

/* Returns the index of the first frame of the next run. */
static size_t add_run(struct weaver *weaver, size_t first, struct chain *chain)
{
    const struct interpreted_frames *frames = &weaver->frames;
    do
        array_push(&chain->locations, locate(weaver->object, &frames->items[first], frames->texts));
    while (!frames->items[first++].ends_run);
    return first;
}

static bool is_worth_showing(const struct weaver *weaver, const struct native_frame *native,
                             bool leads_to_interpreted)
{
    if (native->is_host || native->role == ROLE_LOOP || role_only_passes_on(native->role))
        return false;
    return !native->is_interpreters || !leads_to_interpreted ||
           (native->role == ROLE_WORK && !weaver->frames.language->has_frames_for_natives);
}

/*
 * A greenlet starts on top of the native stack that switched to it, but with no interpreted frames.
 * So the loops beyond its outermost host are not running anything, and its stack ends there.
 */
static void cut_borrowed_stack(struct weaver *weaver, struct chain *chain)
{
    size_t host = array_last(&weaver->hosts);
    if (weaver->frames.language->pairing != PAIR_FROM_LEAF || host == NO_HOST)
        return;
    size_t loop = native_frames_next_loop(&weaver->natives, host + 1);
    if (loop != NO_HOST) {
        weaver->natives.count = loop;
        chain->end = WALK_ROOT;
    }
}

static void join(struct weaver *weaver, struct chain *chain)
{
    while (chain->locations.count && !array_last(&chain->locations).in_kernel)
        chain->locations.count--;
    size_t user_start = chain->locations.count;
    size_t run = 0, frame = 0;
    cut_borrowed_stack(weaver, chain);
    for (size_t i = 0; i < weaver->natives.count; i++) {
        const struct native_frame *native = &weaver->natives.items[i];
        for (; run < weaver->hosts.count && weaver->hosts.items[run] == i; run++)
            frame = add_run(weaver, frame, chain);
        if (is_worth_showing(weaver, native, run))
            array_push(&chain->locations, native->location);
    }
    while (frame < weaver->frames.count)
        frame = add_run(weaver, frame, chain);
    chain->locations.items[user_start].is_leaf = true;
}

static void stand_alone(struct weaver *weaver, struct chain *chain)
{
    chain->locations.count = 0;
    for (size_t frame = 0; frame < weaver->frames.count;)
        frame = add_run(weaver, frame, chain);
    array_push(&chain->locations, locate_name(weaver->object, STR(NAME_READ_LATE)));
    chain->locations.items[0].is_leaf = true;
    chain->end = WALK_ROOT;
}

static struct object *find_interpreter(const struct chain *chain)
{
    array_each (location, &chain->locations)
        if (interpreter_of(location->object))
            return location->object;
    return NULL;
}

static void report_unreadable(const struct weaver *weaver, const struct object *object)
{
    struct interpreter *interpreter = interpreter_of(object);
    if (!interpreter->was_reported)
        notice(weaver->notices, "%s: this %s%s%s %s, so its stacks have only native frames",
               object->path, interpreter->language->name, *interpreter->version ? " " : "",
               interpreter->version, interpreter->unreadable);
    interpreter->was_reported = true;
}

static void drop_wrong_guess(struct weaver *weaver, bool was_held)
{
    struct interpreted_frames *frames = &weaver->frames;
    if (!frames->count || !frames->items->is_guess)
        return;
    for (size_t i = 0; was_held && i < weaver->natives.count; i++)
        if (walker_is_in_function(weaver->walker, &weaver->natives.items[i].location,
                                  frames->items->host_address))
            return;
    frames->items++;
    frames->count--;
}

static enum interpreted_outcome weave(struct weaver *weaver, const struct record_sample *sample,
                                      const struct language *with_jit, struct chain *chain)
{
    native_frames_list(&weaver->natives, weaver->walker, chain, weaver->frames.language);
    if (with_jit)
        native_frames_place_jit_code(&weaver->natives, with_jit);
    drop_wrong_guess(weaver, sample->interpreted != HELD_LATE);
    if (!weaver->frames.count)
        return native_frames_count_loops(&weaver->natives) ? INTERPRETED_MISSING : INTERPRETED_NONE;
    weaver->object =
        interpreted_places_object(walker_places(weaver->walker), weaver->frames.language->object);
    if (sample->interpreted == HELD_LATE) {
        stand_alone(weaver, chain);
        return INTERPRETED_ALONE;
    }
    struct host_search search = {weaver->walker, &weaver->natives, &weaver->frames, &weaver->hosts};
    if (!hosts_find(&search, chain->end == WALK_ROOT))
        return INTERPRETED_MISSING;
    join(weaver, chain);
    return INTERPRETED_WOVEN;
}

/* No name will come for it, so nothing should wait for one. */
static void name_jit_code(struct weaver *weaver, const struct language *language,
                          struct chain *chain)
{
    array_each (location, &chain->locations) {
        if (!location_is_in(location, OBJECT_JIT))
            continue;
        bool is_leaf = location->is_leaf;
        struct object *object =
            interpreted_places_object(walker_places(weaver->walker), language->object);
        *location = locate_name(object, STR(NAME_JIT_CODE));
        location->is_leaf = is_leaf;
    }
}

/* The process may have two, and the other may be the one that is being read. */
static struct location find_running_interpreter(struct weaver *weaver, const struct chain *chain)
{
    native_frames_list(&weaver->natives, weaver->walker, chain, NULL);
    size_t loop = native_frames_next_loop(&weaver->natives, 0);
    const struct location *at = loop == NO_HOST ? NULL : &weaver->natives.items[loop].location;
    return at && !interpreter_of(at->object)->unreadable ? *at : (struct location){0};
}

struct weave_findings weaver_weave_ahead(struct weaver *weaver, const struct record *sample,
                                         struct process *process, struct chain *chain)
{
    struct weave_findings findings = {0};
    const struct object *object = find_interpreter(chain);
    const struct mapping *mapping = process->jit ? interpreter_jit_find(process) : NULL;
    const struct language *with_jit = mapping ? interpreter_of(mapping->object)->language : NULL;
    weaver->frames = interpreted_frames_decode(sample->sample.interpreted_frames);
    /* With neither, the interpreter can only be beyond the end of a truncated stack. */
    bool is_in_interpreter =
        chain->has_callers && (object || (weaver->frames.count && chain->end != WALK_ROOT));
    if ((!is_in_interpreter && !with_jit) ||
        (process->jit && jit_files_exist(jit_files_of(process->jit))))
        return findings;
    chain->why_missing = sample->sample.interpreted;
    if (object && interpreter_of(object)->unreadable)
        findings.unreadable = object;
    else if (is_in_interpreter)
        chain->interpreted = weave(weaver, &sample->sample, with_jit, chain);
    if (chain->interpreted == INTERPRETED_MISSING)
        findings.running = find_running_interpreter(weaver, chain);
    if (with_jit)
        name_jit_code(weaver, with_jit, chain);
    return findings;
}

void weaver_follow_up(struct weaver *weaver, const struct record *sample,
                      const struct weave_findings *findings)
{
    const struct location *at = &findings->running;
    if (findings->unreadable)
        report_unreadable(weaver, findings->unreadable);
    if (at->object)
        interpreted_processes_prefer(weaver->processes, sample, at->object,
                                     at->address - at->is_return, at->offset);
}

void weaver_weave(struct weaver *weaver, const struct record *sample, struct process *process,
                  struct chain *chain)
{
    struct weave_findings findings = weaver_weave_ahead(weaver, sample, process, chain);
    weaver_follow_up(weaver, sample, &findings);
}
