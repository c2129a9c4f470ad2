#include "process/jit_files.h"

#include "base/clock.h"
#include "process/kernel_clock.h"
#include "process/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A larger file stays open instead. There are few of those, and many small ones. */
#define LARGEST_COPY (4 * MIB)
#define LOOK_AGAIN_AFTER_NS NS_PER_MS

/* By the wall clock, less a second for coarse file times. */
static uint64_t find_start(int32_t pid)
{
    uint64_t since_boot_ns = proc_start_ns(pid);
    uint64_t age_ns =
        clock_read_ns(CLOCK_BOOTTIME) - (since_boot_ns ? since_boot_ns : proc_start_ns(getpid()));
    return clock_read_ns(CLOCK_REALTIME) - age_ns - NS_PER_S;
}

static void ask_process(struct jit_files *files, struct roots *roots, uint64_t not_before_ns)
{
    struct root *root;
    proc_read_inner_ids(files->pid, &files->inner_pid, &files->owner);
    files->started_ns =
        not_before_ns ? kernel_clock_to_wall_ns(not_before_ns) : find_start(files->pid);
    roots_find_of_process(roots, files->pid, &root);
    files->tmp = roots_share(roots, root_find(root, "/tmp"));
    root_release(root);
}

static void destroy(struct object_part *part)
{
    struct jit_files *files = (struct jit_files *)part;
    for (size_t kind = 0; kind < JIT_FILE_KINDS; kind++) {
        file_close(&files->kept[kind].fd);
        free((char *)files->kept[kind].copy.ptr);
    }
    free((char *)files->dump_map.path.ptr);
    pthread_mutex_destroy(&files->lock);
    root_release(files->tmp);
    free(files);
}

struct jit_files *jit_files_create(const struct search *search, struct roots *roots, int32_t pid,
                                   uint64_t not_before_ns)
{
    struct jit_files *files = memory_new(struct jit_files);
    files->part.destroy = destroy;
    pthread_mutex_init(&files->lock, NULL);
    files->kept[JIT_MAP].fd = files->kept[JIT_DUMP].fd = -1;
    files->is_live = search->live;
    files->pid = files->inner_pid = pid;
    files->owner = search->live ? geteuid() : search->recorded_by;
    if (search->live) {
        ask_process(files, roots, not_before_ns);
    } else if (search->symfs || search_is_this_host(search)) {
        /* On another host that pid was another process, unless the user vouches for the files. */
        SCOPED_BUFFER(path);
        buffer_printf(&path, "%s/tmp", search->symfs ? search->symfs : "");
        files->tmp = roots_share(roots, root_find(NULL, buffer_cstr(&path)));
    }
    return files;
}

static enum jit_refusal why_refused(const struct jit_files *files, int fd)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return errno == EINVAL   ? JIT_NOT_REGULAR
               : errno == EACCES ? JIT_UNREADABLE
                                 : JIT_NOT_REFUSED;
    if (status.st_uid != files->owner && status.st_uid != geteuid() && status.st_uid != 0)
        return JIT_OTHER_USERS;
    return clock_ns_of(status.st_mtim) < files->started_ns ? JIT_OLDER_THAN_PROCESS
                                                           : JIT_NOT_REFUSED;
}

static struct jit_file open_if_trusted(const struct jit_files *files, int folder, const char *name)
{
    struct jit_file file = {file_open_regular_at(folder, name, O_NOFOLLOW)};
    file.refusal = why_refused(files, file.fd);
    if (file.refusal)
        file_close(&file.fd);
    file_stamp_read(file.fd, &file.stamp);
    return file;
}

static struct jit_file open_map(const struct jit_files *files)
{
    char name[sizeof "perf--2147483648.map"];
    snprintf(name, sizeof name, "perf-%d.map", files->inner_pid);
    return open_if_trusted(files, files->tmp ? files->tmp->fd : -1, name);
}

struct jit_file jit_files_open(struct jit_files *files, enum jit_file_kind kind)
{
    pthread_mutex_lock(&files->lock);
    struct jit_file file = files->kept[kind];
    if (kind == JIT_MAP && files->tmp)
        file = open_map(files);
    else if (file.fd >= 0)
        file.fd = fcntl(file.fd, F_DUPFD_CLOEXEC, 0);
    pthread_mutex_unlock(&files->lock);
    file_stamp_read(file.fd, &file.stamp);
    return file;
}

