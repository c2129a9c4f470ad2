/* Go keeps frame pointers, and they go on where it switches stacks and its CFI does not. */
#include "runtime/go_table.h"
#include "runtime/runtime.h"

static bool made_file(const struct elf_file *file)
{
    return elf_file_section(file, ".go.buildinfo", NULL) ||
           elf_file_section(file, ".gopclntab", NULL);
}

static bool is_root(const char *function)
{
    /* The last two leave a goroutine for the scheduler, and it may be running elsewhere by now. */
    static const char *const roots[] = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go",
                                        "runtime.mcall", "runtime.morestack"};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (symbol_is_part_of(function, roots[i]))
            return true;
    return false;
}

static struct unwind_rule make_rule(const struct code_place *place)
{
    const struct cpu *cpu = place->cpu;
    struct unwind_rule rule;
    if (is_root(place->function))
        return (struct unwind_rule){.kind = RULE_ROOT};
    if (place->is_caller &&
        cpu->ends_with_call(str_head(place->file_bytes, place->file_offset + 1)))
        return (struct unwind_rule){.kind = RULE_FRAME_POINTER, .null_fp_is_root = true};
    if (cpu->rule_from_code &&
        cpu->rule_from_code(place->file_bytes, place->file_offset, place->is_caller, &rule))
        return rule;
    return (struct unwind_rule){.kind = RULE_FRAME_POINTER, .needs_proof = true};
}

const struct runtime runtime_go = {
    .made_file = made_file,
    .add_symbols = go_table_add_symbols,
    .make_rule = make_rule,
    .makes_up_return_addresses = true, /* that of each goroutine's first function */
};
