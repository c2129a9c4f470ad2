/* An ELF file with the DWARF of C++, whose functions are all given names. */
#include "../fuzz.h"

#include "symbol/debug_file.h"
#include "symbol/mangler.h"

#include <sys/mman.h>

static void name_functions(Dwarf_Die unit)
{
    const size_t most_dies = 5000;
    struct mangler *mangler = mangler_create();
    die_list dies = {0};
    array_push(&dies, unit);
    for (size_t i = 0; i < dies.count && i < most_dies; i++) {
        Dwarf_Die die = dies.items[i];
        const char *name = die_tag(&die) == DW_TAG_subprogram ? mangler_name(mangler, &die) : NULL;
        CHECK(!name || str_starts(str_from(name), STR("_ZN")));
        die_each_child (child, &die)
            array_push(&dies, child);
    }
    array_deinit(&dies);
    mangler_destroy(mangler);
}

static void fuzz(struct str bytes, uint64_t *choices __attribute__((unused)))
{
    int fd = memfd_create("input", 0);
    CHECK(file_write_all(fd, bytes));
    struct elf_file *file = elf_file_open(fd);
    Dwarf *dwarf = file && !debug_file_has_shared_part(file)
                       ? debug_file_open_dwarf(file, DWARF_FOR_INLINES)
                       : NULL;
    Dwarf_CU *unit;
    Dwarf_Die die;
    if (dwarf && dwarf_get_units(dwarf, NULL, &unit, NULL, NULL, &die, NULL) == 0)
        name_functions(die);
    dwarf_end(dwarf);
    elf_file_close(file);
}
