/* Walks through frames whose size depends on SVE's vector length, by CFI as gcc and clang write it.
 */
#include "unit.h"

#include "made_code.h"

#include <dwarf.h>

#define SECTION_NAMES "\0.eh_frame\0.shstrtab"
#define IN(function) ((function) * (uint64_t)FUNCTION_SIZE + 0x10)
#define AT(word) (STACK + sizeof(uint64_t) * (word))

enum {
    FUNCTION_SIZE = 0x100,
    STACK = 0x900000,
    STACK_WORDS = 128,
    FP = 29,
    LR = 30
};

enum function {
    ROOT,
    PLAIN,    /* a frame record, and the CFA by sp */
    BY_FP,    /* the same, and the CFA by the frame pointer */
    NO_FP,    /* it saves only its return address */
    GCC,      /* a vector above its record */
    LEAF,     /* a vector, and nothing else */
    SAVES_FP, /* a leaf of clang's, with a vector below the caller's frame pointer */
    SAVES_LR, /* a vector below its return address */
    EPILOGUE, /* of gcc's, which is not valid */
    FUNCTIONS
};

/* sp + 8 * VG + bytes */
#define CFA_ABOVE_VECTOR(bytes)                                                                    \
    DW_CFA_def_cfa_expression, 8, DW_OP_breg31, bytes, DW_OP_bregx, AARCH64_VG, 0, DW_OP_lit8,     \
        DW_OP_mul, DW_OP_plus
#define SAVED(number, words_below_cfa) DW_CFA_offset + (number), words_below_cfa
#define SAVED_AT_SP(number, bytes) DW_CFA_expression, number, 2, DW_OP_breg31, bytes

static const uint8_t instructions[FUNCTIONS][23] = {
    [PLAIN] = {DW_CFA_def_cfa, 31, 16, SAVED(FP, 2), SAVED(LR, 1)},
    [BY_FP] = {DW_CFA_def_cfa, FP, 16, SAVED(FP, 2), SAVED(LR, 1)},
    [NO_FP] = {DW_CFA_def_cfa, 31, 16, SAVED(LR, 2)},
    [GCC] = {CFA_ABOVE_VECTOR(16), SAVED_AT_SP(FP, 0), SAVED_AT_SP(LR, 8)},
    [LEAF] = {CFA_ABOVE_VECTOR(0)},
    [SAVES_FP] = {CFA_ABOVE_VECTOR(16), SAVED(FP, 2)},
    [SAVES_LR] = {CFA_ABOVE_VECTOR(16), SAVED(LR, 2)},
    [EPILOGUE] = {CFA_ABOVE_VECTOR(0), DW_CFA_def_cfa_offset, 0},
};

struct __attribute__((packed)) entry {
    struct __attribute__((packed)) {
        uint32_t length, id;
        uint8_t version;
        char augmentation[3];
        uint8_t code_alignment, data_alignment, return_column, data_size, encoding, padding[3];
    } cie;
    struct __attribute__((packed)) {
        uint32_t length, cie_distance, start, size;
        uint8_t data_size, instructions[sizeof *instructions];
    } fde;
};

struct program {
    struct walk_code code;
    struct unwind_rule rules[FUNCTIONS];
    struct image {
        Elf64_Ehdr header;
        Elf64_Shdr sections[3];
        char names[sizeof SECTION_NAMES];
        struct entry entries[FUNCTIONS];
    } image;
};

static void make_image(struct image *image)
{
    const uint8_t minus_eight = 0x78;
    *image = (struct image){
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         .e_machine = EM_AARCH64,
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
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        struct entry *entry = &image->entries[i];
        *entry = (struct entry){{sizeof entry->cie - sizeof(uint32_t), 0, 1, "zR", 4, minus_eight,
                                 LR, 1, DW_EH_PE_udata4},
                                {sizeof entry->fde - sizeof(uint32_t),
                                 offsetof(struct entry, fde.cie_distance), i * FUNCTION_SIZE,
                                 FUNCTION_SIZE}};
        memcpy(entry->fde.instructions, instructions[i], sizeof *instructions);
    }
}

static struct unwind_rule *find_rule(struct walk_code *code, uint64_t address,
                                     bool is_caller __attribute__((unused)))
{
    struct program *program = (struct program *)code;
    return address / FUNCTION_SIZE < FUNCTIONS ? &program->rules[address / FUNCTION_SIZE] : NULL;
}

struct sample {
    enum function leaf;
    uint64_t link, fp;
    uint64_t vg; /* in words; 0 if it was not sampled */
    uint64_t stack[STACK_WORDS];
};

