#include "heap/preload/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>

/* Of the flags of jemalloc's mallocx(). */
enum {
    MALLOCX_LOG_ALIGNMENT = 0x3f,
    MALLOCX_ZERO = 0x40,
};

struct next_functions next;

/*
 * Stand-ins. A C program that loads a C++ plug-in has no operator new that we could find, and yet
 * the plug-in binds to ours. And a library that has a weak reference to mallocx() will now use it.
 */

static void *allocate(size_t size, size_t align)
{
    void *block = NULL;
    if (align <= _Alignof(max_align_t))
        return CALL_NEXT(void *, malloc, (size_t))(size);
    CALL_NEXT(int, posix_memalign, (void **, size_t, size_t))(&block, align, size);
    return block;
}

/* Only a real operator new can call the new-handler and throw. */
static void *find_in_plug_ins(const char *symbol)
{
    void *own = dlsym(RTLD_DEFAULT, symbol);
    struct link_map *object = NULL;
    dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, (void *)&object);
    for (; object; object = object->l_next) {
        void *handle = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
        void *found = handle ? dlsym(handle, symbol) : NULL;
        if (found && found != own)
            return found;
    }
    abort();
}

static void *stand_in_for_new(size_t size)
{
    void *block = allocate(size, 1);
    return block ? block : ((void *(*)(size_t))find_in_plug_ins("_Znwm"))(size);
}

static void *stand_in_for_new_aligned(size_t size, size_t align)
{
    void *block = allocate(size, align);
    return block
               ? block
               : ((void *(*)(size_t, size_t))find_in_plug_ins("_ZnwmSt11align_val_t"))(size, align);
}

static void *stand_in_for_new_nothrow(size_t size, void *tag)
{
    (void)tag;
    return allocate(size, 1);
}

static void *stand_in_for_new_aligned_nothrow(size_t size, size_t align, void *tag)
{
    (void)tag;
    return allocate(size, align);
}

static void *stand_in_for_mallocx(size_t size, int flags)
{
    char *block = allocate(size, (size_t)1 << (flags & MALLOCX_LOG_ALIGNMENT));
    for (size_t i = block && flags & MALLOCX_ZERO ? malloc_usable_size(block) : 0; i > 0; i--)
        block[i - 1] = 0;
    return block;
}

static void *stand_in_for_rallocx(char *old, size_t size, int flags)
{
    char *block = stand_in_for_mallocx(size, flags);
    if (!block)
        return NULL;
    for (size_t i = 0, old_size = malloc_usable_size(old); i < size && i < old_size; i++)
        block[i] = old[i];
    CALL_NEXT(void, free, (void *))(old);
    return block;
}

static void stand_in(struct next_function *function, void *address)
{
    if (!function->address)
        *function = (struct next_function){address, .is_stand_in = true};
}

static void add_stand_ins(void)
{
    stand_in(&next.new, stand_in_for_new);
    stand_in(&next.new_array, stand_in_for_new);
    stand_in(&next.new_aligned, stand_in_for_new_aligned);
    stand_in(&next.new_array_aligned, stand_in_for_new_aligned);
    stand_in(&next.new_nothrow, stand_in_for_new_nothrow);
    stand_in(&next.new_array_nothrow, stand_in_for_new_nothrow);
    stand_in(&next.new_aligned_nothrow, stand_in_for_new_aligned_nothrow);
    stand_in(&next.new_array_aligned_nothrow, stand_in_for_new_aligned_nothrow);
    stand_in(&next.mallocx, stand_in_for_mallocx);
    stand_in(&next.rallocx, stand_in_for_rallocx);
}

#define FIND(name, symbol, ...) next.name.address = dlsym(RTLD_NEXT, symbol);

void next_find_all(void)
{
    /* No second thread can start before the first allocation. */
    static bool has_begun;
    if (has_begun)
        return;
    has_begun = true;
    int saved_errno = errno;
    /* A failed search allocates its message. Before that, dlsym() can do without. */
    FIND(free, "free", )
    FIND(realloc, "realloc", )
    ALL_FUNCTIONS(FIND)
    add_stand_ins();
    /* The first call takes the message, which is not for the program, and the second frees it. */
    dlerror();
    dlerror();
    next.are_found = true;
    errno = saved_errno;
}
