#include "process/roots.h"

#include "process/proc.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>

struct roots {
    struct root_identity ours;
    size_t limit;
    struct root *over_limit; /* stands in for any that is over the limit */

    pthread_mutex_t lock;
    ARRAY(struct root *) all;
};

struct roots *roots_create(void)
{
    struct roots *roots = memory_new(struct roots);
    struct rlimit descriptors = {0};
    SCOPED_FD ours = open("/", O_PATH | O_CLOEXEC);
    root_identify(ours, &roots->ours);
    getrlimit(RLIMIT_NOFILE, &descriptors);
    roots->limit = descriptors.rlim_cur / 4;
    roots->over_limit = root_create(-1, false);
    pthread_mutex_init(&roots->lock, NULL);
    return roots;
}

void roots_destroy(struct roots *roots)
{
    if (!roots)
        return;
    array_each (root, &roots->all)
        root_release(*root);
    array_deinit(&roots->all);
    root_release(roots->over_limit);
    pthread_mutex_destroy(&roots->lock);
    free(roots);
}

static void close_unused(struct roots *roots)
{
    size_t kept = 0;
    array_each (root, &roots->all) {
        if ((*root)->references > 1)
            roots->all.items[kept++] = *root;
        else
            root_release(*root);
    }
    roots->all.count = kept;
}

void roots_sweep(struct roots *roots)
{
    pthread_mutex_lock(&roots->lock);
    close_unused(roots);
    pthread_mutex_unlock(&roots->lock);
}

static bool is_same(const struct root_identity *a, const struct root_identity *b)
{
    return a->mount == b->mount && a->device == b->device && a->inode == b->inode;
}

/* Leaves -1 in `fd` if it takes it over. */
static struct root *find_or_add(struct roots *roots, const struct root_identity *identity, int *fd)
{
    array_each (root, &roots->all)
        if (is_same(&(*root)->identity, identity))
            return *root;
    if (roots->all.count >= roots->limit)
        close_unused(roots);
    if (roots->all.count >= roots->limit)
        return roots->over_limit;
    struct root *root = root_create(file_take(fd), identity->device == roots->ours.device &&
                                                       identity->inode == roots->ours.inode);
    root->identity = *identity;
    array_push(&roots->all, root);
    return root;
}

static struct root *share(struct roots *roots, const struct root_identity *identity, int *fd)
{
    pthread_mutex_lock(&roots->lock);
    struct root *root = root_hold(find_or_add(roots, identity, fd));
    pthread_mutex_unlock(&roots->lock);
    return root;
}

struct root *roots_share(struct roots *roots, int fd)
{
    SCOPED_FD owned = fd;
    struct root_identity identity;
    return root_identify(owned, &identity) ? share(roots, &identity, &owned) : NULL;
}

bool roots_find_of_process(struct roots *roots, int32_t pid, struct root **root)
{
    SCOPED_FD fd = proc_find(pid, "root");
    struct root_identity identity;
    bool is_known = root_identify(fd, &identity);
    *root = is_known && !is_same(&identity, &roots->ours) ? share(roots, &identity, &fd) : NULL;
    return is_known;
}
