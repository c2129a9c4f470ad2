#include "unit.h"

#include "text_input.h"

static void assert_delivers(struct str text, enum text_source source, size_t block_size)
{
    struct input input;
    struct block block = {0};
    struct error error;
    SCOPED_BUFFER(joined);
    text_input_open(&input, text, source);
    input.block_size = block_size;
    assert_true(input_peek(&input, 5, &error));
    do {
        assert_true(input_next_block(&input, &block, input_split_at_line, NULL, &error));
        buffer_add_str(&joined, block.text);
        assert_true(joined.len == text.len || str_ends(block.text, STR("\n")));
        assert_int_equal(input.offset, joined.len);
    } while (block.text.len);
    assert_true(str_equal(buffer_str(&joined), text));
    block_deinit(&block);
    input_close(&input);
}

TEST(blocks_end_at_lines_and_add_up_to_the_input)
{
    for (uint64_t round = 0, seed = 1; round < 100; round++) {
        SCOPED_BUFFER(text);
        for (uint64_t lines = random_below(&seed, 100); lines > 0; lines--) {
            buffer_fill(&text, (char)('a' + lines % 26), random_below(&seed, 300));
            buffer_add_char(&text, '\n');
        }
        buffer_fill(&text, 'z', random_below(&seed, 2));
        size_t block_size = 1 + random_below(&seed, 500);
        assert_delivers(buffer_str(&text), TEXT_IN_FILE, block_size);
        assert_delivers(buffer_str(&text), TEXT_IN_PIPE, block_size);
    }
}

TEST(an_empty_input_has_no_blocks)
{
    assert_delivers(STR(""), TEXT_IN_FILE, 64);
    assert_delivers(STR(""), TEXT_IN_PIPE, 64);
}

TEST(skipped_bytes_are_not_delivered)
{
    for (enum text_source source = TEXT_IN_FILE; source <= TEXT_IN_PIPE; source++) {
        struct input input;
        struct block block = {0};
        struct error error;
        text_input_open(&input, STR("markone\n"), source);
        assert_true(input_peek(&input, 6, &error));
        input_skip(&input, 4);
        assert_true(input_next_block(&input, &block, input_split_at_line, NULL, &error));
        assert_str(block.text, "one\n");
        block_deinit(&block);
        input_close(&input);
    }
}

TEST(a_line_with_no_end_is_refused)
{
    struct input input;
    struct block block = {0};
    struct error error;
    assert_true(input_open(&input, "/dev/zero", &error));
    assert_false(input_next_block(&input, &block, input_split_at_line, NULL, &error));
    assert_non_null(strstr(error.message, "longer than the limit"));
    block_deinit(&block);
    input_close(&input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_end_at_lines_and_add_up_to_the_input),
        cmocka_unit_test(an_empty_input_has_no_blocks),
        cmocka_unit_test(skipped_bytes_are_not_delivered),
        cmocka_unit_test(a_line_with_no_end_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
