#include "heap/preload/own_stack.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SMALLEST_PAGE ((uintptr_t)4096)
/* Further from the end of the thread's stack, we may as well be on another. */
#define DEEPEST_STACK ((uintptr_t)32 << 20)

/* All between these has been seen to be readable. Both are 0 at first. */
static _Thread_local struct {
    uintptr_t start, end;
} known;

void own_stack_note_main_thread(void)
{
    /* The kernel puts these bytes between the first frame and the strings of the environment. */
    known.start = known.end = getauxval(AT_RANDOM);
}

/* By a system call that does nothing, and that any seccomp filter allows. */
static bool is_readable(uintptr_t page)
{
    const uint32_t unlikely_value = 0x70726563;
    const struct timespec no_time = {0};
    return syscall(SYS_futex, page, FUTEX_WAIT_PRIVATE, unlikely_value, &no_time) < 0 &&
           (errno == EAGAIN || errno == ETIMEDOUT);
}

/* Not so for a coroutine's or sigaltstack(), which a guard page sets apart from the thread's. */
static bool is_on_thread_stack(uintptr_t sp)
{
    /* pthread_getattr_np() would take a lock, and allocate. Thread-local data tops the stack. */
    if (!known.end)
        known.start = known.end = (uintptr_t)&known;
    if (known.end - sp > DEEPEST_STACK)
        return false;
    while (sp < known.start) {
        uintptr_t page = (known.start - 1) & ~(SMALLEST_PAGE - 1);
        if (!is_readable(page))
            return false;
        known.start = page;
    }
    return true;
}

/* Not memcpy(), which a sanitizer would check. */
static void copy_words(uint64_t *to, const uint64_t *from, size_t count)
{
    typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
    if (count % 2)
        *to++ = *from++;
    for (size_t i = 0; i < count / 2; i++)
        ((pair *)to)[i] = ((const pair *)from)[i];
}

void own_stack_copy(struct heap_message *message, size_t room)
{
    uintptr_t sp = message->registers.sp;
    bool knows_end = is_on_thread_stack(sp);
    size_t readable = knows_end ? known.end - sp : SMALLEST_PAGE - sp % SMALLEST_PAGE;
    size_t words = MIN(readable, room) / sizeof(uint64_t);
    message->stack_depth = knows_end ? readable - readable % sizeof(uint64_t) : HEAP_DEPTH_UNKNOWN;
    message->stack_copied = words * sizeof(uint64_t);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    copy_words((uint64_t *)(message + 1), (const uint64_t *)sp, words);
}
