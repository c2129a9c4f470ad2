/* The smallest Go program that has all that is read: one function, with one call inlined in it. */
#pragma once

#include <elf.h>
#include <stddef.h>
#include <stdint.h>

#define GO_NAMES "main.grind\0main.sift"
#define GO_PROLOGUE "\x55\x48\x89\xe5"

enum {
    GO_CODE_SIZE = 32
};

/* Position-independent, with no sections, and with its moduledata's first word in a relocation. */
struct go_program {
    Elf64_Ehdr header;
    Elf64_Phdr segments[2];
    Elf64_Dyn dynamic[3];
    Elf64_Rela relocation;
    char code[GO_CODE_SIZE];
    struct made_go_table {
        uint32_t magic;
        uint8_t sizes[4];
        uint64_t words[8];
        char names[24];
        uint32_t units[1];
        char files[8];
        uint8_t values[24];
        uint32_t entries[4];
        uint32_t record[18];
    } table;
    uint32_t inline_tree[4];
    uint64_t module[41];
};

#define IN_PROGRAM(member) offsetof(struct go_program, member)
#define IN_TABLE(member) offsetof(struct made_go_table, member)

static inline struct made_go_table go_program_table(void)
{
    enum {
        SIZES_AT = 1,
        FILES_AT = 6,
        LINES_AT = 9,
        CALLS_AT = 14,
        FOUR_OFFSETS_OF_DATA = 4 << 24
    };
    return (struct made_go_table){
        0xfffffff1,
        {0, 0, 1, 8},
        {1, 1, 0, IN_TABLE(names), IN_TABLE(units), IN_TABLE(files), IN_TABLE(values),
         IN_TABLE(entries)},
        GO_NAMES,
        .files = "mill.go",
        /* Pairs of twice a change and a length. The second half of the code is the inlined call. */
        .values = {[SIZES_AT] = 2,
                   1,
                   16,
                   31,
                   0,
                   [FILES_AT] = 2,
                   32,
                   0,
                   [LINES_AT] = 20,
                   16,
                   2,
                   16,
                   0,
                   [CALLS_AT] = 0,
                   16,
                   2,
                   16,
                   0},
        .entries = {0, IN_TABLE(record) - IN_TABLE(entries), GO_CODE_SIZE},
        .record =
            {[4] = SIZES_AT, FILES_AT, LINES_AT, 3, 0, 0, FOUR_OFFSETS_OF_DATA, 0, 0, CALLS_AT},
    };
}

static inline void go_program_init(struct go_program *program)
{
    *program = (struct go_program){
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_DYN,
         .e_machine = EM_X86_64,
         .e_phoff = IN_PROGRAM(segments),
         .e_phentsize = sizeof(Elf64_Phdr),
         .e_phnum = 2},
        {{PT_LOAD, .p_filesz = sizeof *program},
         {PT_DYNAMIC, .p_vaddr = IN_PROGRAM(dynamic), .p_filesz = sizeof program->dynamic}},
        {{DT_RELA, {IN_PROGRAM(relocation)}}, {DT_RELASZ, {sizeof program->relocation}}},
        {IN_PROGRAM(module), R_X86_64_RELATIVE, IN_PROGRAM(table)},
        GO_PROLOGUE,
        go_program_table(),
        {0, sizeof "main.grind", 4},
        {[20] = IN_PROGRAM(code), IN_PROGRAM(code) + GO_CODE_SIZE, [40] = IN_PROGRAM(inline_tree)},
    };
}
