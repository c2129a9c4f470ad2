#include "heap/preload/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    SLOTS_BETWEEN_BELLS = 64,
    LONGEST_WAIT_NS = 100000000,
    MOST_INTERRUPTIONS = 8,
    NS_IN_SECOND = 1000000000,
};

struct channel channel;

/* The program may have a getenv() of its own, as bash has, which is not ready yet. */
static const char *find_variable(void)
{
    for (char **entry = environ; entry && *entry; entry++) {
        const char *wanted = HEAP_VARIABLE "=", *text = *entry;
        for (; *wanted && *text == *wanted; wanted++)
            text++;
        if (!*wanted)
            return text;
    }
    return NULL;
}

static bool read_settings(union heap_settings *settings)
{
    const char *text = find_variable();
    for (size_t i = 0; text && i < sizeof settings->all / sizeof *settings->all; i++) {
        for (settings->all[i] = 0; *text >= '0' && *text <= '9'; text++)
            settings->all[i] = 10 * settings->all[i] + (uint64_t)(*text - '0');
        text = *text == ',' ? text + 1 : NULL;
    }
    return text;
}

static char *prepend_text(char *start, const char *text, size_t len)
{
    while (len)
        *--start = text[--len];
    return start;
}

static char *prepend_number(char *start, uint64_t number)
{
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    return start;
}

static bool is_the_memory(long folder, const char *path)
{
    struct stat file;
    return syscall(SYS_newfstatat, folder, path, &file, AT_EMPTY_PATH) == 0 &&
           file.st_dev == channel.settings.device && file.st_ino == channel.settings.inode;
}

static struct heap_header *map_memory(long fd)
{
    size_t size = heap_shared_size(&channel.settings);
    long address = syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0L);
    if (address == -1)
        return NULL;
    syscall(SYS_madvise, address, size, MADV_DONTDUMP);
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static struct heap_header *map_through_proc(void)
{
    char room[sizeof "/proc/18446744073709551615/fd/18446744073709551615"];
    char *path = prepend_text(room + sizeof room, "", 1);
    path = prepend_text(prepend_number(path, channel.settings.fd), "/fd/", sizeof "/fd/" - 1);
    path = prepend_text(prepend_number(path, channel.settings.pid), "/proc/", sizeof "/proc/" - 1);
    /* If prec has gone, its number may be another's. */
    long fd = is_the_memory(AT_FDCWD, path)
                  ? syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC)
                  : -1;
    if (fd < 0)
        return NULL;
    struct heap_header *header = map_memory(fd);
    syscall(SYS_close, fd);
    return header;
}

/* In another, our ids would mean other threads to prec. */
static bool shares_pid_namespace(void)
{
    struct stat own;
    return !channel.settings.pid_namespace ||
           syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &own, 0) < 0 ||
           own.st_ino == channel.settings.pid_namespace;
}

bool channel_open(void)
{
    if (!read_settings(&channel.settings) || !shares_pid_namespace())
        return false;
    long fd = (long)channel.settings.fd;
    channel.header = is_the_memory(fd, "") ? map_memory(fd) : map_through_proc();
    return channel.header;
}

struct heap_message *channel_take_slot(int32_t pid, int32_t tid, size_t *index)
{
    for (size_t i = 0; i < channel.settings.slot_count; i++) {
        _Atomic uint32_t *state = &channel.header->states[i];
        uint32_t expected = HEAP_SLOT_FREE;
        if (atomic_load_explicit(state, memory_order_relaxed) != HEAP_SLOT_FREE ||
            !atomic_compare_exchange_strong(state, &expected, HEAP_SLOT_WRITING | (uint32_t)tid))
            continue;
        struct heap_message *message = heap_slot(channel.header, &channel.settings, i);
        message->pid = pid;
        message->tid = tid;
        *index = i;
        return message;
    }
    return NULL;
}

void channel_return_slot(size_t index)
{
    channel.header->states[index] = HEAP_SLOT_FREE;
}

static void ring_bell(void)
{
    channel.header->bell++;
    syscall(SYS_futex, &channel.header->bell, FUTEX_WAKE, 1);
}

static void await_reading(_Atomic uint32_t *state, uint32_t waiting)
{
    const struct timespec patience = {.tv_nsec = LONGEST_WAIT_NS};
    bool has_timed_out = false;
    for (int i = 0; *state == waiting && !has_timed_out && i < MOST_INTERRUPTIONS; i++)
        has_timed_out =
            syscall(SYS_futex, state, FUTEX_WAIT, waiting, &patience) < 0 && errno == ETIMEDOUT;
    uint32_t ready = HEAP_SLOT_READY | (waiting & ~HEAP_SLOT_KIND);
    if (atomic_compare_exchange_strong(state, &waiting, ready))
        channel.header->is_stalled = true;
}

void channel_send(size_t index, int32_t tid, bool waits)
{
    struct heap_message *message = heap_slot(channel.header, &channel.settings, index);
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    message->time_ns = (uint64_t)now.tv_sec * NS_IN_SECOND + (uint64_t)now.tv_nsec;
    message->cpu = sched_getcpu();

    waits = waits && !channel.header->is_stalled;
    uint32_t state = (waits ? HEAP_SLOT_WAITING : HEAP_SLOT_READY) | (uint32_t)tid;
    atomic_store_explicit(&channel.header->states[index], state, memory_order_release);
    if (waits || (index + 1) % MIN(SLOTS_BETWEEN_BELLS, channel.settings.slot_count / 2) == 0)
        ring_bell();
    if (waits)
        await_reading(&channel.header->states[index], state);
}
