#include "symbol/object.h"

#include "base/file.h"
#include "base/table.h"

#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

/* It has the ELF header, the sizes of the segments, and as a rule the build id. */
#define FIRST_PAGE_SIZE (4 * KIB)

struct object *object_create(enum object_kind kind, struct str path)
{
    struct object *object = memory_new(struct object);
    object->references = 1;
    object->kind = kind;
    object->path = str_dup(path);
    return object;
}

struct object *object_hold(struct object *object)
{
    if (object)
        object->references++;
    return object;
}

static void destroy_part(struct object_part *part)
{
    if (part)
        part->destroy(part);
}

void object_release(struct object *object)
{
    while (object && --object->references == 0) {
        struct object *parent = object->parent;
        destroy_part(object->places);
        for (size_t reader = 0; reader < OBJECT_READERS; reader++) {
            destroy_part(object->parts[reader]);
            elf_file_close(object->files[reader]);
        }
        destroy_part(object->jit_files);
        destroy_part(object->interpreter);
        destroy_part(object->vm_build);
        destroy_part(object->interpreted_places);
        pe_file_unmap(object->pe);
        root_release(object->root);
        free(object->anchor_symbol);
        free(object->path);
        free(object);
        object = parent;
    }
}

struct str object_plain_path(const struct object *object)
{
    struct str path = str_from(object->path);
    str_drop(&path, STR(" (deleted)"));
    return path;
}

/* Several places are tried for one object, and that a place is empty says the least. */
static bool fail_as(struct object *object, enum object_state state)
{
    if (state > object->state)
        object->state = state;
    return false;
}

static enum object_state state_for_errno(int errnum)
{
    if (errnum == EMFILE || errnum == ENFILE)
        return OBJECT_NO_DESCRIPTOR;
    return errnum == EACCES ? OBJECT_FORBIDDEN : OBJECT_MISSING;
}

static void note_first_page(struct object *object, struct str bytes)
{
    object->first_page = str_head(bytes, FIRST_PAGE_SIZE);
    object->first_page_hash = hash_str(object->first_page);
}

static bool fail_as_not_elf(struct object *object, int fd)
{
    if (!object->pe)
        object->pe = pe_file_map(fd);
    if (object->pe)
        note_first_page(object, object->pe->bytes);
    object->state = OBJECT_NOT_ELF;
    return false;
}

bool object_try_file(struct object *object, int fd, bool is_same_file)
{
    SCOPED_FD owned = fd;
    if (owned < 0)
        return fail_as(object, state_for_errno(errno));
    const struct build_id *wanted = &object->identity.build_id;
    if (!wanted->len && !is_same_file)
        return fail_as(object, OBJECT_MISMATCHED);
    struct elf_file *file = elf_file_map(owned);
    if (!file)
        return wanted->len ? fail_as(object, OBJECT_MISMATCHED) : fail_as_not_elf(object, owned);
    struct build_id id = elf_file_build_id(file);
    struct elf_file *twin =
        !wanted->len || build_id_equal(&id, wanted) ? elf_file_map(owned) : NULL;
    if (!twin) {
        elf_file_close(file);
        return fail_as(object, OBJECT_MISMATCHED);
    }
    pe_file_unmap(object->pe);
    object->pe = NULL;
    object->files[FOR_UNWINDING] = file;
    object->files[FOR_NAMING] = twin;
    note_first_page(object, elf_file_bytes(file));
    object->identity.build_id = id;
    object->state = OBJECT_OPEN;
    return true;
}

bool object_use_copy(struct object *object, int fd)
{
    size_t size = object->files[FOR_NAMING]->stamp.size;
    SCOPED_FD copy = memfd_create("object", MFD_CLOEXEC);
    if (copy < 0 || sendfile(copy, fd, &(off_t){0}, size) != (ssize_t)size)
        return false;
    struct elf_file *copies[OBJECT_READERS] = {elf_file_map(copy), elf_file_map(copy)};
    object->is_copy = copies[FOR_UNWINDING] && copies[FOR_NAMING];
    for (size_t reader = 0; reader < OBJECT_READERS; reader++) {
        if (object->is_copy) {
            struct elf_file *original = object->files[reader], *kept = copies[reader];
            char *unwanted = kept->location;
            kept->location = original->location;
            kept->stamp = original->stamp;
            original->location = unwanted;
            object->files[reader] = kept;
            copies[reader] = original;
        }
        elf_file_close(copies[reader]);
    }
    object->first_page = str_head(elf_file_bytes(object->files[FOR_UNWINDING]), FIRST_PAGE_SIZE);
    return object->is_copy;
}

bool object_has_inode_of(const struct object *object, int fd)
{
    const struct object_identity *wanted = &object->identity;
    struct file_stamp stamp;
    /* overlayfs puts its layer in the high bits, and ext4 reuses a number at once. */
    long generation = 0;
    return file_stamp_read(fd, &stamp) && (uint32_t)stamp.inode == (uint32_t)wanted->inode &&
           (!wanted->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) < 0 ||
            (uint32_t)generation == (uint32_t)wanted->generation);
}

uint64_t object_version(const struct object *object)
{
    const struct elf_file *file = object->files[FOR_NAMING];
    if (!file || object->identity.build_id.len)
        return 0;
    const uint64_t numbers[] = {file->stamp.size, file->stamp.modified_ns};
    return hash_continue(object->first_page_hash, numbers, sizeof numbers);
}

static bool differs_from_when_opened(const struct object *object)
{
    if (hash_str(object->first_page) != object->first_page_hash)
        return true;
    if (object->identity.build_id.len || object->is_copy || object->pe)
        return false;
    /* Without a build id in it, two builds can have the same first page. */
    const struct elf_file *file = object->files[FOR_UNWINDING];
    SCOPED_FD found = root_find(object->root, file->location);
    struct file_stamp now;
    return file_stamp_read(found, &now) && now.device == file->stamp.device &&
           now.inode == file->stamp.inode && !file_stamp_equal(&now, &file->stamp);
}

/* For good, as its readers may have drawn conclusions from what the file held meanwhile. */
bool object_has_changed(struct object *object)
{
    if (object->first_page.len && !object->has_changed && differs_from_when_opened(object))
        object->has_changed = true;
    return object->has_changed;
}
