/* The input of the target `vms`: a thread, its stack, and the blocks that a walk of it read. */
#pragma once

#include "runtime/runtime.h"
#include "runtime/vm.h"
#include "unwind/walk.h"

#include <fcntl.h>

/* Beside the folders of seeds. It has links to the files of VMs, named 0, 1 and so on. */
#define VM_FILES "vm-files"
#define INPUT_STACK_SIZE (4 * KIB)

/* Blocks follow it. */
struct vm_input {
    uint64_t file, load_bias;
    uint64_t registers[UNWIND_REGISTERS];
    char stack[INPUT_STACK_SIZE];
};

struct vm_file {
    struct elf_file *file;
    struct vm_build *build;
};

/* False if the file has none that can be read. */
static inline bool vm_file_open(struct vm_file *opened, const char *path)
{
    struct elf_file *file = elf_file_open(open(path, O_RDONLY | O_CLOEXEC));
    struct vm_build *build = file ? (struct vm_build *)runtimes_find_vm(file) : NULL;
    *opened = (struct vm_file){file, build};
    if (build && !build->unreadable)
        return true;
    if (build)
        build->part.destroy(&build->part);
    elf_file_close(file);
    return false;
}

/* A walk that knows only the VM. It follows the frame pointer out of all other code. */
struct input_walk {
    struct walk_code code;
    struct vm *vm;
    struct vm_frame frame; /* what all its frames have in common */
    struct unwind_rule rules[2];
};

static inline struct unwind_rule *input_walk_find_rule(struct walk_code *code, uint64_t address,
                                                       bool is_caller)
{
    struct input_walk *walk = (struct input_walk *)code;
    struct vm *vm = walk->vm;
    struct vm_frame frame = walk->frame;
    uint64_t offset;
    frame.registers = code->registers;
    frame.address = address;
    frame.is_caller = is_caller;
    frame.is_anonymous = !elf_file_offset_of(vm->file, address - vm->load_bias, &offset);
    frame.elf_address = frame.is_anonymous ? 0 : address - vm->load_bias;
    frame.memory->has_failed = frame.memory->is_one_off = false;
    bool is_own = !vm->unreadable && vm->build->kind->read_frame(vm, &frame);
    struct unwind_rule *rule = &walk->rules[walk->frame.depth++ % COUNT_OF(walk->rules)];
    *rule = is_own ? frame.rule : (struct unwind_rule){RULE_FRAME_POINTER};
    return rule;
}

static inline struct unwind_rule *input_walk_find_none(struct walk_code *code, uint64_t address,
                                                       bool is_caller)
{
    (void)code, (void)address, (void)is_caller;
    return NULL;
}

static inline bool input_walk_agrees(struct walk_code *code, uint64_t address)
{
    (void)code, (void)address;
    return true;
}

/* Appends the thread's calls. `memory` must have been begun, and counts as read at that time. */
static inline void vm_input_walk(const struct vm_input *input, struct vm *vm, struct remote *memory,
                                 uint64_t time_ns, vm_calls *calls)
{
    struct walk_input thread = {cpu_host(), {UINT64_MAX}, {input->stack, sizeof input->stack}};
    memcpy(thread.registers.values, input->registers, sizeof input->registers);
    struct input_walk walk = {
        {input_walk_find_rule, input_walk_find_none, input_walk_agrees, input_walk_agrees},
        vm,
        {.memory = memory,
         .sampled_at_ns = time_ns - NS_PER_MS,
         .earliest_ns = time_ns - NS_PER_MS,
         .read_at_ns = time_ns,
         .wants_names = true,
         .wants_lines = true,
         .cpu = thread.cpu,
         .stack = walk_input_stack(&thread),
         .calls = calls}};
    walk_frames frames = {0};
    unwind_walk(&thread, &walk.code, &frames);
    array_deinit(&frames);
}
