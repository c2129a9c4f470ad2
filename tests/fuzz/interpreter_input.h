/* The input of the target `interpreters`: a thread, and the blocks of memory that a walk of it
 * read. */
#pragma once

#include "runtime/interpreter.h"
#include "runtime/runtime.h"

#include <fcntl.h>

/* Beside the folders of seeds. It has links to the files of interpreters, named 0, 1 and so on. */
#define INTERPRETER_FILES "interpreter-files"
enum {
    MOST_INTERPRETER_FILES = 32,
    INPUT_REGISTERS = 64
};

/* Blocks follow it. */
struct interpreter_input {
    uint64_t load_bias;
    uint64_t registers[INPUT_REGISTERS]; /* by the kernel's numbers */
    int32_t tid;
    uint32_t file;
};

/* NULL if the file has none that can be read. */
static inline struct interpreter *open_interpreter(const char *path)
{
    struct elf_file *file = elf_file_open(open(path, O_RDONLY | O_CLOEXEC));
    struct interpreter *interpreter =
        file ? (struct interpreter *)runtimes_find_interpreter(file) : NULL;
    elf_file_close(file);
    if (!interpreter || !interpreter->unreadable)
        return interpreter;
    interpreter->part.destroy(&interpreter->part);
    return NULL;
}

/* Leaves the frames in `stack`, and returns whether they make sense. */
static inline bool read_input_thread(const struct interpreter *interpreter,
                                     const struct interpreter_input *input, struct remote *memory,
                                     struct interpreted_stack *stack)
{
    static const struct event event = {.attr.sample_regs_user = UINT64_MAX};
    struct record sample = {
        .event = &event, .pid = input->tid, .tid = input->tid, .time_ns = NS_PER_S * stack->number};
    sample.sample.registers = (struct str){(const char *)input->registers, sizeof input->registers};
    struct table notes = {0};
    struct stack_read read = {.memory = memory,
                              .load_bias = input->load_bias,
                              .sample = &sample,
                              .inner_tid = input->tid,
                              .memo = &(struct thread_memo){0},
                              .notes = &notes,
                              .wants_lines = true,
                              .stack = stack};
    interpreted_stack_begin(stack, 1);
    bool makes_sense = interpreter->language->read_stack(interpreter, &read);
    table_deinit(&notes);
    return makes_sense && !memory->has_failed;
}
