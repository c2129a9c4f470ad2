/*
 * allocations SCENE [NUMBER]: uses the heap in one of many ways. Functions named kept_* leave
 * their blocks allocated, and freed_* do not. It exits with 1 if the allocator misbehaves.
 */
#include "spin.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-optin.portability.UnixAPI) */

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "not so: %s\n", #condition), _exit(1)))

/* A function of its own for each way to allocate, which makes no tail call. */
#define SITE(name, expression)                                                                     \
    KEEP void *name(void *old, size_t size)                                                        \
    {                                                                                              \
        void *volatile block = expression;                                                         \
        sink += __LINE__ + !old + size;                                                            \
        return block;                                                                              \
    }

enum {
    PAGE = 4096,
    MB = 1000000,
};

static long number;
static volatile size_t too_much = SIZE_MAX / 2;

__attribute__((weak)) void *mallocx(size_t size, int flags);
__attribute__((weak)) void *rallocx(void *block, size_t size, int flags);
__attribute__((weak)) void sdallocx(void *block, size_t size, int flags);

SITE(kept_malloc, malloc(size))
SITE(kept_calloc, calloc(size / 10, 10))
SITE(kept_realloc, realloc(old, size))
SITE(kept_reallocarray, reallocarray(old, size / 10, 10))
SITE(kept_aligned_alloc, aligned_alloc(16, size))
SITE(kept_memalign, memalign(256, size))
SITE(kept_posix_memalign, posix_memalign(&old, 64, size) ? NULL : old)
SITE(kept_valloc, valloc(size))
SITE(kept_mallocx, mallocx(size, 0))
SITE(kept_rallocx, rallocx(old, size, 0))
SITE(kept_after_failure, malloc(size))
SITE(kept_in_child, malloc(size))
SITE(kept_in_thread, malloc(size))
SITE(kept_late, malloc(size))
SITE(freed_malloc, malloc(size))
SITE(freed_small, malloc(size))
SITE(freed_medium, malloc(size))
SITE(freed_huge, malloc(size))
#ifdef __GLIBC__
SITE(kept_pvalloc, pvalloc(size))
#endif

static void in_thread(void *(*function)(void *), void *context, size_t stack_size)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(!stack_size || pthread_attr_setstacksize(&attributes, stack_size) == 0);
    CHECK(pthread_create(&thread, &attributes, function, context) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static void await_success(pid_t pid)
{
    int status;
    CHECK(waitpid(pid, &status, 0) == pid && status == 0);
}

static void make_file(const char *name)
{
    fclose(fopen(name, "w"));
}

static void await_file(const char *name)
{
    while (access(name, F_OK) != 0)
        usleep(2000);
}

static void *resize_elsewhere(void *block)
{
    return kept_realloc(block, 2000);
}

/* Each kept_* ends with 20,000 bytes, but for kept_realloc, which has 40,000. */
static void family(void)
{
    for (int round = 0; round < 10; round++) {
        kept_malloc(NULL, 2000);
        CHECK(!((char *)kept_calloc(NULL, 2000))[1999]);
        kept_realloc(freed_malloc(NULL, 10), 2000);
        in_thread(resize_elsewhere, freed_malloc(NULL, 10), 0);
        kept_reallocarray(freed_malloc(NULL, 10), 2000);
        kept_aligned_alloc(NULL, 2000);
        CHECK((uintptr_t)kept_memalign(NULL, 2000) % 256 == 0);
        CHECK((uintptr_t)kept_posix_memalign(NULL, 2000) % 64 == 0);
        CHECK((uintptr_t)kept_valloc(NULL, 2000) % PAGE == 0);
#ifdef __GLIBC__
        /* jemalloc has none, and could not free glibc's. */
        kept_pvalloc(NULL, 2000);
#endif
        CHECK(!kept_realloc(kept_after_failure(NULL, 2000), too_much));
        CHECK(!kept_calloc(NULL, too_much) && !kept_malloc(NULL, too_much) && errno == ENOMEM);
        free(kept_realloc(freed_malloc(NULL, 10), 0));
        errno = EDOM;
        free(freed_malloc(NULL, 10));
        CHECK(errno == EDOM);
    }
    CHECK(!dlerror());
}

static void extended(void)
{
    kept_mallocx(NULL, 2000);
    char *block = freed_malloc(NULL, 10);
    block[9] = 'x';
    CHECK(((char *)kept_rallocx(block, 3000))[9] == 'x');
    sdallocx(freed_malloc(NULL, 10), 10, 0);
}

/* 80 MB in each. */
static void sizes(void)
{
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 8 * MB / 16; i++)
            free(freed_small(NULL, 16));
        for (int i = 0; i < 1000; i++)
            free(freed_medium(NULL, 8000));
        free(freed_huge(NULL, 8 * (size_t)MB));
    }
}

