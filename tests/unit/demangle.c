/* Names of any length are demangled, and none can crash or hang the demangler. */
#include "unit.h"

#include "symbol/demangle.h"

static void repeat(struct buffer *out, const char *text, size_t count)
{
    while (count--)
        buffer_add_text(out, text);
}

/* The back reference to the component of that index: S_, S0_, ... S9_, SA_, ... S10_. */
static void add_back_reference(struct buffer *out, size_t index)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const size_t base = sizeof digits - 1;
    buffer_add_char(out, 'S');
    if (index > base)
        buffer_add_char(out, digits[(index - 1) / base]);
    if (index)
        buffer_add_char(out, digits[(index - 1) % base]);
    buffer_add_char(out, '_');
}

/* Pair<T, T> nested `depth` deep, which doubles each time. `first` is the index that Pair gets. */
static void add_doubling_type(struct buffer *out, size_t first, size_t depth)
{
    buffer_add_text(out, "4PairI");
    for (size_t i = 1; i < depth; i++) {
        add_back_reference(out, first);
        buffer_add_char(out, 'I');
    }
    buffer_add_text(out, "iiE");
    for (size_t i = 1; i < depth; i++) {
        add_back_reference(out, first + i);
        buffer_add_char(out, 'E');
    }
}

static void assert_demangled(const char *name, bool with_signature, const char *expected)
{
    SCOPED_BUFFER(out);
    buffer_add_text(&out, "before ");
    demangle_add(&out, name, with_signature);
    assert_memory_equal(out.bytes, "before ", strlen("before "));
    assert_string_equal(buffer_cstr(&out) + strlen("before "), expected);
}

static void assert_stays(struct buffer *name)
{
    assert_demangled(buffer_cstr(name), true, buffer_cstr(name));
}

TEST(each_scheme_is_demangled_and_other_names_stay)
{
    assert_demangled("_ZN4Oven4heatEi@@BAKERY_1", false, "Oven::heat@@BAKERY_1");
    assert_demangled("_ZN4Oven4heatEi", true, "Oven::heat(int)");
    assert_demangled("_ZN3rye5knead17h0123456789abcdefE.llvm.7", true, "rye::knead");
    assert_demangled("_RNvCs1234_3rye5knead.llvm.7", false, "rye::knead");
    assert_demangled("_RNvCs1234_3rye5kneadjunk", false, "_RNvCs1234_3rye5kneadjunk");
    assert_demangled("_start", false, "_start");
    assert_demangled("knead@plt", false, "knead@plt");
}

TEST(long_names_are_demangled)
{
    for (size_t len = 1000; len <= 500000; len *= 2) {
        SCOPED_BUFFER(name);
        SCOPED_BUFFER(expected);
        buffer_printf(&name, "_ZN%zu", len);
        repeat(&name, "x", len);
        buffer_add_text(&name, "4heatEv");
        repeat(&expected, "x", len);
        buffer_add_text(&expected, "::heat");
        assert_demangled(buffer_cstr(&name), false, buffer_cstr(&expected));
    }
}

TEST(deep_nesting_does_not_overflow_the_stack)
{
    const char *levels[] = {"P", "1aI", "PF", "A1_", "Z1a", "DTng", "1aIJ", "1aIXng", "1aIL_Z"};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        for (size_t depth = 2000; depth <= 2000000; depth *= 10) {
            SCOPED_BUFFER(name);
            buffer_add_text(&name, "_Z4heat");
            repeat(&name, levels[i], depth);
            assert_stays(&name);
        }
    }
}

TEST(a_rust_name_that_refers_to_itself_stays_mangled)
{
    const char *names[] = {"_RNvB_5knead", "_RB_", "_RIB_E", "_RNvB4_NvB1_1a", "_RINvC1a1bRB7_E",
                           "_RINvC1a1bKB8_E", "_RINvC1a1bDB8_EL_E", "_RINvC1a1bB_E",
                           /* 2 to the 64th, less 1 */
                           "_RNvBlYGhA16ahyf_5knead"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_demangled(names[i], false, names[i]);
    assert_demangled("_RINvC3rye5RGB1_NtB2_4OvenE", false, "rye::RGB1_::<rye::Oven>");
}

TEST(nor_does_nesting_in_a_rust_name_overflow_the_stack)
{
    const char *levels[] = {"Nv", "I", "R", "T", "A", "F", "M", "X", "DI"};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        for (size_t depth = 2000; depth <= 200000; depth *= 10) {
            SCOPED_BUFFER(name);
            buffer_add_text(&name, "_RINvC1a1b");
            repeat(&name, levels[i], depth);
            assert_stays(&name);
        }
    }
}

TEST(a_name_that_doubles_without_end_stays_mangled)
{
    SCOPED_BUFFER(name);
    buffer_add_text(&name, "_Z4heat");
    add_doubling_type(&name, 0, 2);
    assert_demangled(buffer_cstr(&name), true, "heat(Pair<Pair<int, int>, Pair<int, int> >)");
    name.len = strlen("_Z4heat");
    add_doubling_type(&name, 0, 60);
    assert_stays(&name);
}

TEST(so_does_one_that_would_take_for_ever_and_print_nothing)
{
    SCOPED_BUFFER(pack);
    buffer_add_text(&pack, "_Z4heatDp");
    add_doubling_type(&pack, 0, 60);
    assert_stays(&pack);

    const char *binder = "_RNvC3rye5kneadINvC1a1bFGzzzzzzzzzz_EuE";
    assert_demangled(binder, false, binder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_scheme_is_demangled_and_other_names_stay),
        cmocka_unit_test(long_names_are_demangled),
        cmocka_unit_test(deep_nesting_does_not_overflow_the_stack),
        cmocka_unit_test(a_rust_name_that_refers_to_itself_stays_mangled),
        cmocka_unit_test(nor_does_nesting_in_a_rust_name_overflow_the_stack),
        cmocka_unit_test(a_name_that_doubles_without_end_stays_mangled),
        cmocka_unit_test(so_does_one_that_would_take_for_ever_and_print_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
