#include "runtime/go_table.h"

#include "base/cursor.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

struct header {
    uint32_t magic;
    uint8_t padding[2], instruction_size, pointer_size;
    uint64_t function_count, file_count, text_address;
    uint64_t names_at, units_at, files_at, values_at, functions_at;
};

/* One more than there are functions follow each other; the last marks the end of the code. */
struct entry {
    uint32_t start;     /* from text_address */
    uint32_t record_at; /* from functions_at; a record begins with the start and the name */
};

static struct entry entry_at(struct str functions, uint64_t index)
{
    struct entry entry;
    struct cursor cursor = cursor_over(str_skip(functions, index * sizeof entry));
    cursor_copy(&cursor, &entry, sizeof entry);
    return entry;
}

/* Where the address is left to a relocation, it is that of .text, unless C code shares that. */
static uint64_t find_text(const struct elf_file *file, const struct header *header, uint64_t size)
{
    const uint64_t most_padding = 64;
    GElf_Shdr text;
    if (header->text_address)
        return header->text_address;
    return elf_file_section(file, ".text", &text) && text.sh_size - size < most_padding
               ? text.sh_addr
               : 0;
}

bool go_table_add_symbols(struct symtab *symtab, const struct elf_file *file)
{
    struct str table = elf_file_section_bytes(file, ".gopclntab", NULL);
    if (!table.len)
        table = elf_file_section_bytes(file, ".data.rel.ro.gopclntab", NULL);
    struct header header;
    struct cursor cursor = cursor_over(table);
    cursor_copy(&cursor, &header, sizeof header);
    if (cursor.overrun || (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) ||
        header.pointer_size != sizeof(uint64_t))
        return false;
    struct str functions = str_skip(table, header.functions_at);
    struct str names = str_skip(table, header.names_at);
    if (header.function_count >= functions.len / sizeof(struct entry))
        return false;

    size_t before = symtab->symbols.count;
    uint64_t text = find_text(file, &header, entry_at(functions, header.function_count).start);
    for (uint64_t i = 0; text && i < header.function_count; i++) {
        struct entry entry = entry_at(functions, i);
        uint32_t end = entry_at(functions, i + 1).start;
        struct cursor record = cursor_over(str_skip(functions, entry.record_at + sizeof(uint32_t)));
        struct str name = str_skip(names, cursor_u32(&record));
        if (!record.overrun && end > entry.start && str_find_char(name, '\0'))
            array_push(&symtab->symbols,
                       (struct symbol){text + entry.start, text + end, 0, name.ptr, STB_GLOBAL});
    }
    return symtab->symbols.count > before;
}