static void *keep_in_thread(void *context)
{
    pthread_setname_np(pthread_self(), "keeper");
    return kept_in_thread(context, 1000);
}

static pid_t bare_fork(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

/* Each of 400 threads and 400 children allocates 1,000 bytes, and nothing else. */
static void brief(void)
{
    for (int i = 0; i < 400; i++) {
        in_thread(keep_in_thread, NULL, 0);
        pid_t pid = fork();
        if (!pid)
            _exit(!kept_in_child(NULL, 1000));
        await_success(pid);
    }
}

static void *churn_for_ever(void *context)
{
    for (;;) {
        free(freed_malloc(context, 5000));
        usleep(100);
    }
}

/* The children free a block of their parent's, and keep 1,000 bytes each. Then it execs. */
static void forks(void)
{
    pthread_t thread;
    void *parents = kept_malloc(NULL, 7000);
    for (int i = 0; i < 10; i++) {
        if (i == 5)
            pthread_create(&thread, NULL, churn_for_ever, NULL);
        pid_t pid = i < 5 ? bare_fork() : fork();
        if (!pid) {
            free(parents);
            _exit(!kept_in_child(NULL, 1000));
        }
        await_success(pid);
    }
    pid_t pid;
    char *words[] = {"allocations", "late", NULL};
    CHECK(posix_spawn(&pid, "/proc/self/exe", NULL, NULL, words, environ) == 0);
    await_success(pid);
    execv("/proc/self/exe", words);
}

static void late(void)
{
    kept_late(NULL, 3000);
}

/* Frees its block when it is told to end. */
static void serve(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    void *block = kept_malloc(NULL, 7000);
    in_thread(keep_in_thread, NULL, 0);
    printf("%d\n", getpid());
    fflush(stdout);
    sigwaitinfo(&signals, NULL);
    free(block);
}

KEEP void descend(int levels)
{
    volatile char frame[1000];
    frame[0] = 1;
    if (levels)
        descend(levels - 1);
    else
        kept_malloc(NULL, 1000);
    sink += (unsigned long)frame[0];
}

static void *descend_in_thread(void *levels)
{
    descend(*(int *)levels);
    return NULL;
}

static void deep(void)
{
    descend(500);
    in_thread(descend_in_thread, &(int){300}, MB);
    in_thread(descend_in_thread, &(int){1}, (size_t)sysconf(_SC_THREAD_STACK_MIN));
}

/* With nothing readable on either side. */
static stack_t lone_stack(void)
{
    const size_t size = 16 * (size_t)PAGE;
    char *pages =
        mmap(NULL, size + 2 * (size_t)PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(pages + PAGE, size, PROT_READ | PROT_WRITE) == 0);
    return (stack_t){.ss_sp = pages + PAGE, .ss_size = size};
}

KEEP void on_signal(int signal_number)
{
    descend(10);
    sink += (unsigned long)signal_number;
}

KEEP void coroutine(void)
{
    descend(20);
    sink++;
}

static void *use_other_stacks(void *context)
{
    stack_t stack = lone_stack();
    sigaltstack(&stack, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
#ifdef __GLIBC__
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = lone_stack();
    inner.uc_link = &outer;
    makecontext(&inner, coroutine, 0);
    swapcontext(&outer, &inner);
#endif
    return context;
}

static void other_stacks(void)
{
    use_other_stacks(NULL);
    in_thread(use_other_stacks, NULL, MB / 4);
}

static void *allocate_while_cancelled(void *has_allocated)
{
    pthread_cancel(pthread_self());
    descend(100);
    *(int *)has_allocated = 1;
    pthread_testcancel();
    return NULL;
}

static void cancelled(void)
{
    int has_allocated = 0;
    in_thread(allocate_while_cancelled, &has_allocated, 0);
    CHECK(has_allocated);
}

#define ALLOW(call)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1),                                         \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static void sandboxed(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(futex),
        ALLOW(getpid),
        ALLOW(gettid),
        ALLOW(clock_gettime),
        ALLOW(getcpu),
        ALLOW(exit_group),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    free(freed_malloc(NULL, 1));
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                &(struct sock_fprog){sizeof steps / sizeof *steps, steps}) == 0);
    descend(100);
    _exit(0);
}

