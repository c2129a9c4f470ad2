#include "perfdata/series.h"

#include "base/clock.h"
#include "base/destination.h"
#include "base/file.h"
#include "perfdata/format.h"
#include "perfdata/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define PART_SUFFIX ".part"
/* perf's timestamp is the local time, to a hundredth of a second. */
#define TIMESTAMP_EXAMPLE "2026122706015899"
#define TIMESTAMP_UNIT_NS (10 * NS_PER_MS)
enum {
    MOST_OPEN_FILES = 16
};

struct open_file {
    struct perfdata_writer *writer;
    struct stat status;
    char *final_name; /* NULL while it is in progress */
};

struct perfdata_series {
    struct series_options options;
    struct destination *destination;
    /* A ring. File number `finished` is the oldest, and `seams` is the one in progress. */
    struct open_file files[MOST_OPEN_FILES];
    atomic_size_t finished, seams;
    uint64_t named_ns; /* the time in the latest name */
    file_names kept;   /* oldest first; empty if there is no limit */
};

static struct open_file *file_number(struct perfdata_series *series, size_t number)
{
    return &series->files[number % MOST_OPEN_FILES];
}

static bool check(const struct destination *destination, struct error *error)
{
    const char *path = destination->given_path;
    if (destination->kind != DESTINATION_FILE)
        return fail(error, "%s: --switch-output renames its files; give -o a file's name", path);
    if (strlen(destination->name) + strlen("." TIMESTAMP_EXAMPLE PART_SUFFIX) > NAME_MAX)
        return fail(error, "%s: the name leaves no room for a timestamp; choose a shorter one",
                    path);
    SCOPED_FD fd = file_reopen_regular(destination->entry);
    if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return fail(error, "%s: another process is recording to it; choose another name", path);
    return true;
}

bool perfdata_series_check(const char *path, struct error *error)
{
    struct destination *destination = destination_find(path, error);
    bool ok = destination && check(destination, error);
    destination_destroy(destination);
    return ok;
}

static bool find_file(const struct perfdata_series *series, const char *name, struct stat *status)
{
    return fstatat(series->destination->folder, name, status, AT_SYMLINK_NOFOLLOW) == 0;
}

static const char *part_name(struct buffer *out, const char *final_name)
{
    out->len = 0;
    buffer_printf(out, "%s" PART_SUFFIX, final_name);
    return buffer_cstr(out);
}

/* The first name from that time on that is free. The caller frees it. */
static char *choose_name(struct perfdata_series *series, uint64_t wall_ns)
{
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(part);
    /* The latest name is taken even if its file has been deleted. A clock set back is believed. */
    if (wall_ns < series->named_ns + TIMESTAMP_UNIT_NS && wall_ns + NS_PER_S > series->named_ns)
        wall_ns = series->named_ns + TIMESTAMP_UNIT_NS;
    for (struct stat status;; wall_ns += TIMESTAMP_UNIT_NS) {
        series->named_ns = wall_ns;
        struct tm local = {0};
        char seconds[sizeof TIMESTAMP_EXAMPLE];
        localtime_r(&(time_t){(time_t)(wall_ns / NS_PER_S)}, &local);
        strftime(seconds, sizeof seconds, "%Y%m%d%H%M%S", &local);
        name.len = 0;
        buffer_printf(&name, "%s.%s%02u", series->destination->name, seconds,
                      (unsigned)(wall_ns % NS_PER_S / TIMESTAMP_UNIT_NS));
        /* In this order, since the other thread may rename the one to the other meanwhile. */
        if (!find_file(series, part_name(&part, buffer_cstr(&name)), &status) &&
            !find_file(series, buffer_cstr(&name), &status))
            return str_dup(buffer_str(&name));
    }
}

/* A file that someone has taken away is no failure. */
static bool rename_file(const struct perfdata_series *series, const char *from, const char *to,
                        struct error *error)
{
    int folder = series->destination->folder;
    return renameat(folder, from, folder, to) == 0 || errno == ENOENT ||
           fail_errno(error, errno, "%s: cannot rename %s to %s", series->options.file.path, from,
                      to);
}

static void keep(struct perfdata_series *series, const char *name)
{
    file_names *kept = &series->kept;
    if (!series->options.most_files || !find_file(series, name, &(struct stat){0}))
        return;
    array_push(kept, memory_strdup(name));
    if (kept->count <= series->options.most_files)
        return;
    if (unlinkat(series->destination->folder, kept->items[0], 0) < 0 && errno != ENOENT)
        notice(series->options.notices, "%s: cannot delete %s: %s", series->options.file.path,
               kept->items[0], strerror(errno));
    free(kept->items[0]);
    memmove(kept->items, kept->items + 1, --kept->count * sizeof *kept->items);
}

/* Whether the name is NAME.TIMESTAMP, with or without the suffix. */
static bool is_of_series(const struct perfdata_series *series, struct str name)
{
    uint64_t timestamp;
    str_drop(&name, STR(PART_SUFFIX));
    return str_take(&name, str_from(series->destination->name)) && str_take(&name, STR(".")) &&
           name.len == strlen(TIMESTAMP_EXAMPLE) && str_to_decimal(name, &timestamp);
}

static bool is_unfinished_recording(const struct destination *destination)
{
    struct file_header header;
    SCOPED_FD fd = file_reopen_regular(destination->entry);
    return fd >= 0 && read(fd, &header, sizeof header) == sizeof header &&
           memcmp(header.magic, PERFDATA_MAGIC, sizeof header.magic) == 0 &&
           header.size == sizeof header && !(header.features[0] >> FEATURE_SAMPLE_TIME & 1);
}

