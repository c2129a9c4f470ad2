#include "runtime/interpreted_stack.h"

#include "base/text.h"
#include "runtime/source_paths.h"

/* For one reader. It holds some ten thousand functions. */
#define CACHE_LIMIT (3 * MIB)
/* A stack of ever new functions with the longest names is refused beyond this. */
#define LARGEST_CACHE (32 * MIB)

/* Frames follow it, and then texts. */
struct heading {
    const struct language *language;
    size_t frame_count;
};

void interpreted_stack_begin(struct interpreted_stack *stack, uint64_t process)
{
    stack->frames.count = stack->texts.len = 0;
    stack->number++;
    stack->process = process;
    if (stack->arena.size > CACHE_LIMIT) {
        table_deinit(&stack->functions);
        arena_deinit(&stack->arena);
    }
}

void interpreted_stack_deinit(struct interpreted_stack *stack)
{
    array_deinit(&stack->frames);
    buffer_deinit(&stack->texts);
    table_deinit(&stack->functions);
    arena_deinit(&stack->arena);
    buffer_deinit(&stack->scratch);
}

static uint64_t key_of(const struct interpreted_stack *stack, uint64_t address)
{
    return hash_continue(stack->process, &address, sizeof address);
}

struct interpreted_function *interpreted_stack_find(const struct interpreted_stack *stack,
                                                    uint64_t address)
{
    return table_get(&stack->functions, key_of(stack, address)).pointer;
}

static struct str keep_scratch(struct interpreted_stack *stack)
{
    struct str kept = arena_copy(&stack->arena, buffer_str(&stack->scratch));
    stack->scratch.len = 0;
    return kept;
}

struct interpreted_function *interpreted_stack_store(struct interpreted_stack *stack,
                                                     uint64_t address,
                                                     const struct function_texts *texts)
{
    struct interpreted_function *function = arena_alloc(&stack->arena, sizeof *function);
    *function =
        (struct interpreted_function){.line_table = arena_copy(&stack->arena, texts->line_table)};
    source_name_add(&stack->scratch, texts->name, texts->short_path);
    function->name = keep_scratch(stack);
    text_add_printable(&stack->scratch, texts->path);
    function->path = keep_scratch(stack);
    function->hash =
        hash_continue(hash_str(function->name), function->path.ptr, function->path.len);
    table_put(&stack->functions, key_of(stack, address), TABLE_POINTER(function));
    return function;
}

bool interpreted_stack_push(struct interpreted_stack *stack, struct interpreted_function *function,
                            uint32_t line)
{
    if (stack->frames.count >= DEEPEST_INTERPRETED || stack->arena.size > LARGEST_CACHE)
        return false;
    if (!interpreted_stack_has(stack, function)) {
        function->last_stack = stack->number;
        function->text_offset = (uint32_t)stack->texts.len;
        buffer_add_str(&stack->texts, function->name);
        buffer_add_str(&stack->texts, function->path);
    }
    array_push(&stack->frames, (struct interpreted_frame){.function_hash = function->hash,
                                                          .text_offset = function->text_offset,
                                                          .name_len = (uint32_t)function->name.len,
                                                          .path_len = (uint32_t)function->path.len,
                                                          .line = line});
    return true;
}

void interpreted_stack_end_run(struct interpreted_stack *stack, uint64_t host_address)
{
    if (!stack->frames.count || array_last(&stack->frames).ends_run)
        return;
    array_last(&stack->frames).ends_run = true;
    array_last(&stack->frames).host_address = host_address;
}

void interpreted_stack_end_native_run(struct interpreted_stack *stack, uint64_t function,
                                      bool is_called_by_loop)
{
    interpreted_stack_end_run(stack, function);
    array_last(&stack->frames).is_native = true;
    array_last(&stack->frames).is_called_by_loop = is_called_by_loop;
}

void interpreted_stack_mark_guess(struct interpreted_stack *stack, uint64_t function)
{
    stack->frames.items[0].is_guess = true;
    stack->frames.items[0].host_address = function;
}

void interpreted_stack_encode(const struct interpreted_stack *stack,
                              const struct language *language, struct buffer *out)
{
    struct heading heading = {language, stack->frames.count};
    out->len = 0;
    if (!heading.frame_count)
        return;
    buffer_add(out, &heading, sizeof heading);
    buffer_add(out, stack->frames.items, heading.frame_count * sizeof *stack->frames.items);
    buffer_add_str(out, buffer_str(&stack->texts));
}

struct interpreted_frames interpreted_frames_decode(struct str bytes)
{
    if (!bytes.len)
        return (struct interpreted_frames){0};
    const struct heading *heading = (const void *)bytes.ptr;
    const struct interpreted_frame *frames = (const void *)(heading + 1);
    return (struct interpreted_frames){heading->language, frames, heading->frame_count,
                                       (const char *)(frames + heading->frame_count)};
}
