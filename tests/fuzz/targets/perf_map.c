/* /tmp/perf-PID.map. */
#include "../jit.h"

static void fuzz(struct str bytes, uint64_t *choices)
{
    struct jit_code code = {0};
    add_in_pieces(&code, bytes, choices, jit_code_add_map);
    while (bytes.len) {
        struct str line = str_take_until(&bytes, '\n');
        uint64_t address;
        if (str_take_hex(&line, &address))
            check_lookup(&code, address + line.len, 0);
    }
    jit_code_deinit(&code);
}