/* If it was left in progress. Anything else there is kept as PATH.old, as without rotation. */
static bool rename_interrupted_file(struct perfdata_series *series, struct error *error)
{
    struct destination *destination = series->destination;
    if (!is_unfinished_recording(destination))
        return true;
    char *name = choose_name(series, clock_ns_of(destination->status.st_mtim));
    bool ok = rename_file(series, destination->name, name, error);
    free(name);
    destination->exists = false;
    return ok;
}

struct earlier_file {
    uint64_t modified_ns;
    char *name;
};

/* By time first, as the local time in the names may go backwards. */
static int compare_ages(const void *a, const void *b)
{
    const struct earlier_file *first = a, *second = b;
    int order = THREE_WAY(first->modified_ns, second->modified_ns);
    return order ? order : strcmp(first->name, second->name);
}

static bool adopt_earlier_files(struct perfdata_series *series, struct error *error)
{
    SCOPED_NAMES(names);
    SCOPED_BUFFER(final_name);
    ARRAY(struct earlier_file) files = {0};
    struct stat status;
    bool ok = rename_interrupted_file(series, error);
    file_list(series->destination->folder, series->destination->name[0] == '.' ? ".*" : "*", &names,
              ".");
    array_each (name, &names)
        if (is_of_series(series, str_from(*name)) && find_file(series, *name, &status) &&
            S_ISREG(status.st_mode))
            array_push(&files, (struct earlier_file){clock_ns_of(status.st_mtim), *name});
    array_sort(&files, compare_ages);
    for (size_t i = 0; ok && i < files.count; i++) {
        struct str name = str_from(files.items[i].name);
        bool is_part = str_drop(&name, STR(PART_SUFFIX));
        final_name.len = 0;
        buffer_add_str(&final_name, name);
        ok = !is_part || rename_file(series, files.items[i].name, buffer_cstr(&final_name), error);
        keep(series, buffer_cstr(&final_name));
    }
    array_deinit(&files);
    return ok;
}

static bool open_file(struct perfdata_series *series, struct open_file *file, struct error *error)
{
    int fd = perfdata_output_open(series->destination, error);
    if (fd < 0)
        return false;
    fstat(fd, &file->status);
    if (series->options.rotates)
        flock(fd, LOCK_EX | LOCK_NB);
    /* A file that is held open would take its room on the disk even after it is deleted. */
    file_close(&series->destination->entry);
    series->destination->exists = false;
    file->writer = perfdata_writer_create(&series->options.file, fd, error);
    return file->writer;
}

static void close_file(struct open_file *file)
{
    perfdata_writer_destroy(file->writer);
    free(file->final_name);
    *file = (struct open_file){0};
}

struct perfdata_series *perfdata_series_create(const struct series_options *options,
                                               struct error *error)
{
    struct perfdata_series *series = memory_new(struct perfdata_series);
    series->options = *options;
    series->destination = destination_find(options->file.path, error);
    if (series->destination &&
        (!options->rotates ||
         (check(series->destination, error) && adopt_earlier_files(series, error))) &&
        open_file(series, series->files, error))
        return series;
    perfdata_series_destroy(series);
    return NULL;
}

void perfdata_series_destroy(struct perfdata_series *series)
{
    if (!series)
        return;
    for (size_t i = 0; i < MOST_OPEN_FILES; i++)
        close_file(&series->files[i]);
    destination_destroy(series->destination);
    file_names_deinit(&series->kept);
    free(series);
}

struct perfdata_writer *perfdata_series_newest(struct perfdata_series *series)
{
    return file_number(series, series->seams)->writer;
}

struct perfdata_writer *perfdata_series_oldest(struct perfdata_series *series)
{
    return file_number(series, series->finished)->writer;
}

bool perfdata_series_has_room(const struct perfdata_series *series)
{
    return series->seams + 1 - series->finished < MOST_OPEN_FILES;
}

static bool step_aside(struct perfdata_series *series, uint64_t wall_ns, struct error *error)
{
    SCOPED_BUFFER(part);
    struct open_file *file = file_number(series, series->seams);
    const char *name = series->destination->name;
    struct stat status;
    file->final_name = choose_name(series, wall_ns);
    if (find_file(series, name, &status) && is_same_file(&status, &file->status))
        return rename_file(series, name, part_name(&part, file->final_name), error);
    notice(series->options.notices, "%s was moved or deleted while it was being written",
           series->options.file.path);
    return true;
}

bool perfdata_series_begin_next(struct perfdata_series *series, uint64_t wall_ns,
                                struct error *error)
{
    if (!perfdata_writer_flush(perfdata_series_newest(series), error) ||
        !step_aside(series, wall_ns, error) ||
        !open_file(series, file_number(series, series->seams + 1), error))
        return false;
    series->seams++;
    return true;
}

bool perfdata_series_finish_oldest(struct perfdata_series *series, struct error *error)
{
    SCOPED_BUFFER(part);
    struct open_file *file = file_number(series, series->finished);
    if (!perfdata_writer_finish(file->writer, error) ||
        !rename_file(series, part_name(&part, file->final_name), file->final_name, error))
        return false;
    keep(series, file->final_name);
    close_file(file);
    series->finished++;
    return true;
}

bool perfdata_series_finish(struct perfdata_series *series, struct error *error)
{
    if (!series->options.rotates)
        return perfdata_writer_finish(perfdata_series_newest(series), error);
    return step_aside(series, clock_read_ns(CLOCK_REALTIME), error) &&
           perfdata_series_finish_oldest(series, error);
}
