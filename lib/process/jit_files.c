#include "process/jit_files.h"

#include "base/clock.h"
#include "process/kernel_clock.h"
#include "process/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* By the wall clock, less a second for coarse file times. */
static uint64_t find_start(int32_t pid, uint64_t born_ns)
{
    uint64_t age_ns = kernel_clock_now_ns() - born_ns;
    if (!born_ns) {
        uint64_t since_boot_ns = proc_start_ns(pid);
        age_ns = clock_read_ns(CLOCK_BOOTTIME) -
                 (since_boot_ns ? since_boot_ns : proc_start_ns(getpid()));
    }
    return clock_read_ns(CLOCK_REALTIME) - age_ns - NS_PER_S;
}

static void ask_process(struct jit_files *files, struct roots *roots, uint64_t born_ns)
{
    struct root *root;
    proc_read_inner_ids(files->pid, &files->inner_pid, &files->owner);
    files->started_ns = find_start(files->pid, born_ns);
    roots_find_of_process(roots, files->pid, &root);
    files->tmp = roots_share(roots, root_find(root, "/tmp"));
    root_release(root);
}

static void destroy(struct object_part *part)
{
    struct jit_files *files = (struct jit_files *)part;
    file_close(&(int){files->dump_fd});
    root_release(files->tmp);
    free(files);
}

struct jit_files *jit_files_create(const struct search *search, struct roots *roots, int32_t pid,
                                   uint64_t born_ns)
{
    struct jit_files *files = memory_new(struct jit_files);
    files->part.destroy = destroy;
    files->dump_fd = -1;
    files->pid = files->inner_pid = pid;
    files->owner = search->live ? geteuid() : search->recorded_by;
    if (search->live) {
        ask_process(files, roots, born_ns);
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

static int open_if_trusted(const struct jit_files *files, int folder, const char *name,
                           enum jit_refusal *refusal)
{
    int fd = file_open_regular_at(folder, name, O_NOFOLLOW);
    *refusal = why_refused(files, fd);
    if (*refusal)
        file_close(&fd);
    return fd;
}

int jit_files_open_map(const struct jit_files *files, enum jit_refusal *refusal)
{
    char name[sizeof "perf--2147483648.map"];
    snprintf(name, sizeof name, "perf-%d.map", files->inner_pid);
    return open_if_trusted(files, files->tmp ? files->tmp->fd : -1, name, refusal);
}

bool jit_files_is_dump(struct str path)
{
    struct str name = str_basename(path);
    return str_starts(name, STR("jit-")) && str_ends(name, STR(".dump"));
}

static int open_live_dump(struct jit_files *files, struct roots *roots,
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
    enum jit_refusal refusal;
    int fd = open_if_trusted(files, folder, buffer_cstr(&path), &refusal);
    files->dump_refusal = (int)refusal;
    /* If the process is gone, that was a path in our root, where it may be another file. */
    struct file_stamp stamp;
    if (file_stamp_read(fd, &stamp) && (uint32_t)stamp.inode != (uint32_t)map->inode)
        file_close(&fd);
    return fd;
}

void jit_files_set_dump(struct jit_files *files, const struct search *search, struct roots *roots,
                        const struct record_map *map)
{
    if (files->dump_fd >= 0)
        return;
    files->dump_fd = search->live
                         ? open_live_dump(files, roots, map)
                         : root_open_regular(NULL, "%s%.*s", search->symfs ? search->symfs : "",
                                             STR_ARG(map->path));
}
