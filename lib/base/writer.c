#include "base/writer.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* `old` describes the file that will be replaced, if there is one. */
static int open_beside(struct writer *writer, const char *path, const struct stat *old)
{
    /* Through a link, it is the target that is replaced. */
    char resolved[PATH_MAX];
    writer->final_path = memory_strdup(realpath(path, resolved) ? resolved : path);

    struct buffer temporary = {0};
    buffer_printf(&temporary, "%s.%d.part", writer->final_path, getpid());
    int fd = open(buffer_cstr(&temporary), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                  old ? old->st_mode & ACCESSPERMS : DEFFILEMODE);
    if (fd < 0)
        buffer_deinit(&temporary);
    writer->temporary_path = temporary.bytes;
    return fd;
}

bool writer_open(struct writer *writer, const char *path, struct error *error)
{
    bool to_stdout = !path || strcmp(path, "-") == 0;
    *writer = (struct writer){.name = memory_strdup(to_stdout ? "standard output" : path)};

    struct stat status;
    if (to_stdout || strcmp(path, "/dev/stdout") == 0)
        writer->fd = STDOUT_FILENO;
    else if (strcmp(path, WRITER_STDERR) == 0)
        writer->fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (stat(path, &status) < 0)
        writer->fd = open_beside(writer, path, NULL);
    else if (S_ISREG(status.st_mode))
        writer->fd = open_beside(writer, path, &status);
    else
        writer->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

    if (writer->fd < 0) {
        error_set(error, errno, "%s: cannot write", path);
        writer_abandon(writer);
        return false;
    }
    file_enlarge_pipe(writer->fd);
    return true;
}

void writer_flush(struct writer *writer)
{
    if (!writer->errnum && !file_write_all(writer->fd, buffer_str(&writer->buffer)))
        writer->errnum = errno;
    writer->buffer.len = 0;
}

bool writer_check(const struct writer *writer, struct error *error)
{
    return !writer->errnum || fail_errno(error, writer->errnum, "%s: cannot write", writer->name);
}

bool writer_close(struct writer *writer, struct error *error)
{
    writer_flush(writer);
    if (close(writer->fd) < 0 && !writer->errnum)
        writer->errnum = errno;
    writer->fd = -1;
    if (writer->temporary_path && !writer->errnum) {
        if (rename(writer->temporary_path, writer->final_path) < 0)
            writer->errnum = errno;
    }
    bool written = writer_check(writer, error);
    writer_abandon(writer);
    return written;
}

void writer_abandon(struct writer *writer)
{
    file_close(&writer->fd);
    if (writer->temporary_path)
        unlink(writer->temporary_path);
    buffer_deinit(&writer->buffer);
    free(writer->name);
    free(writer->final_path);
    free(writer->temporary_path);
    *writer = (struct writer){.fd = -1};
}
