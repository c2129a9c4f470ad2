#include "symbol/elf_names.h"

#include "built_in.h"
#include "symbol/debug_file.h"
#include "symbol/demangle.h"
#include "symbol/fde_ranges.h"
#include "symbol/plt.h"

#include <elfutils/libdwelf.h>
#include <unistd.h>

struct elf_names {
    struct name_options options;
    struct elf_file *main; /* the object's; it and the next three may be NULL */
    struct elf_file *debug, *mini, *shared;
    Dwarf *shared_dwarf;
    struct symtab functions;
    bool full;
    struct inlines *inlines;
    bool has_sought_runtime_table;
    struct runtime_table *runtime_table;

    /* For addresses outside `functions`, read when there first is one. */
    bool has_read_stubs, has_read_unnamed;
    struct symtab stubs, unnamed;
    struct arena stub_names;
};

/* NULL if there is none. */
static const struct runtime_table *runtime_table_of(struct elf_names *names)
{
    if (!names->has_sought_runtime_table && names->main && names->options.open_runtime_table)
        names->runtime_table = names->options.open_runtime_table(names->main);
    names->has_sought_runtime_table = true;
    return names->runtime_table;
}

static bool add_runtime_symbols(struct elf_names *names)
{
    const struct runtime_table *table = runtime_table_of(names);
    if (table)
        table->add_symbols(table, &names->functions);
    return table;
}

static void read_functions(struct elf_names *names)
{
    struct symtab *functions = &names->functions;
    names->full = symtab_add_elf(functions, names->debug, SHT_SYMTAB) ||
                  symtab_add_elf(functions, names->main, SHT_SYMTAB);
    if (!names->full && names->main) {
        names->mini = debug_file_from_minidebuginfo(names->main);
        names->full =
            symtab_add_elf(functions, names->mini, SHT_SYMTAB) || add_runtime_symbols(names);
    }
    symtab_add_elf(functions, names->main, SHT_DYNSYM);
    symtab_finish(functions);
}

static bool has_mangled_name(const struct symtab *functions)
{
    array_each (symbol, &functions->symbols)
        if (demangle_applies(symbol->name))
            return true;
    return false;
}

static void report_left_out(const struct elf_names *names, const struct debug_source *source)
{
    if (!HAS_LZMA && !names->full && names->main &&
        elf_file_section(names->main, ".gnu_debugdata", NULL))
        notice(source->search->notices,
               "%s: its MiniDebugInfo is not read, as this build leaves liblzma out",
               source->object->path);
    if (!HAS_DEMANGLE && has_mangled_name(&names->functions))
        notice(source->search->notices,
               "%s: its names stay mangled, as this build leaves libiberty out; pipe the text "
               "through c++filt -p",
               source->object->path);
}

/* dwz moves what several objects have in common, names included, to a file that they share. */
static bool add_shared_dwarf(struct elf_names *names, const struct debug_source *source,
                             Dwarf *dwarf)
{
    const char *path;
    const void *id_bytes;
    ssize_t id_len = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id_bytes);
    if (id_len <= 0)
        return true;
    struct build_id id = build_id_from((struct str){id_bytes, (size_t)id_len});
    names->shared = debug_file_find_shared(source, path, &id);
    if (names->shared && !debug_file_has_shared_part(names->shared))
        names->shared_dwarf = debug_file_open_dwarf(names->shared, DWARF_FOR_LINES);
    if (names->shared_dwarf)
        dwarf_setalt(dwarf, names->shared_dwarf);
    else
        notice(source->search->notices,
               "%s: no inlined calls or lines, as its debug info needs %s (build id %s)",
               source->object->path, path, build_id_text(&id).hex);
    return names->shared_dwarf;
}

static void read_dwarf(struct elf_names *names, struct debug_source source)
{
    enum dwarf_need need = names->options.lines ? DWARF_FOR_LINES : DWARF_FOR_INLINES;
    struct elf_file *file = names->debug ? names->debug : names->main;
    Dwarf *dwarf = debug_file_open_dwarf(file, need);
    GElf_Shdr header;
    source.file = file;
    /* libdw inflates in place, and passes over a section that it cannot. */
    if (file && elf_file_section(file, ".debug_info", &header) && header.sh_flags & SHF_COMPRESSED)
        notice(source.search->notices,
               "%s: no inlined calls or lines, as this libelf cannot decompress its debug info; "
               "convert it with objcopy --compress-debug-sections=zlib",
               source.object->path);
    if (dwarf && add_shared_dwarf(names, &source, dwarf))
        names->inlines = inlines_create(dwarf, &source);
    else
        dwarf_end(dwarf);
}

