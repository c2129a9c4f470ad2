#include "probe/probe_points.h"

#include "base/table.h"
#include "base/text.h"
#include "probe/function_exits.h"
#include "symbol/debug_file.h"
#include "symbol/demangle.h"
#include "symbol/eh_frame.h"
#include "symbol/symtab.h"
#include "unwind/cpu.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>

struct glob {
    char *pattern;
    bool has_matched;
};

/* Functions that share a misfortune, for one notice. */
struct tally {
    uint64_t count;
    const char *first;
};

struct finder {
    const struct elf_file *file;
    struct eh_frame eh_frame;
    struct symtab symbols;   /* with every alias */
    struct table cold_parts; /* from the hash of a function's name to their symbols */
    ARRAY(struct glob) globs;
    struct tally ifuncs, undecoded;
    probe_points *points;
};

/* The symbols at one address. */
struct aliases {
    const struct symbol *begin, *end;
};

typedef ARRAY(struct code_part) code_parts;

static void tally_add(struct tally *tally, const char *name)
{
    if (tally->count++ == 0)
        tally->first = name;
}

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

static size_t unversioned_length(const char *name)
{
    return strcspn(name, "@");
}

/* "free" before "__libc_free" and "cfree". */
static bool is_plainer(const char *a, const char *b)
{
    int order = THREE_WAY(strspn(a, "_"), strspn(b, "_"));
    return (order ? order : THREE_WAY(unversioned_length(a), unversioned_length(b))) < 0;
}

/* NULL if none is wanted. */
static const struct symbol *choose_alias(struct finder *finder, struct aliases aliases)
{
    const struct symbol *best = NULL;
    for (const struct symbol *symbol = aliases.begin; symbol < aliases.end; symbol++)
        if (symbol->end > symbol->start && !owner_of_cold_part(symbol->name).len &&
            is_wanted(finder, symbol->name) && (!best || is_plainer(symbol->name, best->name)))
            best = symbol;
    return best;
}

static bool is_named_outright(const struct finder *finder, struct str name)
{
    array_each (glob, &finder->globs)
        if (str_equal(str_from(glob->pattern), name))
            return true;
    return false;
}

/* A sample is named by its address, which makes "free" into "cfree@GLIBC_2.2.5". */
static void spell_alias(const struct finder *finder, struct aliases aliases, const char *symbol,
                        struct probe_point *entry)
{
    struct str name = {symbol, unversioned_length(symbol)};
    bool is_ambiguous = false;
    for (const struct symbol *other = aliases.begin; other < aliases.end; other++)
        is_ambiguous |= !str_equal(str_from(other->name), name);
    bool fits = name.len < sizeof entry->alias;
    for (size_t i = 0; i < name.len; i++)
        fits &= char_is_word(name.ptr[i]);
    if (is_ambiguous && fits && is_named_outright(finder, name))
        memcpy(entry->alias, name.ptr, name.len);
}

static void add_part(const struct finder *finder, const struct symbol *symbol, code_parts *parts)
{
    uint64_t offset;
    if (elf_file_offset_of(finder->file, symbol->start, &offset))
        array_push(parts,
                   (struct code_part){symbol->start,
                                      str_head(str_skip(elf_file_bytes(finder->file), offset),
                                               symbol->end - symbol->start)});
}

static void add_cold_parts(const struct finder *finder, struct aliases aliases, code_parts *parts)
{
    for (const struct symbol *symbol = aliases.begin; symbol < aliases.end; symbol++) {
        struct table_probe probe =
            table_probe(&finder->cold_parts, hash_str(str_from(symbol->name)));
        for (const struct table_slot *slot; (slot = table_probe_next(&probe));)
            add_part(finder, slot->value.pointer, parts);
    }
}

/* Whether the CFI says that nothing lies above the x86-64 return address. */
static bool is_frameless_at(const struct finder *finder, uint64_t address)
{
    const Dwarf_Word rsp = 7;
    Dwarf_Frame *frame = NULL;
    Dwarf_Op *cfa;
    size_t count;
    Dwarf_CFI *cfi = finder->eh_frame.cfi;
    bool is_frameless = cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0 &&
                        dwarf_frame_cfa(frame, &cfa, &count) == 0 && count == 1 &&
                        cfa->atom == DW_OP_bregx && cfa->number == rsp &&
                        cfa->number2 == sizeof(uint64_t);
    free(frame);
    return is_frameless;
}

/*
 * A jump with the frame still up is a computed goto, and to probe it would slow an interpreter at
 * every step. Old compilers have the frame up to the very end, so some exit must show otherwise.
 */
static void drop_gotos(const struct finder *finder, struct function_exits *exits)
{
    bool describes_epilogues = false;
    array_each (found_exit, &exits->all)
        describes_epilogues |= is_frameless_at(finder, found_exit->address);
    size_t kept = 0;
    array_each (found_exit, &exits->all)
        if (found_exit->kind != EXIT_INDIRECT || !describes_epilogues ||
            is_frameless_at(finder, found_exit->address))
            exits->all.items[kept++] = *found_exit;
    exits->all.count = kept;
}

static void add_point(struct finder *finder, uint64_t address, struct probe_point point)
{
    if (elf_file_offset_of(finder->file, address, &point.file_offset))
        array_push(finder->points, point);
}

