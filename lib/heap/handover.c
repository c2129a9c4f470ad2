#include "heap/handover.h"

#include "base/file.h"
#include "heap/library_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_SLOTS_SIZE (32 * MIB)
enum {
    FEWEST_SLOTS = 2,
    CLAIM_COUNT = 1 << 21,
    /* Beyond those that shell scripts name. A larger one would have each fork copy a longer table.
     */
    INHERITED_FD = 60,
};

/* A child of root may become another user, and a prec with capabilities has its /proc closed. */
static bool may_be_out_of_reach(void)
{
    return geteuid() == 0 || prctl(PR_GET_DUMPABLE) != 1;
}

static bool share_memory(struct heap_handover *handover, struct error *error)
{
    union heap_settings *settings = &handover->settings;
    size_t size = heap_shared_size(settings);
    struct stat status;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        return fail(error, "ulimit -f does not allow %zu MiB of shared memory; raise it",
                    size / MIB);
    SCOPED_FD first_fd = memfd_create("prec-heap", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    SCOPED_FD fd = first_fd >= 0 && may_be_out_of_reach() ? fcntl(first_fd, F_DUPFD, INHERITED_FD)
                                                          : file_take(&first_fd);
    if (fd < 0 || ftruncate(fd, (off_t)size) < 0 || fstat(fd, &status) < 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
        return fail_errno(error, errno, "cannot make %zu MiB of shared memory", size / MIB);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return fail_errno(error, errno, "cannot map %zu MiB of shared memory", size / MIB);
    handover->header = memory;
    handover->header->phase = HEAP_PAUSED;
    settings->fd = (uint64_t)file_take(&fd);
    settings->device = status.st_dev;
    settings->inode = status.st_ino;
    return true;
}

static void set_variable(struct heap_handover *handover, struct buffer *entry)
{
    struct str rest = buffer_str(entry);
    struct str start = str_head(buffer_str(entry), str_take_until(&rest, '=').len + 1);
    size_t kept = 0;
    array_each (old, &handover->environment) {
        if (str_starts(str_from(*old), start))
            free(*old);
        else
            handover->environment.items[kept++] = *old;
    }
    handover->environment.count = kept;
    array_push(&handover->environment, str_dup(buffer_str(entry)));
    entry->len = 0;
}

static struct str value_of(const char *name)
{
    const char *value = getenv(name);
    return str_from(value ? value : "");
}

static void make_environment(struct heap_handover *handover)
{
    SCOPED_BUFFER(entry);
    for (char **old = environ; *old; old++)
        array_push(&handover->environment, memory_strdup(*old));

    /* Before any allocator. The library of another recording would count everything again. */
    buffer_printf(&entry, "LD_PRELOAD=%s", handover->library_path);
    for (struct str rest = value_of("LD_PRELOAD"); rest.len;) {
        struct str path = str_take_until(&rest, ':');
        if (!library_file_is_at(path))
            buffer_printf(&entry, ":%.*s", STR_ARG(path));
    }
    set_variable(handover, &entry);

    /* AddressSanitizer ends a program in which it is not the first library. */
    struct str asan_options = value_of("ASAN_OPTIONS");
    buffer_printf(&entry, "ASAN_OPTIONS=%.*s%sverify_asan_link_order=0", STR_ARG(asan_options),
                  asan_options.len ? ":" : "");
    set_variable(handover, &entry);

    buffer_add_text(&entry, HEAP_VARIABLE "=");
    for (size_t i = 0; i < COUNT_OF(handover->settings.all); i++)
        buffer_printf(&entry, "%" PRIu64 ",", handover->settings.all[i]);
    set_variable(handover, &entry);
    array_push(&handover->environment, NULL);
}

struct heap_handover *heap_handover_create(const struct heap_options *options, struct error *error)
{
    struct heap_handover *handover = memory_new(struct heap_handover);
    size_t slots_size = options->slots_size ? options->slots_size : DEFAULT_SLOTS_SIZE;
    struct stat namespace;
    handover->settings = (union heap_settings){{
        .pid = (uint64_t)getpid(),
        .pid_namespace = stat("/proc/self/ns/pid", &namespace) == 0 ? namespace.st_ino : 0,
        .interval = options->interval,
        .slot_count = MIN(MAX(slots_size / options->stack_copy, FEWEST_SLOTS), HEAP_MOST_SLOTS),
        .stack_size = options->stack_copy,
        .claim_count = options->seeks_leaks ? CLAIM_COUNT : 0,
        .reads = options->reads,
    }};
    if (!share_memory(handover, error) || !(handover->library_path = library_file_create(error))) {
        heap_handover_destroy(handover);
        return NULL;
    }
    make_environment(handover);
    return handover;
}

void heap_handover_destroy(struct heap_handover *handover)
{
    if (!handover)
        return;
    if (handover->header) {
        /* Processes that run on get the pages back, and find zeros, which say HEAP_OVER. */
        madvise(handover->header, heap_shared_size(&handover->settings), MADV_REMOVE);
        munmap(handover->header, heap_shared_size(&handover->settings));
        close((int)handover->settings.fd);
    }
    if (handover->library_path && !handover->keeps_library)
        unlink(handover->library_path);
    free(handover->library_path);
    array_each (entry, &handover->environment)
        free(*entry);
    array_deinit(&handover->environment);
    free(handover);
}