struct elf_names *elf_names_create(const struct object *object, enum object_reader reader,
                                   const struct search *search, const struct name_options *options)
{
    struct elf_names *names = memory_new(struct elf_names);
    names->options = *options;
    names->main = object->files[reader];
    struct debug_source source = {object, names->main, search, options->may_download};
    if (!names->main || !elf_file_section(names->main, ".debug_info", NULL))
        names->debug = debug_file_find(&source);
    read_functions(names);
    if (reader == FOR_NAMING)
        report_left_out(names, &source);

    if (options->inlines || options->lines)
        read_dwarf(names, source);
    return names;
}

void elf_names_destroy(struct elf_names *names)
{
    if (!names)
        return;
    inlines_destroy(names->inlines);
    runtime_table_destroy(names->runtime_table);
    dwarf_end(names->shared_dwarf);
    elf_file_close(names->shared);
    symtab_deinit(&names->functions);
    symtab_deinit(&names->stubs);
    symtab_deinit(&names->unnamed);
    arena_deinit(&names->stub_names);
    elf_file_close(names->debug);
    elf_file_close(names->mini);
    free(names);
}

/*
 * A debug file keeps its object's segment addresses but not their file offsets. Where there is one
 * segment of code and it starts on a page, the linker has put it at the same distance in both.
 */
static bool address_from_debug_file(const struct elf_file *debug, uint64_t file_offset,
                                    uint64_t *elf_address)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(debug->elf, i, &header); i++) {
        if (header.p_type == PT_LOAD && header.p_flags & PF_X) {
            *elf_address = debug->segments.items[0].elf_address + file_offset;
            return header.p_vaddr % (uint64_t)getpagesize() == 0 &&
                   *elf_address - header.p_vaddr < header.p_memsz;
        }
    }
    return false;
}

bool elf_names_address_of(const struct elf_names *names, uint64_t file_offset,
                          uint64_t *elf_address)
{
    if (names->main)
        return elf_file_address_of(names->main, file_offset, elf_address);
    return names->debug && address_from_debug_file(names->debug, file_offset, elf_address);
}

static const struct symbol *find_stub(struct elf_names *names, uint64_t elf_address)
{
    if (!names->has_read_stubs && names->main) {
        names->has_read_stubs = true;
        plt_add_symbols(&names->stubs, names->main, &names->functions, &names->stub_names);
        symtab_finish(&names->stubs);
    }
    return symtab_find(&names->stubs, elf_address);
}

static const struct symbol *find_unnamed(struct elf_names *names, uint64_t elf_address)
{
    if (!names->has_read_unnamed && names->main) {
        names->has_read_unnamed = true;
        fde_ranges_add(&names->unnamed, names->main);
        symtab_finish(&names->unnamed);
    }
    return symtab_find(&names->unnamed, elf_address);
}

const struct symbol *elf_names_function_at(struct elf_names *names, uint64_t elf_address)
{
    const struct symbol *symbol = symtab_find(&names->functions, elf_address);
    if (symbol && symbol->end > symbol->start)
        return symbol;
    const struct symbol *stub = find_stub(names, elf_address);
    if (stub)
        return stub;
    /* A symbol with no size must not lend its name to a stripped function further on. */
    const struct symbol *unnamed = find_unnamed(names, elf_address);
    if (unnamed)
        return symbol && symbol->start >= unnamed->start ? symbol : unnamed;
    return names->full ? symbol : NULL;
}

static void find_calls(struct elf_names *names, uint64_t elf_address, source_calls *calls)
{
    if (names->inlines)
        inlines_find(names->inlines, elf_address, names->options.lines, calls);
    if (calls->count && array_last(calls).name)
        return;
    const struct runtime_table *table = runtime_table_of(names);
    if (table)
        table->find_calls(table, elf_address, names->options.lines, calls);
}

void elf_names_find(struct elf_names *names, uint64_t elf_address, struct place_names *place)
{
    const struct symbol *symbol = elf_names_function_at(names, elf_address);
    place->symbol = symbol && *symbol->name ? symbol->name : NULL;
    place->has_function = symbol != NULL;
    place->function_address = symbol ? symbol->start : 0;
    place->offset = elf_address - place->function_address;
    place->calls.count = 0;
    if (names->options.inlines || names->options.lines)
        find_calls(names, elf_address, &place->calls);
    place->lacks_dwo = names->inlines && inlines_are_missing(names->inlines, elf_address);
    if (!place->symbol && names->inlines)
        place->symbol = inlines_name_host(names->inlines, elf_address);
    if (!place->symbol && place->calls.count)
        place->symbol = array_last(&place->calls).name;
}

const struct symtab *elf_names_functions(const struct elf_names *names)
{
    return &names->functions;
}

const struct elf_file *elf_names_debug_file(const struct elf_names *names)
{
    return names->debug;
}

struct name_sources elf_names_sources(const struct elf_names *names)
{
    return (struct name_sources){!names->full, names->inlines};
}
