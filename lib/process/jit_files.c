#include "process/jit_files.h"

#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    START_TIME_AFTER_COMM = 20
};

/* The last word of a line of /proc/PID/status: the innermost pid, or the file-system uid. */
static bool last_number(struct str status, struct str key, uint64_t *value)
{
    const char *found = str_find(status, key);
    if (!found)
        return false;
    struct str rest = str_between(found + key.len, str_end(status));
    struct str line = str_take_until(&rest, '\n');
    return str_to_decimal(str_drop_word(&line), value);
}

/* `process` is a pid, or "self". */
static uint64_t start_of(const char *process)
{
    SCOPED_BUFFER(text);
    const char *comm_end = NULL;
    if (file_read(AT_FDCWD, &text, "/proc/%s/stat", process))
        comm_end = str_find_last(buffer_str(&text), ')');
    if (!comm_end)
        return 0;
    struct str rest = str_between(comm_end + 1, str_end(buffer_str(&text)));
    struct str word = rest;
    for (int i = 0; i < START_TIME_AFTER_COMM; i++)
        word = str_take_word(&rest);

    uint64_t ticks;
    struct timespec wall, since_boot;
    clock_gettime(CLOCK_REALTIME, &wall);
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    if (!str_to_decimal(word, &ticks))
        return 0;
    /* Less a second, for coarse file times. */
    return clock_ns_of(wall) - clock_ns_of(since_boot) +
           ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK)) - NS_PER_S;
}

static bool mentions(int32_t pid, const char *file, struct str words)
{
    SCOPED_BUFFER(text);
    return file_read(AT_FDCWD, &text, "/proc/%d/%s", pid, file) &&
           str_find(buffer_str(&text), words);
}

static void ask_process(struct jit_files *files, int32_t pid)
{
    SCOPED_BUFFER(text);
    uint64_t number;
    if (file_read(AT_FDCWD, &text, "/proc/%d/status", pid)) {
        if (last_number(buffer_str(&text), STR("\nNSpid:"), &number))
            files->inner_pid = (int32_t)number;
        if (last_number(buffer_str(&text), STR("\nUid:"), &number))
            files->owner = (uid_t)number;
    }
    char path[sizeof "/proc/-2147483648/root/tmp"];
    snprintf(path, sizeof path, "%d", pid);
    files->started_ns = start_of(path);
    if (!files->started_ns)
        files->started_ns = start_of("self");
    snprintf(path, sizeof path, "/proc/%d/root/tmp", pid);
    files->tmp_fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    files->writes_at_exit = mentions(pid, "cmdline", STR("+DumpPerfMapAtExit")) ||
                            mentions(pid, "environ", STR("+DumpPerfMapAtExit"));
}

struct jit_files *jit_files_create(const struct search *search, int32_t pid)
{
    struct jit_files *files = memory_new(struct jit_files);
    files->tmp_fd = -1;
    files->dump_fd = -1;
    files->inner_pid = pid;
    files->owner = search->live ? geteuid() : search->recorded_by;
    if (search->live)
        ask_process(files, pid);
    /* On another host that pid was another process, unless the user vouches for the files. */
    if (files->tmp_fd < 0 && (search->symfs || search_is_this_host(search))) {
        SCOPED_BUFFER(path);
        buffer_printf(&path, "%s/tmp", search->symfs ? search->symfs : "");
        files->tmp_fd = open(buffer_cstr(&path), O_PATH | O_DIRECTORY | O_CLOEXEC);
    }
    return files;
}

void jit_files_destroy(struct jit_files *files)
{
    if (!files)
        return;
    int dump_fd = files->dump_fd;
    file_close(&dump_fd);
    file_close(&files->tmp_fd);
    free(files);
}

void jit_files_set_dump(struct jit_files *files, const struct search *search, int32_t pid,
                        struct str path)
{
    if (files->dump_fd >= 0)
        return;
    int fd = search->live ? search_open("/proc/%d/root%.*s", pid, STR_ARG(path)) : -1;
    if (fd < 0)
        fd = search_open("%s%.*s", search->symfs ? search->symfs : "", STR_ARG(path));
    files->dump_fd = fd;
}

static const char *why_refused(const struct jit_files *files, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return "it is not a regular file";
    if (status->st_uid != files->owner && status->st_uid != geteuid() && status->st_uid != 0)
        return "it belongs to another user";
    if (clock_ns_of(status->st_mtim) < files->started_ns)
        return "it is older than the process";
    return NULL;
}

int jit_files_open_map(const struct jit_files *files, const char **refusal)
{
    char name[sizeof "perf--2147483648.map"];
    snprintf(name, sizeof name, "perf-%d.map", files->inner_pid);
    struct stat status;
    *refusal = NULL;
    if (files->tmp_fd < 0 || fstatat(files->tmp_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    *refusal = why_refused(files, &status);
    if (*refusal)
        return -1;
    int fd = openat(files->tmp_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    /* Again, in case it was swapped in between. */
    if (fd >= 0 && (fstat(fd, &status) < 0 || (*refusal = why_refused(files, &status))))
        file_close(&fd);
    return fd;
}
