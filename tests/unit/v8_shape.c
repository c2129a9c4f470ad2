/* Whether V8's code has a frame, at each instruction of the sequences that it generates. */
#include "unit.h"

#include "base/buffer.h"
#include "runtime/v8_shape.h"
#include "unwind/aarch64_scan.h"

enum {
    RCX = 2,
    R10 = 10
};

#define FRAMED                                                                                     \
    {                                                                                              \
        false                                                                                      \
    }
#define ON_STACK(offset)                                                                           \
    {                                                                                              \
        true,                                                                                      \
        {                                                                                          \
            offset, PLACE_SP                                                                       \
        }                                                                                          \
    }
#define IN_REGISTER(number)                                                                        \
    {                                                                                              \
        true,                                                                                      \
        {                                                                                          \
            number, PLACE_REGISTER                                                                 \
        }                                                                                          \
    }
#define IN_LINK IN_REGISTER(AARCH64_LR)

struct step {
    struct str bytes;
    struct v8_shape expected; /* before it runs */
};

static void check(const struct step *steps, size_t count, bool is_x86)
{
    SCOPED_BUFFER(code);
    for (size_t i = 0; i < count; i++)
        buffer_add_str(&code, steps[i].bytes);
    struct v8_x86_decoder *decoder = v8_x86_decoder_create();
    for (size_t i = 0, at = 0; i < count; at += steps[i++].bytes.len) {
        struct v8_shape expected = steps[i].expected;
        struct v8_shape found = is_x86 ? v8_x86_shape(decoder, buffer_str(&code), at)
                                       : v8_aarch64_shape(buffer_str(&code), at);
        if (found.is_frameless != expected.is_frameless ||
            (found.is_frameless && (found.return_address.base != expected.return_address.base ||
                                    found.return_address.offset != expected.return_address.offset)))
            fail_test("wrong at instruction %zu\n", i);
    }
    v8_x86_decoder_destroy(decoder);
}

TEST(an_x86_function_that_drops_its_arguments)
{
    const struct step steps[] = {
        {STR("\x0f\x85\0\0\1\0"), ON_STACK(0)},      /* jne elsewhere */
        {STR("\x55"), ON_STACK(0)},                  /* push %rbp */
        {STR("\x48\x89\xe5"), ON_STACK(8)},          /* mov %rsp,%rbp */
        {STR("\x56"), FRAMED},                       /* push %rsi */
        {STR("\x48\x8b\xe5"), FRAMED},               /* mov %rbp,%rsp */
        {STR("\x5d"), FRAMED},                       /* pop %rbp */
        {STR("\x41\x5a"), ON_STACK(0)},              /* pop %r10 */
        {STR("\x48\x8d\x24\xcc"), IN_REGISTER(R10)}, /* lea (%rsp,%rcx,8),%rsp */
        {STR("\x41\x52"), IN_REGISTER(R10)},         /* push %r10 */
        {STR("\xc3"), ON_STACK(0)},                  /* ret */
    };
    check(steps, COUNT_OF(steps), true);
}

TEST(an_x86_builtin_that_leaves_its_frame_for_a_tail_call)
{
    const struct step steps[] = {
        {STR("\x48\x8b\x7d\xf0"), FRAMED},       /* mov -16(%rbp),%rdi */
        {STR("\x48\x8b\x6d\0"), FRAMED},         /* mov (%rbp),%rbp */
        {STR("\x48\x83\xc4\x30"), ON_STACK(48)}, /* add $48,%rsp */
        {STR("\x59"), ON_STACK(0)},              /* pop %rcx */
        {STR("\x50"), IN_REGISTER(RCX)},         /* push %rax */
        {STR("\x51"), IN_REGISTER(RCX)},         /* push %rcx */
        {STR("\xe9\0\0\1\0"), ON_STACK(0)},      /* jmp elsewhere */
    };
    check(steps, COUNT_OF(steps), true);
}

TEST(an_x86_switch_is_no_tail_call)
{
    const struct step steps[] = {
        {STR("\x73\x04"), FRAMED},         /* jae to the call */
        {STR("\x41\xff\x24\xc2"), FRAMED}, /* jmp *(%r10,%rax,8) */
        {STR("\xff\xd1"), FRAMED},         /* call *%rcx */
    };
    check(steps, COUNT_OF(steps), true);
}

TEST(an_aarch64_function)
{
    const struct step steps[] = {
        {STR("\xfd\x7b\xbf\xa9"), IN_LINK}, /* stp x29, x30, [sp, #-16]! */
        {STR("\xfd\x03\x00\x91"), IN_LINK}, /* mov x29, sp */
        {STR("\x40\x00\x3f\xd6"), FRAMED},  /* blr x2 */
        {STR("\xbf\x03\x00\x91"), FRAMED},  /* mov sp, x29 */
        {STR("\xfd\x7b\xc1\xa8"), FRAMED},  /* ldp x29, x30, [sp], #16 */
        {STR("\xff\x43\x00\x91"), IN_LINK}, /* add sp, sp, #16 */
        {STR("\xc0\x03\x5f\xd6"), IN_LINK}, /* ret */
    };
    check(steps, COUNT_OF(steps), false);
}

TEST(an_aarch64_builtin_with_a_switch_and_tail_calls)
{
    const struct step steps[] = {
        {STR("\x62\x00\x00\x54"), FRAMED},  /* b.hs to the ldp */
        {STR("\x10\x0a\x00\x8b"), FRAMED},  /* add x16, x16, x0, lsl #2 */
        {STR("\x00\x02\x1f\xd6"), FRAMED},  /* br x16 */
        {STR("\xbd\x7b\x40\xa9"), FRAMED},  /* ldp x29, x30, [x29] */
        {STR("\x20\x02\x1f\xd6"), IN_LINK}, /* br x17 */
        {STR("\x00\xf0\xff\x17"), IN_LINK}, /* b elsewhere */
    };
    check(steps, COUNT_OF(steps), false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_x86_function_that_drops_its_arguments),
        cmocka_unit_test(an_x86_builtin_that_leaves_its_frame_for_a_tail_call),
        cmocka_unit_test(an_x86_switch_is_no_tail_call),
        cmocka_unit_test(an_aarch64_function),
        cmocka_unit_test(an_aarch64_builtin_with_a_switch_and_tail_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
