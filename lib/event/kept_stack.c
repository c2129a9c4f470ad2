#include "event/kept_stack.h"

#define KEPT_PAGE_SIZE (4 * KIB)

/* The first and last of a stack may be short. It never changes. */
struct kept_page {
    atomic_uint references;
    uint64_t address;
    size_t size;
    char bytes[];
};

static struct kept_page *find_same(const struct kept_stack *stack, uint64_t address,
                                   struct str bytes)
{
    if (!stack->pages.count)
        return NULL;
    uint64_t index = address / KEPT_PAGE_SIZE - stack->pages.items[0]->address / KEPT_PAGE_SIZE;
    struct kept_page *page = index < stack->pages.count ? stack->pages.items[index] : NULL;
    return page && page->address == address &&
                   str_equal((struct str){page->bytes, page->size}, bytes)
               ? page
               : NULL;
}

static struct kept_page *create_page(uint64_t address, struct str bytes, atomic_size_t *memory)
{
    struct kept_page *page = memory_resize(NULL, sizeof *page + bytes.len, 1);
    *page = (struct kept_page){.address = address, .size = bytes.len};
    memcpy(page->bytes, bytes.ptr, bytes.len);
    *memory += bytes.len;
    return page;
}

static void add_page(struct kept_stack *stack, struct kept_page *page)
{
    page->references++;
    array_push(&stack->pages, page);
}

void kept_stack_init(struct kept_stack *stack, uint64_t address, struct str bytes,
                     const struct kept_stack *before, atomic_size_t *memory)
{
    *stack = (struct kept_stack){.size = bytes.len};
    array_reserve(&stack->pages, bytes.len / KEPT_PAGE_SIZE + 2);
    while (bytes.len) {
        struct str part = str_head(bytes, KEPT_PAGE_SIZE - address % KEPT_PAGE_SIZE);
        struct kept_page *same = find_same(before, address, part);
        add_page(stack, same ? same : create_page(address, part, memory));
        address += part.len;
        bytes = str_skip(bytes, part.len);
    }
}

void kept_stack_init_copy(struct kept_stack *stack, const struct kept_stack *original)
{
    *stack = (struct kept_stack){.size = original->size};
    array_reserve(&stack->pages, original->pages.count);
    array_each (page, &original->pages)
        add_page(stack, *page);
}

void kept_stack_deinit(struct kept_stack *stack, atomic_size_t *memory)
{
    array_each (page, &stack->pages) {
        if (--(*page)->references)
            continue;
        *memory -= (*page)->size;
        free(*page);
    }
    array_deinit(&stack->pages);
    stack->size = 0;
}

void kept_stack_add_to(struct buffer *out, const struct kept_stack *stack)
{
    array_each (page, &stack->pages)
        buffer_add(out, (*page)->bytes, (*page)->size);
}
