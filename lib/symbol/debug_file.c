#include "symbol/debug_file.h"

#include "base/file.h"
#include "symbol/download.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <lzma.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define MINIDEBUGINFO_LIMIT (256 * MIB)

struct wanted {
    struct build_id id;
    const char *link; /* the name in .gnu_debuglink, or NULL */
    uint32_t crc;
    bool may_download;
};

static struct elf_file *accept_if_matching(int fd, const struct wanted *wanted)
{
    struct elf_file *file = elf_file_open(fd);
    if (!file)
        return NULL;
    struct build_id id = elf_file_build_id(file);
    struct str bytes = elf_file_bytes(file);
    bool matches = wanted->id.len
                       ? build_id_equal(&id, &wanted->id)
                       : lzma_crc32((const uint8_t *)bytes.ptr, bytes.len, 0) == wanted->crc;
    /* The link may have the object's own name, and lead back to it. */
    if (matches &&
        (elf_file_section(file, ".symtab", NULL) || elf_file_section(file, ".debug_info", NULL)))
        return file;
    elf_file_close(file);
    return NULL;
}

static struct elf_file *find_under(const char *root, struct str path, const struct wanted *wanted)
{
    static const char *const layouts[] = {"%s%.*s%s", "%s%.*s.debug/%s", "%s/usr/lib/debug%.*s%s"};
    struct elf_file *file =
        accept_if_matching(search_build_id_folder(root, &wanted->id, ".debug"), wanted);
    struct str folder = str_head(path, path.len - str_basename(path).len);
    for (size_t i = 0; !file && wanted->link && i < COUNT_OF(layouts); i++)
        file = accept_if_matching(search_open(layouts[i], root, STR_ARG(folder), wanted->link),
                                  wanted);
    if (!file && wanted->id.len)
        file = accept_if_matching(search_open("%s/usr/lib/debug%.*s.debug", root, STR_ARG(path)),
                                  wanted);
    return file;
}

typedef struct elf_file *finder(const char *root, struct str path, const struct wanted *wanted);

/* Looks under --symfs, the process's own root and ours, and then on the servers. */
static struct elf_file *find_anywhere(const struct object *object, const struct search *search,
                                      finder *find, struct str path, const struct wanted *wanted)
{
    char namespace_root[sizeof "/proc/self/fd/-2147483648"];
    snprintf(namespace_root, sizeof namespace_root, "/proc/self/fd/%d", object->root_fd);
    const char *roots[] = {search->symfs, object->root_fd >= 0 ? namespace_root : NULL, ""};
    struct elf_file *file = NULL;
    for (size_t i = 0; !file && i < COUNT_OF(roots); i++)
        if (roots[i])
            file = find(roots[i], path, wanted);
    if (!file)
        file = accept_if_matching(search_perf_cache(search, &wanted->id, "debug"), wanted);
    if (!file && wanted->may_download)
        file = accept_if_matching(download_file(&wanted->id, DOWNLOAD_DEBUG_FILE, search->notices),
                                  wanted);
    return file;
}

struct elf_file *debug_file_find(const struct object *object, const struct elf_file *main,
                                 const struct search *search, bool may_download)
{
    struct wanted wanted = {.id = main ? elf_file_build_id(main) : object->identity.build_id,
                            .may_download = may_download};
    if (main)
        wanted.link = dwelf_elf_gnu_debuglink(main->elf, &wanted.crc);
    if (!wanted.id.len && !wanted.link)
        return NULL;
    return find_anywhere(object, search, find_under, object_plain_path(object), &wanted);
}

static struct elf_file *find_shared_under(const char *root, struct str path,
                                          const struct wanted *wanted)
{
    struct elf_file *file = accept_if_matching(search_open("%s%.*s", root, STR_ARG(path)), wanted);
    return file ? file
                : accept_if_matching(search_build_id_folder(root, &wanted->id, ".debug"), wanted);
}

struct elf_file *debug_file_find_shared(const struct object *object, const struct debug_link *link,
                                        const struct search *search, bool may_download)
{
    SCOPED_BUFFER(path);
    if (link->path[0] != '/') {
        char descriptor[sizeof "/proc/self/fd/-2147483648"];
        snprintf(descriptor, sizeof descriptor, "/proc/self/fd/%d", link->source->fd);
        ssize_t len = readlink(descriptor, buffer_reserve(&path, PATH_MAX), PATH_MAX);
        path.len = len > 0 ? (size_t)len : 0;
        path.len -= str_basename(buffer_str(&path)).len;
    }
    buffer_add_text(&path, link->path);
    struct wanted wanted = {.id = link->id, .may_download = may_download};
    return find_anywhere(object, search, find_shared_under, buffer_str(&path), &wanted);
}

struct elf_file *debug_file_from_minidebuginfo(const struct elf_file *main)
{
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
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (!(sections[i].needed_for >> need & 1))
            hide_section(file, sections[i].name);
    return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}
