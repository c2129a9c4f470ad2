#include "symbol/split_dwarf.h"

#include "base/file.h"

#include <dwarf.h>
#include <stdio.h>

bool split_dwarf_is_skeleton(const Dwarf_Die *unit)
{
    uint8_t type;
    return dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) == 0 &&
           type == DW_UT_skeleton;
}

static bool holds_unit(int fd, void *wanted_id)
{
    struct elf_file *file = elf_file_map(fd);
    Dwarf *dwarf = file && !debug_file_has_shared_part(file)
                       ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL)
                       : NULL;
    bool found = false;
    uint64_t id;
    for (Dwarf_CU *unit = NULL;
         dwarf && !found && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, NULL, NULL) == 0;)
        found = dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 &&
                id == *(uint64_t *)wanted_id;
    dwarf_end(dwarf);
    elf_file_close(file);
    return found;
}

/* Beside the file that names it, or where it was compiled. */
static int open_dwo(const struct debug_source *source, Dwarf_Die *skeleton, const char *name)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    uint64_t id = 0;
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    int fd = debug_file_open_named(source, name, holds_unit, &id);
    if (fd >= 0 || !folder || name[0] == '/')
        return fd;
    SCOPED_BUFFER(path);
    buffer_printf(&path, "%s/%s", folder, name);
    return debug_file_open_named(source, buffer_cstr(&path), holds_unit, &id);
}

static Elf_Data *find_string_section(const struct elf_file *file, const char *string)
{
    static const char *const names[] = {".debug_str", ".zdebug_str", ".debug_line_str",
                                        ".zdebug_line_str"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Elf_Data *data = elf_getdata(elf_file_section(file, names[i], NULL), NULL);
        if (data && (uintptr_t)string - (uintptr_t)data->d_buf < data->d_size)
            return data;
    }
    return NULL;
}

/*
 * libdw has to open the .dwo itself to join the two units. It does so by the name in the skeleton,
 * in our root, and waits for ever on a FIFO. So for the length of that call the string section is
 * replaced with one in which that name is the descriptor of the file that we have checked.
 */
static bool join_through_descriptor(const struct elf_file *file, Dwarf_Die *unit,
                                    Dwarf_Attribute *name, int fd)
{
    const char *real_name = dwarf_formstring(name);
    Elf_Data *strings = find_string_section(file, real_name);
    if (!strings)
        return false;
    const Elf_Data real_strings = *strings;
    const size_t room = sizeof "/proc/self/fd/-2147483648";
    size_t offset = (size_t)(real_name - (const char *)strings->d_buf);
    char *stand_in = memory_zeroed(strings->d_size + room, 1);
    snprintf(stand_in + offset, room, "/proc/self/fd/%d", fd);

    Dwarf_Die split = {0};
    strings->d_buf = stand_in;
    if (dwarf_formstring(name) == stand_in + offset)
        dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    *strings = real_strings;
    free(stand_in);
    if (split.addr)
        *unit = split;
    return split.addr;
}

bool split_dwarf_find_unit(const struct debug_source *source, Dwarf_Die *unit)
{
    Dwarf_Attribute name;
    if ((!dwarf_attr(unit, DW_AT_dwo_name, &name) &&
         !dwarf_attr(unit, DW_AT_GNU_dwo_name, &name)) ||
        !dwarf_formstring(&name))
        return false;
    SCOPED_FD fd = open_dwo(source, unit, dwarf_formstring(&name));
    return fd >= 0 && join_through_descriptor(source->file, unit, &name, fd);
}
