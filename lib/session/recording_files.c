#include "session/recording_files.h"

#include "perfdata/format.h"
#include "session/describe.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* With no boot id to go by, files whose clocks started further apart are of different boots. */
#define SAME_BOOT_SLACK_NS (10 * NS_PER_S)
#define BEING_FINISHED ".part" /* follows the timestamp until then */
#define GONE "%s: passed over, as it has been rotated away"
enum {
    TIMESTAMP_DIGITS = 16 /* of --switch-output, as in perf.data.2026030114300525 */
};

void recording_files_note_damage(struct recording_files *files, const struct error *damage)
{
    if (files->damaged_count++)
        notice(files->notices, "%s", damage->message);
    else
        files->damage = *damage;
}

bool recording_files_check(const struct recording_files *files, struct error *error)
{
    size_t count = files->damaged_count;
    if (count == 1)
        *error = files->damage;
    else if (count)
        error_set(error, 0, "%s; %zu files in all cannot be read to their end",
                  files->damage.message, count);
    return !count;
}

void extent_add_summary(struct extent *extent, const struct time_base *base,
                        const struct recording_summary *summary)
{
    if (summary->has_samples) {
        extent_add(extent, base, summary->span.start_ns);
        extent_add(extent, base, summary->span.end_ns);
    }
}

struct str recording_series_of(const char *path)
{
    struct str name = str_from(path);
    uint64_t timestamp;
    str_drop(&name, STR(BEING_FINISHED));
    if (name.len <= TIMESTAMP_DIGITS)
        return STR("");
    struct str stem = str_head(name, name.len - TIMESTAMP_DIGITS);
    return str_to_decimal(str_skip(name, stem.len), &timestamp) && str_drop(&stem, STR("."))
               ? stem
               : STR("");
}

/* Whether a recorder may have deleted or renamed it. Any other missing file is a mistake. */
static bool is_rotated(const char *path, char *const *paths, size_t count)
{
    for (size_t i = 0; *path && i < count; i++)
        if (str_equal(recording_series_of(paths[i]), str_from(path)))
            return true;
    return recording_series_of(path).len;
}

static const char *keep_text(struct recording_files *files, const char *text)
{
    return text ? intern_text(&files->strings, str_from(text)).ptr : NULL;
}

static void describe_file(struct recording_files *files, struct recording_file *file,
                          const struct metadata *metadata)
{
    struct stream_info *info = &file->info;
    file->event_width = describe_recording(info, metadata);
    const char **texts[] = {&info->command, &info->hostname, &info->os_release, &info->arch};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = keep_text(files, *texts[i]);
    array_each (event, &info->events)
        event->name = keep_text(files, event->name);
    file->boot_id = keep_text(files, metadata->boot_id);
    file->base.clock = metadata->clock;
}

static bool survey(struct recording_files *files, struct recording_file *file, struct error *error)
{
    struct input *input = &file->input;
    if (!input_keep(input, error) || !input_peek(input, PIPE_HEADER_SIZE, error))
        return false;
    if (!str_starts(buffer_str(&input->pending), STR(PERFDATA_MAGIC)))
        return fail(error,
                    "%s: this is not a recording; only those can be given together, and samples "
                    "text is joined with cat",
                    input->name);
    struct perfdata_reader *reader = perfdata_reader_create(input, file->folder, NULL, error);
    if (!reader)
        return false;
    describe_file(files, file, perfdata_reader_metadata(reader));
    file->summary = recording_summarize(reader);
    /* Otherwise any damage is found if and when its samples are wanted. */
    bool ok = file->summary.has_samples || perfdata_reader_report(reader, error);
    perfdata_reader_destroy(reader);
    input_rewind(input, 0);
    return ok;
}

/* Half of the descriptors are left for the programs and libraries that are read. */
static bool can_stay_open(const struct input *input)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)input->fd < limit.rlim_cur / 2;
}

static bool is_same_inode(const struct file_stamp *a, const struct file_stamp *b)
{
    return a->device == b->device && a->inode == b->inode;
}

static bool is_listed(const struct recording_files *files, const struct recording_file *file)
{
    array_each (other, &files->list)
        if (is_same_inode(&other->stamp, &file->stamp)) {
            notice(files->notices, "%s: given more than once, and read once", file->path);
            return true;
        }
    return false;
}

static void file_deinit(struct recording_file *file)
{
    input_close(&file->input);
    stream_info_deinit(&file->info);
}

/* A file that was being finished when it was listed may have its final name by now. */
static bool open_file(struct recording_files *files, struct recording_file *file,
                      struct error *error)
{
    struct str name = str_from(file->path);
    if (input_open(&file->input, file->path, error))
        return true;
    if (error->errnum != ENOENT || !str_drop(&name, STR(BEING_FINISHED)) ||
        !recording_series_of(file->path).len)
        return false;
    file->path = intern_text(&files->strings, name).ptr;
    return input_open(&file->input, file->path, error);
}

