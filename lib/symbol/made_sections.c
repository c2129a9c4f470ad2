#include "symbol/made_sections.h"

#include "base/cursor.h"

#include <dwarf.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* Far more than any linker makes, and far fewer than the header can count. */
enum {
    MOST_SECTIONS = 256
};

struct maker {
    const struct elf_file *file;
    bool is_64_bit;
    ARRAY(Elf64_Shdr) sections;
    struct buffer names;
};

static Elf64_Shdr *add(struct maker *maker, const char *name, Elf64_Shdr header)
{
    header.sh_name = (uint32_t)maker->names.len;
    buffer_add(&maker->names, name, strlen(name) + 1);
    array_push(&maker->sections, header);
    return &array_last(&maker->sections);
}

/* From the address to the end of its segment. */
static struct str loaded_at(const struct maker *maker, uint64_t elf_address)
{
    array_each (segment, &maker->file->segments)
        if (elf_address && elf_address - segment->elf_address < segment->size)
            return str_skip(str_head(str_skip(elf_file_bytes(maker->file), segment->file_offset),
                                     segment->size),
                            elf_address - segment->elf_address);
    return STR("");
}

/* What is not in the file makes an empty section. Valid until the next is added. */
static Elf64_Shdr *add_loaded(struct maker *maker, const char *name, uint32_t type,
                              uint64_t elf_address, uint64_t size)
{
    struct str bytes = str_head(loaded_at(maker, elf_address), size);
    uint64_t file_offset = bytes.len ? (uint64_t)(bytes.ptr - elf_file_bytes(maker->file).ptr) : 0;
    return add(maker, name, (Elf64_Shdr){0, type, SHF_ALLOC, elf_address, file_offset, bytes.len});
}

static uint64_t take_word(const struct maker *maker, struct cursor *cursor)
{
    return maker->is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
}

/* 0 if the dynamic section has no such entry. */
static uint64_t dynamic_value(const struct maker *maker, uint64_t wanted)
{
    struct cursor cursor = cursor_over(elf_file_segment_bytes(maker->file, PT_DYNAMIC, NULL));
    for (uint64_t tag; (tag = take_word(maker, &cursor)) != DT_NULL;) {
        uint64_t value = take_word(maker, &cursor);
        if (tag == wanted)
            return value;
    }
    return 0;
}

/* The last symbol ends the chain that starts last, and the end of a chain has an odd hash. */
static uint64_t count_by_gnu_hash(const struct maker *maker, struct str table)
{
    struct cursor cursor = cursor_over(table);
    uint32_t bucket_count = cursor_u32(&cursor);
    uint32_t first_hashed = cursor_u32(&cursor);
    uint32_t filter_words = cursor_u32(&cursor);
    cursor_u32(&cursor); /* the filter's shift */
    cursor_array(&cursor, filter_words, maker->is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t));
    uint64_t last = 0;
    for (uint32_t i = 0; i < bucket_count && !cursor.overrun; i++) {
        uint32_t start = cursor_u32(&cursor);
        last = MAX(last, start);
    }
    if (last < first_hashed)
        return first_hashed;
    cursor_array(&cursor, last - first_hashed, sizeof(uint32_t));
    while (cursor_u32(&cursor) % 2 == 0 && !cursor.overrun)
        last++;
    return cursor.overrun ? 0 : last + 1;
}

static uint64_t count_symbols(const struct maker *maker, size_t symbol_size)
{
    struct cursor hash = cursor_over(loaded_at(maker, dynamic_value(maker, DT_HASH)));
    cursor_u32(&hash); /* buckets */
    uint64_t count = cursor_u32(&hash);
    if (!count)
        count = count_by_gnu_hash(maker, loaded_at(maker, dynamic_value(maker, DT_GNU_HASH)));
    /* Where it exports nothing, GNU ld's table does not count the imports, but the names follow. */
    uint64_t gap = dynamic_value(maker, DT_STRTAB) - dynamic_value(maker, DT_SYMTAB);
    return count == 1 && gap < UINT32_MAX ? gap / symbol_size : count;
}

static void add_dynamic_tables(struct maker *maker)
{
    size_t symbol_size = maker->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    uint32_t strings = (uint32_t)maker->sections.count;
    add_loaded(maker, ".dynstr", SHT_STRTAB, dynamic_value(maker, DT_STRTAB),
               dynamic_value(maker, DT_STRSZ));
    uint32_t symbols = (uint32_t)maker->sections.count;
    add_loaded(maker, ".dynsym", SHT_DYNSYM, dynamic_value(maker, DT_SYMTAB),
               count_symbols(maker, symbol_size) * symbol_size)
        ->sh_link = strings;
    if (dynamic_value(maker, DT_PLTREL) == DT_RELA)
        add_loaded(maker, ".rela.plt", SHT_RELA, dynamic_value(maker, DT_JMPREL),
                   dynamic_value(maker, DT_PLTRELSZ))
            ->sh_link = symbols;
}

