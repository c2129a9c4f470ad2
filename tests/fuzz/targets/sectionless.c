/* A 64-bit ELF file, once its section headers have been taken away. */
#include "../fuzz.h"

#include "symbol/fde_ranges.h"
#include "symbol/plt.h"

#include <sys/mman.h>

static void fuzz(struct str bytes, uint64_t *choices __attribute__((unused)))
{
    int fd = memfd_create("input", 0);
    CHECK(file_write_all(fd, bytes) &&
          file_write_at(fd, STR("\0\0\0\0\0\0\0\0"), offsetof(Elf64_Ehdr, e_shoff)) &&
          file_write_at(fd, STR("\0\0\0\0"), offsetof(Elf64_Ehdr, e_shnum)));
    struct elf_file *file = elf_file_open(fd);
    if (!file)
        return;
    struct symtab functions = {0}, others = {0};
    struct arena names = {0};
    CHECK(elf_file_build_id(file).len <= BUILD_ID_SIZE);
    symtab_add_elf(&functions, file, SHT_DYNSYM);
    symtab_finish(&functions);
    plt_add_symbols(&others, file, &functions, &names);
    fde_ranges_add(&others, file);
    symtab_deinit(&functions);
    symtab_deinit(&others);
    arena_deinit(&names);
    elf_file_close(file);
}
