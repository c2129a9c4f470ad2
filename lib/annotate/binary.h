/*
 * The file behind one build of an object, and whether it is the one that ran.
 *
 * A build id settles that. Without one, the file is refused as soon as anything in the samples
 * disagrees with it, and is otherwise *unverified*.
 */
#pragma once

#include "annotate/data_names.h"
#include "annotate/hits.h"
#include "symbol/elf_names.h"

struct binary {
    const struct build *build;
    struct object *object;
    const struct elf_file *file; /* these two are NULL if there is no file */
    struct elf_names *names;
    struct data_names data;
    struct symtab aliases; /* all symbols, also those that share an address; read if needed */
    bool is_refused;
    struct error refusal;
    uint64_t load_bias; /* of the last address at run time that was located */
};

/* The addresses of a function's code. */
struct extent {
    uint64_t start, end;
    const char *symbol; /* mangled; empty if the file has no name for it */
};

/* `build` and `search` must outlive it. */
struct binary *binary_create(const struct build *build, const struct search *search);
void binary_destroy(struct binary *binary);

static inline bool binary_is_verified(const struct binary *binary)
{
    return binary->build->id.len;
}

/*
 * Finds the hit's ELF address and its function. False if there is not just one that fits; where
 * that is a disagreement, it refuses the binary too.
 */
bool binary_locate(struct binary *binary, const struct hit *hit, uint64_t *elf_address,
                   struct extent *function);
/* Refuses it, unless it is verified. The reason is a clause about the file. */
PRINTF_LIKE(2) void binary_note_disagreement(struct binary *binary, const char *reason_format, ...);
/* Appends " <name+0x8>", if the address has a name. Within `function` the offset is enough. */
void binary_add_address_name(struct buffer *out, struct binary *binary, uint64_t elf_address,
                             const struct extent *function);
