/* The stack and memory of a process that runs HotSpot or V8: its code, frames, names and lines. */
#include "../fuzz.h"

#include "../input_blocks.h"
#include "../vm_input.h"

enum {
    MOST_VM_FILES = 32
};

static const struct vm_file *file_numbered(uint64_t number)
{
    static struct vm_file files[MOST_VM_FILES];
    static uint32_t count;
    for (bool is_first = !count; is_first && count < MOST_VM_FILES; count++) {
        SCOPED_BUFFER(path);
        buffer_printf(&path, "%s/seeds/" VM_FILES "/%u", getenv("PFLAME_BUILD"), count);
        if (!vm_file_open(&files[count], buffer_cstr(&path)))
            break;
    }
    CHECK(count);
    return &files[number % count];
}

static void fuzz(struct str bytes, uint64_t *choices)
{
    struct vm_input input;
    struct cursor cursor = cursor_over(bytes);
    cursor_copy(&cursor, &input, sizeof input);
    input_blocks = cursor.rest;
    const struct vm_file *file = file_numbered(input.file);
    struct vm *vm = vm_create(file->build, file->file, input.load_bias);
    struct remote memory = {.stand_in = input_blocks_read};
    remote_hints hints = {0};
    vm_calls calls = {0};
    /* The second walk finds its code in the caches, and the third may find that it has gone. */
    for (uint64_t walk = 1; walk <= 3; walk++) {
        if (walk == 3)
            input_blocks.len /= 1 + choose_below(choices, 4);
        remote_begin(&memory, 1, &hints);
        vm_input_walk(&input, vm, &memory, walk * NS_PER_S, &calls);
        remote_end(&memory, &hints);
    }
    array_each (call, &calls)
        CHECK(!call->function || !str_find_char(call->function->name, '\n'));
    array_deinit(&calls);
    array_deinit(&hints);
    remote_deinit(&memory);
    vm_destroy(vm);
}
