#include "symbol/eh_frame.h"

#include <sys/mman.h>
#include <sys/param.h>

static void copy_part(struct eh_frame *eh_frame, struct str file, uint64_t offset, uint64_t size)
{
    struct str part = str_head(str_skip(str_head(file, eh_frame->image_size), offset), size);
    if (part.len)
        memcpy(eh_frame->image + offset, part.ptr, part.len);
}

/* Each part is at its own offset, and the pages between them take no memory. */
static void make_copy(struct eh_frame *eh_frame, const struct elf_file *file,
                      const GElf_Shdr *entries, const GElf_Shdr *index)
{
    struct str bytes = elf_file_bytes(file);
    size_t size = MIN(
        bytes.len, MAX(entries->sh_offset + entries->sh_size, index->sh_offset + index->sh_size));
    Elf64_Ehdr header = file->header;
    char *image = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (image == MAP_FAILED)
        return;
    eh_frame->image = image;
    eh_frame->image_size = size;
    copy_part(eh_frame, bytes, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize);
    copy_part(eh_frame, bytes, entries->sh_offset, entries->sh_size);
    copy_part(eh_frame, bytes, index->sh_offset, index->sh_size);
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    memcpy(image, &header, sizeof header);
    eh_frame->copy = elf_memory(image, size);
}

void eh_frame_init(struct eh_frame *eh_frame, const struct elf_file *file)
{
    *eh_frame = (struct eh_frame){0};
    GElf_Shdr entries, index;
    Elf_Scn *first = elf_file_section(file, ".eh_frame", &entries);
    Elf_Scn *second = first ? elf_file_section(file, ".eh_frame_hdr", &index) : NULL;
    /* With no section headers, libdw takes the two to be as far apart in the file as in memory. */
    if (second && elf_ndxscn(second) > elf_ndxscn(first) &&
        entries.sh_addr - entries.sh_offset == index.sh_addr - index.sh_offset &&
        file->header.e_ident[EI_CLASS] == ELFCLASS64)
        make_copy(eh_frame, file, &entries, &index);
    eh_frame->cfi = eh_frame->copy ? dwarf_getcfi_elf(eh_frame->copy) : NULL;
    if (!eh_frame->cfi)
        eh_frame->cfi = dwarf_getcfi_elf(file->elf);
}

void eh_frame_deinit(struct eh_frame *eh_frame)
{
    dwarf_cfi_end(eh_frame->cfi);
    elf_end(eh_frame->copy);
    if (eh_frame->image)
        munmap(eh_frame->image, eh_frame->image_size);
}
