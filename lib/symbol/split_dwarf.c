#include "symbol/split_dwarf.h"

#include "base/file.h"
#include "symbol/package.h"

#include <dwarf.h>
#include <fcntl.h>
#include <stdio.h>

struct wanted_unit {
    uint64_t id;
    const char *name;   /* of its .dwo */
    const char *folder; /* where it was compiled, if the name starts from there; or NULL */
    bool met_other_dwo, met_other_package;
};

bool split_dwarf_is_skeleton(const Dwarf_Die *unit)
{
    uint8_t type;
    return dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) == 0 &&
           type == DW_UT_skeleton;
}

/* A new descriptor of the .dwo, or of a copy if libdw cannot read it as it is. */
static int open_readable(int dwo)
{
    struct elf_file *file = elf_file_map(dwo);
    int merged = file ? package_merge_sections(file) : -1;
    elf_file_close(file);
    return merged >= 0 ? merged : fcntl(dwo, F_DUPFD_CLOEXEC, 0);
}

static bool is_wanted_dwo(int fd, void *context)
{
    struct wanted_unit *wanted = context;
    struct elf_file *file = elf_file_open(open_readable(fd));
    Dwarf *dwarf = file && !debug_file_has_shared_part(file)
                       ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL)
                       : NULL;
    bool found = false;
    uint64_t id;
    for (Dwarf_CU *unit = NULL;
         dwarf && !found && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, NULL, NULL) == 0;)
        found =
            dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 && id == wanted->id;
    dwarf_end(dwarf);
    elf_file_close(file);
    wanted->met_other_dwo |= !found;
    return found;
}

static void add_dwo_path(struct buffer *out, const struct wanted_unit *wanted)
{
    if (wanted->folder)
        buffer_printf(out, "%s/", wanted->folder);
    buffer_add_text(out, wanted->name);
}

/* Beside the file that names it, or where it was compiled. */
static int open_dwo(const struct debug_source *source, struct wanted_unit *wanted)
{
    int fd = debug_file_open_named(source, wanted->name, is_wanted_dwo, wanted);
    if (fd >= 0 || !wanted->folder)
        return fd;
    SCOPED_BUFFER(path);
    add_dwo_path(&path, wanted);
    return debug_file_open_named(source, buffer_cstr(&path), is_wanted_dwo, wanted);
}

static bool is_wanted_package(int fd, void *context)
{
    struct wanted_unit *wanted = context;
    struct elf_file *file = elf_file_map(fd);
    bool found = file && package_holds_unit(file, wanted->id);
    elf_file_close(file);
    wanted->met_other_package |= !found;
    return found;
}

/* Named after the program or its debug file, and beside either or under /usr/lib/debug. */
static struct elf_file *find_package(const struct debug_source *source, struct wanted_unit *wanted)
{
    const struct str program = object_plain_path(source->object);
    const struct {
        const char *prefix;
        struct str name;
    } places[] = {
        {"", program},
        {"", str_basename(program)},
        {"", str_basename(str_from(source->file->location))},
        {"/usr/lib/debug", program},
        {"/usr/lib/debug/", str_basename(program)},
    };
    int fd = -1;
    for (size_t i = 0; fd < 0 && i < COUNT_OF(places); i++) {
        SCOPED_BUFFER(path);
        buffer_printf(&path, "%s%.*s.dwp", places[i].prefix, STR_ARG(places[i].name));
        fd = debug_file_open_named(source, buffer_cstr(&path), is_wanted_package, wanted);
    }
    return elf_file_open(fd);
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

static void report_missing(const struct split_dwarf *split, const struct wanted_unit *wanted)
{
    const struct object *object = split->source.object;
    SCOPED_BUFFER(path);
    add_dwo_path(&path, wanted);
    notice(split->source.search->notices,
           "%s: some inlined calls are not shown, as %s is %s%s; put this build's .dwo files back, "
           "or its package at %.*s.dwp",
           object->path, buffer_cstr(&path),
           wanted->met_other_dwo ? "not of this build" : "missing",
           split->package || wanted->met_other_package ? ", and the .dwp lacks it" : "",
           STR_ARG(object_plain_path(object)));
}

static bool join_from_package(const struct split_dwarf *split, Dwarf_Die *unit,
                              Dwarf_Attribute *name, uint64_t id)
{
    Dwarf_Die joined = *unit;
    SCOPED_FD fd = split->package ? package_unpack_unit(split->package, id) : -1;
    if (fd < 0 || !join_through_descriptor(split->source.file, &joined, name, fd) ||
        !package_lend_strings(split->package, &joined))
        return false;
    *unit = joined;
    return true;
}

static bool join(struct split_dwarf *split, Dwarf_Die *unit, Dwarf_Attribute *name,
                 struct wanted_unit *wanted)
{
    if (join_from_package(split, unit, name, wanted->id))
        return true;
    SCOPED_FD dwo = open_dwo(&split->source, wanted);
    if (dwo >= 0) {
        SCOPED_FD fd = open_readable(dwo);
        return join_through_descriptor(split->source.file, unit, name, fd);
    }
    if (split->package)
        return false;
    split->package = find_package(&split->source, wanted);
    return join_from_package(split, unit, name, wanted->id);
}

bool split_dwarf_find_unit(struct split_dwarf *split, Dwarf_Die *unit)
{
    Dwarf_Attribute name, folder;
    if ((!dwarf_attr(unit, DW_AT_dwo_name, &name) &&
         !dwarf_attr(unit, DW_AT_GNU_dwo_name, &name)) ||
        !dwarf_formstring(&name))
        return false;
    struct wanted_unit wanted = {.name = dwarf_formstring(&name)};
    if (wanted.name[0] != '/')
        wanted.folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &folder));
    dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &wanted.id, NULL, NULL);
    if (join(split, unit, &name, &wanted))
        return true;
    if (!split->has_reported)
        report_missing(split, &wanted);
    split->has_reported = true;
    return false;
}

void split_dwarf_deinit(struct split_dwarf *split)
{
    elf_file_close(split->package);
    split->package = NULL;
}
