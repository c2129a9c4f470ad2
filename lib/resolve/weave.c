#include "resolve/weave.h"

#include "process/jit_files.h"
#include "resolve/interpreter_jit.h"
#include "resolve/lagging_hosts.h"

/* A loop that is this near the leaf may have yet to take up its frame, or be done with it. */
enum {
    NEAR_LEAF = 1
};

struct weaver {
    struct walker *walker;
    const struct notices *notices;
    struct interpreted_places places;

    /* Of the sample in hand. */
    struct interpreted_frames frames;
    struct object *object; /* that its interpreted frames are in */
    native_frames natives;
    run_hosts hosts;
    ARRAY(struct location) user_locations; /* as they were */
};

struct weaver *weaver_create(struct walker *walker, const struct notices *notices)
{
    struct weaver *weaver = memory_new(struct weaver);
    weaver->walker = walker;
    weaver->notices = notices;
    return weaver;
}

void weaver_destroy(struct weaver *weaver)
{
    if (!weaver)
        return;
    interpreted_places_deinit(&weaver->places);
    array_deinit(&weaver->natives);
    array_deinit(&weaver->hosts);
    array_deinit(&weaver->user_locations);
    free(weaver);
}

static enum native_role find_role(struct weaver *weaver, const struct interpreter *interpreter,
                                  const struct location *location)
{
    uint64_t address;
    if (elf_file_address_of(location->object->files[FOR_UNWINDING], location->offset, &address)) {
        if (address >= interpreter->loop_start && address < interpreter->loop_end)
            return ROLE_LOOP;
        if (address >= interpreter->dispatch_start && address < interpreter->dispatch_end)
            return ROLE_DISPATCH;
    }
    const char *function = walker_function_name(weaver->walker, location);
    return *function ? interpreter->language->role_of(function) : ROLE_UNNAMED;
}

static enum native_role role_of(struct weaver *weaver, const struct location *location)
{
    struct interpreter *interpreter = interpreter_of(location->object);
    uint64_t known = table_get(&interpreter->roles, location->offset).number;
    if (!known) {
        known = 1 + find_role(weaver, interpreter, location);
        table_add(&interpreter->roles, location->offset, TABLE_NUMBER(known));
    }
    return (enum native_role)(known - 1);
}

static bool only_passes_on(enum native_role role)
{
    return role == ROLE_DISPATCH || role == ROLE_CALLER;
}

/* JIT code may have taken the place of the loop, or be called by it, or be a library's. */
static void find_roles_of_jit_code(struct weaver *weaver, const struct language *language)
{
    for (size_t i = 1; i < weaver->natives.count; i++) {
        struct native_frame *native = &weaver->natives.items[i - 1];
        enum native_role callers = weaver->natives.items[i].role;
        if (!location_is_in(native->location, OBJECT_JIT))
            continue;
        if (callers == ROLE_LOOP || language->jit_is_called)
            native->role = ROLE_DISPATCH;
        else if (only_passes_on(callers))
            native->role = ROLE_LOOP;
        native->is_interpreters = true;
    }
}

static void list_natives(struct weaver *weaver, const struct chain *chain)
{
    const walk_frames *walked = walker_frames(weaver->walker);
    weaver->user_locations.count = weaver->natives.count = 0;
    array_each (location, &chain->locations)
        if (!location->in_kernel)
            array_push(&weaver->user_locations, *location);
    for (size_t i = 0; i < weaver->user_locations.count; i++) {
        struct native_frame native = {&weaver->user_locations.items[i]};
        const struct interpreter *interpreter = interpreter_of(native.location->object);
        native.is_interpreters = interpreter && (!weaver->frames.count ||
                                                 interpreter->language == weaver->frames.language);
        if (native.is_interpreters)
            native.role = role_of(weaver, native.location);
        if (i + 1 < walked->count && walked->items[i].sp) {
            native.sp = walked->items[i].sp;
            native.end = walked->items[i + 1].sp;
        }
        array_push(&weaver->natives, native);
    }
}

