#include "resolve/sites.h"

#include "base/crew.h"
#include "process/cache_term.h"
#include "runtime/runtime.h"
#include "symbol/demangle.h"

/* For one object. The addresses of JIT code and of junk never run out, and are cheap to name. */
#define CACHE_LIMIT (32 * MIB)
#define PASSING_CACHE_LIMIT (2 * MIB)

/* The part of an object that is FOR_NAMING. */
struct object_sites {
    struct object_part part;
    struct table by_address;
    struct table demangled; /* from the address of a mangled name to a struct str in the arena */
    struct arena arena;
    struct cache_term term;
    uint64_t seen_in_round;
};

struct sites {
    struct places *places;
    struct name_options options;
    size_t memory_factor;
    uint64_t round; /* counts the calls of sites_look_again() */
    uint64_t forgot_in_round;
    uint64_t time_ns; /* for the terms of the caches */
    struct object_sites unmapped;
    struct frame truncation;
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
    free(own);
}

struct sites *sites_create(struct places *places, const struct name_options *options,
                           unsigned workers)
{
    struct sites *sites = memory_new(struct sites);
    sites->places = places;
    sites->options = *options;
    sites->memory_factor = crew_memory_factor(workers);
    sites->round = 1;
    sites->truncation = TRUNCATION_FRAME;
    return sites;
}

void sites_destroy(struct sites *sites)
{
    if (!sites)
        return;
    empty_cache(&sites->unmapped);
    buffer_deinit(&sites->text);
    free(sites);
}

void sites_look_again(struct sites *sites)
{
    sites->round++;
    places_look_again(sites->places);
}

void sites_set_time(struct sites *sites, uint64_t time_ns)
{
    sites->time_ns = time_ns;
}

void sites_forget(struct sites *sites)
{
    sites_look_again(sites);
    sites->forgot_in_round = sites->round;
}

struct frame *sites_truncation(struct sites *sites)
{
    return &sites->truncation;
}

static bool must_be_emptied(const struct sites *sites, const struct object_sites *own,
                            const struct object *object)
{
    size_t limit = object && object->kind != OBJECT_JIT ? CACHE_LIMIT : PASSING_CACHE_LIMIT;
    return own->arena.size > limit * sites->memory_factor ||
           own->seen_in_round < sites->forgot_in_round;
}

static inline struct object_sites *sites_of(struct sites *sites, struct object *object)
{
    struct object_sites *own =
        object ? (struct object_sites *)object->parts[FOR_NAMING] : &sites->unmapped;
    if (!own) {
        own = memory_new(struct object_sites);
        own->part.destroy = destroy_object_sites;
        object->parts[FOR_NAMING] = &own->part;
    }
    if (own->seen_in_round != sites->round) {
        if (cache_term_evicts(&own->term, own->arena.size, sites->time_ns) ||
            must_be_emptied(sites, own, object))
            empty_cache(own);
        own->seen_in_round = sites->round;
    }
    return own;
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
                            const struct object *object, const struct place_names *place)
{
    if (place->symbol && (object->kind == OBJECT_JIT || object->kind == OBJECT_INTERPRETED))
        return arena_copy(&own->arena, str_from(place->symbol));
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
    case OBJECT_INTERPRETED:
        return FRAME_INTERPRETED;
    default:
        return FRAME_NATIVE;
    }
}

static void set_object(struct frame *frame, const struct object *object,
                       const struct place_names *place)
{
    frame->object = str_from(place->module ? place->module : object ? object->path : NAME_UNKNOWN);
    if (object && !place->module && object->identity.build_id.len)
        frame->build_id = &object->identity.build_id;
}

static struct site *make_site(struct sites *sites, struct object_sites *own,
                              const struct location *location, uint64_t shown_address,
                              uint64_t time_ns)
{
    const struct place_names *place = places_find(sites->places, location, time_ns);
    const source_calls *calls = &place->calls;
    size_t count = sites->options.inlines && calls->count ? calls->count : 1;
    struct site *site = arena_alloc(&own->arena, sizeof *site + count * sizeof *site->frames);
    *site = (struct site){location->offset, {0}, place->symbol, .count = count};
    site->is_trampoline = site->named && runtimes_stand_for_interpreted(
                                             place->symbol, location_is_in(location, OBJECT_JIT));

    struct frame host = {
        .memo_arena = &own->arena,
        .address = shown_address,
        .offset = place->offset + location->is_return,
        .kind = kind_of_code_in(location->object),
        .has_offset = site->named || place->has_function,
    };
    host.has_offset &= host.kind != FRAME_INTERPRETED;
    for (size_t i = 0; i < count; i++) {
        struct frame *frame = &site->frames[i];
        *frame = host;
        frame->srcline = make_srcline(sites, own, calls->count ? &calls->items[i] : NULL);
        if (i + 1 < count) {
            frame->kind = FRAME_INLINED;
            frame->host_kind = host.kind;
            frame->symbol = demangle(sites, own, calls->items[i].name);
        } else {
            frame->symbol = name_host(sites, own, location->object, place);
            set_object(frame, location->object, place);
        }
        site->text_size += frame->symbol.len + frame->object.len + frame->srcline.len;
    }
    return site;
}

static inline struct table_slot *find_slot(const struct object_sites *own, uint64_t shown_address,
                                           const struct location *location)
{
    struct table_probe probe = table_probe(&own->by_address, shown_address);
    struct table_slot *slot;
    while ((slot = table_probe_next(&probe)) &&
           ((struct site *)slot->value.pointer)->offset != location->offset)
        continue;
    return slot;
}

struct site *sites_peek(const struct sites *sites, const struct location *location,
                        struct jit_identity jit)
{
    const struct object *object = location->object;
    const struct object_sites *own =
        object ? (const struct object_sites *)object->parts[FOR_NAMING] : &sites->unmapped;
    /* The next sites_find() may empty such a cache. */
    if (!own ||
        (own->seen_in_round != sites->round &&
         (cache_term_is_over(&own->term, sites->time_ns) || must_be_emptied(sites, own, object))))
        return NULL;
    const struct table_slot *slot =
        find_slot(own, location->offset + location->is_return, location);
    struct site *site = slot ? slot->value.pointer : NULL;
    return site && jit_identity_equal(site->jit, jit) ? site : NULL;
}

struct site *sites_find(struct sites *sites, const struct location *location, bool in_chain,
                        uint64_t time_ns)
{
    struct jit_identity jit = location_is_in(location, OBJECT_JIT)
                                  ? places_identify_jit(sites->places, location, time_ns)
                                  : (struct jit_identity){0};
    uint64_t shown_address = in_chain ? location->offset + location->is_return : location->address;
    struct object_sites *own = sites_of(sites, location->object);
    struct table_slot *slot = find_slot(own, shown_address, location);
    struct site *site = slot ? slot->value.pointer : NULL;
    if (site && jit_identity_equal(site->jit, jit))
        return site;

    site = make_site(sites, own, location, shown_address, time_ns);
    site->jit = jit;
    if (slot)
        slot->value.pointer = site;
    else
        table_add(&own->by_address, shown_address, TABLE_POINTER(site));
    return site;
}