/* .eh_frame_hdr has the address of .eh_frame, and then that of each function and of its entry. */
static void add_unwind_tables(struct maker *maker)
{
    static const char usual_encodings[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                           DW_EH_PE_datarel | DW_EH_PE_sdata4};
    uint64_t index_address;
    struct str index = elf_file_segment_bytes(maker->file, PT_GNU_EH_FRAME, &index_address);
    struct str rest = index;
    if (!str_take(&rest, (struct str){usual_encodings, sizeof usual_encodings}))
        return;
    struct cursor cursor = cursor_over(rest);
    uint64_t start =
        index_address + sizeof usual_encodings + (uint64_t)(int32_t)cursor_u32(&cursor);
    uint64_t last = start;
    for (uint32_t count = cursor_u32(&cursor); count && !cursor.overrun; count--) {
        cursor_u32(&cursor);
        uint64_t entry = index_address + (uint64_t)(int32_t)cursor_u32(&cursor);
        last = MAX(last, entry);
    }
    struct cursor last_entry = cursor_over(loaded_at(maker, last));
    uint64_t end = last + sizeof(uint32_t) + cursor_u32(&last_entry);
    add_loaded(maker, ".eh_frame_hdr", SHT_PROGBITS, index_address, index.len);
    add_loaded(maker, ".eh_frame", SHT_PROGBITS, start, end - start);
}

static void add_segments(struct maker *maker)
{
    GElf_Phdr header;
    for (int i = 0; i < MOST_SECTIONS && gelf_getphdr(maker->file->elf, i, &header); i++) {
        Elf64_Shdr section = {0,
                              SHT_PROGBITS,
                              SHF_ALLOC,
                              header.p_vaddr,
                              header.p_offset,
                              header.p_filesz,
                              .sh_addralign = header.p_align};
        if (header.p_type == PT_NOTE)
            add(maker, ".note", section)->sh_type = SHT_NOTE;
        else if (header.p_type == PT_LOAD && header.p_flags & PF_X)
            add(maker, ".text", section)->sh_flags |= SHF_EXECINSTR;
    }
}

static void write_section_header(const struct maker *maker, char *image, size_t table, size_t index)
{
    const Elf64_Shdr *wide = &maker->sections.items[index];
    const Elf32_Shdr narrow = {wide->sh_name,
                               wide->sh_type,
                               (uint32_t)wide->sh_flags,
                               (uint32_t)wide->sh_addr,
                               (uint32_t)wide->sh_offset,
                               (uint32_t)wide->sh_size,
                               wide->sh_link,
                               .sh_addralign = (uint32_t)wide->sh_addralign};
    if (maker->is_64_bit)
        memcpy(image + table + index * sizeof *wide, wide, sizeof *wide);
    else
        memcpy(image + table + index * sizeof narrow, &narrow, sizeof narrow);
}

static void write_file_header(const struct maker *maker, void *image, size_t table)
{
    uint16_t count = (uint16_t)maker->sections.count;
    if (maker->is_64_bit) {
        Elf64_Ehdr *header = image;
        header->e_shoff = table;
        header->e_shentsize = sizeof(Elf64_Shdr);
        header->e_shnum = count;
        header->e_shstrndx = (uint16_t)(count - 1);
    } else {
        Elf32_Ehdr *header = image;
        header->e_shoff = (uint32_t)table;
        header->e_shentsize = sizeof(Elf32_Shdr);
        header->e_shnum = count;
        header->e_shstrndx = (uint16_t)(count - 1);
    }
}

/* A private mapping of the file, and after it the sections' headers and names. Empty on failure. */
static struct str map_with_headers(struct maker *maker, int fd)
{
    size_t page = (size_t)getpagesize();
    size_t file_size = elf_file_bytes(maker->file).len;
    size_t table = roundup(file_size, page);
    size_t names = table + (maker->sections.count + 1) * sizeof(Elf64_Shdr);
    Elf64_Shdr *last = add(maker, ".shstrtab", (Elf64_Shdr){0, SHT_STRTAB, .sh_offset = names});
    last->sh_size = maker->names.len;

    size_t size = names + maker->names.len;
    char *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (image == MAP_FAILED)
        return STR("");
    if (mmap(image, file_size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) == MAP_FAILED ||
        mprotect(image, page, PROT_READ | PROT_WRITE) < 0 ||
        mprotect(image + table, size - table, PROT_READ | PROT_WRITE) < 0) {
        munmap(image, size);
        return STR("");
    }
    write_file_header(maker, image, table);
    for (size_t i = 0; i < maker->sections.count; i++)
        write_section_header(maker, image, table, i);
    memcpy(image + names, maker->names.bytes, maker->names.len);
    return (struct str){image, size};
}

void made_sections_add(struct elf_file *file, int fd)
{
    if (file->header.e_ident[EI_DATA] != ELFDATA2LSB || !file->segments.count)
        return;
    struct maker maker = {file, file->header.e_ident[EI_CLASS] == ELFCLASS64};
    add(&maker, "", (Elf64_Shdr){0});
    add_segments(&maker);
    add_dynamic_tables(&maker);
    add_unwind_tables(&maker);
    struct str image = map_with_headers(&maker, fd);
    array_deinit(&maker.sections);
    buffer_deinit(&maker.names);

    Elf *elf = image.len ? elf_memory((char *)image.ptr, image.len) : NULL;
    if (elf) {
        file->without_sections = file->elf;
        file->with_sections = image;
        file->elf = elf;
    } else if (image.len) {
        munmap((void *)image.ptr, image.len);
    }
}