static size_t count_loops(const struct weaver *weaver)
{
    size_t count = 0;
    array_each (native, &weaver->natives)
        count += native->role == ROLE_LOOP;
    return count;
}

static size_t next_loop(const struct weaver *weaver, size_t from)
{
    for (size_t i = from; i < weaver->natives.count; i++)
        if (weaver->natives.items[i].role == ROLE_LOOP)
            return i;
    return NO_HOST;
}

/*
 * The compiler moves the loop's rare paths to a function of their own, which in a stripped file has
 * no name. It runs in the loop's frame, and so has a frame of the same size.
 */
static void find_nameless_loops(struct weaver *weaver)
{
    size_t first = next_loop(weaver, NEAR_LEAF);
    const struct native_frame *loop = first == NO_HOST ? NULL : &weaver->natives.items[first];
    array_each (native, &weaver->natives)
        if (loop && loop->end && native->is_interpreters && native->role == ROLE_UNNAMED &&
            native->end - native->sp == loop->end - loop->sp)
            native->role = ROLE_LOOP;
}

/* A run that its loop has yet to take up has one frame, which has not started, and is dropped. */
static size_t first_host_from_root(struct weaver *weaver, size_t runs)
{
    struct interpreted_frames *frames = &weaver->frames;
    size_t loops = count_loops(weaver);
    if (loops + 1 == runs && frames->count > 1 && frames->items->ends_run &&
        !frames->items->is_native) {
        frames->items++;
        frames->count--;
        return 0;
    }
    return loops == runs ? 0 : loops == runs + 1 ? next_loop(weaver, 0) + 1 : NO_HOST;
}

/* The first native frame that may be a host; NO_HOST if that cannot be told. */
static size_t first_host_by_count(struct weaver *weaver, bool is_whole)
{
    size_t runs = 0;
    for (size_t i = 0; i < weaver->frames.count; i++)
        runs += weaver->frames.items[i].ends_run && !weaver->frames.items[i].is_native;
    if (is_whole && weaver->frames.language->has_run_for_each_loop)
        return first_host_from_root(weaver, runs);
    if (count_loops(weaver) < runs)
        find_nameless_loops(weaver);
    size_t first = next_loop(weaver, 0);
    if (first > NEAR_LEAF)
        return 0;
    if (!is_whole)
        return NO_HOST;
    return count_loops(weaver) == runs + 1 ? first + 1 : 0;
}

static size_t find_host(const struct weaver *weaver, size_t from, uint64_t address)
{
    for (size_t i = from; i < weaver->natives.count; i++) {
        const struct native_frame *native = &weaver->natives.items[i];
        if (address && native->end ? address >= native->sp && address < native->end
                                   : native->role == ROLE_LOOP)
            return i;
    }
    return NO_HOST;
}

/*
 * The caller of the frame's function. If the function has left no native frame, having ended in a
 * jump, that is the loop, or else the nearest frame which may have passed the call on.
 */
static size_t find_native_caller(const struct weaver *weaver, size_t from,
                                 const struct interpreted_frame *frame)
{
    const struct native_frame *natives = weaver->natives.items;
    size_t end = from, caller = from;
    for (; end < weaver->natives.count && natives[end].role != ROLE_LOOP; end++)
        if (walker_is_in_function(weaver->walker, natives[end].location, frame->host_address))
            return end + 1;
    if (frame->is_called_by_loop)
        return end;
    while (caller < end && !natives[caller].is_interpreters)
        caller++;
    while (caller < end && natives[caller].is_interpreters &&
           (natives[caller].role == ROLE_WORK || !caller))
        caller++;
    return caller;
}