static struct walk_input input_of(const struct sample *sample)
{
    const struct cpu *cpu = &cpu_aarch64;
    const uint64_t values[] = {
        [FP] = sample->fp, sample->link, STACK, IN(sample->leaf), sample->vg};
    struct walk_input input = {cpu, .stack = {(const char *)sample->stack, sizeof sample->stack}};
    registers_from_perf(&input.registers, cpu,
                        cpu->perf_mask | (sample->vg ? cpu->perf_extended_mask : 0),
                        (struct str){(const char *)values, sizeof values});
    return input;
}

/* `expected` ends with ROOT if the walk is to be whole. */
static void assert_functions(const struct sample *sample, const enum function *expected,
                             size_t count)
{
    struct program program = {{find_rule, find_no_rule, never, never}, {{RULE_ROOT}}};
    make_image(&program.image);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)&program.image, sizeof program.image);
    Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
    for (size_t i = PLAIN; i < FUNCTIONS; i++)
        assert_int_equal(unwind_rule_from_cfi(&program.rules[i], &cpu_aarch64, cfi, IN(i)),
                         i != EPILOGUE);

    struct walk_input input = input_of(sample);
    walk_frames frames = {0};
    bool is_whole = unwind_walk(&input, &program.code, &frames) == WALK_ROOT;
    assert_int_equal(frames.count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(frames.items[i].address / FUNCTION_SIZE, expected[i]);
    assert_int_equal(is_whole, expected[count - 1] == ROOT);

    array_deinit(&frames);
    for (size_t i = 0; i < FUNCTIONS; i++)
        unwind_rule_deinit(&program.rules[i]);
    dwarf_cfi_end(cfi);
    elf_end(elf);
}

#define assert_walk(sample, ...)                                                                   \
    assert_functions(&(sample), (enum function[]){__VA_ARGS__},                                    \
                     COUNT_OF(((enum function[]){__VA_ARGS__})))

TEST(a_sampled_length_serves_every_frame_and_none_is_guessed)
{
    /* Word 2 is what an earlier call left, where a shorter vector would put the address. */
    struct sample sample = {LEAF, IN(NO_FP), .vg = 4,
                            .stack = {[2] = IN(ROOT), [4] = IN(SAVES_LR), [10] = IN(ROOT)}};
    assert_walk(sample, LEAF, NO_FP, SAVES_LR, ROOT);
    sample.vg = 0;
    assert_walk(sample, LEAF, NO_FP);
    sample.leaf = SAVES_LR;
    assert_walk(sample, SAVES_LR);
}

TEST(the_callers_record_shows_the_length_for_all_frames_beyond)
{
    for (size_t vg = 2; vg <= 32; vg *= 2) {
        struct sample sample = {LEAF, IN(GCC), AT(vg)};
        sample.stack[vg + 1] = IN(SAVES_LR);
        sample.stack[3 * vg + 2] = IN(ROOT);
        assert_walk(sample, LEAF, GCC, SAVES_LR, ROOT);
    }
}

TEST(a_frame_pointer_of_some_outer_frame_does_not)
{
    struct sample sample = {LEAF, IN(PLAIN), AT(6), .stack = {[5] = IN(PLAIN), [7] = IN(ROOT)}};
    assert_walk(sample, LEAF, PLAIN);
}

TEST(a_caller_that_goes_by_its_frame_pointer_needs_no_length)
{
    struct sample sample = {GCC, .stack = {AT(40), IN(BY_FP), [41] = IN(PLAIN), [43] = IN(ROOT)}};
    assert_walk(sample, GCC, BY_FP, PLAIN, ROOT);
}

TEST(a_saved_frame_pointer_is_believed_if_no_other_could_be_or_the_register_agrees)
{
    struct sample sample = {SAVES_FP, IN(BY_FP), .fp = 1, .stack = {[4] = AT(10), [11] = IN(ROOT)}};
    assert_walk(sample, SAVES_FP, BY_FP, ROOT);
    sample.stack[2] = AT(20);
    assert_walk(sample, SAVES_FP, BY_FP);
    sample.fp = AT(10);
    assert_walk(sample, SAVES_FP, BY_FP, ROOT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sampled_length_serves_every_frame_and_none_is_guessed),
        cmocka_unit_test(the_callers_record_shows_the_length_for_all_frames_beyond),
        cmocka_unit_test(a_frame_pointer_of_some_outer_frame_does_not),
        cmocka_unit_test(a_caller_that_goes_by_its_frame_pointer_needs_no_length),
        cmocka_unit_test(
            a_saved_frame_pointer_is_believed_if_no_other_could_be_or_the_register_agrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
