/*
 * interpreter_seed PID NUMBER: writes a seed of the target `interpreters` from a process that is
 * asleep in interpreted code, and the link of that number to its interpreter. It runs in the folder
 * of all seeds.
 */
#include "../unit/unit.h"

#include "input_blocks.h"
#include "interpreter_input.h"
#include "process/live_registers.h"
#include "process/maps.h"
#include "process/proc.h"

#include <unistd.h>

static struct interpreter *find_interpreter(struct interpreter_input *input)
{
    SCOPED_BUFFER(text);
    SCOPED_BUFFER(link);
    maps_lines lines = {0};
    struct interpreter *interpreter = NULL;
    assert_true(proc_read(input->tid, "maps", &text));
    maps_parse(buffer_str(&text), &lines);
    buffer_printf(&link, INTERPRETER_FILES "/%u", input->file);
    for (const struct maps_line *line = lines.items; !interpreter; line++) {
        assert_true(line < lines.items + lines.count);
        char *path = str_dup(line->map.path);
        if ((interpreter = open_interpreter(path))) {
            struct elf_file *file = elf_file_open(open(path, O_RDONLY | O_CLOEXEC));
            input->load_bias = line->map.start - file->segments.items[0].elf_address;
            assert_int_equal(symlink(path, buffer_cstr(&link)), 0);
            elf_file_close(file);
        }
        free(path);
    }
    array_deinit(&lines);
    return interpreter;
}

/* The file ends in the stack pointer and the program counter. */
static void read_registers(struct interpreter_input *input)
{
    SCOPED_BUFFER(text);
    assert_true(proc_read(input->tid, "syscall", &text));
    struct str rest = str_from(buffer_cstr(&text));
    input->registers[PERF_PC] = strtoull(str_drop_word(&rest).ptr, NULL, 0);
    input->registers[PERF_SP] = strtoull(str_drop_word(&rest).ptr, NULL, 0);
}

int main(int argc, char **argv)
{
    assert_int_equal(argc, 3);
    struct interpreter_input input = {.tid = (int32_t)strtol(argv[1], NULL, 10),
                                      .file = (uint32_t)strtoul(argv[2], NULL, 10)};
    struct interpreter *interpreter = find_interpreter(&input);
    read_registers(&input);

    struct remote memory = {0};
    struct interpreted_stack stack = {0};
    remote_hints used = {0};
    remote_begin(&memory, input.tid, &used);
    assert_true(read_input_thread(interpreter, &input, &memory, &stack) && stack.frames.count);
    remote_end(&memory, &used);

    SCOPED_BUFFER(seed);
    buffer_add(&seed, &input, sizeof input);
    input_blocks_add(&seed, input.tid, &used);
    assert_true(file_write_all(STDOUT_FILENO, buffer_str(&seed)));
    array_deinit(&used);
    interpreted_stack_deinit(&stack);
    remote_deinit(&memory);
    interpreter->part.destroy(&interpreter->part);
    return 0;
}
