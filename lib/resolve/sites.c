#include "resolve/sites.h"

#include "resolve/file_notices.h"
#include "symbol/demangle.h"
#include "symbol/kernel_names.h"
#include "symbol/pe_names.h"

#include <pthread.h>

/* For one object. The addresses of JIT code and of junk never run out, and are cheap to name. */
#define CACHE_LIMIT (32 * MIB)
#define PASSING_CACHE_LIMIT (2 * MIB)

/* The part of an object that is FOR_NAMING. */
struct object_sites {
    struct object_part part;
    struct table by_address;
    struct table demangled; /* from the address of a mangled name to a struct str in the arena */
    struct arena arena;
    uint64_t seen_in_round;

    struct elf_names *elf;
    struct pe_names *pe;
    bool has_changed;
    struct jit_progress jit;
    uint64_t refreshed_in_round;
};

struct sites {
    const struct search *search;
    struct search file_search; /* the same, but its notices are filtered */
    struct file_notices file_notices;
    struct name_options options;
    uint64_t round; /* counts the calls of sites_look_again() */
    struct object_sites unmapped;
    struct frame truncation;

    struct object *kernel;             /* once its names have been asked for */
    struct kernel_names *kernel_names; /* the reader's, until it is joined */
    pthread_t kernel_reader;
    bool has_kernel_reader;

    struct place_names place;
    struct buffer text;
};

static void empty_cache(struct object_sites *own)
{
    table_deinit(&own->by_address);
    table_deinit(&own->demangled);
    arena_deinit(&own->arena);
}

static void destroy_object_sites(struct object_part *part)
{
    struct object_sites *own = (struct object_sites *)part;
    empty_cache(own);
    elf_names_destroy(own->elf);
    pe_names_destroy(own->pe);
    jit_names_destroy(own->jit.names);
    table_deinit(&own->jit.unnamed_so_far);
    free(own);
}

struct sites *sites_create(const struct search *search, const struct name_options *options)
{
    struct sites *sites = memory_new(struct sites);
    sites->search = search;
    file_notices_init(&sites->file_notices, search->notices);
    sites->file_search = *search;
    sites->file_search.notices = &sites->file_notices.input;
    sites->options = *options;
    sites->round = 1;
    sites->truncation = TRUNCATION_FRAME;
    return sites;
}

static void *read_kernel_names(void *context)
{
    struct sites *sites = context;
    sites->kernel_names = kernel_names_create(sites->kernel, sites->search, &sites->options);
    return NULL;
}

void sites_expect_kernel(struct sites *sites, struct object *kernel)
{
    if (sites->kernel || !kernel)
        return;
    sites->kernel = object_hold(kernel);
    sites->has_kernel_reader =
        pthread_create(&sites->kernel_reader, NULL, read_kernel_names, sites) == 0;
    if (!sites->has_kernel_reader)
        read_kernel_names(sites);
}

static struct kernel_names *await_kernel_names(struct sites *sites)
{
    if (sites->has_kernel_reader)
        pthread_join(sites->kernel_reader, NULL);
    sites->has_kernel_reader = false;
    return sites->kernel_names;
}

void sites_destroy(struct sites *sites)
{
    if (!sites)
        return;
    kernel_names_destroy(await_kernel_names(sites));
    object_release(sites->kernel);
    empty_cache(&sites->unmapped);
    array_deinit(&sites->place.calls);
    buffer_deinit(&sites->text);
    free(sites);
}

void sites_finish(const struct sites *sites)
{
    file_notices_finish(&sites->file_notices);
}

void sites_look_again(struct sites *sites)
{
    sites->round++;
}

struct frame *sites_truncation(struct sites *sites)
{
    return &sites->truncation;
}

static void report_mismatch(const struct sites *sites, const struct object *object)
{
    const struct build_id *id = &object->identity.build_id;
    if (id->len)
        notice(sites->file_search.notices,
               "%s: the file here is not the one that ran, whose build id is %s; its frames stay "
               "unknown; point --symfs at a copy of the right one",
               object->path, build_id_text(id).hex);
    else
        notice(sites->file_search.notices,
               "%s: no build id was recorded, and the file here is not the one that ran, or has "
               "changed; its frames stay unknown; if it is the same, say so with --symfs /",
               object->path);
}

static struct object_sites *add_object_sites(const struct sites *sites, struct object *object)
{
    struct object_sites *own = memory_new(struct object_sites);
    own->part.destroy = destroy_object_sites;
    object->parts[FOR_NAMING] = &own->part;
    if (object->kind == OBJECT_JIT)
        own->jit.names = jit_names_create(jit_files_of(object));
    if (object->state == OBJECT_MISMATCHED && !sites->search->live)
        report_mismatch(sites, object);
    return own;
}

