/* A walk over random stack bytes, by rules made from random CFI and random instructions. */
#include "../fuzz.h"

#include "../unwind_input.h"
#include "base/cursor.h"
#include "unwind/walk.h"

#include <dwarf.h>

#define SECTION_NAMES "\0.eh_frame\0.shstrtab"

struct __attribute__((packed)) entry {
    struct __attribute__((packed)) cie {
        uint32_t length, id;
        uint8_t version;
        char augmentation[4];
        uint8_t code_alignment, data_alignment, return_column, data_size, encoding, padding[2];
    } cie;
    struct __attribute__((packed)) fde {
        uint32_t length, cie_distance, start, size;
        uint8_t data_size, instructions[CFI_SIZE];
    } fde;
};

/* An ELF file that holds only an .eh_frame. */
struct image {
    Elf64_Ehdr header;
    Elf64_Shdr sections[3];
    char names[sizeof SECTION_NAMES];
    struct entry entries[FUNCTIONS];
};

/* Its code repeats all over the address space, so that any word of the stack leads somewhere. */
struct program {
    struct walk_code code;
    const struct cpu *cpu;
    const struct unwind_input *input;
    struct str instructions;
    Dwarf_CFI *cfi;
    struct unwind_rule rules[CODE_SIZE];
};

static struct entry make_entry(const struct program *program, uint32_t function)
{
    const uint8_t minus_four = 0x7c;
    struct entry entry = {
        {sizeof entry.cie - sizeof entry.cie.length, 0, 1, "zRS", 1, minus_four,
         (uint8_t)program->cpu->return_column, 1, DW_EH_PE_udata4},
        {sizeof entry.fde - sizeof entry.fde.length, offsetof(struct entry, fde.cie_distance),
         function * FUNCTION_SIZE, FUNCTION_SIZE},
    };
    /* A letter that libdw passes over, in place of the mark of a signal frame. */
    if (program->input->sources[function] % RULE_SOURCES != FROM_SIGNAL_CFI)
        entry.cie.augmentation[2] = 'B';
    memcpy(entry.fde.instructions, program->input->cfi[function], CFI_SIZE);
    return entry;
}

static void make_image(struct image *image, const struct program *program)
{
    *image = (struct image){
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_EXEC,
         .e_machine = (uint16_t)program->cpu->elf_machine,
         .e_shoff = offsetof(struct image, sections),
         .e_shentsize = sizeof(Elf64_Shdr),
         .e_shnum = COUNT_OF(image->sections),
         .e_shstrndx = 2},
        {{0},
         {1, SHT_PROGBITS, .sh_offset = offsetof(struct image, entries),
          .sh_size = sizeof image->entries},
         {sizeof "\0.eh_frame", SHT_STRTAB, .sh_offset = offsetof(struct image, names),
          .sh_size = sizeof image->names}},
        SECTION_NAMES,
    };
    for (uint32_t i = 0; i < FUNCTIONS; i++)
        image->entries[i] = make_entry(program, i);
}

static void make_rule(const struct program *program, size_t at, bool is_caller,
                      struct unwind_rule *rule)
{
    const struct cpu *cpu = program->cpu;
    enum rule_source source = program->input->sources[at / FUNCTION_SIZE] % RULE_SOURCES;
    if (source == FROM_ENTRY) {
        *rule = unwind_rule_at_entry(cpu);
    } else if (source == FROM_FRAME_POINTER) {
        *rule = (struct unwind_rule){
            .kind = RULE_FRAME_POINTER,
            .needs_proof = true,
            .null_fp_is_root = cpu->sets_frame_pointer(str_skip(program->instructions, at))};
    } else if (source != FROM_CODE) {
        unwind_rule_from_cfi(rule, cpu, program->cfi, at);
    } else if (cpu->rule_from_code &&
               !cpu->rule_from_code(program->instructions, at, is_caller, rule)) {
        rule->kind = RULE_UNKNOWN;
    }
}

static struct unwind_rule *find_rule(struct walk_code *code, uint64_t address, bool is_caller)
{
    struct program *program = (struct program *)code;
    struct unwind_rule *rule = &program->rules[address % CODE_SIZE];
    if (rule->kind == RULE_UNKNOWN)
        make_rule(program, address % CODE_SIZE, is_caller, rule);
    return address == UINT64_MAX ? NULL : rule;
}

static struct unwind_rule *find_rule_without_fp(struct walk_code *code, uint64_t address,
                                                bool is_caller)
{
    return address % 2 ? find_rule(code, address + FUNCTION_SIZE, is_caller) : NULL;
}

static bool is_thread_start(struct walk_code *code __attribute__((unused)), uint64_t address)
{
    return address % CODE_SIZE == 0;
}

static bool may_follow_call(struct walk_code *code, uint64_t return_address)
{
    const struct program *program = (const struct program *)code;
    return program->cpu->ends_with_call(
        str_head(program->instructions, return_address % CODE_SIZE));
}

static void walk(struct program *program, struct str stack)
{
    const struct unwind_input *given = program->input;
    struct walk_input input = {
        .cpu = program->cpu,
        .stack = stack,
        .kernel_chain = {(const char *)given->kernel_chain, sizeof given->kernel_chain}};
    for (unsigned i = 0; i < UNWIND_REGISTERS; i++)
        registers_set(&input.registers, i, STACK_ADDRESS + given->registers[i]);
    input.registers.known &= ~given->missing_registers;

    walk_frames frames = {0};
    CHECK(unwind_walk(&input, &program->code, &frames) < WALK_ENDS);
    CHECK(frames.count <= stack.len / program->cpu->word_size + 2 + CHAIN_DEPTH);
    array_deinit(&frames);
}

static void fuzz(struct str bytes, uint64_t *choices __attribute__((unused)))
{
    static const struct cpu *const cpus[] = {&cpu_x86_64, &cpu_i386, &cpu_aarch64};
    struct unwind_input input;
    struct cursor cursor = cursor_over(bytes);
    cursor_copy(&cursor, &input, sizeof input);
    /* In a variable of its own, so that a read past either end is noticed. */
    char instructions[CODE_SIZE];
    memcpy(instructions, input.code, CODE_SIZE);
    struct program program = {{find_rule, find_rule_without_fp, is_thread_start, may_follow_call},
                              cpus[input.cpu % COUNT_OF(cpus)],
                              &input,
                              {instructions, CODE_SIZE}};
    struct image image;
    make_image(&image, &program);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)&image, sizeof image);
    program.cfi = dwarf_getcfi_elf(elf);
    CHECK(program.cfi);

    walk(&program, cursor.rest);
    for (size_t i = 0; i < CODE_SIZE; i++)
        unwind_rule_deinit(&program.rules[i]);
    dwarf_cfi_end(program.cfi);
    elf_end(elf);
}
