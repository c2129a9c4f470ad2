/* The memory of a process that runs an interpreter: finding a thread, its frames, names and lines.
 */
#include "../fuzz.h"

#include "../input_blocks.h"
#include "../interpreter_input.h"
#include "runtime/cpython_layout.h"
#include "runtime/interpreted_places.h"

static const struct interpreter *interpreter_numbered(uint32_t number)
{
    static struct interpreter *interpreters[MOST_INTERPRETER_FILES];
    static uint32_t count;
    for (bool is_first = !count; is_first && count < MOST_INTERPRETER_FILES; count++) {
        SCOPED_BUFFER(path);
        buffer_printf(&path, "%s/seeds/" INTERPRETER_FILES "/%u", getenv("PFLAME_BUILD"), count);
        if (!(interpreters[count] = open_interpreter(buffer_cstr(&path))))
            break;
    }
    CHECK(count);
    return interpreters[number % count];
}

static void check_frames(const struct interpreter *interpreter, struct interpreted_stack *stack)
{
    SCOPED_BUFFER(bytes);
    struct interpreted_places places = {0};
    struct object *object = interpreted_places_object(&places, interpreter->language->object);
    interpreted_stack_encode(stack, interpreter->language, &bytes);
    struct interpreted_frames frames = interpreted_frames_decode(buffer_str(&bytes));
    CHECK(frames.count == stack->frames.count && frames.count <= DEEPEST_INTERPRETED);
    for (size_t i = 0; i < frames.count; i++) {
        struct place_names names = {0};
        const struct interpreted_frame *frame = &frames.items[i];
        struct interpreted_place_key key = interpreted_frame_key(frame, frames.texts);
        uint64_t offset = interpreted_object_add(object, &key);
        CHECK(interpreted_object_find(object, offset, &names));
        const char *name = names.symbol ? names.symbol : "";
        CHECK(strlen(name) == frame->name_len && !strchr(name, '\n'));
        array_deinit(&names.calls);
    }
    interpreted_places_deinit(&places);
}

static void fuzz(struct str bytes, uint64_t *choices)
{
    struct cpython_layout layout;
    if (cpython_find_layout(&layout, choose_below(choices, UINT8_MAX), bytes))
        CHECK(layout.object_type < layout.code_lines &&
              layout.code_lines + sizeof(uint64_t) <= CPYTHON_LARGEST_CODE_HEADER);

    struct interpreter_input input;
    struct cursor cursor = cursor_over(bytes);
    cursor_copy(&cursor, &input, sizeof input);
    input_blocks = cursor.rest;
    const struct interpreter *interpreter = interpreter_numbered(input.file);
    struct remote memory = {.stand_in = input_blocks_read};
    struct interpreted_stack stack = {0};
    remote_hints hints = {0};
    /* The second walk has hints, and finds its functions in the cache. */
    for (int walk = 0; walk < 2; walk++) {
        remote_begin(&memory, input.tid, &hints);
        if (read_input_thread(interpreter, &input, &memory, &stack))
            check_frames(interpreter, &stack);
        remote_end(&memory, &hints);
    }
    array_deinit(&hints);
    interpreted_stack_deinit(&stack);
    remote_deinit(&memory);
}
