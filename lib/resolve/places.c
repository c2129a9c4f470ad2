#include "resolve/places.h"

#include "base/side_task.h"
#include "resolve/file_notices.h"
#include "runtime/interpreted_places.h"
#include "symbol/kernel_names.h"
#include "symbol/pe_names.h"

#include <sys/param.h>

/* An object's `places`. */
struct object_places {
    struct object_part part;
    const struct stored_object *stored; /* may be NULL */
    uint64_t log_number, logged_in;     /* the latter is `log_serial` as of the former */

    struct elf_names *elf;
    struct pe_names *pe;
    bool has_changed;
    struct jit_progress jit;
    uint64_t refreshed_in_round;
};

struct places {
    struct places_options options;
    struct search file_search; /* its notices are filtered */
    struct file_notices file_notices;
    uint64_t round;      /* counts the calls of places_look_again() */
    uint64_t log_serial; /* and those of places_restart_log() */

    struct object *kernel;             /* once its names have been asked for */
    struct kernel_names *kernel_names; /* the reader's, until it is joined */
    struct side_task kernel_reader;

    struct place_names found, from_store;
    struct buffer jit_name;
};

struct places *places_create(const struct places_options *options)
{
    struct places *places = memory_new(struct places);
    places->options = *options;
    file_notices_init(&places->file_notices, options->search->notices);
    places->file_search = *options->search;
    places->file_search.notices = &places->file_notices.input;
    places->round = places->log_serial = 1;
    return places;
}

static void *read_kernel_names(void *context)
{
    struct places *places = context;
    places->kernel_names =
        kernel_names_create(places->kernel, places->options.search, &places->options.names);
    return NULL;
}

static void start_kernel_reader(struct places *places, struct object *kernel)
{
    if (places->kernel || !kernel)
        return;
    places->kernel = object_hold(kernel);
    side_task_start(&places->kernel_reader, read_kernel_names, places, true);
}

static struct kernel_names *await_kernel_names(struct places *places)
{
    side_task_finish(&places->kernel_reader);
    return places->kernel_names;
}

void places_expect_kernel(struct places *places, struct object *kernel)
{
    if (kernel && !stored_names_of(places->options.search->stored_names, kernel))
        start_kernel_reader(places, kernel);
}

void places_destroy(struct places *places)
{
    if (!places)
        return;
    kernel_names_destroy(await_kernel_names(places));
    object_release(places->kernel);
    array_deinit(&places->found.calls);
    buffer_deinit(&places->jit_name);
    free(places);
}

void places_finish(const struct places *places)
{
    file_notices_finish(&places->file_notices);
}

void places_look_again(struct places *places)
{
    places->round++;
}

void places_restart_log(struct places *places)
{
    name_log_deinit(places->options.log);
    places->log_serial++;
}

static void report_mismatch(const struct places *places, const struct object *object)
{
    const struct build_id *id = &object->identity.build_id;
    if (id->len)
        notice(places->file_search.notices,
               "%s: the file here is not the one that ran, whose build id is %s; its frames stay "
               "unknown; point --symfs at a copy of the right one",
               object->path, build_id_text(id).hex);
    else
        notice(places->file_search.notices,
               "%s: no build id was recorded, and the file here is not the one that ran, or has "
               "changed; its frames stay unknown; if it is the same, say so with --symfs /",
               object->path);
}

static void destroy_object_places(struct object_part *part)
{
    struct object_places *own = (struct object_places *)part;
    elf_names_destroy(own->elf);
    pe_names_destroy(own->pe);
    jit_names_destroy(own->jit.names);
    free(own);
}

/* The recording has only its version, as it was written over before any of it was read. */
static bool was_never_read(const struct stored_object *stored)
{
    return stored && !stored->places.count;
}

static struct object_places *places_of(const struct places *places, struct object *object)
{
    if (object->places)
        return (struct object_places *)object->places;
    struct object_places *own = memory_new(struct object_places);
    own->part.destroy = destroy_object_places;
    own->stored = stored_names_of(places->options.search->stored_names, object);
    object->places = &own->part;
    if (object->kind == OBJECT_JIT)
        own->jit.names = jit_names_create(jit_files_of(object));
    if (object->state == OBJECT_MISMATCHED && !places->options.search->live &&
        (!own->stored || was_never_read(own->stored)))
        report_mismatch(places, object);
    return own;
}

struct jit_progress *places_jit_progress(struct places *places, struct object *jit)
{
    struct object_places *own = places_of(places, jit);
    bool may_have_grown =
        places->options.search->live && !jit_names_are_final(own->jit.names) &&
        (own->refreshed_in_round != places->round || jit_files_of(jit)->has_ended);
    if (may_have_grown || !own->refreshed_in_round)
        jit_names_refresh(own->jit.names);
    own->refreshed_in_round = places->round;
    return &own->jit;
}

const struct jit_progress *places_known_jit_progress(const struct object *jit)
{
    return &((const struct object_places *)jit->places)->jit;
}