/* Between the files "go" and "done", it frees what it had, and makes 5,000 deep allocations. */
static void flood(void)
{
    void *early = freed_huge(NULL, MB);
    kept_late(NULL, 3000);
    make_file("ready");
    await_file("go");
    for (int i = 0; i < 5000; i++)
        descend(50);
    free(early);
    make_file("done");
    await_file("end");
}

/* Loads ./first.so and ./second.so in turn, likely at one address. */
static void plug_ins(void)
{
    const char *paths[] = {"./first.so", "./second.so"};
    for (int i = 0; i < 2; i++) {
        void *plug_in = dlopen(paths[i], RTLD_NOW | RTLD_LOCAL);
        CHECK(plug_in && ((int (*)(void))dlsym(plug_in, "enter"))() == 0);
        dlclose(plug_in);
    }
}

/* Fills the shared memory with that byte, or with -1 random ones, as a wild pointer might. */
static void scribble(void)
{
    char line[512], *start = NULL, *end = NULL;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, "prec-heap (deleted)"))
            sscanf(line, "%p-%p", (void **)&start, (void **)&end);
    fclose(maps);
    CHECK(start);
    for (long byte = number; start < end; start++)
        *start = (char)(byte < 0 ? random() : byte);
    usleep(50000);
    family();
}

static void mapped(void)
{
    CHECK(mmap(NULL, 100 * (size_t)MB, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED);
}

/* Threads resize and free each other's blocks. In the end all are freed. */
static void *_Atomic in_transit[64];

static void *trade_blocks(void *context)
{
    for (size_t i = 0; i < 300000; i++) {
        void *block = atomic_exchange(&in_transit[i % 64], NULL);
        block = block ? kept_realloc(block, 16 + i % 300) : kept_malloc(NULL, 16);
        free(atomic_exchange(&in_transit[i * 7 % 64], block));
    }
    return context;
}

static void trade(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, trade_blocks, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 64; i++)
        free(in_transit[i]);
}

KEEP void touch(void)
{
    for (int i = 0; i < 100; i++)
        *(volatile char *)kept_malloc(NULL, 50000) = 1;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"family", family},       {"extended", extended},   {"sizes", sizes},
        {"brief", brief},         {"forks", forks},         {"late", late},
        {"serve", serve},         {"deep", deep},           {"other-stacks", other_stacks},
        {"cancelled", cancelled}, {"sandboxed", sandboxed}, {"flood", flood},
        {"plug-ins", plug_ins},   {"scribble", scribble},   {"mapped", mapped},
        {"trade", trade},         {"touch", touch},
    };
    number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}

/* NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-optin.portability.UnixAPI) */
