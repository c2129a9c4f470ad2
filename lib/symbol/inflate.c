#include "symbol/inflate.h"

#include "built_in.h"

#if HAS_LIBDEFLATE

#include <libdeflate.h>

/* No stream inflates to more than this many times its size. */
#define HIGHEST_RATIO 1032

/* The size is the file's claim, so a lack of memory for it is only a failure. */
static char *inflate_exactly(struct str packed, size_t size)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    char *bytes = inflater && size / HIGHEST_RATIO <= packed.len ? memory_try(size) : NULL;
    bool ok = bytes && libdeflate_zlib_decompress(inflater, packed.ptr, packed.len, bytes, size,
                                                  NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    if (ok)
        return bytes;
    free(bytes);
    return NULL;
}

void elf_file_inflate_section(struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    GElf_Chdr compression;
    Elf_Scn *section = elf_file_section(file, name, &header);
    if (!section || !gelf_getchdr(section, &compression) || compression.ch_type != ELFCOMPRESS_ZLIB)
        return;
    /* Which of these libdw reads depends on its version. */
    Elf_Data *raw = elf_rawdata(section, NULL), *converted = elf_getdata(section, NULL);
    if (!raw || !converted)
        return;
    struct str packed = str_skip((struct str){raw->d_buf, raw->d_size},
                                 gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
    char *bytes = inflate_exactly(packed, compression.ch_size);
    if (!bytes)
        return;
    array_push(&file->inflated, bytes);
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    header.sh_size = compression.ch_size;
    if (gelf_update_shdr(section, &header))
        *raw = *converted = (Elf_Data){.d_buf = bytes,
                                       .d_type = ELF_T_BYTE,
                                       .d_version = EV_CURRENT,
                                       .d_size = compression.ch_size,
                                       .d_align = 1};
}

#else

void elf_file_inflate_section(struct elf_file *file, const char *name)
{
    (void)file;
    (void)name;
}

#endif
