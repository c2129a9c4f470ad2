#include "symbol/debug_file.h"

#include "built_in.h"
#include "symbol/inflate.h"

#include <elfutils/libdwelf.h>
#include <sys/mman.h>
#include <zlib.h>

#if HAS_LZMA
#include <lzma.h>
#endif

#define MINIDEBUGINFO_LIMIT (256 * MIB)

/* A tree of files in which paths are looked up. */
struct file_tree {
    const struct root *root;
    const char *prefix;
};

enum {
    MOST_TREES = 3
};

struct wanted {
    struct build_id id;
    uint32_t crc; /* of the whole file, for when there is no id */
};

static size_t list_trees(const struct debug_source *source, struct file_tree trees[MOST_TREES])
{
    const struct root *root = source->object->root;
    size_t count = 0;
    if (source->search->symfs)
        trees[count++] = (struct file_tree){NULL, source->search->symfs};
    if (root)
        trees[count++] = (struct file_tree){root, ""};
    /* What was mounted in a namespace is unmounted with its last process. */
    if (!root || root->is_our_root_folder)
        trees[count++] = (struct file_tree){NULL, ""};
    return count;
}

static struct str folder_of(struct str path)
{
    return str_head(path, path.len - str_basename(path).len);
}

int debug_file_open_named(const struct debug_source *source, const char *path,
                          debug_file_test *test, void *context)
{
    struct str folder = path[0] == '/' ? STR("") : folder_of(str_from(source->file->location));
    struct file_tree trees[MOST_TREES];
    for (size_t i = 0, count = list_trees(source, trees); i < count; i++) {
        int fd =
            root_open_regular(trees[i].root, "%s%.*s%s", trees[i].prefix, STR_ARG(folder), path);
        if (fd >= 0 && test(fd, context))
            return fd;
        file_close(&fd);
    }
    return -1;
}

static bool is_wanted(const struct elf_file *file, const struct wanted *wanted)
{
    struct build_id id = elf_file_build_id(file);
    struct str bytes = elf_file_bytes(file);
    bool matches = wanted->id.len
                       ? build_id_equal(&id, &wanted->id)
                       : crc32_z(0, (const uint8_t *)bytes.ptr, bytes.len) == wanted->crc;
    /* The link may have the object's own name, and lead back to it. */
    return matches &&
           (elf_file_section(file, ".symtab", NULL) || elf_file_section(file, ".debug_info", NULL));
}

/* Takes over `fd`, which may be -1. */
static struct elf_file *open_if_wanted(int fd, const struct wanted *wanted)
{
    struct elf_file *file = elf_file_open(fd);
    if (file && is_wanted(file, wanted))
        return file;
    elf_file_close(file);
    return NULL;
}

static struct elf_file *find_in_build_id_folders(const struct debug_source *source,
                                                 const struct wanted *wanted)
{
    const struct search *search = source->search;
    const struct file_tree trees[] = {
        {NULL, search->symfs}, {source->object->root, ""}, {NULL, ""}};
    struct elf_file *file = NULL;
    for (size_t i = 0; !file && i < COUNT_OF(trees); i++)
        if (trees[i].prefix)
            file = open_if_wanted(
                search_build_id_folder(trees[i].root, trees[i].prefix, &wanted->id, ".debug"),
                wanted);
    return file;
}

static struct elf_file *find_in_caches(const struct debug_source *source,
                                       const struct wanted *wanted)
{
    const struct search *search = source->search;
    struct elf_file *file = open_if_wanted(search_perf_cache(search, &wanted->id, "debug"), wanted);
    if (file || !source->may_download)
        return file;
    return open_if_wanted(
        downloads_fetch(search->downloads, &wanted->id, DOWNLOAD_DEBUG_FILE, source->object->path),
        wanted);
}

/* `link` is the name in .gnu_debuglink, or NULL. */
static struct elf_file *find_by_path(struct file_tree tree, struct str path, const char *link,
                                     const struct wanted *wanted)
{
    static const char *const layouts[] = {"%s%.*s%s", "%s%.*s.debug/%s", "%s/usr/lib/debug%.*s%s"};
    struct elf_file *file = NULL;
    for (size_t i = 0; !file && link && i < COUNT_OF(layouts); i++)
        file = open_if_wanted(
            root_open_regular(tree.root, layouts[i], tree.prefix, STR_ARG(folder_of(path)), link),
            wanted);
    if (file || !wanted->id.len)
        return file;
    return open_if_wanted(
        root_open_regular(tree.root, "%s/usr/lib/debug%.*s.debug", tree.prefix, STR_ARG(path)),
        wanted);
}

