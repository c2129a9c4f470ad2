#include "symbol/elf_file.h"

#include "base/procfs.h"
#include "symbol/made_sections.h"

#include <elfutils/libdwelf.h>
#include <pthread.h>
#include <sys/mman.h>

static void initialise_libelf(void)
{
    elf_version(EV_CURRENT);
}

static void read_segments(struct elf_file *file)
{
    size_t count = 0;
    elf_getphdrnum(file->elf, &count);
    GElf_Phdr header;
    for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &header); i++)
        if (header.p_type == PT_LOAD)
            array_push(&file->segments, (struct elf_segment){header.p_offset, header.p_filesz,
                                                             header.p_vaddr, header.p_flags});
}

struct elf_file *elf_file_map(int fd)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise_libelf);
    struct file_stamp stamp;
    /* The files of /proc have no size, and reading some of them waits or takes their contents. */
    if (!file_stamp_read(fd, &stamp) || !stamp.size)
        return NULL;
    struct elf_file *file = memory_new(struct elf_file);
    file->stamp = stamp;
    file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (!file->elf || !gelf_getehdr(file->elf, &file->header) ||
        elf_cntl(file->elf, ELF_C_FDREAD) != 0) {
        elf_file_close(file);
        return NULL;
    }
    file->location = procfs_path_of(fd);
    read_segments(file);
    if (!elf_nextscn(file->elf, NULL))
        made_sections_add(file, fd);
    return file;
}

struct elf_file *elf_file_open(int fd)
{
    SCOPED_FD owned = fd;
    return elf_file_map(owned);
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    elf_end(file->without_sections);
    if (file->with_sections.len)
        munmap((void *)file->with_sections.ptr, file->with_sections.len);
    array_each (bytes, &file->inflated)
        free(*bytes);
    array_deinit(&file->inflated);
    free(file->location);
    array_deinit(&file->segments);
    free(file);
}

struct build_id elf_file_build_id(const struct elf_file *file)
{
    const void *bytes;
    ssize_t len = dwelf_elf_gnu_build_id(file->elf, &bytes);
    return build_id_from(len > 0 ? (struct str){bytes, (size_t)len} : STR(""));
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    GElf_Shdr unwanted;
    size_t names;
    if (!header)
        header = &unwanted;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
            continue;
        const char *found = elf_strptr(file->elf, names, header->sh_name);
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

struct str elf_file_section_bytes(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    Elf_Scn *section = elf_file_section(file, name, header);
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf ? (struct str){data->d_buf, data->d_size} : STR("");
}

struct str elf_file_segment_bytes(const struct elf_file *file, uint32_t type, uint64_t *elf_address)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
        if (header.p_type != type)
            continue;
        if (elf_address)
            *elf_address = header.p_vaddr;
        return str_head(str_skip(elf_file_bytes(file), header.p_offset), header.p_filesz);
    }
    return STR("");
}

struct str elf_file_bytes(const struct elf_file *file)
{
    size_t size;
    const char *bytes =
        elf_rawfile(file->without_sections ? file->without_sections : file->elf, &size);
    return bytes ? (struct str){bytes, size} : STR("");
}

bool elf_file_address_of(const struct elf_file *file, uint64_t file_offset, uint64_t *elf_address)
{
    array_each (segment, &file->segments) {
        if (file_offset - segment->file_offset < segment->size) {
            *elf_address = file_offset - segment->file_offset + segment->elf_address;
            return true;
        }
    }
    return false;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t elf_address, uint64_t *file_offset)
{
    array_each (segment, &file->segments) {
        if (elf_address - segment->elf_address < segment->size) {
            *file_offset = elf_address - segment->elf_address + segment->file_offset;
            return true;
        }
    }
    return false;
}

struct str elf_file_bytes_at(const struct elf_file *file, uint64_t elf_address)
{
    array_each (segment, &file->segments) {
        uint64_t skipped = elf_address - segment->elf_address;
        if (skipped < segment->size)
            return str_skip(
                str_head(str_skip(elf_file_bytes(file), segment->file_offset), segment->size),
                skipped);
    }
    return STR("");
}