static inline struct object_sites *sites_of(struct sites *sites, struct object *object)
{
    struct object_sites *own =
        object ? (struct object_sites *)object->parts[FOR_NAMING] : &sites->unmapped;
    if (!own)
        own = add_object_sites(sites, object);
    if (own->seen_in_round != sites->round) {
        own->seen_in_round = sites->round;
        if (own->arena.size > (object && !own->jit.names ? CACHE_LIMIT : PASSING_CACHE_LIMIT))
            empty_cache(own);
    }
    return own;
}

struct jit_progress *sites_jit_progress(struct sites *sites, struct object *jit)
{
    struct object_sites *own = sites_of(sites, jit);
    bool may_have_grown = sites->search->live && !jit_names_are_final(own->jit.names) &&
                          (own->refreshed_in_round != sites->round || jit_files_of(jit)->has_ended);
    if (may_have_grown || !own->refreshed_in_round)
        jit_names_refresh(own->jit.names);
    own->refreshed_in_round = sites->round;
    return &own->jit;
}

static const struct jit_function *find_jit_function(struct sites *sites,
                                                    const struct location *location,
                                                    uint64_t time_ns, struct jit_identity *identity)
{
    for (struct object *jit = location->object; jit; jit = jit->parent) {
        const struct jit_function *function =
            jit_names_find(sites_jit_progress(sites, jit)->names, location->offset, time_ns);
        if (function) {
            *identity = (struct jit_identity){jit, function->serial};
            return function;
        }
    }
    return NULL;
}

static struct str keep_text(struct sites *sites, struct object_sites *own)
{
    struct str kept = arena_copy(&own->arena, buffer_str(&sites->text));
    sites->text.len = 0;
    return kept;
}

static struct str demangle(struct sites *sites, struct object_sites *own, const char *name)
{
    if (!name)
        return STR(NAME_UNKNOWN);
    struct str *known = table_get(&own->demangled, (uintptr_t)name).pointer;
    if (!known) {
        known = arena_alloc(&own->arena, sizeof *known);
        demangle_add(&sites->text, name, sites->options.signatures);
        *known = keep_text(sites, own);
        table_add(&own->demangled, (uintptr_t)name, TABLE_POINTER(known));
    }
    return *known;
}

static const char *find_in_kernel(struct sites *sites, struct object *object, uint64_t address)
{
    sites_expect_kernel(sites, object->kind == OBJECT_KERNEL ? object : object->parent);
    struct kernel_names *names = await_kernel_names(sites);
    return names ? kernel_names_find(names, object, address, &sites->place) : NULL;
}

static void find_in_file(struct sites *sites, struct object *object, uint64_t file_offset)
{
    struct object_sites *own = sites_of(sites, object);
    uint64_t address;
    if (!own->has_changed && object_has_changed(object)) {
        own->has_changed = true;
        notice(sites->file_search.notices,
               "%s: it was cut short or written over while it was being read, so some of its "
               "frames stay unknown; replace files with mv or install, not cp",
               object->path);
    }
    if (own->has_changed)
        return;
    if (object->pe) {
        own->pe = own->pe ? own->pe : pe_names_create(object->pe);
        pe_names_find(own->pe, file_offset, &sites->place);
        return;
    }
    if (!own->elf)
        own->elf = elf_names_create(object, FOR_NAMING, &sites->file_search, &sites->options);
    if (elf_names_address_of(own->elf, file_offset, &address))
        elf_names_find(own->elf, address, &sites->place);
}

/* Fills in `place`, and returns what to call the object. */
static const char *look_up(struct sites *sites, const struct location *location)
{
    struct object *object = location->object;
    sites->place = (struct place_names){.calls = sites->place.calls};
    sites->place.calls.count = 0;
    if (!object)
        return NAME_UNKNOWN;

    if (object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO) {
        find_in_file(sites, object, location->offset);
    } else if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE) {
        const char *module = find_in_kernel(sites, object, location->offset);
        if (module && object->kind == OBJECT_KERNEL)
            return module;
    } else if (object->kind == OBJECT_KERNEL_SYMBOL) {
        sites->place.symbol = object->path;
        sites->place.offset = location->offset - object->anchor_address;
    }
    return object->path;
}

static struct str make_srcline(struct sites *sites, struct object_sites *own,
                               const struct source_call *call)
{
    if (!sites->options.lines)
        return STR("");
    if (!call || !call->file)
        return STR("??:0");
    struct str file = str_from(call->file);
    if (!sites->options.full_paths)
        file = str_basename(file);
    buffer_printf(&sites->text, "%.*s:%u", STR_ARG(file), call->line);
    return keep_text(sites, own);
}