static void add_file(struct recording_files *files, const char *path, bool may_be_gone)
{
    struct recording_file file = {.path = path};
    struct error error;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        SCOPED_BUFFER(data);
        buffer_printf(&data, "%s/data", path);
        file.folder = path;
        file.path = keep_text(files, buffer_cstr(&data));
    }
    bool ok = open_file(files, &file, &error) && file_stamp_read(file.input.fd, &file.stamp) &&
              input_peek(&file.input, 1, &error);
    bool can_reopen = file.input.mappable && strcmp(path, "-") != 0;
    if (!ok && error.errnum == ENOENT && may_be_gone) {
        notice(files->notices, GONE, path);
    } else if (ok && !file.input.pending.len) {
        notice(files->notices, "%s: passed over, as it is empty", path);
    } else if (!ok || !survey(files, &file, &error)) {
        recording_files_note_damage(files, &error);
    } else if (!is_listed(files, &file)) {
        if (can_reopen && !can_stay_open(&file.input))
            input_close(&file.input);
        array_push(&files->list, file);
        return;
    }
    file_deinit(&file);
}

/* Of files that start together, the one that goes on longest is first. */
static int earliest_first(const void *left, const void *right)
{
    const struct recording_file *a = left;
    const struct recording_file *b = right;
    int order = THREE_WAY(a->summary.span.start_ns + a->base.shift_ns,
                          b->summary.span.start_ns + b->base.shift_ns);
    order = order ? order : THREE_WAY(b->summary.span.end_ns, a->summary.span.end_ns);
    order = order ? order : THREE_WAY(b->stamp.size, a->stamp.size);
    return order ? order : strcmp(a->path, b->path);
}

static bool may_share_boot(const struct recording_file *a, const struct recording_file *b)
{
    if (a->boot_id && b->boot_id)
        return a->boot_id == b->boot_id;
    if (a->info.hostname && b->info.hostname &&
        (a->info.hostname != b->info.hostname || a->info.os_release != b->info.os_release))
        return false;
    return !a->base.clock.wall_ns || !b->base.clock.wall_ns ||
           clocks_agree(a->base.clock, b->base.clock, SAME_BOOT_SLACK_NS);
}

/*
 * Puts each file in the boot of the nearest one before it that fits. A boot is known by its first
 * file with a time of day, or else by its first. Returns the number of boots.
 */
static size_t find_boots(struct recording_files *files)
{
    ARRAY(struct recording_file *) boots = {0};
    array_each (file, &files->list) {
        struct recording_file *before = file;
        while (before > files->list.items && !may_share_boot(file, boots.items[before[-1].boot]))
            before--;
        file->boot = before > files->list.items ? before[-1].boot : boots.count;
        if (file->boot == boots.count)
            array_push(&boots, file);
        else if (file->base.clock.wall_ns && !boots.items[file->boot]->base.clock.wall_ns)
            boots.items[file->boot] = file;
    }
    size_t count = boots.count;
    files->has_common_clock = true;
    for (size_t i = 0; count > 1 && i < files->list.count; i++) {
        struct recording_file *file = &files->list.items[i];
        struct clock_reference clock = boots.items[file->boot]->base.clock;
        file->base.shift_ns = clock_to_wall_ns(clock, 0);
        files->has_common_clock &= clock.wall_ns != 0;
    }
    array_deinit(&boots);
    return count;
}

/* The copy may have been made while the original was still growing. */
static bool is_copy(const struct recording_file *file, const struct recording_file *original)
{
    return file->summary.has_samples && file->summary.span.start_ns &&
           file->summary.span.start_ns == original->summary.span.start_ns &&
           file->boot == original->boot && file->info.command == original->info.command &&
           file->base.clock.wall_ns == original->base.clock.wall_ns;
}

static void drop_copies(struct recording_files *files)
{
    size_t kept = 0;
    array_each (file, &files->list) {
        const struct recording_file *before = kept ? &files->list.items[kept - 1] : NULL;
        if (before && is_copy(file, before)) {
            notice(files->notices, "%s: passed over, as it is a copy of %s", file->path,
                   before->path);
            file_deinit(file);
        } else {
            files->list.items[kept++] = *file;
        }
    }
    files->list.count = kept;
}

bool recording_files_open(struct recording_files *files, char *const *paths, size_t count,
                          struct error *error)
{
    for (size_t i = 0; i < count; i++)
        add_file(files, paths[i], is_rotated(paths[i], paths, count));
    if (!files->list.count)
        return recording_files_check(files, error) && fail(error, "none of the files can be read");
    array_sort(&files->list, earliest_first);
    if (find_boots(files) > 1)
        array_sort(&files->list, earliest_first);
    drop_copies(files);
    array_each (file, &files->list)
        extent_add_summary(&files->extent, &file->base, &file->summary);
    return true;
}

bool recording_files_reopen(struct recording_files *files, struct recording_file *file)
{
    struct error error;
    if (file->input.fd >= 0) {
        input_rewind(&file->input, 0);
        return true;
    }
    if (open_file(files, file, &error))
        return true;
    if (error.errnum == ENOENT)
        notice(files->notices, GONE, file->path);
    else
        recording_files_note_damage(files, &error);
    return false;
}

void recording_files_deinit(struct recording_files *files)
{
    array_each (file, &files->list)
        file_deinit(file);
    array_deinit(&files->list);
    interner_deinit(&files->strings);
}
