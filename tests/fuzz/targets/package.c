/* A DWARF package (.dwp), and the first unit that its index lists; or a .dwo. */
#include "../fuzz.h"

#include "base/cursor.h"
#include "symbol/package.h"

#include <sys/mman.h>

static uint64_t first_id(const struct elf_file *package)
{
    const size_t header_size = 16;
    struct cursor index = cursor_over(elf_file_section_bytes(package, ".debug_cu_index", NULL));
    cursor_bytes(&index, header_size);
    uint64_t id = 0;
    while (!id && !index.overrun)
        id = cursor_u64(&index);
    return id;
}

static void fuzz(struct str bytes, uint64_t *choices __attribute__((unused)))
{
    int fd = memfd_create("input", 0);
    CHECK(file_write_all(fd, bytes));
    struct elf_file *package = elf_file_open(fd);
    if (!package)
        return;
    uint64_t id = first_id(package);
    SCOPED_FD unit = package_unpack_unit(package, id);
    CHECK(unit < 0 || package_holds_unit(package, id));
    int merged = package_merge_sections(package);
    file_close(&merged);
    elf_file_close(package);
}