/* A function in a stripped object is called after its address, so its samples fall together. */
static struct str name_host(struct sites *sites, struct object_sites *own,
                            const struct object *object)
{
    const struct place_names *place = &sites->place;
    if (place->symbol || !place->has_function)
        return demangle(sites, own, place->symbol);
    struct str file = str_basename(object_plain_path(object));
    if (str_take(&file, STR("[")))
        str_drop(&file, STR("]"));
    buffer_printf(&sites->text, "[%.*s+0x%jx]", STR_ARG(file), (uintmax_t)place->function_address);
    return keep_text(sites, own);
}

static enum frame_kind kind_of_code_in(const struct object *object)
{
    switch (object ? object->kind : OBJECT_OTHER) {
    case OBJECT_KERNEL:
    case OBJECT_MODULE:
    case OBJECT_KERNEL_SYMBOL:
        return FRAME_KERNEL;
    case OBJECT_JIT:
        return FRAME_JIT;
    default:
        return FRAME_NATIVE;
    }
}

/* While recording, the kernel's object stands for its modules too, which have other names. */
static const struct build_id *build_id_of(const struct object *object, const char *shown_name)
{
    return object && object->identity.build_id.len && strcmp(shown_name, object->path) == 0
               ? &object->identity.build_id
               : NULL;
}

static struct site *make_site(struct sites *sites, struct object_sites *own,
                              const struct location *location, uint64_t shown_address,
                              const struct jit_function *function)
{
    const char *object_name = look_up(sites, location);
    const struct jit_line *line = function ? jit_function_line(function, location->offset) : NULL;
    if (line)
        array_push(&sites->place.calls, (struct source_call){NULL, line->file, line->number});
    const struct place_names *place = &sites->place;
    const source_calls *calls = &place->calls;
    size_t count = sites->options.inlines && calls->count ? calls->count : 1;
    struct site *site = arena_alloc(&own->arena, sizeof *site + count * sizeof *site->frames);
    *site = (struct site){location->offset, {0}, function || place->symbol, count};

    struct frame host = {
        .memo_arena = &own->arena,
        .address = shown_address,
        .offset =
            (function ? location->offset - function->start : place->offset) + location->is_return,
        .kind = kind_of_code_in(location->object),
        .has_offset = site->named || place->has_function,
    };
    for (size_t i = 0; i < count; i++) {
        struct frame *frame = &site->frames[i];
        *frame = host;
        frame->srcline = make_srcline(sites, own, calls->count ? &calls->items[i] : NULL);
        if (i + 1 < count) {
            frame->kind = FRAME_INLINED;
            frame->host_kind = host.kind;
            frame->symbol = demangle(sites, own, calls->items[i].name);
        } else {
            frame->symbol = function ? arena_copy(&own->arena, function->name)
                                     : name_host(sites, own, location->object);
            frame->object = str_from(object_name);
            frame->build_id = build_id_of(location->object, object_name);
        }
    }
    return site;
}

struct site *sites_find(struct sites *sites, const struct location *location, bool in_chain,
                        uint64_t time_ns)
{
    struct jit_identity jit = {0};
    const struct jit_function *function = location_is_in(location, OBJECT_JIT)
                                              ? find_jit_function(sites, location, time_ns, &jit)
                                              : NULL;
    uint64_t shown_address = in_chain ? location->offset + location->is_return : location->address;
    struct object_sites *own = sites_of(sites, location->object);

    struct table_probe probe = table_probe(&own->by_address, shown_address);
    for (const struct table_slot *slot; (slot = table_probe_next(&probe));) {
        struct site *site = slot->value.pointer;
        if (site->offset == location->offset && site->jit.serial == jit.serial &&
            site->jit.owner == jit.owner)
            return site;
    }
    struct site *site = make_site(sites, own, location, shown_address, function);
    site->jit = jit;
    table_add(&own->by_address, shown_address, TABLE_POINTER(site));
    return site;
}

const char *sites_kernel_function(struct sites *sites, struct object *kernel, uint64_t *address)
{
    find_in_kernel(sites, kernel, *address);
    if (sites->place.symbol)
        *address -= sites->place.offset;
    return sites->place.symbol;
}

struct file_findings sites_file_findings(const struct object *object)
{
    const struct object_sites *own = (const struct object_sites *)object->parts[FOR_NAMING];
    return (struct file_findings){own->has_changed, !own->elf || !elf_names_are_full(own->elf)};
}