bool jit_files_exist(struct jit_files *files)
{
    if (files->has_dump || files->has_map)
        return true;
    uint64_t now_ns = clock_now_ns();
    uint64_t looked_ns = files->looked_for_map_ns;
    if (looked_ns && (!files->is_live || now_ns < looked_ns + LOOK_AGAIN_AFTER_NS))
        return files->has_map;
    struct jit_file map = jit_files_open(files, JIT_MAP);
    if (map.fd >= 0 || map.copy.len)
        files->has_map = true;
    files->looked_for_map_ns = now_ns;
    file_close(&map.fd);
    return files->has_map;
}

ssize_t jit_file_read(const struct jit_file *file, void *into, size_t size, uint64_t offset)
{
    if (file->fd >= 0)
        return pread(file->fd, into, size, (off_t)offset);
    struct str part = str_head(str_skip(file->copy, offset), size);
    if (part.len)
        memcpy(into, part.ptr, part.len);
    return (ssize_t)part.len;
}

struct root *jit_files_hold_tmp(struct jit_files *files)
{
    pthread_mutex_lock(&files->lock);
    struct root *tmp = root_hold(files->tmp);
    pthread_mutex_unlock(&files->lock);
    return tmp;
}

static void copy_if_small(struct jit_file *file)
{
    if (!file_stamp_read(file->fd, &file->stamp) || file->stamp.size > LARGEST_COPY)
        return;
    char *bytes = memory_resize(NULL, file->stamp.size, 1);
    ssize_t done = jit_file_read(file, bytes, file->stamp.size, 0);
    file->copy = (struct str){bytes, done > 0 ? (size_t)done : 0};
    file_close(&file->fd);
}

static void keep_files(struct jit_files *files, uint64_t ended_ns)
{
    struct jit_file *map = &files->kept[JIT_MAP];
    *map = open_map(files);
    if (ended_ns && map->stamp.modified_ns > kernel_clock_to_wall_ns(ended_ns)) {
        file_close(&map->fd);
        *map = (struct jit_file){-1, .refusal = JIT_NEWER_THAN_PROCESS};
    }
    for (size_t kind = 0; kind < JIT_FILE_KINDS; kind++)
        copy_if_small(&files->kept[kind]);
    root_release(files->tmp);
    files->tmp = NULL;
}

void jit_files_end(struct jit_files *files, uint64_t time_ns, bool is_needed)
{
    pthread_mutex_lock(&files->lock);
    if (is_needed)
        keep_files(files, files->is_live ? time_ns : 0);
    files->has_ended = true;
    pthread_mutex_unlock(&files->lock);
}

bool jit_files_is_dump(struct str path)
{
    struct str name = str_basename(path);
    return str_starts(name, STR("jit-")) && str_ends(name, STR(".dump"));
}

static struct jit_file open_live_dump(const struct jit_files *files, struct roots *roots,
                                      const struct record_map *map)
{
    struct str name = str_basename(map->path);
    SCOPED_BUFFER(path);
    buffer_printf(&path, "%.*s", STR_ARG(str_head(map->path, map->path.len - name.len)));
    struct root *root;
    roots_find_of_process(roots, files->pid, &root);
    SCOPED_FD folder = root_find(root, buffer_cstr(&path));
    root_release(root);

    path.len = 0;
    buffer_add_str(&path, name);
    struct jit_file dump = open_if_trusted(files, folder, buffer_cstr(&path));
    /* If the process is gone, that was a path in our root, where it may be another file. */
    if ((uint32_t)dump.stamp.inode != (uint32_t)map->inode)
        file_close(&dump.fd);
    return (struct jit_file){dump.fd, .refusal = dump.refusal};
}

void jit_files_set_dump(struct jit_files *files, const struct search *search, struct roots *roots,
                        const struct record_map *map, uint64_t time_ns)
{
    if (files->has_dump)
        return;
    files->dump_mapped_ns = time_ns;
    free((char *)files->dump_map.path.ptr);
    files->dump_map = *map;
    files->dump_map.path.ptr = str_dup(map->path);
    const char *prefix = search->symfs ? search->symfs : "";
    struct jit_file dump =
        search->live
            ? open_live_dump(files, roots, map)
            : (struct jit_file){root_open_regular(NULL, "%s%.*s", prefix, STR_ARG(map->path))};
    pthread_mutex_lock(&files->lock);
    files->kept[JIT_DUMP] = dump;
    files->has_dump = dump.fd >= 0;
    pthread_mutex_unlock(&files->lock);
}
