#include "unit.h"

#include "base/text.h"

static void assert_printed_as(struct str text, const char *expected)
{
    SCOPED_BUFFER(out);
    text_add_printable(&out, text);
    assert_str(buffer_str(&out), expected);
}

static void assert_grouped_as(unsigned __int128 value, const char *expected)
{
    SCOPED_BUFFER(out);
    text_add_grouped(&out, value);
    assert_str(buffer_str(&out), expected);
}

TEST(printable_utf8_is_unchanged)
{
    assert_printed_as(STR("a <b> bröt パン 🥖"), "a <b> bröt パン 🥖");
    assert_printed_as(STR(""), "");
}

TEST(control_characters_are_spelt_out)
{
    assert_printed_as(STR("x\0y\n\x1b\x7f"), "x\\x00y\\x0a\\x1b\\x7f");
    assert_printed_as(STR("\xc2\x9b"), "\\xc2\\x9b");
}

TEST(invalid_utf8_is_spelt_out)
{
    assert_printed_as(STR("\xe3\x83"), "\\xe3\\x83");                   /* cut short */
    assert_printed_as(STR("\x80z\xff"), "\\x80z\\xff");                 /* no lead byte */
    assert_printed_as(STR("\xe0\x80\xaf"), "\\xe0\\x80\\xaf");          /* overlong */
    assert_printed_as(STR("\xed\xa0\x80"), "\\xed\\xa0\\x80");          /* a surrogate */
    assert_printed_as(STR("\xef\xbf\xbf"), "\\xef\\xbf\\xbf");          /* barred from XML */
    assert_printed_as(STR("\xf4\x90\x80\x80"), "\\xf4\\x90\\x80\\x80"); /* past U+10FFFF */
}

TEST(thousands_are_grouped)
{
    assert_grouped_as(0, "0");
    assert_grouped_as(999, "999");
    assert_grouped_as(1000007, "1,000,007");
    assert_grouped_as(~(unsigned __int128)0, "340,282,366,920,938,463,463,374,607,431,768,211,455");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printable_utf8_is_unchanged),
        cmocka_unit_test(control_characters_are_spelt_out),
        cmocka_unit_test(invalid_utf8_is_spelt_out),
        cmocka_unit_test(thousands_are_grouped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
