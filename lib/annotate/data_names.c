#include "annotate/data_names.h"

static void add_variables(struct data_names *names, Elf *elf, Elf_Scn *section, size_t strings)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, strings, symbol.st_name);
        if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size && name && *name &&
            symbol.st_shndx != SHN_UNDEF)
            array_push(&names->all, (struct datum){symbol.st_value, symbol.st_size, name});
    }
}

/* Rust, and C with -fno-plt, call through these. */
static void add_slots(struct data_names *names, Elf *elf, Elf_Scn *section, size_t symbols_index,
                      const GElf_Shdr *got)
{
    Elf_Scn *symbols = elf_getscn(elf, symbols_index);
    Elf_Data *data = elf_getdata(section, NULL), *symbol_data = elf_getdata(symbols, NULL);
    GElf_Shdr symbols_header;
    GElf_Rela relocation;
    if (!data || !symbol_data || !gelf_getshdr(symbols, &symbols_header))
        return;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        struct datum slot = {relocation.r_offset, sizeof(uint64_t), .is_slot = true};
        GElf_Sym symbol;
        if (slot.start - got->sh_addr >= got->sh_size)
            continue;
        if (GELF_R_TYPE(relocation.r_info) == R_X86_64_RELATIVE)
            slot.pointee = (uint64_t)relocation.r_addend;
        else if (gelf_getsym(symbol_data, (int)GELF_R_SYM(relocation.r_info), &symbol))
            slot.name = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
        if (slot.name ? *slot.name : slot.pointee != 0)
            array_push(&names->all, slot);
    }
}

static void add_file(struct data_names *names, const struct elf_file *file)
{
    GElf_Shdr header, got;
    bool has_got = elf_file_section(file, ".got", &got);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            add_variables(names, file->elf, section, header.sh_link);
        else if (header.sh_type == SHT_RELA && has_got)
            add_slots(names, file->elf, section, header.sh_link, &got);
    }
}

void data_names_read(struct data_names *names, const struct elf_file *file,
                     const struct elf_file *debug_file)
{
    add_file(names, file);
    if (debug_file)
        add_file(names, debug_file);
    array_sort(&names->all, array_compare_keys);
}

const struct datum *data_names_find(const struct data_names *names, uint64_t elf_address)
{
    size_t after = array_upper_bound(&names->all, elf_address);
    const struct datum *datum = after ? &names->all.items[after - 1] : NULL;
    return datum && elf_address - datum->start < datum->size ? datum : NULL;
}

void data_names_deinit(struct data_names *names)
{
    array_deinit(&names->all);
}
