/* calls SCENE [COUNT]: calls the functions named k_* a known number of times, in awkward ways. */
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>

#define TRACED extern "C" __attribute__((noipa))

static volatile long sink;

TRACED void k_leaf()
{
    sink++;
}

TRACED void k_empty()
{
}

TRACED void k_nested(long count)
{
    for (long i = 0; i < count; i++) {
        k_leaf();
        k_empty();
    }
    sink++;
}

TRACED void k_recurse(long depth)
{
    if (depth > 1)
        k_recurse(depth - 1);
    sink++;
}

TRACED void k_throw(long i)
{
    if (i % 2)
        throw std::runtime_error("odd");
}

TRACED void k_between(long i)
{
    k_throw(i);
    sink++;
}

TRACED void k_catch(long count)
{
    for (long i = 0; i < count; i++) {
        try {
            k_between(i);
        } catch (const std::exception &) {
            k_leaf();
        }
    }
}

static jmp_buf landing;

TRACED void k_jump()
{
    longjmp(landing, 1); // NOLINT(cert-err52-cpp)
}

TRACED void k_land(long count)
{
    for (volatile long i = 0; i < count; i++)
        if (!setjmp(landing)) // NOLINT(cert-err52-cpp)
            k_jump();
    k_leaf();
    sink++;
}

TRACED void k_tail()
{
    sink++;
    k_leaf();
}

TRACED void k_tail_by_pointer(void (*next)())
{
    sink++;
    next();
}

TRACED void k_tails(long count)
{
    for (long i = 0; i < count; i++) {
        k_tail();
        k_tail_by_pointer(k_leaf);
    }
    sink++;
}

TRACED __attribute__((cold)) void k_rare()
{
    sink++;
}

TRACED long k_split(long i)
{
    if (i % 4 == 0) {
        k_rare();
        k_rare();
        return sink * 3;
    }
    return i;
}

TRACED void k_cold(long count)
{
    for (long i = 0; i < count; i++)
        sink += k_split(i);
}

/* Its jumps look like tail calls through a pointer, and are not. */
TRACED void k_interpret(long count)
{
    static void *const steps[] = {&&call, &&pause, &&end};
    volatile int next = 0;
    goto *steps[next];
call:
    k_leaf();
    next = --count ? 1 : 2;
    goto *steps[next];
pause:
    usleep(1000);
    next = 0;
    goto *steps[next];
end:
    sink++;
}

TRACED void k_family(long count)
{
    std::thread first(k_nested, count);
    std::thread second(k_nested, count);
    first.join();
    second.join();
    if (fork() == 0) {
        k_nested(count);
        _exit(0);
    }
    wait(nullptr);
}

TRACED void k_handler(int /*signal*/)
{
    k_leaf();
    sink++;
}

TRACED void k_raise()
{
    raise(SIGUSR1);
    sink++;
}

/* The handler's stack is above that of the calls that it interrupts. */
static void signals(long count)
{
    char memory[1 << 16];
    stack_t stack = {memory, 0, sizeof memory};
    struct sigaction action = {};
    action.sa_handler = k_handler;
    action.sa_flags = SA_ONSTACK;
    sigaltstack(&stack, nullptr);
    sigaction(SIGUSR1, &action, nullptr);
    for (long i = 0; i < count; i++)
        k_raise();
}

static ucontext_t caller, coroutine;

TRACED void k_yield()
{
    swapcontext(&coroutine, &caller);
    sink++;
}

TRACED void k_resume()
{
    swapcontext(&caller, &coroutine);
    sink++;
}

static void yield_for_ever()
{
    for (;;)
        k_yield();
}

static void coroutines(long count)
{
    static char memory[1 << 16];
    getcontext(&coroutine);
    coroutine.uc_stack = {memory, 0, sizeof memory};
    makecontext(&coroutine, yield_for_ever, 0);
    for (long i = 0; i < count; i++)
        k_resume();
}

namespace shop
{
template <typename T> __attribute__((noipa)) T weigh(T item)
{
    return item + static_cast<T>(sink);
}
} // namespace shop

static void templates(long count)
{
    for (long i = 0; i < count; i++)
        sink = shop::weigh(i) + shop::weigh(static_cast<int>(i));
}

static void system_calls(long count)
{
    for (long i = 0; i < count; i++) {
        getppid();
        close(-1);
    }
}

/* A round for each line of input. */
TRACED void k_serve(long count)
{
    puts("ready");
    fflush(stdout);
    for (char line[16]; fgets(line, sizeof line, stdin);)
        std::thread(k_nested, count).join();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(long count);
    } scenes[] = {
        {"nested", k_nested},       {"recursion", k_recurse},   {"exceptions", k_catch},
        {"longjmp", k_land},        {"tails", k_tails},         {"cold", k_cold},
        {"interpret", k_interpret}, {"family", k_family},       {"signals", signals},
        {"coroutines", coroutines}, {"syscalls", system_calls}, {"templates", templates},
        {"serve", k_serve},
    };
    for (const auto &scene : scenes) {
        if (argc > 1 && strcmp(argv[1], scene.name) == 0) {
            scene.play(argc > 2 ? strtol(argv[2], nullptr, 10) : 10);
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
