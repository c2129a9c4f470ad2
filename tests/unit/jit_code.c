#include "unit.h"

#include "base/buffer.h"
#include "runtime/jit_code.h"

#include <inttypes.h>
#include <malloc.h>

#if !__GLIBC_PREREQ(2, 33)
#define mallinfo2 mallinfo
#endif

enum {
    CODE_SIZE = 5 * 4096
};

TEST(the_latest_function_at_an_address_names_it_and_covered_ones_are_freed)
{
    static uint64_t expected[CODE_SIZE];
    struct jit_code code = {0};
    SCOPED_BUFFER(line);
    size_t heap_at_first = 0;
    uint64_t seed = 1;
    for (uint64_t serial = 1; serial <= 100000; serial++) {
        uint64_t start = random_below(&seed, CODE_SIZE);
        uint64_t size = 1 + random_below(&seed, 1 + random_below(&seed, CODE_SIZE - start) / 8);
        line.len = 0;
        buffer_printf(&line, "%" PRIx64 " %" PRIx64 " f%" PRIu64 "\n", start, size, serial);
        assert_int_equal(jit_code_add_map(&code, buffer_str(&line)), line.len);
        for (uint64_t at = start; at < start + size; at++)
            expected[at] = serial;

        uint64_t address = random_below(&seed, CODE_SIZE);
        const struct jit_function *function = jit_code_find(&code, address, 0);
        assert_int_equal(function ? function->serial : 0, expected[address]);
        if (serial == 5000)
            heap_at_first = (size_t)mallinfo2().uordblks;
    }
    assert_true((size_t)mallinfo2().uordblks <= heap_at_first + 100 * KIB);
    jit_code_deinit(&code);
}

TEST(an_unmapped_page_is_forgotten_only_when_no_sample_can_need_it)
{
    struct jit_code code = {0};
    maps_lines mapped = {0};
    maps_parse(STR("1000-2000 r-xp 00000000 00:00 0\n"), &mapped);
    jit_code_add_map(&code, STR("1000 10 stays\n5000 10 goes\n6000 10 reused\n"));

    jit_code_forget_dead_pages(&code, &mapped, 100, 50);
    jit_code_forget_dead_pages(&code, &mapped, 200, 100);
    assert_non_null(jit_code_find(&code, 0x5000, 100));

    jit_code_add_map(&code, STR("6020 10 newcomer\n"));
    jit_code_forget_dead_pages(&code, &mapped, 300, 150);
    assert_null(jit_code_find(&code, 0x5000, 150));
    assert_non_null(jit_code_find(&code, 0x6020, 150));

    jit_code_forget_dead_pages(&code, &mapped, 400, 350);
    assert_non_null(jit_code_find(&code, 0x1000, 350));
    assert_int_equal(code.pages.count, 1);
    jit_code_deinit(&code);
    array_deinit(&mapped);
}

TEST(a_page_is_forgotten_if_it_is_never_executable_but_not_if_it_is_being_written)
{
    struct jit_code code = {0};
    maps_lines running = {0}, writing = {0};
    maps_parse(STR("1000-2000 r-xp 00000000 00:00 0\n5000-6000 rw-p 00000000 00:00 0\n"), &running);
    maps_parse(STR("1000-6000 rw-p 00000000 00:00 0\n"), &writing);
    jit_code_add_map(&code, STR("1000 10 code\n5000 10 bytecode\n"));
    for (uint64_t look = 1; look <= 20; look++)
        jit_code_forget_dead_pages(&code, look == 4 ? &running : &writing, look, look);
    assert_non_null(jit_code_find(&code, 0x1000, 20));
    assert_null(jit_code_find(&code, 0x5000, 20));
    jit_code_deinit(&code);
    array_deinit(&running);
    array_deinit(&writing);
}

enum {
    LOAD,
    MOVE,
    DEBUG_INFO
};

