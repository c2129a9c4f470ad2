/* jit-PID.dump. */
#include "../jit.h"

#include "base/cursor.h"

static void fuzz(struct str bytes, uint64_t *choices)
{
    struct jit_code code = {0};
    add_in_pieces(&code, bytes, choices, jit_code_add_dump);
    for (size_t i = 0; i < bytes.len / sizeof(uint64_t); i++)
        check_lookup(&code, bytes_u64_at(bytes, i), bytes_u64_at(bytes, i + 1));
    for (size_t i = 0; i < bytes.len / sizeof(uint64_t); i++) {
        bool is_ambiguous;
        CHECK(!jit_code_find_only(&code, bytes_u64_at(bytes, i), &is_ambiguous) || !is_ambiguous);
    }
    jit_code_deinit(&code);
}
