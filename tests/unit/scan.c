/* The vector code, with the byte that ends a search at each place in texts of each length. */
#include "unit.h"

#include "base/scan.h"

enum {
    LONGEST = 2 * SCAN_STRIDE + SCAN_STEP + 2
};

/* Exactly as long as it says, so that a sanitizer sees any read past it. `at` may be `len`. */
static struct str make_text(size_t len, size_t at, char odd)
{
    char *text = malloc(len + !len);
    assert_non_null(text);
    for (size_t i = 0; i < len; i++)
        text[i] = i >= at && (i - at) % 3 == 0 ? odd : '~';
    return (struct str){text, len};
}

static void check_scans(size_t len, size_t at, char odd)
{
    struct str text = make_text(len, at, odd);
    struct str plain = make_text(len, len, odd);
    assert_int_equal(scan_find(text.ptr, str_end(text), odd) - text.ptr, at);
    assert_int_equal(scan_common_prefix(text, plain), at);
    assert_int_equal(scan_equal(text.ptr, plain.ptr, len), at == len);
    assert_int_equal(scan_printable_ascii(text), odd == ' ' ? len : at);
    free((char *)text.ptr);
    free((char *)plain.ptr);
}

TEST(each_scan_stops_at_the_first_odd_byte)
{
    static const char odd_bytes[] = "\0\n\x1f \x7f\x80\xff";
    for (size_t i = 0; i < sizeof odd_bytes - 1; i++)
        for (size_t len = 0; len <= LONGEST; len++)
            for (size_t at = 0; at <= len; at++)
                check_scans(len, at, odd_bytes[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_scan_stops_at_the_first_odd_byte)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
