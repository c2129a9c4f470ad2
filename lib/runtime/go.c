/* Go's code has no .eh_frame, and often no DWARF or symbols, but always the runtime's own table. */
#include "runtime/go_module.h"
#include "runtime/go_rules.h"

struct opened_table {
    struct runtime_table base;
    struct go_table table;
};

static const struct go_table *table_of(const struct runtime_table *base)
{
    return &((const struct opened_table *)base)->table;
}

/* The note of Go's build id: the type 4, and then the name. */
static bool has_go_note(const struct elf_file *file)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(file->elf, i, &header); i++)
        if (header.p_type == PT_NOTE &&
            str_find(str_head(str_skip(elf_file_bytes(file), header.p_offset), header.p_filesz),
                     STR("\4\0\0\0Go\0\0")))
            return true;
    return false;
}

static bool made_file(const struct elf_file *file)
{
    return elf_file_section(file, ".go.buildinfo", NULL) ||
           elf_file_section(file, ".gopclntab", NULL) || has_go_note(file);
}

static void add_symbols(const struct runtime_table *base, struct symtab *functions)
{
    const struct go_table *table = table_of(base);
    struct go_function function;
    for (uint64_t i = 0; i < table->function_count; i++)
        if (go_table_function(table, i, &function))
            array_push(&functions->symbols,
                       (struct symbol){function.start, function.end, 0, function.name, STB_GLOBAL});
}

static void find_calls(const struct runtime_table *base, uint64_t elf_address, bool with_lines,
                       source_calls *calls)
{
    struct go_function function;
    if (go_table_function_at(table_of(base), elf_address, &function))
        go_table_find_calls(table_of(base), &function, elf_address, with_lines, calls);
}

static void destroy_table(struct runtime_table *base)
{
    free(base);
}

static struct runtime_table *open_table(const struct elf_file *file)
{
    struct go_table table;
    if (!go_module_find_table(file, &table))
        return NULL;
    struct opened_table *opened = memory_new(struct opened_table);
    *opened = (struct opened_table){{add_symbols, find_calls, destroy_table}, table};
    return &opened->base;
}

static bool make_rule(const struct runtime_table *table, const struct code_place *place,
                      struct unwind_rule *rule)
{
    if (table)
        return go_rule_from_table(table_of(table), place, rule);
    *rule = go_rule_without_table(place);
    return true;
}

static bool may_make_up_return(const struct runtime_table *table, uint64_t elf_address)
{
    struct go_function function;
    return !table || (go_table_function_at(table_of(table), elf_address, &function) &&
                      symbol_is_part_of(function.name, "runtime.goexit"));
}

const struct runtime runtime_go = {
    .made_file = made_file,
    .open_table = open_table,
    .make_rule = make_rule,
    .may_make_up_return = may_make_up_return,
};
