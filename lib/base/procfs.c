#include "base/procfs.h"

#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static int tasks_folder = -1;
static int self_folder = -1; /* a /proc in which "self" leads to us, whatever it numbers us */

struct descriptor_path {
    char text[sizeof "self/fd/-2147483648"];
};

/* "NSpid:\t4021\t7" has a pid for each namespace, from that of the mount down to ours. */
static bool is_of_our_namespace(struct str status)
{
    const char *line = str_find(status, STR("\nNSpid:"));
    if (!line)
        return true; /* a kernel without pid namespaces */
    struct str rest = str_between(line + strlen("\nNSpid:"), str_end(status));
    struct str pids = str_take_until(&rest, '\n');
    str_take_word(&pids);
    return !str_trim(pids).len;
}

static void find_folders(void)
{
    SCOPED_BUFFER(status);
    int mounted = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (!file_read(mounted, &status, "self/status"))
        file_close(&mounted);
    tasks_folder = mounted >= 0 && is_of_our_namespace(buffer_str(&status))
                       ? mounted
                       : file_mount_privately("proc");
    self_folder = mounted >= 0 ? mounted : tasks_folder;
}

int procfs_tasks(void)
{
    pthread_once(&once, find_folders);
    return tasks_folder;
}

bool procfs_has_self(void)
{
    pthread_once(&once, find_folders);
    return self_folder >= 0;
}

static struct descriptor_path descriptor_path(int fd)
{
    struct descriptor_path path;
    pthread_once(&once, find_folders);
    snprintf(path.text, sizeof path.text, "self/fd/%d", fd);
    return path;
}

int procfs_reopen(int fd, int flags)
{
    struct descriptor_path path = descriptor_path(fd);
    return openat(self_folder, path.text, flags | O_CLOEXEC);
}

char *procfs_path_of(int fd)
{
    struct descriptor_path path = descriptor_path(fd);
    char target[PATH_MAX];
    ssize_t len = readlinkat(self_folder, path.text, target, sizeof target);
    return str_dup((struct str){target, len > 0 ? (size_t)len : 0});
}

uint64_t procfs_mount_of(int fd)
{
    SCOPED_BUFFER(text);
    const char *line = NULL;
    if (procfs_has_self() && file_read(self_folder, &text, "self/fdinfo/%d", fd))
        line = strstr(buffer_cstr(&text), "\nmnt_id:");
    return line ? strtoull(line + strlen("\nmnt_id:"), NULL, 10) : 0;
}
