#include "symbol/plt.h"

#include "base/cursor.h"
#include "base/table.h"

#define AARCH64_IRELATIVE 1032 /* which musl's <elf.h> lacks */

static const char *const plt_sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};

enum {
    SHORT_ENTRY = 8,
    USUAL_ENTRY = 16
};

static const char *name_of_target(const struct elf_file *file, const GElf_Shdr *relocations,
                                  const GElf_Rela *relocation, const struct symtab *functions)
{
    if (GELF_R_SYM(relocation->r_info) == 0) {
        const struct symbol *resolver = symtab_find(functions, (uint64_t)relocation->r_addend);
        return resolver ? resolver->name : NULL;
    }
    Elf_Scn *symbols = elf_getscn(file->elf, relocations->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(symbols, &header) ||
        !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(file->elf, header.sh_link, symbol.st_name);
}

static bool fills_a_slot(const GElf_Rela *relocation)
{
    uint64_t type = GELF_R_TYPE(relocation->r_info);
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_IRELATIVE ||
           type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == AARCH64_IRELATIVE;
}

/* From the address of each GOT slot to the name of what it is filled with. */
static void read_slots(struct table *slots, const struct elf_file *file,
                       const struct symtab *functions)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
            const char *name = fills_a_slot(&relocation)
                                   ? name_of_target(file, &header, &relocation, functions)
                                   : NULL;
            if (name && *name)
                table_put(slots, relocation.r_offset, TABLE_POINTER((void *)name));
        }
    }
}

/* [endbr64] [bnd] jmp *SLOT(%rip) */
static uint64_t slot_of_x86_entry(struct str entry, uint64_t address)
{
    struct str rest = entry;
    str_take(&rest, STR("\xf3\x0f\x1e\xfa"));
    str_take(&rest, STR("\xf2"));
    if (!str_take(&rest, STR("\xff\x25")))
        return 0;
    struct cursor cursor = cursor_over(rest);
    int64_t displacement = (int32_t)cursor_u32(&cursor);
    return address + (entry.len - cursor.rest.len) + (uint64_t)displacement;
}

/* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
static uint64_t slot_of_aarch64_entry(struct str entry, uint64_t address)
{
    struct cursor cursor = cursor_over(entry);
    uint32_t adrp = cursor_u32(&cursor);
    uint32_t ldr = cursor_u32(&cursor);
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0;
    int64_t pages = (int32_t)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;
    return (address & ~UINT64_C(0xfff)) + ((uint64_t)pages << 12) +
           (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

static void add_stubs_in(struct symtab *stubs, const struct elf_file *file, const char *section,
                         const struct table *slots, struct arena *names)
{
    bool is_x86 = file->header.e_machine == EM_X86_64;
    GElf_Shdr header;
    struct str code = elf_file_section_bytes(file, section, &header);
    SCOPED_BUFFER(name);
    /* Entries differ in size with the linker and its options, so try each place one can start. */
    size_t step = is_x86 ? SHORT_ENTRY : sizeof(uint32_t);
    for (size_t at = 0; at < code.len; at += step) {
        uint64_t address = header.sh_addr + at;
        uint64_t slot =
            (is_x86 ? slot_of_x86_entry : slot_of_aarch64_entry)(str_skip(code, at), address);
        const char *target = slot ? table_get(slots, slot).pointer : NULL;
        if (!target)
            continue;
        name.len = 0;
        buffer_printf(&name, "%s@plt", target);
        array_push(&stubs->symbols,
                   (struct symbol){address, address + USUAL_ENTRY, 0,
                                   arena_copy(names, buffer_str(&name)).ptr, STB_GLOBAL});
    }
}

void plt_add_symbols(struct symtab *stubs, const struct elf_file *file,
                     const struct symtab *functions, struct arena *names)
{
    if (file->header.e_machine != EM_X86_64 && file->header.e_machine != EM_AARCH64)
        return;
    struct table slots = {0};
    read_slots(&slots, file, functions);
    for (size_t i = 0; i < COUNT_OF(plt_sections); i++)
        add_stubs_in(stubs, file, plt_sections[i], &slots, names);
    /* Such a file lists only the PLT's own slots, and no other code jumps through those. */
    if (file->without_sections && slots.count)
        add_stubs_in(stubs, file, ".text", &slots, names);
    table_deinit(&slots);
}

uint64_t plt_find_slot(const struct elf_file *file, const char *symbol)
{
    struct table slots = {0};
    uint64_t found = 0;
    read_slots(&slots, file, &(struct symtab){0});
    table_each (slot, &slots)
        if (strcmp(slot->value.pointer, symbol) == 0)
            found = slot->key;
    table_deinit(&slots);
    return found;
}

bool plt_contains(const struct elf_file *file, uint64_t elf_address)
{
    GElf_Shdr header;
    for (size_t i = 0; i < COUNT_OF(plt_sections); i++)
        if (elf_file_section(file, plt_sections[i], &header) &&
            elf_address - header.sh_addr < header.sh_size)
            return true;
    return false;
}
