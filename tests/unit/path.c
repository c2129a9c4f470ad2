#include "unit.h"

#include "base/path.h"

TEST(paths_are_joined_and_spelt_plainly)
{
    static const struct {
        const char *folder, *path, *joined;
    } cases[] = {
        {"/src/a", "util.c", "/src/a/util.c"},
        {"/src/a/", "./x//util.c", "/src/a/x/util.c"},
        {"/src/a", "../inc/./x.h", "/src/inc/x.h"},
        {"/src/a", "/usr/include/stdio.h", "/usr/include/stdio.h"},
        {"/", "a.c", "/a.c"},
        {"", "a.c", "a.c"},
        {"./malloc", "../sysdeps/x.h", "sysdeps/x.h"},
        {".", "../../x.h", "../../x.h"},
        {"", "/usr/bin/../lib/gcc/x/12/../../../../include/a", "/usr/include/a"},
        {"", "/bin/../lib/gcc/x/12/../../../../include/a", "/bin/../include/a"},
        {"/", "", "/"},
        {"", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_BUFFER(out);
        buffer_add_text(&out, "at/");
        path_add_joined(&out, str_from(cases[i].folder), str_from(cases[i].path));
        assert_string_equal(buffer_cstr(&out) + strlen("at/"), cases[i].joined);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_joined_and_spelt_plainly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
