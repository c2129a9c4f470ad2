#include "resolve/sites.h"

#include "runtime/jit_names.h"
#include "symbol/demangle.h"
#include "symbol/download.h"
#include "symbol/kernel_names.h"

#include <pthread.h>

#define CACHE_LIMIT (64 * MIB)

struct object_names {
    struct elf_names *elf;
    struct jit_names *jit;
    uint64_t refreshed_in_batch;
    bool has_changed;
};

struct sites {
    const struct search *search;
    struct name_options options;
    ARRAY(struct object_names) objects; /* by index */
    uint64_t batch;

    const struct object *kernel;       /* once its names have been asked for */
    struct kernel_names *kernel_names; /* the reader's, until it is joined */
    pthread_t kernel_reader;
    bool has_kernel_reader;

    struct table cache;
    struct arena arena;
    struct frame truncation;
    struct table demangled; /* from the address of a mangled name to a struct str in the arena */
    struct place_names place;
    struct buffer text;
};

static void empty_cache(struct sites *sites)
{
    table_deinit(&sites->cache);
    table_deinit(&sites->demangled);
    arena_deinit(&sites->arena);
    sites->truncation = TRUNCATION_FRAME;
}

struct sites *sites_create(const struct search *search, const struct name_options *options)
{
    struct sites *sites = memory_new(struct sites);
    sites->search = search;
    sites->options = *options;
    sites->batch = 1;
    empty_cache(sites);
    return sites;
}

static void *read_kernel_names(void *context)
{
    struct sites *sites = context;
    sites->kernel_names = kernel_names_create(sites->kernel, sites->search, &sites->options);
    return NULL;
}

void sites_expect_kernel(struct sites *sites, const struct object *kernel)
{
    if (sites->kernel || !kernel)
        return;
    sites->kernel = kernel;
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
    array_each (names, &sites->objects) {
        elf_names_destroy(names->elf);
        jit_names_destroy(names->jit);
    }
    array_deinit(&sites->objects);
    kernel_names_destroy(await_kernel_names(sites));
    empty_cache(sites);
    array_deinit(&sites->place.calls);
    buffer_deinit(&sites->text);
    free(sites);
}

void sites_begin_batch(struct sites *sites)
{
    sites->batch++;
    if (sites->arena.size > CACHE_LIMIT)
        empty_cache(sites);
}

struct frame *sites_truncation(struct sites *sites)
{
    return &sites->truncation;
}

struct arena *sites_arena(struct sites *sites)
{
    return &sites->arena;
}

static struct object_names *names_of(struct sites *sites, const struct object *object)
{
    array_extend_zeroed(&sites->objects, (size_t)object->index + 1);
    return &sites->objects.items[object->index];
}

static const struct jit_names *jit_names_of(struct sites *sites, const struct object *object)
{
    struct object_names *names = names_of(sites, object);
    if (!names->jit)
        names->jit = jit_names_create(object);
    if (names->refreshed_in_batch != sites->batch &&
        (sites->search->live || !names->refreshed_in_batch))
        jit_names_refresh(names->jit);
    names->refreshed_in_batch = sites->batch;
    return names->jit;
}

static const struct jit_function *
find_jit_function(struct sites *sites, const struct location *location, uint64_t time_ns)
{
    const struct jit_function *function = NULL;
    for (const struct object *jit = location->object; jit && !function; jit = jit->forked_from)
        function = jit_names_find(jit_names_of(sites, jit), location->offset, time_ns);
    return function;
}

static struct str keep_text(struct sites *sites)
{
    struct str kept = arena_copy(&sites->arena, buffer_str(&sites->text));
    sites->text.len = 0;
    return kept;
}

static struct str demangle(struct sites *sites, const char *name)
{
    if (!name)
        return STR(NAME_UNKNOWN);
    struct str *known = table_get(&sites->demangled, (uintptr_t)name).pointer;
    if (!known) {
        known = arena_alloc(&sites->arena, sizeof *known);
        demangle_add(&sites->text, name, sites->options.signatures);
        *known = keep_text(sites);
        table_add(&sites->demangled, (uintptr_t)name, TABLE_POINTER(known));
    }
    return *known;
}

static const char *find_in_kernel(struct sites *sites, const struct object *object,
                                  uint64_t address)
{
    sites_expect_kernel(sites, object->kind == OBJECT_KERNEL ? object : object->kernel);
    struct kernel_names *names = await_kernel_names(sites);
    return names ? kernel_names_find(names, object, address, &sites->place) : NULL;
}

static void find_in_file(struct sites *sites, const struct object *object, uint64_t file_offset)
{
    struct object_names *names = names_of(sites, object);
    uint64_t address;
    if (!names->has_changed && object_has_changed(object)) {
        names->has_changed = true;
        notice(sites->search->notices,
               "%s: it was cut short or written over while it was being read, so some of its "
               "frames stay unknown; replace files with mv or install, not cp",
               object->path);
    }
    if (names->has_changed)
        return;
    if (!names->elf)
        names->elf = elf_names_create(object, sites->search, &sites->options);
    if (elf_names_address_of(names->elf, file_offset, &address))
        elf_names_find(names->elf, address, &sites->place);
}