/* Takes the body, which starts with the time. */
static void feed_record(struct jit_code *code, uint32_t kind, struct buffer *body)
{
    SCOPED_BUFFER(record);
    buffer_add_u32(&record, kind);
    buffer_add_u32(&record, (uint32_t)(2 * sizeof kind + body->len));
    buffer_add_str(&record, buffer_str(body));
    assert_int_equal(jit_code_add_dump(code, buffer_str(&record)), record.len);
    body->len = 0;
}

#define add_words(out, ...)                                                                        \
    buffer_add(out, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

static void add_line(struct buffer *body, uint64_t address, uint32_t number, const char *file)
{
    add_words(body, address, number);
    buffer_add(body, file, strlen(file) + 1);
}

static void assert_line(const struct jit_code *code, uint64_t address, const char *expected)
{
    const struct jit_line *line =
        jit_function_line(jit_code_find(code, address, UINT64_MAX), address);
    SCOPED_BUFFER(text);
    if (line)
        buffer_printf(&text, "%s:%u", line->file, line->number);
    assert_string_equal(buffer_cstr(&text), expected);
}

static void check_lines(uint32_t padding, uint64_t excess)
{
    struct jit_code code = {0};
    SCOPED_BUFFER(bytes);
    buffer_add_str(&bytes, STR("DTiJ\1\0\0\0"));
    add_words(&bytes, 40, padding, 0, 0);
    assert_int_equal(jit_code_add_dump(&code, buffer_str(&bytes)), bytes.len);
    bytes.len = 0;

    add_words(&bytes, 1, 0x1000, 4);
    add_line(&bytes, 0x1010 + excess, 7, "file:///a.js");
    add_line(&bytes, 0x1020 + excess, 8, "\xff");
    add_line(&bytes, 0x1030 + excess, 0, "\xff");
    add_line(&bytes, 0x1040 + excess, 2, "/b.js");
    feed_record(&code, DEBUG_INFO, &bytes);
    add_words(&bytes, 2, 0, 0x1000, 0x1000, 0x80, 1, 'f');
    feed_record(&code, LOAD, &bytes);
    assert_line(&code, 0x100f, "");
    assert_line(&code, 0x1010, "/a.js:7");
    assert_line(&code, 0x102f, "/a.js:8");
    assert_line(&code, 0x1030, "");
    assert_line(&code, 0x107f, "/b.js:2");

    add_words(&bytes, 3, 0, 0x5000, 0x1000, 0x5000, 0x80, 1);
    feed_record(&code, MOVE, &bytes);
    add_words(&bytes, 4, 0, 0x1000, 0x1000, 0x80, 2, 'g');
    feed_record(&code, LOAD, &bytes);
    assert_line(&code, 0x5020, "/a.js:8");
    assert_line(&code, 0x1020, "");

    add_words(&bytes, 5, 0x2000, 1);
    add_line(&bytes, 0x2000 + excess, 7, "junk");
    add_words(&bytes, 0);
    feed_record(&code, DEBUG_INFO, &bytes);
    add_words(&bytes, 6, 0, 0x2000, 0x2000, 0x80, 3, 'h');
    feed_record(&code, LOAD, &bytes);
    assert_line(&code, 0x2000, "");
    jit_code_deinit(&code);
}

TEST(lines_belong_to_the_function_that_follows_them_and_move_with_it)
{
    check_lines(0, 0);
}

TEST(the_lines_of_v8_lie_a_header_further_on)
{
    check_lines(0xdeadbeef, 0x40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_latest_function_at_an_address_names_it_and_covered_ones_are_freed),
        cmocka_unit_test(an_unmapped_page_is_forgotten_only_when_no_sample_can_need_it),
        cmocka_unit_test(
            a_page_is_forgotten_if_it_is_never_executable_but_not_if_it_is_being_written),
        cmocka_unit_test(lines_belong_to_the_function_that_follows_them_and_move_with_it),
        cmocka_unit_test(the_lines_of_v8_lie_a_header_further_on)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