void places_expect_jit(struct places *places, struct object *jit, uint64_t from_ns)
{
    for (; jit; jit = jit->parent) {
        const struct object_places *own = places_of(places, jit);
        /* With a log, earlier samples are still to be named if the jitdump has not come so far. */
        bool may_lag = places->options.log && jit_files_of(jit)->has_dump;
        uint64_t known_ns = may_lag ? jit_names_dumped_until_ns(own->jit.names) : UINT64_MAX;
        jit_names_keep_from(own->jit.names, MIN(from_ns, known_ns));
        if (own->refreshed_in_round)
            places_jit_progress(places, jit);
    }
}

static struct place_key key_of(const struct location *location, uint64_t time_ns)
{
    return (struct place_key){location->offset + location->is_return, location->is_return,
                              location_is_in(location, OBJECT_JIT) ? time_ns : 0};
}

static const struct stored_place *find_stored(const struct object_places *own,
                                              const struct location *location, uint64_t time_ns)
{
    if (!own->stored)
        return NULL;
    struct place_key key = key_of(location, time_ns);
    const struct stored_place *place = stored_object_find(own->stored, key);
    if (place || !key.is_return || location->in_kernel)
        return place;
    /* An unwound caller only looks like a return address. See chain_encode(). */
    key.is_return = false;
    return stored_object_find(own->stored, key);
}

/* Neither, or one of the two. */
struct jit_source {
    struct jit_identity identity;
    const struct jit_function *function;
    const struct stored_place *stored;
};

/* False if the JIT's files must be asked too: a jitdump may have been written out only since. */
static bool find_stored_jit_source(const struct places *places, const struct location *location,
                                   uint64_t time_ns, struct jit_source *source)
{
    const struct stored_place *stored =
        find_stored((const struct object_places *)location->object->places, location, time_ns);
    *source = (struct jit_source){0};
    if (stored && stored->names.symbol)
        *source = (struct jit_source){{places->options.search->stored_names, stored->serial},
                                      .stored = stored};
    return source->stored && !jit_files_of(location->object)->has_dump;
}

static struct jit_source choose_jit_source(struct places *places, const struct location *location,
                                           uint64_t time_ns)
{
    struct jit_source source;
    places_of(places, location->object);
    if (find_stored_jit_source(places, location, time_ns, &source))
        return source;
    for (struct object *jit = location->object; jit; jit = jit->parent) {
        const struct jit_function *function =
            jit_names_find(places_jit_progress(places, jit)->names, location->offset, time_ns);
        if (function)
            return (struct jit_source){{jit, function->serial}, function};
    }
    return source;
}

struct jit_identity places_identify_jit(struct places *places, const struct location *location,
                                        uint64_t time_ns)
{
    return choose_jit_source(places, location, time_ns).identity;
}

bool places_peek_jit(const struct places *places, const struct location *location, uint64_t time_ns,
                     struct jit_identity *identity)
{
    struct jit_source source;
    bool is_found = find_stored_jit_source(places, location, time_ns, &source);
    *identity = source.identity;
    for (const struct object *jit = location->object; jit && !is_found; jit = jit->parent) {
        const struct object_places *own = (const struct object_places *)jit->places;
        const struct jit_function *function;
        if (!own->refreshed_in_round ||
            !jit_names_peek(own->jit.names, location->offset, time_ns, &function))
            return false;
        is_found = function;
        if (is_found)
            *identity = (struct jit_identity){jit, function->serial};
    }
    return true;
}

static const struct place_names *use_stored(struct places *places, const struct stored_place *place,
                                            const struct location *location)
{
    places->from_store = place->names;
    places->from_store.offset -= location->is_return;
    return &places->from_store;
}

static const struct place_names *find_in_jit(struct places *places, const struct location *location,
                                             uint64_t time_ns)
{
    struct jit_source source = choose_jit_source(places, location, time_ns);
    if (source.stored)
        return use_stored(places, source.stored, location);
    if (source.function) {
        places->jit_name.len = 0;
        buffer_add_str(&places->jit_name, source.function->name);
        places->found.symbol = buffer_cstr(&places->jit_name);
        places->found.offset = location->offset - source.function->start;
        const struct jit_line *line = jit_function_line(source.function, location->offset);
        if (line)
            array_push(&places->found.calls, (struct source_call){NULL, line->file, line->number});
    }
    return &places->found;
}

static void find_in_kernel(struct places *places, struct object *object, uint64_t address)
{
    start_kernel_reader(places, object->kind == OBJECT_KERNEL ? object : object->parent);
    struct kernel_names *names = await_kernel_names(places);
    if (names)
        kernel_names_find(names, object, address, &places->found);
}

/* Its inode is the recorded one, but was written over while the recording went on. */
static bool is_other_version(const struct places *places, const struct object *object,
                             const struct stored_object *stored)
{
    return stored && !places->options.search->symfs && object->kind == OBJECT_FILE &&
           stored->version && stored->version != object_version(object);
}