/* Fills in `place`, and returns what to call the object. */
static const char *look_up(struct sites *sites, const struct location *location)
{
    const struct object *object = location->object;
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

static struct str make_srcline(struct sites *sites, const struct source_call *call)
{
    if (!sites->options.lines)
        return STR("");
    if (!call || !call->file)
        return STR("??:0");
    buffer_printf(&sites->text, "%.*s:%u", STR_ARG(str_basename(str_from(call->file))), call->line);
    return keep_text(sites);
}

/* A function in a stripped object is called after its address, so its samples fall together. */
static struct str name_host(struct sites *sites, const struct object *object)
{
    const struct place_names *place = &sites->place;
    if (place->symbol || !place->has_function)
        return demangle(sites, place->symbol);
    struct str file = str_basename(object_plain_path(object));
    if (str_take(&file, STR("[")))
        str_drop(&file, STR("]"));
    buffer_printf(&sites->text, "[%.*s+0x%jx]", STR_ARG(file), (uintmax_t)place->function_address);
    return keep_text(sites);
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

static struct site *make_site(struct sites *sites, const struct location *location,
                              const struct jit_function *function)
{
    const char *object_name = look_up(sites, location);
    const struct place_names *place = &sites->place;
    const source_calls *calls = &place->calls;
    size_t count = sites->options.inlines && calls->count ? calls->count : 1;
    struct site *site = arena_alloc(&sites->arena, sizeof *site + count * sizeof *site->frames);
    *site = (struct site){*location, function, function || place->symbol, count};

    struct frame host = {
        .address = location->address,
        .offset =
            (function ? location->offset - function->start : place->offset) + location->is_return,
        .kind = kind_of_code_in(location->object),
        .has_offset = site->named || place->has_function,
    };
    for (size_t i = 0; i < count; i++) {
        struct frame *frame = &site->frames[i];
        *frame = host;
        frame->srcline = make_srcline(sites, calls->count ? &calls->items[i] : NULL);
        if (i + 1 < count) {
            frame->kind = FRAME_INLINED;
            frame->host_kind = host.kind;
            frame->symbol = demangle(sites, calls->items[i].name);
        } else {
            frame->symbol = function ? function->name : name_host(sites, location->object);
            frame->object = str_from(object_name);
        }
    }
    return site;
}

struct site *sites_find(struct sites *sites, const struct location *location, bool in_chain,
                        uint64_t time_ns)
{
    struct location shown = *location;
    const struct object *object = location->object;
    const struct jit_function *function =
        object && object->kind == OBJECT_JIT ? find_jit_function(sites, &shown, time_ns) : NULL;
    if (in_chain)
        shown.address = shown.offset + shown.is_return;

    uint64_t key = shown.address ^ (uintptr_t)object << 16;
    struct table_probe probe = table_probe(&sites->cache, key);
    for (const struct table_slot *slot; (slot = table_probe_next(&probe));) {
        struct site *site = slot->value.pointer;
        if (site->location.object == object && site->location.offset == shown.offset &&
            site->jit_function == function)
            return site;
    }
    struct site *site = make_site(sites, &shown, function);
    table_add(&sites->cache, key, TABLE_POINTER(site));
    return site;
}

const char *sites_kernel_function(struct sites *sites, const struct object *kernel,
                                  uint64_t *address)
{
    find_in_kernel(sites, kernel, *address);
    if (sites->place.symbol)
        *address -= sites->place.offset;
    return sites->place.symbol;
}

void sites_explain_unnamed(struct sites *sites, const struct object *object, struct buffer *out)
{
    const struct object_names *names = names_of(sites, object);
    if (names->jit && jit_names_refusal(names->jit))
        buffer_printf(out, "JIT code whose map was not read, as %s", jit_names_refusal(names->jit));
    else if (object->kind == OBJECT_JIT)
        buffer_add_text(
            out, "JIT code that no map describes; run node with --perf-basic-prof, java with "
                 "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or see pflame(7)");
    else if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE)
        buffer_add_text(out, "the kernel's symbols are hidden or do not match");
    else if (object->state == OBJECT_MISMATCHED || names->has_changed)
        buffer_add_text(out, "the file here is not the one that ran");
    else if (object->state != OBJECT_OPEN)
        buffer_printf(out, "its file cannot be opened%s",
                      sites->search->live ? ""
                                          : "; point --symfs at a copy of that machine's files");
    else if (object->kind == OBJECT_VDSO)
        buffer_add_text(out, "it is stripped; its symbols come with the kernel's debug package");
    else if (names->elf && elf_names_are_full(names->elf))
        buffer_add_text(out, "its symbols do not cover that code");
    else if (sites->options.may_download && download_has_servers())
        buffer_add_text(out, "it is stripped, and no server in DEBUGINFOD_URLS gave its debug "
                             "file; install its debug package (-dbgsym, -dbg or -debuginfo)");
    else
        buffer_add_text(out,
                        "it is stripped; install its debug package (-dbgsym, -dbg or -debuginfo) "
                        "or set DEBUGINFOD_URLS");
}
