#include "live/probe_points.h"

#include "base/table.h"
#include "live/exits.h"
#include "symbol/debug_file.h"
#include "symbol/demangle.h"
#include "symbol/symtab.h"

#include <fnmatch.h>
#include <limits.h>

struct glob {
    char *pattern;
    bool has_matched;
};

struct finder {
    const struct elf_file *file;
    const struct notices *notices;
    struct symtab symbols; /* with every alias */
    struct table
        cold_parts; /* from the hash of a function's name to the symbols of its cold parts */
    ARRAY(struct glob) globs;
    struct table seen; /* addresses */
    probe_points *points;
};

/* "knead" for "knead.cold" and "knead.cold.3"; empty for anything else. */
static struct str owner_of_cold_part(const char *name)
{
    const char *suffix = strstr(name, ".cold");
    return suffix && (!suffix[strlen(".cold")] || suffix[strlen(".cold")] == '.')
               ? str_between(name, suffix)
               : STR("");
}

static bool glob_matches(struct finder *finder, const char *name)
{
    bool any = false;
    array_each (glob, &finder->globs) {
        bool matches = fnmatch(glob->pattern, name, 0) == 0 || strcmp(glob->pattern, name) == 0;
        glob->has_matched |= matches;
        any |= matches;
    }
    return any;
}

/* A clone such as "knead.constprop.0" is the function; "knead.part.0" is only the rest of it. */
static bool is_wanted(struct finder *finder, const char *mangled)
{
    SCOPED_BUFFER(name);
    demangle_add(&name, mangled, false);
    char *text = buffer_cstr(&name);
    *strchrnul(text, '@') = '\0';
    if (strstr(mangled, ".part."))
        return strstr(text, ".part.") && glob_matches(finder, text);
    if (glob_matches(finder, text))
        return true;
    bool is_clone = strstr(text, ".constprop.") || strstr(text, ".isra.") ||
                    strstr(text, ".lto_priv.") || strstr(text, ".llvm.");
    *strchrnul(text, '.') = '\0';
    return is_clone && glob_matches(finder, text);
}

static bool read_part(const struct finder *finder, const struct symbol *symbol,
                      struct code_part *part)
{
    uint64_t offset;
    if (!elf_file_offset_of(finder->file, symbol->start, &offset))
        return false;
    *part =
        (struct code_part){symbol->start, str_head(str_skip(elf_file_bytes(finder->file), offset),
                                                   symbol->end - symbol->start)};
    return true;
}

static void add_point(struct finder *finder, uint64_t address, enum probe_kind kind, int condition)
{
    struct probe_point point = {0, kind, condition};
    if (table_get(&finder->seen, address).number ||
        !elf_file_offset_of(finder->file, address, &point.file_offset))
        return;
    table_add(&finder->seen, address, TABLE_NUMBER(true));
    array_push(finder->points, point);
}

static void add_function(struct finder *finder, const struct symbol *symbol)
{
    ARRAY(struct code_part) parts = {0};
    struct code_part part;
    if (table_get(&finder->seen, symbol->start).number || !read_part(finder, symbol, &part))
        return;
    array_push(&parts, part);
    struct table_probe probe = table_probe(&finder->cold_parts, hash_str(str_from(symbol->name)));
    for (const struct table_slot *slot; (slot = table_probe_next(&probe));)
        if (read_part(finder, slot->value.pointer, &part))
            array_push(&parts, part);

    ways_out found = {0};
    if (!exits_find(finder->file->header.e_machine, parts.items, parts.count, &found))
        notice(finder->notices,
               "%s has instructions that cannot be decoded, so some of its calls may show no exit",
               symbol->name);
    bool is_instant =
        found.count && found.items[0].address == symbol->start && !found.items[0].loops;
    add_point(finder, symbol->start, is_instant ? PROBE_ENTRY_AND_EXIT : PROBE_ENTRY, ALWAYS);
    array_each (way, &found)
        add_point(finder, way->address, way->loops ? PROBE_LOOP : PROBE_EXIT, way->condition);
    array_deinit(&found);
    array_deinit(&parts);
}

static bool find_all(struct finder *finder, const char *path, bool is_stripped, struct error *error)
{
    array_each (symbol, &finder->symbols.symbols)
        if (owner_of_cold_part(symbol->name).len)
            table_add(&finder->cold_parts, hash_str(owner_of_cold_part(symbol->name)),
                      TABLE_POINTER(symbol));
    /* The entry point is not called, so there is no return address to go by. */
    array_each (symbol, &finder->symbols.symbols)
        if (symbol->end > symbol->start && symbol->start != finder->file->header.e_entry &&
            !owner_of_cold_part(symbol->name).len && is_wanted(finder, symbol->name))
            add_function(finder, symbol);
    array_each (glob, &finder->globs)
        if (!glob->has_matched)
            return fail(error, "no function in %s matches '%s'; %s", path, glob->pattern,
                        is_stripped ? "it is stripped, so install its debug package"
                                    : "it may be inlined, need its namespace, as in '*::name', or "
                                      "be in a library, as in 'name@libc'");
    return true;
}

bool probe_points_find(const struct elf_file *file, const char *path, struct str globs,
                       const struct notices *notices, probe_points *points, struct error *error)
{
    char resolved[PATH_MAX];
    path = realpath(path, resolved) ? resolved : path;
    if (file->header.e_machine != EM_X86_64 && file->header.e_machine != EM_AARCH64)
        return fail(error, "%s: only x86-64 and aarch64 code can be probed", path);
    struct finder finder = {.file = file, .notices = notices, .points = points};
    do
        array_push(&finder.globs, (struct glob){str_dup(str_take_until(&globs, ','))});
    while (globs.len);

    struct object *object = object_create(0, OBJECT_FILE, str_from(path));
    struct elf_file *debug = NULL;
    bool has_symbols = symtab_add_elf(&finder.symbols, file, SHT_SYMTAB);
    if (!has_symbols) {
        debug =
            debug_file_find(object, file, &(struct search){.live = true, .notices = notices}, true);
        has_symbols = symtab_add_elf(&finder.symbols, debug, SHT_SYMTAB);
    }
    symtab_add_elf(&finder.symbols, file, SHT_DYNSYM);
    bool ok = find_all(&finder, path, !has_symbols, error);

    array_each (glob, &finder.globs)
        free(glob->pattern);
    array_deinit(&finder.globs);
    table_deinit(&finder.cold_parts);
    table_deinit(&finder.seen);
    symtab_deinit(&finder.symbols);
    elf_file_close(debug);
    object_destroy(object);
    return ok;
}
