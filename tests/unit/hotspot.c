/* HotSpot's names, its packed numbers, what it trusts, and the shapes of its frames on both CPUs.
 */
#include "unit.h"

#include "process/kernel_clock.h"
#include "runtime/hotspot_cpu.h"
#include "runtime/hotspot_names.h"
#include "runtime/hotspot_numbers.h"
#include "runtime/hotspot_trust.h"

#include <unistd.h>

#define WORDS(array) ((struct str){(const char *)(array), sizeof(array)})

TEST(generated_classes_have_the_same_name_in_every_run)
{
    static const char *const names[][2] = {
        {"org/example/Oven$Tray", "org.example.Oven$Tray"},
        {"Oven$1", "Oven$1"},
        {"org/v2/Base64", "org.v2.Base64"},
        {"org/Oven$$Lambda$14", "org.Oven$$Lambda"},
        {"org/Oven$$Lambda$14+0x0000000800c03000", "org.Oven$$Lambda"},
        {"org/Oven$$Lambda/0x00007f0c0c001000", "org.Oven$$Lambda"},
        {"java/lang/invoke/LambdaForm$MH+0x800000001", "java.lang.invoke.LambdaForm$MH"},
        {"jdk/proxy2/$Proxy17", "jdk.proxy.$Proxy"},
        {"jdk/internal/reflect/GeneratedMethodAccessor3",
         "jdk.internal.reflect.GeneratedMethodAccessor"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        SCOPED_BUFFER(shown);
        hotspot_class_name_add(&shown, str_from(names[i][0]));
        assert_str(buffer_str(&shown), names[i][1]);
    }
}

TEST(a_source_is_in_the_folder_of_its_package)
{
    SCOPED_BUFFER(path);
    hotspot_source_path_add(&path, STR("org/example/Oven$Tray/0x1000"), STR("Oven.kt"));
    assert_str(buffer_str(&path), "org/example/Oven.kt");
    path.len = 0;
    hotspot_source_path_add(&path, STR("Oven"), STR("Oven.java"));
    assert_str(buffer_str(&path), "Oven.java");
}

TEST(numbers_are_packed_differently_from_jdk_20)
{
    struct cursor old = cursor_over(STR("\xbf\xc0\x01\x03"));
    assert_int_equal(hotspot_take_number(&old, 17), 191);
    assert_int_equal(hotspot_take_number(&old, 17), 256);
    assert_int_equal((int32_t)hotspot_take_difference(&old, 17), -2);
    struct cursor new = cursor_over(STR("\xbf\xc0\x01\x03"));
    assert_int_equal(hotspot_take_number(&new, 21), 190);
    assert_int_equal(hotspot_take_number(&new, 21), 191);
    assert_int_equal(hotspot_take_difference(&new, 21), 1);
}

static void take_view(struct hotspot *jvm, uint64_t sampled_at_ns, uint64_t earliest_ns)
{
    *jvm->frame = (struct vm_frame){jvm->memory, sampled_at_ns, jvm->read_at_ns + 1, earliest_ns};
    remote_begin(jvm->memory, getpid(), &(remote_hints){0});
    hotspot_keep_up(jvm);
}

TEST(a_collection_counts_until_no_sample_from_before_it_is_left)
{
    volatile uint32_t all_and_full[2] = {0};
    struct remote memory = {0};
    struct vm_frame frame;
    struct hotspot jvm = {
        .frame = &frame, .memory = &memory, .collections_address = (uintptr_t)all_and_full};
    take_view(&jvm, 1, 1);
    uint64_t before_ns = kernel_clock_now_ns();
    all_and_full[0] = all_and_full[1] = 1;
    take_view(&jvm, before_ns, before_ns);
    assert_int_equal(hotspot_count_purges(&jvm, JVM_CODE, false), 1);
    uint64_t after_ns = kernel_clock_now_ns();
    take_view(&jvm, after_ns, before_ns);
    assert_int_equal(hotspot_count_purges(&jvm, JVM_CODE, false), 1);
    struct hotspot heir = {
        .frame = &frame, .memory = &memory, .collections_address = jvm.collections_address};
    hotspot_inherit(&heir.vm, &jvm.vm);
    take_view(&heir, before_ns, before_ns);
    assert_int_equal(hotspot_count_purges(&heir, JVM_CODE, false), 1);
    take_view(&jvm, after_ns, after_ns);
    assert_int_equal(hotspot_count_purges(&jvm, JVM_CODE, false), 0);
    remote_deinit(&memory);
}

TEST(x86_prologues)
{
    /* mov %eax,-0x14000(%rsp); push %rbp; mov %rsp,%rbp; sub $0x30,%rsp; nop */
    struct str large = STR("\x89\x84\x24\x00\xc0\xfe\xff\x55\x48\x8b\xec\x48\x83\xec\x30\x90");
    assert_int_equal(hotspot_x86_64.shape_in_prologue(large, 7), SHAPE_NONE);
    assert_int_equal(hotspot_x86_64.shape_in_prologue(large, 8), SHAPE_RECORD);
    assert_int_equal(hotspot_x86_64.shape_in_prologue(large, 11), SHAPE_RECORD);
    assert_int_equal(hotspot_x86_64.shape_in_prologue(large, 15), SHAPE_WHOLE);
    /* sub $0x18,%rsp; mov %rbp,0x10(%rsp); nop */
    struct str small = STR("\x48\x81\xec\x18\0\0\0\x48\x89\x6c\x24\x10\x90");
    assert_int_equal(hotspot_x86_64.shape_in_prologue(small, 0), SHAPE_NONE);
    assert_int_equal(hotspot_x86_64.shape_in_prologue(small, 7), SHAPE_UNSAVED);
    assert_int_equal(hotspot_x86_64.shape_in_prologue(small, 12), SHAPE_WHOLE);
}

TEST(x86_epilogues)
{
    /* add $0x10,%rsp; pop %rbp; cmp 0x340(%r15),%rsp; ja; ret */
    struct str code = STR("\x48\x83\xc4\x10\x5d\x49\x3b\xa7\x40\x03\0\0\x0f\x87\x01\0\0\0\xc3");
    assert_int_equal(hotspot_x86_64.shape_at(code, 0), SHAPE_WHOLE);
    assert_int_equal(hotspot_x86_64.shape_at(code, 4), SHAPE_RECORD);
    assert_int_equal(hotspot_x86_64.shape_at(code, 5), SHAPE_NONE);
    assert_int_equal(hotspot_x86_64.shape_at(code, 12), SHAPE_NONE);
    assert_int_equal(hotspot_x86_64.shape_at(code, 18), SHAPE_NONE);
    /* pop %rbp; pop %rdx; jmp *%r10 */
    assert_int_equal(hotspot_x86_64.shape_at(STR("\x5d\x5a\x41\xff\xe2"), 2), SHAPE_LEFT);
    /* mov (%rsp),%rbp; add $8,%rsp; pop %rdx; mov %rax,%r8; jmp *%r8 */
    struct str handler = STR("\x48\x8b\x2c\x24\x48\x83\xc4\x08\x5a\x4c\x8b\xc0\x41\xff\xe0");
    assert_int_equal(hotspot_x86_64.shape_at(handler, 8), SHAPE_NONE);
    assert_int_equal(hotspot_x86_64.shape_at(handler, 12), SHAPE_LEFT);
}

TEST(the_x86_interpreter_leaves_its_frame_some_instructions_before_it_jumps)
{
    /* leave; movb $0,0x3be(%r15); pop %r13; mov %rbx,%rsp; jmp *%r13; nop */
    struct str code = STR("\xc9\x41\xc6\x87\xbe\x03\0\0\0\x41\x5d\x48\x8b\xe3\x41\xff\xe5\x90");
    assert_false(hotspot_x86_64.has_left_frame(code, 0));
    assert_true(hotspot_x86_64.has_left_frame(code, 1));
    assert_true(hotspot_x86_64.has_left_frame(code, 14));
    assert_false(hotspot_x86_64.has_left_frame(code, 17));
    /* test %ecx,%ecx; pop %rax */
    assert_false(hotspot_x86_64.has_left_frame(STR("\x85\xc9\x58"), 2));
}

TEST(an_x86_barrier_pops_what_it_saved_and_jumps_back)
{
    /* pop %rcx; add $0x80,%rsp; jmp .-0x20 */
    struct hotspot_run run = hotspot_x86_64.run(STR("\x59\x48\x81\xc4\x80\0\0\0\xeb\xde"));
    assert_int_equal(run.end, RUN_JUMPS);
    assert_int_equal(run.popped, 0x88);
    assert_int_equal(run.target, -0x18);
    assert_int_equal(hotspot_x86_64.jumps_back(STR("\xeb\xde")), 0x20);
    assert_int_equal(hotspot_x86_64.jumps_back(STR("\x0f\x8c\xd9\xfe\xff\xff")), 0x121);
}

TEST(aarch64_prologues_and_epilogues)
{
    static const uint32_t code[] = {
        0xd503201f, /* nop */
        0xd100c3ff, /* sub sp, sp, #48 */
        0xa9027bfd, /* stp x29, x30, [sp, #32] */
        0xa9427bfd, /* ldp x29, x30, [sp, #32] */
        0x9100c3ff, /* add sp, sp, #48 */
        0xf941a388, /* ldr x8, [x28, #832] */
        0xeb2863ff, /* cmp sp, x8 */
        0x54000048, /* b.hi */
        0xd65f03c0, /* ret */
        0xd503201f, /* nop */
    };
    assert_int_equal(hotspot_aarch64.shape_in_prologue(WORDS(code), 4), SHAPE_NONE);
    assert_int_equal(hotspot_aarch64.shape_in_prologue(WORDS(code), 8), SHAPE_UNSAVED);
    assert_int_equal(hotspot_aarch64.shape_in_prologue(WORDS(code), 12), SHAPE_WHOLE);
    assert_int_equal(hotspot_aarch64.shape_at(WORDS(code), 16), SHAPE_WHOLE);
    for (size_t at = 20; at <= 32; at += 4)
        assert_int_equal(hotspot_aarch64.shape_at(WORDS(code), at), SHAPE_NONE);
    assert_int_equal(hotspot_aarch64.shape_at(WORDS(code), 36), SHAPE_WHOLE);
}

TEST(an_aarch64_barrier_pops_what_it_saved_and_jumps_back)
{
    static const uint32_t code[] = {
        0xa8c207e0, /* ldp x0, x1, [sp], #32 */
        0xacc107e0, /* ldp q0, q1, [sp], #32 */
        0xf84107e2, /* ldr x2, [sp], #16 */
        0xf94007e2, /* ldr x2, [sp, #8] */
        0xa9bf27ff, /* stp xzr, x9, [sp, #-16]! */
        0x910043ff, /* add sp, sp, #16 */
        0x17fffff0, /* b .-64 */
    };
    struct hotspot_run run = hotspot_aarch64.run(WORDS(code));
    assert_int_equal(run.end, RUN_JUMPS);
    assert_int_equal(run.popped, 80);
    assert_int_equal(run.target, -40);
    assert_int_equal(hotspot_aarch64.jumps_back(STR("\x0b\xfe\xff\x54")), 64); /* b.lt */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generated_classes_have_the_same_name_in_every_run),
        cmocka_unit_test(a_source_is_in_the_folder_of_its_package),
        cmocka_unit_test(numbers_are_packed_differently_from_jdk_20),
        cmocka_unit_test(a_collection_counts_until_no_sample_from_before_it_is_left),
        cmocka_unit_test(x86_prologues),
        cmocka_unit_test(x86_epilogues),
        cmocka_unit_test(the_x86_interpreter_leaves_its_frame_some_instructions_before_it_jumps),
        cmocka_unit_test(an_x86_barrier_pops_what_it_saved_and_jumps_back),
        cmocka_unit_test(aarch64_prologues_and_epilogues),
        cmocka_unit_test(an_aarch64_barrier_pops_what_it_saved_and_jumps_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
