#include "resolve/native_frames.h"

static enum native_role find_role(struct walker *walker, const struct interpreter *interpreter,
                                  const struct location *location)
{
    uint64_t address;
    if (elf_file_address_of(location->object->files[FOR_UNWINDING], location->offset, &address)) {
        if (address >= interpreter->loop_start && address < interpreter->loop_end)
            return ROLE_LOOP;
        if (address >= interpreter->dispatch_start && address < interpreter->dispatch_end)
            return ROLE_DISPATCH;
    }
    const char *function = walker_function_name(walker, location);
    return *function ? interpreter->language->role_of(function) : ROLE_UNNAMED;
}

static enum native_role role_of(struct walker *walker, const struct location *location)
{
    struct interpreter *interpreter = interpreter_of(location->object);
    uint64_t known = shared_table_get(&interpreter->roles, location->offset).number;
    if (!known) {
        known = 1 + find_role(walker, interpreter, location);
        shared_table_put(&interpreter->roles, location->offset, TABLE_NUMBER(known));
    }
    return (enum native_role)(known - 1);
}

void native_frames_place_jit_code(native_frames *natives, const struct language *language)
{
    for (size_t i = 1; i < natives->count; i++) {
        struct native_frame *native = &natives->items[i - 1];
        enum native_role callers = natives->items[i].role;
        if (!location_is_in(&native->location, OBJECT_JIT))
            continue;
        if (callers == ROLE_LOOP || language->jit_is_called)
            native->role = ROLE_DISPATCH;
        else if (role_only_passes_on(callers))
            native->role = ROLE_LOOP;
        native->is_interpreters = true;
    }
}

void native_frames_list(native_frames *natives, struct walker *walker, const struct chain *chain,
                        const struct language *language)
{
    const walk_frames *walked = walker_frames(walker);
    natives->count = 0;
    array_each (location, &chain->locations) {
        if (location->in_kernel)
            continue;
        size_t i = natives->count;
        struct native_frame native = {*location};
        const struct interpreter *interpreter = interpreter_of(location->object);
        native.is_interpreters = interpreter && (!language || interpreter->language == language);
        if (native.is_interpreters)
            native.role = role_of(walker, location);
        if (i + 1 < walked->count && walked->items[i].sp) {
            native.sp = walked->items[i].sp;
            native.end = walked->items[i + 1].sp;
        }
        array_push(natives, native);
    }
}

size_t native_frames_count_loops(const native_frames *natives)
{
    size_t count = 0;
    array_each (native, natives)
        count += native->role == ROLE_LOOP;
    return count;
}

size_t native_frames_next_loop(const native_frames *natives, size_t from)
{
    for (size_t i = from; i < natives->count; i++)
        if (natives->items[i].role == ROLE_LOOP)
            return i;
    return NO_HOST;
}
