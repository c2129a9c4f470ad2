#include "symbol/fde_ranges.h"

#include "base/cursor.h"

#include <elfutils/libdw.h>

void fde_ranges_add(struct symtab *symtab, const struct elf_file *file)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, ".eh_frame", &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0;
         data && dwarf_next_cfi(file->header.e_ident, data, true, offset, &offset, &entry) == 0;) {
        if (dwarf_cfi_cie_p(&entry))
            continue;
        /*
         * Compilers write a 32-bit relative start and a size. Anything else lands outside the
         * file.
         */
        struct cursor cursor =
            cursor_over(str_between((const char *)entry.fde.start, (const char *)entry.fde.end));
        uint64_t here = header.sh_addr + (uint64_t)(cursor.rest.ptr - (const char *)data->d_buf);
        uint64_t start = here + (uint64_t)(int64_t)(int32_t)cursor_u32(&cursor);
        uint64_t size = cursor_u32(&cursor);
        uint64_t file_offset;
        if (size && elf_file_offset_of(file, start, &file_offset) &&
            elf_file_offset_of(file, start + size - 1, &file_offset))
            array_push(&symtab->symbols, (struct symbol){start, start + size, 0, "", STB_LOCAL});
    }
}
