#include "unit.h"

#include "probe/avx_length.h"
#include "probe/function_exits.h"

#include "base/buffer.h"

#include <elf.h>
#include <inttypes.h>

enum {
    START = 0x1000
};

/* Spells what is found as "entry+0 exit+3 loop+5?4", where 4 is the condition. */
static void assert_exits(unsigned machine, struct str code, const char *expected)
{
    static const char *const kinds[] = {
        [EXIT_CERTAIN] = "exit", [EXIT_INDIRECT] = "indirect", [EXIT_LOOP] = "loop"};
    struct function_exits found = {0};
    SCOPED_BUFFER(text);
    bool decoded = function_exits_find(machine, &(struct code_part){START, code}, 1, &found);
    buffer_printf(&text, "entry+%" PRIu64, found.entry - START);
    array_each (found_exit, &found.all) {
        buffer_printf(&text, " %s+%" PRIu64, kinds[found_exit->kind], found_exit->address - START);
        if (found_exit->condition != ALWAYS)
            buffer_printf(&text, "?%d", found_exit->condition);
    }
    buffer_add_text(&text, decoded ? "" : " undecoded");
    assert_string_equal(buffer_cstr(&text), expected);
    array_deinit(&found.all);
}

TEST(avx_instructions_have_their_lengths)
{
    const struct str instructions[] = {
        STR("\xc5\xf8\x77"),                                 /* vzeroupper */
        STR("\xc5\xfb\x93\xc0"),                             /* kmovd %k0,%eax */
        STR("\xc5\xfb\x10\x05\xc3\xc3\xc3\xc3"),             /* vmovsd DISP(%rip),%xmm0 */
        STR("\xc5\xfd\x70\xc0\xc3"),                         /* vpshufd $0xc3,%ymm0,%ymm0 */
        STR("\xc4\xe2\x7d\x18\x04\x85\xc3\xc3\xc3\xc3"),     /* vbroadcastss DISP(,%rax,4),%ymm0 */
        STR("\x62\xf3\x7d\x20\x3f\x47\x01\x00"),             /* vpcmpeqb 32(%rdi),%ymm16,%k0 */
        STR("\x62\xf1\x7c\x48\x10\x84\x24\xc3\xc3\xc3\x00"), /* vmovups DISP(%rsp),%zmm0 */
    };
    for (size_t i = 0; i < COUNT_OF(instructions); i++) {
        assert_int_equal(avx_length(instructions[i]), instructions[i].len);
        assert_int_equal(avx_length(str_head(instructions[i], instructions[i].len - 1)), 0);
    }
    assert_int_equal(avx_length(STR("\x48\x89\xe5\x90\x90\x90")), 0);
}

TEST(x86_exits_are_returns_and_jumps_that_leave)
{
    /* test; je away; jne next; jmp *%rax; jl start; ret */
    assert_exits(EM_X86_64, STR("\x85\xff\x74\x40\x75\x00\xff\xe0\x7c\xf6\xc3"),
                 "entry+0 exit+2?4 indirect+6 loop+8?12 exit+10");
    /* jmp *TABLE(,%rax,8); notrack jmp *%rax; ret */
    assert_exits(EM_X86_64, STR("\xff\x24\xc5\x00\x20\x00\x00\x3e\xff\xe0\xc3"), "entry+0 exit+10");
    assert_exits(EM_X86_64, STR("\xc5\xfd\x70\xc0\xc3\xc3"), "entry+0 exit+5");
    assert_exits(EM_X86_64, STR("\x90\x06\xc3"), "entry+0 undecoded");
}

TEST(the_entry_moves_past_what_the_kernel_cannot_probe)
{
    /* lock incq (%rdi); jne to itself; ret */
    assert_exits(EM_X86_64, STR("\xf0\x48\xff\x07\x75\xfe\xc3"), "entry+4 loop+4?5 exit+6");
    assert_exits(EM_X86_64, STR("\x62\xa1\x7d\x20\xef\xc0\x90\xc3"), "entry+6 exit+7");
}

TEST(aarch64_exits_are_returns_and_branches_that_leave)
{
    static const uint32_t code[] = {
        0xd503201f, /* nop */
        0x54ffffe1, /* b.ne start */
        0xb5ffffc0, /* cbnz x0, start */
        0x3707ffa0, /* tbnz w0, #0, start */
        0x54000021, /* b.ne next */
        0x14000001, /* b next */
        0x14000100, /* b away */
        0xd61f0200, /* br x16 */
        0xd61f0020, /* br x1 */
        0xd65f0bff, /* retaa */
        0xd65f03c0, /* ret */
    };
    assert_exits(EM_AARCH64, (struct str){(const char *)code, sizeof code},
                 "entry+0 loop+4 loop+8 loop+12 exit+24 exit+28 exit+36 exit+40");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(avx_instructions_have_their_lengths),
        cmocka_unit_test(x86_exits_are_returns_and_jumps_that_leave),
        cmocka_unit_test(the_entry_moves_past_what_the_kernel_cannot_probe),
        cmocka_unit_test(aarch64_exits_are_returns_and_branches_that_leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