struct elf_file *debug_file_find(const struct debug_source *source)
{
    const struct elf_file *own = source->file;
    struct wanted wanted = {own ? elf_file_build_id(own) : source->object->identity.build_id};
    const char *link = own ? dwelf_elf_gnu_debuglink(own->elf, &wanted.crc) : NULL;
    if (!wanted.id.len && !link)
        return NULL;
    struct elf_file *file = find_in_build_id_folders(source, &wanted);
    struct file_tree trees[MOST_TREES];
    for (size_t i = 0, count = list_trees(source, trees); !file && i < count; i++)
        file = find_by_path(trees[i], object_plain_path(source->object), link, &wanted);
    return file ? file : find_in_caches(source, &wanted);
}

static bool is_wanted_file(int fd, void *wanted)
{
    struct elf_file *file = elf_file_map(fd);
    bool matches = file && is_wanted(file, wanted);
    elf_file_close(file);
    return matches;
}

struct elf_file *debug_file_find_shared(const struct debug_source *source, const char *path,
                                        const struct build_id *id)
{
    struct wanted wanted = {*id};
    struct elf_file *file =
        elf_file_open(debug_file_open_named(source, path, is_wanted_file, &wanted));
    file = file ? file : find_in_build_id_folders(source, &wanted);
    return file ? file : find_in_caches(source, &wanted);
}

/* libdw also takes that section with ".z" before its name or ".dwo" after it. */
bool debug_file_has_shared_part(const struct elf_file *file)
{
    static const char *const names[] = {".gnu_debugaltlink", ".gnu_debugaltlink.dwo",
                                        ".zgnu_debugaltlink", ".zgnu_debugaltlink.dwo"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (elf_file_section(file, names[i], NULL))
            return true;
    return false;
}

struct elf_file *debug_file_from_minidebuginfo(const struct elf_file *main)
{
#if HAS_LZMA
    struct str packed = elf_file_section_bytes(main, ".gnu_debugdata", NULL);
    SCOPED_BUFFER(image);
    lzma_ret result = LZMA_BUF_ERROR;
    for (size_t room = 16 * packed.len;
         room && room <= MINIDEBUGINFO_LIMIT && result == LZMA_BUF_ERROR; room *= 4) {
        uint64_t memory_limit = MINIDEBUGINFO_LIMIT;
        size_t consumed = 0;
        result = lzma_stream_buffer_decode(
            &memory_limit, 0, NULL, (const uint8_t *)packed.ptr, &consumed, packed.len,
            (uint8_t *)buffer_reserve(&image, room), &image.len, room);
    }
    int fd = result == LZMA_OK ? memfd_create("minidebuginfo", MFD_CLOEXEC) : -1;
    if (fd >= 0 && !file_write_all(fd, buffer_str(&image)))
        file_close(&fd);
    return elf_file_open(fd);
#else
    (void)main;
    return NULL;
#endif
}

/* libdw inflates every section it knows when it opens a file, but passes over an empty one. */
static void hide_section(struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, name, &header);
    if (section && header.sh_flags & SHF_COMPRESSED) {
        header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section, &header);
    }
}

Dwarf *debug_file_open_dwarf(struct elf_file *file, enum dwarf_need need)
{
    static const struct {
        const char *name;
        unsigned needed_for;
    } sections[] = {
        {".debug_info", 1 << DWARF_FOR_INLINES | 1 << DWARF_FOR_LINES},
        {".debug_abbrev", 1 << DWARF_FOR_INLINES | 1 << DWARF_FOR_LINES},
        {".debug_str", 1 << DWARF_FOR_INLINES | 1 << DWARF_FOR_LINES},
        {".debug_line", 1 << DWARF_FOR_LINES},
        {".debug_frame", 1 << DWARF_FOR_FRAMES},
        {".debug_loc", 0},
        {".debug_loclists", 0},
        {".debug_macro", 0},
        {".debug_macinfo", 0},
        {".debug_pubnames", 0},
    };
    bool for_frames = need == DWARF_FOR_FRAMES;
    if (!file || !(elf_file_section(file, for_frames ? ".debug_frame" : ".debug_info", NULL) ||
                   elf_file_section(file, for_frames ? ".zdebug_frame" : ".zdebug_info", NULL)))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (sections[i].needed_for >> need & 1)
            elf_file_inflate_section(file, sections[i].name);
        else
            hide_section(file, sections[i].name);
    }
    return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}
