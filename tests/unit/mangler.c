/* Names from DWARF that no compiler writes. cli/names-scopes.bats has those from real programs. */
#include "unit.h"

#include "base/buffer.h"
#include "symbol/mangler.h"

#include <libelf.h>

enum {
    SECTION_ROOM = 128,
    DWARF_VERSION = 4
};

enum section {
    NAMES = 1,
    ABBREVIATIONS,
    ENTRIES,
    SECTION_COUNT
};

/* An ELF file with one unit of DWARF. */
struct made_file {
    Elf64_Ehdr header;
    Elf64_Shdr headers[SECTION_COUNT];
    char sections[SECTION_COUNT][SECTION_ROOM];
};

/* Each DIE has an abbreviation of its own. */
struct made_unit {
    struct buffer abbreviations, entries;
    uint8_t count;
};

#define add_bytes(buffer, ...)                                                                     \
    buffer_add(buffer, (uint8_t[]){__VA_ARGS__}, sizeof(uint8_t[]){__VA_ARGS__})

static void begin_cxx_unit(struct made_unit *unit)
{
    const uint8_t code = ++unit->count;
    const struct __attribute__((packed)) {
        uint32_t length;
        uint16_t version;
        uint32_t abbreviations_offset;
        uint8_t address_size;
    } header = {SECTION_ROOM - sizeof header.length, DWARF_VERSION, 0, sizeof(uint64_t)};
    buffer_add(&unit->entries, &header, sizeof header);
    add_bytes(&unit->abbreviations, code, DW_TAG_compile_unit, DW_CHILDREN_yes);
    add_bytes(&unit->abbreviations, DW_AT_language, DW_FORM_data1, 0, 0);
    add_bytes(&unit->entries, code, DW_LANG_C_plus_plus);
}

/* Its one attribute is its name. Returns its offset. The zeros that follow end all children. */
static size_t add_die(struct made_unit *unit, uint8_t tag, bool has_children, const char *name)
{
    const size_t offset = unit->entries.len;
    const uint8_t code = ++unit->count;
    add_bytes(&unit->abbreviations, code, tag, has_children, DW_AT_name, DW_FORM_string, 0, 0);
    add_bytes(&unit->entries, code);
    buffer_add(&unit->entries, name, strlen(name) + 1);
    return offset;
}

static void add_section(struct made_file *file, enum section index, const char *name,
                        struct str bytes)
{
    const uint32_t name_room = SECTION_ROOM / SECTION_COUNT, name_offset = index * name_room;
    assert_true(strlen(name) < name_room && bytes.len < SECTION_ROOM);
    memcpy(file->sections[NAMES] + name_offset, name, strlen(name) + 1);
    memcpy(file->sections[index], bytes.ptr, bytes.len);
    file->headers[index] = (Elf64_Shdr){
        .sh_name = name_offset,
        .sh_type = index == NAMES ? SHT_STRTAB : SHT_PROGBITS,
        .sh_offset = (size_t)(file->sections[index] - (char *)file),
        .sh_size = SECTION_ROOM,
    };
}

/* Uses up the unit. */
static void make_file(struct made_file *file, struct made_unit *unit)
{
    file->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_shoff = offsetof(struct made_file, headers),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = SECTION_COUNT,
        .e_shstrndx = NAMES,
    };
    add_section(file, NAMES, ".shstrtab", STR(""));
    add_section(file, ABBREVIATIONS, ".debug_abbrev", buffer_str(&unit->abbreviations));
    add_section(file, ENTRIES, ".debug_info", buffer_str(&unit->entries));
    buffer_deinit(&unit->abbreviations);
    buffer_deinit(&unit->entries);
}

TEST(a_base_class_without_a_type_is_passed_over)
{
    struct made_unit unit = {0};
    struct made_file file = {0};
    begin_cxx_unit(&unit);
    add_die(&unit, DW_TAG_structure_type, true, "Tray<Loaf>");
    add_die(&unit, DW_TAG_inheritance, false, "");
    size_t offset = add_die(&unit, DW_TAG_subprogram, false, "bake");
    make_file(&file, &unit);

    Elf *elf = elf_memory((char *)&file, sizeof file);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_Die function;
    assert_non_null(dwarf_offdie(dwarf, offset, &function));
    struct mangler *mangler = mangler_create();
    assert_string_equal(mangler_name(mangler, &function), "_ZN4TrayI4LoafE4bakeEv");
    mangler_destroy(mangler);
    dwarf_end(dwarf);
    elf_end(elf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_base_class_without_a_type_is_passed_over),
    };
    elf_version(EV_CURRENT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