/* False if the runs cannot be those of this native stack. Beyond its end they need no host. */
static bool find_hosts(struct weaver *weaver, bool is_whole)
{
    struct interpreted_frames *frames = &weaver->frames;
    if (frames->language->loops_lag)
        return lagging_hosts_find(&weaver->natives, is_whole, frames, &weaver->hosts);
    const struct interpreted_frame *root = &frames->items[frames->count - 1];
    bool is_counted = !root->host_address || root->is_native;
    size_t from = is_counted ? first_host_by_count(weaver, is_whole) : 0;
    if (from == NO_HOST)
        return false;
    weaver->hosts.count = 0;
    for (size_t i = 0; i < frames->count; i++) {
        const struct interpreted_frame *frame = &frames->items[i];
        if (frame->is_native) {
            from = find_native_caller(weaver, from, frame);
            array_push(&weaver->hosts, from);
        }
        if (!frame->ends_run || frame->is_native)
            continue;
        size_t host = find_host(weaver, from, frame->host_address);
        if (host == NO_HOST ? is_whole : !weaver->natives.items[host].is_interpreters)
            return false;
        array_push(&weaver->hosts, host);
        if (host != NO_HOST)
            weaver->natives.items[host].is_host = true;
        from = host == NO_HOST ? host : host + 1;
    }
    return true;
}

static struct location locate(struct object *object, const struct interpreted_frame *frame,
                              const char *texts)
{
    uint64_t offset = interpreted_object_add(object, frame, texts);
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
    if (native->is_host || native->role == ROLE_LOOP || only_passes_on(native->role))
        return false;
    return !native->is_interpreters || !leads_to_interpreted ||
           (native->role == ROLE_WORK && !weaver->frames.language->has_frames_for_natives);
}

static void join(struct weaver *weaver, struct chain *chain)
{
    size_t user_start = chain->locations.count -= weaver->natives.count;
    size_t run = 0, frame = 0;
    for (size_t i = 0; i < weaver->natives.count; i++) {
        const struct native_frame *native = &weaver->natives.items[i];
        for (; run < weaver->hosts.count && weaver->hosts.items[run] == i; run++)
            frame = add_run(weaver, frame, chain);
        if (is_worth_showing(weaver, native, run))
            array_push(&chain->locations, *native->location);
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
        if (walker_is_in_function(weaver->walker, weaver->natives.items[i].location,
                                  frames->items->host_address))
            return;
    frames->items++;
    frames->count--;
}

static enum interpreted_outcome weave(struct weaver *weaver, const struct record_sample *sample,
                                      const struct language *with_jit, struct chain *chain)
{
    list_natives(weaver, chain);
    if (with_jit)
        find_roles_of_jit_code(weaver, with_jit);
    drop_wrong_guess(weaver, sample->interpreted != HELD_LATE);
    if (!weaver->frames.count)
        return count_loops(weaver) ? INTERPRETED_MISSING : INTERPRETED_NONE;
    weaver->object = interpreted_places_object(&weaver->places, weaver->frames.language);
    if (sample->interpreted == HELD_LATE) {
        stand_alone(weaver, chain);
        return INTERPRETED_ALONE;
    }
    if (!find_hosts(weaver, chain->end == WALK_ROOT))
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
        struct object *object = interpreted_places_object(&weaver->places, language);
        *location = locate_name(object, STR(NAME_JIT_CODE));
        location->is_leaf = is_leaf;
    }
}

void weaver_weave(struct weaver *weaver, const struct record *sample, struct process *process,
                  struct chain *chain)
{
    const struct object *object = find_interpreter(chain);
    const struct mapping *mapping = process->jit ? interpreter_jit_find(process) : NULL;
    const struct language *with_jit = mapping ? interpreter_of(mapping->object)->language : NULL;
    weaver->frames = interpreted_frames_decode(sample->sample.interpreted_frames);
    /* With neither, the interpreter can only be beyond the end of a truncated stack. */
    bool is_in_interpreter =
        chain->has_callers && (object || (weaver->frames.count && chain->end != WALK_ROOT));
    if ((!is_in_interpreter && !with_jit) ||
        (process->jit && jit_files_exist(jit_files_of(process->jit))))
        return;
    chain->why_missing = sample->sample.interpreted;
    if (object && interpreter_of(object)->unreadable)
        report_unreadable(weaver, object);
    else if (is_in_interpreter)
        chain->interpreted = weave(weaver, &sample->sample, with_jit, chain);
    if (with_jit)
        name_jit_code(weaver, with_jit, chain);
}
