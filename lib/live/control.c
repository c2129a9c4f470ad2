#include "live/control.h"

#include "base/buffer.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* perf sends the null byte too, and its clients read five bytes. */
#define ACKNOWLEDGEMENT "ack\n"
enum {
    LONGEST_COMMAND = 256
};

struct spec {
    bool is_fifo;
    struct str commands, acks; /* the latter may be empty */
};

static bool is_descriptor_number(struct str text)
{
    uint64_t number;
    return str_to_decimal(text, &number) && number <= INT_MAX;
}

static bool parse(const char *text, struct spec *spec)
{
    struct str rest = str_from(text);
    spec->is_fifo = str_take(&rest, STR("fifo:"));
    if (!spec->is_fifo && !str_take(&rest, STR("fd:")))
        return false;
    spec->commands = str_take_until(&rest, ',');
    spec->acks = rest;
    if (spec->is_fifo)
        return spec->commands.len;
    return is_descriptor_number(spec->commands) && (!rest.len || is_descriptor_number(rest));
}

bool control_is_valid(const char *spec)
{
    return parse(spec, &(struct spec){0});
}

/* For both reading and writing, so that it needs no one at the other end, now or later. */
static bool open_fifo(struct str name, int *fd, struct error *error)
{
    SCOPED_BUFFER(path);
    struct stat status;
    buffer_add_str(&path, name);
    if (stat(buffer_cstr(&path), &status) < 0 ? errno == ENOENT : !S_ISFIFO(status.st_mode))
        return fail(error, "%s: there is no such FIFO; mkfifo makes one", path.bytes);
    *fd = open(path.bytes, O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return *fd >= 0 || fail_errno(error, errno, "%s: cannot open", path.bytes);
}

static bool use_descriptor(struct str text, int access, int *fd, struct error *error)
{
    uint64_t number = 0;
    str_take_decimal(&text, &number);
    *fd = (int)number;
    int flags = fcntl(*fd, F_GETFL);
    return (flags >= 0 && ((flags & O_ACCMODE) == access || (flags & O_ACCMODE) == O_RDWR)) ||
           fail(error, "--control: descriptor %d is not open for %s", *fd,
                access == O_RDONLY ? "reading" : "writing");
}

bool control_open(struct control *control, const char *text, const struct notices *notices,
                  struct error *error)
{
    struct spec spec = {0};
    *control = (struct control){-1, -1, notices};
    parse(text, &spec);
    if (spec.is_fifo)
        return open_fifo(spec.commands, &control->fd, error) &&
               (!spec.acks.len || open_fifo(spec.acks, &control->ack_fd, error));
    return use_descriptor(spec.commands, O_RDONLY, &control->fd, error) &&
           (!spec.acks.len || use_descriptor(spec.acks, O_WRONLY, &control->ack_fd, error));
}

/* The descriptor may be one that blocks, and others may share it, so its flags are left alone. */
static bool is_ready(int fd, short events)
{
    return fd >= 0 && TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, events}, 1, 0)) > 0;
}

/* As in perf, it ends with a newline, a null byte, or the last of what has been written. */
static struct str read_command(struct control *control, char text[LONGEST_COMMAND])
{
    size_t len = 0;
    while (len < LONGEST_COMMAND && is_ready(control->fd, POLLIN)) {
        ssize_t done = TEMP_FAILURE_RETRY(read(control->fd, text + len, 1));
        if (done == 0 || (done < 0 && errno != EAGAIN))
            control->fd = -1;
        if (done <= 0 || text[len] == '\n' || text[len] == '\0')
            break;
        len++;
    }
    return (struct str){text, len};
}

enum control_command control_take(struct control *control)
{
    static const struct {
        const char *word;
        enum control_command command;
    } commands[] = {{"enable", CONTROL_ENABLE}, {"disable", CONTROL_DISABLE},
                    {"stop", CONTROL_STOP},     {"ping", CONTROL_PING},
                    {"evlist", CONTROL_NONE},   {"snapshot", CONTROL_NONE}};
    char text[LONGEST_COMMAND];
    struct str line = read_command(control, text);
    if (!line.len)
        return CONTROL_NONE;
    /* Whatever perf acknowledges, its sender is waiting for that. */
    bool is_acknowledged = false;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (commands[i].command && str_equal(line, str_from(commands[i].word)))
            return commands[i].command;
        is_acknowledged |= str_starts(line, str_from(commands[i].word));
    }
    notice(control->notices, "--control: ignoring '%.*s'; it takes enable, disable, ping and stop",
           STR_ARG(line));
    return is_acknowledged ? CONTROL_PING : CONTROL_NONE;
}

void control_acknowledge(const struct control *control)
{
    if (is_ready(control->ack_fd, POLLOUT))
        (void)!write(control->ack_fd, ACKNOWLEDGEMENT, sizeof ACKNOWLEDGEMENT);
}
