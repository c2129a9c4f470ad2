#include "symbol/symtab.h"

#include <sys/param.h>

enum {
    SYMBOLS_IN_GROUP = 16
};

/* Hand-written assembly often leaves its labels untyped. */
static bool is_code(const GElf_Sym *symbol, const GElf_Shdr *home, const char *name)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    if (!name || !*name || !(home->sh_flags & SHF_EXECINSTR))
        return false;
    bool is_arm_marker = name[0] == '$' && name[1] && (!name[2] || name[2] == '.');
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && !is_arm_marker && !str_starts(str_from(name), STR(".L")) &&
            !str_starts(str_from(name), STR(".annobin")));
}

/* Sections that were made up have other numbers than those in the symbols. 0 if it is not code. */
static size_t section_of(const struct elf_file *file, const GElf_Sym *symbol)
{
    if (!file->without_sections)
        return symbol->st_shndx;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
            symbol->st_value - header.sh_addr < header.sh_size)
            return elf_ndxscn(section);
    return SHN_UNDEF;
}

static void add_section(struct symtab *symtab, const struct elf_file *file, Elf_Scn *section,
                        size_t strings)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr home = {0};
    size_t home_index = SHN_UNDEF;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= SHN_LORESERVE)
            continue;
        size_t index = section_of(file, &symbol);
        if (index != home_index && !gelf_getshdr(elf_getscn(file->elf, index), &home))
            continue;
        home_index = index;
        const char *name = elf_strptr(file->elf, strings, symbol.st_name);
        if (!is_code(&symbol, &home, name))
            continue;
        /* The low bit of a Thumb function's address is its mode. */
        uint64_t start =
            symbol.st_value - (file->header.e_machine == EM_ARM ? symbol.st_value % 2 : 0);
        array_push(&symtab->symbols,
                   (struct symbol){start, start + symbol.st_size, home.sh_addr + home.sh_size, name,
                                   (uint8_t)GELF_ST_BIND(symbol.st_info),
                                   GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC});
    }
}

bool symtab_add_elf(struct symtab *symtab, const struct elf_file *file, unsigned section_type)
{
    size_t before = symtab->symbols.count;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == section_type)
            add_section(symtab, file, section, header.sh_link);
    return symtab->symbols.count > before;
}

static bool find_in_section(const struct elf_file *file, Elf_Scn *section, size_t strings,
                            const char *name, GElf_Sym *symbol)
{
    const Elf_Data *names = elf_rawdata(elf_getscn(file->elf, strings), NULL);
    if (!names || !names->d_buf || !memmem(names->d_buf, names->d_size, name, strlen(name) + 1))
        return false;
    Elf_Data *data = elf_getdata(section, NULL);
    for (int i = 0; data && gelf_getsym(data, i, symbol); i++) {
        const char *found = elf_strptr(file->elf, strings, symbol->st_name);
        if (symbol->st_shndx != SHN_UNDEF && found && strcmp(found, name) == 0)
            return true;
    }
    return false;
}

bool elf_file_find_symbol(const struct elf_file *file, unsigned section_type, const char *name,
                          GElf_Sym *symbol)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == section_type)
            return find_in_section(file, section, header.sh_link, name, symbol);
    return false;
}

static bool is_better(const struct symbol *a, const struct symbol *b)
{
    int order = THREE_WAY(a->end > a->start, b->end > b->start);
    order = order ? order : THREE_WAY(a->binding != STB_WEAK, b->binding != STB_WEAK);
    order = order ? order : THREE_WAY(a->binding == STB_GLOBAL, b->binding == STB_GLOBAL);
    order = order ? order : THREE_WAY(strspn(b->name, "_"), strspn(a->name, "_"));
    order = order ? order : THREE_WAY(strlen(a->name), strlen(b->name));
    return order > 0;
}

static bool is_sorted(const struct symtab *symtab)
{
    for (size_t i = 1; i < symtab->symbols.count; i++)
        if (symtab->symbols.items[i].start < symtab->symbols.items[i - 1].start)
            return false;
    return true;
}

void symtab_finish(struct symtab *symtab)
{
    if (!is_sorted(symtab))
        array_sort(&symtab->symbols, array_compare_keys);
    struct symbol *symbols = symtab->symbols.items;
    size_t kept = 0;
    for (size_t i = 0; i < symtab->symbols.count; i++) {
        struct symbol *last = kept ? &symbols[kept - 1] : NULL;
        bool is_inner_label =
            last && symbols[i].end == symbols[i].start && symbols[i].start < last->end;
        if (last && last->start == symbols[i].start) {
            if (is_better(&symbols[i], last))
                *last = symbols[i];
        } else if (!is_inner_label) {
            symbols[kept++] = symbols[i];
        }
    }
    symtab->symbols.count = kept;
    symtab->group_starts.count = 0;
    for (size_t i = 0; i < kept; i += SYMBOLS_IN_GROUP)
        array_push(&symtab->group_starts, symbols[i].start);
}

const struct symbol *symtab_find(const struct symtab *symtab, uint64_t address)
{
    size_t groups = array_upper_bound(&symtab->group_starts, address);
    if (!groups)
        return NULL;
    size_t first = (groups - 1) * SYMBOLS_IN_GROUP;
    size_t count = MIN(symtab->symbols.count - first, SYMBOLS_IN_GROUP);
    const struct symbol *group = &symtab->symbols.items[first];
    const struct symbol *symbol =
        &group[array_upper_bound_raw(group, count, sizeof *group, address) - 1];
    return address < (symbol->end > symbol->start ? symbol->end : symbol->limit) ? symbol : NULL;
}

void symtab_deinit(struct symtab *symtab)
{
    array_deinit(&symtab->symbols);
    array_deinit(&symtab->group_starts);
}

bool symbol_is_part_of(const char *symbol, const char *function)
{
    struct str rest = str_from(symbol);
    return str_take(&rest, str_from(function)) && (!rest.len || char_is_one_of(rest.ptr[0], ".@"));
}