static void find_in_file(struct places *places, struct object *object, uint64_t file_offset)
{
    struct object_places *own = places_of(places, object);
    uint64_t address;
    if (!own->has_changed && object_has_changed(object)) {
        own->has_changed = true;
        notice(places->file_search.notices,
               "%s: it was cut short or written over while it was being read, so some of its "
               "frames stay unknown; replace files with mv or install, not cp",
               object->path);
    }
    if (own->has_changed || is_other_version(places, object, own->stored))
        return;
    if (object->pe) {
        own->pe = own->pe ? own->pe : pe_names_create(object->pe);
        pe_names_find(own->pe, file_offset, &places->found);
        return;
    }
    if (!own->elf)
        own->elf =
            elf_names_create(object, FOR_NAMING, &places->file_search, &places->options.names);
    if (elf_names_address_of(own->elf, file_offset, &address))
        elf_names_find(own->elf, address, &places->found);
}

static bool is_of_kernel(const struct object *object)
{
    return object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE;
}

static bool could_be_bettered(const struct places *places, const struct object *object,
                              const struct stored_object *stored, const struct place_names *names)
{
    const struct places_options *options = &places->options;
    if (stored->sources.has_debug_info)
        return names->lacks_dwo && (options->names.inlines || options->names.lines);
    if (is_of_kernel(object))
        return stored->sources.is_stripped || options->search->vmlinux;
    return !names->symbol ||
           (!names->calls.count && (options->names.inlines || options->names.lines));
}

static bool is_better(const struct place_names *names, const struct place_names *other)
{
    if (!other->symbol)
        return names->symbol || (names->has_function && !other->has_function);
    return names->symbol && names->calls.count > other->calls.count;
}

static const struct place_names *find_in_code(struct places *places,
                                              const struct location *location)
{
    struct object *object = location->object;
    const struct object_places *own = places_of(places, object);
    const struct stored_place *stored = find_stored(own, location, 0);
    if (stored && !could_be_bettered(places, object, own->stored, &stored->names))
        return use_stored(places, stored, location);
    (is_of_kernel(object) ? find_in_kernel : find_in_file)(places, object, location->offset);
    return stored && !is_better(&places->found, &stored->names)
               ? use_stored(places, stored, location)
               : &places->found;
}

static struct name_sources sources_of(const struct places *places, const struct object *object)
{
    const struct object_places *own = (const struct object_places *)object->places;
    if (is_of_kernel(object))
        return kernel_names_sources(places->kernel_names);
    return own->elf ? elf_names_sources(own->elf) : (struct name_sources){0};
}

static void log_place(struct places *places, const struct location *location, uint64_t time_ns)
{
    const struct object *object = location->object;
    struct object_places *own = (struct object_places *)object->places;
    /*
     * Nothing could be read of such a file, and the recording's reader may have more luck. But it
     * needs the version of one that was written over, or it would take the new contents for it.
     */
    bool is_unread = object->kind == OBJECT_FILE && !places->found.symbol &&
                     (object->state != OBJECT_OPEN || own->has_changed);
    if (is_unread && !object_version(object))
        return;
    if (own->logged_in != places->log_serial) {
        own->logged_in = places->log_serial;
        own->log_number =
            name_log_add_object(places->options.log, object, sources_of(places, object));
    }
    if (!is_unread)
        name_log_add_place(places->options.log, own->log_number, key_of(location, time_ns),
                           &places->found);
}

static const struct place_names *find_without_file(struct places *places,
                                                   const struct location *location)
{
    const struct stored_place *stored =
        find_stored(places_of(places, location->object), location, 0);
    if (stored)
        return use_stored(places, stored, location);
    if (interpreted_object_find(location->object, location->offset, &places->found) &&
        places->options.log)
        log_place(places, location, 0);
    return &places->found;
}

const struct place_names *places_find(struct places *places, const struct location *location,
                                      uint64_t time_ns)
{
    const struct object *object = location->object;
    struct place_names *found = &places->found;
    *found = (struct place_names){.calls = found->calls};
    found->calls.count = 0;
    if (!object)
        return found;
    if (object->kind == OBJECT_OTHER || object->kind == OBJECT_INTERPRETED)
        return find_without_file(places, location);
    if (object->kind == OBJECT_KERNEL_SYMBOL) {
        found->symbol = object->path;
        found->offset = location->offset - object->anchor_address;
        return found;
    }
    const struct place_names *names = object->kind == OBJECT_JIT
                                          ? find_in_jit(places, location, time_ns)
                                          : find_in_code(places, location);
    if (places->options.log)
        log_place(places, location, time_ns);
    return names;
}

struct file_findings places_file_findings(const struct object *object)
{
    const struct object_places *own = (const struct object_places *)object->places;
    if (!own)
        return (struct file_findings){0};
    bool is_stripped_here = !own->elf || elf_names_sources(own->elf).is_stripped;
    return (struct file_findings){own->has_changed || was_never_read(own->stored),
                                  is_stripped_here &&
                                      (!own->stored || own->stored->sources.is_stripped)};
}

bool places_is_stored(const struct places *places, const struct location *location)
{
    return find_stored(places_of(places, location->object), location, 0);
}
