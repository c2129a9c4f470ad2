/*
 * The library's entry points. Each has a fast way, which counts and jumps to the function that the
 * program meant, and a slow one. A sample is made to look as if taken on entry to that function, so
 * that it has no frame of ours.
 */
#include "heap/preload/claims.h"
#include "heap/preload/next.h"
#include "heap/preload/sampler.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/auxv.h>

#define EXPORTED __attribute__((visibility("default")))
#define SLOW __attribute__((noinline)) static

/* Of the function that this is written in, whose frame record starts with its caller's pointer. */
#define CALLERS_FP (*(uintptr_t *)__builtin_frame_address(0))
#if defined(__aarch64__)
#define REGISTERS_ON_ENTRY                                                                         \
    {                                                                                              \
        CALLERS_FP, (uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa()       \
    }
#else
#define REGISTERS_ON_ENTRY                                                                         \
    {                                                                                              \
        CALLERS_FP, (uintptr_t)__builtin_frame_address(0) + sizeof(void *)                         \
    }
#endif

/* An exception may end a trial without our knowing, so it ends by itself after this many. */
enum {
    MOST_CALLS_IN_TRIAL = 8
};

/* The first call of a function, which shows its role. A call that it makes for as many bytes is
 * an inner one, and is not counted. */
static _Thread_local struct {
    unsigned calls_left;
    size_t size;
    const void *inner_block;
} trial;

/* One that goes the slow way. */
struct call {
    struct next_function *function;
    size_t size;
    struct heap_registers registers;
    bool is_trial, is_inner;
};

static void begin_trial(size_t size)
{
    sampler_divert();
    trial.calls_left = MOST_CALLS_IN_TRIAL;
    trial.size = size;
    trial.inner_block = NULL;
}

/* False if there is no function to call. */
static bool begin_call(struct call *call)
{
    next_find_all();
    if (!call->function->address)
        return false;
    call->is_inner = trial.calls_left && call->size >= trial.size;
    trial.calls_left -= trial.calls_left > 0;
    call->is_trial = call->function->role == ROLE_UNTRIED;
    if (call->is_trial)
        begin_trial(call->size);
    return true;
}

static void *end_call(struct call *call, void *block)
{
    struct next_function *function = call->function;
    if (call->is_trial && block)
        function->role = block == trial.inner_block ? ROLE_FORWARDS : ROLE_ALLOCATES;
    if (call->is_inner) {
        trial.inner_block = block;
        return block;
    }
    if (call->is_trial)
        trial.calls_left = 0;
    call->registers.pc = (uintptr_t)(function->is_stand_in ? &next.malloc : function)->address;
    if (next.are_found)
        sampler_count(block, call->size, &call->registers);
    if (trial.calls_left)
        sampler_divert();
    return block;
}

static inline bool goes_fast(const struct next_function *function, size_t size)
{
    enum role role = atomic_load_explicit(&function->role, memory_order_relaxed);
    return __builtin_expect(role == ROLE_ALLOCATES, true) ? sampler_passes_over(size)
                                                          : role == ROLE_FORWARDS;
}

static inline size_t product(size_t count, size_t size)
{
    size_t result;
    return __builtin_mul_overflow(count, size, &result) ? SIZE_MAX : result;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists of parameters. */

#define DEFINE_ALLOCATING(name, symbol, parameters, arguments, bytes)                              \
    SLOW void *slow_##name parameters                                                              \
    {                                                                                              \
        struct call call = {&next.name, bytes, REGISTERS_ON_ENTRY};                                \
        if (!begin_call(&call))                                                                    \
            return NULL;                                                                           \
        return end_call(&call, CALL_NEXT(void *, name, parameters) arguments);                     \
    }                                                                                              \
    EXPORTED void *hook_##name parameters __asm__(symbol);                                         \
    void *hook_##name parameters                                                                   \
    {                                                                                              \
        if (goes_fast(&next.name, bytes))                                                          \
            return CALL_NEXT(void *, name, parameters) arguments;                                  \
        return slow_##name arguments;                                                              \
    }

#define DEFINE_RESIZING(name, symbol, parameters, arguments, bytes)                                \
    SLOW void *slow_##name parameters                                                              \
    {                                                                                              \
        struct call call = {&next.name, bytes, REGISTERS_ON_ENTRY};                                \
        if (!begin_call(&call))                                                                    \
            return NULL;                                                                           \
        _Atomic uint64_t *claim = claims_doubt(block);                                             \
        void *resized = CALL_NEXT(void *, name, parameters) arguments;                             \
        claims_settle(claim, block, resized || !call.size);                                        \
        return end_call(&call, resized);                                                           \
    }                                                                                              \
    EXPORTED void *hook_##name parameters __asm__(symbol);                                         \
    void *hook_##name parameters                                                                   \
    {                                                                                              \
        if (next.name.role == ROLE_FORWARDS ||                                                     \
            (!claims_may_have(block) && goes_fast(&next.name, bytes)))                             \
            return CALL_NEXT(void *, name, parameters) arguments;                                  \
        return slow_##name arguments;                                                              \
    }

#define DEFINE_FREEING(name, symbol, parameters, arguments)                                        \
    SLOW void slow_##name parameters                                                               \
    {                                                                                              \
        next_find_all();                                                                           \
        claims_remove(block);                                                                      \
        if (next.name.address)                                                                     \
            CALL_NEXT(void, name, parameters) arguments;                                           \
        else if (next.free.address)                                                                \
            CALL_NEXT(void, free, (void *))(block);                                                \
    }                                                                                              \
    EXPORTED void hook_##name parameters __asm__(symbol);                                          \
    void hook_##name parameters                                                                    \
    {                                                                                              \
        if (__builtin_expect(next.name.address && !claims_may_have(block), true))                  \
            CALL_NEXT(void, name, parameters) arguments;                                           \
        else                                                                                       \
            slow_##name arguments;                                                                 \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

ALLOCATING_FUNCTIONS(DEFINE_ALLOCATING)
RESIZING_FUNCTIONS(DEFINE_RESIZING)
FREEING_FUNCTIONS(DEFINE_FREEING) /* NOLINT(bugprone-branch-clone): for free() itself */

SLOW int slow_posix_memalign(void **result, size_t align, size_t size)
{
    struct call call = {&next.posix_memalign, size, REGISTERS_ON_ENTRY};
    if (!begin_call(&call))
        return ENOMEM;
    int errnum = CALL_NEXT(int, posix_memalign, (void **, size_t, size_t))(result, align, size);
    end_call(&call, errnum ? NULL : *result);
    return errnum;
}

EXPORTED int hook_posix_memalign(void **result, size_t align,
                                 size_t size) __asm__("posix_memalign");
int hook_posix_memalign(void **result, size_t align, size_t size)
{
    if (goes_fast(&next.posix_memalign, size))
        return CALL_NEXT(int, posix_memalign, (void **, size_t, size_t))(result, align, size);
    return slow_posix_memalign(result, align, size);
}

/* What comes before ours may be only a stub or a wrapper, so it has to be tried. */
static bool gets_calls_to_malloc(void)
{
    void *(*first_malloc)(size_t) = dlsym(RTLD_DEFAULT, "malloc");
    void (*first_free)(void *) = dlsym(RTLD_DEFAULT, "free");
    if (first_malloc == hook_malloc)
        return true;
    begin_trial(1);
    void *block = first_malloc(1);
    trial.calls_left = 0;
    first_free(block);
    return trial.inner_block;
}

static bool has_note_of_go(const char *notes, size_t size, size_t align)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) + sizeof "Go" <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        const char *name = (const char *)(note + 1);
        if (name[0] == 'G' && name[1] == 'o' && !name[2])
            return true;
        at = (at + sizeof *note + note->n_namesz + align - 1) & -align;
        at = (at + note->n_descsz + align - 1) & -align;
    }
    return false;
}

/* Go has a heap of its own, even where it is linked with C. */
static bool is_go_program(void)
{
    const ElfW(Phdr) *first = (void *)getauxval(AT_PHDR); /* NOLINT(performance-no-int-to-ptr) */
    if (!first || first->p_type != PT_PHDR)
        return false;
    for (const ElfW(Phdr) *segment = first; segment < first + getauxval(AT_PHNUM); segment++)
        if (segment->p_type == PT_NOTE &&
            has_note_of_go((const char *)first + (segment->p_vaddr - first->p_vaddr),
                           segment->p_filesz, segment->p_align == 8 ? 8 : 4))
            return true;
    return false;
}

__attribute__((constructor)) static void greet_prec(void)
{
    next_find_all();
    if (!gets_calls_to_malloc())
        sampler_greet(HEAP_GREETING_OWN_MALLOC);
    else
        sampler_greet(is_go_program() ? HEAP_GREETING_GO : HEAP_GREETING);
}
