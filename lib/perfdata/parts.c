#include "perfdata/parts.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "perfdata/annex.h"
#include "perfdata/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define RELEASE_STEP (32 * MIB)
#define FLUSH_PATIENCE_NS NS_PER_S

static bool map_file(struct recording_parts *parts, int fd, const char *name, struct str *bytes,
                     struct error *error)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno(error, errno, "%s: cannot read", name);
    *bytes = STR("");
    if (!status.st_size)
        return true;
    const char *memory = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (memory == MAP_FAILED)
        return fail_errno(error, errno, "%s: cannot read", name);
    *bytes = (struct str){memory, (size_t)status.st_size};
    array_push(&parts->mappings, *bytes);
    return true;
}

/* The file form ends with its feature sections, which are needed first. So a pipe is copied. */
static bool map_copy_of_pipe(struct recording_parts *parts, struct input *input, struct str *bytes,
                             struct error *error)
{
    SCOPED_FD fd = input_copy_rest(input, error);
    return fd >= 0 && map_file(parts, fd, input->name, bytes, error);
}

static bool find_section(struct str file, struct file_section section, struct str *bytes)
{
    *bytes = str_head(str_skip(file, section.offset), section.size);
    return section.offset <= file.len && bytes->len == section.size;
}

static bool fail_damaged(struct error *error, const char *name, uint64_t offset, const char *fault)
{
    source_describe_damage(error, name, offset, fault);
    return false;
}

static void note_damage(struct recording_parts *parts, const char *name, uint64_t offset,
                        const char *fault)
{
    if (!parts->has_damage)
        source_describe_damage(&parts->damage, name, offset, fault);
    parts->has_damage = true;
}

static bool read_attrs(struct str file, const struct file_header *header, const char *name,
                       struct metadata *metadata, struct error *error)
{
    struct str entries;
    if (header->attr_entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) ||
        !header->attrs.size || header->attrs.size % header->attr_entry_size)
        return fail_damaged(error, name, offsetof(struct file_header, attr_entry_size),
                            "the header describes no events");
    if (!find_section(file, header->attrs, &entries))
        return fail_damaged(error, name, file.len, "it ends before its events are described");
    /* The id lists of a sound file do not overlap, so together they are smaller than the file. */
    size_t id_bytes = 0;
    for (struct cursor cursor = cursor_over(entries); cursor.rest.len;) {
        uint64_t offset = (uint64_t)(cursor.rest.ptr - file.ptr);
        struct str attr =
            cursor_bytes(&cursor, header->attr_entry_size - sizeof(struct file_section));
        struct file_section section;
        struct str ids;
        cursor_copy(&cursor, &section, sizeof section);
        if (!find_section(file, section, &ids) || (id_bytes += ids.len) > file.len ||
            !metadata_add_event(metadata, attr, ids))
            return fail_damaged(error, name, offset, "an event's ids lie outside the file");
    }
    return true;
}

static bool has_feature(const struct file_header *header, unsigned feature)
{
    return header->features[feature / 64] >> feature % 64 & 1;
}

static bool is_of_prec(const struct metadata *metadata)
{
    return metadata->version && str_starts(str_from(metadata->version), STR(PREC_VERSION_PREFIX));
}

static void read_features(struct recording_parts *parts, struct str file,
                          const struct file_header *header, const char *name,
                          struct metadata *metadata)
{
    struct cursor table =
        cursor_over(str_skip(str_skip(file, header->data.offset), header->data.size));
    for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
        struct file_section section;
        struct str bytes;
        if (!has_feature(header, feature))
            continue;
        cursor_copy(&table, &section, sizeof section);
        if (table.overrun || !find_section(file, section, &bytes))
            note_damage(parts, name, file.len,
                        "it ends before all the features that follow its records");
        else if (!metadata_add_feature(metadata, feature, bytes))
            note_damage(parts, name, section.offset, "a feature section makes no sense");
    }
    parts->is_unfinished = is_of_prec(metadata) && !has_feature(header, FEATURE_SAMPLE_TIME);
}

static bool open_thread_files(struct recording_parts *parts, const char *folder,
                              struct error *error)
{
    SCOPED_NAMES(files);
    file_list(AT_FDCWD, "data.[0-9]*", &files, "%s", folder);
    array_each (file, &files) {
        struct buffer path = {0};
        buffer_printf(&path, "%s/%s", folder, *file);
        array_push(&parts->paths, buffer_cstr(&path));
        SCOPED_FD fd = file_open_regular(path.bytes);
        struct source source = {.name = path.bytes};
        if (!map_file(parts, fd, path.bytes, &source.mapped, error))
            return false;
        array_push(&parts->sources, source);
    }
    return true;
}