static void add_points(struct finder *finder, const struct function_exits *exits,
                       struct probe_point entry)
{
    const struct function_exit *first = exits->all.items;
    if (exits->all.count && first->address == exits->entry && first->kind != EXIT_LOOP)
        entry.kind = PROBE_ENTRY_AND_EXIT;
    add_point(finder, exits->entry, entry);
    array_each (found_exit, &exits->all)
        if (found_exit->address != exits->entry)
            add_point(finder, found_exit->address,
                      (struct probe_point){.kind = found_exit->kind == EXIT_LOOP ? PROBE_LOOP
                                                                                 : PROBE_EXIT,
                                           .condition = found_exit->condition});
}

static void add_function(struct finder *finder, struct aliases aliases, const struct symbol *symbol)
{
    code_parts parts = {0};
    add_part(finder, symbol, &parts);
    if (!parts.count)
        return;
    add_cold_parts(finder, aliases, &parts);
    struct function_exits exits = {0};
    if (!function_exits_find(finder->file->header.e_machine, parts.items, parts.count, &exits))
        tally_add(&finder->undecoded, symbol->name);
    drop_gotos(finder, &exits);
    struct probe_point entry = {.kind = PROBE_ENTRY, .condition = ALWAYS};
    spell_alias(finder, aliases, symbol->name, &entry);
    add_points(finder, &exits, entry);
    array_deinit(&exits.all);
    array_deinit(&parts);
}

static void find_all(struct finder *finder)
{
    array_sort(&finder->symbols.symbols, array_compare_keys);
    array_each (symbol, &finder->symbols.symbols)
        if (owner_of_cold_part(symbol->name).len)
            table_add(&finder->cold_parts, hash_str(owner_of_cold_part(symbol->name)),
                      TABLE_POINTER(symbol));
    const struct symbol *symbols = finder->symbols.symbols.items;
    for (size_t first = 0, end = 0; first < finder->symbols.symbols.count; first = end) {
        while (end < finder->symbols.symbols.count && symbols[end].start == symbols[first].start)
            end++;
        struct aliases aliases = {symbols + first, symbols + end};
        /* The entry point is not called, so there is no return address to go by. */
        bool is_called = symbols[first].start != finder->file->header.e_entry;
        const struct symbol *chosen = is_called ? choose_alias(finder, aliases) : NULL;
        if (chosen && chosen->is_ifunc)
            tally_add(&finder->ifuncs, chosen->name);
        else if (chosen)
            add_function(finder, aliases, chosen);
    }
}

static bool report(const struct finder *finder, const char *path, bool is_stripped,
                   const struct notices *notices, struct error *error)
{
    array_each (glob, &finder->globs)
        if (!glob->has_matched)
            return fail(error, "no function in %s matches '%s'; %s", path, glob->pattern,
                        is_stripped ? "it is stripped, so install its debug package"
                                    : "it may be inlined, need its namespace, as in '*::name', or "
                                      "be in a library, as in 'name@libc'");
    if (elf_file_section(finder->file, ".go.buildinfo", NULL))
        notice(notices,
               "%s is in Go, which moves calls between threads and stacks; one that moves counts "
               "twice, and has no duration",
               path);
    if (finder->undecoded.count)
        notice(notices,
               "not all of %" PRIu64 " function%s, such as %s, can be decoded, so some calls may "
               "show no exit",
               finder->undecoded.count, text_plural(finder->undecoded.count),
               finder->undecoded.first);
    if (finder->ifuncs.count) {
        struct str name = {finder->ifuncs.first, unversioned_length(finder->ifuncs.first)};
        notice(notices,
               "left out %" PRIu64 " function%s whose code is picked at load time (IFUNC), such as "
               "%.*s; name the variants, as in '*%.*s_*'",
               finder->ifuncs.count, text_plural(finder->ifuncs.count), STR_ARG(name),
               STR_ARG(name));
    }
    return finder->points->count || fail(error, "%s: none of those functions can be probed", path);
}

bool probe_points_find(const struct elf_file *file, const char *path, struct str globs,
                       const struct search *search, probe_points *points, struct error *error)
{
    char resolved[PATH_MAX];
    path = realpath(path, resolved) ? resolved : path;
    if (file->header.e_machine != EM_X86_64 && file->header.e_machine != EM_AARCH64)
        return fail(error, "%s: only x86-64 and aarch64 code can be probed", path);
    if (!cpu_can_decode(file->header.e_machine))
        return fail(error,
                    "%s: x86-64 code is probed with Capstone, which this build leaves out; install "
                    "libcapstone-dev, and build again with no capstone in WITHOUT",
                    path);
    struct finder finder = {.file = file, .points = points};
    eh_frame_init(&finder.eh_frame, file);
    do
        array_push(&finder.globs, (struct glob){str_dup(str_take_until(&globs, ','))});
    while (globs.len);

    struct object *object = object_create(OBJECT_FILE, str_from(path));
    struct elf_file *debug = NULL;
    bool has_symbols = symtab_add_elf(&finder.symbols, file, SHT_SYMTAB);
    if (!has_symbols) {
        debug = debug_file_find(&(struct debug_source){object, file, search, true});
        has_symbols = symtab_add_elf(&finder.symbols, debug, SHT_SYMTAB);
    }
    symtab_add_elf(&finder.symbols, file, SHT_DYNSYM);
    find_all(&finder);
    bool ok = report(&finder, path, !has_symbols, search->notices, error);

    array_each (glob, &finder.globs)
        free(glob->pattern);
    array_deinit(&finder.globs);
    table_deinit(&finder.cold_parts);
    eh_frame_deinit(&finder.eh_frame);
    symtab_deinit(&finder.symbols);
    elf_file_close(debug);
    object_release(object);
    return ok;
}
