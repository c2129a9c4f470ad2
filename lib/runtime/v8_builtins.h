/*
 * V8's builtins are generated when node is built, and lie together in its text with no CFI. They
 * keep the frames of JIT code. A file's symbols say where each one is. In a stripped file V8's own
 * tables do, and three small functions that it exports lead to those.
 */
#pragma once

#include "base/array.h"
#include "symbol/elf_file.h"

#define V8_BUILTIN_PREFIX "Builtins_"

enum v8_role {
    V8_WORKER,      /* does something that is worth a frame of its own */
    V8_DEOPTIMISER, /* the same, but it runs in the frame of the code that it gives up on */
    V8_GLUE,        /* only passes a call on */
    V8_INTERPRETER, /* its frame is that of an interpreted function */
    V8_HANDLER      /* runs one bytecode, in that frame or in a small one below it */
};

struct v8_builtin {
    uint64_t start; /* an ELF address */
    uint32_t size;
    enum v8_role role;
    const char *name; /* without the prefix; in the file */
};

typedef ARRAY(struct v8_builtin) v8_builtin_list;

/* What a file's symbols say. Zeroed is nothing. */
struct v8_builtin_clues {
    v8_builtin_list list;
    uint64_t get_code, get_data, get_name; /* the ELF addresses of those three functions */
    bool were_followed;
};

struct v8_builtins {
    const struct v8_builtin *items; /* in order of address */
    size_t count;
    uint64_t start; /* the ELF address of `code` */
    struct str code;
    bool have_symbols;
};

void v8_builtin_clues_take(struct v8_builtin_clues *clues, const char *name,
                           const GElf_Sym *symbol);
/* Fills the list from V8's tables. In old versions the functions read a pointer to those. */
void v8_builtin_clues_follow(struct v8_builtin_clues *clues, const struct elf_file *file,
                             size_t entry_size, bool is_indirect);

/* `items` has room for the list. False if that is empty, or is not in the file. */
bool v8_builtins_init(struct v8_builtins *builtins, struct v8_builtin *items,
                      struct v8_builtin_clues *clues, const struct elf_file *file);
/* NULL if the address is outside them all. */
const struct v8_builtin *v8_builtins_find(const struct v8_builtins *builtins, uint64_t elf_address);
