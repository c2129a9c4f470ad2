#include "symbol/package.h"

#include "base/cursor.h"
#include "symbol/package_index.h"

#include <sys/mman.h>

#define STRINGS_NAME ".debug_str.dwo"

static const char *const section_names[PACKAGE_SECTIONS] = {
    [PACKAGE_INFO] = ".debug_info.dwo",         [PACKAGE_ABBREV] = ".debug_abbrev.dwo",
    [PACKAGE_LINE] = ".debug_line.dwo",         [PACKAGE_STR_OFFSETS] = ".debug_str_offsets.dwo",
    [PACKAGE_RNGLISTS] = ".debug_rnglists.dwo",
};

/* An ELF file that is being written. After the null section come the names, then the strings. */
struct image {
    int fd;
    uint64_t size;
    struct buffer names;
    Elf64_Shdr sections[3 + PACKAGE_SECTIONS];
    size_t section_count;
};

enum {
    NAMES_INDEX = 1,
    STRINGS_INDEX
};

/* Empty for NULL. One that is compressed is inflated in place, the first time. */
static struct str contents_of(Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) ||
        (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
        return STR("");
    const Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? (struct str){data->d_buf, data->d_size} : STR("");
}

static struct str read_section(const struct elf_file *package, const char *name)
{
    return contents_of(elf_file_section(package, name, NULL));
}

static bool find_unit(const struct elf_file *package, uint64_t id, struct package_unit *unit)
{
    return package_index_find(read_section(package, ".debug_cu_index"), id, unit);
}

bool package_holds_unit(const struct elf_file *package, uint64_t id)
{
    struct package_unit unit;
    return find_unit(package, id, &unit);
}

/* Makes room for it at the end of the file, and returns its offset. */
static uint64_t add_section(struct image *image, size_t index, const char *name, size_t size)
{
    image->sections[index] = (Elf64_Shdr){
        .sh_name = (uint32_t)image->names.len,
        .sh_type = index == NAMES_INDEX ? SHT_STRTAB : SHT_PROGBITS,
        .sh_offset = image->size,
        .sh_size = size,
        .sh_addralign = 1,
    };
    buffer_add(&image->names, name, strlen(name) + 1);
    image->size += size;
    return image->sections[index].sh_offset;
}

static bool write_parts(struct image *image, const struct elf_file *package,
                        const struct package_unit *unit)
{
    for (size_t i = 0; i < PACKAGE_SECTIONS; i++) {
        if (!unit->parts[i].size)
            continue;
        struct cursor section = cursor_over(read_section(package, section_names[i]));
        cursor_bytes(&section, unit->parts[i].offset);
        struct str part = cursor_bytes(&section, unit->parts[i].size);
        uint64_t offset = add_section(image, image->section_count++, section_names[i], part.len);
        if (section.overrun || !file_write_at(image->fd, part, offset))
            return false;
    }
    return true;
}

static bool write_headers(struct image *image, const GElf_Ehdr *model)
{
    static const char own_name[] = ".shstrtab";
    uint64_t names_offset =
        add_section(image, NAMES_INDEX, own_name, image->names.len + sizeof own_name);
    Elf64_Ehdr header = {
        .e_type = ET_REL,
        .e_machine = model->e_machine,
        .e_version = EV_CURRENT,
        .e_shoff = sizeof header,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (uint16_t)image->section_count,
        .e_shstrndx = NAMES_INDEX,
    };
    memcpy(header.e_ident, model->e_ident, EI_NIDENT);
    header.e_ident[EI_CLASS] = ELFCLASS64;
    return file_write_at(image->fd, buffer_str(&image->names), names_offset) &&
           file_write_at(image->fd, (struct str){(const char *)&header, sizeof header}, 0) &&
           file_write_at(image->fd,
                         (struct str){(const char *)image->sections, sizeof image->sections},
                         header.e_shoff);
}

static struct image start_image(void)
{
    struct image image = {
        .fd = memfd_create("dwo", MFD_CLOEXEC),
        .size = sizeof(Elf64_Ehdr) + sizeof image.sections,
        .section_count = STRINGS_INDEX + 1,
    };
    buffer_add_char(&image.names, '\0');
    return image;
}

/* Its descriptor, or -1. */
static int finish_image(struct image *image, const GElf_Ehdr *model, bool has_sections)
{
    if (!has_sections || !write_headers(image, model))
        file_close(&image->fd);
    buffer_deinit(&image->names);
    return image->fd;
}

int package_unpack_unit(const struct elf_file *package, uint64_t id)
{
    struct package_unit unit;
    struct str strings = read_section(package, STRINGS_NAME);
    if (!find_unit(package, id, &unit) || !str_ends(strings, STR("\0")))
        return -1;
    struct image image = start_image();
    /* A hole, which takes no memory. libdw notes its size when it opens the file. */
    add_section(&image, STRINGS_INDEX, STRINGS_NAME, strings.len);
    return finish_image(&image, &package->header, write_parts(&image, package, &unit));
}

bool package_lend_strings(const struct elf_file *package, const Dwarf_Die *unit)
{
    struct str strings = read_section(package, STRINGS_NAME);
    Elf *unpacked = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));
    Elf_Data *hole = elf_getdata(elf_getscn(unpacked, STRINGS_INDEX), NULL);
    if (!hole || hole->d_size != strings.len)
        return false;
    hole->d_buf = (void *)strings.ptr;
    return true;
}

/* The next section of that name, or NULL. The first comes after NULL. */
static Elf_Scn *next_named(const struct elf_file *file, Elf_Scn *section, const char *name)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(file->elf, &names) < 0)
        return NULL;
    while ((section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header)) {
        const char *its = elf_strptr(file->elf, names, header.sh_name);
        if (its && strcmp(its, name) == 0)
            return section;
    }
    return NULL;
}

static bool write_merged(struct image *image, size_t index, const struct elf_file *dwo,
                         const char *name)
{
    SCOPED_BUFFER(merged);
    for (Elf_Scn *section = NULL; (section = next_named(dwo, section, name));)
        buffer_add_str(&merged, contents_of(section));
    return file_write_at(image->fd, buffer_str(&merged),
                         add_section(image, index, name, merged.len));
}

int package_merge_sections(const struct elf_file *dwo)
{
    const char *info = section_names[PACKAGE_INFO];
    if (!next_named(dwo, next_named(dwo, NULL, info), info) &&
        !elf_file_section(dwo, ".debug_info", NULL))
        return -1;
    struct image image = start_image();
    bool written = write_merged(&image, STRINGS_INDEX, dwo, STRINGS_NAME);
    for (size_t i = 0; written && i < PACKAGE_SECTIONS; i++)
        written = write_merged(&image, image.section_count++, dwo, section_names[i]);
    return finish_image(&image, &dwo->header, written);
}
