#include "symbol/pe_file.h"

#include "base/cursor.h"
#include "base/file.h"

#include <elf.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define DOS_MAGIC STR("MZ")

/* Offsets and sizes in the headers of a 64-bit image. */
enum {
    DOS_PE_OFFSET = 0x3c,
    OPTIONAL_CLI_DIRECTORY = 224,
    CLI_METADATA_DIRECTORY = 8,
    CLI_NATIVE_DIRECTORY = 64,
    SECTION_HEADER_SIZE = 40,
};

/* The compiler changes the usual numbers, so that Windows will not run code made for Linux. */
enum {
    FOR_LINUX = 0x7b79,
    MACHINE_X86_64 = 0x8664 ^ FOR_LINUX,
    MACHINE_AARCH64 = 0xaa64 ^ FOR_LINUX,
};

enum {
    PART_FUNCTIONS = 102,
    PART_METHOD_ENTRY_POINTS = 103,
    PART_GENERIC_ENTRY_POINTS = 109,
    PART_COLD_CODE_MAP = 120,
};

static uint32_t u32_at(struct str bytes, size_t offset)
{
    struct cursor cursor = cursor_over(str_skip(bytes, offset));
    return cursor_u32(&cursor);
}

/* From the address to the end of its section. */
static struct str bytes_from(const struct pe_file *file, uint32_t address)
{
    array_each (section, &file->sections)
        if (address - section->address < section->size)
            return str_skip(str_head(str_skip(file->bytes, section->file_offset), section->size),
                            address - section->address);
    return STR("");
}

/* What an address and a size at that offset in `header` stand for. */
static struct str follow_directory(const struct pe_file *file, struct str header, size_t offset)
{
    return str_head(bytes_from(file, u32_at(header, offset)),
                    u32_at(header, offset + sizeof(uint32_t)));
}

static void read_sections(struct pe_file *file, struct str headers)
{
    for (struct cursor cursor = cursor_over(headers); cursor.rest.len;) {
        struct cursor header = cursor_over(cursor_bytes(&cursor, SECTION_HEADER_SIZE));
        cursor_u64(&header); /* name */
        uint32_t size_in_memory = cursor_u32(&header);
        uint32_t address = cursor_u32(&header);
        uint32_t size_in_file = cursor_u32(&header);
        array_push(&file->sections, (struct pe_section){address, MIN(size_in_memory, size_in_file),
                                                        cursor_u32(&header)});
    }
}

static void read_native_parts(struct pe_file *file, struct str header)
{
    if (!str_take(&header, STR("RTR\0")))
        return;
    struct cursor cursor = cursor_over(header);
    cursor_u64(&cursor); /* version and flags */
    for (uint32_t count = cursor_u32(&cursor); count && !cursor.overrun; count--) {
        uint32_t type = cursor_u32(&cursor);
        struct str *part = type == PART_FUNCTIONS              ? &file->functions
                           : type == PART_METHOD_ENTRY_POINTS  ? &file->method_entry_points
                           : type == PART_GENERIC_ENTRY_POINTS ? &file->generic_entry_points
                                                               : NULL;
        struct str directory = cursor_bytes(&cursor, 2 * sizeof(uint32_t));
        file->has_cold_code |= type == PART_COLD_CODE_MAP;
        if (part && !part->len)
            *part = follow_directory(file, directory, 0);
    }
}

bool pe_file_init(struct pe_file *file, struct str bytes)
{
    *file = (struct pe_file){bytes};
    struct str header = str_skip(bytes, u32_at(bytes, DOS_PE_OFFSET));
    if (!str_starts(bytes, DOS_MAGIC) || !str_take(&header, STR("PE\0\0")))
        return false;
    struct {
        uint16_t machine, section_count;
        uint32_t time, symbols, symbol_count;
        uint16_t optional_size, flags;
    } coff;
    struct cursor cursor = cursor_over(header);
    cursor_copy(&cursor, &coff, sizeof coff);
    if (coff.machine != MACHINE_X86_64 && coff.machine != MACHINE_AARCH64)
        return false;
    file->elf_machine = coff.machine == MACHINE_X86_64 ? EM_X86_64 : EM_AARCH64;
    struct str optional = cursor_bytes(&cursor, coff.optional_size);
    read_sections(file, cursor_array(&cursor, coff.section_count, SECTION_HEADER_SIZE));

    struct str cli = follow_directory(file, optional, OPTIONAL_CLI_DIRECTORY);
    file->metadata = follow_directory(file, cli, CLI_METADATA_DIRECTORY);
    read_native_parts(file, follow_directory(file, cli, CLI_NATIVE_DIRECTORY));
    return file->functions.len;
}

void pe_file_deinit(struct pe_file *file)
{
    array_deinit(&file->sections);
}

struct pe_file *pe_file_map(int fd)
{
    struct file_stamp stamp;
    char magic[2];
    if (!file_stamp_read(fd, &stamp) || stamp.size < sizeof magic ||
        pread(fd, magic, sizeof magic, 0) != sizeof magic ||
        !str_equal((struct str){magic, sizeof magic}, DOS_MAGIC))
        return NULL;
    void *bytes = mmap(NULL, stamp.size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    struct pe_file *file = memory_new(struct pe_file);
    if (pe_file_init(file, (struct str){bytes, stamp.size}))
        return file;
    pe_file_unmap(file);
    return NULL;
}

void pe_file_unmap(struct pe_file *file)
{
    if (!file)
        return;
    munmap((void *)file->bytes.ptr, file->bytes.len);
    pe_file_deinit(file);
    free(file);
}

static bool address_of(const struct pe_file *file, uint64_t file_offset, uint64_t *address)
{
    array_each (section, &file->sections) {
        if (file_offset - section->file_offset < section->size) {
            *address = file_offset - section->file_offset + section->address;
            return true;
        }
    }
    return false;
}

/* x86-64 has the end. aarch64 has the address of unwind data that starts with the length. */
static uint64_t end_of_function(const struct pe_file *file, struct str entry)
{
    const uint32_t instruction_count_mask = (1U << 18) - 1;
    uint32_t second = u32_at(entry, sizeof(uint32_t));
    if (file->elf_machine == EM_X86_64)
        return second;
    uint32_t instructions = u32_at(bytes_from(file, second), 0) & instruction_count_mask;
    return u32_at(entry, 0) + instructions * sizeof(uint32_t);
}

static size_t size_of_entry(const struct pe_file *file)
{
    return (file->elf_machine == EM_X86_64 ? 3 : 2) * sizeof(uint32_t);
}

size_t pe_file_count_functions(const struct pe_file *file)
{
    return file->functions.len / size_of_entry(file);
}

bool pe_file_find_function(const struct pe_file *file, uint64_t file_offset,
                           struct pe_function *function)
{
    size_t entry_size = size_of_entry(file);
    uint64_t address;
    if (!address_of(file, file_offset, &address))
        return false;
    size_t low = 0;
    for (size_t high = pe_file_count_functions(file); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (u32_at(file->functions, middle * entry_size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return false;
    struct str entry = str_skip(file->functions, (low - 1) * entry_size);
    uint64_t start = u32_at(entry, 0);
    *function = (struct pe_function){(uint32_t)(low - 1), start, file_offset - (address - start)};
    return address < end_of_function(file, entry) && address - start <= file_offset;
}
