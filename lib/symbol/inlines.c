#include "symbol/inlines.h"

#include "base/intern.h"
#include "base/path.h"
#include "symbol/mangler.h"
#include "symbol/split_dwarf.h"

#include <dwarf.h>

struct range {
    uint64_t start, end;
    size_t owner; /* an index in `scopes` */
};

/* A unit, function or inlined call. */
struct scope {
    Dwarf_Die die;
    bool indexed;
    bool is_missing;           /* of a unit whose split DWARF was not found */
    ARRAY(struct range) inner; /* of the functions in a unit, or of the calls in the others */
};

struct inlines {
    Dwarf *dwarf;
    struct split_dwarf split;
    struct mangler *mangler;
    ARRAY(struct scope) scopes; /* the first stands for the file, and holds the units */
    ARRAY(Dwarf_Die) pending;
    struct interner paths; /* of source files */
};

static void add_scope(struct inlines *inlines, size_t outer, Dwarf_Die *die)
{
    bool has_code = false;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        /* The linker leaves what it discarded at address 0, or at 1 in a range list. */
        if (start <= 1 || start >= end)
            continue;
        array_push(&inlines->scopes.items[outer].inner,
                   (struct range){start, end, inlines->scopes.count});
        has_code = true;
    }
    if (has_code)
        array_push(&inlines->scopes, (struct scope){.die = *die});
}

struct inlines *inlines_create(Dwarf *dwarf, const struct debug_source *source)
{
    struct inlines *inlines = memory_new(struct inlines);
    inlines->dwarf = dwarf;
    inlines->split.source = *source;
    inlines->mangler = mangler_create();
    array_push(&inlines->scopes, (struct scope){.indexed = true});
    /* Not .debug_aranges: clang writes none. */
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_scope(inlines, 0, &die);
    array_sort(&inlines->scopes.items[0].inner, array_compare_keys);
    return inlines;
}

void inlines_destroy(struct inlines *inlines)
{
    if (!inlines)
        return;
    array_each (scope, &inlines->scopes)
        array_deinit(&scope->inner);
    array_deinit(&inlines->scopes);
    array_deinit(&inlines->pending);
    interner_deinit(&inlines->paths);
    mangler_destroy(inlines->mangler);
    dwarf_end(inlines->dwarf);
    split_dwarf_deinit(&inlines->split);
    free(inlines);
}

/* gcc puts a lambda's code inside its class, inside the abstract function that encloses it. */
static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
           tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
}

static bool may_hold_calls(int tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static void index_scope(struct inlines *inlines, size_t index, bool is_unit)
{
    Dwarf_Die top = inlines->scopes.items[index].die;
    inlines->scopes.items[index].indexed = true;
    inlines->pending.count = 0;
    if (!is_unit || !split_dwarf_is_skeleton(&top) || split_dwarf_find_unit(&inlines->split, &top))
        array_push(&inlines->pending, top);
    else
        inlines->scopes.items[index].is_missing = true;
    while (inlines->pending.count) {
        Dwarf_Die die = inlines->pending.items[--inlines->pending.count];
        for (int end = dwarf_child(&die, &die); !end; end = dwarf_siblingof(&die, &die)) {
            int tag = dwarf_tag(&die);
            if (tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_declaration))
                continue;
            if (tag == (is_unit ? DW_TAG_subprogram : DW_TAG_inlined_subroutine))
                add_scope(inlines, index, &die);
            if ((is_unit ? may_hold_functions : may_hold_calls)(tag) && dwarf_haschildren(&die))
                array_push(&inlines->pending, die);
        }
    }
    array_sort(&inlines->scopes.items[index].inner, array_compare_keys);
}

/* The index of the scope directly inside `outer` that covers the address, or 0. */
static size_t find_inner(struct inlines *inlines, size_t outer, bool is_unit, uint64_t address)
{
    /* Identical code that the linker folded, and gcc's inexact ranges, make some overlap. */
    const size_t most_overlaps = 8;
    if (!inlines->scopes.items[outer].indexed)
        index_scope(inlines, outer, is_unit);
    const struct scope *scope = &inlines->scopes.items[outer];
    size_t after = array_upper_bound(&scope->inner, address);
    for (size_t back = 1; back <= after && back <= most_overlaps; back++)
        if (address < scope->inner.items[after - back].end)
            return scope->inner.items[after - back].owner;
    return 0;
}

static const char *name_of(struct inlines *inlines, Dwarf_Die *function)
{
    const char *name = die_linkage_name(function);
    name = name ? name : mangler_name(inlines->mangler, function);
    return name ? name : dwarf_diename(function);
}

static void set_call_site(struct source_call *caller, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) == 0 &&
        dwarf_diecu(call, &unit, NULL, NULL) && dwarf_getsrcfiles(&unit, &files, NULL) == 0) {
        caller->file = dwarf_filesrc(files, file, NULL, NULL);
        caller->line = (unsigned)line;
    }
}

static void set_line(struct source_call *call, Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number;
    if (line && dwarf_lineno(line, &number) == 0) {
        call->file = dwarf_linesrc(line, NULL, NULL);
        call->line = (unsigned)number;
    }
}

/* libdw joins only some files with the folder in which `unit` was compiled. */
static void complete_paths(struct inlines *inlines, Dwarf_Die *unit, source_calls *calls)
{
    Dwarf_Attribute attribute;
    const char *compiled_in = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    struct str folder = str_from(compiled_in ? compiled_in : "");
    SCOPED_BUFFER(path);
    array_each (call, calls) {
        if (!call->file)
            continue;
        /* The folder itself is relative after -fdebug-prefix-map, as in Debian's packages. */
        struct str file = str_from(call->file), rest = file;
        bool is_joined = str_take(&rest, folder) && str_starts(rest, STR("/"));
        path.len = 0;
        path_add_joined(&path, is_joined ? STR("") : folder, file);
        call->file = intern_text(&inlines->paths, buffer_str(&path)).ptr;
    }
}

void inlines_find(struct inlines *inlines, uint64_t elf_address, bool with_lines,
                  source_calls *calls)
{
    size_t unit = find_inner(inlines, 0, false, elf_address);
    size_t scope = unit ? find_inner(inlines, unit, true, elf_address) : 0;
    calls->count = 0;
    array_push(calls, (struct source_call){scope ? dwarf_diename(&inlines->scopes.items[scope].die)
                                                 : NULL});
    while (scope && (scope = find_inner(inlines, scope, false, elf_address))) {
        Dwarf_Die *call = &inlines->scopes.items[scope].die;
        if (with_lines)
            set_call_site(&array_last(calls), call);
        array_push(calls, (struct source_call){name_of(inlines, call)});
    }
    if (with_lines && unit) {
        set_line(&array_last(calls), &inlines->scopes.items[unit].die, elf_address);
        complete_paths(inlines, &inlines->scopes.items[unit].die, calls);
    }

    for (size_t low = 0, high = calls->count - 1; low < high; low++, high--) {
        struct source_call outer = calls->items[low];
        calls->items[low] = calls->items[high];
        calls->items[high] = outer;
    }
}

bool inlines_are_missing(struct inlines *inlines, uint64_t elf_address)
{
    size_t unit = find_inner(inlines, 0, false, elf_address);
    return inlines->scopes.items[unit].is_missing;
}

const char *inlines_name_host(struct inlines *inlines, uint64_t elf_address)
{
    size_t unit = find_inner(inlines, 0, false, elf_address);
    size_t scope = unit ? find_inner(inlines, unit, true, elf_address) : 0;
    return scope ? name_of(inlines, &inlines->scopes.items[scope].die) : NULL;
}
