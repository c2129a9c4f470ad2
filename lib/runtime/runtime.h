/*
 * What is particular to one language's runtime. Each has a file here that fills in a struct
 * runtime, and a row in the table in runtime.c. Nothing outside this folder knows a runtime by
 * name.
 */
#pragma once

#include "process/jit_files.h"
#include "symbol/runtime_table.h"
#include "unwind/rule.h"

/* An address in a file, for which there is no CFI. */
struct code_place {
    const struct cpu *cpu;
    struct str file_bytes;
    uint64_t file_offset, elf_address;
    bool is_caller;
    const char *function; /* mangled; empty if unknown, or if the runtime's table is open */
};

/* Any member may be NULL. */
struct runtime {
    /* Whether its compiler made the file. If so, the next three apply to that file. */
    bool (*made_file)(const struct elf_file *file);
    /* NULL if the file has none that can be read. The next two are given it either way. */
    struct runtime_table *(*open_table)(const struct elf_file *file);
    /* False for code in the file that is not the runtime's. */
    bool (*make_rule)(const struct runtime_table *table, const struct code_place *place,
                      struct unwind_rule *rule);
    /* Whether the address may be on a stack as a return address, with no call before it. */
    bool (*may_make_up_return)(const struct runtime_table *table, uint64_t elf_address);

    /* Whether the function runs in a frame that JIT code has made. */
    bool (*shares_jit_frames)(const char *function);
    /* Whether JIT code that calls the function is only a trampoline, of two words of stack. */
    bool (*is_behind_trampolines)(const char *function);
    /* Whether a frame of that name only stands for whichever function is being interpreted. */
    bool (*stands_for_interpreted)(const char *name, bool is_from_map);
    /* Whether the process has its JIT, and that leaves the frame pointer out of some functions. */
    bool (*omits_frame_pointers)(struct jit_files *files);
    /* Whether the process's options say that it will write its perf map as it exits. */
    bool (*writes_map_at_exit)(struct jit_files *files);

    /* If it keeps frames outside the native stack. See interpreter.h. */
    const struct language *language;
    /* If it keeps them on that stack, and its memory says what they are. See vm.h. */
    const struct vm_kind *vm;
};

extern const struct runtime runtime_cpython, runtime_dotnet, runtime_go, runtime_hotspot,
    runtime_php, runtime_ruby, runtime_v8;

/* The runtime whose compiler made the file, or NULL. */
const struct runtime *runtime_of_file(const struct elf_file *file);

/* Each asks every runtime. */
struct runtime_table *runtimes_open_table(const struct elf_file *file);
struct object_part *runtimes_find_interpreter(const struct elf_file *file);
struct object_part *runtimes_find_vm(const struct elf_file *file);
/* Both of those, as a runtime_finder. */
void runtimes_find_in(struct object *object);
bool runtimes_share_jit_frames(const char *function);
bool runtimes_are_behind_trampolines(const char *function);
bool runtimes_stand_for_interpreted(const char *name, bool is_from_map);
bool runtimes_omit_frame_pointers(struct jit_files *files);
bool runtimes_write_map_at_exit(struct jit_files *files);
