/* The kind of each frame that is read from samples text. */
#include "unit.h"

#include "samples/reader.h"
#include "text_input.h"

struct kind_sink {
    struct sample_sink sink;
    struct frame root;
};

static bool keep_root(struct sample_sink *sink, const struct sample *sample, struct error *error)
{
    (void)error;
    ((struct kind_sink *)sink)->root = *sample->frames[sample->depth - 1];
    return true;
}

/* Of the last frame in the text. */
static void assert_kinds(const char *frame_text, enum frame_kind kind, enum frame_kind code_kind)
{
    SCOPED_BUFFER(text);
    buffer_printf(&text, "ovend 12 1.000000: 1 cycles:\n\t%s\n\n", frame_text);
    struct input input;
    text_input_open(&input, buffer_str(&text), TEXT_IN_FILE);

    struct kind_sink kinds = {.sink.sample = keep_root};
    struct sample_reader reader = {.strict = true};
    struct error error;
    assert_true(sample_reader_read(&reader, &input, &kinds.sink, &error));
    assert_int_equal(reader.samples, 1);
    if (kinds.root.kind != kind || frame_code_kind(&kinds.root) != code_kind)
        fail_test("'%s' has the kinds %d and %d\n", frame_text, kinds.root.kind,
                  frame_code_kind(&kinds.root));
    sample_reader_deinit(&reader);
    input_close(&input);
}

static void assert_kind(const char *frame_text, enum frame_kind kind)
{
    assert_kinds(frame_text, kind, kind);
}

TEST(the_kernel_is_known_by_its_object_or_address)
{
    assert_kind("ffffffff81000010 schedule+0x10 ([kernel.kallsyms])", FRAME_KERNEL);
    assert_kind("1234 ext4_read ([ext4])", FRAME_KERNEL);
    assert_kind("1234 ext4_read (/lib/modules/6.1/ext4.ko.xz)", FRAME_KERNEL);
    assert_kind("1234 schedule (/boot/vmlinux-6.1)", FRAME_KERNEL);
    assert_kind("ffffffff81000010 schedule", FRAME_KERNEL);
    assert_kind("ffffffffff600000 gettimeofday ([vsyscall])", FRAME_NATIVE);
    assert_kind("7ffd1234 clock_gettime ([vdso])", FRAME_NATIVE);
}

TEST(jit_code_is_known_by_its_map)
{
    assert_kind("7fa82dd64047 bake (/tmp/perf-14987.map)", FRAME_JIT);
    assert_kind("47 bake (/tmp/jitted-14987-3.so)", FRAME_JIT);
    assert_kind("47 bake (/opt/perf-tools.map)", FRAME_NATIVE);
}

TEST(an_inlined_call_keeps_the_kind_of_its_code)
{
    assert_kinds("1265 inner+0x25 (inlined)", FRAME_INLINED, FRAME_NATIVE);
    assert_kinds("ffffffff81000010 inner (inlined)", FRAME_INLINED, FRAME_KERNEL);
    assert_kinds("1265 inner\n  dough.h:7 (inlined)", FRAME_INLINED, FRAME_NATIVE);
}

TEST(the_mark_of_a_cut_stack_is_no_function)
{
    assert_kind("0 [truncated] ([unknown])", FRAME_TRUNCATION);
    assert_kind("1265 [unknown] ([unknown])", FRAME_NATIVE);
}

TEST(a_frame_does_not_take_the_kind_of_the_one_before)
{
    assert_kind("ffffffff81000010 schedule\n\t1265 main", FRAME_NATIVE);
    assert_kind("47 bake (/tmp/perf-1.map)\n\t1265 main (/opt/app)", FRAME_NATIVE);
    assert_kind("47 bake (/tmp/perf-1.map)\n\t48 mix (/tmp/perf-1.map)", FRAME_JIT);
    assert_kind("1265 [unknown] ([unknown])\n\t0 [truncated] ([unknown])", FRAME_TRUNCATION);
    assert_kind("0 [truncated] ([unknown])\n\t1265 [unknown] ([unknown])", FRAME_NATIVE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernel_is_known_by_its_object_or_address),
        cmocka_unit_test(jit_code_is_known_by_its_map),
        cmocka_unit_test(an_inlined_call_keeps_the_kind_of_its_code),
        cmocka_unit_test(the_mark_of_a_cut_stack_is_no_function),
        cmocka_unit_test(a_frame_does_not_take_the_kind_of_the_one_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
