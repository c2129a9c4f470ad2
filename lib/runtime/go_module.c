#include "runtime/go_module.h"

#include "base/cursor.h"

/* The words of a moduledata. */
enum {
    MODULE_TABLE,
    MODULE_FIRST_PC = 20,
    MODULE_END_PC,
    MODULE_FIRST_GOFUNC = 38, /* in Go 1.18; later versions have put more before it */
    MODULE_WORDS = 50
};

enum {
    MOST_TRIES = 64 /* for each of the table and its moduledata; they bound a damaged file's cost */
};

struct finder {
    const struct elf_file *file;
    struct go_table *table;
    uint64_t table_address;
    /* Some linkers leave the pointers of position-independent code to these, and 0 in the file. */
    struct str relocations;
    unsigned tables_tried, modules_tried;
};

/* To the end of its segment. */
static struct str bytes_at(const struct elf_file *file, uint64_t elf_address)
{
    array_each (segment, &file->segments) {
        struct str bytes =
            str_head(str_skip(elf_file_bytes(file), segment->file_offset), segment->size);
        if (elf_address - segment->elf_address < bytes.len)
            return str_skip(bytes, elf_address - segment->elf_address);
    }
    return STR("");
}

static struct str find_relocations(const struct elf_file *file)
{
    uint64_t address = 0, size = 0;
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
        if (header.p_type != PT_DYNAMIC || gelf_getclass(file->elf) != ELFCLASS64)
            continue;
        struct cursor cursor =
            cursor_over(str_head(bytes_at(file, header.p_vaddr), header.p_filesz));
        for (uint64_t tag; (tag = cursor_u64(&cursor)) != DT_NULL;) {
            uint64_t value = cursor_u64(&cursor);
            address = tag == DT_RELA ? value : address;
            size = tag == DT_RELASZ ? value : size;
        }
        break;
    }
    return str_head(bytes_at(file, address), size);
}

/* Passes over those that refer to a symbol. */
static bool next_relocation(struct cursor *cursor, Elf64_Rela *relocation)
{
    do
        cursor_copy(cursor, relocation, sizeof *relocation);
    while (ELF64_R_SYM(relocation->r_info));
    return !cursor->overrun;
}

static void read_module(const struct finder *finder, uint64_t address, uint64_t words[MODULE_WORDS])
{
    unsigned word_size = finder->table->word_size;
    struct cursor cursor = cursor_over(bytes_at(finder->file, address));
    for (size_t i = 0; i < MODULE_WORDS; i++)
        words[i] = word_size == sizeof(uint64_t) ? cursor_u64(&cursor) : cursor_u32(&cursor);
    Elf64_Rela relocation;
    for (cursor = cursor_over(finder->relocations); next_relocation(&cursor, &relocation);)
        if ((relocation.r_offset - address) / word_size < MODULE_WORDS)
            words[(relocation.r_offset - address) / word_size] = (uint64_t)relocation.r_addend;
}

/* Completes the table, if a moduledata that agrees with it is at the address. */
static bool try_module(struct finder *finder, uint64_t address)
{
    struct go_table *table = finder->table;
    uint64_t words[MODULE_WORDS];
    if (finder->modules_tried++ >= MOST_TRIES)
        return false;
    read_module(finder, address, words);
    table->text_address = words[MODULE_FIRST_PC] - go_table_start_of(table, 0);
    if (words[MODULE_TABLE] != finder->table_address ||
        words[MODULE_END_PC] !=
            table->text_address + go_table_start_of(table, table->function_count))
        return false;
    for (size_t i = MODULE_FIRST_GOFUNC; i < MODULE_WORDS && !table->function_data.len; i++)
        if (go_table_fits_function_data(table, bytes_at(finder->file, words[i])))
            table->function_data = bytes_at(finder->file, words[i]);
    return true;
}

/*
 * Tries each address at which the file has these bytes. Later segments come first: data is there,
 * and the code need not be read.
 */
static bool try_each_match(struct finder *finder, struct str wanted,
                           bool (*try)(struct finder *finder, uint64_t address))
{
    for (size_t i = finder->file->segments.count; i-- > 0;) {
        uint64_t start = finder->file->segments.items[i].elf_address;
        struct str bytes = bytes_at(finder->file, start);
        for (const char *at = bytes.ptr; (at = str_find(str_between(at, str_end(bytes)), wanted));
             at++)
            if (try(finder, start + (uint64_t)(at - bytes.ptr)))
                return true;
    }
    return false;
}

static bool try_table(struct finder *finder, uint64_t address)
{
    if (finder->tables_tried >= MOST_TRIES ||
        !go_table_init(finder->table, bytes_at(finder->file, address)))
        return false;
    finder->tables_tried++;
    finder->table_address = address;
    Elf64_Rela relocation;
    for (struct cursor cursor = cursor_over(finder->relocations);
         next_relocation(&cursor, &relocation);)
        if ((uint64_t)relocation.r_addend == address && try_module(finder, relocation.r_offset))
            return true;
    struct str pointer = {(const char *)&address, finder->table->word_size};
    return try_each_match(finder, pointer, try_module);
}

bool go_module_find_table(const struct elf_file *file, struct go_table *table)
{
    struct finder finder = {file, table, .relocations = find_relocations(file)};
    GElf_Shdr section;
    if (elf_file_section(file, ".gopclntab", &section) ||
        elf_file_section(file, ".data.rel.ro.gopclntab", &section))
        return try_table(&finder, section.sh_addr);
    return try_each_match(&finder, STR("\xf1\xff\xff\xff\0\0"), try_table) ||
           try_each_match(&finder, STR("\xf0\xff\xff\xff\0\0"), try_table);
}