static bool open_file_form(struct recording_parts *parts, struct str file, const char *name,
                           const char *folder, struct metadata *metadata, struct error *error)
{
    struct file_header header = {0};
    /* The oldest header has no feature bits. */
    uint64_t size = bytes_u64_at(file, 1);
    if (size != sizeof header && size != offsetof(struct file_header, features) &&
        file.len >= PIPE_HEADER_SIZE)
        return fail_damaged(error, name, offsetof(struct file_header, size),
                            "the header has an impossible size");
    if (file.len < size || file.len < PIPE_HEADER_SIZE)
        return fail_damaged(error, name, file.len, "it ends inside its header");
    memcpy(&header, file.ptr, size);
    if (!read_attrs(file, &header, name, metadata, error))
        return false;
    if (has_feature(&header, FEATURE_DIRECTORY) && !folder)
        return fail(error,
                    "%s: this is one part of a recording made with --threads; give its folder",
                    name);

    struct source source = {.name = name, .offset = header.data.offset};
    parts->is_unfinished = header.data.size == 0;
    if (parts->is_unfinished)
        source.mapped = str_skip(file, header.data.offset);
    else if (find_section(file, header.data, &source.mapped))
        read_features(parts, file, &header, name, metadata);
    else
        note_damage(parts, name, file.len, "it ends before all its records");
    array_push(&parts->sources, source);
    if (!metadata->version || is_of_prec(metadata))
        parts->of_prec = source;
    return !folder || open_thread_files(parts, folder, error);
}

static bool open_any_form(struct recording_parts *parts, struct input *input, const char *folder,
                          struct metadata *metadata, struct error *error)
{
    if (!input_peek(input, PIPE_HEADER_SIZE, error))
        return false;
    struct str file = buffer_str(&input->pending);
    if (str_starts(file, STR("2ELIFREP")))
        return fail(error,
                    "%s: this recording is big-endian, which is not supported; print it with perf "
                    "script on a machine of that byte order",
                    input->name);
    parts->is_pipe_form = bytes_u64_at(file, 1) == PIPE_HEADER_SIZE;
    struct source stream = {.name = input->name, .offset = PIPE_HEADER_SIZE};
    if (parts->is_pipe_form && !input->mappable) {
        stream.pipe = input;
        stream.pipe_used = PIPE_HEADER_SIZE;
        array_push(&parts->sources, stream);
        return true;
    }
    if (!(input->mappable ? map_file(parts, input->fd, input->name, &file, error)
                          : map_copy_of_pipe(parts, input, &file, error)))
        return false;
    if (!parts->is_pipe_form)
        return open_file_form(parts, file, input->name, folder, metadata, error);
    stream.mapped = str_skip(file, PIPE_HEADER_SIZE);
    array_push(&parts->sources, stream);
    return true;
}

static struct file_header read_header(const struct input *input)
{
    struct file_header header = {0};
    return input->mappable && pread(input->fd, &header, sizeof header, 0) == sizeof header
               ? header
               : (struct file_header){0};
}

/*
 * Each flush of prec's overwrites the table of features, and meanwhile the header gives the data a
 * size of 0. perf's header does so all along, and so does that of a prec that was killed just then.
 */
static bool met_flush(const struct input *input, const struct file_header *before,
                      const struct metadata *metadata)
{
    struct file_header after = read_header(input);
    if (memcmp(before, &after, sizeof after) != 0)
        return true;
    struct stat status;
    bool is_precs = metadata->events.events.count &&
                    metadata->events.events.items[0]->attr.sample_max_stack == UINT16_MAX;
    return after.size == sizeof after && !after.data.size && is_precs &&
           fstat(input->fd, &status) == 0 && status.st_nlink &&
           clock_ns_of(status.st_mtim) + FLUSH_PATIENCE_NS > clock_read_ns(CLOCK_REALTIME);
}

bool recording_parts_open(struct recording_parts *parts, struct input *input, const char *folder,
                          struct metadata *metadata, struct error *error)
{
    for (uint64_t slept_ns = 0;; slept_ns += NS_PER_MS) {
        struct file_header header = read_header(input);
        bool ok = open_any_form(parts, input, folder, metadata, error);
        if (!met_flush(input, &header, metadata) || slept_ns >= FLUSH_PATIENCE_NS)
            return ok;
        recording_parts_deinit(parts);
        metadata_deinit(metadata);
        *parts = (struct recording_parts){0};
        *metadata = (struct metadata){0};
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    }
}

struct stored_names *recording_parts_load_names(struct recording_parts *parts)
{
    const struct source *source = &parts->of_prec;
    SCOPED_BUFFER(annex);
    const char *damage = annex_collect(&annex, source->mapped);
    if (damage)
        note_damage(parts, source->name, source->offset + (uint64_t)(damage - source->mapped.ptr),
                    "the names that it stores from there on cannot be read");
    bool is_damaged;
    struct stored_names *names = stored_names_create(buffer_str(&annex), &is_damaged);
    if (is_damaged)
        note_damage(parts, source->name, source->offset, "some of its stored names make no sense");
    return names;
}

void recording_parts_release_below(struct recording_parts *parts, const char *in_use)
{
    struct str *mapping = parts->mappings.items;
    size_t size = (size_t)(in_use - mapping->ptr) / RELEASE_STEP * RELEASE_STEP;
    if (size && paging_unmap(&parts->paging, str_head(*mapping, size)))
        *mapping = str_skip(*mapping, size);
}

void recording_parts_deinit(struct recording_parts *parts)
{
    array_each (source, &parts->sources)
        source_deinit(source);
    array_each (mapping, &parts->mappings)
        munmap((char *)mapping->ptr, mapping->len);
    crew_destroy(parts->paging.crew);
    array_deinit(&parts->sources);
    array_deinit(&parts->mappings);
    file_names_deinit(&parts->paths);
}
