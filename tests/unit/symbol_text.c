#include "unit.h"

#include "profile/symbol_text.h"

struct example {
    const char *symbol, *expected;
};

TEST(the_argument_list_is_cut)
{
    const struct example examples[] = {
        {"knead(int, char const*)", "knead"},
        {"Oven::heat(void (*)(int)) const &", "Oven::heat"},
        {"knead(int) [clone .cold]", "knead"},
        {"Oven::operator()(int)", "Oven::operator()"},
        {"Oven::operator->() const", "Oven::operator->"},
        {"operator<(Tray const&, Tray const&)", "operator<"},
        {"operator<< <char>(Stream&, Tray)", "operator<< <char>"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"cooperator(int)", "cooperator"},
        {"Hook<bool (Tray const&)>::fire(int)", "Hook<bool (Tray const&)>::fire"},
        {"Tray<(1>2)>::fill(int)", "Tray<(1>2)>::fill"},
        {"(anonymous namespace)::mix(int)", "(anonymous namespace)::mix"},
        {"plan(int) const::{lambda(int)#1}::operator()(int) const",
         "plan(int) const::{lambda(int)#1}::operator()"},
        {"bake(std::vector<int, std::alloc", "bake"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_str(symbol_without_arguments(str_from(examples[i].symbol)), examples[i].expected);
}

TEST(parentheses_that_belong_to_the_name_stay)
{
    const char *symbols[] = {
        "main.(*Oven).Bake.func1",
        "Oven::operator()",
        "bake::(anonymous namespace)::mix",
        "<fn(u8) -> u8 as rye::Weigh>::total",
        "core::ptr::drop_in_place<(u8, u8)>",
        "void run<(anonymous namespace)::Timer>",
        "Hook<bool (Tray",
    };
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        assert_str(symbol_without_arguments(str_from(symbols[i])), symbols[i]);
}

TEST(template_arguments_are_dropped)
{
    const struct example examples[] = {
        {"std::map<int, std::less<int> >::at<long>", "std::map::at"},
        {"Tray<(1>2)>::fill", "Tray::fill"},
        {"Tray<int>::operator<<", "Tray::operator<<"},
        {"operator<< <char>", "operator<<"},
        {"Tray<int>::operator->", "Tray::operator->"},
        {"Timer::operator()<int>", "Timer::operator()"},
        {"<Vec<u8> as Drop>::drop", "<Vec as Drop>::drop"},
        {"Oven.<init>", "Oven.<init>"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        SCOPED_BUFFER(out);
        symbol_add_without_templates(&out, str_from(examples[i].symbol));
        assert_str(buffer_str(&out), examples[i].expected);
    }
}

TEST(the_first_scope_is_dropped)
{
    const struct example examples[] = {
        {"Tray<std::string>::Slot::fill", "Slot::fill"},
        {"java.util.HashMap.get", "util.HashMap.get"},
        {"net/http.serve", "http.serve"},
        {"knead.cold", ""},
        {"libc.so.6", ""},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_str(symbol_without_first_scope(str_from(examples[i].symbol)), examples[i].expected);
}

TEST(only_the_arrows_of_a_jit_separate_functions)
{
    struct str symbol = STR("bake->knead");
    assert_str(symbol_take_inlining_host(&symbol), "bake");
    assert_str(symbol, "knead");

    const char *whole[] = {"Ptr::operator->", "Ptr::operator->*(int)", "call<fn() -> u8>"};
    for (size_t i = 0; i < COUNT_OF(whole); i++) {
        symbol = str_from(whole[i]);
        assert_str(symbol_take_inlining_host(&symbol), whole[i]);
        assert_str(symbol, "");
    }
}

TEST(suffixes_that_differ_from_build_to_build_are_removed)
{
    const struct example examples[] = {
        {"knead.llvm.10093412876543210987", "knead"},
        {"knead.llvm.A5310EB9.cold", "knead.cold"},
        {"knead.__uniq.123456789012345678901234567890123456789.llvm.7", "knead"},
        {"knead.content.8812", "knead"},
        {"knead.constprop.0.lto_priv.12", "knead.constprop.0"},
        {"knead.lto_priv.0.isra.0", "knead.isra.0"},
        {"knead.0123456789abcdef0123456789abcdef.cfi_jt", "knead.cfi_jt"},
        {"knead$0123456789abcdef0123456789abcdef", "knead"},
        {"knead.llvm.7@plt", "knead@plt"},
        {"knead(int) [clone .__uniq.12] [clone .llvm.7] [clone .cold]", "knead(int) [clone .cold]"},
        {"knead(int) [clone .17]", "knead(int)"},
        {"knead(int) [clone .isra.0]", "knead(int) [clone .isra.0]"},
        {"org.llvm.Face.add", "org.llvm.Face.add"},
        {"page.content.add", "page.content.add"},
        {"knead.llvm.", "knead.llvm."},
        {".llvm.7", ".llvm.7"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        SCOPED_BUFFER(out);
        buffer_printf(&out, "earlier.llvm.1;%s", examples[i].symbol);
        symbol_remove_build_suffixes(&out, strlen("earlier.llvm.1;"));
        struct str result = buffer_str(&out);
        assert_true(str_take(&result, STR("earlier.llvm.1;")));
        assert_str(result, examples[i].expected);
    }
}

TEST(only_a_c_name_has_a_serial_number)
{
    assert_str(symbol_without_serial_number(STR("knead.17")), "knead");
    const char *whole[] = {"main.init.0", "knead.part.0", "main._omp_fn.1", "lib-2.31", "3.11", ""};
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        assert_str(symbol_without_serial_number(str_from(whole[i])), whole[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_argument_list_is_cut),
        cmocka_unit_test(parentheses_that_belong_to_the_name_stay),
        cmocka_unit_test(template_arguments_are_dropped),
        cmocka_unit_test(the_first_scope_is_dropped),
        cmocka_unit_test(only_the_arrows_of_a_jit_separate_functions),
        cmocka_unit_test(suffixes_that_differ_from_build_to_build_are_removed),
        cmocka_unit_test(only_a_c_name_has_a_serial_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
